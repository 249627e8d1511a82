//! `sdo auth`.

use std::io::{self, BufRead, IsTerminal, Read};

use sdo_proto::Settings;
use sdo_proto::service::credential;

use crate::context::Global;
use crate::credentials::{filled, find_token};
use crate::failure::{FAILED, Failure, Outcome};
use crate::token_file::TokenFile;
use crate::{console, output};

/// Far more than any token, and little enough if the wrong file is piped in.
const LONGEST_LINE: u64 = 64 << 10;

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    /// Save a token, from --token, a hidden prompt or the first line of stdin
    Login {
        /// Catches a token given as an argument, which the parser's own error would print.
        #[arg(hide = true)]
        stray: Vec<String>,
    },
    /// Show where the token comes from, without showing it
    Status,
}

impl Command {
    pub(crate) fn run(self, global: &Global) -> Outcome {
        match self {
            Command::Login { stray } if stray.is_empty() => login(global),
            Command::Login { .. } => Err(Failure::mistake(
                "auth login takes no argument: type the token at its prompt, or pipe it in",
            )),
            Command::Status => {
                let found = find_token(global.token.as_deref())?;
                let source = found.map_or("none".to_owned(), |(_, source)| source.to_string());
                let file = TokenFile::locate();
                let path = file.map_or("none".to_owned(), |file| file.path.display().to_string());
                output::line(&format!("token source: {source}\nconfig file:  {path}"))
            }
        }
    }
}

fn login(global: &Global) -> Outcome {
    let no_home = || Failure::new(FAILED, "there is no config folder: set SDO_CONFIG_FILE");
    let file = TokenFile::locate().ok_or_else(no_home)?;
    let token = match global.token.as_deref().and_then(filled) {
        Some(token) => token,
        None => filled(&ask()?).ok_or_else(|| Failure::new(FAILED, "no token was given"))?,
    };
    console::hide(&token);
    credential(&Settings::new().token(&token), "SDO_TOKEN", |_| None)?;
    file.write(&token)?;
    output::line(&file.path.display().to_string())
}

fn ask() -> io::Result<String> {
    if io::stdin().is_terminal() {
        console::say("Scrape.do token (it stays hidden):");
        return rpassword::read_password();
    }
    let mut line = String::new();
    io::stdin().lock().take(LONGEST_LINE).read_line(&mut line)?;
    Ok(line)
}
