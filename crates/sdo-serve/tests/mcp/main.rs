//! The MCP server, between an agent on loopback and a sandbox that keeps the books.

mod agent;
mod cap;
mod pages;
