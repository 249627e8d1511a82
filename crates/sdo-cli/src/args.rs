//! The command line's grammar, which is that of the vendor's `sdo`.

use std::ffi::OsString;

use clap::builder::BoolishValueParser;
use clap::error::{ContextKind, ErrorKind};
use clap::{Arg, ArgAction, CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::context::Global;
use crate::failure::{Failure, Outcome};
use crate::flags::{self, each_arg};
use crate::{auth, batch, completion, console, extract, jobs, mcp, output, plugin, scrape, serve};

const EXAMPLES: &str = "\
Examples:
  sdo scrape https://example.com --sandbox          try it, with no account
  sdo auth login                                    save your Scrape.do token
  sdo scrape https://example.com --select title=h1
  sdo batch urls.csv --out run.db --max-credits 5000
  sdo crawl https://shop.example --out run.db --max-credits 5000 --auto
  sdo export run.db --product --select title=h1 --format csv

Exit codes:
  0  success, which includes the target's 404     4  the task or job is still running
  1  the call failed                              5  a batch has rows that are not done
  2  a mistake in the command or its input      130  interrupted
  3  no token, or a refused one";

/// Scrape pages through Scrape.do or ZenRows, or fetch them directly, without paying twice.
#[derive(Debug, Parser)]
#[command(name = "sdo", bin_name = "sdo", version, disable_version_flag = true)]
#[command(args_override_self = true, max_term_width = 100, after_help = EXAMPLES)]
pub(crate) struct Cli {
    /// Print the version
    #[arg(short = 'v', long, action = ArgAction::Version)]
    version: (),
    #[command(flatten)]
    pub(crate) global: Global,
    #[command(subcommand)]
    pub(crate) command: Option<Command>,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Fetch one page and print its body
    Scrape(Box<scrape::Command>),
    #[command(flatten)]
    Stored(batch::Command),
    /// Print the fields of a saved page, with no token and no network
    Extract(extract::Command),
    /// Run a local gateway, so that programs in any language pay for each page once
    Serve(Box<serve::Command>),
    /// Give an agent these tools, through the Model Context Protocol
    Mcp {
        #[command(subcommand)]
        command: Option<mcp::Command>,
    },
    /// Call one of Scrape.do's ready-made scrapers
    Plugin(plugin::Command),
    /// Show the plan's slots and credits
    Usage,
    /// Show the account's job slots and credits
    Account,
    /// Scrape in the background, in Scrape.do's own queue
    Jobs {
        #[command(subcommand)]
        command: Option<jobs::Command>,
    },
    /// Save the Scrape.do token, or see where it comes from
    Auth {
        #[command(subcommand)]
        command: Option<auth::Command>,
    },
    /// Print the version
    Version {
        /// Say whether this build looks for updates
        #[arg(long)]
        check: bool,
    },
    /// Print a shell's completion script
    Completion(completion::Command),
}

pub(crate) fn parse(arguments: &[OsString]) -> Outcome<Cli> {
    flags::look_up_with(has_flag);
    let parsed = |change| each_arg(Cli::command(), change).try_get_matches_from(arguments);
    let matches = match parsed(taking_any_value) {
        // Only now, so that help shows `--render` and not `--render[=<RENDER>]`.
        Err(error) if error.kind() == ErrorKind::TooManyValues => parsed(taking_true_or_false),
        matches => matches,
    };
    matches.and_then(|matches| Cli::from_arg_matches(&matches)).map_err(|error| {
        if !error.use_stderr() {
            return error.print().map_or_else(Failure::from, |()| Failure::silent(0));
        }
        // A stray word may be a token of any shape. A flag, a URL or a file's name is worth showing.
        if error.kind() == ErrorKind::UnknownArgument
            && let Some(stray) = error.get(ContextKind::InvalidArg).map(ToString::to_string)
            && stray.len() >= 8
            && !(stray.starts_with('-') || stray.contains(['/', '.']))
        {
            console::never_quote(&stray);
        }
        let text = error.render().to_string();
        if error.kind() == ErrorKind::UnknownArgument
            && let Some(flag) = error.get(ContextKind::InvalidArg).map(ToString::to_string)
            && let Some(owners) = flag.strip_prefix("--").map(commands_with_flag)
            && !owners.is_empty()
        {
            let owners = owners.join(", ");
            return Failure::mistake(format!(
                "unexpected argument '{flag}': it is a flag of {owners}"
            ));
        }
        let is_reason = |line: &&str| !line.is_empty() && !line.contains("tip: to pass");
        let is_footer = |line: &&str| line.starts_with("Usage:") || line.starts_with("For more");
        let lines = text.trim_start_matches("error: ").lines().take_while(|line| !is_footer(line));
        Failure::mistake(lines.filter(is_reason).collect::<Vec<_>>().join("\n"))
    })
}

pub(crate) fn print_help(subcommand: Option<&str>) -> Outcome {
    let mut root = Cli::command();
    root.build();
    let command = subcommand.and_then(|name| root.find_subcommand(name)).unwrap_or(&root);
    output::line(command.clone().render_help().to_string().trim_end())
}

/// Whether any command has the flag `--name`.
fn has_flag(name: &str) -> bool {
    takes_flag(&Cli::command(), name)
}

fn commands_with_flag(name: &str) -> Vec<String> {
    let root = Cli::command();
    let owners = root.get_subcommands().filter(|command| takes_flag(command, name));
    owners.map(|command| format!("sdo {}", command.get_name())).collect()
}

fn takes_flag(command: &clap::Command, name: &str) -> bool {
    command.get_arguments().any(|arg| arg.get_long() == Some(name))
        || command.get_subcommands().any(|command| takes_flag(command, name))
}

/// `--data -1` gives the value `-1`.
fn taking_any_value(arg: Arg) -> Arg {
    let needs_value =
        arg.get_long().is_some() && arg.get_action().takes_values() && !arg.is_require_equals_set();
    if needs_value { arg.allow_hyphen_values(true) } else { arg }
}

/// `--render=false` is allowed too.
fn taking_true_or_false(arg: Arg) -> Arg {
    if !matches!(arg.get_action(), ArgAction::SetTrue) {
        return taking_any_value(arg);
    }
    arg.action(ArgAction::Set)
        .num_args(0..=1)
        .require_equals(true)
        .required(false)
        .default_value("false")
        .default_missing_value("true")
        .value_parser(BoolishValueParser::new())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_grammars_are_consistent() {
        each_arg(Cli::command(), taking_any_value).debug_assert();
        each_arg(Cli::command(), taking_true_or_false).debug_assert();
    }
}
