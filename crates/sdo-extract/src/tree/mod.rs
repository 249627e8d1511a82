//! A document's tree, in three allocations: nodes, attributes, and one pool for all their text.

mod build;

use std::collections::BTreeSet;
use std::iter::successors;
use std::num::NonZeroU32;
use std::ops::Range;

use html5ever::LocalName;

/// A node's place in its tree, counted from 1. Places do not follow document order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct NodeId(NonZeroU32);

/// A stretch of the pool, or of the attributes. The limits keep both far below 4 GiB.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Span {
    pub(crate) start: u32,
    pub(crate) end: u32,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Attribute {
    pub(crate) name: Span,
    pub(crate) value: Span,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Language {
    Html,
    Svg,
    MathMl,
    Xml,
}

#[derive(Debug)]
pub(crate) struct Tag {
    /// As the page writes it, with any prefix. HTML's names are in lower case.
    pub(crate) name: LocalName,
    pub(crate) language: Language,
    /// A name may come twice. The first counts.
    pub(crate) attributes: Span,
}

#[derive(Debug)]
pub(crate) enum Content {
    /// The document, or what a `<template>` holds.
    Root,
    Element(Tag),
    /// Two of these may be neighbours.
    Text(Span),
    Comment(Span),
}

#[derive(Debug)]
pub(crate) struct Node {
    pub(crate) content: Content,
    pub(crate) parent: Option<NodeId>,
    pub(crate) previous: Option<NodeId>,
    pub(crate) next: Option<NodeId>,
    pub(crate) first_child: Option<NodeId>,
    pub(crate) last_child: Option<NodeId>,
}

#[derive(Debug)]
pub(crate) struct Tree {
    nodes: Vec<Node>,
    pub(crate) attributes: Vec<Attribute>,
    /// Bytes, since a tokenizer may hand over half a character. Each span is whole UTF-8.
    pub(crate) pool: Vec<u8>,
    /// The XML element names that have no prefix, in lower case.
    pub(crate) bare_names: BTreeSet<String>,
}

impl NodeId {
    pub(crate) const ROOT: NodeId = NodeId(NonZeroU32::MIN);

    /// A `<template>`'s content is made right after it, and has no parent.
    pub(crate) fn template_content(self) -> NodeId {
        NodeId(self.0.saturating_add(1))
    }
}

impl Span {
    pub(crate) fn new(start: usize, end: usize) -> Self {
        Span { start: start as u32, end: end as u32 }
    }

    pub(crate) fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl Tag {
    pub(crate) fn is_html(&self, name: &LocalName) -> bool {
        self.name == *name && self.language == Language::Html
    }
}

impl Tree {
    pub(crate) fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.0.get() as usize - 1]
    }

    pub(crate) fn tag(&self, id: NodeId) -> Option<&Tag> {
        match &self.node(id).content {
            Content::Element(tag) => Some(tag),
            _ => None,
        }
    }

    /// Nodes and attributes.
    pub(crate) fn size(&self) -> usize {
        self.nodes.len() + self.attributes.len()
    }

    pub(crate) fn str(&self, span: Span) -> &str {
        str::from_utf8(&self.pool[span.range()]).unwrap_or_default()
    }

    pub(crate) fn attributes(&self, tag: &Tag) -> impl Iterator<Item = (&str, &str)> {
        let attributes = self.attributes[tag.attributes.range()].iter();
        attributes.map(|attribute| (self.str(attribute.name), self.str(attribute.value)))
    }

    /// The name may be in any case.
    pub(crate) fn attribute(&self, tag: &Tag, name: &str) -> Option<&str> {
        self.attribute_bytes(tag, name).map(|value| str::from_utf8(value).unwrap_or_default())
    }

    #[inline]
    pub(crate) fn attribute_bytes(&self, tag: &Tag, name: &str) -> Option<&[u8]> {
        let mut attributes = self.attributes[tag.attributes.range()].iter();
        let found =
            attributes.find(|it| self.pool[it.name.range()].eq_ignore_ascii_case(name.as_bytes()));
        found.map(|attribute| &self.pool[attribute.value.range()])
    }

    pub(crate) fn children(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        successors(self.node(id).first_child, |&child| self.node(child).next)
    }

    pub(crate) fn child_elements(&self, id: NodeId) -> impl Iterator<Item = (NodeId, &Tag)> {
        self.children(id).filter_map(|child| Some((child, self.tag(child)?)))
    }

    /// The elements below `top`, in document order.
    pub(crate) fn elements(&self, top: NodeId) -> impl Iterator<Item = (NodeId, &Tag)> {
        let following = move |id: &NodeId| {
            let mut id = *id;
            if let Some(child) = self.node(id).first_child {
                return Some(child);
            }
            loop {
                match self.node(id) {
                    Node { next: Some(next), .. } => return Some(*next),
                    Node { parent, .. } => id = parent.filter(|&parent| parent != top)?,
                }
            }
        };
        successors(self.node(top).first_child, following).filter_map(|id| Some((id, self.tag(id)?)))
    }

    /// Visits `top` and all below it, without recursion.
    pub(crate) fn walk(&self, top: NodeId) -> Walk<'_> {
        Walk { tree: self, top, next: Some(Edge::Open(top)) }
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Edge {
    Open(NodeId),
    Close(NodeId),
}

pub(crate) struct Walk<'a> {
    tree: &'a Tree,
    top: NodeId,
    next: Option<Edge>,
}

impl Walk<'_> {
    /// Goes on after the node that has just opened, without its children or its `Close`.
    pub(crate) fn pass_over(&mut self, id: NodeId) {
        let node = self.tree.node(id);
        let after = node.next.map(Edge::Open).or(node.parent.map(Edge::Close));
        self.next = after.filter(|_| id != self.top);
    }
}

impl Iterator for Walk<'_> {
    type Item = Edge;

    fn next(&mut self) -> Option<Edge> {
        let edge = self.next?;
        match edge {
            Edge::Open(id) => {
                self.next = Some(self.tree.node(id).first_child.map_or(Edge::Close(id), Edge::Open))
            }
            Edge::Close(id) => self.pass_over(id),
        }
        Some(edge)
    }
}
