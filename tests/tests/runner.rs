//! The runner must be able to fail: under each key, a wrong expectation fails on every backend.

use std::fs;

use sdo_tests::{run_case, run_path};
use serde_json::{Value, json};

const TOKEN: &str = "tok_0123456789abcdef";

fn page_case() -> Value {
    let headers = json!([
        ["Content-Type", "application/json"],
        ["X-Twice", "1"],
        ["X-Twice", "2"],
        ["Scrape.do-Request-Cost", "5"],
        ["Scrape.do-Remaining-Credits", "95"],
        ["Scrape.do-Initial-Status-Code", "301"],
        ["Scrape.do-Cookies", "a=1"],
        ["Scrape.do-Target-Url", "t"],
        ["Scrape.do-Resolved-Url", "r"],
        ["Scrape.do-Target-Redirected-Location", "l"],
    ]);
    let query = json!([["token", TOKEN], ["url", "https://e.com"]]);
    json!({
        "name": "page", "why": "Every key holds.", "service": "scrapedo", "op": "scrape",
        "client": {"timeout_ms": 9000}, "env": {},
        "args": {"url": "https://e.com", "request": {"json": {"a": [1]}}},
        "replies": [
            {"status": 429, "headers": [["Retry-After", "2"]]},
            {"status": 201, "headers": headers, "body": {"json": {"n": [1, " "]}}},
        ],
        "expect": {
            "requests": [{}, {
                "method": "POST", "path": "/", "query": query, "query_set": [query[1], query[0]],
                "query_has": [query[1]], "raw_query": format!("token={TOKEN}&url=https%3A%2F%2Fe.com"),
                "headers": {"Content-Type": "application/json", "X-Token": null},
                "body": ["{\"a\":", {"b64": "WzFd"}, {"repeat": "}", "times": 1}],
                "json": {"a": [1.0]},
            }],
            "waits_ms": [[2000, 2000]], "deadline_ms": 9000, "never_shows": [TOKEN],
            "page": {
                "status": 201, "bytes": r#"{"n":[1," "]}"#, "text": r#"{"n":[1," "]}"#,
                "json": {"n": [1, " "]}, "json_error": false, "cost": 5, "remaining_credits": 95,
                "initial_status": 301, "target_url": "t", "resolved_url": "r",
                "redirected_location": "l", "cookies": "a=1", "content_type": "application/json",
                "headers": {"x-twice": ["1", "2"]}, "problem": null,
            },
        },
    })
}

fn error_case() -> Value {
    let body = r#"{"Message":["busy"],"ErrorCode":7}"#;
    let headers = json!([
        ["Retry-After", "3"],
        ["Scrape.do-Request-Cost", "0"],
        ["Scrape.do-Remaining-Credits", "9"],
    ]);
    json!({
        "name": "error", "service": "scrapedo", "op": "scrape", "client": {"retries": 0},
        "args": {"url": "https://e.com"},
        "replies": [{"status": 429, "headers": headers, "body": body}],
        "expect": {"requests": 1, "waits_ms": [], "error": {
            "class": "api", "kind": "concurrency", "status": 429, "code": "7", "billed": false,
            "retryable": true, "cost": 0, "remaining_credits": 9, "retry_after_s": 3,
            "message": "busy", "message_has": ["busy", "429"], "body": body,
        }},
    })
}

fn value_case() -> Value {
    json!({
        "name": "value", "service": "scrapedo", "op": "jobs.result",
        "args": {"job_id": "j", "task_id": "t"},
        "replies": [{"body": {"json": {"JobID": "j", "Content": "hi", "Scrape.do": {"A": "1"}}}}],
        "expect": {"value": {"JobID": "j", "Scrape.do": {"A": "1"}, "content_bytes": "hi"}},
    })
}

fn list_case() -> Value {
    json!({
        "name": "list", "service": "scrapedo", "op": "jobs.list",
        "replies": [{"body": {"json": {"Jobs": [{"JobID": "a"}, {"JobID": "b"}]}}}],
        "expect": {"value": {"Jobs": [{}, {"JobID": "b"}]}},
    })
}

fn problem_case() -> Value {
    let headers = json!([["Content-Type", "application/problem+json"]]);
    json!({
        "name": "problem", "service": "zenrows", "op": "scrape", "args": {"url": "https://e.com"},
        "replies": [{"status": 422, "headers": headers, "body": {"json": {"code": "RESP001"}}}],
        "expect": {"page": {"problem": {"code": "RESP001", "title": null}}},
    })
}

/// Checks that `case` passes, and that each change makes it fail everywhere, naming the last key
/// of the change's path.
fn assert_fails_with(case: Value, changes: Value) {
    assert_eq!(run_case(&case.to_string()), Ok(()));
    for change in changes.as_array().unwrap() {
        let (parent, key) = change[0].as_str().unwrap().rsplit_once('/').unwrap();
        let mut changed = case.clone();
        changed.pointer_mut(parent).unwrap()[key] = change[1].clone();
        assert_fails(&changed, &format!("{key}: "));
    }
}

fn assert_fails(case: &Value, cause: &str) {
    let why = run_case(&case.to_string()).expect_err(&format!("{cause} passed in {case}"));
    let backends = why.lines().filter(|line| line.contains(cause));
    let backends: Vec<_> = backends.filter_map(|line| line.split(':').next()).collect();
    assert_eq!(backends, ["core", "ureq", "reqwest"], "expected {cause:?} in {why}");
}

/// For each key under `path`: another value, and `null` or not.
fn assert_each_key_can_fail(case: Value, path: &str) {
    let changes =
        case.pointer(path).unwrap().as_object().unwrap().iter().flat_map(|(key, right)| {
            let wrong = match right {
                Value::Bool(flag) => json!(!flag),
                Value::Number(number) => json!(number.as_i64().unwrap() + 1),
                Value::String(text) => json!(format!("{text}x")),
                Value::Array(items) if items[0].is_array() => json!([items[0], ["url", "other"]]),
                Value::Array(_) => json!(["other"]),
                Value::Object(_) | Value::Null => json!({"other": "x"}),
            };
            let absent = (!right.is_null()).then_some(Value::Null);
            absent
                .into_iter()
                .chain([wrong])
                .map(move |wrong| json!([format!("{path}/{key}"), wrong]))
        });
    let changes = changes.collect();
    assert_fails_with(case, changes);
}

#[test]
fn each_key_of_a_request_can_fail() {
    assert_each_key_can_fail(page_case(), "/expect/requests/1");
    let reversed = json!([["url", "https://e.com"], ["token", TOKEN]]);
    let changes = json!([
        ["/expect/requests", 1],
        ["/expect/requests", 3],
        ["/expect/requests", [{}]],
        ["/expect/requests/1/query", reversed],
        ["/expect/requests/1/query_set", [reversed[0]]],
        ["/expect/requests/1/headers/Content-Type", null],
        ["/expect/requests/1/headers/Content-Type", "text/plain"],
        ["/expect/requests/1/json", {}],
    ]);
    assert_fails_with(page_case(), changes);
}

#[test]
fn each_key_of_a_page_can_fail() {
    assert_each_key_can_fail(page_case(), "/expect/page");
    let changes = json!([
        ["/expect/page/headers/x-twice", ["1"]],
        ["/expect/page/headers/x-twice", ["2", "1"]],
        ["/expect/page/headers/x-twice", null],
        ["/expect/page/json", {}],
    ]);
    assert_fails_with(page_case(), changes);
    assert_each_key_can_fail(problem_case(), "/expect/page/problem");
    assert_fails_with(problem_case(), json!([["/expect/page/problem", null]]));
}

#[test]
fn each_key_of_an_error_can_fail() {
    assert_each_key_can_fail(error_case(), "/expect/error");
    assert_fails_with(error_case(), json!([["/expect/error/code", 8]]));
}

#[test]
fn each_key_of_a_value_can_fail() {
    assert_each_key_can_fail(value_case(), "/expect/value");
    let changes = json!([["/expect/value/Jobs", [{}]], ["/expect/value/Jobs/1/JobID", "a"]]);
    assert_fails_with(list_case(), changes);
}

#[test]
fn pauses_and_the_deadline_can_fail() {
    let changes = json!([
        ["/expect/waits_ms", []],
        ["/expect/waits_ms", [[2001, 3000]]],
        ["/expect/waits_ms", [[0, 1999]]],
        ["/expect/waits_ms", [[2000, 2000], [0, 0]]],
        ["/expect/deadline_ms", 9001],
        ["/expect/deadline_ms", null],
    ]);
    assert_fails_with(page_case(), changes);
}

#[test]
fn what_an_outcome_shows_can_fail() {
    assert_fails_with(page_case(), json!([["/expect/never_shows", ["unseen", "201"]]]));
    assert_fails_with(error_case(), json!([["/expect/never_shows", ["busy"]]]));
    assert_fails_with(list_case(), json!([["/expect/never_shows", ["\"b\""]]]));

    // Only the cause prints the parser's own name for this fault.
    let mut case = json!({"name": "cause", "service": "direct", "op": "get", "args": {"url": "x"}});
    case["expect"] = json!({"error": {"class": "config"}});
    assert_fails_with(case, json!([["/expect/never_shows", ["RelativeUrlWithoutBase"]]]));
}

#[test]
fn an_error_is_searched_for_the_token_unasked() {
    // A direct fetch knows no token, so it cannot mask this one.
    let case = json!({
        "name": "leak", "service": "direct", "op": "get", "args": {"url": TOKEN}, "expect": {},
    });
    assert_fails(&case, "shows in");
}

#[test]
fn another_kind_of_outcome_fails() {
    assert_fails_with(page_case(), json!([["/expect/error", {}], ["/expect/value", {}]]));
    assert_fails_with(error_case(), json!([["/expect/page", {}], ["/expect/value", {}]]));
    assert_fails_with(value_case(), json!([["/expect/page", {}], ["/expect/error", {}]]));
}

#[test]
fn nothing_unknown_is_skipped() {
    let changes = json!([
        ["/novel", 1],
        ["/client/novel", 1],
        ["/args/request/novel", 1],
        ["/replies/0/novel", 1],
        ["/replies/1/body/novel", 1],
        ["/expect/novel", 1],
        ["/expect/requests/0/novel", 1],
        ["/expect/page/novel", null],
        ["/replies/0/fault", "novel"],
        ["/op", "novel"],
        ["/service", "novel"],
    ]);
    assert_fails_with(page_case(), changes);
    assert_fails_with(error_case(), json!([["/expect/error/novel", null]]));
    assert_fails_with(value_case(), json!([["/args/novel", 1]]));
}

#[test]
fn a_request_past_the_last_reply_fails() {
    let mut case = error_case();
    (case["client"], case["expect"]) = (json!({"retries": 1}), json!({}));
    assert_fails(&case, "after the last reply");
}

#[test]
fn a_request_for_another_server_is_not_sent() {
    let other = sdo_mock::Server::start(|_| sdo_mock::Reply::new(200)).unwrap();
    let mut case = error_case();
    (case["client"], case["expect"]) = (json!({"base_url": other.url()}), json!({}));
    assert_fails(&case, "was aimed at");
    assert_eq!(other.connections(), 0);
}

#[test]
fn a_report_counts_each_case_once_and_lists_each_failure() {
    let folder = tempfile::tempdir().unwrap();
    let (good, mut wrong) = (value_case(), error_case());
    wrong["expect"]["requests"] = json!(2);
    fs::write(folder.path().join("a.jsonl"), format!("{good}\n\n{wrong}\n{good}\n{{\n")).unwrap();
    fs::write(folder.path().join("b.jsonl"), good.to_string()).unwrap();
    fs::write(folder.path().join("notes.md"), "not cases").unwrap();

    let report = run_path(folder.path()).unwrap().to_string();
    for label in ["a.jsonl:3 error", "a.jsonl:4 value", "a.jsonl:5"] {
        assert!(report.contains(label), "{label} is not in {report}");
    }
    assert_eq!(report.lines().last(), Some("cases: 2 passed, 3 failed"));
    assert_eq!(run_path(&folder.path().join("b.jsonl")).unwrap().passed, 1);
    assert!(run_path(&folder.path().join("missing.jsonl")).is_err());
}
