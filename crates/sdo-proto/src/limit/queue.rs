//! One first-come queue for all of a client's requests: interval, concurrency and budget.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Waker;
use std::time::Duration;

use super::budget::{Admission, Budget, Reservation};
use super::prices::Charge;
use super::slots::{Slot, Slots};
use crate::machine::time::{Tick, Time};
use crate::{Billing, Error};

/// Decides when each attempt of a client and its clones may start.
///
/// It is set up by [`Settings`](crate::Settings): `max_concurrency`, `min_interval` and
/// `max_credits`. When the service says that the plan is full, it runs fewer calls at once, and
/// now and then tries for more.
#[derive(Debug, Clone)]
pub struct Limiter(Arc<Mutex<State>>);

#[derive(Debug)]
struct State {
    /// Only the first in line is ever woken or admitted.
    queue: BTreeMap<u64, Waker>,
    tickets_issued: u64,
    interval: Duration,
    next_start: Time,
    slots: Slots,
    budget: Budget,
}

/// What an attempt needs of the limiter.
#[derive(Debug, Clone)]
pub(crate) struct Demand {
    pub(crate) slot: bool,
    pub(crate) charge: Option<Charge>,
}

/// How an attempt ended.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Settlement {
    pub(crate) billing: Billing,
    pub(crate) crowded: bool,
}

pub(crate) enum Turn {
    Granted(Permit),
    Wait(Option<Time>),
    Refused(Error),
}

impl Limiter {
    pub(crate) fn new(
        max_concurrency: usize,
        interval: Duration,
        max_credits: Option<u64>,
    ) -> Self {
        Limiter(Arc::new(Mutex::new(State {
            queue: BTreeMap::new(),
            tickets_issued: 0,
            interval,
            next_start: Time::EPOCH,
            slots: Slots::new(max_concurrency),
            budget: Budget::new(max_credits),
        })))
    }

    /// Requests that hold a slot now.
    pub fn in_flight(&self) -> usize {
        self.lock().slots.running()
    }

    /// Calls that wait for their turn.
    pub fn waiting(&self) -> usize {
        self.lock().queue.len()
    }

    /// The most requests that may run at once now, if there is a limit.
    pub fn concurrency(&self) -> Option<usize> {
        self.lock().slots.limit()
    }

    /// The limit that was set, which [`concurrency`](Limiter::concurrency) never exceeds.
    pub fn max_concurrency(&self) -> Option<usize> {
        self.lock().slots.most()
    }

    /// Credits spent. A request that may have been billed counts at its estimate.
    pub fn spent(&self) -> u64 {
        self.lock().budget.spent()
    }

    /// Changes `max_concurrency`, for instance to the plan's once that is known.
    pub fn set_max_concurrency(&self, most: usize) {
        self.change(|state| state.slots.set_most(most));
    }

    /// Reads or changes the budget, for instance to count what an earlier run has spent.
    /// `change` runs under the limiter's lock, so it must not use the limiter.
    pub fn with_budget<T>(&self, change: impl FnOnce(&mut Budget) -> T) -> T {
        self.change(|state| change(&mut state.budget))
    }

    pub(crate) fn ticket(&self, demand: Demand) -> Ticket {
        Ticket { limiter: self.clone(), demand, number: None }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Changes the state, then lets the first in line look again.
    fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.lock();
        let outcome = change(&mut state);
        let first = state.queue.values().next().cloned();
        drop(state);
        if let Some(waker) = first {
            waker.wake();
        }
        outcome
    }
}

/// A place in the queue, given up on drop.
pub(crate) struct Ticket {
    limiter: Limiter,
    demand: Demand,
    /// Set while the ticket is in the queue.
    number: Option<u64>,
}

impl Ticket {
    pub(crate) fn poll(&mut self, tick: &Tick<'_>) -> Turn {
        let mut state = self.limiter.lock();
        let needs_turn =
            self.demand.slot || (self.demand.charge.is_some() && state.budget.cap().is_some());
        let is_first = state.queue.keys().next().is_none_or(|&first| Some(first) == self.number);
        let turn = if is_first || !needs_turn {
            self.admit(&mut state, tick.now)
        } else {
            Turn::Wait(None)
        };
        if let Turn::Wait(_) = turn {
            state.tickets_issued += 1;
            let number = *self.number.get_or_insert(state.tickets_issued);
            state.queue.insert(number, tick.waker.clone());
        }
        turn
    }

    fn admit(&self, state: &mut State, now: Time) -> Turn {
        let slot = self.demand.slot;
        let is_paced = slot && !state.interval.is_zero();
        let reservation = match &self.demand.charge {
            None => None,
            Some(charge) => match state.budget.admit(charge) {
                Admission::Granted(reservation) => Some(reservation),
                Admission::Wait => return Turn::Wait(None),
                Admission::Never => return Turn::Refused(state.budget.refusal(charge)),
            },
        };
        let is_full = slot && !state.slots.has_room();
        if is_full || (is_paced && now < state.next_start) {
            if let Some(unused) = reservation {
                state.budget.settle(unused, Billing::No);
            }
            return Turn::Wait((!is_full).then_some(state.next_start));
        }
        if is_paced {
            state.next_start = now + state.interval;
        }
        let slot = slot.then(|| state.slots.take());
        Turn::Granted(Permit { limiter: self.limiter.clone(), slot, reservation })
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        if let Some(number) = self.number {
            self.limiter.change(|state| state.queue.remove(&number));
        }
    }
}

/// Leave to send one request. Dropped unsettled, it counts the request as perhaps billed.
pub(crate) struct Permit {
    limiter: Limiter,
    slot: Option<Slot>,
    reservation: Option<Reservation>,
}

impl Permit {
    pub(crate) fn settle(mut self, settlement: Settlement) {
        self.release(settlement);
    }

    fn release(&mut self, settlement: Settlement) {
        let (slot, reservation) = (self.slot.take(), self.reservation.take());
        if slot.is_none() && reservation.is_none() {
            return;
        }
        self.limiter.change(|state| {
            if let Some(slot) = slot {
                state.slots.release(slot, settlement.crowded, state.queue.len());
            }
            if let Some(reservation) = reservation {
                state.budget.settle(reservation, settlement.billing);
            }
        });
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        self.release(Settlement { billing: Billing::Maybe, crowded: false });
    }
}
