//! Which found pages belong to a crawl.

use regex_lite::Regex;
use sdo_proto::Url;

/// The user's bounds on a crawl.
#[derive(Debug, Clone, Default)]
pub(crate) struct Scope {
    pub(crate) starts: Vec<Url>,
    pub(crate) subdomains: bool,
    /// If there are any, one must match.
    pub(crate) include: Vec<Regex>,
    pub(crate) exclude: Vec<Regex>,
    pub(crate) max_depth: Option<u32>,
}

impl Scope {
    /// Whether `link` is on a start URL's host, or on that of `page`, which is in the crawl already.
    /// That is how a crawl stays with a site whose start URL redirects to `www.`.
    pub(super) fn has_host(&self, link: &Url, page: &Url) -> bool {
        [page].into_iter().chain(&self.starts).any(|site| {
            let (host, own) = (host(link), host(site));
            let domain = own.strip_prefix("www.").unwrap_or(own);
            let is_under =
                host.strip_suffix(domain).is_some_and(|it| it.is_empty() || it.ends_with('.'));
            link.port() == site.port() && (host == own || self.subdomains && is_under)
        })
    }

    /// A sitemap or feed may list other sites, but cannot aim the crawl at a private network.
    pub(super) fn may_list(&self, entry: &Url, file: &Url) -> bool {
        let is_private = |name: &str| {
            let top = name.rsplit_once('.').map(|(_, top)| top);
            top.is_none_or(|top| ["localhost", "local", "internal"].contains(&top))
        };
        self.has_host(entry, file) || entry.domain().is_some() && !is_private(host(entry))
    }

    pub(super) fn includes(&self, url: &Url) -> bool {
        (self.include.is_empty() || matches(&self.include, url)) && !self.excludes(url)
    }

    pub(super) fn excludes(&self, url: &Url) -> bool {
        matches(&self.exclude, url)
    }

    pub(super) fn reaches(&self, depth: u32) -> bool {
        self.max_depth.is_none_or(|most| depth <= most)
    }
}

fn host(url: &Url) -> &str {
    url.host_str().unwrap_or_default().trim_end_matches('.')
}

/// People write `/café/` as they see it, and a URL holds it encoded. Either spelling matches.
fn matches(patterns: &[Regex], url: &Url) -> bool {
    let decoded = || percent_encoding::percent_decode_str(url.as_str()).decode_utf8_lossy();
    patterns.iter().any(|it| {
        it.is_match(url.as_str()) || url.as_str().contains('%') && it.is_match(&decoded())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn url(rest: &str) -> Url {
        format!("https://{rest}").parse().unwrap()
    }

    #[test]
    fn hosts() {
        let (starts, page) = (vec![url("www.a.example"), url("b.example:8443")], url("c.example"));
        for (link, alone, with_subdomains) in [
            ("WWW.a.example./p", true, true),
            ("b.example:8443", true, true),
            ("c.example", true, true),
            ("a.example", false, true),
            ("de.shop.a.example", false, true),
            ("b.example", false, false),
            ("nota.example", false, false),
            ("www.a.example.evil.example", false, false),
            ("www.a.example@evil.example", false, false),
        ] {
            let has = |subdomains| {
                Scope { starts: starts.clone(), subdomains, ..Scope::default() }
                    .has_host(&url(link), &page)
            };
            assert_eq!([false, true].map(has), [alone, with_subdomains], "{link}");
        }
    }

    #[test]
    fn a_file_lists_public_hosts_and_its_own() {
        let lists = |entry, file| Scope::default().may_list(&url(entry), &url(file));
        assert!(
            lists("cdn.b.example/1.xml", "a.example") && lists("127.0.0.1:81/p", "127.0.0.1:81")
        );
        for entry in ["127.0.0.1", "[::1]", "localhost", "intranet.", "db.internal"] {
            assert!(!lists(entry, "a.example"), "{entry}");
        }
    }

    #[test]
    fn exclude_beats_include() {
        let patterns = |texts: &[&str]| texts.iter().map(|it| it.parse().unwrap()).collect();
        let (include, exclude) = (patterns(&["/p/", "/café/"]), patterns(&[r"\?sort="]));
        let scope = Scope { include, exclude, ..Scope::default() };
        let paths = ["p/1", "café/1", "c/1", "p/1?sort=up"];
        assert_eq!(
            paths.map(|it| scope.includes(&url(&format!("a.example/{it}")))),
            [true, true, false, false]
        );
    }
}
