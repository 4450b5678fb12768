//! The table `commands`: each command that ran, with its result and the snapshot that it ran on.

use rusqlite::Row;

use super::{Database, Named, Queries};
use crate::{
    Result,
    api::{CommandRun, Moment},
};

const SELECT: &str = "SELECT command, result, exit_code, time, snapshot, output FROM commands";

fn from_row(row: &Row) -> rusqlite::Result<CommandRun> {
    let (command, Named(result), exit_code, time, snapshot, output) = row.try_into()?;
    Ok(CommandRun { command, result, exit_code, time, snapshot, output })
}

impl Database {
    pub fn add_command(&self, repo: i64, session: Option<i64>, run: &CommandRun, snapshot_time: Moment) -> Result<()> {
        let CommandRun { command, result, exit_code, time, snapshot, output } = run;
        let sql =
            "INSERT INTO commands (repo, session, command, result, exit_code, output, time, snapshot, snapshot_time)
                   VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)";
        let row = (repo, session, command, Named(result), exit_code, output, time, snapshot, snapshot_time);
        self.lock().run(sql, row).map(drop)
    }

    /// Oldest first.
    pub fn commands_of_session(&self, session: i64) -> Result<Vec<CommandRun>> {
        self.lock().all(&format!("{SELECT} WHERE session = ? ORDER BY id"), [session], from_row)
    }

    /// Those that ran on snapshots taken in this interval, oldest first.
    pub fn commands_on_snapshots(&self, repo: i64, from: Moment, to: Moment) -> Result<Vec<CommandRun>> {
        let sql = format!("{SELECT} WHERE repo = ? AND snapshot_time BETWEEN ? AND ? ORDER BY id");
        self.lock().all(&sql, (repo, from, to), from_row)
    }

    pub fn last_pass_of(&self, repo: i64, command: &str) -> Result<Option<CommandRun>> {
        let sql = format!("{SELECT} WHERE repo = ? AND command = ? AND result = 'passed' ORDER BY id DESC LIMIT 1");
        self.lock().first(&sql, (repo, command), from_row)
    }
}
