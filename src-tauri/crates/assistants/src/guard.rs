//! What the guard needs of an assistant: how long its hooks may wait, and what they answer.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::settings::TIMEOUT_SECONDS;

/// When an assistant's own tool waits for the person.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum GuardLevel {
    #[default]
    Off,
    /// When it would destroy something that Belay could not bring back.
    Loss,
    /// Then, and when the assistant would itself have asked.
    All,
}

/// A hook that runs past its time-out lets the tool run, so the wait must end well before that.
const TIMEOUT_MARGIN_SECONDS: u64 = 60;

impl GuardLevel {
    /// For a hook that runs before a tool.
    pub(crate) fn timeout_seconds(self) -> u64 {
        if self == Self::Off {
            TIMEOUT_SECONDS
        } else {
            Guarding::USUAL.longest_wait.as_secs() + TIMEOUT_MARGIN_SECONDS
        }
    }
}

/// What an assistant's hooks can do for the guard.
#[derive(Debug, Clone, Copy)]
pub struct Guarding {
    /// However long `confirmation_ttl_seconds` is.
    pub longest_wait: Duration,
    /// It runs a hook where it would ask the person, and only there.
    pub passes_on_questions: bool,
}

impl Guarding {
    pub(crate) const USUAL: Self = Self { longest_wait: Duration::from_secs(600), passes_on_questions: false };
}

/// The person's answer, as a hook gives it to the assistant.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Ruling {
    /// Only ever the answer to the assistant's own question.
    Allow,
    /// With what the model is told.
    Refuse(String),
}

/// How a command is about to be run.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct ShellSetting {
    /// Absolute.
    pub cwd: PathBuf,
    pub is_powershell: bool,
    /// Those of the assistant's variables that the command names. They are never stored.
    pub variables: BTreeMap<String, String>,
}
