//! CSS selection, on the `scraper` crate's HTML5 parser.
//!
//! ```
//! use sdo_proto::html::{Html, Selector};
//! let html = Html::parse("<h1> Kettle </h1><a href=/next>more</a>");
//! assert_eq!(html.first(&"h1".parse()?).as_deref(), Some("Kettle"));
//! assert_eq!(html.first(&"a@href".parse::<Selector>()?).as_deref(), Some("/next"));
//! # Ok::<(), sdo_proto::Error>(())
//! ```

mod depth;

use std::fmt;
use std::str::FromStr;

use crate::{Error, Result};

/// A parsed document.
pub struct Html(scraper::Html);

/// One element of a document.
#[derive(Debug, Clone, Copy)]
pub struct Element<'a>(scraper::ElementRef<'a>);

/// A CSS selector, optionally followed by `@attribute` to pick that in place of the text.
#[derive(Debug, Clone)]
pub struct Selector {
    css: scraper::Selector,
    attribute: Option<String>,
}

impl FromStr for Selector {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // An `@` inside `[href^="mailto:a@b"]`, or an escaped one, belongs to the CSS.
        let is_name = |name: &str| {
            !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-_:.".contains(c))
        };
        let (css, attribute) = match text.rsplit_once('@') {
            Some((css, name)) if is_name(name.trim()) && !css.ends_with('\\') => {
                (css, Some(name.trim().to_owned()))
            }
            _ => (text, None),
        };
        let css = scraper::Selector::parse(css).map_err(|_| {
            Error::invalid(format!(
                "{text:?} is not a CSS selector, or uses one that is not supported"
            ))
        })?;
        Ok(Selector { css, attribute })
    }
}

impl Html {
    /// Parses as a browser does, so this never fails. Elements nested over 512 deep are closed early.
    pub fn parse(text: &str) -> Self {
        Html(depth::parse(text))
    }

    /// The elements that match, in document order.
    pub fn select<'a>(&'a self, selector: &Selector) -> impl Iterator<Item = Element<'a>> {
        let root = self.0.root_element();
        selector
            .css
            .matches(&root)
            .then_some(root)
            .into_iter()
            .chain(root.select(&selector.css))
            .map(Element)
    }

    /// The trimmed text, or the attribute, of the first element that matches.
    pub fn first(&self, selector: &Selector) -> Option<String> {
        self.select(selector).next()?.value(selector)
    }

    /// The trimmed text, or the attribute, of each element that matches.
    pub fn all(&self, selector: &Selector) -> Vec<String> {
        self.select(selector).filter_map(|element| element.value(selector)).collect()
    }
}

impl fmt::Debug for Html {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Html").finish_non_exhaustive()
    }
}

impl<'a> Element<'a> {
    /// All the text inside, trimmed.
    pub fn text(self) -> String {
        self.0.text().collect::<String>().trim().to_owned()
    }

    /// An attribute, named in any case.
    pub fn attribute(self, name: &str) -> Option<&'a str> {
        self.0
            .value()
            .attrs()
            .find(|(known, _)| known.eq_ignore_ascii_case(name))
            .map(|(_, value)| value)
    }

    /// The element as HTML.
    pub fn html(self) -> String {
        self.0.html()
    }

    /// The elements inside this one that match.
    pub fn select(self, selector: &Selector) -> impl Iterator<Item = Element<'a>> {
        self.0.select(&selector.css).map(Element)
    }

    /// The trimmed text, or the attribute, of the first element inside this one that matches.
    pub fn first(self, selector: &Selector) -> Option<String> {
        self.select(selector).next()?.value(selector)
    }

    fn value(self, selector: &Selector) -> Option<String> {
        match &selector.attribute {
            Some(name) => self.attribute(name).map(|value| value.trim().to_owned()),
            None => Some(self.text()),
        }
    }
}
