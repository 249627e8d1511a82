//! One API's rules: what a reply means, and what may be sent again.

use std::time::Duration;

use http::Method;
use http::response::Parts;

use crate::machine::fault::FaultKind;
use crate::machine::time::Time;
use crate::{Billing, Error, Request, Response};

/// The rules of one API. The retry machine asks, and knows no status code itself.
///
/// Whatever a classifier says, the machine sends nothing after an attempt judged [`Billing::Yes`].
/// Nor does it after [`Billing::Maybe`], unless the exchange is
/// [`idempotent`](crate::service::ExchangeBuilder::idempotent) or the user has set
/// [`resend_unanswered`](crate::Settings::resend_unanswered).
pub trait Classifier: Send + 'static {
    /// Judges a reply from its head, before any of the body is read.
    fn head(&self, request: &Request, head: &Parts) -> Ruling;

    /// Whether to try again after a network fault, before the head or in a delivered body.
    fn retries(&self, method: &Method, fault: FaultKind) -> bool;

    /// The error for a refused reply. Its body is at most 64 KiB, and empty if reading failed.
    fn error(&self, response: &Response, now: Time) -> Error;

    /// The pause before a retry, or `None` to give up.
    fn pause(&self, retry: &Retry<'_>) -> Option<Duration> {
        Some(retry.backoff)
    }

    /// The most redirects to follow in one attempt.
    fn max_redirects(&self) -> u32 {
        0
    }
}

/// What to do with a reply.
#[derive(Debug)]
#[must_use]
pub struct Ruling {
    pub(crate) action: Action,
    pub(crate) retry: bool,
    pub(crate) crowded: bool,
    pub(crate) billing: Billing,
}

#[derive(Debug)]
pub(crate) enum Action {
    Deliver,
    Refuse,
    Follow(Box<Request>),
}

impl Ruling {
    /// The reply is the call's value.
    pub fn deliver() -> Self {
        Ruling::of(Action::Deliver)
    }

    /// The reply is an error, which [`Classifier::error`] words.
    pub fn refuse() -> Self {
        Ruling::of(Action::Refuse)
    }

    /// The reply is a redirect, and this request is the next hop.
    pub fn follow(hop: Request) -> Self {
        Ruling::of(Action::Follow(Box::new(hop)))
    }

    /// Asks for another attempt. The ruling stands if none is left.
    pub fn retry_if(mut self, retry: bool) -> Self {
        self.retry = retry;
        self
    }

    /// Says that the plan has no free slot, so that the limiter runs fewer calls at once.
    pub fn crowded_if(mut self, crowded: bool) -> Self {
        self.crowded = crowded;
        self
    }

    /// Says what the reply was charged. The default is nothing.
    pub fn billed(mut self, billing: Billing) -> Self {
        self.billing = billing;
        self
    }

    fn of(action: Action) -> Self {
        Ruling { action, retry: false, crowded: false, billing: Billing::No }
    }
}

/// What [`Classifier::pause`] decides from.
#[derive(Debug)]
#[non_exhaustive]
pub struct Retry<'a> {
    /// The base backoff, doubled for each earlier retry and capped.
    pub backoff: Duration,
    /// The cap.
    pub max_backoff: Duration,
    /// The error that the call would end with, unless the reply would be delivered.
    pub error: Option<&'a Error>,
    /// The reply that would be delivered, unless the call would end with an error.
    pub reply: Option<&'a Response>,
    /// Random bits for jitter.
    pub random: u128,
}
