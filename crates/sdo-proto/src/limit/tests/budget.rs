//! The budget as a plain value.

use crate::Billing;
use crate::client::billing::Price;
use crate::limit::prices::PRICES_KEPT;
use crate::machine::{Admission, Budget, Charge, Reservation, site};

fn to(site: &str, list: u64) -> Charge {
    Charge::new(site, Price { list, most: 25, on_new_site: 200 })
}

fn admit_all(budget: &mut Budget, charge: &Charge) -> Vec<Reservation> {
    let next = || match budget.admit(charge) {
        Admission::Granted(reservation) => Some(reservation),
        _ => None,
    };
    std::iter::from_fn(next).take(1000).collect()
}

/// Runs as many requests at once as may, at `cost` each, and gives their number.
fn run_round(budget: &mut Budget, charge: &Charge, cost: u64) -> usize {
    let round = admit_all(budget, charge).into_iter();
    round.map(|reservation| budget.settle(reservation, Billing::Yes(cost))).count()
}

#[test]
fn a_cheap_site_tells_nothing_of_a_dear_one() {
    let mut budget = Budget::new(Some(1000));
    budget.learn(&to("cheap.example", 1), 1);
    assert_eq!(admit_all(&mut budget.clone(), &to("cheap.example", 1)).len(), 40);
    assert_eq!(run_round(&mut budget, &to("dear.example", 1), 200), 5);
    assert_eq!(budget.spent(), 1000);
}

#[test]
fn a_new_site_runs_alone_if_only_its_list_price_fits() {
    let mut budget = Budget::new(Some(150));
    budget.learn(&to("cheap.example", 1), 1);
    let [alone] = admit_all(&mut budget, &to("new.example", 1)).try_into().unwrap();
    assert!(matches!(budget.admit(&to("cheap.example", 1)), Admission::Wait));
    assert_eq!(budget.settle(alone, Billing::No), 0);

    let _cheap = budget.reserve(&to("cheap.example", 1));
    assert!(matches!(budget.admit(&to("new.example", 1)), Admission::Wait));
}

#[test]
fn spending_stops_under_the_cap_and_within_one_page_of_it() {
    for (cap, cost) in [(55, 10), (300, 10), (1000, 25), (1000, 40), (999, 200), (7, 1), (0, 1)] {
        let (mut budget, charge) = (Budget::new(Some(cap)), to("a.example", 1));
        while run_round(&mut budget, &charge, cost) > 0 {}
        assert!(matches!(budget.admit(&charge), Admission::Never));
        assert_eq!((budget.spent(), budget.reserved()), (cap - cap % cost, 0), "{cap} at {cost}");
    }
}

#[test]
fn a_price_that_jumps_in_flight_stays_under_the_cap() {
    let (mut budget, charge) = (Budget::new(Some(200)), to("a.example", 1));
    for cost in [1, 1, 25] {
        run_round(&mut budget, &charge, cost);
    }
    assert_eq!(budget.spent(), 1 + 7 + 7 * 25);
}

#[test]
fn requests_in_flight_count_at_a_price_that_has_risen_since() {
    let (mut budget, charge) = (Budget::new(None), to("a.example", 1));
    budget.learn(&charge, 1);
    let [first, _second, _third] = [(); 3].map(|()| budget.reserve(&charge));
    assert_eq!(budget.reserved(), 75);
    budget.settle(first, Billing::Yes(100));
    assert_eq!(budget.reserved(), 200);
}

#[test]
fn what_may_have_been_billed_counts_at_its_sites_price_and_teaches_none() {
    let mut budget = Budget::new(None);
    budget.learn(&to("dear.example", 1), 30);
    for billing in [Billing::Maybe, Billing::Yes(0)] {
        for (charge, counted) in [(to("dear.example", 1), 30), (to("new.example", 5), 5)] {
            let reservation = budget.reserve(&charge);
            assert_eq!(budget.settle(reservation, billing), counted);
        }
    }
    assert_eq!((budget.spent(), budget.price(&to("new.example", 5))), (70, None));
}

#[test]
fn a_price_is_a_floor_for_dearer_routes_of_its_service_alone() {
    let mut budget = Budget::new(None);
    budget.learn(&to("a.example", 5).via("one"), 75);
    let estimate = |list, service| budget.estimate(&to("a.example", list).via(service));
    assert_eq!([estimate(1, "one"), estimate(10, "one"), estimate(10, "two")], [1, 75, 10]);
    assert_eq!(budget.price(&to("a.example", 10).via("one")), None);
}

#[test]
fn the_cap_and_what_is_spent_can_change() {
    let (mut budget, charge) = (Budget::new(Some(55)), to("a.example", 10));
    budget.set_spent(50);
    assert!(matches!(budget.admit(&charge), Admission::Never));
    budget.set_cap(Some(60));
    assert_eq!(run_round(&mut budget, &charge, 10), 1);
    budget.set_spent(0);
    assert_eq!(run_round(&mut budget, &charge, 10), 2);
}

#[test]
fn the_table_forgets_idle_sites_and_keeps_a_busy_one() {
    let (mut budget, busy) = (Budget::new(None), to("busy.example", 1));
    budget.learn(&busy, 200);
    let numbered = |number| to(&format!("{number}.example"), 1);
    for number in 0..3 * PRICES_KEPT {
        budget.learn(&numbered(number), 1);
        if number % 1000 == 0 {
            budget.learn(&busy, 1);
        }
    }
    let kept = (0..3 * PRICES_KEPT).filter(|&number| budget.price(&numbered(number)).is_some());
    assert!((PRICES_KEPT - 20..2 * PRICES_KEPT).contains(&kept.count()));
    assert_eq!(budget.price(&busy), Some(200));
}

#[test]
fn spellings_of_a_host_are_one_site() {
    for url in ["http://u:p@WWW.Bücher.example.:81/a@b", "https://xn--bcher-kva.example?www.a"] {
        assert_eq!(site(url), "xn--bcher-kva.example");
    }
    assert_eq!([site("http://[::1]:80/"), site("shop.example")], ["[::1]", ""]);
}
