//! Tests that passed earlier in a session fail now.

use belay_history::SnapshotId;

use super::{Hint, Listener, meanwhile::Interval};
use crate::{
    Result,
    api::{CommandResult, HintKind},
    db::{Actor, CommandKind, StoredCommand},
    memory::wording,
    sessions::{RecordedRun, ends_under_stash, outside_stashes, ran_test, replaces, text_of},
    text::one_line,
};

/// Of the files that changed since the pass, so many are read for tests that are new.
const MOST_FILES_READ: usize = 20;

pub fn of(listener: &Listener<'_>, ran: &RecordedRun, now: SnapshotId) -> Result<Option<Hint>> {
    let (Listener { reads, repo, turn }, failed) = (listener, &ran.run.command);
    if failed.kind != CommandKind::Test {
        return Ok(None);
    }
    // Those of the failed tests that a pass ran. One that ran none counts only if it was the whole check.
    let tests_in = |pass: &StoredCommand| -> Option<Vec<&String>> {
        let tests: Vec<_> = ran.failure.tests.iter().filter(|test| ran_test(pass, failed, test)).collect();
        (!tests.is_empty() || replaces(pass, failed)).then_some(tests)
    };
    let commands = reads.db.commands_of_session(turn.session)?;
    if ends_under_stash(&commands) {
        return Ok(None);
    }
    let mut passes = outside_stashes(&commands).into_iter().rev().filter(|it| it.run.result == CommandResult::Passed);
    let Some((pass, tests)) = passes.find_map(|pass| Some((pass, tests_in(pass)?))) else { return Ok(None) };
    let evidence = pass.run.time.0;
    if listener.has_heard(HintKind::PassedEarlier, evidence)? {
        return Ok(None);
    }
    let store = repo.store()?;
    let Ok(passed_on) = store.resolve(&pass.run.snapshot) else { return Ok(None) };
    let interval = Interval::of(listener, repo, passed_on, now)?;

    // A test that was written since has never passed.
    let mut older_tests: Vec<_> = tests.into_iter().map(|test| own_name(test)).collect();
    for change in interval.changes.iter().take(MOST_FILES_READ).filter(|_| !ran.failure.tests.is_empty()) {
        let (old, new) = (text_of(&store, change.old)?, text_of(&store, change.new)?);
        older_tests.retain(|name| old.contains(name) || !new.contains(name));
    }
    if older_tests.is_empty() && !ran.failure.tests.is_empty() {
        return Ok(None);
    }

    let about = listener.work_of(Actor { session: turn.session, turn: pass.turn })?.map(|work| work.id());
    let (check, snapshot) = (one_line(wording::name(&pass.run), 40), passed_on.short());
    let since = match interval.files.is_empty() {
        true => "No recorded file has changed since.".into(),
        false => format!("Since then {}. `what_changed` with since={snapshot} has the diff.", interval.told(listener)?),
    };
    let text =
        format!("`{check}` last passed in {}, on snapshot {snapshot}. {since}", about.as_deref().unwrap_or_default());
    Ok(Some(Hint { kind: HintKind::PassedEarlier, evidence, about, text }))
}

/// A test's name as its source has it: without its modules, suites and parameters.
fn own_name(test: &str) -> &str {
    let test = test.split(['[', '/']).next().unwrap_or(test);
    let last = ["::", " > ", " › "].iter().fold(test, |name, mark| name.rsplit(mark).next().unwrap_or(name));
    if last.contains(' ') { last } else { last.rsplit('.').next().unwrap_or(last) }
}
