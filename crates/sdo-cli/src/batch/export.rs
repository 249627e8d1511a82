//! `sdo export`.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use sdo_batch::Export;

use crate::args::key_and_value;
use crate::console;
use crate::failure::Outcome;

#[derive(Debug, clap::Args)]
pub(crate) struct Command {
    /// The file that sdo batch wrote
    #[arg(value_name = "RUN.db")]
    store: PathBuf,
    /// A field: the text of the first match, or with CSS@attr its attribute; repeat for more
    #[arg(long, value_name = "NAME=CSS", value_parser = key_and_value)]
    select: Vec<(String, String)>,
    /// JSON Lines, or a table for a spreadsheet
    #[arg(long, value_name = "FORMAT", default_value = "jsonl")]
    format: Format,
    /// Add the stored pages that the input no longer lists
    #[arg(long)]
    all: bool,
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
        let mut export = Export::open(&self.store)?.all(self.all);
        for (name, css) in &self.select {
            export = export.select(name.trim(), css)?;
        }
        if let Some(folder) = self.pages {
            export = export.pages_to(folder);
        }
        if export.is_sandbox() {
            console::say("sandbox: the latest run's pages and credits are made up");
        }
        let stdout = Stdout { line: Vec::new(), is_terminal: io::stdout().is_terminal() };
        Ok(match self.format {
            Format::Jsonl => export.write_json_lines(stdout),
            Format::Csv => export.write_csv(stdout),
        }?)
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

/// With each control character that a terminal could obey written as JSON writes it.
fn inert(text: &str) -> String {
    let is_active = |c: char| c.is_control() && !matches!(c, '\n' | '\t');
    let shown = |c| if is_active(c) { format!("\\u{:04x}", u32::from(c)) } else { String::from(c) };
    text.chars().map(shown).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_page_cannot_act_on_the_terminal() {
        assert_eq!(super::inert("é\x1b[2J\u{9b}\r\t\n"), "é\\u001b[2J\\u009b\\u000d\t\n");
    }
}
