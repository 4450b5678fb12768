//! Finds the changes that were taken back, and that someone else has made again since. They are no longer the work's.
//!
//! Only a restore or git takes a change back here. A person who comments a line out and in again has not written it.

use std::collections::{HashMap, HashSet};

use belay_history::{Change, Kind, RepoPath, Snapshot, Store};

use crate::{
    Result,
    actions::workspace::Workspace,
    sessions::{Author, Lines, Means, Work, changes_in, snapshots_between, text_of},
};

/// Changes to one file's lines, by their hashes.
#[derive(Default)]
struct Followed {
    taken_back: HashSet<u32>,
    redone: HashSet<u32>,
}

/// For each of `files`, the changes to its lines that are now someone else's.
pub(super) fn by_others(
    workspace: &Workspace,
    work: &Work,
    files: &HashSet<&RepoPath>,
) -> Result<HashMap<RepoPath, HashSet<u32>>> {
    let store = workspace.recorder.store();
    let takes_back = |snapshot: &Snapshot| snapshot.kind == Kind::Restore || snapshot.kind.is_from_git();
    let snapshots = snapshots_between(&store, store.follow_or_nearest(work.start().0)?, workspace.now)?;
    let authors = workspace.reads.sessions.authors(workspace.repo, &snapshots)?;
    let mut followed = HashMap::<RepoPath, Followed>::new();
    for snapshot in &snapshots {
        let authors = authors.of(snapshot);
        if followed.is_empty() && !takes_back(snapshot) && !authors.has_sweep() {
            continue;
        }
        for change in changes_in(&store, snapshot)?.into_iter().filter(|change| files.contains(&change.path)) {
            let mut shares = authors.shares(&change.path);
            if takes_back(snapshot) || shares.iter().any(|it| matches!(it.author, Author::Assistant(_, Means::Sweep))) {
                let file = followed.entry(change.path.clone()).or_default();
                for (line, is_added) in lines_come_or_gone(&store, &change)? {
                    file.taken_back.remove(&Lines::hash(&line, is_added));
                    file.taken_back.insert(Lines::hash(&line, !is_added));
                }
            } else if let Some(file) = followed.get_mut(&change.path) {
                shares.retain(|share| work.may_undo(&share.author));
                for (line, is_added) in lines_come_or_gone(&store, &change)? {
                    let hash = Lines::hash(&line, is_added);
                    let was_taken_back = file.taken_back.remove(&hash);
                    if shares.iter().any(|share| share.lines.has(&line, is_added)) {
                        file.redone.remove(&hash);
                    } else if was_taken_back {
                        file.redone.insert(hash);
                    }
                }
            }
        }
    }
    Ok(followed.into_iter().map(|(path, file)| (path, file.redone)).filter(|(_, lines)| !lines.is_empty()).collect())
}

/// The lines that only one side of a change has, and whether that is the new side. One more brace says nothing.
fn lines_come_or_gone(store: &Store, change: &Change) -> Result<Vec<(String, bool)>> {
    let texts = [text_of(store, change.old)?, text_of(store, change.new)?];
    let [old, new] = texts.each_ref().map(|text| text.lines().collect::<HashSet<_>>());
    Ok(old.symmetric_difference(&new).map(|line| (line.to_string(), new.contains(line))).collect())
}
