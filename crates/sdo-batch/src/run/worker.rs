//! One request at a time: asking for its mark, sending it, packing its page.

use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use sdo_ureq::machine::Call;
use sdo_ureq::{Billing, Blocking, Driver, Error, ErrorKind, Event, Page, Provider, Result};

use super::line::Pass;
use crate::stage::Template;
use crate::store::{Change, Entry, Packed, Packer, Turn};

pub(super) struct Job {
    pub(super) turn: Turn,
    pub(super) url: String,
    pub(super) config: Option<String>,
    pub(super) pause: Duration,
    pub(super) pass: Pass,
}

pub(super) enum News {
    /// The request goes out once this is on the disk and the sender has been used. Dropping the
    /// sender withholds it.
    Sending(Change, SyncSender<()>),
    /// The request went out on its pass.
    Passed(i64),
    /// The last attempt was free, and the call waits for its next.
    Resting(Change),
    Finished(Turn, thread::Result<Result<(Entry, Packed)>>),
}

pub(super) struct Crew<'a> {
    pub(super) client: &'a dyn Provider,
    pub(super) driver: Blocking,
    pub(super) template: &'a Template,
    pub(super) packer: Packer,
    pub(super) jobs: Mutex<Receiver<Job>>,
    pub(super) news: Sender<News>,
}

impl Crew<'_> {
    pub(super) fn work(&self) {
        while let Some(job) = self.next_job() {
            let outcome = panic::catch_unwind(AssertUnwindSafe(|| self.fetch(&job)));
            let _ = self.news.send(News::Finished(job.turn, outcome));
        }
    }

    fn next_job(&self) -> Option<Job> {
        self.jobs.lock().unwrap_or_else(PoisonError::into_inner).recv().ok()
    }

    fn fetch(&self, job: &Job) -> Result<(Entry, Packed)> {
        if !job.pause.is_zero() {
            self.driver.run(Call::sleep(job.pause))?;
        }
        let call = self.client.page_call(&self.template.fill(&job.url, job.config.as_deref())?);
        // What is free may be sent again after a crash, and needs no mark.
        let page =
            if job.turn.is_paid { self.send_marked(call, job) } else { self.driver.run(call) }?;
        let packed = self.packer.pack(&page, self.client.session().secret());
        Ok((job.turn.entry.done(&page), packed.map_err(|why| page.own(why.into()))?))
    }

    fn send_marked(&self, call: Call<Page>, job: &Job) -> Result<Page> {
        // Good for the first attempt only: a late pass may outlive the mark that it stands for.
        let (turn, mut pass) = (&job.turn, Some(&job.pass));
        self.driver.run_watched(call, |event| match event {
            // Some services' own rules would try again here.
            Event::Sending(billing) | Event::Waiting(billing) if billing != Billing::No => {
                Err(Error::new(ErrorKind::Transport, "no usable answer came"))
            }
            Event::Sending(_) if pass.take().is_some_and(Pass::take) => {
                let _ = self.news.send(News::Passed(turn.request));
                Ok(())
            }
            Event::Sending(_) => {
                let (grant, granted) = mpsc::sync_channel(1);
                let _ = self.news.send(News::Sending(turn.marked(), grant));
                granted.recv().map_err(|_| Error::new(ErrorKind::Cancelled, "cancelled"))
            }
            Event::Waiting(_) => {
                let _ = self.news.send(News::Resting(turn.unchanged()));
                Ok(())
            }
            _ => Ok(()),
        })
    }
}
