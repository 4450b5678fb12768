//! Everything that changes a project or runs a program in it.
//!
//! There is one path: plan → preview → approve → check again → snapshot → apply → snapshot → audit. A tool supplies
//! only the first step, which can change nothing, and an [`action::Action`], which needs the gate's permit.

mod action;
mod answer;
mod bisect;
mod calls;
mod changes;
mod command;
mod commit;
mod decisions;
mod desk;
mod edits;
mod execute;
mod owner;
mod paths;
mod records;
mod recovery;
mod restore;
mod tools;
mod undo;
mod wording;

use std::{
    collections::HashMap,
    io,
    sync::{Arc, OnceLock},
};

use answer::{Answer, Status};
use belay_gate::{Environment, Tokens};
pub(crate) use calls::{call, refuse};
pub use decisions::{
    approve, deny, forget_client, forget_repo, grants, pending, preview, revoke_grant, stop, withdraw,
};
pub use owner::{apply_plan, export, plan_restore, plan_undo};
use parking_lot::{Condvar, Mutex};
pub use recovery::{recover, shut_down, tick};

use crate::Engine;

type StepHook = Arc<dyn Fn() -> io::Result<()> + Send + Sync>;

#[derive(Default)]
pub struct State {
    desk: Mutex<desk::Desk>,
    /// Signalled whenever a request on the desk changes state.
    changed: Condvar,
    /// The owner's own previews, which no client's token can reach.
    plans: Mutex<Tokens<Arc<desk::Job>>>,
    /// One write at a time in each repository, so that each finds what the one before it left.
    write_locks: Mutex<HashMap<i64, Arc<Mutex<()>>>>,
    environment: OnceLock<Environment>,
    step_hook: Mutex<Option<StepHook>>,
}

impl Engine {
    /// What commands and hooks run with. The first call asks the login shell for its PATH.
    pub(crate) fn environment(&self) -> &Environment {
        let inherited = || self.options.environment.iter().cloned().collect::<Environment>();
        self.actions.environment.get_or_init(|| inherited().with_login_path())
    }

    /// For injecting failures: `hook` runs between each two steps of a write to a project.
    pub fn on_write_step(&self, hook: impl Fn() -> io::Result<()> + Send + Sync + 'static) {
        *self.actions.step_hook.lock() = Some(Arc::new(hook));
    }
}
