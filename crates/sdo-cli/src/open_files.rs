//! The limit on open files, which is usually 1,024, or on macOS 256. Each connection is one.

/// Enough for a gateway's callers and its own requests. It is also the most that macOS grants.
const WANTED: u64 = 10_240;

/// Raises the limit as far as it is needed and allowed, and gives it.
#[cfg(unix)]
pub(crate) fn raise_limit() -> u64 {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let (current, raised) = (current.unwrap_or(WANTED), maximum.unwrap_or(WANTED).min(WANTED));
    let is_raised = raised > current
        && setrlimit(Resource::Nofile, Rlimit { current: Some(raised), maximum }).is_ok();
    if is_raised { raised } else { current }
}

#[cfg(not(unix))]
pub(crate) fn raise_limit() -> u64 {
    WANTED
}
