//! An edit repeats a change that was taken back, or that left its tests failing.

use std::{
    collections::{BTreeMap, HashSet},
    time::{Duration, Instant},
};

use belay_history::{RepoPath, Snapshot};

use super::{
    Hint, Listener, statements,
    trials::{Extended, checks_after, failed_before, first_result, has_failed},
};
use crate::{
    Result,
    api::{CommandResult, HintKind, Moment},
    db::{StoredCommand, Trial, TrialStatement},
    memory::wording,
    repos::Repo,
    sessions::{Author, Lines, changes_in, standing},
    text::one_line,
};

/// A change that stood for longer was accepted, and what removed it was new work.
const LONGEST_TRIAL: Duration = Duration::from_secs(14 * 24 * 3600);
/// So many later saves of its file are read for the one that took it back.
const MOST_SAVES: usize = 200;
/// For the index to take in the last saves. An assistant waits meanwhile, but only when an edit does repeat a trial.
const INDEX_PATIENCE: Duration = Duration::from_secs(2);
/// Of the trials that an edit repeats, the newest so many are looked into.
const MOST_TRIALS: usize = 4;

/// What became of an earlier trial's statements.
enum Fate {
    /// They stood for long.
    Kept,
    /// Git put them aside at this time, in a stash or by a switch of branches.
    PutAside(Moment),
    Removed(Box<Removal>),
}

struct Removal {
    snapshot: Snapshot,
    /// Something else took their place, and not what was there before.
    is_replacement: bool,
}

/// What came of an earlier trial.
struct Outcome {
    /// The run that failed with it, unless a later one passed while it stood.
    failure: Option<StoredCommand>,
    pass: Option<StoredCommand>,
    removal: Option<Box<Removal>>,
}

pub fn among(listener: &Listener<'_>, extended: &[Extended]) -> Result<Option<Hint>> {
    let db = &listener.reads.db;
    let family = listener.reads.repos.family_of(listener.repo);
    for step in extended {
        let (present, mut candidates) = (db.statements_of_trial(step.trial)?, BTreeMap::new());
        for statement in step.by.iter().filter(|it| !it.undoes && present.contains(it)) {
            let trials = db.trials_with(statement.print, statement.is_added)?.into_iter();
            candidates.extend(trials.filter(|trial| trial.id != step.trial).map(|trial| (trial.id, trial)));
        }
        let mut repeated = Vec::new();
        for trial in candidates.values().rev() {
            let Some(repo) = family.iter().find(|member| member.id == trial.repo) else { continue };
            let earlier = db.statements_of_trial(trial.id)?;
            let shared = shared_substance(&earlier, &present, &step.by);
            repeated.extend((!shared.is_empty()).then_some((trial, repo, earlier, shared)));
        }
        repeated.truncate(MOST_TRIALS);
        for (trial, ..) in &repeated {
            if listener.has_heard(HintKind::RepeatedAttempt, trial.id)? {
                return Ok(None);
            }
        }
        for (trial, repo, earlier, shared) in &repeated {
            let outcome = Outcome::of(listener, trial, fate(listener, repo, trial, &step.path, earlier, shared)?)?;
            match (&outcome.failure, &outcome.pass, &outcome.removal) {
                // It has worked since, whatever came of it before.
                (_, Some(_), removal) if removal.as_ref().is_none_or(|it| it.is_replacement) => break,
                // A fix is taken out for a moment, to see its test fail.
                (None, Some(_), _) if trial.actor == listener.turn.actor() => break,
                (None, Some(_), Some(it)) if Moment::from(it.snapshot.time) > listener.turn.started => break,
                (None, _, None) => {}
                _ => return told(listener, repo, trial, &step.path, shared.len() == substance(earlier).len(), outcome),
            }
        }
    }
    Ok(None)
}

/// What a change is known by: what it adds, or else what it removes. Imports and prints count only where one replaces
/// another and nothing else changes.
fn substance(statements: &[TrialStatement]) -> Vec<TrialStatement> {
    let those = |is_added, is_incidental| -> Vec<_> {
        statements.iter().filter(|it| (it.is_added, it.is_incidental) == (is_added, is_incidental)).copied().collect()
    };
    let replacements = if those(false, true).is_empty() { Vec::new() } else { those(true, true) };
    let mut substance = [those(true, false), those(false, false), replacements].into_iter().find(|it| !it.is_empty());
    substance.iter_mut().for_each(|statements| statements.retain(|it| !it.undoes));
    substance.unwrap_or_default()
}

/// What the `present` trial repeats of an `earlier` one; nothing unless that is three in four of the earlier statements
/// in one definition, a third of all of them, and a third of this `step`.
fn shared_substance(
    earlier: &[TrialStatement],
    present: &[TrialStatement],
    step: &[TrialStatement],
) -> Vec<TrialStatement> {
    let (earlier, present, step) = (substance(earlier), substance(present), substance(step));
    let shared: Vec<_> = earlier.iter().filter(|statement| present.contains(statement)).copied().collect();
    let count_in = |statements: &[TrialStatement], place| statements.iter().filter(|it| it.place == place).count();
    let fills_a_place = shared.iter().any(|it| count_in(&shared, it.place) * 4 >= count_in(&earlier, it.place) * 3);
    if fills_a_place && shared.len() * 3 >= earlier.len().max(step.len()) { shared } else { Vec::new() }
}

/// Follows the `shared` statements through the later saves of their file.
fn fate(
    listener: &Listener<'_>,
    repo: &Repo,
    trial: &Trial,
    path: &RepoPath,
    earlier: &[TrialStatement],
    shared: &[TrialStatement],
) -> Result<Fate> {
    let (Ok(store), index) = (repo.store(), listener.reads.indexes.of(repo)) else { return Ok(Fate::Kept) };
    index.read_until(Instant::now() + INDEX_PATIENCE)?;
    let opposite = |statement: &TrialStatement| (statement.print, !statement.is_added);
    let (wanted, restoring): (HashSet<_>, HashSet<_>) =
        (shared.iter().map(opposite).collect(), earlier.iter().map(opposite).collect());
    let (mut gone, mut fate) = (HashSet::new(), Fate::Kept);
    for id in index.snapshots_that_changed(path, trial.time, trial.time.plus(LONGEST_TRIAL), MOST_SAVES)? {
        let snapshot = store.snapshot(id)?;
        let Some(change) = changes_in(&store, &snapshot)?.into_iter().find(|it| it.path == *path) else { continue };
        let changed = statements::changed_in(&store, &change, &Lines::All)?;
        if snapshot.kind.is_from_git() && !snapshot.throws_away(path) {
            if changed.iter().any(|it| wanted.contains(&(it.print, it.is_added))) {
                fate = Fate::PutAside(snapshot.time.into());
            } else if changed.iter().any(|it| wanted.contains(&opposite(it))) {
                fate = Fate::Kept;
            }
            continue;
        }
        // What comes and goes while they are aside is another's making of the same change.
        if matches!(fate, Fate::PutAside(_)) {
            continue;
        }
        gone.extend(changed.iter().map(|it| (it.print, it.is_added)).filter(|it| wanted.contains(it)));
        if gone.len() * 2 >= wanted.len() {
            let is_other = |it: &TrialStatement| it.is_added && !restoring.contains(&(it.print, true));
            let is_replacement =
                changed.iter().any(|it| is_other(it) && shared.iter().any(|own| own.place == it.place));
            return Ok(Fate::Removed(Box::new(Removal { snapshot, is_replacement })));
        }
    }
    Ok(fate)
}

impl Outcome {
    fn of(listener: &Listener<'_>, trial: &Trial, fate: Fate) -> Result<Self> {
        let (until, removal) = match fate {
            Fate::Kept => (Moment(i64::MAX), None),
            Fate::PutAside(time) => (time, None),
            Fate::Removed(removal) => (removal.snapshot.time.into(), Some(removal)),
        };
        let mut checks = checks_after(listener.reads, trial)?;
        checks.retain(|check| check.snapshot_time < until);
        let last = standing(&checks);
        let failure = first_result(&checks).filter(|first| has_failed(first) && last.is_some_and(has_failed));
        let pass = last.filter(|last| last.run.result == CommandResult::Passed);
        Ok(Self { failure: failure.cloned(), pass: pass.cloned(), removal })
    }
}

fn told(
    listener: &Listener<'_>,
    repo: &Repo,
    trial: &Trial,
    path: &RepoPath,
    is_whole: bool,
    Outcome { failure, pass, removal }: Outcome,
) -> Result<Option<Hint>> {
    let (reads, Some(work)) = (listener.reads, listener.work_of(trial.actor)?) else { return Ok(None) };
    let part = if is_whole { "" } else { "part of " };
    let (file, turn) = (one_line(&path.to_string(), 80), listener.introduce(&work));
    let mut text = format!("this edit of {file} repeats {part}a change made in {turn}.");
    if let Some(check) = failure.or(pass) {
        let name = one_line(wording::name(&check.run), 40);
        let why = check.failure.as_deref().map(|line| format!(" ({:?})", one_line(line, 100))).unwrap_or_default();
        let result = match has_failed(&check) {
            true if failed_before(reads, trial, &check)? => "failed as before",
            true => "failed",
            false => "passed",
        };
        text += &format!(" With it `{name}` {result}{why}.");
    }
    if let Some(Removal { snapshot, is_replacement }) = removal.as_deref() {
        let author =
            reads.sessions.authors(repo, std::slice::from_ref(snapshot))?.of(snapshot).shares(path).remove(0).author;
        let by = match (&author, reads.works_of(&author)?.first()) {
            (Author::Person, _) => " by the person".into(),
            (Author::Assistant(..), Some(other)) if other.id() == work.id() => " in the same turn".into(),
            (Author::Assistant(..), Some(other)) => format!(" in {}", other.id()),
            _ => String::new(),
        };
        text += &format!(" It was {}{by}.", if *is_replacement { "replaced" } else { "taken back" });
    }
    text += " `recall` with its id tells more.";
    Ok(Some(Hint { kind: HintKind::RepeatedAttempt, evidence: trial.id, about: Some(work.id()), text }))
}
