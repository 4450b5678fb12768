//! `list_repos`.

use std::fmt::Write;

use super::{Budget, Reads};
use crate::{
    Result,
    api::RepoState,
    db::Client,
    repos::{NONE_AVAILABLE, Repo},
    schema::{ToolAnswer, tool},
    text::{counted, one_line},
};

/// A few paths show what kind of thing is left out; `belay status` has them all.
const LEFT_OUT_SHOWN: usize = 3;

tool! {
    /// List the watched repositories: name, path, branch, state, last snapshot and open sessions.
    #[tool("list_repos", Read, on_no_repo)]
    pub struct ListRepos {}
}

impl ListRepos {
    /// `problems` are those outside any one repository.
    pub fn read(self, reads: &Reads, client: &Client, budget: Budget, problems: &[String]) -> Result<ToolAnswer> {
        let repos = reads.repos.all();
        let usable = repos.iter().filter(|repo| repo.is_open_to(client));
        let mut items = usable.map(|repo| describe(reads, repo)).collect::<Result<Vec<_>>>()?;
        if items.is_empty() {
            items.push(NONE_AVAILABLE.into());
        }
        items.extend(problems.iter().map(|problem| format!("Problem: {problem}")));
        let text = budget.list(&items, |shown| format!("{} more; raise max_tokens to see them", items.len() - shown));
        Ok(ToolAnswer { text, structured: None, is_error: false })
    }
}

fn describe(reads: &Reads, repo: &Repo) -> Result<String> {
    // One repository's long scan must not hold up the list of all.
    let is_reading = reads.repos.status(repo).state == RepoState::Reading;
    let is_stuck = !is_reading && repo.is_stuck();
    let mut present = None;
    if !is_reading && !is_stuck {
        // A failure here shows in the status.
        reads.sessions.expire_in(repo).ok();
        present = repo.present().ok();
    }
    let (status, clock) = (reads.repos.status(repo), &reads.clock);
    let mut facts = vec![if status.archived { "archived" } else { status.state.as_str() }.to_owned()];
    facts.extend(is_stuck.then(|| "busy just now".to_owned()));
    facts.extend(status.progress.map(|progress| format!("{} of {} read", progress.done, progress.total)));
    facts.extend(status.branch.map(|branch| format!("branch {branch}")));
    facts.extend(status.worktree_of.map(|main| format!("a worktree of {main}")));
    if let (Some(present), Some(time)) = (present, status.last_snapshot) {
        facts.push(format!("last snapshot {} at {}", present.tips.now.short(), clock.local(time)));
    }
    let mut text = format!("{}  {}\n  {}\n", status.name, status.path, facts.join(", "));
    for problem in status.problem.iter().chain(&status.warnings) {
        let _ = writeln!(text, "  Warning: {}", one_line(problem, 400));
    }
    if !status.left_out.is_empty() {
        let hidden = reads.settings.hidden();
        let open = status.left_out.iter().filter(|it| hidden.reason(it.path.as_bytes(), true).is_none());
        let open = open.filter(|it| hidden.reason(it.path.as_bytes(), false).is_none()).take(LEFT_OUT_SHOWN);
        let examples: String = open.map(|it| format!("; {} ({})", one_line(&it.path, 100), it.reason)).collect();
        let _ = writeln!(text, "  Left out: {}{examples}", counted(status.left_out.len(), "path"));
    }
    for session in reads.db.open_sessions(repo.id)? {
        let (goal, since) = (one_line(&session.goal, 100), clock.local(session.started));
        let _ = writeln!(text, "  Open: {} of {} since {since}: {goal:?}", session.id, session.client);
    }
    Ok(text)
}
