//! Comparing the folder, or some paths in it, with the index.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::atomic::{AtomicU64, Ordering};

use bstr::ByteSlice;
use git2::ObjectType;

use super::index::{Index, Known};
use super::read::try_read;
use super::walk::{Digests, Findings, Reach, Task, Walk};
use crate::error::During;
use crate::path::{join, os_path, with_folders, within};
use crate::store::batch::Batch;
use crate::store::permissions::is_private;
use crate::store::text::as_text;
use crate::{Change, Error, Reason, RepoPath, Result, parallel};

/// A folder with more files is a mistake, such as a whole disk, and would take hundreds of megabytes to track.
pub const MOST_FILES: usize = 1_000_000;

/// What a scan needs from whoever runs it.
pub(crate) trait Observer: Sync {
    /// Starts watching folders. Those at this depth are listed only afterwards, so no change falls between the two.
    fn watch(&self, depth: usize, folders: &[&[u8]]);
    /// Hears how many files have been read. An error ends the scan.
    fn progress(&self, done: u64, total: u64) -> Result<()>;
}

/// How the folder differs from the index. Nothing changes until [`Index::apply`].
#[derive(Default)]
pub(crate) struct Scan {
    /// Sorted by path.
    pub changes: Vec<Change>,
    /// Paths whose files leave the snapshot although they still exist.
    pub left_out: Vec<RepoPath>,
    /// Paths that were left out, and whose files enter the snapshot.
    pub taken_in: Vec<RepoPath>,
    /// Lines in the text files that were added.
    pub new_lines: u64,
    pub binaries: HashSet<Vec<u8>>,
    pub files_read: u64,
    /// The permissions of each private file that was read, and of each other whose content had not changed.
    pub permissions: Vec<(Vec<u8>, crate::BlobId, u32)>,
    pub gone_folders: Vec<Vec<u8>>,
    /// Files that were too fresh for their stamp to be trusted.
    pub fresh: Vec<Vec<u8>>,
    updates: Vec<(Vec<u8>, Option<Known>)>,
    folders: Vec<(Vec<u8>, Digests)>,
    reasons_before: Vec<Vec<u8>>,
    reasons: BTreeMap<Vec<u8>, Reason>,
}

impl Scan {
    /// Looks at `paths` and all beneath them; the empty path is the root. New content goes into `batch`.
    pub fn run(
        walk: &Walk,
        paths: &BTreeSet<Vec<u8>>,
        rewatch: bool,
        batch: &Batch,
        observer: &dyn Observer,
    ) -> Result<Self> {
        let mut found = find(walk, paths, rewatch, observer)?;
        let mut scan = Self { reasons: std::mem::take(&mut found.left_out).into_iter().collect(), ..Self::default() };
        if scan.reasons.contains_key(&b""[..]) || !found.folders.iter().any(|(path, _)| path.is_empty()) {
            return Err(Error::Offline(walk.root.to_owned()));
        }
        found.to_read.sort_unstable();
        scan.read_files(walk, std::mem::take(&mut found.to_read), batch, observer)?;
        scan.find_gone(walk.index, found);
        scan.describe(walk.index);
        Ok(scan)
    }

    /// The nested worktrees that it met.
    pub fn worktrees(&self) -> impl Iterator<Item = RepoPath> {
        let met = self.reasons.iter().filter(|(_, reason)| **reason == Reason::Worktree);
        met.map(|(path, _)| RepoPath::trusted(path.clone()))
    }

    /// Whether it found that exactly this path is not to be recorded as it is.
    pub fn leaves_out(&self, path: &[u8]) -> bool {
        self.reasons.contains_key(path)
    }

    fn has_same_left_out(&self) -> bool {
        self.reasons_before.len() == self.reasons.len()
            && self.reasons_before.iter().all(|path| self.reasons.contains_key(path))
    }

    /// Whether what it leaves out, and why, is as the index has it.
    pub fn has_same_reasons(&self, index: &Index) -> bool {
        self.has_same_left_out() && self.reasons.iter().all(|(path, reason)| index.left_out.get(path) == Some(reason))
    }

    /// Takes the changed files out of this scan, to be looked at again later.
    pub fn postpone(&mut self) -> BTreeSet<Vec<u8>> {
        let paths: BTreeSet<_> = self.changes.drain(..).map(|change| change.path.as_bytes().to_vec()).collect();
        self.updates.retain(|(path, _)| !paths.contains(path));
        self.fresh.retain(|path| !paths.contains(path));
        paths
    }

    fn read_files(
        &mut self,
        walk: &Walk,
        files: Vec<(Vec<u8>, bool)>,
        batch: &Batch,
        observer: &dyn Observer,
    ) -> Result<()> {
        let (done, failure) = (AtomicU64::new(0), std::sync::OnceLock::new());
        let read_one = |path: &[u8], is_exception| {
            observer.progress(done.fetch_add(1, Ordering::Relaxed), files.len() as u64)?;
            let old = walk.index.file(path).map(|known| known.version);
            let (on_disk, mode) = (walk.root.join(os_path(path)), old.map(|old| old.mode));
            let file = match try_read(&on_disk, walk.policy.max_file_bytes, mode).during("read", &on_disk)? {
                Ok(Some(file)) => file,
                other => return Ok(other.map(|_| None)),
            };
            if old.map(|old| old.blob) != Some(file.version.blob) {
                batch.put_hashed(file.version.blob.0, ObjectType::Blob, &file.bytes)?;
            }
            let lines = as_text(&file.bytes).map(|text| if old.is_none() { count_lines(&text) } else { 0 });
            let is_news = |it: &u32| is_private(*it) || old.is_some_and(|old| old.blob == file.version.blob);
            let known = Known { version: file.version, stamp: file.stamp, is_exception };
            Ok(Ok(Some((known, lines, file.permissions.filter(is_news)))))
        };
        let outcomes = parallel::map(&files, |(path, is_exception)| match failure.get() {
            None => read_one(path, *is_exception).map_err(|error: Error| failure.set(error)).ok(),
            Some(_) => None,
        });
        if let Some(error) = failure.into_inner() {
            return Err(error);
        }
        self.files_read = files.len() as u64;
        for ((path, _), outcome) in files.into_iter().zip(outcomes.into_iter().flatten()) {
            match outcome {
                Ok(Some((known, lines, permissions))) => {
                    self.permissions.extend(permissions.map(|it| (path.clone(), known.version.blob, it)));
                    self.new_lines += lines.unwrap_or(0);
                    self.binaries.extend(lines.is_none().then(|| path.clone()));
                    self.fresh.extend((known.stamp == super::stamp::Stamp::UNKNOWN).then(|| path.clone()));
                    self.updates.push((path, Some(known)));
                }
                Ok(None) => self.updates.push((path, None)),
                // A file that cannot be read is not deleted: its last version stays.
                Err(reason) => {
                    self.updates.extend((reason == Reason::Special).then(|| (path.clone(), None)));
                    self.reasons.insert(path, reason);
                }
            }
        }
        Ok(())
    }

    fn find_gone(&mut self, index: &Index, mut found: Findings) {
        self.updates.extend(found.dropped.into_iter().map(|path| (path, None)));
        let visited: HashSet<_> = found.folders.iter().map(|(path, _)| path).collect();
        found.covered.sort_unstable();
        let covered = &found.covered;
        let is_covered = |path: &[u8]| covered.binary_search_by(|other| other.as_slice().cmp(path)).is_ok();
        let is_outermost = |path: &&Vec<u8>| {
            path.is_empty() || !(is_covered(b"") || with_folders(path).any(|above| above != *path && is_covered(above)))
        };
        let mut outermost: Vec<_> = covered.iter().filter(is_outermost).collect();
        outermost.dedup();
        for top in outermost {
            self.reasons_before.extend(within(&index.left_out, top).map(|(path, _)| path.clone()));
            for (path, folder) in within(&index.folders, top).filter(|(path, _)| !visited.contains(path)) {
                if !with_folders(path).any(|above| self.reasons.get(above).is_some_and(Reason::is_out_of_reach)) {
                    self.updates.extend(folder.files().map(|(name, _)| (join(path, name), None)));
                    self.gone_folders.push(path.clone());
                }
            }
        }
        let known = |path| index.folders.get(path).map(|it| Digests { rules: it.rules, listing: it.listing });
        self.folders = found.folders.iter().filter(|(path, digests)| known(path) != Some(*digests)).cloned().collect();
    }

    fn describe(&mut self, index: &Index) {
        self.updates.sort_by(|a, b| a.0.cmp(&b.0));
        let (mut left_out, mut taken_in) = (BTreeSet::new(), BTreeSet::new());
        for (path, known) in &self.updates {
            let (old, new) = (index.file(path).map(|known| known.version), known.map(|known| known.version));
            match (old, new) {
                _ if old == new => continue,
                (None, _) => taken_in.extend(with_folders(path).find(|path| index.left_out.contains_key(*path))),
                (_, None) => left_out.extend(with_folders(path).find(|path| self.reasons.contains_key(*path))),
                _ => {}
            }
            self.changes.push(Change::new(path.clone(), old, new));
        }
        let paths = |set: BTreeSet<&[u8]>| set.into_iter().map(|path| RepoPath::trusted(path.to_vec())).collect();
        (self.left_out, self.taken_in) = (paths(left_out), paths(taken_in));
    }
}

/// Walks level by level, so that each level's folders are watched in one call and then listed on all cores.
fn find(walk: &Walk, paths: &BTreeSet<Vec<u8>>, rewatch: bool, observer: &dyn Observer) -> Result<Findings> {
    let mut sorted: Vec<&[u8]> = paths.iter().map(Vec::as_slice).collect();
    sorted.sort_by(|a, b| a.split(|byte| *byte == b'/').cmp(b.split(|byte| *byte == b'/')));
    let mut found = Findings::default();
    let mut reach = Reach::Only(&sorted);
    if paths.contains(&b""[..]) {
        found.covered.push(Vec::new());
        reach = Reach::All { rewatch };
    }
    let mut level = vec![Task { path: Vec::new(), reach, above: None }];
    let mut depth = 0;
    while !level.is_empty() {
        let is_unwatched = |task: &&Task| {
            matches!(task.reach, Reach::All { rewatch: true })
                || !walk.index.folders.contains_key(&task.path)
                || walk.index.left_out.contains_key(&task.path)
                // An event named it, but a scan of all around it came first.
                || (!task.path.is_empty() && with_folders(&task.path).any(|path| paths.contains(path)))
        };
        observer.watch(depth, &level.iter().filter(is_unwatched).map(|task| task.path.as_slice()).collect::<Vec<_>>());
        let visits = parallel::map(&level, |task| walk.visit(task));
        level.clear();
        depth += 1;
        for visit in visits {
            let (findings, tasks) = visit?;
            found.absorb(findings);
            level.extend(tasks);
        }
        observer.progress(0, found.to_read.len() as u64)?;
        if found.files_seen > MOST_FILES {
            return Err(Error::TooManyFiles(MOST_FILES));
        }
    }
    Ok(found)
}

pub(crate) fn count_lines(text: &[u8]) -> u64 {
    // Summing in bytes lets the compiler compare a whole vector register at a time.
    let in_chunk = |chunk: &[u8]| u64::from(chunk.iter().map(|byte| u8::from(*byte == b'\n')).sum::<u8>());
    text.chunks(128).map(in_chunk).sum::<u64>() + u64::from(text.last_byte().is_some_and(|last| last != b'\n'))
}

impl Index {
    /// Takes in a scan whose snapshot is stored. Says whether anything in the index changed.
    pub fn apply(&mut self, scan: Scan) -> bool {
        let is_same = scan.has_same_left_out()
            && scan.updates.is_empty()
            && scan.folders.is_empty()
            && scan.gone_folders.is_empty();
        scan.gone_folders.iter().for_each(|path| drop(self.folders.remove(path)));
        // A change moves all later names in its folder, so removals go from the end and additions from the start.
        let removals = scan.updates.iter().rev().filter(|(_, known)| known.is_none());
        let others = scan.updates.iter().filter(|(_, known)| known.is_some());
        removals.chain(others).for_each(|(path, known)| self.set(path, *known));
        for (path, digests) in scan.folders {
            let folder = self.folders.entry(path).or_default();
            (folder.rules, folder.listing) = (digests.rules, digests.listing);
            folder.shrink_to_fit();
        }
        scan.reasons_before.iter().for_each(|path| drop(self.left_out.remove(path)));
        if self.left_out.is_empty() {
            // A map that was collected at once takes half the room of one that grew.
            self.left_out = scan.reasons;
        } else {
            self.left_out.extend(scan.reasons);
        }
        !is_same
    }
}
