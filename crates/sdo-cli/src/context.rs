//! The global flags, and the clients that they make.

use std::sync::Arc;
use std::time::Duration;

use sdo_mock::{Sandbox, SandboxBuilder};
use sdo_proto::machine::{Fault, FaultKind, Timeout};
use sdo_proto::scrapedo::parse_timeout;
use sdo_proto::{Client, Direct, Provider, Request, ScrapeDo, Settings, http};
use sdo_ureq::{Blocking, Body, Network, Transport, UreqTransport};
use sdo_zenrows::ZenRows;

use crate::console;
use crate::credentials::{ZENROWS_KEY, filled, find_token, variable};
use crate::failure::{AUTH, Failure, Outcome};

#[derive(Debug, Clone, clap::Args)]
#[command(next_help_heading = "Global options")]
pub(crate) struct Global {
    /// The token, in place of SDO_TOKEN, ZENROWS_API_KEY or the saved one
    #[arg(long, global = true)]
    pub(crate) token: Option<String>,
    /// Use a made-up gateway inside this process: no token, no network, no charge
    #[arg(long, global = true)]
    pub(crate) sandbox: bool,
    /// The limit on each attempt; also SDO_TIMEOUT [default: 70, ZenRows 180, direct 30]
    #[arg(long, global = true, value_name = "SECONDS")]
    client_timeout: Option<String>,
    /// Further attempts after a failure that is safe to repeat [default: 2, ZenRows 0]
    #[arg(long, global = true, value_name = "N")]
    retries: Option<u32>,
    /// Refuse a larger body [default: 33554432]
    #[arg(long, global = true, value_name = "N")]
    max_response_bytes: Option<std::num::NonZeroUsize>,
    /// Allow a plain http base URL on any host, which exposes the token
    #[arg(long, global = true)]
    insecure_http: bool,
    /// Print each attempt and pause on stderr
    #[arg(long, global = true)]
    pub(crate) verbose: bool,
}

/// For the servers, whose callers choose the URLs.
#[derive(Debug, clap::Args)]
pub(crate) struct AddressFlags {
    /// Let --via direct fetch private, loopback and link-local addresses
    #[arg(long)]
    allow_private: bool,
}

impl AddressFlags {
    /// Call it before making the engine.
    pub(crate) fn apply(&self, context: &mut Context) {
        context.is_public_only = !self.allow_private;
    }
}

/// A service that delivers pages.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Via {
    Scrapedo,
    Zenrows,
    Direct,
}

/// Makes clients. It must outlive them, since it holds the sandbox.
pub(crate) struct Context {
    global: Global,
    sandbox: Option<Arc<Sandbox>>,
    /// What each client starts from.
    pub(crate) settings: Settings,
    /// Without it, a client that has no credential gets a stand-in, and must send nothing.
    pub(crate) needs_token: bool,
    /// Whether a direct fetch refuses private addresses. A service's base URL is the user's own.
    is_public_only: bool,
    driver: Blocking,
}

impl Context {
    pub(crate) fn new(global: &Global) -> Outcome<Self> {
        Context::with_sandbox(global, Sandbox::builder().demo_jobs())
    }

    /// For a store, which would take a made-up job for the one of that id that it submitted.
    pub(crate) fn without_demo_jobs(global: &Global) -> Outcome<Self> {
        Context::with_sandbox(global, Sandbox::builder())
    }

    fn with_sandbox(global: &Global, sandbox: SandboxBuilder) -> Outcome<Self> {
        let start = || sandbox.without_books().start().map(Arc::new);
        let sandbox = global.sandbox.then(start).transpose()?;
        let mut settings = sandbox.as_deref().map_or_else(Settings::new, Sandbox::settings);
        settings.user_agent = Some(concat!("sdo-cli/", env!("CARGO_PKG_VERSION")).to_owned());
        settings.retries = global.retries;
        settings.max_response_bytes = global.max_response_bytes.map_or(0, usize::from);
        settings.allow_insecure_http = global.insecure_http;
        if global.sandbox {
            console::say("sandbox: pages and credits are made up, and nothing leaves this machine");
        }
        Ok(Context {
            global: global.clone(),
            sandbox,
            settings,
            needs_token: true,
            is_public_only: false,
            driver: Blocking::new(),
        })
    }

    pub(crate) fn is_sandbox(&self) -> bool {
        self.sandbox.is_some()
    }

    /// `--token` does not say whose it is, so it cannot go with two services that need one.
    pub(crate) fn refuse_shared_token(&self, services: &[Via]) -> Outcome {
        let paid = services.iter().filter(|&&via| via != Via::Direct).count();
        if paid > 1 && self.global.token.as_deref().and_then(filled).is_some() {
            let reason = "--token would go to both services of --via: set SDO_TOKEN and ZENROWS_API_KEY instead";
            return Err(Failure::mistake(reason));
        }
        Ok(())
    }

    /// The client for a service, and the driver through which its calls must go.
    pub(crate) fn provider(&self, via: Via) -> Outcome<(Arc<dyn Provider>, Blocking)> {
        fn with_driver(client: impl Client<Blocking>) -> (Arc<dyn Provider>, Blocking) {
            let driver = client.driver().clone();
            (Arc::new(client), driver)
        }
        Ok(match via {
            Via::Scrapedo => with_driver(self.scrapedo()?),
            Via::Zenrows => with_driver(self.zenrows()?),
            Via::Direct => with_driver(self.direct()?),
        })
    }

    pub(crate) fn scrapedo(&self) -> Outcome<ScrapeDo<Blocking>> {
        let settings = self.settings_with(|flag| {
            let (token, _) = find_token(flag)?.ok_or_else(|| {
                no_token("no token: run sdo auth login, set SDO_TOKEN or pass --token")
            })?;
            not_theirs(flag, "ZenRows", variable(ZENROWS_KEY))?;
            Ok(token)
        })?;
        Ok(ScrapeDo::new(self.driver.clone(), settings)?)
    }

    fn zenrows(&self) -> Outcome<ZenRows<Blocking>> {
        let settings = self.settings_with(|flag| {
            if flag.is_some() {
                not_theirs(flag, "Scrape.do", find_token(None).ok().flatten().map(|it| it.0))?;
            }
            let key = flag.and_then(filled).or_else(|| variable(ZENROWS_KEY));
            key.ok_or_else(|| no_token("no ZenRows key: set ZENROWS_API_KEY or pass --token"))
        })?;
        Ok(ZenRows::new(self.driver.clone(), settings)?)
    }

    fn direct(&self) -> Outcome<Direct<Blocking>> {
        Ok(Direct::new(self.direct_driver(), self.timed(self.settings.clone())?)?)
    }

    /// In the sandbox, no fetch may reach its target.
    fn direct_driver(&self) -> Blocking {
        let driver = self.driver.clone();
        match self.sandbox.clone() {
            Some(sandbox) => {
                driver.with_transport(Diverted(sandbox, UreqTransport::new(&Network::new())))
            }
            None if self.is_public_only => driver.with_network(Network::new().public_only()),
            None => driver,
        }
    }

    /// `find` gets the `--token` flag. It is not asked in the sandbox, which has its own token.
    fn settings_with(
        &self,
        find: impl FnOnce(Option<&str>) -> Outcome<String>,
    ) -> Outcome<Settings> {
        self.timed(match self.sandbox {
            Some(_) => self.settings.clone(),
            None => self.settings.clone().token(match find(self.global.token.as_deref()) {
                Err(_) if !self.needs_token => "no-token-is-needed".into(),
                token => token?,
            }),
        })
    }

    fn timed(&self, mut settings: Settings) -> Outcome<Settings> {
        settings.timeout = self.timeout()?;
        Ok(settings)
    }

    fn timeout(&self) -> Outcome<Option<Duration>> {
        let flag = self.global.client_timeout.clone().filter(|text| !text.is_empty());
        let name = if flag.is_some() { "--client-timeout" } else { "SDO_TIMEOUT" };
        let parse = |text: String| {
            parse_timeout(&text).ok_or_else(|| {
                Failure::mistake(format!("{name} is plain seconds, at least 0.001, not {text:?}"))
            })
        };
        flag.or_else(|| variable("SDO_TIMEOUT")).map(parse).transpose()
    }
}

fn no_token(reason: &str) -> Failure {
    Failure::new(AUTH, format!("{reason}; or add --sandbox to try without one"))
}

/// A script that always passes `--token` must not hand it to whichever service `--via` names.
fn not_theirs(flag: Option<&str>, owner: &str, theirs: Option<String>) -> Outcome {
    if theirs.is_some() && flag.and_then(filled) == theirs {
        let reason = format!("--token is your {owner} credential, and goes to no other service");
        return Err(Failure::new(AUTH, reason));
    }
    Ok(())
}

/// Sends a direct fetch to the sandbox in place of its target.
struct Diverted(Arc<Sandbox>, UreqTransport);

impl Transport for Diverted {
    fn send(&self, mut request: Request, timeout: Timeout) -> Result<http::Response<Body>, Fault> {
        let url = self.0.direct_url(&request.uri().to_string());
        *request.uri_mut() = url.parse().map_err(|why| Fault::new(FaultKind::Unusable, why))?;
        self.1.send(request, timeout)
    }
}
