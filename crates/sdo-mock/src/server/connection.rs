//! One connection: requests in, replies out.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::net::TcpStream;

use http::{Method, StatusCode};
use sdo_proto::Request;
use sdo_proto::machine::FaultKind;
use sdo_proto::service::header_text;

use crate::Reply;
use crate::reply::Delivery;

const LONGEST_HEAD: u64 = 1 << 20;

pub(super) fn serve(stream: &TcpStream, handler: &dyn Fn(Request) -> Reply) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut reader = BufReader::new(stream);
    while !reader.fill_buf()?.is_empty() {
        let (method, asked_close, reply) = match read_request(&mut reader) {
            Ok(request) => {
                let close = is_close(header_text(request.headers(), "connection").as_deref());
                (request.method().clone(), close, handler(request))
            }
            Err(why) if why.kind() == ErrorKind::InvalidData => {
                (Method::GET, true, Reply::text(why.to_string()).status(400))
            }
            Err(why) => return Err(why),
        };
        let close = asked_close || is_close(reply.find("connection"));
        match write_reply(stream, &method, reply)? {
            // Silent until the peer, or the server's drop, ends the connection.
            Some(FaultKind::Timeout) => return io::copy(&mut reader, &mut io::sink()).map(drop),
            None if !close => {}
            _ => break,
        }
    }
    Ok(())
}

/// Gives the fault that is still to be played.
fn write_reply(
    mut stream: &TcpStream,
    method: &Method,
    mut reply: Reply,
) -> io::Result<Option<FaultKind>> {
    match reply.delivery {
        Delivery::Nothing(kind) => return Ok(Some(kind)),
        Delivery::Raw => return stream.write_all(&reply.body).map(|()| Some(FaultKind::Lost)),
        Delivery::Whole | Delivery::Half(_) => {}
    }
    let fault = reply.frame(method);
    let reason = StatusCode::from_u16(reply.status).ok().and_then(|code| code.canonical_reason());
    let mut message = Vec::with_capacity(512 + reply.body.len());
    write!(message, "HTTP/1.1 {} {}\r\n", reply.status, reason.unwrap_or("Unknown"))?;
    for (name, value) in &reply.headers {
        write!(message, "{name}: {value}\r\n")?;
    }
    message.extend_from_slice(b"\r\n");
    message.extend_from_slice(&reply.body);
    stream.write_all(&message).map(|()| fault)
}

fn read_request(reader: &mut impl BufRead) -> io::Result<Request> {
    let (head, lines) = read_lines(reader)?;
    let mut headers = vec![httparse::EMPTY_HEADER; lines];
    let mut parsed = httparse::Request::new(&mut headers);
    parsed.parse(&head).map_err(invalid)?;
    let builder = http::Request::builder()
        .method(parsed.method.unwrap_or_default())
        .uri(parsed.path.unwrap_or_default());
    let builder =
        parsed.headers.iter().fold(builder, |builder, line| builder.header(line.name, line.value));
    let mut request = builder.body(Vec::new()).map_err(invalid)?;
    if request.headers().contains_key("transfer-encoding") {
        read_chunks(reader, request.body_mut())?;
    } else if let Some(length) = header_text(request.headers(), "content-length") {
        read_exactly(reader, length.parse().map_err(invalid)?, request.body_mut())?;
    }
    Ok(request)
}

fn read_chunks(reader: &mut impl BufRead, body: &mut Vec<u8>) -> io::Result<()> {
    loop {
        let mut line = Vec::new();
        reader.take(LONGEST_HEAD).read_until(b'\n', &mut line)?;
        match httparse::parse_chunk_size(&line) {
            Ok(httparse::Status::Complete((_, 0))) => return read_lines(reader).map(drop),
            Ok(httparse::Status::Complete((_, size))) => read_exactly(reader, size, body)?,
            _ => return Err(invalid("a chunk has no size")),
        }
        read_lines(reader)?;
    }
}

/// Everything up to and with the next empty line, and the number of lines before that one.
fn read_lines(reader: &mut impl BufRead) -> io::Result<(Vec<u8>, usize)> {
    let (mut reader, mut bytes, mut lines) = (reader.take(LONGEST_HEAD), Vec::new(), 0);
    loop {
        let start = bytes.len();
        reader.read_until(b'\n', &mut bytes)?;
        match &bytes[start..] {
            b"" => return Err(ErrorKind::UnexpectedEof.into()),
            b"\r\n" | b"\n" => return Ok((bytes, lines)),
            _ => lines += 1,
        }
    }
}

/// Grows `body` with what arrives, since the declared length may be any number.
fn read_exactly(reader: &mut impl Read, length: u64, body: &mut Vec<u8>) -> io::Result<()> {
    match reader.take(length).read_to_end(body)? as u64 == length {
        true => Ok(()),
        false => Err(ErrorKind::UnexpectedEof.into()),
    }
}

fn is_close(connection: Option<&str>) -> bool {
    connection.is_some_and(|value| value.eq_ignore_ascii_case("close"))
}

fn invalid(why: impl ToString) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, why.to_string())
}
