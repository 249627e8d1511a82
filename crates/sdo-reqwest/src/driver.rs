//! The async driver and its settings.

use std::fmt;
use std::sync::Arc;

use sdo_host::{Host, Stop, StopLevel, Stops};
use sdo_proto::Driver;
use sdo_proto::machine::{Batch, Call, Clock, Pager};

use crate::{Download, Items, Reply, Results, Transport, transport};

/// Makes a client's methods return futures and streams, which run on Tokio with its I/O and time
/// enabled. Clones share their connections.
#[derive(Clone)]
#[must_use]
pub struct Async {
    pub(crate) transport: Arc<dyn Transport>,
    pub(crate) host: Host,
    pub(crate) stops: Stops,
}

impl Default for Async {
    fn default() -> Self {
        Async {
            transport: Arc::new(transport::built_in()),
            host: Host::default(),
            stops: Stops::default(),
        }
    }
}

impl Async {
    /// A driver on reqwest, with the system's roots and the environment's proxies.
    pub fn new() -> Self {
        Async::default()
    }

    /// Connects with these proxies, roots and client certificate.
    #[cfg(feature = "reqwest")]
    pub fn with_network(self, network: crate::Network) -> Self {
        self.with_transport(crate::ReqwestTransport::new(&network))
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
    /// Dropping a future ends its call too, but only an error can tell what may have been billed.
    pub fn cancel_on(mut self, stop: &Stop) -> Self {
        self.stops.add(StopLevel::Cancel, stop);
        self
    }
}

impl Driver for Async {
    type Reply<T: Send + 'static> = Reply<T>;
    type Items<T: Send + 'static> = Items<T>;
    type Batch<I: Iterator<Item = Call<T>>, T: Send + 'static> = Results<I, T>;
    type Download = Download;

    fn run<T: Send + 'static>(&self, call: Call<T>) -> Reply<T> {
        Reply::new(self.clone(), call)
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

impl fmt::Debug for Async {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Async").finish_non_exhaustive()
    }
}
