//! Text, selectors, encodings and sets of fields.

use sdo_extract::{Document, Field, Fields};
use serde_json::json;

use crate::{page, value};

fn check(cases: &[(&str, &str, &str)]) {
    for (body, field, expected) in cases {
        assert_eq!(value(&page(body), field).as_deref(), Some(*expected), "{field} in {body}");
    }
}

#[test]
fn text_is_what_a_reader_sees() {
    check(&[
        ("<ul><li>Pack of 2</li><li>5 litres</li></ul>", "ul", "Pack of 2\n5 litres"),
        ("<p>a<p>b<br>c", "body", "a\n\nb\nc"),
        ("<table><tr><td>a <td><td> b<tr><th>c</table>", "table", "a\t\tb\nc"),
        ("<h1>\n Cop<b>per</b>\r\n  kettle&nbsp;</h1>", "h1", "Copper kettle"),
        ("<h1><style>a{}</style>A<script>b()</script><svg><title>c</title></svg>", "h1", "A"),
        ("<div>a<i hidden>b</i><iframe>c</iframe><template>d</template></div>", "div", "a"),
        ("<i hidden>b</i>", "i", "b"),
        ("<pre>\na\n  b</pre>", "pre", "a\n  b"),
        ("<script>\nif (a<b)\n  c()</script>", "script", "if (a<b)\n  c()"),
        ("<title>a &amp;\n b</title>", "title", "a & b"),
        ("<noscript><b>a</b></noscript><template><b>b</b></template>", "b", "a"),
    ]);
}

#[test]
fn selectors_and_attributes() {
    let list = "<dl><dt>Net\n weight<dd>1 kg<dt>Size&nbsp;(cm)<dd>20</dl>";
    check(&[
        (list, "dt:contains('Net weight') + dd", "1 kg"),
        (list, "dt:contains(Size (cm)) ~ dd", "20"),
        ("<a href='mailto:a@b'>x</a>", "[href^='mailto:a@b']", "x"),
        ("<a title='a ~ b, c'>x</a>", "p, a[title='a ~ b, c']", "x"),
        ("<svg viewBox=1><use xlink:href=#a />", "svg[viewBox] use@xlink:href", "#a"),
        ("<base href=/en/><a href=' b'>", "a@abs:href", "https://shop.example/en/b"),
    ]);
    for wrong in ["", "a ~", "a,", "a::text", ":is(a!)", "@href", "a@abs:", "//a"] {
        assert!(wrong.parse::<Field>().is_err(), "{wrong}");
    }
}

#[test]
fn xml_keeps_its_names_and_forgives_slips() {
    let feed = "<rss><channel><atom:link href='/self'/><link>/home?a=1&b=2</link><item>\
        <title><![CDATA[a < b]]>&nbsp;&#233;</title><pubDate>now</pubDate><br>\
        <dc:creator>Ann</dc:creator></item></channel></rss>";
    check(&[
        (feed, "channel > link", "/home?a=1&b=2"),
        (feed, "item", "a < b\u{a0}é\nnow\nAnn"),
        (feed, "pubDate", "now"),
        (feed, "creator", "Ann"),
        (feed, "dc|creator", "Ann"),
        (feed, "atom\\:link@abs:href", "https://shop.example/self"),
    ]);
    let xhtml = b"<html><head><script src='a'/></head><body><h1>A</h1></body></html>";
    let xhtml = Document::new(xhtml, Some("application/xhtml+xml"), None).unwrap();
    assert_eq!(value(&xhtml, "h1").unwrap(), "A");
}

#[test]
fn the_encoding_is_the_one_that_a_browser_takes() {
    let late = [&b"<style>"[..], &[b' '; 2000], b"</style><meta charset=koi8-r><h1>\xe9"].concat();
    let cases: [(&[u8], &str, &str); 6] = [
        (&late, "text/html", "И"),
        (&late, "text/html; Charset=\"latin1\"", "é"),
        (b"\xef\xbb\xbf<h1>\xc3\xa9", "text/html; charset=koi8-r", "é"),
        (b"<?xml version='1.0' encoding='koi8-r'?><h1>\xe9</h1>", "text/xml", "И"),
        (b"<meta charset=utf-16><h1>\xc3\xa9", "", "é"),
        (b"<h1>\xdd\xeb\xe5\xea\xf2\xf0\xe8\xf7\xe5\xf1\xea\xe8\xe9", "", "Электрический"),
    ];
    for (body, content_type, expected) in cases {
        let document = Document::new(body, Some(content_type), None).unwrap();
        assert_eq!(value(&document, "h1").unwrap(), expected);
    }
}

#[test]
fn records_have_fallbacks_lists_and_a_scope() {
    let fields = || -> sdo_extract::Result<_> {
        let fields = Fields::new().each("dt")?.select("name", "b")?.select("name", ":scope")?;
        fields.select("value", ":scope + dd")?.select_all("tags", "> i")
    };
    let records = |body| json!(fields().unwrap().records(&page(body)).unwrap());
    assert_eq!(
        records("<dt><b></b>A<dt><b>B</b><i>x</i><i>y</i><dd><b>2</b>"),
        json!([{"name": "A", "value": null, "tags": []}, {"name": "B", "value": "2", "tags": ["x", "y"]}])
    );
    assert_eq!(records("<b>None</b>"), json!([{"name": null, "value": null, "tags": []}]));
}

#[test]
fn a_placeholder_is_no_value() {
    let has = |body| "b".parse::<Field>().unwrap().is_in(&page(body)).unwrap();
    assert_eq!([has("<p>1"), has("<b> </b>"), has("<b></b><b>1</b>")], [false, false, true]);
}

#[test]
fn what_comes_late_can_still_change_a_first_match() {
    let filler = "<div>.</div>".repeat(200);
    for (start, end, field, expected) in [
        ("<body><h1>a</h1>", "<body class=x>", ".x h1", "a"),
        ("<a href=b></a>", "<base href=/x/>", "a@abs:href", "https://shop.example/x/b"),
        ("<table><td><h1>a</h1>", "</td><h1>b</h1>", "h1", "b"),
        ("<p><b class=x></b></p><p><b class=x>a</p><table>", "</table><h1>b", "h1 .x, .x h1", "b"),
        ("<h1 class=y>a</h1>", "<h1 CLASS = &#120;>b</h1>", ".x", "b"),
    ] {
        let (body, fields) = ([start, &filler, end].concat(), Fields::new().select("a", field));
        let records = fields.unwrap().read(body.as_bytes(), None, Some(crate::URL)).unwrap();
        assert_eq!(json!(records), json!([{ "a": expected }]), "{field}");
    }
}

#[test]
fn an_early_end_misses_no_match_however_it_is_spelt() {
    let filler = "<p>Text</p>".repeat(200);
    let fields = sdo_extract::Fields::new().select("it", "[class*=price], body.late i").unwrap();
    for late in [
        "<b CLASS = price>Found</b>",
        "<b class='pr&#105;ce'>Found</b>",
        "<b class=&#X0070rice>Found</b>",
        "<b class=\"it's a > price\">Found</b>",
        "<b title=price class=\ta=\"b-price>Found</b>",
        "<body class=late>",
    ] {
        let html = format!("<i>Found</i>{filler}{late}{filler}");
        let records = fields.read(html.as_bytes(), Some("text/html;charset=utf-8"), None).unwrap();
        assert_eq!(records[0].get("it").and_then(|it| it.as_str()), Some("Found"), "{late}");
    }
}
