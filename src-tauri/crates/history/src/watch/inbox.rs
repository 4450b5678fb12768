use std::collections::BTreeSet;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::crew::Bell;

/// Past this many paths, one scan of everything is cheaper than remembering them.
const MOST_PATHS: usize = 20_000;
/// This many paths in one go are a program's work, and more events may be on their way for a while.
const BURST: usize = 200;
const AFTER_BURST: Duration = Duration::from_secs(2);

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
    dirty: Mutex<Dirty>,
    last_burst: Mutex<Option<Instant>>,
    bell: OnceLock<Bell>,
}

impl Inbox {
    /// Rings it once, for all that came before.
    pub fn connect(&self, bell: Bell) {
        self.bell.get_or_init(|| bell).ring();
    }

    /// `None` says that anything may have changed.
    pub fn add(&self, path: Option<Vec<u8>>) {
        let (mut dirty, now) = (self.dirty.lock(), Instant::now());
        match path.filter(|_| dirty.paths.len() < MOST_PATHS) {
            Some(path) => drop(dirty.paths.insert(path)),
            None => dirty.has_gap = true,
        }
        if dirty.has_gap || dirty.paths.len() >= BURST {
            *self.last_burst.lock() = Some(now);
        }
        let first = dirty.span.map(|(first, _)| first);
        dirty.span = Some((first.unwrap_or(now), now));
        drop(dirty);
        // Later events only put the deadline off, which the worker finds when it wakes.
        if first.is_none() {
            self.ring();
        }
    }

    pub fn span(&self) -> Option<(Instant, Instant)> {
        self.dirty.lock().span
    }

    /// Whether there has been no burst of events just now.
    pub fn is_calm(&self) -> bool {
        self.last_burst.lock().is_none_or(|time| time.elapsed() > AFTER_BURST)
    }

    pub fn take(&self) -> Dirty {
        std::mem::take(&mut self.dirty.lock())
    }

    pub fn ring(&self) {
        self.bell.get().into_iter().for_each(Bell::ring);
    }
}
