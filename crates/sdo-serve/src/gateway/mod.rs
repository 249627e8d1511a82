//! A local gateway that speaks Scrape.do's API at `/` and ZenRows' at `/v1/`.
//!
//! ```text
//!   connections --> handler --> call --Ask--> Fetcher --> page or refusal, in the caller's dialect
//! ```
//!
//! The path says only how the caller speaks. The engine picks the service, and decides all that
//! concerns money.

mod call;
mod connections;
mod handler;
mod key;
mod page;
mod params;
mod refusal;
mod scrapedo;
mod usage;
mod vendor;
mod zenrows;

use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use sdo_batch::{Engine, Fetcher, FetcherSettings, FetcherStatus, Halt};
use sdo_proto::ScrapeDo;
use sdo_ureq::{Blocking, Stop};
use tokio::net::TcpListener;
use tokio::runtime::Runtime;

use self::handler::Handler;
pub use self::key::Key;

/// How often it looks for the stop signal and for a failed store.
const WATCH_INTERVAL: Duration = Duration::from_millis(50);

/// How a [`Gateway`] is reached, and how it uses its store.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct GatewaySettings {
    /// What callers send in place of a token.
    pub key: Key,
    /// Where to listen. The default is a free port on loopback.
    pub listen: SocketAddr,
    /// The rolling cap, and the length of the queue.
    pub fetcher: FetcherSettings,
    /// Further callers wait to be accepted. Keep it well under the limit on open files.
    pub most_connections: usize,
    /// The account whose balance `/info` shows.
    pub account: Option<ScrapeDo<Blocking>>,
}

impl GatewaySettings {
    /// The defaults, for callers who have this key.
    pub fn new(key: Key) -> Self {
        GatewaySettings {
            key,
            listen: SocketAddr::from(([127, 0, 0, 1], 0)),
            fetcher: FetcherSettings::default(),
            most_connections: 512,
            account: None,
        }
    }
}

/// An HTTP server through which programs in any language use one engine and one store.
///
/// ```
/// use sdo_serve::{Gateway, GatewaySettings, Key};
/// use sdo_ureq::{Blocking, ScrapeDo, Settings, Stop};
///
/// # let (sandbox, folder) = (sdo_mock::Sandbox::start()?, tempfile::tempdir()?);
/// # let (settings, store) = (sandbox.settings(), folder.path().join("run.db"));
/// let engine = sdo_batch::Engine::new(&ScrapeDo::new(Blocking::new(), settings)?);
/// let (key, stop) = (Key::random()?, Stop::new());
/// let gateway = Gateway::open(&engine, &store, GatewaySettings::new(key.clone()), &stop)?;
/// let local = Settings::new().base_url(format!("http://{}", gateway.address())).token(key.expose());
/// let server = std::thread::spawn(|| gateway.serve());
///
/// let caller = ScrapeDo::new(Blocking::new(), local)?;
/// assert_eq!(caller.scrape("https://shop.example/kettle")?.cost(), Some(1));
/// assert_eq!(caller.scrape("https://shop.example/kettle")?.cost(), Some(0));
/// stop.stop();
/// assert!(server.join().unwrap().is_none());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Gateway {
    listener: TcpListener,
    address: SocketAddr,
    most_connections: usize,
    handler: Arc<Handler>,
    stop: Stop,
    runtime: Runtime,
}

impl Gateway {
    /// Opens or makes the store, and listens. Nobody is answered until [`serve`](Gateway::serve).
    pub fn open(
        engine: &Engine,
        store: &Path,
        settings: GatewaySettings,
        stop: &Stop,
    ) -> sdo_batch::Result<Self> {
        let GatewaySettings { key, listen, fetcher, most_connections, account } = settings;
        let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build()?;
        // The address is taken first, so that a failure leaves the store as it was. It listens last:
        // if a service's base URL points here by mistake, the question for its slots must not hang.
        let cannot_listen = |why: io::Error| {
            io::Error::new(why.kind(), format!("cannot listen on {listen}: {why}"))
        };
        let socket = connections::bind(listen).map_err(cannot_listen)?;
        let own = engine.clone().max_age_or(crate::DEFAULT_AGE).drain_on(stop);
        let fetcher = Fetcher::open(&own, Some(store), fetcher)?;
        let listener =
            runtime.block_on(async { connections::listen(socket) }).map_err(cannot_listen)?;
        Ok(Gateway {
            address: listener.local_addr()?,
            listener,
            most_connections,
            handler: Arc::new(Handler::new(engine, fetcher, key, account)),
            stop: stop.clone(),
            runtime,
        })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Its slots, and what is left under its cap.
    pub fn status(&self) -> FetcherStatus {
        self.handler.fetcher.status()
    }

    /// Answers callers until the stop signal, or until the store fails, and then tells of that
    /// failure. The requests in flight are first stored and answered. It blocks.
    pub fn serve(self) -> Option<Halt> {
        let Gateway { listener, most_connections, handler, stop, runtime, .. } = self;
        let end = async {
            while !stop.is_stopped() && !handler.fetcher.status().has_failed {
                tokio::time::sleep(WATCH_INTERVAL).await;
            }
        };
        runtime.block_on(connections::serve(listener, &handler, most_connections, end));
        // With its tasks go the other owners of the handler.
        drop(runtime);
        Arc::into_inner(handler)?.fetcher.close()
    }
}

impl fmt::Debug for Gateway {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gateway").field("address", &self.address).finish_non_exhaustive()
    }
}
