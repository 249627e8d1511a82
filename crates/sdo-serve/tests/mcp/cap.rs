use sdo_batch::{Engine, Fetcher, FetcherSettings, Report};
use sdo_mock::{Reply, Sandbox};
use serde_json::{Value, json};

use crate::agent::{Agent, URL, client};

fn job(tasks: usize) -> Value {
    json!({"targets": Vec::from_iter((0..tasks).map(|n| format!("{URL}/{n}")))})
}

#[test]
fn pages_plugins_and_jobs_share_one_cap() {
    let sandbox = Sandbox::start().unwrap();
    let mut agent = Agent::new(&sandbox, 25, None);
    let search = json!({"route": "google/search", "params": {"q": "kettle"}});
    assert_eq!(agent.call("scrape_plugin", search.clone()).credits(), (10, 15));
    assert_eq!(agent.call("scrape_plugin", search).credits(), (0, 15));
    let searches =
        |count| json!({"plugin": "google/search", "params": vec![json!({"q": "a"}); count]});
    assert!(agent.call("async_plugin_job_create", searches(2)).is_error());
    assert_eq!(agent.call("async_plugin_job_create", searches(1)).credits(), (10, 5));
    assert_eq!(agent.call("scrape", json!({"url": URL})).credits(), (1, 4));
    assert!(agent.call("async_job_create", job(5)).is_error());
    let rendered = json!({"targets": [URL], "options": {"render": {}}});
    assert!(agent.call("async_job_create", rendered).is_error());
    assert_eq!(agent.call("async_job_create", job(4)).credits(), (4, 0));
    let refused = agent.call("scrape", json!({"url": "https://shop.example/mug"}));
    assert!(refused.is_error() && refused.fact("note").contains("--max-credits"));
    assert_eq!(agent.call("scrape", json!({"url": URL})).credits(), (0, 0));
    assert_eq!(agent.call("async_jobs_list", json!({})).json()["TotalCount"], 2);
}

#[test]
fn a_large_job_needs_its_sites_price() {
    let sandbox = Sandbox::builder().fault(URL, Reply::text("dear").cost(30)).start().unwrap();
    let mut agent = Agent::new(&sandbox, 1000, None);
    assert!(agent.call("async_job_create", job(100)).fact("error").contains("might cost"));
    assert_eq!(agent.call("scrape", json!({"url": URL})).credits(), (30, 970));
    assert!(agent.call("async_job_create", job(100)).fact("error").contains("3000"));
    assert_eq!(agent.call("async_job_create", job(30)).credits(), (900, 70));
}

#[test]
fn small_jobs_on_a_new_site_do_not_pass_the_cap_between_them() {
    let sandbox = Sandbox::start().unwrap();
    let mut agent = Agent::new(&sandbox, 300, None);
    assert_eq!(agent.call("async_job_create", job(1)).credits(), (1, 100));
    assert_eq!(agent.call("async_job_create", job(1)).credits(), (1, 0));
    assert!(agent.call("async_job_create", job(1)).is_error());
}

#[test]
fn a_task_is_settled_once_at_its_cost() {
    let sandbox = Sandbox::builder()
        .page(format!("{URL}/0"), Reply::html("<h1>Kettle</h1>"))
        .page(format!("{URL}/1"), Reply::new(500));
    let sandbox = sandbox.job_polls(0).start().unwrap();
    let mut agent = Agent::new(&sandbox, 1000, None);
    let created = agent.call("async_job_create", job(2));
    assert_eq!(created.credits(), (2, 600));
    let ids = created.json();
    let status = agent.call("async_job_status", json!({"jobId": ids["JobID"]}));
    assert_eq!(status.json()["TaskIDs"], ids["TaskIDs"]);
    let task = |n: usize| json!({"jobId": ids["JobID"], "taskId": ids["TaskIDs"][n], "select": {"a": "h1"}});
    for _ in 0..2 {
        let failed = agent.call("async_task_result", task(1));
        assert!(failed.is_error());
        assert_eq!((failed.fact("task cost"), failed.credits()), ("0", (0, 800)));
    }
    let good = agent.call("async_task_result", task(0));
    assert_eq!((good.fact("task cost"), good.credits()), ("1", (0, 999)));
    assert_eq!(good.json(), json!({"a": "Kettle"}));
}

#[test]
fn a_job_that_is_refused_costs_nothing() {
    let sandbox = Sandbox::start().unwrap();
    let bad = json!({"targets": [URL], "options": {"Plugin": {}}});
    let told = Agent::new(&sandbox, 10, None).call("async_job_create", bad);
    assert_eq!((told.is_error(), told.credits()), (true, (0, 10)));
}

#[test]
fn each_start_has_its_own_cap_within_the_stores() {
    let (sandbox, folder) = (Sandbox::start().unwrap(), tempfile::tempdir().unwrap());
    let (store, engine) = (folder.path().join("run.db"), Engine::new(&client(&sandbox)));
    let open = |engine: &Engine| {
        Fetcher::open(engine, Some(&store), FetcherSettings::default()).unwrap().status()
    };
    open(&engine.clone().max_credits(Some(12)));

    let mut first = Agent::new(&sandbox, 5, Some(&store));
    assert_eq!(first.call("scrape", json!({"url": URL})).credits(), (1, 4));
    first.leave();
    for (tasks, left) in [(5, 0), (4, 1), (2, 0)] {
        let mut agent = Agent::new(&sandbox, 5, Some(&store));
        assert_eq!(agent.call("async_job_create", job(tasks)).credits(), (tasks as u64, left));
        agent.leave();
    }
    let status = open(&engine);
    assert_eq!((status.cap, status.credits_left), (Some(12), Some(0)));
    let report = Report::open(&store).unwrap();
    assert_eq!((report.total.credits, report.sites.iter().map(|it| it.credits).sum()), (12, 12));
}

#[test]
fn a_climb_that_the_cap_cuts_short_tells_its_cost() {
    let sandbox = Sandbox::start().unwrap();
    let shell = json!({"url": "https://shell.sandbox.example/1", "auto": true});
    let told = Agent::new(&sandbox, 3, None).call("scrape", shell);
    assert_eq!((told.is_error(), told.credits()), (true, (1, 2)));
}
