//! The gateway, between callers on loopback and a sandbox that keeps the books.

mod dialects;
mod limits;
mod rig;
mod secrets;
mod sharing;
