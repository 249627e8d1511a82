//! The engine as tools for an agent, through the Model Context Protocol.

mod arguments;
mod catalog;
mod handler;
mod jobs;
mod pages;
mod reply;
mod toolbox;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use sdo_batch::{CappedJobs, Engine, Fetcher, FetcherSettings, FetcherStatus, Halt};
use sdo_proto::ScrapeDo;
use sdo_ureq::{Blocking, Stop};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::Semaphore;

use self::handler::{Handler, MOST_CALLS};
use self::toolbox::Toolbox;

const WATCH_INTERVAL: Duration = Duration::from_millis(50);

/// How an [`McpServer`] is set up.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct McpSettings {
    /// Where pages are kept. By default the store is temporary.
    pub store: Option<PathBuf>,
    /// The most that this server may spend, by default 1,000. The store's own cap holds too.
    pub max_credits: Option<u64>,
    /// The client for the job tools, which refuse without one.
    pub jobs: Option<ScrapeDo<Blocking>>,
}

impl Default for McpSettings {
    fn default() -> Self {
        McpSettings { store: None, max_credits: Some(1000), jobs: None }
    }
}

/// A server through which one agent scrapes under a cap, and pays for each page once.
pub struct McpServer {
    toolbox: Arc<Toolbox>,
    stop: Stop,
    /// Keeps the calls that still wait from being sent once the agent has gone.
    closing: Stop,
}

impl McpServer {
    /// Opens or makes the store. On `stop`, nothing more is sent and the server ends.
    pub fn open(engine: &Engine, settings: McpSettings, stop: &Stop) -> sdo_batch::Result<Self> {
        let closing = Stop::new();
        let engine =
            engine.clone().max_age_or(crate::DEFAULT_AGE).drain_on(stop).drain_on(&closing);
        let mut limits = FetcherSettings::default();
        limits.allowance = settings.max_credits;
        let fetcher = Fetcher::open(&engine, settings.store.as_deref(), limits)?;
        let mut secrets: Vec<_> =
            engine.providers().map(|it| it.session().secret().clone()).collect();
        let jobs = settings.jobs.map(|client| {
            secrets.push(sdo_proto::Provider::session(&client).secret().clone());
            let driver = client.driver().clone().drain_on(stop).drain_on(&closing);
            CappedJobs::new(&fetcher, client.with_driver(driver).jobs())
        });
        let toolbox = Arc::new(Toolbox { fetcher, jobs, secrets });
        Ok(McpServer { toolbox, stop: stop.clone(), closing })
    }

    /// What is left under its cap.
    pub fn status(&self) -> FetcherStatus {
        self.toolbox.fetcher.status()
    }

    /// As [`serve`](McpServer::serve), on stdin and stdout.
    pub fn serve_stdio(self) -> io::Result<Option<Halt>> {
        self.serve(tokio::io::stdin(), tokio::io::stdout())
    }

    /// Answers until `input` ends, the stop signal comes or the store fails, and then tells of that
    /// failure. The requests in flight are first stored. It blocks.
    pub fn serve(
        self,
        input: impl AsyncRead + Send + Unpin + 'static,
        output: impl AsyncWrite + Send + Unpin + 'static,
    ) -> io::Result<Option<Halt>> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
        let outcome = runtime.block_on(self.converse(input, output));
        // A read of stdin cannot be interrupted, so its thread is not waited for.
        runtime.shutdown_background();
        let halt = Arc::into_inner(self.toolbox).and_then(|toolbox| toolbox.fetcher.close());
        if halt.is_some() { Ok(halt) } else { outcome.map(|()| None) }
    }

    async fn converse(
        &self,
        input: impl AsyncRead + Send + Unpin + 'static,
        output: impl AsyncWrite + Send + Unpin + 'static,
    ) -> io::Result<()> {
        let calls = Arc::new(Semaphore::new(MOST_CALLS as usize));
        let handler = Handler { toolbox: Arc::downgrade(&self.toolbox), calls: calls.clone() };
        let drain = || async {
            self.closing.stop();
            let _all = calls.acquire_many(MOST_CALLS).await;
            calls.close();
        };
        let started = tokio::select! {
            started = handler.serve((input, output)) => Some(started),
            () = self.must_end() => None,
        };
        let outcome = match started {
            Some(Ok(service)) => {
                let cancellation = service.cancellation_token();
                let mut ended = std::pin::pin!(service.waiting());
                tokio::select! {
                    _ = &mut ended => {}
                    () = self.must_end() => {
                        drain().await;
                        cancellation.cancel();
                        let _ = ended.await;
                    }
                }
                Ok(())
            }
            None | Some(Err(ServerInitializeError::ConnectionClosed(_))) => Ok(()),
            // The library's own words would quote the message, which may hold anything.
            Some(Err(_)) => Err(io::Error::other("the client did not start an MCP session")),
        };
        drain().await;
        outcome
    }

    async fn must_end(&self) {
        while !self.stop.is_stopped() && !self.status().has_failed {
            tokio::time::sleep(WATCH_INTERVAL).await;
        }
    }
}

impl fmt::Debug for McpServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("McpServer").finish_non_exhaustive()
    }
}
