//! The queue, the interval and the budget, one admission at a time.

mod sharing;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::Wake;

use super::*;
use crate::ErrorKind;

const FREE: Demand = Demand { slot: true, price: None };

fn priced(list: u64, most: u64) -> Demand {
    Demand { slot: true, price: Some(Price { list, most }) }
}

fn at(millis: u64) -> Tick<'static> {
    Tick::new(Time::EPOCH + Duration::from_millis(millis), 0)
}

fn answered(billing: Billing) -> Settlement {
    Settlement { billing, delivered: billing != Billing::No, crowded: false }
}

fn capped(credits: u64) -> Limiter {
    Limiter::new(0, Duration::ZERO, Some(credits))
}

#[track_caller]
fn granted(admission: Admission) -> Permit {
    let Admission::Granted(permit) = admission else { panic!("not granted") };
    permit
}

/// As many permits as are granted at once.
fn take_all(limiter: &Limiter, demand: Demand) -> Vec<Permit> {
    let next = || match limiter.ticket(demand).poll(&at(0)) {
        Admission::Granted(permit) => Some(permit),
        _ => None,
    };
    std::iter::from_fn(next).take(1000).collect()
}

fn is_over_budget(limiter: &Limiter, demand: Demand) -> bool {
    let admission = limiter.ticket(demand).poll(&at(0));
    matches!(admission, Admission::Refused(error) if error.kind() == ErrorKind::Budget)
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
    assert!(matches!(first.poll(&ticks[0]), Admission::Wait(None)));
    assert!(matches!(second.poll(&ticks[1]), Admission::Wait(None)));

    drop(permit);
    assert_eq!(counts(), [1, 0]);
    assert!(matches!(second.poll(&ticks[1]), Admission::Wait(None)));
    assert!(take_all(&limiter, FREE).is_empty());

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
    let _held = take_all(&limiter, FREE);
    let mut waiting = limiter.ticket(FREE);
    assert!(matches!(waiting.poll(&at(0)), Admission::Wait(_)));
    granted(limiter.ticket(Demand { slot: false, price: None }).poll(&at(0)));
}

#[test]
fn starts_keep_the_interval_and_idle_time_earns_no_burst() {
    let limiter = Limiter::new(0, Duration::from_millis(100), None);
    for now in [0, 100, 5000] {
        granted(limiter.ticket(FREE).poll(&at(now)));
        let next = limiter.ticket(FREE).poll(&at(now + 99));
        assert!(matches!(next, Admission::Wait(until) if until == Some(at(now + 100).now)));
    }
}

#[test]
fn the_limit_can_be_changed_while_requests_run() {
    let limiter = Limiter::new(0, Duration::ZERO, None);
    assert_eq!(limiter.max_concurrency(), None);
    limiter.set_max_concurrency(3);
    let mut running = take_all(&limiter, FREE);
    limiter.set_max_concurrency(2);
    running.pop();
    assert!(take_all(&limiter, FREE).is_empty());
    running.pop();
    assert_eq!((take_all(&limiter, FREE).len(), limiter.max_concurrency()), (1, Some(2)));
}

#[test]
fn one_request_runs_until_its_price_is_known_and_then_as_many_as_fit_at_the_worst() {
    let (limiter, demand) = (capped(101), priced(1, 25));
    let [unbilled] = take_all(&limiter, demand).try_into().ok().unwrap();
    unbilled.settle(answered(Billing::No));
    let [billed] = take_all(&limiter, demand).try_into().ok().unwrap();
    billed.settle(answered(Billing::Yes(1)));
    assert_eq!(take_all(&limiter, demand).len(), 4);
}

#[test]
fn spending_stops_under_the_cap_and_within_one_page_of_it() {
    for (cap, cost) in [(55, 10), (300, 10), (1000, 25), (1000, 40), (7, 1), (0, 1)] {
        let (limiter, demand) = (capped(cap), priced(1, 25));
        while run_round(&limiter, demand, cost) > 0 {}
        assert!(is_over_budget(&limiter, demand));
        assert_eq!(limiter.spent(), cap - cap % cost, "a cap of {cap} at {cost} each");
    }
}

/// Runs as many requests at once as may, at `cost` each, and gives their number.
fn run_round(limiter: &Limiter, demand: Demand, cost: u64) -> usize {
    let round = take_all(limiter, demand).into_iter();
    round.map(|permit| permit.settle(answered(Billing::Yes(cost)))).count()
}

#[test]
fn a_price_that_jumps_in_flight_stays_under_the_cap() {
    let (limiter, demand) = (capped(200), priced(1, 25));
    for cost in [1, 1, 25] {
        run_round(&limiter, demand, cost);
    }
    assert_eq!(limiter.spent(), 1 + 7 + 7 * 25);
    assert!(is_over_budget(&limiter, demand));
}

#[test]
fn what_may_have_been_billed_counts_at_the_dearest_price_seen() {
    let (limiter, demand) = (capped(100), priced(1, 1));
    let take = || granted(limiter.ticket(demand).poll(&at(0)));
    take().settle(answered(Billing::Yes(10)));
    take().settle(answered(Billing::Maybe));
    drop(take());
    take().settle(answered(Billing::No));
    assert_eq!((limiter.spent(), limiter.in_flight()), (30, 0));
}

#[test]
fn earlier_runs_count_with_their_price() {
    let limiter = capped(55);
    limiter.carry_over(1, 50, Some(10));
    assert!(is_over_budget(&limiter, priced(1, 25)));
    assert!(!is_over_budget(&limiter, priced(5, 25)));
}
