use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Moment, SessionInfo};

/// A page of the main line, newest first, led by the saves that it has not gathered yet.
/// With a `path`, it lists each single save that touched that file or folder instead.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[ts(optional_fields = nullable)]
pub struct GetTimeline {
    pub repo: String,
    /// The `next` of the page before.
    pub cursor: Option<i64>,
    /// Start at this time, and not at the present.
    pub until: Option<Moment>,
    pub limit: Option<u32>,
    pub path: Option<String>,
    /// A client's name, or the empty text for the person's own work.
    pub author: Option<String>,
    pub session: Option<String>,
    /// Every save, and not only the main line.
    pub every_save: Option<bool>,
    /// First take in what has been saved but has not settled.
    pub fresh: Option<bool>,
    /// As the window lists it: each restore is an entry of its own, and `sessions` also has those whose turns of that
    /// time saved nothing.
    pub for_review: Option<bool>,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct Timeline {
    pub entries: Vec<Entry>,
    /// The sessions that the entries name.
    pub sessions: Vec<SessionInfo>,
    pub next: Option<i64>,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct Entry {
    pub id: String,
    /// The snapshot before this entry's changes; none for the first.
    pub from: Option<String>,
    pub time: Moment,
    /// When the first of the saves that it gathers was made.
    pub started: Moment,
    /// `first`, `save`, `group`, `checkpoint`, `edit`, `restore`, `command`, `branch-switch`, `stash`, `pull`,
    /// `reset` or `imported`.
    pub kind: String,
    pub subject: String,
    pub body: String,
    /// The client that made it, or that was at work with no hooks to tell; none for the person's own work.
    pub client: Option<String>,
    pub session: Option<String>,
    /// `SESSION/N`, where the session has turns.
    #[serde(default)]
    pub turn: Option<String>,
    /// An assistant with hooks may have made it, or the person. It then has no `client`.
    #[serde(default)]
    pub author_unknown: bool,
    pub branch: Option<String>,
    pub files: u64,
    pub added: u64,
    pub removed: u64,
    /// How many saves it gathers, which [`GetSaves`] lists; 0 for a single save.
    pub saves: u64,
    /// The commands that ran on this snapshot or on those that it gathers.
    pub commands: Vec<CommandRun>,
    /// Of those, the run that says how the tests and builds stood.
    #[serde(default)]
    pub result: Option<CommandRun>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct CommandRun {
    pub command: String,
    pub result: CommandResult,
    pub exit_code: Option<i64>,
    pub time: Moment,
    /// The snapshot that it ran on.
    pub snapshot: String,
    pub output: String,
    /// The test, build or linter that it ran, spelt alike however the line was dressed. Any other command has none.
    #[serde(default)]
    pub check: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum CommandResult {
    Passed,
    Failed,
    /// Neither an exit code of its own nor a summary in its output tells.
    Unknown,
}

/// The saves that a main-line entry gathers, newest first.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct GetSaves {
    pub repo: String,
    pub id: String,
}

/// One entry, for any form of `at`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct GetEntry {
    pub repo: String,
    pub at: String,
}

/// Counts saves in `buckets` equal parts of an interval, for one repository or all.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[ts(optional_fields = nullable)]
pub struct GetActivity {
    pub repo: Option<String>,
    pub since: Moment,
    pub until: Moment,
    pub buckets: u32,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct Activity {
    pub buckets: Vec<ActivityBucket>,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct ActivityBucket {
    pub start: Moment,
    pub saves: u64,
    /// Those of `saves` that were made during a session, or by Belay for a client.
    pub in_sessions: u64,
    /// The runs of tests, builds and linters that passed on those saves.
    #[serde(default)]
    pub passed: u64,
    #[serde(default)]
    pub failed: u64,
}

/// Read-only git, as the `git_command` tool runs it but with nothing hidden and no token budget.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct RunGit {
    pub repo: String,
    pub args: Vec<String>,
    /// On the project's own repository, and not on the history.
    pub project: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct GitOutput {
    /// Base64, since `show` can print any bytes.
    pub stdout: String,
    /// What git said on stderr, and Belay's own notes.
    pub stderr: String,
    pub exit_code: i32,
}
