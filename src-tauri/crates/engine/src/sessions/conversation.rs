//! What one hook of one conversation means for one repository.

use std::path::PathBuf;

use belay_assistants::{HOOK_PATIENCE, same_assistant};
use belay_history::{Kind, Note, RepoPath, SnapshotId};

use super::{
    FolderState, Ran, RecordedRun, SessionStore, as_stored,
    changes::time_among_snapshots,
    claims::{EditedFiles, Ending},
    steps::{EDIT_LOOKBACK, Look, call_key},
};
use crate::{
    Result,
    api::{HookEvent, HookMoment, HookReport, Moment},
    db::{Actor, Claim, Session, StepKind, Turn},
    repos::{Repo, real_path},
};

pub(super) const PROMPT_UNSEEN: &str = "(no prompt was seen)";
pub(super) const PROMPT_NOT_STORED: &str = "(prompts are not stored)";

/// What a hook has just recorded, of the things that a hint can follow.
pub enum Happened {
    Prompt(Turn),
    /// A step has ended, and `now` holds what it wrote.
    Step {
        actor: Actor,
        now: SnapshotId,
        done: StepDone,
    },
}

pub enum StepDone {
    Edit(Vec<Claim>),
    Command(Box<RecordedRun>),
}

impl SessionStore {
    pub fn hear(&self, repo: &Repo, report: &HookReport) -> Result<Option<Happened>> {
        let one_at_a_time = repo.sessions_changing.lock();
        let everywhere = self.db.sessions_of_conversation(&report.event.conversation)?;
        let (mut here, elsewhere): (Vec<_>, Vec<_>) =
            everywhere.into_iter().partition(|session| session.repo == repo.id);
        let known = (!here.is_empty()).then(|| here.swap_remove(0));
        let hook = Hook { sessions: self, repo, report, known, elsewhere };
        let began = hook.began();
        let with_news = |(session, happened)| (session, Some(happened));
        let heard = match &report.event.moment {
            HookMoment::Start | HookMoment::Woken | HookMoment::AfterOtherTool => None,
            HookMoment::Prompt { prompt } => Some(with_news(hook.prompt(prompt)?)),
            HookMoment::BeforeEdit { paths } => Some((hook.before_edit(paths)?, None)),
            HookMoment::AfterEdit { paths } => hook.after_edit(paths)?.map(with_news),
            HookMoment::BeforeCommand { command } => Some((hook.before_command(command)?, None)),
            HookMoment::AfterCommand { command, exit_code, failed, output } => {
                Some(with_news(hook.after_command(command, *exit_code, *failed, output)?))
            }
            HookMoment::EndOfTurn { closing_words } => {
                hook.end_of_turn(closing_words.as_deref())?.map(|session| (session, None))
            }
            HookMoment::End => {
                drop(one_at_a_time);
                return hook.end().map(|()| None);
            }
        };
        if hook.late_since().is_none() || matches!(report.event.moment, HookMoment::Prompt { .. }) {
            self.prompt_ids.note(report);
        }
        let Some((session, happened)) = heard else { return Ok(None) };
        if !matches!(report.event.moment, HookMoment::Prompt { .. } | HookMoment::EndOfTurn { .. }) {
            let mut last_began = self.last_step_began.lock();
            let last = last_began.entry(session.number).or_default();
            *last = began.max(*last);
        }
        self.db.set_session_branch(session.number, repo.branch().as_deref())?;
        self.revised(&session).map(|()| happened)
    }
}

struct Hook<'a> {
    sessions: &'a SessionStore,
    repo: &'a Repo,
    report: &'a HookReport,
    /// The conversation's session in this repository, open or not.
    known: Option<Session>,
    /// Its sessions in other repositories.
    elsewhere: Vec<Session>,
}

struct AtWork {
    session: Session,
    turn: Turn,
    /// This very hook has opened the turn, so its work may lie before the turn's start.
    is_new: bool,
}

impl Hook<'_> {
    /// When the hook began, if its assistant has stopped waiting for it.
    fn late_since(&self) -> Option<Moment> {
        self.report.sent.map(Moment).filter(|began| self.sessions.clock.now().since(*began) > HOOK_PATIENCE)
    }

    fn began(&self) -> Moment {
        self.late_since().unwrap_or_else(|| self.sessions.clock.now())
    }

    /// Stores every finished save.
    fn look(&self, note: Note) -> Result<Look> {
        self.look_that_found(self.repo.recorder()?.snapshot(note)?)
    }

    /// Stores the saves of an edit's files, and waits for no scan of the others.
    fn look_at(&self, files: &EditedFiles, note: Note) -> Result<Look> {
        self.look_that_found(self.repo.recorder()?.snapshot_of(files.keys(), note)?)
    }

    fn look_that_found(&self, snapshot: SnapshotId) -> Result<Look> {
        let now = FolderState::at(self.repo, snapshot)?;
        let Some(began) = self.late_since() else { return Ok(Look::in_time(now)) };
        Ok(Look { now, late_since: Some(began), certain_until: self.among_snapshots(began)?.min(now.time) })
    }

    /// How far back to look for the work of a step whose start was not heard.
    fn earliest_start(&self) -> Result<Moment> {
        self.among_snapshots(self.began().minus(EDIT_LOOKBACK))
    }

    fn among_snapshots(&self, reading: Moment) -> Result<Moment> {
        time_among_snapshots(&self.repo.store()?, reading, self.sessions.clock.now())
    }

    /// Goes on with the conversation's session, or takes over one that the same assistant started by `start_session`,
    /// or else starts one.
    fn open_session(&self, goal: &str) -> Result<Session> {
        let HookEvent { assistant, conversation, .. } = &self.report.event;
        let is_own = |session: &Session| session.conversation.is_none() && same_assistant(&session.client, assistant);
        match &self.known {
            Some(session) if session.ended.is_none() => Ok(session.clone()),
            Some(session) => self.sessions.reopen(session),
            None => match self.sessions.db.open_sessions(self.repo.id)?.into_iter().find(is_own) {
                Some(session) => {
                    self.sessions.db.set_session_conversation(session.number, conversation).map(|()| session)
                }
                None => self.sessions.start(self.repo, assistant, goal, Some(conversation)),
            },
        }
    }

    fn start_turn(&self, session: &Session, prompt: Option<&str>, started: Moment) -> Result<Turn> {
        let look = self.look(Note::default())?;
        let start = look.now.back_to(&self.repo.store()?, look.certain_until)?;
        let turn = self.sessions.start_turn(self.repo, session, prompt, started, start)?;
        self.sessions.update_credit(self.repo, Some(session)).map(|()| turn)
    }

    fn prompt(&self, prompt: &str) -> Result<(Session, Happened)> {
        let prompt = self.sessions.settings.config().memory.store_prompts.then(|| as_stored(prompt));
        let session = self.open_session(prompt.as_deref().unwrap_or(PROMPT_NOT_STORED))?;
        let overtaken = |asked| {
            self.sessions.start_overtaken_turn(
                self.repo,
                &session,
                prompt.as_deref(),
                asked,
                self.look(Note::default())?,
            )
        };
        let turn = match self.late_since().map(overtaken).transpose()?.flatten() {
            Some(turn) => turn,
            None => self.start_turn(&session, prompt.as_deref(), self.began())?,
        };
        self.sessions.last_step_began.lock().remove(&session.number);
        Ok((session, Happened::Prompt(turn)))
    }

    fn follows_unheard_prompt(&self, last: &Turn) -> bool {
        self.late_since().is_none() && self.sessions.prompt_ids.is_past(self.report, last)
    }

    /// The turn that a tool call belongs to. Work that follows a turn's end with no new prompt, as a background task's
    /// does, is still that turn's. Work whose prompt was not heard gets a turn of its own.
    fn turn_at_work(&self) -> Result<AtWork> {
        let (db, late_since) = (&self.sessions.db, self.late_since());
        let last_in = |session: &Session| db.last_turn(session.number, late_since);
        let own = self.known.as_ref().map(last_in).transpose()?.flatten();
        let is_current = own.as_ref().is_some_and(|own| !self.follows_unheard_prompt(own));
        // The prompt is heard in the folder where the assistant was started, and it may work in another.
        let others = self.elsewhere.iter().map(last_in).collect::<Result<Vec<_>>>()?.into_iter().flatten();
        let newer = others
            .filter(|other| own.as_ref().is_none_or(|own| other.started > own.started))
            .filter(|other| !self.follows_unheard_prompt(other))
            .max_by_key(|other| other.started);
        match (&self.known, own.filter(|_| is_current), newer) {
            (Some(session), Some(turn), None) if late_since.is_some() || turn.ended.is_none() => {
                Ok(AtWork { session: session.clone(), turn, is_new: false })
            }
            (Some(session), Some(turn), None) if session.ended.is_none() => {
                let turn = Turn { ended: None, end_snapshot: None, ..turn };
                db.update_turn(&turn)?;
                self.sessions.update_credit(self.repo, Some(session)).map(|()| AtWork {
                    session: session.clone(),
                    turn,
                    is_new: false,
                })
            }
            (.., newer) => {
                let session =
                    self.open_session(self.elsewhere.first().map_or(PROMPT_UNSEEN, |session| &session.goal))?;
                let (prompt, started) = newer.map_or((None, self.began()), |turn| (turn.prompt, turn.started));
                self.start_turn(&session, prompt.as_deref(), started).map(|turn| AtWork { session, turn, is_new: true })
            }
        }
    }

    /// Those of an edit's files that lie in this repository, with what it says it wrote in each.
    fn edited_files(&self, paths: &[PathBuf]) -> EditedFiles {
        let inside = |path: &PathBuf| RepoPath::from_path(real_path(path).strip_prefix(&self.repo.root).ok()?).ok();
        let texts = |path: &PathBuf| self.report.edits.iter().filter(|edit| edit.path == *path).cloned().collect();
        paths.iter().filter_map(|path| Some((inside(path)?, texts(path)))).collect()
    }

    fn before_edit(&self, paths: &[PathBuf]) -> Result<Session> {
        let (call, files) = (self.report.step.as_deref(), self.edited_files(paths));
        let (AtWork { session, turn, .. }, look) = (self.turn_at_work()?, self.look_at(&files, Note::default())?);
        self.sessions.begin_edit(self.repo, &turn, call, files, look).map(|()| session)
    }

    fn after_edit(&self, paths: &[PathBuf]) -> Result<Option<(Session, Happened)>> {
        let files = self.edited_files(paths);
        let announced = self.known.as_ref().and_then(|session| {
            Some((session.clone(), self.sessions.take_announced_edit(session, self.report.step.as_deref(), &files)?))
        });
        let (session, (actor, since)) = match announced {
            _ if files.is_empty() => return Ok(None),
            Some(announced) => announced,
            None => {
                let (AtWork { session, turn, is_new }, earliest) = (self.turn_at_work()?, self.earliest_start()?);
                let since = if is_new { earliest } else { earliest.max(turn.since) };
                (session, (turn.actor(), since))
            }
        };
        let look = self.look_at(
            &files,
            Note {
                subject: None,
                kind: Kind::Edit,
                credit: session.credit(),
                certain: files.keys().cloned().collect(),
            },
        )?;
        let ending = look.late_since.map_or(Ending::Reported, Ending::Late);
        let done = StepDone::Edit(self.sessions.end_edit(self.repo, actor, since, &files, ending, look.now)?);
        Ok(Some((session, Happened::Step { actor, now: look.now.snapshot, done })))
    }

    fn call(&self, command: &str) -> i64 {
        call_key(self.report.step.as_deref().unwrap_or(command))
    }

    fn before_command(&self, command: &str) -> Result<Session> {
        let (AtWork { session, turn, .. }, look) = (self.turn_at_work()?, self.look(Note::default())?);
        self.sessions.begin_command(self.repo, turn.actor(), self.call(command), look).map(|()| session)
    }

    fn after_command(
        &self,
        command: &str,
        exit_code: Option<i64>,
        failed: bool,
        output: &str,
    ) -> Result<(Session, Happened)> {
        let look = self.look(Note::default())?;
        let end =
            |session: &Session| self.sessions.end_command(self.repo, session.number, self.call(command), command, look);
        let (session, (actor, snapshot)) = match (&self.known, self.known.as_ref().map(end).transpose()?.flatten()) {
            (Some(session), Some(ended)) => (session.clone(), ended),
            _ => {
                let AtWork { session, turn, is_new } = self.turn_at_work()?;
                let since = if is_new { self.earliest_start()? } else { turn.heard };
                let product = belay_assistants::named(&self.report.event.assistant);
                let kind = if product.is_none_or(|it| it.announces_commands()) {
                    StepKind::Unclear
                } else {
                    StepKind::Unwatched
                };
                self.sessions.end_unannounced_command(self.repo, turn.actor(), kind, since, look.now)?;
                (session, (turn.actor(), look.now.snapshot))
            }
        };
        let is_edit_and_check = snapshot != look.now.snapshot && belay_shell::writes_then_checks(command);
        let snapshot = if is_edit_and_check { look.now.snapshot } else { snapshot };
        let folder = self.report.event.folders.first().unwrap_or(&self.repo.root);
        let ran = Ran { actor: Some(actor), command, folder, exit_code, failed, output, snapshot };
        let done = StepDone::Command(Box::new(self.sessions.record_command(self.repo, ran)?));
        Ok((session, Happened::Step { actor, now: look.now.snapshot, done }))
    }

    fn end(&self) -> Result<()> {
        let Some(session) = &self.known else { return Ok(()) };
        // An end that comes late must not close a conversation that has been resumed since.
        let last = self.sessions.db.last_turn(session.number, None)?;
        if last.zip(self.late_since()).is_some_and(|(turn, began)| turn.started > began) {
            Ok(())
        } else {
            self.sessions.end(self.repo, session)
        }
    }

    fn end_of_turn(&self, closing_words: Option<&str>) -> Result<Option<Session>> {
        let Some(session) = &self.known else { return Ok(None) };
        let Some(turn) = self.sessions.db.last_turn(session.number, self.late_since())? else { return Ok(None) };
        // These words close a later turn, which did no work in this repository.
        let is_later = |other: &Session| {
            self.sessions
                .db
                .last_turn(other.number, None)
                .is_ok_and(|it| it.is_some_and(|it| it.started > turn.started))
        };
        if turn.ended.is_some() && (self.follows_unheard_prompt(&turn) || self.elsewhere.iter().any(is_later)) {
            return Ok(None);
        }
        self.sessions.end_turn(self.repo, session, turn, closing_words, self.look(Note::default())?.now)?;
        Ok(Some(session.clone()))
    }
}
