//! The made-up web: each URL is a product, and always the same one.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::Reply;

/// One sand-coloured pixel.
const PNG: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGN4cKABAASkAiHFty1EAAAAAElFTkSuQmCC";

const NOTICE: &str =
    "The sdo sandbox made this page up. Nothing was fetched, and nothing was paid.";
const MATERIALS: [&str; 8] =
    ["Copper", "Walnut", "Linen", "Granite", "Bamboo", "Enamel", "Cork", "Pewter"];
const THINGS: [&str; 8] = ["kettle", "lamp", "stool", "planter", "tray", "clock", "bowl", "shelf"];

struct Product {
    name: String,
    price: String,
    link: String,
}

impl Product {
    fn of(seed: &str) -> Self {
        let hash = hash(seed) as usize;
        let (number, cents) = (hash / 64 % 9000 + 1000, hash / 7 % 19_500 + 500);
        Product {
            name: format!("{} {} {number}", MATERIALS[hash % 8], THINGS[hash / 8 % 8]),
            price: format!("${}.{:02}", cents / 100, cents % 100),
            link: format!("/products/{}", number + 1),
        }
    }
}

/// Unlike the standard hasher, a checksum is the same in every Rust version.
pub(super) fn hash(text: &str) -> u32 {
    let mut crc = flate2::Crc::new();
    crc.update(text.as_bytes());
    crc.sum()
}

pub(super) fn page(url: &str, markdown: bool) -> Reply {
    let Product { name, price, link } = Product::of(url);
    let url = url.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    if markdown {
        let text = format!("# {name}\n\n{price}\n\n{NOTICE}\n\n{url}\n\n[Next product]({link})\n");
        return Reply::typed("text/markdown; charset=utf-8", text);
    }
    Reply::html(format!(
        r#"<!doctype html>
<html lang="en">
<head><meta charset="utf-8"><title>{name} | Sandbox shop</title></head>
<body>
<h1>{name}</h1>
<p><span class="price">{price}</span></p>
<p class="notice">{NOTICE}</p>
<p class="url">{url}</p>
<a href="{link}">Next product</a>
</body>
</html>
"#
    ))
}

/// What a plugin or an extractor finds, given `params`.
pub(super) fn listing(route: &str, params: &Value) -> Reply {
    let results = (1..=3).map(|position| {
        let Product { name, price, link } = Product::of(&format!("{position} {route} {params}"));
        let link = format!("https://shop.example{link}");
        json!({"position": position, "title": name, "price": price, "link": link})
    });
    let results: Vec<_> = results.collect();
    Reply::json(json!({"notice": NOTICE, "route": route, "params": params, "results": results}))
}

pub(super) fn screenshot() -> Reply {
    Reply::typed("image/png", BASE64_STANDARD.decode(PNG).unwrap_or_default())
}

/// What the browser is asked to report beside the page.
#[derive(Default)]
pub(super) struct Report {
    pub(super) screenshot: bool,
    pub(super) full_screenshot: bool,
    pub(super) frames: bool,
    pub(super) websockets: bool,
    pub(super) actions: Value,
}

impl Report {
    /// Scrape.do's JSON envelope around `page`.
    pub(super) fn around(&self, url: &str, page: &Reply) -> Reply {
        let content = String::from_utf8_lossy(&page.body);
        let shot = |full| {
            let kind = if full { "FullScreenShot" } else { "ScreenShot" };
            json!({"type": kind, "image": PNG, "error": null})
        };
        let (mut shots, mut results) = (Vec::new(), Vec::new());
        if self.screenshot || self.full_screenshot {
            shots.push(shot(self.full_screenshot));
        }
        for (index, action) in self.actions.as_array().into_iter().flatten().enumerate() {
            match &action["Action"] {
                name if name == "ScreenShot" => {
                    shots.push(shot(action["fullScreenShot"] == "true"))
                }
                name => results.push(json!({"action": name, "index": index, "success": true})),
            }
        }
        let frames = self.frames.then(|| json!([{"url": url, "content": content}]));
        let websockets = self.websockets.then(|| {
            let frame = json!({"opcode": 1, "mask": false, "payloadData": "in stock"});
            let event = json!({"requestId": "1", "timestamp": 1.5, "response": frame});
            json!([{"type": "received", "event": event}])
        });
        let stock = json!({
            "url": "https://shop.example/api/stock",
            "method": "GET",
            "status": 200,
            "response_headers": {"content-type": "application/json"},
            "response_body": r#"{"in_stock":true}"#,
        });
        let report = json!({
            "statusCode": page.status,
            "content": content,
            "networkRequests": [stock],
            "actionResults": results,
            "screenShots": shots,
            "frames": frames,
            "websocketRequests": websockets,
        });
        Reply::json(report).status(page.status).delivered(page.delivery)
    }
}
