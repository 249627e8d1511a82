//! A built `sdo serve` in front of a sandbox that holds real pages.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Barrier};
use std::thread;
use std::time::{Duration, Instant};

use sdo_mock::{Reply, Sandbox, TOKEN};

use crate::job::Outcome;
use crate::usage::{cpu_ms, memory};

const KEY: &str = "local_benchmark";
const MISSES: usize = 1000;
const HITS: usize = 10_000;
const CALLERS: usize = 1000;

pub(crate) fn run(binary: &Path, pages: Vec<String>) -> Outcome {
    let (count, bytes) = (pages.len(), pages.iter().map(String::len).sum::<usize>());
    println!(
        "{count} pages: median {} KB, mean {} KB",
        pages[count / 2].len() / 1000,
        bytes / count / 1000
    );
    let pages: Arc<[String]> = pages.into();
    let page = move |url: &str| {
        Some(Reply::html(&*pages[url.rsplit('/').next()?.parse::<usize>().ok()? % count]))
    };
    let sandbox = Sandbox::builder().pages(page).credits(1 << 40).start()?;
    let folder = tempfile::tempdir()?;
    let server = Server::start(binary, &sandbox, folder.path())?;

    let mut straight = Caller::connect(sandbox.url().trim_start_matches("http://"), TOKEN)?;
    let mut through = server.caller()?;
    let mut added = Vec::new();
    for number in 0..MISSES {
        let times = [straight.get(number)?, through.get(number)?];
        added.push((times[1].as_secs_f64() - times[0].as_secs_f64()) * 1e3);
    }
    added.sort_by(f64::total_cmp);
    let [median, tail] = [50, 99].map(|percent| added[MISSES * percent / 100]);
    println!("a miss adds {median:.2} ms at the median, and {tail:.2} ms at the 99th percentile");

    println!("  the server's CPU for each: {:.2} ms", cpu_ms(&server.process) / MISSES as f64);

    let spent = sandbox.books().credits_spent;
    for callers in [1, 8] {
        let before = cpu_ms(&server.process);
        let rate = at_once(&server, callers, HITS / callers, |call| call % MISSES)?;
        println!("hits from {callers} callers: {rate:.0} a second");
        println!(
            "  the server's CPU for each: {:.2} ms",
            (cpu_ms(&server.process) - before) / HITS as f64
        );
    }
    if sandbox.books().credits_spent != spent {
        return Err("a hit was paid for".into());
    }
    println!("memory so far: {}", memory(&server.process).unwrap_or_default());
    for round in 1..=3 {
        let rate = at_once(&server, CALLERS, 10, |call| call % MISSES)?;
        println!(
            "hits from {CALLERS} callers, round {round}: {rate:.0} a second, {}",
            memory(&server.process).unwrap_or_default()
        );
    }
    for round in 1..=3 {
        let rate = at_once(&server, CALLERS, 1, |call| round * CALLERS + MISSES + call)?;
        println!(
            "misses from {CALLERS} callers, round {round}: {rate:.0} a second, {}",
            memory(&server.process).unwrap_or_default()
        );
    }
    Ok(())
}

/// Connects all callers, then lets each make `calls`. Gives the calls a second.
fn at_once(
    server: &Server,
    callers: usize,
    calls: usize,
    page: impl Fn(usize) -> usize + Sync,
) -> Outcome<f64> {
    let connected = (0..callers).map(|_| server.caller()).collect::<Outcome<Vec<_>>>()?;
    let (gate, page) = (&Barrier::new(callers + 1), &page);
    thread::scope(|scope| {
        let start = |(place, mut caller): (usize, Caller)| {
            scope.spawn(move || {
                gate.wait();
                (0..calls).try_for_each(|call| caller.get(page(place * calls + call)).map(drop))
            })
        };
        let threads: Vec<_> = connected.into_iter().enumerate().map(start).collect();
        let start = Instant::now();
        gate.wait();
        threads
            .into_iter()
            .try_for_each(|thread| thread.join().map_err(|_| "a caller panicked")?)?;
        Ok((callers * calls) as f64 / start.elapsed().as_secs_f64())
    })
}

struct Server {
    process: Child,
    address: String,
}

impl Server {
    fn start(binary: &Path, sandbox: &Sandbox, folder: &Path) -> Outcome<Self> {
        let mut command = Command::new(binary);
        command
            .args(["serve", "--listen", "0", "--max-age", "1d", "--store"])
            .arg(folder.join("run.db"));
        let mut process = command
            .envs(sandbox.variables())
            .env("SDO_SERVE_KEY", KEY)
            .stderr(Stdio::piped())
            .spawn()?;
        let lines =
            BufReader::new(process.stderr.take().ok_or("no stderr")?).lines().map_while(Result::ok);
        let mut addresses = lines.filter_map(|line| {
            Some(line.strip_prefix("listening on http://")?.split(' ').next()?.to_owned())
        });
        Ok(Server { address: addresses.next().ok_or("sdo serve did not start")?, process })
    }

    fn caller(&self) -> Outcome<Caller> {
        Caller::connect(&self.address, KEY)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
    }
}

/// One connection. It does as little as it can, since it shares the cores with the server.
struct Caller {
    stream: BufReader<TcpStream>,
    token: &'static str,
}

impl Caller {
    fn connect(address: &str, token: &'static str) -> Outcome<Self> {
        let stream = TcpStream::connect(address)
            .map_err(|why| format!("{why}; is `ulimit -n` above 2000?"))?;
        stream.set_nodelay(true)?;
        Ok(Caller { stream: BufReader::with_capacity(128 << 10, stream), token })
    }

    /// Gives the time to the page's last byte.
    fn get(&mut self, page: usize) -> Outcome<Duration> {
        let (start, token) = (Instant::now(), self.token);
        let request = format!(
            "GET /?token={token}&url=https://shop.example/{page} HTTP/1.1\r\nHost: a\r\n\r\n"
        );
        self.stream.get_mut().write_all(request.as_bytes())?;
        let mut head = String::new();
        while self.stream.read_line(&mut head)? > 2 {}
        head.make_ascii_lowercase();
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
        let length: u64 =
            length.filter(|_| head.starts_with("http/1.1 200")).ok_or(&*head)?.parse()?;
        if io::copy(&mut self.stream.by_ref().take(length), &mut io::sink())? != length {
            return Err("a page was cut short".into());
        }
        Ok(start.elapsed())
    }
}
