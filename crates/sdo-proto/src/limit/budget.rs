//! Keeping real spending under a cap, when a price is known only after it is paid.

use std::collections::BTreeMap;

use super::prices::{Charge, Key, Prices};
use crate::client::billing::Billing;
use crate::client::error::{Error, ErrorKind};

/// A cap on credits, with what has been spent, what is in flight and what each site costs.
///
/// Ask [`admit`](Budget::admit) before each paid request, and give its [`Reservation`] to
/// [`settle`](Budget::settle) when it has ended. There are two rules:
///
/// - A request starts only if its [`estimate`](Budget::estimate) fits in what is left.
/// - It runs beside others only if all of them would fit at their worst. On a site whose price is
///   not yet known, that is the most that the service charges for any site.
///
/// So only a request that runs alone can carry the total past the cap, by costing more than its
/// estimate, and nothing starts after it.
///
/// ```
/// use sdo_proto::Billing;
/// use sdo_proto::machine::{Admission, Budget, Charge, site};
/// use sdo_proto::service::Price;
///
/// let mut budget = Budget::new(Some(300));
/// let price = Price { list: 1, most: 25, on_new_site: 200 };
/// let charge = Charge::new(&site("https://www.shop.example/kettle"), price);
///
/// let Admission::Granted(first) = budget.admit(&charge) else { panic!("it fits") };
/// assert!(matches!(budget.admit(&charge), Admission::Wait)); // Two might cost 400.
/// assert_eq!(budget.settle(first, Billing::Yes(160)), 160);
/// assert!(matches!(budget.admit(&charge), Admission::Never)); // Another would make it 320.
/// ```
#[derive(Debug, Clone, Default)]
pub struct Budget {
    cap: Option<u64>,
    spent: u64,
    prices: Prices,
    in_flight: BTreeMap<Key, InFlight>,
    /// The sum of [`InFlight::at_stake`].
    at_stake: u128,
}

/// The requests in flight that go to one site by one route.
#[derive(Debug, Clone, Default)]
struct InFlight {
    count: u64,
    reserved: u128,
    /// The site's latest price, which may have risen since they were admitted.
    price: u64,
}

impl InFlight {
    fn at_stake(&self) -> u128 {
        self.reserved.max(u128::from(self.count) * u128::from(self.price))
    }
}

/// Whether a paid request may start.
#[derive(Debug)]
#[must_use]
pub enum Admission {
    /// It may, and its credits are set aside.
    Granted(Reservation),
    /// Not beside those in flight. Ask again when one of them has been settled.
    Wait,
    /// Its estimate is more than what is left.
    Never,
}

/// Credits set aside for one request. They stay so until it is given to [`Budget::settle`].
#[derive(Debug, Clone)]
#[must_use = "credits stay reserved until they are settled"]
pub struct Reservation {
    key: Key,
    credits: u64,
}

impl Budget {
    /// A budget of which nothing is spent. With no cap it admits everything, and still counts.
    pub fn new(cap: Option<u64>) -> Self {
        Budget { cap, ..Budget::default() }
    }

    /// The most credits that may be spent.
    pub fn cap(&self) -> Option<u64> {
        self.cap
    }

    /// Changes the cap.
    pub fn set_cap(&mut self, cap: Option<u64>) {
        self.cap = cap;
    }

    /// The credits of all settled requests.
    pub fn spent(&self) -> u64 {
        self.spent
    }

    /// Changes what counts as spent, to carry over earlier work or to let old work lapse.
    pub fn set_spent(&mut self, spent: u64) {
        self.spent = spent;
    }

    /// The most that the requests in flight are expected to cost.
    pub fn reserved(&self) -> u64 {
        u64::try_from(self.at_stake).unwrap_or(u64::MAX)
    }

    /// The most that such a request has been seen to cost. Only the prices of the latest few
    /// thousand sites are kept.
    pub fn price(&self, charge: &Charge) -> Option<u64> {
        self.prices.get(&charge.key)
    }

    /// Notes that such a request has cost `credits`, for instance in an earlier run.
    pub fn learn(&mut self, charge: &Charge, credits: u64) {
        self.note_price(&charge.key, credits);
    }

    /// What the request should cost: its list price, or more if the site is known to cost more by
    /// this route or by a cheaper one of the same service.
    pub fn estimate(&self, charge: &Charge) -> u64 {
        self.prices.estimate(&charge.key)
    }

    /// What the request reserves.
    pub fn worst(&self, charge: &Charge) -> u64 {
        let on_new_site = if self.price(charge).is_none() { charge.price.on_new_site } else { 0 };
        self.estimate(charge).max(charge.price.most).max(on_new_site)
    }

    /// Reserves credits for a request, if it may start now.
    pub fn admit(&mut self, charge: &Charge) -> Admission {
        if let Some(cap) = self.cap {
            let left = cap.saturating_sub(self.spent);
            if left == 0 || self.estimate(charge) > left {
                return Admission::Never;
            }
            let together = self.at_stake + u128::from(self.worst(charge));
            if !self.in_flight.is_empty() && together > u128::from(left) {
                return Admission::Wait;
            }
        }
        Admission::Granted(self.reserve(charge))
    }

    /// The error of a request that is [never](Admission::Never) admitted.
    pub fn refusal(&self, charge: &Charge) -> Error {
        let text = format!(
            "{} of `max_credits` ({}) are spent, and the next request would cost about {}",
            self.spent,
            self.cap.unwrap_or_default(),
            self.estimate(charge)
        );
        Error::new(ErrorKind::Budget, text)
    }

    /// Reserves credits whatever the cap, for a request that is already under way.
    pub fn reserve(&mut self, charge: &Charge) -> Reservation {
        let credits = self.worst(charge);
        self.change_in_flight(&charge.key, |in_flight| {
            in_flight.count += 1;
            in_flight.reserved += u128::from(credits);
        });
        Reservation { key: charge.key.clone(), credits }
    }

    /// Ends a reservation, and gives the credits that it counts as spent. A request that may have
    /// been billed, or was billed with no figure, counts at its estimate.
    pub fn settle(&mut self, reservation: Reservation, billing: Billing) -> u64 {
        let Reservation { key, credits } = reservation;
        self.change_in_flight(&key, |in_flight| {
            in_flight.count = in_flight.count.saturating_sub(1);
            in_flight.reserved = in_flight.reserved.saturating_sub(credits.into());
        });
        let cost = match billing {
            Billing::No => 0,
            Billing::Maybe | Billing::Yes(0) => self.prices.estimate(&key),
            Billing::Yes(cost) => {
                self.note_price(&key, cost);
                cost
            }
        };
        self.spent = self.spent.saturating_add(cost);
        cost
    }

    fn note_price(&mut self, key: &Key, credits: u64) {
        let price = self.prices.raise(key, credits);
        if self.in_flight.contains_key(key) {
            self.change_in_flight(key, |in_flight| in_flight.price = price);
        }
    }

    fn change_in_flight(&mut self, key: &Key, change: impl FnOnce(&mut InFlight)) {
        let in_flight = self.in_flight.entry(key.clone()).or_default();
        self.at_stake -= in_flight.at_stake();
        change(in_flight);
        if in_flight.count == 0 {
            self.in_flight.remove(key);
        } else {
            self.at_stake += in_flight.at_stake();
        }
    }
}
