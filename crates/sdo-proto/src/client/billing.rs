//! What is known of a call's charge.

use std::ops::Add;

/// Whether a call was charged for. Repeating it is free of risk only after [`Billing::No`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Billing {
    /// Nothing was sent, or the service answered that it charged nothing.
    #[default]
    No,
    /// A paid request went out, and no answer told what came of it.
    Maybe,
    /// At least this many credits were charged: 0 when the service gave no figure.
    Yes(u64),
}

impl Add for Billing {
    type Output = Billing;

    fn add(self, other: Billing) -> Billing {
        match (self, other) {
            (Billing::Yes(a), Billing::Yes(b)) => Billing::Yes(a.saturating_add(b)),
            _ => self.max(other),
        }
    }
}

/// What a request is expected to cost, in credits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Price {
    /// By the service's price list.
    pub list: u64,
    /// If the service turns on its dearest options by itself.
    pub most: u64,
    /// The most that the service charges for any site, reserved until the site's price is known.
    pub on_new_site: u64,
}

impl Price {
    /// A price that the service does not raise.
    pub fn fixed(credits: u64) -> Self {
        Price { list: credits, most: credits, on_new_site: credits }
    }
}
