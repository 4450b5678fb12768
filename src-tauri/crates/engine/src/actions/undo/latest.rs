//! What to undo when the person does not say.

use crate::{Error, Result, reads::Reads, repos::Repo, sessions::Work};

/// Further back than this, the person is not asking for the last thing that happened.
const MOST_PASSED_OVER: u32 = 200;

/// The id of the session that last changed something.
pub fn last_session(reads: &Reads, repo: &Repo) -> Result<String> {
    let (now, mut last) = (repo.present()?.tips.now, None);
    let mut sessions = reads.db.last_active_sessions(repo.id, MOST_PASSED_OVER)?;
    sessions.retain(|session| !session.is_imported);
    for session in &sessions {
        // One that was last heard before this change cannot have made a later one.
        if last.as_ref().is_some_and(|(time, _)| session.ended.is_some() && session.active < *time) {
            continue;
        }
        let files = reads.sessions.files_changed_by(repo, &Work { session: session.clone(), turn: None }, now)?;
        last = last.max(files.last_change.map(|time| (time, (session.number, session.id.clone()))));
    }
    let why = if sessions.is_empty() {
        "has had no session to undo"
    } else {
        "has nothing to undo: no session changed a file"
    };
    last.map(|(_, (_, id))| id).ok_or_else(|| Error::new(format!("{} {why}", repo.name)))
}

/// The id of the newest turn that changed something, in one session or in any.
pub fn last_turn(reads: &Reads, repo: &Repo, session: Option<&str>) -> Result<String> {
    let within = session.map(|id| reads.sessions.work_named(id)).transpose()?;
    if let Some(turn) = within.as_ref().filter(|work| work.turn.is_some()) {
        return Ok(turn.id());
    }
    repo.present()?;
    for turn in reads.db.latest_turns_with_saves(repo.id, within.map(|work| work.session.number), MOST_PASSED_OVER)? {
        let Some(work) = reads.sessions.work_of(turn.actor())? else { continue };
        let files = reads.indexes.of(repo).files_of_turn(&work.session, &turn)?;
        // One whose changes are in doubt is not passed over: its preview says so, and an older turn would surprise.
        if files.last_change.is_some() {
            return Ok(work.id());
        }
    }
    Err(Error::new(format!("no turn of {} has changed a file", session.unwrap_or(&repo.name)))
        .next("Only assistants with hooks have turns. `belay undo` without --turn takes back a whole session."))
}
