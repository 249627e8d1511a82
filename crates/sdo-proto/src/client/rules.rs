//! Checks between a config's options, each with a message that names the options at fault.

use std::time::Duration;

use http::Method;

use crate::{ConfigKind, Error, ErrorKind, Result};

/// An option's name, and whether it is set.
pub type Set = (&'static str, bool);

/// Fails if any of `options` is set without `needed`.
pub fn need(options: &[Set], (needed, is_set): Set) -> Result<()> {
    match options.iter().find(|(_, set)| *set && !is_set) {
        Some((option, _)) => Err(Error::invalid(format!("`{option}` needs `{needed}`"))),
        None => Ok(()),
    }
}

/// Fails if two of `options` are set.
pub fn at_most_one(options: &[Set]) -> Result<()> {
    let mut set = options.iter().filter(|(_, set)| *set);
    match (set.next(), set.next()) {
        (Some((first, _)), Some((second, _))) => {
            Err(Error::invalid(format!("`{first}` and `{second}` cannot be used together")))
        }
        _ => Ok(()),
    }
}

/// Fails if `value` is set and is not from `least` to `most` milliseconds.
pub fn in_range(option: &str, value: Duration, least: u128, most: u128) -> Result<()> {
    match value.as_millis() {
        millis if millis == 0 || (least..=most).contains(&millis) => Ok(()),
        millis => Err(Error::invalid(format!(
            "`{option}` must be from {least} to {most} ms, not {millis}"
        ))),
    }
}

/// The one of `allowed` that `name` spells in any case.
pub fn method_among(name: &str, allowed: &[Method]) -> Result<Method> {
    allowed.iter().find(|method| method.as_str().eq_ignore_ascii_case(name)).cloned().ok_or_else(
        || {
            let allowed: Vec<_> = allowed.iter().map(Method::as_str).collect();
            let text = format!("`method` is one of {}, not {name:?}", allowed.join(", "));
            Error::new(ErrorKind::Config(ConfigKind::InvalidHttpMethod), text)
        },
    )
}
