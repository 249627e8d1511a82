//! What a run pays for and keeps, by the sandbox's books.

use std::time::Duration;

use sdo_batch::{Batch, Error, Halt, Input, State, Tally};
use sdo_mock::{Reply, Sandbox, TOKEN};
use sdo_ureq::{Blocking, Direct, Scrape, Settings, Stop};

use crate::common::{Shop, records, url, urls};

#[test]
fn edited_input_and_repeated_urls_are_paid_for_once() {
    let shop = Shop::new(Sandbox::builder());
    assert_eq!(shop.run(&urls([1, 2, 1, 3])).credits, 3);
    let summary = shop.run(&urls([4, 3, 1]));
    assert_eq!((summary.credits, summary.total_credits, summary.rows.done), (1, 4, 3));
    assert_eq!(shop.having(State::Done), [4, 3, 1].map(url));
    assert_eq!(shop.paid_twice(), 0);
}

#[test]
fn a_finished_run_sends_nothing_at_all() {
    let shop = Shop::new(Sandbox::builder());
    shop.run(&urls(0..3));
    let requests = shop.sandbox.books().requests;
    assert!(shop.run(&urls(0..3)).is_complete());
    assert_eq!(shop.sandbox.books().requests, requests);
    assert_eq!(std::fs::read_dir(shop.store().with_file_name("")).unwrap().count(), 1);
}

#[test]
fn each_outcome_has_its_state_and_is_repeated_only_on_request() {
    let shop = Shop::new(
        Sandbox::builder()
            .page(url(0), Reply::html("gone").status(404))
            .fault(url(1), Reply::new(502))
            .fault(url(2), Reply::new(400))
            .fault(url(3), Reply::drop())
            .fault(url(3), Reply::new(400)),
    );
    let (input, client) = (urls(0..4), shop.client(|it| it));
    let run = |failed, uncertain| {
        let batch = shop.batch(&client).retry_failed(failed).resend_uncertain(uncertain);
        let Tally { done, failed, uncertain, .. } = shop.finish(batch, &input).rows;
        (done, failed, uncertain)
    };
    assert_eq!(run(false, false), (2, 1, 1));
    assert_eq!(run(false, false), (2, 1, 1));
    assert_eq!(run(true, false), (3, 0, 1));
    // A free failure of the resend does not make the first send free.
    assert_eq!(run(false, true), (3, 0, 1));
    assert_eq!(run(false, true), (4, 0, 0));
}

#[test]
fn a_service_whose_rules_would_resend_a_lost_request_is_held_back() {
    for backoff in [Duration::ZERO, Duration::from_millis(1)] {
        let shop = Shop::new(Sandbox::builder().page(url(0), Reply::drop()));
        let settings = shop.sandbox.settings().retries(3).backoff(backoff).resend_unanswered();
        let client = sdo_zenrows::ZenRows::new(Blocking::new(), settings).unwrap();
        let summary = shop.finish(Batch::new(&client, Blocking::new()), &urls(0..2));
        assert_eq!((summary.rows.done, summary.rows.uncertain, shop.paid_twice()), (1, 1, 0));
    }
}

#[test]
fn a_429_puts_the_url_back() {
    let shop = Shop::new(Sandbox::builder().fault(url(1), Reply::new(429)));
    let client = shop.client(|it| it.retries(0));
    assert!(shop.finish(shop.batch(&client), &urls(0..3)).is_complete());
}

#[test]
fn a_service_that_only_refuses_or_is_gone_ends_the_run_with_all_pending() {
    let shop = Shop::new(Sandbox::builder().fault_every(1, Reply::new(429)));
    struct Unreachable;
    impl sdo_ureq::Transport for Unreachable {
        fn send(
            &self,
            _: sdo_ureq::Request,
            _: sdo_ureq::machine::Timeout,
        ) -> Result<sdo_ureq::http::Response<sdo_ureq::Body>, sdo_ureq::machine::Fault> {
            Err(sdo_ureq::machine::FaultKind::NotSent.into())
        }
    }
    for driver in [Blocking::new(), Blocking::new().with_transport(Unreachable)] {
        let client = shop.client(|it| it).with_driver(driver);
        let batch = Batch::new(&client, Blocking::new()).patience(Duration::ZERO);
        let summary = shop.finish(batch, &urls(0..300));
        assert!(matches!(summary.halt, Some(Halt::Refused(_))), "{summary:?}");
        assert_eq!((summary.rows.pending, summary.total_credits), (300, 0));
    }
}

#[test]
fn credits_that_buy_nothing_end_the_run() {
    let shop = Shop::new(Sandbox::builder().slots(5).pages(|_| Some(Reply::html("paid").cut())));
    let summary = shop.run(&urls(0..400));
    assert!(matches!(summary.halt, Some(Halt::Unanswered(_))), "{summary:?}");
    assert_eq!(summary.rows.uncertain, shop.sandbox.books().pages_charged);
    assert!(summary.rows.pending > 250);
}

#[test]
fn spent_credits_stop_the_run_with_the_rest_pending() {
    let shop = Shop::new(Sandbox::builder().slots(5).credits(20));
    let summary = shop.run(&urls(0..200));
    assert!(matches!(summary.halt, Some(Halt::Auth(_))), "{summary:?}");
    assert_eq!(summary.rows, Tally { done: 20, pending: 180, ..Tally::default() });
    assert!(shop.sandbox.books().requests < 50);
}

#[test]
fn the_budget_covers_all_runs_with_a_new_client_or_the_same() {
    let shop = Shop::new(Sandbox::builder().page(url(0), Reply::drop()));
    let run = |client: &_, input: &str| {
        shop.finish(shop.batch(client).options(Scrape::default().render()), input);
        shop.sandbox.books().credits_spent
    };
    let capped = |credits| shop.client(|it| it.max_credits(credits));
    assert_eq!(run(&capped(27), &urls(0..40)), 25);
    assert_eq!(run(&capped(27), &urls(50..90)), 25);
    let client = capped(100);
    assert_eq!(run(&client, &urls(50..55)), 50);
    assert_eq!(run(&client, &urls(50..90)), 100);
}

#[test]
fn a_stop_keeps_the_calls_in_flight() {
    let stop = Stop::new();
    let signal = stop.clone();
    let shop = Shop::new(Sandbox::builder().slots(8).pages(move |target| {
        if target == url(40) {
            signal.stop();
        }
        None
    }));
    let client = shop.client(|it| it);
    let summary = shop.finish(Batch::new(&client, Blocking::new().drain_on(&stop)), &urls(0..900));
    assert!(matches!(summary.halt, Some(Halt::Interrupted)), "{summary:?}");
    assert_eq!(
        (summary.rows.done, summary.rows.uncertain),
        (shop.sandbox.books().pages_charged, 0)
    );
    assert!(shop.having(State::Done).contains(&url(40)));
}

#[test]
fn concurrency_is_the_plans_or_the_settings() {
    for (setting, wanted) in [(0, 7), (3, 3)] {
        let shop = Shop::new(Sandbox::builder().slots(7).latency(Duration::from_millis(2)));
        let client = shop.client(|it| it.max_concurrency(setting));
        let prepared = shop.batch(&client).prepare_items((0..40).map(url), shop.store()).unwrap();
        let mut last = None;
        prepared.run_with(|progress| last = Some(*progress)).unwrap();
        let (last, books) = (last.unwrap(), shop.sandbox.books());
        assert_eq!((last.concurrency, last.requests.done, last.credits), (wanted, 40, 40));
        assert!(books.peak_concurrency <= wanted && books.too_many_requests == 0);
    }
}

#[test]
fn sandbox_pages_and_credits_are_never_real() {
    let shop = Shop::new(Sandbox::builder());
    let client = shop.client(|it| it);
    assert_eq!(shop.finish(Batch::new(&client, Blocking::new()), &urls(0..3)).total_credits, 3);
    assert_eq!(shop.finish(shop.batch(&client), &urls(0..2)).total_credits, 2);
    assert_eq!(shop.spent(), 5);
}

#[test]
fn a_line_of_json_adds_to_the_shared_options_and_is_the_same_work_as_a_bare_url() {
    let shop = Shop::new(Sandbox::builder());
    let client = shop.client(|it| it);
    let run =
        |input: &str| shop.finish(shop.batch(&client).options(Scrape::default().render()), input);
    let lines = [r#""render": null"#, r#""super_proxy": true"#, r#""render": false"#]
        .map(|field| format!("{{\"url\": \"{}\", {field}}}\n", url(0)));
    assert_eq!(run(&lines.concat()).credits, 5 + 25 + 1);
    assert_eq!(run(&urls([0])).credits, 0);
}

#[test]
fn every_bad_row_is_reported_before_anything_is_sent_or_made() {
    let shop = Shop::new(Sandbox::builder());
    let client = shop.client(|it| it);
    let refusal = |options, input: &str| {
        let batch = shop.batch(&client).options(options);
        batch.prepare(Input::new(input.as_bytes()), shop.store()).unwrap_err()
    };
    let list = format!("{}shop/x\nhttps://a b/?t={TOKEN}\n", urls(0..900));
    let text = refusal(Scrape::default(), &list).to_string();
    assert!(text.contains("line 901: \"shop/x\"") && text.contains("line 902"), "{text}");
    assert!(!text.contains(TOKEN));
    let text =
        refusal(Scrape::default(), "{\"url\": \"https://a.example\"}\n{\"ulr\": 1}").to_string();
    assert!(text.contains("line 2") && text.contains("ulr"), "{text}");
    let lines = format!("March\n{}", "{\"url\": \"https://a.example\"}\n".repeat(2));
    let text = refusal(Scrape::default(), &lines).to_string();
    assert!(text.starts_with("line 1: the line is not one JSON object"), "{text}");
    assert!(refusal(Scrape::default(), "\n \n").to_string().contains("no URL"));
    assert!(matches!(refusal(Scrape::default().zip_code("1"), &urls(0..2)), Error::Options(_)));
    assert!(!shop.store().exists() && shop.sandbox.books().requests == 0);
}

#[test]
fn a_direct_fetch_is_free_so_a_lost_one_only_failed() {
    let shop = Shop::new(Sandbox::builder().fault(url(1), Reply::drop()));
    let client = Direct::new(Blocking::new(), Settings::new().retries(0)).unwrap();
    let input = [0, 1].map(|number| shop.sandbox.direct_url(&url(number))).join("\n");
    let summary = shop.finish(Batch::new(&client, Blocking::new()), &input);
    assert_eq!((summary.rows.done, summary.rows.failed, summary.total_credits), (1, 1, 0));
}

#[test]
fn a_direct_404_is_stored_whole() {
    let body = format!("<!--{}--><h1>Sold out</h1>", "x".repeat(100_000));
    let shop = Shop::new(Sandbox::builder().page(url(0), Reply::html(body).status(404)));
    let client = Direct::new(Blocking::new(), Settings::new()).unwrap();
    shop.finish(Batch::new(&client, Blocking::new()), &shop.sandbox.direct_url(&url(0)));
    let rows = records(&shop.export().select("title", "h1").unwrap());
    assert_eq!((rows[0].state, rows[0].field("title")), (State::Done, Some("Sold out")));
}

#[test]
#[should_panic(expected = "the observer's own")]
fn a_panic_in_the_observer_does_not_hang() {
    let shop = Shop::new(Sandbox::builder());
    let client = shop.client(|it| it);
    let prepared = shop.batch(&client).prepare_items((0..500).map(url), shop.store()).unwrap();
    let _ =
        prepared.run_with(|progress| assert!(progress.requests.done == 0, "the observer's own"));
}
