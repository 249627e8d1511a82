//! One element of a document.

use std::fmt;

use crate::markup::outer_html;
use crate::select::Search;
use crate::text::inner_text;
use crate::tree::NodeId;
use crate::{Document, Selector};

/// One element of a [`Document`].
#[derive(Clone, Copy)]
pub struct Element<'a> {
    document: &'a Document,
    id: NodeId,
}

impl<'a> Element<'a> {
    pub(crate) fn root(document: &'a Document) -> Self {
        Element { document, id: NodeId::ROOT }
    }

    /// What a reader sees: no scripts or styles, blocks on lines of their own, cells parted by
    /// tabs, white space collapsed. A script or style gives its own source.
    pub fn text(self) -> String {
        inner_text(&self.document.tree, self.id)
    }

    /// An attribute, named in any case.
    pub fn attribute(self, name: &str) -> Option<&'a str> {
        let tree = &self.document.tree;
        tree.attribute(tree.tag(self.id)?, name)
    }

    /// The element as HTML.
    pub fn html(self) -> String {
        outer_html(&self.document.tree, self.id)
    }

    /// The elements inside this one that match. `:scope` is this one.
    pub fn select(self, selector: &Selector) -> impl Iterator<Item = Element<'a>> + use<'a> {
        let search = Search::unlimited(&self.document.tree);
        let matches: Vec<_> = search.find(&selector.css, self.id).collect();
        matches.into_iter().map(move |id| Element { id, ..self })
    }

    /// The text, or the attribute, of the first element inside this one that matches.
    pub fn first(self, selector: &Selector) -> Option<String> {
        let search = Search::unlimited(&self.document.tree);
        let id = search.find(&selector.css, self.id).next()?;
        self.document.pick(&search, id, &selector.pick)
    }

    /// The text, or the attribute, of each element inside this one that matches.
    pub fn all(self, selector: &Selector) -> Vec<String> {
        let search = Search::unlimited(&self.document.tree);
        let matches = search.find(&selector.css, self.id);
        matches.filter_map(|id| self.document.pick(&search, id, &selector.pick)).collect()
    }
}

impl fmt::Debug for Element<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.document.tree.tag(self.id).map_or("", |tag| &tag.name);
        f.debug_tuple("Element").field(&name).finish()
    }
}
