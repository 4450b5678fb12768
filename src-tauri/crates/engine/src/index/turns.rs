//! The files that each turn changed. Working them out reads every save of the turn, so they are kept.

use super::Index;
use crate::{
    Result,
    db::{Queries, Session, Turn},
    sessions::{ChangedFiles, Work},
};

impl Index<'_> {
    pub fn files_of_turn(&self, session: &Session, turn: &Turn) -> Result<ChangedFiles> {
        if session.is_imported {
            return self.indexes.sessions.files_of_imported(turn);
        }
        let key = (turn.session, turn.number, turn.revision);
        let sql = "SELECT files FROM turn_files WHERE session = ? AND turn = ? AND revision = ?";
        if let Some(json) = self.db()?.value::<String>(sql, key)? {
            return Ok(serde_json::from_str(&json)?);
        }
        let (work, now) =
            (Work { session: session.clone(), turn: Some(turn.clone()) }, self.repo.store()?.resolve("now")?);
        let files = self.indexes.sessions.files_changed_by(self.repo, &work, now)?;
        if turn.ended.is_some() {
            let row = (key.0, key.1, key.2, serde_json::to_string(&files)?);
            // On a full disk they are worked out again next time.
            self.db()?.run("REPLACE INTO turn_files VALUES (?, ?, ?, ?)", row).ok();
        }
        Ok(files)
    }
}
