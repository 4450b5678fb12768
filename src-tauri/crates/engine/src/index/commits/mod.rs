//! The index of a project's own commits. Worktrees share one.
//!
//! It is a file apart from the history's index, so that building it holds up no hook, and thinning does not discard it.

mod contents;
mod lookup;
mod reading;

use std::{
    collections::HashMap,
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use belay_gate::Stop;
use belay_git::Git;
pub use lookup::{Commit, LineMark};
use parking_lot::{MappedMutexGuard, Mutex};
use rusqlite::Connection;

use super::{
    Indexes,
    files::{delete_files, opened},
};
use crate::{
    Error, Result,
    db::Queries,
    repos::{Repo, Repos},
    threads::Bell,
};

const SCHEMA: &str = concat!(include_str!("schema.sql"), include_str!("../words.sql"));

/// The indexes of all projects' commits.
pub struct CommitIndexes {
    git: Git,
    repos: Arc<Repos>,
    files: Mutex<HashMap<PathBuf, Arc<CommitFile>>>,
    /// Rings when one of them is due to be read on in the background.
    pub bell: Bell,
    /// Ends git when the engine stops.
    pub stop: Stop,
}

#[derive(Default)]
struct CommitFile {
    path: PathBuf,
    /// Held while git is asked what to store, and taken before `connection`.
    reader: Mutex<()>,
    connection: Mutex<Option<Connection>>,
    is_due: AtomicBool,
    /// For each worktree's id, the project's commit as its newest snapshot named it when last looked at.
    noticed: Mutex<HashMap<i64, String>>,
}

/// One project's commits.
pub struct Commits<'a> {
    all: &'a CommitIndexes,
    indexes: &'a Indexes,
    /// The main worktree.
    repo: Arc<Repo>,
    file: Arc<CommitFile>,
}

impl CommitIndexes {
    pub fn new(git: Git, repos: Arc<Repos>) -> Self {
        Self { git, repos, files: Mutex::default(), bell: Bell::default(), stop: Stop::default() }
    }

    pub fn of<'a>(&'a self, indexes: &'a Indexes, repo: &Repo) -> Result<Commits<'a>> {
        let main = self.repos.by_id(repo.family()).or_else(|| self.repos.by_id(repo.id));
        let repo = main.ok_or_else(|| Error::new(format!("{} is no longer watched", repo.name)))?;
        Ok(Commits { all: self, indexes, file: self.file_of(indexes, &repo), repo })
    }

    /// Deletes the index that is kept under this repository's name, and with it every trace of a purged file.
    pub fn discard(&self, indexes: &Indexes, repo: &Repo) -> Result<()> {
        let file = self.file_of(indexes, repo);
        let _reader = file.reader.lock();
        file.delete()
    }

    fn file_of(&self, indexes: &Indexes, repo: &Repo) -> Arc<CommitFile> {
        let path = indexes.commits_path_of(repo);
        let new = |path: &PathBuf| Arc::new(CommitFile { path: path.clone(), ..CommitFile::default() });
        self.files.lock().entry(path).or_insert_with_key(new).clone()
    }
}

impl CommitFile {
    fn delete(&self) -> Result<()> {
        self.noticed.lock().clear();
        let mut connection = self.connection.lock();
        *connection = None;
        delete_files(&self.path)
    }
}

impl Commits<'_> {
    fn db(&self) -> Result<MappedMutexGuard<'_, Connection>> {
        opened(&self.file.connection, &self.file.path, SCHEMA)
    }

    /// A folder that has no commits has no index of them either.
    pub fn exist(&self) -> bool {
        self.file.path.exists()
    }

    /// Makes the index due if a worktree's newest snapshot names another commit than before. This runs no git, so
    /// a commit that no save follows is left for the next question to find.
    pub fn notice(&self, worktree: &Repo) -> Result<()> {
        let store = worktree.store()?;
        let Some(tips) = store.tips()? else { return Ok(()) };
        let Some(commit) = store.snapshot(tips.now)?.project_commit else { return Ok(()) };
        if self.file.noticed.lock().insert(worktree.id, commit.clone()) != Some(commit) {
            self.make_due();
        }
        Ok(())
    }

    fn make_due(&self) {
        self.file.is_due.store(true, Ordering::Relaxed);
        self.all.bell.ring();
    }

    /// Whether it is to be read on in the background. Asking resets that.
    pub fn take_due(&self) -> bool {
        self.file.is_due.swap(false, Ordering::Relaxed)
    }

    /// Gives back all the memory that it holds.
    pub fn close(&self) {
        *self.file.connection.lock() = None;
    }

    /// Has it built again if SQLite finds it damaged, or its file was deleted. Answers whether it was damaged.
    pub fn mend(&self) -> Result<bool> {
        let verdict = || self.db()?.value::<String>("PRAGMA quick_check(1)", []);
        let is_damaged = self.exist() && !verdict().is_ok_and(|it| it.as_deref() == Some("ok"));
        if is_damaged || !self.exist() {
            self.all.discard(self.indexes, &self.repo)?;
        }
        if is_damaged {
            self.make_due();
        }
        Ok(is_damaged)
    }
}
