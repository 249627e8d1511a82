//! The made-up plan: its slots, its balance and its books.

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::builder::Setup;
use crate::lock;

/// What a [`Sandbox`](crate::Sandbox) has served and charged.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Books {
    /// Requests of any kind.
    pub requests: u64,
    /// Pages, plugin calls and tasks that were charged for.
    pub pages_charged: u64,
    /// The credits that they cost.
    pub credits_spent: u64,
    /// Requests that got a 429 for want of a slot.
    pub too_many_requests: u64,
    /// The most slots that were in use at once.
    pub peak_concurrency: usize,
    /// How many times each URL was charged for. More than 1 means that it was paid for twice.
    pub charges: BTreeMap<String, u64>,
}

pub(super) struct Account {
    slots: usize,
    credits: u64,
    keeps_books: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    busy: usize,
    books: Books,
}

pub(super) enum Refused {
    NoSlot,
    NoCredits,
}

pub(super) struct Slot<'a>(&'a Account);

impl Account {
    pub(super) fn new(setup: &Setup) -> Self {
        let &Setup { slots, credits, keeps_books, .. } = setup;
        Account { slots, credits, keeps_books, state: Mutex::default() }
    }

    pub(super) fn books(&self) -> Books {
        lock(&self.state).books.clone()
    }

    pub(super) fn requests(&self) -> u64 {
        lock(&self.state).books.requests
    }

    pub(super) fn count_request(&self) {
        lock(&self.state).books.requests += 1;
    }

    pub(super) fn balance(&self) -> u64 {
        self.credits - lock(&self.state).books.credits_spent
    }

    pub(super) fn free_slots(&self) -> usize {
        self.slots - lock(&self.state).busy
    }

    pub(super) fn take_slot(&self) -> Result<Slot<'_>, Refused> {
        let State { busy, books } = &mut *lock(&self.state);
        if *busy == self.slots {
            books.too_many_requests += 1;
            return Err(Refused::NoSlot);
        }
        *busy += 1;
        books.peak_concurrency = books.peak_concurrency.max(*busy);
        Ok(Slot(self))
    }

    /// Gives the balance that is left.
    pub(super) fn charge(&self, url: &str, price: u64) -> Result<u64, Refused> {
        let books = &mut lock(&self.state).books;
        let left = (self.credits - books.credits_spent).checked_sub(price);
        let left = left.ok_or(Refused::NoCredits)?;
        books.credits_spent += price;
        books.pages_charged += 1;
        if self.keeps_books {
            *books.charges.entry(url.to_owned()).or_default() += 1;
        }
        Ok(left)
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        lock(&self.0.state).busy -= 1;
    }
}
