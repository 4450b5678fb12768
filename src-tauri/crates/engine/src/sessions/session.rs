//! Sessions as the database holds them.

use belay_history::{Credit, RepoPath, SnapshotId};
use rusqlite::{Params, Row};

use crate::{
    Engine, Error, Result,
    api::{Event, Moment, Outcome, SessionInfo},
    database::{Named, Queries},
    index,
    repos::Repo,
    text::clip,
};

#[derive(Debug, Clone)]
pub struct Session {
    pub number: i64,
    pub id: String,
    pub repo: i64,
    pub client: String,
    pub conversation: Option<String>,
    pub goal: String,
    pub started: Moment,
    pub ended: Option<Moment>,
    pub outcome: Option<Outcome>,
    pub notes: Option<String>,
    /// As they were given out. Thinning may have rewritten them since: pass them through `Store::resolve`.
    pub start_snapshot: SnapshotId,
    pub end_snapshot: Option<SnapshotId>,
}

/// Something that was said in a session.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Remark {
    Prompt,
    Checkpoint,
    Closing,
}

impl Session {
    fn from_row(row: &Row) -> rusqlite::Result<Self> {
        let (number, id, repo, client, conversation, goal, started, ended, Named(outcome), notes, start, end) =
            row.try_into()?;
        let (Named(start_snapshot), Named(end_snapshot)) = (start, end);
        Ok(Self {
            number,
            id,
            repo,
            client,
            conversation,
            goal,
            started,
            ended,
            outcome,
            notes,
            start_snapshot,
            end_snapshot,
        })
    }

    pub fn credit(&self) -> Credit {
        Credit { session: Some(self.id.clone()), client: Some(self.client.clone()) }
    }

    pub fn remarks(&self, engine: &Engine) -> Result<Vec<(Remark, String)>> {
        engine.db.lock().all("SELECT kind, text FROM remarks WHERE session = ? ORDER BY id", [self.number], |row| {
            row.try_into().map(|(Named(kind), text)| (kind, text))
        })
    }

    pub fn remark(&self, engine: &Engine, kind: Remark, text: &str) -> Result<()> {
        let row = (self.number, Named(kind), text);
        engine.db.lock().run("INSERT INTO remarks (session, kind, text) VALUES (?, ?, ?)", row)?;
        self.revised(engine)
    }

    /// The files that the assistant's hooks reported as its own edits.
    pub fn reported_edits(&self, engine: &Engine) -> Result<Vec<RepoPath>> {
        let paths: Vec<Vec<u8>> = engine.db.lock().column("SELECT path FROM edits WHERE session = ?", [self.number])?;
        Ok(paths.into_iter().map(RepoPath::new).collect::<Result<_, _>>()?)
    }

    /// Notes activity, and that recall must read this session again.
    pub fn revised(&self, engine: &Engine) -> Result<()> {
        engine.db.lock().run(
            "UPDATE sessions SET active = ?1, revision = (SELECT max(revision) + 1 FROM sessions WHERE repo = ?2)
             WHERE number = ?3",
            (engine.now(), self.repo, self.number),
        )?;
        if let Some(repo) = engine.repo_by_id(self.repo) {
            engine.emit(Event::Timeline { repo: repo.name.clone() });
        }
        engine.indexer.ring();
        Ok(())
    }

    /// Whether Belay saw its changes taken back. An open session may only be between two attempts.
    pub fn is_reverted(&self, repo: &Repo) -> Result<bool> {
        Ok(self.ended.is_some() && index::attempt(repo, &self.id)?.is_reverted())
    }

    pub fn info(&self, engine: &Engine, repo: &Repo) -> Result<SessionInfo> {
        Ok(SessionInfo {
            id: self.id.clone(),
            repo: repo.name.clone(),
            client: self.client.clone(),
            goal: self.goal.clone(),
            started: self.started,
            ended: self.ended,
            outcome: self.outcome,
            notes: self.notes.clone(),
            reverted: self.is_reverted(repo)?,
            start_snapshot: self.start_snapshot.to_string(),
            end_snapshot: self.end_snapshot.map(|id| id.to_string()),
            commands: super::commands::of_session(engine, self)?,
        })
    }
}

/// The sessions that the rest of a query, from its `WHERE` on, picks.
pub fn select(engine: &Engine, rest: &str, params: impl Params) -> Result<Vec<Session>> {
    let sql = format!(
        "SELECT number, id, repo, client, conversation, goal, started, ended, outcome, notes, start_snapshot, end_snapshot
         FROM sessions {rest}"
    );
    engine.db.lock().all(&sql, params, Session::from_row)
}

pub fn find(engine: &Engine, id: &str) -> Result<Option<Session>> {
    Ok(select(engine, "WHERE id = ?", [id])?.pop())
}

pub fn named(engine: &Engine, id: &str) -> Result<Session> {
    find(engine, id)?.ok_or_else(|| unknown(id))
}

pub fn unknown(id: &str) -> Error {
    Error::new(format!("there is no session \"{}\"", clip(id, 100)))
        .next("Use the id that start_session gave; `recall` and `list_repos` show sessions' ids.")
}

/// Most recently active first.
pub fn open_in(engine: &Engine, repo: &Repo) -> Result<Vec<Session>> {
    select(
        engine,
        "INDEXED BY open_sessions WHERE repo = ? AND ended IS NULL ORDER BY active DESC, number DESC",
        [repo.id],
    )
}

/// Newest first.
pub fn latest(engine: &Engine, repo: &Repo, limit: u32) -> Result<Vec<Session>> {
    select(engine, "WHERE repo = ? ORDER BY number DESC LIMIT ?", (repo.id, limit))
}
