//! Keeping an eye on each repository's folder, and searching nearby for one that is gone.

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use belay_history::RecordingState;

use super::{follow_to, update_notices};
use crate::{Result, api::Moment, app::Engine, repos::Repo};

/// People rename a project to put a fresh clone or a copy in its place. History then belongs to the path.
const TIME_TO_COME_BACK: Duration = Duration::from_secs(10);
const BETWEEN_LOOKS: Duration = Duration::from_secs(60);

/// What the background work remembers of each repository.
#[derive(Default)]
pub struct Looks(HashMap<i64, LastLook>);

struct LastLook {
    state: Option<RecordingState>,
    next: Moment,
    problem: Option<String>,
}

impl Looks {
    /// Gives what went wrong.
    pub fn take_those_due(&mut self, engine: &Engine) -> Vec<String> {
        let (now, mut problems) = (engine.clock.now(), Vec::new());
        for repo in engine.repos.all() {
            let state = repo.recorder().ok().map(|recorder| recorder.state());
            let last = self.0.entry(repo.id).or_insert(LastLook { state: None, next: now, problem: None });
            if std::mem::replace(&mut last.state, state) != state {
                last.next = if state == Some(RecordingState::Offline) { now.plus(TIME_TO_COME_BACK) } else { now };
            }
            // The second holds if the clock was set back.
            if now >= last.next || last.next.since(now) > BETWEEN_LOOKS {
                last.next = now.plus(BETWEEN_LOOKS);
                let failure = look(engine, &repo, state).err();
                last.problem = failure.map(|error| format!("The folder of {}: {}", repo.name, error.message));
            }
            problems.extend(last.problem.clone());
        }
        update_notices(engine);
        problems
    }
}

fn look(engine: &Engine, repo: &Repo, state: Option<RecordingState>) -> Result<()> {
    match state {
        Some(RecordingState::Watching | RecordingState::Polling) => note_identity(engine, repo),
        // Git tells where a worktree has gone.
        _ if repo.worktree_of.is_some() => {}
        Some(RecordingState::Offline | RecordingState::Paused) if !repo.root.exists() => {
            for place in places_after_a_rename(&repo.root) {
                if follow_to(engine, &place, None)?.is_some_and(|found| found.id == repo.id) {
                    break;
                }
            }
        }
        // What is there may be the empty folder that an unplugged disk leaves.
        _ => {}
    }
    Ok(())
}

fn note_identity(engine: &Engine, repo: &Repo) {
    if let Err(error) = engine.repos.note_identity(repo) {
        tracing::debug!(repo.name, %error, "could not note which folder it is");
    }
}

/// Where a folder that is gone would be, if it or a folder above it had been renamed.
fn places_after_a_rename(root: &Path) -> Vec<PathBuf> {
    let Some(above) = root.ancestors().find(|folder| folder.is_dir()) else { return Vec::new() };
    let below_renamed: PathBuf = root.components().skip(above.components().count() + 1).collect();
    let entries = fs::read_dir(above).into_iter().flatten().flatten();
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    folders.map(|entry| entry.path().join(&below_renamed)).filter(|place| place.is_dir()).collect()
}
