//! The loop that moves one call's bytes and time.

use std::cell::Cell;
use std::io::{self, Read, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::task::{Wake, Waker};
use std::thread::{self, Thread};

use sdo_host::StopLevel;
use sdo_proto::machine::{Call, Fault, FaultKind, Flow, Receiving, Step, Time, Timeout};
use sdo_proto::{Billing, Request, Result, http};

use crate::{Blocking, Body};

const READ_SIZE: usize = 32 << 10;

thread_local! {
    /// Kept between calls: with many threads, zeroing a new one each time floods the CPU's cache.
    static READ_BUFFER: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

/// What [`Blocking::run_watched`] reports, each with the call's billing so far.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// A request has its slot, and goes out when the watcher returns.
    Sending(Billing),
    /// An attempt is over and the call begins to wait.
    Waiting(Billing),
}

impl Blocking {
    /// Runs a call and tells `watcher` of its progress, for a caller who keeps a journal. The
    /// watcher may block, and the attempt's timeout starts only when it returns. An error from it
    /// ends the call with that error, and nothing more is sent.
    pub fn run_watched<T>(
        &self,
        call: Call<T>,
        mut watcher: impl FnMut(Event) -> Result<()>,
    ) -> Result<T> {
        self.drive(call, &mut io::sink(), &mut watcher)
    }

    pub(crate) fn drive<T>(
        &self,
        mut call: Call<T>,
        sink: &mut dyn Write,
        watcher: &mut dyn FnMut(Event) -> Result<()>,
    ) -> Result<T> {
        let parker = Arc::new(Parker { thread: thread::current(), is_woken: false.into() });
        let waker = Waker::from(parker.clone());
        let mut has_just_sent = false;
        loop {
            let tick = self.host.tick(&waker);
            if self.stops.has_reached(StopLevel::Drain) {
                return call.cancel(&tick);
            }
            let billing = call.billing();
            call = match call.step(&tick) {
                Step::Done(result) => return result,
                Step::Wait(until, call) => {
                    if std::mem::take(&mut has_just_sent) {
                        watcher(Event::Waiting(billing)).map_err(|e| e.with_billing(billing))?;
                    }
                    self.wait(until, &parker, &waker);
                    call
                }
                Step::Send(request, timeout, attempt) => {
                    if let Err(error) = watcher(Event::Sending(billing)) {
                        drop(attempt.fail(FaultKind::Withheld.into()));
                        return Err(error.with_billing(billing));
                    }
                    has_just_sent = true;
                    match self.send(request, timeout, &waker).map(http::Response::into_parts) {
                        Ok((head, body)) => {
                            let mut receiving = attempt.head(head);
                            let end = with_read_buffer(|buffer| {
                                self.receive(body, buffer, &mut receiving, sink)
                            });
                            receiving.finish(end)
                        }
                        Err(fault) => attempt.fail(fault),
                    }
                }
            };
        }
    }

    fn wait(&self, until: Option<Time>, parker: &Parker, waker: &Waker) {
        let _watch = self.stops.watch(StopLevel::Drain, waker);
        match until {
            _ if self.stops.has_reached(StopLevel::Drain) => {}
            _ if parker.is_woken.swap(false, Ordering::SeqCst) => {}
            Some(until) => thread::park_timeout(self.host.time_to(until)),
            None => thread::park(),
        }
    }

    fn send(
        &self,
        mut request: Request,
        timeout: Timeout,
        waker: &Waker,
    ) -> Result<http::Response<Body>, Fault> {
        if self.stops.can_reach(StopLevel::Disconnect) {
            request.extensions_mut().insert(self.stops.clone());
        }
        if !self.stops.can_reach(StopLevel::Cancel) {
            return self.transport.send(request, timeout);
        }
        // A name lookup or a foreign transport cannot be interrupted, only left behind.
        let (sender, answer) = mpsc::channel();
        let (transport, done) = (self.transport.clone(), WakeOnDrop(waker.clone()));
        let send = move || {
            // Dropped in reverse, so that the wake comes after the channel closes, also in a panic.
            let (_done, sender) = (done, sender);
            let _ = sender.send(transport.send(request, timeout));
        };
        thread::Builder::new().spawn(send).map_err(|why| Fault::new(FaultKind::NotSent, why))?;
        let _watch = self.stops.watch(StopLevel::Cancel, waker);
        loop {
            match answer.try_recv() {
                Ok(answer) => return answer,
                Err(mpsc::TryRecvError::Disconnected) => {
                    return Err(Fault::new(FaultKind::Lost, "the transport panicked"));
                }
                Err(_) if self.stops.has_reached(StopLevel::Cancel) => {
                    return Err(FaultKind::Cancelled.into());
                }
                Err(_) => thread::park(),
            }
        }
    }

    fn receive<T>(
        &self,
        mut body: Body,
        buffer: &mut [u8],
        receiving: &mut Receiving<T>,
        sink: &mut dyn Write,
    ) -> Result<(), Fault> {
        let unwritable = |why| Fault::new(FaultKind::Sink, why);
        loop {
            let bytes = match body.read(buffer) {
                Ok(0) => return sink.flush().map_err(unwritable),
                Ok(count) => &buffer[..count],
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) => return Err(error.into()),
            };
            match receiving.push(bytes) {
                Flow::More => {}
                Flow::Write => sink.write_all(bytes).map_err(unwritable)?,
                Flow::Stop => return Ok(()),
            }
            if self.stops.has_reached(StopLevel::Disconnect) {
                return Err(FaultKind::Cancelled.into());
            }
        }
    }
}

/// A call from a sink's `write`, or from a thread that is ending, gets a buffer of its own.
fn with_read_buffer<T>(read: impl FnOnce(&mut [u8]) -> T) -> T {
    let kept = READ_BUFFER.try_with(Cell::take).ok().filter(|buffer| !buffer.is_empty());
    let mut buffer = kept.unwrap_or_else(|| vec![0; READ_SIZE]);
    let outcome = read(&mut buffer);
    let _ = READ_BUFFER.try_with(|kept| kept.set(buffer));
    outcome
}

/// Wakes the thread that runs one call.
struct Parker {
    thread: Thread,
    /// The thread's own unpark token is not enough: a watcher that blocks on a channel, or runs a
    /// call of its own, takes that token, and the call would then sleep through its turn.
    is_woken: AtomicBool,
}

impl Wake for Parker {
    fn wake(self: Arc<Self>) {
        self.is_woken.store(true, Ordering::SeqCst);
        self.thread.unpark();
    }
}

struct WakeOnDrop(Waker);

impl Drop for WakeOnDrop {
    fn drop(&mut self) {
        self.0.wake_by_ref();
    }
}
