//! An attempt's timeout, and the signals that cancel it.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, ready};

use sdo_host::{Deadline, StopLevel, Stops};
use sdo_proto::Request;
use sdo_proto::machine::{Fault, FaultKind, Timeout};
use tokio::time::{Instant, Sleep};

/// When an upload last moved. Under an idle timeout it is in the request's extensions.
#[derive(Debug, Clone, Default)]
pub(crate) struct Progress(Arc<Mutex<Option<Instant>>>);

impl Progress {
    #[cfg(feature = "reqwest")]
    pub(crate) fn note(&self) {
        *self.lock() = Some(Instant::now());
    }

    fn lock(&self) -> MutexGuard<'_, Option<Instant>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) struct Watchdog<'a> {
    /// It rings no later than the deadline, which progress may have moved since it was set.
    timer: Pin<&'a mut Option<Sleep>>,
    deadline: Deadline,
    upload: Option<Progress>,
    stops: &'a Stops,
}

impl<'a> Watchdog<'a> {
    pub(crate) fn start(
        mut timer: Pin<&'a mut Option<Sleep>>,
        timeout: Timeout,
        stops: &'a Stops,
        request: &mut Request,
    ) -> Self {
        let deadline = Deadline::new(request, timeout, Instant::now().into_std());
        timer.set(timeout.limit().map(tokio::time::sleep));
        request.extensions_mut().insert(timeout);
        let upload = matches!(timeout, Timeout::Idle(_)).then(Progress::default);
        if let Some(progress) = &upload {
            request.extensions_mut().insert(progress.clone());
        }
        Watchdog { timer, deadline, upload, stops }
    }

    pub(crate) fn note_head(&mut self) {
        self.upload = None;
        self.deadline.note_head(Instant::now().into_std());
    }

    /// Called after the bytes have gone to their sink, since that time is not the server's.
    pub(crate) fn note_progress(&mut self) {
        self.deadline.note_progress(Instant::now().into_std());
    }

    /// Waits for `work`, unless time runs out or the call is cancelled.
    pub(crate) async fn guard<T>(&mut self, work: impl Future<Output = T>) -> Result<T, Fault> {
        let (mut work, mut _watch) = (pin!(work), None);
        poll_fn(|context| {
            if let Poll::Ready(done) = work.as_mut().poll(context) {
                return Poll::Ready(Ok(done));
            }
            _watch = Some(self.stops.watch(StopLevel::Cancel, context.waker()));
            if self.stops.has_reached(StopLevel::Cancel) {
                return Poll::Ready(Err(FaultKind::Cancelled.into()));
            }
            self.poll_timeout(context).map(Err)
        })
        .await
    }

    fn poll_timeout(&mut self, context: &mut Context<'_>) -> Poll<Fault> {
        while let Some(timer) = self.timer.as_mut().as_pin_mut() {
            ready!(timer.poll(context));
            if let Some(moved) = self.upload.as_ref().and_then(|upload| upload.lock().take()) {
                self.deadline.note_progress(moved.into_std());
            }
            match self.deadline.next_wait(Instant::now().into_std()) {
                Ok(wait) => self.timer.set(wait.map(tokio::time::sleep)),
                Err(timeout) => return Poll::Ready(timeout),
            }
        }
        Poll::Pending
    }
}
