//! The tables `served` and `served_elsewhere`: how often each tool was called, and how much it answered.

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
    pub fn count_answer(&self, repo: Option<i64>, tool: &str, bytes: usize, whole_file_bytes: u64) -> Result<()> {
        let Some(repo) = repo else {
            let sql = "INSERT INTO served_elsewhere VALUES (?1, 1, ?2)
                       ON CONFLICT DO UPDATE SET calls = calls + 1, bytes = bytes + ?2";
            return self.lock().run(sql, (tool, bytes)).map(drop);
        };
        let sql = "INSERT INTO served VALUES (?1, ?2, 1, ?3, ?4)
                   ON CONFLICT DO UPDATE SET calls = calls + 1, bytes = bytes + ?3, whole_file_bytes = whole_file_bytes + ?4";
        self.lock().run(sql, (repo, tool, bytes, whole_file_bytes)).map(drop)
    }

    /// The sums over these repositories, and if asked the calls about none, in the order of the tools' names.
    pub fn served_by_tool(&self, repos: &[i64], and_elsewhere: bool) -> Result<Vec<(String, Served)>> {
        let sql = "SELECT tool, sum(calls), sum(bytes), sum(whole_file_bytes) FROM (
                       SELECT tool, calls, bytes, whole_file_bytes FROM served WHERE repo IN (SELECT value FROM json_each(?))
                       UNION ALL SELECT tool, calls, bytes, 0 FROM served_elsewhere WHERE ?
                   ) GROUP BY tool ORDER BY tool";
        self.lock().all(sql, (serde_json::to_string(repos)?, and_elsewhere), |row| {
            let (tool, calls, bytes, whole_file_bytes) = row.try_into()?;
            Ok((tool, Served { calls, bytes, whole_file_bytes }))
        })
    }
}
