//! stdout and output files. They get bodies and JSON, unchanged but for a masked credential.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use sdo_host::StagedFile;
use sdo_proto::Json;
use serde::Serialize;

use crate::console;
use crate::failure::{FAILED, Failure, Outcome};

pub(crate) fn line(text: &str) -> Outcome {
    print(format!("{text}\n").as_bytes())
}

/// With sorted keys, an indent of two spaces and exact integers.
pub(crate) fn json(value: &impl Serialize) -> Outcome {
    json_text(&Json::new(value).pretty()?)
}

pub(crate) fn json_line(value: &impl Serialize) -> Outcome {
    json_text(Json::new(value).text()?)
}

/// JSON leaves the C1 controls unescaped, and some terminals obey them.
pub(crate) fn json_text(text: &str) -> Outcome {
    if io::stdout().is_terminal() { line(&inert(text)) } else { line(text) }
}

/// With each control character that a terminal could obey written as JSON writes it.
pub(crate) fn inert(text: &str) -> String {
    let is_active = |c: char| c.is_control() && !matches!(c, '\n' | '\t');
    let shown = |c| if is_active(c) { format!("\\u{:04x}", u32::from(c)) } else { String::from(c) };
    text.chars().map(shown).collect()
}

pub(crate) fn body(bytes: &[u8], raw: bool) -> Outcome {
    if !raw && io::stdout().is_terminal() && bytes.iter().any(|byte| matches!(byte, 0 | 0x1b)) {
        let reason = "the body could act on the terminal: redirect it, or add --raw";
        return Err(Failure::new(FAILED, reason));
    }
    print(bytes)
}

/// Fails now if [`file`] would, and leaves nothing behind if the program is then interrupted.
pub(crate) fn check_writable(path: &Path) -> Outcome {
    Ok(StagedFile::create(path).map(drop)?)
}

pub(crate) fn file(path: &Path, bytes: &[u8]) -> Outcome {
    let mut file = StagedFile::create(path)?;
    file.write_all(&console::mask(bytes))?;
    Ok(file.commit()?)
}

/// After a failure to hand a paid body on, saves it where the user can get it.
pub(crate) fn rescue(failure: Failure, bytes: &[u8]) -> Failure {
    if failure.is_silent() {
        return failure;
    }
    let save = || -> io::Result<_> {
        let mut file = tempfile::Builder::new().prefix("sdo-page-").tempfile()?;
        file.write_all(&console::mask(bytes))?;
        Ok(file.keep()?.1)
    };
    match save() {
        Ok(path) => failure.with_note(format_args!("the reply is saved in {}", path.display())),
        Err(error) => failure.with_note(format_args!("the reply could not be saved: {error}")),
    }
}

fn print(bytes: &[u8]) -> Outcome {
    let mut stdout = io::stdout().lock();
    stdout.write_all(&console::mask(bytes))?;
    Ok(stdout.flush()?)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_page_cannot_act_on_the_terminal() {
        assert_eq!(super::inert("é\x1b[2J\u{9b}\r\t\n"), "é\\u001b[2J\\u009b\\u000d\t\n");
    }
}
