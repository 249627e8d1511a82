//! Lazy lists: the items in hand, and the calls that bring more.

use std::any::Any;
use std::collections::VecDeque;
use std::{fmt, mem};

use crate::Result;
use crate::machine::call::Call;

/// A list that is fetched only as far as it is read. Drivers turn it into an iterator or a stream.
///
/// The simplest way to read it is [`next`](Pager::next), which runs one call at a time. A list that
/// [`is_parallel`](Pager::is_parallel) comes faster like this, as the drivers read it:
///
/// 1. Hand on what [`pop`](Pager::pop) gives, as far as the consumer asks.
/// 2. Begin each call that [`start`](Pager::start) gives.
/// 3. If no call is under way, the list is over. Otherwise wait for any one, and give its outcome
///    to [`finish`](Pager::finish).
#[must_use = "a list fetches nothing until it is read"]
pub struct Pager<T> {
    items: VecDeque<Result<T>>,
    more: More<T>,
}

enum More<T> {
    Nothing,
    Call(Box<Call<Pager<T>>>),
    Parallel(Box<dyn Source<T>>),
}

/// A machine that makes a list from several calls at once. Its methods are those of [`Pager`].
pub(crate) trait Source<T>: Send {
    fn pop(&mut self) -> Option<Result<T>>;
    fn start(&mut self) -> Option<Call<Box<dyn Any + Send>>>;
    fn finish(&mut self, outcome: Box<dyn Any + Send>);
}

/// What a call from [`Pager::start`] brings, for [`Pager::finish`].
pub struct Fetched<T>(Brought<T>);

enum Brought<T> {
    Rest(Pager<T>),
    ForSource(Box<dyn Any + Send>),
}

impl<T: Send + 'static> Pager<T> {
    /// These items and no more.
    pub fn of(items: impl IntoIterator<Item = T>) -> Self {
        Pager::of_results(items.into_iter().map(Ok))
    }

    /// These items, of which some may have failed without ending the list.
    /// The errors are handed on as they are, so redact them first.
    pub fn of_results(items: impl IntoIterator<Item = Result<T>>) -> Self {
        Pager { items: items.into_iter().collect(), more: More::Nothing }
    }

    /// The list that `first` brings.
    pub fn from_call(first: Call<Pager<T>>) -> Self {
        Pager::of([]).followed_by(first)
    }

    pub(crate) fn from_source(source: impl Source<T> + 'static) -> Self {
        Pager { items: VecDeque::new(), more: More::Parallel(Box::new(source)) }
    }

    /// After the items in hand, goes on with the list that `more` brings, in place of whatever
    /// would have followed. It runs only when the consumer asks past the last item in hand.
    pub fn followed_by(mut self, more: Call<Pager<T>>) -> Self {
        self.more = More::Call(Box::new(more));
        self
    }

    /// After the whole of this list, goes on with the one that `rest` brings. It does not run if
    /// the list ends in an error, or if the consumer stops at the last item.
    pub fn chain(mut self, rest: Call<Pager<T>>) -> Self {
        let more = match self.take_more() {
            Some(more) => more.map(|pager| pager.chain(rest)),
            None => rest,
        };
        self.followed_by(more)
    }

    /// The same list, in which an item that is an error ends it, so that nothing
    /// [`chain`](Pager::chain)ed to it runs.
    pub fn until_error(mut self) -> Self {
        let more = self.take_more();
        let first = self.items.iter().position(Result::is_err);
        let more = match first.and_then(|at| self.items.split_off(at).pop_front()) {
            Some(Err(error)) => Some(Call::done(Err(error))),
            _ => more.map(|more| more.map(Pager::until_error)),
        };
        more.into_iter().fold(self, Pager::followed_by)
    }

    /// Changes each item, or leaves it out. Errors stay.
    pub fn filter_map<U: Send + 'static>(mut self, change: fn(T) -> Option<U>) -> Pager<U> {
        let more = self.take_more().map(|more| more.map(move |pager| pager.filter_map(change)));
        let items = self.items.into_iter().filter_map(|item| item.map(change).transpose());
        more.into_iter().fold(Pager::of_results(items), Pager::followed_by)
    }

    /// The next item and the rest of the list, or `None` at its end. An item that is an error
    /// concerns only that item; if the call itself fails, the list is over.
    #[allow(clippy::should_implement_trait)]
    pub fn next(mut self) -> Call<Option<(Result<T>, Self)>> {
        match self.pop() {
            Some(item) => Call::done(Ok(Some((item, self)))),
            None => {
                self.take_more().map_or(Call::done(Ok(None)), |more| more.and_then(Pager::next))
            }
        }
    }

    /// The next item, if it is already in hand.
    pub fn pop(&mut self) -> Option<Result<T>> {
        match &mut self.more {
            More::Parallel(source) if self.items.is_empty() => source.pop(),
            _ => self.items.pop_front(),
        }
    }

    /// Whether [`start`](Pager::start) may give a call while another is under way.
    pub fn is_parallel(&self) -> bool {
        matches!(self.more, More::Parallel(_))
    }

    /// A call that should begin now that the consumer has asked past the items in hand.
    pub fn start(&mut self) -> Option<Call<Fetched<T>>> {
        if let More::Parallel(source) = &mut self.more {
            return Some(source.start()?.map(|outcome| Fetched(Brought::ForSource(outcome))));
        }
        Some(self.take_more()?.map(|rest| Fetched(Brought::Rest(rest))))
    }

    /// Takes the outcome of a call from [`start`](Pager::start). An error is the list's last item.
    pub fn finish(&mut self, outcome: Result<Fetched<T>>) {
        match (outcome, &mut self.more) {
            (Ok(Fetched(Brought::ForSource(outcome))), More::Parallel(source)) => {
                source.finish(outcome);
            }
            // The list has ended in an error since that call began.
            (Ok(Fetched(Brought::ForSource(_))), _) => {}
            (Ok(Fetched(Brought::Rest(mut rest))), _) => {
                self.items.append(&mut rest.items);
                self.more = rest.more;
            }
            (Err(error), _) => {
                self.items.push_back(Err(error));
                self.more = More::Nothing;
            }
        }
    }

    /// What follows the items in hand, as one call. A parallel list so takes one step at a time.
    fn take_more(&mut self) -> Option<Call<Pager<T>>> {
        match mem::replace(&mut self.more, More::Nothing) {
            More::Nothing => None,
            More::Call(more) => Some(*more),
            More::Parallel(mut source) => {
                self.items.extend(std::iter::from_fn(|| source.pop()));
                Some(source.start()?.map(|outcome| {
                    source.finish(outcome);
                    Pager { items: VecDeque::new(), more: More::Parallel(source) }
                }))
            }
        }
    }
}

impl<T> fmt::Debug for Pager<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pager")
            .field("in_hand", &self.items.len())
            .field("more", &!matches!(self.more, More::Nothing))
            .finish()
    }
}

impl<T> fmt::Debug for Fetched<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Fetched").finish_non_exhaustive()
    }
}
