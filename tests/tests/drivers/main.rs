//! Both drivers on real sockets, for what wire cases cannot say.

#[path = "../support/mod.rs"]
mod support;

mod batch;
mod cancel;
mod deadline;
mod direct;
mod proxy;
mod public_only;
mod runtime;
mod tls;
mod transfer;
mod watcher;
mod wire;
