//! What SQLite knows about one history. All of it can be built again, so a doubtful index is simply discarded.
//!
//! It has two depths. The list of snapshots is cheap, and is brought up to date before every query.
//! What each snapshot changed is read in the background, and an answer says when that is behind.

mod attempts;
mod changes;
mod lines;
mod snapshots;
pub mod trigrams;

use std::{
    fs, io,
    path::PathBuf,
    time::{Duration, Instant},
};

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use rusqlite::Connection;

pub use attempts::{Attempt, AttemptFile, attempt};
pub use changes::{MOST_FIRST_FILES, UNDER_PATH, first_snapshot_is_indexed};
pub use snapshots::{Filter, Place, listed, place, place_at, place_of, places, snapshot_count};

use crate::{
    Engine, Error, Result,
    database::{self, Queries},
    memory,
    repos::Repo,
};

/// An index of any other format is built again.
const FORMAT: i64 = 2;
/// The tables of sessions' words: from what a session was for, down to its commands and code.
pub const RECALL_TABLES: [&str; 4] = ["recall_goal", "recall_said", "recall_files", "recall_work"];
/// One repository's turn in the background, so that a long import does not starve the others.
const TURN: Duration = Duration::from_millis(200);
/// How long a query helps the index along before it answers with what there is.
const PATIENCE: Duration = Duration::from_secs(3);
/// Saves come in bursts, and the answer to a checkpoint should not compete with its own indexing.
const BREATH: Duration = Duration::from_millis(300);

pub struct Index {
    path: PathBuf,
    connection: Mutex<Option<Connection>>,
    /// Held while changes are read, and taken before `connection`.
    reader: Mutex<changes::Reader>,
}

pub type Db<'a> = MappedMutexGuard<'a, Connection>;

impl Index {
    pub fn at(path: PathBuf) -> Self {
        Self { path, connection: Mutex::default(), reader: Mutex::default() }
    }

    pub fn bytes(&self) -> u64 {
        database::bytes_on_disk(&self.path)
    }

    /// As it is; [`listed`] brings it up to date first.
    pub fn db(&self) -> Result<Db<'_>> {
        let mut connection = self.connection.lock();
        if connection.is_none() {
            *connection = Some(self.open().or_else(|_| self.delete_files().and_then(|()| self.open()))?);
        }
        Ok(MutexGuard::map(connection, |connection| connection.as_mut().expect("it was just opened")))
    }

    fn open(&self) -> Result<Connection> {
        let connection = database::open_private(&self.path)?;
        match connection.value("PRAGMA user_version", [])? {
            Some(FORMAT) => {}
            Some(0) => connection.execute_batch(&format!(
                "BEGIN; {} PRAGMA user_version = {FORMAT}; COMMIT",
                include_str!("schema.sql")
            ))?,
            _ => return Err(Error::new("the index has another format")),
        }
        Ok(connection)
    }

    /// Deletes the index, and with it every trace of a purged file. It is built again when it is next needed.
    pub fn discard(&self) -> Result<()> {
        let mut reader = self.reader.lock();
        let mut connection = self.connection.lock();
        (*reader, *connection) = Default::default();
        self.delete_files()
    }

    fn delete_files(&self) -> Result<()> {
        database::files_of(&self.path).iter().try_for_each(|file| match fs::remove_file(file) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(Error::file("delete", file)(error)),
            _ => Ok(()),
        })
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
        for table in RECALL_TABLES.into_iter().chain(["trigrams"]) {
            db.execute_batch(&format!("INSERT INTO {table} ({table}) VALUES ('optimize')"))?;
        }
        Ok(db.execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")?)
    }
}

/// For a query: reads on for a short while, and says so if the index is then still behind.
pub fn read_on(engine: &Engine, repo: &Repo) -> Result<Option<String>> {
    let behind = changes::read_until(engine, repo, Instant::now() + PATIENCE)?;
    Ok((behind > 0).then(|| {
        let behind = crate::text::counted(behind, "snapshot");
        format!("Note: the search index is still being built, and lacks the newest {behind}. Ask again shortly.")
    }))
}

/// The background thread's work.
pub fn keep_up(engine: &Engine) {
    while engine.indexer.wait(engine, Duration::MAX).is_some() && engine.rest(BREATH) {
        while !engine.is_stopping() {
            let repos = engine.all_repos();
            if repos.iter().filter(|repo| repo.store().is_ok() && take_turn(engine, repo)).count() == 0 {
                break;
            }
        }
    }
}

/// Answers whether there is more to do.
fn take_turn(engine: &Engine, repo: &Repo) -> bool {
    let turn = changes::read_until(engine, repo, Instant::now() + TURN).and_then(|behind| {
        if behind == 0 {
            memory::index_sessions(engine, repo)?;
            // Each repository would otherwise come to hold a full page cache for good.
            repo.index.db()?.execute_batch("PRAGMA shrink_memory")?;
        }
        Ok(behind > 0)
    });
    turn.unwrap_or_else(|error| {
        tracing::warn!(repo.name, %error, "could not index");
        !repo.index.is_sound() && repo.index.discard().is_ok() && repo.index.is_sound()
    })
}
