//! Hands html5gum's tokens to the tree builder. Attributes, scripts and styles, which are most of
//! a page, go straight into the tree.

use std::borrow::Cow;
use std::cell::Cell;
use std::mem::take;

use html5ever::LocalName;
use html5ever::tendril::StrTendril;
use html5ever::tokenizer::{Doctype, Token};
use html5gum::{Emitter, State, Tokenizer};
use memchr::{memchr, memchr_iter, memchr2};

use super::builder::{Builder, Options, Stop};
use super::horizon::Horizon;
use super::reader::Source;
use crate::Limit;
use crate::select::Css;
use crate::tree::{Attribute, Span, Tree};

pub(super) fn parse(text: &str, wanted: Option<&[&Css]>, options: Options) -> (Tree, Option<Stop>) {
    let is_tidy = memchr2(b'\r', 0, text.as_bytes()).is_none();
    let has_nul = !is_tidy && memchr(0, text.as_bytes()).is_some();
    let text = if is_tidy { Cow::Borrowed(text) } else { with_line_feeds(text).into() };
    let mut builder = Builder::new(Tree::for_source(text.len()), options);
    let rest = Cell::new(text.as_bytes());
    let tokens = Tokens {
        rest: &rest,
        horizon: wanted.filter(|_| !has_nul).and_then(|it| Horizon::new(text.as_bytes(), it)),
        builder: &mut builder,
        has_nul,
        source: &text,
        run: "",
        text: Vec::new(),
        raw_from: None,
        name: Vec::new(),
        names: [const { None }; 64],
        last_start_tag: Vec::new(),
        is_start_tag: false,
        self_closing: false,
        first_attribute: 0,
        comment: Vec::new(),
        doctype: Default::default(),
        force_quirks: false,
    };
    // The one token that comes out is the order to stop.
    Tokenizer::new_with_emitter(Source::new(&rest, has_nul), tokens).next();
    builder.finish()
}

fn with_line_feeds(text: &str) -> String {
    let (mut tidy, mut from) = (String::with_capacity(text.len()), 0);
    for at in memchr_iter(b'\r', text.as_bytes()) {
        tidy.push_str(&text[from..at]);
        from = at + 1;
        if !text[from..].starts_with('\n') {
            tidy.push('\n');
        }
    }
    tidy + &text[from..]
}

fn tendril(bytes: &[u8]) -> StrTendril {
    str::from_utf8(bytes).unwrap_or_default().into()
}

struct Tokens<'a> {
    builder: &'a mut Builder,
    rest: &'a Cell<&'a [u8]>,
    horizon: Option<Horizon<'a>>,
    has_nul: bool,
    source: &'a str,
    /// Most text is one run of the source, which needs no copy and no check. Other text is in `text`.
    run: &'a str,
    text: Vec<u8>,
    /// Inside a script or style: where its text begins in the pool.
    raw_from: Option<usize>,
    name: Vec<u8>,
    /// Recent tag names, since interning one costs more than the rest of its tag.
    names: [Option<LocalName>; 64],
    last_start_tag: Vec<u8>,
    is_start_tag: bool,
    self_closing: bool,
    first_attribute: usize,
    comment: Vec<u8>,
    /// The name, the public id and the system id.
    doctype: [Option<Vec<u8>>; 3],
    force_quirks: bool,
}

impl Tokens<'_> {
    fn flush_text(&mut self) {
        if let Some(start) = self.raw_from.take() {
            let element = self.builder.newest_element();
            let tree = self.builder.tree();
            tree.append_text(element, Span::new(start, tree.pool.len()));
        } else if !self.run.is_empty() {
            self.builder.send(Token::CharacterTokens(take(&mut self.run).into()));
        } else if self.has_nul {
            for (n, run) in self.text.split(|&byte| byte == 0).enumerate() {
                if n > 0 {
                    self.builder.send(Token::NullCharacterToken);
                }
                if !run.is_empty() {
                    self.builder.send(Token::CharacterTokens(tendril(run)));
                }
            }
        } else if !self.text.is_empty() {
            self.builder.send(Token::CharacterTokens(tendril(&self.text)));
        }
        self.text.clear();
    }

    fn interned_name(&mut self) -> LocalName {
        let hash =
            self.name.iter().fold(0u8, |hash, &byte| hash.wrapping_mul(5).wrapping_add(byte));
        match &mut self.names[usize::from(hash) % self.names.len()] {
            Some(known) if known.bytes().eq(self.name.iter().copied()) => known.clone(),
            slot => slot.insert(str::from_utf8(&self.name).unwrap_or_default().into()).clone(),
        }
    }

    /// Adds to the pool, and gives the attribute that is being read with the pool's new end.
    #[inline]
    fn extend_attribute(&mut self, bytes: &[u8]) -> Option<(&mut Attribute, u32)> {
        let tree = self.is_start_tag.then(|| self.builder.tree())?;
        tree.pool.extend_from_slice(bytes);
        Some((tree.attributes.last_mut()?, tree.pool.len() as u32))
    }
}

impl Emitter for Tokens<'_> {
    type Token = ();

    #[inline]
    fn pop_token(&mut self) -> Option<()> {
        self.builder.stop.is_some().then_some(())
    }

    #[inline]
    fn emit_string(&mut self, bytes: &[u8]) {
        if self.raw_from.is_some() {
            return self.builder.tree().pool.extend_from_slice(bytes);
        }
        let is_first = self.run.is_empty() && self.text.is_empty() && !self.has_nul;
        let start = bytes.as_ptr().addr().wrapping_sub(self.source.as_ptr().addr());
        match self.source.get(start..start.wrapping_add(bytes.len())) {
            Some(run) if is_first => self.run = run,
            _ => {
                self.text.extend_from_slice(take(&mut self.run).as_bytes());
                self.text.extend_from_slice(bytes);
            }
        }
    }

    fn emit_eof(&mut self) {
        self.flush_text();
        self.builder.send(Token::EOFToken);
    }

    #[inline]
    fn init_start_tag(&mut self) {
        self.name.clear();
        (self.is_start_tag, self.self_closing) = (true, false);
        self.first_attribute = self.builder.tree().attributes.len();
    }

    #[inline]
    fn init_end_tag(&mut self) {
        self.name.clear();
        self.is_start_tag = false;
    }

    #[inline]
    fn push_tag_name(&mut self, bytes: &[u8]) {
        self.name.extend_from_slice(bytes);
    }

    fn set_self_closing(&mut self) {
        self.self_closing = true;
    }

    #[inline]
    fn init_attribute(&mut self) {
        let tree = self.builder.tree();
        // Past the limit, the builder refuses the tag, so it does not matter where the rest goes.
        if self.is_start_tag && tree.attributes.len() <= Limit::Nodes.most() {
            let empty = Span::new(tree.pool.len(), tree.pool.len());
            tree.attributes.push(Attribute { name: empty, value: empty });
        }
    }

    #[inline]
    fn push_attribute_name(&mut self, bytes: &[u8]) {
        if let Some((attribute, end)) = self.extend_attribute(bytes) {
            (attribute.name.end, attribute.value) = (end, Span { start: end, end });
        }
    }

    #[inline]
    fn push_attribute_value(&mut self, bytes: &[u8]) {
        if let Some((attribute, end)) = self.extend_attribute(bytes) {
            attribute.value.end = end;
        }
    }

    fn emit_current_tag(&mut self) -> Option<State> {
        // Taken first, since text can reopen elements, and those add attributes.
        let attributes = Span::new(self.first_attribute, self.builder.tree().attributes.len());
        self.flush_text();
        let name = self.interned_name();
        if !self.is_start_tag {
            let state = self.builder.end_tag(name);
            if let Some(horizon) = &mut self.horizon
                && horizon.is_reached(self.builder, self.rest.get().len())
            {
                self.builder.stop.get_or_insert(Stop::Settled);
            }
            return state;
        }
        let state = self.builder.start_tag(name, attributes, self.self_closing)?;
        self.last_start_tag.clone_from(&self.name);
        if matches!(state, State::ScriptData | State::RawText) {
            self.raw_from = Some(self.builder.tree().pool.len());
        }
        Some(state)
    }

    fn set_last_start_tag(&mut self, name: Option<&[u8]>) {
        self.last_start_tag = name.unwrap_or_default().into();
    }

    fn current_is_appropriate_end_tag_token(&mut self) -> bool {
        !self.is_start_tag && self.name == self.last_start_tag
    }

    fn adjusted_current_node_present_but_not_in_html_namespace(&mut self) -> bool {
        self.flush_text();
        self.builder.is_in_foreign_content()
    }

    fn init_comment(&mut self) {
        self.comment.clear();
    }

    fn push_comment(&mut self, bytes: &[u8]) {
        self.comment.extend_from_slice(bytes);
    }

    fn emit_current_comment(&mut self) {
        self.flush_text();
        self.builder.send(Token::CommentToken(tendril(&self.comment)));
    }

    // To html5ever, `<?php …>` is a comment.
    fn init_processing_instruction(&mut self) {
        self.init_comment();
    }

    fn push_processing_instruction_target(&mut self, bytes: &[u8]) {
        self.comment = [b"?", bytes, b" "].concat();
    }

    fn push_processing_instruction_data(&mut self, bytes: &[u8]) {
        self.push_comment(bytes);
    }

    fn emit_current_processing_instruction(&mut self) {
        self.emit_current_comment();
    }

    fn init_doctype(&mut self) {
        (self.doctype, self.force_quirks) = Default::default();
    }

    fn push_doctype_name(&mut self, bytes: &[u8]) {
        self.doctype[0].get_or_insert_default().extend_from_slice(bytes);
    }

    fn set_doctype_public_identifier(&mut self, bytes: &[u8]) {
        self.doctype[1] = Some(bytes.into());
    }

    fn push_doctype_public_identifier(&mut self, bytes: &[u8]) {
        self.doctype[1].get_or_insert_default().extend_from_slice(bytes);
    }

    fn set_doctype_system_identifier(&mut self, bytes: &[u8]) {
        self.doctype[2] = Some(bytes.into());
    }

    fn push_doctype_system_identifier(&mut self, bytes: &[u8]) {
        self.doctype[2].get_or_insert_default().extend_from_slice(bytes);
    }

    fn set_force_quirks(&mut self) {
        self.force_quirks = true;
    }

    fn emit_current_doctype(&mut self) {
        self.flush_text();
        let [name, public_id, system_id] =
            take(&mut self.doctype).map(|part| part.as_deref().map(tendril));
        let doctype = Doctype { name, public_id, system_id, force_quirks: self.force_quirks };
        self.builder.send(Token::DoctypeToken(doctype));
    }

    #[inline]
    fn should_emit_errors(&mut self) -> bool {
        false
    }

    fn emit_error(&mut self, _: html5gum::Error) {}
}
