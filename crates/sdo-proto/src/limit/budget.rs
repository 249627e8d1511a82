//! Keeping real spending under a cap, when a price is known only after it is paid.
//!
//! A request's estimate is the dearest reply so far among requests of its list price, and at least
//! that price. It starts only if the estimate fits. To run beside others, all of them must fit at
//! the worst price, so a surprise can carry the total past the cap by one reply at most.

use std::collections::BTreeMap;

use super::Settlement;
use crate::client::billing::Price;
use crate::{Billing, Error, ErrorKind};

#[derive(Debug)]
pub(super) struct Budget {
    cap: Option<u64>,
    spent: u64,
    /// By list price.
    prices: BTreeMap<u64, Record>,
}

#[derive(Debug, Default)]
struct Record {
    dearest: Option<u64>,
    most: u64,
    running: u64,
}

impl Record {
    fn worst(&self, list: u64) -> u64 {
        self.dearest.unwrap_or(0).max(self.most).max(list)
    }
}

#[derive(Debug)]
pub(super) struct Reservation {
    list: u64,
}

pub(super) enum Fit {
    Now,
    /// Ask again when a running request has been settled.
    Later,
    Never(Error),
}

impl Budget {
    pub(super) fn new(cap: Option<u64>) -> Self {
        Budget { cap, spent: 0, prices: BTreeMap::new() }
    }

    pub(super) fn is_limited(&self) -> bool {
        self.cap.is_some()
    }

    pub(super) fn spent(&self) -> u64 {
        self.spent
    }

    pub(super) fn fit(&self, price: Price) -> Fit {
        let Some(cap) = self.cap else { return Fit::Now };
        let (left, estimate) = (cap.saturating_sub(self.spent), self.estimate(price.list));
        if estimate > left || left == 0 {
            let text = format!(
                "{} of `max_credits` ({cap}) are spent, and the next request would cost about {estimate}",
                self.spent
            );
            return Fit::Never(Error::new(ErrorKind::Budget, text));
        }
        let running = || self.prices.iter().filter(|(_, record)| record.running > 0);
        let worst = running()
            .map(|(&list, record)| record.worst(list).saturating_mul(record.running))
            .fold(estimate.max(price.most), u64::saturating_add);
        let is_known = self.prices.get(&price.list).is_some_and(|record| record.dearest.is_some());
        let all_known = is_known && running().all(|(_, record)| record.dearest.is_some());
        if running().next().is_none() || (all_known && worst <= left) {
            Fit::Now
        } else {
            Fit::Later
        }
    }

    pub(super) fn reserve(&mut self, price: Price) -> Reservation {
        let record = self.prices.entry(price.list).or_default();
        record.running += 1;
        record.most = record.most.max(price.most);
        Reservation { list: price.list }
    }

    pub(super) fn settle(&mut self, Reservation { list }: Reservation, settlement: Settlement) {
        let cost = match settlement.billing {
            Billing::No => 0,
            Billing::Maybe | Billing::Yes(0) => self.estimate(list),
            Billing::Yes(cost) => cost,
        };
        let tells_price = matches!(settlement.billing, Billing::Yes(_)) || settlement.delivered;
        self.record(list, cost, tells_price.then_some(cost));
        self.prices.entry(list).and_modify(|record| record.running -= 1);
    }

    pub(super) fn record(&mut self, list: u64, spent: u64, dearest: Option<u64>) {
        self.spent = self.spent.saturating_add(spent);
        let record = self.prices.entry(list).or_default();
        record.dearest = record.dearest.max(dearest);
    }

    fn estimate(&self, list: u64) -> u64 {
        self.prices.get(&list).and_then(|record| record.dearest).unwrap_or(0).max(list)
    }
}
