//! `sdo jobs wait` and `results`, which poll so that no script has to.

use std::collections::BTreeMap;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use sdo_extract::{Coverage, Record};
use sdo_proto::scrapedo::jobs::{Jobs, Task, TaskResult};
use sdo_proto::{Error, ErrorKind, Wait};
use sdo_ureq::Blocking;
use serde_json::value::to_raw_value;

use super::shown::Shown;
use crate::failure::{FAILED, Failure, Outcome, STILL_RUNNING};
use crate::select::{Select, warn_of_nulls};
use crate::{console, output};

#[derive(Debug, clap::Args)]
pub(crate) struct Job {
    /// The job's id
    job: String,
    #[command(flatten)]
    patience: Patience,
}

#[derive(Debug, clap::Args)]
#[command(after_help = "With fields, each line has \"Fields\" in place of \"Content\".")]
pub(crate) struct Results {
    /// The jobs' ids
    #[arg(value_name = "JOB", required = true)]
    jobs: Vec<String>,
    #[command(flatten)]
    select: Select,
    #[command(flatten)]
    patience: Patience,
}

#[derive(Debug, clap::Args)]
struct Patience {
    /// Give up with exit code 4 after this long, and leave the job running; 0 means never
    #[arg(long, value_name = "SECONDS", default_value_t = 3600)]
    max_wait: u64,
}

impl Job {
    pub(super) fn wait(self, jobs: &Jobs<Blocking>) -> Outcome {
        let bar = progress_bar();
        let shown = bar.clone();
        let job = jobs.wait_with(&self.job, self.patience.limit(), move |job| {
            shown.set_length(job.tasks.len() as u64);
            shown.set_position(job.tasks.iter().filter(|it| it.state.is_terminal()).count() as u64);
        });
        bar.finish_and_clear();
        let job = job.map_err(gave_up)?;
        output::json(&job.shown())?;
        match job.state.is_success() {
            true => Ok(()),
            false => Err(Failure::new(FAILED, format!("job {} ended as {}", self.job, job.state))),
        }
    }
}

impl Results {
    pub(super) fn print(self, jobs: &Jobs<Blocking>) -> Outcome {
        let mut coverage = Coverage::new(&self.select.fields);
        let bar = progress_bar();
        if !bar.is_hidden() {
            let statuses = self.jobs.iter().filter_map(|job| jobs.status(job).ok());
            bar.set_length(statuses.map(|job| job.tasks.len() as u64).sum());
        }
        let (mut count, mut failed) = (0u64, 0u64);
        for result in jobs.results(&self.jobs, self.patience.limit()) {
            let succeeded = match result {
                Ok(result) => {
                    bar.suspend(|| self.print_task(&result, &mut coverage))?;
                    result.state.is_success()
                }
                Err(error) if error.detail::<Task>().is_some() => {
                    bar.suspend(|| console::say(&error));
                    false
                }
                Err(error) => return Err(gave_up(error)),
            };
            (count, failed) = (count + 1, failed + u64::from(!succeeded));
            bar.inc(1);
        }
        bar.finish_and_clear();
        warn_of_nulls(&coverage, "every page");
        if failed > 0 {
            return Err(Failure::new(FAILED, format!("{failed} of {count} tasks gave no page")));
        }
        console::say(format_args!("{count} tasks succeeded"));
        Ok(())
    }

    /// Content that cannot be decoded or read stays as it came.
    fn print_task(&self, result: &TaskResult, coverage: &mut Coverage) -> Outcome {
        let mut task = result.shown();
        let Some(Ok(page)) = (!self.select.is_empty()).then(|| result.page()) else {
            return output::json_line(&task);
        };
        let records = match page.fields(&self.select.fields) {
            Ok(records) => records,
            Err(why) => {
                console::say(format_args!("sdo: no fields for task {}: {why}", result.task_id));
                task["FieldsError"] = why.to_string().into();
                return output::json_line(&task);
            }
        };
        task.as_object_mut().map(|task| task.remove("Content"));
        records.iter().try_for_each(|record| {
            if result.state.is_success() {
                coverage.note(record);
            }
            output::json_text(&with_fields(&task, record).map_err(std::io::Error::from)?)
        })
    }
}

/// Not by way of a JSON value, which would make a float of a price.
fn with_fields(task: &serde_json::Value, fields: &Record) -> serde_json::Result<String> {
    let mut line = BTreeMap::from([("Fields", to_raw_value(fields)?)]);
    for (key, value) in task.as_object().into_iter().flatten() {
        line.insert(key, to_raw_value(value)?);
    }
    serde_json::to_string(&line)
}

impl Patience {
    fn limit(&self) -> Wait {
        if self.max_wait == 0 { Wait::FOREVER } else { Duration::from_secs(self.max_wait).into() }
    }
}

fn gave_up(error: Error) -> Failure {
    match error.kind() {
        ErrorKind::Timeout => Failure::new(STILL_RUNNING, error),
        _ => error.into(),
    }
}

/// It shows only on a terminal.
fn progress_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} tasks, {elapsed}");
    let bar = ProgressBar::new(0).with_finish(ProgressFinish::AndClear);
    bar.with_style(style.expect("a fixed template"))
}
