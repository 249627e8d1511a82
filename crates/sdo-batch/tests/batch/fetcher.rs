//! Single pages on demand.

use std::sync::mpsc;

use sdo_batch::{Ask, Fetcher, FetcherSettings, Reuse};
use sdo_mock::{Reply, Sandbox};
use sdo_ureq::{Billing, ErrorKind, Scrape};

use crate::common::{Shop, records, url};

fn open(shop: &Shop, cap: Option<u64>) -> Fetcher {
    Fetcher::open(&shop.engine().max_credits(cap), Some(&shop.store()), FetcherSettings::default())
        .unwrap()
}

#[test]
fn equal_calls_share_one_request_and_the_page_outlives_the_fetcher() {
    let shop = Shop::new(Sandbox::builder());
    let (fetcher, (sender, answers)) = (open(&shop, None), mpsc::channel());
    for sender in std::iter::repeat_n(sender, 20) {
        fetcher.fetch_then(url(0), move |fetched| sender.send(fetched.unwrap()).unwrap());
    }
    let answers: Vec<_> = answers.iter().collect();
    assert_eq!((answers.len(), answers.iter().map(|it| it.credits).sum::<u64>()), (20, 1));
    drop(fetcher);
    let again = open(&shop, None).fetch(url(0)).unwrap();
    assert!(again.age.is_some() && again.into_page().unwrap().text().contains("<h1>"));
    assert_eq!((shop.spent(), records(&shop.export()).len()), (1, 1));
}

#[test]
fn a_call_is_fetched_only_if_the_stored_page_will_not_do() {
    let shop = Shop::new(Sandbox::builder());
    let fetcher = open(&shop, Some(9));
    let credits = |scrape: Scrape, reuse| {
        let mut ask = Ask::from(scrape);
        ask.reuse = reuse;
        fetcher.fetch(ask).map(|it| it.credits).map_err(|error| error.kind())
    };
    let plain = || Scrape::new(url(0));
    assert!(credits(plain(), Reuse::Only).is_err());
    assert_eq!(credits(plain(), Reuse::Stored), Ok(1));
    assert_eq!(credits(plain().super_proxy(), Reuse::Stored), Ok(0));
    assert_eq!(credits(plain().geo_code("de"), Reuse::Stored), Ok(1));
    assert_eq!(credits(plain().render(), Reuse::Stored), Ok(5));
    assert_eq!(credits(plain(), Reuse::Fresh), Ok(1));
    assert_eq!(credits(plain(), Reuse::Never), Ok(1));
    assert_eq!(credits(plain(), Reuse::Fresh), Err(ErrorKind::Budget));
    assert_eq!(credits(plain(), Reuse::Only), Ok(0));
}

#[test]
fn a_lost_reply_is_not_sent_again_and_a_free_failure_is() {
    let shop =
        Shop::new(Sandbox::builder().fault(url(0), Reply::drop()).fault(url(1), Reply::new(400)));
    let fetcher = open(&shop, None);
    assert_eq!([0; 2].map(|_| fetcher.fetch(url(0)).unwrap_err().billing()), [Billing::Maybe; 2]);
    assert_eq!([0; 2].map(|_| fetcher.fetch(url(1)).is_ok()), [false, true]);
    assert_eq!(shop.paid_twice(), 0);
}
