use std::collections::BTreeMap;
use std::str::FromStr;

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use super::{finite, mend_surrogates, not_json};
use crate::{Error, Result};

const DEEPEST: usize = 1000;

/// A JSON value in canonical form: no whitespace, sorted keys, floats as JavaScript prints them,
/// and integers of any size exact.
///
/// Making one never fails. A value that JSON cannot hold, such as NaN, fails the call that uses it.
///
/// ```
/// use sdo_proto::Json;
/// let json: Json = r#"{"b": 1.0, "a": 123456789012345678901234567890}"#.parse()?;
/// assert_eq!(json.text()?, r#"{"a":123456789012345678901234567890,"b":1}"#);
/// # Ok::<(), sdo_proto::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Json(Result<String, String>);

impl Json {
    /// Any value that serde can write.
    pub fn new(value: &(impl Serialize + ?Sized)) -> Self {
        let text = finite::check(value).and_then(|()| serde_json::to_string(value));
        Json(text.map_err(|why| why.to_string()).and_then(|text| canonical(&text)))
    }

    /// A reply's body, read as [`Page::json`](crate::Page::json) does, with its integers exact.
    pub fn from_reply(body: &[u8]) -> Result<Self> {
        canonical(&crate::wire::text::utf8(body)).map(|text| Json(Ok(text))).map_err(not_json)
    }

    /// The canonical text.
    pub fn text(&self) -> Result<&str> {
        self.0.as_deref().map_err(|why| Error::invalid(format!("not usable as JSON: {why}")))
    }

    /// The text with an indent of two spaces.
    pub fn pretty(&self) -> Result<String> {
        let text = self.text()?;
        let (mut out, mut depth, mut previous) = (String::with_capacity(text.len() * 2), 0, "");
        for token in Tokens(text) {
            let (opened, closes) = (matches!(previous, "{" | "["), matches!(token, "}" | "]"));
            depth = depth + usize::from(opened) - usize::from(closes);
            if opened != closes || previous == "," {
                out.push('\n');
                out.extend(std::iter::repeat_n("  ", depth));
            }
            out.push_str(if token == ":" { ": " } else { token });
            previous = token;
            if out.len() > text.len().saturating_mul(32).max(1 << 22) {
                return Err(Error::invalid("the JSON nests too deeply to be indented"));
            }
        }
        Ok(out)
    }

    pub(crate) fn starts_with(&self, first: char) -> bool {
        self.0.as_ref().is_ok_and(|text| text.starts_with(first))
    }
}

impl FromStr for Json {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let json = Json(canonical(text));
        json.text()?;
        Ok(json)
    }
}

impl From<serde_json::Value> for Json {
    fn from(value: serde_json::Value) -> Self {
        Json::new(&value)
    }
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::Error;
        let text = self.0.as_deref().map_err(S::Error::custom)?;
        serde_json::from_str::<&RawValue>(text).map_err(S::Error::custom)?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Box::<RawValue>::deserialize(deserializer)?.get().parse().map_err(serde::de::Error::custom)
    }
}

/// `serde_json::Value` cannot do this: it rounds large integers and stops at 128 levels, and the
/// feature that lifts the first would change how the user's own program reads numbers.
fn canonical(text: &str) -> Result<String, String> {
    serde_json::from_str::<IgnoredAny>(text).map_err(|why| why.to_string())?;
    let text = mend_surrogates(text);
    let mut tokens = Tokens(&text);
    let root = Node::read(tokens.next().unwrap_or_default(), &mut tokens, 0)?;
    let mut out = String::with_capacity(text.len());
    root.write(&mut out)?;
    Ok(out)
}

/// The tokens of text that is known to be JSON.
struct Tokens<'a>(&'a str);

impl<'a> Iterator for Tokens<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let text = self.0.trim_ascii_start();
        let length = match text.bytes().next()? {
            b'{' | b'}' | b'[' | b']' | b',' | b':' => 1,
            b'"' => {
                let mut at = 1;
                loop {
                    at += memchr::memchr2(b'"', b'\\', text.as_bytes().get(at..)?)?;
                    if text.as_bytes()[at] == b'"' {
                        break at + 1;
                    }
                    at += 2;
                }
            }
            _ => text.find([',', '}', ']', ' ', '\t', '\n', '\r']).unwrap_or(text.len()),
        };
        let (token, rest) = text.split_at_checked(length)?;
        self.0 = rest;
        Some(token)
    }
}

enum Node<'a> {
    Scalar(&'a str),
    List(Vec<Node<'a>>),
    Object(BTreeMap<String, Node<'a>>),
}

impl<'a> Node<'a> {
    fn read(first: &'a str, tokens: &mut Tokens<'a>, depth: usize) -> Result<Self, String> {
        let mut node = match first {
            "[" => Node::List(Vec::new()),
            "{" => Node::Object(BTreeMap::new()),
            scalar => return Ok(Node::Scalar(scalar)),
        };
        if depth == DEEPEST {
            return Err(format!("it nests more than {DEEPEST} levels deep"));
        }
        while let Some(token) =
            tokens.find(|&token| token != ",").filter(|token| !matches!(*token, "]" | "}"))
        {
            match &mut node {
                Node::List(items) => items.push(Node::read(token, tokens, depth + 1)?),
                Node::Object(fields) => {
                    let value = Node::read(tokens.nth(1).unwrap_or_default(), tokens, depth + 1)?;
                    fields.insert(unquote(token)?, value);
                }
                Node::Scalar(_) => {}
            }
        }
        Ok(node)
    }

    fn write(&self, out: &mut String) -> Result<(), String> {
        match self {
            Node::Scalar(token) => write_scalar(token, out)?,
            Node::List(items) => {
                out.push('[');
                for (index, item) in items.iter().enumerate() {
                    out.push_str(if index == 0 { "" } else { "," });
                    item.write(out)?;
                }
                out.push(']');
            }
            Node::Object(fields) => {
                out.push('{');
                for (index, (key, value)) in fields.iter().enumerate() {
                    out.push_str(if index == 0 { "" } else { "," });
                    write_string(key, out)?;
                    out.push(':');
                    value.write(out)?;
                }
                out.push('}');
            }
        }
        Ok(())
    }
}

fn write_scalar(token: &str, out: &mut String) -> Result<(), String> {
    let is_number = token.starts_with(|c: char| c == '-' || c.is_ascii_digit());
    if is_number && (token.contains(['.', 'e', 'E']) || token == "-0") {
        let float = token.parse().ok().filter(|float: &f64| float.is_finite());
        out.push_str(ryu_js::Buffer::new().format_finite(float.ok_or("a number is too large")?));
    } else if token.contains('\\') {
        write_string(&unquote(token)?, out)?;
    } else {
        out.push_str(token);
    }
    Ok(())
}

fn unquote(token: &str) -> Result<String, String> {
    serde_json::from_str(token).map_err(|why| why.to_string())
}

fn write_string(text: &str, out: &mut String) -> Result<(), String> {
    out.push_str(&serde_json::to_string(text).map_err(|why| why.to_string())?);
    Ok(())
}
