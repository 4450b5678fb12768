//! The project's own commits in `recall` and `search_history`: finding them, and telling them.
//!
//! A message is quoted and on one line, as what an assistant said is.

use std::time::{Duration, Instant};

use belay_git::LoggedCommit;
use belay_history::RepoPath;
use regex::Regex;

use super::{
    appearances::{PATIENCE, excerpt_line, pattern},
    wording::Detail,
};
use crate::{
    Result,
    api::Moment,
    index::{Commit, Commits},
    masking::mask,
    reads::Reads,
    text::one_line,
};

/// How long a question helps the index along before it answers with what there is.
pub const WAIT_FOR_COMMITS: Duration = Duration::from_secs(2);
/// So many candidates are read in one run of git.
const CHECKED_AT_ONCE: usize = 20;
/// Of one commit, the places that are told to hold a text.
const MOST_PLACES: usize = 4;

/// One line.
pub fn heading(reads: &Reads, commit: &Commit) -> String {
    let (time, subject) = (reads.clock.local(commit.time), one_line(commit.subject(), 120));
    format!("commit {} ({time}, by {:?}) {subject:?}", commit.short_id(), commit.author)
}

pub fn told(reads: &Reads, commit: &Commit, paths: &[RepoPath], detail: Detail) -> String {
    let mut lines = vec![heading(reads, commit)];
    let body = commit.message.split_once('\n').map(|(_, body)| body.trim()).filter(|body| !body.is_empty());
    lines.extend(body.map(|body| format!("Message: {}", detail.quote(body))));
    if !paths.is_empty() {
        let paths: Vec<_> = paths.iter().map(|path| one_line(&path.to_string(), 120)).collect();
        lines.push(format!("Changed: {}", detail.some(&paths, ", ")));
    }
    lines.join("\n  ")
}

#[derive(Default)]
pub struct Sightings {
    /// A commit each, newest first.
    pub told: Vec<String>,
    pub more: bool,
}

/// The commits whose message, paths or changed lines hold a text. The index names candidates, and git's patches decide.
pub fn search(
    reads: &Reads,
    commits: &Commits<'_>,
    text: &str,
    under: Option<&RepoPath>,
    since: Moment,
    limit: usize,
) -> Result<Sightings> {
    let (pattern, candidates) = (pattern(text)?, commits.candidates(text, under, since)?);
    if candidates.is_empty() {
        return Ok(Sightings::default());
    }
    let (read, deadline) = (commits.reader()?, Instant::now() + PATIENCE);
    let (mut told, mut checked) = (Vec::new(), 0);
    while checked < candidates.len() && told.len() <= limit && Instant::now() < deadline {
        for logged in read(&candidates[checked..candidates.len().min(checked + CHECKED_AT_ONCE)])? {
            checked += 1;
            let Some(commit) = commits.with_id(&logged.id)? else { continue };
            let mut places = places_holding(&pattern, &commit, &logged, under);
            if places.len() > MOST_PLACES {
                let more = format!("({} more)", places.len() - MOST_PLACES);
                places.truncate(MOST_PLACES);
                places.push(more);
            }
            if !places.is_empty() {
                told.push(format!("{}\n  {}", heading(reads, &commit), places.join("\n  ")));
            }
        }
    }
    let more = checked < candidates.len() || told.len() > limit;
    told.truncate(limit);
    Ok(Sightings { told, more })
}

/// What is masked is not found.
fn places_holding(pattern: &Regex, commit: &Commit, logged: &LoggedCommit, under: Option<&RepoPath>) -> Vec<String> {
    let line_in = |text: &str| {
        let start = pattern.find(text)?.start();
        let line_start = text[..start].rfind('\n').map_or(0, |end| end + 1);
        let line = text[line_start..].lines().next().unwrap_or_default();
        Some(one_line(&excerpt_line(line, start - line_start), 200))
    };
    let mut places = Vec::new();
    for file in logged.files.iter().filter(|file| under.is_none_or(|under| file.path.starts_with(under))) {
        let (name, before) = (one_line(&file.path.to_string(), 300), places.len());
        for (verb, lines) in [("removed from", &file.removed), ("added to", &file.added)] {
            let line = pattern.is_match(lines).then(|| line_in(&mask(lines))).flatten();
            places.extend(line.map(|line| format!("{verb} {name}| {line}")));
        }
        if places.len() == before && pattern.is_match(&name) {
            places.push(format!("changed {name}"));
        }
    }
    places.extend(line_in(&commit.message).map(|line| format!("in its message: {line:?}")));
    places
}
