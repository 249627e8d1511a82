//! A blog with two articles and a feed.

use serde_json::json;
use url::Url;

use super::Visit;
use super::document::{Document, not_found, robots, sitemap, xml};
use crate::Reply;

const AUTHOR: &str = "The sandbox";

struct Article {
    path: &'static str,
    title: &'static str,
    date: &'static str,
    paragraphs: [&'static str; 3],
}

const ARTICLES: [Article; 2] = [
    Article {
        path: "/descaling-a-kettle",
        title: "How to descale a kettle",
        date: "2024-03-04",
        paragraphs: [
            "Hard water leaves a crust of lime on the inside of a kettle. It does no harm, but the water takes longer to boil, and flakes of it end up in the cup.",
            "Fill the kettle halfway with equal parts of water and white vinegar, bring it to the boil, and leave it for an hour. Most of the crust dissolves, and a soft brush takes the rest.",
            "Rinse it twice, then boil one filling of plain water and pour that away. Where the water is very hard, do this once a month.",
        ],
    },
    Article {
        path: "/oiling-a-stool",
        title: "Oiling a wooden stool",
        date: "2024-04-15",
        paragraphs: [
            "Bare wood dries out indoors, and a stool that stands near a radiator may crack along the grain. A coat of oil once a year keeps it sound, and brings back its colour.",
            "Sand the seat lightly, wipe off the dust, and rub in a thin coat of linseed oil with a rag. After twenty minutes, wipe away whatever the wood has not taken up.",
            "Leave the stool for a day before anyone sits on it. Dry the rag flat and outdoors, since a crumpled one can grow hot enough to catch fire.",
        ],
    },
];

pub(super) fn page(url: &Url, visit: Visit) -> Reply {
    match url.path() {
        "/robots.txt" => robots(url),
        "/sitemap.xml" => sitemap(url, ARTICLES.iter().map(|article| article.path.to_owned())),
        "/feed.xml" => feed(&url.origin().ascii_serialization()),
        "/" => (ARTICLES.iter())
            .fold(Document::new("The blog"), |page, it| page.link("post", it.path, it.title))
            .reply(visit),
        path => match ARTICLES.iter().find(|article| article.path == path) {
            Some(article) => article.page().link("menu", "/", "All articles").reply(visit),
            None => not_found(visit),
        },
    }
}

impl Article {
    fn page(&self) -> Document {
        let data = json!({
            "@context": "https://schema.org",
            "@type": "Article",
            "headline": self.title,
            "author": {"@type": "Organization", "name": AUTHOR},
            "datePublished": self.date,
        });
        let page = Document::new(self.title).linked_data(&data);
        self.paragraphs
            .iter()
            .fold(page, |page, text| page.paragraph("text", text))
            .within("article")
    }
}

fn feed(origin: &str) -> Reply {
    let item = |it: &Article| {
        format!("<item><title>{}</title><link>{origin}{}</link></item>\n", it.title, it.path)
    };
    let items: String = ARTICLES.iter().map(item).collect();
    xml(&format!(
        "<rss version=\"2.0\"><channel><title>The blog</title><link>{origin}/</link>\n{items}</channel></rss>"
    ))
}
