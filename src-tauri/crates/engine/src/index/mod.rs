//! What SQLite knows about one history. All of it can be built again, so a doubtful index is simply discarded.
//!
//! It has two depths. The list of snapshots is cheap, and is brought up to date before every query.
//! What each snapshot changed is read in the background, and an answer says when that is behind.

mod attempts;
mod changes;
mod commits;
mod files;
mod judging;
mod lines;
mod names;
mod recall;
mod search;
mod session_lines;
mod size;
mod slow_renames;
mod snapshots;
mod times;
mod trigrams;
mod turns;
mod words;

use std::{
    collections::HashMap,
    path::PathBuf,
    sync::{Arc, atomic::AtomicBool},
    time::{Duration, Instant},
};

pub use attempts::Attempt;
pub use changes::MOST_FIRST_FILES;
pub use commits::{Commit, CommitIndexes, Commits, LineMark};
pub use lines::IndexedChange;
pub use names::Name;
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
pub use recall::{SessionWords, TurnWords};
use rusqlite::Connection;
pub use search::MOST_CANDIDATES;
pub use snapshots::{Filter, Place};
pub use words::{WordMatch, WordPlace};

use crate::{
    Error, Result, clock::WallClock, db::Queries, events::Events, repos::Repo, sessions::SessionStore,
    settings::SettingsInForce, text::counted,
};

const SCHEMA: &str = concat!(include_str!("schema.sql"), include_str!("words.sql"));
/// How long a query helps the index along before it answers with what there is.
const PATIENCE: Duration = Duration::from_secs(3);

/// An SQL condition on `paths`: the file `:path`, or anything in that folder. `0` follows `/` in ASCII.
const UNDER_PATH: &str = "(paths.path = :path
    OR (paths.path > CAST(:path || '/' AS BLOB) AND paths.path < CAST(:path || '0' AS BLOB)))";

/// The indexes of all histories.
pub struct Indexes {
    folder: PathBuf,
    files: Mutex<HashMap<PathBuf, Arc<IndexFile>>>,
    sessions: Arc<SessionStore>,
    settings: Arc<SettingsInForce>,
    events: Events,
    clock: WallClock,
}

#[derive(Default)]
struct IndexFile {
    path: PathBuf,
    connection: Mutex<Option<Connection>>,
    /// Held while changes are read, and taken before `connection`.
    reader: Mutex<changes::Reader>,
    has_grown: AtomicBool,
}

/// One repository's index. It is opened when it is first asked something.
pub struct Index<'a> {
    indexes: &'a Indexes,
    repo: &'a Repo,
    file: Arc<IndexFile>,
}

impl Indexes {
    pub fn new(
        folder: PathBuf,
        sessions: Arc<SessionStore>,
        settings: Arc<SettingsInForce>,
        events: Events,
        clock: WallClock,
    ) -> Self {
        Self { folder, files: Mutex::default(), sessions, settings, events, clock }
    }

    pub fn of<'a>(&'a self, repo: &'a Repo) -> Index<'a> {
        let path = self.path_of(repo);
        let new = |path: &PathBuf| Arc::new(IndexFile { path: path.clone(), ..IndexFile::default() });
        Index { indexes: self, repo, file: self.files.lock().entry(path).or_insert_with_key(new).clone() }
    }

    fn path_of(&self, repo: &Repo) -> PathBuf {
        self.folder.join(repo.git_dir.file_name().unwrap_or_default()).with_extension("db")
    }

    fn commits_path_of(&self, repo: &Repo) -> PathBuf {
        self.path_of(repo).with_extension("commits")
    }
}

impl Index<'_> {
    /// As it is; [`Self::listed`] brings it up to date first. Where no file can be opened, as on a full disk, it is
    /// built in memory.
    fn db(&self) -> Result<MappedMutexGuard<'_, Connection>> {
        let mut connection = self.file.connection.lock();
        if connection.is_none() {
            *connection = Some(files::open_or_replace(&self.file.path, SCHEMA).or_else(|error| self.stand_in(&error))?);
        }
        Ok(MutexGuard::map(connection, |connection| connection.as_mut().expect("it was just opened")))
    }

    fn stand_in(&self, cause: &Error) -> Result<Connection> {
        tracing::warn!(self.repo.name, cause.message, "the index is kept in memory for now");
        files::in_memory(SCHEMA)
    }

    /// After a write to the file has failed. The indexer takes it back there once there is room.
    fn move_to_memory(&self, cause: &Error) -> Result<()> {
        if self.is_in_memory() { Ok(()) } else { self.replace_connection(Some(self.stand_in(cause)?), || Ok(())) }
    }

    pub fn is_in_memory(&self) -> bool {
        self.file.connection.lock().as_ref().is_some_and(files::is_in_memory)
    }

    /// The next use opens the file again.
    pub fn close(&self) -> Result<()> {
        self.replace_connection(None, || Ok(()))
    }

    /// Deletes the index, and with it every trace of a purged file. It is built again when it is next needed.
    pub fn discard(&self) -> Result<()> {
        self.replace_connection(None, || files::delete_files(&self.file.path))
    }

    fn replace_connection(&self, new: Option<Connection>, then: impl FnOnce() -> Result<()>) -> Result<()> {
        let mut reader = self.file.reader.lock();
        let mut connection = self.file.connection.lock();
        (*reader, *connection) = (changes::Reader::default(), new);
        then()
    }

    /// Whether it is in its file, and SQLite finds it sound.
    pub fn is_sound(&self) -> bool {
        let verdict = self.db().and_then(|db| db.value::<String>("PRAGMA quick_check(1)", []));
        verdict.is_ok_and(|it| it.as_deref() == Some("ok")) && !self.is_in_memory() && self.file.path.exists()
    }

    /// Discards it and starts it again in its file. Fails, with the cause, if that cannot be done.
    pub fn start_again(&self) -> Result<()> {
        self.discard()?;
        drop(files::opened(&self.file.connection, &self.file.path, SCHEMA)?);
        drop(self.listed()?);
        if self.is_sound() {
            Ok(())
        } else {
            Err(Error::new(format!("{} cannot be written", self.file.path.display())))
        }
    }

    /// Gives back the page cache, which each repository would otherwise come to hold for good.
    pub fn release_memory(&self) -> Result<()> {
        Ok(self.db()?.execute_batch("PRAGMA shrink_memory")?)
    }

    /// For a query: reads on for a short while, and says so if the index is then still behind.
    pub fn read_on(&self) -> Result<Option<String>> {
        let read = || self.read_until(Instant::now() + PATIENCE);
        let behind = read().or_else(|error| self.move_to_memory(&error).and_then(|()| read()))?;
        Ok((behind > 0).then(|| {
            let behind = counted(behind, "snapshot");
            format!("Note: the search index is still being built, and lacks the newest {behind}. Ask again shortly.")
        }))
    }
}
