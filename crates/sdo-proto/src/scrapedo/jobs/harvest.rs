//! Collecting the results of jobs, several at a time.
//!
//! ```text
//!          poll             fetch                     pop
//!   jobs --------> ended ---------> window, in order -----> the caller
//!     one at a time     so many at a time
//! ```
//!
//! Each stage waits while the next is full, so memory does not grow with the number of tasks.

use std::any::Any;
use std::collections::{BTreeSet, VecDeque};
use std::fmt;
use std::sync::Arc;

use super::polling::{Poll, Polling};
use super::replies::{Job, Task};
use super::task_result::TaskResult;
use super::wait::{naming, out_of_time};
use crate::machine::call::Call;
use crate::machine::pager::Source;
use crate::machine::time::Time;
use crate::scrapedo::api::Api;
use crate::{ApiKind, Error, ErrorKind, Result, Wait};

const DEFAULT_CONCURRENCY: usize = 16;

/// The machine that polls jobs and fetches each task's result once, when the task has ended.
///
/// Get one from [`Jobs::harvest`](super::Jobs::harvest), [`add`](Harvest::add) jobs to it, and have
/// a driver run it with [`Jobs::collect`](super::Jobs::collect). To run it by hand, take what
/// [`pop`](Harvest::pop) gives, begin each call that [`start`](Harvest::start) gives, and pass each
/// call's value to [`finish`](Harvest::finish), in any order. It is over when no call is under way
/// and none starts, or when a call fails. All its requests are free, so it may be dropped at will.
#[must_use = "a harvest fetches nothing until it is run"]
pub struct Harvest {
    api: Api,
    wait: Wait,
    concurrency: usize,
    passes_missing_jobs: bool,
    job_ids: Vec<String>,
    feed: Option<Box<Feed>>,
    polling: Polling,
    is_polling: bool,
    /// Tasks that have ended and are still to be fetched, each with its job's id.
    ended: VecDeque<(Arc<str>, Task)>,
    /// Results are handed on in the order in which their fetches began, so that the order does not
    /// depend on the network.
    window: VecDeque<Slot>,
    /// How many slots have left the window.
    popped: usize,
    fetching: usize,
    /// What ends the harvest, once the results before it are handed on.
    failure: Option<Error>,
    is_over: bool,
}

type Feed = dyn FnMut() -> Option<(String, Vec<String>)> + Send + Sync;

enum Slot {
    Fetching,
    Filled(Box<Result<TaskResult>>),
    /// The fetch has ended the harvest.
    Empty,
}

/// The value of a call from [`Harvest::start`], for [`Harvest::finish`].
#[derive(Debug)]
pub struct Answer(Answered);

#[derive(Debug)]
enum Answered {
    Poll { number: usize, job_id: String, asked: Time, job: Result<Box<Job>> },
    Fetch { slot: usize, result: Box<Result<TaskResult>> },
}

impl Harvest {
    pub(super) fn new(api: &Api, wait: Wait) -> Self {
        Harvest {
            api: api.follower(),
            wait,
            concurrency: DEFAULT_CONCURRENCY,
            passes_missing_jobs: false,
            job_ids: Vec::new(),
            feed: None,
            polling: Polling::new(wait),
            is_polling: false,
            ended: VecDeque::new(),
            window: VecDeque::new(),
            popped: 0,
            fetching: 0,
            failure: None,
            is_over: false,
        }
    }

    /// Sets how many results are fetched at once. The default is 16, and 0 counts as 1.
    pub fn concurrency(mut self, most: usize) -> Self {
        self.concurrency = most.max(1);
        self
    }

    /// Goes on past a job that the service does not know or has forgotten (404 or 410). Such a job
    /// is then one item: an error with only that job in [`Error::job_ids`], and no [`Task`].
    pub fn past_missing_jobs(mut self) -> Self {
        self.passes_missing_jobs = true;
        self
    }

    /// Adds a job, but for the tasks whose ids are `stored`. Add each job once.
    pub fn add(&mut self, job_id: &str, stored: impl IntoIterator<Item = String>) {
        self.job_ids.push(job_id.to_owned());
        self.polling.add(job_id.to_owned(), stored.into_iter().collect());
    }

    /// Asks `feed` for more jobs to [`add`](Harvest::add) whenever a call could start, so that jobs
    /// can join while a driver runs the harvest. It must not block, and gives `None` if it has none now.
    pub fn fed_by(
        mut self,
        feed: impl FnMut() -> Option<(String, Vec<String>)> + Send + Sync + 'static,
    ) -> Self {
        self.feed = Some(Box::new(feed));
        self
    }

    /// Adds these jobs whole, each once.
    pub(super) fn with_jobs(mut self, job_ids: Vec<String>) -> Self {
        let mut distinct = BTreeSet::new();
        job_ids.iter().filter(|id| distinct.insert(*id)).for_each(|id| self.add(id, []));
        self
    }

    /// The next result, if it is in hand. An error concerns one [`Task`], which is its
    /// [`detail`](Error::detail), or one job that is missing.
    pub fn pop(&mut self) -> Option<Result<TaskResult>> {
        while !matches!(self.window.front()?, Slot::Fetching) {
            self.popped += 1;
            if let Slot::Filled(result) = self.window.pop_front()? {
                return Some(*result);
            }
        }
        None
    }

    /// A call that should begin now. Only the last one can fail, with what has ended the harvest.
    pub fn start(&mut self) -> Option<Call<Answer>> {
        while let Some((job_id, stored)) = self.feed.as_mut().and_then(|feed| feed()) {
            self.add(&job_id, stored);
        }
        let most_held = self.concurrency.saturating_mul(2);
        if self.fetching < self.concurrency
            && self.window.len() < most_held
            && let Some((job_id, task)) = self.ended.pop_front()
        {
            return Some(self.fetch(job_id, task));
        }
        if self.is_polling || self.is_over {
            return None;
        }
        if self.failure.is_none() {
            let poll = self.polling.next().filter(|_| self.ended.len() <= most_held)?;
            return Some(self.poll(poll));
        }
        self.is_over = self.ended.is_empty() && self.window.is_empty();
        let error = naming(self.failure.take_if(|_| self.is_over)?, self.job_ids.clone());
        Some(Call::done(Err(error)).hiding(self.api.session.secret()))
    }

    /// Takes the value of a call that [`start`](Harvest::start) gave.
    pub fn finish(&mut self, Answer(answer): Answer) {
        match answer {
            Answered::Poll { number, job_id, asked, job } => {
                self.is_polling = false;
                self.note_poll(number, job_id, asked, job);
            }
            Answered::Fetch { slot, result } => {
                self.fetching = self.fetching.saturating_sub(1);
                let filled = match *result {
                    Err(error) if stops_all(&error) => {
                        self.fail(error);
                        Slot::Empty
                    }
                    _ => Slot::Filled(result),
                };
                if let Some(slot) = self.window.get_mut(slot.wrapping_sub(self.popped)) {
                    *slot = filled;
                }
            }
        }
    }

    fn poll(&mut self, Poll { number, job_id, due }: Poll) -> Call<Answer> {
        self.is_polling = true;
        let api = self.api.clone();
        Call::sleep_until(due).then(move |now| {
            let (asked, status) = match now {
                Ok(now) => (now, api.status(&job_id)),
                Err(error) => (due, Call::done(Err(error))),
            };
            status.map(Box::new).then(move |job| {
                Call::done(Ok(Answer(Answered::Poll { number, job_id, asked, job })))
            })
        })
    }

    fn note_poll(&mut self, number: usize, job_id: String, asked: Time, job: Result<Box<Job>>) {
        let job = match job {
            _ if self.failure.is_some() => return,
            Ok(job) => Some(job),
            Err(error) if self.passes_missing_jobs && is_missing(&error) => {
                let error = self.api.hide(error.with_job_ids([job_id.clone()]));
                self.window.push_back(Slot::Filled(Box::new(Err(error))));
                None
            }
            Err(error) => return self.fail(error),
        };
        let (job_id, ended) = (Arc::from(job_id), self.polling.note(number, asked, job.as_deref()));
        self.ended.extend(ended.into_iter().map(|task| (Arc::clone(&job_id), task)));
        if self.polling.is_out_of_time() {
            self.fail(out_of_time(self.wait));
        }
    }

    fn fetch(&mut self, job_id: Arc<str>, task: Task) -> Call<Answer> {
        let (api, slot) = (self.api.clone(), self.popped + self.window.len());
        self.window.push_back(Slot::Fetching);
        self.fetching += 1;
        self.api.result(&job_id, &task.id).then(move |result| {
            let result = match result {
                Ok(result) => Ok(result.belonging_to(&job_id, task)),
                Err(error) if stops_all(&error) => Err(error),
                Err(error) => {
                    let note = format!("the result of task {} was not fetched", task.id);
                    let error = error.with_note(note).with_job_ids([job_id.to_string()]);
                    Err(api.hide(error.with_detail(task)))
                }
            };
            Call::done(Ok(Answer(Answered::Fetch { slot, result: Box::new(result) })))
        })
    }

    /// Polls no more. Tasks that are known to have ended are still fetched, if they can be.
    fn fail(&mut self, error: Error) {
        if stops_all(&error) {
            self.ended.clear();
            self.failure = Some(error);
        } else {
            self.failure.get_or_insert(error);
        }
    }
}

/// Whether every other request would fail in the same way.
fn stops_all(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Cancelled | ErrorKind::Api(ApiKind::Auth))
}

fn is_missing(error: &Error) -> bool {
    error.status().is_some_and(|status| status == 404 || status == 410)
}

impl Source<TaskResult> for Harvest {
    fn pop(&mut self) -> Option<Result<TaskResult>> {
        self.pop()
    }

    fn start(&mut self) -> Option<Call<Box<dyn Any + Send>>> {
        Some(self.start()?.map(|answer| Box::new(answer) as _))
    }

    fn finish(&mut self, outcome: Box<dyn Any + Send>) {
        if let Ok(answer) = outcome.downcast() {
            self.finish(*answer);
        }
    }
}

impl fmt::Debug for Harvest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Harvest")
            .field("jobs", &self.job_ids.len())
            .field("fetching", &self.fetching)
            .finish_non_exhaustive()
    }
}
