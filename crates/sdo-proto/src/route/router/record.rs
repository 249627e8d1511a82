//! How each tier has fared on a site, or on one section of it.

use serde::{Deserialize, Serialize};

use crate::route::tier::Tier;

/// The weight that a result keeps with each later one, so that about the last twenty count.
const MEMORY: f32 = 0.95;

/// A cheaper tier is tried again once this many times its price has been spent on dearer ones.
/// The wait grows with the square of its failures, until such tries are a thousandth of the bill.
const FIRST_WAIT: u64 = 10;
const LONGEST_WAIT: u64 = 1000;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Record {
    tiers: [TierRecord; 4],
    /// Credits, at what the routes cost here.
    pub(super) spent: u64,
    /// Grows with each URL that no tier let in, and is cleared by one that got in.
    pub(super) futility: u32,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct TierRecord {
    successes: f32,
    tries: f32,
    /// Failures since the last success.
    pub(super) streak: u32,
    /// Whether the site's own page has ever come this way, and whether a good one has.
    pub(super) got_in: bool,
    pub(super) was_good: bool,
    /// The record's `spent` when this tier was last tried.
    tried_at: u64,
}

impl Record {
    pub(super) fn tier(&self, tier: Tier) -> &TierRecord {
        &self.tiers[tier as usize]
    }

    pub(super) fn got_in(&self) -> bool {
        self.tiers.iter().any(|tier| tier.got_in)
    }

    pub(super) fn was_good(&self) -> bool {
        self.tiers.iter().any(|tier| tier.was_good)
    }

    pub(super) fn note_try(&mut self, tier: Tier, credits: u64, got_in: bool) {
        self.spent = self.spent.saturating_add(credits);
        let record = &mut self.tiers[tier as usize];
        record.tried_at = self.spent;
        record.got_in |= got_in;
        if got_in {
            self.futility = 0;
        }
    }

    pub(super) fn note_result(&mut self, tier: Tier, is_good: bool) {
        let record = &mut self.tiers[tier as usize];
        record.tries = record.tries * MEMORY + 1.0;
        record.successes = record.successes * MEMORY + f32::from(is_good);
        record.streak = if is_good { 0 } else { record.streak.saturating_add(1) };
        record.was_good |= is_good;
    }

    /// Whether enough has been spent since `tier` was last tried to try it again. `failures`
    /// counts those elsewhere on the site that speak against a tier which is new here.
    pub(super) fn is_due(&self, tier: Tier, price: u64, failures: u32) -> bool {
        let record = self.tier(tier);
        let failures = u64::from(record.streak.max(failures));
        let wait = match record.was_good {
            // A wall that has let some through may only be unlucky.
            true => FIRST_WAIT.saturating_mul(failures),
            false => FIRST_WAIT.saturating_mul(failures.pow(2).saturating_mul(price).max(1)),
        };
        self.spent.saturating_sub(record.tried_at) >= wait.min(LONGEST_WAIT).saturating_mul(price)
    }
}

/// How often a browser has got a page that a plain fetch from the same kind of address did not.
/// Where a wall stops requests at random, that is a second chance at half the price of a better address.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct SecondChances {
    successes: f32,
    tries: f32,
}

impl SecondChances {
    /// The record starts with so many successes, so that bad luck at first does not end the tries.
    const HEAD_START: f32 = 3.0;
    /// Each chance that is not taken fades the record, so that one is taken again now and then.
    const FADING: f32 = 0.99;

    pub(super) fn chance(&self) -> f32 {
        (self.successes + Self::HEAD_START) / (self.tries + Self::HEAD_START)
    }

    pub(super) fn note(&mut self, was_taken: bool, is_good: bool) {
        self.tries = self.tries * Self::FADING + f32::from(was_taken);
        self.successes = self.successes * Self::FADING + f32::from(was_taken && is_good);
    }
}

impl TierRecord {
    pub(super) fn is_tried(&self) -> bool {
        self.tries > 0.0
    }

    /// The chance of a good page. Walls go up all at once, so a run of failures that is too long
    /// for bad luck outweighs older successes.
    pub(super) fn chance(&self) -> f32 {
        let overall = (self.successes + 0.5) / (self.tries + 1.0);
        let may_be_luck = self.was_good && (1.0 - overall).powf(self.streak as f32) > 0.01;
        if may_be_luck { overall } else { overall.min(1.5 / (self.streak as f32 + 1.5)) }
    }
}
