//! Reads the projects' own commits in the background.

use std::time::{Duration, Instant};

use belay_history::{RecordingState, give_back_memory};

use crate::{app::Engine, repos::Repo};

/// One project's share of the thread, so that a long history does not starve the others.
const SHARE: Duration = Duration::from_millis(100);

pub fn keep_reading(engine: &Engine) {
    let threads = &engine.threads;
    while engine.reads.commit_indexes.bell.wait(threads, Duration::MAX).is_some() {
        for repo in engine.repos.all() {
            let started = Instant::now();
            read_some(engine, &repo);
            // At most half of one core, so that saves and hooks find the machine free.
            if !threads.rest(started.elapsed()) {
                return;
            }
        }
    }
}

/// Recording fails when the disk is nearly full.
pub(super) fn has_room(repo: &Repo) -> bool {
    repo.recorder().is_ok_and(|recorder| recorder.state() != RecordingState::Failing)
}

/// If there is more to do, the index rings again.
fn read_some(engine: &Engine, repo: &Repo) {
    let Some(commits) = engine.reads.commits(repo).ok().filter(|commits| has_room(repo) && commits.take_due()) else {
        return;
    };
    match commits.read_until(Instant::now() + SHARE) {
        Ok(false) => return,
        Ok(true) => {}
        Err(_) if engine.threads.is_stopping() => return,
        Err(error) => {
            tracing::warn!(repo.name, %error, "could not read the project's commits");
            commits.mend().ok();
        }
    }
    commits.close();
    give_back_memory();
}
