//! Where in a page's source a match could begin, told without parsing it. The answers may name
//! places that hold no match, but never leave one out.

use memchr::{memchr, memchr_iter, memchr2_iter};
use selectors::parser::{Component, Selector};

use super::Css;
use super::grammar::Grammar;

/// Elements that the parser can make with no start tag of that name.
const IMPLIED: [&str; 9] = ["html", "head", "body", "colgroup", "tbody", "tr", "p", "br", "img"];

/// A longer value counts as a witness unread, which keeps the search linear.
const LONGEST_VALUE: usize = 1024;

/// What the start tag of every match must show.
#[derive(Debug)]
pub(crate) enum Witness<'a> {
    Nothing,
    Tag(&'a str),
    Attribute { name: &'a str, holding: &'a str },
}

impl Css {
    /// One for each selector of the list, unless a match can depend on what follows it.
    pub(crate) fn witnesses(&self) -> Option<Vec<Witness<'_>>> {
        let witness = |selector| looks_only_back(selector).then(|| Witness::of(selector));
        self.0.iter().map(|complex| witness(&complex.selector)).collect()
    }
}

fn looks_only_back(selector: &Selector<Grammar>) -> bool {
    selector.iter_raw_match_order().all(|component| match component {
        Component::Nth(nth) => !nth.ty.is_from_end() && !nth.ty.is_only(),
        Component::Negation(list) | Component::Is(list) | Component::Where(list) => {
            list.slice().iter().all(looks_only_back)
        }
        Component::Combinator(_)
        | Component::ExplicitUniversalType
        | Component::LocalName(_)
        | Component::ID(_)
        | Component::Class(_)
        | Component::AttributeInNoNamespaceExists { .. }
        | Component::AttributeInNoNamespace { .. } => true,
        _ => false,
    })
}

impl<'a> Witness<'a> {
    fn of(selector: &'a Selector<Grammar>) -> Self {
        let mut witness = Witness::Nothing;
        for component in selector.iter() {
            let (name, holding) = match component {
                Component::ID(id) => ("id", &*id.0),
                Component::Class(class) => ("class", &*class.0),
                Component::AttributeInNoNamespace { local_name, value, .. } => {
                    (&*local_name.0, value.as_ref())
                }
                Component::LocalName(name) if !IMPLIED.contains(&&*name.lower_name.0) => {
                    witness = Witness::Tag(&name.lower_name.0);
                    continue;
                }
                _ => continue,
            };
            // An empty value needs no `=`.
            if !holding.is_empty() {
                return Witness::Attribute { name, holding };
            }
        }
        witness
    }

    /// The first place in `source`, which must begin between tags and hold no NUL.
    pub(crate) fn find(&self, source: &[u8]) -> Option<usize> {
        match *self {
            Witness::Nothing => Some(0),
            Witness::Tag(name) => find_tag(source, &[name]),
            Witness::Attribute { name, holding } => memchr_iter(b'=', source).find(|&at| {
                let before = source[..at].trim_ascii_end();
                let start = before.len().saturating_sub(name.len());
                begins_with(&before[start..], name) && may_hold(&source[at + 1..], holding)
            }),
        }
    }
}

/// The first `<` that one of `names` follows.
pub(crate) fn find_tag(source: &[u8], names: &[&str]) -> Option<usize> {
    memchr_iter(b'<', source).find(|&at| names.iter().any(|it| begins_with(&source[at + 1..], it)))
}

/// Whether the attribute value at the start of `source` may hold `text`, which is not empty.
fn may_hold(source: &[u8], text: &str) -> bool {
    let source = source[..source.len().min(LONGEST_VALUE)].trim_ascii_start();
    let end = match source {
        [quote @ (b'"' | b'\''), rest @ ..] => memchr(*quote, rest).map(|end| end + 1),
        _ => source.iter().position(|&byte| byte.is_ascii_whitespace() || byte == b'>'),
    };
    let Some(value) = end.map(|end| &source[..end]) else { return true };
    let first = text.as_bytes()[0];
    // A character reference could stand for any part of the text.
    memchr(b'&', value).is_some()
        || memchr2_iter(first.to_ascii_lowercase(), first.to_ascii_uppercase(), value)
            .any(|at| begins_with(&value[at..], text))
}

#[inline]
fn begins_with(source: &[u8], text: &str) -> bool {
    source.len() >= text.len()
        && source.iter().zip(text.bytes()).all(|(a, b)| a.eq_ignore_ascii_case(&b))
}
