use sdo_mock::{Reply, TOKEN};
use serde_json::json;

use crate::user::{Gateway, URL, User, pairs, query, words};

const KEY: &str = "zenrows-key-0123456789";

fn zenrows_user(gateway: &Gateway) -> User {
    gateway.user().with("ZENROWS_BASE_URL", &gateway.url()).with("ZENROWS_API_KEY", KEY)
}

#[test]
fn flags_are_translated_for_zenrows() {
    let gateway = Gateway::answering(Reply::text("ok").cost(25));
    let flags = "--render --super --geo-code de --session-id 7 --custom-wait 9 --wait-selector h1 \
                 --full-screenshot --output markdown --return-json --transparent-response \
                 --set-cookies a=1 --data-json [1] --param autoparse=true";
    let ran = zenrows_user(&gateway).run(&words(&format!("scrape {URL} --via zenrows {flags}")));
    assert_eq!(ran.exits(0).says("status=200 cost=25").out, "ok");
    let wire = "js_render=true premium_proxy=true proxy_country=de session_id=7 wait=9 wait_for=h1 \
                screenshot=true screenshot_fullpage=true response_type=markdown json_response=true \
                original_status=true custom_headers=true autoparse=true";
    let request = gateway.request();
    assert_eq!(query(&request), pairs(&format!("apikey={KEY} url={URL} {wire}")));
    assert_eq!((request.method().as_str(), &request.body()[..]), ("POST", &b"[1]"[..]));
    assert_eq!(
        ["cookie", "content-type"].map(|name| &request.headers()[name]),
        ["a=1", "application/json"]
    );
}

#[test]
fn a_flag_without_a_counterpart_is_refused_by_name() {
    let gateway = Gateway::answering(Reply::text("ok"));
    for (flags, cause) in [
        ("zenrows --zip-code 1", "--zip-code has no counterpart"),
        ("zenrows --block-resources=false", "--block-resources has no counterpart"),
        ("zenrows --geo-code de", "--geo-code needs --super"),
        ("direct --render", "--render has no counterpart"),
        ("direct --super", "--super has no counterpart"),
        ("direct --param a=1", "--param has no counterpart"),
        ("direct --data-json 1", "--data-json has no counterpart"),
        ("direct --save-screenshot a.png", "--save-screenshot has no counterpart"),
    ] {
        let command = format!("scrape {} --via {flags}", gateway.url());
        zenrows_user(&gateway).run(&words(&command)).exits(2).says(cause);
    }
    assert!(gateway.requests().is_empty());
}

#[test]
fn a_credential_goes_only_to_its_own_service() {
    let gateway = Gateway::answering(Reply::text("ok"));
    let user = zenrows_user(&gateway);
    user.run(&["scrape", URL, "--via", "zenrows", "--token", TOKEN]).exits(3).says("Scrape.do");
    user.run(&["scrape", URL, "--token", KEY]).exits(3).says("ZenRows");
    let keyless = zenrows_user(&gateway).with("ZENROWS_API_KEY", "");
    keyless.run(&["scrape", URL, "--via", "zenrows"]).exits(3).says("ZENROWS_API_KEY");
    assert!(gateway.requests().is_empty());

    user.run(&["scrape", &gateway.url(), "--via", "direct", "--token", TOKEN, "-H", "A: b"])
        .exits(0);
    let request = gateway.request();
    let mut names: Vec<_> = request.headers().keys().map(|name| name.as_str()).collect();
    names.sort();
    assert_eq!(names, ["a", "accept", "accept-encoding", "host", "user-agent"]);
    assert_eq!(request.uri().query(), None);
}

#[test]
fn zenrows_own_refusals_are_failures_and_a_billed_404_is_a_page() {
    for (status, code, exit) in [(402, "AUTH004", 3), (422, "RESP001", 1), (404, "RESP002", 0)] {
        let body = json!({ "code": code, "title": "Not this time" }).to_string();
        let reply =
            Reply::new(status).header("Content-Type", "application/problem+json").body(body);
        let ran =
            zenrows_user(&Gateway::answering(reply)).run(&["scrape", URL, "--via", "zenrows"]);
        let ran = ran.exits(exit);
        assert!(if exit == 0 { ran.out } else { ran.err }.contains("Not this time"));
    }
}

#[test]
fn the_sandbox_stands_in_for_every_service() {
    let pages = ["scrapedo", "zenrows", "direct"].map(|via| {
        User::new().run(&["scrape", URL, "--sandbox", "--via", via]).exits(0).says("sandbox").out
    });
    assert!(pages[0].contains("<html") && pages.iter().all(|page| *page == pages[0]));
}
