//! Marking the next few requests while they still wait for a slot.
//!
//! A mark takes a few milliseconds to reach the disk, and a slot that waits for it is idle: 2% of
//! the plan when pages come quickly. A crash leaves an early mark on a request that was never sent,
//! so marks are made early only while the line moves fast, and are taken back when it stalls.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::store::{Change, Turn};

/// The line counts as stalled after this long without a send.
const STALL: Duration = Duration::from_millis(100);

const SLOTS_PER_MARK: usize = 7;
const MOST_MARKS: usize = 4;

/// Says that a request's mark is on the disk. Whoever takes it first decides: the worker sends,
/// or the line takes the mark back.
#[derive(Clone, Default)]
pub(super) struct Pass(Arc<AtomicBool>);

impl Pass {
    pub(super) fn issue(&self) {
        self.0.store(true, Ordering::SeqCst);
    }

    pub(super) fn take(&self) -> bool {
        self.0.swap(false, Ordering::SeqCst)
    }
}

/// The paid requests that workers hold and have not yet sent, in the order of their turns.
pub(super) struct Line {
    waiting: VecDeque<Waiting>,
    most_marks: usize,
    last_send: Option<Instant>,
    is_brisk: bool,
}

struct Waiting {
    turn: Turn,
    pass: Pass,
    is_marked: bool,
}

impl Line {
    pub(super) fn new(slots: usize) -> Self {
        let most_marks = (slots / SLOTS_PER_MARK).min(MOST_MARKS);
        Line { waiting: VecDeque::new(), most_marks, last_send: None, is_brisk: false }
    }

    pub(super) fn join(&mut self, turn: &Turn) -> Pass {
        let pass = Pass::default();
        if turn.is_paid {
            self.waiting.push_back(Waiting {
                turn: turn.clone(),
                pass: pass.clone(),
                is_marked: false,
            });
        }
        pass
    }

    pub(super) fn leave(&mut self, request: i64) {
        if let Some(place) = self.waiting.iter().position(|it| it.turn.request == request) {
            self.waiting.remove(place);
        }
    }

    pub(super) fn note_send(&mut self, request: i64, now: Instant) {
        self.leave(request);
        self.is_brisk = self.last_send.replace(now).is_some_and(|last| now - last < STALL);
    }

    /// When [`advance`](Line::advance) should be called even if nothing happens.
    pub(super) fn deadline(&self) -> Option<Instant> {
        self.last_send.filter(|_| self.is_brisk).map(|last| last + STALL)
    }

    /// Adds the marks to make or take back to `changes`. Gives the passes to issue once those are
    /// on the disk.
    pub(super) fn advance(&mut self, now: Instant, changes: &mut Vec<Change>) -> Vec<Pass> {
        self.is_brisk = self.deadline().is_some_and(|deadline| now < deadline);
        let mut passes = Vec::new();
        for Waiting { turn, pass, is_marked } in self.waiting.iter_mut().take(self.most_marks) {
            if self.is_brisk && !*is_marked {
                changes.push(turn.marked());
                passes.push(pass.clone());
                *is_marked = true;
            } else if !self.is_brisk && pass.take() {
                changes.push(turn.unchanged());
                *is_marked = false;
            }
        }
        passes
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::State::{self, Pending, Uncertain};
    use crate::store::Entry;

    fn line_of(slots: usize) -> (Line, Vec<Pass>) {
        let entry = Entry {
            state: Pending,
            status: None,
            cost: None,
            error: None,
            charged: 0,
            unpriced: 0,
        };
        let mut line = Line::new(slots);
        let turn =
            |request| Turn { request, position: request, is_paid: true, entry: entry.clone() };
        let passes = (0..10).map(|request| line.join(&turn(request))).collect();
        (line, passes)
    }

    fn advance(line: &mut Line, now: Instant) -> Vec<(i64, State)> {
        let mut changes = Vec::new();
        line.advance(now, &mut changes).iter().for_each(Pass::issue);
        changes.iter().map(|change| (change.request, change.entry.state)).collect()
    }

    #[test]
    fn a_stall_takes_back_the_early_marks_but_not_one_that_was_used() {
        let ((mut line, passes), now) = (line_of(15), Instant::now());
        (0..2).for_each(|request| line.note_send(request, now));
        assert_eq!(advance(&mut line, now), [(2, Uncertain), (3, Uncertain)]);
        assert_eq!(advance(&mut line, now), []);
        assert!(passes[2].take() && !passes[4].take());
        assert_eq!(advance(&mut line, now + STALL), [(3, Pending)]);
        assert!(!passes[3].take() && line.deadline().is_none());
    }

    #[test]
    fn a_slow_line_or_a_small_plan_gets_no_early_mark() {
        for (slots, gap) in [(15, STALL), (5, Duration::ZERO)] {
            let ((mut line, _), now) = (line_of(slots), Instant::now());
            line.note_send(0, now);
            line.note_send(1, now + gap);
            assert_eq!(advance(&mut line, now + gap), []);
        }
    }
}
