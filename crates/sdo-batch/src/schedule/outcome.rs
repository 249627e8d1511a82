//! What follows from the end of a request.

use sdo_proto::machine::Time;
use sdo_proto::route::{Advice, Offer, Signal};
use sdo_proto::{ApiKind, Billing, Error, ErrorKind};

use super::{Command, Scheduler, State, Task, Trouble, UnderWay};

/// A URL that is turned away this often, while its service serves others, is itself the cause.
const MOST_STRIKES: u32 = 6;

/// How a request ended.
#[derive(Debug, Clone, Copy)]
pub enum Outcome<'a> {
    /// With a page, judged and billed so.
    Page(Signal, Billing),
    /// Without one.
    Error(&'a Error),
}

/// An attempt, for the store.
#[derive(Debug, Clone, Copy)]
pub struct Entry {
    /// The route and its list price.
    pub offer: Offer,
    /// What came of it.
    pub signal: Signal,
    /// The credits that the service said it charged.
    pub charged: u64,
    /// The credits that are counted for it because it may have been billed and gave no figure.
    pub estimated: u64,
    /// Whether it is the first step of its climb.
    pub is_first: bool,
    /// The target's state after it.
    pub state: State,
}

/// What becomes of a request that was turned away for free.
enum Sequel {
    Again,
    Park,
    Leave(Option<Trouble>),
}

impl Scheduler {
    /// Reports the end of a [`Send`](Command::Send). Gives the attempt to store in place of its
    /// mark, or `None` if it was turned away for free and the mark is only to be removed.
    pub fn finished(&mut self, id: i64, outcome: Outcome<'_>, now: Time) -> Option<Entry> {
        self.set_pausing(id, false);
        let mut request = self.under_way.remove(&id)?;
        let (route, site) = (request.offer.route, request.task.climb.site().to_owned());
        let (signal, billing) = match outcome {
            Outcome::Page(signal, billing) => (signal, billing),
            Outcome::Error(error) => (Signal::of_error(error), error.billing()),
        };
        let counted = request.reservation.take().map_or(0, |it| self.budget.settle(it, billing));
        self.count_loss(&site, request.offer, signal, billing, counted);
        if let Some(until) = self.paced.get_mut(&site).filter(|_| request.offer.price.is_none()) {
            *until = Some(now + self.policy.site_interval);
        }
        self.health_mut(route.service)?.under_way -= 1;

        if let Outcome::Error(error) = outcome
            && let Some(sequel) = self.sequel(&mut request, error, now)
        {
            self.router.abandon(&request.task.climb, route);
            if !matches!(sequel, Sequel::Again) {
                self.closings.note_end(&site, id);
            }
            match sequel {
                Sequel::Again => self.waiting.push(request.task),
                Sequel::Park => self.parked.push(request.task),
                Sequel::Leave(trouble) => {
                    self.commands.push_back(Command::Leave { id, trouble, error: error.clone() });
                }
            }
            return None;
        }

        let UnderWay { mut task, offer, serial, .. } = request;
        self.router.finish(&mut task.climb, route, signal, counted, now);
        let next = self.router.advise(&task.climb, now);
        match outcome {
            Outcome::Page(..) => self.note_page(route.service, &site, serial),
            // A refusal that a higher tier may yet overcome says nothing about the service.
            Outcome::Error(_) if matches!(next, Advice::Wait) => {}
            Outcome::Error(error) if Trouble::of(error) == Some(Trouble::Busy) => {}
            Outcome::Error(_) if matches!(next, Advice::Send(it) if it.route.service == route.service) =>
                {}
            Outcome::Error(error) => self.note_trouble(&task, offer, error, now),
        }
        let is_over = matches!(next, Advice::Stop | Advice::GiveUp);
        let state = if is_over { task.final_state() } else { State::Pending };
        let is_first = task.climb.steps().len() == 1;
        if signal.got_in() {
            self.closings.note_entry(&site);
        } else if is_over && task.climb.is_auto() {
            self.closings
                .note_failure(&site, task.climb.steps().iter().any(|step| step.1.has_page()));
        }
        if is_over {
            self.closings.note_end(&site, id);
            self.commands.push_back(Command::Settle { id, state, error: None });
        } else {
            self.waiting.push(task);
        }
        let charged = if matches!(billing, Billing::Yes(1..)) { counted } else { 0 };
        Some(Entry { offer, signal, charged, estimated: counted - charged, is_first, state })
    }

    fn count_loss(
        &mut self,
        site: &str,
        offer: Offer,
        signal: Signal,
        billing: Billing,
        counted: u64,
    ) {
        match (offer.charge(site), billing) {
            (_, Billing::Yes(1..)) => self.release_hold(site, offer.route.service),
            (Some(charge), _) if signal == Signal::Lost && self.budget.price(&charge).is_none() => {
                let excess = self.budget.worst(&charge).saturating_sub(counted);
                self.hold(site, offer.route.service, 1, excess);
            }
            _ => {}
        }
    }

    /// `None` if the failure counts as a step of the climb.
    fn sequel(&mut self, request: &mut UnderWay, error: &Error, now: Time) -> Option<Sequel> {
        let UnderWay { task, offer, pages_before, .. } = request;
        let name = offer.route.service;
        let is_free = error.billing() == Billing::No;
        if is_free && matches!(error.kind(), ErrorKind::Cancelled | ErrorKind::Budget) {
            return Some(Sequel::Leave(None));
        }
        let can_move_on = self.has_other_service(task, name, now);
        let (is_interactive, patience) = (self.policy.is_interactive, self.policy.patience);
        let is_alone = self.waiting.len() + self.under_way.len() < 3;
        let is_last_site = self.waiting.has_only(task.climb.site());
        let serial = self.serial + 1;
        // With no service in between, every failure is the site's.
        let trouble = Trouble::of(error).filter(|_| offer.price.is_some());
        let service = self.health_mut(name)?;
        match trouble {
            Some(Trouble::Auth) if service.blame(task.climb.site()) == trouble => None,
            Some(Trouble::Auth) if can_move_on => {
                if !self.announced.contains(&name) {
                    self.announced.push(name);
                    self.commands.push_back(Command::AnnounceLeaving(name, error.clone()));
                }
                self.note_trouble(task, *offer, error, now);
                match error.kind() {
                    ErrorKind::Api(ApiKind::InsufficientCredits) => task.defer(name),
                    _ => task.climb.skip(name),
                }
                Some(Sequel::Again)
            }
            Some(Trouble::Unreachable) if can_move_on => {
                self.note_trouble(task, *offer, error, now);
                task.defer(name);
                Some(Sequel::Again)
            }
            Some(Trouble::Auth | Trouble::Unreachable) if is_interactive => {
                Some(Sequel::Leave(trouble))
            }
            // It comes back from being parked only once the service has been cleared.
            Some(Trouble::Auth) if task.strikes > 0 => None,
            Some(Trouble::Auth) => {
                task.strikes = 1;
                self.note_trouble(task, *offer, error, now);
                Some(Sequel::Park)
            }
            Some(Trouble::Busy) if service.blame(task.climb.site()) == trouble => {
                task.stay_on(name);
                None
            }
            Some(Trouble::Busy | Trouble::Unreachable) => {
                let (site, is_busy) = (task.climb.site(), trouble == Some(Trouble::Busy));
                if is_busy && !is_interactive {
                    service.note_trouble(site, Trouble::Busy, error, serial);
                }
                let has_served_others = service.pages > *pages_before;
                let is_out_of_patience = service.note_refusal(error, now) >= patience;
                // The plan had room for every other site, and has had none since this one began.
                if is_busy
                    && is_out_of_patience
                    && is_last_site
                    && service.last_served_another(site)
                {
                    service.clear(1);
                    task.strikes = MOST_STRIKES;
                }
                task.strikes += u32::from(has_served_others);
                let is_at_fault = task.strikes >= MOST_STRIKES
                    || (is_out_of_patience && is_alone && task.strikes > 0);
                if is_at_fault {
                    service.note_answer();
                    // A 429 never moves a target on to another service.
                    task.stay_on(name);
                    None
                } else if is_out_of_patience {
                    Some(Sequel::Leave(trouble))
                } else {
                    Some(Sequel::Again)
                }
            }
            // Another service would charge for a page that is just as large.
            None if error.kind() == ErrorKind::TooLarge => {
                task.stay_on(name);
                None
            }
            Some(Trouble::Failing | Trouble::Lost) | None => {
                service.note_answer();
                None
            }
        }
    }

    fn note_page(&mut self, name: &str, site: &str, serial: u64) {
        if self.health_mut(name).is_some_and(|service| service.note_page(site, serial)) {
            self.unpark();
        }
    }

    fn note_trouble(&mut self, task: &Task, offer: Offer, error: &Error, now: Time) {
        let name = offer.route.service;
        let Some(trouble) = Trouble::of(error).filter(|_| offer.price.is_some()) else { return };
        let (is_interactive, serial) = (self.policy.is_interactive, self.serial + 1);
        let can_move_on = self.has_other_service(task, name, now);
        let Some(service) = self.health_mut(name) else { return };
        if can_move_on || !is_interactive {
            service.note_trouble(task.climb.site(), trouble, error, serial);
        }
        // Another service can take over at once, so there is no need to be sure.
        let is_own = matches!(trouble, Trouble::Auth | Trouble::Unreachable);
        if can_move_on && (is_own || is_interactive) && service.is_in_doubt() {
            service.put_out(now);
        }
    }
}
