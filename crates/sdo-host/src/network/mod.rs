//! How connections are made, the same on either HTTP stack.

mod proxy;
mod public;
mod tls;

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;
use std::{env, fmt};

use sdo_proto::http::{HeaderValue, Method, Uri};
use sdo_proto::machine::{Fault, Timeout};
use sdo_proto::{Request, Result};

use self::proxy::Proxies;
use self::tls::Trust;

/// How long an unused connection is kept. It is short, because a request that meets the server's
/// own close cannot be told from one that was received, and so is not sent again.
pub const IDLE_CONNECTION_AGE: Duration = Duration::from_secs(15);

/// The most header lines in a reply. The gateway passes on the target's, however many.
pub const MOST_HEADERS: usize = 1024;

/// How long connecting may take. It ends before the deadline does, so that a request that never
/// went out is known as such, and can be retried.
pub fn connect_limit(timeout: Timeout) -> Duration {
    const USUAL: Duration = Duration::from_secs(15);
    timeout.limit().map_or(USUAL, |limit| USUAL.min(limit / 10 * 9))
}

/// The request's `Content-Length`. Some servers refuse an empty POST that does not state one.
pub fn declared_length(request: &Request) -> Option<HeaderValue> {
    let expects_body = matches!(*request.method(), Method::POST | Method::PUT | Method::PATCH);
    (expects_body || !request.body().is_empty()).then(|| request.body().len().into())
}

/// Proxies, trusted roots and a client certificate, for a driver's `with_network`.
///
/// By default the system's roots are trusted, and proxies come from `HTTPS_PROXY`, `HTTP_PROXY`,
/// `ALL_PROXY` and `NO_PROXY`, in lower or upper case. These never apply to a loopback host.
///
/// ```
/// let network = sdo_host::Network::new().proxy("http://user:secret@proxy.example:3128")?;
/// assert!(!format!("{network:?}").contains("secret"));
/// # Ok::<(), sdo_proto::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Network {
    proxies: Proxies,
    trust: Trust,
    is_public_only: bool,
}

impl Default for Network {
    fn default() -> Self {
        let proxies = Proxies::from_variables(|name| env::var(name).ok());
        Network { proxies, trust: Trust::default(), is_public_only: false }
    }
}

impl Network {
    /// The system's roots, and the environment's proxies.
    pub fn new() -> Self {
        Network::default()
    }

    /// Sends every request through this `http` or `https` proxy, whose URL may hold a user name
    /// and password. SOCKS is not supported.
    pub fn proxy(mut self, url: &str) -> Result<Self> {
        self.proxies = Proxies::only(url)?;
        Ok(self)
    }

    /// Uses no proxy, whatever the environment says.
    pub fn no_proxy(self) -> Self {
        self.proxy_variables(|_| None)
    }

    /// Reads the proxy variables from `variables`, in place of the environment.
    pub fn proxy_variables(mut self, variables: impl Fn(&str) -> Option<String>) -> Self {
        self.proxies = Proxies::from_variables(variables);
        self
    }

    /// Trusts the certificates in `pem` as well.
    pub fn add_roots(mut self, pem: impl AsRef<[u8]>) -> Result<Self> {
        self.trust.add_roots(pem.as_ref())?;
        Ok(self)
    }

    /// Trusts only what [`add_roots`](Network::add_roots) gives.
    pub fn no_system_roots(mut self) -> Self {
        self.trust.skips_system_roots = true;
        self
    }

    /// Identifies the client with the certificate chain and the private key in `pem`.
    pub fn identity(mut self, pem: impl AsRef<[u8]>) -> Result<Self> {
        self.trust.set_identity(pem.as_ref())?;
        Ok(self)
    }

    /// Refuses private, loopback and link-local addresses, for a program that fetches URLs which
    /// others choose. Each connection's addresses are judged after the lookup, so neither a name
    /// nor a redirect leads to one.
    ///
    /// A proxy may itself be private. A name that goes to it is first looked up here, and refused
    /// if that fails. What the proxy's own lookup then finds cannot be seen.
    pub fn public_only(mut self) -> Self {
        self.is_public_only = true;
        self
    }

    /// For a transport: whether addresses must be judged.
    #[doc(hidden)]
    pub fn is_public_only(&self) -> bool {
        self.is_public_only
    }

    /// For a transport: whether it may connect to these addresses of a target.
    #[doc(hidden)]
    pub fn admit(
        &self,
        host: &str,
        addresses: impl IntoIterator<Item = IpAddr>,
    ) -> Result<(), Fault> {
        if self.is_public_only { public::admit(host, addresses) } else { Ok(()) }
    }

    /// For a transport: whether it may hand `target` to a proxy. It may block on a lookup.
    #[doc(hidden)]
    pub fn admit_through_proxy(&self, target: &Uri) -> Result<(), Fault> {
        if self.is_public_only { public::look_up(target) } else { Ok(()) }
    }

    /// For a transport: the proxy for `target`, as a URL that may hold a password.
    #[doc(hidden)]
    pub fn proxy_for(&self, target: &Uri) -> Result<Option<&url::Url>, Fault> {
        self.proxies.choose(target)
    }

    /// For a transport: the TLS settings. The roots are read at the first handshake.
    #[doc(hidden)]
    pub fn tls(&self) -> Arc<rustls::ClientConfig> {
        Arc::new(self.trust.client_config())
    }
}

impl fmt::Debug for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Network").finish_non_exhaustive()
    }
}
