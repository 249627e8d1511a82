//! Calls made of other calls.

use std::time::Duration;

use super::{Call, Ledger, State};
use crate::machine::time::Time;
use crate::{Billing, Error, ErrorKind, Result};

/// Composition. A loop is a function that returns the next call.
///
/// No closure runs before the call is stepped. An error that a closure gets is already redacted,
/// with every secret of the chain so far, and has the billing of the call that it ended.
impl<T: Send + 'static> Call<T> {
    /// Goes on with the call that `next` makes of this one's outcome, good or bad.
    /// It must not answer [`Cancelled`](ErrorKind::Cancelled) with more requests for ever.
    pub fn then<U: 'static>(
        self,
        next: impl FnOnce(Result<T>) -> Call<U> + Send + 'static,
    ) -> Call<U> {
        Call { state: self.state.then(self.ledger.billing, next), ledger: self.ledger }
    }

    /// Goes on with another call if this one succeeds.
    pub fn and_then<U: 'static>(self, next: impl FnOnce(T) -> Call<U> + Send + 'static) -> Call<U> {
        self.then(|result| result.map_or_else(|error| Call::done(Err(error)), next))
    }

    /// Goes on with another call if this one fails, unless it was cancelled. Ask the error's
    /// [`billing`](Error::billing) before paying for the same page again.
    pub fn or_else(self, next: impl FnOnce(Error) -> Call<T> + Send + 'static) -> Call<T> {
        self.then(|result| match result {
            Err(error) if error.kind() != ErrorKind::Cancelled => next(error),
            result => Call::done(result),
        })
    }

    /// Changes the value.
    pub fn map<U: 'static>(self, change: impl FnOnce(T) -> U + Send + 'static) -> Call<U> {
        self.then(|result| Call::done(result.map(change)))
    }

    /// Changes the value, or fails.
    pub fn try_map<U: 'static>(
        self,
        change: impl FnOnce(T) -> Result<U> + Send + 'static,
    ) -> Call<U> {
        self.then(|result| Call::done(result.and_then(change)))
    }

    /// Changes the error.
    pub fn map_err(self, change: impl FnOnce(Error) -> Error + Send + 'static) -> Call<T> {
        self.then(|result| Call::done(result.map_err(change)))
    }
}

impl<T: Send + 'static> State<T> {
    /// This work, which has been charged `billed` so far, and then `next`.
    fn then<U: 'static>(
        self,
        billed: Billing,
        next: impl FnOnce(Result<T>) -> Call<U> + Send + 'static,
    ) -> State<U> {
        match self {
            // Handing `next` back to the stepping loop keeps a long loop of calls off the stack.
            State::Done(result) => State::Ready(Box::new(move |(), ledger| {
                let call = next(result.map_err(|error| ledger.release(error, billed)));
                ledger.absorb(call)
            })),
            State::Ready(rest) => {
                State::Ready(Box::new(move |(), ledger| rest((), ledger).then(billed, next)))
            }
            State::Wait(until, rest) => State::Wait(
                until,
                Box::new(move |tick, ledger| rest(tick, ledger).then(billed, next)),
            ),
            State::Exchange(exchange, rest) => State::Exchange(
                exchange,
                Box::new(move |(reply, charged), ledger| {
                    rest((reply, charged), ledger).then(billed + charged, next)
                }),
            ),
        }
    }
}

impl<T: 'static> Call<T> {
    /// The call that `make` returns, or one that has failed with its error.
    pub fn attempt(make: impl FnOnce() -> Result<Call<T>>) -> Self {
        make().unwrap_or_else(|error| Call::done(Err(error)))
    }

    /// The call that `make` builds from the time and random bits of the next step.
    pub fn with_tick(make: impl FnOnce(Time, u128) -> Call<T> + Send + 'static) -> Self {
        Call::at(Time::EPOCH, make)
    }

    fn at(until: Time, make: impl FnOnce(Time, u128) -> Call<T> + Send + 'static) -> Self {
        let rest = |tick: Result<(Time, u128)>, ledger: &mut Ledger| {
            ledger.absorb(Call::attempt(|| tick.map(|(now, random)| make(now, random))))
        };
        Call { state: State::Wait(until, Box::new(rest)), ledger: Ledger::default() }
    }
}

impl Call<()> {
    /// A pause, counted from the step that reaches it.
    pub fn sleep(pause: Duration) -> Self {
        Call::with_tick(move |now, _| Call::sleep_until(now + pause).map(drop))
    }
}

impl Call<Time> {
    /// A pause that ends at `until`, or at the next step if that is past. It gives the time then.
    pub fn sleep_until(until: Time) -> Self {
        Call::at(until, |now, _| Call::done(Ok(now)))
    }
}
