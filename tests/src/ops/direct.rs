//! The ops of direct fetch.

use sdo_proto::{Direct, Fetch, Settings};

use super::{Failure, Outcome, unknown};
use crate::Backend;
use crate::fields::Fields;

pub(super) fn run(
    op: &str,
    backend: Backend,
    settings: Settings,
    args: &mut Fields,
) -> Result<Outcome, Failure> {
    if op != "get" {
        return Err(unknown(op));
    }
    let client = Direct::new(backend, settings)?;
    Ok(Outcome::page(client.scrape(Fetch::from_json(&args.rest()?)?)?))
}
