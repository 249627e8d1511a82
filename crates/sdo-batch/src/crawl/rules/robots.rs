//! `robots.txt`, by RFC 9309.

use sdo_proto::Url;

use super::link::respell;

/// The name under which a site can address this crawler.
const AGENT: &str = "sdo";
/// The least that the RFC lets a crawler read.
const LARGEST: usize = 500 << 10;

/// What one origin allows.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Robots {
    /// The most specific first, so that the first match decides.
    rules: Vec<Rule>,
    /// As they are written, which may be relative.
    pub(crate) sitemaps: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
struct Rule {
    pattern: String,
    allows: bool,
}

impl Robots {
    /// Where the file for `url` is.
    pub(crate) fn url_for(url: &Url) -> Option<Url> {
        url.join("/robots.txt").ok()
    }

    /// `None` if the site could not say, in which case nothing on it may be fetched. A file that is
    /// missing or forbidden allows everything.
    pub(crate) fn from_reply(status: u16, body: &[u8]) -> Option<Robots> {
        match status {
            200..=299 => Some(Robots::parse(body)),
            429 => None,
            300..=499 => Some(Robots::default()),
            _ => None,
        }
    }

    pub(crate) fn parse(body: &[u8]) -> Robots {
        // Half of a line would be another rule.
        let is_break = |byte: &u8| matches!(byte, b'\n' | b'\r');
        let end = body.get(LARGEST..).and_then(|rest| rest.iter().take(4096).position(is_break));
        let end = end
            .map(|end| LARGEST + end)
            .or_else(|| body.get(..LARGEST)?.iter().rposition(is_break));
        let text = encoding_rs::UTF_8.decode(&body[..end.unwrap_or(body.len().min(LARGEST))]).0;

        // The groups for everyone, and those for us.
        let (mut groups, mut sitemaps) = ([Robots::default(), Robots::default()], Vec::new());
        let (mut is_for, mut is_named, mut in_agents) = ([false; 2], false, false);
        for line in text.split(['\n', '\r']) {
            let line = line.split('#').next().unwrap_or_default();
            let Some((key, value)) = line.split_once(':') else { continue };
            let (key, value) = (key.trim().to_ascii_lowercase(), value.trim());
            let addressed = groups.iter_mut().zip(is_for).filter_map(|(it, is)| is.then_some(it));
            match key.as_str() {
                "user-agent" => {
                    if !std::mem::replace(&mut in_agents, true) {
                        is_for = [false; 2];
                    }
                    let mut words =
                        value.split(|c: char| !(c.is_ascii_alphabetic() || "-_".contains(c)));
                    is_for[0] |= value.split_whitespace().next() == Some("*");
                    is_for[1] |= words.next().is_some_and(|name| name.eq_ignore_ascii_case(AGENT));
                    is_named |= is_for[1];
                }
                "allow" | "disallow" => {
                    in_agents = false;
                    let rule = (!value.is_empty()).then(|| Rule::new(value, key == "allow"));
                    addressed.for_each(|group| group.rules.extend(rule.clone()));
                }

                "sitemap" if !value.is_empty() => sitemaps.push(value.to_owned()),
                _ => {}
            }
        }
        let mut robots = std::mem::take(&mut groups[usize::from(is_named)]);
        robots.rules.sort_by_key(|rule| std::cmp::Reverse((rule.pattern.len(), rule.allows)));
        Robots { sitemaps, ..robots }
    }

    pub(crate) fn allows(&self, url: &Url) -> bool {
        if self.rules.is_empty() || url.path() == "/robots.txt" {
            return true;
        }
        let path =
            url.query().map_or_else(|| url.path().to_owned(), |it| format!("{}?{it}", url.path()));
        let path = comparable(&path).replace('*', "%2A");
        self.rules.iter().find(|rule| rule.matches(&path)).is_none_or(|rule| rule.allows)
    }
}

impl Rule {
    fn new(written: &str, allows: bool) -> Rule {
        let (path, end) = written.strip_suffix('$').map_or((written, ""), |path| (path, "$"));
        Rule { pattern: comparable(path) + end, allows }
    }

    /// `*` is any text, and a final `$` is the end. Each piece takes its first place, which never
    /// loses a match, so nothing is tried twice.
    fn matches(&self, path: &str) -> bool {
        let to_end = self.pattern.strip_suffix('$');
        let mut pieces = to_end.unwrap_or(&self.pattern).split('*');
        let Some(rest) = pieces.next().and_then(|first| path.strip_prefix(first)) else {
            return false;
        };
        let last = to_end.map(|_| pieces.next_back());
        let rest = pieces.try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1));
        rest.is_some_and(|rest| {
            last.is_none_or(|last| last.map_or(rest.is_empty(), |it| rest.ends_with(it)))
        })
    }
}

/// One spelling for a rule and for a URL. In a query, the RFC takes `%3A%2F%2F` for `://`.
fn comparable(path: &str) -> String {
    let path = respell(path).replace('$', "%24").replace('\'', "%27");
    match path.split_once('?') {
        Some((path, query)) => format!("{path}?{}", query.replace("%3A", ":").replace("%2F", "/")),
        None => path,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allows(file: &str, path: &str) -> bool {
        let url = format!("https://a.example{path}").parse().unwrap();
        Robots::parse(file.as_bytes()).allows(&url)
    }

    #[test]
    fn patterns() {
        for (pattern, path, is_match) in [
            ("/cart", "/cart/1?x", true),
            ("/cart", "/Cart", false),
            ("/cart", "/my/cart", false),
            ("", "/", false),
            ("/", "/robots.txt", false),
            ("/$", "/", true),
            ("/$", "/?a", false),
            ("*.gif$", "/a.gif/b.gif", true),
            ("/*.gif$", "/a.gif?x", false),
            ("/a*ab$", "/ab", false),
            ("/*?*sort=", "/c?page=2&sort=up", true),
            ("/a*$", "/abc", true),
            ("/a$b", "/a$b", true),
            ("/a-%2A", "/a-*", true),
            ("/a-%2A", "/a-b", false),
            ("/caf%c3%a9", "/café", true),
            ("/café x", "/caf%C3%A9%20x", true),
            ("/%62ar", "/b%61r", true),
            ("/a%2Fb", "/a/b", false),
            ("/go?to=https://b", "/go?to=https%3A%2F%2Fb", true),
            ("/s?q='", "/s?q='", true),
        ] {
            let file = format!("User-agent: *\nDisallow: {pattern}");
            assert_eq!(!allows(&file, path), is_match, "{pattern} on {path}");
        }
    }

    #[test]
    fn groups_and_precedence() {
        for (file, is_allowed) in [
            ("Disallow: /", true),
            ("User-agent: other\nDisallow: /", true),
            ("User-agent: sdo-news\nDisallow: /", true),
            ("\u{feff}USER-AGENT : * # all\rdisallow:/a # private\r", false),
            ("User-agent: SDO/1.0\n\nSitemap: /s\nUser-agent: other\nDisallow: /", false),
            ("User-agent: *\nDisallow: /\nUser-agent: sdo\nDisallow:", true),
            ("User-agent: *\nDisallow: /\nUser-agent: sdo", true),
            ("User-agent: *\nDisallow:\nUser-agent: other\nDisallow: /", true),
            (
                "User-agent: *\nAllow: /x\nUser-agent: b\nAllow: /\nUser-agent: *\nDisallow: /a",
                false,
            ),
            ("User-agent: *\nAllow: /a\nDisallow: /a/b", false),
            ("User-agent: *\nDisallow: /a\nAllow: /a/b", true),
            ("User-agent: *\nDisallow: /a/b\nAllow: /a/b", true),
            ("<html><body>Disallow: /</body></html>", true),
        ] {
            assert_eq!(allows(file, "/a/b"), is_allowed, "{file:?}");
        }
    }

    #[test]
    fn a_long_file_is_cut_between_lines() {
        let padding = "#".repeat(LARGEST - 26);
        let file = format!("User-agent: *\n{padding}\nDisallow: /private\nDisallow: /late\n");
        assert_eq!(["/", "/private", "/late"].map(|path| allows(&file, path)), [true, false, true]);
    }

    #[test]
    fn sitemaps_belong_to_no_group() {
        let file = b"Sitemap: https://a.example/1.xml\nUser-agent: b\nCrawl-delay: 9\nAllow: /\n\
            sitemap:/2.xml\nUser-agent: *";
        let robots = Robots::parse(file);
        assert_eq!(robots.sitemaps, ["https://a.example/1.xml", "/2.xml"]);
    }

    #[test]
    fn statuses() {
        let url = "https://a.example/".parse().unwrap();
        let allows =
            |status| Some(Robots::from_reply(status, b"User-agent: *\nDisallow: /")?.allows(&url));
        assert_eq!([200, 301, 403, 404].map(allows), [false, true, true, true].map(Some));
        assert_eq!([429, 500, 503].map(allows), [None; 3]);
    }
}
