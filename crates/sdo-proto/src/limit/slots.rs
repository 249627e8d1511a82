//! How many requests run at once, when others may be using the same plan.
//!
//! When the service refuses a request because the plan is full, the limit drops by one. Halving
//! it, as TCP does, would leave a quarter of the paid slots idle. After a run of answers with no
//! such refusal, the limit is raised by one as a probe. Each probe that succeeds doubles the size
//! of the next, and each that is refused doubles the number of answers before the next.

/// The bounds on the number of answers between two probes, before scaling. The upper one keeps
/// refusals near one in a hundred requests while a third of the plan is in use elsewhere.
const SHORTEST_PROBE_INTERVAL: usize = 40;
const LONGEST_PROBE_INTERVAL: usize = 160;
const LEAST_SCALE: f64 = 0.05;

#[derive(Debug)]
pub(super) struct Slots {
    most: usize,
    limit: usize,
    running: usize,
    /// Answers since the limit last changed.
    answers: usize,
    /// Answers to wait for before the next probe.
    probe_interval: usize,
    /// How often the limit has been raised.
    raises: u64,
    /// The size of the last raise, until a request is refused.
    probe: Option<usize>,
}

#[derive(Debug)]
pub(super) struct Slot {
    /// How many ran, this one included, when it started.
    running_at_start: usize,
    raises: u64,
}

impl Slots {
    pub(super) fn new(most: usize) -> Self {
        let most = if most == 0 { usize::MAX } else { most };
        Slots {
            most,
            limit: most,
            running: 0,
            answers: 0,
            probe_interval: SHORTEST_PROBE_INTERVAL,
            raises: 0,
            probe: None,
        }
    }

    pub(super) fn set_most(&mut self, most: usize) {
        *self = Slots { running: self.running, raises: self.raises, ..Slots::new(most) };
    }

    pub(super) fn running(&self) -> usize {
        self.running
    }

    pub(super) fn most(&self) -> Option<usize> {
        (self.most != usize::MAX).then_some(self.most)
    }

    pub(super) fn limit(&self) -> Option<usize> {
        (self.limit != usize::MAX).then_some(self.limit)
    }

    pub(super) fn has_room(&self) -> bool {
        self.running < self.limit
    }

    pub(super) fn take(&mut self) -> Slot {
        self.running += 1;
        Slot { running_at_start: self.running, raises: self.raises }
    }

    pub(super) fn release(&mut self, slot: Slot, crowded: bool, waiting: usize) {
        if crowded {
            self.shrink(slot.running_at_start.max(self.running));
        } else {
            self.answers += 1;
            self.grow(slot, self.most.min(self.running + waiting));
        }
        self.running -= 1;
    }

    fn shrink(&mut self, too_many: usize) {
        self.limit = (self.limit.min(too_many) - 1).max(1);
        self.answers = 0;
        if self.probe.take().is_some() {
            self.probe_interval = (self.probe_interval * 2).min(LONGEST_PROBE_INTERVAL);
        }
    }

    fn grow(&mut self, answered: Slot, wanted: usize) {
        if wanted <= self.limit {
            return;
        }
        let step = match self.probe {
            // Only an answer to a request that started after the raise shows that it worked.
            Some(step) if answered.raises == self.raises => {
                self.probe_interval = SHORTEST_PROBE_INTERVAL;
                step * 2
            }
            None if self.is_time_to_probe(wanted) => 1,
            _ => return,
        };
        let step = step.min(wanted - self.limit);
        (self.limit, self.probe) = (self.limit + step, Some(step));
        (self.raises, self.answers) = (self.raises + 1, 0);
    }

    /// A client that holds half of the slots that it wants gets its answers half as fast, so the
    /// interval is scaled by that share to keep the time between probes the same. Below two thirds
    /// it is shortened further, because when another process ends, most of the plan would stand
    /// idle until the next probe.
    fn is_time_to_probe(&self, wanted: usize) -> bool {
        let share = self.limit as f64 / wanted as f64;
        let scale = (share * (share * 1.5).min(1.0)).max(LEAST_SCALE);
        self.answers as f64 >= self.probe_interval as f64 * scale
    }
}
