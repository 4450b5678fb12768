//! The log of each request, decision, refusal and result.

use crate::{
    Engine, Result,
    api::{Audit, AuditRow, Event, GetAudit},
    database::Queries,
    masking::mask,
    text::clip_middle,
};

/// Keeps one flooding command from filling the log.
const LONGEST_TEXT: usize = 2000;

#[derive(Debug, Clone, Copy, Default)]
pub struct Line<'a> {
    pub client: &'a str,
    pub repo: &'a str,
    pub tool: &'a str,
    /// One of those that [`AuditRow::event`] lists.
    pub event: &'a str,
    pub summary: &'a str,
    pub detail: &'a str,
}

pub fn record(engine: &Engine, line: Line<'_>) -> Result<()> {
    let fit = |text: &str| clip_middle(&mask(text), LONGEST_TEXT).into_owned();
    engine.db.lock().run(
        "INSERT INTO audit (time, client, repo, tool, event, summary, detail) VALUES (?, ?, ?, ?, ?, ?, ?)",
        (engine.now(), line.client, fit(line.repo), line.tool, line.event, fit(line.summary), fit(line.detail)),
    )?;
    engine.emit(Event::Audit);
    Ok(())
}

pub fn list(engine: &Engine, request: GetAudit) -> Result<Audit> {
    // A removed repository's lines are still found by its name.
    let repo = request.repo.map(|given| engine.repo(&given).map_or(given, |repo| repo.name.clone()));
    let before = request.before.unwrap_or(i64::MAX);
    let audit = engine.db.lock().all(
        "SELECT id, time, client, repo, tool, event, summary, detail FROM audit
         WHERE id < ?1 AND repo = coalesce(?2, repo) AND client = coalesce(?3, client)
           AND tool = coalesce(?4, tool) AND event = coalesce(?5, event)
         ORDER BY id DESC LIMIT ?6",
        (before, repo, request.client, request.tool, request.event, request.limit.unwrap_or(100)),
        |row| {
            let (id, time, client, repo, tool, event, summary, detail) = row.try_into()?;
            Ok(AuditRow { id, time, client, repo, tool, event, summary, detail })
        },
    )?;
    Ok(Audit { audit })
}
