//! The run of tests that `last-pass` stands for.

use std::cell::LazyCell;

use belay_history::{Kind, Snapshot, Store};

use super::{
    SessionStore, changes_in,
    checks::{is_narrower, ran_failed_tests},
};
use crate::{
    Error, Result,
    api::{CommandResult, CommandRun},
    db::{PastRun, StoredCommand},
    repos::Repo,
};

/// Among so many of the last runs, a better pass than the newest is looked for.
const MOST_RUNS: usize = 200;
/// Among so many of the last snapshots, a merge is looked for.
const MOST_SNAPSHOTS: usize = 500;

impl SessionStore {
    /// The last pass on this branch, if it has had one. If tests have failed since, the last pass of those very tests.
    pub fn last_passed_test(&self, repo: &Repo) -> Result<Option<CommandRun>> {
        let (store, branch) = (repo.store()?, repo.branch());
        let merges = LazyCell::new(|| {
            let recent = store.resolve("now").into_iter().flat_map(|now| store.back_from(now)).take(MOST_SNAPSHOTS);
            Vec::from_iter(recent.flatten().filter(|it| it.kind == Kind::Pull && it.branch == branch))
        });
        let is_here = |command: &StoredCommand| {
            let ran_on = store.resolve(&command.run.snapshot).and_then(|id| store.snapshot(id));
            ran_on.is_ok_and(|it| it.branch == branch || merges.iter().any(|merge| brings(&store, merge, &it)))
        };
        let (mut failure, mut here, mut anywhere) = (None, None, None);
        let (mut before, mut read) = (i64::MAX, 0);
        while (read < MOST_RUNS || anywhere.is_none())
            && let Some(PastRun { id, command, .. }) = self.db.test_run_before(repo.id, before)?
        {
            (before, read) = (id, read + 1);
            if command.run.result == CommandResult::Failed {
                failure = failure.or_else(|| (here.is_none() && is_here(&command)).then_some(command));
            } else if !self.is_outweighed(repo, &command)? {
                if is_here(&command) {
                    if failure.as_ref().is_none_or(|failure| ran_failed_tests(&command, failure)) {
                        return Ok(Some(command.run));
                    }
                    here.get_or_insert_with(|| command.run.clone());
                }
                anywhere.get_or_insert(command.run);
            }
        }
        Ok(here.or(anywhere))
    }

    /// A part of the tests does not count where the whole has failed on the same files.
    fn is_outweighed(&self, repo: &Repo, pass: &StoredCommand) -> Result<bool> {
        let outweighs = |other: &StoredCommand| {
            other.run.result == CommandResult::Failed
                && other.run.snapshot == pass.run.snapshot
                && is_narrower(pass, other)
        };
        Ok(self.db.commands_on_snapshots(repo.id, pass.snapshot_time, pass.snapshot_time)?.iter().any(outweighs))
    }
}

/// Whether a `merge` brought in a file as an `earlier` snapshot of another branch had it.
fn brings(store: &Store, merge: &Snapshot, earlier: &Snapshot) -> bool {
    let brought = || {
        let changes = changes_in(store, merge)?;
        let then = store.versions(earlier.id, changes.iter().map(|change| &change.path))?;
        Ok::<_, Error>(changes.iter().any(|change| change.new.is_some_and(|new| then.get(&change.path) == Some(&new))))
    };
    earlier.time < merge.time && brought().unwrap_or(false)
}
