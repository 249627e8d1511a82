use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use sdo_mock::{Reply, Server};
use sdo_proto::machine::{Fault, Timeout};
use sdo_proto::{Billing, Direct, Request, SansIo, Settings, http};
use sdo_ureq::{Blocking, Body, Network, Transport, UreqTransport};

use crate::support::both_on;

const REFUSAL: &str = "private, loopback or link-local";

fn counting() -> (Server, Arc<AtomicUsize>) {
    let requests = Arc::new(AtomicUsize::new(0));
    let counter = requests.clone();
    let server = Server::start(move |_| {
        counter.fetch_add(1, Ordering::SeqCst);
        Reply::text("inside")
    });
    (server.unwrap(), requests)
}

#[test]
fn no_spelling_of_a_loopback_server_is_reached_with_or_without_a_proxy() {
    let ((server, requests), client) = (counting(), Direct::new(SansIo, Settings::new()).unwrap());
    let guarded = Network::new().no_proxy().public_only();
    let proxied = guarded.clone().proxy(&server.url()).unwrap();
    for driver in [guarded, proxied].iter().flat_map(both_on) {
        for host in ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"] {
            let url = server.url().replace("127.0.0.1", host);
            let error = driver.run(client.scrape(url)).unwrap_err();
            assert!(error.to_string().contains(REFUSAL), "{host}: {error}");
            assert_eq!((error.billing(), error.is_retryable()), (Billing::No, false));
        }
    }
    assert_eq!(requests.load(Ordering::SeqCst), 0);
}

/// Lets `/public` through unjudged, so that a loopback server can stand for a public site.
struct PublicSite(UreqTransport, UreqTransport);

impl Transport for PublicSite {
    fn send(&self, request: Request, timeout: Timeout) -> Result<http::Response<Body>, Fault> {
        if request.uri().path() == "/public" { &self.0 } else { &self.1 }.send(request, timeout)
    }
}

#[test]
fn a_redirect_is_judged_too() {
    let (inner, requests) = counting();
    let location = inner.url();
    let site = Server::start(move |_| Reply::new(302).header("Location", &location)).unwrap();
    let fetch = |network: Network| {
        let transport =
            PublicSite(UreqTransport::new(&Network::new()), UreqTransport::new(&network));
        let client = Direct::new(Blocking::new().with_transport(transport), Settings::new());
        client.unwrap().scrape(site.url() + "/public")
    };
    assert!(fetch(Network::new().public_only()).unwrap_err().to_string().contains(REFUSAL));
    assert_eq!(requests.load(Ordering::SeqCst), 0);
    assert_eq!(fetch(Network::new()).unwrap().text(), "inside");
}
