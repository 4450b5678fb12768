//! The tables `sessions`, `remarks` and `edits`.

use belay_history::{Credit, RepoPath, SnapshotId};
use rusqlite::Row;

use super::{Database, Named, Queries};
use crate::{
    Result,
    api::{Moment, Outcome},
};

const SELECT: &str = "SELECT number, id, repo, client, conversation, goal, started, active, ended, outcome, notes,
                      start_snapshot, end_snapshot, imported IS NOT NULL FROM sessions";

#[derive(Debug, Clone)]
pub struct Session {
    pub number: i64,
    pub id: String,
    pub repo: i64,
    pub client: String,
    /// The assistant's own id for the conversation, where a hook gave one.
    pub conversation: Option<String>,
    pub goal: String,
    pub started: Moment,
    /// When its assistant was last heard.
    pub active: Moment,
    pub ended: Option<Moment>,
    pub outcome: Option<Outcome>,
    pub notes: Option<String>,
    /// As they were given out. Thinning may have rewritten them since: pass them through `Store::resolve`.
    pub start_snapshot: SnapshotId,
    pub end_snapshot: Option<SnapshotId>,
    /// It was read from a transcript. Its snapshots' ids, and those of its turns and commands, then name nothing.
    pub is_imported: bool,
}

pub struct NewSession<'a> {
    pub id: &'a str,
    pub repo: i64,
    pub client: &'a str,
    pub conversation: Option<&'a str>,
    pub goal: &'a str,
    pub started: Moment,
    pub start_snapshot: SnapshotId,
}

/// Something that was said in a session. Prompts and closing words are remarks only in format 1, which had no turns.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Remark {
    Prompt,
    Checkpoint,
    Closing,
}

impl Session {
    fn from_row(row: &Row) -> rusqlite::Result<Self> {
        let (
            number,
            id,
            repo,
            client,
            conversation,
            goal,
            started,
            active,
            ended,
            Named(outcome),
            notes,
            start,
            end,
            is_imported,
        ) = row.try_into()?;
        let (Named(start_snapshot), Named(end_snapshot)) = (start, end);
        Ok(Self {
            number,
            id,
            repo,
            client,
            conversation,
            goal,
            started,
            active,
            ended,
            outcome,
            notes,
            start_snapshot,
            end_snapshot,
            is_imported,
        })
    }

    pub fn credit(&self) -> Credit {
        Credit { session: Some(self.id.clone()), client: Some(self.client.clone()) }
    }
}

impl Database {
    pub fn session_with_id(&self, id: &str) -> Result<Option<Session>> {
        self.lock().first(&format!("{SELECT} WHERE id = ?"), [id], Session::from_row)
    }

    pub fn session_numbered(&self, number: i64) -> Result<Option<Session>> {
        self.lock().first(&format!("{SELECT} WHERE number = ?"), [number], Session::from_row)
    }

    /// An imported session is numbered when it is stored, so a higher number need not be a later session.
    pub fn newest_sessions_first(&self, numbers: &[i64]) -> Result<Vec<i64>> {
        let sql = "SELECT number FROM sessions WHERE number IN (SELECT value FROM json_each(?))
                   ORDER BY started DESC, number DESC";
        self.lock().column(sql, [serde_json::to_string(numbers)?])
    }

    pub fn numbers_of_sessions(&self, ids: &[String]) -> Result<Vec<i64>> {
        let sql = "SELECT number FROM sessions WHERE id IN (SELECT value FROM json_each(?))";
        self.lock().column(sql, [serde_json::to_string(ids)?])
    }

    /// Most recently active first.
    pub fn open_sessions(&self, repo: i64) -> Result<Vec<Session>> {
        let sql = format!(
            "{SELECT} INDEXED BY open_sessions WHERE repo = ? AND ended IS NULL ORDER BY active DESC, number DESC"
        );
        self.lock().all(&sql, [repo], Session::from_row)
    }

    /// Whom saves are credited to while no other is preferred: the most recently active session that may be at work.
    /// Between turns that is nobody, though the main line still stands. With no open session there is no credit.
    pub fn credit_in(&self, repo: i64, preferred: Option<&str>) -> Result<Option<Credit>> {
        let (open, running) = (self.open_sessions(repo)?, self.running_turns(repo)?);
        let is_at_work = |session: &&Session| {
            session.conversation.is_none() || running.iter().any(|turn| turn.session == session.number)
        };
        let at_work = open.iter().filter(is_at_work).min_by_key(|session| Some(session.id.as_str()) != preferred);
        Ok((!open.is_empty()).then(|| at_work.map(Session::credit).unwrap_or_default()))
    }

    /// The repositories with an open session that has not been active since this time.
    pub fn repos_with_sessions_idle_since(&self, time: Moment) -> Result<Vec<i64>> {
        let sql = "SELECT DISTINCT repo FROM sessions INDEXED BY open_sessions WHERE ended IS NULL AND active <= ?";
        self.lock().column(sql, [time])
    }

    /// Newest first.
    pub fn latest_sessions(&self, repo: i64, limit: u32) -> Result<Vec<Session>> {
        let sql = format!("{SELECT} WHERE repo = ? ORDER BY started DESC, number DESC LIMIT ?");
        self.lock().all(&sql, (repo, limit), Session::from_row)
    }

    /// Most recently active first.
    pub fn last_active_sessions(&self, repo: i64, limit: u32) -> Result<Vec<Session>> {
        let sql = format!("{SELECT} WHERE repo = ? ORDER BY active DESC, number DESC LIMIT ?");
        self.lock().all(&sql, (repo, limit), Session::from_row)
    }

    /// In every repository, newest first.
    pub fn sessions_of_conversation(&self, conversation: &str) -> Result<Vec<Session>> {
        let sql = format!("{SELECT} WHERE conversation = ? ORDER BY number DESC");
        self.lock().all(&sql, [conversation], Session::from_row)
    }

    /// The sessions that changed after this revision, and the revision that they bring a reader up to.
    pub fn sessions_revised_after(&self, repo: i64, revision: i64) -> Result<(Vec<Session>, i64)> {
        let db = self.lock();
        let newest = db.value("SELECT max(revision) FROM sessions WHERE repo = ?", [repo])?.unwrap_or(0);
        Ok((db.all(&format!("{SELECT} WHERE repo = ? AND revision > ?"), (repo, revision), Session::from_row)?, newest))
    }

    /// How many have this number or a higher one.
    pub fn count_sessions_from(&self, repo: i64, number: i64) -> Result<u64> {
        let sql = "SELECT count(*) FROM sessions WHERE repo = ? AND number >= ?";
        Ok(self.lock().value(sql, (repo, number))?.unwrap_or(0))
    }

    /// On the disk.
    pub fn add_session(&self, session: NewSession<'_>) -> Result<()> {
        let NewSession { id, repo, client, conversation, goal, started, start_snapshot } = session;
        let sql =
            "INSERT INTO sessions (id, repo, client, conversation, goal, started, active, start_snapshot, revision)
                   VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?6, ?7, 0)";
        self.durably(|db| db.run(sql, (id, repo, client, conversation, goal, started, Named(start_snapshot)))).map(drop)
    }

    /// On the disk.
    pub fn end_session(&self, number: i64, time: Moment, snapshot: SnapshotId) -> Result<()> {
        let sql = "UPDATE sessions SET ended = ?, end_snapshot = ? WHERE number = ?";
        self.durably(|db| db.run(sql, (time, Named(snapshot), number))).map(drop)
    }

    /// On the disk.
    pub fn reopen_session(&self, number: i64, time: Moment) -> Result<()> {
        let sql = "UPDATE sessions SET ended = NULL, end_snapshot = NULL, active = ? WHERE number = ?";
        self.durably(|db| db.run(sql, (time, number))).map(drop)
    }

    /// On the disk. What is not given stays as it was.
    pub fn set_session_claims(
        &self,
        number: i64,
        outcome: Option<Outcome>,
        notes: Option<&str>,
        commit_hash: Option<&str>,
    ) -> Result<()> {
        let sql = "UPDATE sessions SET outcome = coalesce(?, outcome), notes = coalesce(?, notes),
                   commit_hash = coalesce(?, commit_hash) WHERE number = ?";
        self.durably(|db| db.run(sql, (Named(outcome), notes, commit_hash, number))).map(drop)
    }

    /// On the disk.
    pub fn set_session_branch(&self, number: i64, branch: Option<&str>) -> Result<()> {
        self.lock()
            .run("UPDATE sessions SET branch = ?1 WHERE number = ?2 AND branch IS NOT ?1", (branch, number))
            .map(drop)
    }

    pub fn branch_of_session(&self, number: i64) -> Result<Option<String>> {
        self.lock().value("SELECT branch FROM sessions WHERE number = ?", [number])
    }

    pub fn set_session_goal(&self, number: i64, goal: &str) -> Result<()> {
        self.durably(|db| db.run("UPDATE sessions SET goal = ? WHERE number = ?", (goal, number))).map(drop)
    }

    pub fn set_session_conversation(&self, number: i64, conversation: &str) -> Result<()> {
        self.lock().run("UPDATE sessions SET conversation = ? WHERE number = ?", (conversation, number)).map(drop)
    }

    pub fn set_session_start(&self, number: i64, snapshot: SnapshotId) -> Result<()> {
        self.lock().run("UPDATE sessions SET start_snapshot = ? WHERE number = ?", (Named(snapshot), number)).map(drop)
    }

    /// Moves the end of a session that has ended, for a hook that came after it.
    pub fn extend_ended_session(&self, number: i64, snapshot: SnapshotId) -> Result<()> {
        let sql = "UPDATE sessions SET end_snapshot = ? WHERE number = ? AND ended IS NOT NULL";
        self.lock().run(sql, (Named(snapshot), number)).map(drop)
    }

    pub fn note_session_active(&self, number: i64, time: Moment) -> Result<()> {
        self.lock().run("UPDATE sessions SET active = ? WHERE number = ?", (time, number)).map(drop)
    }

    /// Notes activity, and gives the session the next revision of its repository. An imported one is never active again.
    pub fn note_session_revised(&self, session: &Session, time: Moment) -> Result<()> {
        let sql = "UPDATE sessions SET active = iif(imported IS NULL, ?1, active),
                   revision = (SELECT max(revision) + 1 FROM sessions WHERE repo = ?2) WHERE number = ?3";
        self.lock().run(sql, (time, session.repo, session.number)).map(drop)
    }

    /// Deletes all that was said and run in a session, on the disk.
    pub fn delete_session_text(&self, number: i64) -> Result<()> {
        self.durably(|db| {
            db.run("UPDATE sessions SET goal = '(text deleted)', notes = NULL WHERE number = ?", [number])?;
            db.run("DELETE FROM remarks WHERE session = ?", [number])?;
            db.run("UPDATE turns SET prompt = NULL, closing_words = NULL WHERE session = ?", [number])?;
            db.run("DELETE FROM imported_commands WHERE session = ?", [number])?;
            db.run("DELETE FROM commands WHERE session = ?", [number]).map(drop)
        })
    }

    /// Oldest first.
    pub fn remarks(&self, session: i64) -> Result<Vec<(Remark, String)>> {
        self.lock().all("SELECT kind, text FROM remarks WHERE session = ? ORDER BY id", [session], |row| {
            row.try_into().map(|(Named(kind), text)| (kind, text))
        })
    }

    pub fn add_remark(&self, session: i64, kind: Remark, text: &str) -> Result<()> {
        self.lock()
            .run("INSERT INTO remarks (session, kind, text) VALUES (?, ?, ?)", (session, Named(kind), text))
            .map(drop)
    }

    /// The files that format 1 noted as reported by a session's hooks, without saying which of their changes.
    pub fn reported_edits(&self, session: i64) -> Result<Vec<RepoPath>> {
        let paths: Vec<Vec<u8>> = self.lock().column("SELECT path FROM edits WHERE session = ?", [session])?;
        Ok(paths.into_iter().map(RepoPath::new).collect::<Result<_, _>>()?)
    }

    /// Forgets that this file, or any in this folder, was edited. On the disk.
    pub fn delete_edits_under(&self, repo: i64, path: &RepoPath) -> Result<()> {
        let delete = |table| {
            format!(
                "DELETE FROM {table} WHERE session IN (SELECT number FROM sessions WHERE repo = ?1)
                 AND (path = ?2 OR substr(path, 1, length(?3)) = ?3)"
            )
        };
        let key = (repo, path.as_bytes(), [path.as_bytes(), b"/"].concat());
        self.durably(|db| {
            ["edits", "claims", "trials", "imported_edits"]
                .into_iter()
                .try_for_each(|table| db.run(&delete(table), key.clone()).map(drop))
        })
    }
}
