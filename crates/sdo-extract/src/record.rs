//! What fields give.

use std::borrow::Cow;
use std::sync::Arc;

use serde::ser::Error as _;
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use crate::{Decimal, Fields};

/// The value of a field.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Value {
    /// The page has none.
    #[default]
    Null,
    /// Text, an attribute or a link.
    Text(String),
    /// A price or a rating. In JSON it is a number, with the digits that the page gave.
    Number(Decimal),
    /// Every match.
    List(Vec<Value>),
    /// Linked data, as JSON on one line.
    Json(String),
}

impl Value {
    /// Whether it is null, an empty text, or a list of nothing else.
    pub fn is_empty(&self) -> bool {
        match self {
            Value::List(items) => items.iter().all(Value::is_empty),
            other => other.as_str().is_none_or(str::is_empty),
        }
    }

    /// The text, digits or JSON. A list has none.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Value::Null | Value::List(_) => None,
            Value::Text(text) | Value::Json(text) => Some(text),
            Value::Number(number) => Some(number.as_str()),
        }
    }

    /// As a table's cell holds it: like [`as_str`](Self::as_str), and a list as JSON.
    pub fn to_cell(&self) -> Option<Cow<'_, str>> {
        match self {
            Value::List(_) => serde_json::to_string(self).ok().map(Cow::Owned),
            other => other.as_str().map(Cow::Borrowed),
        }
    }

    /// Roughly, the bytes that it holds.
    pub(crate) fn size(&self) -> usize {
        let held = match self {
            Value::List(items) => items.iter().map(Value::size).sum(),
            other => other.as_str().map_or(0, str::len),
        };
        size_of::<Value>() + held
    }
}

impl From<Option<String>> for Value {
    fn from(text: Option<String>) -> Self {
        text.map_or(Value::Null, Value::Text)
    }
}

/// Numbers and linked data keep their form only in `serde_json`.
impl Serialize for Value {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let raw = |json| serde_json::from_str::<&RawValue>(json).map_err(S::Error::custom);
        match self {
            Value::Null => to.serialize_none(),
            Value::Text(text) => to.serialize_str(text),
            Value::List(items) => to.collect_seq(items),
            Value::Number(number) => raw(number.as_str())?.serialize(to),
            Value::Json(json) => raw(json)?.serialize(to),
        }
    }
}

/// A value for each of some [`Fields`], in their order. It serializes as an object.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Record(pub(crate) Vec<(Arc<str>, Value)>);

impl Record {
    /// The value of the field of this name.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.iter().find(|(known, _)| *known == name).map(|(_, value)| value)
    }

    /// Each name, with its value.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &Value)> {
        self.0.iter().map(|(name, value)| (&**name, value))
    }
}

impl Serialize for Record {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_map(self.iter())
    }
}

/// Tells which fields were null on every page, which is most often a mistake in a selector.
#[derive(Debug, Clone)]
pub struct Coverage {
    missing: Vec<Arc<str>>,
    has_seen_any: bool,
}

impl Coverage {
    /// Before any page.
    pub fn new(fields: &Fields) -> Self {
        Coverage { missing: fields.names().map(Arc::from).collect(), has_seen_any: false }
    }

    /// Counts a record that came from a page.
    pub fn note(&mut self, record: &Record) {
        self.has_seen_any = true;
        self.missing.retain(|name| match record.get(name) {
            Some(Value::List(items)) => items.is_empty(),
            other => other.is_none_or(|value| *value == Value::Null),
        });
    }

    /// The fields that were null, or an empty list, in every record. With no record there are none.
    pub fn never_found(&self) -> impl Iterator<Item = &str> {
        self.missing.iter().filter(|_| self.has_seen_any).map(|name| &**name)
    }
}
