//! Runs any program that takes its settings from the environment against a sandbox, and tells what
//! it would have cost: `cargo run --example sandboxed -- PROGRAM [ARGUMENT]...`

use std::process::{Command, ExitCode};
use std::{env, io};

fn main() -> io::Result<ExitCode> {
    let mut arguments = env::args_os().skip(1);
    let Some(program) = arguments.next() else {
        println!("usage: sandboxed PROGRAM [ARGUMENT]...");
        return Ok(ExitCode::SUCCESS);
    };
    let sandbox = sdo_mock::Sandbox::start()?;
    let status = Command::new(program).args(arguments).envs(sandbox.variables()).status()?;
    let books = sandbox.books();
    eprintln!("pages: {}, credits: {}", books.pages_charged, books.credits_spent);
    Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
