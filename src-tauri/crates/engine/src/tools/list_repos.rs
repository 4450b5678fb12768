use std::fmt::Write;

use super::{Arguments, ToolAnswer};
use crate::{
    Client, Engine, Result,
    api::RepoState,
    reads::Budget,
    repos::{NONE_AVAILABLE, Repo},
    sessions,
    text::{counted, one_line},
};

/// A few paths show what kind of thing is left out; `belay status` has them all.
const LEFT_OUT_SHOWN: usize = 3;

pub fn list_repos(engine: &Engine, client: &Client, arguments: &Arguments) -> Result<ToolAnswer> {
    let budget = Budget::new(arguments.get("max_tokens").and_then(|tokens| tokens.as_u64()))?;
    let repos = engine.all_repos();
    let usable = repos.iter().filter(|repo| client.may_use(repo));
    let mut items = usable.map(|repo| describe(engine, repo)).collect::<Result<Vec<_>>>()?;
    if items.is_empty() {
        items.push(NONE_AVAILABLE.into());
    }
    items.extend(engine.problems().iter().map(|problem| format!("Problem: {problem}")));
    let text = budget.list(&items, |shown| format!("{} more; raise max_tokens to see them", items.len() - shown));
    Ok(ToolAnswer { text, structured: None, is_error: false })
}

fn describe(engine: &Engine, repo: &Repo) -> Result<String> {
    // One repository's long scan must not hold up the list of all.
    let present = (repo.status(engine).state != RepoState::Reading).then(|| repo.present().ok()).flatten();
    let (status, zone) = (repo.status(engine), &engine.options.zone);
    let mut facts = vec![if status.archived { "archived" } else { status.state.as_str() }.to_owned()];
    facts.extend(status.progress.map(|progress| format!("{} of {} read", progress.done, progress.total)));
    facts.extend(status.branch.map(|branch| format!("branch {branch}")));
    facts.extend(status.worktree_of.map(|main| format!("a worktree of {main}")));
    if let (Some(present), Some(time)) = (present, status.last_snapshot) {
        facts.push(format!("last snapshot {} at {}", present.tips.now.short(), time.local(zone)));
    }
    let mut text = format!("{}  {}\n  {}\n", status.name, status.path, facts.join(", "));
    for problem in status.problem.iter().chain(&status.warnings) {
        let _ = writeln!(text, "  Warning: {}", one_line(problem, 400));
    }
    if !status.left_out.is_empty() {
        let hidden = engine.hidden();
        let open = status.left_out.iter().filter(|it| hidden.reason(it.path.as_bytes(), true).is_none());
        let open = open.filter(|it| hidden.reason(it.path.as_bytes(), false).is_none()).take(LEFT_OUT_SHOWN);
        let examples: String = open.map(|it| format!("; {} ({})", one_line(&it.path, 100), it.reason)).collect();
        let _ = writeln!(text, "  Left out: {}{examples}", counted(status.left_out.len(), "path"));
    }
    for session in sessions::open_in(engine, repo)? {
        let (goal, since) = (one_line(&session.goal, 100), session.started.local(zone));
        let _ = writeln!(text, "  Open: {} of {} since {since}: {goal:?}", session.id, session.client);
    }
    Ok(text)
}
