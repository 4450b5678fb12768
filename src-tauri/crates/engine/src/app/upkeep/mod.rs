//! Keeps histories sound, bounded and indexed, and finds new repositories and worktrees.

mod backup;
mod commits;
mod discovery;
mod doctor;
mod indexing;
mod purge;
mod purged_names;
mod size;

use std::time::Duration;

pub use discovery::{repo_recording, repository_of};
pub use doctor::doctor;
use parking_lot::Mutex;
pub use purge::{earlier_names, forget_session, purge};
pub use size::compact;

use crate::{api::Event, app::Engine, threads::Bell};

/// The work that comes round again, each kind on a thread of its own.
pub struct Chores {
    indexer: Bell,
    discovery: Chore,
    size: Chore,
    backup: Chore,
}

impl Chores {
    pub fn new(indexer: Bell) -> Self {
        let (discovery, size, backup) = Default::default();
        Self { indexer, discovery, size, backup }
    }

    pub fn settings_changed(&self) {
        self.discovery.bell.ring();
        self.size.bell.ring();
    }

    pub fn repos_changed(&self) {
        self.discovery.bell.ring();
    }

    pub fn problems(&self) -> Vec<String> {
        [&self.discovery, &self.size, &self.backup].iter().flat_map(|chore| chore.problems.lock().clone()).collect()
    }
}

#[derive(Default)]
struct Chore {
    bell: Bell,
    problems: Mutex<Vec<String>>,
}

impl Chore {
    fn report(&self, engine: &Engine, problems: Vec<String>) {
        if std::mem::replace(&mut *self.problems.lock(), problems.clone()) != problems {
            problems.iter().for_each(|problem| tracing::warn!(problem));
            engine.events.emit(Event::Status);
        }
    }
}

/// How often the chores look whether there is anything to do.
pub fn pace(engine: &Engine) -> Duration {
    Duration::from_secs(engine.config().history.poll_seconds.clamp(1, 60)) * engine.repos.crowding()
}

pub fn start(engine: &Engine) {
    engine.keep_running("indexer", indexing::keep_up);
    engine.keep_running("commits", commits::keep_reading);
    engine.keep_running("discovery", discovery::keep_looking);
    engine.keep_running("packing", size::keep_small);
    engine.keep_running("backup", backup::keep_backing_up);
}
