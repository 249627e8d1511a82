//! Where in a page's source a match could be, told without parsing it. The answers may name
//! places that hold no match, but never leave one out.

use std::mem::replace;

use html5ever::LocalName;
use memchr::{memchr_iter, memchr2_iter, memrchr, memrchr2};
use selectors::parser::{Component, Selector};

use super::Css;
use super::grammar::Grammar;
use crate::tree::{Language, Tag, Tree};

/// Elements that the parser can make with no start tag of that name.
const IMPLIED: [&str; 9] = ["html", "head", "body", "colgroup", "tbody", "tr", "p", "br", "img"];

const MOST_NAMES: usize = 5;

/// What the start tag of every match must show.
#[derive(Debug)]
pub(crate) enum Witness<'a> {
    Nothing,
    Tag(&'a LocalName),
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
    pub(super) fn of(selector: &'a Selector<Grammar>) -> Self {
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

    /// Whether the element may be a match. This is far quicker than matching it.
    #[inline]
    pub(super) fn fits(&self, tree: &Tree, tag: &Tag) -> bool {
        match *self {
            Witness::Tag(name) if tag.language == Language::Html => tag.name == *name,
            Witness::Attribute { name, holding } => {
                tree.attribute_bytes(tag, name).is_some_and(|value| holds(value, holding))
            }
            _ => true,
        }
    }

    /// The first place in `source`, which must begin between tags and hold no NUL.
    pub(crate) fn find(&self, source: &[u8]) -> Option<usize> {
        match *self {
            Witness::Nothing => Some(0),
            Witness::Tag(name) => find_tag(source, &[&**name]),
            Witness::Attribute { name, holding } => find_in_value(source, name, holding),
        }
    }
}

/// The first `<` that one of `names` follows. There may be [`MOST_NAMES`] of them.
pub(crate) fn find_tag(source: &[u8], names: &[&str]) -> Option<usize> {
    let is_named = |at: usize| names.iter().any(|it| begins_with(&source[at + 1..], it));
    // Repeating the last name makes their number one that the compiler knows.
    let initial = |n: usize| names.get(n).or(names.last()).and_then(|it| it.bytes().next());
    let initials: [u8; MOST_NAMES] = std::array::from_fn(|n| folded(initial(n).unwrap_or(0)));
    let is_initial = |byte| initials.iter().fold(false, |any, &it| any | (it == folded(byte)));
    find_pair(source, 1, |first, second| (first == b'<') & is_initial(second), is_named)
}

/// The first place in a value of the attribute `name` where the longest word of `text` stands, or
/// where a character reference could spell a part of it.
fn find_in_value(source: &[u8], name: &str, text: &str) -> Option<usize> {
    // `&fjlig;` is the one name that stands for ASCII letters.
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() || "fFjJ".contains(c));
    let word = words.max_by_key(|word| word.len()).unwrap_or_default();
    let &[first, .., last] = word.as_bytes() else { return Some(0) };
    let in_value = || {
        let mut previous = 0;
        move |at| may_be_in_value(source, replace(&mut previous, at), at, name)
    };
    let (mut is_word_in_value, mut is_code_in_value) = (in_value(), in_value());
    let plain = find_pair(
        source,
        word.len() - 1,
        |start, end| (folded(start) == folded(first)) & (folded(end) == folded(last)),
        |at| begins_with(&source[at..], word) && is_word_in_value(at),
    );
    let coded = find_pair(
        &source[..plain.unwrap_or(source.len())],
        1,
        |first, second| (first == b'&') & (second == b'#'),
        |at| may_code_for(&source[at + 2..], word) && is_code_in_value(at),
    );
    coded.or(plain)
}

/// Whether a value of the attribute `name` may begin after `from` and last until `at`. Asking from
/// each place to the next keeps the search linear.
fn may_be_in_value(source: &[u8], from: usize, at: usize, name: &str) -> bool {
    let opens = |start: usize| {
        let Some(before) = source[..from + start].trim_ascii_end().strip_suffix(b"=") else {
            return false;
        };
        let before = before.trim_ascii_end();
        begins_with(&before[before.len().saturating_sub(name.len())..], name)
    };
    let between = &source[from..at];
    let unquoted = memrchr2(b' ', b'>', between).map_or(0, |border| border + 1);
    [b'"', b'\''].iter().any(|&quote| memrchr(quote, between).is_some_and(opens))
        || opens(unquoted)
        || memchr_iter(b'=', &between[unquoted..]).any(|sign| opens(unquoted + sign + 1))
}

/// Whether the number at the start of `source` may be the code of a character of `word`.
fn may_code_for(source: &[u8], word: &str) -> bool {
    let (radix, digits) = match source {
        [b'x' | b'X', digits @ ..] => (16, digits),
        _ => (10, source),
    };
    let digits = digits.iter().map_while(|&digit| char::from(digit).to_digit(radix));
    let code = digits.fold(0_u32, |code, digit| code.saturating_mul(radix).saturating_add(digit));
    u8::try_from(code).is_ok_and(|code| word.bytes().any(|it| it.eq_ignore_ascii_case(&code)))
}

/// The first place that `is_match` takes, of those whose byte passes `is_pair` with the one that is
/// `gap` later. Blocks are tested without a branch, which the compiler turns into SIMD.
#[inline]
fn find_pair(
    source: &[u8],
    gap: usize,
    is_pair: impl Fn(u8, u8) -> bool,
    mut is_match: impl FnMut(usize) -> bool,
) -> Option<usize> {
    const BLOCK: usize = 64;
    let seconds = source.get(gap..)?;
    let blocks = source.as_chunks::<BLOCK>().0.iter().zip(seconds.as_chunks::<BLOCK>().0);
    for (number, (firsts, seconds)) in blocks.enumerate() {
        let hits: [u8; BLOCK] = std::array::from_fn(|n| is_pair(firsts[n], seconds[n]).into());
        if hits.iter().fold(0, |any, hit| any | hit) != 0 {
            let mut places = memchr_iter(1, &hits).map(|place| number * BLOCK + place);
            if let Some(at) = places.find(|&at| is_match(at)) {
                return Some(at);
            }
        }
    }
    let mut tail = seconds.len() / BLOCK * BLOCK..seconds.len();
    tail.find(|&at| is_pair(source[at], seconds[at]) && is_match(at))
}

/// The same for both cases of a letter, and for some other pairs of bytes.
fn folded(byte: u8) -> u8 {
    byte | 0x20
}

/// In any case. `text` is not empty.
#[inline]
fn holds(value: &[u8], text: &str) -> bool {
    let first = text.as_bytes()[0];
    memchr2_iter(first.to_ascii_lowercase(), first.to_ascii_uppercase(), value)
        .any(|at| begins_with(&value[at..], text))
}

#[inline]
fn begins_with(source: &[u8], text: &str) -> bool {
    source.len() >= text.len()
        && source.iter().zip(text.bytes()).all(|(a, b)| a.eq_ignore_ascii_case(&b))
}
