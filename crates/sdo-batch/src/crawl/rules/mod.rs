//! The rules of a crawl. They are pure: pages in, links out.

mod harvest;
mod link;
mod robots;
mod scope;

pub(super) use self::harvest::{Fetched, Harvest, Link, Role, Rules};
pub(super) use self::link::{clean, identity, is_file};
pub(super) use self::robots::Robots;
