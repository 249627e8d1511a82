use serde_json::json;

use super::rules::RULES;
use crate::{Page, Verdict};

type Headers<'a> = &'a [(&'a str, &'a str)];

const SHELL: &str = "<title>Shop</title><script src=/main.js></script>\
    <noscript>This shop needs JavaScript.</noscript><div id=root></div>";
const WIDGET: &str = "<form><div class='wide g-recaptcha'></div><input type=submit></form>";

/// One page for each rule on the body, in the order of the table.
const CHALLENGES: [(&str, &str); 21] = [
    ("Cloudflare", "<p>Wait</p><script>window._cf_chl_opt = {}</script>"),
    ("Cloudflare", "<div id=cf-error-details><h1><span>Error</span><span>1020</span></h1></div>"),
    ("Cloudflare", "<TITLE>\n Just a Moment&hellip;</TITLE>"),
    ("AWS WAF", "<script type='text/javascript'>gokuProps = {}</script>"),
    ("DataDome", "<script>var dd = {host: 'geo.captcha-delivery.com'}</script>"),
    ("DataDome", "<iframe title='a > b' src = \"https://geo.captcha-delivery.com/c\"></iframe>"),
    ("HUMAN", "<div hidden id=\"px-captcha\"></div>"),
    ("HUMAN", "<meta name=description content=px-captcha>"),
    ("HUMAN", "<h2>Robot or <b>human</b>?</h2>"),
    ("HUMAN", "<title>Access to this page has been denied.</title>"),
    ("Akamai", "<H1>Access Denied</H1>Reference&#32;&#x23;18&#46;1"),
    ("Akamai", "<div id='sec-if-cpt-container'></div>"),
    ("Akamai", "<script>send({'bm-verify': 1})</script>"),
    ("Akamai", "<meta http-equiv=refresh content=\"5; URL='/?bm-verify=1'\">"),
    ("Imperva", "<iframe src=/_Incapsula_Resource?a=1></iframe>"),
    ("Imperva", "<p>Incapsula&nbsp;incident ID: 7"),
    ("Imperva", "<h1>Pardon Our Interruption...</h1>"),
    ("Amazon", "<form method=get action='/errors/validateCaptcha'><input name=letters></form>"),
    ("Kasada", "<script>KPSDK.scriptStart = KPSDK.now()</script>"),
    ("Anubis", "<script id=anubis_challenge type=application/json>{}</script>"),
    ("the site", "<h1>Sind Sie ein Mensch?</h1>Ihre Adresse: 10.0.0.12<div class=h-captcha></div>"),
];

fn stored(service: &str, status: u16, headers: Headers<'_>, body: &str) -> Page {
    let reply = http::Response::builder().status(status);
    let reply = headers.iter().fold(reply, |reply, &(name, value)| reply.header(name, value));
    Page::stored(service, reply.body(body.into()).unwrap(), None)
}

fn html(body: &str) -> Page {
    stored("scrapedo", 200, &[("content-type", "text/html; charset=utf-8")], body)
}

fn vendor(page: &Page) -> Option<&'static str> {
    match page.verdict() {
        Verdict::Challenge { vendor, .. } => Some(vendor),
        _ => None,
    }
}

fn article() -> String {
    "<p>A kettle boils water faster than a pan does.</p>".repeat(30)
}

#[test]
fn each_rule_on_the_body_finds_its_challenge() {
    let is_on_head = |evidence: &str| evidence.contains("header") || evidence.contains("status");
    let rules: Vec<_> = RULES.iter().filter(|rule| !is_on_head(rule.evidence)).collect();
    assert_eq!(rules.len(), CHALLENGES.len());
    for (rule, (vendor, body)) in rules.iter().zip(CHALLENGES) {
        let expected = Verdict::Challenge { vendor, evidence: rule.evidence };
        assert_eq!(html(body).verdict(), expected, "{body}");
    }
}

#[test]
fn a_marker_beside_plenty_of_text_is_no_challenge_but_for_anubis() {
    for (name, body) in CHALLENGES {
        for page in [format!("{body}{}", article()), format!("{}{body}", article())] {
            assert_eq!(vendor(&html(&page)), Some(name).filter(|&name| name == "Anubis"), "{body}");
        }
    }
}

#[test]
fn a_marker_that_is_only_quoted_is_no_challenge() {
    for (name, body) in CHALLENGES.into_iter().filter(|(_, body)| !body.contains("incident")) {
        let quoted = [
            html(&format!("<pre>{}</pre>", body.replace('<', "&lt;"))),
            html(&format!("<p>Hello<!-- {body} -->")),
            html(&format!("# Notes\n\n```\n{body}\n```")),
            stored("scrapedo", 200, &[("content-type", "application/xml")], body),
            stored("scrapedo", 200, &[("content-type", "text/markdown")], body),
            stored("scrapedo", 200, &[], &json!({ "sample": body }).to_string()),
        ];
        assert!(quoted.iter().all(|page| page.verdict().is_good()), "{name}: {body}");
    }
}

#[test]
fn the_targets_headers_and_status_are_enough() {
    let table: [(&str, u16, Headers<'_>, Option<&str>); _] = [
        ("scrapedo", 200, &[("cf-mitigated", "Challenge")], Some("Cloudflare")),
        ("zenrows", 200, &[("zr-cf-mitigated", "challenge")], Some("Cloudflare")),
        ("direct", 202, &[("x-amzn-waf-action", "captcha")], Some("AWS WAF")),
        ("direct", 200, &[("x-amzn-waf-action", "allow")], None),
        ("scrapedo", 403, &[("x-dd-b", "2")], Some("DataDome")),
        ("scrapedo", 200, &[("x-dd-b", "3"), ("x-datadome", "protected"), ("cf-ray", "1")], None),
        ("scrapedo", 429, &[("x-vercel-mitigated", "challenge")], Some("Vercel")),
        ("scrapedo", 403, &[], Some("the site")),
        ("scrapedo", 429, &[], Some("the site")),
        ("scrapedo", 999, &[], Some("the site")),
        ("scrapedo", 401, &[], None),
        ("scrapedo", 503, &[], None),
        ("scrapedo", 404, &[("cf-mitigated", "challenge")], None),
        ("scrapedo", 200, &[("scrape.do-initial-status-code", "403")], None),
    ];
    for (service, status, headers, expected) in table {
        let page = stored(service, status, headers, &article());
        assert_eq!(vendor(&page), expected, "{status} {headers:?}");
    }
    let refused = stored("scrapedo", 200, &[("scrape.do-initial-status-code", "403")], "<p>No.");
    assert_eq!(vendor(&refused), Some("the site"));
    assert_eq!(vendor(&stored("scrapedo", 503, &[], CHALLENGES[0].1)), Some("Cloudflare"));
}

#[test]
fn small_honest_pages_are_good() {
    let script = "<script src=/app.js></script>";
    for body in [
        String::new(),
        "<html><body></body></html>".to_owned(),
        format!("<p>Closed today.{script}"),
        format!("<svg><path/><p>Never closed.{script}"),
        format!("<my-shop><template shadowrootmode=open>Kettle</template></my-shop>{script}"),
        format!("<img src=/cat.jpg>{script}"),
        format!("<h1>Kettle</h1><div id=app></div>{script}"),
        format!("<b>19,99</b><div id=app></div>{script}"),
        format!("<div id=root><div></div><p>Hello</p></div>{script}"),
        format!("<div id=root></div><noscript>{}</noscript>{script}", article()),
        format!("<h1>Kettle</h1><b>19.99</b>{WIDGET}Verify your address for our newsletter"),
        format!("<h1>Write to us</h1>{WIDGET}"),
        format!("<h1>Log in to continue</h1><input type=password>{WIDGET}"),
        "<title>Just a moment of calm: teas</title><p>Green, black and white.".to_owned(),
        "<h1>Access denied? Try this</h1><p>Send us the Reference # that you see.".to_owned(),
        "<div id=cf-error-details>Error 522: the origin is down</div>".to_owned(),
        "<p>Hi<link rel=preconnect href=//captcha-delivery.com><style>#px-captcha {}</style>"
            .to_owned(),
        "<p>Hi<script src='/_Incapsula_Resource?a=1'></script><script>_pxAppId = 1</script>"
            .to_owned(),
        format!(r#"<script type="application/ld+json">{{"@type": ["Product"]}}</script>{SHELL}"#),
        format!(
            r#"<script id=__NEXT_DATA__ type=application/json>{{"props":{{"a":[1]}}}}</script>{SHELL}"#
        ),
    ] {
        assert_eq!(html(&body).verdict(), Verdict::Good, "{body}");
    }
}

#[test]
fn scripts_with_nothing_to_show_are_a_shell() {
    for body in [
        SHELL.to_owned(),
        "\u{feff}<!doctype html><script type=module>start()</script><body>&nbsp;</body>".to_owned(),
        "<svg><title>Logo</title><text>Shop</text></svg><img width=1><script>a</script>".to_owned(),
        "<nav>Home Shop</nav><div id=__nuxt><div><img></div></div>Loading<script>a</script>"
            .to_owned(),
        format!("{SHELL}<script>onBlock('captcha-delivery.com')</script>"),
        format!(r#"{SHELL}<script type="application/ld+json">{{"@type":"WebSite"}}</script>"#),
        format!(
            r#"{SHELL}<script id=__NEXT_DATA__>{{"props":{{"pageProps":{{}}}},"page":"/"}}</script>"#
        ),
    ] {
        assert_eq!(html(&body).verdict(), Verdict::Shell, "{body}");
    }
    assert!(stored("scrapedo", 302, &[], SHELL).verdict().is_good());
}

#[test]
fn the_document_inside_an_envelope_is_judged() {
    let wrapped = |service, envelope: serde_json::Value| {
        stored(service, 200, &[("content-type", "application/json")], &envelope.to_string())
    };
    assert_eq!(
        wrapped("scrapedo", json!({"content": SHELL, "frames": []})).verdict(),
        Verdict::Shell
    );
    assert_eq!(wrapped("zenrows", json!({"html": SHELL, "xhr": []})).verdict(), Verdict::Shell);
    assert_eq!(
        vendor(&wrapped("scrapedo", json!({"content": "", "statusCode": 403}))),
        Some("the site")
    );
    for page in [
        wrapped("scrapedo", json!({"content": SHELL, "statusCode": 404})),
        wrapped("scrapedo", json!({"content": SHELL, "author": "Ann"})),
        wrapped("scrapedo", json!({ "html": SHELL })),
        wrapped("direct", json!({ "content": SHELL })),
    ] {
        assert!(page.verdict().is_good());
    }
}

#[test]
fn what_is_expected_overrules_the_detector_both_ways() {
    let lacking = html(&article()).verdict_expecting(Some(".price"));
    assert_eq!(lacking.to_string(), "the page lacks .price");
    assert!(html(CHALLENGES[0].1).verdict_expecting(None).is_good());
    assert_eq!(html(SHELL).verdict_expecting(Some(".price")), Verdict::Shell);
    assert_eq!(
        html(CHALLENGES[0].1).verdict_expecting(Some(".price")).to_string(),
        "a challenge from Cloudflare (_cf_chl_opt in a script)"
    );
    for status in [404, 410] {
        assert!(stored("zenrows", status, &[], SHELL).verdict_expecting(Some(".price")).is_good());
    }
}
