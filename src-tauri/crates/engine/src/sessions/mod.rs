//! Sessions: stretches of an assistant's work, during which the main line stands still.

pub mod commands;
mod session;
pub mod tools;

use std::time::Duration;

use belay_gate::random_hex;
use belay_history::{SnapshotId, Store};

pub use session::{Remark, Session, find, latest, named, open_in, select};

use crate::{
    Engine, Error, Result,
    api::{Done, Event, ForgetSession, GetSessions, Moment, Outcome, Sessions},
    database::{Named, Queries},
    masking::mask,
    memory,
    repos::Repo,
    text::clip,
};

/// Enough for what a person asks or an assistant concludes, and not for a pasted log.
const LONGEST_TEXT: usize = 2000;

/// Someone's words as they are kept: masked, and cut to size.
pub fn as_stored(text: &str) -> String {
    clip(mask(text).trim(), LONGEST_TEXT).into_owned()
}

pub use belay_assistants::same_assistant;

/// The session that a client's writes and commands belong to.
pub fn current(engine: &Engine, repo: &Repo, client: &str) -> Result<Option<Session>> {
    let open = open_in(engine, repo)?;
    let hooked = open.iter().find(|session| session.conversation.is_some() && same_assistant(&session.client, client));
    Ok(open.iter().find(|session| session.client == client).or(hooked).cloned())
}

/// A file event has no author, so of sessions that run side by side, saves go to the one that was last active.
pub fn to_credit(engine: &Engine, repo: &Repo) -> Result<Option<Session>> {
    Ok(open_in(engine, repo)?.into_iter().next())
}

pub fn start(engine: &Engine, repo: &Repo, client: &str, goal: &str, conversation: Option<&str>) -> Result<Session> {
    let id = format!("session-{}", random_hex::<5>());
    let mut credited = repo.credited.lock();
    let recorder = repo.recorder()?;
    let credit = belay_history::Credit { session: Some(id.clone()), client: Some(client.into()) };
    let stored = recorder.set_session(Some(credit)).map_err(Error::from).and_then(|tips| {
        engine.db.durably(|db| {
            db.run(
                "INSERT INTO sessions (id, repo, client, conversation, goal, started, active, start_snapshot, revision)
                 VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?6, ?7, 0)",
                (&id, repo.id, client, conversation, as_stored(goal), engine.now(), Named(tips.now)),
            )
        })
    });
    if let Err(error) = stored {
        // The main line must not stand still for a session that does not exist.
        let _ = recorder.set_session(to_credit(engine, repo)?.map(|session| session.credit()));
        return Err(error);
    }
    *credited = Some(id.clone());
    let session = named(engine, &id)?;
    session.revised(engine)?;
    engine.emit(Event::Status);
    Ok(session)
}

/// Credits saves to this session from now on.
pub fn resume(repo: &Repo, session: &Session) -> Result<()> {
    let mut credited = repo.credited.lock();
    if credited.as_ref() != Some(&session.id) {
        repo.recorder()?.set_session(Some(session.credit()))?;
        *credited = Some(session.id.clone());
    }
    Ok(())
}

/// Ends a session, if it is still open. Its remaining edits join the main line.
pub fn end(engine: &Engine, repo: &Repo, session: &Session) -> Result<()> {
    let mut credited = repo.credited.lock();
    let (ending, others): (Vec<_>, Vec<_>) = open_in(engine, repo)?.into_iter().partition(|open| open.id == session.id);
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
    close(engine, session, engine.now(), snapshot)
}

fn last_stored(repo: &Repo, session: &Session) -> SnapshotId {
    let tips = Store::open(&repo.git_dir).and_then(|store| store.tips());
    tips.ok().flatten().map_or(session.start_snapshot, |tips| tips.now)
}

fn close(engine: &Engine, session: &Session, time: Moment, snapshot: SnapshotId) -> Result<()> {
    let row = (time, Named(snapshot), session.number);
    engine.db.durably(|db| db.run("UPDATE sessions SET ended = ?, end_snapshot = ? WHERE number = ?", row))?;
    engine.emit(Event::Status);
    session.revised(engine)
}

/// Keeps what an assistant claims about a session. What it leaves out stays as it was.
pub fn conclude(
    engine: &Engine,
    session: &Session,
    outcome: Option<Outcome>,
    notes: Option<&str>,
    commit_hash: Option<&str>,
) -> Result<()> {
    engine.db.durably(|db| {
        db.run(
            "UPDATE sessions SET outcome = coalesce(?, outcome), notes = coalesce(?, notes),
                                 commit_hash = coalesce(?, commit_hash) WHERE number = ?",
            (Named(outcome), notes.map(as_stored), commit_hash.map(|hash| clip(hash, 64)), session.number),
        )
    })?;
    session.revised(engine)
}

pub fn end_all(engine: &Engine, repo: &Repo) -> Result<()> {
    open_in(engine, repo)?.iter().try_for_each(|session| end(engine, repo, session))
}

fn lifetime(engine: &Engine) -> Duration {
    Duration::from_secs(engine.config().history.session_expiry_seconds)
}

fn expired(engine: &Engine) -> Result<Vec<Session>> {
    select(
        engine,
        "INDEXED BY open_sessions WHERE ended IS NULL AND active <= ?",
        [engine.now().minus(lifetime(engine))],
    )
}

pub fn expire(engine: &Engine) -> Result<()> {
    for session in expired(engine)? {
        if let Some(repo) = engine.repo_by_id(session.repo) {
            end(engine, &repo, &session)?;
        }
    }
    Ok(())
}

/// Runs before recording starts, so that what changed while Belay was stopped is not put down to these sessions.
pub fn expire_while_stopped(engine: &Engine, repo: &Repo) -> Result<()> {
    for session in expired(engine)?.iter().filter(|session| session.repo == repo.id) {
        let active: Option<Moment> =
            engine.db.lock().value("SELECT active FROM sessions WHERE number = ?", [session.number])?;
        close(engine, session, active.unwrap_or(session.started).plus(lifetime(engine)), last_stored(repo, session))?;
    }
    Ok(())
}

/// Any call by its client keeps a session open. Saves do not, since they may be the person's.
pub fn note_activity(engine: &Engine, repo: &Repo, client: &str) -> Result<()> {
    if let Some(session) = current(engine, repo, client)? {
        engine.db.lock().run("UPDATE sessions SET active = ? WHERE number = ?", (engine.now(), session.number))?;
    }
    Ok(())
}

pub fn list(engine: &Engine, request: GetSessions) -> Result<Sessions> {
    let repo = engine.repo(&request.repo)?;
    crate::index::read_on(engine, &repo)?;
    let sessions = latest(engine, &repo, request.limit.unwrap_or(100))?;
    Ok(Sessions { sessions: sessions.iter().map(|session| session.info(engine, &repo)).collect::<Result<_>>()? })
}

pub fn forget(engine: &Engine, request: ForgetSession) -> Result<Done> {
    let session = named(engine, &request.session)?;
    engine.db.durably(|db| {
        db.run("UPDATE sessions SET goal = '(text deleted)', notes = NULL WHERE number = ?", [session.number])?;
        db.run("DELETE FROM remarks WHERE session = ?", [session.number])?;
        db.run("DELETE FROM commands WHERE session = ?", [session.number])
    })?;
    session.revised(engine)?;
    if let Some(repo) = engine.repo_by_id(session.repo) {
        memory::forget_texts(&repo)?;
    }
    engine.db.leave_no_trace().map(|()| Done {})
}
