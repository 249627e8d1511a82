//! Finds a selector's matches in a tree, and counts the steps.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::iter::successors;
use std::{fmt, ptr};

use selectors::attr::{AttrSelectorOperation, CaseSensitivity, NamespaceConstraint};
use selectors::bloom::BloomFilter;
use selectors::matching::{
    ElementSelectorFlags, MatchingContext, MatchingForInvalidation, MatchingMode,
    NeedsSelectorFlags, QuirksMode, SelectorCaches, matches_selector,
};
use selectors::{Element, OpaqueElement, SelectorList};

use super::grammar::{Grammar, Name, PseudoClass, PseudoElement, Text, spaced};
use super::{Css, Witness};
use crate::text::counted_inner_text;
use crate::tree::{Content, Language, Node, NodeId, Tag, Tree};
use crate::{Limit, Result};

/// Any number of questions to one tree, with one budget. Once that is spent nothing more is found,
/// so ask [`Search::check`] before trusting the answers.
pub(crate) struct Search<'a> {
    tree: &'a Tree,
    steps: Cell<usize>,
    most_steps: usize,
    memory: Memory,
}

/// Answers that make long lists of siblings linear. They are keyed by the selector's address.
#[derive(Default)]
struct Memory {
    caches: RefCell<SelectorCaches>,
    from: RefCell<BTreeMap<(usize, NodeId), bool>>,
}

impl<'a> Search<'a> {
    pub(crate) fn new(tree: &'a Tree) -> Self {
        Search { most_steps: Limit::Steps.most(), ..Search::unlimited(tree) }
    }

    pub(crate) fn unlimited(tree: &'a Tree) -> Self {
        Search { tree, steps: 0.into(), most_steps: usize::MAX, memory: Memory::default() }
    }

    /// Whether the budget holds.
    pub(crate) fn spend(&self, steps: usize) -> bool {
        self.steps.update(|spent| spent.saturating_add(steps));
        self.steps.get() <= self.most_steps
    }

    pub(crate) fn check(&self) -> Result<()> {
        Limit::Steps.check(self.steps.get())
    }

    pub(crate) fn text(&self, id: NodeId) -> String {
        let (text, steps) = counted_inner_text(self.tree, id);
        self.spend(steps);
        text
    }

    /// The matches below `scope`, in document order. A selector that names `:scope` can also match
    /// the scope itself, and what follows it.
    pub(crate) fn find(&self, css: &'a Css, scope: NodeId) -> impl Iterator<Item = NodeId> {
        let tree = self.tree;
        let reach = css.0.iter().filter_map(|complex| complex.reach).max();
        let own_memory = reach.map(|_| Box::<Memory>::default());
        let tops = successors(Some(scope), |&id| tree.node(id).next)
            .filter(move |&id| id == scope || tree.tag(id).is_some())
            .take(reach.unwrap_or(0).saturating_add(1));
        let mut tops = tops.map(|top| (top, tree.tag(top), tree.elements(top)));
        let mut current = tops.next();
        // The test is not counted in steps, so it is only for one pass over the page.
        let only = match &css.0[..] {
            [only] if scope == NodeId::ROOT => Witness::of(&only.selector),
            _ => Witness::Nothing,
        };
        std::iter::from_fn(move || {
            let memory = own_memory.as_deref().unwrap_or(&self.memory);
            let mut caches = memory.caches.borrow_mut();
            let mut context = MatchingContext::new(
                MatchingMode::Normal,
                None,
                &mut caches,
                QuirksMode::NoQuirks,
                NeedsSelectorFlags::No,
                MatchingForInvalidation::No,
            );
            context.scope_element = tree.tag(scope).map(OpaqueElement::new);
            loop {
                let (top, own_tag, below) = current.as_mut()?;
                let Some((id, tag)) =
                    own_tag.take().map(|tag| (*top, tag)).or_else(|| below.next())
                else {
                    current = tops.next();
                    continue;
                };
                if !self.spend(1) {
                    return None;
                }
                if !only.fits(tree, tag) {
                    continue;
                }
                let is_inside = *top == scope && id != scope;
                let element = Candidate { search: self, memory, id, tag };
                let mut usable = css.0.iter().filter(|each| is_inside || each.reach.is_some());
                if usable.any(|it| matches_selector(&it.selector, 0, None, &element, &mut context))
                {
                    return Some(id);
                }
            }
        })
    }
}

#[derive(Clone, Copy)]
struct Candidate<'a> {
    search: &'a Search<'a>,
    memory: &'a Memory,
    id: NodeId,
    tag: &'a Tag,
}

impl<'a> Candidate<'a> {
    fn node(&self) -> &'a Node {
        self.search.tree.node(self.id)
    }

    /// The first element from `start` on.
    fn seek(&self, start: Option<NodeId>, step: impl Fn(&Node) -> Option<NodeId>) -> Option<Self> {
        let tree = self.search.tree;
        successors(start, |&id| step(tree.node(id)))
            .take_while(|_| self.search.spend(1))
            .find_map(|id| Some(Candidate { id, tag: tree.tag(id)?, ..*self }))
    }

    fn attribute(&self, name: &str) -> Option<&'a str> {
        let value = self.search.tree.attribute(self.tag, name);
        self.search.spend(self.tag.attributes.range().len() + value.map_or(0, str::len) / 16);
        value
    }

    fn is_from(
        &self,
        list: &SelectorList<Grammar>,
        context: &mut MatchingContext<Grammar>,
    ) -> bool {
        let key = |element: &Self| (ptr::from_ref(list).addr(), element.id);
        let answer = successors(Some(*self), Self::prev_sibling_element).find_map(|element| {
            let known = self.memory.from.borrow().get(&key(&element)).copied();
            let is_match = |selector| matches_selector(selector, 0, None, &element, context);
            known.or_else(|| list.slice().iter().any(is_match).then_some(true))
        });
        *self.memory.from.borrow_mut().entry(key(self)).or_insert(answer == Some(true))
    }
}

impl fmt::Debug for Candidate<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.tag.fmt(f)
    }
}

impl Element for Candidate<'_> {
    type Impl = Grammar;

    fn opaque(&self) -> OpaqueElement {
        OpaqueElement::new(self.tag)
    }

    fn parent_element(&self) -> Option<Self> {
        self.seek(self.node().parent, |_| None)
    }

    fn prev_sibling_element(&self) -> Option<Self> {
        self.seek(self.node().previous, |node| node.previous)
    }

    fn next_sibling_element(&self) -> Option<Self> {
        self.seek(self.node().next, |node| node.next)
    }

    fn first_element_child(&self) -> Option<Self> {
        self.seek(self.node().first_child, |node| node.next)
    }

    fn is_html_element_in_html_document(&self) -> bool {
        self.tag.language == Language::Html
    }

    /// In XML, `creator` also finds `dc:creator`, unless the document has a plain `creator`.
    fn has_local_name(&self, Name(wanted): &Name) -> bool {
        let name = &self.tag.name;
        let is_wanted = |name: &str| name.eq_ignore_ascii_case(wanted);
        match self.tag.language {
            Language::Html => name == wanted,
            _ if is_wanted(name) => true,
            Language::Svg | Language::MathMl => false,
            Language::Xml => name.split_once(':').is_some_and(|(_, bare)| {
                is_wanted(bare) && !self.search.tree.bare_names.contains(&bare.to_ascii_lowercase())
            }),
        }
    }

    fn has_namespace(&self, _: &Name) -> bool {
        true
    }

    fn is_same_type(&self, other: &Self) -> bool {
        self.tag.name == other.tag.name
    }

    fn attr_matches(
        &self,
        _: &NamespaceConstraint<&Name>,
        name: &Name,
        operation: &AttrSelectorOperation<&Text>,
    ) -> bool {
        self.attribute(&name.0).is_some_and(|value| operation.eval_str(value))
    }

    fn has_id(&self, id: &Name, case: CaseSensitivity) -> bool {
        self.attribute("id").is_some_and(|own| case.eq(own.as_bytes(), id.0.as_bytes()))
    }

    fn has_class(&self, class: &Name, case: CaseSensitivity) -> bool {
        let mut own = self.attribute("class").unwrap_or_default().split_ascii_whitespace();
        own.any(|own| case.eq(own.as_bytes(), class.0.as_bytes()))
    }

    fn match_non_ts_pseudo_class(
        &self,
        class: &PseudoClass,
        context: &mut MatchingContext<Grammar>,
    ) -> bool {
        match class {
            PseudoClass::Contains(text) => spaced(&self.search.text(self.id)).contains(text),
            PseudoClass::From(list) => self.is_from(list, context),
        }
    }

    fn is_empty(&self) -> bool {
        let tree = self.search.tree;
        (tree.children(self.id))
            .all(|id| matches!(tree.node(id).content, Content::Comment(_)) && self.search.spend(1))
    }

    fn is_root(&self) -> bool {
        self.node().parent == Some(NodeId::ROOT)
    }

    // The rest concerns shadow trees and styling, which the grammar does not admit.

    fn match_pseudo_element(&self, it: &PseudoElement, _: &mut MatchingContext<Grammar>) -> bool {
        match *it {}
    }

    fn parent_node_is_shadow_root(&self) -> bool {
        false
    }

    fn containing_shadow_host(&self) -> Option<Self> {
        None
    }

    fn is_pseudo_element(&self) -> bool {
        false
    }

    fn apply_selector_flags(&self, _: ElementSelectorFlags) {}

    fn is_link(&self) -> bool {
        false
    }

    fn is_html_slot_element(&self) -> bool {
        false
    }

    fn has_custom_state(&self, _: &Name) -> bool {
        false
    }

    fn imported_part(&self, _: &Name) -> Option<Name> {
        None
    }

    fn is_part(&self, _: &Name) -> bool {
        false
    }

    fn add_element_unique_hashes(&self, _: &mut BloomFilter) -> bool {
        false
    }
}
