//! Turning the end of a send into an attempt.

use sdo_proto::ErrorKind;
use sdo_proto::route::Signal;

use super::{Active, Event, Run};
use crate::engine::{Reader, Reply, now};
use crate::schedule::{Entry, Outcome};
use crate::store::{Attempt, Change, Masks};
use crate::target::Profile;

impl<R: Reader> Run<R> {
    /// Reports a send to the scheduler, and has the next commit store it in place of its mark.
    pub(crate) fn finish(&mut self, target: i64, outcome: sdo_proto::Result<Reply<R::Notes>>) {
        let outcome = outcome.map_err(|error| self.engine.services.redact(error));
        let told = match &outcome {
            Ok(reply) => Outcome::Page(Signal::of_page(&reply.reading.verdict), reply.billing),
            Err(error) => Outcome::Error(error),
        };
        let entry = self.scheduler.finished(target, told, now());
        let Some((entry, job)) = entry.zip(self.jobs.get_mut(&target)) else {
            return self.changes.push(Change::Unmark(target));
        };
        let mut attempt = job.attempt(target, entry, self.engine.services.mask(&job.scrape.url));
        let browser = job.adopted_browser.take();
        job.is_first = false;
        job.error = outcome.as_ref().err().cloned();
        match outcome {
            Ok(Reply { status, cost, final_url, packed, reading, .. }) => {
                let (verdict, route) = (reading.verdict, entry.offer.route);
                let profile = route
                    .tier
                    .renders()
                    .then(|| browser.unwrap_or_else(|| Profile::browser_of(&job.scrape)));
                attempt.error = (!verdict.is_good()).then(|| verdict.to_string());
                (attempt.status, attempt.cost, attempt.final_url) = (Some(status), cost, final_url);
                (attempt.page, attempt.browser, attempt.is_listing) =
                    (Some(packed), profile, reading.is_listing);
                self.events.push(Event::Page { target, route, verdict, notes: reading.notes });
            }
            Err(error) => {
                let masks = Masks::new(std::iter::empty(), &job.scrape);
                attempt.error = Some(masks.text(&error.to_string()));
                attempt.status = error.status().map(|status| status.as_u16());
                attempt.cost = error.cost().or(Some(entry.charged).filter(|&credits| credits > 0));
                let is_too_large = error.kind() == ErrorKind::TooLarge;
                attempt.size_cap = is_too_large.then(|| self.engine.services.size_cap());
            }
        }
        let credits = entry.charged.saturating_add(entry.estimated);
        (job.stored_state, job.credits) = (entry.state, job.credits.saturating_add(credits));
        self.credits = self.credits.saturating_add(credits);
        if job.is_auto {
            self.changed_sites.insert(job.site.clone());
        }
        self.revalue(&attempt);
        self.changes.push(Change::Attempt(Box::new(attempt)));
    }

    /// A site that turns out dear has also charged that much for the replies that were lost.
    fn revalue(&mut self, attempt: &Attempt) {
        if attempt.entry.charged <= attempt.entry.offer.list_price() || self.has_failed() {
            return;
        }
        let Attempt { site, entry, .. } = attempt;
        match self.store.hold().and_then(|()| self.store.revalue(site, entry, self.limits.since)) {
            Ok(more) => {
                let budget = self.scheduler.budget();
                budget.set_spent(budget.spent().saturating_add(more));
            }
            Err(error) => self.fail(error),
        }
    }
}

impl<R> Active<R> {
    fn attempt(&self, target: i64, entry: Entry, url: String) -> Attempt {
        Attempt {
            target,
            key: self.key,
            url,
            site: self.site.clone(),
            entry,
            at: now(),
            status: None,
            cost: None,
            error: None,
            final_url: None,
            size_cap: None,
            browser: None,
            is_listing: false,
            page: None,
        }
    }
}
