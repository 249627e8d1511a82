//! Downloads and uploads, which run under a limit on time without progress.

use std::io::{Read, Write};
use std::thread;
use std::time::Duration;

use sdo_proto::http::response::Parts;
use sdo_proto::http::{HeaderMap, Method};
use sdo_proto::machine::{FaultKind, Time};
use sdo_proto::service::{Classifier, Defaults, ExchangeBuilder, Ruling, Session, request};
use sdo_proto::{Error, ErrorKind, Request, Response, Secret, Settings};

use crate::support::{OK, answering, both, listen, on_both, read_head};

const LIMIT: Duration = Duration::from_secs(2);

struct Anything;

impl Classifier for Anything {
    fn head(&self, _: &Request, _: &Parts) -> Ruling {
        Ruling::deliver()
    }

    fn retries(&self, _: &Method, _: FaultKind) -> bool {
        false
    }

    fn error(&self, _: &Response, _: Time) -> Error {
        unreachable!("nothing is refused")
    }
}

fn exchange(url: String, body: Vec<u8>) -> ExchangeBuilder {
    let defaults = Defaults::new(LIMIT, 0, LIMIT);
    let session = Session::new(&Settings::new(), defaults, Secret::default()).unwrap();
    session.exchange(request(Method::PUT, url, HeaderMap::new(), body).unwrap(), Anything)
}

#[test]
fn a_download_may_take_any_time_until_it_stalls() {
    let address = listen(|mut stream| {
        read_head(&mut stream);
        stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 999\r\n\r\n").unwrap();
        for _ in 0..50 {
            thread::sleep(LIMIT / 40);
            stream.write_all(b"x").unwrap();
        }
        read_head(&mut stream);
    });
    on_both(|driver| {
        let (call, mut sink) =
            (exchange(format!("http://{address}"), Vec::new()).streamed(), [0; 50]);
        assert_eq!(driver.download(call, &mut sink).unwrap_err().kind(), ErrorKind::Timeout);
        assert_eq!(sink, [b'x'; 50]);
    });
}

#[test]
fn an_upload_may_take_any_time_while_it_moves() {
    const PIECE: usize = 1 << 20;
    let address = listen(|mut stream| {
        read_head(&mut stream);
        for _ in 0..60 {
            thread::sleep(LIMIT / 40);
            stream.read_exact(&mut vec![0; PIECE]).unwrap();
        }
        stream.write_all(OK.as_bytes()).unwrap();
    });
    on_both(|driver| {
        let upload = exchange(format!("http://{address}"), vec![7; 60 * PIECE]).idle_timeout();
        assert_eq!(driver.run(upload.call()).unwrap().body(), b"ok");
    });
}

#[test]
fn a_full_sink_is_a_local_error() {
    for driver in both() {
        let error = driver.download(exchange(answering(OK), Vec::new()).streamed(), &mut [0; 1]);
        assert_eq!(error.unwrap_err().kind(), ErrorKind::Io);
    }
}
