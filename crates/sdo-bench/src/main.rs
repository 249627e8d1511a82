//! Benchmarks. `compare.py` beside this crate runs `client` against other clients.

mod client;
mod job;
mod load;
mod parts;
mod queue;
mod serve;
mod usage;

use std::path::PathBuf;

use clap::Parser;

use self::job::{Job, Outcome};

#[derive(Debug, Parser)]
enum Command {
    /// Fetch pages from a gateway, and print the length of all their text
    Client(Job),
    /// Time what needs no socket, on small and large inputs
    Parts {
        /// A folder of .html files
        pages: PathBuf,
    },
    /// Time the misses and hits of `sdo serve`, and watch its memory under 1,000 callers
    Serve {
        /// The built sdo
        binary: PathBuf,
        /// A folder of .html files
        pages: PathBuf,
    },
    /// Run `sdo batch --queue` on the sandbox, interrupt it twice, and count what is billed
    Queue {
        /// The built sdo
        binary: PathBuf,
        /// How many URLs
        #[arg(long, default_value_t = 1_000_000)]
        urls: u64,
        /// Submit them all first, with --detach
        #[arg(long)]
        detach: bool,
    },
    /// Time large pages, many calls and paging on both drivers, against loopback servers
    Load {
        /// A folder of .html files
        pages: PathBuf,
    },
}

fn main() -> Outcome {
    match Command::parse() {
        Command::Client(job) => client::run(&job),
        Command::Parts { pages } => parts::run(&read_pages(pages)?),
        Command::Serve { binary, pages } => serve::run(&binary, read_pages(pages)?),
        Command::Queue { binary, urls, detach } => queue::run(&binary, urls, detach),
        Command::Load { pages } => load::run(&read_pages(pages)?),
    }
}

/// The pages under `folder`, smallest first.
fn read_pages(folder: PathBuf) -> Outcome<Vec<String>> {
    let (mut pages, mut unread) = (Vec::new(), vec![folder]);
    while let Some(path) = unread.pop() {
        if path.is_dir() {
            for entry in path.read_dir()? {
                unread.push(entry?.path());
            }
        } else if path.extension().is_some_and(|extension| extension == "html") {
            pages.push(String::from_utf8_lossy(&std::fs::read(path)?).into_owned());
        }
    }
    pages.sort_by_key(String::len);
    if pages.is_empty() { Err("the folder has no .html file".into()) } else { Ok(pages) }
}
