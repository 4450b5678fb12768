use std::{fmt, path::Path};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::text::{clip_middle, without_error_codes};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A message may quote what was sent, which can be megabytes.
const LONGEST_MESSAGE: usize = 6000;

pub(crate) const RUN_DOCTOR: &str = "Use “Check and repair” in Belay's settings. In a terminal, run `belay doctor`.";

/// Why a call failed, in words for a person or an assistant. It crosses to every front unchanged. The window leaves out
/// each sentence of `next_step` that names a command, a tool or "the person", so give those a sentence of their own.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[ts(rename = "EngineError")]
pub struct Error {
    pub message: String,
    pub next_step: Option<String>,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        let message = clip_middle(&without_error_codes(&message.into()), LONGEST_MESSAGE).into_owned();
        Self { message, next_step: None }
    }

    pub fn next(self, step: impl Into<String>) -> Self {
        Self { next_step: Some(step.into()), ..self }
    }

    /// An error followed by each of its causes.
    pub fn caused_by(error: &dyn std::error::Error) -> Self {
        let causes = std::iter::successors(Some(error), |error| error.source());
        Self::new(causes.map(ToString::to_string).collect::<Vec<_>>().join(": "))
    }

    /// For `map_err`: names the step and the path, as in "could not read /a/b: permission denied".
    pub fn file<E: fmt::Display>(step: &str, path: &Path) -> impl FnOnce(E) -> Self {
        move |cause| Self::new(format!("could not {step} {}: {cause}", path.display()))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.next_step {
            Some(step) => write!(f, "{}\n{step}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Error {}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        if error.sqlite_error_code() == Some(rusqlite::ErrorCode::DiskFull) {
            return Self::new("the disk that holds Belay's database is full").next("Free some space on it.");
        }
        Self::new(format!("Belay's database failed: {error}")).next(RUN_DOCTOR)
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::caused_by(&error)
    }
}

impl From<belay_history::InvalidPath> for Error {
    fn from(error: belay_history::InvalidPath) -> Self {
        Self::caused_by(&error).next("Give a path relative to the repository's root, such as src/main.rs.")
    }
}

impl From<belay_history::Error> for Error {
    fn from(error: belay_history::Error) -> Self {
        use belay_history::Error::*;
        let described = Self::caused_by(&error);
        match error {
            Paused => described
                .next("It has to be resumed first. The person can do that from the tray, or with `belay resume`."),
            Reading => described.next("Try again in a moment. `list_repos` and `belay status` show how far it is."),
            _ => described,
        }
    }
}
