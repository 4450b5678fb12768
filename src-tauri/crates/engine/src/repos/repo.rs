//! One watched folder.

use std::{
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use belay_history::{Credit, Recorder, RecordingState, SnapshotId, Store, Tips};
use parking_lot::{Mutex, RwLock};

use crate::{
    Error, Home, Result,
    api::{LeftOut, LossInfo, Moment, Progress, RepoState, RepoStatus},
    db::{Client, RepoRow},
    text::without_error_codes,
};

/// Work that goes through all repositories passes over one whose recorder is busy for longer than this.
const STUCK_AFTER: Duration = Duration::from_secs(1);

/// A watched folder and its history.
pub struct Repo {
    pub id: i64,
    pub name: String,
    pub root: PathBuf,
    pub git_dir: PathBuf,
    pub worktree_of: Option<i64>,
    pub(super) paused: AtomicBool,
    pub(super) archived: AtomicBool,
    /// Held while a session or a turn starts or ends, or a step is noted, so that hooks take effect one by one.
    pub sessions_changing: Mutex<()>,
    /// What the recorder writes into its snapshots' trailers.
    pub credited: Mutex<Option<Credit>>,
    /// What upkeep wants the person to know, such as a size cap that thinning cannot meet.
    pub(super) warning: Mutex<Option<String>>,
    pub(super) spares: Mutex<SparesStatus>,
    /// Whether the person was told of the present failure.
    pub(super) failure_told: AtomicBool,
    /// Whether its index may be behind.
    pub(super) has_news: AtomicBool,
    /// The newest snapshot that a status has shown, with its time.
    last_shown: Mutex<Option<(SnapshotId, Moment)>>,
    pub(super) recorder: RwLock<Result<Arc<Recorder>>>,
}

/// The spares' part of a repository's status.
#[derive(Clone, Default, PartialEq)]
pub struct SparesStatus {
    pub losses: Vec<LossInfo>,
    pub no_spare: Vec<LeftOut>,
    pub warnings: Vec<String>,
}

/// What a read takes for the present.
pub struct Present {
    pub tips: Tips,
    /// Why later saves may be missing. An answer must pass it on.
    pub note: Option<String>,
}

impl Repo {
    pub(super) fn new(row: RepoRow, home: &Home) -> Arc<Self> {
        Arc::new(Self {
            id: row.id,
            root: row.path.into(),
            git_dir: home.histories().join(row.history),
            worktree_of: row.worktree_of,
            paused: row.paused.into(),
            archived: row.archived.into(),
            sessions_changing: Mutex::default(),
            credited: Mutex::default(),
            warning: Mutex::default(),
            spares: Mutex::default(),
            failure_told: false.into(),
            has_news: true.into(),
            last_shown: Mutex::default(),
            recorder: RwLock::new(Err(Error::new(format!("{} is starting", row.name)))),
            name: row.name,
        })
    }

    pub(super) fn row(&self) -> RepoRow {
        RepoRow {
            id: self.id,
            name: self.name.clone(),
            path: self.root.to_string_lossy().into(),
            history: self.git_dir.file_name().unwrap_or_default().to_string_lossy().into(),
            worktree_of: self.worktree_of,
            paused: self.is_paused(),
            archived: self.archived.load(Ordering::Relaxed),
        }
    }

    /// Has the indexer go through it when that next wakes.
    pub fn note_news(&self) {
        self.has_news.store(true, Ordering::SeqCst);
    }

    pub fn is_paused(&self) -> bool {
        self.paused.load(Ordering::Relaxed)
    }

    /// Whether a snapshot would have to wait long, as in a large scan or on a drive that hangs.
    pub fn is_stuck(&self) -> bool {
        self.recorder().is_ok_and(|recorder| !recorder.is_free_within(STUCK_AFTER))
    }

    pub fn is_open_to(&self, client: &Client) -> bool {
        client.repos.as_ref().is_none_or(|ids| ids.contains(&self.id) || ids.contains(&self.family()))
    }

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

    /// Stores what is pending, and lets go of the history. Until it is started again, the repository is `failing`.
    pub fn stop(&self, why: &str) {
        let stopped = Err(Error::new(format!("{} is not being recorded: {why}", self.name)));
        let recorder = std::mem::replace(&mut *self.recorder.write(), stopped);
        if let Ok(recorder) = recorder {
            recorder.stop();
        }
    }

    /// All of its status that needs no other repository and no database.
    pub(super) fn recording_status(&self) -> RepoStatus {
        let SparesStatus { losses, no_spare, warnings } = self.spares.lock().clone();
        let mut status = RepoStatus {
            losses,
            no_spare,
            name: self.name.clone(),
            path: self.root.display().to_string(),
            state: RepoState::Failing,
            git_dir: self.git_dir.display().to_string(),
            left_out: Vec::new(),
            branch: None,
            progress: None,
            problem: None,
            warnings: self.warning.lock().iter().cloned().chain(warnings).collect(),
            last_snapshot: None,
            open_sessions: 0,
            worktree_of: None,
            archived: self.archived.load(Ordering::Relaxed),
        };
        let recorder = match self.recorder() {
            Ok(recorder) => recorder,
            Err(error) => return RepoStatus { problem: Some(error.to_string()), ..status },
        };
        let (recording, store) = (recorder.status(), recorder.store());
        let plain = |text: &str| without_error_codes(text).into_owned();
        status.warnings = status.warnings.iter().chain(&recording.warnings).map(|warning| plain(warning)).collect();
        let left_out = recording.left_out.iter();
        RepoStatus {
            state: match recording.state {
                RecordingState::Reading => RepoState::Reading,
                RecordingState::Watching => RepoState::Watching,
                RecordingState::Polling => RepoState::Polling,
                RecordingState::Paused => RepoState::Paused,
                RecordingState::Offline => RepoState::Offline,
                RecordingState::Failing => RepoState::Failing,
            },
            left_out: left_out
                .map(|(path, why)| LeftOut { path: path.to_string(), reason: plain(&why.to_string()) })
                .collect(),
            branch: recording.branch,
            progress: recording.progress.map(|(done, total)| Progress { done, total }),
            problem: recording.problem.as_deref().map(plain),
            last_snapshot: self.time_of_last_snapshot(&store),
            ..status
        }
    }

    /// A status of all repositories must not leave all their packs open.
    fn time_of_last_snapshot(&self, store: &Store) -> Option<Moment> {
        let (now, shown) = (store.tips().ok()??.now, *self.last_shown.lock());
        if let Some((_, time)) = shown.filter(|(id, _)| *id == now) {
            return Some(time);
        }
        let time = store.snapshot(now).ok()?.taken_at().into();
        if shown.is_none() {
            store.close_files();
        }
        *self.last_shown.lock() = Some((now, time));
        Some(time)
    }
}
