//! Telling a service that is out of order from a site, or a URL, that it cannot fetch.
//!
//! Troubles add up until a page comes. When there have been enough, the service is in doubt: the
//! sites that had them are held back, and one URL of each other site is sent as a witness. A page
//! clears the service and blames those sites. With none, the service is out.

use std::collections::BTreeMap;
use std::time::Duration;

use sdo_proto::machine::Time;
use sdo_proto::{ApiKind, Billing, Error, ErrorKind};

/// The weight of trouble that puts a service in doubt, besides one for each slot, since a broken
/// network fails every request in flight at once.
const DOUBT: usize = 100;

/// So many sites that all fail mean that the service does.
const MOST_WITNESSES: usize = 8;

/// While a service turns requests away, this few are sent at a time, each after a pause.
const PROBES: usize = 4;
const SHORTEST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

/// A service that is out gets another chance after this long.
const OUT_FOR: Duration = Duration::from_secs(60);

/// However many requests pause between attempts, at most this many for each slot are under way.
const MOST_PER_SLOT: usize = 4;

/// A failure that may be the service's own.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trouble {
    /// It refuses the token, or the account's credits are spent.
    Auth,
    /// It has no free slot.
    Busy,
    /// It cannot be reached.
    Unreachable,
    /// It could not fetch the target, and charged nothing.
    Failing,
    /// It may have charged, and no page came.
    Lost,
}

impl Trouble {
    pub(super) fn of(error: &Error) -> Option<Trouble> {
        use ApiKind::{Auth, Concurrency, Expired, Gateway, InsufficientCredits, RateLimited};
        match error.kind() {
            ErrorKind::TooLarge | ErrorKind::Cancelled | ErrorKind::Api(Expired) => None,
            _ if error.billing() != Billing::No => Some(Trouble::Lost),
            ErrorKind::Api(Auth | InsufficientCredits) => Some(Trouble::Auth),
            ErrorKind::Api(Concurrency | RateLimited) => Some(Trouble::Busy),
            ErrorKind::Api(Gateway) => Some(Trouble::Failing),
            ErrorKind::Transport | ErrorKind::Timeout if error.status().is_none() => {
                Some(Trouble::Unreachable)
            }
            _ => None,
        }
    }

    fn weight(self) -> usize {
        match self {
            Trouble::Auth | Trouble::Busy | Trouble::Unreachable => 10,
            Trouble::Failing => 3,
            Trouble::Lost => 1,
        }
    }
}

#[derive(Debug)]
pub(super) struct Health {
    pub(super) name: &'static str,
    slots: usize,
    pub(super) under_way: usize,
    pub(super) pausing: usize,
    /// Pages so far, and the site of the last.
    pub(super) pages: u64,
    last_site: Option<String>,
    spell: Option<Spell>,
    /// Sites whose troubles are their own.
    blamed: BTreeMap<String, Trouble>,
    /// Since when it has turned every request away, and until when it is left alone.
    refusing: Option<(Time, Time)>,
    out: Option<(Time, Trouble, Error)>,
}

/// The troubles since the last page.
#[derive(Debug)]
struct Spell {
    weight: usize,
    /// The first few sites, and the weight of each one's troubles.
    sites: Vec<(String, usize)>,
    /// Requests with a lower serial number were under way before it began.
    first_serial: u64,
    last: (Trouble, Error),
}

impl Health {
    pub(super) fn new(name: &'static str, slots: usize) -> Self {
        Health {
            name,
            slots: slots.max(1),
            under_way: 0,
            pausing: 0,
            pages: 0,
            last_site: None,
            spell: None,
            blamed: BTreeMap::new(),
            refusing: None,
            out: None,
        }
    }

    /// A few more requests than slots are handed out, so that no slot waits for the next.
    pub(super) fn has_room(&self, now: Time) -> bool {
        match self.refusing {
            Some((_, until)) => now >= until && self.under_way < PROBES,
            None => {
                self.under_way - self.pausing < self.slots + self.slots / 2 + 2
                    && self.under_way < self.slots * MOST_PER_SLOT
            }
        }
    }

    pub(super) fn paused_until(&self) -> Option<Time> {
        self.refusing.map(|(_, until)| until)
    }

    pub(super) fn out(&self, now: Time) -> Option<(Trouble, &Error)> {
        let (since, trouble, error) = self.out.as_ref()?;
        (now.since(*since) < OUT_FOR).then_some((*trouble, error))
    }

    pub(super) fn blame(&self, site: &str) -> Option<Trouble> {
        self.blamed.get(site).copied()
    }

    pub(super) fn is_in_doubt(&self) -> bool {
        self.spell.as_ref().is_some_and(|spell| spell.weight >= DOUBT + self.slots)
    }

    pub(super) fn needs_witness(&self) -> bool {
        self.spell.as_ref().is_some_and(|spell| spell.sites.len() < MOST_WITNESSES)
    }

    /// The sites that cannot be witnesses.
    pub(super) fn suspects(&self) -> impl Iterator<Item = &str> {
        let sites = self.spell.iter().flat_map(|spell| &spell.sites).map(|(site, _)| site);
        sites.chain(self.blamed.keys()).map(String::as_str)
    }

    pub(super) fn admits(&self, site: &str) -> bool {
        !self.is_in_doubt() || (self.needs_witness() && self.suspects().all(|it| it != site))
    }

    pub(super) fn note_send(&mut self, site: &str) {
        self.under_way += 1;
        let is_witness = self.is_in_doubt();
        if let Some(spell) = self.spell.as_mut().filter(|_| is_witness) {
            spell.sites.push((site.to_owned(), 0));
        }
    }

    /// Gives whether the page ends a spell of trouble.
    pub(super) fn note_page(&mut self, site: &str, serial: u64) -> bool {
        (self.pages, self.refusing) = (self.pages + 1, None);
        if self.last_site.as_deref() != Some(site) {
            self.last_site = Some(site.to_owned());
        }
        // Credits can run out while earlier requests still bring their pages.
        let is_earlier =
            |spell: &Spell| spell.last.0 == Trouble::Auth && serial < spell.first_serial;
        let is_over = self.spell.as_ref().is_some_and(|spell| !is_earlier(spell));
        if is_over {
            self.clear((DOUBT / MOST_WITNESSES) * usize::from(self.is_in_doubt()));
        }
        self.blamed.remove(site);
        is_over
    }

    pub(super) fn note_trouble(
        &mut self,
        site: &str,
        trouble: Trouble,
        error: &Error,
        serial: u64,
    ) {
        if self.blame(site) == Some(trouble) {
            return;
        }
        let last = (trouble, error.clone());
        let spell = match &mut self.spell {
            Some(spell) => spell,
            none => none.insert(Spell {
                weight: 0,
                sites: vec![],
                first_serial: serial,
                last: last.clone(),
            }),
        };
        (spell.weight, spell.last) = (spell.weight + trouble.weight(), last);
        match spell.sites.iter().position(|(known, _)| known == site) {
            Some(place) => spell.sites[place].1 += trouble.weight(),
            None if spell.sites.len() < MOST_WITNESSES => {
                spell.sites.push((site.to_owned(), trouble.weight()));
            }
            None => {}
        }
    }

    /// Gives for how long the service has turned every request away.
    pub(super) fn note_refusal(&mut self, error: &Error, now: Time) -> Duration {
        let since = self.refusing.map_or(now, |(since, _)| since);
        let pause = error.retry_after().unwrap_or_default().clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
        self.refusing = Some((since, now + pause));
        now.since(since)
    }

    pub(super) fn note_answer(&mut self) {
        self.refusing = None;
    }

    pub(super) fn last_trouble(&self) -> Option<&(Trouble, Error)> {
        self.spell.as_ref().map(|spell| &spell.last)
    }

    pub(super) fn last_served_another(&self, site: &str) -> bool {
        self.last_site.as_deref().is_some_and(|last| last != site)
    }

    /// Whether the troubles began just when the work moved on to other sites.
    pub(super) fn began_with_new_sites(&self) -> bool {
        let last = self.last_site.as_deref();
        self.needs_witness() && last.is_some() && self.suspects().all(|site| Some(site) != last)
    }

    /// Ends the spell. Unless `least_weight` is 0, the sites with at least that much are blamed.
    pub(super) fn clear(&mut self, least_weight: usize) {
        let Some(Spell { sites, last: (trouble, _), .. }) = self.spell.take() else { return };
        let blamed =
            sites.into_iter().filter(|&(_, weight)| least_weight > 0 && weight >= least_weight);
        self.blamed.extend(blamed.map(|(site, _)| (site, trouble)));
    }

    pub(super) fn put_out(&mut self, now: Time) {
        self.out =
            self.spell.take().map(|Spell { last: (trouble, error), .. }| (now, trouble, error));
    }
}
