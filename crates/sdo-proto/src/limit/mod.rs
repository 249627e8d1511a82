//! When a request may start: the limiter's queue, its slots and its budget.

pub(crate) mod budget;
pub(crate) mod prices;
pub(crate) mod queue;
mod slots;
#[cfg(test)]
mod tests;
