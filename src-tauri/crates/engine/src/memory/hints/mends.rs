//! A failure has been seen and mended before.

use std::time::Duration;

use belay_history::{Change, SnapshotId, Store};

use super::{
    Hint, Listener,
    meanwhile::{Interval, Who},
    statements,
};
use crate::{
    Result,
    api::{CommandResult, HintKind},
    db::{CommandKind, PastRun, StoredCommand},
    masking::mask,
    memory::commit_ranking::is_test_or_prose,
    sessions::{Lines, RecordedRun, changed_lines, lines_between, replaces, text_of},
    text::{counted, one_line},
};

/// Of the runs that failed in the same way, the last so many are followed.
const MOST_FAILURES: u32 = 8;
/// A pass that comes later than this, or after more commands, may be owed to anything.
const LONGEST_MEND: Duration = Duration::from_secs(3 * 24 * 3600);
const MOST_RUNS_BETWEEN: u32 = 60;
/// Among more files, a few lines would not show the one that mattered.
const MOST_FILES: usize = 10;
/// What the change's lines may take of a hint, in bytes.
const ROOM: usize = 200;
const REMEDIES: &[&str] =
    &["install", "i", "ci", "add", "sync", "get", "update", "upgrade", "migrate", "generate", "clean", "restart", "up"];

pub fn of(listener: &Listener<'_>, ran: &RecordedRun, now: SnapshotId) -> Result<Option<Hint>> {
    let exact = ran.failure.exact.iter().map(|print| (*print, true));
    for (print, is_same_error) in exact.chain(ran.failure.by_test.iter().map(|print| (*print, false))) {
        for failure in listener.reads.db.runs_that_failed_with(print, ran.run.id, MOST_FAILURES)? {
            let later = listener.reads.db.runs_after(&failure, MOST_RUNS_BETWEEN)?;
            let Some(at) = next_pass(&failure, &later) else { continue };
            let (between, pass) = (&later[..at], &later[at]);
            if listener.has_heard(HintKind::MendedBefore, pass.id)? {
                return Ok(None);
            }
            if let Some(hint) = told(listener, [&failure, pass], between, is_same_error, now)? {
                return Ok(Some(hint));
            }
        }
    }
    Ok(None)
}

/// Where among the `later` runs the same check passed next. One between them that failed leaves the mend unknown: it either failed
/// alike, and is followed itself, or had another trouble, whose mend would be told instead.
fn next_pass(failure: &PastRun, later: &[PastRun]) -> Option<usize> {
    let failed = &failure.command;
    let is_again = |later: &PastRun| match failed.kind {
        CommandKind::Other => later.command.run.command == failed.run.command,
        _ => later.command.kind != CommandKind::Other && replaces(&later.command, failed),
    };
    let at = later.iter().position(|later| is_again(later) && later.command.run.result != CommandResult::Unknown)?;
    let run = &later[at].command.run;
    (run.result == CommandResult::Passed && run.time.since(failed.run.time) <= LONGEST_MEND).then_some(at)
}

fn told(
    listener: &Listener<'_>,
    [failure, pass]: [&PastRun; 2],
    between: &[PastRun],
    is_same_error: bool,
    now: SnapshotId,
) -> Result<Option<Hint>> {
    let family = listener.reads.repos.family_of(listener.repo);
    let Some(repo) = family.iter().find(|member| member.id == failure.repo) else { return Ok(None) };
    let Ok(store) = repo.store() else { return Ok(None) };
    let [Ok(from), Ok(to)] = [failure, pass].map(|it| store.resolve(&it.command.run.snapshot)) else { return Ok(None) };
    let Interval { changes: all, files, last } = Interval::of(listener, repo, from, to)?;
    if all.len() > MOST_FILES || files.contains_key(&Who::Git) {
        return Ok(None);
    }
    let mut changes = Vec::new();
    for change in all {
        changes.extend((!statements::changed_in(&store, &change, &Lines::All)?.is_empty()).then_some(change));
    }
    changes.sort_by_key(|change| is_test_or_prose(&change.path));
    let remedy = between.iter().rfind(|it| may_be_remedy(&it.command));
    if changes.is_empty() && remedy.is_none() {
        return Ok(None);
    }
    // The same test now fails for another reason, and what helped then is still there.
    if !is_same_error && still_stands(&store, &changes, &listener.repo.store()?, now)? {
        return Ok(None);
    }
    let (verb, actor) = match last {
        _ if changes.is_empty() => ("mended in", remedy.and_then(|it| it.actor)),
        Some(Who::Assistant(actor)) => ("mended in", Some(actor)),
        Some(Who::Person) => ("mended by the person, before a run in", pass.actor),
        _ => ("mended before a run in", pass.actor),
    };
    let Some(work) = actor.map(|actor| listener.work_of(actor)).transpose()?.flatten() else { return Ok(None) };
    let what = if is_same_error { "this failure" } else { "a failure of the same test" };
    let mut text = format!("{what} was {verb} {}. `recall` with its id tells more.", listener.introduce(&work));
    text.extend(remedy.map(|it| format!(" Before the pass came `{}`.", one_line(&it.command.run.command, 50))));
    if !changes.is_empty() {
        text += &format!(" The change then:\n{}", few_lines(&store, &changes)?);
    }
    Ok(Some(Hint { kind: HintKind::MendedBefore, evidence: pass.id, about: Some(work.id()), text }))
}

/// Whether a command changes what history does not record, such as dependencies or a database.
fn may_be_remedy(command: &StoredCommand) -> bool {
    let words: Vec<_> = command.run.command.split_whitespace().collect();
    command.kind == CommandKind::Other
        && command.run.result != CommandResult::Failed
        && !words.iter().any(|word| matches!(*word, "git" | "grep" | "rg" | "cat" | "echo"))
        && words.iter().any(|word| REMEDIES.contains(word))
}

/// Whether the files `now` have every line that the changes added, and none that they removed.
fn still_stands(store: &Store, changes: &[Change], present: &Store, now: SnapshotId) -> Result<bool> {
    for change in changes {
        let text = text_of(present, present.entry(now, &change.path)?.map(|entry| entry.version()))?;
        let is_there = |line: &str| text.lines().any(|other| other.trim() == line.trim());
        let lines = changed_lines(store, change.old, change.new)?;
        if lines.iter().any(|(line, delta)| line.contains(char::is_alphanumeric) && is_there(line) != (*delta > 0)) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Each line is quoted. What was added comes first, since that is what helps if there is no room for all.
fn few_lines(store: &Store, changes: &[Change]) -> Result<String> {
    let (mut text, mut left_out) = (String::new(), 0);
    for change in changes {
        // A key may span lines, so whole files are masked.
        let (old, new) = (mask(&text_of(store, change.old)?), mask(&text_of(store, change.new)?));
        let mut lines = lines_between(&old, &new);
        lines.retain(|(line, _)| line.contains(char::is_alphanumeric));
        let mut heading = format!("{}:", one_line(&change.path.to_string(), 60));
        for (line, delta) in lines {
            let piece = format!("{heading} {}{:?}", if delta > 0 { '+' } else { '-' }, one_line(line, 90));
            if left_out > 0 || text.len() + piece.len() > ROOM {
                left_out += 1;
                continue;
            }
            text.extend([if heading.is_empty() || text.is_empty() { "" } else { "\n" }, &piece]);
            heading.clear();
        }
    }
    Ok(if left_out > 0 { format!("{text} and {}", counted(left_out, "more line")) } else { text })
}
