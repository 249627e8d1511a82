//! Whether a page is the page that was wanted, or stands in its place.
//!
//! A false alarm costs more than a miss, since it sends every page of a site by a dearer route.
//! So a marker in the body counts only on a thin page, and the scan of an ordinary page ends as
//! soon as it has seen enough text.

mod outline;
mod rules;
mod shell;
mod signs;
#[cfg(test)]
mod tests;
mod tokens;

use std::fmt;

use self::rules::RULES;
use self::signs::Evidence;
use crate::Page;

/// What a page is worth. It displays as the reason.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// The site's own answer, which may be a 404.
    Good,
    /// The site suspects a robot. A better address may get the page.
    Challenge {
        /// Whose check it is, such as `Cloudflare`, or else `the site`.
        vendor: &'static str,
        /// What gave it away.
        evidence: &'static str,
    },
    /// Scripts, and no content. A browser may get the page.
    Shell,
    /// There is no sign of a block, but something that was expected is missing.
    Lacking {
        /// The field, as the user wrote it.
        field: String,
    },
}

impl Verdict {
    /// Whether it is [`Verdict::Good`].
    pub fn is_good(&self) -> bool {
        *self == Verdict::Good
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Verdict::Good => f.write_str("a good page"),
            Verdict::Challenge { vendor, evidence } => {
                write!(f, "a challenge from {vendor} ({evidence})")
            }
            Verdict::Shell => f.write_str("an empty shell, which needs a browser"),
            Verdict::Lacking { field } => write!(f, "the page lacks {field}"),
        }
    }
}

impl Page {
    /// Whether this is the site's page, or a challenge or an empty shell in its place. It judges
    /// the [`document`](Page::document), by the target's status and headers and by its HTML.
    ///
    /// A 403, 429 or 999 from the target is a challenge. A 404 or 410 never is. Any other error,
    /// such as a 401 or a 500, is the site's own answer unless its body shows a challenge: a
    /// dearer route would only buy the same answer again.
    ///
    /// ```
    /// use sdo_proto::{Page, Verdict, http};
    ///
    /// let page = |html: &str| Page::from(http::Response::new(html));
    /// assert!(page("<h1>Kettle</h1><b>19.99</b>").verdict().is_good());
    /// assert_eq!(page("<div id=root></div><script src=app.js></script>").verdict(), Verdict::Shell);
    /// ```
    pub fn verdict(&self) -> Verdict {
        self.verdict_or(Verdict::Good)
    }

    /// The verdict of a caller who knows what a good page has, and has looked for it. `missing` is
    /// the first field that is not there.
    ///
    /// With none missing the page is good, whatever it looks like. With one missing it is not,
    /// unless it is the target's 404 or 410; a challenge or a shell is then named as the cause.
    pub fn verdict_expecting(&self, missing: Option<&str>) -> Verdict {
        match missing {
            Some(field) => self.verdict_or(Verdict::Lacking { field: field.to_owned() }),
            None => Verdict::Good,
        }
    }

    fn verdict_or(&self, unblocked: Verdict) -> Verdict {
        let document = self.document();
        let evidence = Evidence::of(&document);
        if matches!(evidence.status, 404 | 410) {
            return Verdict::Good;
        }
        match RULES.iter().find(|rule| rule.signs.iter().all(|sign| evidence.shows(sign))) {
            Some(rule) => Verdict::Challenge { vendor: rule.vendor, evidence: rule.evidence },
            None if evidence.is_shell() => Verdict::Shell,
            None => unblocked,
        }
    }
}
