//! Threads that run calls, and are reused.

use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Wake, Waker};
use std::thread;

use sdo_host::{Stop, StopLevel};
use sdo_proto::machine::Call;
use sdo_proto::{Driver, Result};

use crate::Blocking;

/// One thread for each call under way. Dropping it abandons those calls.
pub(crate) struct Pool<T> {
    driver: Blocking,
    dropped: Stop,
    workers: usize,
    under_way: usize,
    work: Sender<(usize, Call<T>)>,
    shared: Arc<Shared<T>>,
    events: Receiver<Event<T>>,
}

/// The workers' ends of the channels.
struct Shared<T> {
    work: Mutex<Receiver<(usize, Call<T>)>>,
    events: Sender<Event<T>>,
}

enum Event<T> {
    Finished(usize, thread::Result<Result<T>>),
    Woken,
}

impl<T: Send + 'static> Pool<T> {
    pub(crate) fn new(mut driver: Blocking) -> Self {
        let dropped = Stop::new();
        driver.stops.add(StopLevel::Disconnect, &dropped);
        let ((work, queue), (sender, events)) = (mpsc::channel(), mpsc::channel());
        let shared = Arc::new(Shared { work: Mutex::new(queue), events: sender });
        Pool { driver, dropped, workers: 0, under_way: 0, work, shared, events }
    }

    pub(crate) fn is_draining(&self) -> bool {
        self.driver.stops.has_reached(StopLevel::Drain)
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.under_way == 0
    }

    /// It ends a [`wait`](Pool::wait).
    pub(crate) fn waker(&self) -> Waker {
        self.shared.clone().into()
    }

    pub(crate) fn start(&mut self, index: usize, call: Call<T>) {
        let _ = self.work.send((index, call));
        self.under_way += 1;
        if self.workers < self.under_way {
            self.add_worker();
        }
    }

    /// The index and result of the next call to end, or none if the waker comes first. A call's
    /// panic goes on here.
    pub(crate) fn wait(&mut self) -> Option<(usize, Result<T>)> {
        let Event::Finished(index, outcome) = self.events.recv().ok()? else { return None };
        self.under_way -= 1;
        Some((index, outcome.unwrap_or_else(|cause| panic::resume_unwind(cause))))
    }

    /// If the system has no thread to spare, the pool goes on with those it has, or with this one.
    fn add_worker(&mut self) {
        let (shared, driver) = (self.shared.clone(), self.driver.clone());
        let work = move || while shared.run_one(&driver) {};
        if thread::Builder::new().name("sdo-worker".into()).spawn(work).is_ok() {
            self.workers += 1;
        } else if self.workers == 0 {
            self.shared.run_one(&self.driver);
        }
    }
}

impl<T> Drop for Pool<T> {
    fn drop(&mut self) {
        self.dropped.stop();
    }
}

impl<T: Send + 'static> Shared<T> {
    /// False once the pool is gone.
    fn run_one(&self, driver: &Blocking) -> bool {
        let next = self.work.lock().unwrap_or_else(PoisonError::into_inner).recv();
        next.is_ok_and(|(index, call)| {
            let outcome = panic::catch_unwind(AssertUnwindSafe(|| driver.run(call)));
            self.events.send(Event::Finished(index, outcome)).is_ok()
        })
    }
}

impl<T: Send + 'static> Wake for Shared<T> {
    fn wake(self: Arc<Self>) {
        let _ = self.events.send(Event::Woken);
    }
}
