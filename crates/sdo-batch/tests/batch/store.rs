//! The file: what it refuses, and what it never holds.

use std::fs;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use rusqlite::Connection;
use sdo_batch::{Error, Export, State};
use sdo_mock::{Reply, Sandbox, TOKEN};
use sdo_ureq::Scrape;

use crate::common::{Shop, records, url, urls};

/// Both a run and an export refuse the file, and the folder stays as it was.
fn refusal(shop: &Shop) -> Error {
    let folder = || {
        let files =
            fs::read_dir(shop.store().with_file_name("")).unwrap().map(|it| it.unwrap().path());
        std::collections::BTreeMap::from_iter(
            files.map(|path| (path.clone(), fs::read(path).unwrap())),
        )
    };
    let (before, client) = (folder(), shop.client(|it| it));
    let error = shop.batch(&client).prepare_items([url(9)], shop.store()).unwrap_err();
    assert_eq!(Export::open(shop.store()).unwrap_err().to_string(), error.to_string());
    assert!(folder() == before);
    error
}

#[test]
fn a_file_that_is_not_ours_is_left_alone() {
    let shop = Shop::new(Sandbox::builder());
    for text in ["x".to_owned(), urls(0..100)] {
        fs::write(shop.store(), text).unwrap();
        assert!(matches!(refusal(&shop), Error::Foreign(_)));
    }
    for mode in ["DELETE", "WAL"] {
        fs::remove_file(shop.store()).unwrap();
        let setup = format!("PRAGMA journal_mode = {mode}; CREATE TABLE requests (id)");
        Connection::open(shop.store()).unwrap().execute_batch(&setup).unwrap();
        assert!(matches!(refusal(&shop), Error::Foreign(_)));
    }
}

#[test]
fn a_newer_format_is_left_alone() {
    let shop = Shop::new(Sandbox::builder());
    shop.run(&urls([0]));
    Connection::open(shop.store()).unwrap().execute_batch("PRAGMA user_version = 3").unwrap();
    assert!(matches!(refusal(&shop), Error::Newer { version: 3, .. }));
}

#[test]
fn one_run_has_the_store_and_an_export_may_look_on() {
    let shop = Shop::new(Sandbox::builder());
    let client = shop.client(|it| it);
    let first = shop.batch(&client).prepare_items([url(0)], shop.store()).unwrap();
    let second = shop.batch(&client).prepare_items([url(1)], shop.store());
    assert!(matches!(second, Err(Error::InUse(_))));
    assert_eq!(shop.having(State::Pending), [url(0)]);
    assert!(first.run().unwrap().is_complete());
    assert!(shop.run(&urls([1])).is_complete());
}

#[test]
fn the_token_is_in_no_body_header_error_or_cell_and_a_new_one_resumes() {
    let echo = Reply::html(format!("<h1>{TOKEN}</h1>")).header("X-Echo", TOKEN);
    let refusal = Reply::json(format!("{{\"Message\": [\"bad {TOKEN}\"]}}")).status(400);
    let shop = Shop::new(Sandbox::builder().page(url(0), echo).fault(url(1), refusal));
    let with_token = format!("{}?t={TOKEN}", url(2));
    let input = format!("url,{TOKEN}\n{},{TOKEN}\n{},\n{with_token},\n", url(0), url(1));
    shop.run(&input);
    assert!(shop.sandbox.books().charges.contains_key(&with_token));
    assert!(!String::from_utf8_lossy(&fs::read(shop.store()).unwrap()).contains(TOKEN));
    let page = records(&shop.export().with_pages()).remove(0).page.unwrap();
    assert_eq!((&*page.text(), page.header("x-echo").as_deref()), ("<h1>***</h1>", Some("***")));

    let client = shop.client(|it| it.token("another-token-0123"));
    let prepared = shop.batch(&client).prepare_items([url(0)], shop.store()).unwrap();
    assert_eq!(prepared.requests(), 0);
}

/// If this fails, every existing store would pay for its pages again.
#[test]
fn keys_never_change() {
    let shop = Shop::new(Sandbox::builder());
    let client = shop.client(|it| it);
    let scrape = Scrape::new("https://a.example/")
        .geo_code("us")
        .header("B", "2")
        .header("a", "1")
        .data("x");
    drop(shop.batch(&client).prepare_items([scrape], shop.store()).unwrap());
    let db = Connection::open(shop.store()).unwrap();
    let key: String =
        db.query_row("SELECT lower(hex(key)) FROM targets", [], |row| row.get(0)).unwrap();
    assert_eq!(key, "83ab65bd6b2e75f6063d1fb5931667a69834a53a52113a41");
}

#[test]
fn every_attempt_is_marked_on_the_disk_before_it_arrives() {
    let (store, unmarked) = (Arc::new(OnceLock::<PathBuf>::new()), Arc::new(AtomicUsize::new(0)));
    let (path, count) = (store.clone(), unmarked.clone());
    let look = move |url: &str| {
        let db = Connection::open(path.get()?).unwrap();
        let mut marked =
            db.prepare("SELECT 1 FROM marks JOIN targets ON id = target WHERE url = ?");
        count.fetch_add(usize::from(!marked.as_mut().unwrap().exists([url]).unwrap()), SeqCst);
        None
    };
    let gateway = Sandbox::builder().slots(30).faults(look).fault_every(4, Reply::new(502));
    let shop = Shop::new(gateway);
    store.set(shop.store()).unwrap();
    let client = shop.client(|it| it.retries(20).backoff(Duration::from_millis(1)));
    assert!(shop.finish(shop.batch(&client), &urls(0..400)).is_complete());
    assert_eq!(unmarked.load(SeqCst), 0);
}
