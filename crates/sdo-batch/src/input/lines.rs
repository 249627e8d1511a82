//! Bytes to numbered lines of text.

use std::io::{self, Read};

use encoding_rs::{Decoder, DecoderResult, Encoding};

use crate::{Error, Result};

/// The most bytes in one row.
pub(super) const LONGEST_ROW: usize = 4 << 20;

const CHUNK: u64 = 64 << 10;

/// Files that get passed by mistake, by how they start.
const NOT_TEXT: [(&[u8], &str); 3] = [
    (b"\xd0\xcf\x11\xe0", "an old (.xls) or a locked workbook; save it as .xlsx or CSV"),
    (b"\x1f\x8b", "compressed with gzip; unpack it first"),
    (b"SQLite format 3\0", "a database, not a list of URLs"),
];

#[derive(Debug, Clone)]
pub(super) struct Line {
    pub(super) number: u64,
    /// Ends in one `\n`, whatever the file had there.
    pub(super) text: String,
}

impl Line {
    /// Empty, or the fence of a Markdown block that the text was copied from.
    pub(super) fn is_blank(&self) -> bool {
        let text = trim(&self.text);
        let language = text.strip_prefix("```").unwrap_or("-");
        text.is_empty() || language.chars().all(char::is_alphabetic)
    }
}

pub(super) struct Lines<R> {
    reader: R,
    decoder: Decoder,
    text: String,
    /// Where in `text` the next line starts.
    start: usize,
    number: u64,
    after_cr: bool,
    source: Source,
}

#[derive(PartialEq)]
enum Source {
    Unread,
    Open,
    /// What follows `text` is not valid in the encoding.
    Malformed,
    Ended,
}

impl<R: Read> Lines<R> {
    /// A byte order mark overrides `encoding`.
    pub(super) fn new(reader: R, encoding: &'static Encoding) -> Self {
        Lines {
            reader,
            decoder: encoding.new_decoder(),
            text: String::new(),
            start: 0,
            number: 0,
            after_cr: false,
            source: Source::Unread,
        }
    }

    fn read_line(&mut self) -> Result<Option<Line>> {
        let number = self.number + 1;
        loop {
            let rest = &self.text[self.start..];
            if !rest.is_empty() && std::mem::take(&mut self.after_cr) && rest.starts_with('\n') {
                self.start += 1;
                continue;
            }
            let end = memchr::memchr3(b'\n', b'\r', 0, rest.as_bytes());
            let (line, ending) = rest.split_at(end.unwrap_or(rest.len()));
            if ending.starts_with('\0') {
                let cause = "a NUL character: the input is not text, or is UTF-16 and needs `encoding` utf-16le or utf-16be";
                return Err(Error::at_line(number, cause));
            }
            if line.len() > LONGEST_ROW {
                return Err(Error::at_line(number, "the line is longer than 4 MiB"));
            }
            match self.source {
                _ if end.is_some() => {}
                Source::Ended if line.is_empty() => return Ok(None),
                Source::Ended => {}
                Source::Malformed => {
                    let name = self.decoder.encoding().name();
                    let cause = format!(
                        "the text is not valid {name}; give the file's `encoding`, such as windows-1252 for Excel's plain CSV"
                    );
                    return Err(Error::at_line(number, cause));
                }
                Source::Unread | Source::Open => {
                    self.decode_more()?;
                    continue;
                }
            }
            let text = [line, "\n"].concat();
            self.after_cr = ending.starts_with('\r');
            self.start += text.len().min(rest.len());
            self.number = number;
            return Ok(Some(Line { number, text }));
        }
    }

    fn decode_more(&mut self) -> Result<()> {
        let mut bytes = Vec::with_capacity(CHUNK as usize);
        self.reader.by_ref().take(CHUNK).read_to_end(&mut bytes).map_err(unreadable)?;
        if self.source == Source::Unread
            && let Some((_, what)) = NOT_TEXT.iter().find(|(magic, _)| bytes.starts_with(magic))
        {
            return Err(Error::Input(format!("the input is {what}")));
        }
        self.text.drain(..std::mem::take(&mut self.start));
        let room = self.decoder.max_utf8_buffer_length_without_replacement(bytes.len());
        self.text.reserve(room.unwrap_or_default());
        let is_last = (bytes.len() as u64) < CHUNK;
        let (result, _) =
            self.decoder.decode_to_string_without_replacement(&bytes, &mut self.text, is_last);
        self.source = match result {
            DecoderResult::InputEmpty if is_last => Source::Ended,
            DecoderResult::InputEmpty => Source::Open,
            _ => Source::Malformed,
        };
        Ok(())
    }
}

impl<R: Read> Iterator for Lines<R> {
    type Item = Result<Line>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read_line().transpose()
    }
}

pub(super) fn unreadable(why: io::Error) -> Error {
    Error::Input(format!("the input cannot be read: {why}"))
}

/// Without the spaces around it, nor the invisible marks that pasting and joining files leave.
pub(super) fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| {
        c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\x1a')
    })
}
