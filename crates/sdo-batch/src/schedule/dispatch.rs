//! Choosing what to send next.

use sdo_proto::machine::{Admission, Charge, Reservation, Time};
use sdo_proto::route::{Advice, Offer, Router, Signal};
use sdo_proto::{ApiKind, Error, ErrorKind};

use super::closing::Fate;
use super::{Command, MOST_WAITING, Scheduler, State, Task, Trouble, UnderWay};

/// What can be done now with the task at the head of a lane.
enum Move {
    Send(Offer),
    Settle(Option<Error>),
    /// Its site is about to be given up, and the task at this place in the lane is to test it.
    Test(usize),
    /// The service of its next route is out.
    Avoid(&'static str, Trouble, Error),
}

impl Scheduler {
    /// The next thing to do, if there is one now.
    pub fn poll(&mut self, now: Time) -> Option<Command> {
        self.is_short_of_credits = false;
        self.paced.retain(|_, until| until.is_none_or(|until| until > now));
        if self.is_closed {
            for Task { id, .. } in self.waiting.take_all().chain(self.parked.drain(..)) {
                let error = Error::new(ErrorKind::Cancelled, "cancelled");
                self.commands.push_back(Command::Leave { id, trouble: None, error });
            }
        }
        for place in 0..self.services.len() {
            let service = &self.services[place];
            if service.is_in_doubt() && service.under_way == 0 && !service.needs_witness() {
                self.judge_service(place, now);
            }
        }
        // The spell that parked them may have ended for another cause, such as a busy site.
        if !self.is_checking && self.services.iter().all(|it| it.last_trouble().is_none()) {
            self.unpark();
        }
        while self.commands.is_empty() && !self.is_short_of_credits {
            let (task, next) = self.waiting.find(|task| self.next_move(task, now))?;
            let site = task.climb.site().to_owned();
            self.make_move(&site, next, now);
        }
        self.commands.pop_front()
    }

    /// Says that there is no target of the kind that [`appetite`](Scheduler::appetite) asks for.
    /// A service that is in doubt is then judged on what is known.
    pub fn ran_dry(&mut self, now: Time) {
        self.is_dry = true;
        for place in 0..self.services.len() {
            let service = &self.services[place];
            let is_stuck =
                !self.parked.is_empty() && self.under_way.is_empty() && self.waiting.len() == 0;
            if service.under_way == 0 && (service.is_in_doubt() || is_stuck) {
                self.judge_service(place, now);
            }
        }
    }

    /// No witness has brought a page, or there is none.
    fn judge_service(&mut self, place: usize, now: Time) {
        let service = &mut self.services[place];
        let Some((trouble, error)) = service.last_trouble().filter(|_| !self.is_checking) else {
            return;
        };
        let is_spent = error.kind() == ErrorKind::Api(ApiKind::InsufficientCredits);
        match *trouble {
            _ if is_spent => self.put_out(place, now),
            trouble if trouble == Trouble::Auth || !self.parked.is_empty() => {
                self.is_checking = true;
                self.commands.push_back(Command::CheckAccount(service.name));
            }
            // A full plan is waited for, as long as patience lasts.
            Trouble::Busy => service.clear(0),
            Trouble::Failing | Trouble::Lost if service.began_with_new_sites() => service.clear(1),
            _ => self.put_out(place, now),
        }
    }

    /// Answers [`Command::CheckAccount`]. `is_usable` is false if the service cannot tell.
    pub fn account_checked(&mut self, name: &str, is_usable: bool, now: Time) {
        self.is_checking = false;
        let Some(place) = self.services.iter().position(|service| service.name == name) else {
            return;
        };
        if is_usable {
            self.services[place].clear(1);
            self.unpark();
        } else {
            self.put_out(place, now);
        }
    }

    pub(super) fn unpark(&mut self) {
        self.parked.drain(..).for_each(|task| self.waiting.push(task));
    }

    fn put_out(&mut self, place: usize, now: Time) {
        self.services[place].put_out(now);
        self.unpark();
    }

    fn next_move(&self, task: &Task, now: Time) -> Option<Move> {
        let site = task.climb.site();
        let offer = match self.router.advise(&task.climb, now) {
            Advice::Send(offer) => offer,
            Advice::Wait => return None,
            Advice::Stop => return Some(Move::Settle(None)),
            Advice::GiveUp => return self.give_up(site),
        };
        let service = self.health(offer.route.service)?;
        if let Some((trouble, error)) = service.out(now) {
            return Some(Move::Avoid(service.name, trouble, error.clone()));
        }
        if service.blame(site) == Some(Trouble::Lost) {
            let text = format!("not sent, since requests for {site} are billed and bring no page");
            return Some(Move::Settle(Some(Error::new(ErrorKind::Transport, text))));
        }
        let is_paced = offer.price.is_none() && self.paced.contains_key(site);
        (service.has_room(now) && service.admits(site) && !is_paced).then_some(Move::Send(offer))
    }

    fn give_up(&self, site: &str) -> Option<Move> {
        let has_read_ahead = self.is_dry || self.waiting.len() >= MOST_WAITING;
        match self.closings.fate(site, has_read_ahead) {
            Fate::Wait if !self.policy.is_interactive => None,
            Fate::Test(place) if !self.policy.is_interactive => Some(Move::Test(place)),
            _ => Some(Move::Settle(Some(Router::given_up(site)))),
        }
    }

    /// The cap's refusal, with the word that some of what it counts is only held.
    fn over_cap(&self, charge: &Charge) -> Error {
        match (self.budget.refusal(charge), self.holds.total()) {
            (refusal, 0) => refusal,
            (refusal, held) => refusal.with_note(format!(
                "{held} of them are only held, for lost replies from sites whose price is not yet known"
            )),
        }
    }

    fn make_move(&mut self, site: &str, next: Move, now: Time) {
        let charge = if let Move::Send(offer) = &next { offer.charge(site) } else { None };
        let admission = charge.map(|charge| (self.budget.admit(&charge), charge));
        // A batch meets its cap only when all has been counted, so that the refusal has the true total.
        let is_early = !self.policy.is_interactive && !self.under_way.is_empty();
        if matches!(
            (&admission, is_early),
            (Some((Admission::Wait, _)), _) | (Some((Admission::Never, _)), true)
        ) {
            self.is_short_of_credits = true;
            return;
        }
        let place = if let Move::Test(place) = next { place } else { 0 };
        let Some(mut task) = self.waiting.take(site, place) else { return };
        let id = task.id;
        let command = match (next, admission) {
            (_, Some((Admission::Never, charge))) => {
                Command::Leave { id, trouble: None, error: self.over_cap(&charge) }
            }
            (Move::Send(offer), Some((Admission::Granted(reservation), _))) => {
                self.send(task, offer, Some(reservation), now)
            }
            (Move::Send(offer), _) => self.send(task, offer, None, now),
            (Move::Settle(error), _) => {
                error.iter().for_each(|_| self.closings.note_given_up(site));
                Command::Settle { id, state: task.final_state(), error }
            }
            (Move::Test(_), _) => {
                self.closings.note_test(site, id);
                task.climb.insist();
                return self.waiting.push(task);
            }
            (Move::Avoid(name, ..), _) if self.has_other_service(&task, name, now) => {
                task.defer(name);
                return self.waiting.push(task);
            }
            (Move::Avoid(_, trouble, error), _) => {
                Command::Leave { id, trouble: Some(trouble), error }
            }
        };
        if !matches!(command, Command::Send { .. }) {
            self.closings.note_end(site, id);
        }
        self.commands.push_back(command);
    }

    pub(super) fn send(
        &mut self,
        mut task: Task,
        offer: Offer,
        reservation: Option<Reservation>,
        now: Time,
    ) -> Command {
        let (id, site, route) = (task.id, task.climb.site().to_owned(), offer.route);
        let estimate = offer.charge(&site).map_or(0, |charge| self.budget.estimate(&charge));
        let mut pages_before = 0;
        if let Some(service) = self.health_mut(route.service) {
            service.note_send(&site);
            pages_before = service.pages;
        }
        if offer.price.is_none() && !self.policy.site_interval.is_zero() {
            self.paced.insert(site, None);
        }
        self.router.start(&mut task.climb, route, now);
        self.serial += 1;
        let (serial, is_pausing) = (self.serial, false);
        self.under_way
            .insert(id, UnderWay { task, offer, reservation, serial, pages_before, is_pausing });
        Command::Send { id, offer, estimate }
    }
}

impl Task {
    /// Its state if it takes no further step.
    pub(super) fn final_state(&self) -> State {
        let signals = || self.climb.steps().iter().map(|&(_, signal)| signal);
        match signals().next_back() {
            Some(Signal::Good) => State::Done,
            Some(Signal::Lost) => State::Uncertain,
            _ if self.is_deferred => State::Pending,
            _ if signals().any(Signal::has_page) => State::Rejected,
            _ if matches!(self.before, State::Uncertain | State::Rejected) => self.before,
            _ => State::Failed,
        }
    }
}
