//! The table `hints`.

use super::{Database, Named, Queries, Turn};
use crate::{
    Result,
    api::{HintInfo, HintKind},
};

impl Database {
    pub fn has_hint(&self, session: i64, kind: HintKind, evidence: i64) -> Result<bool> {
        let sql = "SELECT 1 FROM hints WHERE session = ? AND kind = ? AND evidence = ?";
        Ok(self.lock().value::<i64>(sql, (session, Named(kind), evidence))?.is_some())
    }

    /// Answers whether it is new: the session has not been told of this evidence.
    pub fn add_hint(&self, repo: i64, turn: &Turn, evidence: i64, hint: &HintInfo) -> Result<bool> {
        let HintInfo { kind, text, time, about } = hint;
        let sql = "INSERT OR IGNORE INTO hints (repo, session, turn, kind, evidence, text, time, about)
                   VALUES (?, ?, ?, ?, ?, ?, ?, ?)";
        Ok(self.lock().run(sql, (repo, turn.session, turn.number, Named(kind), evidence, text, time, about))? > 0)
    }

    /// Oldest first.
    pub fn hints_of_turn(&self, turn: &Turn) -> Result<Vec<HintInfo>> {
        let sql = "SELECT kind, text, time, about FROM hints WHERE session = ? AND turn = ? ORDER BY id";
        self.lock().all(sql, (turn.session, turn.number), |row| {
            row.try_into().map(|(Named(kind), text, time, about)| HintInfo { kind, text, time, about })
        })
    }

    pub fn count_hints(&self, repo: i64) -> Result<u64> {
        Ok(self.lock().value("SELECT count(*) FROM hints WHERE repo = ?", [repo])?.unwrap_or(0))
    }

    /// Deletes the words of the hints that a session got, and of those that quote it. On the disk.
    pub fn delete_hint_text_about(&self, session: i64, id: &str) -> Result<()> {
        let sql = "UPDATE hints SET text = '(text deleted)' WHERE session = ?1 OR about = ?2 OR about GLOB ?2 || '/*'";
        self.durably(|db| db.run(sql, (session, id))).map(drop)
    }

    /// Deletes the words of all a repository's hints, any of which may name or quote a file. On the disk.
    pub fn delete_hint_text_in(&self, repo: i64) -> Result<()> {
        self.durably(|db| db.run("UPDATE hints SET text = '(text deleted)' WHERE repo = ?", [repo])).map(drop)
    }
}
