//! Where html5ever's tree builder puts its nodes.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use html5ever::tendril::fmt::ASCII;
use html5ever::tendril::{StrTendril, Tendril};
use html5ever::tree_builder::{ElementFlags, NodeOrText, QuirksMode, TreeSink};
use html5ever::{Attribute, ExpandedName, LocalName, Namespace, QualName, local_name, ns};

use crate::tree::{Content, Language, NodeId, Span, Tag, Tree};

/// Carries its name, which the builder asks for all the time.
#[derive(Clone)]
pub(super) struct Handle {
    pub(super) id: NodeId,
    pub(super) name: LocalName,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Html,
    Svg,
    MathMl,
    MathMlThatHoldsHtml,
}

/// By [`Kind`].
static NAMESPACES: [Namespace; 4] = [ns!(html), ns!(svg), ns!(mathml), ns!(mathml)];

pub(super) struct Sink {
    pub(super) tree: RefCell<Tree>,
    pub(super) newest_element: Cell<NodeId>,
    pub(super) elements: Cell<usize>,
    pub(super) steps: Cell<usize>,
}

/// Stands for attributes that are in the tree already. The builder carries it to the element, and
/// to each copy that it makes, so names need no interning and values no allocation.
pub(super) fn ticket(attributes: Span) -> Attribute {
    let both = u64::from(attributes.start) << 28 | u64::from(attributes.end);
    // Seven bits to a byte make ASCII, and a tendril holds eight bytes inline.
    let digits: [u8; 8] = std::array::from_fn(|n| (both >> (7 * n)) as u8 & 0x7f);
    let value = Tendril::<ASCII>::try_from_byte_slice(&digits).unwrap_or_default().into_superset();
    Attribute { name: QualName::new(None, ns!(), local_name!("")), value }
}

/// The attributes of several tickets are put side by side.
fn redeem(tree: &mut Tree, attributes: &[Attribute]) -> Span {
    let tickets = attributes.iter().take_while(|it| it.name.local == local_name!(""));
    let mut spans = tickets.map(|ticket| {
        let both = ticket.value.bytes().rev().fold(0, |both, digit| both << 7 | u64::from(digit));
        Span { start: (both >> 28) as u32, end: both as u32 & 0xfff_ffff }
    });
    if spans.clone().count() <= 1 {
        return spans.next().unwrap_or_default();
    }
    let first = tree.attributes.len();
    spans.for_each(|span| tree.attributes.extend_from_within(span.range()));
    Span::new(first, tree.attributes.len())
}

impl Handle {
    fn nameless(id: NodeId) -> Self {
        Handle { id, name: local_name!(""), kind: Kind::Html }
    }
}

impl Sink {
    pub(super) fn new(tree: Tree) -> Self {
        Sink {
            tree: tree.into(),
            newest_element: NodeId::ROOT.into(),
            elements: 0.into(),
            steps: 0.into(),
        }
    }

    fn step(&self, count: usize) {
        self.steps.set(self.steps.get() + count);
    }
}

impl TreeSink for Sink {
    type Handle = Handle;
    type Output = Tree;
    type ElemName<'a> = ExpandedName<'a>;

    fn finish(self) -> Tree {
        self.tree.into_inner()
    }

    fn get_document(&self) -> Handle {
        Handle::nameless(NodeId::ROOT)
    }

    fn elem_name<'a>(&'a self, target: &'a Handle) -> ExpandedName<'a> {
        self.step(1);
        ExpandedName { ns: &NAMESPACES[target.kind as usize], local: &target.name }
    }

    fn same_node(&self, one: &Handle, other: &Handle) -> bool {
        self.step(1);
        one.id == other.id
    }

    fn create_element(&self, name: QualName, attrs: Vec<Attribute>, flags: ElementFlags) -> Handle {
        let mut tree = self.tree.borrow_mut();
        let language = match name.ns {
            ns!(html) => Language::Html,
            ns!(svg) => Language::Svg,
            _ => Language::MathMl,
        };
        let tag = Tag { name: name.local.clone(), language, attributes: redeem(&mut tree, &attrs) };
        let id = tree.create(Content::Element(tag));
        if flags.template {
            tree.create(Content::Root);
        }
        self.newest_element.set(id);
        self.elements.set(self.elements.get() + 1);
        let kind = match name.ns {
            ns!(html) => Kind::Html,
            ns!(svg) => Kind::Svg,
            _ if flags.mathml_annotation_xml_integration_point => Kind::MathMlThatHoldsHtml,
            _ => Kind::MathMl,
        };
        Handle { id, name: name.local, kind }
    }

    fn create_comment(&self, text: StrTendril) -> Handle {
        let mut tree = self.tree.borrow_mut();
        let text = tree.store(&text);
        Handle::nameless(tree.create(Content::Comment(text)))
    }

    fn create_pi(&self, _: StrTendril, data: StrTendril) -> Handle {
        self.create_comment(data)
    }

    fn append(&self, parent: &Handle, child: NodeOrText<Handle>) {
        let mut tree = self.tree.borrow_mut();
        match child {
            NodeOrText::AppendNode(child) => tree.insert(parent.id, None, child.id),
            NodeOrText::AppendText(text) => {
                let text = tree.store(&text);
                tree.append_text(parent.id, text);
            }
        }
    }

    fn append_before_sibling(&self, sibling: &Handle, child: NodeOrText<Handle>) {
        let mut tree = self.tree.borrow_mut();
        let Some(parent) = tree.node(sibling.id).parent else { return };
        let child = match child {
            NodeOrText::AppendNode(child) => child.id,
            NodeOrText::AppendText(text) => {
                let text = tree.store(&text);
                tree.create(Content::Text(text))
            }
        };
        tree.insert(parent, Some(sibling.id), child);
    }

    fn append_based_on_parent_node(&self, table: &Handle, outer: &Handle, new: NodeOrText<Handle>) {
        let has_parent = self.tree.borrow().node(table.id).parent.is_some();
        if has_parent { self.append_before_sibling(table, new) } else { self.append(outer, new) }
    }

    fn add_attrs_if_missing(&self, target: &Handle, attrs: Vec<Attribute>) {
        let tree = &mut *self.tree.borrow_mut();
        let Some(old) = tree.tag(target.id).map(|tag| tag.attributes) else { return };
        let new = redeem(tree, &attrs);
        let (first, mut names) = (tree.attributes.len(), BTreeSet::new());
        for at in old.range().chain(new.range()) {
            let attribute = tree.attributes[at];
            self.step(attribute.name.range().len());
            if names.insert(&tree.pool[attribute.name.range()]) {
                tree.attributes.push(attribute);
            }
        }
        let all = Span::new(first, tree.attributes.len());
        if let Content::Element(tag) = &mut tree.node_mut(target.id).content {
            tag.attributes = all;
        }
    }

    fn remove_from_parent(&self, target: &Handle) {
        self.tree.borrow_mut().detach(target.id);
    }

    fn reparent_children(&self, node: &Handle, new_parent: &Handle) {
        let mut tree = self.tree.borrow_mut();
        while let Some(child) = tree.node(node.id).first_child {
            self.step(1);
            tree.insert(new_parent.id, None, child);
        }
    }

    fn get_template_contents(&self, target: &Handle) -> Handle {
        Handle::nameless(target.id.template_content())
    }

    fn is_mathml_annotation_xml_integration_point(&self, handle: &Handle) -> bool {
        handle.kind == Kind::MathMlThatHoldsHtml
    }

    fn allow_declarative_shadow_roots(&self, _: &Handle) -> bool {
        false
    }

    fn parse_error(&self, _: Cow<'static, str>) {}

    fn append_doctype_to_document(&self, _: StrTendril, _: StrTendril, _: StrTendril) {}

    fn set_quirks_mode(&self, _: QuirksMode) {}
}
