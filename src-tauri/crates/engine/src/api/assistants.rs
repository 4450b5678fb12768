use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{GuardLevel, Moment};

/// Who approves a client's writes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    #[default]
    Click,
    Chat,
    ReadOnly,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum ToolSet {
    #[default]
    All,
    /// Of the write tools, only those that work on history.
    History,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Access {
    pub mode: Mode,
    pub tools: ToolSet,
    /// The repositories that it may use, with their worktrees; none means all.
    pub repos: Option<Vec<String>>,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct ClientInfo {
    pub name: String,
    #[serde(flatten)]
    pub access: Access,
    #[serde(default)]
    pub guard: GuardLevel,
    pub created: Moment,
    pub last_call: Option<Moment>,
    /// Says what was asked for but waits for a click in the window.
    pub waiting: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct GetClients {}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct Clients {
    pub clients: Vec<ClientInfo>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct AddClient {
    pub name: String,
    pub access: Access,
}

/// The only time that a token is shown: Belay keeps its hash.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct NewClient {
    pub name: String,
    pub url: String,
    pub token: String,
    /// Says what was asked for but waits for a click in the window.
    pub waiting: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct UpdateClient {
    pub name: String,
    pub access: Access,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct RemoveClient {
    pub name: String,
}

/// The assistants that [`Connect`] knows.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct GetAssistants {}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct Assistants {
    pub assistants: Vec<Assistant>,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct Assistant {
    /// As `belay connect` takes it; also its client's name.
    pub name: String,
    pub title: String,
    pub settings_file: String,
    pub installed: bool,
    pub connected: bool,
    pub supports_hooks: bool,
    pub hooks: bool,
    /// None unless its hooks can stop a tool.
    #[serde(default)]
    pub guard: Option<GuardLevel>,
    /// Why its entry no longer works. Connecting again repairs it.
    pub problem: Option<String>,
    /// It works, but connecting again would bring its hooks, its entry or its allow rules up to date.
    #[serde(default)]
    pub outdated: bool,
    /// What only the person can do, such as trusting the hooks.
    #[serde(default)]
    pub left_to_do: Vec<String>,
    pub last_call: Option<Moment>,
    /// To the minute, and since the hooks were last changed.
    #[serde(default)]
    pub hooks_last_heard: Option<Moment>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[ts(optional_fields = nullable)]
pub struct Connect {
    pub assistant: String,
    pub hooks: bool,
    pub tools: Option<ToolSet>,
    /// Edit nothing, and give the snippet. Any name is taken then.
    pub print: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct Disconnect {
    pub assistant: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct Connection {
    pub changed_files: Vec<String>,
    pub backups: Vec<String>,
    pub snippet: Option<String>,
    /// What the person should know or do next.
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[ts(optional_fields = nullable)]
pub struct ImportShadowgit {
    /// Absolute; by default where ShadowGit keeps its repos.json.
    pub file: Option<PathBuf>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct ImportOtama {
    /// Absolute.
    pub file: PathBuf,
}

/// Reads the past conversations about watched folders from one assistant's transcripts, or from all that Belay can read.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[ts(optional_fields = nullable)]
pub struct ImportConversations {
    pub client: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct Imported {
    pub entries: Vec<ImportedEntry>,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct ImportedEntry {
    /// A repository's name, a setting's key, or the path of a transcript that was skipped.
    pub name: String,
    pub result: ImportResult,
    pub detail: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ImportResult {
    Imported,
    Unchanged,
    /// For a click in the window.
    Waiting,
    Failed,
}
