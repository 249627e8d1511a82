//! The transport on reqwest.

mod clients;
mod public;
mod upload;

use std::error::Error;
use std::pin::Pin;
use std::sync::Arc;
use std::task::Poll;
use std::{fmt, iter};

use futures_util::future::BoxFuture;
use futures_util::{StreamExt, stream};
use http_body::Body as _;
use reqwest::ClientBuilder;
use sdo_host::{Network, connect_limit, declared_length};
use sdo_proto::http::header::CONTENT_LENGTH;
use sdo_proto::machine::{Fault, FaultKind, Timeout};
use sdo_proto::{Request, http};

use self::clients::Clients;
use crate::{Body, Transport};

/// The default transport: HTTP/1.1 through reqwest, with rustls.
pub struct ReqwestTransport {
    clients: Clients,
}

impl ReqwestTransport {
    /// A transport with a pool of its own. It connects when it is first used.
    pub fn new(network: &Network) -> Self {
        ReqwestTransport { clients: Clients::new(network.clone()) }
    }

    /// Sets reqwest's other options, such as a local address or a resolver. Those for redirects,
    /// retries, decompression, proxies, TLS and the protocol are overridden afterwards: with them
    /// a request could be sent twice, or a token reach another host. So is the resolver, on a
    /// network that is [public only](Network::public_only).
    #[must_use]
    pub fn configure(
        mut self,
        configure: impl Fn(ClientBuilder) -> ClientBuilder + Send + Sync + 'static,
    ) -> Self {
        self.clients.configure = Arc::new(configure);
        self
    }

    async fn exchange(&self, mut request: Request) -> Result<http::Response<Body>, Fault> {
        let timeout = request.extensions().get().copied().unwrap_or(Timeout::Never);
        let client = self.clients.ready_for(request.uri(), connect_limit(timeout)).await?;
        if let Some(length) = declared_length(&request) {
            request.headers_mut().insert(CONTENT_LENGTH, length);
        }
        let progress = request.extensions_mut().remove();
        let request = request.map(|bytes| upload::body(bytes, progress));
        let response = client.execute(request.try_into().map_err(fault)?).await.map_err(fault)?;

        let (mut head, mut body) = http::Response::from(response).into_parts();
        head.extensions.clear();
        let chunks =
            stream::poll_fn(move |context| match Pin::new(&mut body).poll_frame(context) {
                Poll::Ready(Some(frame)) => Poll::Ready(Some(
                    frame.map(|it| it.into_data().unwrap_or_default()).map_err(fault),
                )),
                other => other.map(|_| None),
            });
        Ok(http::Response::from_parts(head, chunks.boxed()))
    }
}

impl Transport for ReqwestTransport {
    fn send(&self, request: Request) -> BoxFuture<'_, Result<http::Response<Body>, Fault>> {
        Box::pin(self.exchange(request))
    }
}

impl fmt::Debug for ReqwestTransport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ReqwestTransport").finish_non_exhaustive()
    }
}

/// Keeps only the root cause, since reqwest's own text quotes the URL.
fn fault(error: reqwest::Error) -> Fault {
    let kind = match (error.is_connect(), error.is_timeout()) {
        _ if error.is_builder() => FaultKind::Unusable,
        (true, true) => FaultKind::ConnectTimeout,
        (true, false) => FaultKind::NotSent,
        (false, true) => FaultKind::Timeout,
        (false, false) => FaultKind::Lost,
    };
    let error = error.without_url();
    let causes = iter::successors(Some(&error as &dyn Error), |&cause| cause.source());
    let root = causes.last().unwrap_or(&error);
    root.downcast_ref().cloned().unwrap_or_else(|| Fault::new(kind, root))
}
