//! How long an attempt may wait for its next bytes.

use std::mem;
use std::time::{Duration, Instant};

use sdo_proto::Request;
use sdo_proto::machine::{BodyTimeout, Fault, FaultKind, Timeout};

/// How long to wait, once time is up, for bytes that have in fact arrived.
const LAST_LOOK: Duration = Duration::from_millis(25);

/// How long past its time an attempt may go on reading bytes that come without a pause.
const MOST_OVERDUE: Duration = Duration::from_millis(250);

/// The timeouts of one attempt, for a driver or a transport.
///
/// Ask [`next_wait`](Deadline::next_wait) before each wait on the connection, and again if that
/// wait runs out. A timeout is declared only after one more short wait has brought nothing, since a
/// process that was suspended finds its time up and its reply in the socket.
#[derive(Debug, Clone, Copy)]
pub struct Deadline {
    due: Option<Instant>,
    /// Progress moves `due` this far ahead.
    idle: Option<Duration>,
    /// How much more waiting the body may take in all.
    allowance: Duration,
    last_progress: Instant,
    body: Option<BodyTimeout>,
    overdue_since: Option<Instant>,
    has_looked: bool,
}

impl Deadline {
    /// The deadline of an attempt that starts `now`.
    pub fn new(request: &Request, timeout: Timeout, now: Instant) -> Self {
        Deadline {
            due: timeout.limit().map(|limit| now + limit),
            idle: timeout.limit().filter(|_| matches!(timeout, Timeout::Idle(_))),
            allowance: Duration::MAX,
            last_progress: now,
            body: request.extensions().get().copied(),
            overdue_since: None,
            has_looked: false,
        }
    }

    /// The reply's head has arrived, so that the request's [`BodyTimeout`] takes over.
    pub fn note_head(&mut self, now: Instant) {
        if let Some(BodyTimeout { idle, total }) = self.body.take() {
            (self.idle, self.allowance) = (Timeout::Idle(idle).limit(), total);
            self.last_progress = now;
        }
        self.note_progress(now);
    }

    /// Bytes have moved.
    pub fn note_progress(&mut self, now: Instant) {
        self.has_looked = false;
        let Some(idle) = self.idle else { return };
        // A longer gap that ends in progress was this process's own, and not the server's.
        let gap = now.saturating_duration_since(mem::replace(&mut self.last_progress, now));
        self.allowance = self.allowance.saturating_sub(gap.min(idle));
        if !self.allowance.is_zero() {
            (self.due, self.overdue_since) = (Some(now + idle.min(self.allowance)), None);
        }
    }

    /// Whether the time is up, but for a last look.
    pub fn is_past(&self, now: Instant) -> bool {
        self.due.is_some_and(|due| due <= now)
    }

    /// How long to wait for the connection, if there is a limit, or else the timeout.
    pub fn next_wait(&mut self, now: Instant) -> Result<Option<Duration>, Fault> {
        if !self.is_past(now) {
            return Ok(self.due.map(|due| due - now));
        }
        let overdue = now - *self.overdue_since.get_or_insert(now);
        if mem::replace(&mut self.has_looked, true) || overdue > MOST_OVERDUE {
            return Err(FaultKind::Timeout.into());
        }
        Ok(Some(LAST_LOOK))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMIT: Duration = Duration::from_secs(10);
    const HOUR: Duration = Duration::from_secs(3600);

    fn starting(is_paid: bool) -> (Deadline, Instant) {
        let (mut request, now) = (Request::default(), Instant::now());
        if is_paid {
            request.extensions_mut().insert(BodyTimeout::after(LIMIT));
        }
        (Deadline::new(&request, Timeout::Total(LIMIT), now), now)
    }

    /// How long a body lasts of which a byte comes after each `gap`.
    fn trickle(is_paid: bool, gap: Duration) -> Duration {
        let (mut deadline, start) = starting(is_paid);
        deadline.note_head(start);
        let (mut now, mut next_byte) = (start, start + gap);
        while let Ok(wait) = deadline.next_wait(now) {
            now = next_byte.min(now + wait.unwrap());
            if now == next_byte {
                deadline.note_progress(now);
                next_byte += gap;
            }
        }
        now - start
    }

    #[test]
    fn only_a_paid_body_outlasts_the_deadline_and_not_for_ever() {
        for gap in [Duration::from_millis(10), Duration::from_secs(3)] {
            assert_eq!(trickle(false, gap).as_secs(), 10);
            assert_eq!(trickle(true, gap).as_secs(), 200);
        }
        assert_eq!(trickle(true, HOUR), LIMIT + LAST_LOOK);
    }

    #[test]
    fn a_suspended_attempt_looks_once_before_it_gives_up() {
        let (mut deadline, start) = starting(true);
        assert_eq!(deadline.next_wait(start + HOUR).unwrap(), Some(LAST_LOOK));
        assert!(deadline.clone().next_wait(start + HOUR + LAST_LOOK).is_err());

        deadline.note_head(start + HOUR);
        assert_eq!(deadline.next_wait(start + 2 * HOUR).unwrap(), Some(LAST_LOOK));
        deadline.note_progress(start + 2 * HOUR);
        assert_eq!(deadline.next_wait(start + 2 * HOUR).unwrap(), Some(LIMIT));
    }
}
