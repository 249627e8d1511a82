//! rustls on a ureq connection. ureq's own TLS cannot add roots to the system's.

use std::fmt;
use std::io::{self, Read, Write};
use std::sync::Arc;

use rustls::pki_types::ServerName;
use rustls::{ClientConfig, ClientConnection, StreamOwned};
use ureq::Error;
use ureq::unversioned::transport::{
    Buffers, ConnectionDetails, LazyBuffers, NextTimeout, Transport, TransportAdapter,
};

/// The most plain text in one record.
const RECORD: usize = 16 << 10;

pub(super) struct Tls {
    stream: StreamOwned<ClientConnection, TransportAdapter>,
    buffers: LazyBuffers,
}

impl Tls {
    pub(super) fn handshake(
        config: Arc<ClientConfig>,
        transport: Box<dyn Transport>,
        details: &ConnectionDetails<'_>,
    ) -> io::Result<Self> {
        let name = ServerName::try_from(bare_host(details.uri)).map_err(io::Error::other)?;
        let mut session =
            ClientConnection::new(config, name.to_owned()).map_err(io::Error::other)?;
        let mut socket = TransportAdapter::new(transport, details.current_time.clone());
        socket.set_timeout(details.timeout);
        // In full, so that a failure here is known to have sent nothing of the request.
        while session.is_handshaking() {
            session.complete_io(&mut socket)?;
        }
        let buffers = LazyBuffers::new(RECORD, details.config.output_buffer_size());
        Ok(Tls { stream: StreamOwned::new(session, socket), buffers })
    }
}

impl Transport for Tls {
    fn buffers(&mut self) -> &mut dyn Buffers {
        &mut self.buffers
    }

    fn transmit_output(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), Error> {
        self.stream.sock.set_timeout(timeout);
        self.stream.write_all(&self.buffers.output()[..amount])?;
        // A write takes the plain text even if the socket fails; the flush tells.
        Ok(self.stream.flush()?)
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, Error> {
        self.stream.sock.set_timeout(timeout);
        let amount = self.stream.read(self.buffers.input_append_buf())?;
        self.buffers.input_appended(amount);
        Ok(amount > 0)
    }

    fn is_open(&mut self) -> bool {
        // Bytes that nobody asked for would be taken for the next reply.
        let socket = self.stream.sock.get_mut();
        self.stream.conn.wants_read() && socket.buffers().input().is_empty() && socket.is_open()
    }

    fn is_tls(&self) -> bool {
        true
    }
}

impl fmt::Debug for Tls {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Tls").field(&self.stream.sock.inner()).finish()
    }
}

/// The host, without the brackets of an IPv6 address.
pub(super) fn bare_host(uri: &sdo_proto::http::Uri) -> &str {
    uri.host().unwrap_or_default().trim_matches(['[', ']'])
}
