//! Sessions that were read from transcripts, and the tables `imported_commands` and `imported_edits`.

use std::collections::BTreeMap;

use belay_history::{RepoPath, SnapshotId};
use rusqlite::Connection;

use super::{Database, Named, Queries, StoredCommand};
use crate::{
    Result,
    api::{CommandRun, Moment},
};

/// How far a conversation has been imported.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ImportedSoFar {
    pub session: i64,
    pub repo: i64,
    /// The time of the last thing that was read.
    pub until: Moment,
}

/// A conversation, or what it has gained since `so_far`.
pub struct ImportedPart<'a> {
    pub repo: i64,
    pub client: &'a str,
    pub conversation: &'a str,
    pub so_far: Option<ImportedSoFar>,
    /// These three are for a session that is new.
    pub id: &'a str,
    pub goal: &'a str,
    pub branch: Option<&'a str>,
    pub turns: &'a [ImportedTurn],
}

#[derive(Default)]
pub struct ImportedTurn {
    /// False for work with no prompt before it, which goes on with the session's last turn if there is one.
    pub is_prompted: bool,
    pub prompt: Option<String>,
    pub closing_words: Option<String>,
    pub started: Moment,
    pub ended: Moment,
    pub edits: BTreeMap<RepoPath, Moment>,
    pub commands: Vec<StoredCommand>,
}

fn so_far(db: &Connection, client: &str, conversation: &str) -> Result<Option<ImportedSoFar>> {
    let sql = "SELECT number, repo, ended FROM sessions WHERE client = ? AND imported = ?";
    db.first(sql, (client, conversation), |row| {
        row.try_into().map(|(session, repo, until)| ImportedSoFar { session, repo, until })
    })
}

/// The id of no snapshot.
fn no_snapshot() -> Named<SnapshotId> {
    Named(SnapshotId::from_bytes([0; 20]))
}

fn add_turn(db: &Connection, repo: i64, session: i64, turn: &ImportedTurn) -> Result<()> {
    let ImportedTurn { is_prompted, prompt, closing_words, started, ended, edits, commands } = turn;
    let last: i64 = db.value("SELECT max(number) FROM turns WHERE session = ?", [session])?.unwrap_or(0);
    let number = if *is_prompted { last + 1 } else { last.max(1) };
    db.run(
        "INSERT INTO turns (session, number, repo, prompt, closing_words, started, ended, start_snapshot, end_snapshot, since, heard)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?8, 0, 0)
         ON CONFLICT DO UPDATE SET closing_words = ?5, ended = ?7, revision = revision + 1",
        (session, number, repo, prompt, closing_words, started, ended, no_snapshot()),
    )?;
    for (path, time) in edits {
        db.run("REPLACE INTO imported_edits VALUES (?, ?, ?, ?)", (session, number, path.as_bytes(), time))?;
    }
    for StoredCommand { run, kind, failure, .. } in commands {
        let CommandRun { command, result, exit_code, time, output, check, .. } = run;
        db.run(
            "INSERT INTO imported_commands VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (session, number, command, Named(result), exit_code, time, output, check, Named(kind), failure),
        )?;
    }
    Ok(())
}

impl Database {
    pub fn imported_so_far(&self, client: &str, conversation: &str) -> Result<Option<ImportedSoFar>> {
        so_far(&self.lock(), client, conversation)
    }

    pub fn count_imported(&self, repo: i64) -> Result<i64> {
        let sql = "SELECT count(*) FROM sessions WHERE repo = ? AND imported IS NOT NULL";
        Ok(self.lock().value(sql, [repo])?.unwrap_or(0))
    }

    /// When each of this client's turns began, whether it was imported, and its prompt if that is stored.
    pub fn starts_of_turns(
        &self,
        repo: i64,
        client: &str,
        since: Moment,
    ) -> Result<Vec<(Moment, bool, Option<String>)>> {
        let sql =
            "SELECT turns.started, imported IS NOT NULL, prompt FROM sessions JOIN turns ON session = sessions.number
                   WHERE client = ? AND sessions.repo = ? AND (imported IS NULL OR sessions.ended >= ?)";
        self.lock().all(sql, (client, repo, since), |row| row.try_into())
    }

    /// Stores all of it or nothing. Answers false if there is no turn, or another import has come first.
    pub fn add_imported(&self, part: &ImportedPart<'_>) -> Result<bool> {
        let ImportedPart { repo, client, conversation, id, goal, branch, turns, .. } = *part;
        let Some((first, last)) = turns.first().zip(turns.last()) else { return Ok(false) };
        self.transaction(|db| {
            if so_far(db, client, conversation)? != part.so_far {
                return Ok(false);
            }
            if part.so_far.is_none() {
                db.run(
                    "INSERT INTO sessions (id, repo, client, imported, goal, started, active, start_snapshot, end_snapshot, revision, branch)
                     VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?6, ?7, ?7, 0, ?8)",
                    (id, repo, client, conversation, goal, first.started, no_snapshot(), branch),
                )?;
            }
            let session = part.so_far.map_or_else(|| db.last_insert_rowid(), |it| it.session);
            turns.iter().try_for_each(|turn| add_turn(db, repo, session, turn))?;
            let sql = "UPDATE sessions SET ended = ?1, active = ?1,
                       revision = (SELECT max(revision) + 1 FROM sessions WHERE repo = ?2) WHERE number = ?3";
            db.run(sql, (last.ended, repo, session)).map(|_| true)
        })
    }

    /// Oldest first. None names a snapshot.
    pub(super) fn imported_commands(&self, session: i64) -> Result<Vec<StoredCommand>> {
        let sql = "SELECT command, result, exit_code, time, output, check_key, kind, failure, turn
                   FROM imported_commands WHERE session = ? ORDER BY id";
        self.lock().all(sql, [session], |row| {
            let (command, Named(result), exit_code, time, output, check, Named(kind), failure, turn) =
                row.try_into()?;
            let run = CommandRun { command, result, exit_code, time, snapshot: String::new(), output, check };
            Ok(StoredCommand { run, kind, failure, turn, snapshot_time: Moment(0) })
        })
    }

    /// The files that an imported turn edited, each with the time of its last edit.
    pub fn imported_edits(&self, session: i64, turn: i64) -> Result<Vec<(RepoPath, Moment)>> {
        let sql = "SELECT path, time FROM imported_edits WHERE session = ? AND turn = ?";
        let rows: Vec<(Vec<u8>, Moment)> = self.lock().all(sql, (session, turn), |row| row.try_into())?;
        rows.into_iter().map(|(path, time)| Ok((RepoPath::new(path)?, time))).collect()
    }

    /// The numbers of the imported sessions that edited this file, or any in this folder.
    pub fn imported_sessions_that_edited(&self, repo: i64, path: &RepoPath) -> Result<Vec<i64>> {
        let sql = "SELECT DISTINCT session FROM imported_edits JOIN sessions ON number = session
                   WHERE repo = ?1 AND (path = ?2 OR substr(path, 1, length(?3)) = ?3)";
        self.lock().column(sql, (repo, path.as_bytes(), [path.as_bytes(), b"/"].concat()))
    }
}
