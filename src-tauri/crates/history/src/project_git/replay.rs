//! Splitting a scan's changes into the snapshots that git's steps, and the edits between them, would have made.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;
use std::time::SystemTime;

use git2::ObjectType;

use super::content::{Contents, Held};
use super::course::{Course, Write};
use super::position::{Place, Position};
use super::query::{Blob, Conversion, Query, Staged};
use super::steps::{Act, Steps};
use crate::folder::index::Index;
use crate::folder::project::Env;
use crate::folder::stamp::changed_at;
use crate::path::os_path;
use crate::store::batch::Batch;
use crate::{BlobId, Change, Kind, RepoPath, Result, Store, Version};

/// The folder as it was last recorded, and as a scan has just found it.
pub(crate) struct Folder<'a> {
    pub root: &'a Path,
    pub env: &'a Env,
    /// Holds both sides of every change.
    pub store: &'a Store,
    pub index: &'a Index,
    pub changes: &'a [Change],
    /// False for a path that history must not hold, or whose change comes from a rule and not from a write.
    pub may_replay: &'a dyn Fn(&[u8]) -> bool,
    pub max_file_bytes: u64,
    /// The paths that git's index gained or lost since the last look.
    pub restaged: &'a HashSet<Vec<u8>>,
    /// The files that were recorded in the middle of a checkout, as they were then.
    pub unfinished: &'a HashMap<Vec<u8>, Option<Version>>,
    /// When a checkout began that is still going on.
    pub checkout_since: Option<SystemTime>,
}

/// One snapshot to make.
pub(crate) struct Stage {
    /// [`Kind::Save`], with no subject, for someone's edits.
    pub kind: Kind,
    pub subject: String,
    pub place: Place,
    pub changes: Vec<Change>,
    pub swept: Vec<RepoPath>,
    pub dropped: Option<String>,
    /// It holds a part of a checkout that is still going on.
    pub is_unfinished: bool,
}

/// The snapshots up to git's last write, in order, with their new content in `batch`. What the folder holds beyond
/// them is an edit.
pub(crate) fn replay(position: &Position, folder: &Folder, batch: &Batch) -> Result<Vec<Stage>> {
    let query = Query { root: folder.root, env: folder.env };
    let steps = Steps::read(position, query)?;
    let is_sha256 = position.place().commit.as_ref().is_some_and(|id| id.len() == 64);
    let replay = Replay { folder, query, steps, contents: Contents::new(folder.store), is_sha256 };
    let mut files = replay.files(position.recorded.place.commit.as_deref())?;
    if files.is_empty() {
        return Ok(Vec::new());
    }
    let staged = replay.find_versions(&mut files)?;
    let in_repository = replay.new_versions_in_repository(&files)?;
    let soft_resets = replay.soft_resets();
    let mut stages = BTreeMap::<(usize, bool), Stage>::new();
    for file in &files {
        let staged = staged.get(file.path);
        if staged.is_some_and(|it| it.is_sparse) && file.old.is_none() && file.new.is_none() {
            continue;
        }
        let course = replay.course(file, staged, &soft_resets);
        let mut writes = course.writes();
        let held = writes.last().map_or(file.old, |write| write.held);
        writes.extend(replay.unfinished_write(file, &course, held, &in_repository));
        writes.retain(|write| write.held.is_none_or(|it| replay.can_store(file, it)));
        // A commit may hold a part of an edit, which needs no snapshot of its own unless git wrote over it.
        let is_needed = |write: &Write| write.is_gits || write.held == file.new;
        writes.truncate(writes.iter().rposition(is_needed).map_or(0, |last| last + 1));
        let mut held = file.old;
        for write in writes {
            if held == write.held {
                continue;
            }
            if let Some((blob, bytes)) = write.held.and_then(|it| Some((it.blob, replay.contents.made(it.blob)?))) {
                batch.put_hashed(blob.0, ObjectType::Blob, &bytes)?;
            }
            let stage = stages.entry((write.step, write.is_gits)).or_insert_with(|| replay.stage(write, position));
            stage.changes.push(Change::new(file.path.to_vec(), std::mem::replace(&mut held, write.held), write.held));
            stage.swept.extend(write.sweeps.then(|| RepoPath::trusted(file.path.to_vec())));
        }
    }
    let mut stages: Vec<_> = stages.into_values().collect();
    stages.truncate(stages.iter().rposition(|stage| stage.kind.is_from_git()).map_or(0, |last| last + 1));
    Ok(stages)
}

struct Replay<'a> {
    folder: &'a Folder<'a>,
    query: Query<'a>,
    steps: Steps,
    contents: Contents<'a>,
    is_sha256: bool,
}

/// A file that changed, or that git may have changed and changed back.
struct File<'a> {
    path: &'a [u8],
    old: Held,
    new: Held,
    conversion: Conversion,
    /// What HEAD had at the last look.
    committed: Option<Blob>,
    /// By git's id, the version that each of its blobs is in the folder.
    versions: HashMap<String, Version>,
}

impl<'a> Replay<'a> {
    /// The steps that concern `path`, with their change to it.
    fn changes_to(&self, path: &'a [u8]) -> impl DoubleEndedIterator<Item = (Act, &[Option<Blob>; 2])> {
        self.steps.list.iter().filter_map(move |step| Some((step.act, step.files.get(path)?)))
    }

    /// Sorted by path. `start` is the commit that HEAD was at before the steps.
    fn files(&'a self, start: Option<&str>) -> Result<Vec<File<'a>>> {
        let folder = self.folder;
        let mut sides: BTreeMap<_, _> =
            folder.changes.iter().map(|it| (it.path.as_bytes(), (it.old, it.new))).collect();
        for path in
            self.steps.list.iter().filter(|it| !matches!(it.act, Act::Apply { .. })).flat_map(|it| it.files.keys())
        {
            let has = |is_wanted: fn(Act) -> bool| self.changes_to(path).any(|(act, _)| is_wanted(act));
            let known = folder.index.file(path).map(|known| known.version);
            // A stash may hold ignored files and secrets, so a file that only a stash knows stays out.
            if has(|act| matches!(act, Act::Checkout { .. } | Act::Merge))
                || (has(|act| act == Act::Commit) && has(|act| act == Act::Reset))
                || (has(|act| matches!(act, Act::Stash(_))) && known.is_some())
            {
                sides.entry(path).or_insert((known, known));
            }
        }
        sides.retain(|path, _| (folder.may_replay)(path));
        if sides.is_empty() {
            return Ok(Vec::new());
        }
        let paths: Vec<_> = sides.keys().copied().collect();
        let before_first_move = |path| self.changes_to(path).find(|(act, _)| act.moves_head()).map(|(_, it)| &it[0]);
        let unmoved: Vec<_> = paths.iter().copied().filter(|path| before_first_move(path).is_none()).collect();
        let mut unmoved = self.query.files(start, &unmoved)?;
        let file = |((path, (old, new)), conversion)| {
            let committed = before_first_move(path).cloned().unwrap_or_else(|| unmoved.remove(path));
            File { path, old, new, conversion, committed, versions: HashMap::new() }
        };
        Ok(sides.into_iter().zip(self.query.conversions(&paths)?).map(file).collect())
    }

    /// The ids of git's blobs for `file` whose version in the folder is not known yet.
    fn unknown_blobs(&self, file: &File<'a>) -> Vec<Blob> {
        let merges = [&*self.steps.auto_merge, &self.steps.earlier_merge].map(|diff| diff.get(file.path));
        let changes = self.changes_to(file.path).map(|(_, change)| change).chain(merges.into_iter().flatten());
        let blobs = changes.flatten().chain([&file.committed]).flatten();
        blobs.filter(|blob| !file.versions.contains_key(&blob.id)).cloned().collect()
    }

    /// Fills in each file's `versions`, from the cheapest source that knows. Gives git's index, if that was needed.
    fn find_versions(&self, files: &mut [File<'a>]) -> Result<HashMap<Vec<u8>, Staged>> {
        for file in files.iter_mut() {
            let sides = [file.new, file.old].into_iter().flatten();
            for version in sides.clone() {
                file.versions.entry(version.blob.to_string()).or_insert(version);
            }
            if !self.unknown_blobs(file).is_empty() {
                for version in sides {
                    for id in self.contents.ids_in_git(version, file.conversion, self.is_sha256) {
                        file.versions.entry(id).or_insert(version);
                    }
                }
            }
        }
        let has_reset = self.steps.list.iter().any(|step| step.act == Act::Reset);
        if !has_reset && files.iter().all(|file| self.unknown_blobs(file).is_empty()) {
            return Ok(HashMap::new());
        }
        let staged = self.query.staged(|path| files.binary_search_by_key(&path, |file| file.path).is_ok())?;
        for file in files.iter_mut().filter(|file| file.conversion == Conversion::Opaque) {
            self.see_through_filter(file, staged.get(file.path));
        }
        let is_readable = |file: &File| matches!(file.conversion, Conversion::Nothing | Conversion::Crlf);
        let wanted: Vec<_> = files.iter().filter(|it| is_readable(it)).flat_map(|it| self.unknown_blobs(it)).collect();
        let ids: Vec<_> = wanted.iter().map(|blob| blob.id.as_str()).collect();
        let contents = self.query.contents(&ids, self.folder.max_file_bytes)?;
        for file in files.iter_mut().filter(|file| is_readable(file)) {
            for Blob { id, mode } in self.unknown_blobs(file) {
                let version = contents.get(&id).map(|bytes| self.contents.checked_out(bytes, mode, file.conversion));
                file.versions.extend(version.map(|version| (id, version)));
            }
        }
        Ok(staged)
    }

    /// Pairs the two sides of a filtered file with git's blobs, without running the filter. Git's index vouches for
    /// the new side. Beyond that, a step that changes the file is taken at its word.
    fn see_through_filter(&self, file: &mut File<'a>, staged: Option<&Staged>) {
        let vouched = staged.filter(|it| it.is_untouched(self.folder.root, file.path)).map(|it| &it.blob);
        let is_merged = |(act, _): &(Act, _)| matches!(act, Act::Apply { .. } | Act::Merge) && file.old != file.new;
        let merged = self.changes_to(file.path).next_back().filter(is_merged).and_then(|(_, it)| it[1].as_ref());
        let is_overwritten = |(act, _): &(Act, _)| !matches!(act, Act::Commit | Act::Stash(_));
        let overwritten = self.changes_to(file.path).next().filter(is_overwritten).and_then(|(_, it)| it[0].as_ref());
        for (blob, side) in [(vouched.or(merged), file.new), (overwritten, file.old)] {
            if let (Some(blob), Some(version)) = (blob, side) {
                file.versions.entry(blob.id.clone()).or_insert(version);
            }
        }
    }

    /// For each step, whether it is a reset that left one of its files as it was, and so wrote none.
    fn soft_resets(&self) -> Vec<bool> {
        let is_as_it_was = |(path, [before, _]): (&'_ Vec<u8>, &[Option<Blob>; 2])| {
            let known = self.folder.index.file(path).map(|known| known.version.blob.to_string());
            before.as_ref().is_some_and(|before| Some(&before.id) == known.as_ref())
                && self.folder.changes.binary_search_by_key(&path.as_slice(), |it| it.path.as_bytes()).is_err()
                && self.steps.list.iter().filter(|step| step.files.contains_key(path)).count() == 1
                && (self.folder.may_replay)(path)
        };
        self.steps.list.iter().map(|step| step.act == Act::Reset && step.files.iter().any(is_as_it_was)).collect()
    }

    fn course(&'a self, file: &File, staged: Option<&Staged>, soft_resets: &[bool]) -> Course<'a> {
        // Git's executable bit means something only where the folder is seen to follow it.
        let follows_mode =
            cfg!(unix) && file.old.zip(file.committed.as_ref()).is_some_and(|(old, it)| old.mode == it.mode);
        let held = |blob: &Option<Blob>| {
            let Blob { id, mode } = blob.as_ref()?;
            // A version that cannot be had gets an id that equals no other, and is never stored.
            let unknown = || Version { mode: *mode, blob: BlobId::of(format!("unknown {id}").as_bytes()) };
            let version = file.versions.get(id).copied().unwrap_or_else(unknown);
            Some(if follows_mode { Version { mode: *mode, ..version } } else { version })
        };
        let steps = &self.steps.list[..];
        let (mut heads, mut changes, mut is_soft) = (vec![held(&file.committed)], Vec::new(), Vec::new());
        for (at, step) in steps.iter().enumerate() {
            let change = step.files.get(file.path);
            changes.push(change.map(|change| change.each_ref().map(held)));
            heads.push(change.filter(|_| step.act.moves_head()).map_or(heads[at], |[_, after]| held(after)));
            let is_last_reset = step.act == Act::Reset && !steps[at + 1..].iter().any(|it| it.act.moves_head());
            let is_still_staged = change.is_some_and(|[before, _]| before.as_ref() == staged.map(|it| &it.blob));
            is_soft.push(soft_resets[at] || (is_last_reset && is_still_staged));
        }
        let is_from_merge = self.steps.earlier_merge.get(file.path).is_some_and(|[_, after]| held(after) == file.old);
        Course {
            steps,
            contents: &self.contents,
            conversion: file.conversion,
            old: file.old,
            new: file.new,
            heads,
            changes,
            is_soft,
            auto_merge: self.steps.auto_merge.get(file.path).map(|[_, after]| held(after)),
            is_old_gits: is_from_merge || self.folder.unfinished.get(file.path) == Some(&file.old),
            was_staged: self.folder.restaged.contains(file.path),
        }
    }

    /// During a checkout, the new versions that the project's repository has a blob for.
    fn new_versions_in_repository(&self, files: &[File]) -> Result<HashSet<BlobId>> {
        let mut ids = Vec::new();
        for file in files.iter().filter(|_| self.folder.checkout_since.is_some()) {
            if let Some(new) = file.new {
                ids.extend(
                    self.contents.ids_in_git(new, file.conversion, self.is_sha256).into_iter().map(|id| (id, new.blob)),
                );
            }
        }
        let found = self.query.sizes(&ids.iter().map(|(id, _)| id.as_str()).collect::<Vec<_>>())?;
        Ok(ids.into_iter().filter(|(id, _)| found.contains_key(id)).map(|(_, blob)| blob).collect())
    }

    /// The write of a checkout that is still going on. Its target is not known yet, so a committed file that has
    /// gone, or has taken on content from the repository since the checkout began, is git's.
    fn unfinished_write(&self, file: &File, course: &Course, held: Held, known: &HashSet<BlobId>) -> Option<Write> {
        let since = self.folder.checkout_since.filter(|_| held != file.new)?;
        let (head, is_opaque) = (*course.heads.last()?, file.conversion == Conversion::Opaque);
        let is_clean = held == head || course.is_old_gits || (is_opaque && head.is_some());
        let is_gits = file.new.map_or(is_clean, |new| {
            let metadata = self.folder.root.join(os_path(file.path)).symlink_metadata();
            metadata.is_ok_and(|it| changed_at(&it) >= since)
                && (file.new == head || (is_clean && (is_opaque || known.contains(&new.blob))))
        });
        is_gits.then_some(Write { step: self.steps.list.len(), is_gits, held: file.new, sweeps: !is_clean })
    }

    fn can_store(&self, file: &File, version: Version) -> bool {
        [file.old, file.new].iter().flatten().any(|side| side.blob == version.blob)
            || self.contents.made(version.blob).is_some()
    }

    fn stage(&self, write: Write, position: &Position) -> Stage {
        let step = self.steps.list.get(write.step);
        let (kind, subject, place) = match step {
            Some(step) if write.is_gits => (step.kind, step.subject.as_str(), &step.to),
            Some(step) => (Kind::Save, "", &step.from),
            None => (Kind::BranchSwitch, "Check out files", position.place()),
        };
        let (subject, place) = (subject.to_owned(), place.clone());
        let dropped = step.filter(|step| step.drops_commit && write.is_gits).and_then(|step| step.from.commit.clone());
        Stage { kind, subject, place, changes: Vec::new(), swept: Vec::new(), dropped, is_unfinished: step.is_none() }
    }
}
