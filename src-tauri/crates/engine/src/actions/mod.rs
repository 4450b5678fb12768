//! Everything that changes a project or runs a program in it.
//!
//! There is one path: plan → preview → approve → check again → snapshot → apply → snapshot → audit. A tool supplies
//! only the first step, as a [`WriteTool`], and an [`action::Action`]. Writing files, committing and starting a command
//! each ask for the gate's permit, which an action gets only inside an [`action::Execution`].

mod action;
mod bisect;
mod calls;
mod changes;
mod command;
mod commit;
mod commit_work;
mod databases;
mod edits;
mod execute;
mod low_disk;
mod owner;
mod owner_restore;
mod paths;
mod recovery;
mod rescue;
mod restore;
mod review;
mod undo;
mod wording;
mod workspace;

use std::{
    collections::HashMap,
    io,
    sync::{Arc, OnceLock},
};

pub use action::{ReadyAction, WriteTool};
use belay_gate::Environment;
pub use bisect::FindBreakingChange;
pub use command::RunCommand;
pub use commit::GitCommit;
pub use edits::{EditFiles, WriteFile};
use parking_lot::Mutex;
pub use paths::{DeletePath, MovePath};
pub use restore::Restore;
pub use undo::UndoSession;

use crate::{Home, Options, events::Events, losses::Losses, reads::Reads, requests::Requests, threads::Threads};

type WriteStepHook = Arc<dyn Fn() -> io::Result<()> + Send + Sync>;

pub struct Actions {
    reads: Arc<Reads>,
    losses: Arc<Losses>,
    requests: Arc<Requests<ReadyAction>>,
    threads: Arc<Threads>,
    events: Events,
    home: Home,
    pub reserve: low_disk::Reserve,
    inherited: Environment,
    environment: OnceLock<Environment>,
    /// One write at a time in each repository, so that each finds what the one before it left.
    write_locks: Mutex<HashMap<i64, Arc<Mutex<()>>>>,
    write_step_hook: Mutex<Option<WriteStepHook>>,
}

impl Actions {
    pub fn new(
        options: &Options,
        reads: Arc<Reads>,
        losses: Arc<Losses>,
        requests: Arc<Requests<ReadyAction>>,
        threads: Arc<Threads>,
        events: Events,
    ) -> Self {
        let (home, inherited) = (options.home.clone(), options.environment.iter().cloned().collect());
        let (environment, write_locks, write_step_hook) = Default::default();
        let reserve = low_disk::Reserve::of(&home);
        Self {
            reads,
            losses,
            requests,
            threads,
            events,
            home,
            reserve,
            inherited,
            environment,
            write_locks,
            write_step_hook,
        }
    }

    /// What commands and hooks run with. The first call asks the login shell for its variables. The app has asked at its
    /// start too, but just after logging in the shell may have been too slow to answer.
    fn environment(&self) -> &Environment {
        self.environment.get_or_init(|| self.inherited.clone().with_login_shell())
    }

    pub fn on_write_step(&self, hook: WriteStepHook) {
        *self.write_step_hook.lock() = Some(hook);
    }
}
