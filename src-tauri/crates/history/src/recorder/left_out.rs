//! What is not recorded, for whoever looks after it instead.

use std::time::{Duration, Instant};

use crate::path::join;
use crate::{Reason, Recorder, RecordingState};

/// A hook waits for three seconds in all.
const LONGEST_WAIT: Duration = Duration::from_secs(1);

impl Recorder {
    /// Shows `visit` each path that the last pass left out, ignored ones too. A folder stands for all that it holds.
    /// False if that is not known just now. `visit` must not record.
    pub fn visit_left_out(&self, mut visit: impl FnMut(&[u8], &Reason)) -> bool {
        let is_recording = matches!(self.state(), RecordingState::Watching | RecordingState::Polling);
        let Some(writer) = is_recording.then(|| self.writer.try_lock_for(LONGEST_WAIT)).flatten() else { return false };
        let Some(tracker) = &writer.tracker else { return false };
        tracker.index.left_out.iter().for_each(|(path, reason)| visit(path, reason));
        tracker.nested_projects(self.root()).iter().for_each(|folder| visit(&join(folder, b".git"), &Reason::GitData));
        true
    }

    /// When it last looked at the folder, as it does after any event there. Nothing while it is looking.
    pub fn last_looked(&self) -> Option<Instant> {
        self.writer.try_lock().map(|writer| writer.last_pass)
    }
}
