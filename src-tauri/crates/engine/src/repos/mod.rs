//! The watched repositories, and their recorders.

mod admission;
mod backlog;
mod lookup;
mod moves;
mod repo;

use std::{
    collections::HashSet,
    ffi::OsString,
    path::PathBuf,
    sync::{Arc, atomic::Ordering},
    thread,
    time::Duration,
};

pub use admission::check_name;
pub use backlog::Backlog;
use belay_history::{Recorder, RecordingState, Setup, WatchMode, Watcher};
use crossbeam_channel::{Receiver, Sender};
pub use lookup::{NONE_AVAILABLE, real_path};
pub use moves::no_folder;
use parking_lot::{Mutex, RwLock};
pub use repo::{Present, Repo, SparesStatus};

use crate::{
    Error, Options, Result,
    api::{Event, RepoState, RepoStatus},
    config::MB,
    db::{Database, Removal},
    events::Events,
    settings::SettingsInForce,
    threads::{Bell, Threads},
};

/// Makes Belay watch folders as it does on another system, or scan before every read.
const WATCH_VARIABLE: &str = "BELAY_WATCH";
/// Each has files open and may run git. One that is stuck keeps only its own thread.
const MOST_STOPPING: usize = 16;

/// What a recorder reported, with its repository's id.
type Report = (i64, belay_history::Event);

pub struct Repos {
    options: Options,
    db: Arc<Database>,
    settings: Arc<SettingsInForce>,
    events: Events,
    /// Rung when a history has something new to index.
    indexer: Bell,
    watcher: Watcher,
    list: RwLock<Vec<Arc<Repo>>>,
    /// The folders that are being removed. Held while one is listed, so that no two get one name or one path.
    leaving: Mutex<HashSet<PathBuf>>,
    /// Recorders only post their events here, so that none waits for the engine.
    reports: (Sender<Report>, Receiver<Report>),
}

impl Repos {
    /// Lists the repositories, and starts none.
    pub fn load(
        options: Options,
        db: Arc<Database>,
        settings: Arc<SettingsInForce>,
        events: Events,
        indexer: Bell,
    ) -> Result<Self> {
        belay_system::raise_open_files_limit();
        let list = db.watched_repos()?.into_iter().map(|row| Repo::new(row, &options.home)).collect();
        Ok(Self {
            watcher: Watcher::with_mode(&options.home.run_dir(), watch_mode(&options)?),
            list: RwLock::new(list),
            leaving: Mutex::default(),
            reports: crossbeam_channel::unbounded(),
            options,
            db,
            settings,
            events,
            indexer,
        })
    }

    /// What is added to the environment of git, when it works on a history.
    pub fn git_env(&self) -> &[(OsString, OsString)] {
        &self.options.environment
    }

    /// Starts a repository's recorder. If that fails, its status says why.
    pub fn start(&self, repo: &Repo) {
        let mut credited = repo.credited.lock();
        let (id, reports) = (repo.id, self.reports.0.clone());
        let started = self.db.credit_in(id, None).and_then(|credit| {
            credited.clone_from(&credit);
            Ok(Recorder::start(Setup {
                root: repo.root.clone(),
                git_dir: repo.git_dir.clone(),
                shares_objects_with: repo.worktree_of.and_then(|main| Some(self.by_id(main)?.git_dir.clone())),
                settings: self.recording_settings(),
                paused: repo.is_paused(),
                session: credit,
                watcher: self.watcher.clone(),
                git_env: self.options.environment.clone(),
                clock: self.options.clock.clone(),
                on_event: Arc::new(move |event| reports.send((id, event)).unwrap_or_default()),
            })?)
        });
        *repo.recorder.write() = started.map(Arc::new);
        drop(credited);
        let _ = self.reports.0.send((id, belay_history::Event::Status));
        repo.note_news();
        self.indexer.nudge();
    }

    /// Passes what the recorders report on to the fronts and the indexer, until the engine stops.
    pub fn relay_reports(&self, threads: &Threads) {
        while let Some((id, event)) = threads.next_from(&self.reports.1) {
            let Some(repo) = self.by_id(id) else { continue };
            if !matches!(event, belay_history::Event::Status) {
                self.timeline_changed(&repo);
            } else if !threads.is_stopping() {
                self.tell_of_failure(&repo);
            }
            self.events.emit(Event::Status);
        }
    }

    /// How many times less often than `poll_seconds` a chore that visits every repository comes round.
    pub fn crowding(&self) -> u32 {
        /// Visiting this many takes about a millisecond.
        const AT_FULL_PACE: usize = 40;
        self.list.read().len().div_ceil(AT_FULL_PACE).clamp(1, 12) as u32
    }

    /// Says that a repository has new snapshots, or that its sessions changed.
    pub fn timeline_changed(&self, repo: &Repo) {
        repo.note_news();
        self.indexer.nudge();
        self.events.emit(Event::Timeline { repo: repo.name.clone() });
    }

    /// Once for each failure.
    fn tell_of_failure(&self, repo: &Repo) {
        // The whole status opens the history, which is too much for every report of every repository.
        let may_fail = |it: Arc<Recorder>| matches!(it.state(), RecordingState::Failing | RecordingState::Offline);
        if !repo.recorder().map_or(true, may_fail) {
            return repo.failure_told.store(false, Ordering::Relaxed);
        }
        let status = self.status(repo);
        let failing =
            status.state == RepoState::Failing || (status.state == RepoState::Offline && status.worktree_of.is_none());
        if !repo.failure_told.swap(failing, Ordering::Relaxed) && failing {
            let problem = status.problem.unwrap_or_else(|| format!("it is {}", status.state.as_str()));
            tracing::warn!(repo.name, problem, "not recording");
            self.events.emit(Event::RecordingFailed { repo: repo.name.clone(), problem });
        }
    }

    pub fn stop_all(&self) {
        let waiting = Mutex::new(self.all());
        let (count, next) = (waiting.lock().len(), || waiting.lock().pop());
        thread::scope(|scope| {
            for _ in 0..count.min(MOST_STOPPING) {
                scope.spawn(|| std::iter::from_fn(next).for_each(|repo| repo.stop("Belay is stopping")));
            }
        });
    }

    /// Hands every recorder the settings that are now in force.
    pub fn apply_settings(&self) {
        for recorder in self.all().iter().filter_map(|repo| repo.recorder().ok()) {
            recorder.set_settings(self.recording_settings());
        }
    }

    fn recording_settings(&self) -> belay_history::Settings {
        let history = &self.settings.config().history;
        belay_history::Settings {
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

    /// Never waits for recording.
    pub fn status(&self, repo: &Repo) -> RepoStatus {
        RepoStatus {
            open_sessions: self.db.open_sessions(repo.id).map_or(0, |open| open.len() as u64),
            worktree_of: repo.worktree_of.and_then(|main| Some(self.by_id(main)?.name.clone())),
            ..repo.recording_status()
        }
    }

    pub fn set_paused(&self, repo: &Repo, paused: bool) -> Result<()> {
        self.db.set_repo_paused(repo.id, paused)?;
        repo.paused.store(paused, Ordering::Relaxed);
        match repo.recorder() {
            Ok(recorder) if paused => recorder.pause(),
            Ok(recorder) => recorder.resume(),
            Err(_) => {}
        }
        self.events.emit(Event::Status);
        Ok(())
    }

    /// Marks a worktree as removed from its repository, or as back.
    pub fn set_archived(&self, repo: &Repo, archived: bool) -> Result<()> {
        if repo.archived.swap(archived, Ordering::Relaxed) != archived {
            self.db.set_repo_archived(repo.id, archived)?;
            self.events.emit(Event::Status);
        }
        Ok(())
    }

    /// Sets what upkeep wants the person to know about a repository.
    pub fn set_warning(&self, repo: &Repo, warning: Option<String>) {
        if std::mem::replace(&mut *repo.warning.lock(), warning.clone()) != warning {
            self.events.emit(Event::Status);
        }
    }

    pub fn set_spares_status(&self, repo: &Repo, status: SparesStatus) {
        if std::mem::replace(&mut *repo.spares.lock(), status.clone()) != status {
            self.events.emit(Event::Status);
        }
    }

    /// After the database went back to its backup: what is being watched is the truth.
    pub fn store_list(&self) -> Result<()> {
        let unchanging = self.leaving.lock();
        self.db.set_watched_repos(&self.all().iter().map(|repo| repo.row()).collect::<Vec<_>>())?;
        drop(unchanging);
        self.db.flush()
    }

    /// A repository and then its worktrees, also those that are no longer watched.
    pub fn ever_with_worktrees(&self, id: i64) -> Result<Vec<Arc<Repo>>> {
        let rows = self.db.repo_and_worktrees(id)?.into_iter();
        Ok(rows.map(|row| self.by_id(row.id).unwrap_or_else(|| Repo::new(row, &self.options.home))).collect())
    }

    /// Takes a repository off the list. Its folder cannot be added again until `clear_away` has returned.
    pub fn remove(&self, repo: &Repo, why: Removal, clear_away: impl FnOnce() -> Result<()>) -> Result<()> {
        if !self.leaving.lock().insert(repo.root.clone()) {
            return Err(admission::being_removed(&repo.root));
        }
        let removed = self.db.mark_repo_removed(repo.id, why).and_then(|()| {
            self.list.write().retain(|other| other.id != repo.id);
            clear_away()
        });
        self.leaving.lock().remove(&repo.root);
        self.events.emit(Event::Status);
        removed
    }
}

fn watch_mode(options: &Options) -> Result<WatchMode> {
    let given = options.environment.iter().rfind(|(name, _)| name == WATCH_VARIABLE).filter(|(_, it)| !it.is_empty());
    let Some((_, name)) = given else { return Ok(WatchMode::default()) };
    name.to_string_lossy().parse().map_err(|error| Error::new(format!("{WATCH_VARIABLE}: {error}")))
}
