//! The threads that run the harvest, and judge and pack its pages.

use std::collections::HashMap;
use std::sync::mpsc::{self, Receiver, Sender, SyncSender, TryRecvError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{io, thread};

use sdo_proto::scrapedo::jobs::{Jobs, State, Task, TaskResult};
use sdo_proto::{ApiKind, Billing, Error, ErrorKind, Provider, Result, ScrapeDo, Wait};
use sdo_ureq::{Blocking, Stop};

use crate::engine::{Expectations, Reply, Waker};
use crate::store::{Masks, Packer};

/// How many pages may wait for the store's thread.
pub(super) const MOST_WAITING: usize = 64;

pub(super) enum Report {
    /// A task has ended, with a page or without one.
    Ended { job: String, task: String, url: String, outcome: Box<Result<Reply<()>>> },
    /// The service does not give a task's result.
    Withheld { job: String, task: String, url: String, error: Error },
    /// The service does not know the job.
    Missing { job: String, error: Error },
    /// These jobs have nothing more to give.
    Exhausted(Vec<String>),
    /// Nothing more can be collected.
    Failed(Error),
}

/// Dropping it ends its threads. All their calls are free, so nothing waits for them.
pub(super) struct Collector {
    jobs: Sender<Watched>,
    reports: Receiver<Report>,
    shared: Arc<Shared>,
    stop: Stop,
}

/// A job's id, and the ids of its tasks that are stored.
type Watched = (String, Vec<String>);

struct Shared {
    jobs: Mutex<Receiver<Watched>>,
    /// The jobs that the present harvest has taken.
    taken: Mutex<Vec<String>>,
    masks: Mutex<HashMap<String, Arc<Masks>>>,
    expectations: Expectations,
    packer: Packer,
    waker: Waker<()>,
}

impl Collector {
    pub(super) fn start(
        client: &ScrapeDo<Blocking>,
        expectations: Expectations,
        waker: Waker<()>,
    ) -> io::Result<Self> {
        let (stop, (jobs, watched)) = (Stop::new(), mpsc::channel());
        let (sender, reports) = mpsc::sync_channel(MOST_WAITING);
        let (taken, masks, packer) = Default::default();
        let shared =
            Arc::new(Shared { jobs: watched.into(), taken, masks, expectations, packer, waker });
        let api = client.with_driver(client.driver().clone().cancel_on(&stop)).jobs();
        let (own, concurrency) = (shared.clone(), client.session().limiter().max_concurrency());
        thread::Builder::new()
            .name("sdo-collect".into())
            .spawn(move || own.collect(&api, concurrency, &sender))?;
        Ok(Collector { jobs, reports, shared, stop })
    }

    pub(super) fn watch(&self, job: &str, masks: Masks, stored: Vec<String>) {
        lock(&self.shared.masks).insert(job.to_owned(), masks.into());
        // If the threads have ended, the next report says so.
        let _ = self.jobs.send((job.to_owned(), stored));
    }

    pub(super) fn forget(&self, job: &str) {
        lock(&self.shared.masks).remove(job);
    }

    pub(super) fn report(&self) -> Option<Report> {
        match self.reports.try_recv() {
            Ok(report) => Some(report),
            Err(TryRecvError::Empty) => None,
            Err(TryRecvError::Disconnected) => Some(Report::Failed(Error::new(
                ErrorKind::Io,
                "results are no longer being fetched",
            ))),
        }
    }
}

impl Drop for Collector {
    fn drop(&mut self) {
        self.stop.stop();
    }
}

impl Shared {
    /// A harvest ends whenever it runs out of jobs, and the next job begins another.
    fn collect(
        self: &Arc<Self>,
        api: &Jobs<Blocking>,
        concurrency: Option<usize>,
        reports: &SyncSender<Report>,
    ) {
        let tell = |report| {
            let is_heard = reports.send(report).is_ok();
            self.waker.wake();
            is_heard
        };
        let next_job = || lock(&self.jobs).recv().ok();
        while let Some(first) = next_job() {
            let (shared, mut first) = (self.clone(), Some(first));
            let mut harvest = api.harvest(Wait::FOREVER).past_missing_jobs().fed_by(move || {
                let job = first.take().or_else(|| lock(&shared.jobs).try_recv().ok())?;
                lock(&shared.taken).push(job.0.clone());
                Some(job)
            });
            if let Some(most) = concurrency {
                harvest = harvest.concurrency(most);
            }
            let results = Mutex::new(api.collect(harvest));
            let next_result = || lock(&results).next();
            let read_all = || {
                std::iter::from_fn(next_result).filter_map(|result| self.read(result)).all(tell);
            };
            thread::scope(|scope| {
                for _ in 1..thread::available_parallelism().map_or(1, usize::from) {
                    let _ = thread::Builder::new().spawn_scoped(scope, read_all);
                }
                read_all();
            });
            let taken = std::mem::take(&mut *lock(&self.taken));
            if !tell(Report::Exhausted(taken)) {
                return;
            }
        }
    }

    fn read(&self, result: Result<TaskResult>) -> Option<Report> {
        let result = match result {
            Ok(result) => result,
            Err(error) => return Some(Report::of_error(error)),
        };
        if result.state.is_active() {
            let TaskResult { job_id: job, task_id: task, url, .. } = result;
            let text = format!("task {task} is listed as ended, and its result is not ready");
            let error = Error::new(ErrorKind::Api(ApiKind::NotReady), text);
            return Some(Report::Withheld { job, task, url, error });
        }
        let masks = lock(&self.masks).get(&result.job_id).cloned()?;
        let page = failure(&result).map_or_else(|| result.page(), Err);
        let outcome =
            page.and_then(|page| Reply::of(page, &self.packer, &masks, &self.expectations));
        let TaskResult { job_id: job, task_id: task, url, .. } = result;
        Some(Report::Ended { job, task, url, outcome: outcome.into() })
    }
}

impl Report {
    fn of_error(error: Error) -> Self {
        match (error.job_ids(), error.detail::<Task>().cloned()) {
            ([job], Some(Task { id: task, url, .. })) => {
                Report::Withheld { job: job.clone(), task, url, error }
            }
            ([job], None) if is_gone(&error) => Report::Missing { job: job.clone(), error },
            _ => Report::Failed(error),
        }
    }
}

pub(super) fn is_gone(error: &Error) -> bool {
    error.status().is_some_and(|status| status == 404 || status == 410)
}

/// Why the task has no page. One that was charged for has a page whatever its state, if the site
/// answered.
fn failure(result: &TaskResult) -> Option<Error> {
    let (billing, cause) = (result.billing(), result.error_message.trim());
    if result.state.is_success() || (billing != Billing::No && result.status_code != 0) {
        return None;
    }
    // No dearer route should take up what the user has cancelled.
    let is_canceled = result.was_canceled || result.state == State::Canceled;
    let kind = if is_canceled { ApiKind::Conflict } else { ApiKind::Gateway };
    let colon = if cause.is_empty() { "" } else { ": " };
    let text = format!("the task ended as {:?}{colon}{cause}", result.state.as_str());
    Some(Error::new(ErrorKind::Api(kind), text).with_billing(billing))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
