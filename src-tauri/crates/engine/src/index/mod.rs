//! What SQLite knows about one history. All of it can be built again, so a doubtful index is simply discarded.
//!
//! It has two depths. The list of snapshots is cheap, and is brought up to date before every query.
//! What each snapshot changed is read in the background, and an answer says when that is behind.

mod attempts;
mod changes;
mod commits;
mod judging;
mod lines;
mod names;
mod recall;
mod search;
mod session_lines;
mod snapshots;
mod trigrams;
mod turns;
mod words;

use std::{
    collections::HashMap,
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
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
    Error, Result,
    db::{self, Queries},
    events::Events,
    repos::Repo,
    sessions::SessionStore,
    settings::SettingsInForce,
    text::counted,
};

/// An index of any other format is built again.
const FORMAT: i64 = 3;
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
}

#[derive(Default)]
struct IndexFile {
    path: PathBuf,
    connection: Mutex<Option<Connection>>,
    /// Held while changes are read, and taken before `connection`.
    reader: Mutex<changes::Reader>,
}

/// One repository's index. It is opened when it is first asked something.
pub struct Index<'a> {
    indexes: &'a Indexes,
    repo: &'a Repo,
    file: Arc<IndexFile>,
}

impl Indexes {
    pub fn new(folder: PathBuf, sessions: Arc<SessionStore>, settings: Arc<SettingsInForce>, events: Events) -> Self {
        Self { folder, files: Mutex::default(), sessions, settings, events }
    }

    pub fn of<'a>(&'a self, repo: &'a Repo) -> Index<'a> {
        let path = self.path_of(repo);
        let new = |path: &PathBuf| Arc::new(IndexFile { path: path.clone(), ..IndexFile::default() });
        Index { indexes: self, repo, file: self.files.lock().entry(path).or_insert_with_key(new).clone() }
    }

    fn path_of(&self, repo: &Repo) -> PathBuf {
        self.folder.join(repo.git_dir.file_name().unwrap_or_default()).with_extension("db")
    }
}

/// The connection to an index's file. One that cannot be opened is made anew.
fn opened<'a>(
    connection: &'a Mutex<Option<Connection>>,
    path: &Path,
    schema: &str,
) -> Result<MappedMutexGuard<'a, Connection>> {
    let mut connection = connection.lock();
    if connection.is_none() {
        *connection = Some(open(path, schema).or_else(|_| delete_files(path).and_then(|()| open(path, schema)))?);
    }
    Ok(MutexGuard::map(connection, |connection| connection.as_mut().expect("it was just opened")))
}

fn open(path: &Path, schema: &str) -> Result<Connection> {
    let connection = db::open_private(path)?;
    match connection.value("PRAGMA user_version", [])? {
        Some(FORMAT) => {}
        Some(0) => connection.execute_batch(&format!("BEGIN; {schema} PRAGMA user_version = {FORMAT}; COMMIT"))?,
        _ => return Err(Error::new("the index has another format")),
    }
    Ok(connection)
}

fn delete_files(path: &Path) -> Result<()> {
    db::files_of(path).iter().try_for_each(|file| match fs::remove_file(file) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(Error::file("delete", file)(error)),
        _ => Ok(()),
    })
}

impl Index<'_> {
    pub fn bytes(&self) -> u64 {
        db::bytes_on_disk(&self.file.path)
    }

    /// As it is; [`Self::listed`] brings it up to date first.
    fn db(&self) -> Result<MappedMutexGuard<'_, Connection>> {
        opened(&self.file.connection, &self.file.path, SCHEMA)
    }

    /// The next use opens the file again.
    pub fn close(&self) -> Result<()> {
        let mut reader = self.file.reader.lock();
        let mut connection = self.file.connection.lock();
        (*reader, *connection) = Default::default();
        Ok(())
    }

    /// Deletes the index, and with it every trace of a purged file. It is built again when it is next needed.
    pub fn discard(&self) -> Result<()> {
        let mut reader = self.file.reader.lock();
        let mut connection = self.file.connection.lock();
        (*reader, *connection) = Default::default();
        delete_files(&self.file.path)
    }

    /// Whether SQLite finds it sound.
    pub fn is_sound(&self) -> bool {
        self.db()
            .and_then(|db| db.value::<String>("PRAGMA quick_check(1)", []))
            .is_ok_and(|it| it.as_deref() == Some("ok"))
    }

    /// Merges the text indexes and gives back free pages.
    pub fn compact(&self) -> Result<()> {
        let db = self.db()?;
        for table in WordPlace::ALL.map(WordPlace::table).into_iter().chain(["trigrams", "recall_turns"]) {
            db.execute_batch(&format!("INSERT INTO {table} ({table}) VALUES ('optimize')"))?;
        }
        Ok(db.execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")?)
    }

    /// Gives back the page cache, which each repository would otherwise come to hold for good.
    pub fn release_memory(&self) -> Result<()> {
        Ok(self.db()?.execute_batch("PRAGMA shrink_memory")?)
    }

    /// For a query: reads on for a short while, and says so if the index is then still behind.
    pub fn read_on(&self) -> Result<Option<String>> {
        let behind = self.read_until(Instant::now() + PATIENCE)?;
        Ok((behind > 0).then(|| {
            let behind = counted(behind, "snapshot");
            format!("Note: the search index is still being built, and lacks the newest {behind}. Ask again shortly.")
        }))
    }
}
