//! Steps: each tool call of an assistant, between the hook before it and the hook after it.
//!
//! Either hook may come late or never. What Belay did not see in time it marks as unclear, and never as the assistant's.

use std::time::Duration;

use belay_history::{RepoPath, SnapshotId};

use super::{
    FolderState, SessionStore,
    claims::{self, EditedFiles, Ending},
    saves_after,
};
use crate::{
    Result,
    api::Moment,
    db::{Actor, Claim, ClaimKind, Session, Step, StepKind, Turn},
    repos::Repo,
};

/// A command whose end is never heard was refused or interrupted. It is not thought to run for longer than this, which
/// is the most that assistants allow one.
const LONGEST_UNHEARD_COMMAND: Duration = Duration::from_secs(10 * 60);
/// An edit is reported as soon as it is made. If its start was not heard, it is looked for this far back.
pub(super) const EDIT_LOOKBACK: Duration = Duration::from_secs(60);
/// Each holds up to a megabyte of text, and a refused one is never taken up.
const MOST_ANNOUNCED_EDITS: usize = 32;

/// What a hook saw of the folder.
#[derive(Debug, Clone, Copy)]
pub(super) struct Look {
    pub now: FolderState,
    /// When the hook began, if its assistant had stopped waiting by the time of this look.
    pub late_since: Option<Moment>,
    /// All that was saved up to this time was saved before the hook began.
    pub certain_until: Moment,
}

impl Look {
    pub fn in_time(now: FolderState) -> Self {
        Self { now, late_since: None, certain_until: now.time }
    }
}

/// An edit whose end has not been heard.
pub(super) struct AnnouncedEdit {
    actor: Actor,
    call: Option<String>,
    since: Moment,
    files: EditedFiles,
}

impl SessionStore {
    pub(super) fn begin_edit(
        &self,
        repo: &Repo,
        turn: &Turn,
        call: Option<&str>,
        files: EditedFiles,
        look: Look,
    ) -> Result<()> {
        let (actor, since) = (turn.actor(), look.certain_until);
        let mut announced = self.announced_edits.lock();
        announced.insert(0, AnnouncedEdit { actor, call: call.map(String::from), since, files });
        announced.truncate(MOST_ANNOUNCED_EDITS);
        drop(announced);
        self.stretch_turn(repo, actor, look.now.time, look.now)
    }

    /// Takes up the announcement of the edit that has ended: by its id, or without one, by its files.
    pub(super) fn take_announced_edit(
        &self,
        session: &Session,
        call: Option<&str>,
        files: &EditedFiles,
    ) -> Option<(Actor, Moment)> {
        let is_same = |edit: &AnnouncedEdit| {
            edit.actor.session == session.number
                && edit.call.as_deref() == call
                && (call.is_some() || edit.files.keys().eq(files.keys()))
        };
        let mut announced = self.announced_edits.lock();
        let at = announced.iter().position(is_same)?;
        let edit = announced.remove(at);
        Some((edit.actor, edit.since))
    }

    pub(super) fn end_edit(
        &self,
        repo: &Repo,
        actor: Actor,
        since: Moment,
        files: &EditedFiles,
        ending: Ending,
        now: FolderState,
    ) -> Result<Vec<Claim>> {
        let (store, known) = (repo.store()?, self.db.claims_between(repo.id, since, now.time)?);
        let claims = claims::of_edit(&store, &saves_after(&store, since, now.snapshot)?, actor, files, ending, &known)?;
        self.keep_claims(repo, actor, &claims, now).map(|()| claims)
    }

    fn keep_claims(&self, repo: &Repo, actor: Actor, claims: &[Claim], now: FolderState) -> Result<()> {
        self.db.add_claims(repo.id, claims)?;
        let since = claims.iter().map(|claim| Moment(claim.time.0 - 1)).min().unwrap_or(now.time);
        self.stretch_turn(repo, actor, since, now)
    }

    /// Until its end is heard, nothing that changes is put down to it for certain.
    pub(super) fn begin_command(&self, repo: &Repo, actor: Actor, call: i64, look: Look) -> Result<()> {
        let since = look.now.time;
        self.db.add_step(repo.id, Step { actor, kind: StepKind::Unclear, since: look.certain_until, until: since })?;
        // An earlier one that is still open was refused, most likely. If its end is heard after all, it is whole again.
        self.db.cut_unfinished_steps_off(actor.session, look.certain_until)?;
        let last_end = look.late_since.map(|_| self.db.last_command_time(actor.session)).transpose()?.flatten();
        let is_over = look.late_since.is_some() && last_end >= look.late_since;
        let until = if is_over { since } else { self.clock.now().max(since).plus(LONGEST_UNHEARD_COMMAND) };
        let step = Step { actor, kind: StepKind::Unended, since, until };
        self.db.add_unfinished_step(repo.id, step, call, look.now.snapshot)?;
        self.stretch_turn(repo, actor, look.certain_until, look.now)
    }

    /// Ends a command whose start was heard, and gives its actor and the snapshot that it began on.
    pub(super) fn end_command(
        &self,
        repo: &Repo,
        session: i64,
        call: i64,
        line: &str,
        look: Look,
    ) -> Result<Option<(Actor, SnapshotId)>> {
        let Some(begun) = self.db.unfinished_step(session, call)? else { return Ok(None) };
        let (actor, since, store) = (begun.actor, begun.since, repo.store()?);
        let until = look.certain_until.max(since);
        // A late hook's own look, or the next that anyone took, holds what the command wrote last. One look makes
        // several snapshots where git was at work.
        let later = saves_after(&store, until, look.now.snapshot)?;
        let next_look = later.chunk_by(|one, next| one.kind.is_from_git() || next.kind.is_from_git()).next();
        let last_unclear = next_look.and_then(<[_]>::last).map_or(until, |save| save.time.into());
        self.db.add_step(repo.id, Step { actor, kind: StepKind::Command, since, until })?;
        self.db.add_step(repo.id, Step { actor, kind: StepKind::Unclear, since: until, until: last_unclear })?;
        self.db.delete_step(begun.id)?;
        let saves = || saves_after(&store, since, look.now.back_to(&store, until)?.snapshot);
        self.db.add_claims(repo.id, &claims::of_sweep(&store, saves, actor, line)?)?;
        if until > since && self.db.steps_between(repo.id, since, until)?.iter().any(|step| step.actor != actor) {
            match belay_shell::written_files(line) {
                Some(names) => self.db.add_claims(repo.id, &claims::of_names(&store, &saves()?, actor, &names)?)?,
                // It may have written even a file that the other names.
                None => self.db.add_step(repo.id, Step { actor, kind: StepKind::Unclear, since, until })?,
            }
        }
        self.stretch_turn(repo, actor, since, look.now)?;
        Ok(Some((actor, begun.snapshot)))
    }

    /// Ends a command whose start was not heard. It may have begun at any time after `since`.
    pub(super) fn end_unannounced_command(
        &self,
        repo: &Repo,
        actor: Actor,
        kind: StepKind,
        since: Moment,
        now: FolderState,
    ) -> Result<()> {
        self.db.add_step(repo.id, Step { actor, kind, since, until: now.time })?;
        self.stretch_turn(repo, actor, since.min(now.time), now)
    }

    /// At a turn's end, closes the steps whose own end was never heard. Answers whether any may have changed a file.
    pub(super) fn settle_open_steps(&self, repo: &Repo, turn: &Turn, now: FolderState) -> Result<bool> {
        let actor = turn.actor();
        let edits: Vec<_> = self.announced_edits.lock().extract_if(.., |edit| edit.actor == actor).collect();
        let mut may_have_changed = self.db.oldest_unfinished_step(actor)?.is_some();
        for edit in edits.iter().filter(|_| repo.store().is_ok()) {
            may_have_changed |= !self.end_edit(repo, actor, edit.since, &edit.files, Ending::Unheard, now)?.is_empty();
        }
        self.db.cut_steps_off(actor, now.time)?;
        self.db.revise_turns_after(repo.id, turn.since)?;
        Ok(may_have_changed)
    }

    /// The time up to which no hook that is still awaited could change who made a snapshot. None if that holds for all.
    pub fn settled_until(&self, repo: &Repo) -> Result<Option<Moment>> {
        let mut times = Vec::new();
        for turn in self.db.running_turns(repo.id)? {
            let session = self.db.session_numbered(turn.session)?;
            if session.is_some_and(|session| self.clock.now().since(session.active) < LONGEST_UNHEARD_COMMAND) {
                times.extend([Some(turn.heard), self.db.oldest_unfinished_step(turn.actor())?].into_iter().flatten());
                times.extend(
                    self.announced_edits.lock().iter().filter(|it| it.actor == turn.actor()).map(|it| it.since),
                );
            }
        }
        Ok(times.into_iter().min())
    }

    /// The claims that came after the one with the id `known` and are about snapshots up to `time`, and the newest id.
    pub fn claims_made_after(&self, repo: &Repo, known: i64, time: Moment) -> Result<(Vec<Claim>, i64)> {
        let last = self.db.last_claim_id()?;
        Ok((self.db.claims_made_after(repo.id, (known, last), time)?, last))
    }

    /// Who is at work when Belay itself acts for this session. A conversation between two turns goes on with the last.
    pub fn actor_in(&self, session: &Session) -> Result<Actor> {
        Ok(Actor { session: session.number, turn: self.db.last_turn(session.number, None)?.map(|turn| turn.number) })
    }

    /// Notes that Belay wrote these files for an assistant, in the snapshots after `before`.
    pub fn note_applied(
        &self,
        repo: &Repo,
        actor: Actor,
        paths: &[RepoPath],
        before: SnapshotId,
        after: SnapshotId,
    ) -> Result<()> {
        let _one_at_a_time = repo.sessions_changing.lock();
        let (before, now) = (FolderState::at(repo, before)?, FolderState::at(repo, after)?);
        let (store, paths) = (repo.store()?, paths.iter().collect::<std::collections::HashSet<_>>());
        let mut claims = Vec::new();
        for save in saves_after(&store, before.time, after)? {
            let written = super::changes_in(&store, &save)?
                .into_iter()
                .map(|change| change.path)
                .filter(|path| paths.contains(path));
            claims.extend(written.map(|path| Claim {
                actor,
                kind: ClaimKind::Edit,
                time: save.time.into(),
                path,
                lines: None,
            }));
        }
        self.keep_claims(repo, actor, &claims, now)
    }

    /// Notes that Belay has started a program for an assistant. Gives what [`Self::note_program_ended`] takes.
    pub fn note_program_started(&self, repo: &Repo, actor: Actor, before: SnapshotId) -> Result<i64> {
        let (_one_at_a_time, call) = (repo.sessions_changing.lock(), call_key(&belay_gate::random_hex::<8>()));
        self.begin_command(repo, actor, call, Look::in_time(FolderState::at(repo, before)?)).map(|()| call)
    }

    pub fn note_program_ended(
        &self,
        repo: &Repo,
        actor: Actor,
        call: i64,
        line: &str,
        after: SnapshotId,
    ) -> Result<()> {
        let _one_at_a_time = repo.sessions_changing.lock();
        self.end_command(repo, actor.session, call, line, Look::in_time(FolderState::at(repo, after)?)).map(drop)
    }
}

/// What the database keeps of a call's id. Where an assistant gives none it is the command, which may hold a password.
pub(super) fn call_key(id: &str) -> i64 {
    crc32fast::hash(id.as_bytes()).into()
}
