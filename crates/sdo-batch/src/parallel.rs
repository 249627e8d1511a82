//! Work on every core, with the results in order and few of them in memory.

use std::collections::VecDeque;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Mutex, PoisonError};
use std::thread;

/// Enough that the other cores have work while one is on a large page.
const AHEAD_PER_CORE: usize = 16;

pub(crate) fn map_in_order<In: Send, Out: Send, E>(
    mut items: impl Iterator<Item = In>,
    work: impl Fn(In) -> Out + Sync,
    mut finish: impl FnMut(Out) -> Result<(), E>,
) -> Result<(), E> {
    // Once glibc has freed a block this large, it keeps smaller ones. Otherwise it gives each large
    // page's memory back to the system, and an export spends its time on page faults.
    drop(std::hint::black_box(Vec::<u8>::with_capacity(8 << 20)));
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let (jobs, queue) = mpsc::channel::<(In, SyncSender<Out>)>();
    let queue = Mutex::new(queue);
    let next_job = || queue.lock().unwrap_or_else(PoisonError::into_inner).recv();
    let serve = || {
        while let Ok((item, result)) = next_job() {
            let _ = result.send(work(item));
        }
    };
    thread::scope(|scope| {
        // Owned here, so that the workers end on any way out.
        let jobs = jobs;
        let spawned = (0..cores).map(|_| thread::Builder::new().spawn_scoped(scope, serve));
        let workers = spawned.flatten().count();
        if workers == 0 {
            return items.try_for_each(|item| finish(work(item)));
        }
        let mut results = VecDeque::<Receiver<Out>>::new();
        loop {
            for item in items.by_ref().take(workers * AHEAD_PER_CORE - results.len()) {
                let (sender, result) = mpsc::sync_channel(1);
                let _ = jobs.send((item, sender));
                results.push_back(result);
            }
            // Waiting for the last of several results wakes this thread once for them all.
            let due = results.drain(..results.len().min(AHEAD_PER_CORE / 2)).rev();
            // A missing result means that a worker panicked, which the scope passes on.
            match due.map(|result| result.recv()).collect::<Result<Vec<_>, _>>() {
                Ok(done) if !done.is_empty() => done.into_iter().rev().try_for_each(&mut finish)?,
                _ => return Ok(()),
            }
        }
    })
}
