//! Taking up the jobs of earlier runs, one at a time.

use std::collections::HashSet;

use sdo_proto::route::{Climb, Offer, Route, Tier};
use sdo_proto::scrapedo::jobs::Job;
use sdo_proto::{ApiKind, Error as CallError, ErrorKind, Provider, Scrape};

use super::collector::is_gone;
use super::dispatcher::{Dispatcher, Run, SLOTS, is_about_account};
use super::endings::{end_all, expired, has_expired, lost};
use super::open::OpenJob;
use super::submit::{NOT_FOUND, Search, name};
use super::{KEPT_FOR, lookup};
use crate::batch::Planner;
use crate::engine::{self, now};
use crate::schedule::Standing;
use crate::store::{JobRecord, JobTask, Masks};
use crate::{Error, Result};

impl Dispatcher {
    /// Looks at the next job of an earlier run, if there is one and room for it.
    pub(super) fn resume_next(&mut self, run: &mut Run, planner: &Planner) -> Result<bool> {
        let Some(after) = self.resumed.filter(|_| self.open_tasks < SLOTS) else {
            return Ok(false);
        };
        let record = run.store.earlier_job(after)?;
        self.resumed = record.as_ref().map(|record| record.number);
        let Some(record) = record else { return Ok(false) };
        let mut tasks = run.store.tasks_of(&record, |tier| self.offer(tier))?;
        let found = match &record.id {
            Some(id) => match self.api.status(id) {
                Ok(job) => Ok((id.clone(), job)),
                Err(error) if is_gone(&error) && self.is_anothers(&record) => Err(error),
                Err(error) if has_expired(run, &record, &error) => Err(expired()),
                // The service is there, so the later jobs may be well.
                Err(error) if error.status().is_some() && !is_about_account(&error) => {
                    self.note_fault(error);
                    return Ok(true);
                }
                Err(error) => {
                    self.give_up(error);
                    return Ok(true);
                }
            },
            None => match self.search(run, &record, &mut tasks) {
                Search::Found(job) => {
                    name(run, &record, &job.id, &tasks);
                    Ok((job.id.clone(), *job))
                }
                Search::Absent => Err(lost(NOT_FOUND)),
                Search::Undecided => return Ok(true),
            },
        };
        match found {
            Err(_) if self.is_anothers(&record) => {
                let text = "the store's jobs were submitted with another token, and this account lacks them";
                self.give_up(CallError::new(ErrorKind::Api(ApiKind::Auth), text));
            }
            Err(error) => {
                self.adopt(run, planner, &record, &tasks)?;
                end_all(run, tasks, &error);
            }
            Ok((_, job)) if self.queue.detaches && !job.has_ended() => {}
            Ok((id, job)) => {
                lookup::identify(&mut tasks, &job, &self.engine.services);
                let masks = self.adopt(run, planner, &record, &tasks)?;
                let stored = stored_tasks(&job, &tasks);
                let mut open = OpenJob::new(record, tasks, masks, stored);
                open.has_ended = job.has_ended();
                self.open(run, id, open);
            }
        }
        Ok(true)
    }

    /// Has the scheduler take over the tasks. Gives the masks for their pages.
    fn adopt(
        &mut self,
        run: &mut Run,
        planner: &Planner,
        job: &JobRecord,
        tasks: &[JobTask],
    ) -> Result<Masks> {
        let mut options = None;
        for task in tasks {
            let (awaited, offer) =
                (planner.backlog.awaited(&run.store, task.target)?, task.mark.offer);
            let config = awaited.as_ref().and_then(|row| row.config.as_deref());
            let scrape = planner.template.fill(&task.url, config).map_err(Error::Options)?;
            // A page that no row asks for in this way is collected, and goes no further.
            let climb = (awaited.as_ref())
                .and_then(|_| self.engine.services.climb(&scrape, self.engine.auto).ok())
                .filter(|climb| climb.offers().contains(&offer))
                .unwrap_or_else(|| Climb::among(&task.url, vec![offer], false));
            if options.is_none() || config.is_some() {
                options = Some(scrape.clone());
            }
            let target = run.store.target(task.target)?;
            let standing = if task.is_first { Standing::Fetch } else { Standing::Resume };
            let reader = self.expectations.clone();
            run.adopt(
                engine::Job { target, standing, scrape, climb, reader },
                offer,
                job.browser.clone(),
            )?;
            self.elsewhere = self.elsewhere.saturating_sub(task.reserved);
        }
        Ok(Masks::new(self.engine.services.secrets().cloned(), &options.unwrap_or_default()))
    }

    /// Whether the job may still be found with the token that it was submitted with.
    fn is_anothers(&self, job: &JobRecord) -> bool {
        job.account != self.account && now().since(job.at) < KEPT_FOR
    }

    fn offer(&self, tier: Tier) -> Offer {
        let client = &self.queue.client;
        let order = client.order(&tier.raise(&Scrape::new("https://example.com/")));
        Offer {
            route: Route { service: client.name(), tier },
            price: order.ok().and_then(|it| it.price),
        }
    }
}

/// The ids of the job's tasks whose marks are gone.
fn stored_tasks(job: &Job, marked: &[JobTask]) -> Vec<String> {
    let marked: Option<HashSet<_>> = marked.iter().map(|task| task.id.as_ref()).collect();
    let Some(marked) = marked else { return Vec::new() };
    let all = job.task_ids.iter().chain(job.tasks.iter().map(|task| &task.id));
    all.filter(|id| !marked.contains(id)).cloned().collect()
}
