//! The mock and the recorder as transports of `sdo-ureq`.

use std::io::{self, Cursor, Read};

use http::Response;
use sdo_proto::Request;
use sdo_proto::machine::{Fault, Timeout};
use sdo_ureq::{Blocking, Body, Transport};

use super::recording::Tape;
use super::{Mock, Recording, variable};

impl Mock {
    /// A blocking driver that sends to this mock and skips pauses on its [`clock`](Mock::clock).
    /// Its environment holds [`TOKEN`](crate::TOKEN) for each service, and nothing else.
    pub fn blocking(&self) -> Blocking {
        Blocking::new().with_transport(self.clone()).with_clock(self.clock()).with_env(variable)
    }
}

impl Transport for Mock {
    fn send(&self, request: Request, _: Timeout) -> Result<Response<Body>, Fault> {
        let response = self.play(request)?;
        Ok(response.map(|body| Box::new(Cursor::new(body.bytes).chain(End(body.end))) as Body))
    }
}

struct End(Result<(), Fault>);

impl Read for End {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.clone().map(|()| 0).map_err(io::Error::other)
    }
}

impl<T: Transport> Transport for Recording<T> {
    fn send(&self, request: Request, timeout: Timeout) -> Result<Response<Body>, Fault> {
        let mut tape = self.tape(&request);
        let response = tape.head(self.transport.send(request, timeout))?;
        Ok(response.map(|body| Box::new(Taped(body, tape)) as Body))
    }
}

struct Taped(Body, Tape);

impl Read for Taped {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer) {
            Ok(0) if !buffer.is_empty() => self.1.end(),
            Ok(count) => {
                self.1.push(&buffer[..count]);
                return Ok(count);
            }
            Err(error) if error.kind() == io::ErrorKind::Interrupted => return Err(error),
            Err(error) => return Err(io::Error::other(self.1.fail(error.into()))),
        }
        Ok(0)
    }
}
