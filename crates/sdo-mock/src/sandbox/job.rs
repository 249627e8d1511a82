//! One job, whose tasks finish in order as it is polled.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_STANDARD, Engine};
use sdo_proto::Timestamp;
use serde_json::{Value, json};

use super::browser::Report;
use super::scrapedo::{NO_CREDITS, NOT_A_TARGET, plugin_price, target_failed};
use super::web::{self, Visit};
use super::{Gateway, Outcome, price};
use crate::Reply;
use crate::params::is_fetchable;

/// A job that nobody polls still moves on: this much time counts as one poll.
const IDLE_STEP: Duration = Duration::from_secs(5);
const KEPT_FOR: Duration = Duration::from_secs(3 * 86_400);

pub(super) struct Job {
    pub(super) id: String,
    pub(super) started: SystemTime,
    /// The body that created it, without its targets.
    options: Value,
    targets: Vec<String>,
    /// How many tasks have ended, which are the first ones.
    finished: usize,
    /// By task, the user's own page or the reason for a failure. Any other task that has ended has
    /// a made-up page, which is not kept, since it can be made again.
    endings: BTreeMap<usize, Result<Reply, String>>,
    polls: u32,
    ended: Option<SystemTime>,
    canceled: bool,
    /// It was never created, so its tasks are free.
    is_demo: bool,
}

impl Job {
    pub(super) fn new(id: String, targets: Vec<String>, options: Value) -> Self {
        Job {
            id,
            started: SystemTime::now(),
            options,
            targets,
            finished: 0,
            endings: BTreeMap::new(),
            polls: 0,
            ended: None,
            canceled: false,
            is_demo: false,
        }
    }

    /// A made-up job, of which the first `finished` tasks have ended.
    pub(super) fn demo(id: &str, tasks: usize, finished: usize, age: Duration) -> Self {
        let targets = (1..=tasks).map(|n| format!("https://shop.example/products/{n}")).collect();
        let mut job = Job::new(id.to_owned(), targets, Value::Null);
        job.is_demo = true;
        job.started -= age;
        job.finished = finished;
        job.ended = (finished == tasks).then_some(job.started + Duration::from_secs(2));
        job
    }

    pub(super) fn is_running(&self) -> bool {
        self.ended.is_none()
    }

    pub(super) fn price_of_all(&self) -> u64 {
        self.price() * self.targets.len() as u64
    }

    pub(super) fn state(&self) -> &'static str {
        match (self.canceled, self.is_running(), self.polls) {
            (true, ..) => "canceled",
            (_, false, _) => "success",
            (_, true, 0) if self.finished == 0 => "queued",
            _ => "pending",
        }
    }

    /// Finishes the tasks that are due after `polls` more polls.
    pub(super) fn advance(&mut self, gateway: &Gateway, polls: u32) {
        if !self.is_running() {
            return;
        }
        self.polls = self.polls.saturating_add(polls);
        let idle = self.started.elapsed().unwrap_or_default().as_secs() / IDLE_STEP.as_secs();
        let needed = u64::from(gateway.setup.job_polls);
        let due = self.targets.len() as u64 * (u64::from(self.polls) + idle).min(needed) / needed;
        for index in self.finished..due as usize {
            let ending = if self.is_demo { Ok(None) } else { self.run(gateway, index) };
            self.endings.extend(ending.transpose().map(|ending| (index, ending)));
            self.finished += 1;
        }
        if self.finished == self.targets.len() {
            self.ended = Some(SystemTime::now());
        }
    }

    pub(super) fn cancel(&mut self) {
        self.canceled = true;
        self.ended = self.ended.or(Some(SystemTime::now()));
        let canceled = |index| (index, Err("The job was canceled.".to_owned()));
        self.endings.extend((self.finished..self.targets.len()).map(canceled));
        self.finished = self.targets.len();
    }

    pub(super) fn task_ids(&self) -> Vec<String> {
        (0..self.targets.len()).map(|index| task_id(&self.id, index)).collect()
    }

    pub(super) fn status(&self, slots: usize) -> Value {
        let tasks = self.targets.iter().enumerate().map(|(index, url)| {
            json!({"TaskID": task_id(&self.id, index), "URL": url, "Status": self.task_state(index)})
        });
        json!({
            "JobID": self.id,
            "TaskIDs": self.task_ids(),
            "Status": self.state(),
            "StartTime": Timestamp::from(self.started),
            "EndTime": self.ended.map(Timestamp::from),
            "AcquiredConcurrency": slots.min(self.targets.len() - self.finished),
            "LimitConcurrency": slots,
            "Canceled": self.canceled,
            "Tasks": tasks.collect::<Vec<_>>(),
        })
    }

    /// Asking for a task that is still running counts as a poll.
    pub(super) fn result(&mut self, gateway: &Gateway, index: usize) -> Option<Value> {
        self.advance(gateway, u32::from(index >= self.finished));
        let url = self.targets.get(index)?;
        let mut result = json!({
            "TaskID": task_id(&self.id, index),
            "JobID": self.id,
            "URL": url,
            "Status": self.task_state(index),
            "StartTime": Timestamp::from(self.started),
            "ExpiresAt": Timestamp::from(self.started + KEPT_FOR),
        });
        if index >= self.finished {
            return Some(result);
        }
        result["EndTime"] = json!(Timestamp::from(self.ended.unwrap_or(self.started)));
        result["UpdateTime"] = result["EndTime"].clone();
        match self.endings.get(&index).cloned().transpose() {
            Ok(own) => self.attach(&mut result, self.page(index, own)),
            Err(why) => result["ErrorMessage"] = json!(why),
        }
        Some(result)
    }

    fn attach(&self, result: &mut Value, page: Reply) {
        let text = str::from_utf8(&page.body).ok();
        result["StatusCode"] = json!(page.status);
        result["Base64EncodedContent"] = json!(text.is_none());
        result["Content"] =
            text.map_or_else(|| json!(BASE64_STANDARD.encode(&page.body)), Value::from);
        result["ResponseHeaders"] = page.headers.into_iter().collect();
        result["Scrape.do"] = json!({"Scrape.do-Request-Cost": self.price().to_string()});
    }

    fn run(&self, gateway: &Gateway, index: usize) -> Result<Option<Reply>, String> {
        let target = self.plugin().unwrap_or(&self.targets[index]);
        if self.plugin().is_none() && !is_fetchable(target) {
            return Err(NOT_A_TARGET.to_owned());
        }
        let own = gateway.setup.own_page(target);
        let made_up = || web::page(target, self.visit()).status;
        let head = Reply::new(own.as_ref().map_or_else(made_up, |page| page.status));
        match gateway.settle(
            target,
            self.price(),
            self.options["TransparentResponse"] == true,
            head,
        ) {
            Outcome::Paid(..) => Ok(own),
            Outcome::Failed(page) | Outcome::Fault(page) => Err(target_failed(&page)),
            Outcome::Refused(_) => Err(NO_CREDITS.to_owned()),
        }
    }

    fn page(&self, index: usize, own: Option<Reply>) -> Reply {
        let (url, render) = (&self.targets[index], &self.options["Render"]);
        let page = own.unwrap_or_else(|| match self.plugin() {
            Some(key) => web::listing(key, &self.options["Plugin"]["Params"][index]),
            None => web::page(url, self.visit()),
        });
        if render["ReturnJSON"] != true {
            return page;
        }
        let report = Report {
            screenshot: render["Screenshot"] == true || render["ParticularScreenshot"].is_string(),
            full_screenshot: render["FullScreenshot"] == true,
            frames: render["ShowFrames"] == true,
            websockets: render["ShowWebsocketRequests"] == true,
            actions: render["PlayWithBrowser"].clone(),
        };
        report.around(url, &page)
    }

    fn plugin(&self) -> Option<&str> {
        self.options["Plugin"]["Key"].as_str()
    }

    fn visit(&self) -> Visit {
        let render = &self.options["Render"];
        Visit {
            browser: render.is_object() || render == true,
            residential: self.options["Super"] == true,
            markdown: self.options["Output"] == "markdown",
        }
    }

    fn price(&self) -> u64 {
        self.plugin().map_or(price(self.visit()), plugin_price)
    }

    fn task_state(&self, index: usize) -> &'static str {
        match self.endings.get(&index) {
            _ if index >= self.finished => self.state(),
            Some(Err(_)) => "error",
            _ => "success",
        }
    }
}

/// Only the start of a long job id is used, so that the task's stays a legal id.
fn task_id(job_id: &str, index: usize) -> String {
    format!("{job_id:.100}-task-{}", index + 1)
}

pub(super) fn task_index(job_id: &str, task: &str) -> Option<usize> {
    let index = task.rsplit_once('-')?.1.parse::<usize>().ok()?.checked_sub(1)?;
    (task_id(job_id, index) == task).then_some(index)
}
