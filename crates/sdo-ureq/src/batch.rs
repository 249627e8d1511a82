//! A batch as an iterator.

use std::fmt;
use std::iter::FusedIterator;

use sdo_proto::Result;
use sdo_proto::machine::{Batch, Call};

use crate::Blocking;
use crate::pool::Pool;

/// Each call's index and result, as they finish. The input is read as room frees up.
///
/// Dropping it abandons the calls in flight, which may have been billed. To end early and keep
/// them, signal the driver's [`drain_on`](Blocking::drain_on) and read on to the end.
#[must_use = "a batch sends nothing until it is read"]
pub struct Results<I, T> {
    batch: Batch<I>,
    pool: Pool<T>,
}

impl<I: Iterator<Item = Call<T>>, T: Send + 'static> Results<I, T> {
    pub(crate) fn new(driver: Blocking, batch: Batch<I>) -> Self {
        Results { batch, pool: Pool::new(driver) }
    }

    fn start_calls(&mut self) {
        if self.pool.is_draining() {
            self.batch.close();
        }
        let waker = self.pool.waker();
        while let Some((index, call)) = self.batch.admit(&waker) {
            self.pool.start(index, call);
        }
    }
}

impl<I: Iterator<Item = Call<T>>, T: Send + 'static> Iterator for Results<I, T> {
    type Item = (usize, Result<T>);

    fn next(&mut self) -> Option<Self::Item> {
        self.start_calls();
        while !self.pool.is_idle() {
            let finished = self.pool.wait().inspect(|_| self.batch.finished());
            // Before the caller gets to work, so that the slot does not wait for them.
            self.start_calls();
            if finished.is_some() {
                return finished;
            }
        }
        None
    }
}

impl<I: Iterator<Item = Call<T>>, T: Send + 'static> FusedIterator for Results<I, T> {}

impl<I, T> fmt::Debug for Results<I, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Results").field(&self.batch).finish()
    }
}
