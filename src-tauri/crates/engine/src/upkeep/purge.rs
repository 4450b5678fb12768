use std::path::Path;

use belay_history::RepoPath;

use crate::{Engine, Error, Result, api::*, database::Queries, repos::real_path};

/// Worktrees share their objects and their memory, so a path is purged from all of them.
pub fn purge(engine: &Engine, request: Purge) -> Result<Purged> {
    let repo = engine.repo(&request.repo)?;
    let given = Path::new(&request.path);
    let full = if given.is_absolute() { real_path(given) } else { given.to_owned() };
    let path = RepoPath::from_path(full.strip_prefix(&repo.root).unwrap_or(given))?;
    let mut snapshots_rewritten = 0;
    for member in engine.family_of(&repo) {
        let recorder = member.recorder()?;
        // A secret that was saved a moment ago would otherwise get in just after.
        recorder.sync().ok();
        let purged = recorder.purge(&path);
        member.index.discard()?;
        snapshots_rewritten += purged?;
        engine.db.durably(|db| {
            db.run(
                "DELETE FROM edits WHERE session IN (SELECT number FROM sessions WHERE repo = ?1)
                 AND (path = ?2 OR substr(path, 1, length(?3)) = ?3)",
                (member.id, path.as_bytes(), [path.as_bytes(), b"/"].concat()),
            )
        })?;
    }
    engine.indexer.ring();
    if snapshots_rewritten == 0 {
        return Err(Error::new(format!("no snapshot of {} holds {path}", repo.name))
            .next("Give the path as it was recorded, relative to the repository's root."));
    }
    // A write tool's stored call and answer can quote the file.
    let quoted = serde_json::to_string(&path.to_string())?;
    let forget = "DELETE FROM requests WHERE NOT open AND instr(record, ?)";
    engine.db.durably(|db| db.run(forget, [quoted.trim_matches('"')]))?;
    engine.db.leave_no_trace()?;
    tracing::info!(repo.name, snapshots_rewritten, "purged a path");
    let mut notes = vec![
        format!("{path} is no longer recorded. To record it again, add \"/{path}\" to `include`."),
        "The file itself, the project's own git, and copies under other names are untouched.".to_owned(),
    ];
    let set_aside = repo.store()?.damaged_data();
    notes.extend(set_aside.map(|folder| format!("Damaged data in {} may still hold it.", folder.display())));
    Ok(Purged { snapshots_rewritten, notes })
}
