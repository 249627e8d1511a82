//! `sdo jobs`.

mod create;
mod follow;
mod shown;

use std::num::NonZeroU32;

use sdo_proto::scrapedo::jobs::{JobFilter, JobList, Jobs, State, TaskResult};
use sdo_ureq::Blocking;

use self::shown::Shown;
use crate::context::Context;
use crate::failure::{FAILED, Failure, Outcome, STILL_RUNNING};
use crate::{console, output};

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    /// Start a job, or one for every 1,000 URLs
    Create(create::Targets),
    /// Start a job that runs a plugin once for each set of parameters
    CreatePlugin(create::Plugin),
    /// Show a job and its tasks
    Status {
        /// The job's id
        job: String,
    },
    /// Wait until a job has ended, then show it
    Wait(follow::Job),
    /// Print the content of one task
    Result(Task),
    /// Print a line of JSON for each task of these jobs, as it finishes
    Results(follow::Results),
    /// Show one page of the account's jobs
    List(List),
    /// Cancel a job
    Cancel {
        /// The job's id
        job: String,
    },
}

#[derive(Debug, clap::Args)]
pub(crate) struct Task {
    /// The job's id
    job: String,
    /// The task's id
    task: String,
    /// Print the whole result as JSON, in any state
    #[arg(long)]
    json: bool,
    /// Print even a binary body to a terminal
    #[arg(long)]
    raw: bool,
}

#[derive(Debug, clap::Args)]
pub(crate) struct List {
    /// The page [default: 1]
    #[arg(long, value_name = "N")]
    page: Option<NonZeroU32>,
    /// Jobs on a page, at most 100 [default: 10]
    #[arg(long, value_name = "N")]
    page_size: Option<NonZeroU32>,
    /// Only jobs in this state: queuing, queued, pending, rotating, success, error or canceled
    #[arg(long, value_name = "STATE")]
    status: Option<String>,
    /// Only jobs that began at this time or later, such as 2026-01-31T09:00:00Z
    #[arg(long, value_name = "TIME")]
    from: Option<String>,
    /// Only jobs that began at this time or earlier
    #[arg(long, value_name = "TIME")]
    to: Option<String>,
    /// start_time_desc (the default) or start_time_asc
    #[arg(long, value_name = "ORDER")]
    sort: Option<String>,
}

impl Command {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        let client = context.scrapedo()?;
        let jobs = client.jobs();
        match self {
            Command::Create(targets) => targets.create(&client),
            Command::CreatePlugin(plugin) => plugin.create(&client),
            Command::Status { job } => output::json(&jobs.status(&job)?.shown()),
            Command::Wait(job) => job.wait(&jobs),
            Command::Result(task) => task.print(&jobs),
            Command::Results(results) => results.print(&jobs),
            Command::List(list) => list.print(&jobs),
            Command::Cancel { job } => {
                jobs.cancel(&job)?;
                console::say(format_args!("canceled job {job}"));
                Ok(())
            }
        }
    }
}

impl Task {
    fn print(self, jobs: &Jobs<Blocking>) -> Outcome {
        let result = jobs.result(&self.job, &self.task)?;
        let TaskResult { status_code, url, state, error_message, .. } = &result;
        let code = if state.is_active() { STILL_RUNNING } else { FAILED };
        if self.json {
            output::json(&result.shown())?;
            return if state.is_success() { Ok(()) } else { Err(Failure::silent(code)) };
        }
        let task = if result.task_id.is_empty() { &self.task } else { &result.task_id };
        console::say(format_args!("status={status_code} url={url} task={task} state={state}"));
        let failure =
            Failure::new(code, format!("task {task} is in the state {:?}", state.as_str()));
        match error_message.as_str() {
            _ if state.is_success() => output::body(&result.bytes()?, self.raw),
            "" => Err(failure),
            message => Err(failure.with_note(message)),
        }
    }
}

impl List {
    fn print(self, jobs: &Jobs<Blocking>) -> Outcome {
        let mut filter = JobFilter::new();
        filter.page = self.page.map_or(0, u32::from);
        filter.page_size = self.page_size.map_or(0, u32::from);
        filter.state = self.status.as_deref().map(State::from);
        filter.from = self.from.map(Into::into);
        filter.to = self.to.map(Into::into);
        filter.sort = self.sort.filter(|word| !word.is_empty()).map(|it| it.parse()).transpose()?;
        let list = jobs.list(&filter)?;
        output::json(&list.shown())?;
        let JobList { page_number, total_pages, total_count, .. } = list;
        console::say(format_args!(
            "page {page_number} of {total_pages} ({total_count} jobs in total)"
        ));
        Ok(())
    }
}
