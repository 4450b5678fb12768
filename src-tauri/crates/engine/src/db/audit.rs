//! The table `audit`.

use super::{Database, Queries};
use crate::{
    Result,
    api::{AuditRow, GetAudit, Moment},
};

const USUAL_PAGE: u32 = 100;
const ERASE_TEXT: &str = "UPDATE audit SET summary = '(text deleted)', detail = ''";

#[derive(Debug, Clone, Copy, Default)]
pub struct AuditLine<'a> {
    pub client: &'a str,
    pub repo: &'a str,
    pub tool: &'a str,
    /// One of those that [`AuditRow::event`] lists.
    pub event: &'a str,
    pub summary: &'a str,
    pub detail: &'a str,
}

impl Database {
    pub fn add_audit_line(&self, time: Moment, line: AuditLine<'_>) -> Result<()> {
        let sql = "INSERT INTO audit (time, client, repo, tool, event, summary, detail, repo_id)
                   VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, (SELECT id FROM repos WHERE name = ?3 AND NOT removed))";
        self.lock().run(sql, (time, line.client, line.repo, line.tool, line.event, line.summary, line.detail)).map(drop)
    }

    /// On the disk. Who asked for which tool, when, and what came of it, stays.
    pub fn erase_audit_text_of_repo(&self, id: i64, name: &str) -> Result<()> {
        let sql = format!("{ERASE_TEXT} WHERE repo_id = ? OR (repo_id IS NULL AND repo = ?)");
        self.durably(|db| db.run(&sql, (id, name))).map(drop)
    }

    /// The same, for the lines that hold this text.
    pub fn erase_audit_text_that_mentions(&self, text: &str) -> Result<()> {
        let sql = format!("{ERASE_TEXT} WHERE instr(summary, ?1) OR instr(detail, ?1)");
        self.durably(|db| db.run(&sql, [text])).map(drop)
    }

    /// Newest first. `filter.repo` is a name, as it was logged.
    pub fn audit_rows(&self, filter: GetAudit) -> Result<Vec<AuditRow>> {
        let GetAudit { repo, client, tool, event, before, limit } = filter;
        self.lock().all(
            "SELECT id, time, client, repo, tool, event, summary, detail FROM audit
             WHERE id < ?1 AND repo = coalesce(?2, repo) AND client = coalesce(?3, client)
               AND tool = coalesce(?4, tool) AND event = coalesce(?5, event)
             ORDER BY id DESC LIMIT ?6",
            (before.unwrap_or(i64::MAX), repo, client, tool, event, limit.unwrap_or(USUAL_PAGE)),
            |row| {
                let (id, time, client, repo, tool, event, summary, detail) = row.try_into()?;
                Ok(AuditRow { id, time, client, repo, tool, event, summary, detail })
            },
        )
    }
}
