//! `fixtures/format-1.db` was written by release 0.1.0, from the input and options below, under a
//! cap of 40 credits.

use std::fs;

use sdo_batch::State::{Done, Failed, Pending, Uncertain};
use sdo_batch::{Batch, Error, Input, OnDifference, Report};
use sdo_mock::Sandbox;
use sdo_ureq::Scrape;

use crate::common::{Shop, records, url};

const FIXTURE: &[u8] = include_bytes!("fixtures/format-1.db");

fn input() -> String {
    (0..6)
        .fold("SKU,URL\n".into(), |table, number| table + &format!("00{number},{}\n", url(number)))
}

fn options() -> Scrape {
    Scrape::default().super_proxy().geo_code("us").zip_code("10001")
}

fn old_shop() -> Shop {
    let shop = Shop::new(Sandbox::builder());
    fs::write(shop.store(), FIXTURE).unwrap();
    shop
}

fn assert_whole(shop: &Shop) {
    let folder = shop.store().with_file_name("pages");
    let rows = records(&shop.export().select("title", "h1").unwrap().pages_to(folder));
    let seen: Vec<_> =
        rows.iter().map(|row| (row.state, row.status, row.cost, row.field("title"))).collect();
    let done = |title| (Done, Some(200), Some(10), Some(title));
    let wanted = [
        done("Kettle 0"),
        (Uncertain, None, None, None),
        (Failed, Some(400), None, None),
        done("Kettle 3"),
        done("Kettle 4"),
    ];
    assert_eq!(seen[..5], wanted);
    assert!(
        rows[2].error.as_ref().unwrap().contains("no such host") && rows[3].input[0].1 == "003"
    );
    assert_eq!(rows[0].file.as_deref(), Some("shop-example-p-0-46aaea1dfe0dba80.html"));
}

#[test]
fn it_is_read_and_priced_without_a_change() {
    let shop = old_shop();
    assert_whole(&shop);
    assert_eq!(shop.having(Pending), [url(5)]);
    assert_eq!(records(&shop.export().history()).len(), 5);
    let total = Report::open(shop.store()).unwrap().total;
    assert_eq!((total.credits, total.estimated_credits, total.good_pages), (40, 10, 3));
    let batch = Batch::on(shop.engine()).options(options());
    assert_eq!(
        batch.dry_run(Input::new(input().as_bytes()), shop.store()).unwrap().estimate.likely,
        10
    );
    assert!(fs::read(shop.store()).unwrap() == FIXTURE);
}

#[test]
fn its_pages_stand_under_their_old_options_and_then_under_any_route() {
    let shop = old_shop();
    let summary = shop.finish(Batch::on(shop.engine()).options(options()), &input());
    assert_eq!((summary.credits, summary.total_credits), (10, 50));
    shop.finish(Batch::on(shop.engine()).options(options().session_id(1)), &input());
    assert_whole(&shop);
    assert_eq!(Vec::from_iter(shop.sandbox.books().charges.into_keys()), [url(5)]);
}

#[test]
fn other_options_are_asked_about() {
    let shop = old_shop();
    let asked = Batch::on(shop.engine()).prepare(Input::new(input().as_bytes()), shop.store());
    assert!(matches!(asked, Err(Error::Differs(difference)) if difference.pages == 3));
    assert!(fs::read(shop.store()).unwrap() == FIXTURE);
    let summary = shop.finish(Batch::on(shop.engine()).on_difference(OnDifference::Keep), &input());
    assert_eq!((summary.rows.done, summary.rows.uncertain, summary.credits), (5, 1, 2));
}
