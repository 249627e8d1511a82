//! One first-come queue for all of a client's requests: interval, concurrency and budget.

mod budget;
mod slots;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Waker;
use std::time::Duration;

use self::budget::{Budget, Fit, Reservation};
use self::slots::{Slot, Slots};
use crate::client::billing::Price;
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
#[derive(Debug, Clone, Copy)]
pub(crate) struct Demand {
    pub(crate) slot: bool,
    pub(crate) price: Option<Price>,
}

/// How an attempt ended.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Settlement {
    pub(crate) billing: Billing,
    pub(crate) delivered: bool,
    pub(crate) crowded: bool,
}

pub(crate) enum Admission {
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

    /// Counts earlier work against the budget: `spent` credits in all, on requests of this list
    /// price, of which the dearest cost `dearest` if any reply told.
    pub fn carry_over(&self, list_price: u64, spent: u64, dearest: Option<u64>) {
        self.change(|state| state.budget.record(list_price, spent, dearest));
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
    pub(crate) fn poll(&mut self, tick: &Tick<'_>) -> Admission {
        let mut state = self.limiter.lock();
        let needs_turn =
            self.demand.slot || (self.demand.price.is_some() && state.budget.is_limited());
        let is_first = state.queue.keys().next().is_none_or(|&first| Some(first) == self.number);
        let admission = if is_first || !needs_turn {
            self.admit(&mut state, tick.now)
        } else {
            Admission::Wait(None)
        };
        if let Admission::Wait(_) = admission {
            state.tickets_issued += 1;
            let number = *self.number.get_or_insert(state.tickets_issued);
            state.queue.insert(number, tick.waker.clone());
        }
        admission
    }

    fn admit(&self, state: &mut State, now: Time) -> Admission {
        let Demand { slot, price } = self.demand;
        match price.map(|price| state.budget.fit(price)) {
            Some(Fit::Never(error)) => return Admission::Refused(error),
            Some(Fit::Later) => return Admission::Wait(None),
            Some(Fit::Now) | None => {}
        }
        if slot && !state.slots.has_room() {
            return Admission::Wait(None);
        }
        if slot && !state.interval.is_zero() {
            if now < state.next_start {
                return Admission::Wait(Some(state.next_start));
            }
            state.next_start = now + state.interval;
        }
        Admission::Granted(Permit {
            limiter: self.limiter.clone(),
            slot: slot.then(|| state.slots.take()),
            reservation: price.map(|price| state.budget.reserve(price)),
        })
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
                state.budget.settle(reservation, settlement);
            }
        });
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        self.release(Settlement { billing: Billing::Maybe, delivered: false, crowded: false });
    }
}
