//! Keeping an index small. Most of it is the trigrams of changed lines, without which a search is slower but as right.

use std::sync::atomic::Ordering;

use rusqlite::Connection;

use super::{Index, WordPlace};
use crate::{
    Result,
    db::{self, Queries},
};

impl Index<'_> {
    pub fn bytes(&self) -> u64 {
        db::bytes_on_disk(&self.file.path)
    }

    /// With the index of the project's commits, which is kept under the main worktree's name.
    pub fn bytes_with_commits(&self) -> u64 {
        self.bytes() + db::bytes_on_disk(&self.indexes.commits_path_of(self.repo))
    }

    /// Whether changes have been read into it. Asking resets that.
    pub fn take_growth(&self) -> bool {
        self.file.has_grown.swap(false, Ordering::Relaxed)
    }

    /// Merges the text indexes and gives back free pages.
    pub fn compact(&self) -> Result<()> {
        compact(&*self.db()?)
    }

    /// If it takes more than `room` bytes, drops the trigrams of the oldest changes until it fits or none are left.
    pub fn fit_into(&self, room: u64) -> Result<()> {
        let _reader = self.file.reader.lock();
        self.db()?.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?;
        while self.bytes() > room {
            // Half at a time, so that the next save does not start this again.
            let mut db = self.db()?;
            let middle = "SELECT rowid FROM trigrams ORDER BY rowid LIMIT 1 OFFSET (SELECT count(*) / 2 FROM trigrams)";
            let Some(last) = db.value::<i64>(middle, [])? else { break };
            let dropping = db.transaction()?;
            dropping.run("DELETE FROM trigrams WHERE rowid <= ?", [last])?;
            dropping.run("DELETE FROM pairs WHERE change <= ?", [last])?;
            dropping.run("DELETE FROM repeats WHERE change <= ?", [last])?;
            dropping.run("UPDATE progress SET dropped = ?", [last])?;
            dropping.commit()?;
            compact(&db)?;
        }
        Ok(())
    }
}

fn compact(db: &Connection) -> Result<()> {
    for table in WordPlace::ALL.map(WordPlace::table).into_iter().chain(["trigrams", "recall_turns"]) {
        db.execute_batch(&format!("INSERT INTO {table} ({table}) VALUES ('optimize')"))?;
    }
    Ok(db.execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")?)
}
