//! Ends the parse once the rest of the page cannot change the first match of any selector.
//!
//! HTML's rules only add after what is there, with these exceptions. An open table has stray
//! content put before it. An open formatting element is copied, and has nodes moved. A late
//! `<html>` or `<body>` adds attributes, and a `<frameset>` removes the body. A `<base>` changes
//! links, and a `<meta>` the encoding. With none of those to come, a selector that looks only back
//! is settled if its first match is closed, or if it has none and the rest has no witness of one.

use std::collections::BTreeSet;
use std::mem::replace;

use super::builder::Builder;
use crate::select::{Css, Search, Witness, find_tag};
use crate::tree::{NodeId, Tree};

const DISTURBING: [&str; 5] = ["meta", "html", "body", "frameset", "base"];

pub(super) struct Horizon<'a> {
    source: &'a [u8],
    selectors: Vec<Watched<'a>>,
    /// [`Builder::root_tags`] at the last look.
    root_tags: usize,
    /// Nothing can be settled before this place in the source.
    next_look: usize,
}

struct Watched<'a> {
    css: &'a Css,
    /// Those that the rest of the page may still have.
    witnesses: Vec<Witness<'a>>,
    /// Unless a disturbing tag comes.
    is_settled: bool,
}

impl<'a> Horizon<'a> {
    /// `None` if some selector needs the whole page.
    pub(super) fn new(source: &'a [u8], selectors: &[&'a Css]) -> Option<Self> {
        let watch =
            |&css: &&'a Css| Some(Watched { css, witnesses: css.witnesses()?, is_settled: false });
        let selectors = selectors.iter().map(watch).collect::<Option<_>>()?;
        Some(Horizon { source, selectors, root_tags: 0, next_look: 0 })
    }

    /// To be asked after an end tag, with the number of bytes that are left.
    #[inline]
    pub(super) fn is_reached(&mut self, builder: &mut Builder, left: usize) -> bool {
        let at = self.source.len() - left;
        at >= self.next_look && self.look(builder, at)
    }

    fn look(&mut self, builder: &mut Builder, at: usize) -> bool {
        let Some(open) = builder.open_elements_if_steady() else {
            self.next_look = at + at / 64;
            return false;
        };
        // Each look goes over the tree, so they grow further apart.
        self.next_look = at + at / 8;
        let was_disturbed = replace(&mut self.root_tags, builder.root_tags) != builder.root_tags;
        let disturbing = &DISTURBING[usize::from(!builder.may_change_encoding())..];
        let (tree, rest) = (&*builder.tree(), &self.source[at..]);
        let (search, unfinished) = (Search::new(tree), with_ancestors(tree, open));
        let mut wait = None;
        for watched in self.selectors.iter_mut().filter(|it| was_disturbed || !it.is_settled) {
            let next = match search.find(watched.css, NodeId::ROOT).next() {
                Some(first) => unfinished.contains(&first).then_some(0),
                None => watched.next_witness(rest),
            };
            (watched.is_settled, wait) = (next.is_none(), wait.max(next));
        }
        if search.check().is_err() {
            self.next_look = usize::MAX;
            return false;
        }
        let Some(furthest) = wait.or_else(|| find_tag(rest, disturbing)) else { return true };
        self.next_look = self.next_look.max(at + furthest);
        false
    }
}

impl Watched<'_> {
    fn next_witness(&mut self, rest: &[u8]) -> Option<usize> {
        let mut first = usize::MAX;
        self.witnesses.retain(|it| it.find(rest).inspect(|&at| first = first.min(at)).is_some());
        (!self.witnesses.is_empty()).then_some(first)
    }
}

/// `</form>` closes a form and leaves its children open, so ancestors are not always listed.
fn with_ancestors(tree: &Tree, open: Vec<NodeId>) -> BTreeSet<NodeId> {
    let mut all = BTreeSet::new();
    for id in open {
        let mut next = Some(id);
        while let Some(id) = next.filter(|&id| all.insert(id)) {
            next = tree.node(id).parent;
        }
    }
    all
}
