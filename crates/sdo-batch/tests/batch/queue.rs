//! Batches through the sandbox's job queue, over a network that a test can meddle with.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use sdo_batch::{
    Batch, Crawl, Engine, Fetcher, FetcherSettings, Halt, Input, OnDifference, Queue, State,
    Summary,
};
use sdo_mock::{Mock, Reply, Sandbox};
use sdo_ureq::machine::{Fault, Timeout};
use sdo_ureq::scrapedo::jobs::{JobFilter, JobOptions};
use sdo_ureq::{Blocking, Body, Network, Request, Scrape, Stop, Transport, UreqTransport, http};
use serde_json::Value;

use crate::common::{Client, Shop, records, url, urls};

const WALL: &str = "<title>Just a moment...</title><script>window._cf_chl_opt={}</script>";

#[derive(Debug, Clone, Copy, PartialEq)]
enum Asked {
    Create,
    List,
    Status,
    Result,
}

enum Meddling {
    /// The service never hears of the request.
    Instead(Reply),
    /// The service acts on it, and its JSON is replaced.
    After(fn(Value) -> Reply),
}

struct Meddler<F>(UreqTransport, F);

impl<F: Fn(Asked) -> Option<Meddling> + Send + Sync + 'static> Transport for Meddler<F> {
    fn send(&self, mut request: Request, timeout: Timeout) -> Result<http::Response<Body>, Fault> {
        request.headers_mut().remove("accept-encoding");
        let asked = match request.uri().path().split('/').count() {
            _ if request.method() == "POST" => Asked::Create,
            5 => Asked::Status,
            6 => Asked::Result,
            _ => Asked::List,
        };
        let reply = match self.1(asked) {
            None => return self.0.send(request, timeout),
            Some(Meddling::Instead(reply)) => reply,
            Some(Meddling::After(change)) => {
                let body = self.0.send(request.clone(), timeout)?.into_body();
                change(serde_json::from_reader(body).unwrap())
            }
        };
        Transport::send(&Mock::new([reply]), request, timeout)
    }
}

fn shop() -> Shop {
    Shop::new(Sandbox::builder().job_polls(1))
}

fn client(
    shop: &Shop,
    meddle: impl Fn(Asked) -> Option<Meddling> + Send + Sync + 'static,
) -> Client {
    let meddler = Meddler(UreqTransport::new(&Network::default()), meddle);
    shop.client(|it| it).with_driver(Blocking::new().with_transport(meddler))
}

fn engine(client: &Client) -> Engine {
    Engine::new(client).sandbox(false)
}

fn queued(client: &Client) -> Batch {
    Batch::on(engine(client)).queue(Queue::of(client))
}

fn collect(shop: &Shop, input: &str) -> Summary {
    shop.finish(queued(&shop.client(|it| it)), input)
}

fn detach(shop: &Shop, input: &str) -> Summary {
    let client = shop.client(|it| it);
    shop.finish(queued(&client).queue(Queue::of(&client).detach(true)), input)
}

/// The number of tasks in each job, the oldest first.
fn job_sizes(shop: &Shop) -> Vec<usize> {
    let jobs = shop.client(|it| it).jobs().list_all(&JobFilter::new());
    let mut sizes: Vec<_> = jobs.map(|job| job.unwrap().task_ids.len()).collect();
    sizes.reverse();
    sizes
}

fn errors(shop: &Shop) -> Vec<String> {
    records(&shop.export()).into_iter().filter_map(|row| row.error).collect()
}

fn age_jobs(shop: &Shop, seconds: u32) {
    let store = rusqlite::Connection::open(shop.store()).unwrap();
    store.execute("UPDATE jobs SET at = at - ? * 1000", [seconds]).unwrap();
}

#[test]
fn each_page_reaches_its_row_and_rows_with_other_options_get_another_job() {
    let own =
        |url: &str| Some(if url.ends_with("/3") { Reply::new(503) } else { Reply::text(url) });
    let shop = Shop::new(Sandbox::builder().job_polls(1).pages(own));
    let plain = [0, 1, 2, 1, 3].map(|number| Scrape::new(url(number)));
    let items = plain.into_iter().chain([Scrape::new(url(0)).geo_code("de")]);
    let batch = queued(&shop.client(|it| it));
    let summary = batch.prepare_items(items, shop.store()).unwrap().run().unwrap();

    assert_eq!((summary.rows.done, summary.rows.failed, summary.credits), (5, 1, 4));
    assert!(summary.halt.is_none() && summary.submitted.is_none());
    assert_eq!((job_sizes(&shop), shop.having(State::Failed)), (vec![4, 1], vec![url(3)]));
    for row in records(&shop.export().with_pages()).into_iter().filter(|it| it.state == State::Done)
    {
        assert_eq!(row.page.unwrap().text(), row.url);
    }
}

#[test]
fn submitted_rows_are_pending_and_nothing_else_sends_them() {
    let (shop, input) = (shop(), urls(0..5));
    let summary = detach(&shop, &input);
    let submitted = summary.submitted.unwrap();
    let hours_left =
        submitted.expires_at.duration_since(SystemTime::now()).unwrap().as_secs() / 3600;
    assert_eq!((submitted.tasks, submitted.is_detached, hours_left), (5, true, 71));
    assert_eq!((summary.rows.pending, summary.credits, errors(&shop).len()), (5, 5, 0));
    assert!(summary.halt.is_none());

    let eager = shop.engine().max_age(Some(Duration::ZERO)).resend_uncertain(true);
    let batch = Batch::on(eager.clone()).retry_failed(true).on_difference(OnDifference::Refetch);
    let summary = shop.finish(batch.options(Scrape::default().render()), &urls(0..6));
    assert_eq!((summary.rows.pending, summary.rows.done, summary.plan.submitted), (5, 1, 5));
    let fetcher = Fetcher::open(&eager, Some(&shop.store()), FetcherSettings::default()).unwrap();
    assert!(fetcher.fetch(url(0)).unwrap_err().to_string().contains("a job has this page"));
    drop(fetcher);
    let crawl = Crawl::new(Batch::on(eager.max_credits(Some(1000)))).ignore_robots(true);
    let summary = crawl.prepare([url(0)], shop.store()).unwrap().run().unwrap();
    assert_eq!((summary.rows.pending, summary.credits), (1, 0));

    assert!(collect(&shop, &input).is_complete());
    assert_eq!((job_sizes(&shop), shop.paid_twice()), (vec![5], 0));
}

#[test]
fn more_rows_than_are_held_in_memory_are_all_submitted_and_a_rerun_adds_none() {
    let (shop, input) = (Shop::new(Sandbox::builder().job_polls(u32::MAX)), urls(0..10_500));
    for _ in 0..2 {
        assert_eq!(detach(&shop, &input).submitted.unwrap().tasks, 10_500);
    }
    assert_eq!(job_sizes(&shop), [vec![1000; 10], vec![500]].concat());
}

#[test]
fn a_row_that_the_input_has_lost_is_still_collected() {
    let shop = shop();
    detach(&shop, &urls(0..4));
    let summary = detach(&shop, &urls(0..1));
    assert!(summary.is_complete() && summary.submitted.is_none());
    assert_eq!((shop.run(&urls(0..4)).rows.done, shop.spent()), (4, 4));
}

#[test]
fn a_signal_finishes_the_submission_in_flight_and_starts_no_other() {
    let (shop, stop, input) = (shop(), Stop::new(), urls(0..1200));
    let signal = stop.clone();
    let client = client(&shop, move |_| {
        signal.stop();
        None
    });
    let summary =
        shop.finish(Batch::on(engine(&client).drain_on(&stop)).queue(Queue::of(&client)), &input);
    assert!(matches!(summary.halt, Some(Halt::Interrupted)));
    assert_eq!((summary.rows.pending, summary.submitted.unwrap().tasks), (1200, 1000));

    let unlisted = self::client(&shop, |asked| {
        (asked == Asked::List).then(|| Meddling::Instead(Reply::new(400)))
    });
    assert!(shop.finish(queued(&unlisted), &input).is_complete());
    assert_eq!((job_sizes(&shop), shop.paid_twice()), (vec![1000, 200], 0));
}

#[test]
fn a_job_is_collected_though_its_reply_was_lost_or_lacked_the_task_ids() {
    let changes: [fn(Value) -> Reply; 3] = [
        |_| Reply::drop(),
        |_| Reply::new(502),
        |job| Reply::json(serde_json::json!({"JobID": job["JobID"]})),
    ];
    for change in changes {
        let shop = shop();
        let client =
            client(&shop, move |asked| (asked == Asked::Create).then_some(Meddling::After(change)));
        assert!(shop.finish(queued(&client), &urls(0..3)).is_complete());
        assert_eq!((job_sizes(&shop), shop.spent()), (vec![3], 3));
    }
}

#[test]
fn a_lost_submission_waits_for_a_run_that_can_read_the_list() {
    let (shop, input) = (shop(), urls(0..3));
    let cut_off = client(&shop, |asked| match asked {
        Asked::Create => Some(Meddling::After(|_| Reply::drop())),
        _ => Some(Meddling::Instead(Reply::refuse())),
    });
    let summary = shop.finish(queued(&cut_off), &input);
    assert!(matches!(summary.halt, Some(Halt::Refused(_))) && summary.rows.pending == 3);
    assert!(collect(&shop, &input).is_complete());
    assert_eq!(job_sizes(&shop), [3]);
}

#[test]
fn a_job_that_is_older_or_held_or_has_other_targets_is_not_adopted() {
    let (shop, input) = (shop(), urls(0..2));
    let jobs = shop.client(|it| it).jobs();
    let lose_a_submission = |list: fn(Value) -> Reply| {
        let cut_off = client(&shop, |_| Some(Meddling::Instead(Reply::drop())));
        let again = engine(&cut_off).max_age(Some(Duration::ZERO));
        shop.finish(Batch::on(again).queue(Queue::of(&cut_off)), &input);
        // So that a job which is not in the list is not waited for.
        age_jobs(&shop, 60);
        let client =
            client(&shop, move |asked| (asked == Asked::List).then_some(Meddling::After(list)));
        shop.finish(queued(&client), &input).rows.uncertain
    };
    assert!(collect(&shop, &input).is_complete());
    jobs.create([url(0), url(7)], &JobOptions::new()).unwrap();
    assert_eq!(lose_a_submission(Reply::json), 2);

    jobs.create([url(1), url(0)], &JobOptions::new()).unwrap();
    let long_ago = |mut list: Value| {
        list["Jobs"][0]["StartTime"] = "2020-01-01T00:00:00Z".into();
        Reply::json(list)
    };
    assert_eq!(lose_a_submission(long_ago), 2);
    assert_eq!(lose_a_submission(Reply::json), 0);
}

#[test]
fn expired_results_are_uncertain_and_named_as_paid_for() {
    for (gone, status) in [(Asked::Status, 404), (Asked::Result, 410)] {
        let (shop, input) = (shop(), urls(0..3));
        detach(&shop, &input);
        let late = client(&shop, move |asked| {
            (asked == gone).then(|| Meddling::Instead(Reply::new(status)))
        });
        if status == 404 {
            assert_eq!(shop.finish(queued(&late), &input).rows.pending, 3);
            age_jobs(&shop, 3 * 86_400);
        }
        let summary = shop.finish(queued(&late), &input);
        assert_eq!((summary.rows.uncertain, summary.total_credits), (3, 3));
        assert!(errors(&shop)[0].starts_with("paid for, but its result expired"));
        assert_eq!((collect(&shop, &input).rows.uncertain, job_sizes(&shop)), (3, vec![3]));
    }
}

#[test]
fn what_cannot_be_fetched_now_stays_pending_for_the_next_run() {
    let (shop, input) = (shop(), urls(0..3));
    detach(&shop, &input);
    let stranger = shop.client(|it| it.token("another-accounts-token"));
    let stranger = stranger.with_driver(Mock::answering(|_| Reply::new(404)).blocking());
    let summary = shop.finish(queued(&stranger), &input);
    assert!(matches!(summary.halt, Some(Halt::Auth(_))) && summary.rows.pending == 3);

    let fetches = AtomicUsize::new(0);
    let flaky = client(&shop, move |asked| {
        let odd = [Reply::text("not JSON"), Reply::json(r#"{"Status": "pending"}"#)];
        let place = (asked == Asked::Result).then(|| fetches.fetch_add(1, SeqCst))?;
        odd.into_iter().nth(place).map(Meddling::Instead)
    });
    let summary = shop.finish(queued(&flaky), &input);
    assert!(matches!(summary.halt, Some(Halt::Refused(_))));
    assert_eq!((summary.rows.done, summary.rows.pending), (1, 2));

    let fetched = Arc::new(Mutex::new(Vec::new()));
    let log = fetched.clone();
    let counting = client(&shop, move |asked| {
        log.lock().unwrap().extend((asked == Asked::Result).then_some(asked));
        None
    });
    assert!(shop.finish(queued(&counting), &input).is_complete());
    assert_eq!((fetched.lock().unwrap().len(), shop.spent()), (2, 3));
}

#[test]
fn a_refused_submission_costs_nothing_and_leaves_its_rows_pending() {
    for credits in [5, 200] {
        let shop = Shop::new(Sandbox::builder().credits(credits));
        let summary = collect(&shop, &urls(0..300));
        assert!(matches!(summary.halt, Some(Halt::Auth(_))) && summary.submitted.is_none());
        assert_eq!((summary.rows.pending, summary.total_credits), (300, 0));
    }
}

#[test]
fn under_a_cap_a_job_of_one_learns_the_price_and_the_total_stays_within() {
    let shop = shop();
    let dear = |mut result: Value| {
        result["Scrape.do"]["Scrape.do-Request-Cost"] = "40".into();
        Reply::json(result)
    };
    let client =
        client(&shop, move |asked| (asked == Asked::Result).then_some(Meddling::After(dear)));
    let batch = Batch::on(engine(&client).max_credits(Some(230))).queue(Queue::of(&client));
    let summary = shop.finish(batch, &urls(0..50));
    assert!(matches!(summary.halt, Some(Halt::Budget(_))));
    assert_eq!((summary.credits, summary.rows.done, job_sizes(&shop)), (200, 5, vec![1, 4]));
}

#[test]
fn tasks_that_are_not_collected_count_against_the_cap_at_their_worst() {
    let shop = Shop::new(Sandbox::builder().job_polls(u32::MAX));
    let client = shop.client(|it| it);
    let capped = engine(&client).max_credits(Some(400)).patience(Duration::ZERO);
    let batch = Batch::on(capped).queue(Queue::of(&client).detach(true));
    for _ in 0..2 {
        assert_eq!(shop.finish(batch.clone(), &urls(0..9)).submitted.unwrap().tasks, 2);
    }
    assert!(matches!(shop.run(&urls(0..9)).halt, Some(Halt::Budget(_))));
    assert_eq!((job_sizes(&shop), shop.spent()), (vec![2], 0));
}

#[test]
fn with_auto_a_rejected_row_goes_into_a_later_job_even_in_a_later_run() {
    let (shop, input) = (shop(), urls(0..1));
    let walled = |mut result: Value| {
        if result["Scrape.do"]["Scrape.do-Request-Cost"] == "1" {
            result["Content"] = WALL.into();
        }
        Reply::json(result)
    };
    let client =
        client(&shop, move |asked| (asked == Asked::Result).then_some(Meddling::After(walled)));
    let run = |detach| {
        shop.finish(
            Batch::on(engine(&client).auto(true)).queue(Queue::of(&client).detach(detach)),
            &input,
        )
    };
    assert_eq!([run(true).rows.pending, run(true).rows.pending], [1, 1]);
    assert!(run(false).is_complete());
    let route = records(&shop.export()).remove(0).route.unwrap();
    assert!(route.starts_with("scrapedo/") && route != "scrapedo/plain", "{route}");
    assert_eq!(job_sizes(&shop), [1, 1]);
}

#[test]
fn an_option_that_jobs_lack_is_refused_by_name() {
    let shop = shop();
    let refusal = |batch: Batch, input: &str| {
        batch.prepare(Input::new(input.as_bytes()), shop.store()).unwrap_err().to_string()
    };
    let batch = queued(&shop.client(|it| it));
    let shared = refusal(batch.clone().options(Scrape::default().pure_cookies()), &urls(0..1));
    assert!(shared.contains("`pure_cookies`"), "{shared}");
    let own = refusal(batch, r#"{"url": "https://shop.example/", "render": true, "width": 800}"#);
    assert!(own.contains("line 1") && own.contains("width"), "{own}");
    assert_eq!(shop.sandbox.books().requests, 0);
}

#[test]
fn a_result_that_came_as_text_stays_utf_8_whatever_charset_it_names() {
    let page = Reply::new(200)
        .header("Content-Type", "text/html; charset=iso-8859-1")
        .body("<h1>Théière</h1>");
    let shop = Shop::new(Sandbox::builder().job_polls(1).page(url(0), page));
    collect(&shop, &urls([0]));
    let rows = records(&shop.export().select("title", "h1").unwrap());
    assert_eq!(rows[0].field("title"), Some("Théière"));
}

#[test]
fn a_detached_retry_is_not_begun_again_by_the_runs_that_collect_it() {
    let shop = Shop::new(Sandbox::builder().job_polls(0).pages(|_| Some(Reply::html(WALL))));
    let input =
        format!("{{\"url\": \"{}\"}}\n{{\"url\": \"{}\", \"super\": true}}", url(0), url(1));
    assert_eq!(collect(&shop, &input).rows.rejected, 2);
    for _ in 0..4 {
        // The job with the better address never ends.
        let stuck = |mut job: Value| {
            if job["Tasks"][0]["URL"] == url(1) {
                (job["Status"], job["Tasks"][0]["Status"]) = ("pending".into(), "pending".into());
            }
            Reply::json(job)
        };
        let client =
            client(&shop, move |asked| (asked == Asked::Status).then_some(Meddling::After(stuck)));
        let batch = queued(&client).queue(Queue::of(&client).detach(true));
        shop.finish(batch.retry_failed(true), &input);
    }
    assert_eq!(job_sizes(&shop), [1; 4]);
}

#[test]
fn a_job_whose_status_fails_holds_up_no_other() {
    let (shop, input) = (shop(), urls(0..1002));
    detach(&shop, &input);
    let first_fails = |job: Value| match job["TaskIDs"].as_array().unwrap().len() {
        1000 => Reply::new(500),
        _ => Reply::json(job),
    };
    let client = client(&shop, move |asked| {
        (asked == Asked::Status).then_some(Meddling::After(first_fails))
    });
    let rows = shop.finish(queued(&client), &input).rows;
    assert_eq!((rows.done, rows.pending), (2, 1000));
}

#[test]
fn a_lost_submission_waits_for_a_job_that_lists_no_tasks_yet() {
    let (shop, input) = (shop(), urls(0..3));
    fn unlisted(job: &Value) -> Value {
        serde_json::json!({"JobID": job["JobID"], "Status": "queuing", "StartTime": job["StartTime"]})
    }
    let early = client(&shop, |asked| {
        Some(Meddling::After(match asked {
            Asked::Create => |_| Reply::drop(),
            Asked::List => |mut list| {
                list["Jobs"] = list["Jobs"].as_array().unwrap().iter().map(unlisted).collect();
                Reply::json(list)
            },
            _ => |job| Reply::json(unlisted(&job)),
        }))
    });
    assert_eq!(shop.finish(queued(&early), &input).rows.pending, 3);
    assert!(collect(&shop, &input).is_complete());
    assert_eq!(job_sizes(&shop), [3]);
}

#[test]
fn with_auto_a_cancelled_job_is_not_bought_by_a_dearer_route() {
    let shop = Shop::new(Sandbox::builder().job_polls(0).pages(|_| Some(Reply::new(503))));
    let canceled = |mut job: Value| {
        (job["Status"], job["Canceled"]) = ("canceled".into(), true.into());
        Reply::json(job)
    };
    let client =
        client(&shop, move |asked| (asked == Asked::Status).then_some(Meddling::After(canceled)));
    let batch = Batch::on(engine(&client).auto(true)).queue(Queue::of(&client));
    assert_eq!((shop.finish(batch, &urls(0..1)).rows.failed, job_sizes(&shop)), (1, vec![1]));
}
