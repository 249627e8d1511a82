//! What the commands' flags share, and their names in the library's messages.

use std::sync::OnceLock;

use clap::Arg;

/// The library's options whose flag or variable has another name.
const RENAMED: &[(&str, &str)] = &[
    ("super_proxy", "--super"),
    ("json", "--data-json"),
    ("extra_params", "--param"),
    ("state", "--status"),
    ("allow_insecure_http", "--insecure-http"),
    ("base_url", "the base URL"),
    ("async_base_url", "SDO_ASYNC_BASE_URL"),
];

/// Tells whether any command has a flag. Every command words its errors through this module, so the
/// grammar, which imports them all, is handed in and not imported.
static HAS_FLAG: OnceLock<fn(&str) -> bool> = OnceLock::new();

pub(crate) fn look_up_with(has_flag: fn(&str) -> bool) {
    HAS_FLAG.get_or_init(|| has_flag);
}

/// The flag that sets one of the library's options.
pub(crate) fn flag_for(option: &str) -> Option<String> {
    let renamed = RENAMED.iter().find(|(name, _)| *name == option);
    renamed.map(|(_, flag)| flag.to_string()).or_else(|| {
        let name = option.replace('_', "-");
        HAS_FLAG.get()?(&name).then(|| format!("--{name}"))
    })
}

/// A message of the library, which puts the names of its options in backticks, with their flags instead.
pub(crate) fn naming_flags(message: &str) -> String {
    let (mut text, mut rest) = (String::new(), message);
    while let Some((before, after)) = rest.split_once('`') {
        let named = after.split_once('`').and_then(|(name, rest)| Some((flag_for(name)?, rest)));
        let (flag, later) = named.unwrap_or(("`".to_owned(), after));
        text.extend([before, &flag]);
        rest = later;
    }
    text + rest
}

/// Changes each argument of `command` and of all its subcommands.
pub(crate) fn each_arg(command: clap::Command, change: fn(Arg) -> Arg) -> clap::Command {
    command.mut_args(change).mut_subcommands(|command| each_arg(command, change))
}

/// Splits `KEY=VALUE` at its first `=`.
pub(crate) fn key_and_value(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('=') {
        Some((key, value)) if !key.is_empty() => Ok((key.to_owned(), value.to_owned())),
        _ => Err("write it as KEY=VALUE"),
    }
}
