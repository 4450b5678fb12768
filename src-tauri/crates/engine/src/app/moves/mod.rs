//! History follows a folder that is moved.
//!
//! Belay follows by itself only when it is certain: the old path is empty, and the new one is the very same folder. A
//! copy, a fresh clone or a move to another disk can only look alike, and is the person's to relink.

mod looks;
mod notices;

use std::{collections::HashMap, path::Path, sync::Arc};

use belay_history::Note;
use belay_spares::Item;
pub use looks::Looks;
pub use notices::update_notices;
use parking_lot::Mutex;

use super::{Engine, repos};
use crate::{
    Error, Result,
    api::{FolderMove, Relink, Relinked, RemoveRepo},
    repos::{Repo, real_path},
};

#[derive(Default)]
pub struct Moves {
    /// Held while a repository changes its folder. Only another move waits for it.
    moving: Mutex<()>,
    /// Held while `notices` are worked out: whether the second repository of each pair looks like the first.
    compared: Mutex<HashMap<(i64, i64), bool>>,
    notices: Mutex<Vec<FolderMove>>,
}

impl Moves {
    pub fn notices(&self) -> Vec<FolderMove> {
        self.notices.lock().clone()
    }
}

/// If this unwatched folder is a repository's own, has the repository follow it. Gives it, unless it was removed.
pub fn follow_to(engine: &Engine, folder: &Path, name: Option<&str>) -> Result<Option<Arc<Repo>>> {
    let is_unwatched = |root: &Path| root.is_absolute() && engine.repos.at(root).is_none();
    let Some(root) = is_unwatched(folder).then(|| real_path(folder)).filter(|root| is_unwatched(root)) else {
        return Ok(None);
    };
    if engine.repos.moved_to(&root)?.is_none() || engine.threads.is_stopping() {
        return Ok(None);
    }
    let alone = engine.moves.moving.lock();
    // Unless a hook, or the search, came first.
    if let Some(row) = engine.repos.moved_to(&root)?.filter(|_| is_unwatched(&root)) {
        carry(engine, row.id, &engine.repos.watchable(&root)?, name)?;
        engine.db.note_move(row.id, &row.path, engine.clock.now())?;
        tracing::info!(row.name, "followed a moved folder");
    }
    drop(alone);
    update_notices(engine);
    Ok(engine.repos.at(&root))
}

/// The same for a path anywhere inside such a folder.
pub fn follow_to_around(engine: &Engine, path: &Path) -> Option<Arc<Repo>> {
    path.ancestors().find_map(|folder| {
        let followed = follow_to(engine, folder, None);
        followed.inspect_err(|error| tracing::warn!(%error, "could not follow a moved folder")).ok()?
    })
}

pub fn relink(engine: &Engine, request: Relink) -> Result<Relinked> {
    let root = engine.repos.watchable(&repos::expanded_path(engine, &request.path))?;
    let earlier = engine.repos.named(&request.repo)?;
    let mut notes = Vec::new();
    if earlier.root != root {
        if let Some(other) = engine.repos.at(&root)
            && !notices::resembles(&other, &earlier)?
        {
            let unlike = format!(
                "{} is watched as {}, and its files are not those of {}",
                root.display(),
                other.name,
                earlier.name
            );
            return Err(
                Error::new(unlike).next(format!("Check the path. If it is right, remove {} first.", other.name))
            );
        }
        notes.extend(take_over(engine, earlier.id, &root, None)?);
        if earlier.root.is_dir() && real_path(&earlier.root) != root {
            notes.push(format!(
                "{} is still there, and is no longer recorded as {}.",
                earlier.root.display(),
                earlier.name
            ));
        }
    }
    let repo = engine.repos.named(&earlier.name)?;
    // If this fails, the status says why.
    repo.recorder().and_then(|recorder| Ok(recorder.wait_until_read()?)).ok();
    update_notices(engine);
    Ok(Relinked { repo: engine.repos.status(&repo), notes })
}

/// Gives a repository a folder that may be being recorded as another. Says what became of that one.
pub fn take_over(engine: &Engine, id: i64, root: &Path, name: Option<&str>) -> Result<Option<String>> {
    let _alone = engine.moves.moving.lock();
    let other = engine.repos.at(root);
    let is_blank = other.as_ref().is_some_and(|other| holds_nothing_of_its_own(engine, other).unwrap_or(false));
    other.iter().try_for_each(|other| engine.sessions.end_all(other))?;
    carry(engine, id, root, name)?;
    let Some(other) = other.and_then(|other| engine.repos.by_id(other.id)) else { return Ok(None) };
    // Stopping it stored what was pending.
    if is_blank && snapshots_in(&other)? <= 1 {
        return repos::remove(engine, RemoveRepo { repo: other.name.clone(), delete_history: true }).map(|()| None);
    }
    Ok(Some(format!("What was recorded in that folder meanwhile stays readable, as {}.", other.name)))
}

/// Whether all that Belay has of it is one snapshot of the folder as it is.
fn holds_nothing_of_its_own(engine: &Engine, repo: &Repo) -> Result<bool> {
    let recorder = repo.recorder()?;
    recorder.wait_until_read()?;
    recorder.snapshot(Note::default())?;
    Ok(snapshots_in(repo)? == 1
        && engine.db.count_sessions_from(repo.id, 0)? == 0
        && engine.losses.matching(repo, |_| true)?.is_empty()
        && repo.store()?.purged(&[])?.is_empty())
}

fn snapshots_in(repo: &Repo) -> Result<usize> {
    Ok(repo.store()?.ids_since(None)?.ids.len())
}

/// Carries a move to the rooms that it concerns. Hold `moving`.
fn carry(engine: &Engine, id: i64, root: &Path, name: Option<&str>) -> Result<()> {
    let earlier = [engine.repos.by_id(id), engine.repos.at(root)];
    let changed = engine.repos.move_to(id, root, name)?;
    // A preview or a grant was about the folder as it was.
    earlier.iter().flatten().for_each(|repo| engine.requests.forget_repo(repo));
    changed.iter().for_each(|repo| engine.losses.reopen(repo));
    engine.chores.repos_changed();
    if let Some(repo) = engine.repos.by_id(id) {
        // The repository's status shows a failure.
        dismiss_loss_of_folder(engine, &repo).ok();
    }
    engine.db.back_up()
}

/// A folder that went far away was taken for destroyed. What the new one really lacks stays a loss.
fn dismiss_loss_of_folder(engine: &Engine, repo: &Repo) -> Result<()> {
    let is_of_folder = |item: &Item| matches!(item, Item::Folder { .. } | Item::Repository { .. });
    if !repo.root.is_dir() || engine.losses.matching(repo, |loss| loss.items.iter().any(is_of_folder))?.is_empty() {
        return Ok(());
    }
    repo.recorder()?.wait_until_read()?;
    engine.losses.refresh(repo)?;
    let has_git = repo.root.join(".git").exists();
    let is_back = |item: &Item| matches!(item, Item::Folder { .. }) || (has_git && is_of_folder(item));
    let mistaken = engine.losses.matching(repo, |loss| loss.items.iter().all(is_back))?;
    engine.losses.dismiss(repo, &mistaken.into_iter().map(|loss| loss.id).collect::<Vec<_>>())
}
