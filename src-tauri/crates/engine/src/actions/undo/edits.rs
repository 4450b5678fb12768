//! What changed in each file while a session was open, and by whom.

use std::collections::{BTreeMap, HashMap};

use belay_history::{RepoPath, SnapshotId, Store, Version};

use crate::{
    Result,
    db::Session,
    sessions::{Author, SessionStore, changes_in, snapshots_between},
};

#[derive(Default)]
pub(super) struct Edited {
    /// Each unbroken run of changes, from its first version to its last; oldest first. What git or another assistant
    /// did in between ends a run.
    pub runs: Vec<(Option<Version>, Option<Version>)>,
    /// Some of it may be the person's.
    pub is_uncertain: bool,
}

pub(super) fn of_session(
    sessions: &SessionStore,
    store: &Store,
    session: &Session,
    end: SnapshotId,
) -> Result<BTreeMap<RepoPath, Edited>> {
    let mut authors = sessions.authors();
    let mut files = BTreeMap::<_, Edited>::new();
    for snapshot in snapshots_between(store, store.follow_or_nearest(session.start_snapshot)?, end)? {
        for change in changes_in(store, &snapshot)? {
            let is_certain = match authors.of(&snapshot, &change.path)? {
                Author::Session(id) if id == session.id => true,
                Author::Git | Author::Session(_) | Author::Client => continue,
                Author::During(_) | Author::Person => authors.has_reported(&session.id, &change.path)?,
            };
            let file = files.entry(change.path).or_default();
            file.is_uncertain |= !is_certain;
            match file.runs.last_mut() {
                Some((_, last)) if *last == change.old => *last = change.new,
                _ => file.runs.push((change.old, change.new)),
            }
        }
    }
    files.values_mut().for_each(|file| file.runs.retain(|(before, after)| before != after));
    files.retain(|_, file| !file.runs.is_empty());
    Ok(files)
}

/// Where each file that was at a path in `end` has been moved to by `now`.
pub(super) fn later_moves(store: &Store, end: SnapshotId, now: SnapshotId) -> Result<HashMap<RepoPath, RepoPath>> {
    let mut origins = HashMap::new();
    for snapshot in snapshots_between(store, end, now)? {
        for change in store.changes(snapshot.parents.last().copied(), snapshot.id)? {
            if let Some(from) = change.old_path {
                let origin = origins.remove(&from).unwrap_or(from);
                origins.insert(change.path, origin);
            }
        }
    }
    // A move made as a copy and a later deletion shows only in the net change.
    let net = store.changes(Some(end), now)?.into_iter().filter_map(|change| Some((change.old_path?, change.path)));
    Ok(origins.into_iter().map(|(present, origin)| (origin, present)).chain(net).collect())
}
