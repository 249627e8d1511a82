//! Finding the job of a submission whose reply was lost.

use std::collections::HashMap;
use std::time::{Duration, SystemTime};

use sdo_proto::machine::Time;
use sdo_proto::scrapedo::jobs::{Job, JobFilter, Jobs};
use sdo_proto::{ApiKind, Error as CallError, ErrorKind};
use sdo_ureq::Blocking;

use super::open::plain;
use crate::services::Services;
use crate::store::{JobRecord, JobTask, Store};
use crate::{Error, Result};

/// How far the service's clock may be behind this machine's.
const CLOCK_ALLOWANCE: Duration = Duration::from_secs(300);

/// Each job on a page lists all its tasks, so a long page is megabytes.
const PAGE_SIZE: u32 = 10;

/// The job that has just these targets, began after the mark, and is not another submission's. Of
/// several, it is the one that began nearest to the mark. A failed call, or a job that cannot be
/// told yet, is [`Error::Options`].
pub(super) fn find(
    jobs: &Jobs<Blocking>,
    services: &Services,
    store: &Store,
    record: &JobRecord,
    tasks: &[JobTask],
) -> Result<Option<Job>> {
    let marked = SystemTime::UNIX_EPOCH + record.at.since(Time::EPOCH);
    let earliest = marked.checked_sub(CLOCK_ALLOWANCE).unwrap_or(marked);
    let wanted = sorted(tasks.iter().map(|task| plain(&task.url)));
    let (mut best, mut is_in_doubt) = (None::<(Duration, Job)>, false);
    for job in jobs.list_all(&JobFilter::new().from(earliest).page_size(PAGE_SIZE)) {
        let mut job = job.map_err(Error::Options)?;
        let Some(began) = job.start_time.time().filter(|&began| began >= earliest) else {
            continue;
        };
        let distance = began.duration_since(marked).unwrap_or_else(|early| early.duration());
        let is_nearer = best.as_ref().is_none_or(|(least, _)| distance < *least);
        let may_fit = [0, tasks.len()].contains(&job.task_ids.len());
        if job.id.is_empty() || !is_nearer || !may_fit || store.holds_job(&job.id)? {
            continue;
        }
        if job.tasks.len() < tasks.len() {
            job.tasks = jobs.status(&job.id).map_err(Error::Options)?.tasks;
        }
        is_in_doubt |= job.state.is_active() && job.tasks.len() < tasks.len();
        if sorted(job.tasks.iter().map(|task| plain(&services.mask(&task.url)))) == wanted {
            best = Some((distance, job));
        }
    }
    if is_in_doubt && best.is_none() {
        let text = "a job that may be this run's does not list its tasks yet";
        return Err(Error::Options(CallError::new(ErrorKind::Api(ApiKind::NotReady), text)));
    }
    Ok(best.map(|(_, job)| job))
}

/// Gives each of `tasks` that has no id that of the job's task for its URL.
pub(super) fn identify(tasks: &mut [JobTask], job: &Job, services: &Services) {
    if tasks.iter().all(|task| task.id.is_some()) {
        return;
    }
    let mut ids = HashMap::<_, Vec<_>>::new();
    for task in job.tasks.iter().rev() {
        ids.entry(plain(&services.mask(&task.url))).or_default().push(&task.id);
    }
    for task in tasks.iter_mut().filter(|task| task.id.is_none()) {
        task.id = ids.get_mut(&plain(&task.url)).and_then(Vec::pop).cloned();
    }
}

fn sorted(urls: impl Iterator<Item = String>) -> Vec<String> {
    let mut urls: Vec<_> = urls.collect();
    urls.sort_unstable();
    urls
}
