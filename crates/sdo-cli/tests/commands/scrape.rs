use std::fs;

use sdo_mock::{Reply, TOKEN};
use serde_json::json;

use crate::user::{Gateway, URL, User, pairs, query, words};

#[test]
fn the_body_goes_to_stdout_unconverted_and_one_line_to_stderr() {
    let latin1 =
        Reply::new(404).header("Content-Type", "text/html; charset=latin1").body(*b"caf\xe9");
    let moved = latin1.header("Scrape.do-Target-Redirected-Location", "/new");
    let gateway = Gateway::answering(moved.cost(5).gzip());
    let ran = gateway.user().run(&["scrape", URL]).exits(0);
    assert_eq!(ran.bytes, b"caf\xe9");
    assert_eq!(ran.err, format!("status=404 cost=5 url={URL} location=/new\n"));
    let agent = concat!("sdo-cli/", env!("CARGO_PKG_VERSION"));
    assert_eq!(gateway.request().headers()["user-agent"], agent);
}

#[test]
fn every_flag_reaches_the_wire() {
    let gateway = Gateway::answering(Reply::text("ok"));
    for (flags, wire) in [
        (
            "--render --return-json --screenshot --show-frames --show-websocket-requests --width 800 \
             --height 600 --custom-wait 10 --wait-selector h1 --wait-until load --block-resources \
             --play-with-browser [{\"Action\":\"Wait\"}] --custom-headers",
            "render=true returnJSON=true screenShot=true showFrames=true showWebsocketRequests=true \
             width=800 height=600 customWait=10 waitSelector=h1 waitUntil=load blockResources=true \
             playWithBrowser=[{\"Action\":\"Wait\"}] customHeaders=true",
        ),
        (
            "--super --geo-code us --zip-code 10001 --session-id 007 --timeout 9000 --retry-timeout \
             6000 --disable-retry --device mobile --output markdown --pure-cookies \
             --disable-redirection --transparent-response --set-cookies a=1",
            "super=true geoCode=us zipcode=10001 sessionId=007 timeout=9000 retryTimeout=6000 \
             disableRetry=true device=mobile output=markdown pureCookies=true \
             disableRedirection=true transparentResponse=true setCookies=a=1",
        ),
        (
            "--render-mode true --return-json --full-screenshot --super --regional-geo-code europe \
             --extra-headers",
            "render=true returnJSON=true fullScreenShot=true super=true regionalGeoCode=europe \
             extraHeaders=true",
        ),
        (
            "--render --return-json --particular-screenshot h1 --forward-headers",
            "render=true returnJSON=true particularScreenShot=h1 forwardHeaders=true",
        ),
    ] {
        gateway.user().run(&words(&format!("scrape {URL} {flags}"))).exits(0);
        assert_eq!(query(&gateway.request()), pairs(&format!("token={TOKEN} url={URL} {wire}")));
    }
}

#[test]
fn a_json_body_is_canonical_and_unsent_headers_draw_a_notice() {
    let gateway = Gateway::answering(Reply::text("ok"));
    let body = r#"{"b": 123456789012345678901234567890, "a": "<é>"}"#;
    let arguments = ["scrape", URL, "--method", "put", "--data-json", body, "-H", " X-A : b:c "];
    gateway.user().run(&arguments).exits(0).says("will not see your headers");
    let request = gateway.request();
    assert_eq!(request.body(), r#"{"a":"<é>","b":123456789012345678901234567890}"#.as_bytes());
    assert_eq!(
        (request.method().as_str(), request.headers()["x-a"].as_bytes()),
        ("PUT", &b"b:c"[..])
    );
}

#[test]
fn each_failure_has_its_exit_code_and_number_of_attempts() {
    let refusal = |status| {
        Reply::json(json!({ "Message": [format!("bad\u{1b}[2J\u{9b} {TOKEN}")] })).status(status)
    };
    for (reply, flags, code, attempts, words_said) in [
        (refusal(400), "", 1, 1, r"sdo: bad\x1b[2J\u009b *** (status=400, kind=validation)"),
        (refusal(401), "", 3, 1, "kind=auth"),
        (refusal(502), "--retries 0", 1, 1, "status=502"),
        (refusal(502), "--retries 1 --verbose", 1, 2, "attempt=2 status=502"),
        (Reply::drop(), "", 1, 1, "may have been billed"),
        (Reply::stall(), "--client-timeout 0.5", 1, 1, "timed out"),
        (Reply::text("four").cost(1), "--max-response-bytes 3", 1, 1, "--max-response-bytes"),
    ] {
        let gateway = Gateway::answering(reply);
        let ran = gateway.user().run(&words(&format!("scrape {URL} {flags}")));
        assert_eq!(ran.exits(code).says(words_said).out, "");
        assert_eq!(gateway.requests().len(), attempts, "{words_said}");
    }
    User::new().run(&["scrape", URL, "--device", "fridge"]).exits(3).says("sdo auth login");
}

#[test]
fn a_body_loses_only_the_token() {
    let gateway = Gateway::answering(Reply::text(format!("token=other {TOKEN}")));
    let user = gateway.user();
    assert_eq!(user.run(&["scrape", URL]).exits(0).out, "token=other ***");
    assert_eq!(user.run(&["scrape", URL, "--output-file", "page"]).exits(0).out, "");
    assert_eq!(fs::read_to_string(user.path("page")).unwrap(), "token=other ***");
    user.run(&["scrape", "https://ann:hunter2@e.com/"]).exits(0).says("url=https://ann:***@e.com/");
}

#[test]
fn an_unwritable_file_is_found_before_paying() {
    let gateway = Gateway::answering(Reply::text("ok"));
    for flags in ["--output-file no/folder", "--output-file .", "--save-screenshot no/folder"] {
        gateway.user().run(&words(&format!("scrape {URL} {flags}"))).exits(1).says("cannot write");
    }
    assert!(gateway.requests().is_empty());
}

#[test]
fn a_paid_page_that_cannot_be_delivered_is_saved() {
    let gateway = Gateway::answering(Reply::html("no envelope").cost(5));
    let user = gateway.user();
    let ran = user.run(&["scrape", URL, "--save-screenshot", "shot.png"]).exits(1);
    let (_, saved) = ran.err.split_once("saved in ").unwrap();
    assert_eq!(fs::read_to_string(saved.trim()).unwrap(), "no envelope");
}

#[test]
fn fields_are_selected_also_from_inside_an_envelope() {
    let html = "<h1> Kettle </h1><a rel=next href=/2>more</a>";
    let select = "--select title=h1 --select next=a[rel=next]@href --select none=.price";
    for (reply, flags) in
        [(Reply::html(html), ""), (Reply::json(json!({ "content": html })), "--return-json")]
    {
        let ran =
            Gateway::answering(reply).user().run(&words(&format!("scrape {URL} {select} {flags}")));
        assert_eq!(
            ran.exits(0).out,
            "{\n  \"next\": \"/2\",\n  \"none\": null,\n  \"title\": \"Kettle\"\n}\n"
        );
    }
}

#[test]
fn the_sandbox_needs_nothing_and_never_uses_the_real_gateway() {
    let gateway = Gateway::answering(Reply::text("real"));
    for user in [User::new(), gateway.user()] {
        let ran = user.run(&["--sandbox", "scrape", URL, "--save-screenshot", "shot.png"]);
        assert!(ran.exits(0).says("sandbox").says("cost=5").out.contains("<html"));
        assert!(fs::read(user.path("shot.png")).unwrap().starts_with(b"\x89PNG"));
    }
    assert!(gateway.requests().is_empty());
}

#[test]
fn a_plugins_json_is_sorted_and_exact_and_other_bodies_are_untouched() {
    let gateway =
        Gateway::answering(Reply::json(r#"{"id":12345678901234567890123,"a":"<b>"}"#).cost(10));
    let ran = gateway.user().run(&words("plugin google/search --param q=a --param q=b")).exits(0);
    assert_eq!(ran.out, "{\n  \"a\": \"<b>\",\n  \"id\": 12345678901234567890123\n}\n");
    assert_eq!(ran.err, "status=200 cost=10\n");
    assert_eq!(query(&gateway.request()), pairs(&format!("token={TOKEN} q=a q=b")));
    gateway.user().run(&words("plugin google/search --param token=x")).exits(2);

    let broken = Gateway::answering(Reply::json("{broken"));
    assert_eq!(broken.user().run(&["plugin", "amazon/pdp"]).exits(0).out, "{broken");
}

#[test]
fn usage_and_account_have_the_vendors_keys() {
    let keys = |command| {
        let shown = User::new().run(&[command, "--sandbox"]).exits(0).json();
        shown.as_object().unwrap().keys().cloned().collect::<Vec<_>>().join(" ")
    };
    let usage = "ConcurrentRequest IsActive MaxMonthlyRequest RemainingConcurrentRequest RemainingMonthlyRequest";
    assert_eq!(keys("usage"), usage);
    assert_eq!(keys("account"), "ActiveJobs AvailableCredits FreeConcurrency TotalConcurrency");
}
