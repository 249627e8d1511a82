//! Where a page is, and so where its links lead.

use std::borrow::Cow;
use std::sync::OnceLock;

use encoding_rs::{Encoding, UTF_8};
use html5ever::local_name;
use url::Url;

use crate::tree::{NodeId, Tree};

/// Each relative link repeats its base, so a longer one could fill the memory.
const LONGEST_BASE: usize = 8 << 10;

pub(crate) struct Address {
    pub(crate) url: Option<Url>,
    base: OnceLock<Option<Url>>,
    encoding: &'static Encoding,
}

impl Address {
    pub(crate) fn new(url: Option<&str>, encoding: &'static Encoding) -> Self {
        Address { url: url.and_then(|url| url.parse().ok()), base: OnceLock::new(), encoding }
    }

    /// As a browser resolves it, so a query is in the page's encoding.
    pub(crate) fn resolve(&self, tree: &Tree, link: &str) -> Option<Url> {
        let base = self.base.get_or_init(|| self.declared_base(tree).or_else(|| self.url.clone()));
        let encode: &dyn Fn(&str) -> Cow<'_, [u8]> = &|query| self.encoding.encode(query).0;
        let encode = (self.encoding != UTF_8).then_some(encode);
        Url::options().base_url(base.as_ref()).encoding_override(encode).parse(link).ok()
    }

    fn declared_base(&self, tree: &Tree) -> Option<Url> {
        let href = tree.elements(NodeId::ROOT).find_map(|(id, tag)| {
            if tag.is_html(&local_name!("base")) {
                return tree.attribute(tag, "href");
            }
            (tree.node(id).parent == Some(NodeId::ROOT)).then(|| tree.attribute(tag, "xml:base"))?
        })?;
        let base = Url::options().base_url(self.url.as_ref()).parse(href).ok()?;
        (!base.cannot_be_a_base() && base.as_str().len() <= LONGEST_BASE).then_some(base)
    }
}

/// Whether a crawler could fetch it, unlike `mailto:` and `javascript:`.
pub(crate) fn is_web(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}
