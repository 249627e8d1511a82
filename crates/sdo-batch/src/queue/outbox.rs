//! Sends that wait for others with the same options, to go out as one job.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use sdo_proto::Scrape;
use sdo_proto::machine::Time;
use sdo_proto::scrapedo::jobs::LARGEST_JOB;

use crate::store::JobTask;

/// So that a job which is stuck does not keep a small one from being sent.
const LONGEST_WAIT: Duration = Duration::from_secs(10);

/// A job in the making.
pub(super) struct Draft {
    pub(super) options: Scrape,
    pub(super) urls: Vec<String>,
    pub(super) tasks: Vec<JobTask>,
    distinct: HashSet<String>,
}

#[derive(Default)]
pub(super) struct Outbox {
    /// By their options as JSON, the oldest first.
    drafts: BTreeMap<String, Vec<Draft>>,
    len: usize,
    /// When it was last empty, or gave a full draft.
    since: Time,
}

impl Outbox {
    pub(super) fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// A URL is in a job only once, so that it tells its task if the ids are lost.
    pub(super) fn add(&mut self, task: JobTask, mut options: Scrape) {
        if self.is_empty() {
            self.since = task.mark.at;
        }
        let url = std::mem::take(&mut options.url);
        // Options that cannot be written get a job of their own.
        let key = serde_json::to_string(&options).unwrap_or_else(|_| task.target.to_string());
        let drafts = self.drafts.entry(key).or_default();
        let fits = |draft: &Draft| !draft.is_full() && !draft.distinct.contains(&url);
        let place = drafts.iter().position(fits).unwrap_or_else(|| {
            drafts.push(Draft { options, urls: vec![], tasks: vec![], distinct: HashSet::new() });
            drafts.len() - 1
        });
        let draft = &mut drafts[place];
        draft.distinct.insert(url.clone());
        draft.urls.push(url);
        draft.tasks.push(task);
        self.len += 1;
    }

    /// The largest draft, if it is due. While the service has more tasks `at_work` than wait here,
    /// it loses no time by a draft's filling up.
    pub(super) fn take(&mut self, at_work: usize, now: Time) -> Option<Draft> {
        let size = |drafts: &[Draft]| drafts.first().map_or(0, |draft| draft.tasks.len());
        let (key, drafts) = self.drafts.iter_mut().max_by_key(|(_, drafts)| size(drafts))?;
        let is_full = drafts.first()?.is_full();
        if !is_full && self.len < at_work && now.since(self.since) < LONGEST_WAIT {
            return None;
        }
        let draft = drafts.remove(0);
        if drafts.is_empty() {
            let key = key.clone();
            self.drafts.remove(&key);
        }
        if is_full {
            self.since = now;
        }
        self.len -= draft.tasks.len();
        Some(draft)
    }
}

impl Draft {
    fn is_full(&self) -> bool {
        self.tasks.len() >= LARGEST_JOB
    }
}
