//! Expectations of a page, a value or an error.

use std::collections::BTreeMap;

use sdo_proto::{ApiKind, Billing, ConfigKind, Error, ErrorKind, Page};
use serde_json::value::to_raw_value;
use serde_json::{Value, json};

use super::{same, same_bytes, same_json, whole_numbers, wire};
use crate::Checked;
use crate::bytes::Bytes;
use crate::fields::{Fields, UNKNOWN, read};

pub(super) fn page(expected: Fields, page: &Page, problem: &Value) -> Checked {
    expected.each(|key, raw| {
        let actual = match key {
            "bytes" => return same_bytes(raw, page.bytes()),
            "text" => return same_bytes(raw, page.text().as_bytes()),
            "problem" => return value(&read(raw)?, problem),
            "headers" => {
                let expected: BTreeMap<String, Option<Vec<String>>> = read(raw)?;
                let lists = expected.into_iter().map(|(name, all)| (name, all.unwrap_or_default()));
                return wire::headers(lists, page.headers());
            }
            "status" => json!(page.status().as_u16()),
            "json" => page.json().map_err(|why| why.to_string())?,
            "json_error" => {
                json!(page.json::<Value>().is_err_and(|why| why.kind() == ErrorKind::Decode))
            }
            "cost" => json!(page.cost()),
            "remaining_credits" => json!(page.remaining_credits()),
            "initial_status" => json!(page.initial_status()),
            "resolved_url" => json!(page.resolved_url()),
            "target_url" => json!(page.target_url()),
            "redirected_location" => json!(page.redirected_location()),
            "cookies" => json!(page.cookies()),
            "content_type" => json!(page.content_type()),
            _ => return Err(UNKNOWN.to_owned()),
        };
        same_json(raw, &actual)
    })
}

pub(super) fn error(expected: Fields, error: &Error) -> Checked {
    let (class, kind) = class_and_kind(error.kind());
    let checked = expected.each(|key, raw| {
        let actual = match key {
            "body" => return same(read(raw)?, error.body().map(|body| Bytes(body.into()))),
            "message_has" => {
                let shown = error.to_string();
                let missing = read::<Vec<String>>(raw)?.into_iter().find(|s| !shown.contains(s));
                return missing.map_or(Ok(()), |part| Err(format!("{part:?} is missing")));
            }
            // Some services send their code as a number.
            "code" if read::<i64>(raw).is_ok() => return same(Some(raw.get()), error.code()),
            "code" => json!(error.code()),
            "class" => json!(class),
            // A refusal of no special kind may be given as having none.
            "kind" if kind == Some("other") && raw.get() == "null" => return Ok(()),
            "kind" => json!(kind),
            "status" => json!(error.status().map(|status| status.as_u16())),
            "billed" => json!(matches!(error.billing(), Billing::Yes(_))),
            "retryable" => json!(error.is_retryable()),
            "cost" => json!(error.cost()),
            "remaining_credits" => json!(error.remaining_credits()),
            "retry_after_s" => json!(error.retry_after().map(|pause| pause.as_secs_f64())),
            "message" => json!(error.message()),
            _ => return Err(UNKNOWN.to_owned()),
        };
        same_json(raw, &actual)
    });
    checked.map_err(|why| format!("{why}, in {:.300}", format!("{error:?}")))
}

/// Every key of `expected`, at any depth, must be equal in `actual`, where a missing key is `null`.
pub(super) fn value(expected: &Value, actual: &Value) -> Checked {
    match (expected, actual) {
        (Value::Object(fields), Value::Object(_)) => fields.iter().try_for_each(|(key, field)| {
            match key.as_str() {
                "content_bytes" => bytes(field).and_then(|field| same(field, bytes(&actual[key])?)),
                _ => value(field, &actual[key]),
            }
            .map_err(|why| format!("{key}: {why}"))
        }),
        (Value::Array(expected), Value::Array(actual)) => {
            same(expected.len(), actual.len()).map_err(|why| format!("length: {why}"))?;
            expected.iter().zip(actual).enumerate().try_for_each(|(index, (expected, actual))| {
                value(expected, actual).map_err(|why| format!("{index}: {why}"))
            })
        }
        _ => same(whole_numbers(expected.clone()), whole_numbers(actual.clone())),
    }
}

fn bytes(notation: &Value) -> Checked<Bytes> {
    to_raw_value(notation).map_err(|why| why.to_string())?.try_into()
}

fn class_and_kind(kind: ErrorKind) -> (&'static str, Option<&'static str>) {
    match kind {
        ErrorKind::Config(ConfigKind::NotConfigured) => ("config", Some("not_configured")),
        ErrorKind::Config(ConfigKind::InvalidHttpMethod) => ("config", Some("invalid_http_method")),
        ErrorKind::Config(ConfigKind::InvalidTargetUrl) => ("config", Some("invalid_target_url")),
        ErrorKind::Config(_) => ("config", Some("invalid_parameter")),
        // The cases name these two for the one thing that GoFetch uses them for.
        ErrorKind::Api(ApiKind::Expired) => ("api", Some("batch_expired")),
        ErrorKind::Api(ApiKind::NotReady) => ("api", Some("export_not_ready")),
        ErrorKind::Api(kind) => ("api", Some(kind.as_str())),
        ErrorKind::Transport => ("transport", None),
        ErrorKind::Timeout => ("timeout", None),
        ErrorKind::TooLarge => ("too_large", None),
        ErrorKind::Decode => ("decode", None),
        _ => ("none of the format's", None),
    }
}
