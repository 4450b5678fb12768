//! Opening, measuring and deleting an index's files.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use rusqlite::Connection;

use crate::{
    Error, Result,
    db::{self, Queries},
    home::make_private_dir,
};

/// An index of any other format is built again.
const FORMAT: i64 = 7;

/// The connection to an index's file. One that cannot be opened is made anew.
pub(super) fn opened<'a>(
    connection: &'a Mutex<Option<Connection>>,
    path: &Path,
    schema: &str,
) -> Result<MappedMutexGuard<'a, Connection>> {
    let mut connection = connection.lock();
    if connection.is_none() {
        *connection = Some(open_or_replace(path, schema)?);
    }
    Ok(MutexGuard::map(connection, |connection| connection.as_mut().expect("it was just opened")))
}

pub(super) fn open_or_replace(path: &Path, schema: &str) -> Result<Connection> {
    open(path, schema).or_else(|_| delete_files(path).and_then(|()| open(path, schema)))
}

fn open(path: &Path, schema: &str) -> Result<Connection> {
    let folder = path.parent().map(PathBuf::from).unwrap_or_default();
    make_private_dir(&folder).map_err(Error::file("create", &folder))?;
    let connection = db::open_private(path)?;
    // Losing the newest rows to a power cut is harmless. Losing part of a checkpoint, which macOS allows without this,
    // would leave an index that answers wrongly.
    connection.execute_batch("PRAGMA checkpoint_fullfsync = ON")?;
    match connection.value("PRAGMA user_version", [])? {
        Some(FORMAT) => {}
        Some(0) => connection.execute_batch(&format!("BEGIN; {schema} PRAGMA user_version = {FORMAT}; COMMIT"))?,
        _ => return Err(Error::new("the index has another format")),
    }
    Ok(connection)
}

/// Stands in for a file that cannot be written.
pub(super) fn in_memory(schema: &str) -> Result<Connection> {
    let connection = Connection::open_in_memory()?;
    connection.execute_batch(schema)?;
    Ok(connection)
}

pub(super) fn is_in_memory(connection: &Connection) -> bool {
    connection.path() == Some("")
}

pub(super) fn delete_files(path: &Path) -> Result<()> {
    let is_absent = |error: &io::Error| matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory);
    db::files_of(path).iter().try_for_each(|file| match fs::remove_file(file) {
        Err(error) if !is_absent(&error) => Err(Error::file("delete", file)(error)),
        _ => Ok(()),
    })
}
