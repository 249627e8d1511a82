use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use sdo_gofetch::feeds::{Format, Order, Purchase};
use sdo_gofetch::{GoFetch, Reasons};
use sdo_mock::{Mock, Reply};
use sdo_proto::machine::{Step, Tick, Time};
use sdo_proto::{Billing, ErrorKind, Request, SansIo, Settings};
use serde_json::{Value, json};

use crate::feed;

/// Sells 500 rows for each new key, and answers a known one as the service does.
#[derive(Clone, Default)]
struct Shop(Arc<Mutex<BTreeMap<String, Value>>>);

impl Shop {
    fn answer(&self, request: &Request) -> Reply {
        let Some(key) = request.headers().get("idempotency-key") else {
            return Reply::json(json!({"items": {"new": 500}}));
        };
        let (key, body) = (key.to_str().unwrap(), serde_json::from_slice(request.body()).unwrap());
        if *self.0.lock().unwrap().entry(key.to_owned()).or_insert(Value::clone(&body)) != body {
            return Reply::json(json!({"errors": {"code": "idempotency_key_reused"}})).status(400);
        }
        Reply::json(json!({"export_id": format!("x-{key}"), "billed_amount": "7.5000"})).status(202)
    }

    fn open(&self) -> Mock {
        let shop = self.clone();
        Mock::answering(move |request| shop.answer(request))
    }

    fn sales(&self) -> Vec<String> {
        self.0.lock().unwrap().keys().cloned().collect()
    }
}

#[tokio::test]
async fn each_purchase_gets_a_key_of_its_own() {
    let shop = Shop::default();
    let (blocking, asynchronous) = (feed(shop.open().blocking()), feed(shop.open().asynchronous()));
    let mut keys = BTreeSet::new();
    for _ in 0..50 {
        for bought in [blocking.buy(&Purchase::new()), asynchronous.buy(&Purchase::new()).await] {
            keys.insert(bought.unwrap().order.idempotency_key().to_owned());
        }
    }
    assert_eq!(keys.len(), 100);
    assert!(keys.iter().all(|key| key.len() == 32 && u128::from_str_radix(key, 16).is_ok()));
    assert_eq!(shop.sales(), Vec::from_iter(keys));
}

#[test]
fn a_key_keeps_its_leading_zeros() {
    let feed = GoFetch::new(SansIo, Settings::new().token("a-token")).unwrap().feed("creators");
    let call = feed.prepare(&Purchase::new().expected_items(1));
    let Step::Done(Ok(order)) = call.step(&Tick::new(Time::EPOCH, 0xab)) else { panic!() };
    assert_eq!(order.idempotency_key(), "000000000000000000000000000000ab");
}

#[test]
fn a_generated_key_lasts_through_retries_and_a_stale_quote() {
    let stale = json!({"errors": {"code": "quote_stale"}, "quote": {"items": {"new": 7}}});
    let mock = Mock::new([
        Reply::json(json!({"items": {"new": 5}})),
        Reply::new(503),
        Reply::json(stale).status(409),
        Reply::drop(),
        Reply::json(json!({"export_id": "x"})),
    ]);
    let order = feed(mock.blocking()).buy(&Purchase::new()).unwrap().order;
    assert_eq!((order.expected_items(), mock.unplayed()), (7, 0));
    for post in &mock.requests()[1..] {
        assert_eq!(post.headers()["idempotency-key"], order.idempotency_key());
    }
}

#[test]
fn a_stored_order_is_billed_once_after_a_crash() {
    let shop = Shop::default();
    let order = feed(shop.open().blocking()).prepare(&Purchase::new().format(Format::Csv)).unwrap();
    let stored = serde_json::to_string(&order).unwrap();
    assert!(shop.sales().is_empty());

    // The program dies with its request at the service.
    let dying = GoFetch::from_env(shop.open().blocking()).unwrap().with_driver(SansIo);
    let step = dying.feed("creators").place(&order).step(&Tick::new(Time::EPOCH, 0));
    let Step::Send(request, ..) = step else { panic!("{step:?}") };
    let _unseen = shop.answer(&request);
    assert_eq!(shop.sales().len(), 1);

    let restarted = shop.open();
    let bought = feed(restarted.blocking()).place(&serde_json::from_str(&stored).unwrap()).unwrap();
    assert_eq!(bought.receipt.billed_amount.unwrap().as_str(), "7.5000");
    assert_eq!(shop.sales(), [order.idempotency_key()]);
    assert_eq!(restarted.requests().len(), 1, "a replay takes no new quote");
}

#[test]
fn the_error_of_a_purchase_is_enough_to_replay_it() {
    let shop = Shop::default();
    let behind = shop.clone();
    let losing = Mock::answering(move |request| match behind.answer(request) {
        quote if request.method() == "GET" => quote,
        _receipt => Reply::stall(),
    });
    let error = feed(losing.blocking()).buy(&Purchase::new()).unwrap_err();
    assert_eq!((error.kind(), error.billing()), (ErrorKind::Timeout, Billing::Maybe));
    let order = error.detail::<Order>().unwrap();
    assert!(error.to_string().contains(order.idempotency_key()), "{error}");

    assert_eq!(feed(shop.open().blocking()).place(order).unwrap().order.expected_items(), 500);
    assert_eq!(shop.sales(), [order.idempotency_key()]);
}

#[test]
fn an_order_that_could_buy_again_is_refused() {
    let whole = json!({"version": 1, "slug": "other", "idempotency_key": "k", "expected_items": 5});
    for (key, value) in
        [("version", json!(2)), ("idempotency_key", Value::Null), ("expected_items", Value::Null)]
    {
        let mut damaged = whole.clone();
        damaged[key] = value;
        assert!(serde_json::from_value::<Order>(damaged).is_err(), "{key}");
    }
    let mock = Mock::new([]);
    let error = feed(mock.blocking()).place(&serde_json::from_value(whole).unwrap()).unwrap_err();
    assert_eq!(error.to_string(), r#"the order is for the feed "other", not "creators""#);
    assert!(mock.requests().is_empty());
}

#[test]
fn a_refusal_keeps_all_that_it_says() {
    let refusal = json!({
        "errors": {"code": "quote_stale"},
        "quote": {"items": {"new": 2500}, "amount": "37.5000"},
        "constraints": [{"code": "index_drop", "message": sdo_mock::TOKEN}],
        "supported_formats": ["csv"],
        "details": {"a": 1},
    });
    let mock = Mock::new([Reply::json(refusal).status(409)]);
    let error = feed(mock.blocking()).buy(&Purchase::new().expected_items(10)).unwrap_err();
    assert_eq!(error.billing(), Billing::No);
    assert_eq!(error.detail::<Order>().unwrap().expected_items(), 10);

    let reasons = error.detail::<Reasons>().unwrap();
    let quote = reasons.quote.clone().unwrap();
    assert_eq!((quote.items.new, quote.amount.unwrap().units(4)), (Some(2500), Some(375_000)));
    assert_eq!(
        (&*reasons.constraints[0].code, &*reasons.constraints[0].message),
        ("index_drop", "***")
    );
    assert_eq!(reasons.supported_formats, ["csv"]);
    assert_eq!(reasons.details, Some(json!({"a": 1})));
}

#[test]
fn a_budget_that_cannot_be_kept_is_refused() {
    let error = GoFetch::new(SansIo, Settings::new().token("a-token").max_credits(5)).unwrap_err();
    assert!(error.to_string().starts_with("`max_credits`"), "{error}");
}
