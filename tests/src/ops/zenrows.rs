//! The ops of ZenRows.

use sdo_proto::Settings;
use sdo_zenrows::{Scrape, ZenRows, ZenRowsPage};
use serde_json::json;

use super::{Failure, Outcome, apply_request, unknown};
use crate::Backend;
use crate::fields::Fields;

pub(super) fn run(
    op: &str,
    backend: Backend,
    settings: Settings,
    args: &mut Fields,
) -> Result<Outcome, Failure> {
    let client = ZenRows::new(backend, settings);
    match op {
        "new" => Ok(Outcome::done(&client?)),
        "scrape" => {
            let (client, request) = (client?, args.or_default("request")?);
            let mut scrape = Scrape::from_json(&args.rest()?)?;
            apply_request(request, &mut scrape.method, &mut scrape.headers, &mut scrape.data)?;
            let page = client.scrape(scrape)?;
            Ok(Outcome::Page { problem: json!(page.problem()), page: Box::new(page) })
        }
        _ => Err(unknown(op)),
    }
}
