//! The table `requests`. What a record's JSON holds is for the queue to say.

use super::{Database, Queries};
use crate::{Result, api::Moment};

impl Database {
    pub fn store_request(&self, token: &str, is_open: bool, time: Moment, record: &str) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO requests (token, open, time, record) VALUES (?, ?, ?, ?)";
        self.lock().run(sql, (token, is_open, time, record)).map(drop)
    }

    /// Leaves its time as it is.
    pub fn amend_request(&self, token: &str, record: &str) -> Result<()> {
        self.lock().run("UPDATE requests SET record = ? WHERE token = ?", (record, token)).map(drop)
    }

    pub fn request_stored_after(&self, token: &str, time: Moment) -> Result<Option<String>> {
        self.lock().value("SELECT record FROM requests WHERE token = ? AND time > ?", (token, time))
    }

    /// Oldest first.
    pub fn open_requests(&self) -> Result<Vec<String>> {
        self.lock().column("SELECT record FROM requests WHERE open ORDER BY time", [])
    }

    pub fn ended_requests(&self) -> Result<Vec<String>> {
        self.lock().column("SELECT record FROM requests WHERE NOT open", [])
    }

    /// On the disk.
    pub fn delete_requests(&self, tokens: &[&str]) -> Result<()> {
        let sql = "DELETE FROM requests WHERE token = ?";
        self.durably(|db| tokens.iter().try_for_each(|token| db.run(sql, [token]).map(drop)))
    }

    pub fn delete_requests_ended_by(&self, time: Moment) -> Result<()> {
        self.lock().run("DELETE FROM requests WHERE NOT open AND time <= ?", [time]).map(drop)
    }

    /// Deletes the ended requests whose record holds this text, on the disk.
    pub fn delete_requests_that_mention(&self, text: &str) -> Result<()> {
        let quoted = serde_json::to_string(text)?;
        let sql = "DELETE FROM requests WHERE NOT open AND instr(record, ?)";
        self.durably(|db| db.run(sql, [&quoted[1..quoted.len() - 1]])).map(drop)
    }
}
