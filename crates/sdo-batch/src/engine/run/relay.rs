//! A run whose front does the sending, in place of the workers.
//!
//! The front takes what the scheduler has decided to send, [records](Run::record) its marks, and
//! ends each send with [`finish`](Run::finish) or [`release`](Run::release).

use sdo_proto::Scrape;
use sdo_proto::route::Offer;

use super::{Job, Limits, Run};
use crate::Result;
use crate::engine::{Engine, Reader, now};
use crate::store::{Change, JobTask, Mark, Store};

impl<R: Reader> Run<R> {
    /// Tasks of earlier runs are left out of the budget, for the front to reserve.
    pub(crate) fn relaying(
        engine: &Engine,
        store: Store,
        limits: Limits,
        slots: usize,
    ) -> Result<Self> {
        // What a full disk loses can be collected again, so no room is kept for it.
        let limits = Limits { targets: Some(0), ..limits };
        let mut run = Run::with_slots(engine, store, limits, |_| slots)?;
        let (reserved, budget) = (run.store.uncollected()?.reserved, run.scheduler.budget());
        budget.set_spent(budget.spent().saturating_sub(reserved));
        run.relayed = Some(Vec::new());
        Ok(run)
    }

    /// What is to be sent, each with the options of its route.
    pub(crate) fn take_relayed(&mut self) -> impl Iterator<Item = (JobTask, Scrape)> {
        let targets = self.relayed.as_mut().map(std::mem::take).unwrap_or_default();
        targets.into_iter().filter_map(|target| {
            let job = self.jobs.get(&target)?;
            let (offer, estimate) = job.sent?;
            let task = JobTask {
                target,
                mark: Mark { offer, estimate, at: now() },
                id: None,
                url: self.engine.services.mask(&job.scrape.url),
                reserved: self.scheduler.budget().worst(&offer.charge(&job.site)?),
                is_first: job.is_first,
            };
            Some((task, offer.route.tier.raise(&job.scrape)))
        })
    }

    /// Takes over a target that an earlier run sent by this route, and with this browser.
    pub(crate) fn adopt(
        &mut self,
        job: Job<R>,
        offer: Offer,
        browser: Option<String>,
    ) -> Result<()> {
        let target = job.target.id;
        let task = self.activate(job)?;
        self.scheduler.adopt(task, offer, now());
        if let Some(job) = self.jobs.get_mut(&target) {
            job.adopted_browser = browser;
        }
        Ok(())
    }

    /// Forgets a send, whose mark stays for a later run.
    pub(crate) fn release(&mut self, target: i64) {
        self.scheduler.release(target);
        self.jobs.remove(&target);
    }

    /// Has the next commit write this.
    pub(crate) fn record(&mut self, change: Change) {
        self.changes.push(change);
    }

    /// Whether even what the scheduler has let go must stay unsent.
    pub(crate) fn is_draining(&self) -> bool {
        self.engine.services.0.iter().any(|service| service.driver.is_stopped())
    }
}
