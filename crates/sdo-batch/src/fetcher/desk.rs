//! The thread that owns a fetcher's store: it looks there, joins equal calls, and fetches the rest.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use sdo_proto::machine::{Budget, Time};
use sdo_proto::route::{Climb, Route, Tier};
use sdo_proto::service::{Dialect, Refusal};
use sdo_proto::{ApiKind, Billing, Error as CallError, ErrorKind, Page, Verdict};

use super::inbox::{Answer, Inbox, Question};
use super::{Ask, Body, Fetched, FetcherSettings, FetcherStatus, Reuse, closed};
use crate::engine::{
    Engine, Event, Expectations, Halt, Job, Limits, Opened, Reader, Reading, Run, ago, now,
};
use crate::schedule::{Likeness, OnDifference, Resending, Standing};
use crate::store::{Located, Locator, Opening, Target, Want};
use crate::target::Profile;
use crate::{Error, Result, State};

/// Judges a page, and hands it back whole. A plugin's reply is spared the expectations.
#[derive(Clone)]
struct Keeper(Option<Expectations>);

impl Reader for Keeper {
    type Notes = Page;

    fn read(&self, page: Page) -> Reading<Page> {
        let verdict = self.0.as_ref().map_or_else(|| page.verdict(), |it| it.judge(&page));
        Reading { verdict, is_listing: self.0.is_none(), notes: page }
    }
}

/// A target that is being fetched, and who waits for it.
struct Flight {
    payer: Answer,
    reach: Reach,
    joined: Vec<Question>,
    page: Option<(Page, Route, Verdict)>,
}

/// What settles the routes that are open to a call.
#[derive(PartialEq)]
struct Reach(Tier, bool, Option<&'static str>);

impl Reach {
    fn of(ask: &Ask) -> Self {
        Reach(Tier::of(&ask.scrape), ask.auto, ask.service)
    }
}

enum Decision {
    Answer(Box<Fetched>),
    Join(i64),
    Fetch(Box<Job<Keeper>>),
}

pub(super) struct Desk {
    run: Run<Keeper>,
    engine: Engine,
    settings: FetcherSettings,
    expectations: Expectations,
    cap: Option<u64>,
    locator: Locator,
    inbox: Arc<Inbox>,
    flights: HashMap<i64, Flight>,
    /// Calls that had joined a request, to be answered once its page is stored.
    released: Vec<Question>,
    unanswered: usize,
    calls: u64,
    /// The last attempt that no longer counts against a rolling cap.
    expired: i64,
}

impl Desk {
    pub(super) fn open(
        engine: &Engine,
        path: Option<&Path>,
        settings: FetcherSettings,
    ) -> Result<(Self, Arc<Inbox>)> {
        let opening =
            Opening { waits: settings.waits_for_store, is_guest: true, ..Opening::default() };
        let Opened { mut store, expectations, cap } = engine.open(path, opening, now())?;
        // A target that is added here may stand for a row of the latest input.
        store.db.execute("UPDATE input SET digest = NULL", [])?;
        store.start()?;
        let mut locator = Locator::new(&store, &engine.services)?;
        locator.expect_changes();
        let limits = Limits { cap, since: Time::EPOCH, targets: None, samples_anew: false };
        let run = Run::new(engine, store, limits)?;
        let inbox = Arc::new(Inbox::new(run.waker(), settings.cap_period.is_some()));
        let mut desk = Desk {
            run,
            engine: engine.clone(),
            settings,
            expectations,
            cap,
            locator,
            inbox: inbox.clone(),
            flights: HashMap::new(),
            released: Vec::new(),
            unanswered: 0,
            calls: 0,
            expired: 0,
        };
        desk.roll_cap()?;
        desk.keep_to_allowance();
        desk.publish();
        Ok((desk, inbox))
    }

    pub(super) fn serve(mut self) -> Option<Halt> {
        loop {
            let questions = self.inbox.take();
            let is_closing = questions.is_none();
            if is_closing {
                self.run.drain();
            }
            if let Err(error) = self.roll_cap() {
                self.run.fail(error);
            }
            for chore in self.inbox.take_chores() {
                let answer = chore(self.run.scheduler.budget(), &mut self.run.store);
                self.publish();
                answer();
            }
            let released = std::mem::take(&mut self.released);
            self.unanswered -= released.len();
            released
                .into_iter()
                .chain(questions.into_iter().flatten())
                .for_each(|it| self.consider(it));
            self.run.dispatch();
            if is_closing && self.run.is_idle() {
                return self.run.close().1;
            }
            self.publish();
            self.run.wait();
            self.publish();
            std::mem::take(&mut self.run.events).into_iter().for_each(|event| self.heed(event));
            self.run.commit(|_| Ok(()));
        }
    }

    /// Takes what was spent before the cap's period off the count.
    fn roll_cap(&mut self) -> Result<()> {
        if let Some(period) = self.settings.cap_period {
            let expired = self.run.store.spent_before(ago(now(), period), &mut self.expired)?;
            let budget = self.run.scheduler.budget();
            budget.set_spent(budget.spent().saturating_sub(expired));
        }
        Ok(())
    }

    /// An allowance that is tighter than the store's cap takes its place, counted from nothing.
    fn keep_to_allowance(&mut self) {
        let left = self.credits_left().unwrap_or(u64::MAX);
        if let Some(allowance) = self.settings.allowance.filter(|&credits| credits <= left) {
            (self.cap, self.settings.cap_period) = (Some(allowance), None);
            *self.run.scheduler.budget() = Budget::new(self.cap);
        }
    }

    fn publish(&mut self) {
        let credits_left = self.credits_left();
        self.inbox.publish(FetcherStatus {
            slots: self.run.slots,
            under_way: self.flights.len(),
            cap: self.cap,
            credits_left,
            has_failed: self.run.has_failed(),
        });
    }

    fn consider(&mut self, question: Question) {
        let is_full = self.unanswered >= self.settings.most_waiting && !question.has_waited;
        match self.decide(&question) {
            Err(error) => (question.answer)(Err(self.engine.services.redact(call_error(error)))),
            Ok(Decision::Answer(fetched)) => (question.answer)(Ok(*fetched)),
            Ok(_) if is_full => {
                let text = format!("{} calls are waiting already", self.unanswered);
                let error = CallError::refused(ApiKind::Concurrency, text, Refusal::default());
                (question.answer)(Err(error.with_retryable(true)));
            }
            Ok(Decision::Join(target)) => {
                self.unanswered += 1;
                self.flights.entry(target).and_modify(|flight| flight.joined.push(question));
            }
            Ok(Decision::Fetch(job)) => {
                let target = job.target.id;
                if let Err(error) = self.run.submit(*job) {
                    return (question.answer)(Err(call_error(error)));
                }
                self.unanswered += 1;
                let reach = Reach::of(&question.ask);
                self.flights.insert(
                    target,
                    Flight { payer: question.answer, reach, joined: Vec::new(), page: None },
                );
            }
        }
    }

    fn decide(&mut self, question: &Question) -> Result<Decision> {
        if self.run.has_failed() {
            return Err(Error::Database(
                "the store cannot be written, so nothing more is fetched".into(),
            ));
        }
        let (Ask { scrape, reuse, .. }, now) = (&question.ask, now());
        let climb = self.climb(&question.ask)?;
        let Located { target, standing, likeness, .. } = self.locate(question, now)?;
        if self.flights.contains_key(&target.id) {
            return Ok(Decision::Join(target.id));
        }
        let is_fresh = *reuse == Reuse::Fresh && !question.has_waited;
        let is_recent = |at: Time| self.engine.max_age.is_none_or(|age| now.since(at) < age);
        let has_usable_page =
            likeness == Likeness::Same && target.past.fetched_at.is_some_and(is_recent);
        let standing = match (standing, target.past.state) {
            _ if *reuse == Reuse::Only => Standing::Stands,
            (Standing::Submitted, _) if !is_fresh && has_usable_page => Standing::Stands,
            (Standing::Submitted, _) => {
                let text =
                    "not sent, since a job has this page already: a batch with `queue` collects it";
                return Err(Error::invalid(text));
            }
            // What was lost was a newer or a dearer page than this call needs.
            (Standing::Stands, State::Uncertain) if !is_fresh && has_usable_page => {
                Standing::Stands
            }
            (Standing::Stands, State::Uncertain) => return Err(lost(&target)),
            (Standing::Stands, _) if target.past.was_over.is_some() => return Err(lost(&target)),
            (Standing::Stands, _) if is_fresh || target.page.is_none() => Standing::Fetch,
            (Standing::Stands, State::Rejected) => {
                self.after_rejection(&target, &climb, Tier::of(scrape))?
            }
            (standing, _) => standing,
        };
        if standing == Standing::Stands {
            let stored = self.stored(&target)?.filter(|_| likeness == Likeness::Same);
            return stored
                .map(|fetched| Decision::Answer(Box::new(fetched)))
                .ok_or_else(|| Error::invalid("this page is not in the store"));
        }
        let reader = Keeper((!scrape.is_plugin()).then(|| self.expectations.clone()));
        let scrape = scrape.clone();
        Ok(Decision::Fetch(Box::new(Job { target, standing, scrape, climb, reader })))
    }

    fn climb(&self, ask: &Ask) -> Result<Climb> {
        let (is_plugin, services) = (ask.scrape.is_plugin(), &self.engine.services);
        let only = if is_plugin { Some(Dialect::SCRAPEDO.service) } else { ask.service };
        if let Some(name) = only.filter(|name| services.named(name).is_none()) {
            return Err(Error::Options(CallError::invalid(format!(
                "only {name} can answer this call, and it is not among the services in use"
            ))));
        }
        let open = services.providers().filter(|it| only.is_none_or(|name| name == it.name()));
        Climb::new(open, &ask.scrape, (ask.auto || self.engine.auto) && !is_plugin)
            .map_err(Error::Options)
    }

    fn locate(&mut self, question: &Question, now: Time) -> Result<Located> {
        let (Ask { scrape, reuse, .. }, store) = (&question.ask, &self.run.store);
        let mut profile = Profile::alone(scrape)?;
        if *reuse == Reuse::Never {
            self.calls += 1;
            profile.own_route = format!("call {} of run {}", self.calls, store.run);
        }
        let url = self.engine.services.mask(&scrape.url);
        let identity = profile.identify(&url, store.sandbox);
        let want = Want { url: &url, options: scrape, profile: &profile, identity: &identity };
        let max_age = self.engine.max_age.filter(|_| !question.has_waited && *reuse != Reuse::Only);
        let rules = Resending {
            failed: false,
            resumed_from: None,
            uncertain: self.engine.resend_uncertain,
            on_difference: OnDifference::Refetch,
            // Times are stored in milliseconds, and an age of zero must never find a page.
            older_than: max_age
                .map(|age| ago(now + Duration::from_millis(age.is_zero().into()), age)),
            size_cap: self.engine.services.size_cap(),
        };
        // A new target reaches the disk with its mark.
        store.hold()?;
        match reuse {
            Reuse::Never => Ok(Located::of(store.add_target(&want)?, &want, &rules)),
            _ => self.locator.locate(store, &want, &rules),
        }
    }

    /// A rejected page stands, unless this call may take a route that has not been taken.
    fn after_rejection(&mut self, target: &Target, climb: &Climb, tier: Tier) -> Result<Standing> {
        let steps = self.run.store.steps(target, &self.engine.services.names())?;
        Ok(match steps.iter().any(|(route, _)| route.tier.includes(tier)) {
            false => Standing::Fetch,
            true if climb.is_auto() => Standing::Resume,
            true => Standing::Stands,
        })
    }

    fn stored(&mut self, target: &Target) -> Result<Option<Fetched>> {
        let Some(attempt) = target.page else { return Ok(None) };
        let (page, credits_left) = (self.run.store.page(attempt)?, self.credits_left());
        Ok(page.map(|page| Fetched {
            rejection: page.rejection.clone(),
            body: Body::Stored(page),
            age: target.past.fetched_at.map(|time| now().since(time)),
            route: None,
            credits: 0,
            credits_left,
        }))
    }

    fn heed(&mut self, event: Event<Page>) {
        let (target, error, credits) = match event {
            Event::Page { target, route, verdict, notes } => {
                self.flights
                    .entry(target)
                    .and_modify(|flight| flight.page = Some((notes, route, verdict)));
                return;
            }
            Event::Settled { target, error, credits, .. } => (target, error, credits),
            Event::Left { target, error, credits, .. } => (target, Some(error), credits),
        };
        let Some(Flight { payer, reach, joined, page }) = self.flights.remove(&target) else {
            return;
        };
        self.unanswered -= 1;
        // A climb that the cap cut short is the cap's refusal, and not a bad page.
        let is_over_cap = error.as_ref().is_some_and(|error| error.kind() == ErrorKind::Budget);
        let outcome = match (page.filter(|_| !is_over_cap), error) {
            (Some((page, route, verdict)), _) => Ok(Fetched {
                body: Body::Live(Box::new(page)),
                rejection: (!verdict.is_good()).then(|| verdict.to_string()),
                age: None,
                route: Some(route),
                credits,
                credits_left: self.credits_left(),
            }),
            (None, Some(error)) => Err(error),
            // It had no step left to take.
            (None, None) => {
                let stored = self.run.store.target(target).and_then(|target| self.stored(&target));
                stored.map_err(call_error).and_then(|stored| stored.ok_or_else(closed))
            }
        };
        for question in joined {
            match &outcome {
                Ok(_) => self.released.push(Question { has_waited: true, ..question }),
                // It has other routes, which have not failed yet.
                Err(error)
                    if error.billing() == Billing::No && Reach::of(&question.ask) != reach =>
                {
                    self.released.push(question);
                }
                Err(error) => {
                    self.unanswered -= 1;
                    (question.answer)(Err(error.clone()));
                }
            }
        }
        // The last step of a climb may be free when the earlier ones were not.
        payer(outcome.map_err(|error| match error.billing() {
            Billing::No if credits > 0 => error.with_detail(Billing::Yes(credits)),
            _ => error,
        }));
    }

    fn credits_left(&mut self) -> Option<u64> {
        self.cap.map(|cap| cap.saturating_sub(self.run.scheduler.budget().spent()))
    }
}

fn lost(target: &Target) -> Error {
    let kind =
        if target.past.was_over.is_some() { ErrorKind::TooLarge } else { ErrorKind::Transport };
    let cause = target
        .error
        .as_deref()
        .unwrap_or_default()
        .trim_end_matches("; the call may have been billed")
        .trim_end_matches("; the call was billed");
    let text =
        format!("not sent again, since an earlier request for this page brought none: {cause}");
    Error::Options(CallError::new(kind, text).with_billing(Billing::Maybe))
}

fn call_error(error: Error) -> CallError {
    match error {
        Error::Options(error) => error,
        other => CallError::new(ErrorKind::Io, other.to_string()),
    }
}
