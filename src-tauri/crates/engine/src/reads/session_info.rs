//! Sessions as the window and the command line list them.

use super::Reads;
use crate::{
    Result,
    api::{GetSessions, SessionInfo, Sessions},
    db::Session,
    repos::Repo,
};

const USUAL_PAGE: u32 = 100;

impl Reads {
    pub fn list_sessions(&self, request: GetSessions) -> Result<Sessions> {
        let repo = self.repos.named(&request.repo)?;
        self.indexes.of(&repo).read_on()?;
        let sessions = self.db.latest_sessions(repo.id, request.limit.unwrap_or(USUAL_PAGE))?;
        Ok(Sessions {
            sessions: sessions.iter().map(|session| self.session_info(&repo, session)).collect::<Result<_>>()?,
        })
    }

    /// Whether Belay saw its changes taken back. An open session may only be between two attempts.
    pub fn is_reverted(&self, repo: &Repo, session: &Session) -> Result<bool> {
        Ok(session.ended.is_some() && self.indexes.of(repo).attempt(&session.id)?.is_reverted())
    }

    pub fn session_info(&self, repo: &Repo, session: &Session) -> Result<SessionInfo> {
        Ok(SessionInfo {
            id: session.id.clone(),
            repo: repo.name.clone(),
            client: session.client.clone(),
            goal: session.goal.clone(),
            started: session.started,
            ended: session.ended,
            outcome: session.outcome,
            notes: session.notes.clone(),
            reverted: self.is_reverted(repo, session)?,
            start_snapshot: session.start_snapshot.to_string(),
            end_snapshot: session.end_snapshot.map(|id| id.to_string()),
            commands: self.db.commands_of_session(session.number)?,
        })
    }
}
