//! Verdicts.

use sdo_proto::http::Response;
use sdo_proto::{Page, Verdict};
use serde_json::json;

use crate::Input;

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "<", ">", "</", "/>", "=", "\"", "'", " ", "&", "&#", "&#x", ";", "é", "İ", "<!--", "-->", "<div ", "<div>",
    "</div>", "id=root", "<div id=app>", "<script>", "<script>a</script>", "</script>", "<title>", "</title>",
    "<h1>", "</h1>", "<noscript>", "</noscript>", "<svg>", "</svg>", "<form>", "<input ", "class=g-recaptcha",
    "<script>gokuProps</script>", "<div id=px-captcha>", "Just a moment", "19.99", "\"@type\"",
    "<script type=application/ld+json>", "<script id=__NEXT_DATA__>",
];

/// Any bytes get a verdict, and the same one inside an envelope. A page that opens with plenty of
/// text is good whatever follows, and so is any 404.
pub fn verdict(input: &mut Input<'_>) {
    let page = |status: u16, kind: &str, body: Vec<u8>| {
        let reply = Response::builder().status(status).header("content-type", kind).body(body);
        Page::stored("scrapedo", reply.expect("a sound head"), None)
    };
    let html = [b"<html>", &input.soup(12, PIECES)[..]].concat();
    let verdict = page(200, "text/html", html.clone()).verdict();
    input.reach(match verdict {
        Verdict::Good => "good",
        Verdict::Shell => "shell",
        _ => "challenge",
    });

    if let Ok(text) = str::from_utf8(&html) {
        let envelope = json!({"statusCode": 200, "content": text}).to_string();
        assert_eq!(page(200, "application/json", envelope.into()).verdict(), verdict, "{text}");
    }
    assert!(page(404, "text/html", html.clone()).verdict_expecting(Some("h1")).is_good());
    assert!(!page(200, "text/html", html.clone()).verdict_expecting(Some("h1")).is_good());
    let article = ["<p>Some words of an article.</p>".repeat(50).into_bytes(), html].concat();
    assert!(page(200, "text/html", article).verdict().is_good());
}
