//! What a cell looks like. Whether a URL can be fetched is for the service's options to say.

/// The last word of a heading for URLs.
const URL_WORDS: [&str; 10] =
    ["url", "urls", "uri", "link", "links", "href", "page", "website", "site", "address"];

pub(super) fn like_url(cell: &str) -> bool {
    has_scheme(cell) && !cell.contains(char::is_whitespace)
}

/// A URL, or a faulty one: with a space, with a mistyped scheme or with none.
pub(super) fn meant_as_url(cell: &str) -> bool {
    let host = cell.split(['/', '?', ':']).next().unwrap_or_default();
    let is_domain = host.rsplit_once('.').is_some_and(|(name, top)| {
        name.chars().all(|c| c.is_alphanumeric() || c == '.' || c == '-')
            && top.len() > 1
            && top.chars().all(char::is_alphabetic)
            && !is_url_word(top)
    });
    let is_one_word = !cell.contains(char::is_whitespace);
    has_scheme(cell)
        || (is_one_word
            && (is_domain || cell.starts_with('/') || cell.contains(":/") || cell.contains("//")))
}

/// `URL`, `Product page`, `image_link`.
pub(super) fn like_url_heading(cell: &str) -> bool {
    let mut words = cell.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
    words.next_back().is_some_and(is_url_word) && !meant_as_url(cell)
}

pub(super) fn is_url_heading(cell: &str) -> bool {
    cell.eq_ignore_ascii_case("url")
}

/// A number or a date, which a heading seldom is.
pub(super) fn like_value(cell: &str) -> bool {
    cell.contains(char::is_numeric) && !cell.contains(char::is_alphabetic)
}

/// Whether `next` reads like the rest of `url`, cut off at a separator that belongs to it.
pub(super) fn like_rest_of(url: &str, next: &str) -> bool {
    let is_page = next.rsplit_once('.').is_some_and(|(_, ending)| ending.contains("htm"));
    url.contains(['?', '@']) || next.contains(['/', '=', '&']) || is_page
}

fn has_scheme(cell: &str) -> bool {
    ["http://", "https://"].iter().any(|scheme| {
        cell.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme))
    })
}

fn is_url_word(word: &str) -> bool {
    URL_WORDS.iter().any(|known| known.eq_ignore_ascii_case(word))
}
