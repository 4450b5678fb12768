//! The watched repositories.

mod admission;
mod lookup;
mod repo;

use std::{
    fs, io,
    sync::{Arc, atomic::Ordering},
    thread,
};

use crossbeam_channel::{Receiver, Sender, select};
use parking_lot::{Mutex, RwLock};

pub use admission::{admit, check_name, was_removed};
pub use lookup::{NONE_AVAILABLE, real_path};
pub use repo::{Present, Repo};

use crate::{Engine, Error, Result, actions, api::*, database::Queries, index::Index, sessions};

type Heard = (i64, belay_history::Event);

pub struct Registry {
    list: RwLock<Vec<Arc<Repo>>>,
    /// Held while one is added or removed.
    changing: Mutex<()>,
    /// Recorders only post their events here, so that none waits for the engine.
    relay: (Sender<Heard>, Receiver<Heard>),
}

impl Default for Registry {
    fn default() -> Self {
        Self { list: RwLock::default(), changing: Mutex::default(), relay: crossbeam_channel::unbounded() }
    }
}

fn load(engine: &Engine, id: i64) -> Result<Arc<Repo>> {
    let (name, path, history, worktree_of, paused, archived): (String, String, String, _, bool, bool) =
        engine.db.lock().query_row(
            "SELECT name, path, history, worktree_of, paused, archived FROM repos WHERE id = ?",
            [id],
            |row| row.try_into(),
        )?;
    Ok(Arc::new(Repo {
        id,
        root: path.into(),
        git_dir: engine.home().histories().join(&history),
        index: Index::at(engine.home().indexes().join(&history).with_extension("db")),
        worktree_of,
        paused: paused.into(),
        archived: archived.into(),
        credited: Mutex::default(),
        warning: Mutex::default(),
        failure_told: false.into(),
        recorder: RwLock::new(Err(Error::new(format!("{name} is starting")))),
        name,
    }))
}

pub fn start(engine: &Engine) -> Result<()> {
    let ids = engine.db.lock().column("SELECT id FROM repos WHERE NOT removed ORDER BY id", [])?;
    *engine.repos.list.write() = ids.into_iter().map(|id| load(engine, id)).collect::<Result<_>>()?;
    for repo in engine.all_repos() {
        // The index names sessions by number, and a database from a backup may give those numbers out again.
        if engine.db.notice().is_some() {
            repo.index.discard()?;
        }
        sessions::expire_while_stopped(engine, &repo)?;
        repo.start(engine);
    }
    engine.spawn("relay", |engine| {
        while let Some((id, event)) = select! {
            recv(engine.repos.relay.1) -> heard => heard.ok(),
            recv(engine.stopping) -> _ => None,
        } {
            relay(engine, id, event);
        }
    });
    Ok(())
}

fn relay(engine: &Engine, id: i64, event: belay_history::Event) {
    // A new repository's first events can come before it is listed.
    drop(engine.repos.changing.lock());
    let Some(repo) = engine.repo_by_id(id) else { return };
    if matches!(event, belay_history::Event::Status) {
        let status = repo.status(engine);
        let failing =
            status.state == RepoState::Failing || (status.state == RepoState::Offline && status.worktree_of.is_none());
        if !repo.failure_told.swap(failing, Ordering::Relaxed) && failing && !engine.is_stopping() {
            let problem = status.problem.unwrap_or_else(|| format!("it is {}", status.state.as_str()));
            tracing::warn!(repo.name, problem, "not recording");
            engine.emit(Event::RecordingFailed { repo: repo.name.clone(), problem });
        }
    } else {
        engine.indexer.ring();
        engine.emit(Event::Timeline { repo: repo.name.clone() });
    }
    engine.emit(Event::Status);
}

pub fn stop(engine: &Engine) {
    thread::scope(|scope| {
        for repo in engine.all_repos() {
            scope.spawn(move || repo.stop("Belay is stopping"));
        }
    });
}

pub fn apply_settings(engine: &Engine) {
    for recorder in engine.all_repos().iter().filter_map(|repo| repo.recorder().ok()) {
        recorder.set_settings(repo::recording_settings(engine));
    }
}

pub fn status(engine: &Engine, _: GetStatus) -> Result<Status> {
    Ok(Status {
        url: engine.url(),
        version: env!("CARGO_PKG_VERSION").into(),
        front: engine.options.front,
        home: engine.home().data_dir().display().to_string(),
        repos: engine.all_repos().iter().map(|repo| repo.status(engine)).collect(),
        problems: engine.problems(),
    })
}

impl Engine {
    pub(crate) fn problems(&self) -> Vec<String> {
        [self.settings.problem(), self.db.notice()].into_iter().flatten().chain(crate::upkeep::problems(self)).collect()
    }
}

pub fn get(engine: &Engine, request: GetRepo) -> Result<RepoStatus> {
    Ok(engine.repo(&request.repo)?.status(engine))
}

pub fn add(engine: &Engine, request: AddRepo) -> Result<RepoStatus> {
    let main = crate::upkeep::repository_of(engine, &request.path);
    let repo = admit(engine, &request.path, request.name.as_deref(), main.as_deref())?;
    crate::upkeep::repos_changed(engine);
    Ok(repo.status(engine))
}

pub fn wait_until_read(engine: &Engine, request: WaitUntilRead) -> Result<RepoStatus> {
    let repo = engine.repo(&request.repo)?;
    repo.recorder()?.wait_until_read()?;
    Ok(repo.status(engine))
}

pub fn set_paused(engine: &Engine, SetPaused { repo, paused }: SetPaused) -> Result<Done> {
    for repo in engine.repos_named(repo.as_deref())? {
        engine.db.durably(|db| db.run("UPDATE repos SET paused = ? WHERE id = ?", (paused, repo.id)))?;
        repo.paused.store(paused, Ordering::Relaxed);
        match repo.recorder() {
            Ok(recorder) if paused => recorder.pause(),
            Ok(recorder) => recorder.resume(),
            Err(_) => {}
        }
    }
    engine.emit(Event::Status);
    Ok(Done {})
}

/// Marks a worktree as removed from its repository, or as back.
pub fn set_archived(engine: &Engine, repo: &Repo, archived: bool) -> Result<()> {
    if repo.archived.swap(archived, Ordering::Relaxed) != archived {
        engine.db.lock().run("UPDATE repos SET archived = ? WHERE id = ?", (archived, repo.id))?;
        engine.emit(Event::Status);
    }
    Ok(())
}

/// After the database went back to its backup: what is being watched is the truth, and the indexes may name
/// sessions that the database no longer has.
pub fn reconcile(engine: &Engine) -> Result<()> {
    let _one_at_a_time = engine.repos.changing.lock();
    let repos = engine.all_repos();
    engine.db.durably(|db| {
        db.execute_batch("PRAGMA defer_foreign_keys = ON; UPDATE repos SET removed = 1 WHERE NOT removed")?;
        for repo in &repos {
            let history = repo.git_dir.file_name().unwrap_or_default().to_string_lossy();
            let flags = [&repo.paused, &repo.archived].map(|flag| flag.load(Ordering::Relaxed));
            db.run(
                "REPLACE INTO repos (id, name, path, history, worktree_of, paused, archived) VALUES (?, ?, ?, ?, ?, ?, ?)",
                (repo.id, &repo.name, repo.root.to_string_lossy(), history, repo.worktree_of, flags[0], flags[1]),
            )?;
        }
        Ok(())
    })?;
    for repo in &repos {
        repo.stop("the database is being repaired");
        let discarded = repo.index.discard();
        repo.start(engine);
        discarded?;
    }
    Ok(())
}

/// A repository's worktrees go with it, and come back if it is added again.
pub fn remove(engine: &Engine, request: RemoveRepo) -> Result<Done> {
    let id = match engine.repo(&request.repo) {
        Ok(repo) => repo.id,
        Err(unknown) if request.delete_history => removed_earlier(engine, &request.repo)?.ok_or(unknown)?,
        Err(unknown) => return Err(unknown),
    };
    let _one_at_a_time = engine.repos.changing.lock();
    let ids = engine.db.lock().column("SELECT id FROM repos WHERE ? IN (id, worktree_of) ORDER BY id DESC", [id])?;
    let named = id;
    for id in ids {
        let repo = engine.repo_by_id(id).map_or_else(|| load(engine, id), Ok)?;
        sessions::end_all(engine, &repo)?;
        let mark = "UPDATE repos SET removed = iif(id = ?2, 1, 2) WHERE id = ?1 AND (id = ?2 OR NOT removed)";
        engine.db.durably(|db| db.run(mark, [id, named]))?;
        engine.repos.list.write().retain(|other| other.id != id);
        actions::forget_repo(engine, &repo);
        repo.stop("it was removed");
        repo.index.discard()?;
        if request.delete_history {
            delete_history(engine, &repo)?;
        }
        tracing::info!(repo.name, request.delete_history, "removed");
    }
    engine.emit(Event::Status);
    engine.db.leave_no_trace().map(|()| Done {})
}

fn removed_earlier(engine: &Engine, given: &str) -> Result<Option<i64>> {
    let path = engine.as_path(given).map(|path| real_path(&path).display().to_string());
    engine.db.lock().value("SELECT max(id) FROM repos WHERE removed AND (name = ? OR path = ?)", (given, path))
}

fn delete_history(engine: &Engine, repo: &Repo) -> Result<()> {
    engine.db.durably(|db| {
        ["commands", "sessions", "served"]
            .iter()
            .try_for_each(|table| db.run(&format!("DELETE FROM {table} WHERE repo = ?"), [repo.id]).map(drop))
    })?;
    match fs::remove_dir_all(&repo.git_dir) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(Error::file("delete", &repo.git_dir)(error)),
        _ => Ok(()),
    }
}
