//! A caller's query.

use percent_encoding::percent_decode_str;
use sdo_proto::{Error, Result};

/// Each name and its decoded value, in the caller's order. Names match in any case.
pub(super) struct Params(Vec<(String, Vec<u8>)>);

impl Params {
    pub(super) fn parse(query: &str) -> Self {
        let decode = |text: &str| Vec::from_iter(percent_decode_str(&text.replace('+', " ")));
        let pairs = query.split('&').filter(|pair| !pair.is_empty()).map(|pair| {
            let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
            (String::from_utf8_lossy(&decode(name)).into_owned(), decode(value))
        });
        Params(pairs.collect())
    }

    /// Removes every parameter of this name, and gives the first one's value.
    pub(super) fn take(&mut self, name: &str) -> Option<String> {
        let taken: Vec<_> =
            self.0.extract_if(.., |(known, _)| known.eq_ignore_ascii_case(name)).collect();
        taken.first().map(|(_, value)| String::from_utf8_lossy(value).into_owned())
    }

    /// All of them, repeats included. Guessing at an encoding could pay for the wrong page.
    pub(super) fn into_pairs(self) -> Result<Vec<(String, String)>> {
        let as_text = |(name, value)| match String::from_utf8(value) {
            Ok(value) => Ok((name, value)),
            Err(_) => Err(Error::invalid(format!("the parameter {name:?} is not UTF-8"))),
        };
        self.0.into_iter().map(as_text).collect()
    }
}

/// The pairs that have a value, each name once.
pub(super) fn distinct(mut pairs: Vec<(String, String)>) -> Result<Vec<(String, String)>> {
    pairs.retain(|(_, value)| !value.is_empty());
    pairs.sort_by_cached_key(|(name, _)| name.to_ascii_lowercase());
    pairs.dedup_by(|a, b| a.0.eq_ignore_ascii_case(&b.0) && a.1 == b.1);
    match pairs.windows(2).find(|pair| pair[0].0.eq_ignore_ascii_case(&pair[1].0)) {
        Some([(name, _), ..]) => {
            Err(Error::invalid(format!("the parameter {name:?} has two different values")))
        }
        _ => Ok(pairs),
    }
}

/// Both vendors' gateways are written in Go, which reads `1` and `0` too.
pub(super) fn boolean(name: &str, value: &str) -> Result<bool> {
    match value.to_ascii_lowercase().as_str() {
        "true" | "1" => Ok(true),
        "false" | "0" => Ok(false),
        _ => Err(Error::invalid(format!("`{name}` is true or false, not {value:?}"))),
    }
}

pub(super) fn number(name: &str, value: &str) -> Result<u32> {
    value.parse().map_err(|_| Error::invalid(format!("`{name}` is a whole number, not {value:?}")))
}

pub(super) fn unknown(name: &str) -> Error {
    Error::invalid(format!(
        "the parameter {name:?} is unknown; if it belongs to the target's URL, percent-encode that"
    ))
}
