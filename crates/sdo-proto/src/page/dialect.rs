//! The headers in which each service reports on a page.
//!
//! They are all here, since a stored page must be read without its service's client.

use http::HeaderMap;

use crate::wire::integer_header;

pub(crate) const INITIAL_STATUS: &str = "scrape.do-initial-status-code";
pub(crate) const REMAINING_CREDITS: &str = "scrape.do-remaining-credits";

/// The headers, in lower case, in which a service reports on a page. Start from
/// [`Dialect::NONE`].
#[derive(Debug, Clone, Copy)]
#[allow(missing_docs)] // Each is named for the method of `Page` that reads it.
#[non_exhaustive]
pub struct Dialect {
    /// The service's name, as [`Provider::name`](crate::Provider::name) gives it.
    pub service: &'static str,
    /// What the service puts before the names of the target's own headers.
    pub target_header_prefixes: &'static [&'static str],
    pub cost: Option<&'static str>,
    pub remaining_credits: Option<&'static str>,
    pub initial_status: Option<&'static str>,
    pub target_url: Option<&'static str>,
    pub resolved_url: Option<&'static str>,
    pub redirected_location: Option<&'static str>,
    pub cookies: Option<&'static str>,
    pub request_id: Option<&'static str>,
}

impl Dialect {
    /// No service stands between, so no header is trusted to speak for one.
    pub const NONE: Dialect = Dialect {
        service: "",
        target_header_prefixes: &[],
        cost: None,
        remaining_credits: None,
        initial_status: None,
        target_url: None,
        resolved_url: None,
        redirected_location: None,
        cookies: None,
        request_id: None,
    };

    /// A direct fetch.
    pub const DIRECT: Dialect = Dialect { service: "direct", ..Dialect::NONE };

    /// Scrape.do.
    pub const SCRAPEDO: Dialect = Dialect {
        service: "scrapedo",
        target_header_prefixes: &[],
        cost: Some("scrape.do-request-cost"),
        remaining_credits: Some(REMAINING_CREDITS),
        initial_status: Some(INITIAL_STATUS),
        target_url: Some("scrape.do-target-url"),
        resolved_url: Some("scrape.do-resolved-url"),
        redirected_location: Some("scrape.do-target-redirected-location"),
        cookies: Some("scrape.do-cookies"),
        request_id: Some("scrape.do-request-id"),
    };

    /// ZenRows.
    pub const ZENROWS: Dialect = Dialect {
        service: "zenrows",
        target_header_prefixes: &["zr-", "z-"],
        cost: Some("x-request-credits"),
        resolved_url: Some("zr-final-url"),
        cookies: Some("zr-cookies"),
        request_id: Some("x-request-id"),
        ..Dialect::NONE
    };

    pub(super) fn of(service: &str) -> &'static Dialect {
        let known = [&Dialect::SCRAPEDO, &Dialect::ZENROWS, &Dialect::DIRECT];
        known.into_iter().find(|dialect| dialect.service == service).unwrap_or(&Dialect::NONE)
    }

    /// The credits that `headers` say were charged.
    pub fn cost_in(&self, headers: &HeaderMap) -> Option<u64> {
        integer_header(headers, self.cost?).filter(|&credits| credits < 1 << 53)
    }
}
