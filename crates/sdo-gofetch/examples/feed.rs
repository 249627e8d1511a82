//! Buys from a dataset feed in both ways, against a mock of the service.

use std::error::Error;
use std::fs;

use sdo_gofetch::GoFetch;
use sdo_gofetch::feeds::{FeedEvent, Order, Purchase, RowOptions};
use sdo_mock::{Mock, Reply};
use sdo_ureq::Wait;

#[derive(serde::Deserialize)]
struct Creator {
    handle: String,
}

fn main() -> Result<(), Box<dyn Error>> {
    // For the service itself, pass `sdo_ureq::Blocking::new()`.
    let feed = GoFetch::from_env(service().blocking())?.feed("creators");
    let folder = tempfile::tempdir()?;

    // Read first, and pay after the last row.
    for event in feed.rows_with::<Creator>(RowOptions::new()) {
        match event? {
            FeedEvent::Pulled(pull) => println!("pull: {}", pull.status),
            FeedEvent::Row(creator) => println!("row: {}", creator.handle),
            FeedEvent::Acked(ack) => {
                let amount = ack.batch.and_then(|batch| batch.billed_amount);
                println!("paid {}", amount.ok_or("the ack has no amount")?);
            }
            _ => {}
        }
    }

    // Pay first. With the order on disk, a program that crashes places it again and pays once.
    let stored = folder.path().join("order.json");
    fs::write(&stored, serde_json::to_vec(&feed.prepare(&Purchase::new())?)?)?;
    let order: Order = serde_json::from_slice(&fs::read(&stored)?)?;
    let receipt = feed.place(&order)?.receipt;
    println!("bought up to {} rows as export {}", order.expected_items(), receipt.export_id);

    feed.wait_for_export(&receipt.export_id, Wait::default())?;
    let length = feed.download(&receipt.export_id).to_file(folder.path().join("rows.jsonl.gz"))?;
    println!("saved {length} bytes");
    Ok(())
}

fn service() -> Mock {
    let ready = r#"{"id": "x1", "status": "ready", "url": "https://storage.example/x1?sig=abc"}"#;
    let api = [
        r#"{"status": "ok", "batch": {"batch_id": "api-1", "row_count": 2}}"#,
        r#"{"total": 2, "results": [{"handle": "nasa"}, {"handle": "esa"}]}"#,
        r#"{"status": "acked", "batch": {"batch_id": "api-1", "billed_amount": "0.0300"}}"#,
        r#"{"items": {"new": 1}}"#,
        r#"{"export_id": "x1", "billed_items": 1, "billed_amount": "0.0150"}"#,
        r#"{"id": "x1", "status": "building"}"#,
        ready,
        ready,
    ];
    Mock::new(api.map(Reply::json).into_iter().chain([Reply::json(r#"{"handle": "jaxa"}"#).gzip()]))
}
