use std::borrow::Cow;
use std::collections::BTreeMap;

use http::header::{
    CONNECTION, CONTENT_LENGTH, CONTENT_TYPE, HOST, RETRY_AFTER, TRANSFER_ENCODING,
};
use http::{HeaderMap, HeaderName, HeaderValue};
use serde::{Deserialize, Serialize};

use super::query::is_digits;
use crate::{Error, Result};

/// A caller's headers. They are checked when the request is built.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Headers(BTreeMap<String, String>);

impl<N: Into<String>, V: Into<String>> Extend<(N, V)> for Headers {
    fn extend<I: IntoIterator<Item = (N, V)>>(&mut self, headers: I) {
        headers.into_iter().for_each(|(name, value)| self.set(name, value));
    }
}

impl<N: Into<String>, V: Into<String>> FromIterator<(N, V)> for Headers {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(headers: I) -> Self {
        let mut all = Headers::default();
        all.extend(headers);
        all
    }
}

impl Headers {
    /// Sets a header, in place of any of that name in any case.
    pub fn set(&mut self, name: impl Into<String>, value: impl Into<String>) {
        let name = name.into();
        self.0.retain(|known, _| !known.eq_ignore_ascii_case(&name));
        self.0.insert(name, value.into());
    }

    /// The value of a header, named in any case.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.iter()
            .filter(|(known, _)| known.eq_ignore_ascii_case(name))
            .map(|(_, value)| value)
            .last()
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each name and value.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// The headers, if all are legal. Of two spellings of a name, the one that sorts last wins.
    pub fn checked(&self) -> Result<HeaderMap> {
        let mut map = HeaderMap::new();
        for (name, value) in self.iter() {
            // A name with other characters may be a whole pasted line, secret included.
            let checked = HeaderName::try_from(name)
                .ok()
                .filter(|_| !name.contains('"'))
                .ok_or_else(|| {
                    Error::invalid(
                        "a header name is empty, or holds a character that HTTP does not allow",
                    )
                })?;
            if [HOST, CONTENT_LENGTH, TRANSFER_ENCODING, CONNECTION].contains(&checked) {
                return Err(Error::invalid(format!(
                    "the header {name} is the HTTP client's to set"
                )));
            }
            let mut value = header_value(&format!("the header {name}"), value)?;
            value.set_sensitive(true);
            map.try_insert(checked, value)
                .map_err(|_| Error::invalid("there are too many headers"))?;
        }
        Ok(map)
    }
}

/// Shows only the names, since values are often credentials.
impl std::fmt::Debug for Headers {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}

/// A header value of tabs and printable ASCII. The error names `what`, and never shows the value.
pub fn header_value(what: &str, value: &str) -> Result<HeaderValue> {
    let checked = HeaderValue::from_str(value).ok().filter(|_| value.is_ascii());
    checked.ok_or_else(|| {
        Error::invalid(format!("{what} holds a line break, a control or a non-ASCII character"))
    })
}

/// A header's first value, unless it is empty.
pub fn header_text<'a>(headers: &'a HeaderMap, name: &str) -> Option<Cow<'a, str>> {
    let value = headers.get(name)?.as_bytes().trim_ascii();
    (!value.is_empty()).then(|| String::from_utf8_lossy(value))
}

/// A header that occurs exactly once and holds only digits. `name` is in lower case.
pub(crate) fn integer_header(headers: &HeaderMap, name: &str) -> Option<u64> {
    let text = only_value(headers, name).filter(|text| is_digits(text))?;
    text.parse().ok().map(i64::unsigned_abs)
}

/// The same, perhaps after a `-`.
pub(crate) fn signed_header(headers: &HeaderMap, name: &str) -> Option<i64> {
    let text = only_value(headers, name)?;
    is_digits(text.strip_prefix('-').unwrap_or(text)).then(|| text.parse().ok())?
}

fn only_value<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    // A reply has few headers, and looking through them costs less than parsing and hashing a name.
    let mut values = headers.iter().filter(|(known, _)| known.as_str() == name);
    let ((_, value), None) = (values.next()?, values.next()) else { return None };
    Some(value.to_str().ok()?.trim_ascii())
}

/// The first `Retry-After`, if it is whole seconds. Too many digits give `u64::MAX`.
pub fn retry_after_seconds(headers: &HeaderMap) -> Option<u64> {
    let text = header_text(headers, RETRY_AFTER.as_str())?;
    is_digits(&text).then(|| text.parse().unwrap_or(u64::MAX))
}

/// The `Content-Type` in lower case, without its parameters. It is empty if there is none.
pub fn media_type(headers: &HeaderMap) -> String {
    let value = header_text(headers, CONTENT_TYPE.as_str()).unwrap_or_default();
    value.split(';').next().unwrap_or_default().trim_ascii().to_ascii_lowercase()
}
