//! What stands in or beside an article without being part of it, and a reader view keeps.

use html5ever::local_name;

use crate::tree::{Content, Edge, NodeId, Tag, Tree};

/// Parts of a class that name clutter.
const CLASSES: [&str; 9] = [
    "caption",
    "read-more",
    "readmore",
    "newsletter",
    "author-bio",
    "author-box",
    "author-content",
    "swiper",
    "print-block",
];

/// In nodes and in bytes of text. Anything larger may be the article itself, oddly named.
const LARGEST: (usize, usize) = (200, 1000);

/// A shorter link that stands alone is more likely a name or a source than a headline.
const SHORTEST_TEASER: usize = 25;

pub(super) fn is_clutter(tree: &Tree, id: NodeId, tag: &Tag) -> bool {
    let class = tree.attribute(tag, "class").unwrap_or_default().to_ascii_lowercase();
    let is_named = CLASSES.iter().any(|it| class.contains(it));
    match tag.name {
        local_name!("nav") | local_name!("figcaption") => true,
        local_name!("html") | local_name!("body") | local_name!("main") => false,
        _ if is_named => Summary::of(tree, id).is_some_and(|it| !it.has_image),
        // A paragraph that is all one link advertises another page.
        local_name!("p") => Summary::of(tree, id).is_some_and(|it| {
            !it.has_image && it.linked >= SHORTEST_TEASER && it.linked * 10 >= it.text * 8
        }),
        _ => false,
    }
}

/// Bytes of text, and how many of them are the words of a link.
#[derive(Default)]
struct Summary {
    text: usize,
    linked: usize,
    has_image: bool,
}

impl Summary {
    /// `None` for a large element.
    fn of(tree: &Tree, top: NodeId) -> Option<Self> {
        let (mut summary, mut links) = (Summary::default(), 0);
        for (count, edge) in tree.walk(top).enumerate() {
            let (Edge::Open(id) | Edge::Close(id)) = edge;
            match (&tree.node(id).content, edge) {
                (Content::Text(text), Edge::Open(_)) => {
                    let text = tree.str(*text).trim();
                    summary.text += text.len();
                    summary.linked += if links > 0 && text.contains(' ') { text.len() } else { 0 };
                }
                (Content::Element(tag), Edge::Open(_)) => {
                    links += usize::from(tag.name == local_name!("a"));
                    summary.has_image |= tag.name == local_name!("img");
                }
                (Content::Element(tag), _) => links -= usize::from(tag.name == local_name!("a")),
                _ => {}
            }
            if count / 2 > LARGEST.0 || summary.text > LARGEST.1 {
                return None;
            }
        }
        Some(summary)
    }
}
