use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{FileDiff, LeftOut, Moment};

#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct GetPending {}

#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct Pending {
    /// Waiting for the person, oldest first.
    pub pending: Vec<Request>,
    /// Approved, and at work or waiting for the client's second call.
    pub running: Vec<Request>,
    /// The last few that ended, newest first.
    pub recent: Vec<Request>,
}

/// Something that waits, or waited, for the person: an assistant's action, or a setting that lets assistants do more.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct Request {
    pub confirm_token: String,
    /// For a setting: where the change came from.
    pub client: String,
    /// Empty for a setting.
    pub repo: String,
    /// The tool's name, `settings`, or for an assistant's own tool `own_command` or `own_edit`.
    pub tool: String,
    pub summary: String,
    /// As [`Preview::heading`].
    #[serde(default)]
    pub heading: Option<String>,
    pub state: RequestState,
    pub folder: String,
    pub branch: Option<String>,
    /// The goal of the client's open session.
    pub task: Option<String>,
    pub created: Moment,
    /// None for a setting, which waits until it is answered.
    pub expires: Option<Moment>,
    pub can_undo: bool,
    /// What the person may grant together with the approval.
    pub grantable: Option<GrantScope>,
    /// A running command's output or progress so far, or how the request ended.
    pub output: String,
    /// Of a command that ran to its end.
    #[serde(default)]
    pub exit_code: Option<i64>,
    /// What did not go as previewed, such as a hook that changed a commit.
    #[serde(default)]
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum RequestState {
    Pending,
    /// It happens at the client's next call with the token.
    Approved,
    Running,
    Done,
    Denied,
    Expired,
    Stale,
    Failed,
    Interrupted,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct GetPreview {
    pub confirm_token: String,
}

/// Exactly what would happen.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct Preview {
    pub summary: String,
    /// What stands for the summary above `commands`, which it does not repeat.
    #[serde(default)]
    pub heading: Option<String>,
    pub files: Vec<FileDiff>,
    pub commands: Vec<CommandPreview>,
    /// Such as the hooks that will run, a snapshot from another branch, or bytes that history does not hold.
    pub warnings: Vec<String>,
    pub left_alone: Vec<LeftOut>,
    /// For an undo: those of `files` that changed during the session, but not certainly by the assistant.
    pub uncertain: Vec<String>,
    /// For an undo: those of `files` that changed only while a command ran, when the person may have saved too.
    #[serde(default)]
    pub by_command: Vec<String>,
    /// Whether the person may leave some of `files` out. If so, `files` lists every one that would change.
    pub choosable: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct CommandPreview {
    /// As the assistant typed it.
    pub command: String,
    /// The full path of the program that will run. Empty for a line that an assistant gives to its own shell.
    pub program: String,
    pub cwd: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[ts(optional_fields = nullable)]
pub struct Approve {
    pub confirm_token: String,
    /// Files to leave out, where the preview is `choosable`.
    pub leave_out: Option<Vec<String>>,
    /// Also grant the request's `grantable` for this long.
    pub grant_minutes: Option<u32>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[ts(optional_fields = nullable)]
pub struct Deny {
    pub confirm_token: String,
    pub reason: Option<String>,
}

/// Ends a running command or bisection, or withdraws an approval that has not been used.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct StopAction {
    pub confirm_token: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum GrantScope {
    Edits,
    Command { command: String },
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct Grant {
    pub id: u64,
    pub client: String,
    pub repo: String,
    pub scope: GrantScope,
    pub expires: Moment,
    /// A command grant is suspended by an edit made under a grant.
    pub suspended: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct GetGrants {}

#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct Grants {
    pub grants: Vec<Grant>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct RevokeGrant {
    pub id: u64,
}

/// Previews the owner's own restore. No `paths` means everything.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct PlanRestore {
    pub repo: String,
    pub at: String,
    pub paths: Vec<String>,
}

/// Like [`PlanRestore`], for paths that history named and nobody typed. One that is neither in the snapshot nor in the
/// folder is passed over, and a lone one is followed through its renames.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct PlanRestoreFiles {
    pub repo: String,
    pub at: String,
    pub paths: Vec<String>,
}

/// Previews taking back what was applied. The files that have changed again since are the preview's `uncertain`.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct PlanTakeBack {
    pub repo: String,
    pub applied: Applied,
}

/// Previews the owner's own undo of a session or a turn; by default, of the last session that changed something.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[ts(optional_fields = nullable)]
pub struct PlanUndo {
    pub repo: String,
    pub session: Option<String>,
}

/// Previews the owner's own undo of the newest turn that changed something: of one session, or of any.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[ts(optional_fields = nullable)]
pub struct PlanUndoTurn {
    pub repo: String,
    pub session: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct Plan {
    /// For [`ApplyPlan`].
    pub plan: String,
    pub preview: Preview,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct ApplyPlan {
    pub plan: String,
    pub leave_out: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct Applied {
    pub summary: String,
    /// Restoring `paths` at this snapshot takes it back.
    pub before: String,
    /// The snapshot that it left.
    #[serde(default)]
    pub after: String,
    pub paths: Vec<String>,
    /// If it rescued anything: rescuing this id takes that part back.
    #[serde(default)]
    pub rescue_to_take_back: Option<String>,
}

/// Writes a snapshot's files into a new folder. No `paths` means everything.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct Export {
    pub repo: String,
    pub at: String,
    pub paths: Vec<String>,
    /// Absolute.
    pub to: PathBuf,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct Exported {
    pub snapshot: String,
    pub files: u64,
    #[serde(default)]
    pub note: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[ts(optional_fields = nullable)]
pub struct GetAudit {
    pub repo: Option<String>,
    pub client: Option<String>,
    pub tool: Option<String>,
    pub event: Option<String>,
    /// Only rows with a smaller `id`.
    pub before: Option<i64>,
    pub limit: Option<u32>,
}

/// Newest first.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct Audit {
    pub audit: Vec<AuditRow>,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct AuditRow {
    pub id: i64,
    pub time: Moment,
    pub client: String,
    pub repo: String,
    pub tool: String,
    /// `requested`, `approved`, `granted`, `revoked`, `denied`, `refused`, `expired`, `stale`, `done`, `failed` or
    /// `interrupted`.
    pub event: String,
    pub summary: String,
    pub detail: String,
}
