//! What ZenRows' replies mean. Each is a page, whatever its status.

use std::time::Duration;

use sdo_proto::http::Method;
use sdo_proto::http::response::Parts;
use sdo_proto::machine::{FaultKind, Time};
use sdo_proto::service::{Classifier, Retry, Ruling};
use sdo_proto::{Billing, Error, Page, Request, Response};

use crate::page::{BUSY, DIALECT, decimal, is_problem, refusal};

/// A service that asks for a longer rest than this is not tried again.
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(300);

pub(crate) struct Rules {
    pub(crate) billed_statuses: Vec<i64>,
}

impl Classifier for Rules {
    fn head(&self, request: &Request, head: &Parts) -> Ruling {
        let (status, credits) = (head.status.as_u16(), DIALECT.cost_in(&head.headers).unwrap_or(0));
        let is_billed = matches!(status, 200..=299 | 404 | 410)
            || (self.billed_statuses.contains(&status.into()) && !is_problem(&head.headers))
            || ["x-request-credits", "x-request-cost"].iter().any(|name| states_charge(head, name));
        if is_billed {
            return Ruling::deliver().billed(Billing::Yes(credits));
        }
        // Only the body tells whether a 503 means that the service is busy, so `pause` decides.
        let may_be_busy = status == 503 && is_problem(&head.headers);
        let failed_safely =
            (matches!(status, 422 | 500) || may_be_busy) && request.method() == Method::GET;
        Ruling::deliver().retry_if(status == 429 || failed_safely).crowded_if(status == 429)
    }

    fn retries(&self, method: &Method, fault: FaultKind) -> bool {
        method == Method::GET || !fault.may_have_sent()
    }

    fn error(&self, response: &Response, _: Time) -> Error {
        refusal(&Page::from(response.clone()))
    }

    fn pause(&self, retry: &Retry<'_>) -> Option<Duration> {
        let Some(reply) = retry.reply.filter(|reply| reply.status() == 503) else {
            return Some(retry.backoff);
        };
        let error = refusal(&Page::from(reply.clone()));
        let asked = error.retry_after().unwrap_or_default();
        (error.code() == Some(BUSY) && asked <= LONGEST_RETRY_AFTER)
            .then(|| asked.max(retry.backoff))
    }
}

/// For reading the account's plan, which is free.
pub(crate) struct AccountRules;

impl Classifier for AccountRules {
    fn head(&self, _: &Request, head: &Parts) -> Ruling {
        if head.status.is_success() { Ruling::deliver() } else { Ruling::refuse() }
    }

    fn retries(&self, _: &Method, _: FaultKind) -> bool {
        true
    }

    fn error(&self, response: &Response, _: Time) -> Error {
        refusal(&Page::from(response.clone()))
    }
}

/// Any positive number counts here, even one that is no usable figure: in doubt, do not pay again.
fn states_charge(head: &Parts, name: &str) -> bool {
    let amounts = head.headers.get_all(name).into_iter().filter_map(|value| value.to_str().ok());
    amounts.filter_map(decimal).any(|amount| amount > 0.0)
}
