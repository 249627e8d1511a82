//! The queue and the interval, one turn at a time.

mod budget;
mod sharing;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::{Wake, Waker};
use std::time::Duration;

use super::queue::{Demand, Limiter, Permit, Settlement, Turn};
use crate::client::billing::Price;
use crate::machine::{Charge, Tick, Time};
use crate::{Billing, ErrorKind};

const FREE: Demand = Demand { slot: true, charge: None };

fn priced() -> Demand {
    let price = Price { list: 1, most: 25, on_new_site: 200 };
    Demand { slot: true, charge: Some(Charge::new("a.example", price)) }
}

fn at(millis: u64) -> Tick<'static> {
    Tick::new(Time::EPOCH + Duration::from_millis(millis), 0)
}

#[track_caller]
fn granted(turn: Turn) -> Permit {
    let Turn::Granted(permit) = turn else { panic!("not granted") };
    permit
}

/// As many permits as are granted at once.
fn take_all(limiter: &Limiter, demand: &Demand) -> Vec<Permit> {
    let next = || match limiter.ticket(demand.clone()).poll(&at(0)) {
        Turn::Granted(permit) => Some(permit),
        _ => None,
    };
    std::iter::from_fn(next).take(1000).collect()
}

#[derive(Default)]
struct Wakes(AtomicUsize);

impl Wake for Wakes {
    fn wake(self: Arc<Self>) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }
}

#[test]
fn a_freed_slot_wakes_the_first_in_line_and_goes_to_no_other() {
    let limiter = Limiter::new(1, Duration::ZERO, None);
    let permit = granted(limiter.ticket(FREE).poll(&at(0)));
    let wakes = [(); 2].map(|()| Arc::new(Wakes::default()));
    let wakers = wakes.clone().map(Waker::from);
    let ticks = [0, 1].map(|index| Tick { waker: &wakers[index], ..at(0) });
    let counts = || [0, 1].map(|index| wakes[index].0.load(Ordering::Relaxed));
    let [mut first, mut second] = [FREE; 2].map(|demand| limiter.ticket(demand));
    assert!(matches!(first.poll(&ticks[0]), Turn::Wait(None)));
    assert!(matches!(second.poll(&ticks[1]), Turn::Wait(None)));

    drop(permit);
    assert_eq!(counts(), [1, 0]);
    assert!(matches!(second.poll(&ticks[1]), Turn::Wait(None)));
    assert!(take_all(&limiter, &FREE).is_empty());

    // The first gives up, and its turn passes on.
    drop(first);
    assert_eq!(counts()[1], 1);
    let _permit = granted(second.poll(&ticks[1]));
    drop(second);
    assert_eq!((limiter.in_flight(), limiter.waiting()), (1, 0));
}

#[test]
fn a_request_without_a_slot_passes_a_full_queue() {
    let limiter = Limiter::new(1, Duration::from_secs(1), Some(10));
    let _held = take_all(&limiter, &FREE);
    let mut waiting = limiter.ticket(FREE);
    assert!(matches!(waiting.poll(&at(0)), Turn::Wait(_)));
    granted(limiter.ticket(Demand { slot: false, charge: None }).poll(&at(0)));
}

#[test]
fn starts_keep_the_interval_and_idle_time_earns_no_burst() {
    let limiter = Limiter::new(0, Duration::from_millis(100), None);
    for now in [0, 100, 5000] {
        granted(limiter.ticket(FREE).poll(&at(now)));
        let next = limiter.ticket(FREE).poll(&at(now + 99));
        assert!(matches!(next, Turn::Wait(until) if until == Some(at(now + 100).now)));
    }
}

#[test]
fn the_limit_can_be_changed_while_requests_run() {
    let limiter = Limiter::new(0, Duration::ZERO, None);
    assert_eq!(limiter.max_concurrency(), None);
    limiter.set_max_concurrency(3);
    let mut running = take_all(&limiter, &FREE);
    limiter.set_max_concurrency(2);
    running.pop();
    assert!(take_all(&limiter, &FREE).is_empty());
    running.pop();
    assert_eq!((take_all(&limiter, &FREE).len(), limiter.max_concurrency()), (1, Some(2)));
}

#[test]
fn a_request_that_waits_for_a_slot_reserves_nothing() {
    let limiter = Limiter::new(1, Duration::ZERO, Some(1000));
    let [permit] = take_all(&limiter, &priced()).try_into().ok().unwrap();
    assert_eq!(limiter.with_budget(|budget| budget.reserved()), 200);
    permit.settle(Settlement { billing: Billing::Yes(10), crowded: false });
    assert_eq!(limiter.with_budget(|budget| (budget.spent(), budget.reserved())), (10, 0));
}

#[test]
fn a_dropped_permit_counts_as_billed_and_then_the_cap_refuses() {
    let limiter = Limiter::new(0, Duration::ZERO, Some(1));
    drop(granted(limiter.ticket(priced()).poll(&at(0))));
    let turn = limiter.ticket(priced()).poll(&at(0));
    assert!(matches!(turn, Turn::Refused(error) if error.kind() == ErrorKind::Budget));
}
