//! Accepting callers, the limits on their connections, and the drain at the end.

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use http_body_util::Full;
use hyper::body::Bytes;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_io_timeout::TimeoutWriter;

use super::handler::Handler;

/// How long a request's head may take, which is also how long an idle connection is kept, and how
/// long a caller may leave its reply unread.
const PATIENCE: Duration = Duration::from_secs(30);

const LONGEST_HEAD: usize = 128 << 10;

/// So many callers may connect at the same moment.
const BACKLOG: u32 = 4096;

pub(super) fn bind(address: SocketAddr) -> io::Result<TcpSocket> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // A restart gets its port back at once. On Windows the option would let others take it.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    Ok(socket)
}

pub(super) fn listen(socket: TcpSocket) -> io::Result<TcpListener> {
    socket.listen(BACKLOG)
}

/// Returns once `end` has come and every request that was begun is answered.
pub(super) async fn serve(
    listener: TcpListener,
    handler: &Arc<Handler>,
    most_connections: usize,
    end: impl Future<Output = ()>,
) {
    let places = Arc::new(Semaphore::new(most_connections.clamp(1, Semaphore::MAX_PERMITS)));
    let (drain, mut end) = (GracefulShutdown::new(), pin!(end));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new())
        .header_read_timeout(PATIENCE)
        .max_buf_size(LONGEST_HEAD)
        .title_case_headers(true);
    loop {
        let accepted = tokio::select! {
            accepted = accept(&listener, &places) => accepted,
            () = &mut end => break,
        };
        let Some((stream, place)) = accepted else { continue };
        let mut stream = TimeoutWriter::new(stream);
        stream.set_timeout(Some(PATIENCE));
        let handler = handler.clone();
        let service = service_fn(move |request| {
            let handler = handler.clone();
            async move {
                let response = handler.answer(request).await;
                Ok::<_, Infallible>(response.map(|body| Full::new(Bytes::from(body))))
            }
        });
        let connection =
            drain.watch(http.serve_connection(TokioIo::new(Box::pin(stream)), service));
        tokio::spawn(async move {
            // A caller that breaks off or speaks no HTTP harms only itself.
            let _ = connection.await;
            drop(place);
        });
    }
    drop(listener);
    drain.shutdown().await;
}

async fn accept(
    listener: &TcpListener,
    places: &Arc<Semaphore>,
) -> Option<(TcpStream, OwnedSemaphorePermit)> {
    let place = places.clone().acquire_owned().await.ok()?;
    let Ok((stream, _)) = listener.accept().await else {
        // It may be out of files or memory, which trying again at once would not mend.
        tokio::time::sleep(Duration::from_millis(20)).await;
        return None;
    };
    stream.set_nodelay(true).ok()?;
    Some((stream, place))
}
