//! A credential that is easy to spot, even in part, and the forms in which servers echo it.

use std::error::Error as _;

use sdo_proto::Error;
use url::form_urlencoded::byte_serialize;

use crate::Input;

/// Stands between any two other characters of a token, so that half a token is noticed too.
pub(crate) const MARK: &str = "QZXJ";

#[derive(Debug, Clone)]
pub(crate) struct Token(pub(crate) String);

impl Token {
    pub(crate) fn new(input: &mut Input<'_>) -> Self {
        let joint = |input: &mut Input<'_>| match input.number(0..=2) {
            0 => '7',
            1 => input.pick(b"/+=&\"\\'<>%*!~_").into(),
            _ => char::from(input.number(0x21..=0x7e) as u8),
        };
        let mut token = input.pick(&["", "sk_scr_", "/"]).to_owned() + MARK;
        for _ in 0..input.number(1..=4) {
            token.push(joint(input));
            token += MARK;
        }
        Token(token + input.pick(&["", "==", "\\"]))
    }

    /// The token as some server or library would write it.
    pub(crate) fn echo(&self, input: &mut Input<'_>) -> String {
        let (plain, in_query) = (self.0.as_str(), percent(&self.0, "-._~", false));
        let html = |quote, apostrophe| {
            let text = plain.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
            text.replace('"', quote).replace('\'', apostrophe)
        };
        match input.number(0..=12) {
            0 | 1 => plain.to_owned(),
            2 => in_query,
            3 => percent(plain, "-._~", true),
            4 => percent(&in_query, "-._~", false),
            5 => percent(plain, "-._~!*'()", false),
            6 => byte_serialize(plain.as_bytes()).collect(),
            7 => in_json(plain),
            // PHP, then Go.
            8 => in_json(plain).replace('/', "\\/"),
            9 => in_json(plain)
                .replace('&', "\\u0026")
                .replace('<', "\\u003c")
                .replace('>', "\\u003e"),
            // Go, Python, then PHP.
            10 => html("&#34;", "&#39;"),
            11 => html("&quot;", "&#x27;"),
            _ => html("&quot;", "&#039;"),
        }
    }

    /// Up to `most` pieces, of which some are echoes and the rest are `words` or any text.
    pub(crate) fn amid(
        &self,
        input: &mut Input<'_>,
        most: usize,
        words: &[&'static str],
    ) -> String {
        let piece = |input: &mut Input<'_>| match input.one_in(3) {
            true => self.echo(input),
            false => unmarked(input.text(2, words)),
        };
        input.several(most, piece).concat()
    }
}

/// A fuzzer soon learns to write the mark itself.
pub(crate) fn unmarked(text: String) -> String {
    text.replace(['Q', 'Z', 'X', 'J'], "w")
}

pub(crate) fn in_json(text: &str) -> String {
    let quoted = serde_json::Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

#[track_caller]
pub(crate) fn assert_unshown(text: &str) {
    assert!(!text.contains(MARK), "a credential shows in: {text}");
}

/// Looks at all the text that an error gives out.
#[track_caller]
pub(crate) fn assert_hidden(error: &Error) {
    let fields = (error.message(), error.code(), error.body());
    let lists = (error.possible_causes(), error.job_ids());
    assert_unshown(&format!("{error} {error:#?} {fields:?} {lists:?}"));
    for cause in std::iter::successors(error.source(), |&cause| cause.source()) {
        assert_unshown(&format!("{cause} {cause:?}"));
    }
}

fn percent(text: &str, kept: &str, lower_hex: bool) -> String {
    let escape = |c: char| match c {
        _ if c.is_ascii_alphanumeric() || kept.contains(c) => c.to_string(),
        _ if lower_hex => format!("%{:02x}", c as u8),
        _ => format!("%{:02X}", c as u8),
    };
    text.chars().map(escape).collect()
}
