//! An article's headline, authors and date, as its markup states them.

use html5ever::local_name;

use crate::linked::{Graph, Meta, Thing, json_ld, microdata, readable};
use crate::tree::NodeId;
use crate::{Document, Result};

const PROPERTIES: [&str; 5] = ["headline", "author", "name", "datePublished", "mainEntity"];

const DATES: [&str; 8] = [
    "article:published_time",
    "og:article:published_time",
    "datePublished",
    "citation_publication_date",
    "dcterms.issued",
    "dc.date.issued",
    "pubdate",
    "date",
];

const MOST_AUTHORS: usize = 100;

pub(super) struct Credits {
    pub(super) title: Option<String>,
    pub(super) author: Option<String>,
    pub(super) date: Option<String>,
}

impl Credits {
    pub(super) fn of(document: &Document) -> Result<Self> {
        let tree = &document.tree;
        let values = [json_ld::values(tree)?, microdata::values(tree, &PROPERTIES)?];
        let graphs = values.each_ref().map(|values| Graph::new(values));
        let things = || graphs.iter().flat_map(leading_things);
        // Later articles of a page are teasers for others.
        let articles = graphs.iter().filter_map(|graph| leading_things(graph).find(is_article));
        let articles: Vec<_> = articles.collect();
        let text = |name| articles.iter().find_map(|article| article.text(name));
        let dated_time = || {
            let mut times =
                tree.elements(NodeId::ROOT).filter(|(_, tag)| tag.is_html(&local_name!("time")));
            let (_, time) = times.find(|(_, tag)| {
                tree.attribute(tag, "pubdate").is_some()
                    || tree.attribute(tag, "class").is_some_and(|it| it.contains("publish"))
            })?;
            tree.attribute(time, "datetime").map(readable)
        };
        let page_date = || {
            things().filter(|it| it.is_any(&["WebPage"])).find_map(|it| it.text("datePublished"))
        };
        Ok(Credits {
            title: text("headline"),
            author: articles.iter().find_map(|article| authors(*article)),
            date: (text("datePublished").or_else(|| Meta::new(tree).text(&DATES)))
                .or_else(page_date)
                .or_else(dated_time),
        })
    }
}

fn leading_things<'a>(graph: &'a Graph<'a>) -> impl Iterator<Item = Thing<'a>> {
    graph.roots().flat_map(|root| [root].into_iter().chain(root.things("mainEntity")))
}

fn is_article(thing: &Thing<'_>) -> bool {
    thing.types().any(|kind| kind.ends_with("Article") || kind.ends_with("Posting"))
}

fn authors(article: Thing<'_>) -> Option<String> {
    let mut names = Vec::new();
    for name in article.literals("author", &["name"]).take(MOST_AUTHORS).map(|it| readable(&it)) {
        if !name.starts_with("http") && !names.contains(&name) {
            names.push(name);
        }
    }
    (!names.is_empty()).then(|| names.join(", "))
}
