//! Adding, moving and removing nodes.

use std::collections::BTreeSet;
use std::num::NonZeroU32;

use super::{Attribute, Content, Node, NodeId, Span, Tree};

impl Tree {
    /// Has room for what is usual in a page of this many bytes.
    pub(crate) fn for_source(bytes: usize) -> Self {
        let mut tree = Tree {
            nodes: Vec::with_capacity(bytes / 64),
            attributes: Vec::with_capacity(bytes / 64),
            pool: Vec::with_capacity(bytes),
            bare_names: BTreeSet::new(),
        };
        tree.create(Content::Root);
        tree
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
