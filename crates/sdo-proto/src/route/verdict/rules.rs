//! The known challenges.
//!
//! A protected site has its vendor's headers, cookies and sensor script on its good pages too, so
//! none of those is a rule. Before adding one, look for its marker on pages that were let through.

use super::signs::Sign::{
    self, Attribute, FirstStatus, Header, Heading, LoneCaptcha, Script, ScriptId, Status, Text,
    Title,
};

/// A page that shows all of `signs` is a challenge.
pub(super) struct Rule {
    pub(super) vendor: &'static str,
    pub(super) evidence: &'static str,
    pub(super) signs: &'static [Sign],
}

const fn rule(vendor: &'static str, evidence: &'static str, signs: &'static [Sign]) -> Rule {
    Rule { vendor, evidence, signs }
}

const SITE: &str = "the site";

/// The first that fits wins, so those that can name a vendor come first.
#[rustfmt::skip]
pub(super) const RULES: &[Rule] = &[
    rule("Cloudflare", "the header cf-mitigated", &[Header("cf-mitigated", &["challenge"])]),
    rule("AWS WAF", "the header x-amzn-waf-action", &[Status(&[202, 405]), Header("x-amzn-waf-action", &[])]),
    rule("DataDome", "the header x-dd-b", &[Header("x-dd-b", &["1", "2"])]),
    rule("Vercel", "the header x-vercel-mitigated", &[Header("x-vercel-mitigated", &["challenge"])]),

    rule("Cloudflare", "_cf_chl_opt in a script", &[Script("_cf_chl_opt")]),
    rule("Cloudflare", "its page for blocked visitors", &[
        Attribute("", "id", "cf-error-details"),
        Text(&["1010", "1012", "1015", "1020", "you have been blocked"]),
    ]),
    rule("Cloudflare", "the title \"Just a moment\"", &[Title("just a moment")]),
    rule("AWS WAF", "gokuProps in a script", &[Script("gokuProps")]),
    rule("DataDome", "a script for captcha-delivery.com", &[Script("captcha-delivery.com")]),
    rule("DataDome", "a frame from captcha-delivery.com", &[Attribute("iframe", "src", "captcha-delivery.com")]),
    rule("HUMAN", "the element px-captcha", &[Attribute("", "id", "px-captcha")]),
    rule("HUMAN", "the description px-captcha", &[Attribute("meta", "content", "px-captcha")]),
    rule("HUMAN", "the heading \"Robot or human?\"", &[Heading("robot or human")]),
    rule("HUMAN", "the heading \"Access to this page has been denied\"", &[Heading("access to this page has been denied")]),
    rule("Akamai", "\"Access Denied\" with a reference", &[
        Heading("access denied"),
        Text(&["reference #", "errors.edgesuite.net"]),
    ]),
    rule("Akamai", "the element sec-if-cpt-container", &[Attribute("", "id", "sec-if-cpt-container")]),
    rule("Akamai", "bm-verify in a script", &[Script("bm-verify")]),
    rule("Akamai", "a refresh to bm-verify", &[Attribute("meta", "content", "bm-verify")]),
    rule("Imperva", "a frame from _Incapsula_Resource", &[Attribute("iframe", "src", "_Incapsula_Resource")]),
    rule("Imperva", "an incident ID", &[Text(&["incapsula incident id"])]),
    rule("Imperva", "the heading \"Pardon Our Interruption\"", &[Heading("pardon our interruption")]),
    rule("Amazon", "a form for validateCaptcha", &[Attribute("form", "action", "/errors/validateCaptcha")]),
    rule("Kasada", "KPSDK.scriptStart in a script", &[Script("KPSDK.scriptStart")]),
    rule("Anubis", "the script anubis_challenge", &[ScriptId("anubis_challenge")]),

    rule(SITE, "status 403", &[Status(&[403])]),
    rule(SITE, "status 429", &[Status(&[429])]),
    rule(SITE, "status 999", &[Status(&[999])]),
    rule(SITE, "a refusal as its first status", &[FirstStatus(&[403, 429, 999])]),
    rule(SITE, "a captcha and nothing else", &[LoneCaptcha]),
];
