//! Uploading the list of what the account owns already.

use std::collections::BTreeMap;
use std::path::Path;

use sdo_proto::Result;
use sdo_proto::http::Method;
use sdo_proto::machine::Call;
use sdo_proto::service::{Lenient, read_json_object};
use serde::Serialize;
use serde_json::json;

use super::dataset::Dataset;
use crate::reply::required;

/// The service's word that it will load an owned index.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct IndexLoad {
    /// Such as `queued`.
    pub status: String,
    /// Where the file is stored.
    pub source: Option<String>,
    /// The load's id in the service's queue.
    pub message_id: Option<String>,
}

impl IndexLoad {
    fn read(reply: Lenient<'_>) -> Result<Self> {
        Ok(IndexLoad {
            status: reply.text("status"),
            source: reply.optional_text("source"),
            message_id: reply.optional_text("message_id"),
        })
    }
}

impl Dataset {
    pub(super) fn upload_owned_index(self, filename: &Path, content: Vec<u8>) -> Call<IndexLoad> {
        let name = filename.file_name().map(|name| ("filename", name.to_string_lossy()));
        let ask = self.route(Method::POST, &["owned-index", "upload-url"]);
        // Not masked as other replies are, since the link and the key must stay as they were issued.
        let slot = self.api.send(ask.json(&BTreeMap::from_iter(name))).try_map(|reply| {
            let slot = read_json_object(reply.body())?;
            Ok((required(Lenient(&slot), "url")?, required(Lenient(&slot), "key")?))
        });
        slot.and_then(move |(link, key)| {
            let load =
                self.route(Method::POST, &["owned-index", "load"]).json(&json!({"key": key}));
            let stored = self.api.put_stored(&link, content);
            stored.and_then(move |()| self.api.read(load, IndexLoad::read))
        })
    }
}
