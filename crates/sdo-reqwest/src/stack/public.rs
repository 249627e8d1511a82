//! Keeping a network that is only for public addresses away from the others.

use std::net::{IpAddr, ToSocketAddrs};

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use sdo_host::Network;
use sdo_proto::http::Uri;
use sdo_proto::machine::{Fault, FaultKind};
use tokio::task::spawn_blocking;

/// Judges the very addresses that the connection will use.
pub(super) struct Resolver(pub(super) Network);

impl Resolve for Resolver {
    fn resolve(&self, name: Name) -> Resolving {
        let network = self.0.clone();
        let look_up = spawn_blocking(move || {
            let addresses = (name.as_str(), 0).to_socket_addrs()?;
            network.admit(name.as_str(), addresses.as_slice().iter().map(|it| it.ip()))?;
            Ok(Box::new(addresses) as Addrs)
        });
        Box::pin(async { look_up.await? })
    }
}

/// Judges a target that no [`Resolver`] will see: an address, or a name that goes to a proxy.
pub(super) async fn admit_unresolved(network: &Network, target: &Uri) -> Result<(), Fault> {
    let host = target.host().unwrap_or_default().trim_matches(['[', ']']);
    if !network.is_public_only() || network.proxy_for(target)?.is_none() {
        return network.admit(host, host.parse::<IpAddr>().ok());
    }
    let (network, target) = (network.clone(), target.clone());
    let outcome = spawn_blocking(move || network.admit_through_proxy(&target)).await;
    outcome.map_err(|why| Fault::new(FaultKind::NotSent, why))?
}
