//! Feeding a batch's backlog to the engine.

use std::fmt;

use sdo_proto::machine::Time;

use super::Forecast;
use super::backlog::Queued;
use super::plan::{Plan, Planner};
use super::summary::{Progress, Summary, count_rows};
use crate::engine::{Engine, Event, Expectations, Halt, Job, Limits, Reader, Run, now};
use crate::input::Layout;
use crate::schedule::Appetite;
use crate::store::Store;
use crate::{Error, Result, Submitted, Tally, report};

/// What a front adds to a plain batch: its own reading of each page, and more rows from it.
pub(crate) trait Source: Sized {
    type Reader: Reader;

    fn start(
        &mut self,
        engine: &Engine,
        store: Store,
        limits: Limits,
    ) -> Result<Run<Self::Reader>> {
        Run::new(engine, store, limits)
    }

    /// Gives the run its work. It is called before each wait.
    fn supply(&mut self, run: &mut Run<Self::Reader>, planner: &mut Planner) -> Result<()> {
        feed(run, planner, self)
    }

    /// Why the run ended early, given the engine's reason.
    fn halt(&mut self, halt: Option<Halt>) -> Option<Halt> {
        halt
    }

    /// `None` leaves the target unsent.
    fn reader(&mut self, store: &Store, queued: &Queued) -> Result<Option<Self::Reader>>;

    /// Called in the transaction that stores the page.
    fn note_page(
        &mut self,
        store: &Store,
        planner: &mut Planner,
        target: i64,
        notes: <Self::Reader as Reader>::Notes,
    ) -> Result<()>;

    /// Called after the pages of a transaction, with the targets that are over.
    fn note_ends(&mut self, _: &Store, _: &mut Planner, _targets: &[i64]) -> Result<()> {
        Ok(())
    }

    /// Called once, before the closing account.
    fn close(&mut self, _: &Store, _: &Planner, _halt: &mut Option<Halt>) -> Result<()> {
        Ok(())
    }
}

impl Source for Expectations {
    type Reader = Expectations;

    fn reader(&mut self, _: &Store, _: &Queued) -> Result<Option<Expectations>> {
        Ok(Some(self.clone()))
    }

    fn note_page(&mut self, _: &Store, _: &mut Planner, _: i64, (): ()) -> Result<()> {
        Ok(())
    }
}

/// A batch whose input is checked and whose store is locked. Nothing is spent until it is run.
#[must_use = "nothing is fetched until the batch is run"]
pub struct Prepared {
    pub(crate) store: Store,
    pub(crate) planner: Planner,
    pub(crate) expectations: Expectations,
    pub(crate) limits: Limits,
    pub(crate) layout: Option<Layout>,
}

impl Prepared {
    /// How the input was understood, if it was an [`Input`](crate::Input).
    pub fn layout(&self) -> Option<&Layout> {
        self.layout.as_ref()
    }

    /// How many pages the run is to fetch. Repeated and finished rows need none.
    pub fn requests(&self) -> u64 {
        self.plan().to_fetch
    }

    /// What the run is to fetch, and what stands.
    pub fn plan(&self) -> &Plan {
        &self.planner.plan
    }

    /// Fetches and stores the pages.
    pub fn run(self) -> Result<Summary> {
        self.run_with(|_| {})
    }

    /// As [`run`](Prepared::run), and calls `observer` at the start and whenever results have
    /// been stored. It should be quick, since no request is sent while it runs.
    pub fn run_with(self, mut observer: impl FnMut(&Progress)) -> Result<Summary> {
        if let Some(queue) = self.planner.engine.queue.clone() {
            return queue.run(self, &mut observer);
        }
        let source = self.expectations.clone();
        self.run_from(source, &mut observer)
    }

    pub(crate) fn keep(mut self) -> Result<Self> {
        self.store.start()?;
        Ok(self)
    }

    pub(crate) fn forecast(self) -> Result<Forecast> {
        let (estimate, _) = self.planner.estimates(&self.store)?;
        Ok(Forecast { layout: self.layout, plan: self.planner.plan, estimate })
    }

    pub(crate) fn run_from(
        self,
        mut source: impl Source,
        observer: &mut dyn FnMut(&Progress),
    ) -> Result<Summary> {
        let Prepared { mut store, mut planner, limits, .. } = self;
        let (before, mut halt) = (store.spent(Time::EPOCH)?, None);
        let has_work = planner.plan.to_fetch > 0;
        if has_work {
            let mut run = source.start(&planner.engine, store, limits)?;
            let first = drive(&mut run, &mut planner, &mut source, observer);
            let failure;
            (store, failure) = run.close();
            halt = failure.or(source.halt(first));
        }
        source.close(&store, &planner, &mut halt)?;
        let total_credits = if has_work { store.spent(Time::EPOCH)? } else { before };
        let submitted = Submitted::in_store(&store)?;
        // A retry lasts until its jobs are collected, or the run that collects would begin another.
        let is_over = halt.is_none() && submitted.is_none();
        if is_over && (planner.rules.failed || planner.rules.uncertain) {
            store.end_retry()?;
        }
        let (rows, causes) = count_rows(&store)?;
        let sites = if planner.engine.auto { report::sites_of_run(&store)? } else { Vec::new() };
        let credits = total_credits.saturating_sub(before);
        let plan = planner.plan;
        Ok(Summary { rows, credits, total_credits, plan, causes, sites, submitted, halt })
    }
}

/// Runs the backlog to its end, or to a halt.
fn drive<S: Source>(
    run: &mut Run<S::Reader>,
    planner: &mut Planner,
    source: &mut S,
    observer: &mut dyn FnMut(&Progress),
) -> Option<Halt> {
    let (mut halt, mut ended, mut shown) = (None, Tally::default(), None);
    loop {
        let requests = Tally { pending: planner.plan.to_fetch - ended.total(), ..ended };
        if shown.replace(requests) != Some(requests) {
            observer(&Progress { requests, credits: run.credits, concurrency: run.slots });
        }
        if let Err(error) = source.supply(run, planner) {
            run.fail(error);
        }
        let pending = planner.plan.to_fetch - ended.total();
        if run.is_idle()
            && run.scheduler.wake_at(now()).is_none_or(|_| pending == 0 || run.is_closed())
        {
            return halt.or((run.is_closed() && pending > 0).then_some(Halt::Interrupted));
        }
        run.wait();
        let (mut pages, mut settled) = (Vec::new(), Vec::new());
        for event in std::mem::take(&mut run.events) {
            match event {
                Event::Page { target, notes, .. } => pages.push((target, notes)),
                Event::Settled { target, state, .. } => {
                    ended.add(state, 1);
                    settled.push(target);
                }
                // The first reason stands: the targets that it stops come back as cancelled.
                Event::Left { trouble, error, .. } => {
                    match halt.get_or_insert(Halt::of(trouble, error)) {
                        // What the cap has admitted is still sent.
                        Halt::Budget(_) => run.scheduler.close(),
                        _ => run.drain(),
                    }
                }
            }
        }
        let mut note = |store: &Store| {
            for (target, notes) in pages.drain(..) {
                source.note_page(store, planner, target, notes)?;
            }
            let settled = std::mem::take(&mut settled);
            if settled.is_empty() { Ok(()) } else { source.note_ends(store, planner, &settled) }
        };
        run.commit(&mut note);
        // A target may end with nothing to commit.
        if !run.has_failed()
            && let Err(error) = note(&run.store)
        {
            run.fail(error);
        }
    }
}

/// Gives the scheduler as many targets as it can use.
pub(crate) fn feed<S: Source>(
    run: &mut Run<S::Reader>,
    planner: &mut Planner,
    source: &mut S,
) -> Result<()> {
    let mut was_dry = false;
    loop {
        run.dispatch();
        // Events may end the run, and they must not pile up.
        let appetite =
            if run.events.len() < 256 { run.scheduler.appetite(now()) } else { Appetite::Full };
        let queued = match appetite {
            _ if run.events.iter().any(|event| matches!(event, Event::Left { .. })) => {
                return Ok(());
            }
            Appetite::Full => return Ok(()),
            Appetite::Any => planner.backlog.take(&run.store)?,
            Appetite::Besides(sites) => planner.backlog.take_besides(&run.store, &sites)?,
        };
        let Some(queued) = queued else {
            if std::mem::replace(&mut was_dry, true) {
                return Ok(());
            }
            run.scheduler.ran_dry(now());
            continue;
        };
        let Some(reader) = source.reader(&run.store, &queued)? else {
            planner.plan.to_fetch -= 1;
            continue;
        };
        let engine = &planner.engine;
        let scrape =
            planner.template.fill(&queued.url, queued.config.as_deref()).map_err(Error::Options)?;
        run.submit(Job {
            target: run.store.target(queued.target)?,
            standing: queued.standing,
            climb: engine.services.climb(&scrape, engine.auto).map_err(Error::Options)?,
            reader,
            scrape,
        })?;
    }
}

impl fmt::Debug for Prepared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Prepared").field("plan", self.plan()).finish_non_exhaustive()
    }
}
