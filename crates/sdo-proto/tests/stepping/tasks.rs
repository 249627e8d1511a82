//! What a job's tasks are charged.

use sdo_proto::scrapedo::jobs::{JobOptions, TaskResult};
use sdo_proto::{Billing, ErrorKind, SansIo, ScrapeDo, Settings};
use serde_json::{Value, json};

use crate::{COST, URL, client, done, reply, sent};

fn fetch(client: &ScrapeDo<SansIo>, task: &str, result: &Value) -> TaskResult {
    let call = client.jobs().result("j", task);
    done(sent(call).reply(reply(200, &[], result.to_string()))).unwrap()
}

fn ended(state: &str, status: u16, cost: Option<&str>) -> Value {
    json!({"URL": URL, "Status": state, "StatusCode": status, "Scrape.do": {"Request-Cost": cost}})
}

#[test]
fn a_tasks_page_has_its_billing() {
    for (result, billing) in [
        (ended("success", 404, Some("10")), Billing::Yes(10)),
        (ended("success", 404, None), Billing::Maybe),
        (ended("error", 404, None), Billing::Maybe),
        (ended("error", 502, None), Billing::No),
        (ended("success", 404, Some("0")), Billing::No),
    ] {
        let page = fetch(&client(Settings::new()), "t", &result).page().unwrap();
        assert_eq!(page.error_for_status().unwrap_err().billing(), billing, "{result}");
    }
}

#[test]
fn a_tasks_page_hides_the_token() {
    let result = fetch(&client(Settings::new()), "t", &json!({"Content": "\"secret-token\""}));
    let error = result.page().unwrap().json::<u8>().unwrap_err();
    assert!(error.to_string().contains("***"), "{error}");
}

#[test]
fn a_job_counts_at_its_estimate_until_each_task_tells_its_cost() {
    let client = client(Settings::new().max_credits(100));
    let create = |tasks| client.jobs().create(vec![URL; tasks], &JobOptions::new());
    done(sent(create(3)).reply(reply(200, &[], r#"{"JobID":"j"}"#))).unwrap();
    for (task, result, spent) in [
        ("a", ended("pending", 0, None), 3),
        ("a", ended("success", 200, Some("30")), 32),
        ("a", ended("success", 200, Some("30")), 32),
        ("b", ended("error", 502, None), 31),
        ("c", ended("success", 200, None), 60),
        ("c", ended("success", 200, None), 60),
    ] {
        fetch(&client, task, &result);
        assert_eq!(client.limiter().spent(), spent, "{task} {result}");
    }
    assert_eq!(done(create(2)).unwrap_err().kind(), ErrorKind::Budget);
}

#[test]
fn googles_plugins_are_listed_at_10_but_for_one() {
    for (route, price) in [("google/maps/search", 10), ("google/search/ai-overview", 5)] {
        let client = client(Settings::new());
        drop(sent(client.plugin(route, &[("q", "tea")])).reply(reply(200, &[(COST, "")], "")));
        assert_eq!(client.limiter().spent(), price);
    }
}
