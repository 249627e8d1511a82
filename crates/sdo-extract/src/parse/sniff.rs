//! What a page is, by its label and its first bytes.

use encoding_rs::Encoding;
use quick_xml::Reader;
use quick_xml::events::Event;

use crate::feed::FeedKind;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    Html,
    /// Parsed as HTML, but any tag may close itself.
    Xhtml,
    Xml,
    /// Parsed as HTML too, which puts the text in the `<body>`.
    Plain,
}

pub(super) struct MediaType {
    essence: String,
    pub(super) charset: Option<&'static Encoding>,
}

impl MediaType {
    pub(super) fn new(content_type: &str) -> Self {
        let mut parts = content_type.split(';');
        let essence = parts.next().unwrap_or_default().trim().to_ascii_lowercase();
        let charset = parts
            .filter_map(|parameter| parameter.split_once('='))
            .find(|(name, _)| name.trim().eq_ignore_ascii_case("charset"))
            .map(|(_, label)| label.trim().trim_matches('"').as_bytes())
            .and_then(Encoding::for_label_no_replacement);
        MediaType { essence, charset }
    }

    pub(super) fn is_binary(&self) -> bool {
        let kinds = ["image/", "audio/", "video/", "font/", "application/pdf", "application/zip"];
        !self.is_xml() && kinds.iter().any(|kind| self.essence.starts_with(kind))
    }

    fn is_xml(&self) -> bool {
        self.essence.ends_with("/xml") || self.essence.ends_with("+xml")
    }
}

/// Servers label feeds as HTML and HTML as XML, so a root element that is known has the last word.
pub(super) fn format(text: &str, media_type: &MediaType) -> Format {
    let text = text.trim_start();
    let is_labelled_html = media_type.essence == "text/html";
    if media_type.essence == "text/markdown" {
        return Format::Plain;
    }
    if !text.starts_with('<') {
        let is_text = media_type.essence == "text/plain" || !text.contains('<');
        return if is_text { Format::Plain } else { Format::Html };
    }
    match root_name(text) {
        Some(root) if FeedKind::of_root(&root).is_some() => Format::Xml,
        Some(root) if root.eq_ignore_ascii_case("html") && media_type.is_xml() => Format::Xhtml,
        Some(root) if root.eq_ignore_ascii_case("html") => Format::Html,
        _ if media_type.is_xml() || (text.starts_with("<?xml") && !is_labelled_html) => Format::Xml,
        _ => Format::Html,
    }
}

fn root_name(text: &str) -> Option<String> {
    let mut reader = Reader::from_str(text);
    loop {
        match reader.read_event().ok()? {
            Event::Start(tag) | Event::Empty(tag) => return Some(tag.name().0.to_owned()),
            Event::DocType(name) if name.to_ascii_lowercase().starts_with("html") => {
                return Some("html".into());
            }
            Event::Eof => return None,
            _ => {}
        }
    }
}

pub(super) fn declared_in_xml(body: &[u8]) -> Option<&'static Encoding> {
    let body = Some(body.trim_ascii_start()).filter(|body| body.starts_with(b"<?xml"))?;
    let declaration = str::from_utf8(&body[..=memchr::memchr(b'>', body)?]).ok()?;
    let Event::Decl(declaration) = Reader::from_str(declaration).read_event().ok()? else {
        return None;
    };
    let label = declaration.encoding()?.ok()?;
    // What could be read as ASCII is not UTF-16, whatever it says.
    Encoding::for_label_no_replacement(label.as_bytes()).map(Encoding::output_encoding)
}
