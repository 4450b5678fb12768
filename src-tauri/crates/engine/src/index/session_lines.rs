//! The lines that sessions changed, for comparing with those of the project's commits.

use std::collections::BTreeSet;

use super::{Index, LineMark};
use crate::{Result, db::Queries};

impl Index<'_> {
    /// An even sample of a session's lines. Those of old sessions are no longer kept.
    pub fn lines_of_session(&self, session: &str, most: usize) -> Result<Vec<LineMark>> {
        let sql = "SELECT paths.path, delta > 0, hash FROM attempts JOIN attempt_lines ON attempt = attempts.id
                   JOIN paths ON paths.id = attempt_lines.path
                   WHERE session = ? AND turn = 0 AND delta != 0 ORDER BY hash LIMIT ?";
        self.db()?.all(sql, (session, most), LineMark::from_row)
    }

    /// The ids of the sessions that changed any of these lines in the same way.
    pub fn sessions_with_lines(&self, lines: &[LineMark]) -> Result<BTreeSet<String>> {
        let sql = "SELECT session FROM paths JOIN attempt_lines ON attempt_lines.path = paths.id
                   JOIN attempts ON attempts.id = attempt
                   WHERE turn = 0 AND paths.path = ? AND hash = ? AND (delta > 0) = ?";
        let mut sessions = BTreeSet::new();
        for line in lines {
            sessions.extend(self.db()?.column::<String>(sql, (&line.path, line.hash, line.is_added))?);
        }
        Ok(sessions)
    }
}
