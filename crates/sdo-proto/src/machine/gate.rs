//! A call's link to its batch.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Waker;
use std::time::Duration;

use crate::limit::queue::{Demand, Limiter, Ticket};

/// Lets only so many of a batch's calls send at once, and counts those that are pausing.
#[derive(Clone)]
pub(crate) struct Gate {
    senders: Limiter,
    pauses: Arc<Mutex<Pauses>>,
}

#[derive(Default)]
struct Pauses {
    count: usize,
    waker: Option<Waker>,
}

impl Gate {
    pub(crate) fn new(concurrency: usize) -> Self {
        Gate { senders: Limiter::new(concurrency, Duration::ZERO, None), pauses: Arc::default() }
    }

    pub(crate) fn ticket(&self) -> Ticket {
        self.senders.ticket(Demand { slot: true, charge: None })
    }

    /// How many calls are pausing between attempts. `waker` is woken when another begins to.
    pub(crate) fn pausing(&self, waker: &Waker) -> usize {
        let mut pauses = self.pauses();
        pauses.waker.get_or_insert_with(|| waker.clone()).clone_from(waker);
        pauses.count
    }

    pub(crate) fn pause(&self) -> Pause {
        let waker = {
            let mut pauses = self.pauses();
            pauses.count += 1;
            pauses.waker.take()
        };
        waker.into_iter().for_each(Waker::wake);
        Pause(self.clone())
    }

    fn pauses(&self) -> MutexGuard<'_, Pauses> {
        self.pauses.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Held by a call while it pauses between attempts.
pub(crate) struct Pause(Gate);

impl Drop for Pause {
    fn drop(&mut self) {
        self.0.pauses().count -= 1;
    }
}
