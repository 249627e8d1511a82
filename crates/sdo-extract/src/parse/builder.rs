//! html5ever's tree builder, kept within the limits.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use encoding_rs::{Encoding, WINDOWS_1252, X_USER_DEFINED};
use html5ever::tokenizer::states::RawKind;
use html5ever::tokenizer::{EndTag, StartTag, Tag, Token, TokenSink, TokenSinkResult};
use html5ever::tree_builder::{Tracer, TreeBuilder, TreeBuilderOpts, TreeSink};
use html5ever::{Attribute, LocalName, QualName, local_name, ns};
use html5gum::State;

use super::sink::{Handle, Sink, ticket};
use crate::tree::{NodeId, Span, Tree};
use crate::{Error, Limit};

/// How many elements stay open once a page is too deep. Closing many at once leaves few seams.
const KEPT_OPEN: usize = 128;

const TAGS_BETWEEN_LOOKS: usize = 128;

#[derive(Clone, Copy)]
pub(super) struct Options {
    /// The encoding that the text was decoded from, if a `<meta>` may still change it.
    pub(super) tentative: Option<&'static Encoding>,
    pub(super) is_xhtml: bool,
}

/// Why parsing ended early.
pub(super) enum Stop {
    Encoding(&'static Encoding),
    Failed(Error),
    /// All that is wanted has been read.
    Settled,
}

pub(super) struct Builder {
    inner: TreeBuilder<Handle, Sink>,
    options: Options,
    start_tags: usize,
    /// How many of them were `<html>`, `<body>` or `<frameset>`, which can change earlier nodes.
    pub(super) root_tags: usize,
    /// The builder drops the oldest of four open formatting tags that are alike, so equal
    /// attributes need equal tickets.
    formats: BTreeMap<(Vec<u8>, Vec<u8>), Span>,
    pub(super) stop: Option<Stop>,
}

impl Builder {
    pub(super) fn new(tree: Tree, options: Options) -> Self {
        // Where no script runs, `<noscript>` holds elements.
        let settings = TreeBuilderOpts { scripting_enabled: false, ..Default::default() };
        let inner = TreeBuilder::new(Sink::new(tree), settings);
        Builder {
            inner,
            options,
            start_tags: 0,
            root_tags: 0,
            formats: BTreeMap::new(),
            stop: None,
        }
    }

    pub(super) fn finish(self) -> (Tree, Option<Stop>) {
        (self.inner.sink.finish(), self.stop)
    }

    #[inline]
    pub(super) fn tree(&mut self) -> &mut Tree {
        self.inner.sink.tree.get_mut()
    }

    pub(super) fn newest_element(&self) -> NodeId {
        self.inner.sink.newest_element.get()
    }

    pub(super) fn is_in_foreign_content(&self) -> bool {
        self.inner.adjusted_current_node_present_but_not_in_html_namespace()
    }

    pub(super) fn may_change_encoding(&self) -> bool {
        self.options.tentative.is_some()
    }

    /// The elements that may still grow, unless one of them can make the builder move or copy nodes.
    pub(super) fn open_elements_if_steady(&self) -> Option<Vec<NodeId>> {
        let is_steady = |name: &LocalName| {
            !is_formatting(name)
                && !matches!(
                    *name,
                    local_name!("a") | local_name!("table") | local_name!("template")
                )
        };
        self.open_elements().iter().map(|it| is_steady(&it.name).then_some(it.id)).collect()
    }

    fn open_elements(&self) -> Vec<Handle> {
        let open = Open::default();
        self.inner.trace_handles(&open);
        let open = open.0.into_inner();
        self.inner.sink.steps.update(|steps| steps + open.len());
        open
    }

    /// Gives the state that the tokenizer must switch to.
    pub(super) fn start_tag(
        &mut self,
        name: LocalName,
        attributes: Span,
        self_closing: bool,
    ) -> Option<State> {
        self.start_tags += 1;
        if matches!(name, local_name!("html") | local_name!("body") | local_name!("frameset")) {
            self.root_tags += 1;
        }
        if self.start_tags.is_multiple_of(TAGS_BETWEEN_LOOKS) {
            self.close_excess();
        }
        let attrs = self.attributes(&name, attributes);
        let must_close = self_closing && self.options.is_xhtml && name != local_name!("br");
        let must_close = (must_close && !self.is_in_foreign_content()).then(|| name.clone());
        let tag =
            Tag { kind: StartTag, name, self_closing, attrs, had_duplicate_attributes: false };
        let state = self.send(Token::TagToken(tag));
        match must_close {
            Some(name) => self.end_tag(name),
            None => state,
        }
    }

    pub(super) fn end_tag(&mut self, name: LocalName) -> Option<State> {
        let (self_closing, attrs, had_duplicate_attributes) = (false, Vec::new(), false);
        let tag = Tag { kind: EndTag, name, self_closing, attrs, had_duplicate_attributes };
        self.send(Token::TagToken(tag))
    }

    pub(super) fn send(&mut self, token: Token) -> Option<State> {
        if self.stop.is_some() {
            return None;
        }
        let result = self.inner.process_token(token, 1);
        let sink = &mut self.inner.sink;
        let within_limits = (Limit::Nodes.check(sink.tree.get_mut().size()))
            .and_then(|()| Limit::Steps.check(sink.steps.get()))
            .and_then(|()| {
                Limit::Reopened.check(sink.elements.get().saturating_sub(self.start_tags))
            });
        if let Err(error) = within_limits {
            self.stop = Some(Stop::Failed(error));
        }
        match result {
            TokenSinkResult::Continue | TokenSinkResult::Script(_) => None,
            TokenSinkResult::Plaintext => Some(State::PlainText),
            TokenSinkResult::RawData(RawKind::Rcdata) => Some(State::RcData),
            TokenSinkResult::RawData(RawKind::Rawtext) => Some(State::RawText),
            TokenSinkResult::RawData(_) => Some(State::ScriptData),
            TokenSinkResult::EncodingIndicator(label) => {
                self.declare(&label);
                None
            }
        }
    }

    fn declare(&mut self, label: &str) {
        let Some(named) = Encoding::for_label_no_replacement(label.as_bytes()) else { return };
        // Markup that could be read as ASCII is not UTF-16, whatever it says.
        let declared = if named == X_USER_DEFINED { WINDOWS_1252 } else { named.output_encoding() };
        if self.options.tentative.take().is_some_and(|tentative| tentative != declared) {
            self.stop = Some(Stop::Encoding(declared));
        }
    }

    /// Tickets, and then the few attributes that the builder itself reads.
    fn attributes(&mut self, tag: &LocalName, span: Span) -> Vec<Attribute> {
        if span.start == span.end {
            return Vec::new();
        }
        let tree = &*self.inner.sink.tree.get_mut();
        let pairs = (tree.attributes[span.range()].iter())
            .map(|pair| (&tree.pool[pair.name.range()], &tree.pool[pair.value.range()]));
        let mut tickets = Vec::with_capacity(1);
        if is_formatting(tag) {
            // The builder compares each with those of every open formatting element.
            self.inner.sink.steps.update(|steps| steps + span.range().len() * Limit::Depth.most());
            let mut names = BTreeSet::new();
            for (at, (name, value)) in span.range().zip(pairs.clone()) {
                if names.insert(name) {
                    let first = self.formats.entry((name.into(), value.into()));
                    tickets.push(ticket(*first.or_insert(Span::new(at, at + 1))));
                }
            }
        } else {
            tickets.push(ticket(span));
        }
        let read: &[&str] = match *tag {
            local_name!("input") => &["type"],
            local_name!("font") => &["color", "face", "size"],
            local_name!("annotation-xml") => &["encoding"],
            local_name!("meta") if self.options.tentative.is_some() => {
                &["charset", "http-equiv", "content"]
            }
            _ => return tickets,
        };
        let read = read.iter().filter_map(|&name| {
            let (_, value) = pairs.clone().find(|(known, _)| *known == name.as_bytes())?;
            let name = QualName::new(None, ns!(), name.into());
            Some(Attribute { name, value: str::from_utf8(value).ok()?.into() })
        });
        tickets.extend(read);
        tickets
    }

    /// The HTML5 algorithm walks the open elements for nearly every tag, so a page that never
    /// closes its tags would take quadratic time. Browsers stop at this depth too.
    fn close_excess(&mut self) {
        let mut open = self.open_elements();
        if open.len() > Limit::Depth.most() {
            // A formatting element is listed twice.
            let mut seen = BTreeSet::new();
            open.retain(|element| seen.insert(element.id));
        }
        if open.len() > Limit::Depth.most() {
            for element in open.drain(KEPT_OPEN..).rev() {
                self.end_tag(element.name);
            }
        }
    }
}

/// Leaves out `<a>`, of which two are never open together.
fn is_formatting(tag: &LocalName) -> bool {
    matches!(
        *tag,
        local_name!("b")
            | local_name!("big")
            | local_name!("code")
            | local_name!("em")
            | local_name!("font")
            | local_name!("i")
            | local_name!("nobr")
            | local_name!("s")
            | local_name!("small")
            | local_name!("strike")
            | local_name!("strong")
            | local_name!("tt")
            | local_name!("u")
    )
}

/// The document, then the elements that the builder has not finished with, outermost first.
#[derive(Default)]
struct Open(RefCell<Vec<Handle>>);

impl Tracer for Open {
    type Handle = Handle;

    fn trace_handle(&self, element: &Handle) {
        self.0.borrow_mut().push(element.clone());
    }
}
