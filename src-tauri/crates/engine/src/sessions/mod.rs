//! Sessions: stretches of an assistant's work, during which the main line stands still.

mod authors;
mod changes;
mod commands;
mod expiry;
pub mod tools;

use std::{collections::HashSet, sync::Arc};

pub use authors::{Author, Authors};
pub use belay_assistants::same_assistant;
use belay_gate::random_hex;
use belay_history::{Credit, SnapshotId, Store};
pub use changes::{changes_in, snapshots_between};
pub use commands::Ran;
use parking_lot::Mutex;

use crate::{
    Error, Result,
    api::{Event, Moment},
    clock::WallClock,
    db::{Database, NewSession, Remark, Session},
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
}

impl SessionStore {
    pub fn new(
        db: Arc<Database>,
        repos: Arc<Repos>,
        settings: Arc<SettingsInForce>,
        events: Events,
        clock: WallClock,
    ) -> Self {
        Self { db, repos, settings, events, clock, expiring: Mutex::default() }
    }

    pub fn named(&self, id: &str) -> Result<Session> {
        self.db.session_with_id(id)?.ok_or_else(|| unknown(id))
    }

    /// The session that a client's writes and commands belong to.
    pub fn current(&self, repo: &Repo, client: &str) -> Result<Option<Session>> {
        let open = self.db.open_sessions(repo.id)?;
        let hooked = open.iter().find(|session| is_conversation_of(session, client));
        Ok(open.iter().find(|session| session.client == client).or(hooked).cloned())
    }

    pub fn start(&self, repo: &Repo, client: &str, goal: &str, conversation: Option<&str>) -> Result<Session> {
        let id = format!("session-{}", random_hex::<5>());
        let mut credited = repo.credited.lock();
        let recorder = repo.recorder()?;
        let credit = Credit { session: Some(id.clone()), client: Some(client.into()) };
        let stored = recorder.set_session(Some(credit)).map_err(Error::from).and_then(|tips| {
            let (goal, started) = (&as_stored(goal), self.clock.now());
            self.db.add_session(NewSession {
                id: &id,
                repo: repo.id,
                client,
                conversation,
                goal,
                started,
                start_snapshot: tips.now,
            })
        });
        if let Err(error) = stored {
            // The main line must not stand still for a session that does not exist.
            let _ = recorder.set_session(self.db.open_sessions(repo.id)?.first().map(Session::credit));
            return Err(error);
        }
        *credited = Some(id.clone());
        let session = self.named(&id)?;
        self.revised(&session)?;
        self.events.emit(Event::Status);
        Ok(session)
    }

    /// Credits saves to this session from now on.
    pub fn give_credit_to(&self, repo: &Repo, session: &Session) -> Result<()> {
        let mut credited = repo.credited.lock();
        if credited.as_ref() != Some(&session.id) {
            repo.recorder()?.set_session(Some(session.credit()))?;
            *credited = Some(session.id.clone());
        }
        Ok(())
    }

    /// Opens an ended session again, for a conversation that goes on.
    pub fn reopen(&self, repo: &Repo, session: &Session) -> Result<Session> {
        self.db.reopen_session(session.number, self.clock.now())?;
        self.give_credit_to(repo, session)?;
        self.events.emit(Event::Status);
        self.named(&session.id)
    }

    /// Ends a session, if it is still open. Its remaining edits join the main line.
    pub fn end(&self, repo: &Repo, session: &Session) -> Result<()> {
        let mut credited = repo.credited.lock();
        let (ending, others): (Vec<_>, Vec<_>) =
            self.db.open_sessions(repo.id)?.into_iter().partition(|open| open.id == session.id);
        if ending.is_empty() {
            return Ok(());
        }
        let next = others.iter().find(|other| credited.as_ref() == Some(&other.id)).or(others.first());
        // A session can end while its folder is gone or recording fails.
        let snapshot = match repo.recorder().and_then(|recorder| Ok(recorder.set_session(next.map(Session::credit))?)) {
            Ok(tips) => tips.now,
            Err(_) => last_stored(repo, session),
        };
        *credited = next.map(|next| next.id.clone());
        self.close(session, self.clock.now(), snapshot)
    }

    pub fn end_all(&self, repo: &Repo) -> Result<()> {
        self.db.open_sessions(repo.id)?.iter().try_for_each(|session| self.end(repo, session))
    }

    fn close(&self, session: &Session, time: Moment, snapshot: SnapshotId) -> Result<()> {
        self.db.end_session(session.number, time, snapshot)?;
        self.events.emit(Event::Status);
        self.revised(session)
    }

    pub fn remark(&self, session: &Session, kind: Remark, text: &str) -> Result<()> {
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
        let session = self.current(repo, client)?;
        session.map_or(Ok(()), |session| self.db.note_session_active(session.number, self.clock.now()))
    }
}

fn last_stored(repo: &Repo, session: &Session) -> SnapshotId {
    let tips = Store::open(&repo.git_dir).and_then(|store| store.tips());
    tips.ok().flatten().map_or(session.start_snapshot, |tips| tips.now)
}
