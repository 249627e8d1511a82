//! `sdo export`.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use sdo_batch::Export;

use crate::console;
use crate::failure::Outcome;
use crate::output::inert;
use crate::select::{Select, warn_of_nulls};

#[derive(Debug, clap::Args)]
pub(crate) struct Command {
    /// The file that sdo batch, crawl or serve wrote
    #[arg(value_name = "RUN.db")]
    store: PathBuf,
    #[command(flatten)]
    select: Select,
    /// JSON Lines, or a table for a spreadsheet
    #[arg(long, value_name = "FORMAT", default_value = "jsonl")]
    format: Format,
    /// Add the stored pages that the input no longer lists
    #[arg(long)]
    all: bool,
    /// Print only the rows whose fields, or with none their bodies, differ from their previous good page
    #[arg(long, conflicts_with = "history")]
    changed: bool,
    /// Print every attempt in place of the rows
    #[arg(long)]
    history: bool,
    /// Also write each page's body into this folder
    #[arg(long, value_name = "DIR")]
    pages: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum Format {
    #[value(alias = "json")]
    Jsonl,
    Csv,
}

impl Command {
    pub(super) fn run(self) -> Outcome {
        let mut export = Export::open(&self.store)?.all(self.all).fields(self.select.fields);
        if self.changed {
            export = export.changed();
        } else if self.history {
            export = export.history();
        }
        if let Some(folder) = self.pages {
            export = export.pages_to(folder);
        }
        if export.is_sandbox() {
            console::say("sandbox: the latest run's pages and credits are made up");
        }
        let stdout = Stdout { line: Vec::new(), is_terminal: io::stdout().is_terminal() };
        let format = match self.format {
            Format::Jsonl => sdo_batch::Format::JsonLines,
            Format::Csv => sdo_batch::Format::Csv,
        };
        let gaps = export.write(format, stdout)?;
        warn_of_nulls(&gaps.coverage, "every page");
        if self.changed {
            console::say(format_args!(
                "changed: {}; a row with no earlier good page, or whose last fetch failed, is left out",
                super::account::count(gaps.rows, "row")
            ));
        }
        if gaps.unreadable > 0 {
            let count = gaps.unreadable;
            console::say(format_args!(
                "sdo: no fields for {count} of the rows: their error says why"
            ));
        }
        Ok(())
    }
}

/// Passes whole lines on, so that no credential or character is cut in two before it is looked at.
struct Stdout {
    line: Vec<u8>,
    is_terminal: bool,
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let end = bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1);
        if end > 0 {
            self.line.extend_from_slice(&bytes[..end]);
            self.flush()?;
        }
        self.line.extend_from_slice(&bytes[end..]);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let (masked, mut stdout) = (console::mask(&self.line), io::stdout().lock());
        match self.is_terminal {
            true => stdout.write_all(inert(&String::from_utf8_lossy(&masked)).as_bytes())?,
            false => stdout.write_all(&masked)?,
        }
        self.line.clear();
        stdout.flush()
    }
}
