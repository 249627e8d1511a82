//! What GoFetch's replies mean, and which requests may be sent again.

use std::time::Duration;

use sdo_proto::http::response::Parts;
use sdo_proto::http::{Method, StatusCode};
use sdo_proto::machine::{FaultKind, Time};
use sdo_proto::service::{Classifier, Retry, Ruling};
use sdo_proto::{Billing, Error, ErrorKind, Request, Response, Secret};

use crate::refusal;

/// What a second copy of a request would do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Class {
    /// Nothing more than the first.
    Free,
    /// The first charges and a copy gets its answer again: an ack, or a purchase under its key.
    Replayable,
    /// It would make a second thing.
    Once,
    /// It would make a second job, which is paid for too.
    OncePaid,
    /// A transfer to or from storage, which the caller starts over with a fresh link.
    Never,
}

impl Class {
    pub(crate) fn is_paid(self) -> bool {
        matches!(self, Class::Replayable | Class::OncePaid)
    }

    fn repeats_after(self, status: StatusCode) -> bool {
        match self {
            Class::Free | Class::Replayable => {
                matches!(status.as_u16(), 408 | 429 | 500 | 502 | 503 | 504)
            }
            Class::Once | Class::OncePaid => status == StatusCode::TOO_MANY_REQUESTS,
            Class::Never => false,
        }
    }
}

pub(crate) struct Rules {
    pub(crate) class: Class,
    /// What a refusal may echo.
    pub(crate) secrets: Vec<Secret>,
}

impl Classifier for Rules {
    fn head(&self, _: &Request, head: &Parts) -> Ruling {
        let status = head.status;
        let billing = match self.class {
            Class::OncePaid if status.is_success() => Billing::Yes(0),
            // Never `Yes` for a replayable charge: a receipt that breaks off must be asked for again.
            class if class.is_paid() && !proves_nothing_happened(status) => Billing::Maybe,
            _ => Billing::No,
        };
        let ruling = if status.is_success() { Ruling::deliver() } else { Ruling::refuse() };
        ruling.retry_if(self.class.repeats_after(status)).billed(billing)
    }

    fn retries(&self, _: &Method, fault: FaultKind) -> bool {
        match self.class {
            Class::Free | Class::Replayable => true,
            Class::Once | Class::OncePaid => !fault.may_have_sent(),
            Class::Never => false,
        }
    }

    fn error(&self, response: &Response, _: Time) -> Error {
        refusal::error(response, &self.secrets)
            .with_retryable(self.class.repeats_after(response.status()))
    }

    fn pause(&self, retry: &Retry<'_>) -> Option<Duration> {
        match retry.error.and_then(Error::retry_after) {
            Some(asked) => (asked <= retry.max_backoff).then_some(asked),
            None => Some(retry.backoff),
        }
    }
}

/// Tells the caller of a failed [`Class::Once`] request if the service may have carried it out.
pub(crate) fn warn_if_created(error: Error, warning: &str) -> Error {
    let may_exist = match (error.kind(), error.status()) {
        (ErrorKind::Config(_), _) => false,
        (_, Some(status)) => !proves_nothing_happened(status),
        // Only a fault before sending is retryable in this class.
        (_, None) => !error.is_retryable(),
    };
    if may_exist { error.with_note(warning) } else { error }
}

fn proves_nothing_happened(status: StatusCode) -> bool {
    status.is_client_error() && status != StatusCode::REQUEST_TIMEOUT
}
