//! Bringing a ShadowGit history in under the main line, before the first snapshot. The original is only read.

use std::collections::HashSet;
use std::path::Path;

use bstr::ByteSlice;
use git2::ObjectType;
use jiff::Timestamp;

use crate::ledger::Ledger;
use crate::store::batch::Batch;
use crate::system_git::id_of;
use crate::{Error, Result, Snapshot, SnapshotId, Store, Tips, parallel};

pub(crate) const SHADOWGIT: &str = ".shadowgit.git";
/// Each part is published by itself, so an import that is cut short loses no more than one. Each also adds two packs
/// that every later lookup has to try, so a longer history gets larger parts rather than more of them.
const MOST_PARTS: usize = 8;
/// The snapshots between two reports of progress, and in the smallest part.
const STEP: usize = 2000;

/// Carries on after the last imported snapshot. An error from `progress` ends the import for now.
pub(crate) fn import(
    ledger: &mut Ledger,
    source: &Path,
    today: Timestamp,
    progress: impl Fn(u64, u64) -> Result<()>,
) -> Result<()> {
    let (store, original) = (ledger.store.clone(), Store::at(source.to_owned()));
    let git = || store.git().borrowing(&source.join("objects"));
    let tip = original.with_repository(|git| match git.head() {
        Err(error) if error.code() == git2::ErrorCode::UnbornBranch => Ok(None),
        head => Ok(head?.target()),
    });
    let Some(tip) = tip? else { return Ok(()) };
    let listed = git().run(&["rev-list", "--first-parent", "--reverse", &tip.to_string()])?;
    let ids: Vec<_> = listed.lines().filter_map(id_of).map(SnapshotId).collect();
    let mut done = match ledger.now().and_then(|now| now.imported_from.as_ref()?.parse().ok()) {
        None => 0,
        Some(last) => {
            1 + ids.iter().position(|id| *id == last).ok_or_else(|| Error::UnknownRevision(last.to_string()))?
        }
    };
    progress(done as u64, ids.len() as u64)?;
    for part in ids[done..].chunks(ids.len().div_ceil(MOST_PARTS).max(STEP)) {
        let last = part[part.len() - 1];
        let range = done.checked_sub(1).map_or(last.to_string(), |before| format!("{}..{last}", ids[before]));
        let (objects, commits) =
            (git().run(&["rev-list", "--objects", "--first-parent", &range])?, HashSet::<_>::from_iter(part));
        let files = objects.lines().filter(|line| id_of(line).is_some_and(|id| !commits.contains(&SnapshotId(id))));
        store.write_pack(git(), files, &[])?;
        let (batch, mut previous) = (Batch::packed(&store), ledger.now().map(|now| (now.id, now.time)));
        for step in part.chunks(STEP) {
            progress(done as u64, ids.len() as u64)?;
            for snapshot in parallel::map(step, |id| describe(&store, &original, *id)) {
                let mut snapshot = snapshot?;
                snapshot.parents = previous.iter().map(|(id, _)| *id).collect();
                // One commit dated in the future would drag every later snapshot there.
                snapshot.time = snapshot.time.min(today).max(previous.map_or(Timestamp::UNIX_EPOCH, |(_, time)| time));
                previous = Some((SnapshotId(batch.put(ObjectType::Commit, &snapshot.encode())?), snapshot.time));
            }
            done += step.len();
        }
        let (now, _) = previous.expect("a part is not empty");
        store.set_tips(Tips { now, head: now }, &batch.write()?)?;
        ledger.reload()?;
    }
    Ok(())
}

fn describe(store: &Store, original: &Store, id: SnapshotId) -> Result<Snapshot> {
    let mut snapshot = original.commit(id)?;
    (snapshot.kind, snapshot.added, snapshot.removed) = (crate::Kind::Imported, 0, 0);
    snapshot.imported_from = Some(id.to_string());
    let parent = snapshot.parents.first().map(|parent| original.commit(*parent)).transpose()?;
    snapshot.summarize(store, store.diff(parent.map(|parent| parent.tree), snapshot.tree)?)?;
    Ok(snapshot)
}
