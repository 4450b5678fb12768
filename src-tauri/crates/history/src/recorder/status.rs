use serde::Serialize;

use crate::{Reason, RepoPath};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RecordingState {
    /// Comparing the whole folder with history: after being added, after a start, and after a pause.
    #[default]
    Reading,
    Watching,
    Polling,
    Paused,
    Offline,
    Failing,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Status {
    pub state: RecordingState,
    /// Files read and files to read, while `Reading`.
    pub progress: Option<(u64, u64)>,
    /// Why the state is `Offline` or `Failing`.
    pub problem: Option<String>,
    pub warnings: Vec<String>,
    /// Up to a thousand paths, problems first. What git ignores and editors' swap files are not listed.
    pub left_out: Vec<(RepoPath, Reason)>,
    pub branch: Option<String>,
    /// How many files have been read since the recorder started.
    pub files_read: u64,
}

/// Says what to read again. It is delivered on whichever thread did the work, which may hold the recorder's lock:
/// a handler may use [`Recorder::status`](crate::Recorder::status) and the store, but must not record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    Status,
    /// `now` or `HEAD` moved.
    Snapshot,
    /// Snapshots got new ids, or went away.
    Rewritten,
}
