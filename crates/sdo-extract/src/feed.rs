//! Files that list pages: sitemaps, their indexes, and RSS and Atom feeds.

use url::Url;

use crate::Document;
use crate::address::is_web;
use crate::text::inner_text;
use crate::tree::{Language, NodeId, Tree};

/// What a sitemap or feed lists.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Feed {
    /// What the entries are.
    pub kind: FeedKind,
    /// In the file's order. An entry with no `http` or `https` URL is left out.
    pub entries: Vec<Url>,
}

/// The kinds of [`Feed`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum FeedKind {
    /// Lists pages, in XML or one to a line.
    Sitemap,
    /// Lists more sitemaps.
    SitemapIndex,
    /// RSS 0.9 to 2.0.
    Rss,
    /// Atom.
    Atom,
}

impl FeedKind {
    pub(crate) fn of_root(name: &str) -> Option<Self> {
        match name.rsplit(':').next()? {
            "urlset" => Some(FeedKind::Sitemap),
            "sitemapindex" => Some(FeedKind::SitemapIndex),
            "rss" | "RDF" => Some(FeedKind::Rss),
            "feed" => Some(FeedKind::Atom),
            _ => None,
        }
    }
}

impl Document {
    /// The entries, if this is a sitemap, a sitemap index or a feed.
    pub fn feed(&self) -> Option<Feed> {
        if let Some(text) = &self.plain {
            return plain_sitemap(text);
        }
        let tree = &self.tree;
        let (root, tag) = tree.child_elements(NodeId::ROOT).next()?;
        let kind = FeedKind::of_root(&tag.name).filter(|_| tag.language == Language::Xml)?;
        let prefix = tag.name.rfind(':').map_or("", |colon| &tag.name[..=colon]);
        let xml = Xml { tree, prefix };
        let links: Vec<_> = match kind {
            FeedKind::Sitemap => xml.children(root, "url").map(|it| xml.text(it, "loc")).collect(),
            FeedKind::SitemapIndex => {
                xml.children(root, "sitemap").map(|it| xml.text(it, "loc")).collect()
            }
            FeedKind::Atom => xml.children(root, "entry").map(|it| xml.alternate(it)).collect(),
            FeedKind::Rss => ([root].into_iter().chain(xml.children(root, "channel")))
                .flat_map(|parent| xml.children(parent, "item"))
                .map(|item| xml.text(item, "link").or_else(|| xml.permalink(item)))
                .collect(),
        };
        let entries = links.iter().flatten().filter_map(|link| self.absolute(link)).filter(is_web);
        Some(Feed { kind, entries: entries.collect() })
    }
}

/// Most lines must be URLs, which tells it from a `robots.txt` or an error message.
fn plain_sitemap(text: &str) -> Option<Feed> {
    let lines = text.lines().map(str::trim).filter(|it| !it.is_empty() && !it.starts_with('#'));
    let entries: Vec<Url> = lines.clone().filter_map(|it| it.parse().ok()).filter(is_web).collect();
    (2 * entries.len() > lines.count()).then_some(Feed { kind: FeedKind::Sitemap, entries })
}

struct Xml<'a> {
    tree: &'a Tree,
    /// The root's prefix, with its colon. Any other belongs to an extension, such as `image:loc`.
    prefix: &'a str,
}

impl Xml<'_> {
    fn children(&self, parent: NodeId, name: &str) -> impl Iterator<Item = NodeId> {
        self.tree.child_elements(parent).filter_map(move |(id, tag)| {
            let bare = tag.name.strip_prefix(self.prefix).unwrap_or(&tag.name);
            bare.eq_ignore_ascii_case(name).then_some(id)
        })
    }

    fn attribute(&self, id: NodeId, name: &str) -> Option<&str> {
        self.tree.attribute(self.tree.tag(id)?, name)
    }

    fn text(&self, parent: NodeId, name: &str) -> Option<String> {
        self.children(parent, name).map(|id| inner_text(self.tree, id)).find(|it| !it.is_empty())
    }

    fn alternate(&self, entry: NodeId) -> Option<String> {
        self.children(entry, "link")
            .filter(|&link| self.attribute(link, "rel").is_none_or(|rel| rel == "alternate"))
            .find_map(|link| self.attribute(link, "href").map(str::to_owned))
    }

    fn permalink(&self, item: NodeId) -> Option<String> {
        let guid = self.children(item, "guid").next()?;
        let is_permalink = self.attribute(guid, "isPermaLink") != Some("false");
        Some(inner_text(self.tree, guid)).filter(|text| is_permalink && text.starts_with("http"))
    }
}
