//! The folders, within the watched one, that are or were worktrees.
//!
//! Their files belong to histories of their own. Snapshots from before Belay knew that may still hold them, so the
//! list outlives the worktree: those files must not count as changes here, nor be written back.

use std::collections::BTreeSet;

use super::Store;
use super::commit::{escape, unescape};
use super::lists::WORKTREES;
use crate::{Change, RepoPath, Result};

impl Store {
    /// Says that `folder` is or was a worktree, for one that no scan can see: it is gone, or git ignores it.
    pub fn note_worktree(&self, folder: RepoPath) -> Result<()> {
        self.with_worktrees(|known| known.extend([folder]))
    }

    pub(crate) fn worktrees(&self) -> Result<BTreeSet<RepoPath>> {
        self.with_worktrees(|known| known.clone())
    }

    /// Adds the worktrees that a scan `found`, and forgets those in which it saw ordinary files.
    pub(crate) fn update_worktrees(&self, found: impl Iterator<Item = RepoPath>, changes: &[Change]) -> Result<()> {
        let before = self.worktrees()?;
        let has_files =
            |folder: &RepoPath| changes.iter().any(|change| change.new.is_some() && change.path.starts_with(folder));
        let after: BTreeSet<_> = before.iter().filter(|folder| !has_files(folder)).cloned().chain(found).collect();
        if after == before {
            return Ok(());
        }
        self.write_list(WORKTREES, &after.iter().map(escape).collect::<Vec<_>>())?;
        self.with_worktrees(|known| {
            known.retain(|folder| !before.contains(folder));
            known.extend(after);
        })
    }

    fn with_worktrees<T>(&self, work: impl FnOnce(&mut BTreeSet<RepoPath>) -> T) -> Result<T> {
        let mut loaded = self.0.worktrees.lock();
        Ok(work(match &mut *loaded {
            Some(known) => known,
            none => none.insert(self.read_list(WORKTREES)?.iter().filter_map(|word| unescape(word)).collect()),
        }))
    }
}
