//! Which files a session or a turn changed.

use std::collections::{BTreeMap, BTreeSet};

use belay_history::{Kind, RepoPath, SnapshotId, Version};
use serde::{Deserialize, Serialize};

use super::{Author, Means, SessionStore, Work, WorkChange};
use crate::{Result, api::Moment, repos::Repo};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ChangedFiles {
    /// Without those that it left as it found them.
    pub own: BTreeSet<String>,
    /// Those of `own` in which its git command swept away uncommitted work that was not its own.
    pub swept: BTreeSet<String>,
    /// Changed meanwhile, perhaps by it.
    pub unknown: BTreeSet<String>,
    /// The time of the last snapshot that changed any of them.
    pub last_change: Option<Moment>,
}

/// One file's changes during the work.
#[derive(Default)]
struct FileStory {
    first: Option<Version>,
    last: Option<Version>,
    is_own: bool,
    is_unknown: bool,
    /// Someone else changed it, so equal ends do not show that the work did nothing to it.
    is_shared: bool,
    /// The kind of the last snapshot in which the work swept away what it had not written itself.
    swept_by: Option<Kind>,
    time: Moment,
}

impl FileStory {
    fn go_on(&mut self, work: &Work, WorkChange { change, time, kind, shares, .. }: &WorkChange) {
        for share in shares {
            let (means, is_suspected) = (work.means(&share.author), work.suspected_in(&share.author).is_some());
            match (means, &share.author) {
                (Some(Means::Sweep), _) if self.is_shared || change.new != self.first => self.swept_by = Some(*kind),
                // A stash that is applied again has lost nothing.
                (None, Author::Git) if *kind == Kind::Stash => drop(self.swept_by.take_if(|by| *by == Kind::Stash)),
                (None, _) if !is_suspected => self.is_shared = true,
                _ => {}
            }
            self.is_own |= means.is_some();
            self.is_unknown |= is_suspected;
            self.time = if means.is_some() || is_suspected { *time } else { self.time };
        }
        self.last = change.new;
    }
}

impl SessionStore {
    pub fn files_changed_by(&self, repo: &Repo, work: &Work, now: SnapshotId) -> Result<ChangedFiles> {
        let mut stories = BTreeMap::<RepoPath, FileStory>::new();
        for changed in self.changes_during(repo, work, now)? {
            let new = || FileStory { first: changed.change.old, ..FileStory::default() };
            stories.entry(changed.change.path.clone()).or_insert_with(new).go_on(work, &changed);
        }
        let mut files = ChangedFiles::default();
        for (path, story) in stories.iter().filter(|(_, story)| story.is_shared || story.first != story.last) {
            for (set, belongs) in [
                (&mut files.own, story.is_own),
                (&mut files.swept, story.swept_by.is_some()),
                (&mut files.unknown, story.is_unknown),
            ] {
                set.extend(belongs.then(|| path.to_string()));
            }
            files.last_change = files.last_change.max((story.is_own || story.is_unknown).then_some(story.time));
        }
        Ok(files)
    }
}
