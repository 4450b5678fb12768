use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Front, Moment};

#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct GetStatus {}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct Status {
    /// The MCP address; empty until the server listens.
    pub url: String,
    pub version: String,
    pub front: Front,
    pub home: String,
    pub repos: Vec<RepoStatus>,
    /// What is wrong outside any one repository, such as a broken config.toml.
    pub problems: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum RepoState {
    Reading,
    Watching,
    Polling,
    Paused,
    Offline,
    Failing,
}

impl RepoState {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Reading => "reading",
            Self::Watching => "watching",
            Self::Polling => "polling",
            Self::Paused => "paused",
            Self::Offline => "offline",
            Self::Failing => "failing",
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct RepoStatus {
    pub name: String,
    pub path: String,
    pub state: RepoState,
    pub git_dir: String,
    pub left_out: Vec<LeftOut>,
    pub branch: Option<String>,
    /// Of the first snapshot, an import or a full scan.
    pub progress: Option<Progress>,
    /// Why it is failing, offline or polling.
    pub problem: Option<String>,
    pub warnings: Vec<String>,
    pub last_snapshot: Option<Moment>,
    pub open_sessions: u64,
    /// For a worktree: the name of the repository that it belongs to.
    pub worktree_of: Option<String>,
    /// A worktree that was removed. It is `offline`, and its history stays readable.
    pub archived: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Progress {
    pub done: u64,
    pub total: u64,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct LeftOut {
    pub path: String,
    pub reason: String,
}

/// Starts recording and answers at once; [`WaitUntilRead`] waits for the first snapshot.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[ts(optional_fields = nullable)]
pub struct AddRepo {
    /// Absolute.
    pub path: PathBuf,
    pub name: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct WaitUntilRead {
    pub repo: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct GetRepo {
    pub repo: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct RemoveRepo {
    pub repo: String,
    pub delete_history: bool,
}

/// Pauses or resumes one repository, or all of them.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[ts(optional_fields = nullable)]
pub struct SetPaused {
    pub repo: Option<String>,
    pub paused: bool,
}
