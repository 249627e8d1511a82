//! One call against a made-up service, checked against a model of the service's rules.

mod checked_call;
mod client;
mod reply;
mod rules;

pub(crate) use self::checked_call::{CheckedCall, Status};
pub(crate) use self::client::{Client, Limits, Order};
pub(crate) use self::reply::{Reply, fault};
