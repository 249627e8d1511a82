//! HTML's "prescan a byte stream to determine its encoding", step by step as the standard has it.
//!
//! `None` from a method means that the window ended.

use encoding_rs::{Encoding, REPLACEMENT, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252, X_USER_DEFINED};

const SPACE: &[u8] = b"\t\n\x0c\r ";

pub(super) fn prescan(body: &[u8]) -> Option<&'static Encoding> {
    let mut stream =
        Stream { bytes: body.iter().take(1024).map(u8::to_ascii_lowercase).collect(), at: 0 };
    loop {
        stream.byte()?;
        let is_letter =
            |offset| stream.bytes.get(stream.at + offset).is_some_and(u8::is_ascii_lowercase);
        if stream.sees(b"<!--") {
            stream.at += 2;
            while !stream.sees(b"-->") {
                stream.next()?;
            }
            stream.at += 2;
        } else if SPACE
            .iter()
            .chain(b"/")
            .any(|&next| stream.sees(&[b"<meta", &[next][..]].concat()))
        {
            stream.at += 5;
            match stream.meta()? {
                Some(found) if found == UTF_16BE || found == UTF_16LE => return Some(UTF_8),
                Some(found) if found == X_USER_DEFINED => return Some(WINDOWS_1252),
                // Ours: a label that would blank the whole page is no label.
                Some(found) if found != REPLACEMENT => return Some(found),
                _ => {}
            }
        } else if (stream.sees(b"<") && is_letter(1)) || (stream.sees(b"</") && is_letter(2)) {
            while !(SPACE.contains(&stream.byte()?) || stream.sees(b">")) {
                stream.at += 1;
            }
            while stream.attribute()?.is_some() {}
        } else if stream.sees(b"<!") || stream.sees(b"</") || stream.sees(b"<?") {
            while !stream.sees(b">") {
                stream.next()?;
            }
        }
        stream.at += 1;
    }
}

struct Stream {
    bytes: Vec<u8>,
    at: usize,
}

impl Stream {
    fn byte(&self) -> Option<u8> {
        self.bytes.get(self.at).copied()
    }

    fn next(&mut self) -> Option<u8> {
        self.byte().inspect(|_| self.at += 1)
    }

    fn sees(&self, word: &[u8]) -> bool {
        self.bytes[self.at..].starts_with(word)
    }

    fn skip(&mut self, set: &[u8]) -> Option<()> {
        while set.contains(&self.byte()?) {
            self.at += 1;
        }
        Some(())
    }

    fn meta(&mut self) -> Option<Option<&'static Encoding>> {
        let (mut seen, mut got_pragma, mut need_pragma, mut charset) = (vec![], false, false, None);
        while let Some([name, value]) = self.attribute()? {
            match name.as_slice() {
                _ if seen.contains(&name) => {}
                b"http-equiv" => got_pragma = value == b"content-type",
                b"content" if charset.is_none() => {
                    if let Some(found) = (Stream { bytes: value, at: 0 }).content() {
                        (charset, need_pragma) = (Some(Some(found)), true);
                    }
                }
                b"charset" => (charset, need_pragma) = (Some(Encoding::for_label(&value)), false),
                _ => {}
            }
            seen.push(name);
        }
        Some(charset.flatten().filter(|_| got_pragma || !need_pragma))
    }

    fn attribute(&mut self) -> Option<Option<[Vec<u8>; 2]>> {
        self.skip(b"\t\n\x0c\r /")?;
        if self.sees(b">") {
            return Some(None);
        }
        let (mut name, mut value) = (Vec::new(), Vec::new());
        loop {
            match self.byte()? {
                b'=' if !name.is_empty() => break,
                byte if SPACE.contains(&byte) => break,
                b'/' | b'>' => return Some(Some([name, value])),
                _ => name.push(self.next()?),
            }
        }
        self.skip(SPACE)?;
        if self.sees(b"=") {
            self.at += 1;
            self.skip(SPACE)?;
            value = self.value(b">", false)?;
        }
        Some(Some([name, value]))
    }

    /// A quoted value, or a bare one up to a space or one of `stops`.
    fn value(&mut self, stops: &[u8], may_end: bool) -> Option<Vec<u8>> {
        let mut value = Vec::new();
        if let quote @ (b'"' | b'\'') = self.byte()? {
            self.at += 1;
            while self.byte()? != quote {
                value.push(self.next()?);
            }
            self.at += 1;
            return Some(value);
        }
        while self.byte().is_some_and(|byte| !SPACE.contains(&byte) && !stops.contains(&byte)) {
            value.push(self.next()?);
        }
        (may_end || self.byte().is_some()).then_some(value)
    }

    /// "Extracting a character encoding from a meta element".
    fn content(&mut self) -> Option<&'static Encoding> {
        loop {
            while !self.sees(b"charset") {
                self.next()?;
            }
            self.at += 7;
            self.skip(SPACE)?;
            if self.sees(b"=") {
                self.at += 1;
                self.skip(SPACE)?;
                return Encoding::for_label(&self.value(b";", true)?);
            }
        }
    }
}
