//! The rules that need more than one origin or caller, which a wire case cannot have.

use std::time::Duration;

use crate::machine::{Call, Step, Tick, Time};
use crate::{Direct, ErrorKind, Fetch, Page, Request, SansIo, Settings};

const CREDENTIALS: [&str; 4] = ["authorization", "proxy-authorization", "cookie", "cookie2"];

fn at(seconds: u64) -> Time {
    Time::EPOCH + Duration::from_secs(seconds)
}

fn reply(status: u16, name: &str, value: &str) -> http::Response<&'static str> {
    http::Response::builder().status(status).header(name, value).body("").unwrap()
}

/// The requests that these statuses and locations lead to.
fn requests(fetch: Fetch, replies: &[(u16, &str)]) -> Vec<Request> {
    let client = Direct::new(SansIo, Settings::new().backoff(Duration::ZERO)).unwrap();
    let (mut call, mut requests) = (client.scrape(fetch), Vec::new());
    for &(status, location) in replies {
        let Step::Send(request, _, attempt) = call.step(&Tick::new(at(0), 0)) else {
            panic!("no request for the {status}");
        };
        requests.push(request);
        call = attempt.reply(reply(status, "location", location));
    }
    requests
}

/// How many credentials each request holds.
fn credentials_sent(replies: &[(u16, &str)]) -> Vec<usize> {
    let fetch = Fetch::new("https://shop.example/").header("x-mine", "1");
    let fetch = CREDENTIALS.iter().fold(fetch, |fetch, name| fetch.header(*name, "secret"));
    let count = |request: &Request| {
        assert_eq!(request.headers()["x-mine"], "1");
        CREDENTIALS.iter().filter(|name| request.headers().contains_key(**name)).count()
    };
    requests(fetch, replies).iter().map(count).collect()
}

fn waiting(call: Call<Page>, now: Time) -> (Option<Time>, Call<Page>) {
    match call.step(&Tick::new(now, 0)) {
        Step::Wait(until, call) => (until, call),
        step => panic!("expected a wait, got {step:?}"),
    }
}

fn answered(call: Call<Page>, now: Time, response: http::Response<&str>) -> Call<Page> {
    match call.step(&Tick::new(now, 0)) {
        Step::Send(_, _, attempt) => attempt.reply(response),
        step => panic!("expected a request, got {step:?}"),
    }
}

fn polite() -> Direct<SansIo> {
    Direct::new(SansIo, Settings::new().min_interval(Duration::from_secs(10))).unwrap()
}

#[test]
fn credentials_stay_with_their_origin() {
    for other in ["http://shop.example/", "//www.shop.example/", "https://shop.example:8443/"] {
        let replies = [(302, other), (302, "https://shop.example/back"), (200, "")];
        assert_eq!(credentials_sent(&replies), [4, 0, 0], "{other}");
    }
    assert_eq!(credentials_sent(&[(302, "HTTPS://SHOP.example:443/in"), (200, "")]), [4, 4]);
}

#[test]
fn a_retry_has_the_credentials_again() {
    assert_eq!(credentials_sent(&[(302, "//cdn.example/"), (503, ""), (200, "")]), [4, 0, 4]);
}

#[test]
fn a_password_in_the_url_becomes_a_credential() {
    let fetch = Fetch::new("https://me:p%40ss@shop.example/");
    let sent = requests(fetch, &[(302, "//cdn.example/"), (200, "")]);
    assert_eq!(sent[0].uri(), "https://shop.example/");
    assert_eq!(sent[0].headers()["authorization"], "Basic bWU6cEBzcw==");
    assert!(!sent[1].headers().contains_key("authorization"));
}

#[test]
fn clones_and_hosts_share_one_schedule_and_idle_time_earns_no_burst() {
    let (client, ok) = (polite(), || reply(200, "x", ""));
    drop(answered(client.scrape("https://a.example/"), at(0), ok()));
    let (until, second) = waiting(client.clone().scrape("https://b.example/"), at(3));
    assert_eq!(until, Some(at(10)));
    drop(answered(second, at(100), ok()));
    assert_eq!(waiting(client.scrape("https://c.example/"), at(100)).0, Some(at(110)));
}

#[test]
fn a_pause_before_a_retry_holds_up_nobody() {
    let client = polite();
    let first =
        answered(client.scrape("https://a.example/"), at(0), reply(429, "retry-after", "15"));
    let (until, first) = waiting(first, at(0));
    assert_eq!(until, Some(at(15)));
    drop(answered(client.scrape("https://b.example/"), at(10), reply(200, "x", "")));
    assert_eq!(waiting(first, at(15)).0, Some(at(20)));
}

#[test]
fn a_cancelled_call_gives_up_its_place() {
    let client = polite();
    drop(answered(client.scrape("https://a.example/"), at(0), reply(200, "x", "")));
    let (_, second) = waiting(client.scrape("https://b.example/"), at(1));
    let (_, third) = waiting(client.scrape("https://c.example/"), at(2));
    assert_eq!(second.cancel(&Tick::new(at(3), 0)).unwrap_err().kind(), ErrorKind::Cancelled);
    assert_eq!(waiting(third, at(3)).0, Some(at(10)));
}

#[test]
fn a_cookie_goes_back_only_to_its_own_origin_and_only_within_the_attempt() {
    let hops = [
        (302, "/a", "step=1; Path=/a; HttpOnly", "mine=1; step=0"),
        (302, "https://login.example/", "gone=1", "mine=1; step=1"),
        (302, "https://shop.example/b", "login=1; Domain=shop.example", ""),
        (302, "/c", "gone=; Expires=Thu, 01-Jan-1970 00:00:01 GMT", "step=1; gone=1"),
        (302, "/d", "step=2; Max-Age=0", "step=1"),
        (302, "/e", "last=1; Max-Age=9; Expires=Thu, 01 Jan 1970 00:00:01 GMT", ""),
        (503, "", "late=1", "last=1"),
        (200, "", "", "mine=1; step=0"),
    ];
    let client = Direct::new(SansIo, Settings::new().backoff(Duration::ZERO)).unwrap();
    let mut call =
        client.scrape(Fetch::new("https://shop.example/").header("Cookie", "mine=1; step=0"));
    for (status, location, set_cookie, expected) in hops {
        let Step::Send(request, _, attempt) = call.step(&Tick::new(at(0), 0)) else {
            panic!("no request for the {status}");
        };
        let sent = request.headers().get("cookie").map_or("", |value| value.to_str().unwrap());
        assert_eq!(sent, expected, "to {}", request.uri());
        let mut reply = reply(status, "location", location);
        reply.headers_mut().insert("set-cookie", set_cookie.parse().unwrap());
        call = attempt.reply(reply);
    }
}
