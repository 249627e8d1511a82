//! What passes between a fetcher's callers and the thread that owns its store.

use std::sync::{Mutex, MutexGuard, PoisonError};

use sdo_proto::Page;

use super::jobs::Chore;
use super::{Ask, Fetched, FetcherStatus, closed};
use crate::engine::Waker;

pub(super) type Answer = Box<dyn FnOnce(sdo_proto::Result<Fetched>) + Send>;

pub(super) struct Question {
    pub(super) ask: Ask,
    pub(super) answer: Answer,
    /// Whether it has waited for another call's request, whose page is then new enough.
    pub(super) has_waited: bool,
}

pub(super) struct Inbox {
    /// `None` once it is closed.
    questions: Mutex<Option<Vec<Question>>>,
    chores: Mutex<Option<Vec<Chore>>>,
    status: Mutex<FetcherStatus>,
    /// Whether the cap is a rolling one, so that the status changes while nothing happens.
    is_rolling: bool,
    waker: Waker<Page>,
}

impl Inbox {
    pub(super) fn new(waker: Waker<Page>, is_rolling: bool) -> Self {
        Inbox {
            questions: Mutex::new(Some(Vec::new())),
            chores: Mutex::new(Some(Vec::new())),
            status: Mutex::default(),
            is_rolling,
            waker,
        }
    }

    pub(super) fn post(&self, question: Question) {
        let refused = match &mut *lock(&self.questions) {
            Some(questions) => {
                questions.push(question);
                None
            }
            None => Some(question),
        };
        refused.map_or_else(|| self.waker.wake(), |question| (question.answer)(Err(closed())));
    }

    /// The questions that have come, or `None` once it is closed.
    pub(super) fn take(&self) -> Option<Vec<Question>> {
        lock(&self.questions).as_mut().map(std::mem::take)
    }

    /// Once it is closed, the chore is dropped.
    pub(super) fn post_chore(&self, chore: Chore) {
        if let Some(chores) = &mut *lock(&self.chores) {
            chores.push(chore);
        }
        self.waker.wake();
    }

    pub(super) fn take_chores(&self) -> Vec<Chore> {
        lock(&self.chores).as_mut().map(std::mem::take).unwrap_or_default()
    }

    pub(super) fn close(&self) {
        lock(&self.chores).take();
        let unanswered = lock(&self.questions).take();
        unanswered.into_iter().flatten().for_each(|question| (question.answer)(Err(closed())));
        self.waker.wake();
    }

    pub(super) fn status(&self) -> FetcherStatus {
        if self.is_rolling {
            self.waker.wake();
        }
        *lock(&self.status)
    }

    pub(super) fn publish(&self, status: FetcherStatus) {
        *lock(&self.status) = status;
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
