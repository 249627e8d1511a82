//! The run: one thread owns the store and hands out requests, and workers send them.
//!
//! ```text
//!   store --Job--> worker --Sending--> commit --grant--> send --Finished--> commit
//! ```
//!
//! All news that arrives during one commit shares the next, so the disk's speed hardly matters.
//! Whom to let send, and when, is left to the client's limiter.

mod line;
mod report;
mod rescue;
mod worker;

use std::any::Any;
use std::collections::HashSet;
use std::fs::File;
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::{Duration, Instant};
use std::{panic, thread};

use sdo_ureq::{ApiKind, Billing, ErrorKind, Limiter, Stop};

use self::line::{Line, Pass};
pub use self::report::{Halt, Progress, Summary};
use self::worker::{Crew, Job, News};
use crate::stage::Stage;
use crate::store::{Change, Entry, Packed, Packer, Store, Turn};
use crate::{Prepared, Result, State, Tally};

/// While the service turns requests away, this few are tried at a time, each after a pause.
const PROBES: usize = 4;
const PROBE_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PROBE_PAUSE: Duration = Duration::from_secs(30);

/// A broken network leaves every call in flight uncertain. This many more in a row mean that
/// credits are buying nothing.
const MOST_UNANSWERED: usize = 100;

/// Runs the queue of `prepared` to its end, or to a halt.
pub(crate) fn run(
    prepared: &mut Prepared<'_>,
    slots: usize,
    observer: &mut dyn FnMut(&Progress),
) -> Option<Halt> {
    let (client, requests) = (prepared.batch.client, prepared.requests());
    let limiter = client.session().limiter();
    let mut run = Run {
        reserve: rescue::reserve(prepared.store.path(), slots.min(requests as usize)).ok(),
        store: &mut prepared.store,
        stage: &prepared.stage,
        limiter,
        spent_before: limiter.spent(),
        patience: prepared.batch.patience,
        progress: Progress {
            requests: Tally { pending: requests, ..Tally::default() },
            credits: 0,
            concurrency: slots,
        },
        stop: Stop::new(),
        halt: None,
        panic: None,
        under_way: 0,
        line: Line::new(slots),
        refusals: None,
        unanswered: 0,
        unwritten: Vec::new(),
        is_writable: true,
    };
    let ((jobs, queue), (reporter, news)) = (mpsc::channel(), mpsc::channel());
    let crew = Crew {
        client,
        driver: prepared.batch.driver.clone().drain_on(&run.stop),
        template: &prepared.template,
        packer: Packer::default(),
        jobs: Mutex::new(queue),
        news: reporter,
    };
    thread::scope(|scope| {
        // Owned here, so that the workers end even if the observer panics.
        let (jobs, news) = (jobs, news);
        // More than the slots, so that none waits for a worker that packs a page or pauses.
        let wanted = (slots as u64 * 2 + 2).min(requests);
        let mut workers = 0;
        for _ in 0..wanted {
            let builder = thread::Builder::new().name("sdo-batch".into());
            match builder.spawn_scoped(scope, || crew.work()) {
                Ok(_) => workers += 1,
                Err(why) if workers == 0 => run.halt(crate::Error::Io(why).into()),
                Err(_) => break,
            }
        }
        observer(&run.progress);
        loop {
            if let Err(error) = run.hand_out(workers, |job| drop(jobs.send(job))) {
                run.halt(error.into());
            }
            if run.under_way == 0 {
                break;
            }
            run.take_in(&news, observer);
        }
    });
    run.close()
}

struct Run<'a> {
    store: &'a mut Store,
    stage: &'a Stage,
    limiter: &'a Limiter,
    spent_before: u64,
    patience: Duration,
    progress: Progress,
    stop: Stop,
    halt: Option<Halt>,
    panic: Option<Box<dyn Any + Send>>,
    under_way: usize,
    line: Line,
    /// Since when nothing but refusals came, and the pause that the last one calls for.
    refusals: Option<(Instant, Duration)>,
    /// Uncertain results since the last page.
    unanswered: usize,
    unwritten: Vec<Change>,
    is_writable: bool,
    reserve: Option<File>,
}

impl Run<'_> {
    fn hand_out(&mut self, workers: usize, start: impl Fn(Job)) -> Result<()> {
        let (most, pause) = match self.refusals {
            Some((_, pause)) => (PROBES.min(workers), pause),
            None => (workers, Duration::ZERO),
        };
        while self.under_way < most && !self.stop.is_stopped() {
            let Some(turn) = self.store.next_turn()? else { break };
            let (url, config) = self.stage.row(turn.position)?;
            start(Job { pass: self.line.join(&turn), turn, url, config, pause });
            self.under_way += 1;
        }
        Ok(())
    }

    /// Waits for news, and commits all that there is.
    fn take_in(&mut self, news: &Receiver<News>, observer: &mut dyn FnMut(&Progress)) {
        let before = self.progress.requests;
        let mut grants = Vec::<SyncSender<()>>::new();
        let first = match self.line.deadline() {
            Some(end) => news.recv_timeout(end.saturating_duration_since(Instant::now())).ok(),
            None => news.recv().ok(),
        };
        for item in first.into_iter().chain(news.try_iter()) {
            match item {
                News::Sending(_, _) if self.stop.is_stopped() => {}
                News::Sending(mark, grant) => {
                    self.line.note_send(mark.request, Instant::now());
                    self.unwritten.push(mark);
                    grants.push(grant);
                }
                News::Passed(request) => self.line.note_send(request, Instant::now()),
                News::Resting(change) => self.unwritten.push(change),
                News::Finished(turn, outcome) => {
                    self.under_way -= 1;
                    self.line.leave(turn.request);
                    match outcome {
                        Ok(Ok((entry, page))) => self.settle(&turn, entry, Some(page)),
                        Ok(Err(error)) => self.judge(turn, error),
                        Err(cause) => {
                            self.panic = Some(cause);
                            self.stop.stop();
                        }
                    }
                }
            }
        }
        let passes = self.line.advance(Instant::now(), &mut self.unwritten);
        self.commit();
        if !self.stop.is_stopped() {
            passes.iter().for_each(Pass::issue);
            for grant in &grants {
                let _ = grant.send(());
            }
        }
        drop(grants);
        if self.progress.requests != before {
            self.progress.credits = self.limiter.spent().saturating_sub(self.spent_before);
            observer(&self.progress);
        }
    }

    fn commit(&mut self) {
        if !self.is_writable || self.unwritten.is_empty() {
            return;
        }
        match self.store.commit(&self.unwritten) {
            Ok(()) => self.unwritten.clear(),
            Err(error) => {
                // This outranks any earlier reason to stop.
                (self.is_writable, self.halt) = (false, None);
                self.halt(error.into());
            }
        }
    }

    fn judge(&mut self, turn: Turn, error: sdo_ureq::Error) {
        use ApiKind::{Auth, Concurrency, InsufficientCredits, RateLimited};
        let is_free = error.billing() == Billing::No;
        let halt = match error.kind() {
            ErrorKind::Cancelled => Some(Halt::Interrupted),
            ErrorKind::Budget => Some(Halt::Budget(error.clone())),
            ErrorKind::Api(Auth | InsufficientCredits) => Some(Halt::Auth(error.clone())),
            _ => None,
        };
        let is_turned_away = match error.kind() {
            ErrorKind::Api(Concurrency | RateLimited) => true,
            // A service that is out of reach says nothing about the URL.
            ErrorKind::Transport | ErrorKind::Timeout => {
                turn.is_paid && error.is_retryable() && error.status().is_none()
            }
            _ => false,
        };
        if is_free && (halt.is_some() || is_turned_away) {
            self.unwritten.push(turn.unchanged());
        } else {
            self.settle(&turn, turn.entry.failed(&error), None);
        }
        if let Some(halt) = halt {
            self.halt(halt);
        } else if !is_free {
            self.unanswered += 1;
            if self.unanswered >= MOST_UNANSWERED + self.progress.concurrency {
                self.halt(Halt::Unanswered(error));
            }
        } else if is_turned_away {
            self.requeue(&turn, error);
        }
    }

    fn settle(&mut self, turn: &Turn, entry: Entry, page: Option<Packed>) {
        self.refusals = None;
        if entry.state == State::Done {
            self.unanswered = 0;
        }
        self.progress.requests.pending -= 1;
        self.progress.requests.add(entry.state, 1);
        self.unwritten.push(Change { request: turn.request, entry, page });
    }

    fn requeue(&mut self, turn: &Turn, error: sdo_ureq::Error) {
        let since = self.refusals.map_or_else(Instant::now, |(since, _)| since);
        let pause = error.retry_after().unwrap_or_default().clamp(PROBE_PAUSE, LONGEST_PROBE_PAUSE);
        self.refusals = Some((since, pause));
        if since.elapsed() >= self.patience {
            self.halt(Halt::Refused(error));
        } else if let Err(error) = self.store.requeue(turn) {
            self.halt(error.into());
        }
    }

    /// The first reason stands: the calls that it stops come back as cancelled.
    fn halt(&mut self, halt: Halt) {
        self.halt.get_or_insert(halt);
        self.stop.stop();
    }

    fn close(self) -> Option<Halt> {
        let Run { store, mut halt, panic, mut unwritten, reserve, .. } = self;
        drop(reserve);
        if let Some(Halt::Local { rescued, .. }) = &mut halt {
            // Only each request's last change matters, and a mark that was never granted is undone.
            let mut seen = HashSet::new();
            unwritten.reverse();
            unwritten.retain(|change| seen.insert(change.request));
            *rescued = rescue::salvage(store, unwritten);
        }
        panic.map_or(halt, |cause| panic::resume_unwind(cause))
    }
}

#[cfg(test)]
mod tests {
    use sdo_mock::{Reply, Sandbox};
    use sdo_ureq::{Blocking, ScrapeDo};
    use sha2::{Digest, Sha256};

    use crate::{Batch, Halt};

    #[test]
    fn a_full_disk_stops_the_spending_and_the_pages_in_flight_are_kept() {
        let noise: Vec<u8> = (0..1000_u32).flat_map(|n| Sha256::digest(n.to_le_bytes())).collect();
        let page = Reply::new(200).body(noise.clone());
        let sandbox =
            Sandbox::builder().slots(4).pages(move |_| Some(page.clone())).start().unwrap();
        let client = ScrapeDo::new(Blocking::new(), sandbox.settings()).unwrap();
        let folder = tempfile::tempdir().unwrap();
        let urls = (0..500).map(|n| format!("https://shop.example/{n}"));
        let batch = Batch::new(&client, Blocking::new());
        let prepared = batch.prepare_items(urls, folder.path().join("run.db")).unwrap();
        prepared.store.limit_growth(100);

        let summary = prepared.run().unwrap();
        let Some(Halt::Local { cause, rescued: Some(rescued) }) = summary.halt else {
            panic!("{summary:?}")
        };
        let files = std::fs::read_dir(&rescued).unwrap();
        let bodies: Vec<_> =
            files.map(|file| std::fs::read(file.unwrap().path()).unwrap()).collect();
        std::fs::remove_dir_all(rescued).unwrap();

        assert!(cause.to_string().contains("full"), "{cause}");
        assert!(bodies.iter().all(|body| *body == noise));
        assert_eq!(summary.rows.uncertain, bodies.len() as u64);
        assert_eq!(sandbox.books().pages_charged, summary.rows.done + summary.rows.uncertain);
        assert!(summary.rows.done > 0 && summary.rows.pending > 450, "{:?}", summary.rows);
    }
}
