//! Scrape.do's job queue, as one more way to carry out the scheduler's sends.
//!
//! ```text
//!   Send --> outbox --commit the marks--> submit --commit the ids--> open --> collector --> attempt
//!                                                                    ^  |
//!                                          the store: adopt ---------'  '--> release: the store
//! ```
//!
//! Only a few jobs are open, which means in memory. The rest are marks in the store.

mod collector;
mod dispatcher;
mod endings;
mod lookup;
mod open;
mod outbox;
mod resume;
mod submit;

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use sdo_proto::machine::{Call, Time};
use sdo_proto::scrapedo::jobs::JobOptions;
use sdo_proto::service::{Order, Session};
use sdo_proto::{Page, Provider, Scrape, ScrapeDo};
use sdo_ureq::Blocking;

use self::dispatcher::Dispatcher;
use crate::engine::Engine;
use crate::store::Store;
use crate::{Error, Prepared, Progress, Result, Summary};

/// How long the service keeps a job's results.
const KEPT_FOR: Duration = Duration::from_secs(3 * 86_400);

/// Scrape.do's own queue, for [`Batch::queue`](crate::Batch::queue).
///
/// Rows go out as jobs, whose ids are stored, so a run may end at any time after that. A later one
/// collects the rest, for three days. Until then the rows are pending, and nothing else sends them.
#[derive(Debug, Clone)]
#[must_use]
pub struct Queue {
    client: ScrapeDo<Blocking>,
    detaches: bool,
}

/// The pages that have been submitted to the queue and are not yet stored.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Submitted {
    /// How many they are.
    pub tasks: u64,
    /// When the service forgets the first of them.
    pub expires_at: SystemTime,
    /// Whether the run was asked to [detach](Queue::detach).
    pub is_detached: bool,
}

impl Queue {
    /// The queue of this client's account. Its `max_concurrency`, if it has one, is how many
    /// results are fetched at once.
    pub fn of(client: &ScrapeDo<Blocking>) -> Self {
        Queue { client: client.clone(), detaches: false }
    }

    /// Has a run collect only the jobs that have ended, and end once its rows are submitted. Where
    /// a cap or the choice of routes holds rows back, it goes on for as long as results keep coming.
    pub fn detach(self, detach: bool) -> Self {
        Queue { detaches: detach, ..self }
    }

    pub(crate) fn run(
        self,
        mut prepared: Prepared,
        observer: &mut dyn FnMut(&Progress),
    ) -> Result<Summary> {
        prepared.planner.plan.to_fetch += prepared.store.uncollected()?.tasks;
        let mut summary =
            Dispatcher::new(&self, &prepared).and_then(|it| prepared.run_from(it, observer))?;
        if let Some(submitted) = &mut summary.submitted {
            submitted.is_detached = self.detaches;
        }
        Ok(summary)
    }
}

impl Submitted {
    pub(crate) fn in_store(store: &Store) -> Result<Option<Self>> {
        let left = store.uncollected()?;
        Ok(left.since.map(|since| {
            let since = Duration::from_secs(since.since(Time::EPOCH).as_secs());
            let expires_at = SystemTime::UNIX_EPOCH + since + KEPT_FOR;
            Submitted { tasks: left.tasks, expires_at, is_detached: false }
        }))
    }
}

/// If the engine has a queue, has its service refuse all that a job cannot do. The checks of the
/// input and the choice of routes then need to know nothing of jobs.
pub(crate) fn restrict(mut engine: Engine) -> Result<Engine> {
    match (&engine.queue, &mut engine.services.0[..]) {
        (None, _) => {}
        (Some(queue), [service]) if service.provider.name() == queue.client.name() => {
            service.provider = Arc::new(JobsOnly(queue.client.clone()));
        }
        _ => {
            return Err(Error::invalid(
                "`queue` is Scrape.do's own, and goes with no other service",
            ));
        }
    }
    Ok(engine)
}

struct JobsOnly(ScrapeDo<Blocking>);

impl Provider for JobsOnly {
    fn name(&self) -> &'static str {
        self.0.name()
    }

    fn session(&self) -> &Session {
        self.0.session()
    }

    fn order(&self, scrape: &Scrape) -> sdo_proto::Result<Order> {
        let order = self.0.order(scrape)?;
        JobOptions::from_scrape(scrape).map(|_| order)
    }

    fn page_call(&self, scrape: &Scrape) -> Call<Page> {
        self.0.page_call(scrape)
    }

    fn credits_left(&self) -> Call<Option<u64>> {
        self.0.credits_left()
    }
}
