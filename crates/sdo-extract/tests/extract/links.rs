//! Links, sitemaps and feeds.

use std::io::Write;

use flate2::write::GzEncoder;
use sdo_extract::FeedKind;
use url::Url;

use crate::page;

fn paths(links: &[Url]) -> Vec<&str> {
    links.iter().map(|link| link.as_str().trim_start_matches("https://shop.example")).collect()
}

#[test]
fn links_are_absolute_and_can_be_fetched() {
    let page = page(
        "<base href=/en/><link rel=next href=?p=2><a href=mailto:a@b></a><a href=a#x></a>\
         <ul><li><a href=a></a><map><area href=//b.example></map></ul><i data-to=c></i>",
    );
    assert_eq!(paths(&page.links()), ["/en/a", "https://b.example/"]);
    for (css, expected) in [
        ("ul, li", &["/en/a", "https://b.example/"][..]),
        ("[rel=next]", &["/en/?p=2"]),
        ("i@data-to", &["/en/c"]),
    ] {
        assert_eq!(paths(&page.links_in(&css.parse().unwrap()).unwrap()), expected);
    }
}

#[test]
fn each_kind_of_feed_lists_its_entries_gzipped_or_not() {
    let cases = [
        ("<urlset><url><image:loc>/i</image:loc><loc> /1 </loc></url></urlset>", FeedKind::Sitemap),
        ("<s:urlset><s:url><s:loc>/1</s:loc></s:url></s:urlset>", FeedKind::Sitemap),
        ("\u{feff}https://shop.example/1\r\n\r\n", FeedKind::Sitemap),
        ("<sitemapindex><sitemap><loc>/1</loc></sitemap></sitemapindex>", FeedKind::SitemapIndex),
        ("<rss><channel><link>/</link><item><link>/1</link></item></channel></rss>", FeedKind::Rss),
        ("<rdf:RDF><item><guid>https://shop.example/1</guid></item></rdf:RDF>", FeedKind::Rss),
        (
            "<feed><entry><link rel='edit' href='/e'/><link href='/1'/></entry></feed>",
            FeedKind::Atom,
        ),
    ];
    for (text, kind) in cases {
        let mut packed = GzEncoder::new(Vec::new(), Default::default());
        packed.write_all(text.as_bytes()).unwrap();
        for body in [text.into(), packed.finish().unwrap()] {
            let feed = page(body).feed().unwrap();
            assert_eq!((feed.kind, paths(&feed.entries)), (kind, vec!["/1"]), "{text}");
        }
    }
    for other in ["<p>https://shop.example/1", "User-agent: *\nSitemap: https://shop.example/s", ""]
    {
        assert_eq!(page(other).feed(), None);
    }
}
