//! What sdo-extract skips for speed changes no result: its tree and its matches are those of
//! html5ever's own tokenizer and a plain DOM, and a parse that ends early gives the same fields.

use sdo_extract::{Document, Fields, Selector};

use crate::Input;

const MARKUP: &str = "<p>|</p>|<div>|<div class=price>|<div CLASS = 'a &#112;rice'>|</div>|</div>|\
    <span class=\"a\" class=price>|</span>|<p class=|price|\"|'|>|<h1>|</h1>|<H1 id=x>|<ul>|<li>|</li>|</ul>|<br>|</br>|\
    <a href=x>|<a href='/y?a=1&amp;b'>|</a>|<b>|<b class=a id=x>|<b id=x class=a>|</b>|<i>|</i>|\
    <font size=2>|<table>|<tr>|<td>|</td>|</table>|<input type=hidden>|<form>|</form>|<select>|\
    <option>|</select>|<template>|</template>|<noscript>|</noscript>|<script>|</script>|<style>|\
    </style x=y>|<title>|</title>|<textarea>|</textarea>|<pre>|<svg viewBox=1>|</svg>|<math>|\
    <annotation-xml encoding=text/html>|<foreignObject>|<use xlink:href=#a/>|<![CDATA[|]]>|<!--|-->|\
    <?php x?>|<!DOCTYPE html>|<html class=a>|<body class=price>|</body>|</head>|<frameset>|<image>|\
    <base href=/z/>|<link rel=canonical href=c>|<meta charset=koi8-r>|text|é| |\n|\r\n|&amp|&#0;|<|\
    <script type=application/ld+json>{\"@type\":\"Product\",\"offers\":{\"price\":\"1,5\"}}</script>|\
    <p itemscope itemtype=Product>|<i itemprop=price>2";

const SELECTORS: [&str; 16] = [
    "h1",
    "[class*=price]",
    "link[rel=canonical]",
    "#x",
    "p b.a",
    "body.price div",
    ".a span",
    "div > p, img",
    "li ~ li",
    "h1 ~ p ~ div b",
    "div + :not(p)",
    "li:nth-child(2)",
    "p:last-child",
    "div:has(b)",
    "form",
    "tbody td",
];

/// On a soup of tags.
pub fn extract(input: &mut Input<'_>) {
    let markup: Vec<_> = MARKUP.split('|').collect();
    // A few kinds of tag at a time meet each other more often.
    let few = [input.several(24, |input| input.pick(&markup)), vec!["</div>"]].concat();
    let page = input.text(120, &few);
    let (is_compared, has_match) = same_as_plain(&page);
    for (state, is_reached) in [("compared", is_compared), ("match", has_match)] {
        if is_reached {
            input.reach(state);
        }
    }
    // Whatever else is asked of the page ends in a record or an error.
    let all = Fields::new().product().and_then(Fields::article).unwrap();
    let all = all.select("all", "@markdown").and_then(|it| it.select("data", "@jsonld")).unwrap();
    let mut body = page.into_bytes();
    input.damage(&mut body);
    let content_type = input.pick(&[None, Some("application/xml"), Some("application/xhtml+xml")]);
    if let Ok(records) = all.read(&body, content_type, None) {
        serde_json::to_string(&records).expect("every value is JSON");
    }
}

/// Panics if `page` is read otherwise than by the plain parser. Tells whether it was HTML within
/// the limits, and whether any selector matched.
pub fn same_as_plain(page: &str) -> (bool, bool) {
    let page = page.trim_start_matches('\u{feff}');
    let (content_type, url) = (Some("text/html"), Some("https://shop.example/a/b"));
    let (ours, Ok(whole)) =
        (Document::parse(page), Document::new(page.as_bytes(), content_type, url))
    else {
        return (false, false);
    };
    for field in SELECTORS.into_iter().chain(["a@abs:href"]) {
        let fields = Fields::new().select("field", field).unwrap();
        assert_eq!(
            fields.read(page.as_bytes(), content_type, url),
            fields.records(&whole),
            "{field} in {page:?}"
        );
    }
    if ours.error().is_some() || ours.feed().is_some() || page.trim_start().starts_with("<?xml") {
        return (false, false);
    }
    let plain = dom_query::Document::from(page);
    let mut has_match = false;
    for css in ["html"].into_iter().chain(SELECTORS) {
        let selector: Selector = css.parse().unwrap();
        let found: Vec<_> = ours.select(&selector).map(|it| comparable(&it.html())).collect();
        let expected = plain.select(css);
        let expected: Vec<_> = expected.nodes().iter().map(|it| comparable(&it.html())).collect();
        assert_eq!(found, expected, "{css} in {page:?}");
        has_match |= css != "html" && !found.is_empty();
    }
    (true, has_match)
}

/// Without `<?php …>`, which the two tokenizers make into comments that differ in their ends.
fn comparable(html: &str) -> String {
    let mut parts = html.split("<!--?");
    let first = parts.next().into_iter();
    first.chain(parts.map(|part| part.split_once("-->").unwrap_or_default().1)).collect()
}
