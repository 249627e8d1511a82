//! The wrapper around each connection, which sends the real request and keeps the real head.

use std::task::Waker;
use std::time::Instant;
use std::{fmt, mem};

use sdo_host::{Deadline, StopLevel, Stops, Watch};
use sdo_proto::machine::{Fault, FaultKind};
use ureq::Error;
use ureq::unversioned::transport::{Buffers, LazyBuffers, NextTimeout, Transport};

use super::attempt::{Attempt, next_timeout};
use super::head::{self, Lines};
use super::veil::Veil;
use super::wrapped;

pub(super) struct Guard {
    inner: Box<dyn Transport>,
    hang_up: Waker,
    /// What ureq reads in place of the connection's own bytes: the framing, and a veiled body.
    shown: LazyBuffers,
    exchange: Option<Exchange>,
}

/// One request's time on the connection.
struct Exchange {
    deadline: Deadline,
    stops: Stops,
    _watch: Watch,
    has_head: bool,
    veil: Option<Veil>,
}

impl Guard {
    pub(super) fn new(inner: Box<dyn Transport>, hang_up: Waker) -> Self {
        Guard { inner, hang_up, shown: LazyBuffers::new(2048, 1), exchange: None }
    }
}

impl Exchange {
    fn write(&mut self, inner: &mut dyn Transport, mut bytes: &[u8]) -> Result<(), Error> {
        while !bytes.is_empty() {
            let output = inner.buffers().output();
            let (now, later) = bytes.split_at(bytes.len().min(output.len()));
            output[..now.len()].copy_from_slice(now);
            let timeout = next_timeout(&mut self.deadline);
            inner.transmit_output(
                now.len(),
                timeout.map_err(|_| Error::Timeout(ureq::Timeout::Global))?,
            )?;
            self.deadline.note_progress(Instant::now());
            bytes = later;
        }
        Ok(())
    }

    /// False if the other side has closed in good order.
    fn read(&mut self, inner: &mut dyn Transport) -> Result<bool, Error> {
        loop {
            return match inner.await_input(next_timeout(&mut self.deadline).map_err(wrapped)?) {
                _ if self.stops.has_reached(StopLevel::Disconnect) => {
                    Err(wrapped(Fault::from(FaultKind::Cancelled)))
                }
                Err(Error::Timeout(_)) => continue,
                Err(Error::Io(error)) => Err(wrapped(error)),
                outcome => {
                    self.deadline.note_progress(Instant::now());
                    outcome
                }
            };
        }
    }

    /// Reads the final head, hands it to the attempt, and writes into `shown` what ureq may see.
    fn read_head(
        &mut self,
        inner: &mut dyn Transport,
        shown: &mut LazyBuffers,
    ) -> Result<(), Error> {
        let mut lines = Lines::default();
        let head = loop {
            if inner.buffers().input().is_empty() && !self.read(inner)? {
                return Err(wrapped(Fault::from(FaultKind::Lost)));
            }
            let (used, head) = lines.push(inner.buffers().input()).map_err(wrapped)?;
            inner.buffers().input_consume(used);
            if let Some(head) = head {
                break head;
            }
        };
        self.deadline.note_head(Instant::now());
        let length = head::write_framing(&head, shown.input_append_buf()).map_err(wrapped)?;
        shown.input_appended(length);
        Attempt::with_current(|attempt| {
            self.veil = attempt.veil.clone().map(|key| Veil::new(key, &head));
            attempt.head = Some(head);
        });
        Ok(())
    }
}

impl Transport for Guard {
    fn buffers(&mut self) -> &mut dyn Buffers {
        let is_veiled = self.exchange.as_ref().is_some_and(|exchange| exchange.veil.is_some());
        if is_veiled || !self.shown.input().is_empty() {
            &mut self.shown
        } else {
            self.inner.buffers()
        }
    }

    /// ureq has written its stand-in. The real request goes out in its place.
    fn transmit_output(&mut self, _: usize, _: NextTimeout) -> Result<(), Error> {
        let Some(outgoing) = Attempt::with_current(|attempt| attempt.unsent.take()).flatten()
        else {
            return Ok(());
        };
        let _watch = outgoing.stops.watch(StopLevel::Disconnect, &self.hang_up);
        if outgoing.stops.has_reached(StopLevel::Disconnect) {
            return Err(wrapped(Fault::from(FaultKind::Withheld)));
        }
        if outgoing.deadline.is_past(Instant::now()) {
            // There would be no time to wait for a reply that is paid for.
            return Err(wrapped(Fault::from(FaultKind::ConnectTimeout)));
        }
        let (deadline, stops) = (outgoing.deadline, outgoing.stops);
        let exchange = Exchange { deadline, stops, _watch, has_head: false, veil: None };
        let exchange = self.exchange.insert(exchange);
        let sent = [outgoing.head, outgoing.body]
            .iter()
            .try_for_each(|bytes| exchange.write(&mut self.inner, bytes));
        match sent {
            // A server may refuse an upload and close before the end of it. The read will tell.
            Err(Error::Io(_)) => Ok(()),
            sent => sent,
        }
    }

    fn await_input(&mut self, _: NextTimeout) -> Result<bool, Error> {
        let Some(exchange) = &mut self.exchange else { return Ok(false) };
        if !mem::replace(&mut exchange.has_head, true) {
            return exchange.read_head(&mut self.inner, &mut self.shown).map(|()| true);
        }
        let has_bytes_to_veil = exchange.veil.is_some() && !self.inner.buffers().input().is_empty();
        let has_more = has_bytes_to_veil || exchange.read(&mut self.inner)?;
        if let Some(veil) = &mut exchange.veil {
            let amount = veil.cover(self.inner.buffers().input(), self.shown.input_append_buf());
            self.inner.buffers().input_consume(amount);
            self.shown.input_appended(amount);
        }
        Ok(has_more)
    }

    fn is_open(&mut self) -> bool {
        // The watch ends first, so that no later signal can shut down a connection in the pool.
        match self.exchange.take().map(|exchange| exchange.stops) {
            // On its way into the pool. The probe that counts is the one before the next use.
            Some(stops) => {
                !stops.has_reached(StopLevel::Disconnect) && self.inner.buffers().input().is_empty()
            }
            None => self.inner.is_open(),
        }
    }

    fn is_tls(&self) -> bool {
        self.inner.is_tls()
    }
}

impl fmt::Debug for Guard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.fmt(f)
    }
}
