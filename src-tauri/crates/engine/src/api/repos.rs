use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{BackupStatus, Front, LossInfo, Moment};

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
    /// That secrets are copied, where to, and how to switch that off. Nothing if spares are off.
    #[serde(default)]
    pub spares_notice: Option<String>,
    /// Whether this is the first start of a Belay that keeps spares, so that the person must be shown that notice.
    #[serde(default)]
    pub spares_are_new: bool,
    /// Of `backup_to`, or else of the folder that was backed up to last.
    #[serde(default)]
    pub backup: Option<BackupStatus>,
    #[serde(default)]
    pub moves: Vec<FolderMove>,
}

/// A repository's folder that was moved lately, or may have been.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct FolderMove {
    pub repo: String,
    pub from: String,
    pub to: String,
    /// Whether the repository has followed. If not, a [`Relink`] to `to` makes it.
    pub is_followed: bool,
    /// For the person. A command has a sentence of its own, which the window leaves out.
    pub message: String,
}

/// Points a repository, with its history and its memory, at its folder's new place.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct Relink {
    pub repo: String,
    /// Absolute, or from `~`.
    pub path: PathBuf,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct Relinked {
    pub repo: RepoStatus,
    pub notes: Vec<String>,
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
    /// What was destroyed lately and can come back, newest first.
    #[serde(default)]
    pub losses: Vec<LossInfo>,
    /// What history does not record and no spare holds either. Dependencies and build output are not listed.
    #[serde(default)]
    pub no_spare: Vec<LeftOut>,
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
    /// Absolute, or from `~`.
    pub path: PathBuf,
    pub name: Option<String>,
}

/// Adds a folder that exists to `project_roots`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct AddProjectRoot {
    /// Absolute, or from `~`.
    pub path: String,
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

/// The worktrees, watched or not, whose histories are deleted with this repository's.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct GetWorktreeHistories {
    pub repo: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct WorktreeHistories {
    pub worktrees: Vec<String>,
}

/// Pauses or resumes one repository, or all of them.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[ts(optional_fields = nullable)]
pub struct SetPaused {
    pub repo: Option<String>,
    pub paused: bool,
}
