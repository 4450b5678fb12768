//! The project's own commits, and which of them hold which sessions' work.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use super::Reads;
use crate::{
    Result,
    db::Session,
    index::{Commit, Commits},
    repos::Repo,
    text::{counted, one_line},
};

/// So many of a session's or a commit's lines are enough to tell whether the other has them.
const COMPARED_LINES: usize = 300;

impl Reads {
    pub fn commits(&self, repo: &Repo) -> Result<Commits<'_>> {
        self.commit_indexes.of(&self.indexes, repo)
    }

    /// Brings the index of commits up to date, as far as `patience` allows, and asks it something. Gives nothing where
    /// there are no commits. A failure is only noted, since the rest of an answer does not depend on the project's git.
    pub fn ask_commits<T>(
        &self,
        repo: &Repo,
        patience: Duration,
        notes: &mut Vec<String>,
        ask: impl FnOnce(&Commits<'_>) -> Result<T>,
    ) -> Option<T> {
        let commits = self.commits(repo).ok()?;
        let consult = || -> Result<_> {
            let is_complete = commits.read_until(Instant::now() + patience)?;
            let may_be_told = commits.may_be_told()?;
            let newest = counted(if may_be_told { commits.count()? } else { 0 }, "commit");
            if !is_complete {
                notes.push(format!(
                    "Note: the index of the project's commits is still being built, and has {newest} so far. \
                     Ask again shortly."
                ));
            } else if may_be_told && commits.is_full()? {
                notes.push(format!("Note: only the project's newest {newest} are searched."));
            }
            may_be_told.then(|| ask(&commits)).transpose()
        };
        consult().unwrap_or_else(|error| {
            notes.push(format!("Note: the project's commits could not be read: {}", one_line(&error.message, 300)));
            commits.mend().ok();
            None
        })
    }

    /// Where a session's work was committed, oldest first, as far as the indexes have come.
    pub fn commits_holding(&self, repo: &Repo, session: &Session) -> Vec<Commit> {
        let find = || -> Result<_> {
            let commits = self.commits(repo)?;
            if !commits.exist() || !commits.has_any_since(session.started)? {
                return Ok(Vec::new());
            }
            let index = self.indexes.of(repo);
            let mut holding =
                commits.holding(&index.lines_of_session(&session.id, COMPARED_LINES)?, session.started)?;
            // What is committed after all was taken back is someone else's making of the same change.
            if let Some(seq) = index.attempt(&session.id)?.reverted_at() {
                let taken_back = index.place(seq)?.taken_at;
                holding.retain(|commit| commit.time <= taken_back);
            }
            Ok(holding)
        };
        find().inspect_err(|error| tracing::warn!(repo.name, %error, "could not look up commits")).unwrap_or_default()
    }

    /// The numbers of the sessions whose work a commit holds, newest first.
    pub fn sessions_held_by(&self, commits: &Commits<'_>, commit: &Commit, family: &[Arc<Repo>]) -> Result<Vec<i64>> {
        let (lines, mut numbers) = (commits.lines_of(commit, COMPARED_LINES)?, Vec::new());
        for repo in family {
            for id in self.indexes.of(repo).sessions_with_lines(&lines)? {
                let Some(session) = self.db.session_with_id(&id)? else { continue };
                if self.commits_holding(repo, &session).iter().any(|holder| holder.id == commit.id) {
                    numbers.push(session.number);
                }
            }
        }
        numbers.sort_by_key(|number| -number);
        Ok(numbers)
    }
}
