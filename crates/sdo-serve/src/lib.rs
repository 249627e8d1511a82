//! Servers that give programs in any language, and agents, what the engine of `sdo-batch` promises.

mod gateway;

pub use crate::gateway::{Gateway, GatewaySettings, Key};
