//! Time that passes only when a call pauses.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use sdo_proto::machine::{Clock, Time};

use crate::lock;

/// 2027-01-01T00:00:00Z.
const START: Duration = Duration::from_secs(1_798_761_600);

/// A clock that skips every pause and notes how long it would have been. Clones share their time,
/// which starts at 2027-01-01T00:00:00Z.
///
/// Give it to a driver's `with_clock`. Timeouts on real sockets still run in real time.
#[derive(Debug, Clone, Default)]
pub struct FakeClock(Arc<Mutex<State>>);

#[derive(Debug, Default)]
struct State {
    elapsed: Duration,
    pauses: Vec<Duration>,
}

impl FakeClock {
    /// A clock at its start.
    pub fn new() -> Self {
        FakeClock::default()
    }

    /// Lets time pass without a pause, as if the caller were busy.
    pub fn advance(&self, time: Duration) {
        let elapsed = &mut lock(&self.0).elapsed;
        *elapsed = elapsed.saturating_add(time);
    }

    /// The time since its start.
    pub fn elapsed(&self) -> Duration {
        lock(&self.0).elapsed
    }

    /// Each pause that was skipped, in order. Time in which several calls pause counts once.
    pub fn pauses(&self) -> Vec<Duration> {
        lock(&self.0).pauses.clone()
    }
}

impl Clock for FakeClock {
    fn now(&self) -> Time {
        Time::EPOCH + START + self.elapsed()
    }

    fn skip_to(&self, until: Time) -> bool {
        let State { elapsed, pauses } = &mut *lock(&self.0);
        let pause = until.since(Time::EPOCH + START + *elapsed);
        if !pause.is_zero() {
            *elapsed += pause;
            pauses.push(pause);
        }
        true
    }
}
