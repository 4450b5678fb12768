use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// Packs one repository's history, or all, thins what is past its size cap, and answers when it is done.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[ts(optional_fields = nullable)]
pub struct Compact {
    pub repo: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct Compacted {
    pub repos: Vec<CompactedRepo>,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct CompactedRepo {
    pub name: String,
    pub bytes_before: u64,
    pub bytes_after: u64,
    pub notes: Vec<String>,
}

/// What a purge of this path would also remove.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct GetEarlierNames {
    pub repo: String,
    pub path: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct EarlierNames {
    pub names: Vec<String>,
    /// Names that it may have had. A purge leaves their versions.
    pub uncertain: Vec<String>,
}

/// Removes a file or folder from all history and from every index, under its earlier names too.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct Purge {
    pub repo: String,
    pub path: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct Purged {
    pub snapshots_rewritten: u64,
    pub notes: Vec<String>,
}

/// Checks the histories, the database and the assistants' entries, and repairs Belay's own data.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct Doctor {
    /// Also repair assistants' settings files.
    pub fix_assistants: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct Diagnosis {
    pub checks: Vec<Check>,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct Check {
    pub subject: String,
    pub health: Health,
    pub detail: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    Sound,
    Repaired,
    Broken,
    /// It works, but not fully until the person has done what `detail` says.
    Waiting,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[ts(optional_fields = nullable)]
pub struct GetStats {
    pub repo: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct Stats {
    pub repos: Vec<RepoStats>,
    pub database_bytes: u64,
    pub tools: Vec<ToolStats>,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct RepoStats {
    pub name: String,
    pub snapshots: u64,
    pub sessions: u64,
    pub disk_bytes: u64,
    #[serde(default)]
    pub hints: u64,
}

/// Tokens are an estimate: one for each 4 bytes.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct ToolStats {
    pub tool: String,
    pub calls: u64,
    pub estimated_tokens_served: u64,
    /// Of the whole files that those answers covered.
    pub estimated_tokens_of_whole_files: u64,
}
