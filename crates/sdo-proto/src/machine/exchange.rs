//! The retry machine: one request, with all its attempts. It names no service.
//!
//! ```text
//!            permit             head, body or fault             not to be retried
//!   Queued ---------> Sending -----------------------> Ended ---------------------> done
//!    ^  ^                | redirect                      | may be retried
//!    |  '----------------'                               v
//!    '--------------------- the pause is over ------- Backoff
//! ```
//!
//! Only `Sending` holds a permit, so neither a pause nor a wait in the queue takes up a slot.

use std::mem;
use std::time::Duration;

use http::StatusCode;
use http::response::Parts;

use crate::client::error::Refusal;
use crate::client::redact::Secret;
use crate::limit::queue::{Permit, Settlement, Ticket, Turn};
use crate::machine::classifier::{Action, Retry};
use crate::machine::events;
use crate::machine::fault::{Fault, FaultKind};
use crate::machine::gate::{Gate, Pause};
use crate::machine::plan::Plan;
use crate::machine::receive::{Delivery, Incoming};
use crate::machine::time::{BodyTimeout, Tick, Time, Timeout};
use crate::{ApiKind, Billing, Error, ErrorKind, Request, Response, Result};

pub(crate) struct Exchange {
    plan: Plan,
    state: State,
    retries: u32,
    /// The request that redirects have led to in this attempt, and their number.
    hop: Option<(Box<Request>, u32)>,
    billing: Billing,
}

enum State {
    Queued(Queued),
    Sending(Sending),
    Ended { ending: Ending, retry: bool },
    Backoff { until: Time, _pause: Option<Pause> },
}

/// A call in a batch first takes the batch's permit, and then the client's.
#[derive(Default)]
struct Queued {
    batch_permit: Option<Permit>,
    ticket: Option<Ticket>,
}

/// Settles the permit when it is dropped, so that an attempt which is abandoned in its body is
/// counted at what its head said.
struct Sending {
    permit: Option<Permit>,
    settlement: Option<Settlement>,
    _batch_permit: Option<Permit>,
}

impl Drop for Sending {
    fn drop(&mut self) {
        if let Some((permit, settlement)) = self.permit.take().zip(self.settlement) {
            permit.settle(settlement);
        }
    }
}

enum Ending {
    Settled(Result<Response>),
    /// Wording the error needs the time, which only the next step brings.
    Refused(Response),
}

#[allow(clippy::large_enum_variant)]
pub(crate) enum Advance {
    Send(Request, Timeout),
    Wait(Option<Time>),
    Done(Result<Response>),
}

impl Exchange {
    pub(crate) fn new(plan: Plan) -> Self {
        Exchange {
            plan,
            state: State::Queued(Queued::default()),
            retries: 0,
            hop: None,
            billing: Billing::No,
        }
    }

    pub(crate) fn secret(&self) -> &Secret {
        &self.plan.policy.secret
    }

    pub(crate) fn billing(&self) -> Billing {
        self.billing
    }

    pub(crate) fn advance(&mut self, tick: &Tick<'_>, gate: Option<&Gate>) -> Advance {
        loop {
            match self.take_state() {
                State::Queued(queued) => return self.queue(queued, tick, gate),
                State::Ended { ending, retry } => {
                    let outcome = self.conclude(ending, tick.now);
                    let Some(pause) = self.pause(retry, &outcome, tick) else {
                        return Advance::Done(outcome);
                    };
                    events::pause(self.retries + 1, pause);
                    (self.retries, self.hop) = (self.retries + 1, None);
                    self.state =
                        State::Backoff { until: tick.now + pause, _pause: gate.map(Gate::pause) };
                }
                State::Backoff { until, .. } if until <= tick.now => {}
                state @ State::Backoff { until, .. } => {
                    self.state = state;
                    return Advance::Wait(Some(until));
                }
                State::Sending(_) => {
                    unreachable!("an `Attempt` owns the exchange while it sends")
                }
            }
        }
    }

    /// The outcome of the last attempt, if no other would follow it.
    pub(crate) fn outcome(&mut self, tick: &Tick<'_>) -> Option<Result<Response>> {
        match self.take_state() {
            State::Ended { ending, retry } => {
                let outcome = self.conclude(ending, tick.now);
                self.pause(retry, &outcome, tick).is_none().then_some(outcome)
            }
            _ => None,
        }
    }

    /// Judges one reply with no limiter and no retry.
    pub(crate) fn read(mut self, head: Parts, body: &[u8], now: Time) -> Result<Response> {
        let mut incoming = self.open(head);
        let _ = incoming.push(body);
        let (ending, _) = self.judge(incoming, Ok(()));
        self.conclude(ending, now).map_err(|error| error.redacted(self.secret()))
    }

    pub(crate) fn open(&mut self, head: Parts) -> Incoming {
        let mut ruling = self.plan.classifier.head(self.current(), &head);
        if !self.plan.may_send_again(ruling.billing, true) {
            ruling.retry = false;
            if let Action::Follow(_) = ruling.action {
                ruling.action = Action::Deliver;
            }
        }
        self.note(Settlement { billing: ruling.billing, crowded: ruling.crowded });
        Incoming::new(
            self.current().method(),
            head,
            ruling,
            self.plan.policy.max_response_bytes,
            self.plan.streamed,
        )
    }

    pub(crate) fn fail(&mut self, fault: Fault) {
        let maybe_paid = fault.kind().may_have_sent() && self.plan.demand.charge.is_some();
        let billing = if maybe_paid { Billing::Maybe } else { Billing::No };
        events::fault(self.current(), self.retries, &fault, self.secret());
        self.note(Settlement { billing, crowded: false });
        self.billing = self.billing + billing;
        let retry = self.plan.may_send_again(billing, false) && self.wants_retry(&fault);
        let error = fault.into_error(self.current().uri(), self.plan.timeout).with_retryable(retry);
        self.state = State::Ended { ending: Ending::Settled(Err(error)), retry };
    }

    pub(crate) fn close(&mut self, incoming: Incoming, end: Result<(), Fault>) {
        let billing = incoming.ruling.billing;
        events::reply(self.current(), self.retries, incoming.head.status, billing);
        // The permit goes back before decompressing, which needs no slot.
        drop(self.take_state());
        if let Action::Follow(hop) = incoming.ruling.action {
            self.billing = self.billing + billing;
            return self.follow(hop, incoming.head.status);
        }
        let (ending, retry) = self.judge(incoming, end);
        self.state = State::Ended { ending, retry };
    }

    fn queue(&mut self, mut queued: Queued, tick: &Tick<'_>, gate: Option<&Gate>) -> Advance {
        loop {
            let closed_gate = gate.filter(|_| queued.batch_permit.is_none());
            let mut ticket = queued.ticket.take().unwrap_or_else(|| match closed_gate {
                Some(gate) => gate.ticket(),
                None => self.plan.policy.limiter.ticket(self.plan.demand.clone()),
            });
            match ticket.poll(tick) {
                Turn::Granted(permit) if closed_gate.is_some() => {
                    queued.batch_permit = Some(permit)
                }
                Turn::Granted(permit) => {
                    let (permit, _batch_permit) = (Some(permit), queued.batch_permit);
                    self.state =
                        State::Sending(Sending { permit, settlement: None, _batch_permit });
                    let mut request = self.current().clone();
                    if let Some(timeout) = self.plan.body_timeout() {
                        request.extensions_mut().insert(timeout);
                    }
                    return Advance::Send(request, self.plan.timeout);
                }
                Turn::Wait(until) => {
                    self.state = State::Queued(Queued { ticket: Some(ticket), ..queued });
                    return Advance::Wait(until);
                }
                Turn::Refused(error) => return Advance::Done(Err(error)),
            }
        }
    }

    fn follow(&mut self, hop: Box<Request>, status: StatusCode) {
        let (hops, most) =
            (self.hop.as_ref().map_or(0, |(_, hops)| *hops), self.plan.classifier.max_redirects());
        if hops < most {
            self.hop = Some((hop, hops + 1));
        } else {
            let refusal = Refusal { status: Some(status), ..Refusal::default() };
            let error = Error::refused(
                ApiKind::TooManyRedirects,
                format!("more than {most} redirects"),
                refusal,
            );
            self.state = State::Ended { ending: Ending::Settled(Err(error)), retry: false };
        }
    }

    /// How an attempt that got a head ends, and whether another may follow.
    fn judge(&mut self, mut incoming: Incoming, end: Result<(), Fault>) -> (Ending, bool) {
        let (billing, asked_retry) = (incoming.ruling.billing, incoming.ruling.retry);
        self.billing = self.billing + billing;
        match (&incoming.ruling.action, end) {
            (Action::Deliver, Ok(())) => {
                let last_hop = self.hop.as_ref().map(|(hop, _)| hop.uri().clone());
                incoming.head.extensions.insert(Delivery { billing: self.billing, last_hop });
                let response = incoming.into_delivered();
                let retry = asked_retry && response.is_ok();
                (Ending::Settled(response), retry)
            }
            (Action::Deliver, Err(fault)) => {
                // A sink cannot be rewound.
                let retry = self.plan.may_send_again(billing, true)
                    && !self.plan.streamed
                    && self.wants_retry(&fault);
                let error = self.broken_body(fault).with_status(incoming.head.status);
                (Ending::Settled(Err(error.with_retryable(retry))), retry)
            }
            (_, end) => (Ending::Refused(incoming.into_refused(end.is_err())), asked_retry),
        }
    }

    fn broken_body(&self, fault: Fault) -> Error {
        match self.plan.body_timeout().filter(|_| fault.kind() == FaultKind::Timeout) {
            Some(BodyTimeout { idle, total }) => Error::new(
                ErrorKind::Timeout,
                format!("timed out in the body, which may pause for {idle:?} and take {total:?}"),
            ),
            None => fault.into_error(self.current().uri(), self.plan.timeout),
        }
    }

    fn conclude(&self, ending: Ending, now: Time) -> Result<Response> {
        match ending {
            Ending::Settled(outcome) => outcome,
            Ending::Refused(response) => Err(self.plan.classifier.error(&response, now)),
        }
        .map_err(|error| error.with_billing(self.billing))
    }

    fn pause(&self, retry: bool, outcome: &Result<Response>, tick: &Tick<'_>) -> Option<Duration> {
        let policy = &self.plan.policy;
        if !retry || self.retries >= policy.retries {
            return None;
        }
        self.plan.classifier.pause(&Retry {
            backoff: policy.backoff_after(self.retries),
            max_backoff: policy.max_backoff,
            error: outcome.as_ref().err(),
            reply: outcome.as_ref().ok(),
            random: tick.random,
        })
    }

    fn wants_retry(&self, fault: &Fault) -> bool {
        fault.kind().is_network()
            && self.plan.classifier.retries(self.current().method(), fault.kind())
    }

    fn note(&mut self, settlement: Settlement) {
        if let State::Sending(sending) = &mut self.state {
            sending.settlement = Some(settlement);
        }
    }

    fn take_state(&mut self) -> State {
        mem::replace(&mut self.state, State::Queued(Queued::default()))
    }

    fn current(&self) -> &Request {
        self.hop.as_ref().map_or(&self.plan.request, |(hop, _)| hop)
    }
}
