//! The `sdo` command.

mod args;
mod auth;
mod batch;
mod completion;
mod console;
mod context;
mod credentials;
mod engine;
mod extract;
mod failure;
mod flags;
mod input;
mod interrupt;
mod jobs;
mod mcp;
mod open_files;
mod options;
mod output;
mod plugin;
mod scrape;
mod select;
mod serve;
mod token_file;

use std::process::ExitCode;

use clap::CommandFactory;

use self::args::{Cli, Command};
use self::context::Context;
use self::failure::Outcome;

const VERSION: &str = env!("CARGO_PKG_VERSION");

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().collect();
    credentials::hide_all(&arguments);
    match args::parse(&arguments).and_then(run) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.report(),
    }
}

fn run(Cli { global, command, .. }: Cli) -> Outcome {
    if global.verbose {
        console::show_events();
    }
    let context = || Context::new(&global);
    match command {
        None => args::print_help(None),
        Some(Command::Scrape(scrape)) => scrape.run(context()?),
        Some(Command::Extract(extract)) => extract.run(),
        Some(Command::Serve(serve)) => serve.run(context()?),
        Some(Command::Mcp { command: None }) => args::print_help(Some("mcp")),
        Some(Command::Mcp { command: Some(command) }) => command.run(context()?),
        Some(Command::Plugin(plugin)) => plugin.run(&context()?),
        Some(Command::Usage) => output::json(&context()?.scrapedo()?.usage()?),
        Some(Command::Account) => output::json(&context()?.scrapedo()?.jobs().me()?),
        Some(Command::Jobs { command: None }) => args::print_help(Some("jobs")),
        Some(Command::Jobs { command: Some(command) }) => command.run(&context()?),
        Some(Command::Auth { command: None }) => args::print_help(Some("auth")),
        Some(Command::Auth { command: Some(command) }) => command.run(&global),
        Some(Command::Stored(command)) => command.run(&global),
        Some(Command::Version { check }) => {
            let note = if check { "\nThis build does not look for updates." } else { "" };
            output::line(&format!("sdo CLI {VERSION}\nsdo library {VERSION}{note}"))
        }
        Some(Command::Completion(completion)) => completion.run(Cli::command()),
    }
}
