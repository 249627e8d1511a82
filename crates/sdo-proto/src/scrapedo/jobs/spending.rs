//! What the jobs that a client has created count against its budget.
//!
//! A job counts at its tasks' estimates from the moment that it may exist. As each task's result
//! is read, that task's share is replaced by what it did cost.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::options::JobOptions;
use super::task_result::TaskResult;
use crate::client::billing::Price;
use crate::limit::budget::Budget;
use crate::limit::prices::{Charge, site};
use crate::scrapedo::plugin;

/// Past this many jobs with unread results, one is forgotten, and stays counted at its estimate.
const MOST_JOBS: usize = 4096;

/// What each task of a job is charged by.
#[derive(Debug, Clone)]
pub struct Tariff {
    /// The price of one task.
    pub each: Price,
    /// A plugin has one price, whatever the sites of its tasks.
    pub plugin: Option<String>,
    /// The service's name, in a budget that several of them share.
    pub service: &'static str,
}

impl Tariff {
    /// For a job of pages.
    pub fn of_pages(options: &JobOptions) -> Self {
        Tariff { each: options.price(), plugin: None, service: "" }
    }

    /// For a job of the plugin `key`.
    pub fn of_plugin(key: &str) -> Self {
        Tariff { each: plugin::price(key), plugin: Some(key.to_owned()), service: "" }
    }

    /// A job with these targets as one request, priced by what is known of their sites.
    pub fn job(&self, targets: &[String], budget: &Budget) -> Charge {
        let charges: Vec<_> = targets.iter().map(|url| self.charge(url)).collect();
        let sum = |of: fn(&Budget, &Charge) -> u64| {
            charges.iter().map(|charge| of(budget, charge)).fold(0, u64::saturating_add)
        };
        let most = sum(Budget::worst);
        Charge::new("", Price { list: sum(Budget::estimate), most, on_new_site: most }).via("jobs")
    }

    /// The site by which a task is priced.
    pub fn site(&self, url: &str) -> String {
        self.plugin.clone().unwrap_or_else(|| site(url))
    }

    /// One task.
    pub fn charge(&self, url: &str) -> Charge {
        Charge::new(&self.site(url), self.each).via(self.service)
    }
}

/// The jobs whose results have not all been read, by id. Clones share them.
#[derive(Debug, Clone, Default)]
pub struct Unsettled(Arc<Mutex<BTreeMap<String, Account>>>);

#[derive(Debug)]
struct Account {
    tariff: Tariff,
    tasks_left: u64,
    /// What the tasks that are left count as.
    credits_left: u64,
    settled: BTreeSet<String>,
}

impl Unsettled {
    /// Notes a new job of so many `tasks`, which has been counted at `credits`.
    pub fn open(&self, job_id: &str, tariff: Tariff, tasks: usize, credits: u64) {
        let (tasks_left, settled) = (tasks.max(1) as u64, BTreeSet::new());
        let mut jobs = self.lock();
        if jobs.len() >= MOST_JOBS {
            jobs.pop_first();
        }
        jobs.insert(job_id.into(), Account { tariff, tasks_left, credits_left: credits, settled });
    }

    /// Counts a task that has ended at its cost, once.
    pub fn settle(&self, job_id: &str, task_id: &str, task: &TaskResult, budget: &mut Budget) {
        let mut jobs = self.lock();
        let Some(account) = jobs.get_mut(job_id) else { return };
        if !task.state.is_terminal() || !account.settled.insert(task_id.to_owned()) {
            return;
        }
        let share = account.credits_left / account.tasks_left;
        let charge = account.tariff.charge(&task.url);
        account.credits_left -= share;
        account.tasks_left -= 1;
        if account.tasks_left == 0 {
            jobs.remove(job_id);
        }
        budget.set_spent(budget.spent().saturating_sub(share));
        let reservation = budget.reserve(&charge);
        budget.settle(reservation, task.billing());
    }

    fn lock(&self) -> MutexGuard<'_, BTreeMap<String, Account>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
