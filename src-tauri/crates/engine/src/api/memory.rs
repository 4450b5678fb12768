pub use belay_assistants::{HookAnswer, HookEvent, HookMoment, HookReport, ReportedEdit};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{CommandRun, Entry, HintInfo, Moment};

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct SessionInfo {
    pub id: String,
    pub repo: String,
    pub client: String,
    pub goal: String,
    pub started: Moment,
    pub ended: Option<Moment>,
    /// What the assistant claimed.
    pub outcome: Option<Outcome>,
    pub notes: Option<String>,
    /// Belay saw its changes taken back, whatever was claimed.
    pub reverted: bool,
    /// It was read from the assistant's transcript. It has no snapshots, so their ids are empty, in its commands too.
    #[serde(default)]
    pub imported: bool,
    pub start_snapshot: String,
    pub end_snapshot: Option<String>,
    pub commands: Vec<CommandRun>,
    /// The run that says how its tests and builds stand.
    #[serde(default)]
    pub result: Option<CommandRun>,
    /// Oldest first. A session whose assistant has no hooks has none.
    #[serde(default)]
    pub turns: Vec<TurnInfo>,
    /// The project's own commits that hold its work, oldest first.
    #[serde(default)]
    pub commits: Vec<CommitInfo>,
}

/// A commit in the project's own repository.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct CommitInfo {
    pub id: String,
    pub subject: String,
    pub time: Moment,
}

/// One prompt, and the work that answered it.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct TurnInfo {
    /// `SESSION/N`, counted from 1. It is taken wherever a session's id is.
    pub id: String,
    /// None if no prompt was seen, or it is not stored.
    pub prompt: Option<String>,
    pub closing_words: Option<String>,
    pub started: Moment,
    /// The time of the snapshot that it started from, which its prompt may have caused.
    #[serde(default)]
    pub since: Moment,
    /// None while it is running.
    pub ended: Option<Moment>,
    /// The files that it changed.
    pub files: Vec<String>,
    /// Those of `files` in which its git command swept away uncommitted work that was not its own.
    pub swept: Vec<String>,
    /// Files that changed meanwhile, perhaps by this turn.
    pub unknown_files: Vec<String>,
    /// The run that says how its tests and builds stand.
    pub result: Option<CommandRun>,
    /// What Belay told it unasked, oldest first.
    #[serde(default)]
    pub hints: Vec<HintInfo>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Worked,
    Failed,
    Abandoned,
}

impl Outcome {
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Worked => "worked",
            Self::Failed => "failed",
            Self::Abandoned => "abandoned",
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[ts(optional_fields = nullable)]
pub struct GetSessions {
    pub repo: String,
    pub limit: Option<u32>,
}

/// Newest first.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct Sessions {
    pub sessions: Vec<SessionInfo>,
}

/// Deletes a session's prompts, notes and command output. Its snapshots stay.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct ForgetSession {
    pub session: String,
}

/// Searches messages, the names of files, and code that once existed.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[ts(optional_fields = nullable)]
pub struct Search {
    pub repo: String,
    pub text: String,
    pub path: Option<String>,
    pub since: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct SearchResults {
    /// Snapshots whose message holds the text.
    pub messages: Vec<Entry>,
    pub sessions: Vec<SessionInfo>,
    /// Files whose name holds the text, deleted ones too.
    pub paths: Vec<PathMatch>,
    /// Newest first.
    pub code: Vec<Sighting>,
    /// Says so when the index is behind, or when there are more matches than these.
    pub note: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct PathMatch {
    pub path: String,
    pub deleted: bool,
}

/// A stretch of time in which a file held a text.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct Sighting {
    pub path: String,
    pub appeared: Entry,
    /// None while it is still there.
    pub vanished: Option<Entry>,
    /// The last snapshot that holds it: the one to restore.
    pub last_seen: String,
    /// The number of the first line of `excerpt`, in `last_seen`.
    pub line: u64,
    pub excerpt: Vec<String>,
}
