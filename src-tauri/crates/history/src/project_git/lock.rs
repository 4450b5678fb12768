//! Telling from git's own files whether it is in the middle of writing the folder.
//!
//! While git checks files out, `index.lock` exists and is empty. Git then fills it, renames it to `index`, and moves
//! HEAD. A `git commit` that waits for an editor or a hook has filled its lock already, and holds nothing up.

use std::path::Path;
use std::time::{Duration, SystemTime};

use crate::folder::project::{GitDirs, Sources};
use crate::store::durable::children;

/// An empty lock that is older was left by a crash, and explains no change.
const LONGEST_CHECKOUT: Duration = Duration::from_secs(15 * 60);

/// How long to wait for git. Both limits count from when git began, so what a crash left behind is waited for only once.
#[derive(Clone, Copy)]
pub(crate) struct Patience {
    pub for_lock: Duration,
    /// From the write of the index to HEAD's move, which never comes after a `git add`.
    for_head: Duration,
}

impl Patience {
    /// No longer than a save waits by default in a folder that is never quiet.
    pub const UNASKED: Self = Self { for_lock: Duration::from_secs(10), for_head: Duration::from_millis(250) };
    /// An assistant's hook, or a person, is waiting for the snapshot.
    pub const ASKED: Self = Self { for_lock: Duration::from_secs(2), for_head: Duration::from_millis(50) };
    /// The same, when a checkout has just been seen at work, and so HEAD's move is likely to come.
    pub const ASKED_AFTER_CHECKOUT: Self = Self { for_head: Duration::from_secs(1), ..Self::ASKED };
}

/// When the file was written, and its size.
fn written(path: &Path) -> Option<(SystemTime, u64)> {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

/// A time from another machine's clock may lie ahead.
fn age(time: SystemTime) -> Duration {
    time.elapsed().unwrap_or_else(|ahead| ahead.duration())
}

impl GitDirs {
    /// Whether a snapshot should still wait.
    pub fn is_busy(&self, patience: Patience) -> bool {
        let is_locked = written(&self.own.join("index.lock"))
            .is_some_and(|(time, size)| age(time) < if size == 0 { patience.for_lock } else { patience.for_head });
        let is_head_moving =
            written(&self.own.join("HEAD.lock")).is_some_and(|(time, _)| age(time) < patience.for_lock);
        let is_ahead_of_head = |path: &Path| {
            let Some((time, _)) = written(path).filter(|(time, _)| age(*time) < patience.for_head) else {
                return false;
            };
            written(&self.own.join("logs/HEAD")).is_none_or(|(moved, _)| moved < time)
        };
        is_locked
            || is_head_moving
            || is_ahead_of_head(&self.own.join("index"))
            || is_ahead_of_head(&self.common.join("logs/refs/stash"))
    }

    /// The files that change when a checkout begins or ends.
    pub fn checkout_signs(&self) -> Sources {
        let mut signs = Sources::default();
        for name in ["index", "index.lock"] {
            signs.add(self.own.join(name));
        }
        signs
    }

    /// When the checkout began that is still going on, if there is one.
    pub fn checkout_since(&self) -> Option<SystemTime> {
        let lock = self.own.join("index.lock");
        let (time, size) = written(&lock)?;
        (size == 0 && age(time) < LONGEST_CHECKOUT && may_be_held(&lock)).then_some(time)
    }
}

/// Git keeps its lock open. Only Linux tells cheaply whether any git does.
fn may_be_held(lock: &Path) -> bool {
    let is_git = |process: &Path| std::fs::read(process.join("comm")).is_ok_and(|name| name.starts_with(b"git"));
    let holds = |process: &Path| children(&process.join("fd")).any(|file| file.read_link().is_ok_and(|it| it == lock));
    !cfg!(target_os = "linux") || children(Path::new("/proc")).any(|it| is_git(&it) && holds(&it))
}
