//! A lazy list as a stream.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures_util::stream::{FuturesUnordered, Stream, StreamExt};
use sdo_proto::machine::{Fetched, Pager};
use sdo_proto::{Driver, Result};

use crate::{Async, Reply};

/// The items of a list, fetched only as far as they are read.
#[must_use = "a list fetches nothing until it is read"]
pub struct Items<T> {
    driver: Async,
    pager: Pager<T>,
    under_way: FuturesUnordered<Reply<Fetched<T>>>,
}

impl<T: Send + 'static> Items<T> {
    pub(crate) fn new(driver: Async, pager: Pager<T>) -> Self {
        Items { driver, pager, under_way: FuturesUnordered::new() }
    }

    /// The next item, with no need to import a stream trait. Cancelling it loses nothing.
    pub async fn next(&mut self) -> Option<Result<T>> {
        StreamExt::next(self).await
    }
}

impl<T> Unpin for Items<T> {}

impl<T: Send + 'static> Stream for Items<T> {
    type Item = Result<T>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Result<T>>> {
        loop {
            if let Some(item) = self.pager.pop() {
                return Poll::Ready(Some(item));
            }
            while let Some(call) = self.pager.start() {
                self.under_way.push(self.driver.run(call).started());
            }
            let Some(outcome) = ready!(self.under_way.poll_next_unpin(context)) else {
                return Poll::Ready(None);
            };
            if outcome.is_err() {
                self.under_way.clear();
            }
            self.pager.finish(outcome);
        }
    }
}

impl<T> fmt::Debug for Items<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Items").finish_non_exhaustive()
    }
}
