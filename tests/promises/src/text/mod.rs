//! Bytes to text.

mod reference;

use encoding_rs::{Encoding, UTF_8};
use sdo_proto::Page;
use sdo_proto::http::Response;

use crate::Input;

const MARKUP: &[&str] = &[
    "<meta charset=koi8-r>",
    "<META http-equiv='Content-Type' content=\"text/html; charset=shift_jis\">",
    "<meta ",
    "<meta/",
    "<meta",
    "<a ",
    "</a",
    "<!--",
    "-->",
    "--",
    "<!",
    "<?",
    "</",
    "<",
    ">",
    ">",
    " ",
    "\t",
    "\x0c",
    "\x0b",
    "/",
    "=",
    "\"",
    "'",
    ";",
    "charset",
    "charset=",
    "content=",
    "http-equiv=content-type ",
    "http-equiv=refresh ",
    "gbk",
    "latin1",
    "utf-16",
    "x-user-defined",
    "iso-2022-kr",
    "iso-2022-jp",
    "utf-8",
];

/// A `Content-Type`, the label that it gives, and whether the body may be searched for another.
const TYPES: &[(&str, &str, bool)] = &[
    ("text/html", "", true),
    ("", "", true),
    ("Application/XHTML+xml ;q=1", "", true),
    ("text/html; charset=nonsense", "", true),
    ("text/html; charset=iso-2022-kr", "", true),
    ("text/html; charset='gbk'", "", true),
    ("text/html; xcharset=gbk", "", true),
    ("text/plain", "", false),
    ("application/ld+json", "", false),
    ("text/html;CHARSET=\"euc-kr\"; charset=gbk", "euc-kr", true),
    ("text/html; charset=\"big5", "big5", true),
    ("application/json; a=b; charset=iso-8859-1", "windows-1252", false),
    ("text/plain; charset=utf-16", "utf-16le", false),
];

/// Any bytes read as text, in the encoding that a browser would choose.
pub fn text(input: &mut Input<'_>) {
    let (content_type, label, is_html) = TYPES[input.number(0..=TYPES.len() * 2) % TYPES.len()];
    let bom: &[u8] = match input.one_in(8) {
        true => input.pick(&[&b"\xef\xbb\xbf"[..], b"\xff\xfe", b"\xfe\xff", b"\xef\xbb"]),
        false => b"",
    };
    let markup = input.soup(24, MARKUP);
    // Padding makes a tag end just inside or outside the 1,024 bytes that are searched.
    let tag_ends = (0..markup.len()).filter(|&at| markup[at] == b'>');
    let edge = input.one_in(3).then(|| tag_ends.take(input.number(1..=3)).last()).flatten();
    let padding = edge.map_or(0, |at| input.number(1022..=1024).saturating_sub(at + bom.len()));
    // The last bytes read differently in each encoding.
    let body = [bom, &b" ".repeat(padding), &markup, b"\xc3\xa9\x93\xfa\xa4\xa2\x1b$B"].concat();

    let from_markup = || reference::prescan(&body).filter(|_| is_html);
    let encoding = match Encoding::for_label(label.as_bytes()) {
        Some(encoding) => Some(encoding),
        None => from_markup().inspect(|_| input.reach("meta")),
    };
    input.reach(if encoding.is_some() { "declared" } else { "default" });
    let expected = encoding.unwrap_or(UTF_8).decode(&body).0;

    let mut reply = Response::builder().header("content-type", content_type);
    if input.one_in(8) {
        // Only the first line counts.
        reply = reply.header("content-type", "text/html; charset=utf-16be");
    }
    let page = Page::from(reply.body(body.clone()).expect("a legal head"));
    assert_eq!(page.text(), expected, "{content_type:?} {}", body.escape_ascii());

    // With any parameters at all, the body is read in some encoding, and ASCII's stays ASCII.
    let parameters = input.soup(8, &["; ", "charset", "=", "\"", " ", "gbk", "utf-8"]);
    let reply = Response::builder().header("content-type", [b"text/html", &*parameters].concat());
    if let Ok(reply) = reply.body(b"plain words".to_vec()) {
        let page = Page::from(reply);
        assert!(page.text() == "plain words" || page.text().chars().count() == 6, "{parameters:?}");
    }
}
