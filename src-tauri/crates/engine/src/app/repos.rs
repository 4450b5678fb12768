//! Adding, pausing and removing repositories, which concerns most rooms.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use super::{Engine, backup, moves, settings, upkeep};
use crate::{Error, Result, api::*, db::Removal, home, repos::Repo};

pub fn status(engine: &Engine) -> Status {
    Status {
        url: engine.url(),
        version: env!("CARGO_PKG_VERSION").into(),
        front: engine.options.front,
        home: engine.home().data_dir().display().to_string(),
        repos: engine.repos.all().iter().map(|repo| engine.repos.status(repo)).collect(),
        problems: engine.problems(),
        spares_notice: engine.losses.disclosure(),
        spares_are_new: engine.losses.is_first_start(),
        backup: backup::status(engine),
        moves: engine.moves.notices(),
    }
}

/// A path that no repository holds may lie in one that was moved.
pub fn get(engine: &Engine, given: &str) -> Result<RepoStatus> {
    let named = engine.repos.named(given);
    let repo = named.or_else(|unknown| moves::follow_to_around(engine, &expanded(engine, given)).ok_or(unknown))?;
    Ok(engine.repos.status(&repo))
}

pub fn add(engine: &Engine, request: AddRepo) -> Result<RepoStatus> {
    let (path, name) = (expanded_path(engine, &request.path), request.name.as_deref());
    let repo = match moves::follow_to(engine, &path, name)? {
        Some(moved) => moved,
        None => engine.repos.admit(&path, name, upkeep::repository_of(engine, &path).as_deref())?,
    };
    engine.chores.repos_changed();
    Ok(engine.repos.status(&repo))
}

pub fn add_project_root(engine: &Engine, AddProjectRoot { path }: AddProjectRoot, caller: Caller) -> Result<()> {
    let folder = expanded(engine, &path);
    if !folder.is_absolute() {
        return Err(Error::new(format!("{path} is not a full path")).next("Give the folder's full path."));
    } else if !folder.is_dir() {
        let fault = if folder.exists() { "is not a folder" } else { "does not exist" };
        return Err(Error::new(format!("{} {fault}", folder.display())).next("Check the path."));
    }
    let add = |config: &mut Config| {
        let roots = &mut config.projects.project_roots;
        if roots.iter().all(|root| expanded(engine, root) != folder) {
            roots.push(path);
        }
    };
    settings::edit(engine, caller, add).map(drop)
}

pub fn expanded_path(engine: &Engine, path: &Path) -> PathBuf {
    path.to_str().map_or(path.into(), |typed| expanded(engine, typed))
}

pub fn expanded(engine: &Engine, typed: &str) -> PathBuf {
    home::expand(typed, Some(&engine.options.machine.user_home))
}

pub fn wait_until_read(engine: &Engine, request: WaitUntilRead) -> Result<RepoStatus> {
    let repo = engine.repos.named(&request.repo)?;
    repo.recorder()?.wait_until_read()?;
    // If this fails, the status says why.
    engine.losses.refresh(&repo).ok();
    moves::update_notices(engine);
    Ok(engine.repos.status(&repo))
}

pub fn set_paused(engine: &Engine, SetPaused { repo, paused }: SetPaused) -> Result<()> {
    engine.repos.named_or_all(repo.as_deref())?.iter().try_for_each(|repo| engine.repos.set_paused(repo, paused))
}

pub fn worktree_histories(engine: &Engine, request: GetWorktreeHistories) -> Result<WorktreeHistories> {
    let id = match engine.repos.named(&request.repo) {
        Ok(repo) => repo.id,
        Err(unknown) => engine.repos.removed_earlier(&request.repo)?.ok_or(unknown)?,
    };
    let family = engine.repos.ever_with_worktrees(id)?;
    let with_history = family.iter().filter(|repo| repo.id != id && repo.git_dir.exists());
    Ok(WorktreeHistories { worktrees: with_history.map(|repo| repo.name.clone()).collect() })
}

/// A repository's worktrees go with it, and come back if it is added again.
pub fn remove(engine: &Engine, request: RemoveRepo) -> Result<()> {
    let id = match engine.repos.named(&request.repo) {
        Ok(repo) => repo.id,
        Err(unknown) if request.delete_history => engine.repos.removed_earlier(&request.repo)?.ok_or(unknown)?,
        Err(unknown) => return Err(unknown),
    };
    // The repository goes first: while it is watched, its worktrees would be found again.
    for repo in engine.repos.ever_with_worktrees(id)? {
        engine.sessions.end_all(&repo)?;
        let why = if repo.id == id { Removal::ByThePerson } else { Removal::WithItsRepository };
        engine.repos.remove(&repo, why, || clear_away(engine, &repo, request.delete_history))?;
        tracing::info!(repo.name, request.delete_history, "removed");
    }
    if request.delete_history {
        backup::note_erasure(engine)?;
    }
    engine.chores.repos_changed();
    engine.db.leave_no_trace()
}

fn clear_away(engine: &Engine, repo: &Repo, delete_history: bool) -> Result<()> {
    engine.requests.forget_repo(repo);
    repo.stop("it was removed");
    engine.reads.indexes.of(repo).discard()?;
    engine.reads.commit_indexes.discard(&engine.reads.indexes, repo)?;
    engine.losses.forget(repo, delete_history)?;
    if !delete_history {
        return Ok(());
    }
    engine.db.delete_memory_of_repo(repo.id)?;
    engine.requests.erase_words_of_repo(repo)?;
    engine.db.note_history_deleted(&repo.git_dir.file_name().unwrap_or_default().to_string_lossy())?;
    match fs::remove_dir_all(&repo.git_dir) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(Error::file("delete", &repo.git_dir)(error)),
        _ => Ok(()),
    }
}
