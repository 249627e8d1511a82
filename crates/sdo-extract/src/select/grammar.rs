//! The types and pseudo-classes that the `selectors` crate leaves to its user.

use std::fmt;

use cssparser::{CowRcStr, ParseError, ToCss};
use html5ever::LocalName;
use precomputed_hash::PrecomputedHash;
use selectors::parser::{self, ParseRelative, SelectorList, SelectorParseErrorKind};

use crate::text::collapsed;

/// The name of [`PseudoClass::From`].
pub(super) const FROM: &str = "-sdo-from";

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Grammar;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Name(pub(super) LocalName);

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Text(String);

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum PseudoClass {
    /// The element's text holds this.
    Contains(String),
    /// The element, or an earlier sibling, matches.
    From(Box<SelectorList<Grammar>>),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum PseudoElement {}

impl parser::SelectorImpl for Grammar {
    type ExtraMatchingData<'a> = ();
    type AttrValue = Text;
    type Identifier = Name;
    type LocalName = Name;
    type NamespaceUrl = Name;
    type NamespacePrefix = Name;
    type BorrowedNamespaceUrl = Name;
    type BorrowedLocalName = Name;
    type NonTSPseudoClass = PseudoClass;
    type PseudoElement = PseudoElement;
}

impl<'i> parser::Parser<'i> for Grammar {
    type Impl = Grammar;
    type Error = SelectorParseErrorKind;

    fn parse_is_and_where(&self) -> bool {
        true
    }

    fn parse_has(&self) -> bool {
        true
    }

    fn parse_nth_child_of(&self) -> bool {
        true
    }

    /// A mistake inside `:is()` is an error, and not a selector that never matches.
    fn allow_forgiving_selectors(&self) -> bool {
        false
    }

    fn parse_non_ts_functional_pseudo_class(
        &self,
        name: CowRcStr<'i>,
        input: &mut cssparser::Parser<'i>,
        _: bool,
    ) -> Result<PseudoClass, ParseError<Self::Error>> {
        if &*name == FROM {
            return Ok(PseudoClass::From(
                SelectorList::parse(self, input, ParseRelative::No)?.into(),
            ));
        }
        if !name.eq_ignore_ascii_case("contains") {
            return Err(ParseError::custom(
                SelectorParseErrorKind::UnsupportedPseudoClassOrElement,
            ));
        }
        let start = input.position();
        let quoted = input.try_parse(|input| input.expect_string_cloned());
        let text = quoted.map(|text| spaced(&text)).unwrap_or_else(|_| {
            while input.next().is_ok() {}
            spaced(&collapsed(input.slice_from(start)))
        });
        Ok(PseudoClass::Contains(text))
    }
}

/// Every run of white space as one space, since nobody types the page's line breaks or `&nbsp;`.
pub(super) fn spaced(text: &str) -> String {
    let mut spaced = String::with_capacity(text.len());
    for c in text.chars() {
        match c.is_whitespace() {
            true if spaced.ends_with(' ') => {}
            true => spaced.push(' '),
            false => spaced.push(c),
        }
    }
    spaced
}

impl parser::NonTSPseudoClass for PseudoClass {
    fn is_active_or_hover(&self) -> bool {
        false
    }

    fn is_user_action_state(&self) -> bool {
        false
    }
}

impl parser::PseudoElement for PseudoElement {}

impl From<&str> for Name {
    fn from(name: &str) -> Self {
        Name(name.into())
    }
}

impl PrecomputedHash for Name {
    fn precomputed_hash(&self) -> u32 {
        self.0.precomputed_hash()
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Text(text.into())
    }
}

impl AsRef<str> for Text {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl ToCss for Name {
    fn to_css<W: fmt::Write>(&self, to: &mut W) -> fmt::Result {
        cssparser::serialize_identifier(&self.0, to)
    }
}

impl ToCss for Text {
    fn to_css<W: fmt::Write>(&self, to: &mut W) -> fmt::Result {
        cssparser::serialize_string(&self.0, to)
    }
}

impl ToCss for PseudoClass {
    fn to_css<W: fmt::Write>(&self, to: &mut W) -> fmt::Result {
        match self {
            PseudoClass::Contains(text) => write!(to, ":contains({text:?})"),
            PseudoClass::From(list) => write!(to, ":{FROM}({})", list.to_css_string()),
        }
    }
}

impl ToCss for PseudoElement {
    fn to_css<W: fmt::Write>(&self, _: &mut W) -> fmt::Result {
        match *self {}
    }
}
