//! What each site has been seen to cost.

use std::collections::BTreeMap;
use std::mem;
use std::sync::Arc;

use url::Url;

use crate::client::billing::Price;
use crate::wire::plain_host;

/// The table holds at least this many of the latest prices, and at most twice as many.
pub(super) const PRICES_KEPT: usize = 8192;

/// The site that `url` belongs to: its host as a browser spells it, without `www.` or a final dot.
/// Other subdomains are sites of their own. It is empty if `url` has no host.
///
/// ```
/// use sdo_proto::machine::site;
/// assert_eq!(site("https://WWW.Shop.example:8443/kettle"), "shop.example");
/// assert_eq!(site("https://de.shop.example/kettle"), "de.shop.example");
/// assert_eq!(site("https://bücher.example./"), "xn--bcher-kva.example");
/// assert_eq!(site("http://0x7f.1/"), "127.0.0.1");
/// ```
pub fn site(url: &str) -> String {
    let plain = plain_host(url);
    let parsed = plain.is_none().then(|| Url::parse(url).ok()).flatten();
    let host =
        plain.or(parsed.as_ref().and_then(Url::host_str)).unwrap_or_default().trim_end_matches('.');
    host.strip_prefix("www.").unwrap_or(host).to_owned()
}

/// A paid request as a [`Budget`](crate::machine::Budget) sees it. Requests are taken to cost the same if
/// they have the same site, service and list price.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Charge {
    pub(super) key: Key,
    pub(super) price: Price,
}

impl Charge {
    /// A request at `price` to a [`site`].
    pub fn new(site: &str, price: Price) -> Self {
        Charge { key: Key { site: site.into(), service: "", list: price.list }, price }
    }

    /// Names the service, for a budget that several of them share.
    #[must_use]
    pub fn via(mut self, service: &'static str) -> Self {
        self.key.service = service;
        self
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    site: Arc<str>,
    service: &'static str,
    list: u64,
}

/// Two generations of prices. When the newer is full, it takes the older's place, so that a site
/// is forgotten only after a whole generation in which it was not paid for.
#[derive(Debug, Clone, Default)]
pub(super) struct Prices {
    newer: BTreeMap<Key, u64>,
    older: BTreeMap<Key, u64>,
}

impl Prices {
    pub(super) fn get(&self, key: &Key) -> Option<u64> {
        self.newer.get(key).or_else(|| self.older.get(key)).copied()
    }

    /// A dearer route does not cost less than a cheaper one on the same site.
    pub(super) fn estimate(&self, key: &Key) -> u64 {
        let cheapest = Key { list: 0, ..key.clone() };
        let known = [&self.newer, &self.older].map(|prices| prices.range(&cheapest..=key));
        known.into_iter().flatten().map(|(_, &price)| price).fold(key.list, u64::max)
    }

    /// Raises the price to at least `credits`, and gives it.
    pub(super) fn raise(&mut self, key: &Key, credits: u64) -> u64 {
        let price = self.get(key).unwrap_or(0).max(credits);
        self.newer.insert(key.clone(), price);
        if self.newer.len() >= PRICES_KEPT {
            self.older = mem::take(&mut self.newer);
        }
        price
    }
}
