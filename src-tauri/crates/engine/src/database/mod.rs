//! The database of what git cannot give back: repositories, clients, sessions and the audit log.

mod queries;
mod recovery;

use std::path::{Path, PathBuf};

use parking_lot::{Mutex, MutexGuard};
use rusqlite::{Connection, Transaction};

pub use queries::{Named, Queries};

use crate::{Error, Home, Result, api::Moment, home::private_file};

/// Each takes the database from the format before it to the next. A released one never changes.
const MIGRATIONS: [&str; 1] = [concat!(include_str!("schema.sql"), include_str!("../actions/schema.sql"))];

pub struct Database {
    path: PathBuf,
    connection: Mutex<Connection>,
    /// What was done about a damaged database, for as long as the person may not have seen it.
    notice: Mutex<Option<String>>,
}

impl Database {
    pub fn open(home: &Home, now: Moment) -> Result<Self> {
        let path = home.database();
        let notice = recovery::repair(&path, now)?;
        Ok(Self { connection: Mutex::new(connect(&path)?), notice: Mutex::new(notice), path })
    }

    /// Writes made through this survive a crash of Belay, but maybe not a power cut. Hold it briefly.
    pub fn lock(&self) -> MutexGuard<'_, Connection> {
        self.connection.lock()
    }

    /// One transaction, on disk when this returns.
    pub fn durably<T>(&self, work: impl FnOnce(&Transaction<'_>) -> Result<T>) -> Result<T> {
        let mut connection = self.lock();
        connection.pragma_update(None, "synchronous", "FULL")?;
        let result = (|| {
            let transaction = connection.transaction()?;
            let value = work(&transaction)?;
            transaction.commit()?;
            Ok(value)
        })();
        connection.pragma_update(None, "synchronous", "NORMAL")?;
        result
    }

    /// After a deletion, takes the deleted text out of the write-ahead log and the backup too.
    pub fn leave_no_trace(&self) -> Result<()> {
        self.lock().execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?;
        self.back_up()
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
    let connection = Connection::open(path)?;
    connection.set_prepared_statement_cache_capacity(64);
    connection.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;
         PRAGMA cache_size = -1000; PRAGMA journal_size_limit = 1000000;",
    )?;
    Ok(connection)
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
    let format: usize = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    for (done, migration) in MIGRATIONS.iter().enumerate().skip(format) {
        let transaction = connection.transaction()?;
        transaction.execute_batch(migration)?;
        transaction.pragma_update(None, "user_version", done + 1)?;
        transaction.commit()?;
    }
    Ok(connection)
}
