//! The log of each request, decision, refusal and result.

use std::sync::Arc;

use belay_gate::Call;

use crate::{
    Result,
    api::Event,
    clock::WallClock,
    db::{AuditLine, Database},
    events::Events,
    masking::mask,
    text::clip_middle,
};

/// Keeps one flooding command from filling the log.
const LONGEST_TEXT: usize = 2000;

pub struct AuditLog {
    pub(super) db: Arc<Database>,
    pub(super) events: Events,
    pub(super) clock: WallClock,
}

impl AuditLog {
    pub fn record(&self, call: &Call, event: &str, summary: &str, detail: &str) -> Result<()> {
        let [repo, summary, detail] =
            &[&call.repo, summary, detail].map(|text| clip_middle(&mask(text), LONGEST_TEXT).into_owned());
        let line = AuditLine { client: &call.client, repo, tool: &call.tool, event, summary, detail };
        self.db.add_audit_line(self.clock.now(), line)?;
        self.events.emit(Event::Audit);
        Ok(())
    }

    /// For what has happened already, and cannot be held back because the log fails.
    pub fn record_anyway(&self, call: &Call, event: &str, summary: &str, detail: &str) {
        if let Err(error) = self.record(call, event, summary, detail) {
            tracing::warn!(%error, event, "could not write to the audit log");
        }
    }
}
