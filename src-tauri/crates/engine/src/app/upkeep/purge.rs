//! Deleting for good: a path from all history, or what was said in a session or a turn.

use std::path::Path;

use belay_history::RepoPath;

use crate::{Error, Result, api::*, app::Engine, repos::real_path, sessions::Work};

/// Worktrees share their objects and their memory, so a path is purged from all of them.
pub fn purge(engine: &Engine, request: Purge) -> Result<Purged> {
    let repo = engine.repos.named(&request.repo)?;
    let given = Path::new(&request.path);
    let full = if given.is_absolute() { real_path(given) } else { given.to_owned() };
    let path = RepoPath::from_path(full.strip_prefix(&repo.root).unwrap_or(given))?;
    let (mut snapshots_rewritten, mut had_spare) = (0, false);
    for member in engine.repos.family_of(&repo) {
        let recorder = member.recorder()?;
        // A secret that was saved a moment ago would otherwise get in just after.
        recorder.sync().ok();
        let purged = recorder.purge(&path);
        engine.reads.indexes.of(&member).discard()?;
        snapshots_rewritten += purged?;
        had_spare |= engine.losses.purge(&member, &path, || Ok(recorder.note_purged(&path)?))?;
        engine.reads.commit_indexes.discard(&engine.reads.indexes, &member)?;
        engine.db.delete_edits_under(member.id, &path)?;
        engine.db.delete_hint_text_in(member.id)?;
    }
    engine.chores.indexer.ring();
    if snapshots_rewritten == 0 && !had_spare {
        return Err(Error::new(format!("no snapshot of {} holds {path}", repo.name))
            .next("Give the path as it was recorded, relative to the repository's root."));
    }
    // A write tool's stored call and answer can quote the file.
    engine.db.delete_requests_that_mention(&path.to_string())?;
    engine.db.leave_no_trace()?;
    tracing::info!(repo.name, snapshots_rewritten, "purged a path");
    let mut notes = vec![
        format!("{path} is no longer recorded. To record it again, add \"/{path}\" to `include`."),
        "The file itself, the project's own git and its spare, and copies under other names are untouched.".to_owned(),
    ];
    notes.extend(had_spare.then(|| "Its spares are deleted, and it gets no more.".to_owned()));
    let set_aside = repo.store()?.damaged_data();
    notes.extend(set_aside.map(|folder| format!("Damaged data in {} may still hold it.", folder.display())));
    Ok(Purged { snapshots_rewritten, notes })
}

pub fn forget_session(engine: &Engine, id: &str) -> Result<()> {
    let Work { session, turn } = engine.sessions.find_work(id)?.ok_or_else(|| crate::sessions::unknown(id))?;
    match turn {
        Some(turn) => engine.db.delete_turn_text(&turn)?,
        None => engine.db.delete_session_text(session.number)?,
    }
    engine.db.delete_hint_text_about(session.number, &session.id)?;
    engine.sessions.revised(&session)?;
    if let Some(repo) = engine.repos.by_id(session.repo) {
        engine.reads.indexes.of(&repo).forget_words()?;
    }
    engine.db.leave_no_trace()
}
