//! Pages that are large, deep or broken.

use sdo_extract::{Document, Error, Fields, Limit};

use crate::{page, value};

fn refusal(body: &str, field: &str) -> Error {
    let fields = Fields::new().select_all("all", field).unwrap();
    fields.read(body.as_bytes(), None, None).unwrap_err()
}

#[test]
fn each_limit_is_named() {
    let fonts: String = (0..3000).map(|n| format!("<p><font size={n}>x</p>")).collect();
    let nested_text = "<div>".repeat(400) + "<script>" + &"x".repeat(1 << 20);
    assert_eq!(refusal(&fonts, "p"), Error::Limit(Limit::Reopened));
    assert_eq!(refusal(&" ".repeat(Limit::Size.most() + 1), "p"), Error::Limit(Limit::Size));
    assert_eq!(refusal(&format!("<rss>{}", "<a>".repeat(600)), "a"), Error::Limit(Limit::Depth));
    let fields = Fields::new().each("div").and_then(|it| it.select("code", "script")).unwrap();
    assert_eq!(fields.records(&page(nested_text)), Err(Error::Limit(Limit::Steps)));
    let attributes: String = (0..4000).map(|n| format!("<body a{n}>")).collect();
    assert_eq!(refusal(&attributes, "p"), Error::Limit(Limit::Nodes));
}

#[test]
fn a_file_that_is_cut_short_gives_no_half_entry() {
    for body in [&b"<urlset><url><loc>https://shop.example/ket"[..], b"\x1f\x8b\x08\0\0"] {
        assert!(matches!(Document::new(body, None, None), Err(Error::Damaged(_))));
    }
}

#[test]
fn a_full_sitemap_and_its_siblings_are_within_the_limits() {
    let entry = "<url>\n <loc>https://shop.example/1</loc>\n <lastmod>2026-01-31</lastmod>\n</url>";
    let sitemap = page(format!("<urlset>{}</urlset>", entry.repeat(50_000)));
    assert_eq!(sitemap.feed().unwrap().entries.len(), 50_000);
    assert_eq!(value(&sitemap, "none ~ url"), None);
    let fields = Fields::new().each("url").and_then(|it| it.select("a", "url:nth-child(odd) loc"));
    assert_eq!(fields.unwrap().records(&sitemap).unwrap().len(), 50_000);
}

#[test]
fn unclosed_tags_of_any_kind_keep_their_text() {
    for unit in ["<div>", "<span><font size=#>", "<table><tr><td>", "<ul><li>", "<blockquote>"] {
        let body: String = (0..700).map(|n| unit.replace('#', &n.to_string()) + "x").collect();
        let page = page(body);
        for field in ["body", "@markdown"] {
            assert_eq!(value(&page, field).unwrap().matches('x').count(), 700, "{field} of {unit}");
        }
        assert!(value(&page, "@article.markdown").unwrap().contains('x'), "{unit}");
    }
}
