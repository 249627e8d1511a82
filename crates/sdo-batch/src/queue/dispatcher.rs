//! Which jobs are open, and when the run leaves them.

use std::collections::BTreeMap;

use sdo_proto::machine::{Charge, Reservation, Time};
use sdo_proto::scrapedo::jobs::{Jobs, LARGEST_JOB};
use sdo_proto::service::Price;
use sdo_proto::{ApiKind, Billing, Error as CallError, ErrorKind, Provider};
use sdo_ureq::Blocking;

use super::Queue;
use super::collector::{self, Collector};
use super::endings::end_all;
use super::open::OpenJob;
use super::outbox::Outbox;
use crate::batch::{Planner, Queued, Source, feed};
use crate::engine::{Engine, Expectations, Halt, Limits, now};
use crate::schedule::Appetite;
use crate::store::{JobTask, Store};
use crate::{Prepared, Result, target};

pub(super) type Run = crate::engine::Run<Expectations>;

/// The scheduler's slots. It lets half as many again be under way, so the service always has work.
pub(super) const SLOTS: usize = 6 * LARGEST_JOB;

pub(super) struct Dispatcher {
    pub(super) queue: Queue,
    pub(super) engine: Engine,
    pub(super) expectations: Expectations,
    /// Its calls end on the user's signal, but for one that is in flight.
    pub(super) api: Jobs<Blocking>,
    signals: Blocking,
    pub(super) account: [u8; 4],
    pub(super) last_number: i64,
    /// The last job of an earlier run that has been looked at. `None` once all have.
    pub(super) resumed: Option<i64>,
    outbox: Outbox,
    /// By the service's id.
    pub(super) open: BTreeMap<String, OpenJob>,
    pub(super) open_tasks: usize,
    collector: Option<Collector>,
    /// What the tasks that are not open may cost, and the budget's reservation for that.
    pub(super) elsewhere: u64,
    reservation: Option<Reservation>,
    /// When a job was last submitted, or a task last ended.
    pub(super) last_news: Time,
    pub(super) withheld_in_a_row: usize,
    /// Whether the last submission had no reply, and no job was found for it.
    pub(super) was_lost: bool,
    halt: Option<Halt>,
    pub(super) has_left: bool,
}

impl Source for Dispatcher {
    type Reader = Expectations;

    fn start(&mut self, engine: &Engine, store: Store, limits: Limits) -> Result<Run> {
        let run = Run::relaying(engine, store, limits, SLOTS)?;
        let (client, expectations) = (&self.queue.client, self.expectations.clone());
        self.collector = Some(Collector::start(client, expectations, run.waker())?);
        Ok(run)
    }

    fn supply(&mut self, run: &mut Run, planner: &mut Planner) -> Result<()> {
        if let Err(error) = self.advance(run, planner) {
            run.fail(error);
        }
        if self.must_leave(run) {
            self.leave(run);
        }
        Ok(())
    }

    fn halt(&mut self, halt: Option<Halt>) -> Option<Halt> {
        let is_interrupted = self.signals.is_stopped();
        let halt = halt.filter(|halt| !matches!(halt, Halt::Interrupted));
        self.halt.take().or(halt).or(is_interrupted.then_some(Halt::Interrupted))
    }

    fn reader(&mut self, _: &Store, _: &Queued) -> Result<Option<Expectations>> {
        Ok(Some(self.expectations.clone()))
    }

    fn note_page(&mut self, _: &Store, _: &mut Planner, _: i64, (): ()) -> Result<()> {
        Ok(())
    }
}

impl Dispatcher {
    pub(super) fn new(queue: &Queue, prepared: &Prepared) -> Result<Self> {
        let (engine, client) = (prepared.planner.engine.clone(), &queue.client);
        let signals = (engine.services.0.iter())
            .fold(client.driver().clone(), |driver, it| driver.with_signals_of(&it.driver));
        Ok(Dispatcher {
            queue: queue.clone(),
            engine,
            expectations: prepared.expectations.clone(),
            api: client.with_driver(signals.clone()).jobs(),
            signals,
            account: target::hash(&[client.session().secret().expose().as_bytes()]),
            last_number: prepared.store.last_job_number()?,
            resumed: Some(0),
            outbox: Outbox::default(),
            open: BTreeMap::new(),
            open_tasks: 0,
            collector: None,
            elsewhere: prepared.store.uncollected()?.reserved,
            reservation: None,
            last_news: now(),
            withheld_in_a_row: 0,
            was_lost: false,
            halt: None,
            has_left: false,
        })
    }

    /// Does all that can be done without waiting, unless the front has events to take first.
    fn advance(&mut self, run: &mut Run, planner: &mut Planner) -> Result<()> {
        for _ in 0..collector::MOST_WAITING {
            let Some(report) = self.collector.as_ref().and_then(Collector::report) else { break };
            self.take_in(run, report);
        }
        while !self.must_leave(run) {
            if self.resume_next(run, planner)? {
                self.reserve_for_elsewhere(run);
                if run.events.len() > LARGEST_JOB {
                    return Ok(());
                }
                continue;
            }
            self.reserve_for_elsewhere(run);
            // What was paid for earlier expires sooner, so it comes first.
            match self.resumed {
                Some(_) => run.dispatch(),
                None => feed(run, planner, self)?,
            }
            self.fill_outbox(run);
            let at_work = if self.queue.detaches { self.watched_tasks() } else { self.open_tasks };
            let Some(draft) = self.outbox.take(at_work, now()) else { break };
            self.submit(run, draft);
            if self.queue.detaches {
                self.release_surplus(run);
            }
            if !run.events.is_empty() {
                return Ok(());
            }
        }
        let is_full = !run.is_closed() && run.scheduler.appetite(now()) == Appetite::Full;
        let is_held_back = is_full || run.scheduler.has_waiting();
        if is_held_back {
            self.watch_all(|_| true);
        }
        self.has_left |=
            run.events.is_empty() && self.outbox.is_empty() && self.is_over(run, is_held_back);
        Ok(())
    }

    /// Whether the run has nothing more to wait for, though some tasks have not ended.
    fn is_over(&self, run: &Run, is_held_back: bool) -> bool {
        if self.open.is_empty() {
            return run.scheduler.is_short_of_credits();
        }
        let is_quiet = now().since(self.last_news) >= self.engine.patience;
        let has_more = self.open.values().any(|job| job.has_ended) || (is_held_back && !is_quiet);
        self.queue.detaches && !has_more
    }

    fn must_leave(&self, run: &Run) -> bool {
        self.has_left || self.signals.is_stopped() || run.has_failed()
    }

    /// Leaves the open jobs to a later run, and the outbox unsent.
    fn leave(&mut self, run: &mut Run) {
        (self.has_left, self.collector) = (true, None);
        run.drain();
        self.fill_outbox(run);
        while let Some(draft) = self.outbox.take(0, now()) {
            end_all(run, draft.tasks, &CallError::new(ErrorKind::Cancelled, "cancelled"));
        }
        while let Some((_, job)) = self.open.pop_first() {
            self.release(run, job.into_tasks());
        }
        self.open_tasks = 0;
        run.dispatch();
    }

    /// Ends the run, since the service cannot be asked about its jobs.
    pub(super) fn give_up(&mut self, error: CallError) {
        self.note_fault(error);
        self.has_left = true;
    }

    /// The open jobs are still collected.
    pub(super) fn stop_submitting(&mut self, run: &mut Run, error: CallError) {
        self.halt.get_or_insert(Halt::Unanswered(error));
        run.drain();
    }

    pub(super) fn note_fault(&mut self, error: CallError) {
        let error = self.engine.services.redact(error);
        let halt = match error.kind() {
            ErrorKind::Cancelled => return,
            _ if is_about_account(&error) => Halt::Auth(error),
            _ => Halt::Refused(error),
        };
        self.halt.get_or_insert(halt);
    }

    fn fill_outbox(&mut self, run: &mut Run) {
        run.take_relayed().for_each(|(task, options)| self.outbox.add(task, options));
    }

    fn reserve_for_elsewhere(&mut self, run: &mut Run) {
        let (budget, credits) = (run.scheduler.budget(), self.elsewhere);
        if let Some(reservation) = self.reservation.take() {
            budget.settle(reservation, Billing::No);
        }
        let price = Price { list: credits, most: credits, on_new_site: credits };
        self.reservation = (credits > 0).then(|| budget.reserve(&Charge::new("", price)));
    }

    pub(super) fn open(&mut self, run: &mut Run, id: String, job: OpenJob) {
        self.open_tasks += job.len();
        if let Some(namesake) = self.open.insert(id, job) {
            self.open_tasks -= namesake.len();
            self.release(run, namesake.into_tasks());
        }
        let detaches = self.queue.detaches;
        self.watch_all(|job| !detaches || job.has_ended);
    }

    fn watch_all(&mut self, is_wanted: impl Fn(&OpenJob) -> bool) {
        let Some(collector) = &self.collector else { return };
        for (id, job) in self.open.iter_mut().filter(|(_, job)| is_wanted(job)) {
            if let Some((masks, stored)) = job.unwatched.take() {
                collector.watch(id, masks, stored);
            }
        }
    }

    fn watched_tasks(&self) -> usize {
        self.open.values().filter(|job| job.unwatched.is_none()).map(OpenJob::len).sum()
    }

    /// Makes room for more, by leaving to a later run a job that nothing waits for.
    fn release_surplus(&mut self, run: &mut Run) {
        while self.open_tasks > SLOTS / 2 {
            let unwatched = self.open.iter().filter(|(_, job)| job.unwatched.is_some());
            let newest = unwatched.max_by_key(|(_, job)| job.record.number).map(|it| it.0.clone());
            let Some(job) = newest.and_then(|id| self.close(&id)) else { return };
            self.release(run, job.into_tasks());
        }
    }

    pub(super) fn release(&mut self, run: &mut Run, tasks: impl IntoIterator<Item = JobTask>) {
        for task in tasks {
            run.release(task.target);
            self.elsewhere = self.elsewhere.saturating_add(task.reserved);
        }
    }

    pub(super) fn close(&mut self, id: &str) -> Option<OpenJob> {
        let job = self.open.remove(id)?;
        self.open_tasks -= job.len();
        self.collector.iter().for_each(|collector| collector.forget(id));
        Some(job)
    }
}

pub(super) fn is_about_account(error: &CallError) -> bool {
    matches!(error.kind(), ErrorKind::Api(ApiKind::Auth | ApiKind::InsufficientCredits))
}
