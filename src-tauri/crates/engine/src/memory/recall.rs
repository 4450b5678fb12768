//! The `recall` tool.

use std::sync::Arc;

use belay_history::RepoPath;

use super::{
    account::{Account, PREAMBLE},
    briefing::briefing,
    ranking::{best_turns, rank, sequel},
    search::{open_path, with_notes},
    wording::Detail,
};
use crate::{
    Result,
    db::Session,
    reads::{Budget, ReadCall, ReadTool, Reading, Reads},
    repos::Repo,
    schema::tool,
    text::{counted, one_line},
};

/// An answer is read at the start of a task, so it is short unless `max_tokens` asks for more.
const USUAL_TOKENS: u64 = 600;
/// Sessions are told in full while this share of the budget lasts; the rest gives the next ones a line each.
const TOLD_SHARE: f64 = 0.8;
const MOST_SESSIONS: usize = 50;
/// Of each session, the turns that are told beside it. Its id as the query gives them all.
const MOST_TURNS: usize = 2;

tool! {
    /// Call this before fixing or redesigning something. Finds earlier sessions of any assistant for a question in
    /// plain words, or for a path: the goal, what was tried, what failed, what worked, test results, and whether it
    /// was reverted. With no query, a briefing on recent work.
    #[tool("recall", Read)]
    pub struct Recall {
        /// Such as: login times out
        query: Option<String>,
        /// Only this file or folder
        path: Option<String>,
    }
}

impl ReadTool for Recall {
    fn read(self, call: &ReadCall<'_>) -> Result<Reading> {
        let ReadCall { reads, repo, max_tokens, .. } = *call;
        let Self { query, path } = self;
        let (query, path) = (query.unwrap_or_default(), open_path(reads, path.as_deref())?);
        let mut family = reads.repos.family_of(repo);
        family.retain(|member| member.store().is_ok() && member.is_open_to(call.client));
        let mut notes = Vec::from_iter(repo.present()?.note);
        for member in &family {
            notes.extend(reads.indexes.of(member).read_on()?);
        }
        let named = reads
            .sessions
            .find_work(query.trim())?
            .and_then(|work| Some((with_repo(&family, work.session)?, work.turn)));
        let text = match named {
            Some(((member, session), turn)) => with_notes(Budget::new(max_tokens)?, &notes, |budget| {
                let told = Account::of(reads, member, &session)?.whole(turn.map(|turn| turn.number))?;
                Ok(budget.cut(format!("{PREAMBLE}\n{told}\n"), "Cut: raise max_tokens for the rest."))
            }),
            None => with_notes(Budget::new(max_tokens.or(Some(USUAL_TOKENS)))?, &notes, |budget| {
                answer(reads, repo, &family, &query, path.as_ref(), budget)
            }),
        }?;
        Ok(Reading { text, whole_file_bytes: 0 })
    }
}

fn with_repo(family: &[Arc<Repo>], session: Session) -> Option<(&Repo, Session)> {
    Some((family.iter().find(|member| member.id == session.repo)?, session))
}

fn answer(
    reads: &Reads,
    repo: &Repo,
    family: &[Arc<Repo>],
    query: &str,
    path: Option<&RepoPath>,
    budget: Budget,
) -> Result<String> {
    let touching = path.map(|path| touching(reads, family, path)).transpose()?;
    let (mut found, unknown) = match (rank(reads, family, query, touching.as_deref())?, touching) {
        (None, None) => return briefing(reads, repo, family, budget),
        (None, Some(touching)) => (touching, Vec::new()),
        (Some(ranking), _) => (ranking.sessions, ranking.unknown),
    };
    if found.is_empty() {
        let query = (!query.trim().is_empty()).then(|| format!(" matches {:?}", one_line(query, 200)));
        let asked: Vec<_> = query.into_iter().chain(path.map(|path| format!(" changed {path}"))).collect();
        let next = "`search_history` finds code that once existed, and `what_changed` shows the person's own edits.";
        return Ok(budget.cut(format!("No session in {}{}. {next}\n", repo.name, asked.join(" and")), "Cut."));
    }
    let numbered = |number: i64| -> Result<_> {
        Ok(reads.db.session_numbered(number)?.and_then(|session| with_repo(family, session)))
    };
    if let Some((member, best)) = numbered(found[0])?.filter(|_| path.is_none())
        && let Some(sequel) = sequel(reads, family, member, &best)?
        && found.get(1) != Some(&sequel)
    {
        found.retain(|number| *number != sequel);
        found.insert(found.len().min(2), sequel);
    }
    let mut opening = format!("{} in {}, best first. {PREAMBLE}", counted(found.len(), "matching session"), repo.name);
    if !unknown.is_empty() {
        opening += &format!("\nNo session mentions: {}.", one_line(&unknown.join(", "), 120));
    }
    let (mut items, mut telling) = (vec![opening], true);
    for number in found.iter().take(MOST_SESSIONS) {
        let Some((member, session)) = numbered(*number)? else { continue };
        let account = Account::of(reads, member, &session)?;
        let mut turns = best_turns(reads, member, &session, query)?;
        if let Some(touching) = path.map(|path| account.turns_that_changed(path)) {
            turns = turns
                .iter()
                .filter(|it| touching.contains(it))
                .chain(touching.iter().filter(|it| !turns.contains(it)))
                .copied()
                .collect();
        }
        turns.truncate(MOST_TURNS);
        let told = if telling { account.told(Detail::USUAL, &turns)? } else { String::new() };
        let used = items.iter().map(String::len).sum::<usize>() + told.len();
        telling &= (used as f64) < budget.bytes() as f64 * if items.len() == 1 { 0.95 } else { TOLD_SHARE };
        items.push(if telling { told } else { account.brief(turns.first().copied()) });
    }
    if !telling {
        items.push("Give a session's id as the query for all of it.".into());
    }
    let left_out = |shown: usize| (found.len() + 1).saturating_sub(shown.max(1));
    Ok(budget.list(&items, |shown| {
        format!("{} more: raise max_tokens, or give a session's id as the query", left_out(shown))
    }))
}

/// The numbers of the sessions that changed a file or folder, newest first.
fn touching(reads: &Reads, family: &[Arc<Repo>], path: &RepoPath) -> Result<Vec<i64>> {
    let mut numbers = Vec::new();
    for member in family {
        numbers.extend(reads.db.numbers_of_sessions(&reads.indexes.of(member).sessions_that_changed(path)?)?);
    }
    numbers.sort_by_key(|number| -number);
    Ok(numbers)
}
