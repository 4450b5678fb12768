//! Recording around the project's git: waiting until it has finished, and keeping its writes apart from edits.

use std::time::{Duration, Instant};

use super::tracker::Tracker;
use super::writer::Writer;
use super::{Look, Note, Shared};
use crate::folder::project::Sources;
use crate::folder::scan::Scan;
use crate::path::{is_within, with_folders};
use crate::project_git::lock::Patience;
use crate::project_git::{Folder, Stage, replay};
use crate::store::batch::Batch;
use crate::{Change, Error, Kind, RepoPath, Result, Snapshot};

/// Git's own files raise no events, so they are looked at this often while a snapshot waits.
const CHECK_EVERY: Duration = Duration::from_millis(10);
/// A git that never rests must not keep a snapshot from being made.
const MOST_SCANS: usize = 3;

impl Tracker {
    fn is_git_busy(&self, patience: Patience) -> bool {
        self.position.dirs().is_some_and(|dirs| dirs.is_busy(patience))
    }

    /// Waits briefly for git to finish, learns what it did, and takes the events of all that it wrote.
    /// Gives the files whose change means that git has gone on since.
    pub(super) fn catch_up_with_git(&mut self, shared: &Shared) -> Result<Sources> {
        self.check_position(shared)?;
        let (deadline, mut has_waited) = (Instant::now() + Patience::ASKED.for_lock, false);
        let mut patience = if self.unfinished.is_empty() { Patience::ASKED } else { Patience::ASKED_AFTER_CHECKOUT };
        while !self.dirty.is_empty() && self.is_git_busy(patience) && Instant::now() < deadline {
            // A lock that outlasts one check is more than a `git status`.
            if has_waited && self.position.dirs().is_some_and(|dirs| dirs.own.join("index.lock").exists()) {
                patience = Patience::ASKED_AFTER_CHECKOUT;
            }
            std::thread::sleep(CHECK_EVERY);
            has_waited = true;
        }
        let signs = self.position.dirs().map(|dirs| dirs.checkout_signs()).unwrap_or_default();
        if has_waited {
            self.check_position(shared)?;
        }
        if has_waited || self.position.may_have_written() {
            self.check_git(shared)?;
            self.catch_up(if self.position.may_have_written() { Look::Thorough } else { Look::Barrier }, shared);
        }
        Ok(signs)
    }
}

impl Writer {
    /// Whether a snapshot that nobody asked for should be put off, because git is at work. The writer stays free
    /// meanwhile, for those who do ask.
    pub(super) fn waits_for_git(&mut self) -> bool {
        let now = Instant::now();
        let since = self.git_wait.map_or(now, |(since, _)| since);
        let is_busy = self.tracker.as_ref().is_some_and(|it| it.is_git_busy(Patience::UNASKED));
        self.git_wait = (is_busy && now < since + Patience::UNASKED.for_lock).then_some((since, now + CHECK_EVERY));
        self.git_wait.is_some()
    }

    /// Scans until git has stood still for a whole scan, so that the files and git's records tell the same story.
    pub(super) fn scan_with_git_at_rest(&mut self, batch: &Batch, mut signs: Sources) -> Result<Scan> {
        let (shared, is_first, mut scans) = (self.shared.clone(), self.is_first(), 0);
        loop {
            let dirty = self.tracker.as_ref().expect("it is open").dirty.clone();
            let scan = self.scan(batch)?;
            let tracker = self.tracker.as_mut().expect("it is open");
            scans += 1;
            if scan.changes.is_empty() || !(signs.have_changed() || tracker.position.is_stale()) {
                return Ok(scan);
            }
            if is_first || scans == MOST_SCANS {
                tracker.check_position(&shared)?;
                return Ok(scan);
            }
            tracker.dirty.extend(dirty);
            signs = tracker.catch_up_with_git(&shared)?;
        }
    }

    /// Stages what git wrote among `scan`'s changes, and the edits that came before its writes, each under a copy of
    /// `draft`. The changes that remain in `scan` are edits. Gives the batch to go on with.
    pub(super) fn stage_gits_writes<'a>(
        &mut self,
        shared: &'a Shared,
        scan: &mut Scan,
        batch: Batch<'a>,
        note: &Note,
        draft: &Snapshot,
    ) -> Result<Batch<'a>> {
        let (ledger, tracker) = (self.ledger.as_mut().expect("it is open"), self.tracker.as_mut().expect("it is open"));
        let dirs = tracker.position.dirs().filter(|_| !scan.changes.is_empty() && note.kind != Kind::Restore);
        let (checkout_since, store) = (dirs.and_then(|dirs| dirs.checkout_since()), &shared.store);
        if checkout_since.is_none() && !tracker.position.may_have_written() {
            return Ok(batch);
        }
        let edits = scan.changes.iter().map(|change| (change.path.as_bytes(), change.new)).collect();
        let scanned = store.patch(&batch, ledger.now().map(|now| now.tree), edits)?;
        ledger.write(batch)?;
        let may_replay = |path: &[u8]| may_replay(tracker, scan, path);
        let folder = Folder {
            root: &shared.root,
            env: &shared.git_env,
            store,
            index: &tracker.index,
            changes: &scan.changes,
            may_replay: &may_replay,
            max_file_bytes: self.settings.max_file_bytes,
            restaged: &tracker.restaged,
            unfinished: &tracker.unfinished,
            checkout_since,
        };
        let batch = Batch::new(store);
        let stages = match replay(&tracker.position, &folder, &batch) {
            Ok(stages) => stages,
            Err(error @ Error::GitSilent { .. }) => return Err(error),
            Err(error) => {
                tracing::warn!(root = %shared.root.display(), %error, "what git wrote is recorded as edits");
                Vec::new()
            }
        };
        ledger.write(batch)?;
        if checkout_since.is_none() {
            tracker.unfinished = Default::default();
        }
        for Stage { kind, subject, place, changes, swept, dropped, is_unfinished } in stages {
            if kind == Kind::Reset || !swept.is_empty() {
                ledger.pin()?;
            }
            if is_unfinished {
                tracker.unfinished.extend(changes.iter().map(|it| (it.path.as_bytes().to_vec(), it.new)));
            }
            let is_edited = |path: &&RepoPath| !kind.is_from_git() && changes.iter().any(|it| it.path == **path);
            let snapshot = Snapshot {
                kind: if kind == Kind::Save && note.kind == Kind::Command { note.kind } else { kind },
                certain: note.certain.iter().filter(is_edited).cloned().collect(),
                branch: place.branch,
                project_commit: place.commit,
                subject,
                swept,
                dropped,
                ..draft.clone()
            };
            ledger.save(snapshot, Batch::new(store), changes)?;
        }
        // Whatever git was taken to have done, the last snapshot holds exactly what the scan found.
        scan.changes = store.diff(ledger.now().map(|now| now.tree), scanned)?;
        Ok(Batch::new(store))
    }
}

/// Whether history may hold versions of `path` from the project's commits.
fn may_replay(tracker: &Tracker, scan: &Scan, path: &[u8]) -> bool {
    if scan.changes.binary_search_by_key(&path, |change: &Change| change.path.as_bytes()).is_ok() {
        return !scan.left_out.iter().chain(&scan.taken_in).any(|ruled| is_within(path, ruled.as_bytes()));
    }
    tracker.policy.admits_tracked(path)
        && tracker.index.reason(path).is_none()
        && !with_folders(path).any(|path| scan.leaves_out(path))
}
