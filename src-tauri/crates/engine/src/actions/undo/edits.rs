//! The changes that an undo is to take back, file by file.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use belay_history::{Kind, RepoPath, SnapshotId, Store, Version};

use super::redone;
use crate::{
    Result,
    actions::workspace::Workspace,
    db::StepKind,
    reads::Reads,
    repos::Repo,
    sessions::{Author, Lines, Means, Share, Work, WorkChange, changed_lines, changes_in, snapshots_between},
};

/// Changes to one file with nobody else's in between, from the first version to the last.
pub(super) struct Run {
    pub before: Option<Version>,
    pub after: Option<Version>,
    /// Which of the lines that differ are to be taken back.
    pub lines: Lines,
    /// The versions between the two, oldest first.
    pub between: Vec<Option<Version>>,
    /// For uncommitted work that git swept away, the kind of that snapshot. Such a run stands alone.
    swept_by: Option<Kind>,
}

#[derive(Default)]
pub(super) struct Edited {
    /// Oldest first.
    pub runs: Vec<Run>,
    /// No hook told what the assistant did, so some of it may be the person's.
    pub is_uncertain: bool,
    /// Some of it was reported as an edit, and not only seen while a command ran.
    pub is_reported: bool,
    /// History has lost a version that the undo would need.
    pub is_thinned: bool,
    /// Some of it was taken back, and someone else has made the same change since.
    pub is_partly_redone: bool,
}

impl Run {
    pub fn whole(before: Option<Version>, after: Option<Version>) -> Self {
        Self { before, after, lines: Lines::All, between: Vec::new(), swept_by: None }
    }
}

impl Edited {
    pub fn is_swept(&self) -> bool {
        self.runs.iter().any(|run| run.swept_by.is_some())
    }

    fn add(&mut self, run: Run) {
        let is_plain = |run: &Run| run.lines == Lines::All && run.swept_by.is_none();
        match self.runs.last_mut() {
            Some(last) if last.after == run.before && is_plain(last) && is_plain(&run) => {
                last.between.push(std::mem::replace(&mut last.after, run.after));
            }
            _ => self.runs.push(run),
        }
    }

    /// The hashes of the lines that it adds and removes.
    pub fn own_lines(&self, store: &Store) -> Result<HashSet<u32>> {
        let mut own = HashSet::new();
        for run in &self.runs {
            let changed = changed_lines(store, run.before, run.after)?.into_iter();
            let changed = changed.filter(|(line, delta)| run.lines.has(line, *delta > 0));
            own.extend(changed.map(|(line, delta)| Lines::hash(&line, delta > 0)));
        }
        Ok(own)
    }

    /// Takes in that these changes to its lines are now someone else's.
    fn note_redone(&mut self, store: &Store, others: &HashSet<u32>) -> Result<()> {
        let own = self.own_lines(store)?;
        self.is_partly_redone = !own.is_disjoint(others);
        if self.is_partly_redone && own.is_subset(others) {
            self.runs.clear();
        }
        Ok(())
    }

    /// What a stash took and gave back needs no undoing.
    fn note_stash_applied(&mut self) {
        if let Some(at) = self.runs.iter().rposition(|run| run.swept_by == Some(Kind::Stash)) {
            self.runs.remove(at);
        }
    }
}

#[derive(Default)]
pub(super) struct Edits {
    pub files: BTreeMap<RepoPath, Edited>,
    /// Files with a change that may be the work's, and is left alone.
    pub unknown: BTreeSet<RepoPath>,
    /// Files in which all its changes were taken back, and made again by someone else.
    pub redone: BTreeSet<RepoPath>,
}

impl Edits {
    /// `end` is the work's last snapshot.
    pub fn of(workspace: &Workspace, work: &Work, end: SnapshotId) -> Result<Self> {
        let mut edits = Self::as_made(workspace.reads, workspace.repo, work, workspace.now)?;
        if edits.files.values().flat_map(|file| &file.runs).any(|run| run.swept_by == Some(Kind::Stash)) {
            let store = workspace.recorder.store();
            for stash in snapshots_between(&store, end, workspace.now)?.iter().filter(|it| it.kind == Kind::Stash) {
                for change in changes_in(&store, stash)?.iter().filter(|change| !stash.swept.contains(&change.path)) {
                    edits.files.get_mut(&change.path).map(Edited::note_stash_applied);
                }
            }
        }
        edits.files.values_mut().for_each(|file| file.runs.retain(|run| run.before != run.after));
        for (path, lines) in redone::by_others(workspace, work, &edits.files)? {
            if let Some(file) = edits.files.get_mut(&path) {
                file.note_redone(&workspace.recorder.store(), &lines)?;
                edits.redone.extend((file.is_partly_redone && file.runs.is_empty()).then_some(path));
            }
        }
        edits.files.retain(|_, file| !file.runs.is_empty());
        Ok(edits)
    }

    /// As they stood when the work ended, whatever became of them.
    pub fn as_made(reads: &Reads, repo: &Repo, work: &Work, now: SnapshotId) -> Result<Self> {
        let mut edits = Self::default();
        for changed in reads.sessions.changes_during(repo, work, now)? {
            edits.take_in(work, changed);
        }
        Ok(edits)
    }

    fn take_in(&mut self, work: &Work, WorkChange { change, kind, shares, is_old_known, .. }: WorkChange) {
        let is_unwatched = |share: &Share| work.suspected_in(&share.author) == Some(StepKind::Unwatched);
        let (own, others): (Vec<_>, Vec<_>) = shares.into_iter().partition(|share| work.may_undo(&share.author));
        if others.iter().any(|share| work.suspected_in(&share.author).is_some()) {
            self.unknown.insert(change.path.clone());
        }
        if own.is_empty() {
            let is_stash_applied = kind == Kind::Stash && others[0].author == Author::Git;
            return self
                .files
                .get_mut(&change.path)
                .filter(|_| is_stash_applied)
                .map_or((), Edited::note_stash_applied);
        }
        let file = self.files.entry(change.path).or_default();
        let has_means = |means| own.iter().any(|share| work.means(&share.author) == Some(means));
        file.is_uncertain |= own.iter().any(is_unwatched);
        file.is_reported |= has_means(Means::Edit);
        file.is_thinned |= !is_old_known;
        let (before, after, swept_by) = (change.old, change.new, has_means(Means::Sweep).then_some(kind));
        let parts =
            if others.is_empty() { vec![Lines::All] } else { own.into_iter().map(|share| share.lines).collect() };
        parts.into_iter().for_each(|lines| file.add(Run { before, after, lines, between: Vec::new(), swept_by }));
    }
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
