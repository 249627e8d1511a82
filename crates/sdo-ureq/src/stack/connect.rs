//! New connections: name lookup, TCP, the proxy's tunnel, TLS, and the guard around them.

use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::task::{Wake, Waker};

use sdo_host::Network;
use sdo_proto::http::Uri;
use ureq::Error;
use ureq::config::Config;
use ureq::unversioned::resolver::{self, DefaultResolver, ResolvedSocketAddrs, Resolver as _};
use ureq::unversioned::transport::{
    ConnectProxyConnector, ConnectionDetails, Connector, NextTimeout, ShutdownHandle, TcpConnector,
    Transport,
};

use super::attempt::Attempt;
use super::guard::Guard;
use super::tls::{Tls, bare_host};
use super::wrapped;

/// ureq looks a name up for every request, on a new thread, even if its pool has a connection.
/// This resolver answers nothing, and the [`Dialer`] does the lookup when it needs one.
#[derive(Debug, Default)]
pub(super) struct Resolver(());

impl resolver::Resolver for Resolver {
    fn resolve(&self, _: &Uri, _: &Config, _: NextTimeout) -> Result<ResolvedSocketAddrs, Error> {
        Ok(self.empty())
    }
}

#[derive(Debug, Clone)]
pub(super) struct Dialer {
    tls: Arc<rustls::ClientConfig>,
    /// Says which addresses are allowed. There is none where every connection is to a proxy.
    judge: Option<Arc<Network>>,
}

impl Dialer {
    pub(super) fn new(tls: Arc<rustls::ClientConfig>, judge: Option<Arc<Network>>) -> Self {
        Dialer { tls, judge }
    }

    /// A connection to `details.uri`. ureq's tunnel comes back here for the one to the proxy.
    fn dial(&self, details: &ConnectionDetails<'_>) -> Result<Box<dyn Transport>, Error> {
        let transport = match ConnectProxyConnector::default().connect(details, None::<()>)? {
            Some(tunnel) => tunnel.boxed(),
            None => {
                let details = ConnectionDetails { addrs: addresses(details)?, ..renewed(details) };
                if let Some(network) = &self.judge {
                    let addresses = details.addrs.iter().map(SocketAddr::ip);
                    network.admit(bare_host(details.uri), addresses).map_err(wrapped)?;
                }
                let socket = TcpConnector::default().connect(&details, None::<()>)?;
                socket.ok_or(Error::ConnectionFailed)?.boxed()
            }
        };
        if !details.needs_tls() {
            return Ok(transport);
        }
        Ok(Tls::handshake(self.tls.clone(), transport, &renewed(details))?.boxed())
    }
}

impl Connector for Dialer {
    type Out = Guard;

    fn connect(&self, details: &ConnectionDetails, _: Option<()>) -> Result<Option<Guard>, Error> {
        let (dialer, socket) = (self.clone(), Arc::new(Socket::default()));
        let hang_up = Waker::from(socket.clone());
        let details = ConnectionDetails {
            run_connector: Arc::new(move |details| dialer.dial(details)),
            register_shutdown: Arc::new(move |handle| {
                *socket.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(handle);
                Ok(())
            }),
            ..renewed(details)
        };
        Ok(Some(Guard::new(self.dial(&details)?, hang_up)))
    }
}

/// The same details, with the time that is now left for connecting.
fn renewed<'a>(details: &ConnectionDetails<'a>) -> ConnectionDetails<'a> {
    ConnectionDetails {
        uri: details.uri,
        addrs: details.resolver.empty(),
        config: details.config,
        request_level: details.request_level,
        resolver: details.resolver,
        now: (details.current_time)(),
        timeout: Attempt::time_to_connect(),
        current_time: details.current_time.clone(),
        run_connector: details.run_connector.clone(),
        register_shutdown: details.register_shutdown.clone(),
    }
}

fn addresses(details: &ConnectionDetails<'_>) -> Result<ResolvedSocketAddrs, Error> {
    let Ok(address) = bare_host(details.uri).parse::<IpAddr>() else {
        let timeout = Attempt::time_to_connect();
        return DefaultResolver::default().resolve(details.uri, details.config, timeout);
    };
    let port = details.uri.port_u16().unwrap_or(if details.needs_tls() { 443 } else { 80 });
    let mut addresses = details.resolver.empty();
    addresses.push(SocketAddr::new(address, port));
    Ok(addresses)
}

/// Waking it shuts the socket down, which ends a read that blocks on another thread.
#[derive(Default)]
struct Socket(Mutex<Option<Weak<dyn ShutdownHandle>>>);

impl Wake for Socket {
    fn wake(self: Arc<Self>) {
        let handle = self.0.lock().unwrap_or_else(PoisonError::into_inner).take();
        if let Some(socket) = handle.as_ref().and_then(Weak::upgrade) {
            socket.shutdown();
        }
    }
}
