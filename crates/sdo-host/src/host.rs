//! Time, random bits and variables, which the pure core cannot get for itself.

use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, LazyLock};
use std::task::Waker;
use std::time::{Duration, Instant, SystemTime};
use std::{env, fmt};

use sdo_proto::machine::{Clock, Tick, Time};

type Variables = dyn Fn(&str) -> Option<String> + Send + Sync;

/// A driver's view of its machine. The default is the real one.
#[derive(Clone)]
pub struct Host {
    clock: Arc<dyn Clock>,
    variables: Arc<Variables>,
}

impl Default for Host {
    fn default() -> Self {
        Host { clock: Arc::new(SystemClock), variables: Arc::new(|name| env::var(name).ok()) }
    }
}

impl Host {
    /// Takes the time from `clock`.
    pub fn set_clock(&mut self, clock: impl Clock) {
        self.clock = Arc::new(clock);
    }

    /// Takes the variables from `variables`.
    pub fn set_env(&mut self, variables: impl Fn(&str) -> Option<String> + Send + Sync + 'static) {
        self.variables = Arc::new(variables);
    }

    /// An environment variable.
    pub fn var(&self, name: &str) -> Option<String> {
        (self.variables)(name)
    }

    /// The present, with fresh random bits.
    pub fn tick<'a>(&self, waker: &'a Waker) -> Tick<'a> {
        // The system seeds each thread's keys, and no two states of a thread share them.
        let state = RandomState::new();
        let random = u128::from(state.hash_one(0u8)) << 64 | u128::from(state.hash_one(1u8));
        Tick { now: self.clock.now(), random, waker }
    }

    /// How long to really wait for `until`. A fake clock jumps there instead, which gives zero.
    pub fn time_to(&self, until: Time) -> Duration {
        if self.clock.skip_to(until) { Duration::ZERO } else { until.since(self.clock.now()) }
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Host").finish_non_exhaustive()
    }
}

/// The wall clock as it stood at first use, moved on by the monotonic one. It never runs
/// backward, and drivers that share a limiter agree on it.
struct SystemClock;

impl Clock for SystemClock {
    fn now(&self) -> Time {
        static START: LazyLock<(Time, Instant)> = LazyLock::new(|| {
            (Time::EPOCH + SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(), Instant::now())
        });
        START.0 + START.1.elapsed()
    }
}
