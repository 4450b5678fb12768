//! Which repository, and which paths in it, the words of a command line mean.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use belay_engine::api::{GetRepo, RepoStatus};

use crate::args::OneOrAll;
use crate::terminal::Terminal;

pub struct RepoAndPaths {
    pub repo: String,
    /// From the repository's root; none means all of it.
    pub paths: Vec<String>,
}

impl RepoAndPaths {
    /// The one path to narrow a listing to, where `flag` overrides.
    pub fn path_or(&self, flag: Option<String>) -> Option<String> {
        flag.or_else(|| self.paths.first().cloned())
    }
}

impl Terminal {
    /// Either a repository and then paths from its root, or only paths from the current folder.
    /// A repository's name wins over a folder of that name, which `./name` still reaches.
    pub fn scope(&self, words: &[String]) -> Result<RepoAndPaths> {
        let first = words.first().map_or(".", String::as_str);
        let named = self.repos()?.into_iter().find(|repo| repo.name == first);
        let is_name = named.is_some();
        let repo = named.map_or_else(|| self.holder_of(first), Ok).with_context(|| match words.first() {
            Some(word) => format!("{word} is neither a repository's name nor a path in one"),
            None => "name a repository, since the current folder is in none".into(),
        })?;
        let root = Path::new(&repo.path);
        let (base, paths) = match words {
            [_, rest @ ..] if is_name || (!rest.is_empty() && resolve(first)? == root) => (root, rest),
            _ => (Path::new(""), words),
        };
        let mut inside = Vec::new();
        for word in paths {
            let full = resolve(base.join(word))?;
            let path = full.strip_prefix(root).ok().with_context(|| format!("{word} is outside {}", repo.path))?;
            inside.push(path.iter().map(|name| name.to_string_lossy()).collect::<Vec<_>>().join("/"));
        }
        if inside.iter().any(String::is_empty) {
            inside.clear();
        }
        Ok(RepoAndPaths { repo: repo.name, paths: inside })
    }

    /// For commands whose other words are not paths: the first is REPO if it can be one.
    pub fn scope_and_rest<'a>(&self, words: &'a [String]) -> Result<(RepoAndPaths, &'a [String])> {
        let Some((first, rest)) = words.split_first() else { return Ok((self.scope(&[])?, words)) };
        let is_path = first.contains(['.', '/', '\\']) && Path::new(first).exists();
        if !is_path
            && self.repos()?.iter().all(|repo| repo.name != *first)
            && let Ok(here) = self.scope(&[])
        {
            return Ok((here, words));
        }
        Ok((self.scope(&words[..1])?, rest))
    }

    /// The name of a repository that must be meant exactly: an unknown word is not taken for a path in the current one.
    pub fn repo_name(&self, word: &str) -> Result<String> {
        let is_name = self.repos()?.iter().any(|repo| repo.name == word);
        if !is_name && (word.contains(['/', '\\']) || word.starts_with('.')) {
            return Ok(self.holder_of(word)?.name);
        }
        Ok(word.to_owned())
    }

    pub fn repo_name_if_given(&self, word: Option<String>) -> Result<Option<String>> {
        word.map(|word| self.repo_name(&word)).transpose()
    }

    /// `None` is all of them.
    pub fn one_or_all(&self, choice: OneOrAll) -> Result<Option<String>> {
        if choice.repo.is_none() && !choice.all {
            return Ok(self.holder_of(".").ok().map(|repo| repo.name));
        }
        self.repo_name_if_given(choice.repo)
    }

    fn holder_of(&self, path: &str) -> Result<RepoStatus> {
        self.call(GetRepo { repo: resolve(path)?.to_string_lossy().into_owned() })
    }
}

/// The real, full path, also of something that is gone. A link to a file is not followed: history holds the link.
fn resolve(path: impl AsRef<Path>) -> Result<PathBuf> {
    let path = absolute(path)?;
    let folder = path.ancestors().find(|ancestor| ancestor.is_dir()).unwrap_or(&path);
    let mut real = dunce::canonicalize(folder).unwrap_or_else(|_| folder.into());
    for part in path.strip_prefix(folder)?.components() {
        match part {
            Component::ParentDir => drop(real.pop()),
            part => real.push(part),
        }
    }
    Ok(real)
}

/// The engine has another current folder than ours.
pub fn absolute(path: impl AsRef<Path>) -> Result<PathBuf> {
    let path = path.as_ref();
    std::path::absolute(path).with_context(|| format!("could not find {path:?}"))
}
