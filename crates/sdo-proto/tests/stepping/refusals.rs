//! What a refusal's error says, and how long the pause after it is.

use std::time::Duration;

use sdo_proto::machine::{Step, Tick, Time};
use sdo_proto::{ApiKind, Direct, Error, ErrorKind, SansIo, Scrape, Settings};

use crate::{URL, client, done, reply, sent};

fn refusal(status: u16, headers: &[(&str, &str)], body: &str) -> Error {
    client(Settings::new()).page(&Scrape::new(URL), reply(status, headers, body)).unwrap_err()
}

#[test]
fn the_gateways_words_are_kept_without_the_token() {
    let table = [
        (r#"{"Message":["a","","secret-token"],"ErrorCode":7}"#, Some("a; ***"), Some("7")),
        (r#"{"Message":[],"message":"b","ErrorType":"T"}"#, Some("b"), Some("T")),
        (r#"{"error":"invalid_zipcode","message":"c"}"#, Some("c"), Some("invalid_zipcode")),
        (r#"{"error":"d"}"#, Some("d"), None),
        ("secret-token", None, None),
    ];
    for (body, message, code) in table {
        let error = refusal(400, &[], body);
        assert_eq!((error.message(), error.code()), (message, code));
        assert_eq!(error.body(), Some(body.replace("secret-token", "***").as_str()));
    }
    assert!(refusal(510, &[], "").to_string().contains("hang up"));
}

#[test]
fn the_job_api_has_an_envelope_of_its_own() {
    let attempt = sent(client(Settings::new()).jobs().me());
    let error = done(attempt.reply(reply(400, &[], r#"{"Error":"a","message":"b","Code":7}"#)))
        .unwrap_err();
    assert_eq!((error.message(), error.code()), (Some("a"), Some("7")));
}

#[test]
fn the_balance_is_read_only_from_a_429() {
    let balance =
        |status| refusal(status, &[("scrape.do-remaining-credits", "-3")], "").remaining_credits();
    assert_eq!((balance(429), balance(401)), (Some(-3), None));
}

#[test]
fn jitter_adds_up_to_a_tenth_of_a_second() {
    let pause = |random| {
        let call = sent(client(Settings::new()).scrape(URL)).reply(reply(502, &[], ""));
        let Step::Wait(Some(until), _) = call.step(&Tick::new(Time::EPOCH, random)) else {
            panic!("the call did not pause");
        };
        until.since(Time::EPOCH)
    };
    assert_eq!([0, 100_000].map(pause), [500, 600].map(Duration::from_millis));
    assert!(pause(u128::MAX) <= Duration::from_millis(600));
}

#[test]
fn a_direct_fetch_follows_ten_redirects_and_no_more() {
    let client = Direct::new(SansIo, Settings::new()).unwrap();
    let redirected = |hops| {
        (0..hops).fold(client.scrape(URL), |call, _| {
            sent(call).reply(reply(307, &[("location", "/")], ""))
        })
    };
    let error = done(sent(redirected(10)).reply(reply(404, &[], "gone"))).unwrap_err();
    assert_eq!((error.kind(), error.body()), (ErrorKind::Api(ApiKind::Status), Some("gone")));

    let error = done(redirected(11)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Api(ApiKind::TooManyRedirects));
    assert_eq!(error.status().map(u16::from), Some(307));
}

#[test]
fn the_smallest_backoff_still_doubles_up_to_the_cap() {
    let settings = Settings::new().retries(100).backoff(Duration::from_nanos(1));
    let (mut call, mut now) = (Direct::new(SansIo, settings).unwrap().scrape(URL), Time::EPOCH);
    let mut pauses = Vec::new();
    loop {
        call = match call.step(&Tick::new(now, 0)) {
            Step::Send(.., attempt) => attempt.reply(reply(503, &[], "")),
            Step::Wait(until, call) => {
                pauses.push(until.unwrap().since(now).as_nanos());
                now = until.unwrap();
                call
            }
            Step::Done(_) => break,
        };
    }
    assert_eq!(pauses, Vec::from_iter((0..100).map(|retry| 30_000_000_000.min(1 << retry))));
}
