use std::path::Path;

use anyhow::{Result, bail};
use belay_engine::api::{
    AddRepo, FolderMove, GetStatus, GetWorktreeHistories, ImportBackup, ImportConversations, ImportOtama, ImportResult,
    ImportShadowgit, Relink, RemoveRepo, RepoState, RepoStatus, SetPaused, WaitUntilRead, WorktreeHistories,
};

use crate::args::{Import, OneOrAll};
use crate::output::{BAD, BOLD, DIM, GOOD, PLAIN, Page, WARN, cell, name_of, time};
use crate::scope::absolute;
use crate::terminal::Terminal;

/// More would push the other repositories off the screen; `--json` lists them all.
const LEFT_OUT_SHOWN: usize = 10;

pub fn add(terminal: &Terminal, path: &Path, name: Option<String>) -> Result<()> {
    let name = terminal.call(AddRepo { path: absolute(path)?, name })?.name;
    let label = format!("Reading {name}");
    let mut repo = terminal.call_with_progress(&label, Some(&name), WaitUntilRead { repo: name.clone() })?;
    if matches!(repo.state, RepoState::Failing | RepoState::Offline) {
        let problem = repo.problem.as_deref().unwrap_or(repo.state.as_str());
        bail!("{name} was added, but is not being recorded: {problem}\nBelay keeps trying; see `belay status`.");
    }
    let status = terminal.call(GetStatus {})?;
    repo.warnings.extend(moves_of(&repo, &status.moves));
    terminal.show(&repo, |page| {
        describe(page, &repo);
        page.lines(PLAIN, &status.spares_notice);
    })
}

pub fn relink(terminal: &Terminal, repo: &str, path: &Path) -> Result<()> {
    let repo = terminal.repo_name(repo)?;
    let request = Relink { repo: repo.clone(), path: absolute(path)? };
    let relinked = terminal.call_with_progress(&format!("Reading {repo}"), Some(&repo), request)?;
    terminal.show(&relinked, |page| {
        describe(page, &relinked.repo);
        page.lines(WARN, &relinked.notes);
    })
}

/// What there is to say of moves from or to this repository's folder.
fn moves_of(repo: &RepoStatus, moves: &[FolderMove]) -> Vec<String> {
    moves.iter().filter(|it| it.repo == repo.name || it.to == repo.path).map(|it| it.message.clone()).collect()
}

pub fn remove(terminal: &Terminal, repo: &str, delete_history: bool) -> Result<()> {
    let repo = terminal.repo_name(repo)?;
    let history = if delete_history { "is deleted" } else { "is kept, and comes back if you add the folder again" };
    let mut done = format!("Removed {repo}. Its history {history}.");
    if delete_history
        && let WorktreeHistories { worktrees } = terminal.call(GetWorktreeHistories { repo: repo.clone() })?
        && !worktrees.is_empty()
    {
        done += &format!(" So are those of its worktrees: {}.", worktrees.join(", "));
    }
    terminal.act(RemoveRepo { repo, delete_history }, done)
}

pub fn set_paused(terminal: &Terminal, choice: OneOrAll, paused: bool) -> Result<()> {
    let repo = terminal.one_or_all(choice)?;
    let answer = terminal.call(SetPaused { repo: repo.clone(), paused })?;
    let repos = terminal.repos()?;
    terminal.show(&answer, |page| {
        let verb = if paused { "Paused" } else { "Resumed" };
        page.line(PLAIN, format_args!("{verb} {}.", repo.as_deref().unwrap_or("every repository")));
        let still_paused = repos.iter().filter(|repo| !paused && repo.state == RepoState::Paused);
        page.lines(WARN, still_paused.map(|repo| format!("{} is still paused.", repo.name)));
    })
}

pub fn status(terminal: &Terminal) -> Result<()> {
    let status = terminal.call(GetStatus {})?;
    terminal.show(&status, |page| {
        page.line(PLAIN, format_args!("Belay {} serves MCP at {}", status.version, status.url));
        page.lines(BAD, &status.problems);
        page.lines(WARN, status.spares_notice.iter().filter(|_| status.spares_are_new));
        status.backup.iter().for_each(|backup| super::backup::describe(page, backup));
        if status.repos.is_empty() {
            page.line(PLAIN, "Nothing is being recorded. Start with `belay add PATH`.");
        }
        for repo in &status.repos {
            page.line(PLAIN, "");
            describe(page, repo);
            let moves = moves_of(repo, &status.moves);
            if moves.is_empty() && repo.state == RepoState::Offline && repo.worktree_of.is_none() {
                page.line(WARN, format_args!("  if it was moved, `belay relink {} PATH` carries on there", repo.name));
            }
            page.lines(WARN, moves.iter().map(|message| format!("  {message}")));
        }
    })
}

fn describe(page: &mut Page, repo: &RepoStatus) {
    let style = match repo.state {
        RepoState::Watching => GOOD,
        RepoState::Reading | RepoState::Polling | RepoState::Paused => WARN,
        RepoState::Offline | RepoState::Failing => BAD,
    };
    let branch = repo.branch.as_ref().map_or(String::new(), |branch| format!("on {branch}"));
    let head = [cell(BOLD, &repo.name), cell(style, repo.state.as_str()), cell(PLAIN, &repo.path), cell(DIM, branch)];
    page.table([head], "");
    page.lines(style, repo.problem.iter().map(|problem| format!("  {problem}")));
    page.lines(WARN, repo.warnings.iter().map(|warning| format!("  {warning}")));
    page.lines(PLAIN, repo.progress.map(|progress| format!("  read {} of {}", progress.done, progress.total)));
    page.lines(DIM, repo.last_snapshot.map(|moment| format!("  last snapshot {}", time(moment))));
    for loss in repo.losses.iter().take(LEFT_OUT_SHOWN) {
        let (what, when) = (&loss.what, time(loss.time));
        page.line(BAD, format_args!("  lost {when}: {what}; `belay rescue {} {}` brings it back", repo.name, loss.id));
    }
    for (label, list) in [("left out", &repo.left_out), ("no spare", &repo.no_spare)] {
        let shown = list.iter().take(LEFT_OUT_SHOWN);
        page.lines(WARN, shown.map(|left| format!("  {label}: {} ({})", left.path, left.reason)));
        if let Some(more @ 1..) = list.len().checked_sub(LEFT_OUT_SHOWN) {
            page.line(WARN, format_args!("  and {more} more, which `belay status --json` lists"));
        }
    }
}

pub fn import(terminal: &Terminal, source: Import) -> Result<()> {
    let is_conversations = matches!(source, Import::Conversations { .. });
    let imported = match source {
        Import::Conversations { client } => {
            terminal.call_with_progress("Importing", None, ImportConversations { client })
        }
        Import::Shadowgit { repos_json } => terminal.call_with_progress(
            "Importing",
            None,
            ImportShadowgit { file: repos_json.map(absolute).transpose()? },
        ),
        Import::Backup { dir } => {
            terminal.call_with_progress("Importing", None, ImportBackup { folder: absolute(dir)? })
        }
        Import::Otama { toml } => terminal.call(ImportOtama { file: absolute(toml)? }),
    }?;
    terminal.show(&imported, |page| {
        let rows = imported.entries.iter().map(|entry| {
            let style = match entry.result {
                ImportResult::Imported => GOOD,
                ImportResult::Unchanged => DIM,
                ImportResult::Waiting => WARN,
                ImportResult::Failed => BAD,
            };
            [cell(style, name_of(entry.result)), cell(BOLD, &entry.name), cell(PLAIN, &entry.detail)]
        });
        let none_found = "No past conversation is about a watched folder.";
        page.table(rows, if is_conversations { none_found } else { "The file lists nothing to import." });
    })?;
    match imported.entries.iter().filter(|entry| entry.result == ImportResult::Failed).count() {
        0 => Ok(()),
        // A damaged transcript is nothing that the person could correct, and each has been named.
        _ if is_conversations => Ok(()),
        failed => bail!(
            "{failed} of {} could not be imported\nCorrect those and run this again: the rest is not imported twice.",
            imported.entries.len()
        ),
    }
}
