//! The table `commands`: each command that ran, with its result and the snapshot that it ran on.

use rusqlite::Row;
use serde::{Deserialize, Serialize};

use super::{Actor, Database, Named, Queries};
use crate::{
    Result,
    api::{CommandRun, Moment},
};

const COLUMNS: &str =
    "command, result, exit_code, time, snapshot, output, check_key, kind, failure, turn, snapshot_time";

/// In the order in which they speak for a session.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CommandKind {
    Test,
    Build,
    Lint,
    /// It checks nothing, so its ending is no result.
    #[serde(rename = "none")]
    Other,
}

#[derive(Debug, Clone)]
pub struct StoredCommand {
    pub run: CommandRun,
    pub kind: CommandKind,
    /// The line of its output that states the failure.
    pub failure: Option<String>,
    pub turn: Option<i64>,
    /// The time of the snapshot that it ran on.
    pub snapshot_time: Moment,
}

/// A command, and where it stands among all.
#[derive(Debug, Clone)]
pub struct PastRun {
    pub id: i64,
    pub repo: i64,
    pub actor: Option<Actor>,
    pub command: StoredCommand,
}

fn from_row(row: &Row) -> rusqlite::Result<StoredCommand> {
    let (
        command,
        Named(result),
        exit_code,
        time,
        snapshot,
        output,
        check,
        Named::<Option<_>>(kind),
        failure,
        turn,
        snapshot_time,
    ) = row.try_into()?;
    let run = CommandRun { command, result, exit_code, time, snapshot, output, check };
    Ok(StoredCommand { run, kind: kind.unwrap_or(CommandKind::Other), failure, turn, snapshot_time })
}

fn past_run(row: &Row) -> rusqlite::Result<PastRun> {
    let command = from_row(row)?;
    let actor = row.get::<_, Option<i64>>("session")?.map(|session| Actor { session, turn: command.turn });
    Ok(PastRun { id: row.get("id")?, repo: row.get("repo")?, actor, command })
}

impl Database {
    /// `prints` stand for what went wrong in it. Gives its id.
    pub fn add_command(&self, repo: i64, actor: Option<Actor>, stored: &StoredCommand, prints: &[i64]) -> Result<i64> {
        let StoredCommand { run, kind, failure, turn, snapshot_time } = stored;
        let CommandRun { command, result, exit_code, time, snapshot, output, check } = run;
        let sql =
            format!("INSERT INTO commands (repo, session, {COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
        let session = actor.map(|actor| actor.session);
        let row = (
            repo,
            session,
            command,
            Named(result),
            exit_code,
            time,
            snapshot,
            output,
            check,
            Named(kind),
            failure,
            turn,
            snapshot_time,
        );
        self.transaction(|db| {
            let id = db.run(&sql, row).map(|_| db.last_insert_rowid())?;
            let add = |print| db.run("INSERT OR IGNORE INTO failures VALUES (?, ?)", (id, print)).map(drop);
            prints.iter().try_for_each(add).map(|()| id)
        })
    }

    /// The last runs before the one with the id `before` that failed in this way, newest first.
    pub fn runs_that_failed_with(&self, print: i64, before: i64, limit: u32) -> Result<Vec<PastRun>> {
        let sql = format!(
            "SELECT {COLUMNS}, id, repo, session FROM commands WHERE id IN
             (SELECT command FROM failures WHERE print = ? AND command < ? ORDER BY command DESC LIMIT ?)
             ORDER BY id DESC"
        );
        self.lock().all(&sql, (print, before, limit), past_run)
    }

    /// The runs in a repository that came next after `run`, oldest first.
    pub fn runs_after(&self, run: &PastRun, limit: u32) -> Result<Vec<PastRun>> {
        let sql =
            format!("SELECT {COLUMNS}, id, repo, session FROM commands WHERE id > ? AND +repo = ? ORDER BY id LIMIT ?");
        self.lock().all(&sql, (run.id, run.repo, limit), past_run)
    }

    /// Oldest first.
    pub fn commands_of_session(&self, session: i64) -> Result<Vec<StoredCommand>> {
        let sql = format!("SELECT {COLUMNS} FROM commands WHERE session = ? ORDER BY id");
        let recorded = self.lock().all(&sql, [session], from_row)?;
        if recorded.is_empty() { self.imported_commands(session) } else { Ok(recorded) }
    }

    /// Those that ended at this time or later, imported ones too, oldest first.
    pub fn commands_since(&self, repo: i64, time: Moment) -> Result<Vec<StoredCommand>> {
        let sql = format!("SELECT {COLUMNS} FROM commands WHERE repo = ? AND time >= ? ORDER BY id");
        let mut commands = self.lock().all(&sql, (repo, time), from_row)?;
        let sql = "SELECT number FROM sessions WHERE repo = ? AND imported IS NOT NULL AND ended >= ?";
        let sessions: Vec<i64> = self.lock().column(sql, (repo, time))?;
        for session in sessions {
            commands.extend(self.imported_commands(session)?.into_iter().filter(|it| it.run.time >= time));
        }
        commands.sort_by_key(|it| it.run.time);
        Ok(commands)
    }

    /// When the end of a session's last command was heard.
    pub fn last_command_time(&self, session: i64) -> Result<Option<Moment>> {
        self.lock().value("SELECT time FROM commands WHERE session = ? ORDER BY id DESC LIMIT 1", [session])
    }

    /// Those that ran on snapshots taken in this interval, oldest first.
    pub fn commands_on_snapshots(&self, repo: i64, from: Moment, to: Moment) -> Result<Vec<StoredCommand>> {
        let sql =
            format!("SELECT {COLUMNS} FROM commands WHERE repo = ? AND snapshot_time BETWEEN ? AND ? ORDER BY id");
        self.lock().all(&sql, (repo, from, to), from_row)
    }

    /// The last run that passed of this check, or of exactly this command.
    pub fn last_pass_of(&self, repo: i64, check: Option<&str>, command: &str) -> Result<Option<CommandRun>> {
        let sql = format!(
            "SELECT {COLUMNS} FROM commands WHERE repo = ? AND result = 'passed' AND (check_key = ? OR command = ?)
             ORDER BY id DESC LIMIT 1"
        );
        self.lock().first(&sql, (repo, check, command), |row| Ok(from_row(row)?.run))
    }

    /// The last run of tests that passed or failed, before the one with the id `before`.
    pub fn test_run_before(&self, repo: i64, before: i64) -> Result<Option<PastRun>> {
        let sql = format!(
            "SELECT {COLUMNS}, id, repo, session FROM commands
             WHERE repo = ? AND result != 'unknown' AND kind = ? AND id < ? ORDER BY id DESC LIMIT 1"
        );
        self.lock().first(&sql, (repo, Named(CommandKind::Test), before), past_run)
    }

    /// For each part of the interval on whose snapshots checks ran: its number, and how many passed and failed.
    pub fn count_results(
        &self,
        repo: i64,
        since: Moment,
        until: Moment,
        part_ms: i64,
    ) -> Result<Vec<(usize, u64, u64)>> {
        let sql = "SELECT (snapshot_time - ?2) / ?4, sum(result = 'passed'), sum(result = 'failed') FROM commands
                   WHERE repo = ?1 AND snapshot_time >= ?2 AND snapshot_time < ?3 AND check_key IS NOT NULL GROUP BY 1";
        self.lock().all(sql, (repo, since, until, part_ms), |row| row.try_into())
    }

    /// Hands `judge` each command that format 1 stored, with its repository's path, and keeps what it gives back.
    pub fn judge_old_commands(&self, mut judge: impl FnMut(&str, StoredCommand) -> StoredCommand) -> Result<()> {
        self.transaction(|db| {
            let sql = "SELECT commands.id, path FROM commands JOIN repos ON repos.id = repo WHERE kind IS NULL";
            for (id, root) in db.all(sql, [], |row| <(i64, String)>::try_from(row))? {
                let old = db.first(&format!("SELECT {COLUMNS} FROM commands WHERE id = ?"), [id], from_row)?;
                let Some(StoredCommand { run, kind, failure, .. }) = old.map(|old| judge(&root, old)) else { continue };
                let sql = "UPDATE commands
                           SET command = ?, output = ?, result = ?, check_key = ?, kind = ?, failure = ? WHERE id = ?";
                db.run(sql, (run.command, run.output, Named(run.result), run.check, Named(kind), failure, id))?;
            }
            Ok(())
        })
    }
}
