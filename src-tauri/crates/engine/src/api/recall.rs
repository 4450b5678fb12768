use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// The tool `recall`, for one repository or for all.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[ts(optional_fields = nullable)]
pub struct AskRecall {
    pub repo: Option<String>,
    pub query: Option<String>,
    pub path: Option<String>,
    pub max_tokens: Option<u32>,
}

/// Of several repositories, only those in which something was found.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct Recalled {
    pub answers: Vec<RecalledIn>,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct RecalledIn {
    pub repo: String,
    pub text: String,
}

/// An account of the last day of work before today, and of today so far, in one repository or in all.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[ts(optional_fields = nullable)]
pub struct GetStandUp {
    pub repo: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct StandUp {
    /// The earlier day first.
    pub days: Vec<WorkingDay>,
    /// The same, to paste.
    pub text: String,
}

/// One day in one repository and its worktrees. Each item is a line of text.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct WorkingDay {
    /// In local time, as in `2026-03-14`.
    pub date: String,
    pub repo: String,
    pub done: Vec<String>,
    /// Conversations that changed no file.
    pub looked_into: Vec<String>,
    pub committed: Vec<String>,
    /// Checks that failed that day, and have not been run to another result since.
    pub still_failing: Vec<String>,
    pub taken_back: Vec<String>,
}
