//! What came of one task, and its page.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use serde::Serialize;
use serde_json::Value;

use super::replies::Task;
use super::state::State;
use crate::client::redact::Secret;
use crate::machine::receive::Delivery;
use crate::page::json::{self, Lenient};
use crate::scrapedo::classify::DIALECT;
use crate::scrapedo::report::unbase64;
use crate::{Billing, Page, Raw, Response, Result, Timestamp};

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
    /// Whether it was collected from a job that was cancelled before the task had succeeded.
    #[serde(skip)]
    pub was_canceled: bool,
    /// The whole reply, but for its content.
    #[serde(skip)]
    pub raw: Raw,
    #[serde(skip)]
    secret: ClientSecret,
}

/// The credential of the client that fetched a result, which is no part of the result's value.
#[derive(Clone, Default)]
struct ClientSecret(Secret);

impl PartialEq for ClientSecret {
    fn eq(&self, _: &Self) -> bool {
        true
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
            true => unbase64("the task's content", &self.content)
                .map(Cow::Owned)
                .map_err(|error| error.with_billing(self.billing()).redacted(&self.secret.0)),
            false => Ok(self.content.as_bytes().into()),
        }
    }

    /// Whether the task was charged for. The service may leave the cost out, and then only a task
    /// that failed with no page is known to be free.
    pub fn billing(&self) -> Billing {
        let has_failed = self.state.is_terminal() && !self.state.is_success();
        match DIALECT.cost_in(&header_map(self.own_headers())) {
            Some(0) => Billing::No,
            Some(cost) => Billing::Yes(cost),
            None if has_failed && !matches!(self.status_code, 200..=400 | 404 | 410) => Billing::No,
            None => Billing::Maybe,
        }
    }

    /// The result as a [`Page`], for its text, JSON, CSS selection, cost and billing. A task that
    /// has not succeeded and names no status gives a 502.
    pub fn page(&self) -> Result<Page> {
        let mut response = Response::new(self.bytes()?.into_owned());
        let stated = u16::try_from(self.status_code).ok().and_then(|it| it.try_into().ok());
        let implied =
            if self.state.is_success() { StatusCode::OK } else { StatusCode::BAD_GATEWAY };
        *response.status_mut() = stated.unwrap_or(implied);
        let targets = self.response_headers.iter().map(|(name, value)| (name.clone(), value));
        *response.headers_mut() = header_map(targets.chain(self.own_headers()));
        response.extensions_mut().insert(Delivery { billing: self.billing(), last_hop: None });
        let page = Page::delivered(response, &DIALECT, self.secret.0.clone());
        let page = if self.url.is_empty() { page } else { page.asked_for(self.url.clone()) };
        // Content that came as a JSON string is UTF-8 by now, whatever charset it names.
        Ok(if self.base64_encoded_content { page } else { page.known_as_utf8() })
    }

    pub(super) fn hiding(self, secret: &Secret) -> Self {
        TaskResult { secret: ClientSecret(secret.clone()), ..self }
    }

    /// Fills in what the reply leaves out of the task that was asked for.
    pub(super) fn belonging_to(mut self, job_id: &str, task: Task) -> Self {
        self.was_canceled = task.state == State::Canceled;
        let own = [&mut self.job_id, &mut self.task_id, &mut self.url];
        for (own, asked) in own.into_iter().zip([job_id.to_owned(), task.id, task.url]) {
            if own.is_empty() {
                *own = asked;
            }
        }
        self
    }

    /// The service's headers, named as its gateway names them.
    fn own_headers(&self) -> impl Iterator<Item = (String, &String)> {
        self.service_headers.iter().map(|(name, value)| {
            let name = name.to_ascii_lowercase();
            (format!("scrape.do-{}", name.strip_prefix("scrape.do-").unwrap_or(&name)), value)
        })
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
            state: State::read(task),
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
            was_canceled: false,
            raw: value.into(),
            secret: ClientSecret::default(),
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

/// Those of `headers` that HTTP can carry.
fn header_map<'a>(headers: impl Iterator<Item = (String, &'a String)>) -> HeaderMap {
    let mut map = HeaderMap::new();
    for (name, value) in headers {
        if let (Ok(name), Ok(value)) =
            (HeaderName::try_from(name), HeaderValue::from_bytes(value.as_bytes()))
        {
            let _ = map.try_insert(name, value);
        }
    }
    map
}
