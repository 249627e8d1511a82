//! A store that is moved, parted from its log or deleted.

use std::fs;
use std::path::{Path, PathBuf};

use sdo_batch::{Batch, Error, Export, Input};
use sdo_mock::{Reply, Sandbox};
use sdo_ureq::Scrape;

use crate::common::{Shop, records, url, urls};

fn log_of(store: &Path) -> PathBuf {
    store.with_extension("db-wal")
}

/// Leaves `crashed.db` and its log as a crash after the last page would.
fn crashed(shop: &Shop) -> PathBuf {
    let copy = shop.store().with_file_name("crashed.db");
    let prepared = Batch::on(shop.engine()).prepare_items((0..5).map(url), shop.store()).unwrap();
    let at_the_end = |progress: &sdo_batch::Progress| {
        if progress.requests.done == 5 {
            fs::copy(shop.store(), &copy).unwrap();
            fs::copy(log_of(&shop.store()), log_of(&copy)).unwrap();
        }
    };
    prepared.run_with(at_the_end).unwrap();
    copy
}

#[test]
fn a_store_without_its_log_is_refused_until_it_is_back_or_given_up() {
    let shop = Shop::new(Sandbox::builder());
    let (old, moved) = (crashed(&shop), shop.store().with_file_name("moved.db"));
    let prepare = |batch: Batch, store| batch.prepare(Input::new(urls(0..5).as_bytes()), store);
    fs::rename(&old, &moved).unwrap();
    assert!(matches!(Export::open(&moved), Err(Error::Parted(_))));
    assert!(matches!(prepare(Batch::on(shop.engine()), &moved), Err(Error::Parted(_))));
    assert!(matches!(prepare(Batch::on(shop.engine()), &old), Err(Error::OrphanedLog(_))));

    let lost = shop.store().with_file_name("lost.db");
    fs::copy(&moved, &lost).unwrap();
    fs::rename(log_of(&old), log_of(&moved)).unwrap();
    // The first reader folds the log in, and the store is still whole.
    assert_eq!(records(&Export::open(&moved).unwrap()).len(), 5);
    assert_eq!(prepare(Batch::on(shop.engine()), &moved).unwrap().requests(), 0);

    drop(prepare(Batch::on(shop.engine()).resend_uncertain(true), &lost).unwrap());
    assert_eq!(prepare(Batch::on(shop.engine()), &lost).unwrap().run().unwrap().rows.uncertain, 5);
}

#[cfg(unix)]
#[test]
fn a_deleted_store_stops_the_spending_and_is_copied_out_whole() {
    let shop = Shop::new(Sandbox::builder().slots(4));
    let prepared = Batch::on(shop.engine()).prepare_items((0..500).map(url), shop.store()).unwrap();
    let delete = |progress: &sdo_batch::Progress| {
        if progress.requests.done >= 20 {
            let _ = fs::remove_file(shop.store());
        }
    };
    let halt = prepared.run_with(delete).unwrap().halt;
    let Some(sdo_batch::Halt::Local { cause: Error::Gone(_), rescued: Some(folder), .. }) = halt
    else {
        panic!("{halt:?}")
    };
    let rows = records(&Export::open(folder.join("run.db")).unwrap().with_pages());
    fs::remove_dir_all(folder).unwrap();
    assert_eq!(rows.iter().filter(|row| row.page.is_some()).count() as u64, shop.spent());
    assert!(shop.spent() < 50);
}

#[test]
fn only_the_owner_can_read_a_store_and_it_holds_no_echoed_cookie() {
    let secret = "5f1e2d3c4b5a69788796";
    let echo = Reply::html(format!("<p>{secret} in english"))
        .header("Scrape.do-Cookies", "id=renewed; lang=english; own=1");
    let shop = Shop::new(Sandbox::builder().page(url(0), echo));
    let options = Scrape::default().set_cookies(format!("id={secret}; lang=english"));
    shop.finish(Batch::on(shop.engine()).options(options), &urls([0]));
    let page = records(&shop.export().with_pages()).remove(0).page.unwrap();
    assert_eq!(
        (&*page.text(), page.cookies().as_deref()),
        ("<p>*** in english", Some("id=***; lang=***; own=1"))
    );
    assert!(!String::from_utf8_lossy(&fs::read(shop.store()).unwrap()).contains(secret));
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&fs::metadata(shop.store()).unwrap()) & 0o777,
        0o600
    );
}
