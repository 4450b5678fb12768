//! The bare git repository that holds one folder's history.

pub(crate) mod batch;
pub(crate) mod commit;
pub(crate) mod diff;
pub(crate) mod durable;
pub(crate) mod guests;
pub(crate) mod layout;
pub(crate) mod lists;
mod nested;
pub(crate) mod objects;
pub(crate) mod pack;
pub(crate) mod permissions;
pub(crate) mod refs;
mod renames;
pub(crate) mod revisions;
pub(crate) mod text;
pub(crate) mod tree;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use belay_system::Stop;
use parking_lot::Mutex;

use crate::error::During;
use crate::system_git::Git;
use crate::{RepoPath, Result};

type StepHook = Arc<dyn Fn(&'static str) -> io::Result<()> + Send + Sync>;

/// Reads one history. Cheap to clone, and safe to use while the history is being written.
#[derive(Clone)]
pub struct Store(Arc<Inner>);

struct Inner {
    git_dir: PathBuf,
    /// Added to the environment of the system's git. Its PATH says which git that is.
    git_env: OnceLock<Vec<(OsString, OsString)>>,
    handles: Mutex<objects::Handles>,
    /// Newest first.
    guests: Mutex<Vec<guests::Guest>>,
    on_step: Mutex<Option<StepHook>>,
    end_of_upkeep: Stop,
    /// `None` until the list has been read.
    worktrees: Mutex<Option<BTreeSet<RepoPath>>>,
}

impl Store {
    /// Opens a history that no recorder has open, such as an archived worktree's.
    pub fn open(git_dir: impl Into<PathBuf>) -> Result<Self> {
        let store = Self::at(git_dir.into());
        store.check_format()?;
        store.with_repository(|_| Ok(()))?;
        Ok(store)
    }

    pub(crate) fn at(git_dir: PathBuf) -> Self {
        objects::configure_library();
        Self(Arc::new(Inner {
            git_dir,
            git_env: OnceLock::new(),
            handles: Mutex::default(),
            guests: Mutex::default(),
            on_step: Mutex::default(),
            end_of_upkeep: Stop::default(),
            worktrees: Mutex::default(),
        }))
    }

    pub fn git_dir(&self) -> &Path {
        &self.0.git_dir
    }

    pub(crate) fn use_git_of(&self, env: &[(OsString, OsString)]) {
        self.0.git_env.get_or_init(|| env.to_vec());
    }

    /// One run of the system's git on this history.
    pub(crate) fn git(&self) -> Git {
        Git::in_history(self.git_dir(), self.0.git_env.get().map_or(&[], Vec::as_slice))
    }

    /// Calls `hook` before each step that changes the history on disk. An error from it fails that step,
    /// which is how tests cut an operation short at every point.
    pub fn on_step(&self, hook: impl Fn(&'static str) -> io::Result<()> + Send + Sync + 'static) {
        *self.0.on_step.lock() = Some(Arc::new(hook));
    }

    /// Stopping it cuts short the long jobs on this history, which nothing may write to any more.
    pub(crate) fn end_of_upkeep(&self) -> &Stop {
        &self.0.end_of_upkeep
    }

    pub(crate) fn step(&self, name: &'static str) -> Result<()> {
        let hook = self.0.on_step.lock().clone();
        hook.map_or(Ok(()), |hook| hook(name)).during(name, self.git_dir())
    }
}

impl std::fmt::Debug for Store {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Store").field(&self.git_dir()).finish()
    }
}
