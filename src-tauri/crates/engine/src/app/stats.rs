//! How much is recorded, and how much of it was served.

use super::Engine;
use crate::{
    Result,
    api::{GetStats, RepoStats, Stats, ToolStats},
    db::Served,
    reads::BYTES_PER_TOKEN,
    repos::Repo,
};

pub fn get(engine: &Engine, request: GetStats) -> Result<Stats> {
    let repos = engine.repos.named_or_all(request.repo.as_deref())?;
    let ids: Vec<_> = repos.iter().map(|repo| repo.id).collect();
    let served = engine.db.served_by_tool(&ids, request.repo.is_none())?;
    let tools = served.into_iter().map(|(tool, Served { calls, bytes, whole_file_bytes })| ToolStats {
        tool,
        calls,
        estimated_tokens_served: bytes.div_ceil(BYTES_PER_TOKEN as u64),
        estimated_tokens_of_whole_files: whole_file_bytes.div_ceil(BYTES_PER_TOKEN as u64),
    });
    let repos = repos.iter().map(|repo| of_repo(engine, repo)).collect::<Result<_>>()?;
    Ok(Stats { repos, database_bytes: engine.db.bytes(), tools: tools.collect() })
}

fn of_repo(engine: &Engine, repo: &Repo) -> Result<RepoStats> {
    let index = engine.reads.indexes.of(repo);
    Ok(RepoStats {
        name: repo.name.clone(),
        // One history that cannot be read, which `status` reports, must not hide the others' figures.
        snapshots: index.snapshot_count().unwrap_or(0),
        sessions: engine.db.count_sessions_from(repo.id, 0)?,
        disk_bytes: repo.store().map_or(0, |store| store.disk_bytes()) + index.bytes(),
        hints: engine.db.count_hints(repo.id)?,
    })
}
