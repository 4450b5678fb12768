//! Keeps every index up with its history, in the background.

use std::time::{Duration, Instant};

use crate::{
    app::Engine,
    memory,
    repos::{Backlog, Repo},
    threads::Woken,
};

/// One repository's share of the thread, so that a long import does not starve the others.
const SHARE: Duration = Duration::from_millis(200);
/// Saves come in bursts, and the answer to a checkpoint should not compete with its own indexing.
const PAUSE_AFTER_SAVE: Duration = Duration::from_millis(300);

pub fn keep_up(engine: &Engine) {
    let (threads, mut backlog) = (&engine.threads, Backlog::default());
    let close = |repo: &Repo| {
        engine.reads.indexes.of(repo).close().ok();
        repo.store().iter().for_each(|store| store.close_files());
    };
    while let Some(woken) = engine.chores.indexer.wait(threads, Duration::MAX)
        && threads.rest(PAUSE_AFTER_SAVE)
    {
        if woken == Woken::ByRing {
            engine.repos.all().iter().for_each(|repo| repo.note_news());
        }
        while !threads.is_stopping() && backlog.go_through(&engine.repos.all(), |it| index_some(engine, it), close) {}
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
