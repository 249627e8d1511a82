//! The job API: the service's own queue, for work that outgrows one machine.
//!
//! ```no_run
//! # fn run<D: sdo_proto::Driver<Items<TaskResult> = I>, I: Iterator<Item = sdo_proto::Result<TaskResult>>>(
//! #     client: sdo_proto::ScrapeDo<D>, urls: Vec<String>) -> sdo_proto::Result<()> {
//! use sdo_proto::Wait;
//! use sdo_proto::scrapedo::jobs::JobOptions;
//!
//! for result in client.jobs().run(urls, &JobOptions::new(), Wait::default()) {
//!     let result = result?;
//!     println!("{}: {}", result.url, result.state);
//! }
//! # Ok(()) }
//! # use sdo_proto::scrapedo::jobs::TaskResult;
//! ```

mod calls;
mod filter;
mod harvest;
mod options;
mod polling;
mod replies;
pub(crate) mod spending;
mod state;
mod submit;
mod task_result;
mod wait;

pub use self::calls::LARGEST_JOB;
pub use self::filter::{JobFilter, Sort};
pub use self::harvest::{Answer, Harvest};
pub use self::options::JobOptions;
pub use self::replies::{Account, CreatedJob, Job, JobList, Task};
pub use self::state::State;
pub use self::task_result::TaskResult;

use serde::Serialize;

use super::api::Api;
use crate::machine::pager::Pager;
use crate::{Driver, Wait};

/// Scrape.do's job API, from [`ScrapeDo::jobs`](crate::ScrapeDo::jobs).
///
/// An error that comes after a job was created names it in [`Error::job_ids`](crate::Error::job_ids).
/// Results last for three days.
#[derive(Debug, Clone)]
pub struct Jobs<D> {
    api: Api,
    driver: D,
}

impl<D: Driver> Jobs<D> {
    pub(super) fn new(api: Api, driver: D) -> Self {
        Jobs { api, driver }
    }

    /// Submits any number of targets and gives each task's result as it finishes. It is
    /// [`submit`](Jobs::submit), then [`results`](Jobs::results); nothing is created until the
    /// first result is asked for.
    pub fn run(
        &self,
        targets: impl IntoIterator<Item: AsRef<str>>,
        options: &JobOptions,
        wait: impl Into<Wait>,
    ) -> D::Items<TaskResult> {
        let harvest = self.harvest(wait);
        let results = move |jobs: Vec<CreatedJob>| {
            Pager::from_source(harvest.with_jobs(jobs.into_iter().map(|job| job.id).collect()))
        };
        self.driver.items(Pager::from_call(self.api.submit(owned(targets), options).map(results)))
    }

    /// Creates one job. The service takes at most 1,000 targets.
    pub fn create(
        &self,
        targets: impl IntoIterator<Item: AsRef<str>>,
        options: &JobOptions,
    ) -> D::Reply<CreatedJob> {
        self.driver.run(self.api.create(&owned(targets), options))
    }

    /// Creates as many jobs as the targets need, in order.
    pub fn submit(
        &self,
        targets: impl IntoIterator<Item: AsRef<str>>,
        options: &JobOptions,
    ) -> D::Reply<Vec<CreatedJob>> {
        self.driver.run(self.api.submit(owned(targets), options))
    }

    /// As [`submit`](Jobs::submit), giving each job as soon as it exists. The next one is created
    /// only when it is asked for.
    pub fn submit_each(
        &self,
        targets: impl IntoIterator<Item: AsRef<str>>,
        options: &JobOptions,
    ) -> D::Items<CreatedJob> {
        self.driver.items(self.api.submit_each(owned(targets), options))
    }

    /// Creates a job that runs a plugin, such as `amazon/pdp`, once for each of 1 to 1,000 objects.
    pub fn create_plugin(
        &self,
        key: &str,
        params: impl IntoIterator<Item: Serialize>,
        options: &JobOptions,
    ) -> D::Reply<CreatedJob> {
        let params: Vec<_> = params.into_iter().map(|entry| crate::Json::new(&entry)).collect();
        self.driver.run(self.api.create_plugin(key, &params, options))
    }

    /// A job as it stands.
    pub fn status(&self, job_id: &str) -> D::Reply<Job> {
        self.driver.run(self.api.status(job_id))
    }

    /// The job, once it has ended. Running out of time is a timeout error, and cancels nothing.
    pub fn wait(&self, job_id: &str, wait: impl Into<Wait>) -> D::Reply<Job> {
        self.wait_with(job_id, wait, |_| {})
    }

    /// As [`wait`](Jobs::wait), showing `progress` the job after each poll.
    pub fn wait_with(
        &self,
        job_id: &str,
        wait: impl Into<Wait>,
        progress: impl FnMut(&Job) + Send + 'static,
    ) -> D::Reply<Job> {
        self.driver.run(self.api.wait(job_id, wait.into(), progress))
    }

    /// One task's result, in whatever state it is.
    pub fn result(&self, job_id: &str, task_id: &str) -> D::Reply<TaskResult> {
        self.driver.run(self.api.result(job_id, task_id))
    }

    /// The result of each task of these jobs, once each, as it finishes. Up to 16 are fetched at
    /// once, a little ahead of the reader.
    ///
    /// A task that failed is a result too: look at its `state`. A result that cannot be fetched is
    /// an error with the [`Task`] as its [`detail`](crate::Error::detail), and the list goes on.
    /// Any other error ends the list.
    pub fn results(
        &self,
        job_ids: impl IntoIterator<Item: AsRef<str>>,
        wait: impl Into<Wait>,
    ) -> D::Items<TaskResult> {
        self.collect(self.harvest(wait).with_jobs(owned(job_ids)))
    }

    /// A harvest with no jobs yet, for more control than [`results`](Jobs::results) gives: it can
    /// leave out tasks that are already stored.
    pub fn harvest(&self, wait: impl Into<Wait>) -> Harvest {
        Harvest::new(&self.api, wait.into())
    }

    /// Runs a harvest, and gives its results as [`results`](Jobs::results) does.
    pub fn collect(&self, harvest: Harvest) -> D::Items<TaskResult> {
        self.driver.items(Pager::from_source(harvest))
    }

    /// One page of the account's jobs.
    pub fn list(&self, filter: &JobFilter) -> D::Reply<JobList> {
        self.driver.run(self.api.list(filter))
    }

    /// All the account's jobs from the filter's page on, fetched as they are read.
    pub fn list_all(&self, filter: &JobFilter) -> D::Items<Job> {
        self.driver.items(Pager::from_call(self.api.clone().list_from(filter.clone(), Vec::new())))
    }

    /// Cancels a job. One that has ended is refused.
    pub fn cancel(&self, job_id: &str) -> D::Reply<()> {
        self.driver.run(self.api.cancel(job_id))
    }

    /// The account's job slots and credits.
    pub fn me(&self) -> D::Reply<Account> {
        self.driver.run(self.api.me())
    }
}

fn owned(texts: impl IntoIterator<Item: AsRef<str>>) -> Vec<String> {
    texts.into_iter().map(|text| text.as_ref().to_owned()).collect()
}
