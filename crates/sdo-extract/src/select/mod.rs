//! CSS selection, on Servo's `selectors` crate.

mod grammar;
mod matching;
mod syntax;
mod witness;

use std::fmt;
use std::str::FromStr;

pub(crate) use self::matching::Search;
pub(crate) use self::syntax::Css;
pub(crate) use self::witness::{Witness, find_tag};
use crate::{Error, Result};

/// A CSS selector. It picks each match's text, or with `@name` after it an attribute, or with
/// `@abs:name` an attribute as an absolute URL.
#[derive(Clone)]
pub struct Selector {
    source: String,
    pub(crate) css: Css,
    pub(crate) pick: Pick,
}

#[derive(Debug, Clone)]
pub(crate) enum Pick {
    Text,
    Attribute(String),
    Link(String),
}

impl FromStr for Selector {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // An `@` inside `[href^="mailto:a@b"]`, or an escaped one, belongs to the CSS.
        let is_name = |name: &str| {
            !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-_:.".contains(c))
        };
        let (css, pick) = match text.rsplit_once('@').map(|(css, name)| (css, name.trim())) {
            Some((css, name)) if is_name(name) && !css.ends_with('\\') => {
                match name.strip_prefix("abs:") {
                    Some("") => (text, Pick::Text),
                    Some(name) => (css, Pick::Link(name.into())),
                    None => (css, Pick::Attribute(name.into())),
                }
            }
            _ => (text, Pick::Text),
        };
        let css = Css::parse(css).ok_or_else(|| {
            let problem = "is not a CSS selector, or uses one that is not supported";
            Error::Syntax(format!("{text:?} {problem}{}", hint(text)))
        })?;
        Ok(Selector { source: text.trim().into(), css, pick })
    }
}

/// For the habits that people bring from other scrapers.
fn hint(text: &str) -> &'static str {
    if text.contains("::text") {
        "; leave out ::text, since text is the default"
    } else if text.contains("::attr") {
        "; write an attribute as a@href"
    } else if text.trim_start().starts_with('/') {
        "; XPath is not understood"
    } else {
        ""
    }
}

/// As it was written.
impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.source)
    }
}

impl fmt::Debug for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Selector").field(&self.source).finish()
    }
}
