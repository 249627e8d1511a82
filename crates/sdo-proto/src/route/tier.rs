//! The ways in which one page can be fetched.

use std::fmt;

use crate::Scrape;

/// How much a service puts into a request, from the cheapest to the dearest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Tier {
    /// A plain fetch from a data centre.
    Plain,
    /// A browser.
    Render,
    /// A residential or mobile address.
    Super,
    /// A browser at such an address.
    Both,
}

impl Tier {
    /// Every tier, the cheapest first.
    pub const ALL: [Tier; 4] = [Tier::Plain, Tier::Render, Tier::Super, Tier::Both];

    /// The tier that these options ask for.
    pub fn of(scrape: &Scrape) -> Tier {
        match (scrape.renders(), scrape.super_proxy) {
            (false, false) => Tier::Plain,
            (true, false) => Tier::Render,
            (false, true) => Tier::Super,
            (true, true) => Tier::Both,
        }
    }

    /// Whether it uses a browser.
    pub fn renders(self) -> bool {
        matches!(self, Tier::Render | Tier::Both)
    }

    /// Whether it uses a residential or mobile address.
    pub fn is_super(self) -> bool {
        matches!(self, Tier::Super | Tier::Both)
    }

    /// Whether it has all that `other` has.
    pub fn includes(self, other: Tier) -> bool {
        self.renders() >= other.renders() && self.is_super() >= other.is_super()
    }

    /// The options, raised to this tier.
    pub fn raise(self, scrape: &Scrape) -> Scrape {
        let mut raised = scrape.clone();
        raised.render |= self.renders();
        raised.super_proxy |= self.is_super();
        if self.renders() && !Tier::of(scrape).renders() {
            // It is a matter of patience only, and the gateway refuses it beside a browser.
            raised.retry_timeout = std::time::Duration::ZERO;
        }
        raised
    }

    /// The word in stores and reports.
    pub fn as_str(self) -> &'static str {
        match self {
            Tier::Plain => "plain",
            Tier::Render => "render",
            Tier::Super => "super",
            Tier::Both => "render+super",
        }
    }
}

/// A service and a tier. It prints as `scrapedo/render`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Route {
    /// The [name](crate::Provider::name) of the service.
    pub service: &'static str,
    /// The tier.
    pub tier: Tier,
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.service, self.tier.as_str())
    }
}
