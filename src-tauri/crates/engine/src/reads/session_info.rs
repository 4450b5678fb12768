//! Sessions and their turns, as the window and the command line list them.

use std::time::Duration;

use super::Reads;
use crate::{
    Result,
    api::{CommitInfo, GetSessions, HintInfo, SessionInfo, Sessions, TurnInfo},
    db::{Session, StoredCommand, Turn},
    index::Commit,
    repos::Repo,
    sessions::{ChangedFiles, standing},
};

const USUAL_PAGE: u32 = 100;
/// Enough for a commit that was just made. A list does not wait for the old ones, which hold no session's work.
const WAIT_FOR_COMMITS: Duration = Duration::from_millis(100);

/// A turn, with what is derived about it.
pub struct TurnFacts {
    pub id: String,
    pub turn: Turn,
    pub files: ChangedFiles,
    pub result: Option<StoredCommand>,
    pub hints: Vec<HintInfo>,
}

impl Reads {
    pub fn list_sessions(&self, request: GetSessions) -> Result<Sessions> {
        let repo = self.repos.named(&request.repo)?;
        self.indexes.of(&repo).read_on()?;
        let sessions = self.db.latest_sessions(repo.id, request.limit.unwrap_or(USUAL_PAGE))?;
        if !sessions.is_empty() {
            self.ask_commits(&repo, WAIT_FOR_COMMITS, &mut Vec::new(), |_| Ok(()));
        }
        Ok(Sessions {
            sessions: sessions.iter().map(|session| self.session_info(&repo, session)).collect::<Result<_>>()?,
        })
    }

    /// Oldest first. `commands` are the session's.
    pub fn turns_of(&self, repo: &Repo, session: &Session, commands: &[StoredCommand]) -> Result<Vec<TurnFacts>> {
        let index = self.indexes.of(repo);
        let facts = |turn: Turn| {
            let result = standing(commands.iter().filter(|command| command.turn == Some(turn.number))).cloned();
            Ok(TurnFacts {
                id: format!("{}/{}", session.id, turn.number),
                files: index.files_of_turn(session, &turn)?,
                result,
                hints: self.db.hints_of_turn(&turn)?,
                turn,
            })
        };
        self.db.turns(session.number)?.into_iter().map(facts).collect()
    }

    /// The `seq` of the snapshot by which Belay saw all of a session's changes taken back. An open session may only be
    /// between two attempts, and of one that may have changed more than is known, nothing can be said.
    pub fn reverted_at(&self, repo: &Repo, session: &Session, turns: &[TurnFacts]) -> Result<Option<i64>> {
        let index = self.indexes.of(repo);
        let Some(ended) = session.ended else { return Ok(None) };
        let is_known = turns.iter().all(|it| it.files.unknown.is_empty()) && index.is_judged_up_to(ended)?;
        Ok(if is_known { index.attempt(&session.id)?.reverted_at() } else { None })
    }

    pub fn session_info(&self, repo: &Repo, session: &Session) -> Result<SessionInfo> {
        let commands = self.db.commands_of_session(session.number)?;
        let turns = self.turns_of(repo, session, &commands)?;
        Ok(SessionInfo {
            id: session.id.clone(),
            repo: repo.name.clone(),
            client: session.client.clone(),
            goal: session.goal.clone(),
            started: session.started,
            ended: session.ended,
            outcome: session.outcome,
            notes: session.notes.clone(),
            reverted: self.reverted_at(repo, session, &turns)?.is_some(),
            imported: session.is_imported,
            start_snapshot: if session.is_imported { String::new() } else { session.start_snapshot.to_string() },
            end_snapshot: session.end_snapshot.filter(|_| !session.is_imported).map(|id| id.to_string()),
            result: standing(&commands).map(|command| command.run.clone()),
            commands: commands.into_iter().map(|command| command.run).collect(),
            turns: turns.into_iter().map(TurnInfo::from).collect(),
            commits: self.commits_holding(repo, session).into_iter().map(CommitInfo::from).collect(),
        })
    }
}

impl From<TurnFacts> for TurnInfo {
    fn from(TurnFacts { id, turn, files, result, hints }: TurnFacts) -> Self {
        Self {
            id,
            prompt: turn.prompt,
            closing_words: turn.closing_words,
            started: turn.started,
            since: turn.since,
            ended: turn.ended,
            files: files.own.into_iter().collect(),
            swept: files.swept.into_iter().collect(),
            unknown_files: files.unknown.into_iter().collect(),
            result: result.map(|command| command.run),
            hints,
        }
    }
}

impl From<Commit> for CommitInfo {
    fn from(commit: Commit) -> Self {
        Self { subject: commit.subject().to_owned(), time: commit.time, id: commit.id }
    }
}
