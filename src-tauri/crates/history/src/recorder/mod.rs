//! Recording one folder. A caller that needs a snapshot takes the writer and makes it on its own thread;
//! its worker makes the ones that nobody asks for.

mod barrier;
mod git;
mod left_out;
mod schedule;
pub(crate) mod status;
mod tracker;
mod upkeep;
mod watching;
mod worker;
mod writer;

pub use left_out::LeftOutEdition;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use barrier::Look;
use parking_lot::{Condvar, Mutex};
use worker::Worker;
use writer::Writer;

use crate::error::During;
use crate::ledger::Ledger;
use crate::watch::inbox::Inbox;
use crate::{
    Checkpoint, Checkpointed, Clock, Credit, Error, Event, Kind, Reason, RecordingState, RepoPath, Result, Settings,
    SnapshotId, Status, Store, Tips, Watcher,
};

/// A write guard that is kept longer than this no longer holds back other people's saves.
const LONGEST_HOLD: Duration = Duration::from_secs(30);
/// How long a read waits for a write in progress, before it takes in what there is.
const WRITE_WAIT: Duration = Duration::from_secs(2);

pub struct Setup {
    pub root: PathBuf,
    pub git_dir: PathBuf,
    /// The history of the main worktree, whose packs a new history starts with.
    pub shares_objects_with: Option<PathBuf>,
    pub settings: Settings,
    pub paused: bool,
    pub session: Option<Credit>,
    pub watcher: Watcher,
    /// Added to the environment of the system's git when it reads the project.
    pub git_env: Vec<(OsString, OsString)>,
    pub clock: Clock,
    pub on_event: Arc<dyn Fn(Event) + Send + Sync>,
}

/// What to say about a snapshot. The default is an ordinary save.
#[derive(Clone, Debug, Default)]
pub struct Note {
    pub subject: Option<String>,
    pub kind: Kind,
    /// If empty, the open session's.
    pub credit: Credit,
    /// Paths that the client certainly edited.
    pub certain: Vec<RepoPath>,
}

pub struct Recorder {
    shared: Arc<Shared>,
    writer: Arc<Mutex<Writer>>,
    upkeep: Mutex<()>,
}

/// What can be reached while the writer is busy.
struct Shared {
    root: PathBuf,
    store: Store,
    shares_objects_with: Option<Store>,
    watcher: Watcher,
    git_env: Vec<(OsString, OsString)>,
    clock: Clock,
    on_event: Arc<dyn Fn(Event) + Send + Sync>,
    inbox: Arc<Inbox>,
    awaits_first: AtomicBool,
    /// Why the last pass could not know all that the project's git tracks or ignores.
    unread_rules: Mutex<Option<String>>,
    controls: Mutex<Controls>,
    write_ended: Condvar,
    status: Mutex<Status>,
    status_changed: Condvar,
}

/// What callers have asked of the recorder. They can change it without waiting for the writer.
struct Controls {
    settings: Settings,
    session: Option<Credit>,
    is_paused: bool,
    is_stopped: bool,
    writes: Vec<Write>,
}

#[derive(Clone, Copy, PartialEq)]
struct Write {
    thread: ThreadId,
    holds_until: Instant,
}

impl Shared {
    fn may_go_on(&self) -> Result<()> {
        match &*self.controls.lock() {
            Controls { is_stopped: true, .. } => Err(Error::Stopped),
            Controls { is_paused: true, .. } => Err(Error::Paused),
            _ => Ok(()),
        }
    }

    fn update_status(&self, update: impl FnOnce(&mut Status)) {
        let mut status = self.status.lock();
        let before = status.clone();
        update(&mut status);
        if *status != before {
            drop(status);
            self.status_changed.notify_all();
            (self.on_event)(Event::Status);
        }
    }
}

impl Recorder {
    /// Returns at once. A problem with the folder or the history shows in [`Self::status`], and is tried again.
    pub fn start(setup: Setup) -> Result<Self> {
        let store = Store::at(setup.git_dir);
        let has_own = |tips: Tips| store.commit(tips.now).map_or(true, |now| now.kind != Kind::Imported);
        let state = if setup.paused { RecordingState::Paused } else { RecordingState::Reading };
        let Setup { settings, session, paused: is_paused, .. } = setup;
        let shared = Arc::new(Shared {
            awaits_first: store.tips().is_ok_and(|tips| !tips.is_some_and(has_own)).into(),
            root: setup.root,
            store,
            shares_objects_with: setup.shares_objects_with.map(Store::at),
            watcher: setup.watcher,
            git_env: setup.git_env,
            clock: setup.clock,
            on_event: setup.on_event,
            inbox: Arc::default(),
            unread_rules: Mutex::default(),
            controls: Mutex::new(Controls { settings, session, is_paused, is_stopped: false, writes: Vec::new() }),
            write_ended: Condvar::new(),
            status: Mutex::new(Status { state, ..Status::default() }),
            status_changed: Condvar::new(),
        });
        let writer = Arc::new(Mutex::new(Writer::new(shared.clone())));
        let mut worker = Worker::new(shared.clone(), writer.clone());
        let bell = shared.watcher.crew().join(move || worker.take_turn()).during("start recording", &shared.root)?;
        shared.inbox.connect(bell);
        Ok(Self { upkeep: Mutex::new(()), shared, writer })
    }

    pub fn root(&self) -> &Path {
        &self.shared.root
    }

    pub fn store(&self) -> Store {
        self.shared.store.clone()
    }

    /// Never waits for recording.
    pub fn status(&self) -> Status {
        self.shared.status.lock().clone()
    }

    pub fn state(&self) -> RecordingState {
        self.shared.status.lock().state
    }

    /// Whether a snapshot could have begun within `wait`. False while a long scan or a stuck disk holds the writer.
    pub fn is_free_within(&self, wait: Duration) -> bool {
        self.writer.try_lock_for(wait).is_some()
    }

    /// Waits until the whole folder has been compared with history, or until that has failed.
    pub fn wait_until_read(&self) -> Result<()> {
        let mut status = self.shared.status.lock();
        self.shared.status_changed.wait_while(&mut status, |status| status.state == RecordingState::Reading);
        let (state, problem) = (status.state, status.problem.clone());
        drop(status);
        self.shared.may_go_on()?;
        match state {
            RecordingState::Offline => Err(Error::Offline(self.shared.root.clone())),
            RecordingState::Failing => Err(Error::Failing(problem.unwrap_or_default())),
            RecordingState::Paused => Err(Error::Paused),
            RecordingState::Reading | RecordingState::Watching | RecordingState::Polling => Ok(()),
        }
    }

    /// Records every write that finished before this call. Files are read one by one, so an edit made meanwhile
    /// may be only partly included; the next snapshot completes it.
    fn record<T>(&self, note: &Note, then: impl Fn(&mut Ledger) -> Result<T>) -> Result<T> {
        self.record_with(Look::Barrier, note, then)
    }

    fn record_with<T>(&self, look: Look, note: &Note, then: impl Fn(&mut Ledger) -> Result<T>) -> Result<T> {
        self.shared.may_go_on()?;
        if self.shared.awaits_first.load(Ordering::SeqCst) && self.state() == RecordingState::Reading {
            return Err(Error::Reading);
        }
        let is_others = |write: &Write| write.thread != thread::current().id() && write.holds_until > Instant::now();
        let is_writing = |controls: &mut Controls| controls.writes.iter().any(is_others);
        self.shared.write_ended.wait_while_for(&mut self.shared.controls.lock(), is_writing, WRITE_WAIT);
        self.record_now(look, note, then)
    }

    fn record_now<T>(&self, look: Look, note: &Note, then: impl Fn(&mut Ledger) -> Result<T>) -> Result<T> {
        let outcome = self.writer.lock().record(look, note, then);
        // The main line may have a new deadline.
        self.shared.inbox.ring();
        outcome
    }

    /// Takes in every finished save and, outside a session, brings `HEAD` up to `now`.
    pub fn sync(&self) -> Result<Tips> {
        self.record(&Note::default(), |ledger| {
            if self.shared.controls.lock().session.is_none() {
                ledger.advance(None)?;
            }
            tips(ledger)
        })
    }

    /// A session boundary: what came before joins the main line under the old credit. While there is a session the
    /// main line stands still and saves are credited to it. This takes effect even when the folder cannot be
    /// recorded, and then gives the stored tips.
    pub fn set_session(&self, session: Option<Credit>) -> Result<Tips> {
        let old = self.shared.controls.lock().session.clone();
        let close = |ledger: &mut Ledger| {
            ledger.advance(old.as_ref())?;
            self.shared.controls.lock().session.clone_from(&session);
            tips(ledger)
        };
        self.record(&Note::default(), close).or_else(|error| {
            self.shared.controls.lock().session.clone_from(&session);
            if self.shared.awaits_first.load(Ordering::SeqCst) {
                return Err(error);
            }
            self.amend(close).or_else(|_| self.shared.store.tips()?.ok_or(error))
        })
    }

    /// On the disk when it returns. While the project's rules cannot be read, it stores the saves and names none.
    pub fn checkpoint(&self, checkpoint: Checkpoint) -> Result<Checkpointed> {
        self.record(&Note::default(), |ledger| {
            let unread = self.shared.unread_rules.lock().clone();
            unread.map_or_else(|| ledger.checkpoint(checkpoint.clone()).map(Ok), |why| Ok(Err(Error::RulesUnread(why))))
        })?
    }

    /// Records every finished save under `note`, and gives `now`, whether or not anything had changed.
    pub fn snapshot(&self, note: Note) -> Result<SnapshotId> {
        self.record(&note, |ledger| Ok(tips(ledger)?.now))
    }

    /// Like [`Self::snapshot`] for `paths`, and for whatever else is known to have changed. It never waits for a scan of
    /// the folder, so a save elsewhere may be left to the next snapshot.
    pub fn snapshot_of<'a>(&self, paths: impl IntoIterator<Item = &'a RepoPath>, note: Note) -> Result<SnapshotId> {
        paths.into_iter().for_each(|path| self.shared.inbox.add(Some(path.as_bytes().to_vec())));
        self.record_with(Look::Named, &note, |ledger| Ok(tips(ledger)?.now))
    }

    /// Records the state before a write, and holds back automatic snapshots until the guard ends.
    /// `pin` keeps that state from ever being thinned.
    pub fn begin_write(&self, pin: bool) -> Result<WriteGuard<'_>> {
        let before = self.record_with(Look::Thorough, &Note::default(), |ledger| {
            if pin {
                ledger.pin()?;
            }
            Ok(tips(ledger)?.now)
        })?;
        let write = Write { thread: thread::current().id(), holds_until: Instant::now() + LONGEST_HOLD };
        self.shared.controls.lock().writes.push(write);
        Ok(WriteGuard { recorder: self, write, before })
    }

    /// Why the existing file or folder at `path` is not recorded, if it is not. Ignored paths count too.
    pub fn why_left_out(&self, path: &RepoPath) -> Option<Reason> {
        self.writer.lock().tracker.as_ref()?.index.reason(path.as_bytes()).cloned()
    }

    /// Stores what is pending, then stops recording until [`Self::resume`].
    pub fn pause(&self) {
        self.halt(|controls| controls.is_paused = true);
    }

    pub fn resume(&self) {
        let _writer = self.shared.may_go_on().is_err().then(|| self.writer.lock());
        if std::mem::take(&mut self.shared.controls.lock().is_paused) && self.shared.may_go_on().is_ok() {
            self.shared.update_status(|status| status.state = RecordingState::Reading);
            self.shared.inbox.ring();
        }
    }

    pub fn set_settings(&self, settings: Settings) {
        self.shared.controls.lock().settings = settings;
        self.shared.inbox.ring();
    }

    /// Stores what is pending, and lets go of the folder and the history for good.
    pub fn stop(&self) {
        self.halt(|controls| controls.is_stopped = true);
        self.shared.store.end_of_upkeep().stop();
        self.writer.lock().ledger = None;
        self.shared.inbox.ring();
    }

    fn halt(&self, change: impl Fn(&mut Controls)) {
        // Reading a large folder takes long and promises nothing yet, so it is cut short.
        if self.state() == RecordingState::Reading {
            change(&mut self.shared.controls.lock());
        }
        let mut writer = self.writer.lock();
        writer.wind_down();
        change(&mut self.shared.controls.lock());
        self.shared.update_status(|status| {
            (status.state, status.progress, status.problem) = (RecordingState::Paused, None, None)
        });
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.stop();
    }
}

fn tips(ledger: &Ledger) -> Result<Tips> {
    ledger.tips().ok_or(Error::Reading)
}

/// A write to the folder in progress. If it is dropped unfinished, its changes become an ordinary save.
pub struct WriteGuard<'a> {
    recorder: &'a Recorder,
    write: Write,
    before: SnapshotId,
}

impl WriteGuard<'_> {
    pub fn before(&self) -> SnapshotId {
        self.before
    }

    /// Records the state after the write.
    pub fn finish(self, note: Note) -> Result<SnapshotId> {
        self.recorder.record_now(Look::Thorough, &note, |ledger| Ok(tips(ledger)?.now))
    }
}

impl Drop for WriteGuard<'_> {
    fn drop(&mut self) {
        let shared = &self.recorder.shared;
        shared.controls.lock().writes.retain(|write| *write != self.write);
        shared.write_ended.notify_all();
        shared.inbox.ring();
    }
}
