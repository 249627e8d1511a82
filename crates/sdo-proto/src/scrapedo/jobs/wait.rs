//! Waiting for a job to end.

use std::time::Duration;

use super::replies::Job;
use crate::machine::call::Call;
use crate::machine::poll::Schedule;
use crate::scrapedo::api::Api;
use crate::{Error, ErrorKind, Wait};

pub(super) const FIRST_PAUSE: Duration = Duration::from_millis(500);
pub(super) const LONGEST_PAUSE: Duration = Duration::from_secs(10);

pub(super) fn out_of_time(wait: Wait) -> Error {
    let text = format!("not finished after waiting {:?}", wait.limit().unwrap_or_default());
    Error::new(ErrorKind::Timeout, text).with_retryable(true)
}

/// Names the jobs, unless the error says that they are not there.
pub(super) fn naming(error: Error, ids: impl IntoIterator<Item = String>) -> Error {
    let is_unknown = matches!(error.kind(), ErrorKind::Config(_))
        || error.status().is_some_and(|status| status == 404);
    let ids: Vec<_> = ids.into_iter().collect();
    if is_unknown && ids.len() == 1 { error } else { error.with_job_ids(ids) }
}

impl Api {
    pub(super) fn wait(
        &self,
        job_id: &str,
        wait: Wait,
        mut progress: impl FnMut(&Job) + Send + 'static,
    ) -> Call<Job> {
        let (api, asked_id, id) = (self.follower(), job_id.to_owned(), job_id.to_owned());
        let is_over = move |job: &Job| {
            progress(job);
            job.state.is_terminal()
        };
        let within = wait.limit();
        let schedule = Schedule { first: FIRST_PAUSE, longest: LONGEST_PAUSE, within, exact: true };
        Call::poll(schedule, move || api.status(&asked_id), is_over)
            .try_map(
                move |job| if job.state.is_terminal() { Ok(job) } else { Err(out_of_time(wait)) },
            )
            .map_err(|error| naming(error, [id]))
    }

    /// The client that waits for jobs, whose reads outlast a broken connection.
    pub(super) fn follower(&self) -> Api {
        Api { following: true, ..self.clone() }
    }
}
