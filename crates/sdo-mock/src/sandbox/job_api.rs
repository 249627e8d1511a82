//! Scrape.do's job API.

use std::collections::HashMap;
use std::time::{Duration, SystemTime};

use sdo_proto::scrapedo::jobs::LARGEST_JOB;
use sdo_proto::service::header_text;
use sdo_proto::{Request, Timestamp};
use serde_json::{Value, json};

use super::Gateway;
use super::builder::Setup;
use super::job::{Job, task_index};
use super::scrapedo::{NO_CREDITS, WRONG_TOKEN};
use crate::params::Params;
use crate::{Reply, TOKEN};

const DEMO_TASKS: usize = 3;

/// A status, and the reason for it.
type Refusal = (u16, &'static str);

const NO_SUCH_JOB: Refusal = (404, "The sandbox has no such job.");
const NO_SUCH_TASK: Refusal = (404, "The job has no such task.");
const BAD_FILTER: Refusal = (400, "A filter is out of range or cannot be read.");

pub(super) struct JobApi {
    /// Oldest first.
    jobs: Vec<Job>,
    /// Where each id is in `jobs`.
    positions: HashMap<String, usize>,
    created: u64,
}

impl JobApi {
    pub(super) fn new(setup: &Setup) -> Self {
        let mut api = JobApi { jobs: Vec::new(), positions: HashMap::new(), created: 0 };
        if setup.demo_jobs {
            let hours = |hours: u64| Duration::from_secs(hours * 3600);
            let mut canceled = Job::demo("demo-2", DEMO_TASKS, 1, hours(2));
            canceled.cancel();
            let demos = [
                Job::demo("demo-1", DEMO_TASKS, DEMO_TASKS, hours(26)),
                canceled,
                Job::demo("demo-3", DEMO_TASKS, 1, hours(0)),
            ];
            demos.into_iter().for_each(|job| api.add(job));
        }
        api
    }

    pub(super) fn answer(
        &mut self,
        gateway: &Gateway,
        request: &Request,
        path: &str,
        params: &Params,
    ) -> Reply {
        let is_known = header_text(request.headers(), "x-token").is_some_and(|key| key == TOKEN);
        let path: Vec<_> = path.split('/').collect();
        let answer = match (request.method().as_str(), &path[..]) {
            _ if !is_known => Err((401, WRONG_TOKEN)),
            ("GET", ["me"]) => Ok(self.me(gateway)),
            ("POST", ["jobs"]) => self.create(gateway, request.body()),
            ("GET", ["jobs"]) => self.list(gateway, params),
            ("GET", ["jobs", id]) => self.find(gateway, id, 0).map(|job| {
                job.advance(gateway, 1);
                job.status(gateway.setup.slots)
            }),
            ("GET", ["jobs", id, task]) => self.result(gateway, id, task),
            ("DELETE", ["jobs", id]) => self.cancel(gateway, id),
            _ => Err((404, "The job API has no such call.")),
        };
        match answer {
            Ok(value) => Reply::json(value),
            Err((status, why)) => Reply::json(json!({"Error": why, "Code": status})).status(status),
        }
    }

    fn create(&mut self, gateway: &Gateway, body: &[u8]) -> Result<Value, Refusal> {
        let mut options: Value =
            serde_json::from_slice(body).map_err(|_| (400, "The body is not JSON."))?;
        let targets = options.get_mut("Targets").map(Value::take);
        let targets: Vec<String> = match (targets, options["Plugin"]["Params"].as_array()) {
            (Some(targets), None) => serde_json::from_value(targets).unwrap_or_default(),
            (None, Some(params)) if options["Plugin"]["Key"].is_string() => {
                params.iter().map(|entry| entry["url"].as_str().unwrap_or("").to_owned()).collect()
            }
            _ => return Err((400, "A job has either Targets or a Plugin.")),
        };
        if !(1..=LARGEST_JOB).contains(&targets.len()) {
            return Err((400, "A job has from 1 to 1000 tasks."));
        }
        let job = Job::new(format!("job-{}", self.created + 1), targets, options);
        if job.price_of_all() > gateway.account.balance() {
            return Err((401, NO_CREDITS));
        }
        let created = json!({"JobID": job.id, "Message": "Created in the sandbox", "TaskIDs": job.task_ids()});
        self.created += 1;
        self.add(job);
        Ok(created)
    }

    fn result(&mut self, gateway: &Gateway, id: &str, task: &str) -> Result<Value, Refusal> {
        let index =
            task_index(id, task).filter(|&index| index < LARGEST_JOB).ok_or(NO_SUCH_TASK)?;
        self.find(gateway, id, index + 1)?.result(gateway, index).ok_or(NO_SUCH_TASK)
    }

    fn cancel(&mut self, gateway: &Gateway, id: &str) -> Result<Value, Refusal> {
        let job = self.find(gateway, id, 0)?;
        job.advance(gateway, 0);
        if !job.is_running() {
            return Err((406, "The job has already ended."));
        }
        job.cancel();
        Ok(job.status(gateway.setup.slots))
    }

    fn list(&mut self, gateway: &Gateway, params: &Params) -> Result<Value, Refusal> {
        let number = |name, default: usize, most| {
            let number = params.get(name).map_or(Some(default), |text| text.parse().ok());
            number.filter(|number| (1..=most).contains(number)).ok_or(BAD_FILTER)
        };
        let bound = |name, default| match params.get(name) {
            Some(text) => Timestamp::from(text).time().map(seconds).ok_or(BAD_FILTER),
            None => Ok(default),
        };
        let (page, size) = (number("page", 1, usize::MAX)?, number("page_size", 10, 100)?);
        let period = bound("start_from", 0)?..=bound("start_to", u64::MAX)?;
        self.catch_up(gateway);
        let is_wanted = |job: &&Job| {
            period.contains(&seconds(job.started))
                && params.get("status").is_none_or(|state| state == job.state())
        };
        let mut jobs: Vec<_> = self.jobs.iter().filter(is_wanted).collect();
        match params.get("sort") {
            None | Some("start_time_desc") => jobs.reverse(),
            Some("start_time_asc") => {}
            Some(_) => return Err(BAD_FILTER),
        }
        let shown = jobs.chunks(size).nth(page - 1).unwrap_or_default();
        Ok(json!({
            "Jobs": shown.iter().map(|job| job.status(gateway.setup.slots)).collect::<Vec<_>>(),
            "TotalCount": jobs.len(),
            "PageSize": size,
            "PageNumber": page,
            "TotalPages": jobs.len().div_ceil(size),
        }))
    }

    fn me(&mut self, gateway: &Gateway) -> Value {
        self.catch_up(gateway);
        let active = self.jobs.iter().filter(|job| job.is_running()).count();
        json!({
            "TotalConcurrency": gateway.setup.slots,
            "FreeConcurrency": gateway.setup.slots.saturating_sub(active),
            "ActiveJobs": active,
            // The service's own spelling.
            "AvaliableCredits": gateway.account.balance(),
        })
    }

    fn catch_up(&mut self, gateway: &Gateway) {
        self.jobs.iter_mut().for_each(|job| job.advance(gateway, 0));
    }

    /// If the job has to be made up, its first `finished` tasks have ended.
    fn find(&mut self, gateway: &Gateway, id: &str, finished: usize) -> Result<&mut Job, Refusal> {
        let is_id = (1..=128).contains(&id.len())
            && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
        if gateway.setup.demo_jobs && is_id && !self.positions.contains_key(id) {
            self.add(Job::demo(id, DEMO_TASKS.max(finished), finished, Duration::ZERO));
        }
        self.positions.get(id).and_then(|&position| self.jobs.get_mut(position)).ok_or(NO_SUCH_JOB)
    }

    fn add(&mut self, job: Job) {
        // A demo job may have stood in for this id.
        if let Some(old) = self.positions.remove(&job.id) {
            self.jobs.remove(old);
            self.positions.values_mut().filter(|later| **later > old).for_each(|later| *later -= 1);
        }
        self.positions.insert(job.id.clone(), self.jobs.len());
        self.jobs.push(job);
    }
}

fn seconds(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs()
}
