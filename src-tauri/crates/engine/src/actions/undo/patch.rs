//! A work's own changes, as two versions of each file: what a review shows, takes back in part, or commits.

use std::collections::{BTreeMap, HashMap, HashSet};

use belay_git::FilePatch;
use belay_history::{BlobId, Change, RepoPath, SnapshotId, Store, Version};

use super::{
    edits::{Edited, Edits, Run, later_moves},
    merge::{revert, without_hunks},
    reversal::{Reversal, Reverted},
};
use crate::{
    Error, Result,
    actions::{wording::named, workspace::Workspace},
    api::{Diff, DiffBody, FileDiff, Hunk},
    reads::{
        Reads,
        diffs::{MOST_BYTES, MOST_FILES, change_diff, diff_with_context, file_diff, is_emptied},
    },
    repos::Repo,
    sessions::{Lines, Work},
};

pub struct Patch {
    from: SnapshotId,
    to: SnapshotId,
    files: BTreeMap<RepoPath, OwnChange>,
    /// Files with a change that may be the work's, and is left out.
    unknown: Vec<String>,
    /// Holds the versions that were worked out, and never stood on the disk.
    versions: Reversal,
}

struct OwnChange {
    before: Option<Version>,
    after: Option<Version>,
    /// The file at the work's start and at its end.
    ends: [Option<Version>; 2],
    /// Others changed the same lines meanwhile, so `before` and `after` are only the `ends`.
    is_entangled: bool,
    is_uncertain: bool,
    /// Its versions in between, newest first, if nobody else changed it meanwhile.
    stages: Vec<Option<Version>>,
}

/// The changes of a [`Patch`] that have not been taken back.
#[derive(Default)]
pub struct Standing {
    pub patches: Vec<FilePatch>,
    /// The files with some changes that have been.
    pub taken_back: Vec<RepoPath>,
    /// The files that no hook reported, which may hold the person's edits.
    pub uncertain: Vec<String>,
}

/// Of one file's last versions, so many are compared with the project's commit.
const MOST_STAGES: usize = 30;
const ENTANGLED: &str = "Someone else changed the same lines meanwhile";

impl OwnChange {
    fn stored_diff(&self, store: &Store, change: &Change, budget: &mut u64) -> Result<FileDiff> {
        let diff = change_diff(store, change, budget)?;
        let note = self.is_entangled.then(|| format!("{ENTANGLED}, so this shows their changes too."));
        Ok(FileDiff { note: note.or(diff.note.clone()), ..diff })
    }
}

impl Patch {
    /// Of the files at or beneath these paths, by whatever name they had then. With none, of all.
    pub fn of(reads: &Reads, repo: &Repo, work: &Work, now: SnapshotId, under: &[RepoPath]) -> Result<Self> {
        let store = repo.store()?;
        let from = store.follow_or_nearest(work.start().0)?;
        let to = work.end().map_or(Ok(now), |(end, _)| store.follow_or_nearest(end))?;
        let mut earlier = HashSet::new();
        for path in under {
            earlier.extend(reads.earlier_names_between(repo, path, Some(from), to)?);
        }
        let is_wanted =
            |path: &RepoPath| under.is_empty() || under.iter().any(|it| path.starts_with(it)) || earlier.contains(path);
        let Edits { files: mut edited, unknown, .. } = Edits::as_made(reads, repo, work, now)?;
        edited.retain(|path, _| is_wanted(path));
        let unknown = unknown.iter().filter(|path| is_wanted(path)).map(RepoPath::to_string).collect();
        let (at_start, at_end) = (store.versions(from, edited.keys())?, store.versions(to, edited.keys())?);
        let mut patch = Self { from, to, files: BTreeMap::new(), unknown, versions: Reversal::default() };
        for (path, edited) in edited {
            let ends @ [start, end] = [at_start.get(&path).copied(), at_end.get(&path).copied()];
            // The file as it ended, without the work's changes; or else as it began, with only those.
            let own = match patch.versions.take_back(&store, &edited, end)? {
                Ok(before) => Some((before, end)),
                Err(_) => patch.laid_on(&store, &edited, start)?.ok().map(|after| (start, after)),
            };
            let (is_entangled, is_uncertain, (before, after)) =
                (own.is_none(), edited.is_uncertain, own.unwrap_or((start, end)));
            if before != after {
                let stages = match &edited.runs[..] {
                    [run] if [run.before, run.after] == [before, after] => {
                        run.between.iter().rev().take(MOST_STAGES).copied().collect()
                    }
                    _ => Vec::new(),
                };
                patch.files.insert(path, OwnChange { before, after, ends, is_entangled, is_uncertain, stages });
            }
        }
        Ok(patch)
    }

    fn laid_on(&mut self, store: &Store, edited: &Edited, mut onto: Option<Version>) -> Result<Reverted> {
        for Run { before, after, lines, .. } in &edited.runs {
            let laid = match self.versions.revert_one(store, [*before, *after, *after], lines)? {
                Ok(without) => self.versions.revert_one(store, [*after, without, onto], &Lines::All)?,
                conflict => conflict,
            };
            let Ok(version) = laid else { return Ok(laid) };
            onto = version;
        }
        Ok(Ok(onto))
    }

    /// `is_asked_for` lifts the limit on the size of a single file.
    pub fn diff(&self, store: &Store, is_asked_for: bool) -> Result<Diff> {
        let moves = self.moves(store)?;
        let left: HashSet<_> = moves.values().filter_map(|change| change.old_path.as_ref()).collect();
        let mut budget = if is_asked_for && self.files.len() - left.len() == 1 { u64::MAX } else { MOST_BYTES };
        let files =
            self.files.iter().filter(|(path, _)| !left.contains(path)).take(MOST_FILES).map(|(path, own)| match moves
                .get(path)
            {
                Some(moved) => own.stored_diff(store, moved, &mut budget),
                None => self.file_diff(store, path, own, &mut budget),
            });
        let paths_where = |holds: fn(&OwnChange) -> bool| {
            self.files.iter().filter(|(_, own)| holds(own)).map(|(path, _)| path.to_string()).collect()
        };
        Ok(Diff {
            from: Some(self.from.to_string()),
            to: self.to.to_string(),
            files: files.collect::<Result<_>>()?,
            more_files: (self.files.len() - left.len()).saturating_sub(MOST_FILES) as u64,
            deleted: paths_where(|own| own.after.is_none()),
            emptied: paths_where(|own| is_emptied(own.before, own.after)),
            note: (!self.unknown.is_empty()).then(|| {
                format!("Belay cannot tell who changed {} meanwhile, so that is left out.", named(&self.unknown))
            }),
        })
    }

    /// The files that were moved, and perhaps edited a little, by their new paths.
    fn moves(&self, store: &Store) -> Result<HashMap<RepoPath, Change>> {
        let is_stored = |version: &Version| store.blob_size(version.blob).is_ok();
        let came_or_went =
            self.files.iter().filter(|(_, own)| own.before.xor(own.after).as_ref().is_some_and(is_stored));
        let changes = came_or_went.map(|(path, own)| Change {
            path: path.clone(),
            old_path: None,
            old: own.before,
            new: own.after,
        });
        let moves = store.pair_edited_moves(changes.collect())?.into_iter().filter(|change| change.old_path.is_some());
        Ok(moves.map(|change| (change.path.clone(), change)).collect())
    }

    fn file_diff(&self, store: &Store, path: &RepoPath, own: &OwnChange, budget: &mut u64) -> Result<FileDiff> {
        let (old, new) = (own.before, own.after);
        if [old, new] == own.ends {
            return own.stored_diff(store, &Change { path: path.clone(), old_path: None, old, new }, budget);
        }
        let (old, new) = (self.versions.content(store, old)?, self.versions.content(store, new)?);
        let note = Some("What others changed in this file meanwhile is left out.".into());
        Ok(FileDiff { note, ..file_diff(path.to_string(), old.as_deref(), new.as_deref()) })
    }

    /// Leaves out each file and each hunk that is, by `now`, as it was before the work.
    pub fn standing(&self, store: &Store, now: SnapshotId) -> Result<Standing> {
        let moves = later_moves(store, self.to, now)?;
        let at_present = store.versions(now, self.files.keys().chain(moves.values()))?;
        let mut standing = Standing::default();
        for (path, own) in &self.files {
            let file = |version| self.versions.file(store, version);
            let (before, mut after) = (file(own.before)?, file(own.after)?);
            let present = file(at_present.get(moves.get(path).unwrap_or(path)).copied())?;
            if present == before {
                standing.taken_back.push(path.clone());
                continue;
            } else if own.is_entangled {
                return Err(entangled(path));
            }
            if let (Some(old), Some(new), true) = (&before, &after, present != after) {
                let is_gone = |hunk: &&Hunk| {
                    let undone = without_hunks(old, new, &[hunk])
                        .and_then(|old| revert(Some(old), after.clone(), present.clone()));
                    undone.is_ok_and(|undone| undone == present)
                };
                let hunks = diff_with_context(String::new(), Some(&old.bytes), Some(&new.bytes), 0).hunks;
                let gone: Vec<_> = hunks.iter().filter(is_gone).collect();
                if !gone.is_empty() {
                    after = Some(without_hunks(old, new, &gone).map_err(Error::new)?);
                    standing.taken_back.push(path.clone());
                }
            }
            standing.uncertain.extend(own.is_uncertain.then(|| path.to_string()));
            let stages = own.stages.iter().filter_map(|stage| file(*stage).transpose()).collect::<Result<_>>()?;
            standing.patches.push(FilePatch { path: path.clone(), before, after, stages });
        }
        Ok(standing)
    }
}

fn entangled(path: &RepoPath) -> Error {
    Error::new(format!("{ENTANGLED} in {path}, so their changes cannot be told apart")).next("Go turn by turn.")
}

/// One file of a [`Patch`], or one hunk of that file, as its diff gave them.
pub struct Part {
    pub path: String,
    pub old_path: Option<String>,
    pub hunk: Option<Hunk>,
}

impl Part {
    /// Leaves only this part in `edits`, and gives the content of the versions that it had to make up.
    pub(super) fn narrow(
        &self,
        workspace: &Workspace,
        work: &Work,
        edits: &mut Edits,
    ) -> Result<HashMap<BlobId, Vec<u8>>> {
        let is_named = |path: &RepoPath| self.old_path.iter().chain([&self.path]).any(|it| *it == path.to_string());
        edits.files.retain(|path, _| is_named(path));
        edits.unknown.retain(is_named);
        let named: Vec<_> = edits.files.keys().cloned().collect();
        // A hunk of a moved file is taken back where the file is now, and the move stays.
        edits.files.retain(|path, _| self.hunk.is_none() || self.path == path.to_string());
        let (Some(hunk), Some((path, edited))) = (&self.hunk, edits.files.iter_mut().next()) else {
            return Ok(HashMap::new());
        };
        let store = workspace.recorder.store();
        let patch = Patch::of(workspace.reads, workspace.repo, work, workspace.now, &named)?;
        let moved = patch.moves(&store)?.remove(path);
        let Patch { files, mut versions, .. } = patch;
        let stale = || {
            Error::new(format!("the changes in {path} are no longer the ones that were shown"))
                .next("Look at them again.")
        };
        let own = files.get(path).ok_or_else(stale)?;
        if own.is_entangled {
            return Err(entangled(path));
        }
        let before = moved.map_or(own.before, |moved| moved.old);
        let (before, after) =
            versions.file(&store, before)?.zip(versions.file(&store, own.after)?).ok_or_else(stale)?;
        let shown = file_diff(String::new(), Some(&before.bytes), Some(&after.bytes));
        if shown.body != DiffBody::Text || !shown.hunks.contains(hunk) {
            return Err(stale());
        }
        let without = versions.keep(without_hunks(&before, &after, &[hunk]).map_err(Error::new)?);
        edited.runs = vec![Run::whole(Some(without), own.after)];
        Ok(versions.merged)
    }
}
