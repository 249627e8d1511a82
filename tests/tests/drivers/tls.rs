use std::io::Write;
use std::net::{SocketAddr, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use rcgen::{CertifiedKey, KeyPair};
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig, ServerConnection, StreamOwned};
use sdo_proto::{Billing, ErrorKind};
use sdo_ureq::Network;

use crate::support::{OK, TARGET, TOKEN, both_on, client, listen, read_head, settings};

pub(crate) type TlsStream = StreamOwned<ServerConnection, TcpStream>;

pub(crate) struct Identity(CertifiedKey<KeyPair>);

impl Identity {
    pub(crate) fn new(names: &[&str]) -> Self {
        let names: Vec<_> = names.iter().map(|name| name.to_string()).collect();
        Identity(rcgen::generate_simple_self_signed(names).unwrap())
    }

    pub(crate) fn trusted(&self) -> Network {
        Network::new().no_proxy().add_roots(self.0.cert.pem()).unwrap()
    }

    #[allow(deprecated)]
    pub(crate) fn listen(
        &self,
        demanded: Option<&Identity>,
        handler: impl Fn(TlsStream) + Send + Sync + 'static,
    ) -> SocketAddr {
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let clients = demanded.map_or_else(WebPkiClientVerifier::no_client_auth, |client| {
            let mut roots = RootCertStore::empty();
            roots.add(client.0.cert.der().clone()).unwrap();
            WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone())
                .build()
                .unwrap()
        });
        let key = self.0.signing_key.serialize_der().try_into().unwrap();
        let config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_client_cert_verifier(clients)
            .with_single_cert(vec![self.0.cert.der().clone()], key);
        let config = Arc::new(config.unwrap());
        listen(move |socket| {
            handler(StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), socket));
        })
    }
}

pub(crate) fn answer_all(mut stream: TlsStream) {
    while read_head(&mut stream).is_some_and(|head| head.contains(TOKEN)) {
        stream.write_all(OK.as_bytes()).unwrap();
    }
}

#[test]
fn pages_come_over_one_connection() {
    let (server, connections) = (Identity::new(&["localhost"]), Arc::new(AtomicUsize::new(0)));
    let counted = connections.clone();
    let address = server.listen(None, move |stream| {
        counted.fetch_add(1, Ordering::SeqCst);
        answer_all(stream);
    });
    let [blocking, _] = both_on(&server.trusted());
    for _ in 0..3 {
        let page = blocking.scrape(&format!("https://localhost:{}", address.port())).unwrap();
        assert_eq!(page.text(), "ok");
    }
    assert_eq!(connections.load(Ordering::SeqCst), 1);
}

#[test]
fn a_large_page_comes_whole_with_either_set_of_roots() {
    let (server, body) = (Identity::new(&["127.0.0.1"]), "0123456789".repeat(100_000));
    let reply = format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{body}", body.len());
    let address = server.listen(None, move |mut stream| {
        while read_head(&mut stream).is_some() {
            stream.write_all(reply.as_bytes()).unwrap();
        }
    });
    for driver in [server.trusted(), server.trusted().no_system_roots()].iter().flat_map(both_on) {
        assert!(driver.scrape(&format!("https://{address}")).unwrap().text() == body);
    }
}

#[test]
fn an_unknown_issuer_or_another_name_gets_no_request() {
    let server = Identity::new(&["other.example"]);
    let address = server.listen(None, answer_all);
    let stranger = Identity::new(&["127.0.0.1"]);
    for driver in [server.trusted(), stranger.trusted()].iter().flat_map(both_on) {
        let error = driver.scrape(&format!("https://{address}")).unwrap_err();
        assert_eq!((error.kind(), error.billing()), (ErrorKind::Transport, Billing::No), "{error}");
        assert!(
            error.to_string().starts_with(&format!("cannot connect to {address}: ")),
            "{error}"
        );
        assert!(error.to_string().contains("certificate"), "{error}");
    }
}

#[test]
fn a_client_certificate_is_presented() {
    let (server, user) = (Identity::new(&["127.0.0.1"]), Identity::new(&["user"]));
    let origin = format!("https://{}", server.listen(Some(&user), answer_all));
    let pem = user.0.cert.pem() + &user.0.signing_key.serialize_pem();
    for driver in both_on(&server.trusted().identity(pem).unwrap()) {
        assert_eq!(driver.scrape(&origin).unwrap().text(), "ok");
    }
    for driver in both_on(&server.trusted()) {
        assert_eq!(driver.scrape(&origin).unwrap_err().kind(), ErrorKind::Transport);
    }
}

#[test]
fn unusable_pem_is_refused_at_once() {
    let (one, other) = (Identity::new(&["a"]), Identity::new(&["b"]));
    let mismatched = one.0.cert.pem() + &other.0.signing_key.serialize_pem();
    for (network, cause) in [
        (Network::new().add_roots("not PEM"), "no readable certificate"),
        (Network::new().identity(one.0.cert.pem()), "no unencrypted private key"),
        (Network::new().identity(mismatched), "`identity`"),
    ] {
        assert!(network.unwrap_err().to_string().contains(cause), "{cause}");
    }
}

#[test]
fn a_body_that_ends_without_close_notify_is_not_a_page() {
    let server = Identity::new(&["127.0.0.1"]);
    for notifies in [true, false] {
        let address = server.listen(None, move |mut stream| {
            read_head(&mut stream);
            stream.write_all(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\nthe start").unwrap();
            if notifies {
                stream.conn.send_close_notify();
                stream.flush().unwrap();
            }
        });
        for driver in both_on(&server.trusted()) {
            let outcome = driver.scrape(&format!("https://{address}"));
            assert_eq!(outcome.is_ok(), notifies, "{}: {outcome:?}", driver.name());
        }
    }
}

#[test]
fn a_stalled_handshake_is_known_as_unsent() {
    let address = listen(|mut socket| drop(std::io::copy(&mut socket, &mut std::io::sink())));
    let settings = settings(&format!("https://{address}")).timeout(Duration::from_secs(2));
    for driver in both_on(&Network::new().no_proxy()) {
        let error = driver.run(client(settings.clone().retries(0)).scrape(TARGET)).unwrap_err();
        assert_eq!((error.kind(), error.billing()), (ErrorKind::Timeout, Billing::No), "{error}");
    }
}
