//! The ops of GoFetch.

use std::fmt::Debug;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use sdo_gofetch::feeds::{ConfigChange, Feed, FeedEvent, Format, Purchase, RowOptions};
use sdo_gofetch::jobs::NewJob;
use sdo_gofetch::webhooks::{Notification, WebhookOptions, verify_signature};
use sdo_gofetch::{GoFetch, Paging};
use sdo_proto::{Settings, Wait};
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::{Failure, Outcome, refused, unknown};
use crate::Backend;
use crate::bytes::Bytes;
use crate::fields::Fields;

type Client = GoFetch<Backend>;
type Ran<T = Outcome> = Result<T, Failure>;

pub(super) fn run(op: &str, backend: Backend, settings: Settings, args: &mut Fields) -> Ran {
    match op {
        "verify_signature" => {
            let (Bytes(body), signature) = (args.or_default("payload")?, text(args, "signature")?);
            let valid = verify_signature(&body, signature, &text(args, "secret")?);
            Ok(Outcome::value(&json!({"valid": valid})))
        }
        "transform_payload" => {
            let body: Box<RawValue> = args.required("payload")?;
            let event: Option<String> = args.optional("event_type")?;
            Ok(Outcome::value(&Notification::unverified(body.get().as_bytes(), event.as_deref())?))
        }
        _ => on_client(op, &GoFetch::new(backend, settings)?, args),
    }
}

fn on_client(op: &str, client: &Client, args: &mut Fields) -> Ran {
    let (jobs, webhooks) = (client.jobs(), client.webhooks());
    Ok(match op {
        "new" => Outcome::done(client),
        "start" => Outcome::value(&jobs.create(&job(args)?)?),
        "call" => Outcome::value(&jobs.call(&job(args)?, wait(args)?)?),
        "run_get" => found(jobs.status(&text(args, "run_id")?)?),
        "run_wait" => found(jobs.wait(&text(args, "run_id")?, wait(args)?)?),
        "run_abort" => Outcome::value(&jobs.cancel(&text(args, "run_id")?)?),
        "run_log" => {
            let log = jobs.logs(&text(args, "run_id")?)?;
            found(log.map(|log| json!({"entries": log.entries, "text": log.to_string()})))
        }
        "list_items" => {
            let job_id = text(args, "dataset_id")?;
            Outcome::value(&jobs.collect_results::<Value>(&job_id, paging(args)?)?)
        }
        "webhook_create" => Outcome::value(&webhooks.create(&webhook(args)?)?),
        "webhook_update" => {
            Outcome::value(&webhooks.update(&text(args, "webhook_id")?, &webhook(args)?)?)
        }
        "webhook_delete" => Outcome::done(&webhooks.delete(&text(args, "webhook_id")?)?),
        "list" => list(client, args)?,
        "get" => get(client, args)?,
        _ => on_feed(op, &feed(client, args)?, args)?,
    })
}

fn on_feed(op: &str, feed: &Feed<Backend>, args: &mut Fields) -> Ran {
    Ok(match op {
        "update_config" => {
            let mut change = ConfigChange::new();
            change.daily_quota = count(args, "daily_quota")?;
            change.batch_size = count(args, "batch_size")?;
            Outcome::value(&feed.update_config(change)?)
        }
        "pull" => Outcome::value(&feed.pull()?),
        "pull_and_iterate" => pull_and_iterate(feed, args)?,
        "batch_ack" => Outcome::value(&feed.ack(&text(args, "batch_id")?)?),
        "batch_export" => {
            Outcome::value(&feed.export_batch(&text(args, "batch_id")?, format(args)?)?)
        }
        "download" => {
            let mut purchase = Purchase::new();
            purchase.idempotency_key = args.optional("idempotency_key")?;
            (purchase.expected_items, purchase.format) =
                (count(args, "expected_items")?, format(args)?);
            let bought = feed.buy(&purchase)?;
            let mut json = json!(bought.receipt);
            json["idempotency_key"] = bought.order.idempotency_key().into();
            json["expected_items"] = bought.order.expected_items().into();
            Outcome::showing(json, &bought)
        }
        "export_wait" => found(feed.wait_for_export(&text(args, "export_id")?, wait(args)?)?),
        "export_retry" => Outcome::value(&feed.retry_export(&text(args, "export_id")?)?),
        "export_download" => {
            let (size, bytes) = feed.download(&text(args, "export_id")?)?;
            Outcome::value(&json!({"size": size, "b64": BASE64_STANDARD.encode(bytes)}))
        }
        "upload_owned_index" => {
            let Bytes(content) = args.or_default("content")?;
            Outcome::value(&feed.upload_owned_index(text(args, "filename")?, content)?)
        }
        _ => return Err(unknown(op)),
    })
}

fn list(client: &Client, args: &mut Fields) -> Ran {
    let (webhooks, paging) = (client.webhooks(), paging(args)?);
    Ok(match text(args, "what")?.as_str() {
        "webhooks" => Outcome::value(&webhooks.list(paging)?),
        "dispatches" => {
            Outcome::value(&webhooks.list_deliveries(&text(args, "webhook_id")?, paging)?)
        }
        "datasets" => Outcome::value(&client.list_feeds(paging)?),
        "batches" => Outcome::value(&feed(client, args)?.list_batches(paging)?),
        "exports" => Outcome::value(&feed(client, args)?.list_exports(paging)?),
        "rows" => {
            let batch_id = text(args, "batch_id")?;
            Outcome::value(&feed(client, args)?.list_rows::<Value>(&batch_id, paging)?)
        }
        other => return Err(format!("what: there is no list of {other:?}").into()),
    })
}

fn get(client: &Client, args: &mut Fields) -> Ran {
    Ok(match text(args, "what")?.as_str() {
        "webhook" => found(client.webhooks().get(&text(args, "webhook_id")?)?),
        "feed" => found(Some(feed(client, args)?.overview()?)),
        "quote" => found(Some(feed(client, args)?.quote()?)),
        "batch" => found(feed(client, args)?.batch(&text(args, "batch_id")?)?),
        "export" => found(feed(client, args)?.export(&text(args, "export_id")?)?),
        other => return Err(format!("what: there is no {other:?} to get").into()),
    })
}

fn pull_and_iterate(feed: &Feed<Backend>, args: &mut Fields) -> Ran {
    let mut options = RowOptions::new().page_size(count(args, "page_size")?.unwrap_or(0));
    options.manual_ack = args.optional("auto_ack")? == Some(false);
    let take: Option<usize> = args.optional("take")?;
    let (mut status, mut rows, mut ack) = (None, Vec::new(), None);
    for event in feed.rows_with::<Value>(options) {
        match event? {
            FeedEvent::Pulled(envelope) => status = Some(envelope.status),
            FeedEvent::Row(row) => rows.push(row),
            FeedEvent::Acked(envelope) => ack = Some(envelope),
            other => panic!("the runner does not know {other:?}"),
        }
        if take == Some(rows.len()) {
            break;
        }
    }
    Ok(Outcome::value(&json!({"status": status, "rows": rows, "ack": ack})))
}

fn found(value: Option<impl Serialize + Debug>) -> Outcome {
    let mut json = json!(value);
    json["found"] = value.is_some().into();
    Outcome::showing(json, &value)
}

fn job(args: &mut Fields) -> Ran<NewJob> {
    let input: Box<RawValue> = args.required("run_input")?;
    let mut job = NewJob::new(text(args, "actor")?, &input);
    for mut hook in args.or_default::<Vec<Fields>>("webhooks")? {
        let events: Vec<String> = hook.or_default("event_types")?;
        job = job.webhook(text(&mut hook, "request_url")?, events);
        hook.finish()?;
    }
    Ok(job)
}

fn webhook(args: &mut Fields) -> Ran<WebhookOptions> {
    let mut options = WebhookOptions::new();
    (options.url, options.is_active) = (args.optional("request_url")?, args.optional("is_active")?);
    Ok(match args.optional::<Vec<String>>("event_types")? {
        Some(events) => options.events(events),
        None => options,
    })
}

fn feed(client: &Client, args: &mut Fields) -> Ran<Feed<Backend>> {
    Ok(client.feed(&text(args, "slug")?))
}

fn paging(args: &mut Fields) -> Ran<Paging> {
    let mut paging = Paging::new().offset(count(args, "offset")?.unwrap_or(0));
    paging.limit = count(args, "limit")?;
    Ok(paging)
}

fn wait(args: &mut Fields) -> Ran<Wait> {
    let limit = args.optional("wait_secs")?.map(Duration::try_from_secs_f64).transpose();
    Ok(limit.map_err(|why| refused("wait_secs", why))?.map(Wait::from).unwrap_or_default())
}

fn format(args: &mut Fields) -> Ran<Option<Format>> {
    Ok(args.optional::<String>("format")?.map(|word| word.parse()).transpose()?)
}

fn count(args: &mut Fields, key: &str) -> Ran<Option<u64>> {
    args.optional(key)?.map(serde_json::from_value).transpose().map_err(|why| refused(key, why))
}

fn text(args: &mut Fields, key: &str) -> Result<String, String> {
    args.or_default(key)
}
