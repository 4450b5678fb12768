//! The `recall` tool.

use std::sync::Arc;

use super::{
    account::{Account, PREAMBLE},
    briefing::briefing,
    commits::{self, WAIT_FOR_COMMITS},
    findings::{Finding, Findings, Question},
    ranking::{best_turns, sequel},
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
/// Findings are told in full while this share of the budget lasts; the rest gives the next ones a line each.
const TOLD_SHARE: f64 = 0.8;
const MOST_FINDINGS: usize = 50;
/// Of each session, the turns that are told beside it. Its id as the query gives them all.
const MOST_TURNS: usize = 2;
pub const NEAREST: &str = "If you meant one of these earlier subjects, ask with its words:";
/// Where nothing fits, so many that come near are quoted, in so many bytes each.
const MOST_NEAR: usize = 3;
const LONGEST_SUBJECT: usize = 100;
/// A shorter prompt, such as "yes, go ahead", says less than its session's goal.
const SHORTEST_SUBJECT: usize = 30;

tool! {
    /// Call this before fixing or redesigning something. Finds earlier sessions of any assistant, and commits, for a question in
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
        let whole = match named {
            Some(((member, session), turn)) => {
                reads.ask_commits(repo, WAIT_FOR_COMMITS, &mut Vec::new(), |_| Ok(()));
                Some(Account::of(reads, member, &session)?.whole(turn.map(|turn| turn.number))?)
            }
            None => commit_named(reads, repo, &family, &query)?,
        };
        let text = if let Some(told) = whole {
            with_notes(Budget::new(max_tokens)?, &notes, |budget| {
                Ok(budget.cut(format!("{PREAMBLE}\n{told}\n"), "Cut: raise max_tokens for the rest."))
            })?
        } else {
            let budget = Budget::new(max_tokens.or(Some(USUAL_TOKENS)))?;
            let question = Question { reads, repo, family: &family, query: &query, path: path.as_ref() };
            let findings = question.findings(&mut notes)?;
            with_notes(budget, &notes, |budget| match findings {
                None => briefing(reads, repo, &family, (call.lost)(repo), budget),
                Some(findings) if findings.are_answers && !findings.found.is_empty() => {
                    answer(&question, findings, budget)
                }
                Some(findings) => Ok(budget.cut(nothing(&question, &findings)?, "Cut.")),
            })?
        };
        Ok(Reading { text, whole_file_bytes: 0 })
    }
}

fn with_repo(family: &[Arc<Repo>], session: Session) -> Option<(&Repo, Session)> {
    Some((family.iter().find(|member| member.id == session.repo)?, session))
}

fn session_numbered<'a>(reads: &Reads, family: &'a [Arc<Repo>], number: i64) -> Result<Option<(&'a Repo, Session)>> {
    Ok(reads.db.session_numbered(number)?.and_then(|session| with_repo(family, session)))
}

/// For a query that is a commit's id: all of that commit, and the sessions whose work it holds.
fn commit_named(reads: &Reads, repo: &Repo, family: &[Arc<Repo>], query: &str) -> Result<Option<String>> {
    let id = query.trim().trim_start_matches("commit ").to_ascii_lowercase();
    if id.len() < 7 || !id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Ok(None);
    }
    let found = reads.ask_commits(repo, WAIT_FOR_COMMITS, &mut Vec::new(), |all| {
        let Some(commit) = all.with_id(&id)? else { return Ok(None) };
        let told = commits::told(reads, &commit, &all.paths_of(commit.number)?, Detail::WHOLE);
        Ok(Some((told, reads.sessions_held_by(all, &commit, family)?)))
    });
    let Some((mut told, sessions)) = found.flatten() else { return Ok(None) };
    for number in sessions {
        if let Some((member, session)) = session_numbered(reads, family, number)? {
            told += &format!("\n{}", Account::of(reads, member, &session)?.told(Detail::USUAL, &[])?);
        }
    }
    Ok(Some(told))
}

/// With a line break before it, or nothing.
fn unmentioned(findings: &Findings) -> String {
    if findings.unknown.is_empty() {
        return String::new();
    }
    let records = if findings.searched_commits { "session or commit" } else { "session" };
    format!("\nNo {records} mentions: {}.", one_line(&findings.unknown.join(", "), 120))
}

/// Words cannot tell a question that was put differently from one about something else, but its asker can. So the
/// nearest are quoted, without the ids that would make them look like results.
fn nothing(question @ Question { repo, query, path, .. }: &Question<'_>, findings: &Findings) -> Result<String> {
    let query = (!query.trim().is_empty()).then(|| format!(" matches {:?}", one_line(query, 200)));
    let asked: Vec<_> = query.into_iter().chain(path.map(|path| format!(" changed {path}"))).collect();
    let nearest = findings.found.iter().take(MOST_NEAR).filter_map(|it| subject(question, it).transpose());
    let nearest = nearest.map(|it| Ok(format!("{:?}", one_line(&it?, LONGEST_SUBJECT)))).collect::<Result<Vec<_>>>()?;
    let nearest = match nearest.join(", ") {
        none if none.is_empty() => none,
        some => format!("\n{NEAREST} {some}. {PREAMBLE}"),
    };
    Ok(format!(
        "Nothing found. No session in {}{}{}.{}{nearest}\nWords are matched, not meanings, so other words may find it. \
         `search_history` finds code that once existed, and `what_changed` shows the person's own edits.\n",
        repo.name,
        asked.join(" and"),
        if findings.searched_commits { ", and no commit either" } else { "" },
        unmentioned(findings)
    ))
}

/// A commit's subject, or the prompt in a session that has most of the question.
fn subject(Question { reads, family, query, .. }: &Question<'_>, finding: &Finding) -> Result<Option<String>> {
    let number = match finding {
        Finding::Session(number) => *number,
        Finding::Commit(commit, _) => return Ok(Some(commit.subject().into())),
    };
    let Some((member, session)) = session_numbered(reads, family, number)? else { return Ok(None) };
    let best = best_turns(reads, member, &session, query)?.first().copied();
    let turn = best.map(|turn| reads.db.turn(number, turn)).transpose()?.flatten();
    let prompt = turn.and_then(|it| it.prompt).filter(|prompt| prompt.len() >= SHORTEST_SUBJECT);
    Ok(Some(prompt.unwrap_or(session.goal)))
}

fn opening(repo: &Repo, findings: &Findings) -> String {
    let sessions = findings.found.iter().filter(|it| matches!(it, Finding::Session(_))).count();
    let commits = findings.found.len() - sessions;
    let counts = [(sessions, "matching session"), (commits, "matching commit")];
    let counts: Vec<_> = counts.into_iter().filter(|it| it.0 > 0).map(|(count, noun)| counted(count, noun)).collect();
    let more = if findings.more_commits { " Further commits match too." } else { "" };
    format!("{} in {}, best first.{more} {PREAMBLE}{}", counts.join(" and "), repo.name, unmentioned(findings))
}

fn answer(question: &Question<'_>, mut findings: Findings, budget: Budget) -> Result<String> {
    let Question { reads, repo, family, path, .. } = *question;
    let found = &mut findings.found;
    if let (Finding::Session(best), None) = (&found[0], path)
        && let Some((member, best)) = session_numbered(reads, family, *best)?
        && let Some(sequel) = sequel(reads, family, member, &best)?
        && !found.get(1).is_some_and(|second| second.is_session(sequel))
    {
        found.retain(|finding| !finding.is_session(sequel));
        found.insert(found.len().min(2), Finding::Session(sequel));
    }
    let (mut items, mut telling) = (vec![opening(repo, &findings)], true);
    for finding in findings.found.iter().take(MOST_FINDINGS) {
        let Some((told, brief)) = tell(question, finding, telling)? else { continue };
        let used = items.iter().map(String::len).sum::<usize>() + told.len();
        telling &= (used as f64) < budget.bytes() as f64 * if items.len() == 1 { 0.95 } else { TOLD_SHARE };
        items.push(if telling { told } else { brief });
    }
    if !telling {
        items.push("Give an id as the query for all of it.".into());
    }
    let left_out = |shown: usize| (findings.found.len() + 1).saturating_sub(shown.max(1));
    Ok(budget.list(&items, |shown| format!("{} more: raise max_tokens, or give an id as the query", left_out(shown))))
}

/// A finding in full, if that is still wanted, and in one line.
fn tell(question: &Question<'_>, finding: &Finding, in_full: bool) -> Result<Option<(String, String)>> {
    let Question { reads, family, query, path, .. } = *question;
    let number = match finding {
        Finding::Session(number) => *number,
        Finding::Commit(commit, paths) => {
            return Ok(Some((commits::told(reads, commit, paths, Detail::USUAL), commits::heading(reads, commit))));
        }
    };
    let Some((member, session)) = session_numbered(reads, family, number)? else { return Ok(None) };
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
    let told = if in_full { account.told(Detail::USUAL, &turns)? } else { String::new() };
    Ok(Some((told, account.brief(turns.first().copied()))))
}
