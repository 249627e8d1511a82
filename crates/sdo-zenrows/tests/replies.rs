//! What a reply is read to say.

use sdo_proto::http::Response;
use sdo_proto::machine::{Step, Tick, Time};
use sdo_proto::{ApiKind, Billing, Client, ErrorKind, Page, Result, SansIo, Settings};
use sdo_zenrows::{Scrape, ZenRows, ZenRowsPage};

type Headers<'a> = &'a [(&'a str, &'a str)];

const PROBLEM: (&str, &str) = ("content-type", "Application/Problem+JSON; charset=utf-8");

fn client() -> ZenRows<SansIo> {
    ZenRows::new(SansIo, Settings::new().token("secret-key")).unwrap()
}

fn plain() -> Scrape {
    Scrape::new("https://a.example")
}

fn page(scrape: &Scrape, status: u16, headers: Headers<'_>, body: &str) -> Page {
    let reply = Response::builder().status(status);
    let reply = headers.iter().fold(reply, |reply, &(name, value)| reply.header(name, value));
    client().page(scrape, reply.body(body).unwrap()).unwrap()
}

fn fetched(status: u16, body: &str) -> Result<Page> {
    let tick = Tick::new(Time::EPOCH, 0);
    let Step::Send(.., attempt) = client().fetch("https://a.example").step(&tick) else {
        panic!("nothing was sent");
    };
    let reply = Response::builder().status(status).header(PROBLEM.0, PROBLEM.1).body(body);
    let Step::Done(outcome) = attempt.reply(reply.unwrap()).step(&tick) else {
        panic!("the call goes on");
    };
    outcome
}

#[test]
fn any_sign_of_a_charge_makes_a_reply_billed() {
    let allowing = plain().allowed_status_codes([429]);
    let replaced = allowing.clone().param("allowed_status_codes", "403, 500");
    let table: [(&Scrape, u16, Headers<'_>, Billing); _] = [
        (&plain(), 299, &[], Billing::Yes(0)),
        (&plain(), 302, &[], Billing::No),
        (&plain(), 410, &[PROBLEM, ("x-request-credits", "0")], Billing::Yes(0)),
        (&plain(), 500, &[("x-request-credits", "25")], Billing::Yes(25)),
        (&plain(), 500, &[("x-request-credits", "0.5")], Billing::Yes(0)),
        (&plain(), 500, &[("x-request-cost", "0"), ("x-request-cost", "1e-3")], Billing::Yes(0)),
        (&plain(), 500, &[("x-request-credits", "0"), ("x-request-cost", "0.0")], Billing::No),
        (&plain(), 500, &[("x-request-credits", "-1"), ("x-request-cost", "free")], Billing::No),
        (&plain().original_status(), 403, &[], Billing::No),
        (&allowing, 429, &[], Billing::Yes(0)),
        (&allowing, 429, &[PROBLEM], Billing::No),
        (&replaced, 429, &[], Billing::No),
        (&replaced, 500, &[], Billing::Yes(0)),
    ];
    for (scrape, status, headers, billing) in table {
        assert_eq!(page(scrape, status, headers, "").billing(), billing, "{status} {headers:?}");
    }
}

#[test]
fn a_problem_needs_an_error_status_its_type_and_an_object() {
    let problem = |status, headers, body| page(&plain(), status, headers, body).problem();
    assert_eq!(problem(399, &[PROBLEM], "{}"), None);
    assert_eq!(problem(400, &[], "{}"), None);
    assert_eq!(problem(400, &[PROBLEM], "[]"), None);
    assert_eq!(problem(400, &[PROBLEM], "{"), None);
    let found =
        problem(400, &[PROBLEM], r#"{"code":7,"title":"t","status":"400","type":"l"}"#).unwrap();
    assert_eq!((found.code, found.status), (None, None));
    assert_eq!((found.title.as_deref(), found.link.as_deref()), (Some("t"), Some("l")));
    let echo = problem(401, &[PROBLEM], r#"{"detail":"secret-key is unknown"}"#).unwrap();
    assert_eq!(echo.detail.as_deref(), Some("*** is unknown"));
}

#[test]
fn target_headers_lose_either_prefix() {
    let headers = [
        ("zr-etag", "1"),
        ("z-set-cookie", "a"),
        ("z-set-cookie", "b"),
        ("zr-final-url", "u"),
        ("zr-cookies", "c"),
        ("zone", "z"),
    ];
    let target = page(&plain(), 200, &headers, "").target_headers();
    let target: Vec<_> =
        target.iter().map(|(name, value)| (name.as_str(), value.to_str().unwrap())).collect();
    assert_eq!(target, [("etag", "1"), ("set-cookie", "a"), ("set-cookie", "b")]);
}

#[test]
fn a_free_error_page_stands_for_a_refusal() {
    let table = [
        (400, "REQS004", ApiKind::Validation, false),
        (401, "AUTH003", ApiKind::Auth, false),
        (400, "REQS002", ApiKind::Gateway, false),
        (401, "RESP001", ApiKind::Gateway, false),
        (402, "AUTH004", ApiKind::InsufficientCredits, false),
        (402, "AUTH005", ApiKind::Auth, false),
        (402, "AUTH010", ApiKind::Validation, false),
        (403, "AUTH009", ApiKind::Auth, false),
        (403, "BLK0001", ApiKind::Auth, false),
        (403, "REQS007", ApiKind::Validation, false),
        (413, "RESP005", ApiKind::Validation, false),
        (422, "RESP001", ApiKind::Gateway, true),
        (429, "AUTH006", ApiKind::Concurrency, true),
        (429, "AUTH008", ApiKind::Concurrency, true),
        (429, "RESP001", ApiKind::Gateway, true),
        (503, "RESP009", ApiKind::Concurrency, true),
        (504, "CTX0002", ApiKind::Gateway, false),
    ];
    for (status, code, kind, retryable) in table {
        let body = format!(r#"{{"code":"{code}","title":"No","detail":"secret-key"}}"#);
        let error = fetched(status, &body).unwrap_err();
        assert_eq!(
            (error.kind(), error.is_retryable()),
            (ErrorKind::Api(kind), retryable),
            "{status}"
        );
        assert_eq!((error.code(), error.message()), (Some(code), Some("No: ***")));
    }
    for status in [200, 302, 404] {
        assert_eq!(fetched(status, "{}").unwrap().status(), status);
    }
}

#[test]
fn only_a_429_lowers_the_concurrency() {
    for (status, limit) in [(429, Some(1)), (500, None), (200, None)] {
        let client = client();
        let Step::Send(.., attempt) = client.scrape(plain()).step(&Tick::new(Time::EPOCH, 0))
        else {
            panic!("nothing was sent");
        };
        drop(attempt.reply(Response::builder().status(status).body("").unwrap()));
        assert_eq!(client.limiter().concurrency(), limit, "{status}");
    }
}
