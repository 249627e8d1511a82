//! Requests that outlive a run, as the tasks of a job do.

use sdo_proto::Billing;
use sdo_proto::machine::Time;
use sdo_proto::route::Offer;

use super::{Scheduler, Task};

impl Scheduler {
    /// Takes over a request that an earlier run sent by this route. It is under way from now on,
    /// whatever the cap and the slots, and is reported with [`finished`](Scheduler::finished).
    pub fn adopt(&mut self, task: Task, offer: Offer, now: Time) {
        let charge = offer.charge(task.climb.site());
        let reservation = charge.map(|charge| self.budget.reserve(&charge));
        self.send(task, offer, reservation, now);
    }

    /// Forgets a request that is under way, for a later run to [`adopt`](Scheduler::adopt). No
    /// command follows for it, and the budget no longer counts it.
    pub fn release(&mut self, id: i64) {
        self.set_pausing(id, false);
        let Some(request) = self.under_way.remove(&id) else { return };
        if let Some(reservation) = request.reservation {
            self.budget.settle(reservation, Billing::No);
        }
        if let Some(service) = self.health_mut(request.offer.route.service) {
            service.under_way -= 1;
        }
        self.router.abandon(&request.task.climb, request.offer.route);
    }

    /// Whether some target has been offered and is held back.
    pub fn has_waiting(&self) -> bool {
        self.waiting.len() > 0 || !self.parked.is_empty()
    }

    /// Whether the next target waits for reserved credits to be settled.
    pub fn is_short_of_credits(&self) -> bool {
        self.is_short_of_credits
    }
}
