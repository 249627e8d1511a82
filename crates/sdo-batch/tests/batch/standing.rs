//! When a stored page stands, and when it is bought again.

use std::time::Duration;

use sdo_batch::{Batch, Difference, Error, Input, OnDifference, State};
use sdo_mock::{Reply, Sandbox};
use sdo_ureq::scrapedo::Device;
use sdo_ureq::{Blocking, Scrape};

use crate::common::{Shop, age_store, records, url, urls};

fn with(shop: &Shop, options: Scrape) -> Batch {
    Batch::on(shop.engine()).options(options)
}

fn difference(shop: &Shop, options: Scrape, input: &str) -> Difference {
    match with(shop, options).prepare(Input::new(input.as_bytes()), shop.store()) {
        Err(Error::Differs(difference)) => *difference,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_page_stands_whatever_the_route() {
    let shop = Shop::new(Sandbox::builder());
    let plain = || Scrape::default().geo_code("us");
    shop.finish(with(&shop, plain().render().wait_selector("h1")), &urls(0..2));
    let routes = [
        plain(),
        plain().render(),
        plain().super_proxy().session_id(7).disable_retry(),
        plain().timeout(Duration::from_secs(120)).geo_code("US"),
        plain().device(Device::Desktop),
    ];
    for options in routes {
        assert!(shop.finish(with(&shop, options), &urls(0..2)).is_complete());
    }
    let zenrows = sdo_zenrows::ZenRows::new(Blocking::new(), shop.sandbox.settings()).unwrap();
    shop.finish(
        Batch::new(&zenrows, Blocking::new()).sandbox(false).options(plain().super_proxy()),
        &urls(0..2),
    );
    assert_eq!(shop.spent(), 10);
}

#[test]
fn another_view_or_a_browser_is_asked_about_and_nothing_changes() {
    let shop = Shop::new(Sandbox::builder());
    shop.run(&urls(0..3));
    let before = std::fs::read(shop.store()).unwrap();
    let cases = [
        (Scrape::default().geo_code("de"), "`geo_code` was unset and is now \"de\"", 1),
        (Scrape::default().set_cookies("a=1"), "`set_cookies` has changed", 1),
        (Scrape::default().render(), "`render` is newly asked for", 5),
    ];
    for (options, words, price) in cases {
        let asked = difference(&shop, options, &urls(0..4));
        assert_eq!((asked.pages, &asked.details[..]), (3, &[words.to_owned()][..]));
        assert_eq!((asked.refetch_credits, asked.keep_credits), (4 * price, price));
    }
    assert!(std::fs::read(shop.store()).unwrap() == before);
}

#[test]
fn either_way_on_can_be_interrupted_and_repeated() {
    for (options, price) in [(Scrape::default().geo_code("de"), 1), (Scrape::default().render(), 5)]
    {
        let shop = Shop::new(Sandbox::builder());
        shop.run(&urls(0..6));
        let run = |choice, cap| {
            let batch = Batch::on(shop.engine().max_credits(cap)).options(options.clone());
            shop.finish(batch.on_difference(choice), &urls(0..6)).rows.done
        };
        assert_eq!((run(OnDifference::Keep, None), shop.spent()), (6, 6));
        assert_eq!(run(OnDifference::Refetch, Some(6 + 2 * price)), 2);
        assert_eq!(shop.having(State::Pending).len(), 4);
        assert_eq!(difference(&shop, options.clone(), &urls(0..6)).pages, 4);
        assert_eq!((run(OnDifference::Keep, None), shop.spent()), (6, 6 + 2 * price));
        for _ in 0..2 {
            assert_eq!((run(OnDifference::Refetch, None), shop.spent()), (6, 6 + 6 * price));
        }
    }
}

#[test]
fn retrying_with_other_options_buys_only_what_failed_and_never_what_is_uncertain() {
    let shop =
        Shop::new(Sandbox::builder().fault(url(0), Reply::new(400)).fault(url(1), Reply::drop()));
    shop.run(&urls(0..4));
    let batch = with(&shop, Scrape::default().render().geo_code("de")).retry_failed(true);
    assert_eq!(shop.finish(batch, &urls(0..4)).credits, 5);
    let batch = with(&shop, Scrape::default().render()).on_difference(OnDifference::Refetch);
    shop.finish(batch, &urls([1]));
    assert_eq!((shop.having(State::Uncertain), shop.paid_twice()), (vec![url(1)], 0));
}

#[test]
fn rows_with_their_own_options_are_their_own_targets() {
    let shop = Shop::new(Sandbox::builder());
    let lines = |options: &[&str]| -> String {
        options.iter().map(|it| format!("{{\"url\": \"{}\", {it}}}\n", url(0))).collect()
    };
    let [us, de, fr] = ["us", "de", "fr"].map(|code| format!("\"geo_code\": \"{code}\""));
    assert_eq!(shop.run(&lines(&[&us])).credits, 1);
    assert_eq!(shop.run(&lines(&[&de, &us])).credits, 1);
    assert_eq!(shop.run(&lines(&[&format!("{de}, \"timeout\": 9000"), &us])).credits, 0);
    assert_eq!(shop.finish(with(&shop, Scrape::default().geo_code("de")), &urls([0])).credits, 0);
    assert_eq!(difference(&shop, Scrape::default(), &lines(&[&fr, &us])).pages, 1);
    assert_eq!(
        shop.run(&lines(&["\"data\": \"a\"", "\"data\": \"b\", \"set_cookies\": \"c=d\""])).credits,
        2
    );
    assert_eq!(
        records(&shop.export())[1].options.as_deref(),
        Some(r#"{"data":"***","set_cookies":"***"}"#)
    );
}

#[test]
fn a_fragment_counts_only_for_an_application_or_a_browser() {
    let shop = Shop::new(Sandbox::builder());
    let list =
        |ends: &[&str]| -> String { ends.iter().map(|end| format!("{}{end}\n", url(0))).collect() };
    assert_eq!(
        shop.run(&(list(&["#a", "", "#b", "#/app"]) + "HTTPS://shop.example:443/p/0")).credits,
        2
    );
    assert_eq!(records(&shop.export())[4].url, "HTTPS://shop.example:443/p/0");
    assert_eq!(difference(&shop, Scrape::default().render(), &list(&["#a"])).pages, 1);
    let rendered = || with(&shop, Scrape::default().render()).on_difference(OnDifference::Refetch);
    assert_eq!([0; 2].map(|_| shop.finish(rendered(), &list(&["#a", "#b"])).credits), [10, 0]);
}

#[test]
fn an_old_page_is_fetched_again_and_stays_if_that_fails() {
    let shop = Shop::new(
        Sandbox::builder()
            .slots(1)
            .fault(url(1), Reply::drop())
            .page(url(0), Reply::html("<h1>old"))
            .credits(4),
    );
    let daily =
        || Batch::on(shop.engine().max_age(Some(Duration::from_secs(3600))).max_credits(Some(3)));
    assert_eq!([0; 2].map(|_| shop.finish(daily(), &urls(0..3)).credits), [3, 0]);
    age_store(&shop.store(), Duration::from_secs(7200));
    // The cap starts afresh, the uncertain row is old enough, and the account runs dry.
    let summary = shop.finish(daily(), &urls([2, 1, 0]));
    assert_eq!((summary.credits, summary.rows.done, summary.rows.pending), (2, 2, 1));
    let row = records(&shop.export().select("title", "h1").unwrap()).remove(2);
    assert_eq!((row.state, row.field("title")), (State::Pending, Some("old")));
}

#[test]
fn a_page_over_the_size_cap_is_not_bought_again_under_the_same() {
    let shop = Shop::new(Sandbox::builder().page(url(0), Reply::html("x".repeat(5000))));
    let run = |cap| {
        let client = shop.client(|it| it.max_response_bytes(cap));
        shop.finish(shop.batch(&client).retry_failed(true).resend_uncertain(true), &urls([0]))
    };
    assert!(run(1000).causes[0].error.contains("`max_response_bytes`"));
    assert_eq!((run(1000).credits, run(9000).rows.done, shop.spent()), (0, 1, 2));
}

#[test]
fn a_dry_run_prices_by_what_sites_have_cost_and_changes_nothing() {
    let shop = Shop::new(Sandbox::builder().fault(url(0), Reply::html("<h1>dear").cost(30)));
    let forecast = |input: &str| {
        Batch::on(shop.engine()).dry_run(Input::new(input.as_bytes()), shop.store()).unwrap()
    };
    let first = forecast(&urls(0..4)).estimate;
    assert_eq!((first.likely, first.highest, shop.store().exists()), (4, 800, false));
    shop.run(&urls([0]));
    let (before, requests) = (std::fs::read(shop.store()).unwrap(), shop.sandbox.books().requests);
    let second = forecast(&urls(0..4));
    assert_eq!((second.plan.to_fetch, second.plan.standing), (3, 1));
    assert_eq!((second.estimate.likely, second.estimate.highest), (90, 90));
    assert!(
        std::fs::read(shop.store()).unwrap() == before && shop.sandbox.books().requests == requests
    );
}

#[test]
fn invalid_rows_can_be_kept_as_failed() {
    let shop = Shop::new(Sandbox::builder());
    let input = format!("SKU,URL\n1,{}\n2,see above\n3,{}\n", url(0), url(1));
    let refusal =
        Batch::on(shop.engine()).prepare(Input::new(input.as_bytes()), shop.store()).unwrap_err();
    assert!(refusal.to_string().contains("`skip_invalid`"), "{refusal}");
    for _ in 0..2 {
        let rows = shop
            .finish(Batch::on(shop.engine()).skip_invalid(true).retry_failed(true), &input)
            .rows;
        assert_eq!((rows.done, rows.failed, shop.spent()), (2, 1, 2));
    }
    assert_eq!(shop.having(State::Failed), ["see above"]);
}

#[test]
fn a_refetch_that_failed_is_retried_and_never_passes_for_done() {
    let shop = Shop::new(Sandbox::builder().fault_every(2, Reply::new(400)));
    let german = || with(&shop, Scrape::default().geo_code("de"));
    shop.run(&urls([0]));
    age_store(&shop.store(), Duration::from_secs(1));
    assert_eq!(
        shop.finish(german().on_difference(OnDifference::Refetch), &urls([0])).rows.failed,
        1
    );
    let summary = shop.finish(german().retry_failed(true), &urls([0]));
    assert_eq!((summary.rows.done, summary.credits), (1, 1));
}

#[test]
fn an_uncertain_row_is_not_refetched_for_another_view() {
    let shop = Shop::new(Sandbox::builder().page(url(0) + "#a", Reply::drop()));
    shop.run(&(url(0) + "#a"));
    for options in [Scrape::default().render(), Scrape::default().geo_code("de")] {
        let summary = shop
            .finish(with(&shop, options).on_difference(OnDifference::Refetch), &(url(0) + "#a"));
        assert_eq!((summary.rows.uncertain, summary.credits), (1, 0));
    }
}

#[test]
fn under_a_cap_that_is_too_low_the_stalest_rows_go_first() {
    let shop = Shop::new(Sandbox::builder());
    for _ in 0..2 {
        let engine = shop.engine().max_age(Some(Duration::from_secs(3600))).max_credits(Some(4));
        shop.finish(Batch::on(engine), &urls(0..6));
        age_store(&shop.store(), Duration::from_secs(7200));
    }
    assert_eq!(shop.sandbox.books().charges.len(), 6);
}
