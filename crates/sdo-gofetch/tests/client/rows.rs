use sdo_gofetch::Paging;
use sdo_mock::{Mock, Reply};
use sdo_proto::ErrorKind;
use sdo_ureq::Stop;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::{feed, routes, script};

#[derive(Debug, PartialEq, Deserialize)]
struct Row {
    n: u8,
}

fn pulled(rows: u64) -> Value {
    json!({"status": "ok", "batch": {"batch_id": "b", "row_count": rows}})
}

/// Three rows on two pages.
fn batch(second: Value) -> Mock {
    script([
        pulled(3),
        json!({"total": 3, "results": [{"n": 0}, second]}),
        json!({"total": 3, "results": [{"n": 2}]}),
        json!({"status": "acked"}),
    ])
}

/// What has been sent after each `next`, from none to one past the last row.
const SENT: [&[&str]; 5] = [
    &[],
    &["pull", "rows"],
    &["pull", "rows"],
    &["pull", "rows", "rows"],
    &["pull", "rows", "rows", "ack"],
];

#[test]
fn an_iterator_acks_only_when_asked_past_the_last_row() {
    for (asked, sent) in SENT.into_iter().enumerate() {
        let mock = batch(json!({"n": 1}));
        let rows: Vec<_> =
            feed(mock.blocking()).rows::<Row>().take(asked).map(|row| row.unwrap().n).collect();
        assert_eq!(rows, [0, 1, 2][..asked.min(3)]);
        assert_eq!(routes(&mock), sent, "after {asked}");
    }
}

#[tokio::test]
async fn a_stream_acks_only_when_asked_past_the_last_row() {
    for (asked, sent) in SENT.into_iter().enumerate() {
        let mock = batch(json!({"n": 1}));
        let mut rows = feed(mock.asynchronous()).rows::<Row>();
        for n in 0..asked as u8 {
            assert_eq!(rows.next().await.transpose().unwrap(), (n < 3).then_some(Row { n }));
        }
        // A task that read ahead would run now.
        tokio::task::yield_now().await;
        drop(rows);
        assert_eq!(routes(&mock), sent, "after {asked}");
    }
}

#[test]
fn a_stop_during_the_last_row_sends_no_ack() {
    let (mock, stop) = (batch(json!({"n": 1})), Stop::new());
    let mut rows = feed(mock.blocking().drain_on(&stop)).rows::<Row>();
    assert_eq!(rows.nth(2).unwrap().unwrap(), Row { n: 2 });
    stop.stop();
    assert_eq!(rows.next().unwrap().unwrap_err().kind(), ErrorKind::Cancelled);
    assert_eq!(routes(&mock), SENT[3]);
}

#[test]
fn a_row_that_cannot_be_read_is_not_paid_for() {
    let mock = batch(json!({"n": sdo_mock::TOKEN}));
    let rows: Vec<_> = feed(mock.blocking()).rows::<Row>().collect();
    let [Ok(Row { n: 0 }), Err(error)] = &rows[..] else { panic!("{rows:?}") };
    let shown = error.to_string();
    assert!(shown.contains("offset 1") && !shown.contains(sdo_mock::TOKEN), "{shown}");
    assert_eq!(routes(&mock), ["pull", "rows"]);
}

#[test]
fn rows_that_are_paid_for_are_read_past_a_bad_one() {
    let mock = script([json!({"total": 3, "results": [{"n": 0}, {}, {"n": 2}]})]);
    let rows = feed(mock.blocking()).list_all_rows::<Row>("b", Paging::new());
    assert_eq!(Vec::from_iter(rows.map(|row| Some(row.ok()?.n))), [Some(0), None, Some(2)]);
}

#[test]
fn a_row_reaches_the_user_untouched() {
    let row = r#"{"z": 1.10, "a": 123456789012345678901234567890}"#;
    let page = format!(r#"{{"total": 1, "results": [{row}]}}"#);
    let mock = Mock::new([Reply::json(pulled(1)), Reply::json(page)]);
    assert_eq!(feed(mock.blocking()).rows::<Box<RawValue>>().next().unwrap().unwrap().get(), row);
}

#[test]
fn many_pages_do_not_pile_up_on_the_stack() {
    const ROWS: u64 = 5000;
    let mock = Mock::answering(|request| {
        Reply::json(match request.param("offset") {
            Some(_) => json!({"total": ROWS, "results": [{"n": 0}]}),
            None => pulled(ROWS),
        })
    });
    let feed = feed(mock.blocking());
    let thread = std::thread::Builder::new().stack_size(256 << 10);
    let count = thread.spawn(move || feed.rows::<Row>().map(Result::unwrap).count()).unwrap();
    assert_eq!(count.join().unwrap() as u64, ROWS);
}
