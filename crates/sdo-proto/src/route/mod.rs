//! How a page is fetched, whichever service does it, and by which route it costs least.
//!
//! [`Auto`] is the easy way in. [`Router`] is the pure state machine inside it.

pub(crate) mod provider;
mod router;
mod tier;
pub(crate) mod verdict;

pub use self::router::{Advice, Auto, Climb, Learnt, Offer, Router, Signal};
pub use self::tier::{Route, Tier};
