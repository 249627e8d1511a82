//! What becomes of each task.

use sdo_proto::{ApiKind, Billing, Error as CallError, ErrorKind};

use super::collector::{Report, is_gone};
use super::dispatcher::{Dispatcher, Run};
use crate::engine::now;
use crate::store::JobTask;

/// If this many results in a row cannot be fetched, nothing more is bought.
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
                let task = self.take_task(&job, &task, &url);
                if is_gone(&error) {
                    return end_all(run, task, &expired());
                }
                self.release(run, task);
                self.note_fault(error);
                self.withheld_in_a_row += 1;
                self.has_left |= self.withheld_in_a_row >= MOST_WITHHELD;
            }
            Report::Missing(id) => {
                if let Some(job) = self.close(&id) {
                    end_all(run, job.into_tasks(), &expired());
                }
            }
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

pub(super) fn expired() -> CallError {
    let text = "paid for, but its result expired before it was collected";
    CallError::new(ErrorKind::Api(ApiKind::Expired), text).with_billing(Billing::Yes(0))
}

pub(super) fn lost(cause: &str) -> CallError {
    CallError::new(ErrorKind::Transport, cause).with_billing(Billing::Maybe)
}
