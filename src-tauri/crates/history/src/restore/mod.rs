//! Planning a restore, and writing a snapshot into a new folder. Neither touches the watched folder.

mod databases;
mod export;
mod unrecorded;

use std::collections::BTreeSet;
use std::{fs, io};

use crate::path::{os_path, split, with_folders};
use crate::store::tree::Node;
use crate::worktrees::common_dir_of;
use crate::{Change, Error, Reason, Recorder, RepoPath, Result, Snapshot, SnapshotId, Store, parallel};

/// What it takes to bring files back to a snapshot. It overwrites and deletes only what `now` has.
#[derive(Clone, Debug)]
pub struct RestorePlan {
    pub target: Snapshot,
    /// The snapshot of the present that the plan starts from. While recording fails it may be a guest, and history
    /// then does not hold the versions in which it differs from the newest snapshot.
    pub now: SnapshotId,
    /// Sorted by path, with no `old_path`. `old` is what must be on disk, and `new` what to put there.
    /// Apply deletions first: a file may replace a folder that they empty, or the reverse.
    pub changes: Vec<Change>,
    pub left_alone: Vec<(RepoPath, LeftAlone)>,
    /// Set when the snapshot was taken on another branch than the present one.
    pub branch_warning: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LeftAlone {
    #[error("history does not hold what is there now{}", .0.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default())]
    NotHeld(Option<Reason>),
    #[error("it was not being recorded when that snapshot was taken")]
    NotRecordedThen,
    #[error("the commit's version is a filter's, secret or too large, and Belay does not read it")]
    NotRead,
    #[error("{0} is in the way, and is being left alone")]
    Blocked(RepoPath),
    #[error("it belongs to a worktree, which has a timeline of its own")]
    Worktree,
    #[error(
        "it is part of an SQLite database with {0}, which cannot be restored with it. Stop the program that has the \
         database open, or move that file away, and restore again"
    )]
    Database(RepoPath),
}

/// The files and folders that a restore is asked for. None means all.
struct Selection<'a> {
    named: BTreeSet<&'a [u8]>,
    /// Those, and the folders above them.
    on_the_way: BTreeSet<&'a [u8]>,
    /// The files that belong with them if they are of SQLite databases.
    beside: BTreeSet<RepoPath>,
}

impl<'a> Selection<'a> {
    fn new(paths: &'a [RepoPath]) -> Self {
        let named: BTreeSet<_> = paths.iter().map(RepoPath::as_bytes).collect();
        let on_the_way = named.iter().copied().flat_map(with_folders).collect();
        Self { named, on_the_way, beside: paths.iter().flat_map(RepoPath::database_files).collect() }
    }

    fn has(&self, path: &RepoPath) -> bool {
        let is_among = |path: &[u8]| with_folders(path).any(|folder| self.named.contains(folder));
        self.named.is_empty() || is_among(path.as_bytes()) || is_among(path.to_string().as_bytes())
    }

    fn may_concern(&self, path: &RepoPath) -> bool {
        self.has(path) || self.on_the_way.contains(path.as_bytes()) || self.beside.contains(path)
    }
}

impl Recorder {
    /// Plans the restore of `paths` (files or folders), or of everything if there are none.
    /// Every version to be written, and every one to be replaced, has been read back from history intact.
    /// The files of an SQLite database are restored together, or not at all.
    pub fn plan_restore(&self, target: SnapshotId, paths: &[RepoPath]) -> Result<RestorePlan> {
        let (store, now) = (self.store(), self.present_for(paths)?);
        for path in paths {
            let is_in = |snapshot| Ok::<_, Error>(!store.paths_shown_as(snapshot, path)?.is_empty());
            if !is_in(target)? && !is_in(now)? && self.root().join(path.to_path()).symlink_metadata().is_err() {
                return Err(Error::NoSuchPath { path: path.clone(), snapshot: target });
            }
        }
        self.plan_restore_from(now, target, paths)
    }

    /// Like [`Self::plan_restore`], but passes over a path that is neither in the snapshot nor in the folder.
    pub fn plan_restore_of_any(&self, target: SnapshotId, paths: &[RepoPath]) -> Result<RestorePlan> {
        self.plan_restore_from(self.present_for(paths)?, target, paths)
    }

    fn present_for(&self, paths: &[RepoPath]) -> Result<SnapshotId> {
        let selection = Selection::new(paths);
        match self.snapshot(crate::Note::default()) {
            Err(Error::Failing(_)) => self.present_of(|path| selection.may_concern(path)),
            taken => taken,
        }
    }

    fn plan_restore_from(&self, now: SnapshotId, target: SnapshotId, paths: &[RepoPath]) -> Result<RestorePlan> {
        let store = self.store();
        let (target, present) = (store.snapshot(target)?, store.snapshot(now)?);
        let (selection, mut changes) = (Selection::new(paths), Vec::new());
        for change in store.diff(Some(present.tree), target.tree)? {
            // A file that stands where a wanted path has a folder must make way.
            if selection.has(&change.path)
                || (change.new.is_none() && selection.on_the_way.contains(change.path.as_bytes()))
                || (selection.beside.contains(&change.path) && self.is_of_database(&change.path, target.id)?)
            {
                changes.push(change);
            }
        }
        let branch_warning = match (&target.branch, self.status().branch) {
            (Some(then), Some(now)) if *then != now => {
                Some(format!("This snapshot was taken on branch {then}, and the project is now on {now}."))
            }
            _ => None,
        };
        let mut plan = RestorePlan { target, now, changes: Vec::new(), left_alone: Vec::new(), branch_warning };
        let worktrees = self.worktrees_around(&changes, paths)?;
        changes.retain(|it| !with_folders(it.path.as_bytes()).any(|folder| worktrees.contains(folder)));
        plan.left_alone.extend(worktrees.into_iter().map(|folder| (folder, LeftAlone::Worktree)));
        self.sort_out(&mut plan, changes)?;
        self.keep_databases_whole(&mut plan)?;
        // What is not recorded differs from no snapshot, yet the person should hear that it stays as it is.
        let named = paths.iter().filter_map(|path| Some((path.clone(), self.why_left_out(path)?)));
        let unrecorded = self.status().left_out.into_iter().filter(|(path, _)| selection.has(path)).chain(named);
        plan.left_alone.extend(unrecorded.map(|(path, reason)| (path, LeftAlone::NotHeld(Some(reason)))));
        plan.left_alone.sort_by(|a, b| a.0.cmp(&b.0));
        plan.left_alone.dedup_by(|a, b| a.0 == b.0);
        let blobs: Vec<_> = plan.changes.iter().flat_map(|change| [change.old, change.new]).flatten().collect();
        parallel::map(&blobs, |version| store.blob(version.blob).map(drop)).into_iter().collect::<Result<()>>()?;
        Ok(plan)
    }

    /// The nested worktrees in which `changes` would write. What an old snapshot holds of one that is gone comes back
    /// only if `named` asks for it.
    fn worktrees_around(&self, changes: &[Change], named: &[RepoPath]) -> Result<BTreeSet<RepoPath>> {
        let known = self.store().worktrees()?;
        let is_worktree = |folder: &RepoPath| {
            let place = self.root().join(folder.to_path());
            let is_asked_for = || named.iter().any(|path| path.starts_with(folder)) && !place.exists();
            (known.contains(folder) && !is_asked_for()) || common_dir_of(&place).is_some()
        };
        let parents = changes.iter().map(|change| split(change.path.as_bytes()).0).filter(|parent| !parent.is_empty());
        let folders: BTreeSet<_> = parents.flat_map(with_folders).collect();
        Ok(folders.into_iter().map(|folder| RepoPath::trusted(folder.to_vec())).filter(is_worktree).collect())
    }

    /// Puts each change into the plan, or among what is left alone.
    fn sort_out(&self, plan: &mut RestorePlan, changes: Vec<Change>) -> Result<()> {
        let has_deletions = changes.iter().any(|change| change.new.is_none());
        let unrecorded =
            if has_deletions { self.store().unrecorded_in(&plan.target, self.newest()?)? } else { BTreeSet::new() };
        let (additions, others): (Vec<_>, Vec<_>) = changes.into_iter().partition(|change| change.old.is_none());
        for change in others {
            if let Some(reason) = self.why_left_out(&change.path) {
                plan.left_alone.push((change.path, LeftAlone::NotHeld(Some(reason))));
            } else if change.new.is_none() && with_folders(change.path.as_bytes()).any(|path| unrecorded.contains(path))
            {
                let is_guest = self.store().is_guest(plan.target.id);
                plan.left_alone
                    .push((change.path, if is_guest { LeftAlone::NotRead } else { LeftAlone::NotRecordedThen }));
            } else {
                plan.changes.push(change);
            }
        }
        let deleted: BTreeSet<_> =
            plan.changes.iter().filter(|it| it.new.is_none()).map(|it| it.path.clone()).collect();
        for change in additions {
            match self.obstacle(&change.path, &deleted) {
                None => plan.changes.push(change),
                Some(path) if path == change.path => {
                    let is_same = |it: crate::folder::read::Content| Some(it.version) == change.new;
                    let size = change.new.map_or(Ok(0), |new| self.store().blob_size(new.blob))?;
                    if !crate::folder::read::read(&self.root().join(path.to_path()), size, None)
                        .is_ok_and(|it| it.is_some_and(is_same))
                    {
                        plan.left_alone.push((change.path, LeftAlone::NotHeld(self.why_left_out(&path))));
                    }
                }
                Some(path) => plan.left_alone.push((change.path, LeftAlone::Blocked(path))),
            }
        }
        plan.changes.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(())
    }

    /// What would still stand in the way of a new file at `path`, once `deleted` are gone.
    fn obstacle(&self, path: &RepoPath, deleted: &BTreeSet<RepoPath>) -> Option<RepoPath> {
        // Where the file system folds case, a deletion also frees the name's other spellings.
        let folds_case = cfg!(any(windows, target_os = "macos"));
        let is_deleted = |path: &[u8]| {
            deleted.contains(path) || (folds_case && deleted.iter().any(|it| it.as_bytes().eq_ignore_ascii_case(path)))
        };
        for step in with_folders(path.as_bytes()) {
            match self.root().join(os_path(step)).symlink_metadata() {
                Ok(metadata) if metadata.is_dir() => {}
                Err(error) if error.kind() == io::ErrorKind::NotFound => return None,
                _ => return (!is_deleted(step)).then(|| RepoPath::trusted(step.to_vec())),
            }
        }
        let mut folders = vec![path.as_bytes().to_vec()];
        while let Some(folder) = folders.pop() {
            let Ok(listing) = fs::read_dir(self.root().join(os_path(&folder))) else {
                return Some(RepoPath::trusted(folder));
            };
            for entry in listing.flatten() {
                let inner = crate::path::join(&folder, entry.file_name().as_encoded_bytes());
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) && RepoPath::new(&inner).is_ok() {
                    folders.push(inner);
                } else if !deleted.contains(inner.as_slice()) {
                    return Some(RepoPath::new(inner).unwrap_or_else(|_| path.clone()));
                }
            }
        }
        None
    }
}

impl Store {
    /// The paths that `then` may lack only because they were not being recorded: those that it says it left out,
    /// and those that a later snapshot, up to `now`, took in. A file that was left out only after `then`, as a
    /// thinned one may be, is not among them.
    fn unrecorded_in(&self, then: &Snapshot, now: SnapshotId) -> Result<BTreeSet<RepoPath>> {
        let mut paths: BTreeSet<_> = then.left_out.iter().cloned().collect();
        let mut files = BTreeSet::new();
        for later in self.back_from(now).take_while(|_| !self.is_guest(then.id)) {
            let later = later?;
            if later.id == then.id {
                break;
            }
            for path in &later.left_out {
                files.remove(path);
            }
            for path in later.taken_in {
                match self.node(later.tree, path.as_bytes())? {
                    Some(Node::File(_)) => files.insert(path),
                    _ => paths.insert(path),
                };
            }
        }
        paths.append(&mut files);
        Ok(paths)
    }
}
