//! A batch on tasks.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll, Waker, ready};

use futures_util::future::{BoxFuture, FutureExt};
use futures_util::stream::{FuturesUnordered, Stream, StreamExt};
use sdo_host::StopLevel;
use sdo_proto::machine::{Batch, Call};
use sdo_proto::{Driver, Result};

use crate::Async;

/// Each call's index and result, as they finish. The input is read as room frees up.
///
/// Dropping it abandons the calls in flight, which may have been billed. To end early and keep
/// them, signal the driver's [`drain_on`](Async::drain_on) and read on to the end.
#[must_use = "a batch sends nothing until it is read"]
pub struct Results<I, T> {
    driver: Async,
    batch: Batch<I>,
    under_way: FuturesUnordered<BoxFuture<'static, (usize, Result<T>)>>,
}

impl<I: Iterator<Item = Call<T>>, T: Send + 'static> Results<I, T> {
    pub(crate) fn new(driver: Async, batch: Batch<I>) -> Self {
        Results { driver, batch, under_way: FuturesUnordered::new() }
    }

    /// The next result, with no need to import a stream trait. Cancelling it loses nothing.
    pub async fn next(&mut self) -> Option<(usize, Result<T>)> {
        StreamExt::next(self).await
    }

    fn start_calls(&mut self, waker: &Waker) {
        if self.driver.stops.has_reached(StopLevel::Drain) {
            self.batch.close();
        }
        while let Some((index, call)) = self.batch.admit(waker) {
            let reply = self.driver.run(call).started();
            self.under_way.push(reply.map(move |result| (index, result)).boxed());
        }
    }
}

impl<I, T> Unpin for Results<I, T> {}

impl<I: Iterator<Item = Call<T>>, T: Send + 'static> Stream for Results<I, T> {
    type Item = (usize, Result<T>);

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.start_calls(context.waker());
        let finished = ready!(self.under_way.poll_next_unpin(context));
        self.batch.finished();
        // Before the caller gets to work, so that the slot does not wait for them.
        self.start_calls(context.waker());
        Poll::Ready(finished)
    }
}

impl<I, T> fmt::Debug for Results<I, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Results").field(&self.batch).finish()
    }
}
