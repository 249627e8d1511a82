//! Pages, written once for both HTML and Markdown, and the files that crawlers read.

use serde_json::Value;
use url::Url;

use super::Visit;
use crate::Reply;

pub(super) const NOTICE: &str =
    "The sdo sandbox made this page up. Nothing was fetched, and nothing was paid.";

pub(super) struct Document {
    title: String,
    head: String,
    html: String,
    markdown: String,
}

impl Document {
    pub(super) fn new(title: &str) -> Self {
        let (html, markdown) = (format!("<h1>{title}</h1>\n"), format!("# {title}\n"));
        Document { title: title.to_owned(), head: String::new(), html, markdown }
    }

    pub(super) fn linked_data(mut self, data: &Value) -> Self {
        self.head += &format!(r#"<script type="application/ld+json">{data}</script>"#);
        self
    }

    pub(super) fn paragraph(self, class: &str, text: &str) -> Self {
        let text = escape(text);
        self.block(&format!(r#"<p class="{class}">{text}</p>"#), &text)
    }

    pub(super) fn link(self, class: &str, href: &str, text: &str) -> Self {
        let html = format!(r#"<p><a class="{class}" href="{}">{text}</a></p>"#, escape(href));
        self.block(&html, &format!("[{text}]({href})"))
    }

    pub(super) fn block(mut self, html: &str, markdown: &str) -> Self {
        self.html.extend([html, "\n"]);
        self.markdown.extend(["\n", markdown, "\n"]);
        self
    }

    /// Puts all so far in one element.
    pub(super) fn within(mut self, element: &str) -> Self {
        self.html = format!("<{element}>\n{}</{element}>\n", self.html);
        self
    }

    pub(super) fn reply(self, visit: Visit) -> Reply {
        let Document { title, head, html, markdown } = self.paragraph("notice", NOTICE);
        if visit.markdown {
            return in_markdown(markdown);
        }
        Reply::html(format!(
            r#"<!doctype html>
<html lang="en">
<head><meta charset="utf-8"><title>{title} | Sandbox shop</title>{head}</head>
<body>
{html}</body>
</html>
"#
        ))
    }
}

pub(super) fn in_markdown(text: impl Into<Vec<u8>>) -> Reply {
    Reply::typed("text/markdown; charset=utf-8", text)
}

pub(super) fn not_found(visit: Visit) -> Reply {
    Document::new("No such page").link("home", "/", "Home").reply(visit).status(404)
}

pub(super) fn robots(site: &Url) -> Reply {
    let origin = site.origin().ascii_serialization();
    Reply::text(format!("User-agent: *\nDisallow: /cart\n\nSitemap: {origin}/sitemap.xml\n"))
}

pub(super) fn sitemap(site: &Url, paths: impl Iterator<Item = String>) -> Reply {
    locations(site, ("urlset", "url"), paths)
}

pub(super) fn sitemap_index(site: &Url, paths: impl Iterator<Item = String>) -> Reply {
    locations(site, ("sitemapindex", "sitemap"), paths)
}

fn locations(site: &Url, (root, item): (&str, &str), paths: impl Iterator<Item = String>) -> Reply {
    let origin = site.origin().ascii_serialization();
    let items: String =
        paths.map(|path| format!("<{item}><loc>{origin}{path}</loc></{item}>\n")).collect();
    xml(&format!(
        "<{root} xmlns=\"http://www.sitemaps.org/schemas/sitemap/0.9\">\n{items}</{root}>"
    ))
}

pub(super) fn xml(root: &str) -> Reply {
    Reply::typed("application/xml", format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{root}\n"))
}

/// The number after `prefix`, in its one plain spelling, so that no page has two paths.
pub(super) fn number_after(prefix: &str, path: &str) -> Option<u32> {
    let digits = path.strip_prefix(prefix)?;
    digits.parse().ok().filter(|number: &u32| number.to_string() == digits)
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
