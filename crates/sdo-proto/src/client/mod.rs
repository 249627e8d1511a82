//! What every service's client is made of: its settings, its session and its errors.

pub(crate) mod billing;
pub(crate) mod error;
pub(crate) mod macros;
pub(crate) mod order;
pub(crate) mod redact;
pub(crate) mod rules;
pub(crate) mod session;
pub(crate) mod settings;
