//! How a page is fetched, whichever service does it.

pub(crate) mod provider;
pub(crate) mod verdict;
