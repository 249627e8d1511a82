//! What becomes of each task.

use sdo_proto::{ApiKind, Billing, Error as CallError, ErrorKind};

use super::KEPT_FOR;
use super::collector::{Report, is_gone};
use super::dispatcher::{Dispatcher, Run};
use crate::engine::now;
use crate::store::{JobRecord, JobTask};

/// If this many results in a row cannot be fetched, the run ends.
const MOST_WITHHELD: usize = 100;

impl Dispatcher {
    fn take_task(&mut self, job_id: &str, id: &str, url: &str) -> Option<JobTask> {
        let job = self.open.get_mut(job_id)?;
        let task = job.take(id, &self.engine.services.mask(url))?;
        self.open_tasks -= 1;
        if job.len() == 0 {
            self.close(job_id);
        }
        Some(task)
    }

    pub(super) fn take_in(&mut self, run: &mut Run, report: Report) {
        match report {
            _ if self.has_left => {}
            Report::Ended { job, task, url, outcome } => {
                (self.last_news, self.withheld_in_a_row) = (now(), 0);
                if let Some(task) = self.take_task(&job, &task, &url) {
                    run.finish(task.target, *outcome);
                }
            }
            Report::Withheld { job, task, url, error } => {
                let open = self.open.get(&job);
                let is_expired = open.is_some_and(|job| has_expired(run, &job.record, &error));
                let task = self.take_task(&job, &task, &url);
                if is_expired {
                    return end_all(run, task, &expired());
                }
                self.release(run, task);
                self.note_fault(error);
                self.withheld_in_a_row += 1;
                self.has_left |= self.withheld_in_a_row >= MOST_WITHHELD;
            }
            Report::Missing { job, error } => match self.close(&job) {
                Some(job) if has_expired(run, &job.record, &error) => {
                    end_all(run, job.into_tasks(), &expired());
                }
                Some(job) => {
                    self.release(run, job.into_tasks());
                    self.note_fault(error);
                }
                None => {}
            },
            Report::Exhausted(ids) => {
                for job in ids.iter().filter_map(|id| self.close(id)) {
                    end_all(run, job.into_tasks(), &lost("its job ended with no task for it"));
                }
            }
            Report::Failed(error) => self.give_up(error),
        }
    }
}

pub(super) fn end_all(run: &mut Run, tasks: impl IntoIterator<Item = JobTask>, error: &CallError) {
    tasks.into_iter().for_each(|task| run.finish(task.target, Err(error.clone())));
    run.dispatch();
}

/// A 404 for a young job may be a proxy's, or that of a wrong address, and must not cost its pages.
/// A sandbox's jobs end with its process.
pub(super) fn has_expired(run: &Run, job: &JobRecord, error: &CallError) -> bool {
    let is_final = error.status().is_some_and(|status| status == 410) || run.store.sandbox;
    is_gone(error) && (is_final || now().since(job.at) >= KEPT_FOR)
}

pub(super) fn expired() -> CallError {
    let text = "paid for, but its result expired before it was collected";
    CallError::new(ErrorKind::Api(ApiKind::Expired), text).with_billing(Billing::Yes(0))
}

pub(super) fn lost(cause: &str) -> CallError {
    CallError::new(ErrorKind::Transport, cause).with_billing(Billing::Maybe)
}
