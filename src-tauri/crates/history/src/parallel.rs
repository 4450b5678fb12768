//! Large jobs get threads of their own rather than a shared pool, so that the operating system keeps one
//! repository's first snapshot from starving another's saves.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// Below this, starting threads costs more than it saves.
const WORTH_THREADS: usize = 24;
/// More threads than this only queue at the disk, and hold more files in memory.
const MOST_THREADS: usize = 8;

/// Applies `work` to each item, on all cores if there are many. Results keep the items' order.
pub(crate) fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    if items.len() < WORTH_THREADS {
        return items.iter().map(work).collect();
    }
    // Two for each core, so that one computes while the other waits for the disk.
    map_on((2 * thread::available_parallelism().map_or(1, usize::from)).min(MOST_THREADS), items, work)
}

/// Does both at once, or one after the other if the system gives no thread.
pub(crate) fn both<A: Send, B>(first: impl Fn() -> A + Sync, second: impl FnOnce() -> B) -> (A, B) {
    thread::scope(|scope| {
        let (other, second) = (thread::Builder::new().spawn_scoped(scope, &first), second());
        let join = |other: thread::ScopedJoinHandle<A>| other.join().unwrap_or_else(|it| std::panic::resume_unwind(it));
        (other.map_or_else(|_| first(), join), second)
    })
}

pub(crate) fn map_on<T: Sync, R: Send>(threads: usize, items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let drain = || {
        let claim = || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|at| *at < items.len());
        std::iter::from_fn(claim).map(|at| (at, work(&items[at]))).collect::<Vec<_>>()
    };
    let mut results = thread::scope(|scope| {
        let others: Vec<_> =
            (1..threads).filter_map(|_| thread::Builder::new().spawn_scoped(scope, drain).ok()).collect();
        let mut results = drain();
        for other in others {
            results.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    });
    results.sort_by_key(|(at, _)| *at);
    results.into_iter().map(|(_, result)| result).collect()
}
