use std::{
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use belay_history::{Hidden, Recorder, Settings, Setup, State, Store, Tips};
use parking_lot::{Mutex, RwLock};

use crate::{
    Engine, Error, Result,
    api::{LeftOut, Progress, RepoState, RepoStatus},
    config::MB,
    index::Index,
    sessions,
};

/// A watched folder and its history.
pub struct Repo {
    pub id: i64,
    pub name: String,
    pub root: PathBuf,
    pub git_dir: PathBuf,
    pub worktree_of: Option<i64>,
    pub paused: AtomicBool,
    pub archived: AtomicBool,
    pub index: Index,
    /// Held while a session starts or ends: the id of the one that saves are credited to.
    pub credited: Mutex<Option<String>>,
    /// What upkeep wants the person to know, such as a size cap that thinning cannot meet.
    pub warning: Mutex<Option<String>>,
    /// Whether the person was told of the present failure.
    pub(super) failure_told: AtomicBool,
    pub(super) recorder: RwLock<Result<Arc<Recorder>>>,
}

/// What a read takes for the present.
pub struct Present {
    pub tips: Tips,
    /// Why later saves may be missing. An answer must pass it on.
    pub note: Option<String>,
}

impl Repo {
    /// The repository whose objects and memory this one shares; itself unless it is a worktree.
    pub fn family(&self) -> i64 {
        self.worktree_of.unwrap_or(self.id)
    }

    pub fn recorder(&self) -> Result<Arc<Recorder>> {
        self.recorder.read().clone()
    }

    pub fn store(&self) -> Result<Store> {
        Ok(self.recorder()?.store())
    }

    pub fn branch(&self) -> Option<String> {
        self.recorder().ok()?.status().branch
    }

    /// Takes in every save that finished before this call. Where that cannot be done, gives what is stored.
    pub fn present(&self) -> Result<Present> {
        let recorder = self.recorder()?;
        match recorder.sync() {
            Ok(tips) => Ok(Present { tips, note: None }),
            Err(cause) => {
                let cause = Error::from(cause);
                let note = format!("Note: {}, so this shows the last snapshot, which may be behind.", cause.message);
                Ok(Present { tips: recorder.store().tips()?.ok_or(cause)?, note: Some(note) })
            }
        }
    }

    /// Stores what is pending, and lets go of the history. Until [`Self::start`], the repository is `failing`.
    pub fn stop(&self, why: &str) {
        let stopped = Err(Error::new(format!("{} is not being recorded: {why}", self.name)));
        let recorder = std::mem::replace(&mut *self.recorder.write(), stopped);
        if let Ok(recorder) = recorder {
            recorder.stop();
        }
    }

    pub fn start(&self, engine: &Engine) {
        let mut credited = self.credited.lock();
        let (id, relay) = (self.id, engine.repos.relay.0.clone());
        let started = sessions::to_credit(engine, self).and_then(|session| {
            *credited = session.as_ref().map(|session| session.id.clone());
            Ok(Recorder::start(Setup {
                root: self.root.clone(),
                git_dir: self.git_dir.clone(),
                shares_objects_with: self.worktree_of.and_then(|main| Some(engine.repo_by_id(main)?.git_dir.clone())),
                settings: recording_settings(engine),
                paused: self.paused.load(Ordering::Relaxed),
                session: session.map(|session| session.credit()),
                watcher: engine.watcher.clone(),
                git_env: engine.options.environment.clone(),
                clock: engine.options.clock.clone(),
                on_event: Arc::new(move |event| relay.send((id, event)).unwrap_or_default()),
            })?)
        });
        *self.recorder.write() = started.map(Arc::new);
        let _ = engine.repos.relay.0.send((id, belay_history::Event::Status));
        engine.indexer.ring();
    }

    pub fn status(&self, engine: &Engine) -> RepoStatus {
        let mut status = RepoStatus {
            name: self.name.clone(),
            path: self.root.display().to_string(),
            state: RepoState::Failing,
            git_dir: self.git_dir.display().to_string(),
            left_out: Vec::new(),
            branch: None,
            progress: None,
            problem: None,
            warnings: self.warning.lock().iter().cloned().collect(),
            last_snapshot: None,
            open_sessions: sessions::open_in(engine, self).map_or(0, |open| open.len() as u64),
            worktree_of: self.worktree_of.and_then(|main| Some(engine.repo_by_id(main)?.name.clone())),
            archived: self.archived.load(Ordering::Relaxed),
        };
        let recorder = match self.recorder() {
            Ok(recorder) => recorder,
            Err(error) => return RepoStatus { problem: Some(error.to_string()), ..status },
        };
        let (recording, store) = (recorder.status(), recorder.store());
        status.warnings.extend(recording.warnings);
        let left_out = recording.left_out.iter();
        RepoStatus {
            state: match recording.state {
                State::Reading => RepoState::Reading,
                State::Watching => RepoState::Watching,
                State::Polling => RepoState::Polling,
                State::Paused => RepoState::Paused,
                State::Offline => RepoState::Offline,
                State::Failing => RepoState::Failing,
            },
            left_out: left_out.map(|(path, why)| LeftOut { path: path.to_string(), reason: why.to_string() }).collect(),
            branch: recording.branch,
            progress: recording.progress.map(|(done, total)| Progress { done, total }),
            problem: recording.problem,
            last_snapshot: store
                .tips()
                .ok()
                .flatten()
                .and_then(|tips| Some(store.snapshot(tips.now).ok()?.time.into())),
            ..status
        }
    }
}

impl Engine {
    /// What is closed to assistants, under the settings in force.
    pub(crate) fn hidden(&self) -> Hidden {
        Hidden::new(&self.config().history.exclude)
    }
}

pub(super) fn recording_settings(engine: &Engine) -> Settings {
    let history = &engine.config().history;
    Settings {
        settle: Duration::from_millis(history.settle_ms),
        max_wait: Duration::from_secs(history.max_wait_seconds),
        group: Duration::from_secs(history.group_seconds),
        poll: Duration::from_secs(history.poll_seconds),
        group_lines: history.group_lines,
        max_file_bytes: history.max_file_mb * MB,
        min_free_bytes: history.min_free_mb * MB,
        exclude: history.exclude.clone(),
        include: history.include.clone(),
    }
}
