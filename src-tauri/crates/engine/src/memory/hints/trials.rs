//! Keeps what each turn did to each file between two checks, as its steps end.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use belay_history::{Change, RepoPath, SnapshotId};

use super::statements;
use crate::{
    Result,
    api::{CommandResult, Moment},
    db::{Actor, CommandKind, StoredCommand, Trial, TrialStatement},
    reads::Reads,
    repos::Repo,
    sessions::{Author, Lines, Means, StepDone, changes_in, outside_stashes, saves_after, standing},
};

/// A step that changes more is a formatter's or a generator's.
const MOST_FILES: usize = 20;
/// Of the sessions that had no hooks, only those among the latest so many are read.
const SESSIONS_READ: u32 = 500;

/// A trial that a step has just added to.
pub struct Extended {
    pub trial: i64,
    pub path: RepoPath,
    pub by: Vec<TrialStatement>,
}

pub fn note_step(reads: &Reads, repo: &Repo, actor: Actor, now: SnapshotId, done: &StepDone) -> Result<Vec<Extended>> {
    let (since, means) = match done {
        StepDone::Edit(claims) => (claims.iter().map(|claim| Moment(claim.time.0 - 1)).min(), Means::Edit),
        StepDone::Command(ran) => (Some(ran.run.command.snapshot_time), Means::Command),
    };
    let (Some(since), store) = (since, repo.store()?) else { return Ok(Vec::new()) };
    let mut snapshots = saves_after(&store, since, now)?;
    snapshots.retain(|snapshot| !snapshot.kind.is_from_git() && snapshot.files <= MOST_FILES as u64);
    let (authors, mut extended) = (reads.sessions.authors(repo, &snapshots)?, Vec::new());
    for snapshot in &snapshots {
        let (authors, time) = (authors.of(snapshot), Moment::from(snapshot.time));
        for change in changes_in(&store, snapshot)? {
            let is_this_steps = match done {
                StepDone::Edit(claims) => claims.iter().any(|claim| (claim.time, &claim.path) == (time, &change.path)),
                StepDone::Command(_) => true,
            };
            for share in authors.shares(&change.path) {
                if is_this_steps && share.author == Author::Assistant(actor, means) {
                    extended.extend(note(reads, repo, actor, time, &change, &share.lines)?);
                }
            }
        }
    }
    Ok(extended)
}

/// Makes trials of what one ended session without hooks changed in all. Answers whether there was such a session.
pub fn read_unhooked_session(reads: &Reads, repo: &Repo) -> Result<bool> {
    let Some(number) = reads.db.session_without_trials(repo.id, SESSIONS_READ)? else { return Ok(false) };
    reads.db.note_trials_read(number)?;
    let actor = Actor { session: number, turn: None };
    let Some(work) = reads.sessions.work_of(actor)? else { return Ok(true) };
    let mut net = BTreeMap::<RepoPath, (Change, Moment)>::new();
    for changed in reads.sessions.changes_during(repo, &work, repo.store()?.resolve("now")?)? {
        if changed.shares.iter().any(|share| work.may_undo(&share.author)) {
            let (new, path) = (changed.change.new, changed.change.path.clone());
            let (whole, time) = net.entry(path).or_insert((changed.change, changed.time));
            (whole.new, *time) = (new, changed.time);
        }
    }
    for (change, time) in net.values().filter(|_| net.len() <= MOST_FILES) {
        note(reads, repo, actor, *time, change, &Lines::All)?;
    }
    Ok(true)
}

fn note(
    reads: &Reads,
    repo: &Repo,
    actor: Actor,
    time: Moment,
    change: &Change,
    own: &Lines,
) -> Result<Option<Extended>> {
    if reads.settings.hidden().reason(change.path.as_bytes(), false).is_some() {
        return Ok(None);
    }
    let mut by = statements::changed_in(&repo.store()?, change, own)?;
    if by.is_empty() {
        return Ok(None);
    }
    let (open, mut failed) = (reads.db.open_trial(actor, &change.path)?.map(|trial| trial.id), HashMap::new());
    for statement in &mut by {
        // To go back on one's own change, or on one that failed, is no attempt.
        for earlier in reads.db.trials_with(statement.print, !statement.is_added)? {
            let is_own = earlier.actor.session == actor.session;
            if !is_own && earlier.repo == repo.id && !failed.contains_key(&earlier.id) {
                let checks = checks_after(reads, &earlier)?;
                failed.insert(earlier.id, first_result(&checks).is_some_and(has_failed));
            }
            statement.undoes |= is_own || failed.get(&earlier.id) == Some(&true);
        }
    }
    let trial = reads.db.extend_trial(open, (repo.id, actor, &change.path), time, &by)?;
    Ok(Some(Extended { trial, path: change.path.clone(), by }))
}

/// The checks that a trial's session ran after it, oldest first.
pub fn checks_after(reads: &Reads, trial: &Trial) -> Result<Vec<StoredCommand>> {
    let commands = reads.db.commands_of_session(trial.actor.session)?;
    let is_after = |it: &&StoredCommand| it.kind != CommandKind::Other && !is_before(it, trial);
    Ok(outside_stashes(&commands).into_iter().filter(is_after).cloned().collect())
}

/// Whether a check that `failed` with a trial had failed in the same way just before it.
pub fn failed_before(reads: &Reads, trial: &Trial, failed: &StoredCommand) -> Result<bool> {
    let commands = reads.db.commands_of_session(trial.actor.session)?;
    let last = commands.iter().rfind(|it| is_before(it, trial) && it.run.check == failed.run.check);
    let tests = |run: &StoredCommand| BTreeSet::from_iter(belay_shell::failure_identity(&run.run.output).tests);
    Ok(last.is_some_and(|last| has_failed(last) && last.failure == failed.failure && tests(last) == tests(failed)))
}

fn is_before(command: &StoredCommand, trial: &Trial) -> bool {
    command.run.time.max(command.snapshot_time) < trial.time
}

/// How these checks went before any file changed again.
pub fn first_result(checks: &[StoredCommand]) -> Option<&StoredCommand> {
    standing(checks.iter().take_while(|check| check.snapshot_time == checks[0].snapshot_time))
}

pub fn has_failed(check: &StoredCommand) -> bool {
    check.run.result == CommandResult::Failed
}
