//! Where the services' credentials come from.

use std::ffi::OsString;
use std::{env, fmt};

use crate::console;
use crate::failure::Outcome;
use crate::token_file::TokenFile;

pub(crate) const ZENROWS_KEY: &str = "ZENROWS_API_KEY";

/// Where the Scrape.do token was found.
pub(crate) enum Source {
    Flag,
    Variable,
    File(TokenFile),
}

/// Before the arguments are parsed, since a parser's error quotes them.
pub(crate) fn hide_all(arguments: &[OsString]) {
    let arguments: Vec<_> = arguments.iter().map(|argument| argument.to_string_lossy()).collect();
    for pair in arguments.windows(2) {
        let token =
            if pair[0] == "--token" { Some(&*pair[1]) } else { pair[1].strip_prefix("--token=") };
        token.into_iter().for_each(console::hide);
    }
    ["SDO_TOKEN", ZENROWS_KEY].into_iter().filter_map(variable).for_each(|it| console::hide(&it));
}

/// The Scrape.do token.
pub(crate) fn find_token(flag: Option<&str>) -> Outcome<Option<(String, Source)>> {
    if let Some(token) = flag.and_then(filled) {
        return Ok(Some((token, Source::Flag)));
    }
    if let Some(token) = variable("SDO_TOKEN") {
        return Ok(Some((token, Source::Variable)));
    }
    let Some(file) = TokenFile::locate() else { return Ok(None) };
    Ok(file.read()?.as_deref().and_then(filled).map(|token| (token, Source::File(file))))
}

pub(crate) fn variable(name: &str) -> Option<String> {
    filled(&env::var_os(name)?.to_string_lossy())
}

/// The text without the space or BOM around it, unless that leaves nothing.
pub(crate) fn filled(text: &str) -> Option<String> {
    Some(text.trim_start_matches('\u{feff}').trim().to_owned()).filter(|text| !text.is_empty())
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Source::Flag => f.write_str("--token flag"),
            Source::Variable => f.write_str("SDO_TOKEN environment variable"),
            Source::File(file) => write!(f, "config file {}", file.path.display()),
        }
    }
}
