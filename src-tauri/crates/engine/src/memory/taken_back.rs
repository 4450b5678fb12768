//! What of a turn's work was taken back: by itself, by a later turn, or by anyone else.

use std::collections::{BTreeMap, BTreeSet};

use belay_history::RepoPath;

use crate::{
    Error, Result,
    db::{Actor, Session},
    reads::{Reads, TurnFacts},
    repos::Repo,
};

/// Paths, each with the `seq` of the snapshot that took its change back.
pub type Gone = BTreeMap<String, i64>;

/// What a turn undid itself, such as a line that prints, is no attempt if the turn left other changes. Nor is a file
/// that it made and deleted, or a fix that it took out to see a test fail.
pub fn of_turn(reads: &Reads, repo: &Repo, session: &Session, facts: &TurnFacts) -> Result<Gone> {
    let TurnFacts { turn, files, .. } = facts;
    let (hidden, mut gone) = (reads.settings.hidden(), Gone::new());
    let actor = Actor { session: session.number, turn: Some(turn.number) };
    for file in reads.indexes.of(repo).attempt_of_turn(&session.id, turn.number)?.files {
        let Some(seq) = file.taken_back.filter(|_| hidden.reason(file.path.as_bytes(), false).is_none()) else {
            continue;
        };
        let path = file.path.to_string();
        // A turn that still runs may be between two attempts.
        let has_left_nothing = files.own.is_empty() && turn.ended.or(session.ended).is_some();
        let was_tried = || Ok::<_, Error>(existed(repo, facts, &file.path)? && reads.db.has_tried(actor, &file.path)?);
        if files.own.contains(&path) || (has_left_nothing && was_tried()?) {
            gone.insert(path, seq);
        }
    }
    Ok(gone)
}

/// Whether a file was there when a turn began.
pub fn existed(repo: &Repo, facts: &TurnFacts, path: &RepoPath) -> Result<bool> {
    let store = repo.store()?;
    Ok(store.entry(store.follow_or_nearest(facts.turn.start_snapshot)?, path)?.is_some())
}

/// Whether that is all of these `files`, or all that the turn changed for a while.
pub fn is_all(gone: &Gone, files: &BTreeSet<String>) -> bool {
    !gone.is_empty() && files.iter().all(|path| gone.contains_key(path))
}
