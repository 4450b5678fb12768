//! Works out what each of the files to undo must become.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap, HashSet};

use belay_gate::{Kind, SafePath};
use belay_history::{BlobId, Change, RepoPath, SnapshotId, Store, Version};

use super::edits::{Edited, Run, later_moves};
use super::merge::{File, revert, without_lines};
use crate::{
    Result,
    actions::{changes::from_history, workspace::Workspace},
    requests::OrAnswer,
    sessions::Lines,
};

/// Each try keeps a version of the file in memory.
const MOST_ONE_BY_ONE: usize = 200;

/// A file's version without some change, or the conflict that stands in the way.
pub(super) type Reverted = Result<Option<Version>, String>;

#[derive(Default)]
pub(super) struct Reversal {
    pub changes: Vec<Change>,
    /// Merged content, which history does not have.
    pub merged: HashMap<BlobId, Vec<u8>>,
    /// For each file that has been moved since, the path by which the work knew it.
    pub known_as: HashMap<RepoPath, RepoPath>,
    /// Each file that cannot be taken back, and why.
    pub conflicts: Vec<(RepoPath, String)>,
}

impl Reversal {
    /// `merged` holds those versions in `files` that history does not have.
    pub fn new(
        workspace: &Workspace,
        files: &BTreeMap<RepoPath, Edited>,
        end: SnapshotId,
        merged: HashMap<BlobId, Vec<u8>>,
    ) -> OrAnswer<Self> {
        let store = workspace.recorder.store();
        let versions = store.versions(workspace.now, files.keys())?;
        let present = |path: &RepoPath| match files.contains_key(path) {
            true => Ok(versions.get(path).copied()),
            false => store.entry(workspace.now, path).map(|entry| entry.map(|entry| entry.version())),
        };
        let (mut reversal, moves) = (Self { merged, ..Self::default() }, OnceCell::new());
        let mut wanted = BTreeMap::new();
        for (path, edited) in files {
            let mut place = path;
            if edited.runs.last().is_some_and(|run| run.after.is_some()) && present(path)?.is_none() {
                let moves =
                    moves.get_or_init(|| later_moves(&store, end, workspace.now)).as_ref().map_err(Clone::clone)?;
                place = moves.get(path).filter(|moved| !files.contains_key(*moved)).unwrap_or(path);
            }
            if place != path {
                reversal.known_as.insert(place.clone(), path.clone());
            }
            wanted.insert(place.clone(), reversal.take_back(&store, edited, present(place)?)?);
        }
        // A file that the session moved goes back with whatever was done to it since.
        for (from, to) in moves_in(files) {
            if let Some(edited_since) = present(to)?.filter(|_| wanted.get(to).is_some_and(Result::is_err))
                && present(from)?.is_none()
            {
                wanted.extend([(to.clone(), Ok(None)), (from.clone(), Ok(Some(edited_since)))]);
            }
        }
        for (path, wanted) in wanted {
            let old = present(&path)?;
            match wanted {
                Ok(new) if new == old => {}
                Ok(new) => reversal.changes.push(Change { path, old_path: None, old, new }),
                Err(why) => reversal.conflicts.push((path, why)),
            }
        }
        reversal.changes.retain(|change| workspace.closed(change.path.as_bytes(), false).is_none());
        reversal.conflicts.retain(|(path, _)| workspace.closed(path.as_bytes(), false).is_none());
        reversal.spare_what_is_in_the_way(workspace)?;
        Ok(reversal)
    }

    pub fn content(&self, store: &Store, version: Option<Version>) -> Result<Option<Vec<u8>>> {
        let read =
            |version: Version| self.merged.get(&version.blob).cloned().map_or_else(|| store.blob(version.blob), Ok);
        Ok(version.map(read).transpose()?)
    }

    pub fn take_back(&mut self, store: &Store, edited: &Edited, mut present: Option<Version>) -> Result<Reverted> {
        if edited.is_thinned {
            return Ok(Err("history was thinned, and no longer holds the version to go back to".into()));
        } else if edited.is_partly_redone {
            return Ok(Err("someone else has made some of the same changes since".into()));
        }
        for Run { before, after, lines, between, .. } in edited.runs.iter().rev() {
            let mut reverted = self.revert_one(store, [*before, *after, present], lines)?;
            // Where some of a run was taken back already, its changes may still come out one by one.
            if reverted.is_err() && (1..=MOST_ONE_BY_ONE).contains(&between.len()) {
                let (versions, mut stepwise) = ([&[*before], &between[..], &[*after]].concat(), Ok(present));
                for pair in versions.windows(2).rev() {
                    let Ok(present) = stepwise else { break };
                    stepwise = self.revert_one(store, [pair[0], pair[1], present], lines)?;
                }
                reverted = stepwise.or(reverted);
            }
            let Ok(version) = reverted else { return Ok(reverted) };
            present = version;
        }
        Ok(Ok(present))
    }

    pub fn revert_one(
        &mut self,
        store: &Store,
        [before, after, present]: [Option<Version>; 3],
        lines: &Lines,
    ) -> Result<Reverted> {
        if *lines == Lines::All && (present == after || present == before) {
            return Ok(Ok(before));
        }
        let file = |version| self.file(store, version);
        let (after, present) = (file(after)?, file(present)?);
        let reverted = without_lines(file(before)?, &after, lines).and_then(|before| revert(before, after, present));
        Ok(reverted.map(|file| file.map(|file| self.keep(file))))
    }

    pub fn file(&self, store: &Store, version: Option<Version>) -> Result<Option<File>> {
        Ok(version.zip(self.content(store, version)?).map(|(it, bytes)| File { mode: it.mode, bytes }))
    }

    pub fn keep(&mut self, File { mode, bytes }: File) -> Version {
        let blob = BlobId::of(&bytes);
        self.merged.insert(blob, bytes);
        Version { mode, blob }
    }

    /// Turns into a conflict each change that would replace what history does not hold, or later work of another kind:
    /// a folder where a file was, or a file where a folder was.
    fn spare_what_is_in_the_way(&mut self, workspace: &Workspace) -> OrAnswer<()> {
        let deleted: HashSet<_> = self.changes.iter().filter(|it| it.new.is_none()).map(|it| it.path.clone()).collect();
        let stays = |path: &SafePath| !deleted.contains(path.as_bytes());
        for change in std::mem::take(&mut self.changes) {
            let belay_gate::Change::Set { path, before, .. } = from_history(&change)? else { continue };
            let mut is_clear = match workspace.sandbox.survey(&path) {
                Ok(Some((found, files))) if found.kind == Kind::Folder => !files.iter().any(|(path, _)| stays(path)),
                Ok(found) => belay_gate::Version::same(found.map(|(version, _)| version), before),
                Err(_) => false,
            };
            for folder in path.ancestors().filter(|folder| workspace.sandbox.folder_path(folder).is_err()) {
                is_clear &= !stays(&folder) || workspace.sandbox.version(&folder).is_ok_and(|found| found.is_none());
            }
            if is_clear {
                self.changes.push(change);
            } else {
                self.conflicts
                    .push((change.path, "something that history does not hold, or later work, is in its place".into()));
            }
        }
        Ok(())
    }
}

/// The files that the session moved without changing them, each from and to.
fn moves_in(files: &BTreeMap<RepoPath, Edited>) -> Vec<(&RepoPath, &RepoPath)> {
    let mut deleted = HashMap::new();
    for (path, edited) in files {
        if let [Run { before: Some(version), after: None, .. }] = edited.runs[..] {
            deleted.insert(version.blob, path);
        }
    }
    // Empty files are all alike, so one that comes as another goes was not moved.
    deleted.remove(&BlobId::of(b""));
    let created = files.iter().filter_map(|(path, edited)| match edited.runs[..] {
        [Run { before: None, after: Some(version), .. }] => Some((deleted.remove(&version.blob)?, path)),
        _ => None,
    });
    created.collect()
}
