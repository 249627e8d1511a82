//! One call against a made-up service, with a referee who knows the service's rules.

mod client;
mod referee;
mod reply;
mod rules;

pub(crate) use self::client::{Client, Limits, Order};
pub(crate) use self::referee::{Player, Status};
pub(crate) use self::reply::{Reply, fault};
