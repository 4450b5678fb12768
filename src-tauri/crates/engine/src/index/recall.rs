//! The words of each session, by the place where they occur.

use std::collections::BTreeMap;

use belay_history::RepoPath;
use rusqlite::named_params;

use super::{
    Index, UNDER_PATH,
    words::{self, WordMatch, WordPlace, WordsByPlace, any_of},
};
use crate::{Result, db::Queries};

pub struct SessionWords {
    pub session: i64,
    pub by_place: WordsByPlace,
    pub turns: Vec<TurnWords>,
}

pub struct TurnWords {
    pub number: i64,
    pub prompt: String,
    /// Of its closing words, its files and its commands.
    pub work: String,
}

/// The row of `recall_turns` for a turn's prompt. The next row is for its work, and a session's rows lie together.
fn turn_row(session: i64, turn: i64) -> i64 {
    (session << 24) + 2 * turn
}

impl Index<'_> {
    /// The revision of the sessions up to which their words are stored.
    pub fn words_revision(&self) -> Result<i64> {
        Ok(self.db()?.value("SELECT revision FROM progress", [])?.unwrap_or(0))
    }

    /// The ids of the sessions whose files or verdict changed since this was last asked.
    pub fn take_changed_attempts(&self) -> Result<Vec<String>> {
        self.db()?.column("UPDATE attempts SET recalled = 1 WHERE NOT recalled AND turn = 0 RETURNING session", [])
    }

    /// The words of the lines that a session changed.
    pub fn code_words(&self, session: &str) -> Result<String> {
        Ok(self
            .db()?
            .value("SELECT words FROM attempts WHERE session = ? AND turn = 0", [session])?
            .unwrap_or_default())
    }

    /// Moves the revision from `known` to `reached`, unless the words were forgotten meanwhile.
    pub fn store_words(&self, sessions: &[SessionWords], known: i64, reached: i64) -> Result<()> {
        let mut db = self.db()?;
        let db = db.transaction()?;
        for SessionWords { session, turns, .. } in sessions {
            for TurnWords { number, prompt, work } in turns {
                let row = turn_row(*session, *number);
                db.run("REPLACE INTO recall_turns (rowid, words) VALUES (?, ?), (?, ?)", (row, prompt, row + 1, work))?;
            }
        }
        words::store(&db, &sessions.iter().map(|it| (it.session, &it.by_place)).collect::<Vec<_>>())?;
        db.run("UPDATE progress SET revision = ? WHERE revision = ?", (reached, known))?;
        Ok(db.commit()?)
    }

    /// Empties the tables of words, which is the only way to be sure that a deleted text has left their pages.
    pub fn forget_words(&self) -> Result<()> {
        let tables = WordPlace::ALL.map(WordPlace::table).into_iter().chain(["recall_turns"]);
        let emptying: String =
            tables.map(|table| format!("INSERT INTO {table} ({table}) VALUES ('delete-all');")).collect();
        let sql = format!("UPDATE progress SET revision = 0; {emptying} PRAGMA wal_checkpoint(TRUNCATE)");
        Ok(self.db()?.execute_batch(&sql)?)
    }

    /// The newest sessions that have any of these words in one place, newest first.
    pub fn sessions_with_any(&self, terms: &[&str], place: WordPlace, most: i64) -> Result<Vec<WordMatch>> {
        words::with_any(&*self.db()?, terms, place, most)
    }

    /// The number of each of a session's turns that has any of these words, and whether its prompt does.
    pub fn turns_with_any(&self, session: i64, words: &[&str]) -> Result<BTreeMap<i64, bool>> {
        let sql = "SELECT rowid - ?2 FROM recall_turns WHERE recall_turns MATCH ?1 AND rowid >= ?2 AND rowid < ?3 ORDER BY rowid DESC";
        let rows: Vec<i64> = self.db()?.column(sql, (any_of(words), turn_row(session, 0), turn_row(session + 1, 0)))?;
        Ok(rows.into_iter().map(|row| (row / 2, row % 2 == 0)).collect())
    }

    /// The ids of the sessions that changed this file, or any in this folder.
    pub fn sessions_that_changed(&self, path: &RepoPath) -> Result<Vec<String>> {
        let sql = format!(
            "SELECT DISTINCT session FROM paths JOIN attempt_files ON attempt_files.path = paths.id
             JOIN attempts ON attempts.id = attempt WHERE {UNDER_PATH}"
        );
        self.db()?.column(&sql, named_params! { ":path": path.as_bytes() })
    }
}
