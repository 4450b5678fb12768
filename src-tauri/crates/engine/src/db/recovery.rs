//! The database's backup, and the way back from damage.

use std::{
    fs,
    path::{Path, PathBuf},
};

use rusqlite::{
    Connection, ErrorCode, OpenFlags,
    backup::{Backup, StepResult},
};

use super::{Database, MIGRATIONS, SCRATCH, connect, files_of, open_readable};
use crate::{Error, Result, api::Moment};

impl Database {
    /// Replaces the backup, unless the database is damaged: the older backup is then the better one.
    pub fn back_up(&self) -> Result<()> {
        let _alone = self.maintenance.lock();
        let backup = backup_of(&self.path);
        let folder = self.path.parent().unwrap_or(&self.path);
        let copy = tempfile::Builder::new().prefix(SCRATCH).tempfile_in(folder.join("run"));
        let copy = copy.map_err(Error::file("write", &backup))?;
        let (source, mut target) = (self.second_connection()?, Connection::open(&copy)?);
        // All pages in one step: between two steps, each write to the database would start the copy over.
        if Backup::new(&source, &mut target)?.step(-1)? != StepResult::Done {
            return Err(Error::new("the database was too busy to be copied"));
        }
        target.pragma_update(None, "journal_mode", "DELETE")?;
        drop(target);
        if let Some(damage) = damage(copy.path())? {
            return Err(Error::new(format!("the database is damaged: {damage}")).next(crate::error::RUN_DOCTOR));
        }
        belay_system::replace_with(copy, &backup).map_err(Error::file("write", &backup))
    }

    /// The last backup, which is a whole database in one file.
    pub fn open_backup(&self) -> Result<fs::File> {
        let backup = backup_of(&self.path);
        fs::File::open(&backup).map_err(Error::file("read", &backup))
    }

    /// Checks the file. If it is damaged, sets it aside, goes back to the backup, and says so.
    pub fn check_and_repair(&self, now: Moment) -> Result<Option<String>> {
        let _alone = self.maintenance.lock();
        let earlier = self.notice.lock().take();
        if self.path.exists() && damage(&self.path)?.is_none() {
            return Ok(earlier);
        }
        let mut connection = self.lock();
        *connection = Connection::open_in_memory()?;
        let repaired = repair(&self.path, now);
        *connection = connect(&self.path)?;
        Ok(repaired?.or(earlier))
    }
}

/// Deletes the copies that a crash left behind, which no `forget` would reach.
pub(super) fn sweep(run_dir: &Path) {
    let entries = fs::read_dir(run_dir).into_iter().flatten().flatten();
    for left in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(SCRATCH)) {
        // What cannot be deleted now is tried again at the next start.
        fs::remove_file(left.path()).or_else(|_| fs::remove_dir_all(left.path())).ok();
    }
}

fn backup_of(path: &Path) -> PathBuf {
    path.with_extension("backup.db")
}

/// What is wrong with a database file. One from a newer Belay is an error, and is not written to.
pub(super) fn damage(path: &Path) -> Result<Option<String>> {
    let inspect = || {
        let connection = open_readable(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        let format: usize = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
        let verdict: String = connection.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
        Ok::<_, rusqlite::Error>((format, verdict))
    };
    match inspect() {
        Ok((format, _)) if format > MIGRATIONS.len() => Err(Error::new(format!(
            "{} was written by a newer Belay (format {format}; this one reads up to {})",
            path.display(),
            MIGRATIONS.len()
        ))
        .next("Upgrade Belay. Nothing was changed.")),
        Ok((0, _)) => Ok(Some("it is empty".into())),
        Ok((_, verdict)) => Ok(Some(verdict).filter(|verdict| verdict != "ok")),
        Err(error)
            if matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)) =>
        {
            Ok(Some(error.to_string()))
        }
        Err(error) => Err(Error::file("read", path)(error)),
    }
}

/// Leaves a sound database at `path`, or none. Says what it had to do.
pub(super) fn repair(path: &Path, now: Moment) -> Result<Option<String>> {
    let backup = backup_of(path);
    let found = match (path.exists(), backup.exists()) {
        (false, false) => None,
        (false, true) => Some("it is missing".into()),
        (true, _) => damage(path)?,
    };
    let Some(found) = found else { return Ok(None) };
    let mut notice = format!("The database was damaged ({}).", crate::text::one_line(&found, 200));
    let aside = path.with_extension(format!("damaged-{}.db", now.0));
    if path.exists() {
        notice += &format!(" It was set aside as {}.", aside.display());
    }
    for (from, to) in files_of(path).iter().zip(files_of(&aside)).filter(|(from, _)| from.exists()) {
        belay_system::rename(from, &to).map_err(Error::file("set aside", from))?;
    }
    if backup.exists() && damage(&backup)?.is_none() {
        fs::copy(&backup, path).map_err(Error::file("copy", &backup))?;
        notice +=
            " The backup took its place; sessions and audit entries since that backup are lost, and no snapshot is.";
    } else {
        notice += " There was no sound backup. Histories are whole: add each folder again to go on with its own.";
    }
    tracing::error!(notice);
    Ok(Some(notice))
}
