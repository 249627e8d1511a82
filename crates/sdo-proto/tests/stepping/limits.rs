//! What replies teach the limiter, and who has to wait for it.

use std::collections::VecDeque;

use sdo_proto::machine::Step;
use sdo_proto::scrapedo::jobs::JobOptions;
use sdo_proto::{SansIo, Scrape, ScrapeDo, Settings};

use crate::{COST, URL, client, reply, sent, step, waiting};

fn answer(client: &ScrapeDo<SansIo>, status: u16, cost: &str) {
    drop(sent(client.scrape(URL)).reply(reply(status, &[(COST, cost)], "")));
}

#[test]
fn a_reply_that_is_dropped_in_its_body_counts_at_what_its_head_said() {
    for (status, cost, spent) in [(200, "25", 25), (502, "0", 0)] {
        let client = client(Settings::new());
        drop(sent(client.scrape(URL)).head(reply(status, &[(COST, cost)], ()).into_parts().0));
        assert_eq!((client.limiter().spent(), client.limiter().in_flight()), (spent, 0));
    }
}

#[test]
fn under_a_budget_only_a_stated_charge_tells_a_sites_price() {
    for (status, cost, tells) in
        [(200, "1", true), (200, "", false), (400, "0", false), (502, "0", false)]
    {
        let client = client(Settings::new().max_credits(300));
        answer(&client, status, cost);
        let _first = sent(client.scrape(URL));
        assert_eq!(matches!(step(client.scrape(URL)), Step::Send(..)), tells, "{status} {cost}");
    }
}

#[test]
fn a_request_of_unknown_price_runs_alone_unless_200_credits_fit() {
    let client = client(Settings::new().max_credits(225));
    answer(&client, 200, "1");
    let known = Scrape::new(URL);
    for unknown in [Scrape::new(URL).render(), Scrape::new("https://b.example/")] {
        for (first, second) in [(&known, &unknown), (&unknown, &known)] {
            let first = sent(client.scrape(first));
            drop(waiting(client.scrape(second)));
            drop(first.reply(reply(400, &[], "")));
        }
    }
    client.limiter().with_budget(|budget| budget.set_cap(Some(226)));
    let _both = [sent(client.scrape(known)), sent(client.scrape("https://b.example/"))];
}

#[test]
fn a_new_job_joins_the_line_only_for_the_sake_of_a_budget() {
    for (settings, passes) in [(Settings::new(), true), (Settings::new().max_credits(1000), false)]
    {
        let client = client(settings.max_concurrency(1));
        answer(&client, 200, "1");
        let (_running, _next) = (sent(client.scrape(URL)), waiting(client.scrape(URL)));
        assert_eq!(client.limiter().waiting(), 1);
        let job = step(client.jobs().create([URL], &JobOptions::new()));
        assert_eq!(matches!(job, Step::Send(..)), passes);
    }
}

#[test]
fn only_a_free_429_lowers_the_concurrency() {
    for (status, cost, limit) in [(429, "0", 1), (429, "1", 9), (502, "0", 9), (400, "0", 9)] {
        let client = client(Settings::new().max_concurrency(9));
        answer(&client, status, cost);
        assert_eq!(client.limiter().concurrency(), Some(limit), "{status} {cost}");
    }
}

/// The limit after each of 300 pages, which `callers` fetch after a 429 has left them one slot.
fn recovery(most: usize, callers: usize) -> Vec<usize> {
    let client = client(Settings::new().max_concurrency(most));
    answer(&client, 429, "0");
    let mut line: Vec<_> = (0..callers).map(|_| client.scrape(URL)).collect();
    let mut running = VecDeque::new();
    let page = |_| {
        for call in std::mem::take(&mut line) {
            match step(call) {
                Step::Send(.., attempt) => running.push_back(attempt),
                Step::Wait(_, call) => line.push(call),
                Step::Done(outcome) => panic!("{outcome:?}"),
            }
        }
        drop(running.pop_front().unwrap().reply(reply(200, &[], "")));
        line.push(client.scrape(URL));
        client.limiter().concurrency().unwrap()
    };
    (0..300).map(page).collect()
}

#[test]
fn the_concurrency_comes_back_as_far_as_it_is_wanted_and_allowed() {
    for (most, callers) in [(9, 2), (5, 20), (6, 20), (13, 20), (100, 11), (100, 100)] {
        let limits = recovery(most, callers);
        assert!(limits.is_sorted(), "{limits:?}");
        assert_eq!(limits.last(), Some(&most.min(callers)), "{callers} callers");
    }
}

#[test]
fn the_concurrency_comes_back_in_steps_that_double() {
    let mut limits = recovery(100, 100);
    limits.dedup();
    assert!(limits.ends_with(&[2, 4, 8, 16, 32, 64, 100]), "{limits:?}");
}
