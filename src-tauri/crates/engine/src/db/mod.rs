//! The database of what git cannot give back: repositories, clients, sessions and the audit log.
//!
//! All its SQL is in this room, in a file for each subject. A write survives a crash of Belay at once, and a power cut
//! after [`Database::flush`]. Functions that say "on the disk" do that themselves.

mod audit;
mod backups;
mod clients;
mod commands;
mod guards;
mod hints;
mod imported;
mod late_prompts;
mod merging;
mod moves;
mod queries;
mod recovery;
mod repos;
mod requests;
mod served;
mod sessions;
mod settings;
mod steps;
mod trials;
mod turns;

use std::{
    path::{Path, PathBuf},
    sync::atomic::{AtomicU64, Ordering},
};

pub use audit::AuditLine;
pub use backups::BackupRow;
pub use clients::Client;
pub use commands::{CommandKind, PastRun, StoredCommand};
pub use imported::{ImportedPart, ImportedSoFar, ImportedTurn};
pub use merging::OtherDatabase;
pub use moves::{FolderIdentity, NewPlace};
use parking_lot::{Mutex, MutexGuard};
use queries::Named;
pub use queries::Queries;
pub use repos::{KnownRepo, Removal, RepoRow};
use rusqlite::{Connection, OpenFlags, Transaction, ffi};
pub use served::Served;
pub use sessions::{NewSession, Remark, Session};
pub use steps::{Actor, Claim, ClaimKind, Step, StepKind};
pub use trials::{Trial, TrialStatement};
pub use turns::{NewTurn, Turn};

use crate::{Error, Home, Result, api::Moment, home::private_file};

/// Each takes the database from the format before it to the next. A released one never changes.
const MIGRATIONS: [&str; 3] = [
    concat!(include_str!("schema.sql"), include_str!("requests.sql")),
    concat!(
        include_str!("turns.sql"),
        include_str!("guards.sql"),
        include_str!("hints.sql"),
        include_str!("imported.sql"),
        include_str!("audit.sql"),
        include_str!("clients.sql"),
    ),
    include_str!("places.sql"),
];

/// A write-ahead log of this size is folded into the database, by [`Database::fold_log`].
const LONG_LOG_BYTES: u64 = 2_000_000;
/// SQLite would fold the log itself, and flush with the connection locked. It now does so only at this many pages.
const OVERLONG_LOG_PAGES: u32 = 10_000;

/// On macOS a plain `fsync` leaves data in the drive's cache, where a power cut can lose some writes and keep later ones.
const FULL_FLUSHES: &str = "PRAGMA fullfsync = ON; PRAGMA checkpoint_fullfsync = ON";

/// In the folder of the running engine, each temporary copy of a database starts with this.
const SCRATCH: &str = "backup-";

pub struct Database {
    path: PathBuf,
    connection: Mutex<Connection>,
    /// Held by whoever opens the files a second time, to copy, fold or repair them. No query waits for it.
    maintenance: Mutex<()>,
    /// [`Self::change_count`] when the log was last folded.
    folded_at: AtomicU64,
    /// What was done about a damaged database, for as long as the person may not have seen it.
    notice: Mutex<Option<String>>,
}

impl Database {
    pub fn open(home: &Home, now: Moment) -> Result<Self> {
        let path = home.database();
        recovery::sweep(&home.run_dir());
        let notice = Mutex::new(recovery::repair(&path, now)?);
        let (maintenance, folded_at) = Default::default();
        Ok(Self { connection: Mutex::new(connect(&path)?), maintenance, folded_at, notice, path })
    }

    fn lock(&self) -> MutexGuard<'_, Connection> {
        self.connection.lock()
    }

    fn transaction<T>(&self, work: impl FnOnce(&Transaction<'_>) -> Result<T>) -> Result<T> {
        let mut connection = self.lock();
        let transaction = connection.transaction()?;
        let value = work(&transaction)?;
        transaction.commit()?;
        Ok(value)
    }

    /// One transaction, on the disk when this returns.
    fn durably<T>(&self, work: impl FnOnce(&Transaction<'_>) -> Result<T>) -> Result<T> {
        let value = self.transaction(work)?;
        self.flush().map(|()| value)
    }

    /// Puts every finished write on the disk, and holds up no other. A write is either still in the log, or SQLite
    /// flushed it when it folded the log. SQLite keeps no lock on the log's file, so opening it here breaks none.
    pub fn flush(&self) -> Result<()> {
        let [_, log, _] = files_of(&self.path);
        belay_system::flush(&log).map_err(Error::file("flush", &log))
    }

    /// A connection beside the one that queries use, for work that takes long. Hold `maintenance` meanwhile.
    fn second_connection(&self) -> Result<Connection> {
        let connection = Connection::open_with_flags(&self.path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        Ok(connection.execute_batch(FULL_FLUSHES).map(|()| connection)?)
    }

    /// Moves a long write-ahead log into the database, so that the log starts over.
    pub fn fold_log(&self) -> Result<()> {
        let [_, log, _] = files_of(&self.path);
        if log.metadata().is_ok_and(|log| log.len() > LONG_LOG_BYTES)
            && let Some(_alone) = self.maintenance.try_lock()
            && let changes = self.change_count()
            && self.folded_at.swap(changes, Ordering::Relaxed) != changes
        {
            self.second_connection()?.execute_batch("PRAGMA wal_checkpoint(PASSIVE)")?;
        }
        Ok(())
    }

    /// After a deletion, takes the deleted text out of the write-ahead log and the backup too.
    pub fn leave_no_trace(&self) -> Result<()> {
        let alone = self.maintenance.lock();
        // The first does the flushing, and lets writers go on. That leaves the second, which stops them, little to do.
        self.second_connection()?.execute_batch("PRAGMA wal_checkpoint(PASSIVE); PRAGMA wal_checkpoint(TRUNCATE)")?;
        drop(alone);
        self.back_up()
    }

    /// Rises with every row that is written.
    pub fn change_count(&self) -> u64 {
        self.lock().total_changes()
    }

    pub fn notice(&self) -> Option<String> {
        self.notice.lock().clone()
    }

    pub fn bytes(&self) -> u64 {
        bytes_on_disk(&self.path)
    }
}

/// Opens a SQLite file that only this user can read; its write-ahead log inherits that.
pub fn open_private(path: &Path) -> Result<Connection> {
    if !path.exists() {
        private_file().append(true).create(true).open(path).map_err(Error::file("create", path))?;
    }
    let connection = open_readable(path, OpenFlags::default())?;
    connection.set_prepared_statement_cache_capacity(64);
    connection.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;
         PRAGMA cache_size = -1000; PRAGMA journal_size_limit = 1000000;",
    )?;
    Ok(connection)
}

/// Opens a SQLite file, on a full disk too. Even to read, SQLite must make the `-shm` file beside it. Where there is no
/// room for that, `unix-excl` keeps it in memory, for all connections of this process, and locks other processes out.
fn open_readable(path: &Path, flags: OpenFlags) -> rusqlite::Result<Connection> {
    let read = |connection: Connection| connection.execute_batch("PRAGMA user_version").map(|()| connection);
    let lacks_room = |error: &rusqlite::Error| {
        matches!(error.sqlite_extended_error_code(), Some(ffi::SQLITE_IOERR_SHMSIZE | ffi::SQLITE_IOERR_SHMOPEN))
    };
    match Connection::open_with_flags(path, flags).and_then(read) {
        Err(error) if cfg!(unix) && lacks_room(&error) => {
            Connection::open_with_flags_and_vfs(path, OpenFlags::default(), "unix-excl").and_then(read)
        }
        outcome => outcome,
    }
}

/// A SQLite file and the two that lie beside it while it is open.
pub fn files_of(path: &Path) -> [PathBuf; 3] {
    ["", "-wal", "-shm"].map(|suffix| {
        let mut name = path.as_os_str().to_owned();
        name.push(suffix);
        name.into()
    })
}

pub fn bytes_on_disk(path: &Path) -> u64 {
    files_of(path).iter().filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum()
}

fn connect(path: &Path) -> Result<Connection> {
    let mut connection = open_private(path)?;
    connection.execute_batch(FULL_FLUSHES)?;
    connection.pragma_update(None, "wal_autocheckpoint", OVERLONG_LOG_PAGES)?;
    let format: usize = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    for (done, migration) in MIGRATIONS.iter().enumerate().skip(format) {
        let transaction = connection.transaction()?;
        transaction.execute_batch(migration)?;
        transaction.pragma_update(None, "user_version", done + 1)?;
        transaction.commit()?;
    }
    Ok(connection)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_connection_flushes_through_the_drives_cache() {
        let folder = tempfile::tempdir().unwrap();
        let db = Database::open(&Home::at(folder.path()), Moment(0)).unwrap();
        for connection in [&*db.lock(), &db.second_connection().unwrap()] {
            for pragma in ["PRAGMA fullfsync", "PRAGMA checkpoint_fullfsync"] {
                assert_eq!(connection.value(pragma, []).unwrap(), Some(true), "{pragma}");
            }
        }
    }
}
