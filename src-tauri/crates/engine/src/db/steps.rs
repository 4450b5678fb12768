//! The tables `steps` and `claims`: when each assistant was at work, and which changes it reported.
//!
//! Every time here is a snapshot's. An interval leaves out its `since` and takes in its `until`.

use belay_history::{Kept, RepoPath, SnapshotId};
use rusqlite::Row;
use serde::{Deserialize, Serialize};

use super::{Database, Named, Queries};
use crate::{Result, api::Moment};

/// As in the index `long_steps`. Shorter steps are found by their start, and these few by their end.
const LONG_STEP_MS: i64 = 600_000;

/// A session, and its turn if it has turns.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Actor {
    pub session: i64,
    pub turn: Option<i64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepKind {
    /// A command whose start and end were both heard in time.
    Command,
    /// A command whose end has not been heard. It is still running, or more often was refused.
    Unended,
    /// A command may have been running: one of its hooks came late, or its start was not heard.
    Unclear,
    /// No hook can tell Belay what the assistant did.
    Unwatched,
}

#[derive(Debug, Clone, Copy)]
pub struct Step {
    pub actor: Actor,
    pub kind: StepKind,
    pub since: Moment,
    pub until: Moment,
}

impl Step {
    /// The `until` of a step with no end in sight.
    pub const ENDLESS: Moment = Moment(1 << 62);
}

/// A command whose end has not been heard.
pub struct UnfinishedStep {
    pub id: i64,
    pub actor: Actor,
    pub since: Moment,
    /// The snapshot that it began on.
    pub snapshot: SnapshotId,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ClaimKind {
    Edit,
    /// A git command put the file back, or removed it.
    Sweep,
    /// A command names the file as one that it writes, and another assistant's was running too.
    Named,
}

/// A change to one file that a step reported.
#[derive(Debug, Clone)]
pub struct Claim {
    pub actor: Actor,
    pub kind: ClaimKind,
    pub time: Moment,
    pub path: RepoPath,
    /// If only some of its lines are the step's, their hashes, once for each copy.
    pub lines: Option<Vec<u32>>,
}

const CLAIM_COLUMNS: &str = "session, turn, kind, time, path, lines";

impl Claim {
    fn from_row(row: &Row) -> rusqlite::Result<Self> {
        let (session, turn, Named(kind), time, path, lines): (_, _, _, _, Vec<u8>, Option<Vec<u8>>) = row.try_into()?;
        let path = RepoPath::new(path).map_err(rusqlite::types::FromSqlError::other)?;
        let lines = lines.map(|bytes| bytes.as_chunks().0.iter().map(|hash| u32::from_le_bytes(*hash)).collect());
        Ok(Self { actor: Actor { session, turn }, kind, time, path, lines })
    }
}

impl Database {
    /// Those that reach into this interval.
    pub fn steps_between(&self, repo: i64, since: Moment, until: Moment) -> Result<Vec<Step>> {
        let sql = format!(
            "SELECT session, turn, kind, since, until FROM steps INDEXED BY steps_by_start
             WHERE repo = ?1 AND since >= ?2 - {LONG_STEP_MS} AND since < ?3 AND until > ?2 AND until - since <= {LONG_STEP_MS}
             UNION ALL SELECT session, turn, kind, since, until FROM steps INDEXED BY long_steps
             WHERE repo = ?1 AND until > ?2 AND since < ?3 AND until - since > {LONG_STEP_MS}"
        );
        self.lock().all(&sql, (repo, since, until), |row| {
            let (session, turn, Named(kind), since, until) = row.try_into()?;
            Ok(Step { actor: Actor { session, turn }, kind, since, until })
        })
    }

    /// One in which no snapshot lies is not kept.
    pub fn add_step(&self, repo: i64, Step { actor, kind, since, until }: Step) -> Result<()> {
        let sql =
            "INSERT INTO steps (repo, session, turn, kind, since, until) SELECT ?1, ?2, ?3, ?4, ?5, ?6 WHERE ?6 > ?5";
        self.lock().run(sql, (repo, actor.session, actor.turn, Named(kind), since, until)).map(drop)
    }

    /// A command that has begun. `call` finds it again.
    pub fn add_unfinished_step(&self, repo: i64, step: Step, call: i64, snapshot: SnapshotId) -> Result<()> {
        let Step { actor, kind, since, until } = step;
        let sql = "INSERT INTO steps (repo, session, turn, kind, since, until, call, snapshot) VALUES (?, ?, ?, ?, ?, ?, ?, ?)";
        self.lock()
            .run(sql, (repo, actor.session, actor.turn, Named(kind), since, until, call, Named(snapshot)))
            .map(drop)
    }

    /// The newest with this `call`: an older one was refused or interrupted.
    pub fn unfinished_step(&self, session: i64, call: i64) -> Result<Option<UnfinishedStep>> {
        let sql = "SELECT id, turn, since, snapshot FROM steps WHERE session = ? AND call = ? ORDER BY id DESC LIMIT 1";
        self.lock().first(sql, (session, call), |row| {
            let (id, turn, since, Named(snapshot)) = row.try_into()?;
            Ok(UnfinishedStep { id, actor: Actor { session, turn }, since, snapshot })
        })
    }

    pub fn delete_step(&self, id: i64) -> Result<()> {
        self.lock().run("DELETE FROM steps WHERE id = ?", [id]).map(drop)
    }

    /// The start of the oldest of this actor's commands whose end has not been heard.
    pub fn oldest_unfinished_step(&self, actor: Actor) -> Result<Option<Moment>> {
        let sql = "SELECT min(since) FROM steps INDEXED BY unfinished_steps WHERE session = ? AND call IS NOT NULL AND turn IS ?";
        self.lock().value(sql, (actor.session, actor.turn))
    }

    /// Lets none of this actor's steps reach past this time.
    pub fn cut_steps_off(&self, actor: Actor, time: Moment) -> Result<()> {
        let sql = "UPDATE steps SET until = max(since, ?3) WHERE session = ?1 AND turn IS ?2 AND until > ?3";
        self.lock().run(sql, (actor.session, actor.turn, time)).map(drop)
    }

    /// The same for those of a session's commands whose end has not been heard.
    pub fn cut_unfinished_steps_off(&self, session: i64, time: Moment) -> Result<()> {
        let sql = "UPDATE steps INDEXED BY unfinished_steps SET until = max(since, ?2)
                   WHERE session = ?1 AND call IS NOT NULL AND until > ?2";
        self.lock().run(sql, (session, time)).map(drop)
    }

    pub fn claims_between(&self, repo: i64, since: Moment, until: Moment) -> Result<Vec<Claim>> {
        let sql = format!("SELECT {CLAIM_COLUMNS} FROM claims WHERE repo = ? AND time > ? AND time <= ?");
        self.lock().all(&sql, (repo, since, until), Claim::from_row)
    }

    /// The id of the newest claim in any repository.
    pub fn last_claim_id(&self) -> Result<i64> {
        Ok(self.lock().value("SELECT max(id) FROM claims", [])?.unwrap_or(0))
    }

    /// The claims with an id in this range that are about snapshots up to `time`.
    pub fn claims_made_after(&self, repo: i64, ids: (i64, i64), time: Moment) -> Result<Vec<Claim>> {
        let sql = format!(
            "SELECT {CLAIM_COLUMNS} FROM claims NOT INDEXED WHERE id > ? AND id <= ? AND repo = ? AND time <= ?"
        );
        self.lock().all(&sql, (ids.0, ids.1, repo, time), Claim::from_row)
    }

    pub fn add_claims(&self, repo: i64, claims: &[Claim]) -> Result<()> {
        let sql = format!("INSERT INTO claims (repo, {CLAIM_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?)");
        self.transaction(|db| {
            claims.iter().try_for_each(|Claim { actor, kind, time, path, lines }| {
                let lines: Option<Vec<u8>> =
                    lines.as_ref().map(|lines| lines.iter().flat_map(|hash| hash.to_le_bytes()).collect());
                db.run(&sql, (repo, actor.session, actor.turn, Named(kind), time, path.as_bytes(), lines)).map(drop)
            })
        })
    }

    /// The states that undo needs: whole at the edges of turns, sessions and edits, and kept apart at those of commands.
    pub fn states_to_keep(&self, repo: i64) -> Result<Kept> {
        let times = |sql: &str| -> Result<_> {
            let times: Vec<Moment> = self.lock().column(sql, (repo, Step::ENDLESS))?;
            Ok(times.into_iter().map(Moment::timestamp).collect())
        };
        Ok(Kept {
            whole: times(
                "SELECT since FROM turns WHERE repo = ?1 UNION SELECT heard FROM turns WHERE repo = ?1
                 UNION SELECT time - 1 FROM claims WHERE repo = ?1 UNION SELECT time FROM claims WHERE repo = ?1
                 UNION SELECT since FROM steps WHERE repo = ?1 AND turn IS NULL
                 UNION SELECT until FROM steps WHERE repo = ?1 AND turn IS NULL AND until < ?2",
            )?,
            apart: times(
                "SELECT since FROM steps WHERE repo = ?1 UNION SELECT until FROM steps WHERE repo = ?1 AND until < ?2",
            )?,
        })
    }
}
