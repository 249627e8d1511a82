//! The error for a reply that is not a success.

use std::time::Duration;

use sdo_proto::http::StatusCode;
use sdo_proto::service::{Lenient, Refusal, read_json, retry_after_seconds};
use sdo_proto::{ApiKind, Billing, Error, Response, Secret};
use serde_json::Value;

use crate::quote::{Constraint, Quote};
use crate::reply::present;

/// Characters kept of a message that is not JSON.
const LONGEST_TEXT: usize = 200;

/// What a refusal holds beside its message and code. Ask any API error for
/// [`detail::<Reasons>()`](Error::detail).
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Reasons {
    /// What stands in the way.
    pub constraints: Vec<Constraint>,
    /// The present offer, with `quote_stale`, `pool_empty` and `quota_exhausted`.
    pub quote: Option<Quote>,
    /// The formats on offer, with `unsupported_format`.
    pub supported_formats: Vec<String>,
    /// The reply's `errors`, which may hold messages by field name.
    pub errors: Option<Value>,
    /// The reply's `details`.
    pub details: Option<Value>,
}

pub(crate) fn error(response: &Response, secrets: &[Secret]) -> Error {
    // Masked before it is cut, since half of a secret would not be found later.
    let text = String::from_utf8_lossy(response.body()).into_owned();
    let text = secrets.iter().fold(text, |text, secret| secret.mask(&text));
    let json: Value = read_json(text.as_bytes()).unwrap_or_default();
    let (reply, status) = (Lenient(&json), response.status());

    let message = match &json {
        Value::Object(_) => ["detail", "message", "error"].iter().find_map(|key| words(&json[key])),
        Value::Array(_) => words(&json),
        _ => Some(text.trim().chars().take(LONGEST_TEXT).collect())
            .filter(|t: &String| !t.is_empty()),
    };
    let code = reply.object("errors").optional_text("code").or(reply.filled_text("error"));
    let mut refusal = Refusal::default();
    refusal.status = Some(status);
    refusal.message = message;
    refusal.code = code;
    refusal.retry_after = retry_after(response, &json);
    refusal.body = Some(text).filter(|text| !text.is_empty());
    let reasons = Reasons {
        constraints: Constraint::list(reply, "constraints"),
        quote: json["quote"].is_object().then(|| Quote::read(reply.object("quote"))),
        supported_formats: reply.texts("supported_formats"),
        errors: present(reply, "errors"),
        details: present(reply, "details"),
    };
    let fallback = match &reasons.errors {
        Some(errors) => errors.to_string().chars().take(LONGEST_TEXT).collect(),
        None => status.canonical_reason().unwrap_or("refused").to_owned(),
    };
    advised(Error::refused(kind(status), fallback, refusal).with_detail(reasons))
}

fn kind(status: StatusCode) -> ApiKind {
    match status.as_u16() {
        400 => ApiKind::Validation,
        401 => ApiKind::Auth,
        402 => ApiKind::InsufficientCredits,
        409 => ApiKind::Conflict,
        410 => ApiKind::Expired,
        429 => ApiKind::RateLimited,
        _ => ApiKind::Other,
    }
}

/// Two refusals would cost money if they were answered in the obvious way, with a new key.
fn advised(error: Error) -> Error {
    match error.code() {
        Some("download_in_progress") => error
            .with_billing(Billing::Maybe)
            .with_note("look at the exports or place the same order later, never a new one"),
        Some("idempotency_key_reused") => error.with_note(
            "send the key with its first `expected_items` and `format`, as a new key would buy again",
        ),
        _ => error,
    }
}

fn words(value: &Value) -> Option<String> {
    let text = match value {
        Value::Null | Value::Bool(_) => return None,
        Value::Object(fields) if fields.is_empty() => return None,
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().filter_map(words).collect::<Vec<_>>().join("; "),
        other => other.to_string(),
    };
    (!text.is_empty()).then_some(text)
}

fn retry_after(response: &Response, body: &Value) -> Option<Duration> {
    let in_body = || {
        let seconds = body["retry_after"].as_f64().filter(|&seconds| seconds > 0.0)?;
        Some(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
    };
    let asked = retry_after_seconds(response.headers()).map(Duration::from_secs).or_else(in_body);
    asked.filter(|asked| response.status() == StatusCode::TOO_MANY_REQUESTS && !asked.is_zero())
}
