//! A page's verdict and its links, from one parse.

use std::sync::Arc;

use sdo_proto::{Page, Scrape, Verdict};

use super::rules::{Fetched, Harvest, Link, Role, Rules};
use crate::engine::{Expectations, Reader, Reading};
use crate::{Error, Result, target};

/// The options that say who asks. The rest would have a sitemap rendered or turned into Markdown.
const FOR_FILES: [&str; 16] = [
    "super_proxy",
    "geo_code",
    "regional_geo_code",
    "zip_code",
    "session_id",
    "device",
    "timeout",
    "retry_timeout",
    "disable_retry",
    "headers",
    "custom_headers",
    "extra_headers",
    "forward_headers",
    "set_cookies",
    "pure_cookies",
    "extra_params",
];

/// What takes the other options back for a sitemap or a `robots.txt`, if there are any.
pub(super) fn file_options(options: &Scrape) -> Result<Option<String>> {
    let mut unset = target::options(options)?;
    unset.retain(|name, _| !FOR_FILES.contains(&name.as_str()) && name != "url");
    let nulls = serde_json::Map::from_iter(unset.into_keys().map(|name| (name, ().into())));
    (!nulls.is_empty()).then(|| serde_json::to_string(&nulls).map_err(Error::invalid)).transpose()
}

pub(super) struct Shared {
    pub(super) rules: Rules,
    pub(super) expectations: Expectations,
}

#[derive(Clone)]
pub(super) struct PageReader {
    pub(super) shared: Arc<Shared>,
    /// `None` for a `robots.txt` that is fetched only to be obeyed.
    pub(super) link: Option<Link>,
}

impl Reader for PageReader {
    /// The link as it was when the page was sent for, and what the page gave, unless it is a block.
    type Notes = Option<(Link, Harvest)>;

    fn read(&self, page: Page) -> Reading<Self::Notes> {
        let Some(link) = self.link.as_ref().filter(|link| !link.is_robots()) else {
            // An app answers a missing file with its shell, and a browser would not help.
            let verdict = Some(page.verdict()).filter(|it| *it != Verdict::Shell);
            return Reading {
                verdict: verdict.unwrap_or(Verdict::Good),
                is_listing: true,
                notes: None,
            };
        };
        let fetched = Fetched::new(&page, link);
        let harvest = self.shared.rules.harvest(link, &fetched);
        let is_listing = self.shared.spares(link, &harvest);
        let verdict = match is_listing {
            true => page.verdict(),
            false => self.shared.expectations.judge_parsed(&page, || fetched.document()),
        };
        let got_in = matches!(verdict, Verdict::Good | Verdict::Lacking { .. });
        Reading { verdict, is_listing, notes: got_in.then(|| (link.clone(), harvest)) }
    }
}

impl Shared {
    /// Whether the expectations do not apply. With no selector, a found page may be anything.
    pub(super) fn spares(&self, link: &Link, harvest: &Harvest) -> bool {
        harvest.is_listing || link.role == Role::Found && self.rules.follow.is_none()
    }
}
