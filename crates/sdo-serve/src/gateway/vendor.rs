//! The two APIs that callers speak.

use sdo_proto::Scrape;
use sdo_proto::service::Dialect;

use super::{scrapedo, zenrows};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Vendor {
    ScrapeDo,
    ZenRows,
}

/// What a query asks for.
#[derive(Debug, Default)]
pub(super) struct Wanted {
    pub(super) scrape: Scrape,
    /// Whether the caller leaves the tier open.
    pub(super) auto: bool,
    /// A parameter that no other service can answer as this vendor would.
    pub(super) own_param: Option<String>,
}

impl Vendor {
    pub(super) fn dialect(self) -> &'static Dialect {
        match self {
            Vendor::ScrapeDo => &Dialect::SCRAPEDO,
            Vendor::ZenRows => &Dialect::ZENROWS,
        }
    }

    /// The parameter that holds the key.
    pub(super) fn key_param(self) -> &'static str {
        match self {
            Vendor::ScrapeDo => "token",
            Vendor::ZenRows => "apikey",
        }
    }

    /// `text` with each option in backticks under the name that this vendor's callers know.
    pub(super) fn naming_params(self, text: &str) -> String {
        let param_for = match self {
            Vendor::ScrapeDo => scrapedo::param_for,
            Vendor::ZenRows => zenrows::param_for,
        };
        let parts = text.split('`').enumerate().map(|(place, part)| {
            (place % 2 == 1).then(|| param_for(part)).flatten().unwrap_or_else(|| part.to_owned())
        });
        parts.collect::<Vec<_>>().join("`")
    }
}
