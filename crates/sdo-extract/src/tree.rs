//! A document's tree, in three allocations: nodes, attributes, and one pool for all their text.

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
    /// SVG or MathML inside HTML.
    Foreign,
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

/// While it is built, the pool is bytes, since a tokenizer may hand over half a character.
#[derive(Debug)]
pub(crate) struct Tree<Pool = String> {
    nodes: Vec<Node>,
    pub(crate) attributes: Vec<Attribute>,
    pub(crate) pool: Pool,
    /// The XML element names that have no prefix, in lower case.
    pub(crate) bare_names: BTreeSet<String>,
}

pub(crate) type Draft = Tree<Vec<u8>>;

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

impl<Pool> Tree<Pool> {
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
}

impl Draft {
    /// Has room for what is usual in a page of this many bytes.
    pub(crate) fn for_source(bytes: usize) -> Self {
        let mut draft = Tree {
            nodes: Vec::with_capacity(bytes / 64),
            attributes: Vec::with_capacity(bytes / 64),
            pool: Vec::with_capacity(bytes),
            bare_names: BTreeSet::new(),
        };
        draft.create(Content::Root);
        draft
    }

    pub(crate) fn finish(self) -> Tree {
        let Tree { nodes, attributes, pool, bare_names } = self;
        // All that goes in is text, so this cannot fail. With no pool, every span reads as empty.
        Tree { nodes, attributes, pool: String::from_utf8(pool).unwrap_or_default(), bare_names }
    }

    pub(crate) fn node_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id.0.get() as usize - 1]
    }

    pub(crate) fn store(&mut self, text: &str) -> Span {
        self.pool.extend_from_slice(text.as_bytes());
        Span::new(self.pool.len() - text.len(), self.pool.len())
    }

    pub(crate) fn store_attribute(&mut self, name: &str, value: &str) {
        let attribute = Attribute { name: self.store(name), value: self.store(value) };
        self.attributes.push(attribute);
    }

    pub(crate) fn create(&mut self, content: Content) -> NodeId {
        let id = NodeId(NonZeroU32::MIN.saturating_add(self.nodes.len() as u32));
        self.nodes.push(Node {
            content,
            parent: None,
            previous: None,
            next: None,
            first_child: None,
            last_child: None,
        });
        id
    }

    /// Moves `child` into `parent`, before `next` or else at the end.
    pub(crate) fn insert(&mut self, parent: NodeId, next: Option<NodeId>, child: NodeId) {
        self.detach(child);
        let previous = match next {
            Some(next) => self.node_mut(next).previous.replace(child),
            None => self.node_mut(parent).last_child.replace(child),
        };
        match previous {
            Some(previous) => self.node_mut(previous).next = Some(child),
            None => self.node_mut(parent).first_child = Some(child),
        }
        let node = self.node_mut(child);
        (node.parent, node.previous, node.next) = (Some(parent), previous, next);
    }

    pub(crate) fn append_text(&mut self, parent: NodeId, text: Span) {
        if let Some(last) = self.node(parent).last_child
            && let Content::Text(before) = &mut self.node_mut(last).content
            && before.end == text.start
        {
            before.end = text.end;
        } else if text.start < text.end {
            let child = self.create(Content::Text(text));
            self.insert(parent, None, child);
        }
    }

    pub(crate) fn detach(&mut self, id: NodeId) {
        let node = self.node_mut(id);
        let Some(parent) = node.parent.take() else { return };
        let (previous, next) = (node.previous.take(), node.next.take());
        match previous {
            Some(previous) => self.node_mut(previous).next = next,
            None => self.node_mut(parent).first_child = next,
        }
        match next {
            Some(next) => self.node_mut(next).previous = previous,
            None => self.node_mut(parent).last_child = previous,
        }
    }
}

impl Tree {
    pub(crate) fn str(&self, span: Span) -> &str {
        self.pool.get(span.range()).unwrap_or_default()
    }

    pub(crate) fn attributes(&self, tag: &Tag) -> impl Iterator<Item = (&str, &str)> {
        let attributes = self.attributes[tag.attributes.range()].iter();
        attributes.map(|attribute| (self.str(attribute.name), self.str(attribute.value)))
    }

    /// The name may be in any case.
    pub(crate) fn attribute(&self, tag: &Tag, name: &str) -> Option<&str> {
        let found = self.attributes[tag.attributes.range()].iter().find(|known| {
            (known.name.end - known.name.start) as usize == name.len()
                && self.str(known.name).eq_ignore_ascii_case(name)
        });
        found.map(|attribute| self.str(attribute.value))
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
