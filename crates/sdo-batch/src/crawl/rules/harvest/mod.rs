//! What one fetched page gives a crawl.

use std::cell::OnceCell;
use std::collections::HashSet;

use sdo_extract::{Document, Feed, FeedKind, Selector};
use sdo_proto::{Page, Url};

use super::link::{clean, identity, is_file, is_junk};
use super::robots::Robots;
use super::scope::Scope;

/// How a page came into the crawl.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// The user gave it. It may be a page, a sitemap, a feed or a `robots.txt`.
    Start,
    /// A page links to it.
    Found,
    /// It is the next page of a listing.
    Next,
    /// A sitemap or a feed lists it.
    Entry,
    /// An index or a start `robots.txt` lists it.
    Sitemap,
}

/// A page's place in the crawl. Start pages have depth 0, and so have a sitemap's entries.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Link {
    pub(crate) url: Url,
    pub(crate) role: Role,
    pub(crate) depth: u32,
}

impl Link {
    /// Whether the user gave a `robots.txt`, for its sitemaps.
    pub(crate) fn is_robots(&self) -> bool {
        self.role == Role::Start && self.url.path() == "/robots.txt"
    }
}

/// The site's answer to a [`Link`]. It is parsed at most once.
pub(crate) struct Fetched<'a> {
    page: &'a Page,
    /// After redirects.
    url: Url,
    document: OnceCell<Document>,
}

impl<'a> Fetched<'a> {
    pub(crate) fn new(page: &'a Page, link: &Link) -> Self {
        let url = page.final_url().and_then(|url| url.parse().ok());
        Fetched { page, url: url.unwrap_or_else(|| link.url.clone()), document: OnceCell::new() }
    }

    pub(crate) fn document(&self) -> &Document {
        self.document.get_or_init(|| self.page.html())
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Rules {
    pub(crate) scope: Scope,
    pub(crate) follow: Option<Selector>,
    pub(crate) next: Option<Selector>,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Harvest {
    /// Clean, in scope and each once. `robots.txt` has not been asked about them.
    pub(crate) links: Vec<Link>,
    /// The next page, and any other that the selector matches, such as the previous one. They are
    /// followed only if `listed` has something that is new to the chain.
    pub(crate) next: Vec<Link>,
    /// The identities of what the page lists, if there is paging to stop.
    pub(crate) listed: Vec<String>,
    /// Whether it is there for its links, and so is not expected to have a product's fields.
    pub(crate) is_listing: bool,
    /// Whether it is, or should have been, a sitemap, a feed or a `robots.txt`.
    pub(crate) is_file: bool,
    /// Whether the selector for `follow` matched a link.
    pub(crate) has_match: bool,
    /// Where the page turned out to be, if elsewhere.
    pub(crate) redirect: Option<Url>,
    /// Why links may be missing.
    pub(crate) fault: Option<String>,
}

impl Rules {
    pub(crate) fn harvest(&self, link: &Link, page: &Fetched<'_>) -> Harvest {
        let mut harvest = Harvest {
            is_listing: !matches!(link.role, Role::Found | Role::Entry),
            ..Harvest::default()
        };
        harvest.is_file = link.role == Role::Sitemap || link.is_robots();
        let status = page.page.target_status();
        if !status.is_success() {
            let is_start = link.role == Role::Start;
            harvest.is_file |= is_start && is_file(&link.url);
            harvest.fault =
                (harvest.is_file || is_start).then(|| format!("the site answered with {status}"));
            return harvest;
        }
        harvest.redirect = (page.url != link.url).then(|| page.url.clone());
        if !self.reads(link) {
            return harvest;
        }
        if link.is_robots() {
            let sitemaps = Robots::parse(page.page.bytes()).sitemaps;
            let sitemaps: Vec<_> =
                sitemaps.iter().filter_map(|it| page.url.join(it).ok()).collect();
            harvest.fault = sitemaps.is_empty().then(|| "it names no sitemap".to_owned());
            harvest.links = self.entries(sitemaps, Role::Sitemap, link);
            return harvest;
        }
        let document = page.document();
        harvest.fault = document.error().map(ToString::to_string);
        match matches!(link.role, Role::Start | Role::Sitemap).then(|| document.feed()).flatten() {
            Some(Feed { kind, entries, .. }) => {
                let role = if kind == FeedKind::SitemapIndex { Role::Sitemap } else { Role::Entry };
                (harvest.links, harvest.is_file) = (self.entries(entries, role, link), true);
            }
            // A missing sitemap often leads to the home page, whose links nobody asked for.
            None if link.role == Role::Sitemap
                || link.role == Role::Start && is_file(&link.url) =>
            {
                harvest.is_file = true;
                harvest.fault.get_or_insert_with(|| "it is not a sitemap".to_owned());
            }
            None => {
                // Where a start URL leads is the site. Any other page may have led away from it.
                let site = if link.role == Role::Start { &page.url } else { &link.url };
                if let Err(error) = self.follow_links(document, link, site, &mut harvest) {
                    harvest.fault = Some(error.to_string());
                }
            }
        }
        harvest
    }

    /// Whether the page's content can matter. If not, it is never parsed.
    pub(crate) fn reads(&self, link: &Link) -> bool {
        let has_selector = self.follow.is_some() || self.next.is_some();
        let goes_deeper = self.scope.reaches(link.depth.saturating_add(1));
        match link.role {
            Role::Start | Role::Sitemap | Role::Next => true,
            Role::Found => has_selector || goes_deeper,
            Role::Entry => has_selector || self.scope.max_depth.is_some() && goes_deeper,
        }
    }

    fn entries(&self, urls: Vec<Url>, role: Role, file: &Link) -> Vec<Link> {
        let is_wanted = |url: &Url| {
            matches!(url.scheme(), "http" | "https")
                && self.scope.may_list(url, &file.url)
                && (role == Role::Sitemap || !is_junk(url) && self.scope.includes(url))
        };
        let urls = distinct(urls).into_iter().map(|(_, url)| url).filter(is_wanted);
        urls.map(|url| Link { url, role, depth: file.depth }).collect()
    }

    fn follow_links(
        &self,
        document: &Document,
        link: &Link,
        site: &Url,
        harvest: &mut Harvest,
    ) -> sdo_extract::Result<()> {
        let matches = |selector: &Option<Selector>| {
            selector.as_ref().map(|it| document.links_in(it)).transpose()
        };
        let (followed, paging) =
            (matches(&self.follow)?, distinct(matches(&self.next)?.unwrap_or_default()));
        harvest.has_match = followed.as_ref().is_some_and(|links| !links.is_empty());
        harvest.is_listing |= harvest.has_match;
        let own = identity(&link.url);
        let is_onward = |(name, url): &(String, Url)| {
            *name != own && !is_junk(url) && self.scope.has_host(url, site)
        };
        let onward = paging.iter().filter(|it| is_onward(it) && !self.scope.excludes(&it.1));
        let next = onward.clone().next();
        let as_next = |url: &Url| Link { url: url.clone(), role: Role::Next, depth: link.depth };
        harvest.next = onward.map(|(_, url)| as_next(url)).collect();

        let mut links = distinct(followed.unwrap_or_else(|| document.links()));
        let paging_names: HashSet<_> = paging.iter().map(|(name, _)| name).collect();
        links.retain(|(name, _)| !paging_names.contains(name));
        if let Some((next, next_url)) = next {
            // "7 8 9" are paging links too, and past the last page they go on being new.
            let is_paging =
                |name: &str| self.follow.is_none() && (name == own || differ_in_digits(name, next));
            let listed = links.iter().filter(|(name, _)| !is_paging(name));
            let named = |(name, url): &(String, Url)| match self.follow {
                Some(_) => name.clone(),
                None => identity(&without_page_number(url, &link.url, next_url)),
            };
            harvest.listed = listed.map(named).collect();
        }
        let depth = link.depth.saturating_add(1);
        if self.scope.reaches(depth) && (self.follow.is_some() || self.next.is_none()) {
            let wanted = links.into_iter().filter(|it| is_onward(it) && self.scope.includes(&it.1));
            harvest.links = wanted.map(|(_, url)| Link { url, role: Role::Found, depth }).collect();
        }
        Ok(())
    }
}

/// Each page once, clean and with its identity.
fn distinct(urls: Vec<Url>) -> Vec<(String, Url)> {
    let mut seen = HashSet::new();
    let named = urls.into_iter().map(clean).map(|url| (identity(&url), url));
    named.filter(|(name, _)| seen.insert(name.clone())).collect()
}

/// A link that sorts or filters a page carries its number, and would be new on every page.
fn without_page_number(url: &Url, own: &Url, next: &Url) -> Url {
    let is_number = |pair: &(_, _)| {
        own.query_pairs().any(|it| it == *pair)
            && next.query_pairs().any(|it| it.0 == pair.0 && it.1 != pair.1)
    };
    let mut bare = url.clone();
    if url.query_pairs().any(|pair| is_number(&pair)) {
        bare.query_pairs_mut().clear().extend_pairs(url.query_pairs().filter(|it| !is_number(it)));
    }
    bare
}

fn differ_in_digits(one: &str, other: &str) -> bool {
    let is_kept = |c: &char| !c.is_ascii_digit();
    one.chars().filter(is_kept).eq(other.chars().filter(is_kept))
}

#[cfg(test)]
mod tests;
