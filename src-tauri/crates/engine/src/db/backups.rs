//! What the home knows of its second copies: the tables `home`, `backups` and `deleted_histories`.

use super::{Database, Queries};
use crate::{Error, Result, api::Moment};

#[derive(Default)]
pub struct BackupRow {
    pub folder: String,
    /// When the last backup that was finished began.
    pub time: Option<Moment>,
    /// How many purges and other deletions have yet to reach it.
    pub erasures: i64,
    pub notes: Vec<String>,
}

impl Database {
    pub fn home_id(&self) -> Result<String> {
        self.lock().value("SELECT id FROM home", [])?.ok_or_else(|| Error::new("the database does not name its home"))
    }

    /// Newest first.
    pub fn backups(&self) -> Result<Vec<BackupRow>> {
        self.lock().all("SELECT folder, time, erasures, notes FROM backups ORDER BY time DESC", [], |row| {
            let (folder, time, erasures, notes): (_, _, _, String) = row.try_into()?;
            Ok(BackupRow { folder, time, erasures, notes: serde_json::from_str(&notes).unwrap_or_default() })
        })
    }

    pub fn backup_in(&self, folder: &str) -> Result<BackupRow> {
        let known = self.backups()?.into_iter().find(|row| row.folder == folder);
        Ok(known.unwrap_or_else(|| BackupRow { folder: folder.into(), ..BackupRow::default() }))
    }

    /// From now on, erasures are counted for this folder.
    pub fn begin_backup(&self, folder: &str) -> Result<()> {
        self.lock().run("INSERT OR IGNORE INTO backups (folder) VALUES (?)", [folder]).map(drop)
    }

    /// `done.erasures` are those that it carried out.
    pub fn finish_backup(&self, done: &BackupRow) -> Result<()> {
        let sql = "UPDATE backups SET time = ?, erasures = erasures - ?, notes = ? WHERE folder = ?";
        self.lock().run(sql, (done.time, done.erasures, serde_json::to_string(&done.notes)?, &done.folder)).map(drop)
    }

    /// On the disk.
    pub fn note_erasure(&self) -> Result<()> {
        self.durably(|db| db.run("UPDATE backups SET erasures = erasures + 1", [])).map(drop)
    }

    /// On the disk.
    pub fn note_history_deleted(&self, history: &str) -> Result<()> {
        self.durably(|db| db.run("INSERT INTO deleted_histories (history) VALUES (?)", [history])).map(drop)
    }

    /// Oldest first, each with its number.
    pub fn histories_deleted_after(&self, number: i64) -> Result<Vec<(i64, String)>> {
        let sql = "SELECT id, history FROM deleted_histories WHERE id > ? ORDER BY id";
        self.lock().all(sql, [number], |row| row.try_into())
    }
}
