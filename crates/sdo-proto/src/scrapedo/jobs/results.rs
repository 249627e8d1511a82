//! Waiting for jobs, and handing over each task's result as it finishes.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use super::replies::{Job, Task};
use super::state::State;
use super::task_result::TaskResult;
use crate::machine::call::Call;
use crate::machine::pager::Pager;
use crate::machine::poll::Schedule;
use crate::machine::time::Time;
use crate::scrapedo::api::Api;
use crate::{ApiKind, Error, ErrorKind, Wait};

const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

fn schedule(within: Option<Duration>) -> Schedule {
    Schedule { first: FIRST_PAUSE, longest: LONGEST_PAUSE, within, exact: true }
}

fn out_of_time(wait: Wait) -> Error {
    let text = format!("not finished after waiting {:?}", wait.limit().unwrap_or_default());
    Error::new(ErrorKind::Timeout, text).with_retryable(true)
}

/// Names the jobs, unless the error says that they are not there.
fn naming(error: Error, ids: impl IntoIterator<Item = String>) -> Error {
    let is_unknown = matches!(error.kind(), ErrorKind::Config(_))
        || error.status().is_some_and(|status| status == 404);
    let ids: Vec<_> = ids.into_iter().collect();
    if is_unknown && ids.len() == 1 { error } else { error.with_job_ids(ids) }
}

impl Api {
    pub(super) fn wait(
        &self,
        job_id: &str,
        wait: Wait,
        mut progress: impl FnMut(&Job) + Send + 'static,
    ) -> Call<Job> {
        let (api, asked_id, id) = (self.follower(), job_id.to_owned(), job_id.to_owned());
        let is_over = move |job: &Job| {
            progress(job);
            job.state.is_terminal()
        };
        Call::poll(schedule(wait.limit()), move || api.status(&asked_id), is_over)
            .try_map(
                move |job| if job.state.is_terminal() { Ok(job) } else { Err(out_of_time(wait)) },
            )
            .map_err(|error| naming(error, [id]))
    }

    pub(super) fn results(&self, mut job_ids: Vec<String>, wait: Wait) -> Call<Pager<TaskResult>> {
        let mut distinct = BTreeSet::new();
        job_ids.retain(|id| distinct.insert(id.clone()));
        let jobs = job_ids
            .into_iter()
            .map(|id| Watched { id, handed: BTreeSet::new(), is_over: false })
            .collect();
        Harvest {
            api: self.follower(),
            wait,
            started: None,
            next_poll: Time::EPOCH,
            jobs: Arc::new(jobs),
            ripe: VecDeque::new(),
        }
        .next()
    }

    fn follower(&self) -> Api {
        Api { following: true, ..self.clone() }
    }

    /// The state of each job that is still open, with its position.
    fn survey(
        self,
        jobs: Arc<Vec<Watched>>,
        mut found: Vec<(usize, Job)>,
    ) -> Call<Vec<(usize, Job)>> {
        let from = found.last().map_or(0, |(index, _)| index + 1);
        let Some(index) = (from..jobs.len()).find(|&index| !jobs[index].is_over) else {
            return Call::done(Ok(found));
        };
        self.status(&jobs[index].id).and_then(move |job| {
            found.push((index, job));
            self.survey(jobs, found)
        })
    }
}

#[derive(Clone)]
struct Watched {
    id: String,
    /// Tasks whose results are handed over, or about to be.
    handed: BTreeSet<String>,
    is_over: bool,
}

impl Watched {
    /// The tasks that have ended since the last look, and whether none is left after those.
    fn news(&self, job: &Job) -> (Vec<Task>, bool) {
        let listed: BTreeSet<_> = job.tasks.iter().map(|task| &task.id).collect();
        let unlisted = job.task_ids.iter().filter(|id| !listed.contains(id));
        let unlisted =
            unlisted.map(|id| Task { id: id.clone(), url: String::new(), state: State::from("") });
        let open = job
            .tasks
            .iter()
            .cloned()
            .chain(unlisted)
            .filter(|task| !self.handed.contains(&task.id));
        // A job can be called finished before its tasks are, and queued after they are.
        let (ended, running): (Vec<_>, Vec<_>) = open.partition(|task| {
            task.state.is_terminal()
                || (job.state.is_terminal()
                    && (!task.state.is_active() || job.state == State::Canceled))
        });
        let is_complete =
            job.state.is_terminal() || (!job.task_ids.is_empty() && job.state != State::Queuing);
        (ended, running.is_empty() && is_complete)
    }
}

struct Harvest {
    api: Api,
    wait: Wait,
    started: Option<Time>,
    next_poll: Time,
    jobs: Arc<Vec<Watched>>,
    /// Ended tasks whose results are still to be fetched, each with its job's position.
    ripe: VecDeque<(usize, Task)>,
}

impl Harvest {
    fn next(mut self) -> Call<Pager<TaskResult>> {
        match self.ripe.pop_front() {
            Some((job, task)) => self.fetch(job, task),
            None if self.jobs.iter().all(|job| job.is_over) => Call::done(Ok(Pager::of([]))),
            None => Call::sleep_until(self.next_poll).then(|now| match now {
                Ok(now) => self.poll(now),
                Err(error) => self.fail(error),
            }),
        }
    }

    fn poll(mut self, now: Time) -> Call<Pager<TaskResult>> {
        let started = *self.started.get_or_insert(now);
        let left = self.wait.limit().map(|limit| limit.saturating_sub(now.since(started)));
        let (api, asked, compared) = (self.api.clone(), self.jobs.clone(), self.jobs.clone());
        let has_news = move |found: &Vec<(usize, Job)>| {
            found
                .iter()
                .map(|(index, job)| compared[*index].news(job))
                .any(|(ended, is_over)| is_over || !ended.is_empty())
        };
        self.next_poll = now + FIRST_PAUSE;
        Call::poll(schedule(left), move || api.clone().survey(asked.clone(), Vec::new()), has_news)
            .then(|found| match found {
                Ok(found) => self.note(found),
                Err(error) => self.fail(error),
            })
    }

    fn note(mut self, found: Vec<(usize, Job)>) -> Call<Pager<TaskResult>> {
        let mut any_over = false;
        for (index, job) in found {
            let watched = &mut Arc::make_mut(&mut self.jobs)[index];
            let (ended, is_over) = watched.news(&job);
            self.ripe.extend(
                ended
                    .into_iter()
                    .filter(|task| watched.handed.insert(task.id.clone()))
                    .map(|task| (index, task)),
            );
            watched.is_over = is_over;
            any_over |= is_over;
        }
        if any_over || !self.ripe.is_empty() {
            self.next()
        } else {
            self.fail(out_of_time(self.wait))
        }
    }

    fn fetch(self, job: usize, task: Task) -> Call<Pager<TaskResult>> {
        let job_id = self.jobs[job].id.clone();
        // The tick keeps a long run of unusable ids, which fail at once, from nesting.
        Call::sleep_until(Time::EPOCH).then(move |now| {
            let result = now.map_or_else(
                |error| Call::done(Err(error)),
                |_| self.api.result(&job_id, &task.id),
            );
            result.then(move |result| {
                let item = match result {
                    Err(error)
                        if matches!(
                            error.kind(),
                            ErrorKind::Cancelled | ErrorKind::Api(ApiKind::Auth)
                        ) =>
                    {
                        return self.fail(error);
                    }
                    Err(error) => {
                        let error = error
                            .with_note(format!("the result of task {} was not fetched", task.id));
                        Err(self.api.hide(error.with_job_ids([job_id]).with_detail(task)))
                    }
                    Ok(result) => Ok(result),
                };
                Call::done(Ok(Pager::of_results([item]).followed_by(self.next())))
            })
        })
    }

    fn fail(&self, error: Error) -> Call<Pager<TaskResult>> {
        Call::done(Err(naming(error, self.jobs.iter().map(|job| job.id.clone()))))
            .hiding(self.api.session.secret())
    }
}
