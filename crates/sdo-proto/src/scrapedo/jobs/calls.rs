//! The job API's requests.

use std::collections::BTreeMap;

use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderValue, Method};
use serde_json::Value;

use super::filter::{JobFilter, LARGEST_PAGE};
use super::options::JobOptions;
use super::replies::{Account, CreatedJob, Job, JobList};
use super::spending::Tariff;
use super::task_result::TaskResult;
use crate::client::session::ExchangeBuilder;
use crate::machine::call::Call;
use crate::machine::pager::Pager;
use crate::page::json;
use crate::scrapedo::api::Api;
use crate::scrapedo::classify::Rules;
use crate::wire::{self, header_value};
use crate::{Billing, Error, ErrorKind, Json, Result};

/// The most tasks that the service takes in one job.
pub const LARGEST_JOB: usize = 1000;

impl Api {
    pub(super) fn create(&self, targets: &[String], options: &JobOptions) -> Call<CreatedJob> {
        self.session.call(|| {
            if targets.is_empty() {
                return Err(Error::invalid("a job needs at least one target"));
            }
            let tariff = Tariff::of_pages(options);
            self.post_job(options.body("Targets", Json::new(targets))?, tariff, targets.to_vec())
        })
    }

    pub(super) fn create_plugin(
        &self,
        key: &str,
        params: &[Json],
        options: &JobOptions,
    ) -> Call<CreatedJob> {
        let is_word = |word: &str| {
            !word.is_empty() && word.bytes().all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9' | b'-'))
        };
        self.session.call(|| {
            if !key.contains('/') || !key.split('/').all(is_word) {
                return Err(Error::invalid(format!(
                    "{key:?} is not a plugin key, which looks like amazon/pdp"
                )));
            }
            let list = Json::new(params);
            list.text()?;
            if !(1..=LARGEST_JOB).contains(&params.len())
                || !params.iter().all(|entry| entry.starts_with('{'))
            {
                return Err(Error::invalid(format!(
                    "a plugin job takes 1 to {LARGEST_JOB} objects of parameters"
                )));
            }
            let source = Json::new(&BTreeMap::from([("Key", Json::new(key)), ("Params", list)]));
            let tariff = Tariff::of_plugin(key);
            self.post_job(
                options.body("Plugin", source)?,
                tariff,
                vec![String::new(); params.len()],
            )
        })
    }

    pub(super) fn status(&self, job_id: &str) -> Call<Job> {
        self.get(job_path(&[job_id]), Job::read)
    }

    pub(super) fn result(&self, job_id: &str, task_id: &str) -> Call<TaskResult> {
        let (api, ids) = (self.clone(), [job_id, task_id].map(str::to_owned));
        self.get(job_path(&[job_id, task_id]), TaskResult::read).map(move |result| {
            let [job_id, task_id] = &ids;
            let limiter = api.session.limiter();
            limiter.with_budget(|budget| api.unsettled.settle(job_id, task_id, &result, budget));
            result.hiding(api.session.secret())
        })
    }

    pub(super) fn list(&self, filter: &JobFilter) -> Call<JobList> {
        self.get(filter.query().map(|query| query.onto("/jobs".to_owned())), JobList::read)
    }

    /// `previous` holds the last page's ids: a job that is created meanwhile pushes some of them
    /// onto this one.
    pub(super) fn list_from(
        self,
        mut filter: JobFilter,
        previous: Vec<String>,
    ) -> Call<Pager<Job>> {
        filter.page = filter.page.max(1);
        if filter.page_size == 0 {
            filter.page_size = LARGEST_PAGE;
        }
        self.list(&filter).map(move |list| {
            let ids: Vec<_> = list.jobs.iter().map(|job| job.id.clone()).collect();
            let pages = Pager::of(
                list.jobs
                    .into_iter()
                    .filter(|job| job.id.is_empty() || !previous.contains(&job.id)),
            );
            match filter.page.checked_add(1) {
                Some(next) if !ids.is_empty() && i64::from(next) <= list.total_pages => {
                    pages.followed_by(self.list_from(filter.page(next), ids))
                }
                _ => pages,
            }
        })
    }

    pub(super) fn cancel(&self, job_id: &str) -> Call<()> {
        self.session.call(|| {
            Ok(self
                .job_exchange(Method::DELETE, &job_path(&[job_id])?, Vec::new())?
                .call()
                .map(drop))
        })
    }

    pub(super) fn me(&self) -> Call<Account> {
        self.get(Ok("/me".to_owned()), Account::read)
    }

    fn post_job(
        &self,
        body: Vec<u8>,
        tariff: Tariff,
        urls: Vec<String>,
    ) -> Result<Call<CreatedJob>> {
        let (api, exchange) = (self.clone(), self.job_exchange(Method::POST, "/jobs", body)?);
        // It is priced when it is about to be sent, by what is known then.
        let created = Call::with_tick(move |_, _| {
            let (charge, credits) = api.session.limiter().with_budget(|budget| {
                let charge = tariff.job(&urls, budget);
                let credits = budget.estimate(&charge);
                (charge, credits)
            });
            read(exchange.costs(charge), CreatedJob::read).map(move |job| {
                api.unsettled.open(&job.id, tariff, urls.len(), credits);
                job
            })
        });
        Ok(created.map_err(|error| match (error.billing(), error.kind()) {
            (Billing::No, kind) if kind != ErrorKind::Decode => error,
            _ => error.with_note("the job may exist, so list the jobs before creating it again"),
        }))
    }

    fn get<T: Send + 'static>(&self, path: Result<String>, reader: fn(Value) -> T) -> Call<T> {
        self.session.call(|| Ok(read(self.job_exchange(Method::GET, &path?, Vec::new())?, reader)))
    }

    fn job_exchange(&self, method: Method, path: &str, body: Vec<u8>) -> Result<ExchangeBuilder> {
        let mut token = header_value("the token", self.session.secret().expose())?;
        token.set_sensitive(true);
        let mut headers = HeaderMap::new();
        headers.insert("x-token", token);
        if !body.is_empty() {
            headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        }
        let request =
            wire::request(method, format!("{}/api/v1{path}", self.origins.jobs), headers, body)?;
        // Jobs have a pool of their own, apart from the plan's slots.
        Ok(self.session.exchange(request, Rules::Jobs { following: self.following }).without_slot())
    }
}

fn read<T: Send + 'static>(exchange: ExchangeBuilder, reader: fn(Value) -> T) -> Call<T> {
    exchange.call().try_map(move |response| json::read_object(response.body()).map(reader))
}

fn job_path(ids: &[&str]) -> Result<String> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-';
    match ids.iter().find(|id| !(1..=128).contains(&id.len()) || !id.bytes().all(is_plain)) {
        Some(id) => Err(Error::invalid(format!(
            "{id:?} is not an id, which is 1 to 128 letters, digits, _ or -"
        ))),
        None => Ok(format!("/jobs/{}", ids.join("/"))),
    }
}
