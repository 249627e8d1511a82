//! The transport on ureq.
//!
//! ureq connects, pools and frames bodies. It never sees a real request or head, because with
//! trace logging it prints both, and with features that any other crate can turn on it
//! decompresses, transcodes and replays cookies. It is asked for `/` on the right origin, and
//! the [`guard`] around each connection sends the real request in its place:
//!
//! ```text
//! send --- GET / ---> ureq ---> guard ---> TLS ---> CONNECT tunnel ---> TCP
//!   '--- the real request, and back the real head ---'
//! ```

mod attempt;
mod connect;
mod guard;
mod head;
mod tls;
mod veil;

use std::io::{self, Read};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::{error, fmt};

use sdo_host::{IDLE_CONNECTION_AGE, Network};
use sdo_proto::Request;
use sdo_proto::http::{self, Method, Uri};
use sdo_proto::machine::{Fault, FaultKind, Timeout};
use ureq::Agent;
use ureq::config::AutoHeaderValue;
use url::Url;

use self::attempt::Attempt;
use self::connect::{Dialer, Resolver};
use crate::{Body, Transport};

/// Half the usual limit on open files, since a direct fetch leaves one behind for each host. Those
/// in use do not count, and unused ones close with age.
const IDLE_CONNECTIONS: usize = 512;

/// The default transport: HTTP/1.1 through ureq, with rustls.
pub struct UreqTransport {
    network: Network,
    tls: OnceLock<Arc<rustls::ClientConfig>>,
    direct: OnceLock<Agent>,
    proxied: Mutex<Vec<(Url, Agent)>>,
}

impl UreqTransport {
    /// A transport with a pool of its own. It connects when it is first used.
    pub fn new(network: &Network) -> Self {
        UreqTransport {
            network: network.clone(),
            tls: OnceLock::new(),
            direct: OnceLock::new(),
            proxied: Mutex::default(),
        }
    }

    fn agent_through(&self, proxy: &Url) -> Result<Agent, Fault> {
        let mut agents = self.proxied.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, agent)) = agents.iter().find(|(known, _)| known == proxy) {
            return Ok(agent.clone());
        }
        let parsed = ureq::Proxy::new(proxy.as_str())
            .map_err(|_| Fault::new(FaultKind::Unusable, "the proxy's URL is not usable"))?;
        let agent = self.new_agent(Some(parsed));
        agents.push((proxy.clone(), agent.clone()));
        Ok(agent)
    }

    fn new_agent(&self, proxy: Option<ureq::Proxy>) -> Agent {
        let judge = proxy.is_none().then(|| Arc::new(self.network.clone()));
        let config = Agent::config_builder()
            .proxy(proxy)
            .max_redirects(0)
            .http_status_as_error(false)
            .user_agent(AutoHeaderValue::None)
            .accept(AutoHeaderValue::None)
            .accept_encoding(AutoHeaderValue::None)
            .max_idle_connections(IDLE_CONNECTIONS)
            .max_idle_connections_per_host(IDLE_CONNECTIONS)
            .max_idle_age(IDLE_CONNECTION_AGE)
            .input_buffer_size(32 << 10)
            .output_buffer_size(4 << 10)
            .build();
        let tls = self.tls.get_or_init(|| self.network.tls());
        Agent::with_parts(config, Dialer::new(tls.clone(), judge), Resolver::default())
    }
}

impl Transport for UreqTransport {
    fn send(&self, request: Request, timeout: Timeout) -> Result<http::Response<Body>, Fault> {
        let proxy = self.network.proxy_for(request.uri())?;
        if proxy.is_some() {
            self.network.admit_through_proxy(request.uri())?;
        }
        let proxied = proxy.map(|proxy| self.agent_through(proxy)).transpose()?;
        let agent =
            proxied.as_ref().unwrap_or_else(|| self.direct.get_or_init(|| self.new_agent(None)));

        let stand_in = stand_in(&request, proxy.is_some())?;
        let attempt = Attempt::new(request, proxy, timeout);
        let (outcome, attempt) = attempt.during(|| agent.run(stand_in));
        match (outcome, attempt.head) {
            (Ok(response), Some(head)) => {
                let body = Faults(response.into_body().into_reader());
                Ok(http::Response::from_parts(head, veil::lift(body, attempt.veil)))
            }
            (Ok(_), None) => Err(FaultKind::Lost.into()),
            (Err(error), _) => Err(fault(error, attempt.unsent.is_none())),
        }
    }
}

impl fmt::Debug for UreqTransport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UreqTransport").finish_non_exhaustive()
    }
}

/// What ureq needs to know: where to connect, and whether the reply can have a body.
fn stand_in(request: &Request, is_proxied: bool) -> Result<http::Request<()>, Fault> {
    const BLANK: http::HeaderValue = http::HeaderValue::from_static("-");
    let mut parts = request.uri().clone().into_parts();
    parts.path_and_query = Some(http::uri::PathAndQuery::from_static("/"));
    let mut stand_in = http::Request::new(());
    *stand_in.uri_mut() =
        Uri::from_parts(parts).map_err(|why| Fault::new(FaultKind::Unusable, why))?;
    if request.method() == Method::HEAD {
        *stand_in.method_mut() = Method::HEAD;
    }
    // Or ureq would format one, for nobody.
    stand_in.headers_mut().insert(http::header::HOST, BLANK);
    if is_proxied {
        // Or ureq would put the proxy's password here, and log it.
        stand_in.headers_mut().insert(http::header::PROXY_AUTHORIZATION, BLANK);
    }
    Ok(stand_in)
}

fn fault(error: ureq::Error, was_sent: bool) -> Fault {
    let (timeout, other) = match was_sent {
        true => (FaultKind::Timeout, FaultKind::Lost),
        false => (FaultKind::ConnectTimeout, FaultKind::NotSent),
    };
    match error {
        ureq::Error::Timeout(_) => timeout.into(),
        ureq::Error::Io(error) => error.downcast().unwrap_or_else(|error| Fault::new(other, error)),
        error => Fault::new(other, error),
    }
}

/// A fault in a form that ureq hands on. It takes a reset for the proper end of a body.
fn wrapped(fault: impl error::Error + Send + Sync + 'static) -> ureq::Error {
    ureq::Error::Io(io::Error::other(fault))
}

/// A body whose errors are faults.
struct Faults(ureq::BodyReader<'static>);

impl Read for Faults {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| io::Error::other(fault(error.into(), true)))
    }
}
