//! The job API's replies, read leniently. In serde, the keys are the service's own.

use serde::Serialize;
use serde_json::Value;

use super::state::State;
use crate::page::json::Lenient;
use crate::{Raw, Timestamp};

/// A job that has just been accepted.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "PascalCase")]
#[non_exhaustive]
pub struct CreatedJob {
    /// The job's id.
    #[serde(rename = "JobID")]
    pub id: String,
    /// The service's word on it.
    pub message: String,
    /// One id for each target, in order.
    #[serde(rename = "TaskIDs")]
    pub task_ids: Vec<String>,
    /// The whole reply.
    #[serde(skip)]
    pub raw: Raw,
}

/// A job and its tasks.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "PascalCase")]
#[non_exhaustive]
pub struct Job {
    /// The job's id.
    #[serde(rename = "JobID")]
    pub id: String,
    /// One id for each task.
    #[serde(rename = "TaskIDs")]
    pub task_ids: Vec<String>,
    /// Where the job stands.
    #[serde(rename = "Status")]
    pub state: State,
    /// When it began.
    pub start_time: Timestamp,
    /// When it ended.
    pub end_time: Timestamp,
    /// Slots that it holds.
    pub acquired_concurrency: i64,
    /// Slots that it may hold.
    pub limit_concurrency: i64,
    /// Whether it was cancelled.
    pub canceled: bool,
    /// Where each task stands.
    pub tasks: Vec<Task>,
    /// The whole reply.
    #[serde(skip)]
    pub raw: Raw,
}

/// One target of a job.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Task {
    /// The task's id.
    #[serde(rename = "TaskID")]
    pub id: String,
    /// The target.
    #[serde(rename = "URL")]
    pub url: String,
    /// Where the task stands.
    #[serde(rename = "Status")]
    pub state: State,
}

/// One page of an account's jobs.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "PascalCase")]
#[non_exhaustive]
pub struct JobList {
    /// The jobs on this page.
    pub jobs: Vec<Job>,
    /// Jobs on all pages.
    pub total_count: i64,
    /// The most jobs on a page.
    pub page_size: i64,
    /// This page, from 1.
    pub page_number: i64,
    /// The number of pages.
    pub total_pages: i64,
}

/// An account's job slots and credits.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "PascalCase")]
#[non_exhaustive]
pub struct Account {
    /// Slots for jobs.
    pub total_concurrency: i64,
    /// Those that are free.
    pub free_concurrency: i64,
    /// Jobs that have not ended.
    pub active_jobs: i64,
    /// Credits left.
    pub available_credits: i64,
}

impl CreatedJob {
    pub(super) fn read(value: Value) -> Self {
        let job = Lenient(&value);
        let (id, message, task_ids) =
            (job.text("JobID"), job.text("Message"), job.texts("TaskIDs"));
        CreatedJob { id, message, task_ids, raw: value.into() }
    }
}

impl Job {
    /// Whether all its tasks have ended, which its own [`state`](Job::state) does not tell.
    pub fn has_ended(&self) -> bool {
        self.lists_all_tasks()
            && (self.state.is_terminal() || self.tasks.len() >= self.task_ids.len())
            && self.tasks.iter().all(|task| self.is_through_with(task))
    }

    /// A job that is still being prepared may not.
    pub(super) fn lists_all_tasks(&self) -> bool {
        self.state.is_terminal() || (!self.task_ids.is_empty() && self.state != State::Queuing)
    }

    /// The service may call a job finished while some of its tasks still run, and may call it
    /// queued after all of them have ended. So a task's own state decides, and the job's counts
    /// only if the task has none that is known, or if the job was cancelled.
    pub(super) fn is_through_with(&self, task: &Task) -> bool {
        task.state.is_terminal()
            || (self.state.is_terminal()
                && (!task.state.is_active() || self.state == State::Canceled))
    }

    pub(super) fn read(value: Value) -> Self {
        let job = Lenient(&value);
        Job {
            id: job.text("JobID"),
            task_ids: job.texts("TaskIDs"),
            state: State::read(job),
            start_time: job.text("StartTime").into(),
            end_time: job.text("EndTime").into(),
            acquired_concurrency: job.integer("AcquiredConcurrency"),
            limit_concurrency: job.integer("LimitConcurrency"),
            canceled: job.flag("Canceled"),
            tasks: job.objects("Tasks", |task| Task {
                id: task.text("TaskID"),
                url: task.text("URL"),
                state: State::read(task),
            }),
            raw: value.into(),
        }
    }
}

impl JobList {
    pub(super) fn read(value: Value) -> Self {
        let list = Lenient(&value);
        JobList {
            jobs: list.objects("Jobs", |job| Job::read(job.0.clone())),
            total_count: list.integer("TotalCount"),
            page_size: list.integer("PageSize"),
            page_number: list.integer("PageNumber"),
            total_pages: list.integer("TotalPages"),
        }
    }
}

impl Account {
    pub(super) fn read(value: Value) -> Self {
        let me = Lenient(&value);
        Account {
            total_concurrency: me.integer("TotalConcurrency"),
            free_concurrency: me.integer("FreeConcurrency"),
            active_jobs: me.integer("ActiveJobs"),
            // The second spelling is the one that the service sends.
            available_credits: me
                .optional_integer("AvailableCredits")
                .unwrap_or_else(|| me.integer("AvaliableCredits")),
        }
    }
}
