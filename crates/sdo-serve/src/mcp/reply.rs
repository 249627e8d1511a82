//! What a tool has to say, with our own words kept apart from outside text.

use std::fmt::Display;

use sdo_proto::{Billing, Error, ErrorKind};

/// The most outside text in one result, in bytes.
const LONGEST_PART: usize = 128 << 10;

const ABOUT_CAP: &str = "this is sdo's own cap, and not the account's balance. Only the user can \
raise it, with --max-credits. Stored pages can still be read";

#[derive(Default)]
pub(super) struct Reply {
    /// Names and values that neither a site nor a service has worded.
    pub(super) facts: Vec<(&'static str, String)>,
    pub(super) outside: Option<String>,
    /// Where in `outside` to begin.
    pub(super) offset: usize,
    /// A media type and the picture.
    pub(super) image: Option<(&'static str, Vec<u8>)>,
    pub(super) is_error: bool,
}

impl Reply {
    pub(super) fn of_error(error: &Error) -> Self {
        let reply = Reply { is_error: true, ..Reply::default() };
        let reply = match error.kind() {
            ErrorKind::Budget => reply.fact("error", error).fact("note", ABOUT_CAP),
            // Any other may quote a site or a service.
            _ => reply.fact("error", "the call failed").quoting(error.to_string()),
        };
        reply.billed("cost", error.detail().copied().unwrap_or(error.billing()))
    }

    pub(super) fn fact(mut self, name: &'static str, value: impl Display) -> Self {
        self.facts.push((name, value.to_string()));
        self
    }

    pub(super) fn billed(self, name: &'static str, billing: Billing) -> Self {
        match billing {
            Billing::No => self.fact(name, 0),
            Billing::Yes(credits @ 1..) => self.fact(name, credits),
            _ => self.fact(name, "not known, so it counts at its estimate"),
        }
    }

    pub(super) fn quoting(self, text: String) -> Self {
        Reply { outside: Some(text), ..self }
    }

    pub(super) fn starting_at(self, offset: Option<usize>) -> Self {
        Reply { offset: offset.unwrap_or(0), ..self }
    }
}

/// The part of `text` from `offset` on, between lines that its author cannot forge, and where to
/// go on. It is an error if `offset` is past the end.
pub(super) fn fenced(text: &str, offset: usize, nonce: u128) -> Result<String, String> {
    let total = text.len();
    if offset > total {
        return Err(format!("`offset` is {offset}, but the text has only {total} bytes"));
    }
    let boundary = |at: usize| (0..=at).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0);
    let start = boundary(offset);
    let end = boundary(total.min(start + LONGEST_PART));
    let notice = match (start, end < total) {
        (0, false) => String::new(),
        (_, false) => format!("\nBytes {start} to {end} of {total}. This is the end."),
        (_, true) => format!(
            "\nBytes {start} to {end} of {total}. To read on for free, call again with \
             \"offset\": {end}."
        ),
    };
    let part = &text[start..end];
    Ok(format!("BEGIN UNTRUSTED {nonce:032x}\n{part}\nEND UNTRUSTED {nonce:032x}{notice}"))
}
