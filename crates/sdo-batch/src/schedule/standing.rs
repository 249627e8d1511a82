//! When a stored page stands, and when its target is sent again.

use sdo_proto::machine::Time;

use super::state::State;

/// What to do about stored pages that differ from what is asked now.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum OnDifference {
    /// Refuse to start, since either way on may be the wrong one.
    #[default]
    Ask,
    /// Buy those pages again.
    Refetch,
    /// Let them stand.
    Keep,
}

/// What the user has allowed to be sent again.
#[derive(Debug, Clone, Copy, Default)]
pub struct Resending {
    /// Failed and rejected targets.
    pub failed: bool,
    /// Uncertain targets.
    pub uncertain: bool,
    /// When a run with the same choices began that did not get to its end. What it has paid for is
    /// not bought again on their account.
    pub resumed_from: Option<Time>,
    /// Targets whose page differs from what is asked.
    pub on_difference: OnDifference,
    /// Targets that were last tried before this.
    pub older_than: Option<Time>,
    /// The largest body that the run accepts.
    pub size_cap: u64,
}

/// What the store knows of a target.
#[derive(Debug, Clone, Copy)]
pub struct Past {
    /// Its state.
    pub state: State,
    /// When its state was last settled.
    pub tried_at: Option<Time>,
    /// When its page came, if it has one.
    pub fetched_at: Option<Time>,
    /// The size cap that its last reply was over.
    pub was_over: Option<u64>,
    /// Whether it is a task of a job whose result is not yet stored.
    pub is_submitted: bool,
}

/// How what was bought compares with what is asked. Routes do not count.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Likeness {
    /// It is what is asked, or it was rendered and need not be.
    Same,
    /// It is the same target, and a browser is newly asked for.
    Unrendered,
    /// The site would show something else, so what is asked is another target.
    Other,
}

/// What a run does with a target.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    /// Nothing.
    Stands,
    /// It sends it, and starts from the cheapest route.
    Fetch,
    /// It sends it by a route that its last climb has not taken.
    Resume,
    /// As `Resume` if there is such a route, and otherwise as `Fetch`.
    Retry,
    /// The user must choose.
    Differs,
    /// It sends nothing, since a job has the target. A run through the queue collects it.
    Submitted,
}

impl Resending {
    /// What to do with a target that has this past.
    pub fn standing(&self, past: &Past, likeness: Likeness) -> Standing {
        let is_same_target = likeness != Likeness::Other;
        if past.is_submitted {
            return match self.on_difference {
                OnDifference::Refetch if !is_same_target => Standing::Fetch,
                OnDifference::Ask if !is_same_target && !self.failed => Standing::Differs,
                _ => Standing::Submitted,
            };
        }
        if is_same_target && past.was_over.is_some_and(|cap| cap >= self.size_cap) {
            return Standing::Stands;
        }
        let is_old =
            |time: Option<Time>| time.zip(self.older_than).is_some_and(|(at, end)| at < end);
        // A refresh that failed for free has left the old page in place.
        if is_old(past.tried_at) || (past.state == State::Failed && is_old(past.fetched_at)) {
            return Standing::Fetch;
        }
        let is_redone = past.state != State::Failed
            && past.tried_at.zip(self.resumed_from).is_some_and(|(at, start)| at >= start);
        let (failed, uncertain) = (self.failed && !is_redone, self.uncertain && !is_redone);
        match past.state {
            State::Pending if is_same_target => Standing::Resume,
            State::Pending | State::Failed | State::Rejected if failed => Standing::Retry,
            State::Uncertain if uncertain || (failed && past.was_over.is_some()) => Standing::Fetch,
            State::Uncertain => Standing::Stands,
            State::Failed if is_same_target => Standing::Stands,
            _ if likeness == Likeness::Same => Standing::Stands,
            _ => match self.on_difference {
                OnDifference::Refetch => Standing::Fetch,
                OnDifference::Ask if !self.failed => Standing::Differs,
                OnDifference::Ask | OnDifference::Keep => Standing::Stands,
            },
        }
    }
}
