use std::{ffi::OsString, sync::Arc};

use belay_assistants::Machine;
use belay_history::Clock;
use belay_system::Environment;
use jiff::{Timestamp, tz::TimeZone};

use crate::{Home, Result, api::Front};

/// The engine's world. It reads no environment and no clock but through these.
#[derive(Clone)]
pub struct Options {
    pub home: Home,
    pub front: Front,
    /// The user's own folders, where assistants keep their settings.
    pub machine: Machine,
    /// The whole environment of the programs that Belay runs.
    pub environment: Vec<(OsString, OsString)>,
    pub clock: Clock,
    pub zone: TimeZone,
    /// Whether this engine sets up the process's log files.
    pub logs: bool,
}

impl Options {
    pub fn from_environment(front: Front) -> Result<Self> {
        Ok(Self {
            home: Home::from_environment()?,
            front,
            machine: Machine::from_environment()?,
            environment: std::env::vars_os().collect(),
            clock: Arc::new(Timestamp::now),
            zone: TimeZone::system(),
            logs: true,
        })
    }

    /// A desktop starts the app with a bare environment. On a Mac its PATH leads to Apple's git, or to a stub that offers
    /// to install it. Nor does it say where the person's profile has moved git's settings, or an assistant's.
    pub(crate) fn with_the_persons_environment(mut self) -> Self {
        if self.front == Front::Desktop {
            let bare = Environment::from_iter(self.environment);
            let login = bare.clone().with_login_shell();
            self.machine.follow_moves(|name| login.get(name).filter(|value| bare.get(name) != Some(value)));
            self.environment = login.iter().map(|(name, value)| (name.into(), value.into())).collect();
        }
        self
    }
}
