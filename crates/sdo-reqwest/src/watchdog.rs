//! An attempt's timeout, and the signals that cancel it.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex, PoisonError};
use std::task::Poll;
use std::time::Duration;

use sdo_host::Stops;
use sdo_proto::Request;
use sdo_proto::machine::{Fault, FaultKind, Timeout};
use tokio::time::{Instant, Sleep};

/// When bytes last moved. Under an idle timeout it is in the request's extensions, for the upload.
#[derive(Debug, Clone)]
pub(crate) struct Progress(Arc<Mutex<Instant>>);

impl Progress {
    pub(crate) fn note(&self) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Instant::now();
    }

    fn last(&self) -> Instant {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) struct Watchdog<'a> {
    timer: Pin<&'a mut Option<Sleep>>,
    idle: Option<(Duration, Progress)>,
    cancels: &'a Stops,
}

impl<'a> Watchdog<'a> {
    pub(crate) fn start(
        mut timer: Pin<&'a mut Option<Sleep>>,
        timeout: Timeout,
        cancels: &'a Stops,
        request: &mut Request,
    ) -> Self {
        timer.set(timeout.limit().map(tokio::time::sleep));
        request.extensions_mut().insert(timeout);
        let idle = timeout.limit().filter(|_| matches!(timeout, Timeout::Idle(_))).map(|limit| {
            let progress = Progress(Arc::new(Mutex::new(Instant::now())));
            request.extensions_mut().insert(progress.clone());
            (limit, progress)
        });
        Watchdog { timer, idle, cancels }
    }

    /// Waits for `work`, unless time runs out or the call is cancelled.
    pub(crate) async fn guard<T>(&mut self, work: impl Future<Output = T>) -> Result<T, Fault> {
        // Time spent writing to a sink is not the server's.
        self.idle.iter().for_each(|(_, progress)| progress.note());
        let (mut work, mut _watch) = (pin!(work), None);
        poll_fn(|context| {
            if let Poll::Ready(done) = work.as_mut().poll(context) {
                return Poll::Ready(Ok(done));
            }
            _watch = Some(self.cancels.watch(context.waker()));
            if self.cancels.is_stopped() {
                return Poll::Ready(Err(FaultKind::Cancelled.into()));
            }
            let Some(mut timer) = self.timer.as_mut().as_pin_mut() else { return Poll::Pending };
            while timer.as_mut().poll(context).is_ready() {
                match self.idle.as_ref().map(|(limit, progress)| progress.last() + *limit) {
                    Some(later) if later > timer.deadline() => timer.as_mut().reset(later),
                    _ => return Poll::Ready(Err(FaultKind::Timeout.into())),
                }
            }
            Poll::Pending
        })
        .await
    }
}
