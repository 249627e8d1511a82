//! stderr, on which nothing shows a credential or acts on the terminal.

use std::borrow::Cow;
use std::fmt::{Display, Write as _};
use std::io::{self, Write};
use std::sync::{PoisonError, RwLock};

use sdo_proto::Secret;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// Every credential that the process has seen, of any service, in use or not.
static SECRETS: RwLock<Vec<Secret>> = RwLock::new(Vec::new());

pub(crate) fn hide(credential: &str) {
    SECRETS.write().unwrap_or_else(PoisonError::into_inner).push(Secret::new(credential.trim()));
}

/// The arguments that look like a credential, and may be one that was given by mistake.
static SUSPECTS: RwLock<Vec<String>> = RwLock::new(Vec::new());

/// Keeps `argument` out of stderr. It stays on stdout, since it may as well be an id that a page holds.
pub(crate) fn never_quote(argument: &str) {
    SUSPECTS.write().unwrap_or_else(PoisonError::into_inner).push(argument.to_owned());
}

/// `bytes` with each known credential as `***`.
pub(crate) fn mask(bytes: &[u8]) -> Cow<'_, [u8]> {
    let mut bytes = Cow::Borrowed(bytes);
    for secret in SECRETS.read().unwrap_or_else(PoisonError::into_inner).iter() {
        if let Cow::Owned(masked) = secret.mask_bytes(&bytes) {
            bytes = masked.into();
        }
    }
    bytes
}

/// Prints a line. If stderr is gone, there is nobody to tell.
pub(crate) fn say(text: impl Display) {
    let _ = io::stderr().write_all((printable(&text.to_string()) + "\n").as_bytes());
}

/// Prints each attempt and pause.
pub(crate) fn show_events() {
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(|| Events)
        .with_timer(tracing_subscriber::fmt::time::uptime())
        .with_ansi(false)
        .with_level(false)
        .with_target(false);
    tracing_subscriber::registry()
        .with(lines)
        .with(Targets::new().with_target("sdo", Level::DEBUG))
        .init();
}

/// Gets each event in one write.
struct Events;

impl Write for Events {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        say(String::from_utf8_lossy(event).trim());
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn printable(text: &str) -> String {
    let suspects = SUSPECTS.read().unwrap_or_else(PoisonError::into_inner);
    let text = suspects.iter().fold(text.to_owned(), |text, suspect| text.replace(suspect, "***"));
    let mut shown = String::with_capacity(text.len());
    for c in sdo_proto::redact(&String::from_utf8_lossy(&mask(text.as_bytes()))).chars() {
        let _ = match c {
            '\u{80}'..='\u{9f}' => write!(shown, "\\u{:04x}", u32::from(c)),
            _ if c.is_control() && !matches!(c, '\n' | '\t') => {
                write!(shown, "\\x{:02x}", u32::from(c))
            }
            _ => shown.write_char(c),
        };
    }
    shown
}
