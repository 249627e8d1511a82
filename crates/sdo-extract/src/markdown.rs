//! Markdown, and the copy of a tree that `dom_query` and `dom_smoothie` work on.

use dom_query::NodeData;
use html5ever::{Attribute, QualName, ns};

use crate::markup::qualified_name;
use crate::text::{is_set_apart, is_unseen};
use crate::tree::{Content, Edge, Language, NodeId, Tag, Tree};
use crate::{Document, Limit, Result};

/// Those libraries recurse, and go over a subtree once for each level above it. Elements that are
/// deeper than this give their content to their parent.
const DEEPEST: usize = 96;

/// What one of their visits to a node costs, in the steps of a selector.
const STEPS_PER_NODE: usize = 16;

/// Where an image that loads late keeps its real URL.
const LAZY_SOURCES: [&str; 3] = ["data-src", "data-lazy-src", "data-original"];

/// The attributes that either library reads.
const READ: &str = "alt aria-hidden aria-modal class colspan content data-lang data-language \
    href id itemprop name property rel role rowspan src srcset start style summary title type value";

/// The blocks that the Markdown writer would take for running text.
const UNKNOWN_BLOCKS: &str = "address, article, aside, dd, details, dl, dt, fieldset, figcaption, \
    figure, footer, form, header, legend, main, nav, option, section, summary";

/// Stands in for a URL's `&`, which the writer would spell `&amp;`. No text has this noncharacter.
const AMPERSAND: &str = "\u{fdd0}";

impl Document {
    /// All that a reader sees of the page, as Markdown with absolute links. A page that is text or
    /// Markdown already is given as it is.
    pub fn markdown(&self) -> Result<String> {
        if let Some(text) = &self.plain {
            return Ok(text.trim().into());
        }
        let is_kept = |_, tag: &Tag| !is_unseen(&self.tree, tag);
        let link = |link: &str| self.absolute(link).map(String::from);
        Ok(write(&copy(&self.tree, is_kept, link)?))
    }
}

pub(crate) fn write(page: &dom_query::Document) -> String {
    page.select(UNKNOWN_BLOCKS).rename("div");
    page.select("[title='']").remove_attr("title");
    for name in ["href", "src"] {
        for element in page.select(&format!("[{name}*='&']")).nodes() {
            element.set_attr(name, &element.attr_or(name, "").replace('&', AMPERSAND));
        }
    }
    page.md(Some(&[])).trim().replace(AMPERSAND, "&")
}

/// Copies the elements that are kept, with their links as `resolve` gives them.
pub(crate) fn copy(
    tree: &Tree,
    mut is_kept: impl FnMut(NodeId, &Tag) -> bool,
    resolve: impl Fn(&str) -> Option<String>,
) -> Result<dom_query::Document> {
    let copy = dom_query::Document::default();
    let (mut open, mut walk, mut steps) = (vec![copy.root().id], tree.walk(NodeId::ROOT), 0);
    while let Some(edge) = walk.next() {
        let (Edge::Open(id) | Edge::Close(id)) = edge;
        let parent = open[open.len() - 1];
        // Inside a link or an uneven table, the writer runs blocks and cells together.
        if tree.tag(id).is_some_and(is_set_apart) {
            let outer = open.iter().rev().nth(matches!(edge, Edge::Close(_)).into());
            let space = NodeData::Text { contents: " ".into() };
            copy.tree.append_child_data_of(outer.unwrap_or(&parent), space);
        }
        match (&tree.node(id).content, edge) {
            (Content::Text(text), Edge::Open(_)) => {
                steps += open.len() * (STEPS_PER_NODE + text.range().len() / 4);
                let contents = tree.str(*text).into();
                copy.tree.append_child_data_of(&parent, NodeData::Text { contents });
            }
            (Content::Element(tag), Edge::Open(_)) if !is_kept(id, tag) => walk.pass_over(id),
            (Content::Element(_), Edge::Open(_)) if open.len() > DEEPEST => open.push(parent),
            (Content::Element(tag), Edge::Open(_)) => {
                let attributes = attributes(tree, tag, &resolve);
                let bytes: usize = attributes.iter().map(|it| it.value.len()).sum();
                steps += open.len() * STEPS_PER_NODE + bytes + tag.attributes.range().len();
                let name = match tag.language {
                    Language::Xml => QualName::new(None, ns!(html), "div".into()),
                    _ => qualified_name(tag),
                };
                let element = dom_query::Element::new(name, attributes, None, false);
                let element = copy.tree.create_node(NodeData::Element(element));
                copy.tree.append_child_of(&parent, &element);
                open.push(element);
            }
            (Content::Element(_), Edge::Close(_)) => drop(open.pop()),
            _ => {}
        }
        Limit::Steps.check(steps)?;
    }
    Ok(copy)
}

fn attributes(tree: &Tree, tag: &Tag, resolve: impl Fn(&str) -> Option<String>) -> Vec<Attribute> {
    let mut copied: Vec<Attribute> = Vec::new();
    let lazy = LAZY_SOURCES.iter().filter(|_| &*tag.name == "img");
    let lazy = lazy.filter_map(|name| Some(("src", tree.attribute(tag, name)?)));
    for (name, value) in lazy.chain(tree.attributes(tag)) {
        // An image that is inside the page would bury the text around it.
        if name == "src" && value.starts_with("data:") {
            continue;
        }
        if !READ.split(' ').any(|read| read == name)
            || copied.iter().any(|it| *it.name.local == *name)
        {
            continue;
        }
        let value = match name {
            "href" | "src" => resolve(value).as_deref().unwrap_or(value).into(),
            _ => value.into(),
        };
        copied.push(Attribute { name: QualName::new(None, ns!(), name.into()), value });
    }
    copied
}
