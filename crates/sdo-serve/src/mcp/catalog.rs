//! The tools, under the names that the vendor's server gives them.

use std::sync::Arc;

use rmcp::handler::server::common::schema_for_input;
use rmcp::model::{JsonObject, ToolAnnotations};
use sdo_proto::Result;

use super::arguments::{self, read};
use super::reply::Reply;
use super::toolbox::Toolbox;
use super::{jobs, pages};

pub(super) struct Tool {
    pub(super) name: &'static str,
    pub(super) run: fn(&Toolbox, JsonObject) -> Result<Reply>,
    schema: fn() -> Result<Arc<JsonObject>, String>,
    effect: Effect,
    description: &'static str,
}

/// A client may run a tool that only reads without asking its user.
#[derive(PartialEq)]
enum Effect {
    Reads,
    Spends,
    Destroys,
}

pub(super) static TOOLS: [Tool; 9] = [
    Tool {
        name: "scrape",
        run: |toolbox, given| pages::scrape(toolbox, read(given)?),
        schema: schema_for_input::<arguments::Page>,
        effect: Effect::Spends,
        description: "Fetch a web page. It costs credits, but looking at the same page again \
            soon is free. Raw HTML is long, so pass `select`: {\"text\": \"@article.markdown\"} \
            gives the main text, and {\"name\": \"@product.name\", \"price\": \"@product.price\"} \
            a product's data, for a small part of the context. If a page is blocked or empty, \
            try `auto`. A long result ends with the `offset` at which to read on.",
    },
    Tool {
        name: "scrape_plugin",
        run: |toolbox, given| pages::plugin(toolbox, read(given)?),
        schema: schema_for_input::<arguments::Plugin>,
        effect: Effect::Spends,
        description: "Call one of Scrape.do's ready-made scrapers, which gives JSON. It costs \
            credits, but making the same call again soon is free.",
    },
    Tool {
        name: "async_job_create",
        run: |toolbox, given| jobs::create(toolbox, read(given)?),
        schema: schema_for_input::<arguments::NewJob>,
        effect: Effect::Spends,
        description: "Start a background job that fetches up to 1,000 pages. Each costs credits, \
            also if it has been fetched before. Follow the job with async_job_status.",
    },
    Tool {
        name: "async_plugin_job_create",
        run: |toolbox, given| jobs::create_plugin(toolbox, read(given)?),
        schema: schema_for_input::<arguments::NewPluginJob>,
        effect: Effect::Spends,
        description: "Start a background job that runs a plugin once for each set of parameters. \
            Each run costs credits. Follow the job with async_job_status.",
    },
    Tool {
        name: "async_job_status",
        run: |toolbox, given| jobs::status(toolbox, read(given)?),
        schema: schema_for_input::<arguments::JobStatus>,
        effect: Effect::Reads,
        description: "Show a job and the state of each of its tasks. Free.",
    },
    Tool {
        name: "async_task_result",
        run: |toolbox, given| jobs::result(toolbox, read(given)?),
        schema: schema_for_input::<arguments::Task>,
        effect: Effect::Reads,
        description: "Read the page of one task of a job, or its state if it has not ended. \
            Free. `select` saves context, as in scrape.",
    },
    Tool {
        name: "async_jobs_list",
        run: |toolbox, given| jobs::list(toolbox, read(given)?),
        schema: schema_for_input::<arguments::JobList>,
        effect: Effect::Reads,
        description: "List the account's jobs. Free.",
    },
    Tool {
        name: "async_job_cancel",
        run: |toolbox, given| jobs::cancel(toolbox, read(given)?),
        schema: schema_for_input::<arguments::Job>,
        effect: Effect::Destroys,
        description: "Cancel a job that has not ended. Free.",
    },
    Tool {
        name: "async_account",
        run: |toolbox, given| jobs::account(toolbox, read(given)?),
        schema: schema_for_input::<arguments::Nothing>,
        effect: Effect::Reads,
        description: "Show the account's job slots and credits. Free.",
    },
];

impl Tool {
    pub(super) fn described(&self) -> Result<rmcp::model::Tool, String> {
        let annotations = ToolAnnotations::new()
            .read_only(self.effect == Effect::Reads)
            .destructive(self.effect == Effect::Destroys)
            .open_world(true);
        Ok(rmcp::model::Tool::new(self.name, self.description, (self.schema)()?)
            .with_annotations(annotations))
    }
}
