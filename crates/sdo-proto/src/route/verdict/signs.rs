//! The signs that rules are made of, and how each is looked for.

use memchr::memmem;

use super::outline::Outline;
use super::shell;
use super::tokens::{Token, Tokens};
use crate::Page;
use crate::wire::media_type;

/// Something that a page shows. Words are given in lower case, and match in any case.
pub(super) enum Sign {
    /// The target's status is one of these.
    Status(&'static [u16]),
    /// The target sent this header with one of these values, or with any if none is listed.
    Header(&'static str, &'static [&'static str]),
    /// HTML of any length has a script with this id.
    ScriptId(&'static str),

    // The rest are seen only on a thin HTML page.
    /// The target's first status is one of these. With plenty of text, the browser got past it.
    FirstStatus(&'static [u16]),
    /// The title is this, but for its closing punctuation.
    Title(&'static str),
    /// The title or a top heading is this, but for its closing punctuation.
    Heading(&'static str),
    /// The visible text holds one of these.
    Text(&'static [&'static str]),
    /// A script's code or address holds this, and the page is not an application's shell, whose
    /// code may well be prepared for a challenge.
    Script(&'static str),
    /// A tag of this name, or any if that is empty, has this attribute, and its value holds this.
    Attribute(&'static str, &'static str, &'static str),
    /// A captcha widget is all that the page offers.
    LoneCaptcha,
}

/// Parts of what a page that only checks its visitor says, in the commonest languages.
#[rustfmt::skip]
const CHECKING_WORDS: &[&str] = &[
    "human", "robot", "a bot", "verif", "security check", "to continue", "to proceed", "one more step",
    "unusual traffic", "complete the captcha", "mensch", "sicherheits", "humain", "vérif", "robô",
    "umano", "робот", "человек", "人間", "ロボット", "验证", "驗證", "로봇",
];

/// A request to solve a captcha is a few sentences at most.
const LONGEST_CHECK: usize = 400;

/// What is known of one document.
pub(super) struct Evidence<'a> {
    pub(super) status: u16,
    page: &'a Page,
    /// Empty unless the document is HTML.
    html: &'a [u8],
    /// Only of a thin HTML page.
    outline: Option<Outline<'a>>,
}

impl<'a> Evidence<'a> {
    pub(super) fn of(document: &'a Page) -> Self {
        let body = document.bytes();
        // A service may leave the type of the original on a page that it turned into Markdown.
        let is_html =
            matches!(&*media_type(document.headers()), "" | "text/html" | "application/xhtml+xml")
                && body
                    .strip_prefix(b"\xef\xbb\xbf")
                    .unwrap_or(body)
                    .trim_ascii_start()
                    .starts_with(b"<");
        Evidence {
            status: document.status_outside_envelope().as_u16(),
            page: document,
            html: if is_html { body } else { &[] },
            outline: is_html.then(|| Outline::if_thin(body)).flatten(),
        }
    }

    pub(super) fn is_shell(&self) -> bool {
        (200..300).contains(&self.status) && self.outline.as_ref().is_some_and(shell::is_shell)
    }

    pub(super) fn shows(&self, sign: &Sign) -> bool {
        match (sign, &self.outline) {
            (Sign::Status(statuses), _) => statuses.contains(&self.status),
            (Sign::Header(name, values), _) => self.page.target_header(name).is_some_and(|value| {
                values.is_empty() || values.iter().any(|known| value.eq_ignore_ascii_case(known))
            }),
            (Sign::ScriptId(id), _) => self.any_token(id, |token| {
                matches!(token, Token::Raw(tag, _)
                    if tag.is("script") && tag.attribute("id") == Some(id.as_bytes()))
            }),
            (_, None) => false,
            (Sign::FirstStatus(statuses), Some(_)) => {
                statuses.iter().any(|&status| self.page.initial_status() == Some(status.into()))
            }
            (Sign::Title(words), Some(outline)) => says(&outline.title, words),
            (Sign::Heading(words), Some(outline)) => {
                outline.headings.iter().chain([&outline.title]).any(|text| says(text, words))
            }
            (Sign::Text(choices), Some(outline)) => holds_any(&outline.text, choices),
            (Sign::Script(marker), Some(outline)) => {
                let has_marker = |text: &[u8]| holds(text, marker);
                !outline.has_empty_mount
                    && self.any_token(marker, |token| {
                        matches!(token, Token::Raw(tag, code) if tag.is_program()
                            && (has_marker(code) || tag.attribute("src").is_some_and(has_marker)))
                    })
            }
            (Sign::Attribute(name, attribute, marker), Some(_)) => {
                self.any_token(marker, |token| {
                    matches!(token, Token::Open(tag) if (name.is_empty() || tag.is(name))
                    && tag.attribute(attribute).is_some_and(|value| holds(value, marker)))
                })
            }
            (Sign::LoneCaptcha, Some(outline)) => is_lone_captcha(outline),
        }
    }

    /// The tokens are read only if `marker` is somewhere in the page, which is much quicker to tell.
    fn any_token(&self, marker: &str, test: impl FnMut(Token<'a>) -> bool) -> bool {
        holds(self.html, marker) && Tokens::new(self.html).any(test)
    }
}

/// A form with fields to fill in, or a price, is content with a widget beside it.
fn is_lone_captcha(outline: &Outline<'_>) -> bool {
    let asks_for_proof =
        holds_any(&outline.title, CHECKING_WORDS) || holds_any(&outline.text, CHECKING_WORDS);
    let is_bare = !outline.has_text_outside_forms && outline.length < LONGEST_CHECK / 4;
    outline.has_captcha
        && !outline.has_fields
        && !outline.shows_price()
        && outline.length < LONGEST_CHECK
        && (asks_for_proof || is_bare)
}

fn says(text: &str, words: &str) -> bool {
    text.trim_end_matches(['.', '…', '?', '!', ' ']) == words
}

fn holds(text: &[u8], marker: &str) -> bool {
    memmem::find(text, marker.as_bytes()).is_some()
}

fn holds_any(text: &str, choices: &[&str]) -> bool {
    choices.iter().any(|choice| text.contains(choice))
}
