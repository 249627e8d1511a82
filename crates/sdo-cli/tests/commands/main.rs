//! The built `sdo`, run as a user would against servers on loopback.

mod auth;
mod extract;
mod grammar;
mod jobs;
mod scrape;
mod serve;
mod user;
mod via;
