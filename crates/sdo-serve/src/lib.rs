//! Servers that give programs in any language, and agents, what the engine of `sdo-batch` promises.

mod gateway;
mod mcp;

pub use crate::gateway::{Gateway, GatewaySettings, Key};
pub use crate::mcp::{McpServer, McpSettings};

/// How long a page is used again, unless the engine has an age. It is enough for a caller's retries.
const DEFAULT_AGE: std::time::Duration = std::time::Duration::from_secs(300);
