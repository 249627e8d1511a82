//! A case's expectations, held against what happened.

mod outcome;
mod wire;

use std::error::Error as _;
use std::fmt::Debug;
use std::iter;

use sdo_proto::Result;
use sdo_proto::machine::Timeout;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::Checked;
use crate::bytes::Bytes;
use crate::fields::{Fields, UNKNOWN, read};
use crate::ops::Outcome;
use crate::script::Trace;

/// A shorter token would be found in ordinary words, and the product does not mask it.
const SHORTEST_TOKEN: usize = 8;

pub(crate) fn check(
    expected: Fields,
    trace: &Trace,
    outcome: &Result<Outcome>,
    tokens: &[String],
) -> Checked {
    let shown = shown(outcome);
    if outcome.is_err() {
        let tokens = tokens.iter().map(|token| token.trim());
        never_shows(&shown, tokens.filter(|token| token.len() >= SHORTEST_TOKEN))?;
    }
    expected.each(|key, raw| match (key, outcome) {
        ("requests", _) => wire::requests(raw, &trace.requests),
        ("waits_ms", _) => wire::waits(&read::<Vec<_>>(raw)?, &trace.gaps),
        ("deadline_ms", _) => {
            let timeout = trace.first_timeout.ok_or("no attempt was made")?;
            same_json(raw, &json!(deadline_ms(timeout)))
        }
        ("never_shows", _) => never_shows(&shown, read::<Vec<String>>(raw)?.iter().map(|s| &**s)),
        ("page", Ok(Outcome::Page { page, problem })) => outcome::page(read(raw)?, page, problem),
        ("value", Ok(Outcome::Value { json, .. })) => outcome::value(&read(raw)?, json),
        ("error", Err(error)) => outcome::error(read(raw)?, error),
        ("page" | "value" | "error", _) => Err(format!("the call gave {shown:.400}")),
        _ => Err(UNKNOWN.to_owned()),
    })
}

fn deadline_ms(timeout: Timeout) -> Option<f64> {
    match timeout {
        Timeout::Total(limit) | Timeout::Idle(limit) => Some((limit.as_secs_f64() * 1e3).round()),
        Timeout::Never => None,
    }
}

/// All that a user could print of the outcome.
fn shown(outcome: &Result<Outcome>) -> String {
    match outcome {
        Ok(Outcome::Page { page, .. }) => format!("{page:?}"),
        Ok(Outcome::Value { shown, .. }) => shown.clone(),
        Err(error) => {
            let causes = iter::successors(error.source(), |&cause| cause.source());
            let causes: String = causes.map(|cause| format!(" <- {cause} {cause:?}")).collect();
            format!("{error:?} {error}{causes}")
        }
    }
}

fn never_shows<'a>(shown: &str, mut secrets: impl Iterator<Item = &'a str>) -> Checked {
    let found = secrets.find(|secret| shown.contains(secret));
    found.map_or(Ok(()), |secret| Err(format!("{secret:?} shows in {shown:.400}")))
}

fn same<T: PartialEq + Debug>(expected: T, actual: T) -> Checked {
    if expected == actual {
        return Ok(());
    }
    Err(format!("expected {:.400}, got {:.400}", format!("{expected:?}"), format!("{actual:?}")))
}

fn same_bytes(expected: &RawValue, actual: &[u8]) -> Checked {
    same(read(expected)?, Bytes(actual.to_vec()))
}

fn same_json(expected: &RawValue, actual: &Value) -> Checked {
    same(whole_numbers(read(expected)?), whole_numbers(actual.clone()))
}

/// `1.0` becomes `1`, since JSON has one kind of number.
fn whole_numbers(json: Value) -> Value {
    match json {
        Value::Array(items) => items.into_iter().map(whole_numbers).collect(),
        Value::Object(fields) => fields.into_iter().map(|(k, v)| (k, whole_numbers(v))).collect(),
        _ => match json.as_f64().filter(|_| json.is_f64()) {
            Some(float) if float.fract() == 0.0 && float.abs() < 2e18 => json!(float as i64),
            _ => json,
        },
    }
}
