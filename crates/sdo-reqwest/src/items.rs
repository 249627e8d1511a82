//! A lazy list as a stream.

use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::{fmt, mem};

use futures_util::{Stream, StreamExt};
use sdo_proto::machine::Pager;
use sdo_proto::{Driver, Result};

use crate::{Async, Reply};

/// The items of a list, fetched only as far as they are read.
#[must_use = "a list fetches nothing until it is read"]
pub struct Items<T> {
    driver: Async,
    state: State<T>,
}

type Next<T> = Option<(Result<T>, Pager<T>)>;

enum State<T> {
    InHand(Pager<T>),
    Fetching(Box<Reply<Next<T>>>),
    Over,
}

impl<T: Send + 'static> Items<T> {
    pub(crate) fn new(driver: Async, pages: Pager<T>) -> Self {
        Items { driver, state: State::InHand(pages) }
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
            match &mut self.state {
                State::Over => return Poll::Ready(None),
                State::InHand(pages) => {
                    if let Some(item) = pages.pop() {
                        return Poll::Ready(Some(item));
                    }
                    let more = mem::replace(pages, Pager::of([])).next();
                    self.state = State::Fetching(Box::new(self.driver.run(more)));
                }
                State::Fetching(reply) => {
                    let next = ready!(Pin::new(reply).poll(context));
                    self.state = State::Over;
                    return Poll::Ready(next?.map(|(item, rest)| {
                        self.state = State::InHand(rest);
                        item
                    }));
                }
            }
        }
    }
}

impl<T> fmt::Debug for Items<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Items").finish_non_exhaustive()
    }
}
