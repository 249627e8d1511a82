//! How many requests run at once, when others may be using the same plan.
//!
//! A refusal for want of a slot gives up just that one slot. Halving, as TCP does, would leave a
//! quarter of the paid slots idle. After a calm spell one more slot is tried; the step doubles
//! while that works, and the spell doubles while it does not.

/// Answers to wait for before trying for one more slot, before scaling. The longest keeps
/// refusals near one in a hundred requests while a third of the plan is in use elsewhere.
const SHORTEST_CALM: usize = 40;
const LONGEST_CALM: usize = 160;
const LEAST_SCALE: f64 = 0.05;

#[derive(Debug)]
pub(super) struct Slots {
    most: usize,
    limit: usize,
    running: usize,
    /// Answers since the limit last changed.
    calm: usize,
    calm_needed: usize,
    /// Counts raises of the limit.
    raises: u64,
    /// The size of the last raise, while it has not been refused.
    trial: Option<usize>,
}

#[derive(Debug)]
pub(super) struct Slot {
    /// How many ran, this one included, when it started.
    company: usize,
    raises: u64,
}

impl Slots {
    pub(super) fn new(most: usize) -> Self {
        let most = if most == 0 { usize::MAX } else { most };
        Slots {
            most,
            limit: most,
            running: 0,
            calm: 0,
            calm_needed: SHORTEST_CALM,
            raises: 0,
            trial: None,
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
        Slot { company: self.running, raises: self.raises }
    }

    pub(super) fn release(&mut self, slot: Slot, crowded: bool, waiting: usize) {
        if crowded {
            self.shrink(slot.company.max(self.running));
        } else {
            self.calm += 1;
            self.grow(slot, self.most.min(self.running + waiting));
        }
        self.running -= 1;
    }

    fn shrink(&mut self, too_many: usize) {
        self.limit = (self.limit.min(too_many) - 1).max(1);
        self.calm = 0;
        if self.trial.take().is_some() {
            self.calm_needed = (self.calm_needed * 2).min(LONGEST_CALM);
        }
    }

    fn grow(&mut self, answered: Slot, wanted: usize) {
        if wanted <= self.limit {
            return;
        }
        let step = match self.trial {
            // Only a request that started under the raised limit proves it.
            Some(step) if answered.raises == self.raises => {
                self.calm_needed = SHORTEST_CALM;
                step * 2
            }
            None if self.is_time_to_try(wanted) => 1,
            _ => return,
        };
        let step = step.min(wanted - self.limit);
        (self.limit, self.trial) = (self.limit + step, Some(step));
        (self.raises, self.calm) = (self.raises + 1, 0);
    }

    /// Answers come in proportion to the share of the wanted slots that is held, so scaling by it
    /// once gives a fixed time. Under two thirds it is scaled again: when another process ends,
    /// most of the plan stands idle until the next try.
    fn is_time_to_try(&self, wanted: usize) -> bool {
        let share = self.limit as f64 / wanted as f64;
        let scale = (share * (share * 1.5).min(1.0)).max(LEAST_SCALE);
        self.calm as f64 >= self.calm_needed as f64 * scale
    }
}
