//! Keeps histories sound and bounded, and finds new repositories and worktrees.

mod discovery;
mod doctor;
mod purge;
mod size;

use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, select};
use parking_lot::Mutex;

pub use doctor::doctor;
pub use purge::purge;
pub use size::compact;

use crate::{Engine, api::Event};

#[derive(Default)]
pub struct State {
    discovery: Chore,
    size: Chore,
    backup: Chore,
}

/// Work that comes round again on a thread of its own.
struct Chore {
    bell: (Sender<()>, Receiver<()>),
    problems: Mutex<Vec<String>>,
}

impl Default for Chore {
    fn default() -> Self {
        Self { bell: crossbeam_channel::bounded(1), problems: Mutex::default() }
    }
}

impl Chore {
    fn wake(&self) {
        let _ = self.bell.0.try_send(());
    }

    /// Waits for `time` or for the bell, and says whether it rang. `None` once the engine stops.
    fn rest(&self, engine: &Engine, time: Duration) -> Option<bool> {
        select! {
            recv(engine.stopping) -> _ => None,
            recv(self.bell.1) -> _ => Some(true),
            default(time) => Some(false),
        }
    }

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
    engine.spawn("backup", doctor::keep_backing_up);
}

pub fn settings_changed(engine: &Engine) {
    engine.upkeep.discovery.wake();
    engine.upkeep.size.wake();
}

pub fn repos_changed(engine: &Engine) {
    engine.upkeep.discovery.wake();
}

pub fn problems(engine: &Engine) -> Vec<String> {
    let State { discovery, size, backup } = &engine.upkeep;
    [discovery, size, backup].iter().flat_map(|chore| chore.problems.lock().clone()).collect()
}
