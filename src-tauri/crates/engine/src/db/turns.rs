//! The table `turns`.

use belay_history::SnapshotId;
use rusqlite::Row;

use super::{Actor, Database, Named, Queries};
use crate::{Result, api::Moment};

const SELECT: &str =
    "SELECT session, number, prompt, closing_words, started, ended, start_snapshot, end_snapshot, since,
                      heard, revision FROM turns";

#[derive(Debug, Clone)]
pub struct Turn {
    pub session: i64,
    /// From 1.
    pub number: i64,
    pub prompt: Option<String>,
    pub closing_words: Option<String>,
    pub started: Moment,
    pub ended: Option<Moment>,
    pub start_snapshot: SnapshotId,
    pub end_snapshot: Option<SnapshotId>,
    /// The time of its start snapshot.
    pub since: Moment,
    /// The time of the newest snapshot that one of its hooks has seen.
    pub heard: Moment,
    /// Rises whenever a late hook may have changed whose its changes are.
    pub revision: i64,
}

pub struct NewTurn<'a> {
    pub repo: i64,
    pub session: i64,
    pub prompt: Option<&'a str>,
    pub started: Moment,
    pub start_snapshot: SnapshotId,
    pub since: Moment,
}

impl Turn {
    fn from_row(row: &Row) -> rusqlite::Result<Self> {
        let (
            session,
            number,
            prompt,
            closing_words,
            started,
            ended,
            Named(start_snapshot),
            Named(end_snapshot),
            since,
            heard,
            revision,
        ) = row.try_into()?;
        Ok(Self {
            session,
            number,
            prompt,
            closing_words,
            started,
            ended,
            start_snapshot,
            end_snapshot,
            since,
            heard,
            revision,
        })
    }

    pub fn actor(&self) -> Actor {
        Actor { session: self.session, turn: Some(self.number) }
    }
}

impl Database {
    /// Oldest first.
    pub fn turns(&self, session: i64) -> Result<Vec<Turn>> {
        self.lock().all(&format!("{SELECT} WHERE session = ? ORDER BY number"), [session], Turn::from_row)
    }

    pub fn turn(&self, session: i64, number: i64) -> Result<Option<Turn>> {
        self.lock().first(&format!("{SELECT} WHERE session = ? AND number = ?"), (session, number), Turn::from_row)
    }

    /// The last turn that had started by this time, or with none, the last of all.
    pub fn last_turn(&self, session: i64, started_by: Option<Moment>) -> Result<Option<Turn>> {
        let sql =
            format!("{SELECT} WHERE session = ? AND started <= coalesce(?, started) ORDER BY number DESC LIMIT 1");
        self.lock().first(&sql, (session, started_by), Turn::from_row)
    }

    /// The last of a session's turns that began before the snapshot of this time.
    pub fn turn_at_snapshot(&self, session: i64, time: Moment) -> Result<Option<Turn>> {
        let sql = format!("{SELECT} WHERE session = ? AND since < ? ORDER BY number DESC LIMIT 1");
        self.lock().first(&sql, (session, time), Turn::from_row)
    }

    /// When the last turn or session before this time began.
    pub fn last_prompt_before(&self, repo: i64, time: Moment) -> Result<Option<Moment>> {
        let sql =
            "SELECT max(started) FROM (SELECT repo, started FROM turns UNION ALL SELECT repo, started FROM sessions)
                   WHERE repo = ? AND started < ?";
        self.lock().value(sql, (repo, time))
    }

    pub fn running_turns(&self, repo: i64) -> Result<Vec<Turn>> {
        self.lock().all(
            &format!("{SELECT} INDEXED BY running_turns WHERE repo = ? AND ended IS NULL"),
            [repo],
            Turn::from_row,
        )
    }

    /// Those in which any file changed, by whomever, newest first.
    pub fn latest_turns_with_saves(&self, repo: i64, session: Option<i64>, limit: u32) -> Result<Vec<Turn>> {
        let sql = format!(
            "{SELECT} WHERE repo = ? AND session = coalesce(?, session) AND (heard > since OR ended IS NULL)
             ORDER BY started DESC, rowid DESC LIMIT ?"
        );
        self.lock().all(&sql, (repo, session, limit), Turn::from_row)
    }

    /// The sessions with a turn that lay within this interval, newest first.
    pub fn sessions_with_turns(&self, repo: i64, from: Moment, to: Moment, limit: usize) -> Result<Vec<i64>> {
        let sql = "SELECT session FROM turns WHERE repo = ?1 AND heard BETWEEN ?2 AND ?3 AND started >= ?2
                   GROUP BY session ORDER BY max(heard) DESC LIMIT ?4";
        self.lock().column(sql, (repo, from, to, limit))
    }

    pub fn add_turn(&self, turn: NewTurn<'_>) -> Result<Turn> {
        let NewTurn { repo, session, prompt, started, start_snapshot, since } = turn;
        let db = self.lock();
        let number = db.value("SELECT max(number) FROM turns WHERE session = ?", [session])?.unwrap_or(0) + 1;
        db.run(
            "INSERT INTO turns (session, number, repo, prompt, started, start_snapshot, since, heard)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?7)",
            (session, number, repo, prompt, started, Named(start_snapshot), since),
        )?;
        let (prompt, closing_words, ended, end_snapshot) = (prompt.map(String::from), None, None, None);
        Ok(Turn {
            session,
            number,
            prompt,
            closing_words,
            started,
            ended,
            start_snapshot,
            end_snapshot,
            since,
            heard: since,
            revision: 0,
        })
    }

    /// Stores its edges and its closing words.
    pub fn update_turn(&self, turn: &Turn) -> Result<()> {
        let Turn { session, number, closing_words, ended, start_snapshot, end_snapshot, since, heard, .. } = turn;
        let sql =
            "UPDATE turns SET closing_words = ?, ended = ?, start_snapshot = ?, end_snapshot = ?, since = ?, heard = ?,
                   revision = revision + 1 WHERE session = ? AND number = ?";
        let row = (closing_words, ended, Named(start_snapshot), Named(end_snapshot), since, heard, session, number);
        self.lock().run(sql, row).map(drop)
    }

    /// Says that what was worked out about the turns which reach past this snapshot time no longer holds.
    pub fn revise_turns_after(&self, repo: i64, time: Moment) -> Result<()> {
        self.lock().run("UPDATE turns SET revision = revision + 1 WHERE repo = ? AND heard > ?", (repo, time)).map(drop)
    }

    /// Deletes all that was said and run in one turn, on the disk. The first prompt is also the session's goal.
    pub fn delete_turn_text(&self, turn: &Turn) -> Result<()> {
        let key = (turn.session, turn.number);
        self.durably(|db| {
            db.run(
                "UPDATE sessions SET goal = '(text deleted)' WHERE number = ? AND goal = ?",
                (turn.session, &turn.prompt),
            )?;
            db.run("UPDATE turns SET prompt = NULL, closing_words = NULL WHERE session = ? AND number = ?", key)?;
            db.run("DELETE FROM imported_commands WHERE session = ? AND turn = ?", key)?;
            db.run("DELETE FROM commands WHERE session = ? AND turn = ?", key).map(drop)
        })
    }
}
