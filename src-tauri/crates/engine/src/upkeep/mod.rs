//! Keeps histories sound and bounded, and finds new repositories and worktrees.

mod backup;
mod discovery;
mod doctor;
mod purge;
mod size;

use std::time::Duration;

use parking_lot::Mutex;

pub use discovery::{repo_recording, repository_of};
pub use doctor::doctor;
pub use purge::purge;
pub use size::compact;

use crate::{Engine, api::Event, bell::Bell};

#[derive(Default)]
pub struct State {
    discovery: Chore,
    size: Chore,
    backup: Chore,
}

/// Work that comes round again on a thread of its own.
#[derive(Default)]
struct Chore {
    bell: Bell,
    problems: Mutex<Vec<String>>,
}

impl Chore {
    fn report(&self, engine: &Engine, problems: Vec<String>) {
        if std::mem::replace(&mut *self.problems.lock(), problems.clone()) != problems {
            problems.iter().for_each(|problem| tracing::warn!(problem));
            engine.emit(Event::Status);
        }
    }
}

/// How often the chores look whether there is anything to do.
fn pace(engine: &Engine) -> Duration {
    Duration::from_secs(engine.config().history.poll_seconds.clamp(1, 60))
}

pub fn start(engine: &Engine) {
    engine.spawn("discovery", discovery::keep_looking);
    engine.spawn("packing", size::keep_small);
    engine.spawn("backup", backup::keep_backing_up);
}

pub fn settings_changed(engine: &Engine) {
    engine.upkeep.discovery.bell.ring();
    engine.upkeep.size.bell.ring();
}

pub fn repos_changed(engine: &Engine) {
    engine.upkeep.discovery.bell.ring();
}

pub fn problems(engine: &Engine) -> Vec<String> {
    let State { discovery, size, backup } = &engine.upkeep;
    [discovery, size, backup].iter().flat_map(|chore| chore.problems.lock().clone()).collect()
}
