//! Which folders may be watched, and under what name.

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
};

use sha2::{Digest, Sha256};

use super::{Repo, Repos, real_path};
use crate::{Error, Options, Result, home::make_private_dir};

const LONGEST_NAME: usize = 100;
/// In a history: the path of its folder, if the history was named after another.
const LABEL: &str = "belay/folder";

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
        let root = self.watchable(path)?;
        let text = path_text(&root)?;
        let leaving = self.leaving.lock();
        if leaving.contains(&root) {
            return Err(being_removed(&root));
        } else if let Some(repo) = self.at(&root) {
            return Err(Error::new(format!("{text} is already watched, as {}", repo.name))
                .next("`belay status` shows its state."));
        }
        let name = match name {
            Some(name) => self.check_name_is_free(name, |_| false).map(|()| name.to_owned())?,
            None => self.free_name(&folder_name(&root)),
        };
        let row = self.db.add_repo(&name, text, &self.history_for(text)?, worktree_of.map(Repo::family))?;
        // Starting returns at once.
        let repo = self.load_anew(row);
        drop(leaving);
        tracing::info!(name, "added");
        self.db.flush()?;
        self.db.back_up()?;
        Ok(repo)
    }

    /// The folder's real path, if it may be watched.
    pub fn watchable(&self, path: &Path) -> Result<PathBuf> {
        watchable(&self.options, path)
    }

    /// This name, or with the first number that makes it one which no watched repository has.
    pub fn free_name(&self, wanted: &str) -> String {
        let wanted: String = wanted.chars().take(LONGEST_NAME - 10).collect();
        let is_free = |name: &String| self.check_name_is_free(name, |_| false).is_ok();
        let wanted = if check_name(wanted.trim()).is_ok() { wanted.trim() } else { "project" };
        numbered(wanted).find(is_free).unwrap_or_default()
    }

    pub(super) fn check_name_is_free(&self, name: &str, gives_way: impl Fn(&Repo) -> bool) -> Result<()> {
        if self.all().iter().any(|repo| !gives_way(repo) && repo.name.to_lowercase() == name.to_lowercase()) {
            return Err(Error::new(format!("another repository is already named {name}")).next("Choose another name."));
        }
        check_name(name)
    }

    /// The name of the history for a folder that the database does not know. It follows from the path and the
    /// histories' labels, so that a history is found again even if the database is lost.
    fn history_for(&self, path: &str) -> Result<String> {
        let (known, histories) = (self.db.known_repos()?, self.options.home.histories());
        let is_unused = |name: &String| known.iter().all(|known| known.row.history != *name);
        let label = |name: &String| fs::read_to_string(histories.join(name).join(LABEL)).ok();
        let stored = fs::read_dir(&histories).into_iter().flatten().flatten();
        let labelled = stored.filter_map(|entry| entry.file_name().into_string().ok()).filter(is_unused);
        let labelled = labelled.filter(|name| label(name).as_deref() == Some(path));
        let fresh = history_names(path).filter(|name| is_unused(name) && label(name).is_none());
        Ok(labelled.chain(fresh).next().unwrap_or_default())
    }

    /// A name for a history of this folder that nothing has or has had.
    pub fn unused_history_name(&self, path: &str) -> Result<String> {
        let (known, histories) = (self.db.known_repos()?, self.options.home.histories());
        let is_unused = |name: &String| known.iter().all(|known| known.row.history != *name);
        Ok(history_names(path).find(|name| is_unused(name) && !histories.join(name).exists()).unwrap_or_default())
    }

    /// Writes the folder's path into a history whose name does not tell it.
    pub(super) fn label_history(&self, repo: &Repo) -> Result<()> {
        let (path, label) = (repo.root.to_string_lossy(), repo.git_dir.join(LABEL));
        let is_told = history_names(&path).next().is_some_and(|name| repo.git_dir.ends_with(name));
        if is_told && !label.exists() {
            return Ok(());
        }
        make_private_dir(label.parent().unwrap_or(&label))
            .and_then(|()| belay_system::replace(&label, path.as_bytes()))
            .map_err(Error::file("write", &label))
    }

    /// Whether this folder is not watched, and the person has not removed it either.
    pub fn is_new(&self, root: &Path) -> Result<bool> {
        Ok(self.at(root).is_none() && !self.db.was_removed_by_the_person(&root.to_string_lossy())?)
    }
}

pub(super) fn being_removed(root: &Path) -> Error {
    Error::new(format!("{} is being removed or moved", root.display())).next("Try again in a moment.")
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

fn numbered(name: &str) -> impl Iterator<Item = String> + use<> {
    let name = name.to_owned();
    (1..).map(move |number| if number == 1 { name.clone() } else { format!("{name}-{number}") })
}

/// The names that a history of this folder may get, the usual one first.
fn history_names(path: &str) -> impl Iterator<Item = String> + use<> {
    let readable: String =
        folder_name(Path::new(path)).chars().filter(|c| c.is_ascii_alphanumeric() || *c == '-').take(24).collect();
    let stem = format!("{readable}-{}", hex::encode(&Sha256::digest(path)[..6]));
    numbered(stem.trim_start_matches('-')).map(|stem| stem + ".git")
}

pub(super) fn path_text(root: &Path) -> Result<&str> {
    let not_unicode = || Error::new(format!("the path {} is not valid Unicode", root.display()));
    root.to_str().ok_or_else(|| not_unicode().next("Rename the folder."))
}
