//! Commands and their results, each tied to the snapshot that it ran on.

use belay_history::SnapshotId;
use rusqlite::Params;

use super::Session;
use crate::{
    Engine, Result,
    api::{CommandResult, CommandRun, Event, Moment},
    database::{Named, Queries},
    masking::mask,
    repos::Repo,
    text::{clip, clip_middle},
};

/// Enough for a command line, and not for a file piped through one.
const LONGEST_COMMAND: usize = 500;
/// Enough for a test runner's first failure and its summary.
const LONGEST_OUTPUT: usize = 2000;

pub struct Ran<'a> {
    pub session: Option<&'a Session>,
    pub command: &'a str,
    pub exit_code: Option<i64>,
    /// It failed although it gave no exit code, as on a timeout.
    pub failed: bool,
    pub output: &'a str,
    pub snapshot: SnapshotId,
}

fn as_stored(command: &str) -> String {
    clip(mask(command).trim(), LONGEST_COMMAND).into_owned()
}

pub fn record(engine: &Engine, repo: &Repo, ran: Ran<'_>) -> Result<()> {
    let result = match (ran.exit_code, ran.failed) {
        (Some(0), false) => CommandResult::Passed,
        (None, false) => CommandResult::Unknown,
        _ => CommandResult::Failed,
    };
    let snapshot_time = Moment::from(repo.store()?.snapshot(ran.snapshot)?.time);
    let output = clip_middle(mask(ran.output).trim(), LONGEST_OUTPUT).into_owned();
    let (session, command) = (ran.session.map(|session| session.number), as_stored(ran.command));
    engine.db.lock().run(
        "INSERT INTO commands (repo, session, command, result, exit_code, output, time, snapshot, snapshot_time)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            repo.id,
            session,
            command,
            Named(result),
            ran.exit_code,
            output,
            engine.now(),
            Named(ran.snapshot),
            snapshot_time,
        ),
    )?;
    engine.emit(Event::Timeline { repo: repo.name.clone() });
    ran.session.map_or(Ok(()), |session| session.revised(engine))
}

fn select(engine: &Engine, rest: &str, params: impl Params) -> Result<Vec<CommandRun>> {
    let sql = format!("SELECT command, result, exit_code, time, snapshot, output FROM commands {rest}");
    engine.db.lock().all(&sql, params, |row| {
        let (command, Named(result), exit_code, time, snapshot, output) = row.try_into()?;
        Ok(CommandRun { command, result, exit_code, time, snapshot, output })
    })
}

/// Oldest first.
pub fn of_session(engine: &Engine, session: &Session) -> Result<Vec<CommandRun>> {
    select(engine, "WHERE session = ? ORDER BY id", [session.number])
}

/// Those that ran on snapshots taken in this interval, oldest first.
pub fn on_snapshots(engine: &Engine, repo: &Repo, from: Moment, to: Moment) -> Result<Vec<CommandRun>> {
    select(engine, "WHERE repo = ? AND snapshot_time BETWEEN ? AND ? ORDER BY id", (repo.id, from, to))
}

pub fn last_passed(engine: &Engine, repo: &Repo, command: &str) -> Result<Option<CommandRun>> {
    let rest = "WHERE repo = ? AND command = ? AND result = 'passed' ORDER BY id DESC LIMIT 1";
    Ok(select(engine, rest, (repo.id, as_stored(command)))?.pop())
}
