//! How much is recorded, and how much of it was served.

use std::collections::BTreeMap;

use crate::{
    Engine, Result,
    api::{GetStats, RepoStats, Stats, ToolStats},
    database::Queries,
    index,
    reads::BYTES_PER_TOKEN,
    tools::{Reading, ToolCall},
};

pub fn count(call: &ToolCall<'_>, tool: &str, reading: &Reading) -> Result<()> {
    let sql = "INSERT INTO served VALUES (?1, ?2, 1, ?3, ?4)
               ON CONFLICT DO UPDATE SET calls = calls + 1, bytes = bytes + ?3, whole_file_bytes = whole_file_bytes + ?4";
    call.engine.db.lock().run(sql, (call.repo.id, tool, reading.text.len(), reading.whole_file_bytes)).map(drop)
}

pub fn get(engine: &Engine, request: GetStats) -> Result<Stats> {
    let mut repos = Vec::new();
    let mut served = BTreeMap::<String, [u64; 3]>::new();
    for repo in engine.repos_named(request.repo.as_deref())? {
        // One history that cannot be read, which `status` reports, must not hide the others' figures.
        let snapshots = index::snapshot_count(&repo).unwrap_or(0);
        let history_bytes = repo.store().map_or(0, |store| store.disk_bytes());
        let disk_bytes = history_bytes + repo.index.bytes();
        let db = engine.db.lock();
        let sessions = db.value("SELECT count(*) FROM sessions WHERE repo = ?", [repo.id])?.unwrap_or(0);
        repos.push(RepoStats { name: repo.name.clone(), snapshots, sessions, disk_bytes });
        let sql = "SELECT tool, calls, bytes, whole_file_bytes FROM served WHERE repo = ?";
        for (tool, calls, bytes, whole) in db.all(sql, [repo.id], |row| <(String, u64, u64, u64)>::try_from(row))? {
            let sums = served.entry(tool).or_default();
            *sums = [sums[0] + calls, sums[1] + bytes, sums[2] + whole];
        }
    }
    let tools = served.into_iter().map(|(tool, [calls, bytes, whole])| ToolStats {
        tool,
        calls,
        estimated_tokens_served: bytes.div_ceil(BYTES_PER_TOKEN as u64),
        estimated_tokens_of_whole_files: whole.div_ceil(BYTES_PER_TOKEN as u64),
    });
    Ok(Stats { repos, database_bytes: engine.db.bytes(), tools: tools.collect() })
}
