//! Steps one call, and holds each step against what the rules say comes next.

use std::mem;
use std::time::Duration;

use sdo_proto::http::Method;
use sdo_proto::machine::{Attempt, Call, FaultKind, Flow, Step, Tick, Time};
use sdo_proto::{ApiKind, Billing, Error, ErrorKind, Page, Request, Result};
use url::Url;

use super::reply::{self, Reply};
use super::rules::Rules;
use super::{Client, Order};
use crate::Input;
use crate::token::{assert_hidden, assert_unshown};

type Value = Option<Page>;

pub(crate) struct CheckedCall<'a> {
    client: &'a Client,
    pub(crate) order: Order,
    state: State,
    next: Next,
    first: Option<Request>,
    /// Where the redirects of this attempt have led, from the first URL on.
    trail: Vec<Url>,
    retries: u32,
    billing: Billing,
}

enum State {
    Idle(Call<Value>),
    Sent(Attempt<Value>),
    Over,
}

#[derive(Debug)]
enum Next {
    /// A request, from this time on.
    Send(Time),
    /// This end, unless the rules allow another attempt.
    End { end: End, retry: bool },
}

#[derive(Debug)]
enum End {
    Delivered(Reply),
    Refused(ApiKind, Reply),
    Failed(&'static [ErrorKind]),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Status {
    /// To be stepped at once.
    Ready,
    /// Between two attempts, until this time.
    Pausing(Time),
    /// In the limiter's line.
    Queued(Option<Time>),
    Sent,
    Over,
    OverBudget,
}

impl<'a> CheckedCall<'a> {
    pub(crate) fn new(client: &'a Client, order: Order, call: Call<Value>) -> Self {
        CheckedCall {
            client,
            order,
            state: State::Idle(call),
            next: Next::Send(Time::EPOCH),
            first: None,
            trail: Vec::new(),
            retries: 0,
            billing: Billing::No,
        }
    }

    pub(crate) fn step(&mut self, input: &mut Input<'_>, tick: &Tick<'_>) -> Status {
        let step = self.take_call().step(tick);
        assert_unshown(&format!("{step:?}"));
        if let Some(pause) = self.pause(tick.now) {
            let until = match step {
                Step::Wait(Some(until), _) if !pause.end().is_zero() => until,
                _ => tick.now,
            };
            let bounds = tick.now + *pause.start()..=tick.now + *pause.end();
            assert!(bounds.contains(&until), "{step:?}, not a pause of {pause:?}: {:?}", self.next);
            (self.next, self.retries) = (Next::Send(until), self.retries + 1);
            self.trail.truncate(1);
            input.reach("retry");
        }
        match (step, &self.next) {
            (Step::Send(request, _, attempt), &Next::Send(from)) => {
                assert!(tick.now >= from, "sent before the pause was over");
                self.check_request(input, request);
                self.state = State::Sent(attempt);
                Status::Sent
            }
            (Step::Wait(until, call), &Next::Send(from)) => {
                assert!(until.is_none_or(|until| until > tick.now), "a wait that is already over");
                assert!(tick.now >= from || until == Some(from), "the pause has moved");
                self.state = State::Idle(call);
                if tick.now < from { Status::Pausing(from) } else { Status::Queued(until) }
            }
            (Step::Done(Err(error)), Next::Send(_)) if error.kind() == ErrorKind::Budget => {
                self.check_error(&error);
                Status::OverBudget
            }
            (Step::Done(outcome), Next::End { end, .. }) => {
                self.check_end(input, end, outcome);
                Status::Over
            }
            (step, next) => panic!("{:?}: {step:?}, but next is {next:?}", self.order),
        }
    }

    /// Answers the request in flight, or abandons it, and gives what that one attempt was charged.
    pub(crate) fn answer(&mut self, input: &mut Input<'_>, abandon: bool) -> Billing {
        let State::Sent(attempt) = mem::replace(&mut self.state, State::Over) else {
            panic!("nothing is in flight");
        };
        let in_doubt = if self.order.price.is_some() { Billing::Maybe } else { Billing::No };
        let (call, billing) = match input.one_in(4) {
            true if abandon => (None, in_doubt),
            true => {
                let fault = reply::fault(input, &self.client.token, false);
                use FaultKind::{Cancelled, Lost, Timeout};
                let was_sent = matches!(fault.kind(), Lost | Timeout | Cancelled);
                let is_idempotent = matches!(self.order.rules, Rules::GoFetch { once: false, .. });
                let may_resend = !was_sent
                    || in_doubt == Billing::No
                    || is_idempotent
                    || self.client.limits.resend_unanswered;
                self.next = self.after_fault(fault.kind(), may_resend);
                input.reach("fault");
                (Some(attempt.fail(fault)), if was_sent { in_doubt } else { Billing::No })
            }
            false => self.reply(input, attempt, abandon),
        };
        self.billing = self.billing + billing;
        if let Some(call) = call {
            assert_eq!(call.billing(), self.billing, "{:?} {:?}", self.order, self.next);
            self.state = State::Idle(call);
        }
        billing
    }

    /// A reply that has arrived and is final must outlive the cancellation.
    pub(crate) fn cancel(&mut self, input: &mut Input<'_>, tick: &Tick<'_>) {
        let outcome = self.take_call().cancel(tick);
        match &self.next {
            Next::End { end, .. } if self.pause(tick.now).is_none() => {
                input.reach("cancelled too late");
                self.check_end(input, end, outcome);
            }
            _ => self.check_end(input, &End::Failed(&[ErrorKind::Cancelled]), outcome),
        }
    }

    pub(crate) fn abandon(&mut self) {
        self.state = State::Over;
    }

    fn reply(
        &mut self,
        input: &mut Input<'_>,
        attempt: Attempt<Value>,
        abandon: bool,
    ) -> (Option<Call<Value>>, Billing) {
        let mut reply = Reply::new(input, &self.client.token);
        let reading = self.order.rules.read(self.method(), &reply);
        let is_billed = matches!(reading.billing, Billing::Yes(_));
        let mut receiving = attempt.head(reply.head());
        let is_open = receiving.push(&reply.wire) == Flow::More;
        if abandon {
            return (None, reading.billing);
        }
        let fault =
            (is_open && input.one_in(8)).then(|| reply::fault(input, &self.client.token, true));
        if self.method() == Method::HEAD || matches!(reply.status, 204 | 304) {
            (reply.wire, reply.body) = (Vec::new(), Some(Vec::new()));
        }
        let size = reply.body.as_ref().map(|body| body.len().max(reply.wire.len()));
        let end = |end, retry| Next::End { end, retry };
        self.next = match (reading.refusal, &fault) {
            _ if reading.redirect && self.trail.len() > 10 => {
                end(End::Refused(ApiKind::TooManyRedirects, reply), false)
            }
            _ if reading.redirect => {
                let location = reply.values("location").next().unwrap_or_default();
                self.trail.extend(self.trail.last().and_then(|from| from.join(location).ok()));
                Next::Send(Time::EPOCH)
            }
            (Some(kind), _) => end(End::Refused(kind, reply), reading.retry),
            (None, Some(fault)) => self.after_fault(fault.kind(), !is_billed),
            (None, None) if size.is_some_and(|size| size <= self.client.limits.cap) => {
                end(End::Delivered(reply), reading.retry)
            }
            (None, None) => end(End::Failed(&[ErrorKind::TooLarge, ErrorKind::Decode]), false),
        };
        if is_billed {
            assert!(matches!(self.next, Next::End { retry: false, .. }), "the rules pay twice");
            input.reach(if fault.is_some() { "billed and cut" } else { "billed" });
        }
        (Some(receiving.finish(fault.map_or(Ok(()), Err))), reading.billing)
    }

    fn after_fault(&self, fault: FaultKind, may_resend: bool) -> Next {
        let kind: &[_] = match fault {
            FaultKind::Timeout | FaultKind::ConnectTimeout => &[ErrorKind::Timeout],
            FaultKind::Cancelled | FaultKind::Withheld => &[ErrorKind::Cancelled],
            _ => &[ErrorKind::Transport],
        };
        Next::End {
            end: End::Failed(kind),
            retry: may_resend && self.order.rules.retries(self.method(), fault),
        }
    }

    /// The bounds of the pause that begins now, if one does.
    fn pause(&self, now: Time) -> Option<std::ops::RangeInclusive<Duration>> {
        let limits = self.client.limits;
        let Next::End { end, retry: true } = &self.next else { return None };
        let doubled = (0..self.retries).fold(limits.backoff, |pause, _| pause.saturating_mul(2));
        let refusal = if let End::Refused(_, reply) = end { Some(reply) } else { None };
        let pause = self.order.rules.pause(
            refusal,
            doubled.min(limits.max_backoff),
            limits.max_backoff,
            now,
        );
        pause.filter(|_| self.retries < limits.retries)
    }

    /// Every attempt is the first one again, and a hop differs from it only as it must.
    fn check_request(&mut self, input: &mut Input<'_>, request: Request) {
        let url = Url::parse(&request.uri().to_string()).expect("an absolute URL");
        if self.trail.is_empty() {
            self.trail.push(url.clone());
        }
        let first = self.first.get_or_insert_with(|| request.clone());
        let mut headers = first.headers().clone();
        if self.trail.iter().any(|hop| hop.origin() != self.trail[0].origin()) {
            (_, _) = (headers.remove("authorization"), headers.remove("cookie"));
            input.reach("another origin");
        }
        assert_eq!((Some(&url), request.headers()), (self.trail.last(), &headers));
        assert_eq!((request.method(), request.body()), (first.method(), first.body()));
    }

    fn check_end(&self, input: &mut Input<'_>, end: &End, outcome: Result<Value>) {
        match (end, &outcome) {
            (End::Delivered(reply), Ok(Some(page))) => {
                assert_eq!(
                    (page.status().as_u16(), Some(page.bytes())),
                    (reply.status, reply.body.as_deref())
                );
                assert_eq!(page.billing(), self.billing);
                if self.order.rules == Rules::Direct {
                    assert_eq!(page.resolved_url().as_deref(), self.trail.last().map(Url::as_str));
                }
                let refusal = page.clone().error_for_status().err();
                let unreadable = page.json::<std::collections::BTreeMap<String, u8>>().err();
                refusal.iter().chain(&unreadable).for_each(assert_hidden);
                assert_unshown(&format!("{page:?}"));
                input.reach("page");
            }
            (End::Delivered(_), Ok(None)) => input.reach("value"),
            (End::Delivered(_), Err(error))
                if error.kind() == ErrorKind::Decode && self.order.rules.parses() => {}
            (End::Refused(kind, reply), Err(error)) if error.kind() == ErrorKind::Api(*kind) => {
                assert_eq!(error.status().map(u16::from), Some(reply.status));
                input.reach(if error.to_string().contains("***") { "masked" } else { "refused" });
            }
            (End::Failed(kinds), Err(error)) if kinds.contains(&error.kind()) => {}
            _ => panic!("{:?}: {outcome:?}, not {end:?}", self.order),
        }
        let Err(error) = outcome else { return };
        self.check_error(&error);
        let is_creation = self.order.rules == Rules::GoFetch { once: true, paid: true };
        // A fault that can never be retried is warned of even if nothing went out.
        if is_creation
            && (self.billing != Billing::No || error.is_retryable() || error.status().is_some())
        {
            let warns = error.to_string().contains("the job may exist");
            assert_eq!(warns, self.billing != Billing::No, "{error:?}");
        }
    }

    fn check_error(&self, error: &Error) {
        assert_eq!(error.billing(), self.billing, "{error:?}");
        assert_hidden(error);
    }

    fn method(&self) -> &Method {
        self.first.as_ref().expect("a request was sent").method()
    }

    fn take_call(&mut self) -> Call<Value> {
        match mem::replace(&mut self.state, State::Over) {
            State::Idle(call) => call,
            _ => panic!("the call is in flight or over"),
        }
    }
}
