//! Commands and their results, each tied to the snapshot that it ran on.

use std::path::Path;

use belay_history::{Hidden, SnapshotId};
use belay_shell::{CheckKind, FailureIdentity, Verdict};

use super::{SessionStore, closed_paths::ClosedPaths};
use crate::{
    Result,
    api::{CommandResult, CommandRun, Moment},
    db::{Actor, CommandKind, PastRun, StoredCommand},
    masking::mask,
    repos::{Repo, real_path},
    text::{clip, clip_middle, fingerprint},
};

/// Enough for a command line, and not for a file piped through one.
const LONGEST_COMMAND: usize = 500;
/// Enough for a test runner's first failure and its summary.
const LONGEST_OUTPUT: usize = 2000;

pub struct Ran<'a> {
    pub actor: Option<Actor>,
    pub command: &'a str,
    /// Absolute.
    pub folder: &'a Path,
    pub exit_code: Option<i64>,
    /// It failed although it gave no exit code, as on a timeout.
    pub failed: bool,
    pub output: &'a str,
    pub snapshot: SnapshotId,
}

/// A command that has just been stored.
pub struct RecordedRun {
    pub run: PastRun,
    pub failure: FailurePrints,
}

/// What a failure is known by when it comes again.
#[derive(Default)]
pub struct FailurePrints {
    /// The names of the tests that failed.
    pub tests: Vec<String>,
    /// Of its error: with the test or the check that gave it, and alone if it names its cause.
    pub exact: Vec<i64>,
    /// Of each test, whatever its error.
    pub by_test: Vec<i64>,
}

impl FailurePrints {
    fn of(stored: &StoredCommand, output: &str) -> Self {
        let FailureIdentity { tests, error, is_error_specific } = belay_shell::failure_identity(output);
        // The last line of a `grep` that found nothing is no error.
        let error = error.filter(|_| is_error_specific || stored.kind == CommandKind::Test);
        let mut exact = Vec::new();
        if let Some(error) = error.as_deref().map(mask) {
            let source = tests.first().or(stored.run.check.as_ref()).unwrap_or(&stored.run.command);
            exact.push(fingerprint([source, &*error]));
            exact.extend(is_error_specific.then(|| fingerprint([&*error])));
        }
        Self { exact, by_test: tests.iter().map(|test| fingerprint(["test", test])).collect(), tests }
    }
}

fn as_stored(command: &str) -> String {
    clip(mask(command).trim(), LONGEST_COMMAND).into_owned()
}

/// `stored` with the result, the check and the failure that the whole line and its whole output show.
fn judged(mut stored: StoredCommand, root: &str, ran: &belay_shell::Ran<'_>) -> StoredCommand {
    let judgement = belay_shell::judge_in(Some(root), ran);
    // Such a check tests other files than the snapshot holds.
    let is_elsewhere = ran.line.contains("stash") && belay_shell::checks_under_stash(ran.line);
    stored.run.result = match judgement.verdict {
        Verdict::Passed if !is_elsewhere => CommandResult::Passed,
        Verdict::Failed if !is_elsewhere => CommandResult::Failed,
        _ => CommandResult::Unknown,
    };
    let check = judgement.check.filter(|_| !is_elsewhere);
    stored.kind = match check.as_ref().map(|check| check.kind) {
        Some(CheckKind::Test) => CommandKind::Test,
        Some(CheckKind::Build) => CommandKind::Build,
        Some(CheckKind::Lint) => CommandKind::Lint,
        None => CommandKind::Other,
    };
    stored.run.check = check.map(|check| as_stored(&check.key));
    stored.failure = judgement.failure.as_deref().map(as_stored);
    stored
}

/// A command as it is kept: masked, cut to size and judged. It is not yet tied to a turn or a snapshot.
/// `folder` is where it ran, from the repository's root.
pub(super) fn stored_command(
    repo: &Repo,
    hidden: &Hidden,
    folder: &Path,
    ran: &belay_shell::Ran<'_>,
    time: Moment,
) -> StoredCommand {
    let root = repo.root.to_string_lossy();
    let closed = ClosedPaths { hidden, root: &root, folder: &folder.to_string_lossy() };
    let run = CommandRun {
        command: as_stored(ran.line),
        result: CommandResult::Unknown,
        check: None,
        exit_code: ran.exit_code,
        time,
        snapshot: String::new(),
        output: String::new(),
    };
    let stored = StoredCommand { run, kind: CommandKind::Other, failure: None, turn: None, snapshot_time: Moment(0) };
    let mut stored = judged(stored, &root, ran);
    let output = if stored.kind == CommandKind::Other { &closed.open_part(ran.line, ran.output) } else { ran.output };
    stored.run.output = clip_middle(mask(output).trim(), LONGEST_OUTPUT).into_owned();
    stored.failure = stored.failure.filter(|_| output.len() == ran.output.len());
    stored
}

impl SessionStore {
    pub fn record_command(&self, repo: &Repo, ran: Ran<'_>) -> Result<RecordedRun> {
        let Ran { actor, command, folder, exit_code, failed, output, snapshot } = ran;
        let folder = real_path(folder).strip_prefix(&repo.root).map(Path::to_owned).unwrap_or_default();
        let ran = belay_shell::Ran { line: command, exit_code, failed, output };
        let mut stored = stored_command(repo, &self.settings.hidden(), &folder, &ran, self.clock.now());
        stored.run.snapshot = snapshot.to_string();
        stored.turn = actor.and_then(|actor| actor.turn);
        stored.snapshot_time = repo.store()?.snapshot(snapshot)?.time.into();
        let has_failed = stored.run.result == CommandResult::Failed;
        let failure = if has_failed { FailurePrints::of(&stored, output) } else { FailurePrints::default() };
        let id = self.db.add_command(repo.id, actor, &stored, &[&failure.exact[..], &failure.by_test].concat())?;
        self.repos.timeline_changed(repo);
        Ok(RecordedRun { run: PastRun { id, repo: repo.id, actor, command: stored }, failure })
    }

    /// Format 1 believed every exit code, also that of a `| tail`, and masked fewer passwords. Its commands are judged and
    /// masked again, once.
    pub fn judge_old_commands(&self) -> Result<()> {
        let mut has_masked = false;
        self.db.judge_old_commands(|root, mut old| {
            let CommandRun { command, exit_code, result, output, .. } = old.run.clone();
            (old.run.command, old.run.output) = (mask(&command).to_string(), mask(&output).to_string());
            has_masked |= old.run.command != command || old.run.output != output;
            // The end of a line that was cut may have held the pipe.
            let exit_code = exit_code.filter(|code| *code != 0 || command.len() <= LONGEST_COMMAND);
            let failed = result == CommandResult::Failed && exit_code.is_none();
            judged(old, root, &belay_shell::Ran { line: &command, exit_code, failed, output: &output })
        })?;
        if has_masked { self.db.leave_no_trace() } else { Ok(()) }
    }

    /// When this check last passed, however its line was dressed then.
    pub fn last_passed(&self, repo: &Repo, command: &str) -> Result<Option<CommandRun>> {
        let checks = belay_shell::checks_in(Some(&repo.root.to_string_lossy()), command);
        let key = checks.iter().min_by_key(|check| check.kind).map(|check| as_stored(&check.key));
        self.db.last_pass_of(repo.id, key.as_deref(), &as_stored(command))
    }
}
