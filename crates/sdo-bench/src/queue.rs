//! `sdo batch --queue` against a sandbox that outlives its runs.

use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};
use std::{fs, thread};

use sdo_mock::Sandbox;

use crate::job::Outcome;
use crate::usage::{cpu_ms, memory};

/// The first run gets Ctrl-C after a third of the results, and the second is killed after two.
pub(crate) fn run(binary: &Path, urls: u64, detaches_first: bool) -> Outcome {
    let (sandbox, folder) = (Sandbox::start()?, tempfile::tempdir()?);
    let input = folder.path().join("urls.txt");
    let mut list = BufWriter::new(fs::File::create(&input)?);
    (0..urls).try_for_each(|number| writeln!(list, "https://shop.example/products/{number}"))?;
    list.flush()?;

    let batch = |flags: &[&str], mut signal: Option<(&str, u64)>| -> Outcome<ExitStatus> {
        let (mut command, began) = (Command::new(binary), Instant::now());
        command.arg("batch").arg(&input).arg("--out").arg(folder.path().join("run.db"));
        let mut process = command.arg("--queue").args(flags).envs(sandbox.variables()).spawn()?;
        let mut usage = String::new();
        loop {
            if let Some(memory) = memory(&process) {
                usage = format!("{:.1} s of CPU, {memory}", cpu_ms(&process) / 1000.0);
            }
            if let Some(status) = process.try_wait()? {
                println!("{status} after {:.1} s: {usage}", began.elapsed().as_secs_f64());
                return Ok(status);
            }
            if let Some((name, _)) = signal.take_if(|(_, after)| sandbox.requests() >= *after) {
                Command::new("kill").args([name, &process.id().to_string()]).status()?;
            }
            thread::sleep(Duration::from_millis(50));
        }
    };
    if detaches_first {
        batch(&["--detach"], None)?;
    }
    batch(&[], Some(("-INT", urls / 3)))?;
    batch(&[], Some(("-KILL", urls / 3 * 2)))?;
    let is_complete = batch(&[], None)?.success();

    let books = sandbox.books();
    let once = books.charges.values().filter(|&&count| count == 1).count() as u64;
    println!("{once} of {urls} URLs billed once, in {} requests", books.requests);
    match is_complete && once == urls {
        true => Ok(()),
        false => Err("some URL is not done, or was not billed exactly once".into()),
    }
}
