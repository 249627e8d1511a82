//! Servers that give programs in any language, and agents, what the engine of `sdo-batch` promises.

mod gateway;
mod mcp;

pub use crate::gateway::{Gateway, GatewaySettings, Key};
pub use crate::mcp::{McpServer, McpSettings};
