//! A parsed page.

use std::collections::BTreeSet;
use std::fmt;

use html5ever::local_name;
use url::Url;

use crate::address::{Address, is_web};
use crate::parse::{self, Parsed};
use crate::select::{Css, Pick, Search};
use crate::tree::{NodeId, Tag, Tree};
use crate::{Element, Error, Result, Selector};

/// A page of HTML or XML, parsed once.
pub struct Document {
    pub(crate) tree: Tree,
    pub(crate) address: Address,
    /// The source, if it is text and not markup.
    pub(crate) plain: Option<String>,
    error: Option<Error>,
}

impl Document {
    /// Reads a body as a browser would, given its `Content-Type` and its URL after redirects.
    /// Feeds and sitemaps are read as XML, and gzip is unpacked first. An image or a PDF gives an
    /// empty document.
    ///
    /// Fails if the page is past a [`Limit`](crate::Limit), or is damaged gzip or XML.
    pub fn new(body: &[u8], content_type: Option<&str>, url: Option<&str>) -> Result<Self> {
        let document = Self::lossy(body, content_type, url);
        document.error.clone().map_or(Ok(document), Err)
    }

    /// Like [`new`](Self::new), but keeps what came before an [`error`](Self::error).
    pub fn lossy(body: &[u8], content_type: Option<&str>, url: Option<&str>) -> Self {
        Self::as_far_as(None, body, content_type, url)
    }

    /// With selectors, the document is good for nothing but their first matches.
    pub(crate) fn as_far_as(
        wanted: Option<&[&Css]>,
        body: &[u8],
        content_type: Option<&str>,
        url: Option<&str>,
    ) -> Self {
        Self::at(parse::bytes(body, content_type.unwrap_or_default(), wanted), url)
    }

    /// Like [`lossy`](Self::lossy), for text that is decoded already and has no URL.
    pub fn parse(text: &str) -> Self {
        Self::at(parse::text(text), None)
    }

    fn at(Parsed { tree, encoding, plain, error }: Parsed, url: Option<&str>) -> Self {
        Document { tree, address: Address::new(url, encoding), plain, error }
    }

    /// Why this holds only a part of the page, if it does.
    pub fn error(&self) -> Option<&Error> {
        self.error.as_ref()
    }

    /// The elements that match, in document order.
    pub fn select<'a>(
        &'a self,
        selector: &Selector,
    ) -> impl Iterator<Item = Element<'a>> + use<'a> {
        Element::root(self).select(selector)
    }

    /// The text, or the attribute, of the first element that matches.
    pub fn first(&self, selector: &Selector) -> Option<String> {
        Element::root(self).first(selector)
    }

    /// The text, or the attribute, of each element that matches.
    pub fn all(&self, selector: &Selector) -> Vec<String> {
        Element::root(self).all(selector)
    }

    /// A link made absolute, by the page's URL and its `<base>`.
    pub fn absolute(&self, link: &str) -> Option<Url> {
        self.address.resolve(&self.tree, link)
    }

    /// Where each `<a>` and `<area>` leads, in document order and without fragments. Only `http`
    /// and `https` count, and links that are written alike come once.
    pub fn links(&self) -> Vec<Url> {
        self.resolved(self.tree.elements(NodeId::ROOT).filter_map(|(_, tag)| self.anchor(tag)))
    }

    /// The [`links`](Self::links) at or inside the selector's matches. A match that has an `href`
    /// of its own, such as `link[rel=next]`, gives that. With `@name`, each match gives that
    /// attribute.
    pub fn links_in(&self, selector: &Selector) -> Result<Vec<Url>> {
        let (tree, search) = (&self.tree, Search::new(&self.tree));
        let (mut links, mut seen) = (Vec::new(), BTreeSet::new());
        for id in search.find(&selector.css, NodeId::ROOT) {
            let own = |name| tree.attribute(tree.tag(id)?, name);
            match &selector.pick {
                Pick::Attribute(name) | Pick::Link(name) => links.extend(own(name)),
                Pick::Text => {
                    links.extend(own("href"));
                    let inside = tree.elements(id).take_while(|&(id, _)| seen.insert(id));
                    links.extend(inside.filter_map(|(_, tag)| self.anchor(tag)));
                }
            }
        }
        search.check().map(|()| self.resolved(links.into_iter()))
    }

    fn anchor(&self, tag: &Tag) -> Option<&str> {
        matches!(tag.name, local_name!("a") | local_name!("area"))
            .then(|| self.tree.attribute(tag, "href"))?
    }

    fn resolved<'a>(&self, links: impl Iterator<Item = &'a str>) -> Vec<Url> {
        let mut seen = BTreeSet::new();
        links
            .map(|link| link.split_once('#').map_or(link, |(page, _)| page))
            .filter(|link| seen.insert(*link))
            .filter_map(|link| self.absolute(link))
            .filter(is_web)
            .collect()
    }

    /// What `pick` takes from one element.
    pub(crate) fn pick(&self, search: &Search<'_>, id: NodeId, pick: &Pick) -> Option<String> {
        let attribute = |name| self.tree.attribute(self.tree.tag(id)?, name).map(str::trim);
        let value: String = match pick {
            Pick::Text => return Some(search.text(id)),
            Pick::Attribute(name) => attribute(name)?.into(),
            Pick::Link(name) => self.absolute(attribute(name)?)?.into(),
        };
        search.spend(value.len());
        Some(value)
    }
}

/// Shows no content, in which a server may echo a token.
impl fmt::Debug for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Document").finish_non_exhaustive()
    }
}
