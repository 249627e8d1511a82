//! The `tracing` events. None shows a query or a header, which is where credentials travel.
#![cfg_attr(not(feature = "tracing"), allow(unused_variables))]

use std::time::Duration;

use http::StatusCode;

use crate::client::redact::Secret;
use crate::machine::fault::Fault;
use crate::{Billing, Request};

pub(crate) fn reply(request: &Request, retries: u32, status: StatusCode, billing: Billing) {
    #[cfg(feature = "tracing")]
    tracing::debug!(
        target: "sdo",
        method = %request.method(),
        host = request.uri().host(),
        attempt = u64::from(retries) + 1,
        status = status.as_u16(),
        cost = match billing {
            Billing::No => Some(0),
            Billing::Yes(credits @ 1..) => Some(credits),
            Billing::Yes(0) | Billing::Maybe => None,
        },
        "reply"
    );
}

pub(crate) fn fault(request: &Request, retries: u32, fault: &Fault, secret: &Secret) {
    #[cfg(feature = "tracing")]
    tracing::debug!(
        target: "sdo",
        method = %request.method(),
        host = request.uri().host(),
        attempt = u64::from(retries) + 1,
        maybe_sent = fault.kind().may_have_sent(),
        cause = secret.redact(&fault.to_string()),
        "no reply"
    );
}

pub(crate) fn pause(retry: u32, pause: Duration) {
    #[cfg(feature = "tracing")]
    tracing::debug!(target: "sdo", retry, ?pause, "pause");
}

pub(crate) fn poll_pause(pause: Duration) {
    #[cfg(feature = "tracing")]
    tracing::debug!(target: "sdo", ?pause, "pause between polls");
}
