//! Credits that are held against the cap for lost replies whose price nobody has told.
//!
//! One such reply counts at its list price, so that a stray timeout does not end a run. But a site
//! that loses reply after reply may be charging the most for each. From the second on, all of them
//! count at that most, until a page from the site tells its price.

use std::collections::BTreeMap;

use super::Scheduler;

#[derive(Debug, Default)]
pub(super) struct Holds(BTreeMap<(String, &'static str), Losses>);

#[derive(Debug, Default, Clone, Copy)]
struct Losses {
    count: u64,
    /// How much more than was counted they may have cost.
    excess: u64,
}

impl Losses {
    fn held(self) -> u64 {
        if self.count > 1 { self.excess } else { 0 }
    }
}

impl Holds {
    pub(super) fn total(&self) -> u64 {
        self.0.values().map(|losses| losses.held()).fold(0, u64::saturating_add)
    }
}

impl Scheduler {
    /// Notes `count` lost replies from a site whose price on `service` is unknown, which together
    /// may have cost `excess` more than was counted for them. Call it for those of earlier runs.
    pub fn hold(&mut self, site: &str, service: &'static str, count: u64, excess: u64) {
        let losses = self.holds.0.entry((site.to_owned(), service)).or_default();
        let before = losses.held();
        *losses =
            Losses { count: losses.count + count, excess: losses.excess.saturating_add(excess) };
        self.budget.set_spent(self.budget.spent().saturating_add(losses.held() - before));
    }

    pub(super) fn release_hold(&mut self, site: &str, service: &'static str) {
        if !self.holds.0.is_empty()
            && let Some(losses) = self.holds.0.remove(&(site.to_owned(), service))
        {
            self.budget.set_spent(self.budget.spent().saturating_sub(losses.held()));
        }
    }
}
