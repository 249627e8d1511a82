//! The blocking driver and its settings.

use std::fmt;
use std::sync::Arc;

use sdo_host::{Host, Stop, StopLevel, Stops};
use sdo_proto::machine::{Batch, Call, Clock, Pager};
use sdo_proto::{Driver, Result};

use crate::{Download, Items, Results, Transport, transport};

/// Makes a client's methods block. Clones share their connections, and threads may share it.
#[derive(Clone)]
#[must_use]
pub struct Blocking {
    pub(crate) transport: Arc<dyn Transport>,
    pub(crate) host: Host,
    pub(crate) stops: Stops,
}

impl Default for Blocking {
    fn default() -> Self {
        Blocking {
            transport: Arc::new(transport::built_in()),
            host: Host::default(),
            stops: Stops::default(),
        }
    }
}

impl Blocking {
    /// A driver on ureq, with the system's roots and the environment's proxies.
    pub fn new() -> Self {
        Blocking::default()
    }

    /// Connects with these proxies, roots and client certificate.
    #[cfg(feature = "ureq")]
    pub fn with_network(self, network: crate::Network) -> Self {
        self.with_transport(crate::UreqTransport::new(&network))
    }

    /// Sends through another HTTP stack.
    pub fn with_transport(mut self, transport: impl Transport) -> Self {
        self.transport = Arc::new(transport);
        self
    }

    /// Takes the time from `clock`, which may skip pauses.
    pub fn with_clock(mut self, clock: impl Clock) -> Self {
        self.host.set_clock(clock);
        self
    }

    /// Shows clients these variables in place of the environment.
    pub fn with_env(
        mut self,
        variables: impl Fn(&str) -> Option<String> + Send + Sync + 'static,
    ) -> Self {
        self.host.set_env(variables);
        self
    }

    /// On the signal, calls send nothing more and stop waiting. A request in flight still gets
    /// its reply, so nothing that was paid for is lost.
    pub fn drain_on(mut self, stop: &Stop) -> Self {
        self.stops.add(StopLevel::Drain, stop);
        self
    }

    /// On the signal, calls end at once with [`Cancelled`](sdo_proto::ErrorKind::Cancelled).
    /// A request in flight is abandoned, and its error says that it may have been billed.
    pub fn cancel_on(mut self, stop: &Stop) -> Self {
        self.stops.add(StopLevel::Cancel, stop);
        self
    }

    /// Also heeds the signals that `other` heeds.
    pub fn with_signals_of(mut self, other: &Blocking) -> Self {
        self.stops.add_all(&other.stops);
        self
    }

    /// Whether one of its signals has been given, so that it sends nothing more.
    pub fn is_stopped(&self) -> bool {
        self.stops.has_reached(StopLevel::Drain)
    }
}

impl Driver for Blocking {
    type Reply<T: Send + 'static> = Result<T>;
    type Items<T: Send + 'static> = Items<T>;
    type Batch<I: Iterator<Item = Call<T>>, T: Send + 'static> = Results<I, T>;
    type Download = Download;

    fn run<T: Send + 'static>(&self, call: Call<T>) -> Result<T> {
        self.run_watched(call, |_| Ok(()))
    }

    fn items<T: Send + 'static>(&self, pager: Pager<T>) -> Items<T> {
        Items::new(self.clone(), pager)
    }

    fn batch<I: Iterator<Item = Call<T>>, T: Send + 'static>(
        &self,
        batch: Batch<I>,
    ) -> Results<I, T> {
        Results::new(self.clone(), batch)
    }

    fn download(&self, call: Call<u64>) -> Download {
        Download::new(self.clone(), call)
    }

    fn var(&self, name: &str) -> Option<String> {
        self.host.var(name)
    }
}

impl fmt::Debug for Blocking {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Blocking").finish_non_exhaustive()
    }
}
