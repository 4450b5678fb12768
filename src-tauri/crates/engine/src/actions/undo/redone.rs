//! Finds the changes that were taken back, and that someone else has made again since. They are no longer the work's.
//!
//! A restore or git takes a change back here, and so does a save that puts back a line which the work removed, as
//! `git checkout .` does. A person who comments a line out and in again has not written it.

use std::collections::{BTreeMap, HashMap, HashSet};

use belay_history::{Change, Kind, RepoPath, Store};

use super::edits::Edited;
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
    /// The work's own, read when first needed.
    own: Option<HashSet<u32>>,
}

impl Followed {
    /// Whether one of these `lines` is one that the work removed, and is now back.
    fn is_put_back_by(&mut self, store: &Store, edited: &Edited, lines: &[(String, bool)]) -> Result<bool> {
        let own = self.own.take().map_or_else(|| edited.own_lines(store), Ok)?;
        let own = self.own.insert(own);
        Ok(lines.iter().any(|(line, is_added)| *is_added && own.contains(&Lines::hash(line, false))))
    }
}

/// For each of `files`, the changes to its lines that are now someone else's.
pub(super) fn by_others(
    workspace: &Workspace,
    work: &Work,
    files: &BTreeMap<RepoPath, Edited>,
) -> Result<HashMap<RepoPath, HashSet<u32>>> {
    let store = workspace.recorder.store();
    let snapshots = snapshots_between(&store, store.follow_or_nearest(work.start().0)?, workspace.now)?;
    let authors = workspace.reads.sessions.authors(workspace.repo, &snapshots)?;
    let mut followed = HashMap::<RepoPath, Followed>::new();
    for snapshot in &snapshots {
        let authors = authors.of(snapshot);
        for change in changes_in(&store, snapshot)? {
            let Some(edited) = files.get(&change.path) else { continue };
            let mut shares = authors.shares(&change.path);
            let is_by_git_or_restore = snapshot.kind == Kind::Restore
                || snapshot.kind.is_from_git()
                || shares.iter().any(|it| matches!(it.author, Author::Assistant(_, Means::Sweep)));
            shares.retain(|share| work.may_undo(&share.author));
            if shares.is_empty() || is_by_git_or_restore {
                followed.entry(change.path.clone()).or_default();
            }
            let Some(file) = followed.get_mut(&change.path) else { continue };
            let lines = lines_come_or_gone(&store, &change)?;
            for (line, is_added) in lines.iter().filter(|_| !is_by_git_or_restore) {
                let hash = Lines::hash(line, *is_added);
                let was_taken_back = file.taken_back.remove(&hash);
                if shares.iter().any(|share| share.lines.has(line, *is_added)) {
                    file.redone.remove(&hash);
                } else if was_taken_back {
                    file.redone.insert(hash);
                }
            }
            // One save can do both, where the work itself made a change and swept it away.
            if is_by_git_or_restore || (shares.is_empty() && file.is_put_back_by(&store, edited, &lines)?) {
                for (line, is_added) in lines {
                    file.taken_back.remove(&Lines::hash(&line, is_added));
                    file.taken_back.insert(Lines::hash(&line, !is_added));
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
