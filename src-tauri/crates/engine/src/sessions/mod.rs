//! Who did what. A session is a conversation, a turn is one prompt and the work that answers it, and a step is one
//! tool call. This room records them, and [`SessionStore::authors`] derives from them who made each change.

mod authors;
mod changes;
mod checks;
mod claims;
mod closed_paths;
mod commands;
mod conversation;
mod expiry;
mod files;
mod imported;
mod last_pass;
mod late_prompts;
mod prompt_ids;
mod stashes;
mod steps;
pub mod tools;
mod turns;
mod work;

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

pub use authors::{Author, Lines, Means, Share};
use belay_assistants::same_assistant;
use belay_gate::random_hex;
use belay_history::{Credit, SnapshotId, Store};
pub use changes::{changed_lines, changes_in, lines_between, saves_after, snapshots_between, text_of};
pub use checks::{current_runs, ran_failed_tests, ran_test, replaces, standing};
pub use commands::{Ran, RecordedRun};
pub use conversation::{Happened, StepDone};
pub use files::ChangedFiles;
pub use imported::Transcript;
use parking_lot::Mutex;
pub use stashes::{ends_under_stash, outside_stashes};
use turns::FolderState;
pub use work::{Work, WorkChange};

use crate::{
    Error, Result,
    api::{Event, Moment},
    clock::WallClock,
    db::{Actor, Database, NewSession, Remark, Session, Step, StepKind},
    events::Events,
    masking::mask,
    repos::{Repo, Repos},
    settings::SettingsInForce,
    text::clip,
};

/// Enough for what a person asks or an assistant concludes, and not for a pasted log.
const LONGEST_TEXT: usize = 2000;

/// Someone's words as they are kept: masked, and cut to size.
pub fn as_stored(text: &str) -> String {
    clip(mask(text).trim(), LONGEST_TEXT).into_owned()
}

/// Whether this is a conversation that the hooks of the client's assistant report.
fn is_conversation_of(session: &Session, client: &str) -> bool {
    session.conversation.is_some() && same_assistant(&session.client, client)
}

pub fn unknown(id: &str) -> Error {
    Error::new(format!("there is no session \"{}\"", clip(id, 100)))
        .next("Use the id that start_session gave; `recall` and `list_repos` show sessions' ids.")
}

pub struct SessionStore {
    db: Arc<Database>,
    repos: Arc<Repos>,
    settings: Arc<SettingsInForce>,
    events: Events,
    clock: WallClock,
    /// The repositories in which a thread is ending expired sessions.
    expiring: Mutex<HashSet<i64>>,
    announced_edits: Mutex<Vec<steps::AnnouncedEdit>>,
    /// By the session's number, until its next prompt.
    last_step_began: Mutex<HashMap<i64, Moment>>,
    prompt_ids: prompt_ids::PromptIds,
}

impl SessionStore {
    pub fn new(
        db: Arc<Database>,
        repos: Arc<Repos>,
        settings: Arc<SettingsInForce>,
        events: Events,
        clock: WallClock,
    ) -> Self {
        Self {
            db,
            repos,
            settings,
            events,
            clock,
            expiring: Mutex::default(),
            announced_edits: Mutex::default(),
            last_step_began: Mutex::default(),
            prompt_ids: prompt_ids::PromptIds::default(),
        }
    }

    pub fn named(&self, id: &str) -> Result<Session> {
        self.db.session_with_id(id)?.ok_or_else(|| unknown(id))
    }

    /// The session that a client's calls belong to. A call does not say which conversation it comes from, so of
    /// several that are all at work, or all at rest, none is taken.
    pub fn current(&self, repo: &Repo, client: &str) -> Result<Option<Session>> {
        let (hooked, plain): (Vec<_>, Vec<_>) =
            self.db.open_sessions(repo.id)?.into_iter().partition(|it| it.conversation.is_some());
        let mut candidates: Vec<_> = hooked.into_iter().filter(|session| is_conversation_of(session, client)).collect();
        let running = self.db.running_turns(repo.id)?;
        let is_at_work = |session: &Session| running.iter().any(|turn| turn.session == session.number);
        if candidates.iter().any(is_at_work) {
            candidates.retain(is_at_work);
        }
        let own = plain.into_iter().find(|session| session.client == client);
        Ok(own.or(if candidates.len() == 1 { candidates.pop() } else { None }))
    }

    /// Starts a session. With no `conversation` it has no hooks, and all of it is one unwatched step.
    fn start(&self, repo: &Repo, client: &str, goal: &str, conversation: Option<&str>) -> Result<Session> {
        let id = format!("session-{}", random_hex::<5>());
        let credit = Credit { session: Some(id.clone()), client: Some(client.into()) };
        let stored = set_credit(repo, Some(credit)).and_then(|start_snapshot| {
            let (goal, started) = (&as_stored(goal), self.clock.now());
            self.db.add_session(NewSession {
                id: &id,
                repo: repo.id,
                client,
                conversation,
                goal,
                started,
                start_snapshot,
            })
        });
        // The main line must not stand still for a session that does not exist.
        stored.inspect_err(|_| drop(self.update_credit(repo, None)))?;
        let session = self.named(&id)?;
        if conversation.is_none() {
            let (actor, since) =
                (Actor { session: session.number, turn: None }, FolderState::at(repo, session.start_snapshot)?.time);
            self.db.add_step(repo.id, Step { actor, kind: StepKind::Unwatched, since, until: Step::ENDLESS })?;
        }
        self.revised(&session)?;
        self.events.emit(Event::Status);
        Ok(session)
    }

    /// Has snapshots' trailers name a session that is at work: `preferred`, or else the one that they name already.
    fn update_credit(&self, repo: &Repo, preferred: Option<&Session>) -> Result<()> {
        let credited = repo.credited.lock().clone();
        let preferred =
            preferred.map(|session| session.id.as_str()).or(credited.as_ref().and_then(|it| it.session.as_deref()));
        let credit = self.db.credit_in(repo.id, preferred)?;
        if credit == credited { Ok(()) } else { set_credit(repo, credit).map(drop) }
    }

    /// Opens an ended session again, for a conversation that goes on.
    fn reopen(&self, session: &Session) -> Result<Session> {
        self.db.reopen_session(session.number, self.clock.now())?;
        self.events.emit(Event::Status);
        self.named(&session.id)
    }

    /// Ends a session, if it is still open. Its remaining edits join the main line.
    pub fn end(&self, repo: &Repo, session: &Session) -> Result<()> {
        let _one_at_a_time = repo.sessions_changing.lock();
        if self.named(&session.id)?.ended.is_some() {
            return Ok(());
        }
        // A session can end while its folder is gone or recording fails.
        let credited = repo.credited.lock().clone();
        let snapshot = set_credit(repo, credited).unwrap_or_else(|_| last_stored(repo, session));
        self.close(repo, session, self.clock.now(), snapshot)?;
        self.update_credit(repo, None).ok();
        Ok(())
    }

    pub fn end_all(&self, repo: &Repo) -> Result<()> {
        self.db.open_sessions(repo.id)?.iter().try_for_each(|session| self.end(repo, session))
    }

    fn close(&self, repo: &Repo, session: &Session, time: Moment, snapshot: SnapshotId) -> Result<()> {
        let end = FolderState::at(repo, snapshot).unwrap_or(FolderState { snapshot, time });
        self.stop_running_turns(repo, session, end)?;
        self.db.cut_steps_off(Actor { session: session.number, turn: None }, end.time)?;
        self.db.end_session(session.number, time, snapshot)?;
        self.events.emit(Event::Status);
        self.revised(session)
    }

    fn remark(&self, session: &Session, kind: Remark, text: &str) -> Result<()> {
        self.db.add_remark(session.number, kind, text)?;
        self.revised(session)
    }

    /// Notes activity, and that recall must read this session again.
    pub fn revised(&self, session: &Session) -> Result<()> {
        self.db.note_session_revised(session, self.clock.now())?;
        self.repos.by_id(session.repo).inspect(|repo| self.repos.timeline_changed(repo));
        Ok(())
    }

    /// Any call by its client keeps a session open. Saves do not, since they may be the person's.
    pub fn note_activity(&self, repo: &Repo, client: &str) -> Result<()> {
        let open = self.db.open_sessions(repo.id)?;
        let own = open.iter().find(|session| session.client == client || is_conversation_of(session, client));
        own.map_or(Ok(()), |session| self.db.note_session_active(session.number, self.clock.now()))
    }
}

/// Gathers what came before on the main line under the old credit, and gives the present snapshot.
fn set_credit(repo: &Repo, credit: Option<Credit>) -> Result<SnapshotId> {
    let (mut credited, recorder) = (repo.credited.lock(), repo.recorder()?);
    credited.clone_from(&credit);
    Ok(recorder.set_session(credit)?.now)
}

fn last_stored(repo: &Repo, session: &Session) -> SnapshotId {
    let tips = Store::open(&repo.git_dir).and_then(|store| store.tips());
    tips.ok().flatten().map_or(session.start_snapshot, |tips| tips.now)
}
