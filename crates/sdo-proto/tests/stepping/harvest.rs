//! The harvest run by hand, against a made-up queue and clock.

use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

use sdo_proto::machine::{Call, Step, Tick, Time};
use sdo_proto::scrapedo::jobs::{Answer, Harvest, Task, TaskResult};
use sdo_proto::{ErrorKind, Result, Settings, Wait};
use serde_json::json;

use crate::{client, reply};

/// Jobs `0`, `1` and so on, each of tasks `0`, `1` and so on.
struct Queue {
    tasks: usize,
    /// The second at which a job's task ends.
    ends_at: Box<dyn Fn(usize, usize) -> u64>,
    now: Time,
    /// Tasks listed by all polls.
    listed: usize,
    fetched: usize,
    most_under_way: usize,
}

impl Queue {
    fn new(tasks: usize, ends_at: impl Fn(usize, usize) -> u64 + 'static) -> Self {
        let (ends_at, now) = (Box::new(ends_at), Time::EPOCH);
        Queue { tasks, ends_at, now, listed: 0, fetched: 0, most_under_way: 0 }
    }

    /// The calls that were started last end first, but for a poll that has to wait.
    fn run(&mut self, mut harvest: Harvest) -> (Vec<Result<TaskResult>>, Result<()>) {
        let (mut results, mut under_way) = (Vec::new(), VecDeque::new());
        loop {
            results.extend(std::iter::from_fn(|| harvest.pop()));
            under_way.extend(std::iter::from_fn(|| harvest.start()));
            self.most_under_way = self.most_under_way.max(under_way.len());
            let Some(call): Option<Call<Answer>> = under_way.pop_back() else {
                return (results, Ok(()));
            };
            match call.step(&Tick::new(self.now, 0)) {
                Step::Done(Ok(answer)) => harvest.finish(answer),
                Step::Done(Err(error)) => return (results, Err(error)),
                Step::Wait(until, call) => {
                    self.now = if under_way.is_empty() { until.unwrap() } else { self.now };
                    under_way.push_front(call);
                }
                Step::Send(request, _, attempt) => {
                    let (status, body) = self.answer(request.uri().path());
                    under_way.push_back(attempt.reply(reply(status, &[], body)));
                }
            }
        }
    }

    fn answer(&mut self, path: &str) -> (u16, String) {
        let mut ids = path.split('/').skip(4).map(str::parse::<usize>);
        let Some(Ok(job)) = ids.next() else { return (404, String::new()) };
        if ids.next().is_some() {
            self.fetched += 1;
            return (200, json!({"Status": "success"}).to_string());
        }
        self.listed += self.tasks;
        let second = self.now.since(Time::EPOCH).as_secs();
        let state = |task| if (self.ends_at)(job, task) <= second { "success" } else { "pending" };
        let ids: Vec<_> = (0..self.tasks).map(|task| task.to_string()).collect();
        let tasks = (0..self.tasks).map(|task| json!({"TaskID": ids[task], "Status": state(task)}));
        let tasks: Vec<_> = tasks.collect();
        (200, json!({"Status": "queued", "TaskIDs": ids, "Tasks": tasks}).to_string())
    }
}

fn harvest(jobs: usize, wait: impl Into<Wait>) -> Harvest {
    let mut harvest = client(Settings::new()).jobs().harvest(wait);
    (0..jobs).for_each(|job| harvest.add(&job.to_string(), []));
    harvest
}

fn names(results: &[Result<TaskResult>]) -> Vec<String> {
    results.iter().flatten().map(|it| format!("{}/{}", it.job_id, it.task_id)).collect()
}

#[test]
fn results_are_fetched_so_many_at_a_time_and_come_in_order() {
    let mut queue = Queue::new(50, |_, _| 0);
    let (results, end) = queue.run(harvest(1, Wait::FOREVER).concurrency(7));
    assert_eq!(names(&results), Vec::from_iter((0..50).map(|task| format!("0/{task}"))));
    assert_eq!((end.is_ok(), queue.most_under_way, queue.listed), (true, 7, 50));
}

#[test]
fn stored_tasks_are_not_fetched() {
    let (mut queue, mut harvest) = (Queue::new(3, |_, _| 0), harvest(0, Wait::FOREVER));
    harvest.add("0", ["0", "1", "2"].map(String::from));
    harvest.add("1", ["1".to_owned()]);
    assert_eq!(names(&queue.run(harvest).0), ["1/0", "1/2"]);
    assert_eq!(queue.fetched, 2);
}

#[test]
fn polling_costs_in_proportion_to_the_tasks_in_whatever_order_they_end() {
    const TASKS: usize = 20;
    let orders: [fn(usize, usize, usize) -> usize; 3] = [
        |_, job, task| job * TASKS + task,
        |jobs, job, task| (jobs - 1 - job) * TASKS + task,
        |jobs, job, task| task * jobs + job,
    ];
    for order in orders {
        let [few, many] = [10, 80].map(|jobs| {
            let mut queue = Queue::new(TASKS, move |job, task| order(jobs, job, task) as u64);
            let (results, _) = queue.run(harvest(jobs, Wait::FOREVER));
            let distinct = BTreeSet::from_iter(names(&results));
            assert_eq!((distinct.len(), queue.fetched), (jobs * TASKS, jobs * TASKS));
            queue.listed / queue.fetched
        });
        assert!(many <= 2 * few && many < 30, "each task was listed {few}, then {many} times");
    }
}

#[test]
fn stuck_jobs_hold_up_no_other() {
    let mut queue = Queue::new(1, |job, _| if job < 9 { 1000 } else { 0 });
    assert_eq!(names(&queue.run(harvest(10, Wait::FOREVER)).0)[0], "9/0");
}

#[test]
fn what_has_ended_is_handed_on_before_the_wait_runs_out() {
    let mut queue = Queue::new(1, |job, _| if job < 29 { u64::MAX } else { 0 });
    let (results, end) = queue.run(harvest(30, Duration::ZERO));
    let error = end.unwrap_err();
    assert_eq!(names(&results), ["29/0"]);
    assert_eq!((error.kind(), error.job_ids().len()), (ErrorKind::Timeout, 30));
}

#[test]
fn a_missing_job_ends_the_harvest_unless_it_is_to_be_passed() {
    let with_missing = || {
        let mut harvest = harvest(1, Wait::FOREVER);
        ["gone", "1"].into_iter().for_each(|job| harvest.add(job, []));
        harvest
    };
    let (results, end) = Queue::new(1, |_, _| 0).run(with_missing());
    assert_eq!(names(&results), ["0/0"]);
    assert_eq!(end.unwrap_err().status().unwrap(), 404);

    let (results, end) = Queue::new(1, |_, _| 0).run(with_missing().past_missing_jobs());
    let missing = results[1].as_ref().unwrap_err();
    assert_eq!(names(&results), ["0/0", "1/0"]);
    assert!(end.is_ok() && missing.job_ids() == ["gone"] && missing.detail::<Task>().is_none());
}
