//! An emulated gateway that fetches nothing and charges made-up credits.

mod account;
mod browser;
mod builder;
mod job;
mod job_api;
mod scrapedo;
mod web;
mod zenrows;

use std::sync::{Arc, Mutex};
use std::{fmt, io, thread};

use sdo_proto::service::{encode, header_text};
use sdo_proto::{Request, Settings};

pub use self::account::Books;
pub use self::builder::SandboxBuilder;

use self::account::{Account, Refused};
use self::builder::Setup;
use self::job_api::JobApi;
use self::web::Visit;
use crate::params::Params;
use crate::reply::Delivery;
use crate::{Reply, Server, TOKEN, lock};

/// Scrape.do and ZenRows on a loopback port, for trying and testing without an account.
///
/// It answers any URL with a made-up product page that depends on the URL alone, and charges for
/// it by the real price list. The hosts under `sandbox.example` are sites of other kinds: some block
/// cheap requests, and some can be crawled. It serves plugins, `/info` and the job API too. Its jobs are
/// `job-1`, `job-2` and so on, with tasks such as `job-1-task-1`.
///
/// ```
/// use sdo_mock::{Reply, Sandbox};
///
/// let sandbox = Sandbox::builder()
///     .page("https://shop.example/gone", Reply::html("No such kettle").status(404))
///     .fault("https://shop.example/kettle", Reply::new(502))
///     .slots(5)
///     .start()?;
/// let settings = sandbox.settings(); // for `ScrapeDo::new` or `ZenRows::new`
/// assert_eq!(sandbox.books().credits_spent, 0);
/// # Ok::<(), std::io::Error>(())
/// ```
pub struct Sandbox {
    server: Server,
    gateway: Arc<Gateway>,
}

impl Sandbox {
    /// A sandbox with the defaults of [`SandboxBuilder`].
    pub fn start() -> io::Result<Self> {
        Sandbox::builder().start()
    }

    /// A sandbox to set up.
    pub fn builder() -> SandboxBuilder {
        SandboxBuilder::default()
    }

    /// Settings that aim a client at it: the token and both base URLs.
    pub fn settings(&self) -> Settings {
        Settings::new().token(TOKEN).base_url(self.url()).async_base_url(self.url())
    }

    /// Environment variables that aim an unchanged program at it, for `Command::envs`.
    pub fn variables(&self) -> impl Iterator<Item = (&'static str, String)> + use<> {
        let tokens = ["SDO_TOKEN", "ZENROWS_API_KEY"].map(|name| (name, TOKEN.to_owned()));
        let urls = ["SDO_BASE_URL", "SDO_ASYNC_BASE_URL", "ZENROWS_BASE_URL"];
        tokens.into_iter().chain(urls.map(|name| (name, self.url())))
    }

    /// The origin of both the gateway and the job API.
    pub fn url(&self) -> String {
        self.server.url()
    }

    /// Where a direct fetch gets the page of `target`, with no token, slot or charge.
    pub fn direct_url(&self, target: &str) -> String {
        format!("{}/direct?url={}", self.url(), encode(target))
    }

    /// What it has served and charged so far.
    pub fn books(&self) -> Books {
        self.gateway.account.books()
    }

    /// How many requests it has had. Unlike [`books`](Sandbox::books), it copies nothing.
    pub fn requests(&self) -> u64 {
        self.gateway.account.requests()
    }

    /// How many connections it has accepted.
    pub fn connections(&self) -> u64 {
        self.server.connections()
    }

    fn with(setup: Setup) -> io::Result<Self> {
        let gateway = Arc::new(Gateway {
            account: Account::new(&setup),
            jobs: Mutex::new(JobApi::new(&setup)),
            setup,
        });
        let server = Server::start({
            let gateway = gateway.clone();
            move |request| compressed(gateway.answer(&request), &request)
        })?;
        Ok(Sandbox { server, gateway })
    }
}

impl fmt::Debug for Sandbox {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sandbox").field("url", &self.url()).finish_non_exhaustive()
    }
}

struct Gateway {
    setup: Setup,
    account: Account,
    jobs: Mutex<JobApi>,
}

/// What came of a paid request.
enum Outcome {
    /// The target's reply, and the balance after paying for it.
    Paid(Reply, u64),
    /// The target gave no page, which is free.
    Failed(Reply),
    /// One of the user's faults, to be sent as it is.
    Fault(Reply),
    Refused(Refused),
}

impl Gateway {
    fn answer(&self, request: &Request) -> Reply {
        self.account.count_request();
        let (path, params) = (request.uri().path(), Params::of(request));
        if let Some(path) = path.strip_prefix("/api/v1/") {
            return lock(&self.jobs).answer(self, request, path, &params);
        }
        match path {
            "/direct" => self.direct(params.text("url")),
            "/v1/subscriptions/self/details" | "/subscriptions/self/details" => {
                zenrows::subscription(self, request)
            }
            "/v1/" | "/v1" => zenrows::answer(self, &params),
            "/" if params.get("apikey").is_some() && params.get("token").is_none() => {
                zenrows::answer(self, &params)
            }
            _ => scrapedo::answer(self, path, &params),
        }
    }

    fn direct(&self, target: &str) -> Reply {
        thread::sleep(self.setup.latency);
        let own = self.setup.next_fault(target).or_else(|| self.setup.own_page(target));
        own.unwrap_or_else(|| web::page(target, Visit::default()))
    }

    /// Fetches `target` in a slot, which is free again before the reply is written. `any_status`
    /// makes a page even of the target's own failure.
    fn fetch(
        &self,
        target: &str,
        price: u64,
        any_status: bool,
        made_up: impl FnOnce() -> Reply,
    ) -> Outcome {
        let _slot = match self.account.take_slot() {
            Ok(slot) => slot,
            Err(refused) => return Outcome::Refused(refused),
        };
        thread::sleep(self.setup.latency);
        if let Some(fault) = self.setup.next_fault(target) {
            return Outcome::Fault(fault);
        }
        self.settle(target, price, any_status, self.setup.own_page(target).unwrap_or_else(made_up))
    }

    fn settle(&self, target: &str, price: u64, any_status: bool, page: Reply) -> Outcome {
        if !any_status && (page.status == 429 || page.status >= 500) {
            return Outcome::Failed(page);
        }
        match self.account.charge(target, price) {
            Ok(balance) => Outcome::Paid(page, balance),
            Err(refused) => Outcome::Refused(refused),
        }
    }
}

/// The price list that both services have.
fn price(visit: Visit) -> u64 {
    match (visit.browser, visit.residential) {
        (false, false) => 1,
        (true, false) => 5,
        (false, true) => 10,
        (true, true) => 25,
    }
}

/// Like the real gateway, it takes brotli only if gzip is not on offer.
fn compressed(reply: Reply, request: &Request) -> Reply {
    let offer = header_text(request.headers(), "accept-encoding").unwrap_or_default();
    let offers =
        |coding: &str| offer.split(',').any(|item| item.trim().eq_ignore_ascii_case(coding));
    let is_framed = reply.delivery == Delivery::Raw
        || ["content-encoding", "content-length"].iter().any(|name| reply.find(name).is_some());
    if reply.body.is_empty() || is_framed {
        reply
    } else if offers("gzip") {
        reply.gzip()
    } else if offers("br") {
        reply.brotli()
    } else {
        reply
    }
}
