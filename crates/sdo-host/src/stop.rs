//! A signal that ends calls from outside.

use std::collections::BTreeMap;
use std::mem;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Waker;

/// A signal for a driver's `cancel_on` or `drain_on`. Clones share it, and it is never taken back.
#[derive(Debug, Clone, Default)]
pub struct Stop(Arc<Signal>);

#[derive(Debug, Default)]
struct Signal {
    stopped: AtomicBool,
    watchers: Mutex<Watchers>,
}

#[derive(Debug, Default)]
struct Watchers {
    next_id: u64,
    wakers: BTreeMap<u64, Waker>,
}

impl Stop {
    /// A signal that has not been given yet.
    pub fn new() -> Self {
        Stop::default()
    }

    /// Gives the signal, from any thread.
    pub fn stop(&self) {
        self.0.stopped.store(true, Ordering::SeqCst);
        let wakers = mem::take(&mut self.watchers().wakers);
        wakers.into_values().for_each(Waker::wake);
    }

    /// Whether the signal has been given.
    pub fn is_stopped(&self) -> bool {
        self.0.stopped.load(Ordering::SeqCst)
    }

    fn watchers(&self) -> MutexGuard<'_, Watchers> {
        self.0.watchers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// How much a signal stops. Each level does all that those before it do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum StopLevel {
    /// Waits end, and nothing more is sent.
    Drain,
    /// The connection of a request in flight is closed.
    Disconnect,
    /// The call ends at once, even if its transport does not return.
    Cancel,
}

/// The signals that a driver heeds, each with its level.
#[derive(Debug, Clone, Default)]
pub struct Stops(Vec<(StopLevel, Stop)>);

impl Stops {
    /// Heeds one more signal.
    pub fn add(&mut self, level: StopLevel, stop: &Stop) {
        self.0.push((level, stop.clone()));
    }

    /// Heeds the signals of `other` too.
    pub fn add_all(&mut self, other: &Stops) {
        self.0.extend_from_slice(&other.0);
    }

    /// Whether there is a signal of this level or above.
    pub fn can_reach(&self, level: StopLevel) -> bool {
        self.at_least(level).next().is_some()
    }

    /// Whether a signal of this level or above has been given.
    pub fn has_reached(&self, level: StopLevel) -> bool {
        self.at_least(level).any(Stop::is_stopped)
    }

    /// Wakes `waker` on a signal of this level or above that is given while the result lives. Ask
    /// [`has_reached`](Stops::has_reached) afterwards, for one given before.
    pub fn watch(&self, level: StopLevel, waker: &Waker) -> Watch {
        let register = |stop: &Stop| {
            let mut watchers = stop.watchers();
            let id = watchers.next_id;
            watchers.next_id += 1;
            watchers.wakers.insert(id, waker.clone());
            (stop.clone(), id)
        };
        Watch(self.at_least(level).map(register).collect())
    }

    fn at_least(&self, level: StopLevel) -> impl Iterator<Item = &Stop> {
        self.0.iter().filter(move |(own, _)| *own >= level).map(|(_, stop)| stop)
    }
}

/// Keeps a waker registered with [`Stops`].
#[derive(Debug)]
#[must_use]
pub struct Watch(Vec<(Stop, u64)>);

impl Drop for Watch {
    fn drop(&mut self) {
        for (stop, id) in &self.0 {
            let waker = stop.watchers().wakers.remove(id);
            // Outside the lock: this may be the last owner of a task that watches too.
            drop(waker);
        }
    }
}
