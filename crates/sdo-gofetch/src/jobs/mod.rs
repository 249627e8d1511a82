//! The scrapers, which run as jobs on the service.

mod job;
mod log;
mod new_job;
mod scraper;

pub use self::job::{Job, State};
pub use self::log::{Log, LogEntry};
pub use self::new_job::NewJob;
pub use self::scraper::Scraper;

use std::collections::BTreeMap;

use sdo_proto::http::{Method, StatusCode};
use sdo_proto::machine::Call;
use sdo_proto::service::read_json;
use sdo_proto::{Billing, Driver, ErrorKind, Result, Wait};
use serde::de::DeserializeOwned;
use serde_json::value::{RawValue, to_raw_value};

use crate::api::{Api, Route, is_not_found, or_absent, record, schedule};
use crate::classify::{Class, warn_if_created};
use crate::paging::{List, Listed, Paging, typed};
use crate::reply::undecodable;

/// GoFetch's jobs, from [`GoFetch::jobs`](crate::GoFetch::jobs).
///
/// A job that failed is a value: look at its [`state`](Job::state). An error that comes after a
/// job was created names it in [`Error::job_ids`](sdo_proto::Error::job_ids).
#[derive(Debug, Clone)]
pub struct Jobs<D> {
    api: Api,
    driver: D,
}

impl<D: Driver> Jobs<D> {
    pub(crate) fn new(api: Api, driver: D) -> Self {
        Jobs { api, driver }
    }

    /// Starts a job, which spends money. It is sent again only when no job can have been made.
    #[doc(alias = "start")]
    pub fn create(&self, job: &NewJob) -> D::Reply<Job> {
        self.driver.run(self.api.create_job(job))
    }

    /// Starts a job and waits for it, as [`wait`](Jobs::wait) does.
    pub fn call(&self, job: &NewJob, wait: impl Into<Wait>) -> D::Reply<Job> {
        let (api, wait) = (self.api.clone(), wait.into());
        self.driver.run(self.api.create_job(job).and_then(move |Job { id, scraper, .. }| {
            api.poll_job(&id, wait, |_| {})
                .map(|job| Job { scraper, ..job })
                .map_err(|error| error.with_job_ids([id]))
        }))
    }

    /// A job as it stands, or `None` if there is no such job.
    pub fn status(&self, job_id: &str) -> D::Reply<Option<Job>> {
        self.driver.run(or_absent(self.api.job(job_id)))
    }

    /// The job, once it has ended for good. When time runs out, the value is the job as it stands,
    /// which goes on running: look at [`is_terminal`](Job::is_terminal).
    pub fn wait(&self, job_id: &str, wait: impl Into<Wait>) -> D::Reply<Option<Job>> {
        self.wait_with(job_id, wait, |_| {})
    }

    /// As [`wait`](Jobs::wait), showing `progress` the job after each poll.
    pub fn wait_with(
        &self,
        job_id: &str,
        wait: impl Into<Wait>,
        progress: impl FnMut(&Job) + Send + 'static,
    ) -> D::Reply<Option<Job>> {
        let (run, id) = (self.api.poll_job(job_id, wait.into(), progress), job_id.to_owned());
        self.driver.run(or_absent(run).map_err(|error| match error.kind() {
            ErrorKind::Config(_) => error,
            _ => error.with_job_ids([id]),
        }))
    }

    /// Stops a job, and gives it as it then stands. One that has ended stays as it is.
    #[doc(alias = "abort")]
    pub fn cancel(&self, job_id: &str) -> D::Reply<Job> {
        let (api, job) = (self.api.clone(), self.api.job(job_id));
        let cancel = self.api.send(Route::new(Method::POST, &["jobs", job_id, "cancel"]));
        self.driver.run(cancel.then(move |reply| match reply {
            Err(error) if is_not_found(&error) => job,
            Ok(reply) if reply.status() == StatusCode::NO_CONTENT => job,
            _ => Call::done(
                reply.and_then(|reply| record(reply.body(), api.session.secret(), Job::read)),
            ),
        }))
    }

    /// A job's log, or `None` if there is no such job.
    pub fn logs(&self, job_id: &str) -> D::Reply<Option<Log>> {
        let route = Route::new(Method::GET, &["jobs", job_id, "logs"]);
        self.driver.run(or_absent(self.api.read(route, |reply| Ok(Log::read(reply)))))
    }

    /// A job's results, fetched as they are read. Each has `runId` set to the job's id.
    ///
    /// A result that does not fit `T` is an error, and the list goes on. Any other error ends it.
    pub fn results<T: DeserializeOwned + Send + 'static>(&self, job_id: &str) -> D::Items<T> {
        self.results_with(job_id, Paging::new())
    }

    /// As [`results`](Jobs::results), from an offset or up to a limit.
    pub fn results_with<T: DeserializeOwned + Send + 'static>(
        &self,
        job_id: &str,
        paging: Paging,
    ) -> D::Items<T> {
        self.driver.items(self.api.results(job_id).all(paging.page_size(0)))
    }

    /// As [`results_with`](Jobs::results_with), all in memory at once and with their total.
    #[doc(alias = "list_items")]
    pub fn collect_results<T: DeserializeOwned + Send + 'static>(
        &self,
        job_id: &str,
        paging: Paging,
    ) -> D::Reply<List<T>> {
        self.driver.run(self.api.results(job_id).gathered(paging.page_size(0)))
    }
}

impl Api {
    fn create_job(&self, job: &NewJob) -> Call<Job> {
        let scraper = Some(job.scraper.clone());
        self.session.call(|| {
            let route = Route::new(Method::POST, &["jobs", "create"]).json(job.checked()?);
            Ok(self
                .read(route.class(Class::OncePaid), Job::read)
                .map(|job| Job { scraper, ..job })
                .map_err(|error| match error.billing() {
                    Billing::No => error,
                    _ => warn_if_created(
                        error,
                        "the job may exist, and a second would be paid for too",
                    ),
                }))
        })
    }

    fn job(&self, job_id: &str) -> Call<Job> {
        self.read(Route::new(Method::GET, &["jobs", job_id]), Job::read)
    }

    fn poll_job(
        &self,
        job_id: &str,
        wait: Wait,
        mut progress: impl FnMut(&Job) + Send + 'static,
    ) -> Call<Job> {
        let (api, id) = (self.clone(), job_id.to_owned());
        let is_over = move |job: &Job| {
            progress(job);
            job.is_terminal
        };
        Call::poll(schedule(wait), move || api.job(&id), is_over).hiding(self.session.secret())
    }

    fn results<T: DeserializeOwned + Send + 'static>(&self, job_id: &str) -> Listed<T> {
        let id = job_id.to_owned();
        Listed::new(self, &["jobs", job_id, "results"], move |item| with_run_id(item, &id))
    }
}

fn with_run_id<T: DeserializeOwned>(item: &RawValue, job_id: &str) -> Result<T> {
    if !item.get().starts_with('{') {
        return typed(item);
    }
    let mut fields: BTreeMap<String, Box<RawValue>> = read_json(item.get().as_bytes())?;
    let tagged = to_raw_value(job_id).and_then(|id| {
        fields.insert("runId".to_owned(), id);
        to_raw_value(&fields)
    });
    typed(&tagged.map_err(|why| undecodable(why.to_string()))?)
}
