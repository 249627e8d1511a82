//! What Scrape.do's replies mean.

use std::time::Duration;

use http::response::Parts;
use http::{HeaderMap, Method, StatusCode};
use serde_json::Value;

use crate::client::error::Refusal;
use crate::machine::classifier::{Classifier, Retry, Ruling};
use crate::machine::fault::FaultKind;
use crate::machine::time::Time;
use crate::page::dialect::{Dialect, INITIAL_STATUS, REMAINING_CREDITS};
use crate::page::json::{self, Lenient};
use crate::wire::{retry_after_seconds, signed_header};
use crate::{ApiKind, Billing, Error, ErrorKind, Request, Response};

pub(super) static DIALECT: Dialect = Dialect::SCRAPEDO;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Rules {
    /// Scrapes and plugins.
    Pages { transparent: bool },
    /// `/info`, whose limit is per minute, so that no status is worth a quick retry.
    Usage,
    /// `following` is for the reads of a wait. They are free, and one broken connection must not
    /// end a wait of hours.
    Jobs { following: bool },
}

impl Classifier for Rules {
    fn head(&self, request: &Request, head: &Parts) -> Ruling {
        let (status, method) = (head.status.as_u16(), request.method());
        let retry = status == 429 || (is_passing(status) && is_safe(method));
        let refusal =
            Ruling::refuse().retry_if(retry && *self != Rules::Usage).crowded_if(status == 429);
        if let Rules::Jobs { .. } = self {
            // A job's tasks are charged as they finish, and a server error may hide a new job.
            let creates = method == Method::POST && (head.status.is_success() || status >= 500);
            let ruling = if head.status.is_success() { Ruling::deliver() } else { refusal };
            return ruling.billed(if creates { Billing::Maybe } else { Billing::No });
        }
        let is_targets = *self == Rules::Pages { transparent: true }
            && head.headers.contains_key(INITIAL_STATUS);
        match DIALECT.cost_in(&head.headers) {
            Some(cost @ 1..) => Ruling::deliver().billed(Billing::Yes(cost)),
            _ if !(is_targets || status < 400 || status == 404 || status == 410) => refusal,
            None if *self != Rules::Usage => Ruling::deliver().billed(Billing::Maybe),
            _ => Ruling::deliver(),
        }
    }

    fn retries(&self, method: &Method, fault: FaultKind) -> bool {
        is_safe(method) && (!fault.may_have_sent() || *self == Rules::Jobs { following: true })
    }

    fn error(&self, response: &Response, _now: Time) -> Error {
        let (status, headers) = (response.status(), response.headers());
        let envelope: Value = json::read(response.body()).unwrap_or_default();
        let mut refusal = Refusal {
            status: Some(status),
            body: Some(String::from_utf8_lossy(response.body()).into_owned()),
            retry_after: retry_after(headers),
            remaining_credits: signed_header(headers, REMAINING_CREDITS).filter(|_| status == 429),
            ..Refusal::default()
        };
        match self {
            Rules::Jobs { .. } => read_job_envelope(Lenient(&envelope), &mut refusal),
            Rules::Pages { .. } | Rules::Usage => {
                read_gateway_envelope(Lenient(&envelope), &mut refusal);
                refusal.cost = DIALECT.cost_in(headers);
            }
        }
        let (kind, meaning) = meaning(status);
        Error::refused(kind, meaning, refusal).with_retryable(is_passing(status.as_u16()))
    }

    fn pause(&self, retry: &Retry<'_>) -> Option<Duration> {
        let jitter = Duration::from_micros((retry.random % 100_001) as u64);
        let backoff = if retry.backoff.is_zero() {
            Duration::ZERO
        } else {
            retry.backoff.saturating_add(jitter)
        };
        Some(retry.error.and_then(Error::retry_after).unwrap_or(backoff).min(retry.max_backoff))
    }
}

/// The gateway answers 401 both to a wrong token and to spent credits. Only its message tells which.
pub(super) fn telling_spent_credits(error: Error) -> Error {
    let speaks_of_credits = |message: &str| message.to_ascii_lowercase().contains("credit");
    if error.kind() == ErrorKind::Api(ApiKind::Auth)
        && error.message().is_some_and(speaks_of_credits)
    {
        return error.with_kind(ErrorKind::Api(ApiKind::InsufficientCredits));
    }
    error
}

fn is_safe(method: &Method) -> bool {
    matches!(*method, Method::GET | Method::HEAD | Method::OPTIONS)
}

fn is_passing(status: u16) -> bool {
    matches!(status, 429 | 502..=504 | 520..=524)
}

fn meaning(status: StatusCode) -> (ApiKind, &'static str) {
    match status.as_u16() {
        400 => (ApiKind::Validation, "the service refused a parameter or the target's host"),
        401 | 403 => {
            (ApiKind::Auth, "the token is wrong, the plan is suspended, or its credits are spent")
        }
        429 => (ApiKind::Concurrency, "too many requests at once for this plan"),
        510 => (ApiKind::Gateway, "the service saw the client hang up"),
        500.. => (ApiKind::Gateway, "the service could not complete the request"),
        _ => (ApiKind::Other, "the service refused the request"),
    }
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    const ON_OVERFLOW: u64 = 30;
    let seconds = retry_after_seconds(headers)?;
    Some(Duration::from_secs(if i64::try_from(seconds).is_ok() { seconds } else { ON_OVERFLOW }))
}

fn read_job_envelope(envelope: Lenient<'_>, refusal: &mut Refusal) {
    refusal.message = envelope.filled_text("Error");
    refusal.code = envelope.optional_integer::<i64>("Code").map(|code| code.to_string());
}

fn read_gateway_envelope(envelope: Lenient<'_>, refusal: &mut Refusal) {
    let words = |wanted: &str| {
        let mut keys: Vec<_> =
            envelope.0.as_object()?.keys().filter(|key| key.eq_ignore_ascii_case(wanted)).collect();
        keys.sort();
        keys.into_iter().find_map(|key| {
            let lines: Vec<_> =
                envelope.texts(key).into_iter().filter(|line| !line.is_empty()).collect();
            envelope.filled_text(key).or_else(|| (!lines.is_empty()).then(|| lines.join("; ")))
        })
    };
    let (message, error) = (words("message"), words("error"));
    // Beside a message, a plugin's `error` is a code.
    refusal.code = (envelope.optional_integer::<i64>("ErrorCode").map(|code| code.to_string()))
        .or_else(|| envelope.filled_text("ErrorType"))
        .or_else(|| error.clone().filter(|_| message.is_some()));
    refusal.message = message.or(error);
    refusal.possible_causes = envelope.texts("PossibleCauses");
}
