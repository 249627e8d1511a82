//! A found link: its one spelling, and whether it is worth paying for.

use std::fmt::Write;

use sdo_proto::Url;

/// Browsers and servers bear with more, but only a trap needs it.
const LONGEST: usize = 2048;

/// Parameters that tell a site who came from where, and do not change the page.
const TRACKING: [&str; 32] = [
    "_ga",
    "_gl",
    "_hsenc",
    "_hsmi",
    "_kx",
    "dclid",
    "epik",
    "fbclid",
    "gad_campaignid",
    "gad_source",
    "gbraid",
    "gclid",
    "gclsrc",
    "igshid",
    "irclickid",
    "jsessionid",
    "li_fat_id",
    "mc_cid",
    "mc_eid",
    "mkt_tok",
    "msclkid",
    "oly_anon_id",
    "oly_enc_id",
    "phpsessid",
    "pk_campaign",
    "s_kwcid",
    "srsltid",
    "ttclid",
    "twclid",
    "vero_id",
    "wbraid",
    "yclid",
];
const TRACKING_PREFIXES: [&str; 3] = ["utm_", "mtm_", "hsa_"];

/// Images, styles, scripts, fonts, sound, film, archives and programs. Documents are worth having.
const JUNK_ENDINGS: &str = "avif bmp gif heic ico jpeg jpg png psd svg tif tiff webp css js mjs eot otf \
    ttf woff woff2 aac flac m4a mp3 ogg wav avi m4v mkv mov mp4 mpeg mpg webm wmv 7z bz2 gz rar tar tgz xz \
    zip zst apk deb dmg exe iso msi rpm";

/// How a placeholder opens, once [`respell`] has been over it: `{{`, `{%`, `${`, `<%` and `<?`.
const TEMPLATES: [&str; 5] = ["%7B%7B", "%7B%25", "$%7B", "%3C%25", "%3C?"];

/// `url` without its fragment and tracking parameters. Whatever else it says stays as it is spelt.
pub(crate) fn clean(mut url: Url) -> Url {
    url.set_fragment(None);
    if let Some(at) = url.path().to_ascii_lowercase().find(";jsessionid=") {
        let path = url.path()[..at].to_owned();
        url.set_path(&path);
    }
    if let Some(query) = url.query() {
        let kept: Vec<_> =
            query.split('&').filter(|pair| !pair.is_empty() && !is_tracking(pair)).collect();
        let query = kept.join("&");
        url.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
    }
    url
}

fn is_tracking(pair: &str) -> bool {
    let name = pair.split('=').next().unwrap_or_default().to_ascii_lowercase();
    TRACKING.contains(&name.as_str()) || TRACKING_PREFIXES.iter().any(|it| name.starts_with(it))
}

/// What all the spellings of a [`clean`] URL share. The scheme does not count, nor does the order
/// of parameters with different names.
pub(crate) fn identity(url: &Url) -> String {
    let mut identity = url.host_str().unwrap_or_default().trim_end_matches('.').to_owned();
    if let Some(port) = url.port() {
        let _ = write!(identity, ":{port}");
    }
    identity += &respell(url.path());
    if let Some(query) = url.query() {
        let query = respell(query).replace('+', "%20");
        let mut pairs: Vec<_> = query.split('&').collect();
        pairs.sort_by_key(|pair| pair.split('=').next());
        identity.extend(["?", &pairs.join("&")]);
    }
    identity
}

/// Percent-encoding in one form: letters, digits and `-._~` plain, the signs that part a URL as
/// they were, and all else encoded in capitals.
pub(super) fn respell(text: &str) -> String {
    let is_unreserved = |byte: u8| byte.is_ascii_alphanumeric() || b"-._~".contains(&byte);
    let (mut spelt, mut at) = (String::with_capacity(text.len()), 0);
    while let Some(&written) = text.as_bytes().get(at) {
        let digits = text.get(at + 1..at + 3).filter(|it| written == b'%' && !it.starts_with('+'));
        let encoded = digits.and_then(|digits| u8::from_str_radix(digits, 16).ok());
        let byte = encoded.unwrap_or(written);
        if is_unreserved(byte) || encoded.is_none() && b":/?#@!$&'()*+,;=".contains(&byte) {
            spelt.push(byte.into());
        } else {
            let _ = write!(spelt, "%{byte:02X}");
        }
        at += if encoded.is_some() { 3 } else { 1 };
    }
    spelt
}

/// Whether its name says that it lists pages, and is none.
pub(crate) fn is_file(url: &Url) -> bool {
    [".xml", ".gz", ".txt", ".rss", ".atom"].iter().any(|ending| url.path().ends_with(ending))
}

/// Whether it leads to a file that is no page, was never filled in, or comes from a loop.
pub(crate) fn is_junk(url: &Url) -> bool {
    let ending = url.path().rsplit_once('.').map_or("", |(_, ending)| ending);
    let is_file = (2..=5).contains(&ending.len())
        && JUNK_ENDINGS.split(' ').any(|junk| junk.eq_ignore_ascii_case(ending))
        && !is_named_after_a_script(url.path());
    is_file || url.as_str().len() > LONGEST || is_template(url) || repeats_itself(url.path())
}

/// `/wiki/Node.js` is a page, and `/static/node.js` is not.
fn is_named_after_a_script(path: &str) -> bool {
    path.ends_with(".js")
        && path.rsplit('/').next().is_some_and(|name| name.starts_with(char::is_uppercase))
}

fn is_template(url: &Url) -> bool {
    url.as_str().contains(['%', '{', '<']) && {
        let spelt = respell(url.as_str());
        TEMPLATES.iter().any(|opening| spelt.contains(opening))
    }
}

/// A relative link that should be absolute grows the path on each visit. `/docs/docs` and
/// `/1/1/1` may be real, so it takes a word three times in a row, or a run of segments twice.
fn repeats_itself(path: &str) -> bool {
    let segments: Vec<_> = path.split('/').filter(|segment| !segment.is_empty()).collect();
    let is_word = |segment: &&str| segment.contains(char::is_alphabetic);
    // A loop adds to the end.
    let ends_in_repeats = |segments: &[&str]| {
        (1..=segments.len() / 2).any(|length| {
            let mut runs = segments.rchunks_exact(length);
            let last = runs.next().unwrap_or_default();
            let times = 1 + runs.take_while(|run| *run == last).count();
            times
                >= if !last.iter().any(is_word) {
                    5
                } else if length == 1 {
                    3
                } else {
                    2
                }
        })
    };
    let is_frequent =
        |word: &&str| segments.iter().filter(|it| *it == word).count() > 3 && is_word(word);
    ends_in_repeats(&segments)
        || segments.split_last().is_some_and(|(_, folders)| ends_in_repeats(folders))
        || segments.iter().any(is_frequent)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn url(link: &str) -> Url {
        Url::parse("https://a.example/").unwrap().join(link).unwrap()
    }

    #[test]
    fn only_the_fragment_and_tracking_go() {
        for (found, cleaned) in [
            ("/p?utm_source=a&UTM_Medium=b#top", "/p"),
            ("/p?b=2&gclid=x&a=%7e+1&&fbclid", "/p?b=2&a=%7e+1"),
            ("/p?", "/p"),
            ("/p;jsessionid=A1?id=1", "/p?id=1"),
            ("/p?ref=a&page=2&sid=1&utm=x&q=utm_a", "/p?ref=a&page=2&sid=1&utm=x&q=utm_a"),
        ] {
            assert_eq!(clean(url(found)), url(cleaned));
        }
    }

    #[test]
    fn spellings_of_one_page() {
        for (one, other, is_same) in [
            ("/p", "HTTP://A.example.:80/x/../p", true),
            ("/caf%c3%a9/%7Eann", "/café/~ann", true),
            ("/p?a=1&b=x+y", "/p?b=x%20y&a=1", true),
            ("/p?a[]=1", "/p?a%5B%5D=1", true),
            ("/50%-off", "/50%25-off", true),
            ("/p?a=1&a=2", "/p?a=2&a=1", false),
            ("/p?a=1%262", "/p?a=1&2", false),
            ("/a%2Fb", "/a/b", false),
            ("/p", "/P", false),
            ("/p", "/p/", false),
            ("/p", "//a.example:8443/p", false),
        ] {
            assert_eq!(identity(&url(one)) == identity(&url(other)), is_same, "{one} and {other}");
        }
    }

    #[test]
    fn junk() {
        let long = format!("/{}", "x".repeat(LONGEST));
        let junk = [
            "/logo.PNG?v=2",
            "/a.css",
            "/static/app.js",
            "/all.tar.gz",
            "{{link}}",
            "/p?id={{ id }}",
            "/p/${id}",
            "/<%= url %>",
            "/{% url 'a' %}",
            "/a/a/a",
            "/c/shop/shop/shop/1",
            "/a/b/a/b/",
            "/x/a/b/a/b/p.html",
            "/a/1/a/2/a/3/a/4",
            "/1/1/1/1/1",
            &long,
        ];
        for link in junk {
            assert!(is_junk(&url(link)), "{link}");
        }
        let pages = [
            "/",
            "/manual.pdf",
            "/png",
            "/a.zip/files",
            "/view?file=a.jpg",
            "/wiki/Node.js",
            "/docs/docs",
            "/2020/01/01/1",
            "/1/1/1",
            "/en/shop/en",
            "/s?q={\"a\":{\"b\":1}}",
            "/50%-off",
        ];
        for link in pages {
            assert!(!is_junk(&url(link)), "{link}");
        }
    }
}
