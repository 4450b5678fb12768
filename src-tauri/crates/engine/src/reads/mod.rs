//! The tools that read files, diffs and git, and what all reads share: points in history and the token budget.

mod blame;
mod budget;
mod commits;
mod cut_hunk;
pub mod diffs;
pub mod encodings;
mod git;
mod list;
mod list_repos;
mod long_lines;
mod naming;
mod patches;
mod patterns;
mod point;
mod project_point;
mod read;
mod search;
mod session_info;
mod stints;
mod time;
mod timeline;
mod view;
mod what_changed;

use std::sync::Arc;

use belay_gate::Stop;
use belay_git::Git;
pub use budget::{BYTES_PER_TOKEN, Budget};
pub use git::GitCommand;
pub use list::ListFiles;
pub use list_repos::ListRepos;
pub use patches::Patches;
pub use read::ReadFile;
pub use search::SearchFiles;
pub use session_info::TurnFacts;
pub use time::Edge;
pub use what_changed::WhatChanged;

use crate::{
    Result,
    clock::WallClock,
    db::{Client, Database},
    index::{CommitIndexes, Indexes},
    repos::{Repo, Repos},
    schema::ToolArguments,
    sessions::SessionStore,
    settings::SettingsInForce,
};

/// All that a read may look at.
pub struct Reads {
    pub db: Arc<Database>,
    pub settings: Arc<SettingsInForce>,
    pub repos: Arc<Repos>,
    pub sessions: Arc<SessionStore>,
    pub indexes: Indexes,
    pub commit_indexes: CommitIndexes,
    pub git: Git,
    pub clock: WallClock,
}

/// A tool that reads one repository.
pub trait ReadTool: ToolArguments {
    fn read(self, call: &ReadCall<'_>) -> Result<Reading>;
}

/// Who asks, about which repository, and for how long an answer.
pub struct ReadCall<'a> {
    pub reads: &'a Reads,
    pub client: &'a Client,
    pub repo: &'a Repo,
    pub max_tokens: Option<u64>,
    /// Set once the caller no longer waits for the answer.
    pub gone: &'a Stop,
    /// Names what was destroyed in a repository and can still be rescued, which only a room above this one knows.
    pub lost: &'a dyn Fn(&Repo) -> Option<String>,
}

/// What a read tool answers.
pub struct Reading {
    pub text: String,
    /// The size of the whole files that the answer covers, for the statistics.
    pub whole_file_bytes: u64,
}
