//! From what a caller typed to a repository.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{Repo, Repos};
use crate::{Error, Result, db::Client, home, text::clip};

pub const NONE_AVAILABLE: &str =
    "No repository is available. The person can add one in Belay's window, or with `belay add PATH`.";

impl Repos {
    pub fn all(&self) -> Vec<Arc<Repo>> {
        self.list.read().clone()
    }

    pub fn by_id(&self, id: i64) -> Option<Arc<Repo>> {
        self.list.read().iter().find(|repo| repo.id == id).cloned()
    }

    /// The repository whose own folder this is.
    pub fn at(&self, root: &Path) -> Option<Arc<Repo>> {
        self.list.read().iter().find(|repo| repo.root == root).cloned()
    }

    /// A repository and its worktrees, which share their memory.
    pub fn family_of(&self, repo: &Repo) -> Vec<Arc<Repo>> {
        self.list.read().iter().filter(|other| other.family() == repo.family()).cloned().collect()
    }

    /// The innermost watched folder that holds this path.
    pub fn holding(&self, path: &Path) -> Option<Arc<Repo>> {
        let path = real_path(path);
        let holding = self.all().into_iter().filter(|repo| path.starts_with(&repo.root));
        holding.max_by_key(|repo| repo.root.as_os_str().len())
    }

    /// For the owner: by name, by path, or by a path inside it.
    pub fn named(&self, given: &str) -> Result<Arc<Repo>> {
        let all = self.all();
        with_name(&all, given).or_else(|| self.holding(&self.as_path(given)?)).ok_or_else(|| unknown(&all, given))
    }

    /// One repository, or all of them.
    pub fn named_or_all(&self, given: Option<&str>) -> Result<Vec<Arc<Repo>>> {
        given.map_or_else(|| Ok(self.all()), |given| Ok(vec![self.named(given)?]))
    }

    /// For a client: by name or path. One that it may not use is as unknown as one that is not watched.
    pub fn named_by(&self, client: &Client, given: &str) -> Result<Arc<Repo>> {
        let mut allowed = self.all();
        allowed.retain(|repo| repo.is_open_to(client));
        if let Some(repo) = with_name(&allowed, given) {
            return Ok(repo);
        }
        let path = self.as_path(given).map(|path| real_path(&path));
        match path.as_ref().and_then(|path| self.holding(path)).filter(|repo| repo.is_open_to(client)) {
            Some(repo) if path.as_ref() == Some(&repo.root) => Ok(repo),
            // Taking it for the repository would make each `path` mean another file than the assistant thinks.
            Some(repo) => Err(Error::new(format!("{given} is a folder inside the repository {}", repo.name))
                .next(format!("Use repo \"{}\", with paths relative to {}.", repo.name, repo.root.display()))),
            None => Err(unknown(&allowed, given)),
        }
    }

    /// The newest repository that had this name or path, and was removed.
    pub fn removed_earlier(&self, given: &str) -> Result<Option<i64>> {
        let path = self.as_path(given).map(|path| real_path(&path).display().to_string());
        self.db.removed_repo(given, path.as_deref())
    }

    fn as_path(&self, given: &str) -> Option<PathBuf> {
        Some(home::expand(given, Some(&self.options.machine.user_home))).filter(|path| path.is_absolute())
    }
}

/// A path with its links resolved, as far as it exists.
pub fn real_path(path: &Path) -> PathBuf {
    let resolved = |existing: &Path| {
        let rest = path.strip_prefix(existing).ok()?;
        Some(dunce::canonicalize(existing).ok()?.components().chain(rest.components()).collect())
    };
    path.ancestors().find_map(resolved).unwrap_or_else(|| path.into())
}

fn with_name(repos: &[Arc<Repo>], name: &str) -> Option<Arc<Repo>> {
    repos.iter().find(|repo| repo.name.to_lowercase() == name.to_lowercase()).cloned()
}

fn unknown(known: &[Arc<Repo>], given: &str) -> Error {
    let names: Vec<_> = known.iter().map(|repo| repo.name.as_str()).collect();
    Error::new(format!("unknown repository \"{}\"", clip(given, 300))).next(match names.as_slice() {
        [] => NONE_AVAILABLE.into(),
        names => format!("The known repositories are: {}.", names.join(", ")),
    })
}
