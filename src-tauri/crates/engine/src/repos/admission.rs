//! Which folders may be watched, and under what name.

use std::{
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use sha2::{Digest, Sha256};

use super::{Repo, Repos, real_path};
use crate::{Error, Options, Result, api::Event};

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

impl Repos {
    /// Starts recording a folder. One that was watched before goes on with its history and its sessions.
    pub fn admit(&self, path: &Path, name: Option<&str>, worktree_of: Option<&Repo>) -> Result<Arc<Repo>> {
        let root = watchable(&self.options, path)?;
        let text = root.to_str().ok_or_else(|| {
            Error::new(format!("the path {} is not valid Unicode", root.display())).next("Rename the folder.")
        })?;
        let leaving = self.leaving.lock();
        if leaving.contains(&root) {
            return Err(being_removed(&root));
        }
        let watched = self.all();
        if let Some(repo) = watched.iter().find(|repo| repo.root == root) {
            return Err(Error::new(format!("{text} is already watched, as {}", repo.name))
                .next("`belay status` shows its state."));
        }
        let is_free = |name: &str| watched.iter().all(|repo| repo.name.to_lowercase() != name.to_lowercase());
        let name = match name {
            Some(name) if is_free(name) => check_name(name).map(|()| name.to_owned())?,
            Some(name) => {
                return Err(
                    Error::new(format!("another repository is already named {name}")).next("Choose another name.")
                );
            }
            None => free_name(&root, is_free),
        };
        // Named after the path alone, so that a history is found again even if the database is lost.
        let readable: String =
            folder_name(&root).chars().filter(|c| c.is_ascii_alphanumeric() || *c == '-').take(24).collect();
        let history = format!("{readable}-{}.git", hex::encode(&Sha256::digest(text)[..6]));
        let row = self.db.add_repo(&name, text, history.trim_start_matches('-'), worktree_of.map(Repo::family))?;
        let repo = Repo::new(row, &self.options.home);
        // Starting returns at once. Nobody sees the repository before it has a recorder, so its first reports may have
        // found no listener: one more follows.
        self.start(&repo);
        self.list.write().push(repo.clone());
        drop(leaving);
        let _ = self.reports.0.send((repo.id, belay_history::Event::Status));
        self.timeline_changed(&repo);
        self.events.emit(Event::Status);
        tracing::info!(name, "added");
        self.db.flush()?;
        self.db.back_up()?;
        Ok(repo)
    }

    /// Whether this folder is not watched, and the person has not removed it either.
    pub fn is_new(&self, root: &Path) -> Result<bool> {
        Ok(self.all().iter().all(|repo| repo.root != root)
            && !self.db.was_removed_by_the_person(&root.to_string_lossy())?)
    }
}

pub(super) fn being_removed(root: &Path) -> Error {
    Error::new(format!("{} is being removed", root.display())).next("Try again in a moment.")
}

fn watchable(options: &Options, path: &Path) -> Result<PathBuf> {
    let refuse = |why: &str, step: &str| Err(Error::new(format!("{} {why}", path.display())).next(step));
    if !path.is_absolute() {
        return refuse("is not a full path", "Give the folder's full path.");
    }
    let root = match dunce::canonicalize(path) {
        Ok(root) => root,
        Err(error) if error.kind() == io::ErrorKind::NotFound => return refuse("does not exist", "Check the path."),
        Err(error) => return Err(Error::file("open", path)(error)),
    };
    let homes = [options.home.data_dir(), options.home.config_dir()].map(real_path);
    let narrower = "Add a project's own folder. A folder of projects belongs in `project_roots`.";
    if !root.is_dir() {
        refuse("is not a folder", "Add the folder that holds it.")
    } else if root.parent().is_none() {
        refuse("is the root of a drive", narrower)
    } else if real_path(&options.machine.user_home).starts_with(&root) {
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
