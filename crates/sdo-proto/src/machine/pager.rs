//! Lazy lists: the items in hand, and the call that brings more.

use std::collections::VecDeque;
use std::fmt;

use crate::Result;
use crate::machine::call::Call;

/// A list that is fetched only as far as it is read. Drivers turn it into an iterator or a stream.
///
/// The call for more runs only when the consumer asks past the last item in hand.
#[must_use = "a list fetches nothing until it is read"]
pub struct Pager<T> {
    items: VecDeque<Result<T>>,
    more: Option<Box<Call<Pager<T>>>>,
}

impl<T: Send + 'static> Pager<T> {
    /// These items and no more.
    pub fn of(items: impl IntoIterator<Item = T>) -> Self {
        Pager::of_results(items.into_iter().map(Ok))
    }

    /// These items, of which some may have failed without ending the list.
    /// The errors are handed on as they are, so redact them first.
    pub fn of_results(items: impl IntoIterator<Item = Result<T>>) -> Self {
        Pager { items: items.into_iter().collect(), more: None }
    }

    /// The list that `first` brings.
    pub fn from_call(first: Call<Pager<T>>) -> Self {
        Pager::of([]).followed_by(first)
    }

    /// After the items in hand, goes on with the list that `more` brings, in place of whatever
    /// would have followed.
    pub fn followed_by(mut self, more: Call<Pager<T>>) -> Self {
        self.more = Some(Box::new(more));
        self
    }

    /// After the whole of this list, goes on with the one that `rest` brings. It does not run if
    /// the list ends in an error, or if the consumer stops at the last item.
    pub fn chain(mut self, rest: Call<Pager<T>>) -> Self {
        let more = match self.more.take() {
            Some(more) => more.map(|pages| pages.chain(rest)),
            None => rest,
        };
        self.followed_by(more)
    }

    /// The same list, in which an item that is an error ends it, so that nothing
    /// [`chain`](Pager::chain)ed to it runs.
    pub fn until_error(mut self) -> Self {
        let first = self.items.iter().position(Result::is_err);
        let more = match first.and_then(|at| self.items.split_off(at).pop_front()) {
            Some(Err(error)) => Some(Call::done(Err(error))),
            _ => self.more.map(|more| more.map(Pager::until_error)),
        };
        Pager { items: self.items, more: more.map(Box::new) }
    }

    /// Changes each item, or leaves it out. Errors stay.
    pub fn filter_map<U: Send + 'static>(self, change: fn(T) -> Option<U>) -> Pager<U> {
        let items = self.items.into_iter().filter_map(|item| item.map(change).transpose());
        let more = self.more.map(|more| more.map(move |pages| pages.filter_map(change)));
        Pager { items: items.collect(), more: more.map(Box::new) }
    }

    /// The next item and the rest of the list, or `None` at its end. An item that is an error
    /// concerns only that item; if the call itself fails, the list is over.
    #[allow(clippy::should_implement_trait)]
    pub fn next(mut self) -> Call<Option<(Result<T>, Self)>> {
        match (self.items.pop_front(), self.more.take()) {
            (Some(item), more) => Call::done(Ok(Some((item, Pager { more, ..self })))),
            (None, Some(more)) => more.and_then(Pager::next),
            (None, None) => Call::done(Ok(None)),
        }
    }

    /// The next item, if it is already in hand.
    pub fn pop(&mut self) -> Option<Result<T>> {
        self.items.pop_front()
    }
}

impl<T> fmt::Debug for Pager<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pager")
            .field("in_hand", &self.items.len())
            .field("more", &self.more.is_some())
            .finish()
    }
}
