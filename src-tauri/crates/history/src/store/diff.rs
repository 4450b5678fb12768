//! What differs between two trees. Equal folders are skipped unread, so the cost follows the change.

use std::cmp::Ordering;
use std::collections::HashMap;

use git2::Oid;

use super::Store;
use super::tree::{Node, order, parse};
use crate::path::{join, with_folders};
use crate::{BlobId, Mode, RepoPath, Result, SnapshotId, Version};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub path: RepoPath,
    /// Where the file was, if it moved.
    pub old_path: Option<RepoPath>,
    pub old: Option<Version>,
    pub new: Option<Version>,
}

impl Change {
    pub(crate) fn new(path: Vec<u8>, old: Option<Version>, new: Option<Version>) -> Self {
        Self { path: RepoPath::trusted(path), old_path: None, old, new }
    }
}

impl Store {
    /// Sorted by path. A file that moved unchanged is one change, with `old_path`. Nothing in a nested worktree is a
    /// change.
    pub fn changes(&self, from: Option<SnapshotId>, to: SnapshotId) -> Result<Vec<Change>> {
        Ok(pair_renames(self.changes_by_path(from, to)?))
    }

    /// Like [`Self::changes`], but a moved file is a deletion and an addition.
    pub fn changes_by_path(&self, from: Option<SnapshotId>, to: SnapshotId) -> Result<Vec<Change>> {
        let from = from.map(|id| self.snapshot(id)).transpose()?;
        let (mut changes, worktrees) =
            (self.diff(from.map(|snapshot| snapshot.tree), self.snapshot(to)?.tree)?, self.worktrees()?);
        changes.retain(|change| !with_folders(change.path.as_bytes()).any(|folder| worktrees.contains(folder)));
        Ok(changes)
    }

    pub(crate) fn diff(&self, from: Option<Oid>, to: Oid) -> Result<Vec<Change>> {
        let mut changes = Vec::new();
        self.diff_folder(b"", from, Some(to), &mut changes)?;
        Ok(changes)
    }

    fn diff_folder(&self, folder: &[u8], from: Option<Oid>, to: Option<Oid>, changes: &mut Vec<Change>) -> Result<()> {
        if from == to {
            return Ok(());
        }
        let (from, to) = (self.tree_bytes(from)?, self.tree_bytes(to)?);
        let (mut from, mut to) = (parse(&from)?.into_iter().peekable(), parse(&to)?.into_iter().peekable());
        loop {
            let (name, side) = match (from.peek(), to.peek()) {
                (None, None) => return Ok(()),
                (Some(old), Some(new)) if old == new => (old.0, Ordering::Equal),
                (Some(old), Some(new)) if order(old, new).is_le() => (old.0, order(old, new)),
                (Some(old), None) => (old.0, Ordering::Less),
                (_, Some(new)) => (new.0, Ordering::Greater),
            };
            let old = from.next_if(|_| side.is_le()).map(|(_, node)| node);
            let new = to.next_if(|_| side.is_ge()).map(|(_, node)| node);
            let tree = |node| if let Some(Node::Folder(id)) = node { Some(id) } else { None };
            let file = |node| if let Some(Node::File(version)) = node { Some(version) } else { None };
            if file(old) != file(new) {
                changes.push(Change::new(join(folder, name), file(old), file(new)));
            } else if old != new {
                self.diff_folder(&join(folder, name), tree(old), tree(new), changes)?;
            }
        }
    }
}

/// Joins each addition to a deletion of the same content, preferring one of the same name.
pub(crate) fn pair_renames(mut changes: Vec<Change>) -> Vec<Change> {
    /// Bounds the search among very many copies of one file.
    const CANDIDATES: usize = 64;
    let key = |version: Version| (version.blob, version.mode == Mode::Link);
    let empty = BlobId::of(b"");
    let mut deleted = HashMap::<_, Vec<usize>>::new();
    for (at, change) in changes.iter().enumerate().rev() {
        if let (Some(old), None) = (change.old, change.new)
            && old.blob != empty
        {
            deleted.entry(key(old)).or_default().push(at);
        }
    }
    for at in 0..changes.len() {
        let (None, Some(new)) = (changes[at].old, changes[at].new) else { continue };
        let Some(sources) = deleted.get_mut(&key(new)).filter(|sources| !sources.is_empty()) else { continue };
        let is_namesake = |source: &usize| changes[*source].path.file_name() == changes[at].path.file_name();
        let from_end = sources.iter().rev().take(CANDIDATES).position(is_namesake).unwrap_or(0);
        let source = sources.remove(sources.len() - 1 - from_end);
        changes[at].old = changes[source].old.take();
        changes[at].old_path = Some(changes[source].path.clone());
    }
    changes.retain(|change| change.old.is_some() || change.new.is_some());
    changes
}
