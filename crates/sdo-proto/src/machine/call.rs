//! Work that is inert until stepped, and the states that a driver walks it through.

use std::fmt;
use std::time::Duration;

use http::response::Parts;

use crate::client::redact::Secret;
use crate::machine::batch::Gate;
use crate::machine::exchange::{Advance, Exchange};
use crate::machine::fault::Fault;
use crate::machine::receive::{Flow, Incoming};
use crate::machine::time::{Tick, Time, Timeout};
use crate::{Billing, Error, ErrorKind, Request, Response, Result};

type Then<In, T> = Box<dyn FnOnce(Result<In>) -> Call<T> + Send>;

/// The work left to get a `T`: any number of requests, retries and pauses.
///
/// Call [`step`](Call::step), do what the [`Step`] says, and step the call that comes back, until
/// it is done. Each transition consumes its state, so input out of order does not compile.
/// Dropping a call at any point frees its slot and sends nothing.
#[must_use = "a call does nothing until it is stepped"]
pub struct Call<T> {
    state: State<T>,
    ledger: Ledger,
}

enum State<T> {
    Done(Result<T>),
    Wait(Time, Then<(Time, u128), T>),
    Exchange(Box<Exchange>, Then<Response, T>),
}

/// What lasts over all the exchanges of a call.
#[derive(Default)]
struct Ledger {
    billing: Billing,
    secret: Secret,
    gate: Option<Gate>,
}

impl Ledger {
    fn absorb(&mut self, other: Ledger) {
        self.billing = self.billing + other.billing;
        if other.secret.is_some() {
            self.secret = other.secret;
        }
        self.gate = self.gate.take().or(other.gate);
    }

    /// The one way out for errors.
    fn close<T>(self, result: Result<T>) -> Result<T> {
        result.map_err(|error| error.with_billing(self.billing).redacted(&self.secret))
    }
}

/// What a call needs next.
// Moved once and matched at once: a box would cost an allocation for each request.
#[allow(clippy::large_enum_variant)]
#[must_use]
pub enum Step<T> {
    /// Send this once, without following redirects or decompressing, and tell the [`Attempt`].
    /// The request holds the credential: do not log it.
    Send(Request, Timeout, Attempt<T>),
    /// Step again at this time, or when the tick's waker is woken. Early is harmless.
    Wait(Option<Time>, Call<T>),
    /// The call is over.
    Done(Result<T>),
}

impl<T> Call<T> {
    /// Runs the call as far as it gets without I/O.
    pub fn step(self, tick: &Tick<'_>) -> Step<T> {
        let Call { mut state, mut ledger } = self;
        loop {
            let next = match state {
                State::Done(result) => return Step::Done(ledger.close(result)),
                State::Wait(until, _) if tick.now < until => {
                    return Step::Wait(Some(until), Call { state, ledger });
                }
                State::Wait(_, then) => then(Ok((tick.now, tick.random))),
                State::Exchange(mut exchange, then) => match exchange
                    .advance(tick, ledger.gate.as_ref())
                {
                    Advance::Send(request, timeout) => {
                        return Step::Send(request, timeout, Attempt { exchange, then, ledger });
                    }
                    Advance::Wait(until) => {
                        return Step::Wait(
                            until,
                            Call { state: State::Exchange(exchange, then), ledger },
                        );
                    }
                    Advance::Done(result) => {
                        ledger.billing = ledger.billing + exchange.billing();
                        then(result)
                    }
                },
            };
            ledger.absorb(next.ledger);
            state = next.state;
        }
    }

    /// Ends the call without sending anything more. A reply that has already arrived is kept;
    /// otherwise the error is [`ErrorKind::Cancelled`], with the call's billing and job ids.
    pub fn cancel(self, tick: &Tick<'_>) -> Result<T> {
        let cancelled = || Error::new(ErrorKind::Cancelled, "cancelled");
        let Call { mut state, mut ledger } = self;
        loop {
            let next = match state {
                State::Done(result) => return ledger.close(result),
                State::Wait(_, then) => then(Err(cancelled())),
                State::Exchange(mut exchange, then) => {
                    ledger.billing = ledger.billing + exchange.billing();
                    then(exchange.outcome(tick).unwrap_or_else(|| Err(cancelled())))
                }
            };
            ledger.absorb(next.ledger);
            state = next.state;
        }
    }

    /// What the call has been charged so far.
    pub fn billing(&self) -> Billing {
        match &self.state {
            State::Exchange(exchange, _) => self.ledger.billing + exchange.billing(),
            _ => self.ledger.billing,
        }
    }

    /// A call that is already over.
    pub fn done(result: Result<T>) -> Self {
        Call { state: State::Done(result), ledger: Ledger::default() }
    }

    /// Has errors of this call redacted with `secret`, even if it never gets to a request.
    pub fn hiding(mut self, secret: &Secret) -> Self {
        self.ledger.secret = secret.clone();
        self
    }

    pub(crate) fn behind(mut self, gate: Gate) -> Self {
        self.ledger.gate = Some(gate);
        self
    }
}

/// Composition, for services. A loop is a function that returns the next call.
impl<T: 'static> Call<T> {
    /// Goes on with the call that `next` makes of this one's outcome, good or bad.
    /// It must not answer [`ErrorKind::Cancelled`] with more requests for ever.
    pub fn then<U: 'static>(
        self,
        next: impl FnOnce(Result<T>) -> Call<U> + Send + 'static,
    ) -> Call<U> {
        let Call { state, mut ledger } = self;
        let state = match state {
            State::Done(result) => {
                let call = next(result);
                ledger.absorb(call.ledger);
                call.state
            }
            State::Wait(until, then) => State::Wait(until, Box::new(|now| then(now).then(next))),
            State::Exchange(exchange, then) => {
                State::Exchange(exchange, Box::new(|reply| then(reply).then(next)))
            }
        };
        Call { state, ledger }
    }

    /// Goes on with another call if this one succeeds.
    pub fn and_then<U: 'static>(self, next: impl FnOnce(T) -> Call<U> + Send + 'static) -> Call<U> {
        self.then(|result| result.map_or_else(|error| Call::done(Err(error)), next))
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

    /// The call that `make` returns, or one that has failed with its error.
    pub fn attempt(make: impl FnOnce() -> Result<Call<T>>) -> Self {
        make().unwrap_or_else(|error| Call::done(Err(error)))
    }

    /// The call that `make` builds from the time and random bits of the next step.
    pub fn with_tick(make: impl FnOnce(Time, u128) -> Call<T> + Send + 'static) -> Self {
        Call::at(Time::EPOCH, make)
    }

    fn at(until: Time, make: impl FnOnce(Time, u128) -> Call<T> + Send + 'static) -> Self {
        let then = |tick: Result<(Time, u128)>| {
            Call::attempt(|| tick.map(|(now, random)| make(now, random)))
        };
        Call { state: State::Wait(until, Box::new(then)), ledger: Ledger::default() }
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

impl Call<Response> {
    pub(crate) fn exchange(exchange: Exchange) -> Self {
        let ledger = Ledger { secret: exchange.secret().clone(), ..Ledger::default() };
        Call { state: State::Exchange(Box::new(exchange), Box::new(Call::done)), ledger }
    }
}

/// A request that is on its way. Dropping it counts the request as perhaps billed.
#[must_use]
pub struct Attempt<T> {
    exchange: Box<Exchange>,
    then: Then<Response, T>,
    ledger: Ledger,
}

impl<T> Attempt<T> {
    /// The status and headers have arrived.
    pub fn head(mut self, head: Parts) -> Receiving<T> {
        Receiving { incoming: self.exchange.open(head), attempt: self }
    }

    /// No head came.
    pub fn fail(mut self, fault: Fault) -> Call<T> {
        self.exchange.fail(fault);
        self.resume()
    }

    /// A whole reply has arrived, its body still compressed. Not for downloads.
    pub fn reply(self, response: http::Response<impl AsRef<[u8]>>) -> Call<T> {
        let (head, body) = response.into_parts();
        let mut receiving = self.head(head);
        let _ = receiving.push(body.as_ref());
        receiving.finish(Ok(()))
    }

    fn resume(self) -> Call<T> {
        Call { state: State::Exchange(self.exchange, self.then), ledger: self.ledger }
    }
}

/// A reply whose body is coming in. Dropping it counts the request at what its head said.
#[must_use]
pub struct Receiving<T> {
    attempt: Attempt<T>,
    incoming: Incoming,
}

impl<T> Receiving<T> {
    /// Takes the next bytes of the body, as they came off the wire.
    pub fn push(&mut self, bytes: &[u8]) -> Flow {
        self.incoming.push(bytes)
    }

    /// With the whole body pushed: decompresses it now if that yields at most `limit` bytes.
    /// False means that [`finish`](Receiving::finish) has more to do, which an async driver
    /// moves off its runtime's threads.
    pub fn decode_within(&mut self, limit: usize) -> bool {
        self.incoming.decode_within(limit)
    }

    /// The body has ended, broken off, or was stopped by [`Flow::Stop`].
    pub fn finish(mut self, end: Result<(), Fault>) -> Call<T> {
        self.attempt.exchange.close(self.incoming, end);
        self.attempt.resume()
    }
}

impl<T> fmt::Debug for Call<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call").field("billing", &self.billing()).finish_non_exhaustive()
    }
}

impl<T: fmt::Debug> fmt::Debug for Step<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Step::Send(request, timeout, _) => write!(f, "Send({}, {timeout:?})", request.method()),
            Step::Wait(until, _) => write!(f, "Wait({until:?})"),
            Step::Done(result) => write!(f, "Done({result:?})"),
        }
    }
}

impl<T> fmt::Debug for Attempt<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Attempt").finish_non_exhaustive()
    }
}

impl<T> fmt::Debug for Receiving<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Receiving").finish_non_exhaustive()
    }
}
