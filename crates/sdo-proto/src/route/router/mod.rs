//! Choosing the route that gets a good page for the fewest credits.

mod auto;
mod climb;
mod record;
mod site;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use self::auto::Auto;
pub use self::climb::{Climb, Offer, Signal};
use self::site::{Choice, Site};
use crate::machine::time::Time;
use crate::route::tier::Route;

/// Past this many sites, the half that was used longest ago is forgotten.
const MOST_SITES: usize = 8192;

/// What to do next with a URL.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Advice {
    /// Send it this way.
    Send(Offer),
    /// Other URLs are finding out what its site needs. Ask again when one of them has ended.
    Wait,
    /// It has taken its last step.
    Stop,
    /// Leave it unsent, since no route has got into its site.
    GiveUp,
}

/// What a [`Router`] has learnt about one site. It can be kept between runs with serde.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Learnt(BTreeMap<String, Box<Site>>);

impl Learnt {
    /// Whether it is more than that a few plain fetches brought good pages, which costs nothing to
    /// learn again.
    pub fn is_worth_keeping(&self) -> bool {
        self.0.values().any(|site| site.is_worth_keeping())
    }

    /// Lets a few URLs climb for a missing field again.
    pub fn forget_samples(&mut self) {
        self.0.values_mut().for_each(|site| site.forget_samples());
    }
}

/// Learns what each site, and each section of a site, needs. It has no I/O and no clock.
///
/// For each URL, make a [`Climb`] and ask for [advice](Router::advise). When it is to send, call
/// [`start`](Router::start), and then either [`finish`](Router::finish) or
/// [`abandon`](Router::abandon); then ask again. [`Auto`] does all of that on any driver.
#[derive(Debug, Clone, Default)]
pub struct Router {
    /// With the count of `uses` at each one's last.
    sites: BTreeMap<String, (Learnt, u64)>,
    uses: u64,
}

impl Router {
    /// A router that knows no site.
    pub fn new() -> Self {
        Router::default()
    }

    /// What to do next with `climb`. Asking changes nothing.
    pub fn advise(&self, climb: &Climb, now: Time) -> Advice {
        match self.choose(climb, now) {
            Choice::Send(offer) | Choice::Sample(offer) => Advice::Send(offer),
            Choice::Wait => Advice::Wait,
            Choice::GivenUp if climb.steps.is_empty() => Advice::GiveUp,
            Choice::GivenUp | Choice::Exhausted | Choice::FieldIsAbsent => Advice::Stop,
        }
    }

    /// The route by which `climb` would most likely get its page, as far as is known.
    pub fn likeliest(&self, climb: &Climb) -> Option<Offer> {
        let offers = climb.services().next()?;
        let site = self.site(climb, offers).filter(|_| climb.is_auto);
        site.map_or(offers.first().copied(), |site| site.likeliest(climb, offers))
    }

    /// Says that `climb` is being sent as advised.
    pub fn start(&mut self, climb: &mut Climb, route: Route, now: Time) {
        if climb.is_auto {
            let is_new_sample = matches!(self.choose(climb, now), Choice::Sample(_));
            climb.is_sample |= is_new_sample;
            self.site_mut(&climb.site, route).start(climb, route.tier, is_new_sample);
        }
    }

    /// Takes back [`start`](Router::start), for a request that told nothing about its site.
    pub fn abandon(&mut self, climb: &Climb, route: Route) {
        if climb.is_auto {
            self.site_mut(&climb.site, route).end(climb, route.tier);
        }
    }

    /// Adds the step to `climb`, and learns from it. `paid` is what it cost.
    pub fn finish(
        &mut self,
        climb: &mut Climb,
        route: Route,
        signal: Signal,
        paid: u64,
        now: Time,
    ) {
        self.abandon(climb, route);
        climb.steps.push((route, signal));
        let offers = climb.services().find(|offers| offers[0].route.service == route.service);
        if let Some(offers) = offers.filter(|_| climb.is_auto) {
            self.site_mut(&climb.site, route).learn(climb, offers, paid, now);
        }
    }

    /// What it knows of `site`, which is what [`site`](crate::machine::site) gives for a URL.
    pub fn learnt(&self, site: &str) -> Option<&Learnt> {
        self.sites.get(site).map(|(learnt, _)| learnt)
    }

    /// Takes up what an earlier router learnt, unless this one knows the site already.
    pub fn restore(&mut self, site: &str, learnt: Learnt) {
        if self.learnt(site).is_none() {
            *self.learnt_mut(site) = learnt;
        }
    }

    fn choose(&self, climb: &Climb, now: Time) -> Choice {
        let may_go_on = |&(_, signal): &(Route, Signal)| match signal {
            Signal::Good | Signal::Lost => false,
            // Any other method may have acted on the site, unless the service never took it.
            _ => climb.is_get || signal == Signal::Declined,
        };
        if !climb.steps.iter().all(may_go_on) {
            return Choice::Exhausted;
        }
        let (unknown, mut outcome) = (Site::default(), Choice::Exhausted);
        for offers in climb.services() {
            let choice = match climb.is_auto {
                true => self.site(climb, offers).unwrap_or(&unknown).choose(climb, offers, now),
                false if climb.has_taken(offers[0].route) => continue,
                false => Choice::Send(offers[0]),
            };
            match choice {
                Choice::Exhausted => {}
                Choice::GivenUp => outcome = choice,
                _ => return choice,
            }
        }
        outcome
    }

    fn site(&self, climb: &Climb, offers: &[Offer]) -> Option<&Site> {
        self.learnt(&climb.site)?.0.get(offers.first()?.route.service).map(Box::as_ref)
    }

    fn site_mut(&mut self, site: &str, route: Route) -> &mut Site {
        self.learnt_mut(site).0.entry(route.service.to_owned()).or_default()
    }

    fn learnt_mut(&mut self, site: &str) -> &mut Learnt {
        self.uses += 1;
        if self.sites.len() >= MOST_SITES && !self.sites.contains_key(site) {
            let mut uses: Vec<_> = self.sites.values().map(|(_, used)| *used).collect();
            let median = *uses.select_nth_unstable(MOST_SITES / 2).1;
            self.sites.retain(|_, (learnt, used)| {
                *used >= median || !learnt.0.values().all(|site| site.is_idle())
            });
        }
        let (learnt, used) = self.sites.entry(site.to_owned()).or_default();
        *used = self.uses;
        learnt
    }
}
