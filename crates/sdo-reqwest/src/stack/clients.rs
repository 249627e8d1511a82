//! reqwest clients that send a request once and change nothing in its reply.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use reqwest::{Client, ClientBuilder, Proxy, redirect, retry};
use sdo_host::{IDLE_CONNECTION_AGE, MOST_HEADERS, Network};
use sdo_proto::http::Uri;
use sdo_proto::machine::{Fault, FaultKind};
use tokio::runtime::{self, Handle};
use url::Url;

use super::{fault, public};

/// After this long without a request, the runtime may have been parked.
const GAP: Duration = Duration::from_millis(1);

/// A client for each runtime, since a connection that a parked runtime pooled hangs a call from
/// another, and for each proxy and connect limit, which reqwest cannot vary by request.
pub(super) struct Clients {
    network: Network,
    pub(super) configure: Arc<dyn Fn(ClientBuilder) -> ClientBuilder + Send + Sync>,
    tls: OnceLock<Arc<rustls::ClientConfig>>,
    built: Mutex<Vec<Built>>,
}

struct Built {
    runtime: runtime::Id,
    proxy: Option<Url>,
    connect_limit: Duration,
    client: Client,
    last_used: Instant,
}

impl Clients {
    pub(super) fn new(network: Network) -> Self {
        let configure = Arc::new(|builder| builder);
        Clients { network, configure, tls: OnceLock::new(), built: Mutex::default() }
    }

    pub(super) async fn ready_for(&self, target: &Uri, limit: Duration) -> Result<Client, Fault> {
        public::admit_unresolved(&self.network, target).await?;
        let (client, unused_for) = self.find(self.network.proxy_for(target)?, limit)?;
        if unused_for > GAP {
            // Lets the runtime see which idle connections were closed meanwhile. A request on one
            // of those would fail as perhaps billed.
            tokio::task::yield_now().await;
        }
        Ok(client)
    }

    fn find(&self, proxy: Option<&Url>, limit: Duration) -> Result<(Client, Duration), Fault> {
        let handle = Handle::try_current().map_err(|why| Fault::new(FaultKind::Unusable, why))?;
        let (runtime, now) = (handle.id(), Instant::now());
        let mut built = self.built.lock().unwrap_or_else(PoisonError::into_inner);
        let fits = |it: &&mut Built| {
            (it.runtime, it.proxy.as_ref(), it.connect_limit) == (runtime, proxy, limit)
        };
        if let Some(found) = built.iter_mut().find(fits) {
            let last_used = std::mem::replace(&mut found.last_used, now);
            return Ok((found.client.clone(), now - last_used));
        }
        built.retain(|it| now - it.last_used < IDLE_CONNECTION_AGE);
        let client = self.build(proxy, limit).map_err(fault)?;
        let (proxy, kept) = (proxy.cloned(), client.clone());
        built.push(Built { runtime, proxy, connect_limit: limit, client: kept, last_used: now });
        Ok((client, Duration::ZERO))
    }

    fn build(&self, proxy: Option<&Url>, connect_limit: Duration) -> reqwest::Result<Client> {
        let tls = self.tls.get_or_init(|| self.network.tls());
        let builder = Client::builder().no_hickory_dns().pool_idle_timeout(IDLE_CONNECTION_AGE);
        let builder = (self.configure)(builder)
            .redirect(redirect::Policy::none())
            .referer(false)
            .retry(retry::never())
            .no_decompression()
            .connection_verbose(false)
            .connect_timeout(connect_limit)
            .tls_backend_preconfigured(rustls::ClientConfig::clone(tls))
            // On HTTP/2, requests queue unseen with their deadline running, and go out after it.
            .http1_only()
            .http1_max_headers(MOST_HEADERS)
            .http1_ignore_invalid_headers_in_responses(true)
            .http1_allow_obsolete_multiline_headers_in_responses(true)
            .http1_allow_spaces_after_header_name_in_responses(true)
            .no_proxy();
        match proxy {
            Some(proxy) => builder.proxy(Proxy::all(proxy.clone())?).build(),
            None if self.network.is_public_only() => {
                builder.dns_resolver(public::Resolver(self.network.clone())).build()
            }
            None => builder.build(),
        }
    }
}
