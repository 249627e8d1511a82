//! `sdo completion`.

use clap::builder::Resettable;
use clap_complete::Shell;

use crate::failure::Outcome;
use crate::flags::each_arg;
use crate::output;

#[derive(Debug, clap::Args)]
#[command(after_help = "For the current bash:  source <(sdo completion bash)")]
pub(crate) struct Command {
    /// The shell
    shell: Shell,
    /// Leave out the explanations of commands and flags
    #[arg(long)]
    no_descriptions: bool,
}

impl Command {
    pub(crate) fn run(self, mut root: clap::Command) -> Outcome {
        if self.no_descriptions {
            root = without_about(each_arg(root, |arg| arg.help(Resettable::Reset)));
        }
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut root, "sdo", &mut script);
        output::line(String::from_utf8_lossy(&script).trim_end())
    }
}

fn without_about(command: clap::Command) -> clap::Command {
    command.about(Resettable::Reset).mut_subcommands(without_about)
}
