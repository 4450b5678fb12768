//! The table `served`: how much each read tool has answered, for each repository.

use super::{Database, Queries};
use crate::Result;

#[derive(Clone, Copy, Default)]
pub struct Served {
    pub calls: u64,
    pub bytes: u64,
    /// The size of the whole files that the answers covered.
    pub whole_file_bytes: u64,
}

impl Database {
    pub fn count_answer(&self, repo: i64, tool: &str, bytes: usize, whole_file_bytes: u64) -> Result<()> {
        let sql = "INSERT INTO served VALUES (?1, ?2, 1, ?3, ?4)
                   ON CONFLICT DO UPDATE SET calls = calls + 1, bytes = bytes + ?3, whole_file_bytes = whole_file_bytes + ?4";
        self.lock().run(sql, (repo, tool, bytes, whole_file_bytes)).map(drop)
    }

    /// The sums over these repositories, in the order of the tools' names.
    pub fn served_by_tool(&self, repos: &[i64]) -> Result<Vec<(String, Served)>> {
        let sql = "SELECT tool, sum(calls), sum(bytes), sum(whole_file_bytes) FROM served
                   WHERE repo IN (SELECT value FROM json_each(?)) GROUP BY tool ORDER BY tool";
        self.lock().all(sql, [serde_json::to_string(repos)?], |row| {
            let (tool, calls, bytes, whole_file_bytes) = row.try_into()?;
            Ok((tool, Served { calls, bytes, whole_file_bytes }))
        })
    }
}
