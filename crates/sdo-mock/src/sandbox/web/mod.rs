//! The made-up web. A page depends on its URL alone, and on a guarded host also on the visit.

mod articles;
mod document;
mod guards;
mod product;
mod shop;
mod tree;

use url::Url;

pub(super) use self::product::{hash, listing};
use crate::Reply;

/// Its subdomains are the sites. Every other host has a product at each URL.
const DOMAIN: &str = ".sandbox.example";

/// How a page is asked for.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Visit {
    pub(super) browser: bool,
    pub(super) residential: bool,
    pub(super) markdown: bool,
}

pub(super) fn page(target: &str, visit: Visit) -> Reply {
    let on_site =
        Url::parse(target).ok().and_then(|url| match url.host_str()?.strip_suffix(DOMAIN)? {
            "shop" => Some(shop::page(&url, visit)),
            "blog" => Some(articles::page(&url, visit)),
            name => match name.parse() {
                Ok(size) => Some(tree::page(&url, size, visit)),
                Err(_) => guards::turn_away(name, visit),
            },
        });
    on_site.unwrap_or_else(|| product::anywhere(target).reply(visit))
}
