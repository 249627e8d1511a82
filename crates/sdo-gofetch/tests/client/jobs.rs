use std::sync::mpsc;

use sdo_gofetch::jobs::{NewJob, Scraper, State};
use sdo_gofetch::webhooks::Event;
use sdo_gofetch::{GoFetch, Paging};
use sdo_proto::{ErrorKind, Wait};
use sdo_ureq::Stop;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::script;

#[test]
fn results_are_fetched_as_they_are_read_into_the_users_type() {
    #[derive(Debug, PartialEq, Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Post {
        id: u128,
        run_id: String,
    }
    let mock = sdo_mock::Mock::new(
        [
            r#"{"total": 3, "results": [{"id": 123456789012345678901234567890}, {}]}"#,
            r#"{"total": 3, "results": [{"id": 3, "caption": "half \ud83d"}]}"#,
        ]
        .map(sdo_mock::Reply::json),
    );
    let mut posts = GoFetch::from_env(mock.blocking()).unwrap().jobs().results::<Post>("j");
    assert_eq!(mock.unplayed(), 2);
    let first = Post { id: 123_456_789_012_345_678_901_234_567_890, run_id: "j".to_owned() };
    assert_eq!(posts.next().unwrap().unwrap(), first);
    assert_eq!(posts.next().unwrap().unwrap_err().kind(), ErrorKind::Decode);
    assert_eq!(mock.unplayed(), 1);
    assert_eq!(posts.next().unwrap().unwrap().id, 3);
    assert!(posts.next().is_none());
}

#[test]
fn a_limit_ends_a_lazy_list_without_another_request() {
    let mock = script([json!({"total": 9, "results": [{}, {}, {}]})]);
    let jobs = GoFetch::from_env(mock.blocking()).unwrap().jobs();
    for limit in [0, 2] {
        let results = jobs.results_with::<Value>("j", Paging::new().limit(limit).page_size(1));
        assert_eq!(results.map(Result::unwrap).count() as u64, limit);
    }
    assert_eq!(mock.requests()[0].param("limit").unwrap(), "100");
}

#[test]
fn a_pages_count_does_not_end_a_whole_list() {
    let page = |ids: &[&str]| json!({"count": ids.len(), "results": Vec::from_iter(ids.iter().map(|id| json!({"id": id})))});
    let mock = script([page(&["a", "b"]), page(&["c"])]);
    let webhooks = GoFetch::from_env(mock.blocking()).unwrap().webhooks();
    let all = webhooks.list_all(Paging::new().page_size(2));
    assert_eq!(Vec::from_iter(all.map(|webhook| webhook.unwrap().id)), ["a", "b", "c"]);
}

#[test]
fn a_wait_shows_each_poll_and_the_exact_cost() {
    let done = json!({"id": "j", "status": "completed", "actual_cost": "0.3000"});
    let mock = script([json!({"id": "j", "status": "pending"}), done]);
    let (sender, seen) = mpsc::channel();
    let jobs = GoFetch::from_env(mock.blocking()).unwrap().jobs();
    let run =
        jobs.wait_with("j", Wait::FOREVER, move |run| sender.send(run.state.clone()).unwrap());
    assert_eq!(run.unwrap().unwrap().actual_cost.unwrap().as_str(), "0.3000");
    assert_eq!(Vec::from_iter(seen), [State::Ready, State::Succeeded]);
}

#[test]
fn a_stopped_call_names_the_job_that_it_started() {
    let stop = Stop::new();
    let stopping = stop.clone();
    let mock = sdo_mock::Mock::answering(move |_| {
        stopping.stop();
        sdo_mock::Reply::json(json!({"id": "j"}))
    });
    let jobs = GoFetch::from_env(mock.blocking().drain_on(&stop)).unwrap().jobs();
    let error = jobs.call(&NewJob::new(Scraper::TikTok, &json!({})), Wait::default()).unwrap_err();
    assert_eq!((error.kind(), error.job_ids()), (ErrorKind::Cancelled, &["j".to_owned()][..]));
}

#[test]
fn an_events_two_names_agree() {
    for name in ["created", "started", "completed", "failed", "timed_out", "cancelled"] {
        let event = Event::from(format!("job.{name}").as_str());
        assert!(event.apify_name().starts_with("ACTOR.RUN."), "{name}");
        assert_eq!(Event::from(event.apify_name()), event);
    }
}
