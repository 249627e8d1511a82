use std::fmt::{Display, Write};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, PercentEncode, utf8_percent_encode};

/// All but RFC 3986's unreserved characters, which no HTTP stack rewrites.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Percent-encodes `text`, so that it stays one value in a query.
pub fn encode(text: &str) -> PercentEncode<'_> {
    utf8_percent_encode(text, ESCAPED)
}

/// A query string, built pair by pair.
#[derive(Debug, Clone, Default)]
pub struct Query(String);

impl Query {
    /// An empty query.
    pub fn new() -> Self {
        Query(String::with_capacity(128))
    }

    /// Adds a pair, even with an empty value.
    pub fn pair(&mut self, key: &str, value: &str) -> &mut Self {
        self.key(key).extend(encode(value));
        self
    }

    /// Adds a pair, unless the value is empty.
    pub fn text(&mut self, key: &str, value: &str) -> &mut Self {
        if value.is_empty() { self } else { self.pair(key, value) }
    }

    /// Adds `key=true` if `on`.
    pub fn flag(&mut self, key: &str, on: bool) -> &mut Self {
        if on { self.pair(key, "true") } else { self }
    }

    /// Adds a pair, unless the number is 0.
    pub fn number(&mut self, key: &str, number: impl Display + Default + PartialEq) -> &mut Self {
        if number != Default::default() {
            let _ = write!(self.key(key), "{number}");
        }
        self
    }

    /// Adds a pair, if there is a value.
    pub fn optional(&mut self, key: &str, value: Option<impl Display>) -> &mut Self {
        match value {
            Some(value) => self.pair(key, &value.to_string()),
            None => self,
        }
    }

    /// The encoded pairs, without a `?`.
    pub fn into_string(self) -> String {
        self.0
    }

    /// `url` with this query, if it has any pair.
    pub fn onto(&self, url: String) -> String {
        if self.0.is_empty() { url } else { url + "?" + &self.0 }
    }

    fn key(&mut self, key: &str) -> &mut String {
        if !self.0.is_empty() {
            self.0.push('&');
        }
        self.0.extend(encode(key));
        self.0.push('=');
        &mut self.0
    }
}

/// Whether `text` is one or more ASCII digits.
pub fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
