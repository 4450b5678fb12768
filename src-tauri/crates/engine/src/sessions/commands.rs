//! Commands and their results, each tied to the snapshot that it ran on.

use belay_history::SnapshotId;

use super::SessionStore;
use crate::{
    Result,
    api::{CommandResult, CommandRun},
    db::Session,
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

impl SessionStore {
    pub fn record_command(&self, repo: &Repo, ran: Ran<'_>) -> Result<()> {
        let run = CommandRun {
            command: as_stored(ran.command),
            result: match (ran.exit_code, ran.failed) {
                (Some(0), false) => CommandResult::Passed,
                (None, false) => CommandResult::Unknown,
                _ => CommandResult::Failed,
            },
            exit_code: ran.exit_code,
            time: self.clock.now(),
            snapshot: ran.snapshot.to_string(),
            output: clip_middle(mask(ran.output).trim(), LONGEST_OUTPUT).into_owned(),
        };
        let snapshot_time = repo.store()?.snapshot(ran.snapshot)?.time.into();
        self.db.add_command(repo.id, ran.session.map(|session| session.number), &run, snapshot_time)?;
        self.repos.timeline_changed(repo);
        ran.session.map_or(Ok(()), |session| self.revised(session))
    }

    pub fn last_passed(&self, repo: &Repo, command: &str) -> Result<Option<CommandRun>> {
        self.db.last_pass_of(repo.id, &as_stored(command))
    }
}
