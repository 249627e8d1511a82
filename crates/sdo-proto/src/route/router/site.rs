//! What one site needs of one service, and the choice of tier that follows from it.
//!
//! Of several tries that each may fail, the cheapest order is by price over chance of success. So
//! a plain fetch at 1 credit goes before a better address at 10 until its chance is under a tenth.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::climb::{Climb, Offer, Signal};
use super::record::{Record, SecondChances, TierRecord};
use crate::machine::time::Time;
use crate::route::tier::Tier;

const MOST_SECTIONS: usize = 32;

/// How many URLs may climb for a missing field and not find it.
const MOST_SAMPLES: u32 = 3;

/// A tier that has failed this often in a row is treated as unknown again.
const SHAKEN: u32 = 8;

/// What a URL that no tier let in adds to the futility. Dead links are refused for free, and a
/// few of them must not close a site.
const BILLED_FUTILITY: u32 = 4;
const FREE_FUTILITY: u32 = 1;

/// After this long, a site that was given up gets one more try.
const GIVEN_UP_FOR: Duration = Duration::from_secs(600);

pub(super) enum Choice {
    Send(Offer),
    /// As `Send`, for a URL that thereby becomes a sample.
    Sample(Offer),
    Wait,
    /// This service has no tier left for the URL.
    Exhausted,
    /// The samples have shown that no route brings the missing field.
    FieldIsAbsent,
    GivenUp,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Site {
    whole: Record,
    sections: BTreeMap<String, Box<Record>>,
    /// What each tier last cost here, or 0.
    prices: [u64; 4],
    sends_shells: bool,
    second_chances: SecondChances,
    /// Samples that are under way or did not find their field.
    samples: u32,
    /// For each tier, the URLs for which it brought a field that a lower one lacked.
    cures: [u32; 4],
    /// Climbs to such a tier that did not.
    misses: u32,
    #[serde(skip)]
    in_flight: [u32; 4],
    #[serde(skip)]
    samples_in_flight: u32,
    #[serde(skip)]
    futile_at: Option<Time>,
}

impl Site {
    pub(super) fn is_idle(&self) -> bool {
        self.in_flight == [0; 4]
    }

    pub(super) fn is_worth_keeping(&self) -> bool {
        const FEW_CREDITS: u64 = 5;
        self.whole.spent >= FEW_CREDITS
            || self.whole.tier(Tier::Plain).streak > 0
            || self.whole.futility > 0
    }

    pub(super) fn forget_samples(&mut self) {
        (self.samples, self.misses) = (0, 0);
    }

    /// The offer that a URL would most likely end on.
    pub(super) fn likeliest(&self, climb: &Climb, offers: &[Offer]) -> Option<Offer> {
        let proven = offers.iter().filter(|offer| self.whole.tier(offer.route.tier).got_in);
        self.best(climb, proven.copied()).or(offers.first().copied())
    }

    pub(super) fn choose(&self, climb: &Climb, offers: &[Offer], now: Time) -> Choice {
        let Some(base) = offers.first() else { return Choice::Exhausted };
        let last = climb.steps_on(base.route.service).last();
        if let Some((tier, Signal::Lacking)) = last {
            return self.seek_field(climb, offers, tier);
        }
        if self.is_hopeless(&climb.section) && !climb.is_insistent {
            // What is in flight may yet get in.
            if last.is_none() && !self.is_idle() {
                return Choice::Wait;
            }
            if self.futile_at.is_some_and(|then| now.since(then) < GIVEN_UP_FOR) {
                return Choice::GivenUp;
            }
        }
        let choice = match last {
            Some(_) => self.next_step(climb, offers),
            None => self.first_step(climb, offers),
        };
        match choice {
            Some(offer) if self.is_crowded(climb, offer, base) => Choice::Wait,
            Some(offer) => Choice::Send(offer),
            None => Choice::Exhausted,
        }
    }

    pub(super) fn start(&mut self, climb: &Climb, tier: Tier, is_new_sample: bool) {
        self.in_flight[tier as usize] += 1;
        self.samples_in_flight += u32::from(climb.is_sample);
        self.samples = self.samples.saturating_add(is_new_sample.into());
    }

    pub(super) fn end(&mut self, climb: &Climb, tier: Tier) {
        self.in_flight[tier as usize] = self.in_flight[tier as usize].saturating_sub(1);
        self.samples_in_flight = self.samples_in_flight.saturating_sub(climb.is_sample.into());
    }

    /// Learns from the last step of `climb`, which was on one of `offers`.
    pub(super) fn learn(&mut self, climb: &Climb, offers: &[Offer], paid: u64, now: Time) {
        let Some(&(route, signal)) = climb.steps.last() else { return };
        let (tier, steps) = (route.tier, climb.steps_on(route.service));
        if matches!(signal, Signal::Declined | Signal::Lost) {
            return;
        }
        if paid > 0 {
            self.prices[tier as usize] = paid;
        }
        self.sends_shells |= signal == Signal::Shell;
        let was_blocked = matches!(
            steps.clone().next(),
            Some((Tier::Plain, Signal::Challenge | Signal::Refused))
        );
        if was_blocked && tier != Tier::Plain {
            self.second_chances.note(tier == Tier::Render, signal.got_in());
        }
        let lacked = steps.clone().filter(|&step| step.0 != tier && step.1 == Signal::Lacking);
        if lacked.clone().next().is_some() {
            self.note_search(climb, tier, signal == Signal::Good);
        }
        let is_futile = !steps.clone().any(|(_, signal)| signal.got_in())
            && self.next_step(climb, offers).is_none();
        let was_billed = offers.iter().any(|offer| offer.price.is_some())
            && steps.clone().any(|(_, signal)| signal.has_page());
        self.make_room_for(&climb.section);
        for record in
            [&mut self.whole, &mut **self.sections.entry(climb.section.clone()).or_default()]
        {
            record.note_try(tier, paid, signal.got_in());
            // A missing field counts against a tier only once a higher one has brought it.
            match signal {
                Signal::Lacking => {}
                Signal::Good => {
                    lacked.clone().for_each(|(lower, _)| record.note_result(lower, false));
                    record.note_result(tier, true);
                }
                _ => record.note_result(tier, false),
            }
            if is_futile {
                let more = if was_billed { BILLED_FUTILITY } else { FREE_FUTILITY };
                record.futility = record.futility.saturating_add(more);
            }
        }
        if is_futile {
            self.futile_at = Some(now);
        }
    }

    fn note_search(&mut self, climb: &Climb, tier: Tier, has_found: bool) {
        if has_found {
            self.cures[tier as usize] = self.cures[tier as usize].saturating_add(1);
            self.samples = self.samples.saturating_sub(climb.is_sample.into());
        } else if !climb.is_sample {
            self.misses = self.misses.saturating_add(1);
        }
    }

    fn first_step(&self, climb: &Climb, offers: &[Offer]) -> Option<Offer> {
        let is_open = |&(place, offer): &(usize, &Offer)| {
            place == 0 || self.whole.tier(offer.route.tier).got_in
        };
        let best = self.best(climb, offers.iter().enumerate().filter(is_open).map(|it| *it.1))?;
        Some(self.or_cheaper(climb, best, offers.iter().copied()))
    }

    /// The best offer, unless a cheaper one is due for another try.
    fn or_cheaper(&self, climb: &Climb, best: Offer, others: impl Iterator<Item = Offer>) -> Offer {
        let mut cheaper = others.filter(|offer| self.price(offer) < self.price(&best));
        cheaper.find(|offer| self.is_due(climb, offer)).unwrap_or(best)
    }

    fn next_step(&self, climb: &Climb, offers: &[Offer]) -> Option<Offer> {
        let steps = climb.steps_on(offers.first()?.route.service);
        let mut open = offers.iter().copied().filter(|offer| {
            steps.clone().all(|(tried, signal)| may_help(offer.route.tier, tried, signal))
        });
        // Where nothing has ever got in, only the top tier can show that the site is open at all.
        if self.whole.futility >= BILLED_FUTILITY && !self.whole.got_in() {
            return open.next_back();
        }
        let best = self.best(climb, open.clone()).map(|best| self.or_cheaper(climb, best, open));
        self.second_chance(climb, offers, best.or(offers.last().copied())?).or(best)
    }

    /// The browser, if after a blocked plain fetch it promises a cheaper page than `rival` does.
    fn second_chance(&self, climb: &Climb, offers: &[Offer], rival: Offer) -> Option<Offer> {
        let mut steps = climb.steps_on(rival.route.service);
        let is_blocked = |(_, signal)| matches!(signal, Signal::Challenge | Signal::Refused);
        let is_open = steps.clone().all(|step| is_blocked(step) && step.0 != Tier::Render)
            && steps.next()?.0 == Tier::Plain;
        let browser = offers.iter().find(|offer| is_open && offer.route.tier == Tier::Render)?;
        // On a site that sends shells, the browser's good pages say nothing about its wall.
        let lets_some_in = self.record(climb, Tier::Plain).was_good
            || (self.record(climb, Tier::Render).was_good && !self.sends_shells);
        let chance = if lets_some_in { self.second_chances.chance() } else { 0.0 };
        let record = self.record(climb, rival.route.tier);
        let rivals_price =
            self.price(&rival) as f32 / if record.was_good { record.chance() } else { 1.0 };
        ((self.price(browser) as f32) < rivals_price * chance).then_some(*browser)
    }

    /// The next step after a page that lacked a field at `tier`.
    fn seek_field(&self, climb: &Climb, offers: &[Offer], tier: Tier) -> Choice {
        let untried = |offer: &&Offer| climb.steps.iter().all(|(route, _)| *route != offer.route);
        let dearer = offers.iter().filter(|offer| offer.route.tier > tier).filter(untried);
        let mut browsers = dearer.clone().filter(|offer| offer.route.tier.renders());
        let Some(&next) = browsers.next() else { return Choice::Exhausted };
        if climb.is_sample {
            // The first sample has asked the top tier, and this address gets good pages.
            let is_answered = self.samples > 1 && self.whole.was_good();
            return if is_answered { Choice::FieldIsAbsent } else { Choice::Send(next) };
        }
        let cures = self.cures.iter().fold(0_u32, |sum, &count| sum.saturating_add(count));
        let still_pays = self.misses <= cures.saturating_mul(4).saturating_add(MOST_SAMPLES);
        let is_cure = |offer: &&Offer| {
            let higher = offer.route.tier;
            // A cheaper tier that was only being tried may have got a block that looks like a page.
            let was_a_try = !self.whole.tier(tier).was_good && self.whole.tier(higher).was_good;
            was_a_try || (still_pays && self.cures[higher as usize] > 0)
        };
        match self.best(climb, dearer.filter(is_cure).copied()) {
            Some(cure) => Choice::Send(cure),
            None if self.samples_in_flight > 0 => Choice::Wait,
            None if self.samples >= MOST_SAMPLES => Choice::FieldIsAbsent,
            None => Choice::Sample(next),
        }
    }

    fn best(&self, climb: &Climb, offers: impl Iterator<Item = Offer>) -> Option<Offer> {
        let credits_per_page = |offer: &Offer| {
            self.price(offer) as f32 / self.record(climb, offer.route.tier).chance()
        };
        offers.min_by(|a, b| credits_per_page(a).total_cmp(&credits_per_page(b)))
    }

    /// Whether to try a tier that is cheaper than the best one.
    fn is_due(&self, climb: &Climb, offer: &Offer) -> bool {
        let (tier, price) = (offer.route.tier, self.price(offer));
        let section = self.sections.get(&climb.section);
        let is_due = match section {
            Some(section) if section.tier(tier).is_tried() => section.is_due(tier, price, 0),
            _ => {
                let failed = self.sections.values().filter(|other| other.tier(tier).streak > 0);
                let failed = u32::try_from(failed.count()).unwrap_or(u32::MAX);
                section.is_some_and(|section| section.is_due(tier, price, failed))
                    || self.whole.is_due(tier, price, 0)
            }
        };
        is_due && self.in_flight[tier as usize] == 0
    }

    /// Whether enough URLs are already finding out if this tier gets in.
    fn is_crowded(&self, climb: &Climb, offer: Offer, base: &Offer) -> bool {
        let tier = offer.route.tier;
        let record = self.record(climb, tier);
        let is_proven = record.got_in && record.streak < SHAKEN;
        let most = if offer == *base { 3 } else { 1 };
        !is_proven && offer.price.is_some() && self.in_flight[tier as usize] >= most
    }

    /// Three billed URLs close a section, or a site, that has never let one in. It takes more where
    /// some have got in, and to close a section that has had no try of its own.
    fn is_hopeless(&self, section: &str) -> bool {
        let urls = |record: &Record| record.futility / BILLED_FUTILITY;
        let own = self.sections.get(section).filter(|own| own.futility > 0);
        let site_limit = match (self.whole.got_in(), own) {
            (false, Some(_)) => 3,
            (false, None) => 6,
            (true, _) => 20,
        };
        urls(&self.whole) >= site_limit
            || own.is_some_and(|own| urls(own) >= if self.whole.got_in() { 8 } else { 3 })
    }

    /// The tier's record in the URL's section, or if it is untried there, on the whole site.
    fn record(&self, climb: &Climb, tier: Tier) -> &TierRecord {
        let own = self.sections.get(&climb.section).map(|section| section.tier(tier));
        own.filter(|own| own.is_tried()).unwrap_or(self.whole.tier(tier))
    }

    fn price(&self, offer: &Offer) -> u64 {
        match self.prices[offer.route.tier as usize] {
            0 => offer.list_price(),
            paid => paid,
        }
    }

    fn make_room_for(&mut self, section: &str) {
        if self.sections.len() >= MOST_SECTIONS && !self.sections.contains_key(section) {
            let least = self.sections.iter().min_by_key(|(_, record)| record.spent);
            if let Some(name) = least.map(|(name, _)| name.clone()) {
                self.sections.remove(&name);
            }
        }
    }
}

/// Whether `tier` has what the signal from `tried` asks for.
fn may_help(tier: Tier, tried: Tier, signal: Signal) -> bool {
    match signal {
        Signal::Challenge | Signal::Refused if !tried.is_super() => tier.is_super(),
        Signal::Shell if !tried.renders() => tier.renders(),
        Signal::Challenge | Signal::Refused | Signal::Shell | Signal::Lacking => {
            tier != tried && tier.includes(tried)
        }
        Signal::Good | Signal::Declined | Signal::Lost => false,
    }
}
