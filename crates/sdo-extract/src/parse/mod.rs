//! From bytes to a tree.
//!
//! ```text
//! bytes -> gunzip -> decode -+-> html5gum's tokens -> html5ever's tree builder -> Sink -+-> Tree
//!                            '-> quick-xml's events ------------------------------------'
//! ```

mod builder;
mod horizon;
mod reader;
mod sink;
mod sniff;
mod tokens;
mod xml;

use std::borrow::Cow;
use std::io::Read;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use flate2::read::MultiGzDecoder;

use self::builder::{Options, Stop};
use self::sniff::{Format, MediaType};
use crate::select::Css;
use crate::tree::Tree;
use crate::{Error, Limit, Result};

/// How much of a page, from its first byte that is not ASCII, the encoding is guessed from.
const GUESSED_FROM: usize = 64 << 10;

pub(crate) struct Parsed {
    pub(crate) tree: Tree,
    pub(crate) encoding: &'static Encoding,
    /// The source, if it is text and not markup.
    pub(crate) plain: Option<String>,
    /// Why the tree holds only a part of the page.
    pub(crate) error: Option<Error>,
}

impl Parsed {
    fn empty(error: Option<Error>) -> Self {
        Parsed { tree: Tree::for_source(0), encoding: UTF_8, plain: None, error }
    }
}

/// Takes the encoding from a BOM, the content type, an XML declaration or a `<meta>`, in that
/// order, and otherwise guesses it. If only the first match of some selectors is `wanted`, the tree
/// may leave out what cannot change those.
pub(crate) fn bytes(body: &[u8], content_type: &str, wanted: Option<&[&Css]>) -> Parsed {
    let body = match unpacked(body) {
        Ok(body) => body,
        Err(error) => return Parsed::empty(Some(error)),
    };
    let media_type = MediaType::new(content_type);
    if media_type.is_binary() || body.starts_with(b"%PDF-") {
        return Parsed::empty(None);
    }
    let (from_bom, bom) = Encoding::for_bom(&body).unzip();
    let body = &body[bom.unwrap_or(0)..];
    let certain = from_bom.or(media_type.charset);
    let mut encoding =
        certain.or_else(|| sniff::declared_in_xml(body)).unwrap_or_else(|| guess(body));
    let mut is_tentative = certain.is_none();
    loop {
        let text = encoding.decode_without_bom_handling(body).0;
        match decoded(&text, &media_type, is_tentative.then_some(encoding), wanted) {
            Ok(parsed) => return Parsed { encoding, ..parsed },
            Err(declared) => (encoding, is_tentative) = (declared, false),
        }
    }
}

pub(crate) fn text(text: &str) -> Parsed {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    match Limit::Size.check(text.len()) {
        Ok(()) => {
            decoded(text, &MediaType::new(""), None, None).unwrap_or_else(|_| Parsed::empty(None))
        }
        Err(error) => Parsed::empty(Some(error)),
    }
}

/// Fails with the encoding to start again in, if a `<meta>` contradicts the tentative one.
fn decoded(
    text: &str,
    media_type: &MediaType,
    tentative: Option<&'static Encoding>,
    wanted: Option<&[&Css]>,
) -> Result<Parsed, &'static Encoding> {
    let format = sniff::format(text, media_type);
    let (tree, error) = match format {
        Format::Xml => xml::parse(text),
        _ => match tokens::parse(
            text,
            wanted,
            Options { tentative, is_xhtml: format == Format::Xhtml },
        ) {
            (_, Some(Stop::Encoding(declared))) => return Err(declared),
            (tree, Some(Stop::Failed(error))) => (tree, Some(error)),
            (tree, None | Some(Stop::Settled)) => (tree, None),
        },
    };
    let plain = (format == Format::Plain).then(|| text.to_owned());
    Ok(Parsed { tree, encoding: UTF_8, plain, error })
}

/// A `.xml.gz` file is gzip as content, which no HTTP stack undoes.
fn unpacked(body: &[u8]) -> Result<Cow<'_, [u8]>> {
    let mut body = Cow::Borrowed(body);
    if body.starts_with(b"\x1f\x8b\x08") {
        let mut plain = Vec::new();
        (MultiGzDecoder::new(&*body).take(Limit::Size.most() as u64 + 1).read_to_end(&mut plain))
            .map_err(|why| Error::Damaged(format!("the page is damaged gzip: {why}")))?;
        body = plain.into();
    }
    Limit::Size.check(body.len()).map(|()| body)
}

fn guess(body: &[u8]) -> &'static Encoding {
    if Encoding::utf8_valid_up_to(body) == body.len() {
        return UTF_8;
    }
    let end = body.len().min(Encoding::ascii_valid_up_to(body) + GUESSED_FROM);
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&body[..end], end == body.len());
    detector.guess(None, Utf8Detection::Allow)
}
