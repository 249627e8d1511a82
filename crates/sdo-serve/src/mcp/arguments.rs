//! The tools' arguments. The comment on each is what an agent reads about it.

use std::collections::BTreeMap;

use rmcp::model::JsonObject;
use rmcp::schemars::{self, JsonSchema};
use sdo_proto::{Error, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// An error names the argument, so that the agent can mend its call.
pub(super) fn read<T: DeserializeOwned>(given: JsonObject) -> Result<T> {
    serde_path_to_error::deserialize(Value::Object(given))
        .map_err(|why| Error::invalid(format!("bad arguments: {why}")))
}

/// Agents often fill an argument that they do not need with an empty text.
pub(super) fn filled(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.is_empty())
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Page {
    /// The page, with https:// or http://.
    pub(super) url: String,
    /// Run the page in a browser. It costs 5 times as much.
    pub(super) render: Option<bool>,
    /// Use a residential or mobile address. It costs 10 times as much.
    #[serde(rename = "super")]
    pub(super) super_proxy: Option<bool>,
    /// With `render`, give the browser's report as JSON.
    pub(super) return_json: Option<bool>,
    /// The country to fetch from, such as us or de.
    pub(super) geo_code: Option<String>,
    /// desktop, mobile or tablet.
    pub(super) device: Option<String>,
    /// raw (the default) or markdown.
    pub(super) output: Option<String>,
    /// Calls with the same number keep the same address.
    #[schemars(extend("type" = ["integer", "string", "null"]))]
    pub(super) session_id: Option<Value>,
    /// Gives these fields in place of the page: an object of names and fields. A field is CSS (`h1`),
    /// an attribute (`a.next@href`), `@article.markdown`, `@article.title`, `@product.name`,
    /// `@product.price` or `@product.currency`.
    pub(super) select: Option<BTreeMap<String, String>>,
    /// Where to read on in a long result, in bytes. Keep the other arguments the same. It is free.
    pub(super) offset: Option<usize>,
    /// Use a browser or a better address only if the site needs one.
    pub(super) auto: Option<bool>,
    /// Pay for it anew, even if it is in the store.
    pub(super) fresh: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Plugin {
    /// The plugin, such as google/search or amazon/pdp.
    pub(super) route: String,
    /// Its parameters: texts, numbers or booleans, with no token.
    pub(super) params: Option<JsonObject>,
    /// Where to read on in a long result, in bytes, as the last result said.
    pub(super) offset: Option<usize>,
    /// Pay for it anew, even if it is in the store.
    pub(super) fresh: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct NewJob {
    /// The URLs, from 1 to 1,000.
    pub(super) targets: Vec<String>,
    /// The job API's keys, such as {"GeoCode": "us", "Render": {}}, but not Targets or Plugin.
    pub(super) options: Option<JsonObject>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct NewPluginJob {
    /// The plugin, such as amazon/pdp.
    pub(super) plugin: String,
    /// An object of parameters for each task, from 1 to 1,000.
    pub(super) params: Vec<JsonObject>,
    /// The job API's keys, such as {"GeoCode": "us", "Render": {}}, but not Targets or Plugin.
    pub(super) options: Option<JsonObject>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Job {
    /// The job's id.
    pub(super) job_id: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct JobStatus {
    /// The job's id.
    pub(super) job_id: String,
    /// Where to read on in a long result, in bytes, as the last result said.
    pub(super) offset: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Task {
    /// The job's id.
    pub(super) job_id: String,
    /// The task's id.
    pub(super) task_id: String,
    /// Gives these fields in place of the page: an object of names and fields. A field is CSS (`h1`),
    /// an attribute (`a.next@href`), `@article.markdown`, `@article.title`, `@product.name`,
    /// `@product.price` or `@product.currency`.
    pub(super) select: Option<BTreeMap<String, String>>,
    /// Where to read on in a long result, in bytes, as the last result said.
    pub(super) offset: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct JobList {
    /// The page of the list, from 1.
    pub(super) page: Option<u32>,
    /// Jobs on a page, at most 100. The default is 10.
    pub(super) page_size: Option<u32>,
    /// queuing, queued, pending, rotating, success, error or canceled.
    pub(super) status: Option<String>,
    /// Only jobs that began at this time or later, such as 2026-01-31T09:00:00Z.
    pub(super) start_from: Option<String>,
    /// Only jobs that began at this time or earlier.
    pub(super) start_to: Option<String>,
    /// start_time_desc (the default) or start_time_asc.
    pub(super) sort: Option<String>,
    /// Where to read on in a long result, in bytes, as the last result said.
    pub(super) offset: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("properties" = {}))]
pub(super) struct Nothing {}
