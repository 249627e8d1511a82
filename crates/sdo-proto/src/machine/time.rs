//! Time and randomness as plain values, which the driver brings to each step.

use std::ops::Add;
use std::task::Waker;
use std::time::Duration;

/// A point in time, counted from the Unix epoch. A driver never lets it run backward.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(Duration);

impl Time {
    /// The Unix epoch.
    pub const EPOCH: Time = Time(Duration::ZERO);

    /// The time from `earlier` to this one, or zero if that is in fact later.
    pub fn since(self, earlier: Time) -> Duration {
        self.0.saturating_sub(earlier.0)
    }
}

impl Add<Duration> for Time {
    type Output = Time;

    fn add(self, duration: Duration) -> Time {
        Time(self.0.saturating_add(duration))
    }
}

/// All that a step may know of the outside world.
#[derive(Debug, Clone, Copy)]
pub struct Tick<'a> {
    /// The present.
    pub now: Time,
    /// Fresh random bits, for jitter and idempotency keys.
    pub random: u128,
    /// Woken when a call that waits for a free slot should be stepped again.
    pub waker: &'a Waker,
}

impl Tick<'static> {
    /// A tick that wakes nobody, which is enough for one call at a time.
    pub fn new(now: Time, random: u128) -> Self {
        Tick { now, random, waker: Waker::noop() }
    }
}

/// Where a driver gets the time. Tests swap in one that skips every pause.
pub trait Clock: Send + Sync + 'static {
    /// The present.
    fn now(&self) -> Time;

    /// Jumps ahead and returns true, or returns false to have the driver really wait.
    fn skip_to(&self, _until: Time) -> bool {
        false
    }
}

/// How long one attempt may take.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Timeout {
    /// A deadline over connecting, the head and the whole body, unless the request has a
    /// [`BodyTimeout`].
    Total(Duration),
    /// The longest time without progress, for transfers of any size.
    Idle(Duration),
    /// No limit.
    Never,
}

impl Timeout {
    /// The limit of either kind, cut to what any platform can add to its clock.
    pub fn limit(self) -> Option<Duration> {
        const TEN_YEARS: Duration = Duration::from_secs(10 * 365 * 86_400);
        match self {
            Timeout::Total(limit) | Timeout::Idle(limit) => Some(limit.min(TEN_YEARS)),
            Timeout::Never => None,
        }
    }
}

/// In the extensions of a paid request: what takes the place of its [`Timeout::Total`] once the
/// reply's head has arrived. By then the page is paid for, so a slow body is worth waiting for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct BodyTimeout {
    /// The longest time without progress.
    pub idle: Duration,
    /// The longest time for the whole body.
    pub total: Duration,
}

impl BodyTimeout {
    /// The limits for a request whose deadline is `limit`.
    pub fn after(limit: Duration) -> Self {
        BodyTimeout { idle: limit, total: limit.saturating_mul(20) }
    }
}
