//! A gateway that charges first and then, one time in five, fails.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpSocket, TcpStream};
use tokio::runtime::{Builder, Runtime};
use tokio::time::sleep;

pub(crate) struct Gateway {
    pub(crate) origin: String,
    books: Arc<[Entry]>,
    _runtime: Runtime,
}

#[derive(Default)]
struct Entry {
    attempts: AtomicU8,
    charges: AtomicU8,
}

pub(crate) fn page_of(id: usize) -> String {
    format!("<p>page {id}</p>").repeat(100)
}

impl Gateway {
    pub(crate) fn start(calls: usize) -> Self {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(async {
            let socket = TcpSocket::new_v4()?;
            socket.bind(([127, 0, 0, 1], 0).into())?;
            socket.listen(1024)
        });
        let listener = listener.unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        let books: Arc<[Entry]> = (0..calls).map(|_| Entry::default()).collect();
        let shared = books.clone();
        runtime.spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(serve(stream, shared.clone()));
            }
        });
        Gateway { origin, books, _runtime: runtime }
    }

    pub(crate) fn charges(&self, id: usize) -> u8 {
        self.books[id].charges.load(Ordering::SeqCst)
    }
}

async fn serve(stream: TcpStream, books: Arc<[Entry]>) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut stream = BufReader::new(stream);
    loop {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            if stream.read_line(&mut head).await? == 0 {
                return Ok(());
            }
        }
        let target = head.split(' ').nth(1).unwrap();
        let id: usize = target.rsplit("%2F").next().unwrap().parse().unwrap();
        let attempt = books[id].attempts.fetch_add(1, Ordering::SeqCst);
        let fate = fastrand::Rng::with_seed(id as u64 * 8 + u64::from(attempt)).u8(..100);
        if fate < 6 {
            stream.write_all(b"HTTP/1.1 502 Bad Gateway\r\nContent-Length: 0\r\n\r\n").await?;
            continue;
        }
        books[id].charges.fetch_add(1, Ordering::SeqCst);
        if !answer(stream.get_mut(), fate, &page_of(id)).await? {
            return Ok(());
        }
    }
}

/// Whether the connection stays open.
async fn answer(stream: &mut TcpStream, fate: u8, page: &str) -> io::Result<bool> {
    let start = "HTTP/1.1 200 OK\r\nScrape.do-Request-Cost: 1\r\n";
    let whole = format!("{start}Content-Length: {}\r\n\r\n{page}", page.len());
    let (whole, half) = (whole.as_bytes(), &whole.as_bytes()[..whole.len() / 2]);
    let reset =
        |stream: &TcpStream| socket2::SockRef::from(stream).set_linger(Some(Duration::ZERO));
    match fate {
        6 => reset(stream)?,
        7 => stream.write_all(half).await.and_then(|()| reset(stream))?,
        8 => {}
        9 => stream.write_all(half).await?,
        10 => stream.write_all(b"HTTP/1.1 two hundred\r\n\r\n").await?,
        11 => stream.write_all(&whole[..20]).await?,
        12 | 13 => {
            // Stalls before the head or in the body, until the client gives up.
            stream.write_all(if fate == 12 { b"" } else { half }).await?;
            let _ = stream.read_u8().await;
        }
        14 | 15 => {
            for drip in whole.chunks(37) {
                stream.write_all(drip).await?;
                sleep(Duration::from_millis(1)).await;
            }
            return Ok(true);
        }
        // Closes an idle connection, at once or just as it may be used again.
        16..=18 => {
            stream.write_all(whole).await?;
            sleep(Duration::from_millis((fate - 16).into())).await;
        }
        19 => {
            let odd = "no colon\r\nFolded: a\r\n b\r\nTransfer-Encoding: chunked\r\n\r\n";
            let reply = format!("{start}{odd}{:x}\r\n{page}\r\n0\r\n\r\n", page.len());
            return stream.write_all(reply.as_bytes()).await.map(|()| true);
        }
        _ => return stream.write_all(whole).await.map(|()| true),
    }
    Ok(false)
}
