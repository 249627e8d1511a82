//! Calls in which the user's text goes into the path or a JSON body.

use sdo_gofetch::feeds::Purchase;
use sdo_gofetch::{GoFetch, Paging};
use sdo_proto::scrapedo::jobs::JobOptions;
use sdo_proto::{SansIo, ScrapeDo};
use serde_json::{Value, json};

use super::{Case, Seen};

pub(super) fn plugin(case: &mut Case<'_, '_>) {
    let route = case.or_text(&["google/search", "amazon/pdp", "a"]) + &case.or_text(&[""]);
    let params: Vec<_> = (0..case.input.number(0..=3))
        .map(|_| (case.or_text(&["q", "url", "gl"]), case.text()))
        .collect();
    let slash = if route == "amazon" { "/" } else { "" };
    let mut expected = Seen::at(format!("https://api.scrape.do/plugin/{route}{slash}"))
        .pair("token", &case.token.0);
    expected.query.extend(params.clone());
    case.check("plugin", scrape_do(case).plugin(&route, &params), expected);
}

pub(super) fn job_path(case: &mut Case<'_, '_>) {
    let (job, task) = (case.or_text(&["job-1"]), case.or_text(&["task_1"]));
    let (jobs, root) = (scrape_do(case).jobs(), "https://q.scrape.do/api/v1/jobs");
    let (call, address) = match case.input.number(0..=2) {
        0 => (jobs.status(&job).map(drop), segments(root, &[&job])),
        1 => (jobs.cancel(&job), segments(root, &[&job])),
        _ => (jobs.result(&job, &task).map(drop), segments(root, &[&job, &task])),
    };
    case.check("job path", call, Seen::at(address).header("x-token", &case.token.0));
}

pub(super) fn job_body(case: &mut Case<'_, '_>) {
    let targets: Vec<_> = (0..case.input.number(0..=3)).map(|_| case.text()).collect();
    let (key, value) = (case.or_text(&["GeoCode", "Targets", "plugin"]), case.text());
    let call = scrape_do(case).jobs().create(&targets, &JobOptions::new().raw(&key, &value));
    if let Some(request) = case.first(call) {
        let body: Value = serde_json::from_slice(request.body()).expect("a JSON body");
        assert!(!["targets", "plugin"].contains(&key.to_ascii_lowercase().as_str()));
        assert_eq!(body, json!({ "Targets": targets, key: value }));
        case.input.reach("job body");
    }
}

pub(super) fn gofetch(case: &mut Case<'_, '_>) {
    let client = GoFetch::new(SansIo, case.settings()).expect("sound settings");
    let (slug, id) = (case.or_text(&["creators"]), case.or_text(&["api-1", "a.b~c"]));
    let at = |path: &[&str]| Seen::at(segments("https://go-fetch.io/api/v1", path) + "/");
    let feed = client.feed(&slug);
    let (call, expected) = match case.input.number(0..=5) {
        0 => (feed.ack(&id).map(drop), at(&["datasets", &slug, "batches", &id, "ack"])),
        1 => (feed.download(&id).map(drop), at(&["datasets", &slug, "exports", &id])),
        2 => (client.jobs().cancel(&id).map(drop), at(&["jobs", &id, "cancel"])),
        3 => (client.webhooks().delete(&id), at(&["webhooks", &id])),
        4 => {
            let rows = feed.list_rows::<Value>(&id, Paging::new().offset(7));
            let expected = at(&["datasets", &slug, "batches", &id, "rows"]);
            (rows.map(drop), expected.pair("limit", "25").pair("offset", "7"))
        }
        _ => {
            let bought = feed.buy(&Purchase::new().idempotency_key(&id).expected_items(3));
            let mut expected = at(&["datasets", &slug, "download"]).header("idempotency-key", &id);
            expected.body = br#"{"expected_items":3}"#.to_vec();
            (bought.map(drop), expected.header("content-type", "application/json"))
        }
    };
    let expected = expected.header("x-api-key", &case.token.0).header("accept", "application/json");
    case.check("GoFetch", call, expected);
}

fn scrape_do(case: &Case<'_, '_>) -> ScrapeDo<SansIo> {
    ScrapeDo::new(SansIo, case.settings()).expect("sound settings")
}

/// `root` with exactly these segments after it.
fn segments(root: &str, segments: &[&str]) -> String {
    let escaped = |segment: &&str| match *segment {
        "" | "." | ".." => "(no segment)".to_owned(),
        _ => url::form_urlencoded::byte_serialize(segment.as_bytes())
            .collect::<String>()
            .replace("%7E", "~"),
    };
    format!("{root}/{}", segments.iter().map(escaped).collect::<Vec<_>>().join("/"))
}
