//! Carrying out the scheduler's commands. One thread owns the store, and workers send.
//!
//! ```text
//!   Send --> worker --Sending--> commit the mark --grant--> send --Finished--> commit the page
//! ```
//!
//! All news that arrives during one commit shares the next, so the disk's speed hardly matters.
//! A front repeats: [`submit`](Run::submit) and [`dispatch`](Run::dispatch), [`wait`](Run::wait),
//! take the [`events`](Run::events), [`commit`](Run::commit).

mod finish;
mod relay;

use std::any::Any;
use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::time::Duration;

use sdo_proto::machine::{Budget, Time};
use sdo_proto::route::{Advice, Climb, Offer, Route};
use sdo_proto::{Error as CallError, ErrorKind, Scrape, Verdict};
use sdo_ureq::{Driver, Stop};

use super::worker::{News, Reader, Request, Workers};
use super::{Engine, Halt, now, rescue};
use crate::schedule::{Command, Policy, Scheduler, Standing, Task, Trouble};
use crate::services::Service;
use crate::store::{Change, Mark, Masks, Store, Target};
use crate::target::Key;
use crate::{Error, Result, State};

/// With nothing in flight, no worker would bring the news of a stop signal.
const LONGEST_PAUSE: Duration = Duration::from_millis(100);

/// A target that is to be sent.
pub(crate) struct Job<R> {
    pub(crate) target: Target,
    pub(crate) standing: Standing,
    pub(crate) scrape: Scrape,
    pub(crate) climb: Climb,
    pub(crate) reader: R,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Limits {
    pub(crate) cap: Option<u64>,
    /// The cap counts what was spent from this time on.
    pub(crate) since: Time,
    /// How many targets there are to send, or `None` if callers bring them one by one.
    pub(crate) targets: Option<u64>,
    /// Whether sites that lacked a field get new samples.
    pub(crate) samples_anew: bool,
}

/// What a front is told.
pub(crate) enum Event<N> {
    /// A page has come, good or not. It is stored by the next commit.
    Page { target: i64, route: Route, verdict: Verdict, notes: N },
    /// The target is over. `error` is that of its last step, if that brought no page.
    Settled { target: i64, state: State, error: Option<CallError>, credits: u64 },
    /// The target could not be sent, and is as it was after its last step.
    Left { target: i64, trouble: Option<Trouble>, error: CallError, credits: u64 },
}

/// Ends a [`wait`](Run::wait) from another thread.
pub(crate) struct Waker<N>(Sender<News<N>>);

impl<N> Waker<N> {
    pub(crate) fn wake(&self) {
        let _ = self.0.send(News::Wake);
    }
}

pub(crate) struct Run<R: Reader> {
    pub(crate) store: Store,
    pub(crate) scheduler: Scheduler,
    pub(crate) events: Vec<Event<R::Notes>>,
    /// What this run has spent.
    pub(crate) credits: u64,
    pub(crate) slots: usize,
    engine: Engine,
    limits: Limits,
    jobs: HashMap<i64, Active<R>>,
    workers: Workers<R>,
    news: Receiver<News<R::Notes>>,
    reporter: Sender<News<R::Notes>>,
    changes: Vec<Change>,
    grants: Vec<SyncSender<()>>,
    /// If the front does the sending: the targets that it has yet to take.
    relayed: Option<Vec<i64>>,
    changed_sites: BTreeSet<String>,
    stop: Stop,
    /// Why the store cannot be written, and how many of `changes` it took all the same.
    failure: Option<(Error, usize)>,
    panic: Option<Box<dyn Any + Send>>,
    reserve: Option<File>,
}

struct Active<R> {
    key: Key,
    site: String,
    scrape: Scrape,
    reader: R,
    is_auto: bool,
    /// Whether its next step is the first of its climb.
    is_first: bool,
    /// The browser's options of a send that an earlier run began.
    adopted_browser: Option<String>,
    /// The route that it was last sent by, and what to count if no reply tells.
    sent: Option<(Offer, u64)>,
    stored_state: State,
    error: Option<CallError>,
    credits: u64,
}

impl<R: Reader> Run<R> {
    /// The store must have been started. This asks each service for its slots.
    pub(crate) fn new(engine: &Engine, store: Store, limits: Limits) -> Result<Self> {
        Run::with_slots(engine, store, limits, Service::settle_slots)
    }

    fn with_slots(
        engine: &Engine,
        store: Store,
        limits: Limits,
        slots: impl Fn(&Service) -> usize,
    ) -> Result<Self> {
        let (stop, (reporter, news)) = (Stop::new(), mpsc::channel());
        let engine = engine.clone().drain_on(&stop);
        let services: Vec<_> =
            engine.services.0.iter().map(|it| (it.provider.name(), slots(it))).collect();
        let slots = services.first().map_or(1, |&(_, slots)| slots);
        let in_flight = limits.targets.map_or(slots, |count| count.min(slots as u64) as usize);
        let mut budget = Budget::new(limits.cap);
        budget.set_spent(store.spent(limits.since)?.saturating_add(store.uncollected()?.margin()));
        let policy = Policy {
            services,
            patience: engine.patience,
            site_interval: engine.site_interval,
            is_interactive: limits.targets.is_none(),
        };
        let mut scheduler = Scheduler::new(policy, budget);
        for offer in engine
            .services
            .climb(&Scrape::new("https://example.com/"), false)
            .iter()
            .flat_map(Climb::offers)
        {
            let (service, most) =
                (offer.route.service, offer.price.map_or(0, |it| it.on_new_site.max(it.most)));
            for (site, count, counted) in store.unpriced_losses(service, limits.since)? {
                scheduler.hold(
                    &site,
                    service,
                    count,
                    most.saturating_mul(count).saturating_sub(counted),
                );
            }
        }
        Ok(Run {
            reserve: rescue::reserve(store.path(), in_flight).ok(),
            store,
            scheduler,
            events: Vec::new(),
            credits: 0,
            slots,
            engine,
            limits,
            jobs: HashMap::new(),
            workers: Workers::new(reporter.clone()),
            news,
            reporter,
            changes: Vec::new(),
            grants: Vec::new(),
            relayed: None,
            changed_sites: BTreeSet::new(),
            stop,
            failure: None,
            panic: None,
        })
    }

    pub(crate) fn waker(&self) -> Waker<R::Notes> {
        Waker(self.reporter.clone())
    }

    pub(crate) fn submit(&mut self, job: Job<R>) -> Result<()> {
        let task = self.activate(job)?;
        self.scheduler.offer(task);
        Ok(())
    }

    fn activate(&mut self, job: Job<R>) -> Result<Task> {
        let Job { target, standing, scrape, mut climb, reader } = job;
        let (site, is_auto) = (climb.site().to_owned(), climb.is_auto());
        self.recall(&site, &climb)?;
        if standing == Standing::Resume || (standing == Standing::Retry && is_auto) {
            climb.resume(self.store.steps(&target, &self.engine.services.names())?);
            if standing == Standing::Retry
                && self.scheduler.router().advise(&climb, now()) == Advice::Stop
            {
                climb.resume([]);
            }
        }
        let (key, stored_state) = (target.key, target.past.state);
        let job = Active {
            key,
            site,
            scrape,
            reader,
            is_auto,
            is_first: climb.steps().is_empty(),
            adopted_browser: None,
            sent: None,
            stored_state,
            error: None,
            credits: 0,
        };
        self.jobs.insert(target.id, job);
        Ok(Task::new(target.id, climb, stored_state))
    }

    /// Carries out all that the scheduler has to say.
    pub(crate) fn dispatch(&mut self) {
        if self.is_draining() {
            self.scheduler.close();
        }
        while let Some(command) = self.scheduler.poll(now()) {
            match command {
                Command::Send { id, offer, estimate } => self.send(id, offer, estimate),
                Command::Settle { id, state, error } => self.settle(id, state, error),
                Command::Leave { id, trouble, error } => {
                    let credits = self.jobs.remove(&id).map_or(0, |job| job.credits);
                    self.events.push(Event::Left { target: id, trouble, error, credits });
                }
                Command::CheckAccount(name) => {
                    let service = self.engine.services.named(name);
                    let left = service
                        .and_then(|it| it.driver.run(it.provider.credits_left()).ok().flatten());
                    // The dearest request on the price list.
                    self.scheduler.account_checked(
                        name,
                        left.is_some_and(|left| left >= 25),
                        now(),
                    );
                }
                Command::AnnounceLeaving(name, error) => (self.engine.listener)(&format!(
                    "{name} refuses its token or has no credits left, so the next service takes over: {}",
                    self.engine.services.redact(error)
                )),
            }
        }
    }

    /// Whether every target has ended and all is written.
    pub(crate) fn is_idle(&self) -> bool {
        self.scheduler.is_idle()
            && self.events.is_empty()
            && (self.changes.is_empty() || self.has_failed())
    }

    /// Takes in all the news that there is, and waits for some if there is nothing else to do.
    pub(crate) fn wait(&mut self) {
        let has_work = !self.events.is_empty() || !(self.changes.is_empty() || self.has_failed());
        let pause = self.scheduler.wake_at(now()).map(|time| time.since(now()));
        let is_blind = self.workers.are_idle() && (pause.is_some() || !self.scheduler.is_idle());
        let mut next = match pause.into_iter().chain(is_blind.then_some(LONGEST_PAUSE)).min() {
            _ if has_work => self.news.try_recv().ok(),
            Some(pause) => self.news.recv_timeout(pause).ok(),
            None => self.news.recv().ok(),
        };
        while let Some(news) = next {
            self.take_in(news);
            next = self.news.try_recv().ok();
        }
        self.dispatch();
    }

    /// Puts the changes on the disk together with what `more` writes, and lets the marked requests go.
    pub(crate) fn commit(&mut self, more: impl FnOnce(&Store) -> Result<()>) {
        if !self.has_failed() && !self.changes.is_empty() {
            let (changes, router) = (&self.changes, &*self.scheduler.router());
            let sites = std::mem::take(&mut self.changed_sites);
            let written = self.store.commit(|store| {
                changes.iter().try_for_each(|change| store.write(change))?;
                for site in &sites {
                    router.learnt(site).map_or(Ok(()), |learnt| store.save_learnt(site, learnt))?;
                }
                more(store)
            });
            if let Err(error) = written {
                let written = if matches!(error, Error::Gone(_)) { self.changes.len() } else { 0 };
                self.failure = Some((error, written));
                self.drain();
            }
        }
        // A grant that is dropped withholds its request.
        for grant in self.grants.drain(..).filter(|_| !self.stop.is_stopped()) {
            let _ = grant.send(());
        }
        if !self.has_failed() {
            self.store.trim_log(&self.changes);
            self.changes.clear();
        }
    }

    /// Sends nothing more, not even what waits for a slot.
    pub(crate) fn drain(&mut self) {
        self.scheduler.close();
        self.stop.stop();
    }

    /// Ends the run because of a fault of its own.
    pub(crate) fn fail(&mut self, error: Error) {
        self.failure.get_or_insert((error, 0));
        self.drain();
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.scheduler.is_closed()
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    /// Gives the store back, and the failure that ended the run, if any.
    pub(crate) fn close(self) -> (Store, Option<Halt>) {
        let Run { mut store, failure, panic, changes, reserve, .. } = self;
        drop(reserve);
        let halt = failure.map(|(cause, written)| {
            let rescued = match cause {
                Error::Gone(_) => rescue::copy_out(&mut store, &changes, written),
                _ => rescue::salvage(&mut store, &changes),
            };
            Halt::Local { cause, rescued }
        });
        panic.map_or((store, halt), |cause| std::panic::resume_unwind(cause))
    }

    /// Tells the scheduler what the store knows of the site.
    fn recall(&mut self, site: &str, climb: &Climb) -> Result<()> {
        for offer in climb.offers() {
            if let Some(charge) = offer.charge(site)
                && self.scheduler.budget().price(&charge).is_none()
                && let Some(price) =
                    self.store.price(site, offer.route.service, offer.list_price())?
            {
                self.scheduler.budget().learn(&charge, price);
            }
        }
        if climb.is_auto() && self.scheduler.router().learnt(site).is_none() {
            let mut learnt = self.store.learnt(site)?;
            if self.limits.samples_anew {
                learnt.forget_samples();
            }
            self.scheduler.router().restore(site, learnt);
        }
        Ok(())
    }

    fn send(&mut self, target: i64, offer: Offer, estimate: u64) {
        let (job, services) = (self.jobs.get_mut(&target), &self.engine.services);
        let Some((job, service)) = job.zip(services.named(offer.route.service)) else { return };
        job.sent = Some((offer, estimate));
        if let Some(relayed) = &mut self.relayed {
            return relayed.push(target);
        }
        let request = Request {
            target,
            service: service.clone(),
            scrape: offer.route.tier.raise(&job.scrape),
            is_paid: offer.price.is_some(),
            masks: Masks::new(services.secrets().cloned(), &job.scrape),
            reader: job.reader.clone(),
        };
        if let Err(why) = self.workers.start(request) {
            self.fail(why.into());
            self.finish(target, Err(CallError::new(ErrorKind::Cancelled, "cancelled")));
        }
    }

    fn settle(&mut self, target: i64, state: State, unsent: Option<CallError>) {
        let Some(job) = self.jobs.remove(&target) else { return };
        if unsent.is_some() || state != job.stored_state {
            let error = unsent.as_ref().map(CallError::to_string);
            self.changes.push(Change::Settle { target, state, error, at: now() });
        }
        self.events.push(Event::Settled {
            target,
            state,
            error: unsent.or(job.error),
            credits: job.credits,
        });
    }

    fn take_in(&mut self, news: News<R::Notes>) {
        match news {
            News::Sending(target, grant) => {
                self.scheduler.set_pausing(target, false);
                let sent = self.jobs.get(&target).and_then(|job| job.sent);
                if let Some((offer, estimate)) = sent.filter(|_| !self.stop.is_stopped()) {
                    self.changes.push(Change::Mark(target, Mark { offer, estimate, at: now() }));
                    self.grants.push(grant);
                }
            }
            News::Pausing(target) => {
                self.scheduler.set_pausing(target, true);
                self.changes.push(Change::Unmark(target));
            }
            News::Finished(target, outcome) => {
                self.workers.note_end();
                let outcome = outcome.unwrap_or_else(|cause| {
                    self.panic = Some(cause);
                    self.drain();
                    Err(CallError::new(ErrorKind::Io, "sdo panicked")
                        .with_billing(sdo_proto::Billing::Maybe))
                });
                self.finish(target, outcome);
            }
            News::Wake => {}
        }
    }
}
