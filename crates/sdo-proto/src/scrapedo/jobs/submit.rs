//! Any number of targets as jobs, one after another.

use std::vec;

use super::calls::LARGEST_JOB;
use super::options::JobOptions;
use super::replies::CreatedJob;
use crate::machine::call::Call;
use crate::machine::pager::Pager;
use crate::scrapedo::api::Api;
use crate::{Error, ErrorKind};

impl Api {
    pub(super) fn submit(
        &self,
        targets: Vec<String>,
        options: &JobOptions,
    ) -> Call<Vec<CreatedJob>> {
        gather(self.submit_each(targets, options), Vec::new())
    }

    pub(super) fn submit_each(
        &self,
        targets: Vec<String>,
        options: &JobOptions,
    ) -> Pager<CreatedJob> {
        let (api, options) = (self.clone(), options.clone());
        Submission { api, options, targets: targets.into_iter(), job_ids: Vec::new() }.rest(None)
    }
}

fn gather(jobs: Pager<CreatedJob>, mut created: Vec<CreatedJob>) -> Call<Vec<CreatedJob>> {
    jobs.next().and_then(|next| match next {
        Some((Ok(job), rest)) => {
            created.push(job);
            gather(rest, created)
        }
        Some((Err(error), _)) => Call::done(Err(error)),
        None => Call::done(Ok(created)),
    })
}

struct Submission {
    api: Api,
    options: JobOptions,
    targets: vec::IntoIter<String>,
    job_ids: Vec<String>,
}

impl Submission {
    /// The job that has just been created, if any, and then those for the targets that are left.
    fn rest(mut self, created: Option<CreatedJob>) -> Pager<CreatedJob> {
        let share: Vec<_> = self.targets.by_ref().take(LARGEST_JOB).collect();
        if share.is_empty() {
            return Pager::of(created);
        }
        let named = self.api.create(&share, &self.options).try_map(|job| match job.id.as_str() {
            "" => Err(Error::new(
                ErrorKind::Decode,
                "the service accepted a job without giving its id",
            )),
            _ => Ok(job),
        });
        Pager::of(created).followed_by(named.then(move |job| {
            Call::done(match job {
                Ok(job) => {
                    self.job_ids.push(job.id.clone());
                    Ok(self.rest(Some(job)))
                }
                Err(error) if self.job_ids.is_empty() => Err(error),
                Err(error) => {
                    let count = self.job_ids.len() * LARGEST_JOB;
                    let note = format!("the first {count} targets were submitted");
                    Err(error.with_note(note).with_job_ids(self.job_ids))
                }
            })
        }))
    }
}
