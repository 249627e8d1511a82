//! The loop that moves one call's bytes and time.

use std::future::poll_fn;
use std::panic;
use std::pin::pin;
use std::task::Poll;

use futures_util::StreamExt;
use sdo_host::StopLevel;
use sdo_proto::machine::{Attempt, Call, Fault, FaultKind, Flow, Receiving, Step, Time, Timeout};
use sdo_proto::{Billing, Error, ErrorKind, Request, Result};
use tokio::io::{AsyncWrite, AsyncWriteExt};
use tokio::runtime::Handle;
use tokio::task::{self, JoinError};

use crate::watchdog::Watchdog;
use crate::{Async, Body};

/// What decompresses in about a millisecond. A larger body moves to a blocking thread.
const DECODED_INLINE: usize = 2 << 20;

type Sink<'a> = &'a mut (dyn AsyncWrite + Send + Unpin);

impl Async {
    /// The call as a future that owns all it needs, to be spawned.
    pub(crate) fn into_task<T: Send + 'static>(
        self,
        call: Call<T>,
    ) -> impl Future<Output = Result<T>> + Send + 'static {
        let task = async move { self.drive(call, &mut tokio::io::sink()).await };
        #[cfg(feature = "tracing")]
        let task = tracing::Instrument::in_current_span(task);
        task
    }

    pub(crate) async fn drive<T: Send + 'static>(
        &self,
        mut call: Call<T>,
        sink: Sink<'_>,
    ) -> Result<T> {
        loop {
            let waker = poll_fn(|context| Poll::Ready(context.waker().clone())).await;
            let tick = self.host.tick(&waker);
            if self.stops.has_reached(StopLevel::Drain) {
                return call.cancel(&tick);
            }
            call = match call.step(&tick) {
                Step::Done(result) => return result,
                Step::Wait(until, call) => {
                    self.wait(until).await;
                    call
                }
                Step::Send(request, timeout, attempt) => {
                    self.attempt(request, timeout, attempt, sink).await?
                }
            };
        }
    }

    /// Ends at `until`, or at any wake before that: stepping early is harmless.
    async fn wait(&self, until: Option<Time>) {
        let pause = until.map(|until| self.host.time_to(until));
        if pause.is_some_and(|pause| pause.is_zero()) {
            return task::yield_now().await;
        }
        let mut timer = pin!(pause.map(tokio::time::sleep));
        let mut watch = None;
        poll_fn(|context| {
            let was_woken =
                watch.replace(self.stops.watch(StopLevel::Drain, context.waker())).is_some();
            if was_woken || self.stops.has_reached(StopLevel::Drain) {
                return Poll::Ready(());
            }
            timer.as_mut().as_pin_mut().map_or(Poll::Pending, |timer| timer.poll(context))
        })
        .await;
    }

    async fn attempt<T: Send + 'static>(
        &self,
        mut request: Request,
        timeout: Timeout,
        attempt: Attempt<T>,
        sink: Sink<'_>,
    ) -> Result<Call<T>> {
        let timer = pin!(None);
        let mut watchdog = Watchdog::start(timer, timeout, &self.stops, &mut request);
        let (head, body) = match watchdog.guard(self.transport.send(request)).await.flatten() {
            Ok(response) => response.into_parts(),
            Err(fault) => return Ok(attempt.fail(fault)),
        };
        watchdog.note_head();
        let mut receiving = attempt.head(head);
        let end = self.receive(body, &mut receiving, &mut watchdog, sink).await;
        if end.is_err() || receiving.decode_within(DECODED_INLINE) {
            return Ok(receiving.finish(end));
        }
        task::spawn_blocking(|| receiving.finish(end)).await.map_err(interrupted)
    }

    async fn receive<T>(
        &self,
        mut body: Body,
        receiving: &mut Receiving<T>,
        watchdog: &mut Watchdog<'_>,
        sink: Sink<'_>,
    ) -> Result<(), Fault> {
        let unwritable = |why| Fault::new(FaultKind::Sink, why);
        while let Some(bytes) = watchdog.guard(body.next()).await?.transpose()? {
            match receiving.push(&bytes) {
                Flow::More => {}
                Flow::Write if self.stops.has_reached(StopLevel::Cancel) => {
                    return Err(FaultKind::Cancelled.into());
                }
                Flow::Write => sink.write_all(&bytes).await.map_err(unwritable)?,
                Flow::Stop => return Ok(()),
            }
            watchdog.note_progress();
        }
        sink.flush().await.map_err(unwritable)
    }
}

/// Tokio's own calls panic without one.
pub(crate) fn runtime() -> Result<Handle> {
    Handle::try_current().map_err(|_| {
        Error::invalid(
            "the async driver runs on Tokio: await the call inside a Tokio runtime, or use \
             sdo-ureq, or step the call by hand",
        )
    })
}

/// A task's panic goes on in its owner. Any other end means that the runtime has shut down.
pub(crate) fn interrupted(error: JoinError) -> Error {
    match error.try_into_panic() {
        Ok(cause) => panic::resume_unwind(cause),
        Err(_) => Error::new(ErrorKind::Cancelled, "the Tokio runtime has shut down")
            .with_billing(Billing::Maybe),
    }
}
