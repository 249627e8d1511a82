//! Whose fault a failure is: the URL's, the site's or the service's.

use std::time::Duration;

use sdo_batch::{Batch, Engine, Halt, State};
use sdo_mock::{Reply, Sandbox};
use sdo_ureq::Blocking;
use sdo_zenrows::ZenRows;

use crate::common::{Shop, records, url, urls};

fn pages_of(site: &str, count: u32) -> String {
    (0..count).map(|number| format!("https://{site}.example/p/{number}\n")).collect()
}

fn failing(status: u16, is_bad: impl Fn(&str) -> bool + Send + Sync + 'static) -> Shop {
    Shop::new(
        Sandbox::builder()
            .slots(4)
            .faults(move |target| is_bad(target).then(|| Reply::new(status))),
    )
}

#[test]
fn a_url_that_alone_is_refused_fails_its_row_wherever_it_stands() {
    for (status, bad) in [(401, 0), (403, 20), (401, 39)] {
        let shop = failing(status, move |target| target == url(bad));
        for _ in 0..2 {
            let summary = shop.run(&urls(0..40));
            assert!(summary.halt.is_none() && summary.rows.done == 39, "{summary:?}");
        }
        assert_eq!(shop.having(State::Failed), [url(bad)]);
    }
}

#[test]
fn one_failing_site_never_halts_a_run() {
    for status in [502, 403, 429] {
        let shop = failing(status, |target| target.contains("bad."));
        let (bad, good) = (pages_of("bad", 150), pages_of("good", 10));
        for input in [bad.clone() + &good, good + &bad] {
            let _ = std::fs::remove_file(shop.store());
            // A service that turns the last site away is waited for, and then the site is blamed.
            let patience = Duration::from_secs(if input.starts_with(&bad[..12]) { 25 } else { 0 });
            let summary = shop.finish(Batch::on(shop.engine().patience(patience)), &input);
            assert!(summary.halt.is_none(), "{summary:?}");
            assert_eq!(
                (summary.rows.done, summary.rows.failed, summary.causes[0].rows),
                (10, 150, 150)
            );
        }
    }
}

#[test]
fn a_service_that_fails_everything_halts_it() {
    let many: String = (0..20).map(|site| pages_of(&format!("s{site}"), 50)).collect();
    for input in [many, pages_of("one", 1000)] {
        let summary = failing(502, |_| true).run(&input);
        assert!(
            matches!(summary.halt, Some(Halt::Refused(_))) && summary.rows.pending > 900,
            "{summary:?}"
        );
    }
}

#[test]
fn a_site_whose_replies_are_all_lost_is_not_paid_for_without_end() {
    let lose = |target: &str| target.contains("bad.").then(|| Reply::html("paid").cut());
    let shop = Shop::new(Sandbox::builder().slots(4).pages(lose));
    let summary = shop.run(&(pages_of("bad", 400) + &pages_of("good", 10)));
    assert!(
        summary.halt.is_none() && summary.rows.done == 10 && summary.rows.uncertain < 130,
        "{summary:?}"
    );
}

/// Scrape.do in one sandbox, then ZenRows in another.
fn both(first: &Shop, second: &Shop) -> Engine {
    let settings = second.sandbox.settings().backoff(Duration::ZERO);
    first.engine().or(&ZenRows::new(Blocking::new(), settings).unwrap()).sandbox(false)
}

#[test]
fn a_target_moves_on_only_after_what_was_certainly_free_or_rejected() {
    let wall = Reply::html("<title>Just a moment...</title><script>window._cf_chl_opt={}</script>");
    let refuse = |target: &str| (target == url(0)).then(|| Reply::new(502));
    let gateway = Sandbox::builder().faults(refuse).page(url(1), wall).page(url(2), Reply::drop());
    let first = Shop::new((0..3).fold(gateway, |it, _| it.fault(url(3), Reply::new(429))));
    let second = Shop::new(Sandbox::builder());
    let summary = first.finish(Batch::on(both(&first, &second)), &urls(0..5));
    let routes: Vec<_> = records(&first.export()).into_iter().filter_map(|row| row.route).collect();
    assert_eq!(
        routes,
        ["zenrows", "zenrows", "scrapedo", "scrapedo", "scrapedo"].map(|it| format!("{it}/plain"))
    );
    assert_eq!((summary.rows.uncertain, summary.credits), (1, first.spent() + second.spent()));
}

#[test]
fn leaving_a_service_is_announced_and_one_cap_covers_all() {
    let (first, second) =
        (Shop::new(Sandbox::builder().slots(3).credits(10)), Shop::new(Sandbox::builder()));
    let (tell, notices) = std::sync::mpsc::channel();
    let engine = both(&first, &second)
        .max_credits(Some(40))
        .on_notice(move |it| drop(tell.send(it.to_owned())));
    let summary = first.finish(Batch::on(engine), &urls(0..60));
    assert!(matches!(summary.halt, Some(Halt::Budget(_))), "{summary:?}");
    assert_eq!((first.spent(), second.spent(), summary.rows.done), (10, 30, 40));
    assert_eq!(notices.try_iter().filter(|it| it.starts_with("scrapedo")).count(), 1);
}

#[test]
fn lost_replies_at_an_unknown_price_are_held_against_the_cap_until_a_page_tells_it() {
    let shop = Shop::new(Sandbox::builder().pages(|target| (target != url(99)).then(Reply::drop)));
    let run =
        |cap, input: &str| shop.finish(Batch::on(shop.engine().max_credits(Some(cap))), input);
    for _ in 0..2 {
        let summary = run(500, &urls(0..50));
        assert!(
            summary.halt.unwrap().to_string().contains("only held") && summary.rows.uncertain == 3
        );
    }
    assert!(run(601, &urls([99])).is_complete());
    assert_eq!(run(10, &urls(0..50)).total_credits, 10);
}
