//! Which folders may be watched, and under what name.

use std::{
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use sha2::{Digest, Sha256};

use super::{Repo, real_path};
use crate::{Engine, Error, Result, api::Event, database::Queries};

const LONGEST_NAME: usize = 100;

/// A repository's or a client's name goes into prompts, trailers and command lines.
pub fn check_name(name: &str) -> Result<()> {
    let fault = if name.is_empty() || name.trim() != name {
        "is empty, or starts or ends with a space"
    } else if name.chars().count() > LONGEST_NAME {
        "is longer than 100 characters"
    } else if name.contains(is_unfit) {
        "contains a slash or a control character"
    } else {
        return Ok(());
    };
    Err(Error::new(format!("the name {:?} {fault}", crate::text::clip(name, 120))).next("Choose another name."))
}

fn is_unfit(c: char) -> bool {
    c.is_control() || c == '/' || c == '\\'
}

/// Starts recording a folder. One that was watched before goes on with its history and its sessions.
pub fn admit(engine: &Engine, path: &Path, name: Option<&str>, worktree_of: Option<&Repo>) -> Result<Arc<Repo>> {
    let root = watchable(engine, path)?;
    let text = root.to_str().ok_or_else(|| {
        Error::new(format!("the path {} is not valid Unicode", root.display())).next("Rename the folder.")
    })?;
    let _one_at_a_time = engine.repos.changing.lock();
    let watched = engine.all_repos();
    if let Some(repo) = watched.iter().find(|repo| repo.root == root) {
        return Err(
            Error::new(format!("{text} is already watched, as {}", repo.name)).next("`belay status` shows its state.")
        );
    }
    let is_free = |name: &str| watched.iter().all(|repo| repo.name.to_lowercase() != name.to_lowercase());
    let name = match name {
        Some(name) if is_free(name) => check_name(name).map(|()| name.to_owned())?,
        Some(name) => {
            return Err(Error::new(format!("another repository is already named {name}")).next("Choose another name."));
        }
        None => free_name(&root, is_free),
    };
    // Named after the path alone, so that a history is found again even if the database is lost.
    let readable: String =
        folder_name(&root).chars().filter(|c| c.is_ascii_alphanumeric() || *c == '-').take(24).collect();
    let history = format!("{readable}-{}.git", hex::encode(&Sha256::digest(text)[..6]));
    let id: Option<i64> = engine.db.durably(|db| {
        db.value(
            "INSERT INTO repos (name, path, history, worktree_of) VALUES (?1, ?2, ?3, ?4)
             ON CONFLICT (path) DO UPDATE SET name = ?1, worktree_of = ?4, paused = 0, archived = 0, removed = 0
             RETURNING id",
            (&name, text, history.trim_start_matches('-'), worktree_of.map(Repo::family)),
        )
    })?;
    let repo = super::load(engine, id.unwrap_or_default())?;
    repo.start(engine);
    engine.repos.list.write().push(repo.clone());
    engine.emit(Event::Status);
    tracing::info!(name, "added");
    engine.db.back_up()?;
    Ok(repo)
}

/// Whether the person removed this folder, and has not added it since.
pub fn was_removed(engine: &Engine, root: &Path) -> Result<bool> {
    let removed = engine.db.lock().value("SELECT removed = 1 FROM repos WHERE path = ?", [root.to_string_lossy()])?;
    Ok(removed.unwrap_or(false))
}

fn watchable(engine: &Engine, path: &Path) -> Result<PathBuf> {
    let refuse = |why: &str, step: &str| Err(Error::new(format!("{} {why}", path.display())).next(step));
    if !path.is_absolute() {
        return refuse("is not a full path", "Give the folder's full path.");
    }
    let root = match dunce::canonicalize(path) {
        Ok(root) => root,
        Err(error) if error.kind() == io::ErrorKind::NotFound => return refuse("does not exist", "Check the path."),
        Err(error) => return Err(Error::file("open", path)(error)),
    };
    let homes = [engine.home().data_dir(), engine.home().config_dir()].map(real_path);
    let narrower = "Add a project's own folder, or name a folder of projects in `project_roots`.";
    if !root.is_dir() {
        refuse("is not a folder", "Add the folder that holds it.")
    } else if root.parent().is_none() {
        refuse("is the root of a drive", narrower)
    } else if real_path(&engine.options.machine.user_home).starts_with(&root) {
        refuse("is your home folder, or holds it", narrower)
    } else if homes.iter().any(|home| home.starts_with(&root) || root.starts_with(home)) {
        refuse("overlaps Belay's own home, so history would record itself", narrower)
    } else if root.components().any(|part| part.as_os_str().eq_ignore_ascii_case(".git")) {
        refuse("is inside a .git folder", "Add the project's folder.")
    } else {
        root.read_dir().map_err(Error::file("read", path)).map(|_| root)
    }
}

fn folder_name(root: &Path) -> String {
    let name = root.file_name().unwrap_or_default().to_string_lossy().replace(is_unfit, " ");
    let name: String = name.trim().chars().take(LONGEST_NAME - 10).collect();
    if name.is_empty() { "project".into() } else { name }
}

fn free_name(root: &Path, is_free: impl Fn(&str) -> bool) -> String {
    let folder = folder_name(root);
    let numbered = (2..).map(|number| format!("{folder}-{number}"));
    std::iter::once(folder.clone()).chain(numbered).find(|name| is_free(name)).unwrap_or_default()
}
