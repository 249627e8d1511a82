//! A lazy list as an iterator.

use std::fmt;
use std::iter::FusedIterator;

use sdo_proto::machine::Pager;
use sdo_proto::{Driver, Result};

use crate::Blocking;

/// The items of a list, fetched only as far as they are read.
#[must_use = "a list fetches nothing until it is read"]
pub struct Items<T> {
    driver: Blocking,
    rest: Option<Pager<T>>,
}

impl<T> Items<T> {
    pub(crate) fn new(driver: Blocking, pages: Pager<T>) -> Self {
        Items { driver, rest: Some(pages) }
    }
}

impl<T: Send + 'static> Iterator for Items<T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        if let Some(item) = self.rest.as_mut()?.pop() {
            return Some(item);
        }
        let next = self.driver.run(self.rest.take()?.next()).transpose()?;
        Some(next.and_then(|(item, rest)| {
            self.rest = Some(rest);
            item
        }))
    }
}

impl<T: Send + 'static> FusedIterator for Items<T> {}

impl<T> fmt::Debug for Items<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Items").field(&self.rest).finish()
    }
}
