use std::io::{self, IsTerminal};

use anyhow::{Result, bail};
use belay_engine::api::{Compact, Diagnosis, Doctor, GetAssistants, GetEarlierNames, GetStats, Health, Purge};
use belay_engine::text::{counted, visible};
use indicatif::HumanBytes;

use crate::args::{Consent, OneOrAll};
use crate::output::{BAD, BOLD, DIM, GOOD, PLAIN, WARN, cell, name_of};
use crate::terminal::{Terminal, ask};

pub fn compact(terminal: &Terminal, choice: OneOrAll) -> Result<()> {
    let repo = terminal.one_or_all(choice)?;
    let answer = terminal.call_with_progress("Compacting", repo.as_deref(), Compact { repo: repo.clone() })?;
    terminal.show(&answer, |page| {
        for repo in &answer.repos {
            let (before, after) = (HumanBytes(repo.bytes_before), HumanBytes(repo.bytes_after));
            page.line(PLAIN, format_args!("{}: from {before} to {after}", repo.name));
            page.lines(WARN, repo.notes.iter().map(|note| format!("  {note}")));
        }
    })
}

pub fn purge(terminal: &Terminal, repo: &str, path: String, consent: &Consent) -> Result<()> {
    let repo = terminal.repo_name(repo)?;
    let names = terminal.call(GetEarlierNames { repo: repo.clone(), path: path.clone() })?.names;
    let earlier = if names.is_empty() { String::new() } else { format!(" (earlier: {})", visible(&names.join(", "))) };
    let question =
        format!("Remove every version of {path}{earlier} from the history of {repo}? This cannot be undone.");
    consent.require(&question)?;
    let purged = terminal.call_with_progress("Purging", Some(&repo), Purge { repo: repo.clone(), path })?;
    terminal.show(&purged, |page| {
        page.line(PLAIN, format_args!("Rewrote {}.", counted(purged.snapshots_rewritten, "snapshot")));
        page.lines(WARN, &purged.notes);
    })
}

pub fn doctor(terminal: &Terminal, fix: bool) -> Result<()> {
    let mut diagnosis = examine(terminal, fix)?;
    if !fix
        && !terminal.json
        && io::stdin().is_terminal()
        && terminal
            .call(GetAssistants {})?
            .assistants
            .iter()
            .any(|assistant| assistant.problem.is_some() || assistant.outdated)
        && ask("Repair or update the assistants' settings?")?
    {
        diagnosis = examine(terminal, true)?;
    }
    match diagnosis.checks.iter().filter(|check| check.health == Health::Broken).count() {
        0 => Ok(()),
        broken => bail!("{} failed\nEach line marked `broken` says what to do.", counted(broken, "check")),
    }
}

fn examine(terminal: &Terminal, fix_assistants: bool) -> Result<Diagnosis> {
    let diagnosis = terminal.call_with_progress("Checking", None, Doctor { fix_assistants })?;
    terminal.show(&diagnosis, |page| {
        let rows = diagnosis.checks.iter().map(|check| {
            let style = match check.health {
                Health::Sound => GOOD,
                Health::Repaired | Health::Waiting => WARN,
                Health::Broken => BAD,
            };
            [cell(style, name_of(check.health)), cell(BOLD, &check.subject), cell(PLAIN, &check.detail)]
        });
        page.table(rows, "");
    })?;
    Ok(diagnosis)
}

pub fn stats(terminal: &Terminal, repo: Option<String>) -> Result<()> {
    let stats = terminal.call(GetStats { repo: terminal.repo_name_if_given(repo)? })?;
    terminal.show(&stats, |page| {
        let repos = stats.repos.iter().map(|repo| {
            [
                cell(BOLD, &repo.name),
                cell(PLAIN, counted(repo.snapshots, "snapshot")),
                cell(PLAIN, counted(repo.sessions, "session")),
                cell(PLAIN, counted(repo.hints, "hint")),
                cell(PLAIN, HumanBytes(repo.disk_bytes)),
            ]
        });
        page.table(repos, "Nothing is being recorded.");
        page.line(DIM, format_args!("The database takes {}.", HumanBytes(stats.database_bytes)));
        page.line(PLAIN, "\nTokens, an estimate at 4 bytes each:");
        let tools = stats.tools.iter().map(|tool| {
            [
                cell(BOLD, &tool.tool),
                cell(PLAIN, counted(tool.calls, "call")),
                cell(PLAIN, format_args!("{} served", tool.estimated_tokens_served)),
                cell(DIM, format_args!("{} in the whole files covered", tool.estimated_tokens_of_whole_files)),
            ]
        });
        page.table(tools, "No assistant has called yet.");
    })
}
