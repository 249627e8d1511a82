//! A batch on threads that are reused.

use std::iter::FusedIterator;
use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Wake, Waker};
use std::{fmt, thread};

use sdo_host::{Stop, StopLevel};
use sdo_proto::machine::{Batch, Call};
use sdo_proto::{Driver, Result};

use crate::Blocking;

/// Each call's index and result, as they finish. The input is read as room frees up.
///
/// Dropping it abandons the calls in flight, which may have been billed. To end early and keep
/// them, signal the driver's [`drain_on`](Blocking::drain_on) and read on to the end.
#[must_use = "a batch sends nothing until it is read"]
pub struct Results<I, T> {
    driver: Blocking,
    batch: Batch<I>,
    dropped: Stop,
    workers: usize,
    work: Sender<(usize, Call<T>)>,
    pool: Arc<Pool<T>>,
    events: Receiver<Event<T>>,
}

/// What the workers share.
struct Pool<T> {
    work: Mutex<Receiver<(usize, Call<T>)>>,
    events: Sender<Event<T>>,
}

enum Event<T> {
    Finished(usize, thread::Result<Result<T>>),
    /// A call is pausing, so another may start.
    Room,
}

impl<I: Iterator<Item = Call<T>>, T: Send + 'static> Results<I, T> {
    pub(crate) fn new(mut driver: Blocking, batch: Batch<I>) -> Self {
        let dropped = Stop::new();
        driver.stops.add(StopLevel::Disconnect, &dropped);
        let ((work, queue), (sender, events)) = (mpsc::channel(), mpsc::channel());
        let pool = Arc::new(Pool { work: Mutex::new(queue), events: sender });
        Results { driver, batch, dropped, workers: 0, work, pool, events }
    }

    fn start_calls(&mut self) {
        if self.driver.stops.has_reached(StopLevel::Drain) {
            self.batch.close();
        }
        let waker = Waker::from(self.pool.clone());
        while let Some(call) = self.batch.admit(&waker) {
            let _ = self.work.send(call);
            if self.workers < self.batch.under_way() {
                self.add_worker();
            }
        }
    }

    /// If the system has no thread to spare, the batch goes on with those it has, or with this one.
    fn add_worker(&mut self) {
        let (pool, driver) = (self.pool.clone(), self.driver.clone());
        let work = move || while pool.run_one(&driver) {};
        if thread::Builder::new().name("sdo-batch".into()).spawn(work).is_ok() {
            self.workers += 1;
        } else if self.workers == 0 {
            self.pool.run_one(&self.driver);
        }
    }
}

impl<T: Send + 'static> Pool<T> {
    /// False once the batch is gone.
    fn run_one(&self, driver: &Blocking) -> bool {
        let next = self.work.lock().unwrap_or_else(PoisonError::into_inner).recv();
        next.is_ok_and(|(index, call)| {
            let outcome = panic::catch_unwind(AssertUnwindSafe(|| driver.run(call)));
            self.events.send(Event::Finished(index, outcome)).is_ok()
        })
    }
}

impl<T: Send + 'static> Wake for Pool<T> {
    fn wake(self: Arc<Self>) {
        let _ = self.events.send(Event::Room);
    }
}

impl<I: Iterator<Item = Call<T>>, T: Send + 'static> Iterator for Results<I, T> {
    type Item = (usize, Result<T>);

    fn next(&mut self) -> Option<Self::Item> {
        self.start_calls();
        while self.batch.under_way() > 0 {
            match self.events.recv().ok()? {
                Event::Room => self.start_calls(),
                Event::Finished(index, outcome) => {
                    self.batch.finished();
                    let result = outcome.unwrap_or_else(|cause| panic::resume_unwind(cause));
                    // Before the caller gets to work, so that the slot does not wait for them.
                    self.start_calls();
                    return Some((index, result));
                }
            }
        }
        None
    }
}

impl<I: Iterator<Item = Call<T>>, T: Send + 'static> FusedIterator for Results<I, T> {}

impl<I, T> Drop for Results<I, T> {
    fn drop(&mut self) {
        self.dropped.stop();
    }
}

impl<I, T> fmt::Debug for Results<I, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Results").field(&self.batch).finish()
    }
}
