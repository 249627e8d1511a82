//! A bound on nesting. The HTML5 algorithm walks the open elements for nearly every tag, so a page
//! that never closes its tags would take quadratic time. Browsers stop at this depth too.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use html5ever::TokenizerResult;
use html5ever::tokenizer::{
    BufferQueue, EndTag, StartTag, Tag, Token, TokenSink, TokenSinkResult, Tokenizer,
};
use html5ever::tree_builder::{Tracer, TreeBuilder, TreeSink};
use scraper::{Html, HtmlTreeSink};

type Node = <HtmlTreeSink as TreeSink>::Handle;

const DEEPEST: usize = 512;

/// How many stay open past that. Closing many at once leaves few seams in the page.
const KEPT_OPEN: usize = 128;

const TAGS_BETWEEN_LOOKS: usize = 128;

pub(super) fn parse(text: &str) -> Html {
    let builder = TreeBuilder::new(HtmlTreeSink::new(Html::new_document()), Default::default());
    let tokenizer = Tokenizer::new(Bounded { builder, tags: Cell::new(0) }, Default::default());
    let input = BufferQueue::default();
    input.push_back(text.into());
    // It pauses after each script, for a browser to run it.
    while !matches!(tokenizer.feed(&input), TokenizerResult::Done) {}
    tokenizer.end();
    tokenizer.sink.builder.sink.finish()
}

struct Bounded {
    builder: TreeBuilder<Node, HtmlTreeSink>,
    tags: Cell<usize>,
}

impl Bounded {
    fn close_excess(&self, line: u64) {
        let open = Open::default();
        self.builder.trace_handles(&open);
        let mut open = open.0.into_inner();
        if open.len() > DEEPEST {
            // A formatting element is listed twice.
            let mut seen = BTreeSet::new();
            open.retain(|node| seen.insert(*node));
        }
        if open.len() <= DEEPEST {
            return;
        }
        for node in open[KEPT_OPEN..].iter().rev() {
            let name = self.builder.sink.elem_name(node).local.clone();
            let (self_closing, had_duplicate_attributes) = (false, false);
            let end = Tag {
                kind: EndTag,
                name,
                self_closing,
                attrs: Vec::new(),
                had_duplicate_attributes,
            };
            let _ = self.builder.process_token(Token::TagToken(end), line);
        }
    }
}

impl TokenSink for Bounded {
    type Handle = Node;

    fn process_token(&self, token: Token, line: u64) -> TokenSinkResult<Node> {
        if let Token::TagToken(Tag { kind: StartTag, .. }) = token {
            self.tags.set((self.tags.get() + 1) % TAGS_BETWEEN_LOOKS);
            if self.tags.get() == 0 {
                self.close_excess(line);
            }
        }
        self.builder.process_token(token, line)
    }

    fn end(&self) {
        self.builder.end();
    }

    fn adjusted_current_node_present_but_not_in_html_namespace(&self) -> bool {
        self.builder.adjusted_current_node_present_but_not_in_html_namespace()
    }
}

/// The document, then the elements that the parser has not finished with, outermost first.
#[derive(Default)]
struct Open(RefCell<Vec<Node>>);

impl Tracer for Open {
    type Handle = Node;

    fn trace_handle(&self, node: &Node) {
        self.0.borrow_mut().push(*node);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ordinary_page_is_parsed_as_without_the_bound() {
        let row = "<div><b><script>a<b</script><svg><![CDATA[x]]></svg><table><td>é</table></b>";
        let page = row.repeat(400);
        assert_eq!(parse(&page).html(), Html::parse_document(&page).html());
    }

    #[test]
    fn unclosed_tags_of_any_kind_keep_their_text_and_a_bounded_depth() {
        for unit in
            ["<div>", "<span><font size=#>", "<table><tr><td>", "<ul><li>", "<svg><clipPath>"]
        {
            let page: String = (0..3000).map(|n| unit.replace('#', &n.to_string()) + "x").collect();
            let html = parse(&page);
            let depth = html.tree.nodes().map(|node| node.ancestors().count()).max().unwrap();
            assert!(depth < 2 * DEEPEST, "{unit}: {depth}");
            assert_eq!(html.root_element().text().collect::<String>(), "x".repeat(3000), "{unit}");
        }
    }
}
