//! Fields that many replies have.

use sdo_proto::service::Lenient;
use sdo_proto::{Error, ErrorKind, Result, Secret, Timestamp};
use serde::{Serialize, Serializer};
use serde_json::Value;

/// An id, which may have come as a number.
pub(crate) fn id(reply: Lenient<'_>, key: &str) -> Option<String> {
    reply.filled_text(key).or_else(|| Some(reply.0.get(key)?.as_u64()?.to_string()))
}

/// An id or a text without which the reply is not what was asked for.
pub(crate) fn required(reply: Lenient<'_>, key: &str) -> Result<String> {
    id(reply, key).ok_or_else(|| undecodable(format!("the reply has no {key}")))
}

/// Any value but `null`.
pub(crate) fn present(reply: Lenient<'_>, key: &str) -> Option<Value> {
    reply.0.get(key).filter(|value| !value.is_null()).cloned()
}

/// A nested object, if it is one.
pub(crate) fn nested<'a>(reply: Lenient<'a>, key: &str) -> Option<Lenient<'a>> {
    reply.0.get(key).filter(|value| value.is_object()).map(Lenient)
}

pub(crate) fn time(reply: Lenient<'_>, key: &str) -> Option<Timestamp> {
    reply.optional_text(key).map(Timestamp::from)
}

/// A number or decimal text, for the one field that Apify's shape has as a float.
pub(crate) fn float(reply: Lenient<'_>, key: &str) -> Option<f64> {
    let value = reply.0.get(key)?;
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).filter(|float| float.is_finite())
}

/// Serialising a value stores it, secret included; only printing hides the secret.
pub(crate) fn exposed<S: Serializer>(secret: &Option<Secret>, to: S) -> Result<S::Ok, S::Error> {
    secret.as_ref().map(Secret::expose).serialize(to)
}

pub(crate) fn undecodable(text: impl Into<String>) -> Error {
    Error::new(ErrorKind::Decode, text)
}
