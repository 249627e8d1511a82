use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use sdo_proto::{Billing, ErrorKind};
use sdo_ureq::Network;

use crate::support::{OK, TARGET, TOKEN, answering, both_on, client, listen, read_head, settings};
use crate::tls::{Identity, answer_all};

/// `user:p@ss`
const CREDENTIALS: &str = "Basic dXNlcjpwQHNz";

#[derive(Clone, Default)]
struct Heads(Arc<Mutex<Vec<String>>>);

impl Heads {
    fn read(&self, stream: &mut impl Read) -> String {
        let head = read_head(stream).unwrap_or_default();
        self.0.lock().unwrap().push(head.clone());
        head
    }

    fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

/// A proxy that wants a password, and takes every tunnel to `upstream`.
fn tunnel_to(upstream: SocketAddr, heads: Heads) -> SocketAddr {
    listen(move |mut client| {
        if !heads.read(&mut client).contains(CREDENTIALS) {
            return client.write_all(b"HTTP/1.1 407 Who\r\nContent-Length: 0\r\n\r\n").unwrap();
        }
        let server = TcpStream::connect(upstream).unwrap();
        client.write_all(b"HTTP/1.1 200 Connected\r\n\r\n").unwrap();
        thread::scope(|scope| {
            scope.spawn(|| io::copy(&mut &client, &mut &server));
            let _ = io::copy(&mut &server, &mut &client);
        });
    })
}

#[test]
fn https_goes_through_a_tunnel_that_never_sees_the_token() {
    let (server, heads) = (Identity::new(&["gateway.test"]), Heads::default());
    let proxy = tunnel_to(server.listen(None, answer_all), heads.clone());
    let url = format!("http://user:p%40ss@{proxy}");
    let by_variable =
        server.trusted().proxy_variables(|name| (name == "HTTPS_PROXY").then(|| url.clone()));
    for driver in [server.trusted().proxy(&url).unwrap(), by_variable].iter().flat_map(both_on) {
        assert_eq!(driver.scrape("https://gateway.test").unwrap().text(), "ok");
        let [head] = heads.take().try_into().unwrap();
        assert!(head.starts_with("CONNECT gateway.test:443 ") && !head.contains(TOKEN), "{head}");
    }
}

#[test]
fn a_refused_tunnel_is_unbilled_and_retried() {
    let (server, heads) = (Identity::new(&["gateway.test"]), Heads::default());
    let proxy = tunnel_to(server.listen(None, answer_all), heads.clone());
    for driver in both_on(&server.trusted().proxy(&format!("user:wrong-password@{proxy}")).unwrap())
    {
        let error = driver.scrape("https://gateway.test").unwrap_err();
        assert_eq!((error.kind(), error.billing()), (ErrorKind::Transport, Billing::No), "{error}");
        assert!(!format!("{error:?}").contains("wrong-password"));
        assert_eq!(heads.take().len(), 3);
    }
}

#[test]
fn plain_http_is_forwarded_in_absolute_form_also_by_an_https_proxy() {
    let (identity, heads) = (Identity::new(&["127.0.0.1"]), Heads::default());
    let (plain_heads, tls_heads) = (heads.clone(), heads.clone());
    let plain = listen(move |mut stream| {
        plain_heads.read(&mut stream);
        stream.write_all(OK.as_bytes()).unwrap();
    });
    let tls = identity.listen(None, move |mut stream| {
        tls_heads.read(&mut stream);
        stream.write_all(OK.as_bytes()).unwrap();
    });
    let client = client(settings("http://gateway.test:8080").allow_insecure_http());
    for url in [format!("http://user:p%40ss@{plain}"), format!("https://user:p%40ss@{tls}")] {
        for driver in both_on(&identity.trusted().proxy(&url).unwrap()) {
            assert_eq!(driver.run(client.scrape(TARGET)).unwrap().text(), "ok");
            let [head] = heads.take().try_into().unwrap();
            assert!(head.starts_with("GET http://gateway.test:8080/?token="), "{head}");
            assert!(head.contains(CREDENTIALS) && head.contains("host: gateway.test:8080\r\n"));
        }
    }
}

#[test]
fn the_environments_proxy_never_gets_a_loopback_request() {
    let proxy = answering("HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nproxy");
    let network =
        Network::new().proxy_variables(|name| (name == "HTTP_PROXY").then(|| proxy.clone()));
    for driver in both_on(&network) {
        assert_eq!(driver.scrape(&answering(OK)).unwrap().text(), "ok");
    }
}
