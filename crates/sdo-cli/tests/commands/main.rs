//! The built `sdo`, run as a user would against servers on loopback.

mod auth;
mod extract;
mod grammar;
mod jobs;
#[cfg(unix)]
mod manual;
mod scrape;
mod serve;
mod user;
mod via;
