//! Which job to poll next, and when.
//!
//! A poll lists all of a job's tasks, so polling every job again and again would cost the square
//! of the number of tasks. Polls therefore come in rounds. A round goes on from the oldest job
//! until it has met two that are still running, and then looks at two more, each round further
//! along, so that a stuck job holds up no other. A job that is over is polled for the last time,
//! and so does not count. The pause between rounds grows unless they find a fair share of the
//! tasks newly ended.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound::{Excluded, Unbounded};
use std::time::Duration;

use super::replies::{Job, Task};
use super::state::State;
use super::wait::{FIRST_PAUSE, LONGEST_PAUSE};
use crate::Wait;
use crate::machine::time::Time;

/// The running jobs that each half of a round may poll.
const RUNNING_PER_HALF: usize = 2;

/// A round is worth repeating soon if at least one in this many of the tasks listed was news.
const FAIR_SHARE: usize = 8;

pub(super) struct Polling {
    wait: Wait,
    /// When the wait is over. It is counted from the first poll.
    limit: Option<Time>,
    /// The jobs that may have more to give, numbered from 1 in the order in which they were added.
    open: BTreeMap<usize, OpenJob>,
    added: usize,
    /// The job at which the second half of the last round stopped.
    cursor: usize,
    next_pause: Duration,
    round: Round,
    is_out_of_time: bool,
}

struct OpenJob {
    id: String,
    /// Tasks that the caller has, or whose results are being fetched.
    taken: BTreeSet<String>,
}

#[derive(Default)]
struct Round {
    due: Time,
    /// The job that was polled last, or 0.
    position: usize,
    running_met: usize,
    /// It began after the limit, so it polls every job, lest a finished task be left behind.
    is_overdue: bool,
    listed: usize,
    ended: usize,
}

/// A poll to make.
pub(super) struct Poll {
    pub(super) number: usize,
    pub(super) job_id: String,
    pub(super) due: Time,
}

impl Polling {
    pub(super) fn new(wait: Wait) -> Self {
        Polling {
            wait,
            limit: None,
            open: BTreeMap::new(),
            added: 0,
            cursor: 0,
            next_pause: FIRST_PAUSE,
            round: Round::default(),
            is_out_of_time: false,
        }
    }

    pub(super) fn add(&mut self, id: String, taken: BTreeSet<String>) {
        self.added += 1;
        self.open.insert(self.added, OpenJob { id, taken });
    }

    pub(super) fn is_out_of_time(&self) -> bool {
        self.is_out_of_time
    }

    pub(super) fn next(&self) -> Option<Poll> {
        let Round { position, running_met, is_overdue, due, .. } = self.round;
        let after = match running_met / RUNNING_PER_HALF {
            _ if self.is_out_of_time => return None,
            _ if is_overdue => position,
            0 => position,
            1 => position.max(self.cursor),
            _ => return None,
        };
        let (&number, job) = self.open.range((Excluded(after), Unbounded)).next()?;
        Some(Poll { number, job_id: job.id.clone(), due })
    }

    /// Takes the answer to the poll that began at `asked`, or none for a job that is gone. Gives
    /// the tasks that have ended since the last one.
    pub(super) fn note(&mut self, number: usize, asked: Time, job: Option<&Job>) -> Vec<Task> {
        self.limit = self.limit.or_else(|| Some(asked + self.wait.limit()?));
        if self.round.position == 0 {
            self.round.is_overdue = self.limit.is_some_and(|limit| limit <= asked);
        }
        let (ended, is_over) = match job.zip(self.open.get_mut(&number)) {
            Some((job, open)) => open.take_ended(job),
            None => (Vec::new(), true),
        };
        if self.round.running_met >= RUNNING_PER_HALF {
            self.cursor = number;
        }
        if is_over {
            self.open.remove(&number);
        }
        self.round.position = number;
        self.round.running_met += usize::from(!is_over);
        self.round.listed += job.map_or(0, |job| job.tasks.len().max(job.task_ids.len()));
        self.round.ended += ended.len();
        if self.next().is_none() {
            self.end_round(asked);
        }
        ended
    }

    fn end_round(&mut self, now: Time) {
        let Round { listed, ended, is_overdue, .. } = self.round;
        let was_fruitful = ended > 0 && ended * FAIR_SHARE >= listed;
        if was_fruitful {
            self.next_pause = FIRST_PAUSE;
        }
        // While results come quickly, it is the reading and not the service that takes the time.
        self.is_out_of_time = is_overdue && !was_fruitful && !self.open.is_empty();
        if self.open.keys().next_back().is_none_or(|&last| last <= self.cursor) {
            self.cursor = 0;
        }
        let due = now + self.next_pause;
        let due = self.limit.filter(|&limit| limit > now).map_or(due, |limit| limit.min(due));
        self.next_pause = (self.next_pause + self.next_pause / 2).min(LONGEST_PAUSE);
        self.round = Round { due, ..Round::default() };
    }
}

impl OpenJob {
    /// The tasks that have ended since the last poll, and whether none is left after those.
    fn take_ended(&mut self, job: &Job) -> (Vec<Task>, bool) {
        let listed: BTreeSet<_> = job.tasks.iter().map(|task| &task.id).collect();
        let unlisted = job.task_ids.iter().filter(|id| !listed.contains(id));
        let unlisted: Vec<_> = unlisted
            .map(|id| Task { id: id.clone(), url: String::new(), state: State::from("") })
            .collect();
        let open = job.tasks.iter().chain(&unlisted).filter(|task| !self.taken.contains(&task.id));
        let (ended, running): (Vec<_>, Vec<_>) = open.partition(|task| job.is_through_with(task));
        let ended = ended.into_iter().filter(|task| self.taken.insert(task.id.clone()));
        // The tasks of a cancelled job are listed as errors.
        let is_canceled = job.canceled || job.state == State::Canceled;
        let ended = ended.map(|task| match is_canceled && !task.state.is_success() {
            true => Task { state: State::Canceled, ..task.clone() },
            false => task.clone(),
        });
        (ended.collect(), running.is_empty() && job.lists_all_tasks())
    }
}
