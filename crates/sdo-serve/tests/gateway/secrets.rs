use std::fs;
use std::sync::{Arc, Mutex};

use sdo_mock::{Reply, Sandbox, Server, TOKEN};
use sdo_ureq::{Request, Settings};

use crate::rig::{KEY, Rig, URL, root, scrapedo, v1};

/// A gateway on a service that echoes each request's target and headers, and what that has seen.
fn echoed(status: u16) -> (Server, Rig, Arc<Mutex<String>>) {
    let seen = Arc::new(Mutex::new(String::new()));
    let log = seen.clone();
    let service = Server::start(move |request: Request| {
        let body = String::from_utf8_lossy(request.body());
        let echo = format!("{} {:?} {body}", request.uri(), request.headers());
        log.lock().unwrap().push_str(&echo);
        let reply = Reply::text(echo).status(status).header("X-Echo", request.uri());
        reply.header("Scrape.do-Cookies", "sid=renewed; lang=de").cost((status == 200).into())
    });
    let service = service.unwrap();
    let rig = Rig::new(scrapedo(Settings::new().token(TOKEN).base_url(service.url())));
    (service, rig, seen)
}

#[test]
fn nothing_is_served_without_the_key() {
    let (sandbox, rig) = Rig::on(Sandbox::builder());
    rig.get(&root(URL, ""));
    let requests = sandbox.books().requests;
    for path in ["/", "/info", "/plugin/google/search", "/v1/", "/v1/subscriptions/self/details"] {
        for key in ["", &KEY[1..], &format!("{KEY}0"), TOKEN] {
            let answer = rig.get(&format!("{path}?token={key}&apikey={key}&url={URL}"));
            assert_eq!(answer.status, 401, "{path} {key}");
        }
    }
    assert_eq!(rig.get(&format!("/v1/?url={URL}")).json()["code"], "AUTH001");
    assert_eq!(sandbox.books().requests, requests);
}

#[test]
fn an_echoed_token_is_masked_in_pages_headers_and_errors() {
    let (_service, rig, _) = echoed(200);
    for answer in [rig.get(&root(URL, "")), rig.get(&root(URL, ""))] {
        assert!(
            answer.body.contains("token=***") && answer.header("x-echo").unwrap().contains("***")
        );
    }
    let (_service, rig, _) = echoed(400);
    assert_eq!(rig.get(&v1(URL, "")).status, 400);
}

#[test]
fn the_key_reaches_neither_the_service_nor_the_store() {
    let (_service, mut rig, seen) = echoed(200);
    let headers =
        [&*format!("Referer: http://a/?token={KEY}"), "Content-Type: text/csv", "Lang: de"];
    assert_eq!(rig.call("POST", &root(URL, "&customHeaders=true"), &headers, "a,b").cost(), 1);
    assert_eq!(rig.get(&root(&format!("{URL}?token={KEY}"), "")).status, 400);
    assert_eq!(rig.get(&format!("/plugin/amazon/pdp?token={KEY}&asin={KEY}")).status, 400);
    assert_eq!(rig.call("POST", &root(URL, ""), &[], KEY).status, 400);
    rig.end();
    let seen = seen.lock().unwrap();
    assert!(["text/csv", "\"lang\"", "a,b"].iter().all(|sent| seen.contains(sent)), "{seen}");
    let stored = fs::read(rig.folder.path().join("run.db")).unwrap();
    assert!(!seen.contains(KEY) && !String::from_utf8_lossy(&stored).contains(KEY));
}

#[test]
fn a_stored_page_does_not_overwrite_the_callers_cookie_with_its_mask() {
    let (_service, rig, _) = echoed(200);
    let [live, stored] = [0; 2].map(|_| rig.get(&root(URL, "&setCookies=sid%3Dmine")));
    assert_eq!(live.header("scrape.do-cookies"), Some("sid=renewed; lang=de"));
    assert_eq!(stored.header("scrape.do-cookies"), Some("lang=de"));
}
