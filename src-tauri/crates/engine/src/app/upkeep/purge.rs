//! Deleting for good: a path from all history, or what was said in a session or a turn.

use std::{
    collections::BTreeSet,
    path::Path,
    time::{Duration, Instant},
};

use belay_history::{EarlierName, RepoPath};

use super::purged_names;
use crate::{
    Error, Result,
    api::*,
    app::{Engine, backup},
    repos::{Repo, real_path},
    sessions::Work,
    text::one_line,
};

/// How long a purge waits for the index, which knows the renames, before it gives up rather than miss one.
const INDEX_PATIENCE: Duration = Duration::from_secs(10 * 60);

fn path_in(repo: &Repo, given: &str) -> Result<RepoPath> {
    let given = Path::new(given);
    let full = if given.is_absolute() { real_path(given) } else { given.to_owned() };
    Ok(RepoPath::from_path(full.strip_prefix(&repo.root).unwrap_or(given))?)
}

/// What else a file has been called, in all of a project's worktrees.
#[derive(Default)]
struct OtherNames {
    earlier: BTreeSet<RepoPath>,
    copies: BTreeSet<RepoPath>,
}

impl OtherNames {
    /// Adds those in one worktree, and gives its earlier ones.
    fn find_in(&mut self, engine: &Engine, repo: &Repo, path: &RepoPath) -> Result<Vec<EarlierName>> {
        // A secret that was saved a moment ago would otherwise get in just after.
        repo.recorder()?.sync().ok();
        let index = engine.reads.indexes.of(repo);
        if index.read_until(Instant::now() + INDEX_PATIENCE)? > 0 {
            let behind = format!("the index of {} is still being built, so earlier names are not known yet", repo.name);
            return Err(Error::new(behind).next("Try again later."));
        }
        let store = repo.store()?;
        let earlier = purged_names::earlier(&index, &store, path)?;
        self.earlier.extend(earlier.iter().map(|name| name.path.clone()));
        self.copies.extend(purged_names::copies(&index, &store, repo, path)?);
        Ok(earlier)
    }

    fn told(&self) -> EarlierNames {
        EarlierNames {
            names: self.earlier.iter().map(RepoPath::to_string).collect(),
            uncertain: self.copies.difference(&self.earlier).map(RepoPath::to_string).collect(),
        }
    }
}

pub fn earlier_names(engine: &Engine, request: GetEarlierNames) -> Result<EarlierNames> {
    let repo = engine.repos.named(&request.repo)?;
    let (path, mut names) = (path_in(&repo, &request.path)?, OtherNames::default());
    for member in engine.repos.family_of(&repo) {
        names.find_in(engine, &member, &path)?;
    }
    Ok(names.told())
}

/// For a file that was gone before Belay watched, which `recall` and search still find in the project's own commits.
/// Answers whether they have it.
fn hide_in_commits(engine: &Engine, repo: &Repo, path: &RepoPath) -> Result<bool> {
    let commits = engine.reads.commits(repo)?;
    commits.read_until(Instant::now() + INDEX_PATIENCE)?;
    if !commits.exist() || commits.that_changed(path)?.is_empty() {
        return Ok(false);
    }
    for member in engine.repos.family_of(repo) {
        member.recorder()?.note_purged(path)?;
        engine.reads.commit_indexes.discard(&engine.reads.indexes, &member)?;
    }
    Ok(true)
}

/// Worktrees share their objects and their memory, so a path is purged from all of them.
pub fn purge(engine: &Engine, request: Purge) -> Result<Purged> {
    let repo = engine.repos.named(&request.repo)?;
    let path = path_in(&repo, &request.path)?;
    let (mut snapshots_rewritten, mut had_spare, mut other_names) = (0, false, OtherNames::default());
    for member in engine.repos.family_of(&repo) {
        let (recorder, earlier) = (member.recorder()?, other_names.find_in(engine, &member, &path)?);
        let purged = recorder.purge_with(&path, &earlier);
        engine.reads.indexes.of(&member).discard()?;
        snapshots_rewritten += purged?;
        had_spare |= engine.losses.purge(&member, &path, || Ok(recorder.note_purged(&path)?))?;
        engine.reads.commit_indexes.discard(&engine.reads.indexes, &member)?;
        engine.db.delete_edits_under(member.id, &path)?;
        engine.db.delete_hint_text_in(member.id)?;
    }
    engine.chores.indexer.ring();
    let EarlierNames { names, uncertain } = other_names.told();
    let copies = (!uncertain.is_empty()).then(|| {
        format!(
            "History still holds {}, which may be this file under an earlier name. If so, purge that too.",
            one_line(&uncertain.join(", "), 500)
        )
    });
    if snapshots_rewritten == 0 && !had_spare && !hide_in_commits(engine, &repo, &path)? {
        return Err(Error::new(format!("no snapshot of {} holds {path}", repo.name)).next(
            copies.as_deref().unwrap_or("Give the path as it was recorded, relative to the repository's root."),
        ));
    }
    // A write tool's stored call and answer can quote the file.
    let family: Vec<_> = engine.repos.family_of(&repo).iter().map(|member| member.id).collect();
    for name in other_names.earlier.iter().chain([&path]) {
        engine.requests.purge(&family, name)?;
    }
    let in_backups = backup::note_erasure(engine)?;
    engine.db.leave_no_trace()?;
    tracing::info!(repo.name, snapshots_rewritten, "purged a path");
    let mut notes = vec![
        format!(
            "{path} is no longer recorded. To record it again, add \"/{path}\" to “Always record” (include, in config.toml)."
        ),
        "The file itself, the project's own git and its spare, and copies under other names are untouched.".to_owned(),
    ];
    if !names.is_empty() {
        let names = one_line(&names.join(", "), 500);
        notes.insert(0, format!("Its versions under earlier names are gone too: {names}."));
    }
    notes.splice(0..0, copies);
    notes.extend(had_spare.then(|| "Its spares are deleted, and it gets no more.".to_owned()));
    let set_aside = repo.store()?.damaged_data();
    notes.extend(set_aside.map(|folder| format!("Damaged data in {} may still hold it.", folder.display())));
    notes.extend(in_backups);
    Ok(Purged { snapshots_rewritten, notes })
}

pub fn forget_session(engine: &Engine, id: &str) -> Result<()> {
    let Work { session, turn } = engine.sessions.find_work(id)?.ok_or_else(|| crate::sessions::unknown(id))?;
    match turn {
        Some(turn) => engine.db.delete_turn_text(&turn)?,
        None => engine.db.delete_session_text(session.number)?,
    }
    engine.db.delete_hint_text_about(session.number, &session.id)?;
    engine.requests.erase_words_of_session(&session)?;
    engine.sessions.revised(&session)?;
    if let Some(repo) = engine.repos.by_id(session.repo) {
        engine.reads.indexes.of(&repo).forget_words()?;
    }
    backup::note_erasure(engine)?;
    engine.db.leave_no_trace()
}
