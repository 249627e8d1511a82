//! JSON as the services read and write it.

mod exact;
mod finite;
mod lenient;

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

pub use self::exact::Json;
pub use self::lenient::Lenient;
use crate::{Error, ErrorKind, Result};

/// Reads a reply's body: as lossy UTF-8, past a BOM, and with U+FFFD for an escaped half of a
/// surrogate pair, which browsers write and which must not cost a whole paid document.
pub fn read<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    let text = crate::wire::text::utf8(body);
    serde_json::from_str(&text)
        .or_else(|error| match mend_surrogates(&text) {
            Cow::Owned(mended) => serde_json::from_str(&mended),
            Cow::Borrowed(_) => Err(error),
        })
        .map_err(not_json)
}

/// Reads a reply's body, which must be an object.
pub fn read_object(body: &[u8]) -> Result<serde_json::Value> {
    let value: serde_json::Value = read(body)?;
    if value.is_object() { Ok(value) } else { Err(not_json("it is not an object")) }
}

/// Reads options from a JSON object. A field that is `null` counts as not given, and an error names
/// the field at fault.
pub fn config<T: DeserializeOwned>(text: &str) -> Result<T> {
    let invalid = |why| Error::invalid(format!("the config is not a JSON object: {why}"));
    let mut fields: BTreeMap<String, &RawValue> = serde_json::from_str(text).map_err(invalid)?;
    fields.retain(|_, value| value.get() != "null");
    let text = serde_json::to_string(&fields).map_err(invalid)?;
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(&text)).map_err(
        |error| {
            let (field, why) = (error.path().to_string(), error.inner().to_string());
            // The position is one in the rewritten text.
            let why = why.rsplit_once(" at line ").map_or(why.as_str(), |(why, _)| why);
            let why = why.split_once(", expected one of").map_or(why, |(why, _)| why);
            match why.contains(&format!("`{field}`")) {
                true => Error::invalid(why),
                false => Error::invalid(format!("`{field}`: {why}")),
            }
        },
    )
}

fn not_json(why: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Decode, format!("the reply is not the JSON that was expected: {why}"))
}

fn mend_surrogates(text: &str) -> Cow<'_, str> {
    let unit = |at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let (mut mended, mut at) = (Cow::Borrowed(text), 0);
    while let Some(found) = text.as_bytes().get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += found;
        at += match unit(at) {
            Some(0xD800..=0xDBFF) if matches!(unit(at + 6), Some(0xDC00..=0xDFFF)) => 12,
            Some(0xD800..=0xDFFF) => {
                mended.to_mut().replace_range(at..at + 6, "\\ufffd");
                6
            }
            _ => 2,
        };
    }
    mended
}
