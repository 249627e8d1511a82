//! Where the services' credentials come from.

use std::ffi::OsString;
use std::path::Path;
use std::{env, fmt};

use crate::console;
use crate::failure::Outcome;
use crate::token_file::TokenFile;

pub(crate) const ZENROWS_KEY: &str = "ZENROWS_API_KEY";
pub(crate) const SERVE_KEY: &str = "SDO_SERVE_KEY";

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
    ["SDO_TOKEN", ZENROWS_KEY, SERVE_KEY]
        .into_iter()
        .filter_map(variable)
        .for_each(|it| console::hide(&it));
    // Reading the saved token hides it. A fault in its file is reported by the command that needs it.
    let _ = TokenFile::locate().map(|file| file.read());
    for argument in arguments.iter().skip(1) {
        let value = argument.rsplit('=').next().unwrap_or_default();
        if looks_like_credential(value) && !Path::new(value).exists() {
            console::never_quote(value);
        }
    }
}

/// One long word with a stretch that no person made up. A UUID is taken for a job's id.
fn looks_like_credential(text: &str) -> bool {
    let is_random = |part: &str| {
        part.len() >= 24 || (part.len() >= 10 && part.contains(|c: char| c.is_ascii_digit()))
    };
    let is_uuid = text.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
    text.len() >= 16
        && text.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'))
        && text.split(['_', '-']).any(is_random)
        && !is_uuid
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
