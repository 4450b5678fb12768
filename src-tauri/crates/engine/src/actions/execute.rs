//! Carries out an approved action between two snapshots.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    path::PathBuf,
    sync::Arc,
};

use belay_gate::{Approved, Permit, Written};
use belay_history::{Credit, Kind, Note, RepoPath, SnapshotId};

use super::{
    Answer, Status,
    action::{Effect, Site, Step, Work},
    desk::Job,
    wording::listed,
};
use crate::{
    Engine,
    text::{one_line, visible},
};

pub struct Executed {
    pub answer: Answer,
    pub before: Option<SnapshotId>,
    /// The recorded files that it wrote.
    pub paths: Vec<RepoPath>,
    /// To be dropped once the answer is stored.
    pub written: Option<Written>,
}

impl From<Answer> for Executed {
    fn from(answer: Answer) -> Self {
        Self { answer, before: None, paths: Vec::new(), written: None }
    }
}

/// Holds the journal of each write in progress, named by its token.
pub fn journals(engine: &Engine) -> PathBuf {
    engine.home().data_dir().join("journal")
}

/// What a client is told if Belay dies during this job. For a write, the journal then has the last word.
pub fn if_cut_short(job: &Job) -> Answer {
    let standing = match job.planned.effect {
        Effect::Edit | Effect::Restore => "No file was changed.",
        Effect::Commit => "The commit may or may not have been made: look at the project's log.",
        Effect::Command => "The command may have run in part, and is not run again.",
    };
    Answer::new(Status::Interrupted, format!("Belay stopped while doing this: {} {standing}", job.summary()))
}

/// A bug in one tool must not leave its token running for ever.
pub fn unless_it_panics<T>(work: impl FnOnce() -> Step<T>) -> Step<T> {
    let bug = |_| Err(Answer::new(Status::Failed, "Belay ran into a bug of its own; its log has the details."));
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(bug)
}

pub fn execute(engine: &Engine, approved: Approved<Arc<Job>>, token: &str) -> Executed {
    let (job, permit) = approved.spend();
    let journal = journals(engine).join(token);
    let lock = engine.actions.write_locks.lock().entry(job.repo.id).or_default().clone();
    let _alone = (job.planned.effect != Effect::Command).then(|| lock.lock());
    let mut executed =
        unless_it_panics(|| between_snapshots(engine, &job, permit, journal.clone())).unwrap_or_else(|mut answer| {
            if let Ok(recovered) = belay_gate::recover(&journal) {
                answer.summary = format!("{} Then {recovered}.", answer.summary);
            }
            answer.into()
        });
    if executed.answer.status == Status::Refused {
        executed.answer = executed.answer.now(Status::Failed);
    }
    executed
}

fn between_snapshots(engine: &Engine, job: &Job, permit: Permit, journal: PathBuf) -> Step<Executed> {
    let (repo, effect) = (&job.repo, job.planned.effect);
    let site = Site::open(engine, repo, job.client.as_deref())?;
    if site.exclude != job.exclude {
        return Err(Answer::new(Status::Stale, "The `exclude` setting changed since the preview."));
    }
    let recorder = site.recorder.clone();
    // While a program runs, which may be minutes, saves must go on being recorded.
    let writes_files = matches!(effect, Effect::Edit | Effect::Restore);
    let guard = writes_files.then(|| recorder.begin_write(effect == Effect::Restore)).transpose()?;
    let before = guard.as_ref().map_or(site.now, |guard| guard.before());
    let leave_out = job.leave_out.lock().clone();
    let work = Work { site, permit, before, leave_out, stop: &job.stop, job, journal, written: None.into() };
    let mut answer = job.planned.action.apply(&work).unwrap_or_else(|answer| answer);

    let (written, paths) = work.written.take().unzip();
    let paths = paths.unwrap_or_default();
    if writes_files && written.is_none() {
        return Ok(answer.into());
    }
    if let Some(written) = &written {
        answer.summary = visible(&answer.summary);
        answer = answer.with("leftovers", listed(&written.leftovers));
    }
    let subject = one_line(if writes_files { &answer.summary } else { job.summary() }.trim_end_matches('.'), 100);
    let session = work.site.session();
    let note = Note {
        // History words an edit by itself, from what changed.
        subject: (effect != Effect::Edit).then_some(subject),
        kind: match effect {
            Effect::Edit => Kind::Edit,
            Effect::Restore => Kind::Restore,
            Effect::Commit | Effect::Command => Kind::Command,
        },
        credit: Credit { session: session.map(|session| session.id), client: job.client.clone() },
        certain: if job.client.is_some() { paths.clone() } else { Vec::new() },
    };
    let after = match guard {
        Some(guard) => guard.finish(note),
        None => recorder.snapshot(note),
    };
    answer = match after.and_then(|after| Ok((after, recorder.store().changes_by_path(Some(before), after)?))) {
        Ok((_, changes)) if changes.is_empty() => answer,
        Ok((after, changes)) => {
            let is_open = |path: &&RepoPath| work.site.closed(path.as_bytes(), false).is_none();
            let changed: Vec<_> = changes.iter().map(|change| &change.path).filter(is_open).collect();
            answer.with("changed_files", listed(&changed)).with("before", before.short()).with("after", after.short())
        }
        Err(error) => answer.with("not_recorded", format!("No snapshot could be taken afterwards: {error}")),
    };
    Ok(Executed { answer, before: Some(before), paths, written })
}
