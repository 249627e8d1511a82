use sdo_proto::http::{Response, StatusCode};

use super::Role::{Entry, Found, Next, Sitemap, Start};
use super::*;

const LISTING: &str = "<a href=/>Home</a><a href=/logo.png></a><a href=//ads.example/>Ad</a>\
    <li class=card><a href='/p/1?utm_source=c#top'>One</a><a href=/p/1>Buy</a></li>\
    <li class=card><a href=/p/2>Two</a></li>\
    <a href=?page=2>2</a><a href=?page=9>9</a><a class=next href=?page=3>Next</a>";

fn url(path: &str) -> Url {
    Url::parse("https://a.example/").unwrap().join(path).unwrap()
}

/// From flags such as `follow=.card max-depth=1`.
fn rules(flags: &str) -> Rules {
    let mut rules = Rules::default();
    rules.scope.starts.push(url("/"));
    for (name, value) in flags.split(' ').filter_map(|flag| flag.split_once('=')) {
        match name {
            "follow" => rules.follow = Some(value.parse().unwrap()),
            "next" => rules.next = Some(value.parse().unwrap()),
            "include" => rules.scope.include.push(value.parse().unwrap()),
            "exclude" => rules.scope.exclude.push(value.parse().unwrap()),
            _ => rules.scope.max_depth = Some(value.parse().unwrap()),
        }
    }
    rules
}

fn harvest(flags: &str, role: Role, (asked, landed): (&str, &str), body: &str) -> Harvest {
    let link = Link { url: url(asked), role, depth: u32::from(role == Found) };
    let (page, url) = (Page::from(Response::new(body.as_bytes().to_vec())), url(landed));
    let document = Document::lossy(body.as_bytes(), None, Some(url.as_str())).into();
    rules(flags).harvest(&link, &Fetched { page: &page, url, document })
}

fn shown(harvest: &Harvest) -> String {
    let show = |link: &Link| {
        format!(
            "{:?} {} {}",
            link.role,
            link.depth,
            link.url.as_str().replace("https://a.example", "")
        )
    };
    Vec::from_iter(harvest.links.iter().chain(&harvest.next).map(show)).join(", ")
}

#[test]
fn the_links_of_a_page() {
    for (flags, role, links) in [
        ("", Start, "Found 1 /, Found 1 /p/1, Found 1 /p/2, Found 1 /c?page=9, Found 1 /c?page=3"),
        ("follow=.card", Found, "Found 2 /p/1, Found 2 /p/2"),
        ("next=.next", Start, "Next 0 /c?page=3"),
        ("follow=.card next=.next include=/p/2", Next, "Found 1 /p/2, Next 0 /c?page=3"),
        ("follow=.card next=.next max-depth=1", Found, "Next 1 /c?page=3"),
        ("next=.next exclude=page=3", Start, ""),
        ("include=/p/ exclude=1$", Start, "Found 1 /p/2"),
        ("max-depth=1", Found, ""),
        ("include=/p/", Entry, ""),
        ("include=/p/ max-depth=1", Entry, "Found 1 /p/1, Found 1 /p/2"),
        ("follow=.card", Entry, "Found 1 /p/1, Found 1 /p/2"),
    ] {
        let harvest = harvest(flags, role, ("/c?page=2", "/c?page=2"), LISTING);
        assert_eq!(shown(&harvest), links, "{flags} on {role:?}");
    }
}

#[test]
fn a_page_lists_its_matches_or_its_links_without_paging() {
    let listed = |flags| harvest(flags, Next, ("/c?page=2", "/c?page=2"), LISTING).listed.join(" ");
    assert_eq!(listed("next=.next follow=.card exclude=/p/"), "a.example/p/1 a.example/p/2");
    assert_eq!(
        listed("next=.next"),
        "a.example/ a.example/logo.png ads.example/ a.example/p/1 a.example/p/2"
    );
}

#[test]
fn listings() {
    for (role, body, is_listing) in [
        (Start, "", true),
        (Next, "", true),
        (Found, LISTING, true),
        (Found, "<a href=/p/2>Also</a>", false),
        (Entry, "", false),
    ] {
        let harvest = harvest("follow=.card max-depth=1", role, ("/c", "/c"), body);
        assert_eq!(harvest.is_listing, is_listing, "{role:?} {body}");
    }
}

#[test]
fn only_a_start_url_may_redirect_the_crawl() {
    let links =
        |role, asked| shown(&harvest("", role, (asked, "//www.a.example/x/"), "<a href=p></a>"));
    assert_eq!(links(Start, "/"), "Found 1 https://www.a.example/x/p");
    assert_eq!(links(Found, "//www.a.example/x"), "Found 2 https://www.a.example/x/p");
    assert_eq!(links(Found, "/out"), "");
}

#[test]
fn files_that_list_pages() {
    let locations = |root, item, urls: &[&str]| {
        let items = urls.iter().map(|it| format!("<{item}><loc>{}</loc></{item}>", url(it)));
        format!("<?xml version='1.0'?><{root}>{}</{root}>", String::from_iter(items))
    };
    let sitemap = locations(
        "urlset",
        "url",
        &["/p/1", "/p/1#a", "/c/1", "/p/1.jpg", "//b.example/p/2", "//[::1]/p/3"],
    );
    let index = locations("sitemapindex", "sitemap", &["/one.xml.gz"]);
    let feed = "<?xml version='1.0'?><rss><channel><item><link>/p/1?utm_medium=rss</link></item></channel></rss>";
    for (role, path, body, links) in [
        (Start, "/s.xml", sitemap.as_str(), "Entry 0 /p/1, Entry 0 https://b.example/p/2"),
        (Sitemap, "/s.xml", &index, "Sitemap 0 /one.xml.gz"),
        (Start, "/feed", feed, "Entry 0 /p/1"),
        (Start, "/robots.txt", "Sitemap: /s.xml\nSitemap: ftp://a.example/s", "Sitemap 0 /s.xml"),
        (Found, "/s.xml", &sitemap, ""),
    ] {
        assert_eq!(shown(&harvest("include=/p/", role, (path, path), body)), links, "{body}");
    }
    let fault = |role, path| harvest("", role, (path, path), LISTING).fault.unwrap();
    assert_eq!(fault(Sitemap, "/s.xml"), "it is not a sitemap");
    assert_eq!(fault(Start, "/robots.txt"), "it names no sitemap");
}

#[test]
fn an_error_page_leads_nowhere() {
    let link = Link { url: url("/c"), role: Start, depth: 0 };
    let mut response = Response::new(b"<a href=https://a.example/p>".to_vec());
    *response.status_mut() = StatusCode::NOT_FOUND;
    let harvest = rules("").harvest(&link, &Fetched::new(&response.into(), &link));
    assert_eq!(shown(&harvest), "");
    assert_eq!(harvest.fault.unwrap(), "the site answered with 404 Not Found");
}
