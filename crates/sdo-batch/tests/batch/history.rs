//! A store over several days: changes, attempts, accounts and pruning.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::Duration;

use sdo_batch::{Account, Batch, Export, Report, State, prune};
use sdo_mock::{Reply, Sandbox};

use crate::common::{Shop, age_store, records, url, urls};

/// On the third day, page 0 has a new price, page 1 only a new date, and page 2 a challenge.
fn three_days() -> Shop {
    let day = Arc::new(AtomicU32::new(0));
    let today = day.clone();
    let shop = Shop::new(Sandbox::builder().pages(move |target| {
        Some(Reply::html(match (today.load(SeqCst), target.chars().next_back()?) {
            (3, '0') => "<b>9</b>".into(),
            (3, '2') => {
                "<title>Just a moment...</title><script>window._cf_chl_opt={}</script>".into()
            }
            (day, '1') => format!("<b>5</b> on day {day}"),
            _ => "<b>5</b>".into(),
        }))
    }));
    for number in 1..=3 {
        day.store(number, SeqCst);
        shop.finish(Batch::on(shop.engine().max_age(Some(Duration::from_secs(60)))), &urls(0..4));
        age_store(&shop.store(), Duration::from_secs(86_400));
    }
    shop
}

fn prices(shop: &Shop) -> Export {
    shop.export().select("price", "b").unwrap()
}

#[test]
fn changes_are_found_in_fields_or_else_in_bodies() {
    let shop = three_days();
    let [row] = &records(&prices(&shop).changed())[..] else { panic!("not one change") };
    let before = row.previous.as_ref().unwrap().get("price").unwrap().as_str();
    assert_eq!((&row.url, before, row.field("price")), (&url(0), Some("5"), Some("9")));
    assert!(records(&shop.export().changed()).into_iter().map(|row| row.url).eq([0, 1].map(url)));
}

#[test]
fn a_block_does_not_replace_the_old_page_and_history_has_both() {
    let shop = three_days();
    let row = records(&prices(&shop)).remove(2);
    assert_eq!((row.state, row.field("price")), (State::Rejected, Some("5")));
    let attempts = records(&prices(&shop).history());
    let of_page: Vec<_> = attempts[6..9].iter().map(|it| (it.state, it.field("price"))).collect();
    assert_eq!(
        of_page,
        [(State::Done, Some("5")), (State::Done, Some("5")), (State::Rejected, None)]
    );
    assert!(
        attempts.len() == 12
            && attempts[6].fetched_at.as_ref().unwrap().time() < row.fetched_at.unwrap().time()
    );
}

#[test]
fn pruning_keeps_the_shown_pages_and_the_accounts_add_up() {
    let shop = three_days();
    assert_eq!(prune(shop.store(), NonZeroU32::MIN).unwrap().pages, 8);
    let rows = records(&prices(&shop));
    assert!(rows.iter().map(|row| row.field("price").unwrap()).eq(["9", "5", "5", "5"]));
    let report = Report::open(shop.store()).unwrap();
    let sum = |accounts: &[Account]| accounts.iter().map(|it| it.credits).sum::<u64>();
    assert_eq!([&report.sites, &report.routes, &report.runs].map(|it| sum(it)), [shop.spent(); 3]);
    let Account { rows, attempts, good_pages, credits_per_good_page, .. } = report.total;
    assert_eq!(
        (rows, attempts, good_pages, credits_per_good_page, report.runs.len()),
        (4, 12, 11, Some(1.09), 3)
    );
}

#[test]
fn a_field_that_goes_missing_is_a_change() {
    let visits = AtomicU32::new(0);
    let page = move |_: &str| {
        Some(Reply::html(["<b>5</b>", "Sold out"][visits.fetch_add(1, SeqCst) as usize]))
    };
    let shop = Shop::new(Sandbox::builder().pages(page));
    for _ in 0..2 {
        let engine = shop.engine().max_age(Some(Duration::from_secs(60))).expect(["b"]).unwrap();
        shop.finish(Batch::on(engine), &urls([0]));
        age_store(&shop.store(), Duration::from_secs(86_400));
    }
    let [row] = &records(&prices(&shop).changed())[..] else { panic!("not one change") };
    assert_eq!((row.state, row.field("price")), (State::Rejected, None));
}
