//! One call as a future.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use sdo_proto::Result;
use sdo_proto::machine::Call;
use tokio::task::JoinHandle;

use crate::Async;
use crate::run::{interrupted, runtime};

/// A call that starts when it is first polled. Dropping it abandons the call.
///
/// From then on it runs as a task. A future that its owner is slow to poll would otherwise hold
/// its slot, and let a reply that was paid for run into its deadline.
#[must_use = "a call sends nothing until it is awaited"]
pub struct Reply<T> {
    unstarted: Option<(Async, Call<T>)>,
    task: Option<JoinHandle<Result<T>>>,
}

impl<T: Send + 'static> Reply<T> {
    pub(crate) fn new(driver: Async, call: Call<T>) -> Self {
        Reply { unstarted: Some((driver, call)), task: None }
    }

    /// Starts the call now. If that fails, the first poll says why.
    pub(crate) fn started(mut self) -> Self {
        let _ = self.start();
        self
    }

    fn start(&mut self) -> Result<()> {
        if self.task.is_none() {
            let runtime = runtime()?;
            let start = |(driver, call): (Async, _)| runtime.spawn(driver.into_task(call));
            self.task = self.unstarted.take().map(start);
        }
        Ok(())
    }
}

impl<T> Unpin for Reply<T> {}

impl<T: Send + 'static> Future for Reply<T> {
    type Output = Result<T>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<T>> {
        self.start()?;
        let task = self.task.as_mut().expect("a `Reply` was polled after it was done");
        let outcome = ready!(Pin::new(task).poll(context));
        self.task = None;
        Poll::Ready(outcome.map_err(interrupted)?)
    }
}

impl<T> Drop for Reply<T> {
    fn drop(&mut self) {
        self.task.iter().for_each(JoinHandle::abort);
    }
}

impl<T> fmt::Debug for Reply<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reply").field("started", &self.unstarted.is_none()).finish()
    }
}
