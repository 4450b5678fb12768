//! The sessions and the commits that answer a question, as one list.

use std::sync::Arc;

use belay_history::RepoPath;

use super::{
    commits::WAIT_FOR_COMMITS,
    ranking,
    scoring::{self, Ranking},
};
use crate::{
    Result,
    index::{Commit, Commits},
    reads::Reads,
    repos::Repo,
};

/// More would not fit in an answer of the usual length.
const MOST_COMMITS: usize = 8;
/// A session also tells what was tried and how the tests went, so it comes before a commit that scores a little more.
const SESSION_WEIGHT: f64 = 1.25;

pub enum Finding {
    /// By its number.
    Session(i64),
    Commit(Commit, Vec<RepoPath>),
}

impl Finding {
    pub fn is_session(&self, number: i64) -> bool {
        matches!(self, Self::Session(own) if *own == number)
    }
}

pub struct Findings {
    /// Best first. A commit that holds a session's work is not among them: that session is.
    pub found: Vec<Finding>,
    /// Otherwise they only come near.
    pub are_answers: bool,
    /// Words of the question that occur nowhere.
    pub unknown: Vec<String>,
    pub searched_commits: bool,
    /// More commits match than were kept.
    pub more_commits: bool,
}

pub struct Question<'a> {
    pub reads: &'a Reads,
    pub repo: &'a Repo,
    pub family: &'a [Arc<Repo>],
    pub query: &'a str,
    pub path: Option<&'a RepoPath>,
}

/// What the project's commits add to an answer.
struct FromCommits {
    scored: Vec<(Finding, f64)>,
    fits: bool,
    unknown: Vec<String>,
    more: bool,
}

/// For a path alone, where nothing scores: in the given order, and sessions before commits.
fn unranked(numbers: Vec<i64>) -> Ranking {
    let found = numbers.into_iter().map(|number| (number, 1.0)).collect();
    Ranking { fits: true, found, ..Ranking::default() }
}

impl Question<'_> {
    /// Gives none if there is neither a word nor a path to go by.
    pub fn findings(&self, notes: &mut Vec<String>) -> Result<Option<Findings>> {
        let touching = self.path.map(|path| self.sessions_that_changed(path)).transpose()?;
        let ranking = ranking::rank(self.reads, self.family, self.query, touching.as_deref())?;
        let Some(Ranking { found, fits, is_near, mut unknown }) = ranking.or_else(|| touching.clone().map(unranked))
        else {
            return Ok(None);
        };
        let sessions = found.into_iter();
        let mut scored: Vec<_> =
            sessions.map(|(number, score)| (Finding::Session(number), score * SESSION_WEIGHT)).collect();
        let from_commits = |commits: &Commits<'_>| self.among_commits(commits, touching.as_deref());
        let from_commits = self.reads.ask_commits(self.repo, WAIT_FOR_COMMITS, notes, from_commits);
        let (searched_commits, mut more_commits) = (from_commits.is_some(), false);
        let best_commit = from_commits.as_ref().filter(|it| it.fits).and_then(|it| Some(it.scored.first()?.1));
        let are_answers = fits || best_commit.is_some();
        // Sessions that would be no answer alone still are, if they score more than a commit that is one.
        scored.retain(|(_, score)| fits || best_commit.map_or(is_near, |best| *score >= best));
        if let Some(from_commits) = from_commits {
            unknown.retain(|word| from_commits.unknown.contains(word));
            if from_commits.fits || !are_answers {
                scored.extend(from_commits.scored);
                more_commits = from_commits.more;
            }
        }
        scored.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut seen = std::collections::HashSet::new();
        let is_first_mention = |finding: &Finding| match finding {
            Finding::Session(number) => seen.insert(*number),
            Finding::Commit(..) => true,
        };
        let found = scored.into_iter().map(|(finding, _)| finding).filter(is_first_mention).collect();
        Ok(Some(Findings { found, are_answers, unknown, searched_commits, more_commits }))
    }

    fn among_commits(&self, commits: &Commits<'_>, sessions: Option<&[i64]>) -> Result<FromCommits> {
        let touching = self.path.map(|path| commits.that_changed(path)).transpose()?;
        let ranking = scoring::rank(commits, self.query, touching.as_deref())?;
        let Ranking { mut found, fits, is_near, unknown } = ranking.or(touching.map(unranked)).unwrap_or_default();
        found.retain(|_| fits || is_near);
        let mut scored = Vec::new();
        for (number, score) in found.iter().take(MOST_COMMITS) {
            let Some(commit) = commits.numbered(*number)? else { continue };
            let mut held = self.reads.sessions_held_by(commits, &commit, self.family)?;
            held.retain(|session| sessions.is_none_or(|sessions| sessions.contains(session)));
            if held.is_empty() {
                let paths = commits.paths_of(commit.number)?;
                scored.push((Finding::Commit(commit, paths), *score));
            }
            scored.extend(held.into_iter().map(|session| (Finding::Session(session), *score)));
        }
        Ok(FromCommits { scored, fits, unknown, more: found.len() > MOST_COMMITS })
    }

    /// Their numbers, newest first.
    fn sessions_that_changed(&self, path: &RepoPath) -> Result<Vec<i64>> {
        let (reads, mut numbers) = (self.reads, Vec::new());
        for member in self.family {
            numbers.extend(reads.db.numbers_of_sessions(&reads.indexes.of(member).sessions_that_changed(path)?)?);
            numbers.extend(reads.db.imported_sessions_that_edited(member.id, path)?);
        }
        reads.db.newest_sessions_first(&numbers)
    }
}
