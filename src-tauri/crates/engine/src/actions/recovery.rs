//! Actions that a stop cuts short, or that a crash did.

use std::{collections::HashMap, fs};

use belay_gate::Call;

use super::{Actions, Restore};
use crate::{
    Error, Result,
    home::make_private_dir,
    requests::{Answer, AnswerStatus, OWNER, StoredRequest},
    schema::ToolArguments,
};

impl Actions {
    /// Settles the writes and the tokens that the last run left open. It runs before recording starts, so that history
    /// never takes in half a write.
    pub fn recover(&self) -> Result<()> {
        super::bisect::sweep(&self.home);
        let folder = self.journals();
        let list = || make_private_dir(&folder).and_then(|()| fs::read_dir(&folder));
        let mut writes = HashMap::new();
        for entry in list().map_err(Error::file("open", &folder))?.flatten() {
            let (standing, written) = match belay_gate::recover(&entry.path()) {
                Ok(recovered) => (format!("Afterwards {recovered}."), recovered.written),
                Err(error) => {
                    (format!("It could not be settled yet, and is tried again at the next start: {error}."), None)
                }
            };
            tracing::warn!(standing, "a write was interrupted");
            writes.insert(entry.file_name().to_string_lossy().into_owned(), (standing, written));
        }
        for StoredRequest { call, request, mut answer } in self.requests.left_open()? {
            let (standing, written) = writes.remove(&request.confirm_token).unzip();
            let written = written.flatten();
            if written.is_some() {
                // `interrupted` would make the client do it a second time.
                answer =
                    Answer::new(AnswerStatus::Done, format!("Done, just before Belay stopped: {}", request.summary));
            } else if let Some(standing) = standing {
                answer.summary = format!("Belay stopped while doing this: {} {standing}", request.summary);
            }
            self.requests.end(StoredRequest::new(call, request, answer), written);
        }
        for (token, (standing, written)) in writes {
            // A write whose result was stored has only left its journal behind.
            if self.requests.find_stored(&token)?.is_none_or(|record| record.answer.is_error()) {
                let call = Call::new(OWNER, Restore::TOOL.name, "", &serde_json::Value::Null);
                let event = if written.is_some() { "done" } else { "interrupted" };
                self.requests.audit.record_anyway(&call, event, "Belay stopped while writing files.", &standing);
            }
        }
        Ok(())
    }

    /// Stops all work, and waits until each piece has been rolled back or ended, and recorded.
    pub fn shut_down(&self) {
        self.requests.shut_down();
        // The owner's own writes are not in the queue.
        let locks: Vec<_> = self.write_locks.lock().values().cloned().collect();
        locks.iter().for_each(|lock| drop(lock.lock()));
    }
}
