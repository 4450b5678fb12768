//! Getting work back on a disk that is nearly full, or full: that is just when an editor's save truncates a file.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use belay_history::{Error as HistoryError, Note};
use fs4::FileExt;

use super::{Actions, workspace::Workspace};
use crate::{Home, home::private_file, repos::Repo, requests::OrAnswer};

/// Enough for a write's journal, a small snapshot and some source files.
const RESERVE_BYTES: u64 = 8 << 20;
/// The reserve is taken again only once it is a small part of what is free.
const ROOM_TO_REFILL: u64 = 3 * RESERVE_BYTES;

/// A file that only takes up room, so that there is some to give back when the disk is full.
pub struct Reserve(PathBuf);

impl Reserve {
    pub fn of(home: &Home) -> Self {
        Self(home.run_dir().join("reserve"))
    }

    /// A failure is left for the next call.
    pub fn refill(&self) {
        let is_whole = self.0.metadata().is_ok_and(|file| file.len() >= RESERVE_BYTES);
        if !is_whole && self.free_bytes() >= ROOM_TO_REFILL {
            private_file().write(true).create(true).open(&self.0).and_then(|file| file.allocate(RESERVE_BYTES)).ok();
        }
    }

    pub(super) fn spend_if_full(&self) {
        if self.free_bytes() < RESERVE_BYTES && fs::remove_file(&self.0).is_ok() {
            tracing::warn!("the disk is full, so the reserve was given up");
        }
    }

    fn free_bytes(&self) -> u64 {
        fs4::available_space(self.0.parent().unwrap_or(Path::new("."))).unwrap_or(u64::MAX)
    }
}

impl<'a> Workspace<'a> {
    /// For the owner's restore, undo and rescue. While recording fails, `now` is the last snapshot that was stored.
    /// That is safe to plan from, since a write replaces only the content that its plan names.
    pub(super) fn to_get_work_back(actions: &'a Actions, repo: &'a Arc<Repo>) -> OrAnswer<Self> {
        actions.reserve.spend_if_full();
        let recorder = repo.recorder()?;
        let now = match recorder.snapshot(Note::default()) {
            Err(failing @ HistoryError::Failing(_)) => recorder.store().tips()?.ok_or(failing)?.now,
            taken => taken?,
        };
        Self::at(actions, repo, None, now)
    }
}
