use std::sync::{Mutex, mpsc};
use std::thread;

use sdo_mock::{Reply, Sandbox, SandboxBuilder};

use crate::rig::{Answer, KEY, Rig, URL, root, scrapedo, v1};

/// A sandbox that tells of each request for a page, and holds it until the sender is dropped.
pub(crate) fn holding() -> (SandboxBuilder, mpsc::Receiver<()>, mpsc::Sender<()>) {
    let ((arrive, arrived), (release, released)) = (mpsc::channel(), mpsc::channel());
    let released = Mutex::new(released);
    let sandbox = Sandbox::builder().pages(move |_| {
        let _ = (arrive.send(()), released.lock().unwrap().recv());
        None
    });
    (sandbox, arrived, release)
}

#[test]
fn callers_in_both_dialects_pay_once_between_them() {
    let (sandbox, rig) = Rig::on(Sandbox::builder());
    let answers: Vec<_> = thread::scope(|scope| {
        let rig = &rig;
        let targets = [root(URL, ""), v1(URL, "")].into_iter().cycle().take(24);
        let callers: Vec<_> = targets.map(|target| scope.spawn(move || rig.get(&target))).collect();
        callers.into_iter().map(|caller| caller.join().unwrap()).collect()
    });
    assert_eq!(answers.iter().map(Answer::cost).sum::<u64>(), 1);
    assert!(answers.iter().all(|it| it.body == answers[0].body));
    assert!(answers.iter().all(|it| it.header("age").is_some() == (it.cost() == 0)));
    assert_eq!(sandbox.books().credits_spent, 1);
}

#[test]
fn only_what_reaches_the_site_tells_calls_apart() {
    let (_sandbox, rig) = Rig::on(Sandbox::builder());
    let referer = format!("Referer: http://127.0.0.1{}", root(URL, ""));
    for (target, headers, cost) in [
        (root(URL, ""), &["User-Agent: curl"][..], 1),
        (root(URL, "&Render=FALSE&output=raw"), &["User-Agent: wget", "Cookie: a=1"], 0),
        (root(URL, "&extraHeaders=true"), &["User-Agent: curl"], 0),
        (v1(URL, "&custom_headers=True"), &["User-Agent: zenrows/1.4 python", &referer], 0),
        (root(URL, "&extraHeaders=true"), &["Sd-Lang: de", "User-Agent: curl"], 1),
        (root(URL, "&extraHeaders=true"), &["sd-lang: de", "User-Agent: wget"], 0),
        (root(URL, "&customHeaders=true"), &["Cookie: a=1", "Accept-Encoding: br"], 1),
        (v1(URL, "&custom_headers=true"), &["cookie: a=1", "Accept-Encoding: gzip"], 0),
        (root(URL, "&customHeaders=true"), &["Cookie: a=1", "Cookie: b=2"], 1),
        (root(URL, "&customHeaders=true"), &["Cookie: a=2"], 1),
        (root(URL, "&setCookies=a%3D3"), &[], 1),
        (root(URL, "&geoCode=de"), &[], 1),
        (v1(URL, "&proxy_country=DE&premium_proxy=true"), &[], 0),
        (root(URL, ""), &["Cache-Control: max-age=0, No-Cache"], 1),
        (v1(URL, "&js_render=TRUE"), &[], 5),
    ] {
        assert_eq!(rig.call("GET", &target, headers, "").cost(), cost, "{target} {headers:?}");
    }
}

#[test]
fn a_post_is_always_sent() {
    let (_sandbox, rig) = Rig::on(Sandbox::builder());
    assert_eq!([0; 2].map(|_| rig.call("POST", &root(URL, ""), &[], "a=1").cost()), [1, 1]);
    assert_eq!(rig.get(&root(URL, "")).cost(), 1);
}

#[test]
fn a_caller_that_hangs_up_gets_its_page_on_the_retry() {
    let (sandbox, arrived, release) = holding();
    let (sandbox, rig) = Rig::on(sandbox);
    let first = rig.open("GET", &root(URL, ""), &[]);
    arrived.recv().unwrap();
    drop((first, release));
    assert_eq!(rig.get(&root(URL, "")).cost(), 0);
    assert_eq!(sandbox.books().credits_spent, 1);
}

#[test]
fn a_lost_reply_is_an_error_that_is_not_sent_again() {
    let (sandbox, rig) = Rig::on(Sandbox::builder().fault(URL, Reply::drop()));
    let first = rig.get(&root(URL, ""));
    let requests = sandbox.books().requests;
    let retry = rig.call("GET", &v1(URL, ""), &["Cache-Control: no-cache"], "");
    assert_eq!((first.status, retry.status, sandbox.books().requests), (500, 504, requests));
    assert!(first.body.contains("may have been billed"));
}

#[test]
fn a_lost_refresh_leaves_the_stored_page_to_others() {
    let sandbox = Sandbox::builder().fault_every(2, Reply::drop());
    let (_sandbox, rig) = Rig::on(sandbox);
    assert_eq!(rig.get(&root(URL, "")).cost(), 1);
    assert_eq!(rig.get(&root(URL, "&render=true")).status, 500);
    assert_eq!(rig.get(&root(URL, "&render=true")).status, 500);
    assert_eq!(rig.get(&root(URL, "")).cost(), 0);
}

#[test]
fn a_rejected_page_is_marked_and_a_dearer_route_is_fetched() {
    let shell = Reply::html("<div id=root></div><script src=app.js></script>");
    let (_sandbox, rig) = Rig::on(Sandbox::builder().page(URL, shell));
    let answers = ["", "", "&super=true", "&super=true"].map(|more| rig.get(&root(URL, more)));
    assert_eq!(answers.each_ref().map(Answer::cost), [1, 0, 10, 0]);
    assert!(answers.iter().all(|it| it.header("sdo-rejected").unwrap().contains("shell")));
}

#[test]
fn a_plugin_call_is_stored_and_capped_and_spared_the_expectations() {
    let sandbox = Sandbox::start().unwrap();
    let engine = scrapedo(sandbox.settings()).auto(true).expect([".absent"]).unwrap();
    let rig = Rig::new(engine.max_credits(Some(15)));
    let search = |query| rig.get(&format!("/plugin/google/search?token={KEY}&{query}"));
    let first = search("q=a%26b+c&gl=de");
    assert_eq!((first.cost(), first.header("sdo-rejected")), (10, None));
    assert_eq!(first.json()["params"]["q"], "a&b c");
    assert_eq!(search("gl=de&q=a%26b%20c").cost(), 0);
    assert_eq!((search("q=other").status, sandbox.books().credits_spent), (401, 10));
}
