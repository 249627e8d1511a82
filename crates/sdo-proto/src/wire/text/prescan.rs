//! The HTML standard's search for a `<meta>` that names the encoding.

use encoding_rs::{Encoding, WINDOWS_1252, X_USER_DEFINED};
use memchr::memmem;

const WINDOW: usize = 1024;

pub(super) fn encoding(body: &[u8]) -> Option<&'static Encoding> {
    let window = body[..body.len().min(WINDOW)].to_ascii_lowercase();
    let found = Scanner(&window).scan()?;
    // Markup that could be read as ASCII is not UTF-16, whatever it says.
    Some(if found == X_USER_DEFINED { WINDOWS_1252 } else { found.output_encoding() })
}

/// What is left of the window. Each method gives `None` when it runs into the end.
struct Scanner<'a>(&'a [u8]);

impl<'a> Scanner<'a> {
    fn scan(&mut self) -> Option<&'static Encoding> {
        loop {
            self.until(|byte| byte == b'<')?;
            match self.0 {
                [_, b'!', b'-', b'-', ..] => self.skip(2 + memmem::find(&self.0[2..], b"-->")? + 3),
                [_, b'm', b'e', b't', b'a', next, ..]
                    if next.is_ascii_whitespace() || *next == b'/' =>
                {
                    self.skip(5);
                    if let Some(encoding) = self.meta()? {
                        return Some(encoding);
                    }
                }
                [_, b'a'..=b'z', ..] | [_, b'/', b'a'..=b'z', ..] => {
                    self.until(|byte| byte.is_ascii_whitespace() || byte == b'>')?;
                    while self.attribute()?.is_some() {}
                }
                [_, b'!' | b'/' | b'?', ..] => drop(self.until(|byte| byte == b'>')?),
                _ => self.skip(1),
            }
        }
    }

    /// Reads a `<meta>` to its end, and gives the encoding that it declares, if any.
    fn meta(&mut self) -> Option<Option<&'static Encoding>> {
        let (mut charset, mut content, mut http_equiv) = (None, None, None);
        while let Some((name, value)) = self.attribute()? {
            // Of a repeated attribute, the first counts.
            match name {
                b"charset" => charset = charset.or(Some(value)),
                b"content" => content = content.or(Some(value)),
                b"http-equiv" => http_equiv = http_equiv.or(Some(value)),
                _ => {}
            }
        }
        let pragma =
            || content.filter(|_| http_equiv == Some(b"content-type")).and_then(label_in_content);
        Some(charset.or_else(pragma).and_then(Encoding::for_label_no_replacement))
    }

    /// The next attribute's name and value, or `Some(None)` at the end of the tag.
    fn attribute(&mut self) -> Option<Option<(&'a [u8], &'a [u8])>> {
        self.until(|byte| !byte.is_ascii_whitespace() && byte != b'/')?;
        if self.0.starts_with(b">") {
            return Some(None);
        }
        // A name may begin with `=`.
        let start = self.0;
        self.skip(1);
        let length =
            1 + self.until(|byte| byte.is_ascii_whitespace() || b"=/>".contains(&byte))?.len();
        let name = &start[..length];
        if !self.equals_sign()? {
            return Some(Some((name, b"")));
        }
        let value = self
            .quoted()
            .unwrap_or_else(|| self.until(|byte| byte.is_ascii_whitespace() || byte == b'>'))?;
        Some(Some((name, value)))
    }

    /// Steps over an `=` and the space around it, if one comes next.
    fn equals_sign(&mut self) -> Option<bool> {
        self.until(|byte| !byte.is_ascii_whitespace())?;
        let Some(rest) = self.0.strip_prefix(b"=") else { return Some(false) };
        self.0 = rest.trim_ascii_start();
        Some(true)
    }

    /// If a quote comes next: what it encloses, provided that it is closed.
    fn quoted(&mut self) -> Option<Option<&'a [u8]>> {
        let &quote = self.0.first().filter(|byte| b"\"'".contains(byte))?;
        self.skip(1);
        Some(self.until(|byte| byte == quote).inspect(|_| self.skip(1)))
    }

    fn until(&mut self, stops: impl Fn(u8) -> bool) -> Option<&'a [u8]> {
        let (passed, rest) = self.0.split_at(self.0.iter().position(|&byte| stops(byte))?);
        self.0 = rest;
        Some(passed)
    }

    fn skip(&mut self, count: usize) {
        self.0 = self.0.get(count..).unwrap_or_default();
    }
}

/// The label after `charset=` in a `content` attribute.
fn label_in_content(content: &[u8]) -> Option<&[u8]> {
    let mut rest = Scanner(content);
    loop {
        rest.skip(memmem::find(rest.0, b"charset")? + b"charset".len());
        if rest.equals_sign()? {
            let bare = rest.0.split(|&byte| byte.is_ascii_whitespace() || byte == b';').next();
            return rest.quoted().unwrap_or(bare);
        }
    }
}
