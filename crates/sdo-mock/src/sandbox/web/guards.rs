//! Hosts that need a browser, a better address or both, and what they send to other visits.

use super::Visit;
use super::document::in_markdown;
use crate::Reply;

const SHELL: &str = r#"<!doctype html>
<html lang="en">
<head><meta charset="utf-8"><title>Sandbox shop</title><script src="/app.js" defer></script></head>
<body><div id="root"></div></body>
</html>
"#;

/// With the markers of Cloudflare's, so that a detector knows it.
const CHALLENGE: &str = r#"<!doctype html>
<html lang="en">
<head><meta charset="utf-8"><title>Just a moment...</title></head>
<body>
<p>The sdo sandbox made this challenge up.</p>
<script>window._cf_chl_opt = {cType: "managed"};</script>
</body>
</html>
"#;

/// What the host `name` sends in place of its page. A 200 is billed, and the 503 is free.
pub(super) fn turn_away(name: &str, visit: Visit) -> Option<Reply> {
    let page =
        |html, markdown| if visit.markdown { in_markdown(markdown) } else { Reply::html(html) };
    match name {
        "refusing" if !visit.residential => Some(Reply::text("Not from this address.").status(503)),
        "walled" | "hard" if !visit.residential => Some(page(CHALLENGE, "Just a moment...\n")),
        "shell" | "hard" if !visit.browser => Some(page(SHELL, "")),
        _ => None,
    }
}
