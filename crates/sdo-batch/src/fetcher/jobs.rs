//! Jobs in Scrape.do's queue that draw on a fetcher's budget.

use std::fmt;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use sdo_proto::internal::{Tariff, Unsettled};
use sdo_proto::machine::{Admission, Budget, Charge};
use sdo_proto::scrapedo::jobs::{CreatedJob, JobOptions, Jobs, TaskResult};
use sdo_proto::service::{Dialect, Price};
use sdo_proto::{Billing, Error, ErrorKind, Json, Result};
use sdo_ureq::Blocking;

use super::inbox::Inbox;
use super::{Fetcher, closed};
use crate::store::Store;

/// How often a job that waits for the pages in flight asks again.
const PAUSE: Duration = Duration::from_millis(20);

/// Work for the store's thread. It gives the step that answers, for when the status is up to date.
pub(super) type Chore = Box<dyn FnOnce(&mut Budget, &mut Store) -> Box<dyn FnOnce()> + Send>;

/// The job calls that bear on a [`Fetcher`]'s cap.
///
/// A job is refused if it might not fit: on a site whose price is not known, that is at the most
/// that any site costs. It is counted in the store at that before it is sent, and each task's share
/// is replaced by its cost when its result is read. As with pages, a lone task needs only its list
/// price to fit, though it too counts at that most.
pub struct CappedJobs {
    jobs: Jobs<Blocking>,
    inbox: Arc<Inbox>,
    unsettled: Unsettled,
}

impl CappedJobs {
    /// Puts `jobs` under the cap of `fetcher`.
    pub fn new(fetcher: &Fetcher, jobs: Jobs<Blocking>) -> Self {
        CappedJobs { jobs, inbox: fetcher.inbox.clone(), unsettled: Unsettled::default() }
    }

    /// As [`Jobs::create`], also giving the credits that the job should cost.
    pub fn create(&self, targets: &[String], options: &JobOptions) -> Result<(CreatedJob, u64)> {
        self.counted(Tariff::of_pages(options), targets, || self.jobs.create(targets, options))
    }

    /// As [`Jobs::create_plugin`], also giving the credits that the job should cost.
    pub fn create_plugin(
        &self,
        key: &str,
        params: &[Json],
        options: &JobOptions,
    ) -> Result<(CreatedJob, u64)> {
        // Under this site the engine knows the price of a single call.
        let tariff = Tariff { plugin: Some(key.replace('/', ".")), ..Tariff::of_plugin(key) };
        let targets = vec![String::new(); params.len()];
        self.counted(tariff, &targets, || self.jobs.create_plugin(key, params, options))
    }

    /// As [`Jobs::result`].
    pub fn result(&self, job_id: &str, task_id: &str) -> Result<TaskResult> {
        let result = self.jobs.result(job_id, task_id)?;
        let (unsettled, task) = (self.unsettled.clone(), result.clone());
        let (job_id, task_id) = (job_id.to_owned(), task_id.to_owned());
        // A page that was paid for is handed on even if its cost cannot be written down.
        let _ = self.book(move |budget, _| {
            unsettled.settle(&job_id, &task_id, &task, budget);
            Ok(())
        });
        Ok(result)
    }

    /// For the calls that cost nothing. A job that is made through this is not counted.
    pub fn uncounted(&self) -> &Jobs<Blocking> {
        &self.jobs
    }

    fn counted(
        &self,
        tariff: Tariff,
        targets: &[String],
        create: impl FnOnce() -> Result<CreatedJob>,
    ) -> Result<(CreatedJob, u64)> {
        let tariff = Tariff { service: Dialect::SCRAPEDO.service, ..tariff };
        let Counted { estimate, most } = loop {
            let (tariff, targets) = (tariff.clone(), targets.to_vec());
            match self.book(move |budget, store| admit(&tariff, &targets, budget, store))? {
                Some(counted) => break counted,
                None => std::thread::sleep(PAUSE),
            }
        };
        match create() {
            Ok(job) => {
                self.unsettled.open(&job.id, tariff, targets.len(), most);
                Ok((job, estimate))
            }
            Err(error) if error.billing() == Billing::No && error.kind() != ErrorKind::Decode => {
                // If this fails the job stays counted, which errs on the safe side.
                let _ = self.book(move |budget, _| {
                    budget.set_spent(budget.spent().saturating_sub(most));
                    Ok(())
                });
                Err(error)
            }
            Err(error) => Err(error),
        }
    }

    /// Runs `change` on the store's thread, and puts what it has spent or given back on the disk.
    fn book<T: Send + 'static>(
        &self,
        change: impl FnOnce(&mut Budget, &Store) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (sender, answer) = mpsc::sync_channel(1);
        self.inbox.post_chore(Box::new(move |budget, store| {
            let before = budget.spent();
            let outcome = change(budget, store).and_then(|value| {
                record(store, before, budget.spent()).map_err(unwritable)?;
                Ok(value)
            });
            Box::new(move || drop(sender.send(outcome)))
        }));
        answer.recv().unwrap_or_else(|_| Err(closed()))
    }
}

struct Counted {
    estimate: u64,
    /// What the cap counts until the results are read.
    most: u64,
}

/// Counts the job, or gives `None` if it must wait for the requests in flight.
fn admit(
    tariff: &Tariff,
    targets: &[String],
    budget: &mut Budget,
    store: &Store,
) -> Result<Option<Counted>> {
    for url in targets {
        let price = store.price(&tariff.site(url), tariff.service, tariff.each.list);
        if let Some(price) = price.map_err(unwritable)? {
            budget.learn(&tariff.charge(url), price);
        }
    }
    let job = tariff.job(targets, budget);
    // Tasks run side by side, so no first page can tell a new site's price in time.
    let at_stake = |url: &String| {
        let task = tariff.charge(url);
        let is_unknown = budget.cap().is_some() && budget.price(&task).is_none();
        if is_unknown { budget.worst(&task) } else { budget.estimate(&task) }
    };
    let most = targets.iter().map(at_stake).fold(0, u64::saturating_add);
    let must_fit = if targets.len() == 1 { budget.estimate(&job) } else { most };
    let price = Price { list: must_fit, most, on_new_site: most };
    match budget.admit(&Charge::new("", price)) {
        Admission::Granted(room) => {
            budget.settle(room, Billing::No);
            budget.set_spent(budget.spent().saturating_add(most));
            Ok(Some(Counted { estimate: budget.estimate(&job), most }))
        }
        Admission::Wait => Ok(None),
        Admission::Never if must_fit == budget.estimate(&job) => Err(budget.refusal(&job)),
        Admission::Never => Err(Error::new(
            ErrorKind::Budget,
            format!(
                "the job should cost {}, but might cost {most}, which is more than is left: some \
                 sites are dearer. To learn the price, first fetch one page of each site with the \
                 same options, or call the plugin once",
                budget.estimate(&job)
            ),
        )),
    }
}

fn record(store: &mut Store, before: u64, after: u64) -> crate::Result<()> {
    if before == after {
        return Ok(());
    }
    store.commit(|store| {
        store.set_job_credits(store.job_credits()?.saturating_add(after).saturating_sub(before))
    })
}

fn unwritable(error: crate::Error) -> Error {
    Error::new(ErrorKind::Io, format!("the job cannot be counted: {error}"))
}

impl fmt::Debug for CappedJobs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CappedJobs").finish_non_exhaustive()
    }
}
