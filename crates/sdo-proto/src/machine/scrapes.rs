//! The input of a `scrape_all`, as calls.

use std::fmt;

use crate::machine::call::Call;
use crate::{Page, Provider};

/// The call for each of an iterator's URLs or options, made as it is read.
// A closure in its place would put `I::IntoIter` into the batch's hidden type. The compiler then
// cannot prove a future `Send` that holds a batch of `links.iter().map(..)` over an `.await`.
pub struct Scrapes<P, I> {
    provider: P,
    input: I,
}

impl<P, I> Scrapes<P, I> {
    /// The calls with which `provider` fetches `input`.
    pub fn new(provider: P, input: I) -> Self {
        Scrapes { provider, input }
    }
}

impl<P: Provider, I: Iterator<Item: Into<P::Options>>> Iterator for Scrapes<P, I> {
    type Item = Call<Page>;

    fn next(&mut self) -> Option<Call<Page>> {
        Some(self.provider.page_call(&self.input.next()?.into()))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.input.size_hint()
    }
}

impl<P, I> fmt::Debug for Scrapes<P, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scrapes").finish_non_exhaustive()
    }
}
