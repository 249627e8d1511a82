//! `sdo mcp serve`.

use std::path::PathBuf;

use sdo_serve::{McpServer, McpSettings};

use crate::console;
use crate::context::{AddressFlags, Context};
use crate::engine::{Cap, EngineFlags, PaceFlags};
use crate::failure::{FAILED, Failure, Outcome};
use crate::interrupt::Interrupt;

const ABOUT_AGENTS: &str = "\
Name this command in an agent's settings. A page is used again for 5 minutes, unless --max-age says
otherwise.

Example:  sdo mcp serve --max-credits 200 --store agent.db";

const ABOUT_CAP: &str = "The most credits to spend until the server ends, jobs and plugins \
included; none lifts it. A cap that the store remembers holds too [default: 1000]";

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    /// Answer one agent on stdin and stdout, under a cap
    #[command(after_help = ABOUT_AGENTS, mut_arg("max_credits", |arg| arg.help(ABOUT_CAP)))]
    Serve(Box<Flags>),
}

#[derive(Debug, clap::Args)]
pub(crate) struct Flags {
    /// Keep the pages in this store, which is made if it is not there [default: a temporary one]
    #[arg(long, value_name = "FILE")]
    store: Option<PathBuf>,
    #[command(flatten)]
    addresses: AddressFlags,
    #[command(flatten)]
    engine: EngineFlags,
    #[command(flatten)]
    pace: PaceFlags,
}

impl Command {
    pub(crate) fn run(self, mut context: Context) -> Outcome {
        let Command::Serve(mut flags) = self;
        flags.addresses.apply(&mut context);
        flags.pace.apply(&mut context);
        let mut settings = McpSettings::default();
        // The engine would have the store remember it.
        if let Some(Cap(cap)) = flags.engine.max_credits.take() {
            settings.max_credits = cap;
        }
        settings.store = flags.store.take();
        settings.jobs = flags.engine.scrapedo(&context)?;
        let engine = flags.engine.engine(&context)?;

        let interrupt = Interrupt::listen()?;
        let server = McpServer::open(&engine, settings, &interrupt.stop)?;
        interrupt.start_spending();
        match server.status().credits_left {
            Some(left) => console::say(format_args!("serving on stdin, with {left} credits")),
            None => console::say("serving on stdin, with no cap"),
        }
        server.serve_stdio()?.map_or(Ok(()), |halt| Err(Failure::new(FAILED, halt)))
    }
}
