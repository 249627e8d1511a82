//! Just enough of HTML's syntax to tell text from markup, in one pass and with no allocation.

use memchr::{memchr, memchr2, memmem};

/// The elements whose content is not markup.
const RAW_ELEMENTS: [&str; 4] = ["script", "style", "title", "textarea"];

pub(super) enum Token<'a> {
    Text(&'a [u8]),
    Open(Tag<'a>),
    Close(Tag<'a>),
    /// One of [`RAW_ELEMENTS`], with its content.
    Raw(Tag<'a>, &'a [u8]),
}

#[derive(Clone, Copy)]
pub(super) struct Tag<'a> {
    pub(super) name: &'a [u8],
    attributes: &'a [u8],
}

impl<'a> Tag<'a> {
    pub(super) fn is(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name.as_bytes())
    }

    pub(super) fn is_any(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.is(name))
    }

    /// Whether this is a script that a browser runs, and not a block of data or a template.
    pub(super) fn is_program(&self) -> bool {
        let kind = self.attribute("type").unwrap_or_default().to_ascii_lowercase();
        self.is("script") && (kind.is_empty() || kind == b"module" || kind.ends_with(b"script"))
    }

    pub(super) fn is_self_closing(&self) -> bool {
        self.attributes.ends_with(b"/")
    }

    pub(super) fn attribute(&self, wanted: &str) -> Option<&'a [u8]> {
        let mut rest = self.attributes;
        while !rest.is_empty() {
            let (name, after) = split_at_first(rest, |byte| byte == b'=' || ends_name(byte));
            let value = after.trim_ascii_start().strip_prefix(b"=").map(<[u8]>::trim_ascii_start);
            let (value, after) = match value {
                Some([quote @ (b'"' | b'\''), quoted @ ..]) => {
                    split_at_first(quoted, |byte| byte == *quote)
                }
                Some(bare) => split_at_first(bare, |byte| byte.is_ascii_whitespace()),
                None => (&[][..], after.trim_ascii_start()),
            };
            if name.eq_ignore_ascii_case(wanted.as_bytes()) {
                return Some(value);
            }
            rest = match after {
                [b'"' | b'\'' | b'/' | b'>', later @ ..] => later,
                _ => after,
            };
        }
        None
    }
}

pub(super) struct Tokens<'a>(&'a [u8]);

impl<'a> Tokens<'a> {
    pub(super) fn new(html: &'a [u8]) -> Self {
        Tokens(html.strip_prefix(b"\xef\xbb\xbf").unwrap_or(html))
    }

    /// The input up to `end`, after which `skip` more bytes are dropped. With no end, it is all.
    fn take(&mut self, end: Option<usize>, skip: usize) -> &'a [u8] {
        let (taken, rest) = self.0.split_at(end.unwrap_or(self.0.len()));
        self.0 = rest.get(skip..).unwrap_or_default();
        taken
    }

    /// Reads a tag from its name on.
    fn tag(&mut self, from: &'a [u8]) -> Tag<'a> {
        let (name, rest) = split_at_first(from, ends_name);
        self.0 = rest;
        Tag { name, attributes: self.take(end_of_tag(rest), 1) }
    }

    /// Reads the content of a raw element, and its end tag.
    fn content(&mut self, name: &[u8]) -> &'a [u8] {
        let closes = |at: &usize| {
            self.0[at + 2..].get(..name.len()).is_some_and(|found| found.eq_ignore_ascii_case(name))
        };
        let content = self.take(memmem::find_iter(self.0, b"</").find(closes), 0);
        self.take(memchr(b'>', self.0), 1);
        content
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        loop {
            let all = self.0;
            match all {
                [] => return None,
                [b'<', b'!', b'-', b'-', ..] => self.take(memmem::find(all, b"-->"), 3),
                [b'<', b'!' | b'?', ..] => self.take(memchr(b'>', all), 1),
                [b'<', b'/', rest @ ..] => return Some(Token::Close(self.tag(rest))),
                [b'<', b'a'..=b'z' | b'A'..=b'Z', ..] => {
                    let tag = self.tag(&all[1..]);
                    // Inside an SVG, `<title/>` and `<style/>` are whole elements.
                    let is_raw =
                        tag.is_any(&RAW_ELEMENTS) && (tag.is("script") || !tag.is_self_closing());
                    return Some(if is_raw {
                        Token::Raw(tag, self.content(tag.name))
                    } else {
                        Token::Open(tag)
                    });
                }
                [_, rest @ ..] => {
                    return Some(Token::Text(self.take(memchr(b'<', rest).map(|at| at + 1), 0)));
                }
            };
        }
    }
}

/// Where the `>` is that no quoted value holds.
fn end_of_tag(attributes: &[u8]) -> Option<usize> {
    let mut at = 0;
    loop {
        at += memchr2(b'>', b'=', &attributes[at..])?;
        if attributes[at] == b'>' {
            return Some(at);
        }
        let value = attributes[at + 1..].trim_ascii_start();
        at = attributes.len() - value.len();
        if let [quote @ (b'"' | b'\''), quoted @ ..] = value {
            at += memchr(*quote, quoted)? + 2;
        }
    }
}

fn ends_name(byte: u8) -> bool {
    byte.is_ascii_whitespace() || matches!(byte, b'/' | b'>')
}

fn split_at_first(bytes: &[u8], ends: impl Fn(u8) -> bool) -> (&[u8], &[u8]) {
    bytes.split_at(bytes.iter().position(|&byte| ends(byte)).unwrap_or(bytes.len()))
}
