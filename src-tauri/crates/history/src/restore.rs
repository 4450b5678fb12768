//! Planning a restore, and writing a snapshot into a new folder. Neither touches the watched folder.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Write};
use std::path::Path;

use crate::error::During;
use crate::path::{os_path, split, with_folders};
use crate::store::durable::children;
use crate::store::tree::Node;
use crate::worktrees::common_dir_of;
use crate::{Change, Entry, Error, Mode, Reason, Recorder, RepoPath, Result, Snapshot, SnapshotId, Store, parallel};

/// What it takes to bring files back to a snapshot. It overwrites and deletes only what history holds.
#[derive(Clone, Debug)]
pub struct RestorePlan {
    pub target: Snapshot,
    /// The snapshot of the present that the plan starts from.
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
}

impl Recorder {
    /// Plans the restore of `paths` (files or folders), or of everything if there are none.
    /// Every version to be written, and every one to be replaced, has been read back from history intact.
    pub fn plan_restore(&self, target: SnapshotId, paths: &[RepoPath]) -> Result<RestorePlan> {
        let (store, now) = (self.store(), self.snapshot(crate::Note::default())?);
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
        self.plan_restore_from(self.snapshot(crate::Note::default())?, target, paths)
    }

    fn plan_restore_from(&self, now: SnapshotId, target: SnapshotId, paths: &[RepoPath]) -> Result<RestorePlan> {
        let store = self.store();
        let (target, present) = (store.snapshot(target)?, store.snapshot(now)?);
        let wanted: BTreeSet<_> = paths.iter().map(RepoPath::as_bytes).collect();
        let leading_to_wanted: BTreeSet<_> = wanted.iter().copied().flat_map(with_folders).collect();
        let is_among = |path: &[u8]| with_folders(path).any(|folder| wanted.contains(folder));
        let is_wanted =
            |path: &RepoPath| paths.is_empty() || is_among(path.as_bytes()) || is_among(path.to_string().as_bytes());
        let mut changes = store.diff(Some(present.tree), target.tree)?;
        // A file that stands where a wanted path has a folder must make way.
        changes
            .retain(|it| is_wanted(&it.path) || (it.new.is_none() && leading_to_wanted.contains(it.path.as_bytes())));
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
        // What is not recorded differs from no snapshot, yet the person should hear that it stays as it is.
        let named = paths.iter().filter_map(|path| Some((path.clone(), self.why_left_out(path)?)));
        let unrecorded = self.status().left_out.into_iter().filter(|(path, _)| is_wanted(path)).chain(named);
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
            if has_deletions { self.store().unrecorded_in(&plan.target, plan.now)? } else { BTreeSet::new() };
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

    /// A snapshot's files under `paths`, each of which it must hold; or all, if there are none. Sorted by path.
    pub fn files_at(&self, id: SnapshotId, paths: &[RepoPath]) -> Result<Vec<Entry>> {
        let mut files = if paths.is_empty() { self.files(id, None)? } else { Vec::new() };
        for path in paths {
            let found = self.paths_shown_as(id, path)?;
            if found.is_empty() {
                return Err(Error::NoSuchPath { path: path.clone(), snapshot: id });
            }
            for path in found {
                files.extend(self.files(id, Some(&path))?);
            }
        }
        files.sort_by(|a, b| a.path.cmp(&b.path));
        files.dedup();
        Ok(files)
    }

    /// Writes a snapshot's files, or those under `paths`, into a folder that is new or empty. Gives their number.
    pub fn export(&self, id: SnapshotId, paths: &[RepoPath], folder: &Path) -> Result<usize> {
        let mut files = self.files_at(id, paths)?;
        // Links come last, so that nothing is written through one where the file system folds names together.
        files.sort_by_key(|file| file.mode == Mode::Link);
        if children(folder).next().is_some() {
            return Err(Error::NotEmpty(folder.to_owned()));
        }
        let parents: BTreeSet<_> = files.iter().filter_map(|file| file.path.parent()).collect();
        for folder in [folder.to_owned()].into_iter().chain(parents.iter().map(|parent| folder.join(parent.to_path())))
        {
            fs::create_dir_all(&folder).during("create", &folder)?;
        }
        let private = self.private_files()?;
        let write = |file: &Entry| {
            let path = folder.join(file.path.to_path());
            create(&path, file.mode, private.of(&file.path, file.blob), &self.blob(file.blob)?).during("write", &path)
        };
        parallel::map(&files, write).into_iter().collect::<Result<()>>()?;
        Ok(files.len())
    }
}

#[cfg_attr(windows, expect(unused_variables, reason = "Windows has no such permissions"))]
fn create(path: &Path, mode: Mode, private: Option<u32>, content: &[u8]) -> io::Result<()> {
    let mut options = fs::File::options();
    #[cfg(unix)]
    match mode {
        Mode::Link => return std::os::unix::fs::symlink(os_path(content), path),
        Mode::Executable => drop(std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o777)),
        Mode::File => {}
    }
    #[cfg(unix)]
    if let Some(permissions) = private {
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, permissions);
    }
    // Making a link takes a privilege on Windows. Without it the target is written as text, as git does.
    #[cfg(windows)]
    if mode == Mode::Link && std::os::windows::fs::symlink_file(os_path(content), path).is_ok() {
        return Ok(());
    }
    options.write(true).create_new(true).open(path)?.write_all(content)
}
