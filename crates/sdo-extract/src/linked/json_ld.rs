//! JSON-LD scripts, with the slips that templates make put right.

use html5ever::local_name;
use serde_json::value::RawValue;
use serde_json::{Deserializer, Value};

use crate::text::inner_text;
use crate::tree::{NodeId, Tree};
use crate::{Limit, Result};

/// A parsed value takes about as much memory as this many nodes.
const NODES_PER_VALUE: usize = 4;

/// The values of every script that can be read.
pub(crate) fn values(tree: &Tree) -> Result<Vec<Value>> {
    let (mut values, mut count) = (Vec::new(), 0);
    for json in scripts(tree) {
        count += memchr::memchr3_iter(b',', b'{', b'[', json.as_bytes()).count();
        Limit::Nodes.check(count * NODES_PER_VALUE)?;
        values.extend(Deserializer::from_str(&json).into_iter::<Value>().map_while(Result::ok));
    }
    Ok(values)
}

/// All their objects as one JSON list, with keys and digits as the page has them.
pub(crate) fn as_list(tree: &Tree) -> Option<String> {
    let mut items = Vec::new();
    for json in scripts(tree) {
        for value in Deserializer::from_str(&json).into_iter::<&RawValue>().map_while(Result::ok) {
            let value = value.get();
            let inside = value.strip_prefix('[').and_then(|list| list.strip_suffix(']'));
            let item = inside.unwrap_or(value);
            items.extend(item.starts_with('{').then(|| item.to_owned()));
        }
    }
    (!items.is_empty()).then(|| format!("[{}]", items.join(",")))
}

fn scripts(tree: &Tree) -> impl Iterator<Item = String> {
    let is_linked_data = |kind: &str| {
        kind.split(';').next().unwrap_or(kind).trim().eq_ignore_ascii_case("application/ld+json")
    };
    tree.elements(NodeId::ROOT)
        .filter(|(_, tag)| tag.is_html(&local_name!("script")))
        .filter(move |(_, tag)| tree.attribute(tag, "type").is_some_and(is_linked_data))
        .map(|(id, _)| repaired(&inner_text(tree, id)))
}

/// Drops white space, comments, CDATA marks and stray commas, and escapes what a string may not
/// hold. Valid JSON keeps its meaning.
fn repaired(source: &str) -> String {
    const MARKS: [&str; 5] = ["<![CDATA[", "]]>", "<!--", "-->", ";"];
    let (mut json, mut rest) = (String::with_capacity(source.len()), source);
    while let Some(next) = rest.chars().next() {
        if let Some(after) = MARKS.iter().find_map(|mark| rest.strip_prefix(mark)) {
            rest = after;
        } else if let Some(comment) = rest.strip_prefix("//") {
            rest = comment.split_once('\n').unwrap_or_default().1;
        } else if let Some(comment) = rest.strip_prefix("/*") {
            rest = comment.split_once("*/").unwrap_or_default().1;
        } else {
            rest = &rest[next.len_utf8()..];
            if matches!(next, '}' | ']' | ',') && json.ends_with(',') {
                json.pop();
            }
            match next {
                '"' => rest = copy_string(rest, &mut json),
                _ if next.is_whitespace() => {}
                _ => json.push(next),
            }
        }
    }
    json
}

/// Starts after the opening quote, and gives what follows the closing one.
fn copy_string<'a>(mut rest: &'a str, json: &mut String) -> &'a str {
    json.push('"');
    while let Some(at) = rest.bytes().position(|byte| matches!(byte, b'"' | b'\\' | ..b' ')) {
        json.push_str(&rest[..at]);
        let taken = match rest.as_bytes()[at..] {
            [b'"', ..] => {
                json.push('"');
                return &rest[at + 1..];
            }
            [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't' | b'u', ..] => {
                json.push_str(&rest[at..at + 2]);
                2
            }
            [b'\\', b'\'', ..] => 1,
            _ => {
                json.push_str(&format!("\\u{:04x}", rest.as_bytes()[at]));
                1
            }
        };
        rest = &rest[at + taken..];
    }
    ""
}
