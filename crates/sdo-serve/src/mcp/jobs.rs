//! The tools for Scrape.do's job queue.

use rmcp::model::JsonObject;
use sdo_batch::CappedJobs;
use sdo_proto::scrapedo::jobs::{CreatedJob, JobFilter, JobOptions, LARGEST_JOB, State};
use sdo_proto::{Error, Json, Result};
use serde::Serialize;

use super::arguments::{self, filled};
use super::pages::View;
use super::reply::Reply;
use super::toolbox::Toolbox;

pub(super) fn create(toolbox: &Toolbox, given: arguments::NewJob) -> Result<Reply> {
    check_size("targets", given.targets.len())?;
    created(jobs(toolbox)?.create(&given.targets, &options(given.options))?)
}

pub(super) fn create_plugin(toolbox: &Toolbox, given: arguments::NewPluginJob) -> Result<Reply> {
    check_size("params", given.params.len())?;
    let params: Vec<_> = given.params.iter().map(Json::new).collect();
    created(jobs(toolbox)?.create_plugin(&given.plugin, &params, &options(given.options))?)
}

pub(super) fn status(toolbox: &Toolbox, given: arguments::JobStatus) -> Result<Reply> {
    Ok(free(&jobs(toolbox)?.uncounted().status(&given.job_id)?)?.starting_at(given.offset))
}

pub(super) fn result(toolbox: &Toolbox, given: arguments::Task) -> Result<Reply> {
    let view = View::new(given.select, given.offset)?;
    let task = jobs(toolbox)?.result(&given.job_id, &given.task_id)?;
    // A word that we do not know is outside text.
    let state = if matches!(task.state, State::Other(_)) { "unknown" } else { task.state.as_str() };
    let reply = Reply::default().fact("state", state).fact("cost", 0);
    if !task.state.is_terminal() {
        return Ok(reply.fact("note", "the task has not ended, so ask again later"));
    }
    let reply = reply.fact("status", task.status_code).billed("task cost", task.billing());
    let reply = Reply { is_error: !task.state.is_success(), ..reply };
    Ok(match reply.is_error && task.content.is_empty() {
        true => reply.quoting(task.error_message),
        false => view.show(reply, &task.page()?),
    })
}

pub(super) fn list(toolbox: &Toolbox, given: arguments::JobList) -> Result<Reply> {
    let mut filter = JobFilter::new();
    filter.page = given.page.unwrap_or_default();
    filter.page_size = given.page_size.unwrap_or_default();
    filter.state = filled(given.status).as_deref().map(State::from);
    filter.from = given.start_from.map(Into::into);
    filter.to = given.start_to.map(Into::into);
    filter.sort = filled(given.sort).map(|word| word.parse()).transpose()?;
    Ok(free(&jobs(toolbox)?.uncounted().list(&filter)?)?.starting_at(given.offset))
}

pub(super) fn cancel(toolbox: &Toolbox, given: arguments::Job) -> Result<Reply> {
    jobs(toolbox)?.uncounted().cancel(&given.job_id)?;
    let note = "a task's credits stay counted until its result is read";
    Ok(Reply::default().fact("canceled", given.job_id).fact("cost", 0).fact("note", note))
}

pub(super) fn account(toolbox: &Toolbox, _: arguments::Nothing) -> Result<Reply> {
    free(&jobs(toolbox)?.uncounted().me()?)
}

fn jobs(toolbox: &Toolbox) -> Result<&CappedJobs> {
    let missing = "only scrapedo has jobs, and it is not among the services in use";
    toolbox.jobs.as_ref().ok_or_else(|| Error::invalid(missing))
}

fn check_size(argument: &str, tasks: usize) -> Result<()> {
    if (1..=LARGEST_JOB).contains(&tasks) {
        return Ok(());
    }
    Err(Error::invalid(format!("`{argument}` takes 1 to {LARGEST_JOB} entries, not {tasks}")))
}

fn options(given: Option<JsonObject>) -> JobOptions {
    given.iter().flatten().fold(JobOptions::new(), |options, (key, value)| options.raw(key, value))
}

fn created((job, credits): (CreatedJob, u64)) -> Result<Reply> {
    let note = "the cost is an estimate. Until a task's result is read, the cap counts the most that \
                it may cost";
    let json = Json::new(&job).text()?.to_owned();
    Ok(Reply::default().fact("cost", credits).fact("note", note).quoting(json))
}

fn free(answer: &impl Serialize) -> Result<Reply> {
    Ok(Reply::default().fact("cost", 0).quoting(Json::new(answer).text()?.to_owned()))
}
