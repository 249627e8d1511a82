//! A JSON object of which every key must be used.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use crate::Checked;

/// Values stay as they were written, so that large integers and deep nesting reach the product.
#[derive(Debug, Default, Deserialize)]
#[serde(transparent)]
pub(crate) struct Fields(BTreeMap<String, Box<RawValue>>);

impl Fields {
    /// Takes a key, unless it is missing or `null`.
    pub(crate) fn optional<T: DeserializeOwned>(&mut self, key: &str) -> Checked<Option<T>> {
        let Some(raw) = self.0.remove(key) else { return Ok(None) };
        read(&raw).map_err(|why| format!("{key}: {why}"))
    }

    /// Takes a key that must be there.
    pub(crate) fn required<T: DeserializeOwned>(&mut self, key: &str) -> Checked<T> {
        self.optional(key)?.ok_or_else(|| format!("{key} is missing"))
    }

    /// Takes a key, or gives the type's default.
    pub(crate) fn or_default<T: DeserializeOwned + Default>(&mut self, key: &str) -> Checked<T> {
        self.optional(key).map(Option::unwrap_or_default)
    }

    /// Takes a key that is `default` when missing, and nothing when `null`.
    pub(crate) fn text_or(&mut self, key: &str, default: &str) -> Checked<Option<String>> {
        if self.0.contains_key(key) { self.optional(key) } else { Ok(Some(default.to_owned())) }
    }

    /// Takes all that is left, as a JSON object.
    pub(crate) fn rest(&mut self) -> Checked<String> {
        serde_json::to_string(&std::mem::take(&mut self.0)).map_err(|why| why.to_string())
    }

    /// Fails if a key was not taken.
    pub(crate) fn finish(self) -> Checked {
        self.0.keys().next().map_or(Ok(()), |key| Err(format!("{key}: {UNKNOWN}")))
    }

    /// Checks each key, and names the first that fails.
    pub(crate) fn each(self, mut check: impl FnMut(&str, &RawValue) -> Checked) -> Checked {
        self.0
            .iter()
            .try_for_each(|(key, raw)| check(key, raw).map_err(|why| format!("{key}: {why}")))
    }
}

pub(crate) const UNKNOWN: &str = "the format has no such key";

pub(crate) fn read<T: DeserializeOwned>(raw: &RawValue) -> Checked<T> {
    serde_json::from_str(raw.get()).map_err(|why| why.to_string())
}
