//! The scheduler and its router on made-up webs, in made-up time.
//!
//! `cargo test -p sdo-batch simulation -- --nocapture` prints the figures.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use fastrand::Rng;
use sdo_batch::State;
use sdo_batch::schedule::{Appetite, Command, Outcome, Policy, Scheduler, Task};
use sdo_proto::machine::{Budget, Time};
use sdo_proto::route::{Climb, Offer, Route, Signal, Tier};
use sdo_proto::service::Price;
use sdo_proto::{ApiKind, Billing, Error, ErrorKind};

const SLOTS: usize = 15;
const PRICES: [u64; 4] = [1, 5, 10, 25];

/// How a page answers each tier, the cheapest first.
type Answers = [Signal; 4];
type Web = Vec<(String, Answers)>;

const OPEN: Answers = [Signal::Good; 4];
const SOLD_OUT: Answers = [Signal::Lacking; 4];
const HOPELESS: Answers = [Signal::Challenge; 4];
const SHELL: Answers = [Signal::Shell, Signal::Good, Signal::Shell, Signal::Good];
const SCRIPTED_PRICE: Answers = [Signal::Lacking, Signal::Good, Signal::Lacking, Signal::Good];
const WALLED: Answers = [Signal::Challenge, Signal::Challenge, Signal::Good, Signal::Good];
const SOFT_WALL: Answers = [Signal::Lacking, Signal::Lacking, Signal::Good, Signal::Good];
const REFUSING: Answers = [Signal::Refused, Signal::Refused, Signal::Good, Signal::Good];
const SCRIPT_WALL: Answers = [Signal::Challenge, Signal::Good, Signal::Good, Signal::Good];
const HARD: Answers = [Signal::Challenge, Signal::Challenge, Signal::Shell, Signal::Good];

#[derive(Debug)]
struct Day {
    /// Credits, over the least possible and over those of climbing every tier for each URL.
    over_least: f64,
    over_climbing: f64,
    busy: f64,
    /// Pages that some tier would have brought, and that did not come.
    missed: usize,
}

fn scheduler() -> Scheduler {
    Scheduler::new(
        Policy { services: vec![("one", SLOTS)], ..Policy::default() },
        Budget::new(None),
    )
}

fn day(name: &str, scheduler: &mut Scheduler, web: &Web, mut now: Time) -> Day {
    let offer = |(tier, list)| Offer {
        route: Route { service: "one", tier },
        price: Some(Price::fixed(list)),
    };
    let offers: Vec<_> = Tier::ALL.into_iter().zip(PRICES).map(offer).collect();
    let (mut rng, began) = (Rng::with_seed(7), now);
    let (mut rows, mut queued, mut running) =
        (web.iter().zip(0..), VecDeque::new(), BTreeMap::new());
    let (mut spent, mut done, mut busy) = (0, 0, Duration::ZERO);
    loop {
        let mut was_dry = false;
        loop {
            match scheduler.poll(now) {
                Some(Command::Send { id, offer, .. }) => queued.push_back((id, offer)),
                Some(Command::Settle { state, .. }) => done += usize::from(state == State::Done),
                Some(other) => panic!("{other:?}"),
                None if scheduler.appetite(now) != Appetite::Any => break,
                None => {
                    let Some(((url, _), id)) = rows.next() else {
                        if std::mem::replace(&mut was_dry, true) {
                            break;
                        }
                        scheduler.ran_dry(now);
                        continue;
                    };
                    scheduler.offer(Task::new(
                        id,
                        Climb::among(url, offers.clone(), true),
                        State::Pending,
                    ));
                }
            }
        }
        for (id, offer) in queued.drain(..queued.len().min(SLOTS - running.len())) {
            let latency = Duration::from_millis(rng.u64(500..4000));
            busy += latency;
            running.insert((now + latency, id), offer);
        }
        let Some(((end, id), offer)) = running.pop_first() else { break };
        now = end;
        let refusal = Error::new(ErrorKind::Api(ApiKind::Gateway), "502");
        let outcome = match web[id as usize].1[offer.route.tier as usize] {
            Signal::Refused => Outcome::Error(&refusal),
            signal => Outcome::Page(signal, Billing::Yes(offer.list_price())),
        };
        spent += scheduler.finished(id, outcome, now).unwrap().charged;
    }
    assert!(scheduler.is_idle() && rows.next().is_none());
    let first = |answers: &Answers, signal| answers.iter().position(|&it| it == signal);
    let least = |answers| {
        first(answers, Signal::Good).or(first(answers, Signal::Lacking)).map_or(0, |it| PRICES[it])
    };
    let climbing = |answers: &Answers| -> u64 {
        let tried = (0..=first(answers, Signal::Good).unwrap_or(3))
            .filter(|&it| answers[it] != Signal::Refused);
        tried.map(|tier| PRICES[tier]).sum()
    };
    let day = Day {
        over_least: spent as f64 / web.iter().map(|(_, it)| least(it)).sum::<u64>() as f64,
        over_climbing: spent as f64 / web.iter().map(|(_, it)| climbing(it)).sum::<u64>() as f64,
        busy: busy.as_secs_f64() / now.since(began).as_secs_f64() / SLOTS as f64,
        missed: web.iter().filter(|(_, it)| it.contains(&Signal::Good)).count() - done,
    };
    println!("{name}: {day:.3?}");
    day
}

fn first_day(name: &str, web: &Web) -> Day {
    day(name, &mut scheduler(), web, Time::EPOCH)
}

fn site(
    name: &str,
    pages: usize,
    mut answers: impl FnMut(usize) -> (&'static str, Answers),
) -> Web {
    let page = |number| {
        let (section, answers) = answers(number);
        (format!("https://{name}.example/{section}/{number}"), answers)
    };
    (0..pages).map(page).collect()
}

fn shops(pages: usize) -> Web {
    let kinds = [OPEN, OPEN, SHELL, WALLED, REFUSING, HARD, HOPELESS, SCRIPTED_PRICE];
    let mut web: Web = (kinds.iter().enumerate())
        .flat_map(|(number, &kind)| site(&format!("shop{number}"), pages, |_| ("p", kind)))
        .collect();
    web.extend(site("sold-out", pages, |number| {
        ("p", if number % 10 == 3 { SOLD_OUT } else { OPEN })
    }));
    web.extend(site(
        "mixed",
        pages,
        |number| if number % 2 == 0 { ("p", SHELL) } else { ("blog", OPEN) },
    ));
    web
}

fn shuffled(mut web: Web) -> Web {
    Rng::with_seed(1).shuffle(&mut web);
    web
}

#[test]
fn a_mixed_list_costs_little_more_than_the_least_and_keeps_the_slots_busy() {
    for (name, web) in [("shops, sorted", shops(300)), ("shops, shuffled", shuffled(shops(300)))] {
        let mut first = scheduler();
        let today = day(name, &mut first, &web, Time::EPOCH);
        assert!(today.over_least < 1.03 && today.busy > 0.9 && today.missed == 0);
        let tomorrow =
            day("  the next day", &mut first, &web, Time::EPOCH + Duration::from_secs(86_400));
        assert!(tomorrow.over_least < 1.01 && tomorrow.busy > 0.9 && tomorrow.missed == 0);
    }
}

#[test]
fn thousands_of_sites_with_one_page_cost_no_more_than_climbing() {
    let mut rng = Rng::with_seed(2);
    let kinds = [OPEN, OPEN, OPEN, OPEN, SHELL, WALLED, REFUSING, HARD, HOPELESS, SOLD_OUT];
    let web = (0..20_000)
        .flat_map(|number| site(&format!("s{number}"), 1, |_| ("p", kinds[rng.usize(..10)])));
    let day = first_day("20,000 sites of one page", &web.collect());
    assert!(day.over_climbing <= 1.0 && day.busy > 0.9 && day.missed == 0);
}

#[test]
fn walls_that_stop_only_some_requests_cost_no_more_than_climbing() {
    for (stops_cheap, stops_dear) in
        [(0.05, 0.0), (0.3, 0.0), (0.6, 0.1), (0.85, 0.1), (0.95, 0.2), (0.5, 0.5)]
    {
        let mut rng = Rng::with_seed(3);
        let mut page = |_| {
            let answer = |odds| if rng.f64() < odds { Signal::Challenge } else { Signal::Good };
            ("p", [stops_cheap, stops_cheap, stops_dear, stops_dear].map(answer))
        };
        let web = shuffled(
            (0..10).flat_map(|number| site(&format!("s{number}"), 300, &mut page)).collect(),
        );
        let day = first_day(&format!("walls that stop {stops_cheap} and {stops_dear}"), &web);
        assert!(day.over_climbing < 1.01 && day.busy > 0.9);
        // What only the skipped browser would have brought, by luck.
        assert!((day.missed as f64) <= 3000.0 * (1.0 - stops_cheap) * stops_dear);
    }
}

#[test]
fn changes_and_rarer_walls_are_found() {
    let halves = |before, after| move |number| ("p", if number < 500 { before } else { after });
    let webs = [
        ("a wall goes up", site("a", 2000, halves(OPEN, WALLED)), 1.02),
        ("a wall comes down", site("a", 2000, halves(WALLED, OPEN)), 1.2),
        ("a browser passes the wall", site("a", 2000, |_| ("p", SCRIPT_WALL)), 1.03),
        ("a block that looks like a page", site("a", 2000, |_| ("p", SOFT_WALL)), 1.06),
        (
            "one section is closed",
            site("a", 2000, |it| if it < 200 { ("vip", HOPELESS) } else { ("p", OPEN) }),
            1.2,
        ),
    ];
    for (name, web, most) in webs {
        let day = first_day(name, &web);
        assert!(day.over_least < most && day.over_climbing <= 1.0 && day.missed == 0, "{name}");
    }
}

#[test]
fn a_run_of_bad_links_does_not_close_an_open_site() {
    for (bad, links) in [(HOPELESS, 0..6), ([Signal::Refused; 4], 0..15), (HOPELESS, 100..160)] {
        let web = site("a", 400, |number| ("p", if links.contains(&number) { bad } else { OPEN }));
        assert_eq!(first_day("a run of bad links", &web).missed, 0);
    }
}
