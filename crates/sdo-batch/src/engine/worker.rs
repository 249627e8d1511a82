//! The threads that send requests, and judge and pack their pages.

use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::sync::{Arc, Mutex, PoisonError};
use std::{io, thread};

use sdo_proto::{Billing, Error, ErrorKind, Page, Result, Scrape, Verdict};
use sdo_ureq::Event;

use super::Expectations;
use crate::services::Service;
use crate::store::{Masks, Packed, Packer};

/// What a front does with each page, on the thread that fetched it.
pub(crate) trait Reader: Clone + Send + 'static {
    /// What it hands back to the front.
    type Notes: Send + 'static;

    fn read(&self, page: Page) -> Reading<Self::Notes>;
}

pub(crate) struct Reading<N> {
    pub(crate) verdict: Verdict,
    /// Whether the expectations do not apply to the page.
    pub(crate) is_listing: bool,
    pub(crate) notes: N,
}

impl Reader for Expectations {
    type Notes = ();

    fn read(&self, page: Page) -> Reading<()> {
        Reading { verdict: self.judge(&page), is_listing: false, notes: () }
    }
}

pub(super) struct Request<R> {
    pub(super) target: i64,
    pub(super) service: Service,
    pub(super) scrape: Scrape,
    pub(super) is_paid: bool,
    pub(super) masks: Masks,
    pub(super) reader: R,
}

pub(crate) struct Reply<N> {
    pub(super) status: u16,
    pub(super) billing: Billing,
    pub(super) cost: Option<u64>,
    pub(super) final_url: Option<String>,
    pub(super) packed: Packed,
    pub(super) reading: Reading<N>,
}

impl<N> Reply<N> {
    /// Packs and judges a page.
    pub(crate) fn of(
        page: Page,
        packer: &Packer,
        masks: &Masks,
        reader: &impl Reader<Notes = N>,
    ) -> Result<Self> {
        let packed = packer.pack(&page, masks).map_err(|why| page.own(why.into()))?;
        Ok(Reply {
            status: page.status().as_u16(),
            billing: page.billing(),
            cost: page.cost(),
            final_url: page.resolved_url().map(|url| masks.text(&url)),
            packed,
            reading: reader.read(page),
        })
    }
}

pub(super) enum News<N> {
    /// A paid request goes out once its mark is on the disk and the sender has been used.
    /// Dropping the sender withholds it.
    Sending(i64, SyncSender<()>),
    /// The last attempt was free, and the call waits for its next.
    Pausing(i64),
    Finished(i64, Box<thread::Result<Result<Reply<N>>>>),
    /// The front has something to do.
    Wake,
}

/// As many threads as there have been requests at once. They end when this is dropped.
pub(super) struct Workers<R: Reader> {
    requests: Sender<Request<R>>,
    shared: Arc<Shared<R>>,
    threads: usize,
    busy: usize,
}

struct Shared<R: Reader> {
    requests: Mutex<Receiver<Request<R>>>,
    news: Sender<News<R::Notes>>,
    packer: Packer,
}

impl<R: Reader> Workers<R> {
    pub(super) fn new(news: Sender<News<R::Notes>>) -> Self {
        let (requests, queue) = mpsc::channel();
        let shared =
            Arc::new(Shared { requests: Mutex::new(queue), news, packer: Packer::default() });
        Workers { requests, shared, threads: 0, busy: 0 }
    }

    pub(super) fn start(&mut self, request: Request<R>) -> io::Result<()> {
        if self.busy >= self.threads {
            let shared = self.shared.clone();
            match thread::Builder::new().name("sdo-fetch".into()).spawn(move || shared.work()) {
                Ok(_) => self.threads += 1,
                Err(why) if self.threads == 0 => return Err(why),
                Err(_) => {}
            }
        }
        self.busy += 1;
        self.requests.send(request).map_err(|_| io::Error::other("the workers have ended"))
    }

    pub(super) fn note_end(&mut self) {
        self.busy -= 1;
    }

    pub(super) fn are_idle(&self) -> bool {
        self.busy == 0
    }
}

impl<R: Reader> Shared<R> {
    fn work(&self) {
        while let Some(request) = self.next_request() {
            let outcome = panic::catch_unwind(AssertUnwindSafe(|| self.fetch(&request)));
            let _ = self.news.send(News::Finished(request.target, Box::new(outcome)));
        }
    }

    fn next_request(&self) -> Option<Request<R>> {
        self.requests.lock().unwrap_or_else(PoisonError::into_inner).recv().ok()
    }

    fn fetch(&self, request: &Request<R>) -> Result<Reply<R::Notes>> {
        Reply::of(self.send(request)?, &self.packer, &request.masks, &request.reader)
    }

    fn send(&self, request: &Request<R>) -> Result<Page> {
        let Request { target, service, scrape, is_paid, .. } = request;
        service.driver.run_watched(service.provider.page_call(scrape), |event| match event {
            // A client may be set to send a lost request again, but here only the user says so.
            Event::Sending(billing) | Event::Waiting(billing) if billing != Billing::No => {
                Err(Error::new(ErrorKind::Transport, "no usable answer came"))
            }
            // What is free may be sent again after a crash, and needs no mark.
            Event::Sending(_) if *is_paid => {
                let (grant, granted) = mpsc::sync_channel(1);
                let _ = self.news.send(News::Sending(*target, grant));
                granted.recv().map_err(|_| Error::new(ErrorKind::Cancelled, "cancelled"))
            }
            Event::Waiting(_) if *is_paid => {
                let _ = self.news.send(News::Pausing(*target));
                Ok(())
            }
            _ => Ok(()),
        })
    }
}
