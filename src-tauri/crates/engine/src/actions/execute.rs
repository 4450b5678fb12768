//! Carries out an approved action between two snapshots.

use std::path::PathBuf;

use belay_gate::{Permit, Written};
use belay_history::{Credit, Kind, Note, RepoPath, SnapshotId, WriteGuard};

use super::{
    Actions, ReadyAction,
    action::{Effect, Execution},
    databases::{self, paths_of},
    wording::listed,
    workspace::Workspace,
};
use crate::{
    Error,
    home::make_private_dir,
    losses::{Cause, Means, StepKey},
    masking::mask,
    requests::{Answer, AnswerStatus, OWNER, OpenRequest, OrAnswer},
    text::{one_line, visible},
};

pub struct Executed {
    pub answer: Answer,
    pub before: Option<SnapshotId>,
    pub after: Option<SnapshotId>,
    /// The recorded files that it wrote.
    pub paths: Vec<RepoPath>,
    /// To be dropped once the answer is stored.
    pub written: Option<Written>,
}

impl From<Answer> for Executed {
    fn from(answer: Answer) -> Self {
        Self { answer, before: None, after: None, paths: Vec::new(), written: None }
    }
}

/// What becomes of recording while an action runs.
enum Recording<'a> {
    GoesOn,
    HeldBack(WriteGuard<'a>),
    /// Only the files that the action writes are stored, and only if there is room.
    Fails,
}

/// What a client is told if Belay dies during this request. For a write, the journal then has the last word.
pub fn if_cut_short(request: &OpenRequest<ReadyAction>) -> Answer {
    let standing = match request.action().map(|ready| ready.effect) {
        None | Some(Effect::Edit | Effect::Restore) => "No file was changed.",
        Some(Effect::Rescue) => "Some of it may be back, and the rest can still be rescued.",
        Some(Effect::Commit) => "The commit may or may not have been made: look at the project's log.",
        Some(Effect::Command) => "The command may have run in part, and is not run again.",
    };
    Answer::new(AnswerStatus::Interrupted, format!("Belay stopped while doing this: {} {standing}", request.summary()))
}

impl Actions {
    /// Holds the journal of each write in progress, named by its token.
    pub(super) fn journals(&self) -> PathBuf {
        self.home.data_dir().join("journal")
    }

    /// A bug in one tool must not leave its token running for ever.
    pub(super) fn unless_it_panics<T>(&self, work: impl FnOnce() -> OrAnswer<T>) -> OrAnswer<T> {
        let bug =
            || Err(Answer::new(AnswerStatus::Failed, "Belay ran into a bug of its own; its log has the details."));
        self.threads.catch_panic(work).unwrap_or_else(bug)
    }

    pub(super) fn execute(&self, request: &OpenRequest<ReadyAction>, permit: Permit, token: &str) -> Executed {
        let Some(ready) = request.action() else {
            return Answer::new(AnswerStatus::Failed, "This request is not one that Belay carries out.").into();
        };
        let journal = self.journals().join(token);
        let lock = self.write_locks.lock().entry(ready.repo.id).or_default().clone();
        let _alone = (ready.effect != Effect::Command).then(|| lock.lock());
        let executed = self.unless_it_panics(|| between_snapshots(self, request, ready, permit, journal.clone()));
        let mut executed = executed.unwrap_or_else(|mut answer| {
            if let Ok(recovered) = belay_gate::recover(&journal) {
                answer.summary = format!("{} Then {recovered}.", answer.summary);
            }
            answer.into()
        });
        if executed.answer.status == AnswerStatus::Refused {
            executed.answer = executed.answer.now(AnswerStatus::Failed);
        }
        executed
    }
}

fn between_snapshots(
    actions: &Actions,
    request: &OpenRequest<ReadyAction>,
    ready: &ReadyAction,
    permit: Permit,
    journal: PathBuf,
) -> OrAnswer<Executed> {
    let effect = ready.effect;
    let gets_work_back = ready.client.is_none() && matches!(effect, Effect::Restore | Effect::Rescue);
    if gets_work_back {
        actions.reserve.spend_if_full();
    }
    let (leave_out, stop) = (request.left_out(), &request.stop);
    databases::check_choice(&ready.repo, &request.shown.preview, &leave_out)?;
    make_private_dir(&actions.journals()).map_err(Error::file("create", &actions.journals()))?;
    ready.action.prepare(&permit)?;
    let workspace = match gets_work_back {
        true => Workspace::to_get_work_back(actions, &ready.repo)?,
        false => Workspace::open(actions, &ready.repo, ready.client.as_deref())?,
    };
    if workspace.exclude != ready.exclude {
        return Err(Answer::new(AnswerStatus::Stale, "The `exclude` setting changed since the preview."));
    }
    let recorder = workspace.recorder.clone();
    // While a program runs, which may be minutes, saves must go on being recorded.
    let writes_files = matches!(effect, Effect::Edit | Effect::Restore);
    let recording = match writes_files.then(|| recorder.begin_write(effect == Effect::Restore)) {
        None => Recording::GoesOn,
        Some(Err(belay_history::Error::Failing(_))) if gets_work_back => Recording::Fails,
        Some(guard) => Recording::HeldBack(guard?),
    };
    let before = match &recording {
        Recording::GoesOn => workspace.now,
        Recording::HeldBack(guard) => guard.before(),
        // The preview has named whatever there is no room to keep.
        Recording::Fails => {
            recorder.record_before_write(&paths_of(&request.shown.preview.files)).unwrap_or(workspace.now)
        }
    };
    let (sessions, session) = (&actions.reads.sessions, workspace.session());
    let actor = session.as_ref().map(|session| sessions.actor_in(session)).transpose()?;
    let program = actor
        .zip(ready.action.command_line())
        .map(|(actor, line)| sessions.note_program_started(&ready.repo, actor, before).map(|call| (call, line)))
        .transpose()?;
    let work =
        Execution { workspace, permit, actor, before, leave_out, stop, request, effect, journal, written: None.into() };
    let cause = Cause {
        client: ready.client.clone().unwrap_or_else(|| OWNER.into()),
        session: session.as_ref().map(|session| session.id.clone()),
        turn: actor.and_then(|actor| actor.turn),
        means: if writes_files { Means::Edit } else { Means::Command },
    };
    // A failure of the spares shows in the repository's status.
    let (step, losses) = (StepKey::unique(), Some(&actions.losses).filter(|_| effect != Effect::Rescue));
    if let Some(losses) = losses {
        losses.step_begins(&ready.repo, step.clone(), cause.clone()).ok();
    }
    let mut answer = ready.action.apply(&work).unwrap_or_else(|answer| answer);
    if let Some(line) = losses.and_then(|losses| losses.step_ends(&ready.repo, &step, &cause).ok()?) {
        answer = answer.with("destroyed", line);
    }

    let (written, paths) = work.written.take().unzip();
    let paths = paths.unwrap_or_default();
    if writes_files && written.is_none() && answer.is_error() {
        return Ok(answer.into());
    }
    if let Some(written) = &written {
        answer.summary = visible(&answer.summary);
        answer = answer.with("leftovers", listed(&written.leftovers));
    }
    let subject = mask(if writes_files { &answer.summary } else { request.summary() });
    let subject = one_line(subject.trim_end_matches('.'), 100);
    let note = Note {
        // History words an edit by itself, from what changed.
        subject: (effect != Effect::Edit).then_some(subject),
        kind: match effect {
            Effect::Edit => Kind::Edit,
            Effect::Restore | Effect::Rescue => Kind::Restore,
            Effect::Commit | Effect::Command => Kind::Command,
        },
        credit: Credit { session: session.map(|session| session.id), client: ready.client.clone() },
        certain: if ready.client.is_some() { paths.clone() } else { Vec::new() },
    };
    let after = match recording {
        Recording::GoesOn => recorder.snapshot(note),
        Recording::HeldBack(guard) => guard.finish(note),
        Recording::Fails => recorder.record_after_write(&paths, note),
    };
    let noted = match (actor.zip(after.as_ref().ok()), program) {
        (Some((actor, after)), Some((call, line))) => {
            sessions.note_program_ended(&ready.repo, actor, call, line, *after)
        }
        (Some((actor, after)), None) if writes_files => {
            sessions.note_applied(&ready.repo, actor, &paths, before, *after)
        }
        _ => Ok(()),
    };
    if let Err(error) = noted {
        tracing::warn!(%error, "could not note whose an action's changes are");
    }
    let recorded = after.as_ref().ok().copied();
    answer = match after.and_then(|after| Ok((after, recorder.store().changes_by_path(Some(before), after)?))) {
        Ok((_, changes)) if changes.is_empty() => answer,
        Ok((after, changes)) => {
            let is_open = |path: &&RepoPath| work.workspace.closed(path.as_bytes(), false).is_none();
            let changed: Vec<_> = changes.iter().map(|change| &change.path).filter(is_open).collect();
            answer.with("changed_files", listed(&changed)).with("before", before.short()).with("after", after.short())
        }
        Err(error) => answer.with("not_recorded", format!("No snapshot could be taken afterwards: {error}")),
    };
    Ok(Executed { answer, before: Some(before), after: recorded, paths, written })
}
