//! Work that is inert until stepped, and the states that a driver walks it through.

mod chain;

use std::fmt;

use http::response::Parts;

use crate::client::redact::Secret;
use crate::machine::exchange::{Advance, Exchange};
use crate::machine::fault::Fault;
use crate::machine::gate::Gate;
use crate::machine::receive::{Flow, Incoming};
use crate::machine::time::{Tick, Time, Timeout};
use crate::{Billing, Error, ErrorKind, Request, Response, Result};

/// The rest of a call, which goes on from an `In`.
type Rest<In, T> = Box<dyn FnOnce(In, &mut Ledger) -> State<T> + Send>;

/// An exchange's outcome, and what all its attempts were charged.
type Exchanged = (Result<Response>, Billing);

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
    Ready(Rest<(), T>),
    Wait(Time, Rest<Result<(Time, u128)>, T>),
    Exchange(Box<Exchange>, Rest<Exchanged, T>),
}

/// What lasts over all the exchanges of a call.
#[derive(Default)]
struct Ledger {
    billing: Billing,
    /// It masks every credential that the call has had to do with.
    secret: Secret,
    gate: Option<Gate>,
}

impl Ledger {
    /// Takes over the next call of a chain.
    fn absorb<T>(&mut self, Call { state, ledger }: Call<T>) -> State<T> {
        self.billing = self.billing + ledger.billing;
        self.secret.add(&ledger.secret);
        self.gate = self.gate.take().or(ledger.gate);
        state
    }

    /// The one way out for errors, whether to a closure or to the caller.
    fn release(&self, error: Error, billing: Billing) -> Error {
        error.with_billing(billing).redacted(&self.secret)
    }

    fn close<T>(self, result: Result<T>) -> Result<T> {
        result.map_err(|error| self.release(error, self.billing))
    }

    /// Goes on after an exchange that has ended in `reply`.
    fn after<T>(
        &mut self,
        exchange: &Exchange,
        reply: Result<Response>,
        rest: Rest<Exchanged, T>,
    ) -> State<T> {
        self.billing = self.billing + exchange.billing();
        rest((reply, exchange.billing()), self)
    }
}

/// What a call needs next.
// Moved once and matched at once: a box would cost an allocation for each request.
#[allow(clippy::large_enum_variant)]
#[must_use]
pub enum Step<T> {
    /// Send this once, without following redirects or decompressing, and tell the [`Attempt`].
    /// The request holds the credential: do not log it. A paid one has a
    /// [`BodyTimeout`](crate::machine::BodyTimeout) in its extensions.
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
            state = match state {
                State::Done(result) => return Step::Done(ledger.close(result)),
                State::Wait(until, _) if tick.now < until => {
                    return Step::Wait(Some(until), Call { state, ledger });
                }
                State::Wait(_, rest) => rest(Ok((tick.now, tick.random)), &mut ledger),
                State::Ready(rest) => rest((), &mut ledger),
                State::Exchange(mut exchange, rest) => match exchange
                    .advance(tick, ledger.gate.as_ref())
                {
                    Advance::Send(request, timeout) => {
                        return Step::Send(request, timeout, Attempt { exchange, rest, ledger });
                    }
                    Advance::Wait(until) => {
                        return Step::Wait(
                            until,
                            Call { state: State::Exchange(exchange, rest), ledger },
                        );
                    }
                    Advance::Done(reply) => ledger.after(&exchange, reply, rest),
                },
            };
        }
    }

    /// Ends the call without sending anything more. A reply that has already arrived is kept;
    /// otherwise the error is [`ErrorKind::Cancelled`], with the call's billing and job ids.
    pub fn cancel(self, tick: &Tick<'_>) -> Result<T> {
        let cancelled = || Error::new(ErrorKind::Cancelled, "cancelled");
        let Call { mut state, mut ledger } = self;
        loop {
            state = match state {
                State::Done(result) => return ledger.close(result),
                State::Wait(_, rest) => rest(Err(cancelled()), &mut ledger),
                State::Ready(rest) => rest((), &mut ledger),
                State::Exchange(mut exchange, rest) => {
                    let reply = exchange.outcome(tick).unwrap_or_else(|| Err(cancelled()));
                    ledger.after(&exchange, reply, rest)
                }
            };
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
        self.ledger.secret.add(secret);
        self
    }

    pub(crate) fn behind(mut self, gate: Gate) -> Self {
        self.ledger.gate = Some(gate);
        self
    }
}

impl Call<Response> {
    pub(crate) fn exchange(exchange: Exchange) -> Self {
        let ledger = Ledger { secret: exchange.secret().clone(), ..Ledger::default() };
        let rest = Box::new(|(reply, _), _: &mut Ledger| State::Done(reply));
        Call { state: State::Exchange(Box::new(exchange), rest), ledger }
    }
}

/// A request that is on its way. Dropping it counts the request as perhaps billed.
#[must_use]
pub struct Attempt<T> {
    exchange: Box<Exchange>,
    rest: Rest<Exchanged, T>,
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
        Call { state: State::Exchange(self.exchange, self.rest), ledger: self.ledger }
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
