//! Each service's ops. An op is written once, on a [`Backend`], and so runs on every driver.

mod direct;
mod gofetch;
mod scrapedo;
mod zenrows;

use std::collections::BTreeMap;
use std::fmt::{Debug, Display};

use sdo_proto::{Error, Headers, Page, Settings};
use serde::Serialize;
use serde_json::Value;

use crate::Backend;
use crate::bytes::Bytes;
use crate::fields::Fields;

/// Makes the client and the call. An argument that the op leaves in `args` fails the case.
///
/// Each service has a `mod` above and an arm here.
pub(crate) fn run(
    service: &str,
    op: &str,
    backend: Backend,
    settings: Settings,
    args: &mut Fields,
) -> Result<Outcome, Failure> {
    match service {
        "direct" => direct::run(op, backend, settings, args),
        "gofetch" => gofetch::run(op, backend, settings, args),
        "scrapedo" => scrapedo::run(op, backend, settings, args),
        "zenrows" => zenrows::run(op, backend, settings, args),
        _ => Err(format!("service: the runner has no {service:?}").into()),
    }
}

/// What a call delivered.
pub(crate) enum Outcome {
    Page {
        page: Box<Page>,
        problem: Value,
    },
    Value {
        /// Under the keys that the cases use.
        json: Value,
        /// What the typed value prints, for `never_shows`.
        shown: String,
    },
}

impl Outcome {
    fn page(page: Page) -> Self {
        Outcome::Page { page: Box::new(page), problem: Value::Null }
    }

    /// A typed value whose serde keys are those of the cases.
    fn value(value: &(impl Serialize + Debug)) -> Self {
        Outcome::showing(serde_json::json!(value), value)
    }

    /// `json` is what the cases compare, and `value` is what a user would print.
    fn showing(json: Value, value: &impl Debug) -> Self {
        Outcome::Value { json, shown: format!("{value:?}") }
    }

    /// Success with nothing in it.
    fn done(value: &impl Debug) -> Self {
        Outcome::showing(serde_json::json!({}), value)
    }
}

/// Why an op delivered nothing.
pub(crate) enum Failure {
    /// The product's error, which a case may expect.
    Call(Error),
    /// The case is malformed.
    Case(String),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Failure::Call(error)
    }
}

impl From<String> for Failure {
    fn from(why: String) -> Self {
        Failure::Case(why)
    }
}

/// An argument that the product's type does not take is a `config` error.
pub(crate) fn refused(key: &str, why: impl Display) -> Failure {
    Error::invalid(format!("`{key}`: {why}")).into()
}

fn unknown(op: &str) -> Failure {
    format!("op: the service has no {op:?}").into()
}

/// Moves the keys that every service's `request` has onto a scrape's fields.
fn apply_request(
    mut request: Fields,
    method: &mut String,
    headers: &mut Headers,
    data: &mut Option<Vec<u8>>,
) -> Result<(), String> {
    *method = request.or_default("method")?;
    *data = request.optional("data")?.map(|Bytes(bytes)| bytes);
    for (name, value) in request.or_default::<BTreeMap<String, String>>("headers")? {
        headers.set(name, value);
    }
    request.finish()
}
