//! The cases' notation for a body.

use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::Checked;
use crate::fields::{Fields, read};

/// A string, `{"b64": ..}`, `{"json": ..}`, `{"repeat": .., "times": ..}`, or a list of these.
#[derive(Default, PartialEq, Deserialize)]
#[serde(try_from = "Box<RawValue>")]
pub(crate) struct Bytes(pub(crate) Vec<u8>);

impl TryFrom<Box<RawValue>> for Bytes {
    type Error = String;

    fn try_from(raw: Box<RawValue>) -> Checked<Self> {
        Ok(Bytes(match raw.get().as_bytes()[0] {
            b'[' => read::<Vec<Bytes>>(&raw)?.into_iter().flat_map(|part| part.0).collect(),
            b'{' => tagged(read(&raw)?)?,
            _ => read::<String>(&raw)?.into_bytes(),
        }))
    }
}

fn tagged(mut fields: Fields) -> Checked<Vec<u8>> {
    if let Some(text) = fields.optional::<String>("repeat")? {
        let times = fields.required("times")?;
        return fields.finish().map(|()| text.repeat(times).into_bytes());
    }
    let mut forms = Vec::new();
    fields.each(|key, raw| {
        forms.push(match key {
            "b64" => BASE64_STANDARD.decode(read::<String>(raw)?).map_err(|why| why.to_string())?,
            "json" => compact(raw.get()),
            _ => return Err(crate::fields::UNKNOWN.to_owned()),
        });
        Ok(())
    })?;
    forms.pop().filter(|_| forms.is_empty()).ok_or("give one of b64, json and repeat".to_owned())
}

/// Keeps the order of keys and the spelling of numbers, which a parsed value would lose.
fn compact(json: &str) -> Vec<u8> {
    let (mut quoted, mut escaped) = (false, false);
    let is_kept = |byte: &u8| {
        quoted ^= *byte == b'"' && !escaped;
        escaped = *byte == b'\\' && !escaped;
        quoted || !byte.is_ascii_whitespace()
    };
    json.bytes().filter(is_kept).collect()
}

impl fmt::Debug for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} bytes \"{}\"", self.0.len(), self.0[..self.0.len().min(200)].escape_ascii())
    }
}
