//! One pass of recording: look at the folder, stage snapshots, publish them, and report.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use super::schedule::{CHURN_INTERVAL, main_line_wait};
use super::tracker::Tracker;
use super::{Look, Note, Shared};
use crate::folder::scan::Scan;
use crate::ledger::Ledger;
use crate::store::batch::Batch;
use crate::summary::is_noisy;
use crate::{Change, Credit, Error, Event, Kind, RecordingState, Result, Settings, Snapshot};

/// Deleting this many files at once, or half of all, pins the state before.
const MASS_DELETION: usize = 20;
/// This many new files at once are more likely a build folder than someone's work.
pub(super) const FLOOD: usize = 1000;
const RECORDER_PANICKED: &str = "Recording ran into a bug in Belay, and was started again. The log has more.";
const WATCHER_PANICKED: &str = "The file watcher ran into a bug in Belay, and was started again. The log has more.";

/// Everything that only one thread at a time may touch.
pub(super) struct Writer {
    pub shared: Arc<Shared>,
    pub settings: Settings,
    pub ledger: Option<Ledger>,
    pub tracker: Option<Tracker>,
    /// Churning files whose changes wait for `churn_allowed_at`.
    pub put_off: BTreeSet<Vec<u8>>,
    pub churn_allowed_at: Instant,
    pub last_pass: Instant,
    /// While an automatic snapshot waits for git: since when, and when to check again.
    pub git_wait: Option<(Instant, Instant)>,
    /// What was repaired or could not be imported, for the owner to read.
    pub notices: Vec<String>,
    pub suspects_damage: bool,
    flood: Option<(Vec<u8>, usize)>,
    /// How many of the watcher's panics have been dealt with.
    watcher_panics: u64,
}

impl Writer {
    pub fn new(shared: Arc<Shared>) -> Self {
        let (settings, now) = (shared.controls.lock().settings.clone(), Instant::now());
        shared.store.use_git_of(&shared.git_env);
        Self {
            watcher_panics: shared.watcher.panics(),
            shared,
            settings,
            ledger: None,
            tracker: None,
            put_off: BTreeSet::new(),
            churn_allowed_at: now,
            last_pass: now,
            git_wait: None,
            notices: Vec::new(),
            suspects_damage: false,
            flood: None,
        }
    }

    /// Records the folder, lets `then` stage more, and makes all of it durable together.
    pub fn record<T>(&mut self, look: Look, note: &Note, then: impl Fn(&mut Ledger) -> Result<T>) -> Result<T> {
        self.shared.may_go_on()?;
        let mut outcome = self.guarded_pass(look, note, &then);
        if matches!(outcome, Err(Error::Damaged(_))) {
            (self.ledger, self.suspects_damage) = (None, true);
            self.tracker.iter_mut().for_each(Tracker::distrust_watches);
            outcome = self.guarded_pass(look, note, &then);
        }
        (self.last_pass, self.git_wait) = (Instant::now(), None);
        self.report(outcome)
    }

    /// Changes the history without looking at the folder.
    pub fn amend<T>(&mut self, change: impl FnOnce(&mut Ledger) -> Result<T>) -> Result<T> {
        if self.shared.controls.lock().is_stopped {
            return Err(Error::Stopped);
        }
        let outcome = self.ledger().and_then(|ledger| Ok((change(ledger)?, ledger.publish()?)));
        let (value, has_moved) = outcome.inspect_err(|_| self.ledger = None)?;
        if has_moved {
            (self.shared.on_event)(Event::Snapshot);
        }
        Ok(value)
    }

    pub fn ledger(&mut self) -> Result<&mut Ledger> {
        let store = &self.shared.store;
        // Refs that are not as this writer left them were damaged, or moved by someone else.
        if self.ledger.as_ref().is_none_or(|ledger| !store.tips().is_ok_and(|tips| tips == ledger.tips())) {
            self.ledger = None;
            self.ledger = Some(self.open_ledger()?);
        }
        Ok(self.ledger.as_mut().expect("it was just opened"))
    }

    /// Brings the tracker up to date with all that sends no events.
    pub fn check(&mut self) -> Result<&mut Tracker> {
        let shared = self.shared.clone();
        let settings = shared.controls.lock().settings.clone();
        let now = self.ledger()?.now().cloned();
        if !shared.root.is_dir() {
            // It may be gone for good, as an archived worktree is, and then its index would only take up memory.
            self.tracker.take().iter_mut().for_each(|tracker| tracker.save(&shared.store));
            return Err(Error::Offline(shared.root.clone()));
        }
        let watcher_panics = shared.watcher.panics();
        if std::mem::replace(&mut self.watcher_panics, watcher_panics) != watcher_panics {
            self.notify(WATCHER_PANICKED);
            self.tracker.iter_mut().for_each(Tracker::forget_root);
        }
        let tracker = match &mut self.tracker {
            Some(tracker) => tracker,
            none => none.insert(Tracker::start(&shared, now.as_ref(), &settings)?),
        };
        if settings != self.settings {
            tracker.set_settings(&shared.store, &settings)?;
            self.settings = settings;
        }
        tracker.align(&shared.store, now.map(|now| now.tree))?;
        tracker.check_root(&shared)?;
        tracker.check_git(&shared)?;
        Ok(tracker)
    }

    /// A bug must show as `failing`, rather than end the worker and leave the folder looking watched.
    fn guarded_pass<T>(&mut self, look: Look, note: &Note, then: &impl Fn(&mut Ledger) -> Result<T>) -> Result<T> {
        catch_unwind(AssertUnwindSafe(|| self.pass(look, note, then)))
            .unwrap_or_else(|_| Err(self.forget_after_panic()))
    }

    /// Drops what a panic may have left half changed. The warning outlasts the failure, which may be over in a moment.
    pub fn forget_after_panic(&mut self) -> Error {
        (self.tracker, self.last_pass) = (None, Instant::now());
        self.notify(RECORDER_PANICKED);
        Error::Panicked
    }

    /// Adds a notice, unless the owner has yet to read the same one.
    pub fn notify(&mut self, notice: &str) {
        self.notices.retain(|other| other != notice);
        self.notices.push(notice.to_owned());
    }

    fn pass<T>(&mut self, look: Look, note: &Note, then: &impl Fn(&mut Ledger) -> Result<T>) -> Result<T> {
        let shared = self.shared.clone();
        self.import()?;
        self.check()?;
        let tracker = self.tracker.as_mut().expect("the check made it");
        tracker.catch_up(look, &shared);
        tracker.dirty.extend(note.certain.iter().map(|path| path.as_bytes().to_vec()));
        let signs = tracker.catch_up_with_git(&shared)?;
        let is_churn_early = look == Look::Automatic && Instant::now() < self.churn_allowed_at;
        // Only this pass can tell what git has just written from an edit.
        let may_put_off = |tracker: &Tracker| is_churn_early && !tracker.position.may_have_written();
        if may_put_off(tracker) && tracker.dirty.is_subset(&self.put_off) {
            tracker.dirty.clear();
        } else {
            tracker.dirty.append(&mut self.put_off);
        }
        let batch = if tracker.tree.is_none() { Batch::packed(&shared.store) } else { Batch::new(&shared.store) };
        let mut scan =
            if tracker.dirty.is_empty() { Scan::default() } else { self.scan_with_git_at_rest(&batch, signs)? };
        let is_churn = |change: &Change| {
            let path = change.path.as_bytes();
            change.new.is_some() && (is_noisy(path) || scan.binaries.contains(path))
        };
        if look == Look::Automatic && !scan.changes.is_empty() && scan.changes.iter().all(is_churn) && !self.is_first()
        {
            if self.tracker.as_ref().is_some_and(may_put_off) {
                self.put_off.extend(scan.postpone());
            } else {
                self.churn_allowed_at = Instant::now() + CHURN_INTERVAL;
            }
        }
        let session = shared.controls.lock().session.clone();
        self.stage(&mut scan, batch, note, session.as_ref())?;
        let (ledger, tracker) = (self.ledger.as_mut().expect("it is open"), self.tracker.as_mut().expect("it is open"));
        let value = then(ledger)?;
        let is_due = |since| main_line_wait(&self.settings, since, ledger.lines_behind).is_zero();
        if session.is_none() && ledger.behind_for().is_some_and(is_due) {
            ledger.advance(None)?;
        }
        let has_moved = ledger.publish()?;
        shared.awaits_first.store(false, Ordering::SeqCst);
        let is_large = scan.files_read >= FLOOD as u64;
        tracker.apply(scan, ledger.now().map(|now| now.tree));
        tracker.position.settle(&shared.store);
        if is_large {
            tracker.save(&shared.store);
        }
        if has_moved {
            (shared.on_event)(Event::Snapshot);
        }
        Ok(value)
    }

    pub fn is_first(&self) -> bool {
        self.ledger.as_ref().and_then(Ledger::now).is_none_or(|now| now.kind == Kind::Imported)
    }

    pub fn check_free_space(&self) -> Result<()> {
        let (free, wanted) = (self.shared.store.free_bytes(), self.shared.controls.lock().settings.min_free_bytes);
        free.filter(|free| *free < wanted).map_or(Ok(()), |free| Err(Error::LowDisk { free, wanted }))
    }

    pub fn scan(&mut self, batch: &Batch) -> Result<Scan> {
        self.check_free_space()?;
        let scan = self.tracker.as_mut().expect("it is open").scan(&self.shared, batch)?;
        self.shared.store.update_worktrees(scan.worktrees(), &scan.changes)?;
        self.shared.store.note_permissions(&scan.permissions)?;
        self.shared.status.lock().files_read += scan.files_read;
        Ok(scan)
    }

    /// Stages what the project's git did and what someone edited, as a snapshot each.
    fn stage(&mut self, scan: &mut Scan, batch: Batch, note: &Note, session: Option<&Credit>) -> Result<()> {
        let (is_first, shared) = (self.is_first(), self.shared.clone());
        let (ledger, tracker) = (self.ledger.as_mut().expect("it is open"), self.tracker.as_ref().expect("it is open"));
        let draft = Snapshot {
            credit: if note.credit == Credit::default() {
                session.cloned().unwrap_or_default()
            } else {
                note.credit.clone()
            },
            branch: tracker.position.place().branch.clone(),
            project_commit: tracker.position.place().commit.clone(),
            ..Snapshot::draft(note.kind, git2::Oid::ZERO_SHA1)
        };
        let marked = |scan: &Scan| Snapshot {
            left_out: scan.left_out.clone(),
            taken_in: scan.taken_in.clone(),
            ..draft.clone()
        };
        if is_first {
            let first = Snapshot {
                kind: Kind::First,
                subject: "First snapshot".to_owned(),
                added: scan.new_lines,
                ..marked(scan)
            };
            return ledger.save(first, batch, std::mem::take(&mut scan.changes));
        }
        let deleted = scan.changes.iter().filter(|change| change.new.is_none()).count();
        if deleted >= MASS_DELETION || (deleted > 0 && deleted * 2 >= tracker.index.len()) {
            ledger.pin()?;
        }
        let batch = self.stage_gits_writes(&shared, scan, batch, note, &draft)?;
        let edits = std::mem::take(&mut scan.changes);
        if edits.is_empty() {
            return Ok(());
        }
        self.flood = flood(&edits).or(self.flood.take());
        let save = Snapshot {
            certain: note.certain.clone(),
            subject: note.subject.clone().unwrap_or_default(),
            ..marked(scan)
        };
        self.ledger.as_mut().expect("it is open").save(save, batch, edits)
    }

    /// Shows how a pass went. After a failure, the next one starts from what is on disk.
    pub fn report<T>(&mut self, outcome: Result<T>) -> Result<T> {
        let error = match outcome {
            Ok(value) => {
                self.show_recording();
                return Ok(value);
            }
            Err(error) => error,
        };
        self.tracker.iter_mut().for_each(Tracker::distrust_watches);
        let state = match error {
            Error::Paused | Error::Stopped => return Err(error),
            Error::Offline(_) => RecordingState::Offline,
            Error::LowDisk { .. } | Error::TooManyFiles(_) => RecordingState::Failing,
            _ => {
                self.ledger = None;
                RecordingState::Failing
            }
        };
        let problem = error.to_string();
        self.shared.update_status(|status| {
            if status.problem.as_ref() != Some(&problem) {
                tracing::warn!(root = %self.shared.root.display(), %problem, "not recording");
            }
            (status.state, status.progress, status.problem) = (state, None, Some(problem.clone()));
        });
        Err(if state == RecordingState::Offline { error } else { Error::Failing(problem) })
    }

    fn show_recording(&mut self) {
        let Some(tracker) = &mut self.tracker else { return };
        self.flood.take_if(|(folder, _)| !tracker.index.folders.contains_key(folder));
        let flood = self.flood.iter().map(|(folder, count)| {
            let folder = String::from_utf8_lossy(if folder.is_empty() { b"." } else { folder });
            format!("{count} files appeared at once in {folder}/. If they are generated, ignore or exclude them.")
        });
        let warnings = tracker.warnings().into_iter().chain(flood).chain(self.notices.iter().cloned()).collect();
        let left_out = tracker.left_out.listed(&tracker.index).to_vec();
        self.shared.update_status(|status| {
            status.state =
                if tracker.subscription.is_ok() { RecordingState::Watching } else { RecordingState::Polling };
            (status.progress, status.problem) = (None, None);
            (status.warnings, status.left_out, status.branch) =
                (warnings, left_out, tracker.position.place().branch.clone());
        });
    }
}

/// The top folder that got the most new files, and how many, if that is a flood.
fn flood(changes: &[Change]) -> Option<(Vec<u8>, usize)> {
    let moved: BTreeSet<_> =
        changes.iter().filter(|change| change.new.is_none()).flat_map(|it| it.old).map(|it| it.blob).collect();
    let mut counts = BTreeMap::<&[u8], usize>::new();
    for change in changes.iter().filter(|it| it.old.is_none() && it.new.is_some_and(|new| !moved.contains(&new.blob))) {
        let folder = crate::path::split(change.path.as_bytes()).0;
        *counts.entry(crate::store::tree::name_at(folder, 0)).or_default() += 1;
    }
    counts
        .into_iter()
        .filter(|(_, count)| *count >= FLOOD)
        .max_by_key(|(_, count)| *count)
        .map(|(folder, count)| (folder.to_vec(), count))
}
