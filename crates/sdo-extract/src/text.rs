//! What a reader sees of an element: its `innerText`, in a browser that loads no style sheets.

use html5ever::local_name;

use crate::tree::{Content, Edge, Language, NodeId, Tag, Tree};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Display {
    Inline,
    Block,
    Paragraph,
    Preformatted,
    Cell,
    LineBreak,
    /// Not shown. Its text is its source.
    Code,
    Hidden,
}

/// The element itself counts as shown, whatever it is.
pub(crate) fn inner_text(tree: &Tree, top: NodeId) -> String {
    counted_inner_text(tree, top).0
}

/// Also gives the steps that it took.
pub(crate) fn counted_inner_text(tree: &Tree, top: NodeId) -> (String, usize) {
    let (mut writer, mut walk, mut steps) = (Writer::default(), tree.walk(top), 0);
    while let Some(edge) = walk.next() {
        let (Edge::Open(id) | Edge::Close(id)) = edge;
        steps += 1;
        match (&tree.node(id).content, edge) {
            (Content::Text(text), Edge::Open(_)) => {
                steps += text.range().len();
                writer.text(tree.str(*text));
            }
            (Content::Element(tag), Edge::Open(_)) => {
                steps += tag.attributes.range().len();
                if id != top && is_unseen(tree, tag) {
                    walk.pass_over(id);
                } else {
                    writer.open(display(tag));
                }
            }
            (Content::Element(tag), Edge::Close(_)) => writer.close(display(tag)),
            _ => {}
        }
    }
    let trimmed = writer.text.trim();
    (if trimmed.len() == writer.text.len() { writer.text } else { trimmed.into() }, steps)
}

/// Whether its text stands apart from the text around it.
pub(crate) fn is_set_apart(tag: &Tag) -> bool {
    matches!(display(tag), Display::Block | Display::Paragraph | Display::Cell)
}

pub(crate) fn is_unseen(tree: &Tree, tag: &Tag) -> bool {
    let is_hidden = |how: &str| !how.eq_ignore_ascii_case("until-found");
    matches!(display(tag), Display::Code | Display::Hidden)
        || (tag.language == Language::Html && tree.attribute(tag, "hidden").is_some_and(is_hidden))
        || (tag.is_html(&local_name!("dialog")) && tree.attribute(tag, "open").is_none())
}

/// One line, with single spaces.
pub(crate) fn collapsed(text: &str) -> String {
    text.trim().split_ascii_whitespace().collect::<Vec<_>>().join(" ")
}

fn display(tag: &Tag) -> Display {
    match (tag.language, &*tag.name) {
        (Language::Xml, "a" | "b" | "i" | "u" | "em" | "strong" | "span" | "sub" | "sup") => {
            Display::Inline
        }
        (Language::Xml, _) => Display::Block,
        (_, "script" | "style") => Display::Code,
        (
            Language::Svg | Language::MathMl,
            "title" | "desc" | "metadata" | "defs" | "symbol" | "annotation",
        ) => Display::Hidden,
        (Language::Svg | Language::MathMl, "text" | "foreignObject") => Display::Block,
        (Language::Svg | Language::MathMl, _) => Display::Inline,
        (_, "p") => Display::Paragraph,
        (_, "br") => Display::LineBreak,
        (_, "td" | "th") => Display::Cell,
        (_, "pre" | "listing" | "xmp" | "plaintext") => Display::Preformatted,
        (_, "textarea" | "iframe" | "noembed" | "noframes") => Display::Code,
        (_, "head" | "title" | "template" | "datalist" | "rp" | "audio" | "video") => {
            Display::Hidden
        }
        (
            _,
            "address" | "article" | "aside" | "blockquote" | "body" | "caption" | "center" | "dd"
            | "details" | "dialog" | "dir" | "div" | "dl" | "dt" | "fieldset" | "figcaption"
            | "figure" | "footer" | "form" | "h1" | "h2" | "h3" | "h4" | "h5" | "h6" | "header"
            | "hgroup" | "hr" | "legend" | "li" | "main" | "menu" | "nav" | "ol" | "optgroup"
            | "option" | "search" | "section" | "summary" | "table" | "tr" | "ul",
        ) => Display::Block,
        _ => Display::Inline,
    }
}

/// Holds back what parts two runs of text until the second comes, and then writes the widest gap.
#[derive(Default)]
struct Writer {
    text: String,
    /// How many open elements keep their white space.
    verbatim: usize,
    block_breaks: usize,
    line_breaks: usize,
    tabs: usize,
    space: bool,
}

impl Writer {
    fn open(&mut self, display: Display) {
        self.part(display);
        self.verbatim += usize::from(matches!(display, Display::Preformatted | Display::Code));
        self.line_breaks += usize::from(display == Display::LineBreak);
    }

    fn close(&mut self, display: Display) {
        self.part(display);
        self.verbatim -= usize::from(matches!(display, Display::Preformatted | Display::Code));
        self.tabs += usize::from(display == Display::Cell);
    }

    fn part(&mut self, display: Display) {
        let breaks = match display {
            Display::Paragraph => 2,
            Display::Block | Display::Preformatted => 1,
            _ => return,
        };
        (self.block_breaks, self.tabs) = (self.block_breaks.max(breaks), 0);
    }

    fn text(&mut self, text: &str) {
        if self.verbatim > 0 {
            return self.run(text);
        }
        for (n, word) in text.split(|c: char| c.is_ascii_whitespace()).enumerate() {
            self.space |= n > 0;
            if !word.is_empty() {
                self.run(word);
            }
        }
    }

    fn run(&mut self, run: &str) {
        let breaks = self.block_breaks.max(self.line_breaks);
        if breaks + self.tabs > 0 && !self.text.is_empty() {
            self.text.extend(std::iter::repeat_n('\n', breaks));
            self.text.extend(std::iter::repeat_n('\t', self.tabs));
        } else if self.space && !self.text.is_empty() {
            self.text.push(' ');
        }
        (self.block_breaks, self.line_breaks, self.tabs, self.space) = (0, 0, 0, false);
        self.text.push_str(run);
    }
}
