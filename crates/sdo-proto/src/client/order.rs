//! What a service is asked for.

use http::{HeaderMap, Method};

use crate::client::billing::Price;

/// A checked request for a page, without credential, base URL or the client's own headers.
/// Two that are equal in all but the price would fetch the same thing.
#[derive(Debug, Clone)]
pub struct Order {
    /// The method.
    pub method: Method,
    /// The encoded query, or for a direct fetch the whole URL.
    pub target: String,
    /// The caller's headers.
    pub headers: HeaderMap,
    /// The body.
    pub body: Vec<u8>,
    /// What it should cost, unless it is free.
    pub price: Option<Price>,
}
