//! What a browser would report beside a page. The sandbox runs none, so all of it is made up.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::Reply;

/// One sand-coloured pixel.
const PNG: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGN4cKABAASkAiHFty1EAAAAAElFTkSuQmCC";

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
