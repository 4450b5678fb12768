use std::collections::BTreeSet;
use std::time::Instant;

use parking_lot::{Condvar, Mutex};

/// Past this many paths, one scan of everything is cheaper than remembering them.
const MOST_PATHS: usize = 20_000;

/// Where to look. Events say no more than that; the disk says what happened.
#[derive(Debug, Default)]
pub(crate) struct Dirty {
    /// Relative to the root. The empty path is the root itself.
    pub paths: BTreeSet<Vec<u8>>,
    /// Events were lost, and with them perhaps watches.
    pub has_gap: bool,
    /// When the first and the last event came.
    pub span: Option<(Instant, Instant)>,
}

/// One recorder's pending events, and the bell that wakes its worker.
#[derive(Default)]
pub(crate) struct Inbox {
    state: Mutex<(Dirty, bool)>,
    bell: Condvar,
}

impl Inbox {
    /// `None` says that anything may have changed.
    pub fn add(&self, path: Option<Vec<u8>>) {
        let (dirty, is_rung) = &mut *self.state.lock();
        match path.filter(|_| dirty.paths.len() < MOST_PATHS) {
            Some(path) => drop(dirty.paths.insert(path)),
            None => dirty.has_gap = true,
        }
        let now = Instant::now();
        // Later events only put the deadline off, which the worker finds when it wakes.
        if dirty.span.is_none() {
            *is_rung = true;
            self.bell.notify_one();
        }
        dirty.span = Some((dirty.span.map_or(now, |(first, _)| first), now));
    }

    pub fn span(&self) -> Option<(Instant, Instant)> {
        self.state.lock().0.span
    }

    pub fn take(&self) -> Dirty {
        std::mem::take(&mut self.state.lock().0)
    }

    pub fn ring(&self) {
        self.state.lock().1 = true;
        self.bell.notify_one();
    }

    /// Sleeps until `deadline`, unless the bell rings or has rung since the last call.
    pub fn sleep_until(&self, deadline: Instant) {
        let mut state = self.state.lock();
        self.bell.wait_while_until(&mut state, |(_, is_rung)| !*is_rung, deadline);
        state.1 = false;
    }
}
