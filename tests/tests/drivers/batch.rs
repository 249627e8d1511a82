use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use sdo_mock::{Reply, Sandbox};
use sdo_proto::machine::{Batch, Call};
use sdo_proto::{ErrorKind, Result};
use sdo_ureq::Stop;

use crate::support::{TARGET, both, client, eventually};

fn url(number: usize) -> String {
    format!("https://shop.example/{number}")
}

fn sandbox() -> Sandbox {
    Sandbox::builder().slots(4).latency(Duration::from_millis(2)).start().unwrap()
}

#[test]
fn each_page_comes_once_under_its_index_within_the_concurrency() {
    for driver in both() {
        let echo = |url: &str| Some(Reply::text(url));
        let flaky = Sandbox::builder().slots(4).pages(echo).fault(url(7), Reply::new(502));
        let sandbox = flaky.start().unwrap();
        let client = client(sandbox.settings().backoff(Duration::from_millis(5)));
        let results = driver.batch(client.scrape_all((0..300).map(url), 4));
        let mut pages: Vec<_> =
            results.map(|(index, page)| (index, page.unwrap().text().into_owned())).collect();
        pages.sort();
        assert_eq!(pages, Vec::from_iter((0..300).map(|index| (index, url(index)))));
        assert_eq!((sandbox.books().requests, sandbox.books().credits_spent), (301, 300));
    }
}

#[test]
fn a_slow_consumer_holds_back_an_endless_input_and_no_slot() {
    for driver in both() {
        let (sandbox, read) = (sandbox(), Cell::new(0));
        let client = client(sandbox.settings());
        let urls = (0..).map(url).inspect(|_| read.set(read.get() + 1));
        let mut results = driver.batch(client.scrape_all(urls, 4));
        assert_eq!(read.get(), 0);
        results.next().unwrap().1.unwrap();
        eventually("the calls in flight end", || client.limiter().spent() == 5);
        assert_eq!((read.get(), client.limiter().in_flight()), (5, 0));
    }
}

#[test]
fn a_call_inside_the_loop_gets_a_slot() {
    for driver in both() {
        let sandbox = sandbox();
        let client = client(sandbox.settings().max_concurrency(1));
        for (_, page) in driver.batch(client.scrape_all((0..10).map(url), 4)) {
            page.unwrap();
            driver.run(client.scrape(TARGET)).unwrap();
        }
        assert_eq!(sandbox.books().credits_spent, 20);
    }
}

#[test]
fn a_panic_in_the_loop_frees_every_slot_even_of_stalled_calls() {
    for driver in both() {
        let stall = |target: &str| (target != url(0)).then(Reply::stall);
        let sandbox = Sandbox::builder().faults(stall).start().unwrap();
        let client = client(sandbox.settings().max_concurrency(4).timeout(Duration::ZERO));
        let unwound = catch_unwind(AssertUnwindSafe(|| {
            driver
                .batch(client.scrape_all((0..).map(url), 4))
                .for_each(|(_, page)| assert!(page.is_err(), "a panic in the loop"));
        }));
        assert!(unwound.is_err());
        let limiter = client.limiter();
        eventually("all slots are free", || limiter.in_flight() + limiter.waiting() == 0);
    }
}

#[test]
fn a_panic_in_a_call_reaches_the_loop() {
    for driver in both() {
        let call = Call::sleep(Duration::ZERO).map(|()| -> u8 { panic!("in a call") });
        let mut results = driver.batch(Batch::new([call].into_iter(), 1));
        let cause = catch_unwind(AssertUnwindSafe(|| results.next())).unwrap_err();
        assert_eq!(cause.downcast_ref(), Some(&"in a call"));
    }
}

#[test]
fn draining_hands_on_every_page_that_was_paid_for() {
    for driver in both() {
        let (sandbox, stop) = (sandbox(), Stop::new());
        let (driver, client) = (driver.drain_on(&stop), client(sandbox.settings()));
        let results = driver.batch(client.scrape_all((0..).map(url), 4));
        let results = results.inspect(|(index, _)| {
            if *index >= 20 {
                stop.stop()
            }
        });
        let pages = results.filter(|(_, page)| page.is_ok()).count();
        assert_eq!(pages as u64, sandbox.books().credits_spent);
    }
}

#[test]
fn the_budget_holds_and_a_bad_url_fails_alone() {
    for driver in both() {
        let sandbox = sandbox();
        let client = client(sandbox.settings().max_credits(10));
        let urls = ["no URL".to_owned()].into_iter().chain((0..20).map(url));
        let results: Vec<Result<_>> =
            driver.batch(client.scrape_all(urls, 4)).map(|it| it.1).collect();
        let refused =
            results.iter().filter(|it| it.as_ref().is_err_and(|e| e.kind() == ErrorKind::Budget));
        assert_eq!((results.len(), refused.count(), sandbox.books().credits_spent), (21, 10, 10));
    }
}
