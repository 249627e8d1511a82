//! `sdo serve`.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use sdo_serve::{Gateway, GatewaySettings, Key};

use crate::context::{AddressFlags, Context};
use crate::credentials::{SERVE_KEY, variable};
use crate::engine::{EngineFlags, PaceFlags, age};
use crate::failure::{FAILED, Failure, Outcome};
use crate::interrupt::Interrupt;
use crate::{console, open_files};

const ABOUT_CALLERS: &str = "\
Point a scraper's base URL here, and give it the local key in place of its token: SDO_SERVE_KEY, or
else a random one that is printed at the start. Scrape.do's API is at /, and ZenRows' at /v1/.
A page is used again for 5 minutes, unless --max-age says otherwise. That never renews the cap.

Example:  sdo serve --store run.db --max-credits 5000 --cap-period 24h";

/// Twice the queue, so that a caller past that is told so and is not left waiting.
const MOST_CONNECTIONS: u64 = 8192;

#[derive(Debug, clap::Args)]
#[command(after_help = ABOUT_CALLERS)]
pub(crate) struct Command {
    /// The store, which is made if it is not there
    #[arg(long, alias = "out", value_name = "FILE")]
    store: PathBuf,
    /// An address and port, or a port on loopback
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8788", value_parser = address)]
    listen: SocketAddr,
    /// Count against --max-credits only what was spent within this time, such as 24h
    #[arg(long, value_name = "TIME", value_parser = period)]
    cap_period: Option<Duration>,
    #[command(flatten)]
    addresses: AddressFlags,
    #[command(flatten)]
    engine: EngineFlags,
    #[command(flatten)]
    pace: PaceFlags,
}

impl Command {
    pub(crate) fn run(self, mut context: Context) -> Outcome {
        self.addresses.apply(&mut context);
        self.pace.apply(&mut context);
        let engine = self.engine.engine(&context)?;
        let chosen = variable(SERVE_KEY);
        let key = match &chosen {
            Some(key) if engine.providers().any(|it| it.session().secret().expose() == key) => {
                return Err(Failure::mistake(format!(
                    "{SERVE_KEY} is your real token, which callers must not hold"
                )));
            }
            Some(key) => {
                Key::new(key).map_err(|why| Failure::mistake(format!("{SERVE_KEY}: {why}")))?
            }
            None => Key::random()?,
        };
        let mut settings = GatewaySettings::new(key.clone());
        (settings.listen, settings.fetcher.cap_period) = (self.listen, self.cap_period);
        settings.most_connections = most_connections();
        settings.account = self.engine.scrapedo(&context)?;

        let interrupt = Interrupt::listen()?;
        let gateway = Gateway::open(&engine, &self.store, settings, &interrupt.stop)?;
        interrupt.start_spending();
        self.announce(&gateway, chosen.is_none().then_some(&key));
        gateway.serve().map_or(Ok(()), |halt| Err(Failure::new(FAILED, halt)))
    }

    fn announce(&self, gateway: &Gateway, random_key: Option<&Key>) {
        let (address, status) = (gateway.address(), gateway.status());
        let cap = match status.cap.zip(status.credits_left) {
            Some((cap, left)) => format!("{left} of {cap} credits are left"),
            None if self.cap_period.is_some() => {
                "no cap, so --cap-period does nothing without --max-credits".into()
            }
            None => "no cap".into(),
        };
        console::say(format_args!("{}: {} slots, {cap}", self.store.display(), status.slots));
        match random_key {
            Some(key) => console::say(format_args!("local key: {}", key.expose())),
            None => console::say(format_args!("the local key is {SERVE_KEY}")),
        }
        if !address.ip().is_loopback() {
            console::say("notice: other machines can connect, and the key travels unencrypted");
        }
        console::say(format_args!("listening on http://{address} (ZenRows: http://{address}/v1/)"));
    }
}

/// How many callers may be connected. The store and the requests to the services need files too.
fn most_connections() -> usize {
    let files = open_files::raise_limit();
    files.saturating_sub(2048).max(files / 2).min(MOST_CONNECTIONS) as usize
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let port = text.strip_prefix("localhost").unwrap_or(text).trim_start_matches(':');
    let on_loopback =
        |_| port.parse().map(|port| SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), port));
    text.parse()
        .or_else(on_loopback)
        .map_err(|_| "write an IP address and a port, such as 127.0.0.1:8788")
}

/// A period of nothing would lift the cap.
fn period(text: &str) -> Result<Duration, &'static str> {
    Some(age(text)?).filter(|period| !period.is_zero()).ok_or("the period cannot be 0")
}
