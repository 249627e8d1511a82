//! The targets that wait to be sent, in a lane for each site.

use std::collections::BTreeMap;

use sdo_proto::route::Climb;

use super::State;

/// A target that is to be fetched.
#[derive(Debug, Clone)]
pub struct Task {
    pub(super) id: i64,
    pub(super) climb: Climb,
    /// The target's state before this run.
    pub(super) before: State,
    /// Whether it has passed over a service that is out of order for now.
    pub(super) is_deferred: bool,
    /// How often it was turned away by a service that went on serving others.
    pub(super) strikes: u32,
}

impl Task {
    /// The target `id`, which no other task under way may have. If it was uncertain or rejected
    /// `before`, a free failure leaves it so, since that does not undo what was paid.
    pub fn new(id: i64, climb: Climb, before: State) -> Self {
        Task { id, climb, before, is_deferred: false, strikes: 0 }
    }

    /// Closes the routes of a service that is out of order, and leaves them for a later run.
    pub(super) fn defer(&mut self, service: &str) {
        // One that has not been sent yet may as well end on the services that work.
        self.is_deferred |= self.before != State::Uncertain && !self.climb.steps().is_empty();
        self.climb.skip(service);
    }

    /// Closes the routes of every other service.
    pub(super) fn stay_on(&mut self, service: &str) {
        let services: Vec<_> =
            self.climb.offers().iter().map(|offer| offer.route.service).collect();
        services
            .into_iter()
            .filter(|&other| other != service)
            .for_each(|other| self.climb.skip(other));
    }
}

/// Samples go first, then what has begun to climb, and then the rest as they came.
type Rank = (bool, bool, u64);

#[derive(Debug, Default)]
pub(super) struct Lanes {
    lanes: BTreeMap<String, BTreeMap<Rank, Task>>,
    count: usize,
    arrivals: u64,
}

impl Lanes {
    pub(super) fn len(&self) -> usize {
        self.count
    }

    pub(super) fn push(&mut self, task: Task) {
        (self.count, self.arrivals) = (self.count + 1, self.arrivals + 1);
        let rank = (!task.climb.is_urgent(), task.climb.steps().is_empty(), self.arrivals);
        self.lanes.entry(task.climb.site().to_owned()).or_default().insert(rank, task);
    }

    /// Of the tasks at the head of a lane, the one of highest rank for which `look` finds something.
    pub(super) fn find<T>(&self, mut look: impl FnMut(&Task) -> Option<T>) -> Option<(&Task, T)> {
        let mut best = None::<(Rank, &Task, T)>;
        for (&rank, task) in self.lanes.values().filter_map(BTreeMap::first_key_value) {
            if best.as_ref().is_none_or(|(ahead, ..)| rank < *ahead) {
                best = look(task).map(|found| (rank, task, found)).or(best);
            }
        }
        best.map(|(_, task, found)| (task, found))
    }

    /// Whether no other site has a lane.
    pub(super) fn has_only(&self, site: &str) -> bool {
        self.lanes.keys().all(|known| known == site)
    }

    /// Takes the task that stands so many halves of the way along the lane.
    pub(super) fn take(&mut self, site: &str, halves: usize) -> Option<Task> {
        let lane = self.lanes.get_mut(site)?;
        let rank = *lane.keys().nth(lane.len().checked_sub(1)? * halves / 2)?;
        let task = lane.remove(&rank)?;
        if lane.is_empty() {
            self.lanes.remove(site);
        }
        self.count -= 1;
        Some(task)
    }

    pub(super) fn take_all(&mut self) -> impl Iterator<Item = Task> + use<> {
        self.count = 0;
        std::mem::take(&mut self.lanes).into_values().flat_map(BTreeMap::into_values)
    }
}
