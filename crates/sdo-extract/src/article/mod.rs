//! A page's main content, found by `dom_smoothie`, a port of Firefox's reader view.

mod clutter;
mod credits;

use std::fmt;

use dom_query::NodeData;
use dom_smoothie::{Config, Readability};
use html5ever::local_name;

use self::clutter::is_clutter;
use self::credits::Credits;
use crate::text::{collapsed, inner_text, is_unseen};
use crate::tree::{Content, Language, NodeId, Span, Tag, Tree};
use crate::{Document, Result, markdown};

/// The main content of a page, without its menus, teasers and comments.
#[non_exhaustive]
pub struct Article {
    /// Its headline.
    pub title: Option<String>,
    /// Its authors, parted by commas.
    pub author: Option<String>,
    /// When it was published, as the page's markup writes it. That is mostly ISO 8601.
    pub date: Option<String>,
    content: Tree,
}

impl Article {
    /// The content as [text](crate::Element::text).
    pub fn text(&self) -> String {
        inner_text(&self.content, NodeId::ROOT)
    }

    /// The content as Markdown, with absolute links.
    pub fn markdown(&self) -> String {
        // It is a part of a page that was within the limits.
        let copy = markdown::copy(&self.content, |_, _| true, |_| None);
        copy.map(|copy| markdown::write(&copy)).unwrap_or_default()
    }
}

impl fmt::Debug for Article {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Article").field("title", &self.title).finish_non_exhaustive()
    }
}

impl Document {
    /// The main content, unless the page has no text.
    pub fn article(&self) -> Result<Option<Article>> {
        let tree = &self.tree;
        let is_kept = |id, tag: &Tag| {
            let is_head = tag.is_html(&local_name!("head")) || tag.is_html(&local_name!("title"));
            is_head || !(is_unseen(tree, tag) || is_clutter(tree, id, tag))
        };
        let page = markdown::copy(tree, is_kept, |_| None)?;
        let config = Config { disable_json_ld: true, keep_classes: true, ..Config::default() };
        let Ok(mut reader) = Readability::with_document(page, None, Some(config)) else {
            return Ok(None);
        };
        let Ok(found) = reader.parse() else { return Ok(None) };
        let content = reader.doc.select_single("#readability-page-1");
        let Some(content) = content.nodes().first() else { return Ok(None) };
        let credits = Credits::of(self)?;
        let line = |text: &str| Some(collapsed(text)).filter(|text| !text.is_empty());
        Ok(Some(Article {
            title: credits.title.or_else(|| line(&found.title)),
            author: credits.author.or_else(|| line(&found.byline?)),
            date: credits.date.or_else(|| line(&found.published_time?)),
            content: self.adopt(content),
        }))
    }

    /// Copies the content back, and makes its links absolute.
    fn adopt(&self, content: &dom_query::NodeRef<'_>) -> Tree {
        let mut tree = Tree::for_source(0);
        let mut pending = vec![(*content, NodeId::ROOT)];
        while let Some((node, parent)) = pending.pop() {
            let element = node.query(|node| match &node.data {
                NodeData::Text { contents } => {
                    let text = tree.store(contents);
                    tree.append_text(parent, text);
                    None
                }
                NodeData::Element(element) => {
                    let first = tree.attributes.len();
                    for attribute in &element.attrs {
                        let (name, value) = (&*attribute.name.local, &*attribute.value);
                        let link = matches!(name, "href" | "src").then(|| self.absolute(value));
                        tree.store_attribute(
                            name,
                            link.flatten().as_ref().map_or(value, |it| it.as_str()),
                        );
                    }
                    let attributes = Span::new(first, tree.attributes.len());
                    Some(Tag {
                        name: element.name.local.clone(),
                        language: Language::Html,
                        attributes,
                    })
                }
                _ => None,
            });
            if let Some(tag) = element.flatten() {
                let id = tree.create(Content::Element(tag));
                tree.insert(parent, None, id);
                pending.extend(node.children_it(true).map(|child| (child, id)));
            }
        }
        tree
    }
}
