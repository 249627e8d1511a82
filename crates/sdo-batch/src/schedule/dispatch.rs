//! Choosing what to send next.

use sdo_proto::machine::{Admission, Reservation, Time};
use sdo_proto::route::{Advice, Offer, Router, Signal};
use sdo_proto::{Error, ErrorKind};

use super::{Command, Scheduler, State, Task, Trouble, UnderWay};

/// This few refused URLs may each be at fault, and not the account.
const FEW: usize = 3;

/// What can be done now with the task at the head of a lane.
enum Move {
    Send(Offer),
    Settle(Option<Error>),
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
                self.put_out(place, now);
            }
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
        for place in 0..self.services.len() {
            let service = &mut self.services[place];
            let is_stuck =
                !self.parked.is_empty() && self.under_way.is_empty() && self.waiting.len() == 0;
            let Some(&(trouble, _)) = service.last_trouble() else { continue };
            if service.under_way > 0 || self.is_checking || !(service.is_in_doubt() || is_stuck) {
                continue;
            }
            let is_sites_fault = service.began_with_new_sites();
            let is_refused = trouble == Trouble::Auth || !self.parked.is_empty();
            if is_refused && (is_sites_fault || (1..=FEW).contains(&self.parked.len())) {
                self.is_checking = true;
                self.commands.push_back(Command::CheckAccount(service.name));
            } else if is_sites_fault && trouble != Trouble::Unreachable {
                service.clear(1);
            } else {
                self.put_out(place, now);
            }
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
            Advice::GiveUp => return Some(Move::Settle(Some(Router::given_up(site)))),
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

    fn make_move(&mut self, site: &str, next: Move, now: Time) {
        let charge = if let Move::Send(offer) = &next { offer.charge(site) } else { None };
        let admission = charge.map(|charge| (self.budget.admit(&charge), charge));
        if matches!(admission, Some((Admission::Wait, _))) {
            self.is_short_of_credits = true;
            return;
        }
        let Some(mut task) = self.waiting.pop(site) else { return };
        let id = task.id;
        let command = match (next, admission) {
            (_, Some((Admission::Never, charge))) => {
                Command::Leave { id, trouble: None, error: self.budget.refusal(&charge) }
            }
            (Move::Send(offer), Some((Admission::Granted(reservation), _))) => {
                self.send(task, offer, Some(reservation), now)
            }
            (Move::Send(offer), _) => self.send(task, offer, None, now),
            (Move::Settle(error), _) => Command::Settle { id, state: task.final_state(), error },
            (Move::Avoid(name, ..), _) if self.has_other_service(&task, name, now) => {
                task.climb.skip(name);
                return self.waiting.push(task);
            }
            (Move::Avoid(_, trouble, error), _) => {
                Command::Leave { id, trouble: Some(trouble), error }
            }
        };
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
            _ if signals().any(Signal::has_page) => State::Rejected,
            _ if self.was_uncertain => State::Uncertain,
            _ => State::Failed,
        }
    }
}
