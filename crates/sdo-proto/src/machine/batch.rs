//! Many calls, a few at a time: which to start, and when.

use std::fmt;
use std::iter::{Enumerate, Fuse};
use std::task::Waker;

use crate::machine::call::Call;
use crate::machine::gate::Gate;

/// However many calls are pausing, at most this many times the concurrency are under way, so
/// that an outage does not run through the whole input.
const MOST_UNDER_WAY: usize = 4;

/// Calls that are made lazily and of which at most so many send at once.
///
/// A driver starts what [`admit`](Batch::admit) gives it and reports each end with
/// [`finished`](Batch::finished). Without a driver, iterate it: the calls keep to the
/// concurrency however many are stepped.
pub struct Batch<I> {
    calls: Enumerate<Fuse<I>>,
    concurrency: usize,
    under_way: usize,
    closed: bool,
    gate: Gate,
}

impl<T, I: Iterator<Item = Call<T>>> Batch<I> {
    /// A batch of `calls`. A concurrency of 0 counts as 1.
    pub fn new(calls: I, concurrency: usize) -> Self {
        let concurrency = concurrency.max(1);
        let gate = Gate::new(concurrency);
        Batch { calls: calls.fuse().enumerate(), concurrency, under_way: 0, closed: false, gate }
    }

    /// The next call and its index, if one should start now. A call that pauses between attempts
    /// makes room for another, and then `waker` is woken.
    pub fn admit(&mut self, waker: &Waker) -> Option<(usize, Call<T>)> {
        let pausing = self.gate.pausing(waker);
        let has_room = self.under_way.saturating_sub(pausing) < self.concurrency
            && self.under_way < self.concurrency.saturating_mul(MOST_UNDER_WAY);
        let admitted = has_room.then(|| self.next())??;
        self.under_way += 1;
        Some(admitted)
    }

    /// One admitted call is over, and its result has been handed on.
    pub fn finished(&mut self) {
        self.under_way = self.under_way.saturating_sub(1);
    }

    /// Calls that were admitted and have not finished.
    pub fn under_way(&self) -> usize {
        self.under_way
    }

    /// Reads no more of the input.
    pub fn close(&mut self) {
        self.closed = true;
    }
}

impl<T, I: Iterator<Item = Call<T>>> Iterator for Batch<I> {
    type Item = (usize, Call<T>);

    fn next(&mut self) -> Option<Self::Item> {
        let (index, call) = (!self.closed).then(|| self.calls.next())??;
        Some((index, call.behind(self.gate.clone())))
    }
}

impl<I> fmt::Debug for Batch<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batch")
            .field("concurrency", &self.concurrency)
            .field("under_way", &self.under_way)
            .finish_non_exhaustive()
    }
}
