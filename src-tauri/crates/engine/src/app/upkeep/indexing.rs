//! Keeps every index up with its history, in the background.

use std::time::{Duration, Instant};

use crate::{app::Engine, memory, repos::Repo};

/// One repository's share of the thread, so that a long import does not starve the others.
const SHARE: Duration = Duration::from_millis(200);
/// Saves come in bursts, and the answer to a checkpoint should not compete with its own indexing.
const PAUSE_AFTER_SAVE: Duration = Duration::from_millis(300);

pub fn keep_up(engine: &Engine) {
    let threads = &engine.threads;
    while engine.chores.indexer.wait(threads, Duration::MAX).is_some() && threads.rest(PAUSE_AFTER_SAVE) {
        let mut has_more = true;
        while has_more && !threads.is_stopping() {
            has_more = false;
            for repo in engine.repos.all().iter().filter(|repo| repo.store().is_ok()) {
                has_more |= index_some(engine, repo);
            }
        }
    }
}

/// Answers whether there is more to do.
fn index_some(engine: &Engine, repo: &Repo) -> bool {
    let index = engine.reads.indexes.of(repo);
    if !super::commits::has_room(repo) || (index.is_in_memory() && index.close().is_err()) {
        return false;
    }
    let has_more = index.read_until(Instant::now() + SHARE).and_then(|behind| {
        if behind == 0 && memory::read_unhooked_session(&engine.reads, repo)? {
            return Ok(true);
        }
        if behind == 0 {
            // A session's words are gathered whole, so doing it at every step would cost more with each. A question
            // that comes during a turn gathers them itself.
            if engine.db.running_turns(repo.id)?.is_empty() {
                memory::index_sessions(&engine.reads, repo)?;
            }
            index.release_memory()?;
            engine.reads.commits(repo)?.notice(repo)?;
        }
        Ok(behind > 0)
    });
    match has_more {
        Ok(has_more) if !index.is_in_memory() => return has_more,
        Ok(_) => {}
        Err(error) => tracing::warn!(repo.name, %error, "could not index"),
    }
    // Only a damaged file is worth another try at once.
    index.close().is_ok() && !index.is_sound() && index.start_again().is_ok()
}
