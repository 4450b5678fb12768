//! The single changes that lead from one snapshot to a later one.

use belay_history::{Change, RepoPath, Snapshot, SnapshotId, Store};

use crate::{Error, Result};

/// The snapshots after `from`, up to and including `to`, oldest first.
pub fn snapshots_between(store: &Store, from: SnapshotId, to: SnapshotId) -> Result<Vec<Snapshot>> {
    let start = store.snapshot(from)?;
    let mut snapshots = Vec::new();
    for snapshot in store.back_from(to) {
        match snapshot? {
            snapshot if snapshot.id == start.id => {
                snapshots.reverse();
                return Ok(snapshots);
            }
            snapshot if snapshot.time < start.time => break,
            snapshot => snapshots.push(snapshot),
        }
    }
    Err(Error::new(format!("snapshot {} is later than snapshot {}", from.short(), to.short()))
        .next("Give the earlier one as `since` or `good`."))
}

/// What changed in the folder between the snapshot before `snapshot` and it. A file that only began or ceased to be
/// recorded did not change.
pub fn changes_in(store: &Store, snapshot: &Snapshot) -> Result<Vec<Change>> {
    let mut changes = store.changes_by_path(snapshot.parents.last().copied(), snapshot.id)?;
    let is_in = |folders: &[RepoPath], path: &RepoPath| folders.iter().any(|folder| path.starts_with(folder));
    changes.retain(|change| match (change.old, change.new) {
        (None, _) => !is_in(&snapshot.taken_in, &change.path),
        (_, None) => !is_in(&snapshot.left_out, &change.path),
        _ => true,
    });
    Ok(changes)
}
