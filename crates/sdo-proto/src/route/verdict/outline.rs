//! What a thin page shows to a visitor.

use memchr::memmem;

use super::tokens::{Tag, Token, Tokens};

/// A page with this many characters of visible text is not thin.
const PLENTY: usize = 1000;

/// A `<noscript>` that speaks of scripts and is shorter than this only asks for them.
const LONGEST_NOTICE: usize = 600;

/// The ids of the elements that the common frameworks draw an application into.
const MOUNT_IDS: [&str; 4] = ["root", "app", "__next", "__nuxt"];

const CAPTCHA_CLASSES: [&str; 4] = ["g-recaptcha", "h-captcha", "cf-turnstile", "frc-captcha"];
const CAPTCHA_FRAMES: [&str; 3] = ["/recaptcha/", "hcaptcha.com", "challenges.cloudflare.com"];

/// Text is in lower case, with single spaces.
#[derive(Default)]
pub(super) struct Outline<'a> {
    pub(super) title: String,
    /// Each `<h1>` and `<h2>`.
    pub(super) headings: Vec<String>,
    pub(super) text: String,
    /// The characters of `text`.
    pub(super) length: usize,
    /// Those outside the header, the navigation and the footer.
    pub(super) main_length: usize,
    pub(super) has_main_heading: bool,
    pub(super) has_text_outside_forms: bool,
    pub(super) has_program: bool,
    pub(super) has_empty_mount: bool,
    /// An image, a player or a frame.
    pub(super) has_media: bool,
    /// Something to fill in.
    pub(super) has_fields: bool,
    pub(super) has_captcha: bool,
    pub(super) linked_data: Vec<&'a [u8]>,
    pub(super) next_data: Option<&'a [u8]>,
}

/// Where in the document the scan is.
#[derive(Default)]
struct Scan<'a> {
    outline: Outline<'a>,
    /// The numbers of open elements of each kind.
    unseen: usize,
    margins: usize,
    forms: usize,
    /// Where the open heading starts in the text.
    heading: Option<usize>,
    /// The text of the open `<noscript>`.
    noscript: Option<Vec<u8>>,
    /// The name of a mount node that is empty so far, and the number of open elements of that name.
    mount: Option<(&'a [u8], usize)>,
}

impl<'a> Outline<'a> {
    /// Gives up as soon as the page has shown plenty of text.
    pub(super) fn if_thin(html: &'a [u8]) -> Option<Self> {
        let mut scan = Scan::default();
        for token in Tokens::new(html) {
            match token {
                Token::Text(text) => scan.text(text),
                Token::Open(tag) => scan.open(tag),
                Token::Close(tag) => scan.close(tag),
                Token::Raw(tag, content) => scan.raw(tag, content),
            }
            if scan.outline.length >= PLENTY {
                return None;
            }
        }
        scan.end_noscript();
        scan.outline.has_empty_mount |= scan.mount.is_some();
        // An element that was never closed may have hidden any amount of text from the scan.
        (scan.outline.length < PLENTY && scan.unseen == 0).then_some(scan.outline)
    }

    /// Whether the text has a currency's sign or a number with two decimals.
    pub(super) fn shows_price(&self) -> bool {
        let is_amount = |word: &str| {
            let word = word.trim_matches(|c: char| !c.is_ascii_digit());
            let cents = word.rsplit_once(['.', ',']).map_or("", |(_, cents)| cents);
            // An IP address has more dots.
            cents.len() == 2 && word.matches('.').count() < 3 && !word.contains(char::is_alphabetic)
        };
        self.text.contains(['$', '€', '£', '¥', '₹']) || self.text.split(' ').any(is_amount)
    }
}

impl<'a> Scan<'a> {
    fn text(&mut self, raw: &[u8]) {
        let raw = raw.trim_ascii();
        if raw.is_empty() || self.unseen > 0 {
            return;
        }
        if let Some(noscript) = &mut self.noscript {
            return noscript.extend(raw.iter().chain(b" "));
        }
        let outline = &mut self.outline;
        let added = append_words(&mut outline.text, raw);
        if added > 0 {
            outline.length += added;
            outline.main_length += if self.margins == 0 { added } else { 0 };
            outline.has_text_outside_forms |= self.forms == 0;
            self.mount = None;
        }
    }

    fn open(&mut self, tag: Tag<'a>) {
        if let Some(open) = self.count_of(tag).filter(|_| !tag.is_self_closing()) {
            *open += 1;
        }
        if self.unseen > 0 || self.noscript.is_some() {
            return;
        }
        if tag.is("noscript") {
            self.noscript = Some(Vec::new());
        } else if tag.is_any(&["h1", "h2"]) {
            self.heading = Some(self.outline.text.len());
        } else if tag.is_any(&["img", "video", "audio", "iframe", "frame", "embed", "object"]) {
            let is_pixel = matches!(tag.attribute("width"), Some(b"0" | b"1"));
            self.outline.has_media |= !is_pixel;
        } else if tag.is("select") || (tag.is("input") && is_filled_in(tag)) {
            self.outline.has_fields = true;
            self.mount = None;
        }
        self.outline.has_captcha |= is_captcha(tag);
        match &mut self.mount {
            Some((name, open)) => *open += usize::from(name.eq_ignore_ascii_case(tag.name)),
            None => self.mount = is_mount(tag).then_some((tag.name, 1)),
        }
    }

    fn close(&mut self, tag: Tag<'a>) {
        if let Some(open) = self.count_of(tag) {
            *open = open.saturating_sub(1);
        }
        if tag.is("noscript") {
            self.end_noscript();
        }
        if self.unseen > 0 || self.noscript.is_some() {
            return;
        }
        let outline = &mut self.outline;
        if let Some(start) = self.heading.take_if(|_| tag.is_any(&["h1", "h2"]))
            && start < outline.text.len()
        {
            outline.headings.push(outline.text[start..].trim().to_owned());
            outline.has_main_heading |= self.margins == 0;
        }
        if let Some((name, open)) = &mut self.mount {
            *open -= usize::from(name.eq_ignore_ascii_case(tag.name));
        }
        outline.has_empty_mount |= self.mount.take_if(|(_, open)| *open == 0).is_some();
    }

    fn raw(&mut self, tag: Tag<'a>, content: &'a [u8]) {
        let outline = &mut self.outline;
        if tag.is("script") {
            outline.has_program |= tag.is_program();
            if tag.attribute("id") == Some(b"__NEXT_DATA__") {
                outline.next_data = Some(content);
            } else if tag.attribute("type").is_some_and(|kind| kind.ends_with(b"ld+json")) {
                outline.linked_data.push(content);
            }
        } else if tag.is("title") && self.unseen == 0 && outline.title.is_empty() {
            append_words(&mut outline.title, content);
        } else if tag.is("textarea") && self.noscript.is_none() {
            // A widget that has been drawn keeps its answer in one.
            outline.has_fields |=
                !tag.attribute("name").unwrap_or_default().ends_with(b"-response");
        }
    }

    /// Some sites, such as Discourse forums, have their whole content in a `<noscript>`.
    fn end_noscript(&mut self) {
        let Some(text) = self.noscript.take() else { return };
        let is_about_scripts = |text: Vec<u8>| {
            ["script", "enable js", "browser"]
                .iter()
                .any(|it| memmem::find(&text, it.as_bytes()).is_some())
        };
        if text.len() >= LONGEST_NOTICE || !is_about_scripts(text.to_ascii_lowercase()) {
            self.text(&text);
        }
    }

    fn count_of(&mut self, tag: Tag<'_>) -> Option<&mut usize> {
        // A template with this attribute is drawn as the shadow tree of its parent.
        if tag.is("svg") || (tag.is("template") && tag.attribute("shadowrootmode").is_none()) {
            Some(&mut self.unseen)
        } else if tag.is_any(&["header", "nav", "footer"]) {
            Some(&mut self.margins)
        } else {
            tag.is("form").then_some(&mut self.forms)
        }
    }
}

fn is_mount(tag: Tag<'_>) -> bool {
    tag.is("app-root")
        || tag
            .attribute("id")
            .is_some_and(|id| MOUNT_IDS.iter().any(|known| id == known.as_bytes()))
}

fn is_filled_in(input: Tag<'_>) -> bool {
    let kind = input.attribute("type").unwrap_or_default();
    let others = ["hidden", "submit", "button", "checkbox", "image"];
    !others.iter().any(|other| kind.eq_ignore_ascii_case(other.as_bytes()))
}

fn is_captcha(tag: Tag<'_>) -> bool {
    if tag.is("iframe") {
        let source = tag.attribute("src").unwrap_or_default();
        return CAPTCHA_FRAMES.iter().any(|known| memmem::find(source, known.as_bytes()).is_some());
    }
    let mut classes = tag.attribute("class").unwrap_or_default().split(u8::is_ascii_whitespace);
    classes.any(|class| CAPTCHA_CLASSES.iter().any(|known| class == known.as_bytes()))
}

/// Adds the words of `raw`, until they are plenty, and gives the number of characters added.
fn append_words(text: &mut String, raw: &[u8]) -> usize {
    let raw = String::from_utf8_lossy(raw);
    let (mut rest, mut added, mut is_new_word) = (&*raw, 0, true);
    while let Some((character, after)) = next_character(rest).filter(|_| added < PLENTY) {
        rest = after;
        if character.is_whitespace() {
            is_new_word = true;
            continue;
        }
        if std::mem::take(&mut is_new_word) && !text.is_empty() {
            text.push(' ');
            added += 1;
        }
        text.extend(character.to_lowercase());
        added += 1;
    }
    added
}

/// Of character references, only the numeric ones and the few that a rule's words hold are read.
fn next_character(text: &str) -> Option<(char, &str)> {
    let reference = || {
        let rest = text.strip_prefix('&')?;
        let end = rest.bytes().take(10).position(|byte| byte == b';')?;
        let character = match &rest[..end] {
            "nbsp" => ' ',
            "hellip" => '…',
            "euro" => '€',
            "pound" => '£',
            name => {
                let digits = name.strip_prefix('#')?;
                let (digits, radix) =
                    digits.strip_prefix(['x', 'X']).map_or((digits, 10), |hex| (hex, 16));
                char::from_u32(u32::from_str_radix(digits, radix).ok()?)?
            }
        };
        Some((character, &rest[end + 1..]))
    };
    let mut characters = text.chars();
    reference().or_else(|| Some((characters.next()?, characters.as_str())))
}
