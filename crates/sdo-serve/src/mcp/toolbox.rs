//! What the tools work with, and the one way out for their replies.

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use rmcp::model::{CallToolResult, ContentBlock};
use sdo_batch::{CappedJobs, Fetcher};
use sdo_proto::Secret;

use super::reply::{Reply, fenced};

/// A fact may repeat an argument, which can be of any length.
const LONGEST_FACT: usize = 2000;

pub(super) struct Toolbox {
    pub(super) fetcher: Fetcher,
    pub(super) jobs: Option<CappedJobs>,
    pub(super) secrets: Vec<Secret>,
}

impl Toolbox {
    pub(super) fn present(&self, mut reply: Reply, nonce: u128) -> CallToolResult {
        // Redacting comes before cutting, which could leave half of a token on each side.
        let text = reply.outside.take().map(|text| self.redact(&text));
        let mut blocks = Vec::new();
        match text.map(|text| fenced(&text, reply.offset, nonce)) {
            Some(Ok(part)) => blocks.push(ContentBlock::text(part)),
            Some(Err(why)) => reply = Reply { is_error: true, ..reply }.fact("error", why),
            None => {}
        }
        if let Some((media_type, bytes)) = reply.image.take() {
            let bytes = self.secrets.iter().fold(bytes, |it, secret| secret.mask_bytes(&it).into());
            blocks.push(ContentBlock::image(BASE64_STANDARD.encode(bytes), media_type));
        }
        let reply = match self.fetcher.status().credits_left {
            Some(left) => reply.fact("credits left", left),
            None => reply.fact("credits left", "no cap"),
        };
        let lines = reply.facts.iter().map(|(name, value)| {
            let value: String = self.redact(value).chars().take(LONGEST_FACT).collect();
            format!("{name}: {}", value.replace(char::is_control, " "))
        });
        blocks.insert(0, ContentBlock::text(lines.collect::<Vec<_>>().join("\n")));
        if reply.is_error { CallToolResult::error(blocks) } else { CallToolResult::success(blocks) }
    }

    pub(super) fn redact(&self, text: &str) -> String {
        let masked = self.secrets.iter().fold(text.to_owned(), |text, secret| secret.mask(&text));
        sdo_proto::redact(&masked)
    }
}
