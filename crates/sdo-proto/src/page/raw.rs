//! A service's JSON, kept whole.

use std::fmt;
use std::ops::Deref;

use serde::Serialize;
use serde_json::Value;

/// JSON as it came, for fields that have no name here. Index it as a `serde_json::Value`.
///
/// It does not print its content, in which a service may echo a credential.
#[derive(Clone, Default, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub struct Raw(Value);

impl From<Value> for Raw {
    fn from(value: Value) -> Self {
        Raw(value)
    }
}

impl From<Raw> for Value {
    fn from(raw: Raw) -> Self {
        raw.0
    }
}

impl Deref for Raw {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0
    }
}

impl fmt::Debug for Raw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Raw").finish_non_exhaustive()
    }
}
