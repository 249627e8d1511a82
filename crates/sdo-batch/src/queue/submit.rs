//! Submitting one job: its marks first, and its ids as soon as they are known.

use std::collections::HashSet;
use std::thread;
use std::time::Duration;

use sdo_proto::route::Tier;
use sdo_proto::scrapedo::jobs::{Job, JobOptions};
use sdo_proto::{Billing, Error as CallError, ErrorKind};

use super::dispatcher::{Dispatcher, Run, is_about_account};
use super::endings::{end_all, lost};
use super::lookup;
use super::open::OpenJob;
use super::outbox::Draft;
use crate::Error;
use crate::engine::now;
use crate::store::{Change, JobChange, JobRecord, JobTask, Masks};
use crate::target::Profile;

/// The service may still be making a job when its reply is lost. For this long after the mark, a
/// job that is not in the list is looked for again.
const SLOWEST_CREATION: Duration = Duration::from_secs(3);
const LOOKUP_PAUSE: Duration = Duration::from_secs(1);

pub(super) const NOT_FOUND: &str =
    "its job was submitted with no reply, and is not in the account's list";

/// What the job list says of a submission whose reply was lost.
pub(super) enum Search {
    Found(Box<Job>),
    Absent,
    /// The list cannot be read, so the marks stay for a later run.
    Undecided,
}

impl Dispatcher {
    /// It runs on the store's thread, so a signal never comes between a reply and its commit.
    pub(super) fn submit(&mut self, run: &mut Run, draft: Draft) {
        let Draft { options, urls, mut tasks, .. } = draft;
        self.last_number += 1;
        let browser = Tier::of(&options).renders().then(|| Profile::browser_of(&options));
        let record = JobRecord {
            number: self.last_number,
            at: now(),
            account: self.account,
            browser,
            id: None,
        };
        if !run.is_draining() {
            run.record(Change::Job(JobChange::Mark(record.clone(), tasks.clone())));
            run.commit(|_| Ok(()));
        }
        let created = match run.is_draining() {
            true => Err(CallError::new(ErrorKind::Cancelled, "cancelled")),
            false => JobOptions::from_scrape(&options).and_then(|it| self.api.create(&urls, &it)),
        };
        let id = match created {
            Ok(job) if !job.id.is_empty() => {
                // Their order says nothing unless each target has an id of its own.
                if job.task_ids.len() == urls.len()
                    && HashSet::<&String>::from_iter(&job.task_ids).len() == urls.len()
                {
                    tasks.iter_mut().zip(job.task_ids).for_each(|(task, id)| task.id = Some(id));
                }
                job.id
            }
            // A whole job may need more credits than are left, so this says nothing of its sites.
            Err(error) if is_about_account(&error) => {
                self.note_fault(error);
                run.drain();
                return end_all(run, tasks, &CallError::new(ErrorKind::Cancelled, "cancelled"));
            }
            Err(error) if error.billing() == Billing::No => {
                return end_all(run, tasks, &error);
            }
            _ => match self.search(run, &record, &mut tasks) {
                Search::Found(job) => job.id,
                Search::Absent => {
                    end_all(run, tasks, &lost(NOT_FOUND));
                    // After two, the rest would most likely go the same way.
                    if std::mem::replace(&mut self.was_lost, true) {
                        self.stop_submitting(run, lost(NOT_FOUND));
                    }
                    return;
                }
                Search::Undecided => {
                    return self.release(run, tasks);
                }
            },
        };
        name(run, &record, &id, &tasks);
        (self.last_news, self.was_lost) = (now(), false);
        let masks = Masks::new(self.engine.services.secrets().cloned(), &options);
        self.open(run, id, OpenJob::new(record, tasks, masks, Vec::new()));
    }

    /// If the job is found, its tasks have their ids.
    pub(super) fn search(
        &mut self,
        run: &mut Run,
        record: &JobRecord,
        tasks: &mut [JobTask],
    ) -> Search {
        loop {
            let is_last_look = now().since(record.at) >= SLOWEST_CREATION || now() < record.at;
            match lookup::find(&self.api, &self.engine.services, &run.store, record, tasks) {
                Ok(Some(job)) => {
                    lookup::identify(tasks, &job, &self.engine.services);
                    return Search::Found(job.into());
                }
                Ok(None) if is_last_look => return Search::Absent,
                Ok(None) => thread::sleep(LOOKUP_PAUSE),
                Err(error) => {
                    match error {
                        Error::Options(error) => self.give_up(error),
                        other => run.fail(other),
                    }
                    return Search::Undecided;
                }
            }
        }
    }
}

/// Puts the ids of a job and its tasks on the disk.
pub(super) fn name(run: &mut Run, record: &JobRecord, id: &str, tasks: &[JobTask]) {
    let tasks = tasks.iter().filter_map(|task| Some((task.target, task.id.clone()?))).collect();
    run.record(Change::Job(JobChange::Name { number: record.number, id: id.to_owned(), tasks }));
    run.commit(|_| Ok(()));
}
