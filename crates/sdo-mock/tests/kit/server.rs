use std::io::{Read, Write};
use std::net::TcpStream;

use sdo_mock::{Reply, Server};

fn echo() -> Server {
    Server::start(|request| match request.uri().path() {
        "/raw" => Reply::raw("not HTTP"),
        "/cut" => Reply::new(200).body("123456").cut(),
        _ => Reply::new(200).body(request.into_body()),
    })
    .unwrap()
}

/// All that the server sends until it closes the connection.
fn exchange(server: &Server, bytes: &str) -> String {
    let mut stream = TcpStream::connect(server.address()).unwrap();
    stream.write_all(bytes.as_bytes()).unwrap();
    let mut answer = String::new();
    stream.read_to_string(&mut answer).unwrap();
    answer
}

#[test]
fn one_connection_carries_requests_in_either_framing() {
    let requests = "PUT / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n1\r\nc\r\n0\r\n\r\n\
                    PUT / HTTP/1.1\r\nContent-Length: 2\r\nConnection: close\r\n\r\nde";
    let replies = "HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\nabc\
                   HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nde";
    assert_eq!(exchange(&echo(), requests), replies);
}

#[test]
fn broken_replies_and_broken_requests_end_the_connection() {
    let server = echo();
    assert_eq!(exchange(&server, "GET /raw HTTP/1.1\r\n\r\n"), "not HTTP");
    assert!(exchange(&server, "GET /cut HTTP/1.1\r\n\r\n").ends_with("Length: 6\r\n\r\n123"));
    for broken in ["\0\r\n\r\n", "PUT / HTTP/1.1\r\nContent-Length: lots\r\n\r\n"] {
        assert!(exchange(&server, broken).starts_with("HTTP/1.1 400"));
    }
    assert_eq!(server.connections(), 4);
}

#[test]
fn dropping_the_server_ends_a_stalled_connection() {
    let server = Server::start(|_| Reply::new(200).body("12").stall_body()).unwrap();
    let mut stream = TcpStream::connect(server.address()).unwrap();
    stream.write_all(b"GET / HTTP/1.1\r\n\r\n").unwrap();
    stream.read_exact(&mut [0]).unwrap();
    drop(server);
    let mut rest = String::new();
    stream.read_to_string(&mut rest).unwrap();
    assert!(rest.ends_with("\r\n\r\n1"));
}
