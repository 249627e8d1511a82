//! Jobs from end to end, through the sandbox, on both drivers.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Barrier, mpsc};
use std::time::Duration;

use sdo_mock::{FakeClock, Reply, Sandbox, SandboxBuilder, Server};
use sdo_proto::scrapedo::jobs::{Job, JobFilter, JobOptions, Jobs, Sort, State, Task, TaskResult};
use sdo_proto::{ApiKind, ErrorKind, Result, Scrape, ScrapeDo, Settings, Wait};
use sdo_reqwest::Async;
use sdo_tests::Backend;
use sdo_ureq::Blocking;
use serde_json::json;

fn on_both_drivers(test: impl Fn(&dyn Fn(Settings) -> Jobs<Backend>, &FakeClock)) {
    let drivers: [fn(FakeClock) -> Backend; 2] = [
        |clock| Blocking::new().with_clock(clock).with_env(|_| None).into(),
        |clock| Async::new().with_clock(clock).with_env(|_| None).into(),
    ];
    for driver in drivers {
        let clock = FakeClock::new();
        test(&|settings| ScrapeDo::new(driver(clock.clone()), settings).unwrap().jobs(), &clock);
    }
}

fn in_sandbox(
    setup: impl Fn(SandboxBuilder) -> SandboxBuilder,
    test: impl Fn(Jobs<Backend>, &Sandbox, &FakeClock),
) {
    on_both_drivers(|jobs, clock| {
        let sandbox = setup(Sandbox::builder()).start().unwrap();
        test(jobs(sandbox.settings()), &sandbox, clock);
    });
}

fn settings_for(server: &Server) -> Settings {
    Settings::new().token(sdo_mock::TOKEN).async_base_url(server.url())
}

fn targets(count: usize) -> Vec<String> {
    (0..count).map(|number| format!("https://shop.example/{number}")).collect()
}

fn create(jobs: &Jobs<Backend>, count: usize) -> String {
    jobs.create(targets(count), &JobOptions::new()).unwrap().id
}

#[test]
fn each_of_2500_targets_comes_back_exactly_once() {
    in_sandbox(
        |sandbox| sandbox.job_polls(3),
        |jobs, sandbox, _| {
            let mut due = BTreeSet::from_iter(targets(2500));
            let mut job_ids = BTreeSet::new();
            for result in jobs.run(targets(2500), &JobOptions::new(), Wait::default()) {
                let result = result.unwrap();
                assert!(due.remove(&result.url), "{} came twice", result.url);
                assert!(result.page().unwrap().text().contains(&format!("{}<", result.url)));
                job_ids.insert(result.job_id);
            }
            assert_eq!((due.len(), job_ids.len()), (0, 3));
            let books = sandbox.books();
            assert_eq!((books.charges.len(), books.credits_spent), (2500, 2500));
        },
    );
}

#[test]
fn results_come_while_the_job_runs_and_each_has_its_own_state() {
    let name = "r\u{e9}sum\u{e9}.bin";
    let binary = Reply::new(200).header("X-Name", name).body([0xff, 0]);
    in_sandbox(
        |sandbox| {
            let sandbox = sandbox.page("https://shop.example/0", binary.clone());
            sandbox.page("https://shop.example/1", Reply::new(503)).job_polls(1000)
        },
        |jobs, sandbox, _| {
            let options = JobOptions::from_scrape(&Scrape::default().render()).unwrap();
            let mut results = jobs.run(targets(1000), &options, Wait::FOREVER);
            assert_eq!(sandbox.books().requests, 0);

            let page = results.next().unwrap().unwrap().page().unwrap();
            assert_eq!((page.bytes(), page.cost()), (&[0xff, 0][..], Some(5)));
            assert_eq!(page.header("x-name").as_deref(), Some(name));
            assert_eq!(results.next().unwrap().unwrap().state, State::Error);
            assert!(jobs.status("job-1").unwrap().state.is_active());
        },
    );
}

#[test]
fn a_wait_backs_off_and_reports_each_poll() {
    in_sandbox(
        |sandbox| sandbox.job_polls(4),
        |jobs, _, clock| {
            let (sender, states) = mpsc::channel();
            let progress = move |job: &Job| {
                sender.send(job.state.clone()).unwrap();
            };
            let job = jobs.wait_with(&create(&jobs, 4), Wait::default(), progress).unwrap();
            assert_eq!(job.state, State::Success);
            let pauses = [500, 750, 1125].map(Duration::from_millis);
            assert!(pauses.starts_with(&clock.pauses()) && !clock.pauses().is_empty());
            assert_eq!(states.try_iter().count(), clock.pauses().len() + 1);
        },
    );
}

#[test]
fn a_wait_ends_at_its_deadline_and_leaves_the_job_running() {
    const LIMIT: Duration = Duration::from_secs(90);
    in_sandbox(
        |sandbox| sandbox.job_polls(u32::MAX),
        |jobs, _, clock| {
            let id = create(&jobs, 2);
            let error = jobs.wait(&id, LIMIT).unwrap_err();
            assert_eq!((error.kind(), error.job_ids()), (ErrorKind::Timeout, &[id.clone()][..]));
            assert_eq!(clock.elapsed(), LIMIT);
            assert_eq!(clock.pauses().into_iter().max(), Some(Duration::from_secs(10)));
            assert!(jobs.status(&id).unwrap().state.is_active());

            let mut results = jobs.run(targets(1001), &JobOptions::new(), LIMIT);
            let error = results.next().unwrap().unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Timeout);
            assert_eq!(error.job_ids(), ["job-2", "job-3"]);
            assert_eq!(clock.elapsed(), 2 * LIMIT);
            assert!(results.next().is_none());
        },
    );
}

#[test]
fn a_listing_fetches_only_the_pages_that_are_read() {
    in_sandbox(
        |sandbox| sandbox,
        |jobs, sandbox, _| {
            let created: Vec<_> = (0..7).map(|_| create(&jobs, 1)).collect();
            let pages_fetched = || sandbox.books().requests - 7;
            let filter = JobFilter::new().page_size(3).sort(Sort::OldestFirst);
            let mut listed = jobs.list_all(&filter).map(|job| job.unwrap().id);
            assert_eq!(pages_fetched(), 0);
            assert_eq!(Vec::from_iter(listed.by_ref().take(3)), created[..3]);
            assert_eq!(pages_fetched(), 1);
            assert_eq!(Vec::from_iter(listed), created[3..]);
            assert_eq!(pages_fetched(), 3);
        },
    );
}

#[test]
fn a_job_created_during_a_listing_repeats_no_other() {
    in_sandbox(
        |sandbox| sandbox,
        |jobs, _, _| {
            (0..4).for_each(|_| drop(create(&jobs, 1)));
            let mut listed = jobs.list_all(&JobFilter::new().page_size(2));
            assert_eq!(listed.next().unwrap().unwrap().id, "job-4");
            create(&jobs, 1);
            let rest: Vec<_> = listed.map(|job| job.unwrap().id).collect();
            assert_eq!(rest, ["job-3", "job-2", "job-1"]);
        },
    );
}

#[test]
fn a_cancelled_job_still_gives_a_result_for_each_task() {
    in_sandbox(
        |sandbox| sandbox.job_polls(u32::MAX),
        |jobs, sandbox, _| {
            let id = create(&jobs, 3);
            jobs.cancel(&id).unwrap();
            let states = jobs.results([&id, &id], Wait::default()).map(|task| task.unwrap().state);
            assert_eq!(Vec::from_iter(states), [State::Error, State::Error, State::Error]);
            assert_eq!(jobs.cancel(&id).unwrap_err().status().unwrap(), 406);
            assert_eq!(sandbox.books().credits_spent, 0);
        },
    );
}

#[test]
fn a_failed_submission_names_the_jobs_that_it_created() {
    on_both_drivers(|jobs, _| {
        let posts = Arc::new(AtomicUsize::new(0));
        let counted = posts.clone();
        let server = Server::start(move |_| match counted.fetch_add(1, Ordering::SeqCst) {
            number @ 0..2 => Reply::json(json!({"JobID": format!("j{number}")})),
            _ => Reply::drop(),
        });
        let jobs = jobs(settings_for(server.as_ref().unwrap()));
        let error = jobs.submit(targets(3500), &JobOptions::new()).unwrap_err();
        assert_eq!(error.job_ids(), ["j0", "j1"]);
        assert!(error.to_string().contains("the first 2000 targets were submitted"), "{error}");
        assert_eq!(posts.load(Ordering::SeqCst), 3);
    });
}

#[test]
fn a_failed_poll_names_the_jobs() {
    on_both_drivers(|jobs, _| {
        let server = Server::start(|request| match request.method().as_str() {
            "POST" => Reply::json(json!({"JobID": "j"})),
            _ => Reply::new(401),
        });
        let jobs = jobs(settings_for(server.as_ref().unwrap()));
        let mut results = jobs.run(targets(1), &JobOptions::new(), Wait::default());
        let error = results.next().unwrap().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Api(ApiKind::Auth));
        assert_eq!(error.job_ids(), ["j"]);
        assert!(results.next().is_none());
    });
}

#[test]
fn a_broken_connection_does_not_end_a_wait_or_cost_a_result() {
    on_both_drivers(|jobs, _| {
        let requests = AtomicUsize::new(0);
        let server = Server::start(move |_| match requests.fetch_add(1, Ordering::SeqCst) % 2 {
            0 => Reply::drop(),
            _ => Reply::json(json!({"Status": "success", "TaskIDs": ["a"]})),
        });
        let jobs = jobs(settings_for(server.as_ref().unwrap()));
        assert_eq!(jobs.wait("j", Wait::default()).unwrap().state, State::Success);
        assert_eq!(jobs.results(["j"], Wait::default()).flatten().count(), 1);
        assert_eq!(jobs.status("j").unwrap_err().kind(), ErrorKind::Transport);
    });
}

#[test]
fn one_lost_result_does_not_cost_the_others() {
    on_both_drivers(|jobs, _| {
        let server = Server::start(|request| match request.uri().path() {
            "/api/v1/jobs/j" => Reply::json(json!({"Status": "success", "TaskIDs": ["a", "b"]})),
            "/api/v1/jobs/j/a" => Reply::new(410),
            _ => Reply::json(json!({"TaskID": "b", "Status": "success"})),
        });
        let jobs = jobs(settings_for(server.as_ref().unwrap()));
        let results: Vec<Result<TaskResult>> = jobs.results(["j"], Wait::default()).collect();
        let [Err(lost), Ok(kept)] = &results[..] else { panic!("{results:?}") };
        assert_eq!(lost.job_ids(), ["j"]);
        assert_eq!((&*lost.detail::<Task>().unwrap().id, &*kept.task_id), ("a", "b"));
    });
}

#[test]
fn sixteen_results_are_fetched_at_once() {
    on_both_drivers(|jobs, _| {
        let all_asked = Barrier::new(16);
        let ids: Vec<_> = (0..32).map(|number| number.to_string()).collect();
        let job = json!({"Status": "success", "TaskIDs": ids});
        let server = Server::start(move |request| {
            if request.uri().path().ends_with("/j") {
                return Reply::json(job.clone());
            }
            all_asked.wait();
            Reply::json(json!({"Status": "success"}))
        });
        let results = jobs(settings_for(server.as_ref().unwrap())).results(["j"], Wait::default());
        assert_eq!(Vec::from_iter(results.map(|result| result.unwrap().task_id)), ids);
    });
}

#[test]
fn a_job_is_created_only_when_it_is_asked_for() {
    in_sandbox(
        |sandbox| sandbox,
        |jobs, sandbox, _| {
            let mut created = jobs.submit_each(targets(2001), &JobOptions::new());
            assert_eq!(created.next().unwrap().unwrap().task_ids.len(), 1000);
            assert_eq!(sandbox.books().requests, 1);
            assert_eq!(Vec::from_iter(created.map(|job| job.unwrap().task_ids.len())), [1000, 1]);
        },
    );
}
