//! What a wire case cannot show: state over several calls, files, and the user's own types.

mod buying;
mod exports;
mod jobs;
mod rows;
mod signatures;

use sdo_gofetch::GoFetch;
use sdo_gofetch::feeds::Feed;
use sdo_mock::{Mock, Reply};
use sdo_proto::Driver;
use serde_json::Value;

fn feed<D: Driver>(driver: D) -> Feed<D> {
    GoFetch::from_env(driver).unwrap().feed("creators")
}

fn script(replies: impl IntoIterator<Item = Value>) -> Mock {
    Mock::new(replies.into_iter().map(Reply::json))
}

/// The last segment of each request's path.
fn routes(mock: &Mock) -> Vec<String> {
    let last = |path: &str| path.rsplit('/').nth(1).unwrap().to_owned();
    mock.requests().iter().map(|request| last(request.uri().path())).collect()
}
