//! The ops of Scrape.do.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use sdo_proto::scrapedo::jobs::{JobFilter, JobOptions, TaskResult};
use sdo_proto::{Scrape, ScrapeDo, Settings};
use serde_json::json;
use serde_json::value::RawValue;

use super::{Failure, Outcome, apply_request, refused, unknown};
use crate::Backend;
use crate::fields::Fields;

type Raw = Box<RawValue>;

pub(super) fn run(
    op: &str,
    backend: Backend,
    settings: Settings,
    args: &mut Fields,
) -> Result<Outcome, Failure> {
    let client = ScrapeDo::new(backend, settings);
    let jobs = client.as_ref().map(ScrapeDo::jobs).map_err(Clone::clone);
    Ok(match op {
        "new" => Outcome::done(&client?),
        "scrape" => Outcome::page(client?.scrape(scrape(args)?)?),
        "plugin" => {
            let params: Option<Raw> = args.optional("params")?;
            Outcome::page(client?.plugin(&text(args, "route")?, &params)?)
        }
        "usage" => Outcome::value(&client?.usage()?),
        "redact" => Outcome::value(&client?.redact(&text(args, "text")?)),
        "jobs.create" => {
            let targets: Vec<String> = args.or_default("targets")?;
            Outcome::value(&jobs?.create(targets, &options(args)?)?)
        }
        "jobs.create_plugin" => {
            let params: Vec<Raw> = args.or_default("params")?;
            Outcome::value(&jobs?.create_plugin(&text(args, "key")?, params, &options(args)?)?)
        }
        "jobs.status" => Outcome::value(&jobs?.status(&text(args, "job_id")?)?),
        "jobs.result" => {
            with_content(&jobs?.result(&text(args, "job_id")?, &text(args, "task_id")?)?)?
        }
        "jobs.list" => Outcome::value(&jobs?.list(&filter(args)?)?),
        "jobs.cancel" => Outcome::done(&jobs?.cancel(&text(args, "job_id")?)?),
        "jobs.me" => Outcome::value(&jobs?.me()?),
        _ => return Err(unknown(op)),
    })
}

fn text(args: &mut Fields, key: &str) -> Result<String, String> {
    args.or_default(key)
}

fn scrape(args: &mut Fields) -> Result<Scrape, Failure> {
    let mut request: Fields = args.or_default("request")?;
    let mut scrape = Scrape::from_json(&args.rest()?)?;
    scrape.json = request.optional::<Raw>("json")?.map(|json| json.get().parse()).transpose()?;
    apply_request(request, &mut scrape.method, &mut scrape.headers, &mut scrape.data)?;
    Ok(scrape)
}

fn options(args: &mut Fields) -> Result<JobOptions, String> {
    let options: BTreeMap<String, Raw> = args.or_default("options")?;
    Ok(options.iter().fold(JobOptions::new(), |options, (key, value)| options.raw(key, value)))
}

fn filter(args: &mut Fields) -> Result<JobFilter, Failure> {
    let mut count =
        |key| u32::try_from(args.or_default::<i64>(key)?).map_err(|why| refused(key, why));
    let filter = JobFilter::new()
        .page(count("page")?)
        .page_size(count("page_size")?)
        .from(text(args, "from")?)
        .to(text(args, "to")?)
        .state(text(args, "status")?.as_str().into());
    Ok(match text(args, "sort")?.as_str() {
        "" => filter,
        sort => filter.sort(sort.parse()?),
    })
}

fn with_content(result: &TaskResult) -> Result<Outcome, Failure> {
    let mut json = json!(result);
    json["content_bytes"] = json!({"b64": BASE64_STANDARD.encode(result.bytes()?)});
    Ok(Outcome::showing(json, result))
}
