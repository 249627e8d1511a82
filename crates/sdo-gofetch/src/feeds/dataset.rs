//! The routes of one feed.

use std::sync::Arc;

use sdo_proto::http::Method;
use sdo_proto::machine::Call;

use crate::api::{Api, Reader, Route};
use crate::paging::Listed;
use crate::quote::Quote;

/// A feed with no driver. The files beside this one hold its other calls.
#[derive(Debug, Clone)]
pub(super) struct Dataset {
    pub(super) api: Api,
    pub(super) slug: Arc<str>,
}

impl Dataset {
    pub(super) fn segments<'a>(&'a self, rest: &[&'a str]) -> Vec<&'a str> {
        [&["datasets", &self.slug], rest].concat()
    }

    pub(super) fn route(&self, method: Method, rest: &[&str]) -> Route {
        Route::new(method, &self.segments(rest))
    }

    pub(super) fn list<T: Send + 'static>(&self, name: &str, reader: Reader<T>) -> Listed<T> {
        Listed::records(&self.api, &self.segments(&[name]), reader)
    }

    pub(super) fn quote(&self) -> Call<Quote> {
        self.api.read(self.route(Method::GET, &["download"]), |reply| Ok(Quote::read(reply)))
    }
}
