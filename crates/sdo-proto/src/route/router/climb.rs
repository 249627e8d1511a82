//! One URL's way through the routes that are open to it.

use http::Method;

use crate::client::billing::Price;
use crate::limit::prices::{Charge, site};
use crate::route::provider::Provider;
use crate::route::tier::{Route, Tier};
use crate::{ApiKind, Billing, Error, ErrorKind, Result, Scrape, Verdict};

/// What came of sending a URL by one route.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Signal {
    /// The page that was wanted.
    Good,
    /// A challenge, which asks for a better address.
    Challenge,
    /// An empty shell, which asks for a browser.
    Shell,
    /// A page with no sign of a block, and without a field that was expected.
    Lacking,
    /// The service could not fetch the target and charged nothing. It asks for a better address.
    Refused,
    /// The service would not take the request and charged nothing. Only another service may.
    Declined,
    /// No page came and the request may have been billed, so nothing more is sent.
    Lost,
}

impl Signal {
    /// What a page with this verdict tells.
    pub fn of_page(verdict: &Verdict) -> Signal {
        match verdict {
            Verdict::Good => Signal::Good,
            Verdict::Challenge { .. } => Signal::Challenge,
            Verdict::Shell => Signal::Shell,
            Verdict::Lacking { .. } => Signal::Lacking,
        }
    }

    /// What a failed call tells.
    pub fn of_error(error: &Error) -> Signal {
        match error.kind() {
            _ if error.billing() != Billing::No => Signal::Lost,
            ErrorKind::Api(ApiKind::Gateway | ApiKind::Status) => Signal::Refused,
            _ => Signal::Declined,
        }
    }

    /// Whether a page came, good or not.
    pub fn has_page(self) -> bool {
        matches!(self, Signal::Good | Signal::Challenge | Signal::Shell | Signal::Lacking)
    }

    /// Whether the site's own page came, even if a field is missing from it.
    pub fn got_in(self) -> bool {
        matches!(self, Signal::Good | Signal::Lacking)
    }
}

/// A route that a URL may take.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Offer {
    /// The route.
    pub route: Route,
    /// What it should cost, unless it is free.
    pub price: Option<Price>,
}

impl Offer {
    /// A request to `site` by this route as a budget sees it, unless it is free.
    pub fn charge(&self, site: &str) -> Option<Charge> {
        self.price.map(|price| Charge::new(site, price).via(self.route.service))
    }

    /// The credits on the service's price list.
    pub fn list_price(&self) -> u64 {
        self.price.map_or(0, |price| price.list)
    }
}

/// The routes that are open to one URL, and what came of those that it has taken.
#[derive(Debug, Clone)]
pub struct Climb {
    pub(super) site: String,
    pub(super) section: String,
    /// By service in order of preference, and within a service the cheapest first.
    pub(super) offers: Vec<Offer>,
    pub(super) steps: Vec<(Route, Signal)>,
    /// Whether the router chooses tiers for it, and learns from it.
    pub(super) is_auto: bool,
    pub(super) is_get: bool,
    /// Whether it is one of the few that climb to find out if a missing field is the site's doing.
    pub(super) is_sample: bool,
    pub(super) is_insistent: bool,
}

impl Climb {
    /// A climb through `services`, in order of preference. With `auto`, a GET may also take every
    /// tier above the one that `scrape` asks for. A service that cannot do what `scrape` asks is
    /// left out, and if all are, the error is the first one's.
    pub fn new<'a>(
        services: impl IntoIterator<Item = &'a dyn Provider>,
        scrape: &Scrape,
        auto: bool,
    ) -> Result<Climb> {
        let (base, mut offers, mut refusal, mut is_get) = (Tier::of(scrape), vec![], None, true);
        for service in services {
            let order = match service.order(scrape) {
                Ok(order) => order,
                Err(error) => {
                    refusal.get_or_insert(error);
                    continue;
                }
            };
            is_get = order.method == Method::GET;
            let offer =
                |tier, price| Offer { route: Route { service: service.name(), tier }, price };
            offers.push(offer(base, order.price));
            let higher = Tier::ALL.into_iter().filter(|&tier| tier != base && tier.includes(base));
            for tier in higher.filter(|_| auto && is_get) {
                let order = service.order(&tier.raise(scrape));
                offers.extend(order.map(|order| offer(tier, order.price)));
            }
        }
        if offers.is_empty() {
            return Err(refusal.unwrap_or_else(|| Error::invalid("no service is given")));
        }
        Ok(Climb { is_get, ..Climb::among(&scrape.url, offers, auto && is_get) })
    }

    /// A GET of `url` by these routes: each service's together, and the cheapest of them first.
    pub fn among(url: &str, offers: Vec<Offer>, auto: bool) -> Climb {
        Climb {
            site: site(url),
            section: if auto { section(url) } else { String::new() },
            offers,
            steps: Vec::new(),
            is_auto: auto,
            is_get: true,
            is_sample: false,
            is_insistent: false,
        }
    }

    /// The URL's site.
    pub fn site(&self) -> &str {
        &self.site
    }

    /// The routes that are open to it.
    pub fn offers(&self) -> &[Offer] {
        &self.offers
    }

    /// The routes that it has taken, and what came of each.
    pub fn steps(&self) -> &[(Route, Signal)] {
        &self.steps
    }

    /// Whether the router chooses its tiers.
    pub fn is_auto(&self) -> bool {
        self.is_auto
    }

    /// Whether it should go before the other URLs of its site, which may be waiting for its outcome.
    pub fn is_urgent(&self) -> bool {
        self.is_sample || self.is_insistent
    }

    /// Has it sent even if its site has been given up. If it gets in, the site is open again.
    pub fn insist(&mut self) {
        self.is_insistent = true;
    }

    /// Goes on from steps that were taken earlier, so that none is bought again.
    pub fn resume(&mut self, steps: impl IntoIterator<Item = (Route, Signal)>) {
        self.steps = steps.into_iter().collect();
    }

    /// Closes the routes of a service that is out of order.
    pub fn skip(&mut self, service: &str) {
        self.offers.retain(|offer| offer.route.service != service);
    }

    /// Whether it has taken this route, or one of the same service that has all that this has.
    pub(super) fn has_taken(&self, route: Route) -> bool {
        self.steps_on(route.service).any(|(tier, _)| tier.includes(route.tier))
    }

    /// The offers of each service in turn.
    pub(super) fn services(&self) -> impl Iterator<Item = &[Offer]> {
        self.offers.chunk_by(|a, b| a.route.service == b.route.service)
    }

    pub(super) fn steps_on(&self, service: &str) -> impl Iterator<Item = (Tier, Signal)> + Clone {
        let steps = self.steps.iter().filter(move |(route, _)| route.service == service);
        steps.map(|&(route, signal)| (route.tier, signal))
    }
}

/// The first two folders of the path, in which one that holds a digit stands for any such.
fn section(url: &str) -> String {
    const LONGEST_NAME: usize = 40;
    let path = url.split(['?', '#']).next().unwrap_or_default().trim_end_matches('/');
    let folders = path.rsplit_once('/').map_or("", |(folders, _)| folders).split('/').skip(3);
    let names = folders.take(2).map(|name| {
        let is_variable = name.len() > LONGEST_NAME || name.contains(|c: char| c.is_ascii_digit());
        if is_variable { "*" } else { name }
    });
    names.collect::<Vec<_>>().join("/")
}
