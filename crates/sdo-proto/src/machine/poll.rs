//! Asking again and again until something is finished.

use std::time::Duration;

use crate::machine::call::Call;
use crate::machine::events;
use crate::machine::time::Time;

/// How often to ask, and for how long.
#[derive(Debug, Clone, Copy)]
pub struct Schedule {
    /// The first pause. Each is half as long again as the one before.
    pub first: Duration,
    /// The longest pause.
    pub longest: Duration,
    /// No question follows an answer that came this long after the first question.
    pub within: Option<Duration>,
    /// Whether the last pause is cut short, so as to end at the limit and not after it.
    pub exact: bool,
}

impl<T: Send + 'static> Call<T> {
    /// Runs `ask` at once, and again after each pause, until an answer `is_final` or time is up.
    /// The value is the last answer either way. An error ends the poll.
    pub fn poll(
        schedule: Schedule,
        ask: impl FnMut() -> Call<T> + Send + 'static,
        is_final: impl FnMut(&T) -> bool + Send + 'static,
    ) -> Self {
        Call::with_tick(move |started, _| {
            Poll { schedule, started, pause: schedule.first, ask, is_final }.round()
        })
    }
}

struct Poll<A, F> {
    schedule: Schedule,
    started: Time,
    pause: Duration,
    ask: A,
    is_final: F,
}

impl<T: Send + 'static, A, F> Poll<A, F>
where
    A: FnMut() -> Call<T> + Send + 'static,
    F: FnMut(&T) -> bool + Send + 'static,
{
    fn round(mut self) -> Call<T> {
        (self.ask)().and_then(|answer| {
            if (self.is_final)(&answer) {
                return Call::done(Ok(answer));
            }
            Call::with_tick(|now, _| self.pause_or(answer, now))
        })
    }

    fn pause_or(mut self, answer: T, now: Time) -> Call<T> {
        let Schedule { longest, within, exact, .. } = self.schedule;
        let left =
            within.map_or(Duration::MAX, |within| within.saturating_sub(now.since(self.started)));
        if left.is_zero() {
            return Call::done(Ok(answer));
        }
        let pause = self.pause.min(longest).min(if exact { left } else { Duration::MAX });
        self.pause = self.pause.saturating_add(self.pause / 2).min(longest);
        events::poll_pause(pause);
        Call::sleep(pause).and_then(|()| self.round())
    }
}
