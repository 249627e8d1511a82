//! A small HTTP/1.1 server on the loopback address, with a thread for each connection.

mod connection;

use std::collections::HashMap;
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;
use std::{fmt, io};

use sdo_proto::Request;
use socket2::{Domain, Socket, Type};

use crate::{Reply, lock};

/// The standard library's 128 would make a burst of connections wait a second for a resent SYN.
const BACKLOG: i32 = 4096;

/// An HTTP/1.1 server on `127.0.0.1` that keeps connections alive and records nothing.
///
/// Dropping it closes its port and all its connections.
///
/// ```
/// use sdo_mock::{Reply, Server};
///
/// let server = Server::start(|request| match request.uri().path() {
///     "/" => Reply::html("<h1>Home</h1>"),
///     _ => Reply::new(404),
/// })?;
/// assert!(server.url().starts_with("http://127.0.0.1:"));
/// # Ok::<(), std::io::Error>(())
/// ```
pub struct Server {
    address: SocketAddr,
    shared: Arc<Shared>,
    acceptor: Option<JoinHandle<()>>,
}

struct Shared {
    handler: Box<dyn Fn(Request) -> Reply + Send + Sync>,
    connections: Mutex<Connections>,
}

#[derive(Default)]
struct Connections {
    open: HashMap<u64, Arc<TcpStream>>,
    accepted: u64,
    stopped: bool,
}

impl Server {
    /// Listens on a free port. `handler` runs on the connection's own thread, so it may block.
    pub fn start(handler: impl Fn(Request) -> Reply + Send + Sync + 'static) -> io::Result<Self> {
        let socket = Socket::new(Domain::IPV4, Type::STREAM, None)?;
        socket.bind(&SocketAddr::from((Ipv4Addr::LOCALHOST, 0)).into())?;
        socket.listen(BACKLOG)?;
        let listener = TcpListener::from(socket);
        let address = listener.local_addr()?;
        let shared = Arc::new(Shared { handler: Box::new(handler), connections: Mutex::default() });
        let acceptor = thread::Builder::new().name("sdo-mock".to_owned()).spawn({
            let shared = shared.clone();
            move || accept(&listener, &shared)
        })?;
        Ok(Server { address, shared, acceptor: Some(acceptor) })
    }

    /// The origin, such as `http://127.0.0.1:40123`, with no slash at its end.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// The address and port.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// How many connections it has accepted.
    pub fn connections(&self) -> u64 {
        lock(&self.shared.connections).accepted
    }
}

fn accept(listener: &TcpListener, shared: &Arc<Shared>) {
    for stream in listener.incoming() {
        let mut connections = lock(&shared.connections);
        if connections.stopped {
            return;
        }
        let Ok(stream) = stream.map(Arc::new) else {
            // Most likely out of descriptors, which only other threads can cure.
            drop(connections);
            thread::sleep(Duration::from_millis(10));
            continue;
        };
        connections.accepted += 1;
        let id = connections.accepted;
        connections.open.insert(id, stream.clone());
        drop(connections);
        let open = Open { id, shared: shared.clone() };
        // Whether the peer leaves or no thread is to be had, the connection just closes.
        let _ = thread::Builder::new().spawn(move || {
            let open = open;
            let _ = connection::serve(&stream, &open.shared.handler);
        });
    }
}

/// Closes a connection even if its handler panics.
struct Open {
    id: u64,
    shared: Arc<Shared>,
}

impl Drop for Open {
    fn drop(&mut self) {
        lock(&self.shared.connections).open.remove(&self.id);
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let mut connections = lock(&self.shared.connections);
        connections.stopped = true;
        for stream in connections.open.values() {
            let _ = stream.shutdown(Shutdown::Both);
        }
        drop(connections);
        // Only a connection wakes a blocked `accept`.
        let woken = TcpStream::connect_timeout(&self.address, Duration::from_secs(1));
        if let (Ok(_), Some(acceptor)) = (&woken, self.acceptor.take()) {
            let _ = acceptor.join();
        }
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("address", &self.address).finish_non_exhaustive()
    }
}
