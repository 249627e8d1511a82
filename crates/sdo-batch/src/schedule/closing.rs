//! Making sure, before a site's rows are given up.
//!
//! The router closes a site after a few URLs in a row that no route let in. But lists are often
//! sorted, and those few may be a run of dead links. So the scheduler first reads ahead, and sends
//! a URL from the far end of the site's lane, and then one from its middle.

use std::collections::BTreeMap;

/// Past this many sites, those with no test under way are forgotten.
const MOST_SITES: usize = 4096;

/// A site that has been given up is tested again after this many of its rows.
const ROWS_BETWEEN_TESTS: u32 = 1000;

#[derive(Debug, Default)]
pub(super) struct Closings(BTreeMap<String, Closing>);

#[derive(Debug, Default, Clone, Copy)]
struct Closing {
    /// URLs that no route let in, in this run and since the last that got in.
    failures: u32,
    /// Whether any of them was billed, which makes a second test dear.
    was_billed: bool,
    tests: u32,
    /// The target that is being sent as a test.
    tester: Option<i64>,
    given_up: u32,
}

/// What to do with a row that the router has given up.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Wait,
    /// Send the task that stands at this fraction of the lane, in halves.
    Test(usize),
    GiveUp,
}

impl Closings {
    pub(super) fn fate(&self, site: &str, has_read_ahead: bool) -> Fate {
        let closing = self.0.get(site).copied().unwrap_or_default();
        // After a single failure, it was an earlier run that closed the site, and this was its test.
        let at_once = if closing.failures < 2 { 0 } else { 2 - u32::from(closing.was_billed) };
        match closing.tests < at_once + closing.given_up / ROWS_BETWEEN_TESTS {
            _ if closing.tester.is_some() => Fate::Wait,
            true if has_read_ahead => Fate::Test(2 - closing.tests as usize % 2),
            true => Fate::Wait,
            false => Fate::GiveUp,
        }
    }

    pub(super) fn note_test(&mut self, site: &str, target: i64) {
        let closing = self.entry(site);
        (closing.tests, closing.tester) = (closing.tests + 1, Some(target));
    }

    pub(super) fn note_given_up(&mut self, site: &str) {
        self.entry(site).given_up += 1;
    }

    pub(super) fn note_failure(&mut self, site: &str, was_billed: bool) {
        let closing = self.entry(site);
        (closing.failures, closing.was_billed) =
            (closing.failures + 1, closing.was_billed | was_billed);
    }

    pub(super) fn note_entry(&mut self, site: &str) {
        self.0.remove(site);
    }

    pub(super) fn note_end(&mut self, site: &str, target: i64) {
        self.0.get_mut(site).and_then(|closing| closing.tester.take_if(|it| *it == target));
    }

    fn entry(&mut self, site: &str) -> &mut Closing {
        if self.0.len() >= MOST_SITES {
            self.0.retain(|known, closing| known == site || closing.tester.is_some());
        }
        self.0.entry(site.to_owned()).or_default()
    }
}
