//! The job API's replies, read leniently. In serde, the keys are the service's own.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use http::{HeaderName, HeaderValue, StatusCode};
use serde::Serialize;
use serde_json::Value;

use super::state::State;
use crate::client::redact::Secret;
use crate::page::json::{self, Lenient};
use crate::scrapedo::classify::DIALECT;
use crate::scrapedo::report::unbase64;
use crate::{Page, Raw, Response, Result, Timestamp};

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

/// What came of one task.
#[derive(Clone, PartialEq, Serialize)]
#[serde(rename_all = "PascalCase")]
#[non_exhaustive]
pub struct TaskResult {
    /// The task's id.
    #[serde(rename = "TaskID")]
    pub task_id: String,
    /// Its job's id.
    #[serde(rename = "JobID")]
    pub job_id: String,
    /// The target.
    #[serde(rename = "URL")]
    pub url: String,
    /// Where the task stands.
    #[serde(rename = "Status")]
    pub state: State,
    /// When it began.
    pub start_time: Timestamp,
    /// When it ended.
    pub end_time: Timestamp,
    /// When it last changed.
    pub update_time: Timestamp,
    /// When the service forgets this result.
    pub expires_at: Timestamp,
    /// The target's status.
    pub status_code: i64,
    /// The target's headers.
    pub response_headers: BTreeMap<String, String>,
    /// The service's own headers, such as the cost.
    #[serde(rename = "Scrape.do")]
    pub service_headers: BTreeMap<String, String>,
    /// The body as it was sent; see [`bytes`](TaskResult::bytes).
    pub content: String,
    /// Whether `content` is base64.
    pub base64_encoded_content: bool,
    /// Why the task failed.
    pub error_message: String,
    /// Where the result is posted.
    #[serde(rename = "WebhookURL")]
    pub webhook_url: String,
    /// How the posting went.
    pub webhook_status: String,
    /// When it was posted.
    pub webhook_request_time: Timestamp,
    /// The id that the service's support asks for.
    #[serde(rename = "TraceID")]
    pub trace_id: String,
    /// The whole reply, but for its content.
    #[serde(skip)]
    pub raw: Raw,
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
    pub(super) fn read(value: Value) -> Self {
        let job = Lenient(&value);
        Job {
            id: job.text("JobID"),
            task_ids: job.texts("TaskIDs"),
            state: state(job),
            start_time: job.text("StartTime").into(),
            end_time: job.text("EndTime").into(),
            acquired_concurrency: job.integer("AcquiredConcurrency"),
            limit_concurrency: job.integer("LimitConcurrency"),
            canceled: job.flag("Canceled"),
            tasks: job.objects("Tasks", |task| Task {
                id: task.text("TaskID"),
                url: task.text("URL"),
                state: state(task),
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

impl TaskResult {
    /// Reads the body that the service posts to a job's webhook.
    pub fn from_webhook(body: &[u8]) -> Result<Self> {
        json::read_object(body).map(TaskResult::read)
    }

    /// The body.
    pub fn bytes(&self) -> Result<Cow<'_, [u8]>> {
        match self.base64_encoded_content {
            true => unbase64("the task's content", &self.content).map(Cow::Owned),
            false => Ok(self.content.as_bytes().into()),
        }
    }

    /// The result as a [`Page`], for its text, JSON, CSS selection and cost.
    pub fn page(&self) -> Result<Page> {
        let mut response = Response::new(self.bytes()?.into_owned());
        if let Some(status) =
            u16::try_from(self.status_code).ok().and_then(|code| StatusCode::from_u16(code).ok())
        {
            *response.status_mut() = status;
        }
        let service = self.service_headers.iter().map(|(name, value)| {
            let name = name.to_ascii_lowercase();
            (format!("scrape.do-{}", name.strip_prefix("scrape.do-").unwrap_or(&name)), value)
        });
        for (name, value) in
            self.response_headers.iter().map(|(name, value)| (name.clone(), value)).chain(service)
        {
            if let (Ok(name), Ok(value)) =
                (HeaderName::try_from(name), HeaderValue::from_bytes(value.as_bytes()))
            {
                let _ = response.headers_mut().try_insert(name, value);
            }
        }
        let page = Page::delivered(response, &DIALECT, Secret::default());
        // Content that came as a JSON string is UTF-8 by now, whatever charset it names.
        Ok(if self.base64_encoded_content { page } else { page.known_as_utf8() })
    }

    pub(super) fn read(mut value: Value) -> Self {
        let content = match value.get_mut("Content").map(Value::take) {
            Some(Value::String(content)) => content,
            _ => String::new(),
        };
        let task = Lenient(&value);
        TaskResult {
            task_id: task.text("TaskID"),
            job_id: task.text("JobID"),
            url: task.text("URL"),
            state: state(task),
            start_time: task.text("StartTime").into(),
            end_time: task.text("EndTime").into(),
            update_time: task.text("UpdateTime").into(),
            expires_at: task.text("ExpiresAt").into(),
            status_code: task.integer("StatusCode"),
            response_headers: task.text_map("ResponseHeaders"),
            service_headers: task.text_map("Scrape.do"),
            content,
            base64_encoded_content: task.flag("Base64EncodedContent"),
            error_message: task.text("ErrorMessage"),
            webhook_url: task.text("WebhookURL"),
            webhook_status: task.text("WebhookStatus"),
            webhook_request_time: task.text("WebhookRequestTime").into(),
            trace_id: task.text("TraceID"),
            raw: value.into(),
        }
    }
}

/// Shows neither headers nor content, in which a server may echo the token.
impl fmt::Debug for TaskResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TaskResult")
            .field("job_id", &self.job_id)
            .field("task_id", &self.task_id)
            .field("state", &self.state)
            .field("status_code", &self.status_code)
            .finish_non_exhaustive()
    }
}

fn state(object: Lenient<'_>) -> State {
    object.0["Status"].as_str().unwrap_or_default().into()
}
