//! Masking.

use sdo_proto::Secret;
use sdo_proto::service::redact_url;

use crate::Input;
use crate::token::{MARK, Token, assert_unshown, unmarked};

const AROUND: &[&str] = &[
    " ",
    "&",
    "\"",
    "'",
    "\\",
    "%",
    "%2",
    "*",
    "=",
    ":",
    ",",
    "\n",
    "é",
    "token",
    "token=",
    "\"api_key\":\"",
    "x-token: ",
    "https://a.example/?",
    "@",
];

const LABELS: &[(&str, &str)] = &[
    ("?token=", "&url=x"),
    (" API_KEY=", " "),
    ("&apikey=", ""),
    ("'access-token=", "'"),
    ("{\"AccessToken\" : \"", "\"}"),
    ("{\"api-key\":\"", "\""),
    ("\nX-Token:\t", ";"),
];

/// No echo of the client's token survives, nor a stranger's under a label, nor a URL's password.
/// Text that holds none of these is left alone.
pub fn redact(input: &mut Input<'_>) {
    let token = Token::new(input);
    let secret = Secret::new(&token.0);
    assert_unshown(&format!("{secret:?}"));

    let text = token.amid(input, 8, AROUND);
    let masked = secret.mask(&text);
    assert!(!masked.contains(MARK), "{token:?} shows in {masked:?}, from {text:?}");
    assert_unshown(&secret.redact(&text));
    assert_eq!(secret.mask_bytes(text.as_bytes()), masked.as_bytes());
    if text.contains(MARK) {
        input.reach("echo");
    } else {
        assert_eq!(masked, text);
    }

    let before = unmarked(input.text(4, AROUND));
    if !["token", "key"].iter().any(|name| before.to_lowercase().contains(name)) {
        assert_eq!(secret.redact(&before), before);
        let (label, end) = input.pick(LABELS);
        let masked = sdo_proto::redact(&format!("{before}{label}{MARK}-é%2F{MARK}{end}"));
        assert_eq!(masked, format!("{before}{label}***{end}"));
        input.reach("label");
    }

    let password = unmarked(input.text(3, &["@", "/", ":", "?", "#", "://"]));
    let scheme = input.pick(&["https://", "HTTP://", "ftp://", "", "http:/", "//"]);
    let path = "/é?a=b".repeat(input.pick(&[0, 1, 50]));
    assert_unshown(&redact_url(&format!("{scheme}ann:{MARK}{password}{MARK}@a.example{path}")));
}
