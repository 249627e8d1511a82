use std::time::Duration;

use sdo_batch::Export;
use sdo_mock::Sandbox;

use crate::rig::{Answer, Rig, URL, root, scrapedo, v1};
use crate::sharing::holding;

#[test]
fn a_caller_past_the_queue_is_told_that_the_plan_is_busy() {
    let (sandbox, arrived, release) = holding();
    let sandbox = sandbox.start().unwrap();
    let rig = Rig::with(scrapedo(sandbox.settings()), |it| it.fetcher.most_waiting = 1);
    let first = rig.open("GET", &root(URL, ""), &[]);
    arrived.recv().unwrap();
    let second = rig.get(&v1("https://shop.example/lamp", ""));
    assert_eq!((second.status, second.header("retry-after")), (429, Some("1")));
    assert_eq!(second.json()["code"], "AUTH006");
    drop(release);
    assert_eq!(Answer::read(first).cost(), 1);
}

#[test]
fn a_stop_answers_and_stores_what_is_in_flight() {
    let (sandbox, arrived, release) = holding();
    let (_sandbox, mut rig) = Rig::on(sandbox);
    let waiting = rig.open("GET", &root(URL, ""), &[]);
    let left = rig.open("GET", &root("https://shop.example/lamp", ""), &[]);
    let _idle = std::net::TcpStream::connect(rig.address).unwrap();
    arrived.iter().take(2).for_each(drop);
    rig.stop.stop();
    drop((left, release));
    assert_eq!(Answer::read(waiting).cost(), 1);
    rig.end();
    let mut lines = Vec::new();
    Export::open(rig.folder.path().join("run.db")).unwrap().write_json_lines(&mut lines).unwrap();
    assert_eq!(String::from_utf8(lines).unwrap().matches(r#""state":"done""#).count(), 2);
}

#[test]
fn only_a_period_renews_the_cap() {
    let sandbox = Sandbox::start().unwrap();
    let engine = scrapedo(sandbox.settings()).max_credits(Some(1));
    for (period, status) in [(None, 401), (Some(3_600_000), 401), (Some(1), 200)] {
        let period = period.map(Duration::from_millis);
        let rig = Rig::with(engine.clone(), |it| it.fetcher.cap_period = period);
        assert_eq!(rig.get(&root(URL, "")).cost(), 1);
        // A slower machine only lets more of the period pass.
        std::thread::sleep(Duration::from_millis(5));
        assert_eq!(
            rig.call("GET", &root(URL, ""), &["Cache-Control: no-cache"], "").status,
            status
        );
    }
}

#[test]
fn a_body_past_the_limit_is_refused_unread() {
    let (sandbox, rig) = Rig::on(Sandbox::builder());
    let answer = Answer::read(rig.open("POST", &root(URL, ""), &["Content-Length: 8388609"]));
    assert_eq!((answer.status, sandbox.books().credits_spent), (413, 0));
}
