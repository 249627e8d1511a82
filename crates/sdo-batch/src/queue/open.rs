//! A job whose tasks the scheduler counts as under way.

use std::collections::HashMap;

use sdo_proto::Url;

use crate::store::{JobRecord, JobTask, Masks};

pub(super) struct OpenJob {
    pub(super) record: JobRecord,
    /// What the collector needs, until it has been given the job: the masks, and the stored tasks.
    pub(super) unwatched: Option<(Masks, Vec<String>)>,
    /// Whether it had ended when it was adopted.
    pub(super) has_ended: bool,
    by_id: HashMap<String, JobTask>,
    /// The tasks whose ids are not known.
    by_url: Vec<(String, JobTask)>,
}

impl OpenJob {
    pub(super) fn new(
        record: JobRecord,
        tasks: Vec<JobTask>,
        masks: Masks,
        stored: Vec<String>,
    ) -> Self {
        let (mut by_id, mut by_url) = (HashMap::new(), Vec::new());
        for mut task in tasks {
            match task.id.take() {
                Some(id) => by_url.extend(by_id.insert(id, task).map(|it| (plain(&it.url), it))),
                None => by_url.push((plain(&task.url), task)),
            }
        }
        OpenJob { record, unwatched: Some((masks, stored)), has_ended: false, by_id, by_url }
    }

    pub(super) fn len(&self) -> usize {
        self.by_id.len() + self.by_url.len()
    }

    /// `url` is masked, as the tasks' own are.
    pub(super) fn take(&mut self, id: &str, url: &str) -> Option<JobTask> {
        self.by_id.remove(id).or_else(|| {
            let url = plain(url);
            let place = self.by_url.iter().position(|(own, _)| *own == url)?;
            Some(self.by_url.swap_remove(place).1)
        })
    }

    pub(super) fn into_tasks(self) -> impl Iterator<Item = JobTask> {
        self.by_id.into_values().chain(self.by_url.into_iter().map(|(_, task)| task))
    }
}

/// The service may give a URL back in another spelling than it was sent in.
pub(super) fn plain(url: &str) -> String {
    Url::parse(url).map_or_else(|_| url.to_owned(), String::from)
}
