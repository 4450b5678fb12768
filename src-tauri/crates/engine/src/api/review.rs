use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{CommandRun, Hunk, Preview};

/// The changes of one session or turn, without those that others made meanwhile.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[ts(optional_fields = nullable)]
pub struct GetWorkDiff {
    pub repo: String,
    /// A session's id, or `SESSION/N`.
    pub session: String,
    /// A file or a folder. Naming one file gives its hunks whatever their size.
    pub path: Option<String>,
}

/// Previews the undo of one file of a [`GetWorkDiff`], or of one of its hunks.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[ts(optional_fields = nullable)]
pub struct PlanUndoPart {
    pub repo: String,
    pub session: String,
    pub path: String,
    /// Where a renamed file was.
    pub old_path: Option<String>,
    pub hunk: Option<Hunk>,
}

/// Previews a commit, in the project's own repository, of one session's or turn's changes and no others.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct PreviewCommit {
    pub repo: String,
    pub session: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct CommitDraft {
    pub preview: Preview,
    pub message: String,
    /// For [`CommitWork`].
    pub fingerprint: String,
}

/// Makes the commit of a [`CommitDraft`], unless it would now differ from that.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct CommitWork {
    pub repo: String,
    pub session: String,
    pub message: String,
    pub fingerprint: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct GetLastPass {
    pub repo: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct LastPass {
    /// The newest run of the project's tests that passed.
    pub run: Option<CommandRun>,
}
