use anyhow::{Result, bail};
use base64::prelude::{BASE64_STANDARD, Engine};
use belay_engine::api::{
    CommandResult, CommandRun, Entry, GetRepo, GetSessions, GetTimeline, LossInfo, RunGit, Search, SessionInfo,
    TurnInfo,
};
use belay_engine::text::{counted, one_line};

use crate::args::Log;
use crate::output::{self, BAD, BOLD, Cell, DIM, GOOD, PLAIN, Page, WARN, cell, short, time};
use crate::terminal::Terminal;

/// The rest of a longer command would push every row's text off the screen.
const LONGEST_CHECK: usize = 24;

pub fn log(terminal: &Terminal, Log { target, path, session, all, limit }: Log) -> Result<()> {
    let scope = terminal.scope(target.as_slice())?;
    let request = GetTimeline {
        path: scope.path_or(path),
        repo: scope.repo,
        limit: Some(limit.limit),
        session,
        every_save: Some(all),
        fresh: Some(true),
        ..Default::default()
    };
    let mut timeline = terminal.call(request.clone())?;
    while let (Some(cursor), wanted @ 1..) = (timeline.next, limit.limit.saturating_sub(timeline.entries.len() as u32))
    {
        let page = terminal.call(GetTimeline { cursor: Some(cursor), limit: Some(wanted), ..request.clone() })?;
        timeline.entries.extend(page.entries);
        for session in page.sessions {
            if timeline.sessions.iter().all(|known| known.id != session.id) {
                timeline.sessions.push(session);
            }
        }
        timeline.next = page.next;
    }
    let is_whole = request.path.is_none() && request.session.is_none();
    let losses = if is_whole { terminal.call(GetRepo { repo: request.repo.clone() })?.losses } else { Vec::new() };
    let mut rows: Vec<_> = timeline.entries.iter().map(|entry| (entry.time, entry_row(entry))).collect();
    for loss in &losses {
        if let Some(at) = rows.iter().position(|(time, _)| *time <= loss.time) {
            rows.insert(at, (loss.time, loss_row(loss)));
        }
    }
    terminal.show(&timeline, |page| {
        let about = request.path.map_or(String::new(), |path| format!(" of {path}"));
        page.table(rows.into_iter().map(|(_, row)| row), &format!("{} has no snapshots{about}.", request.repo));
    })
}

fn loss_row(loss: &LossInfo) -> [Cell; 5] {
    let what = format!("{}; `belay rescue {}` brings it back", loss.what, loss.id);
    [cell(BAD, "lost"), cell(DIM, time(loss.time)), cell(DIM, ""), cell(DIM, &loss.by), cell(BAD, what)]
}

fn entry_row(entry: &Entry) -> [Cell; 5] {
    let facts: Vec<_> = entry.turn.iter().cloned().chain(entry.result.as_ref().map(result_told)).collect();
    let facts = if facts.is_empty() { String::new() } else { format!("  [{}]", facts.join("; ")) };
    let author = entry.client.as_deref().unwrap_or_default();
    [
        cell(WARN, short(&entry.id)),
        cell(DIM, time(entry.time)),
        cell(DIM, format_args!("+{} -{}", entry.added, entry.removed)),
        if entry.author_unknown { cell(DIM, "author unknown") } else { cell(BOLD, author) },
        cell(PLAIN, format_args!("{}{facts}", entry.subject)),
    ]
}

fn result_told(run: &CommandRun) -> String {
    let result = match run.result {
        CommandResult::Passed => "passed",
        CommandResult::Failed => "failed",
        CommandResult::Unknown => "unknown",
    };
    format!("{}: {result}", one_line(run.check.as_ref().unwrap_or(&run.command), LONGEST_CHECK))
}

fn result_cell(run: Option<&CommandRun>) -> Cell {
    let style = match run.map(|run| run.result) {
        Some(CommandResult::Passed) => GOOD,
        Some(CommandResult::Failed) => BAD,
        _ => DIM,
    };
    cell(style, run.map(result_told).unwrap_or_default())
}

pub fn sessions(terminal: &Terminal, repo: Option<String>, limit: u32) -> Result<()> {
    let repo = terminal.scope(repo.as_slice())?.repo;
    let answer = terminal.call(GetSessions { repo, limit: Some(limit) })?;
    let rows = |session: &SessionInfo| {
        [session_row(session)].into_iter().chain(session.turns.iter().map(turn_row)).collect::<Vec<_>>()
    };
    terminal.show(&answer, |page| page.table(answer.sessions.iter().flat_map(rows), "No sessions yet."))
}

fn turn_row(turn: &TurnInfo) -> [Cell; 6] {
    let files = if turn.files.is_empty() { String::new() } else { counted(turn.files.len(), "file") };
    let state = match turn {
        _ if !turn.swept.is_empty() => cell(BAD, format_args!("swept away {}", counted(turn.swept.len(), "file"))),
        _ if turn.ended.is_none() => cell(DIM, "running"),
        _ if !turn.unknown_files.is_empty() => {
            cell(DIM, format_args!("{} in doubt", counted(turn.unknown_files.len(), "file")))
        }
        _ => cell(DIM, ""),
    };
    [
        cell(WARN, format_args!("  {}", turn.id)),
        cell(DIM, time(turn.started)),
        cell(DIM, files),
        state,
        result_cell(turn.result.as_ref()),
        cell(PLAIN, turn.prompt.as_deref().and_then(|prompt| prompt.lines().next()).unwrap_or_default()),
    ]
}

fn session_row(session: &SessionInfo) -> [Cell; 6] {
    let state = match session.outcome {
        _ if session.reverted => "reverted",
        Some(outcome) => outcome.as_str(),
        None if session.ended.is_none() => "open",
        None if session.imported => "imported",
        None => "ended",
    };
    [
        cell(WARN, &session.id),
        cell(DIM, time(session.started)),
        cell(BOLD, &session.client),
        cell(DIM, state),
        result_cell(session.result.as_ref()),
        cell(PLAIN, session.goal.lines().next().unwrap_or_default()),
    ]
}

pub fn search(terminal: &Terminal, mut words: Vec<String>, since: Option<String>) -> Result<()> {
    let text = words.pop().unwrap_or_default();
    let scope = terminal.scope(&words)?;
    let found = terminal.call(Search { path: scope.path_or(None), repo: scope.repo, text, since })?;
    terminal.show(&found, |page| {
        for sighting in &found.code {
            let end = sighting.vanished.as_ref().map_or("is still there".into(), |entry| {
                format!("vanished {}; last in {}", time(entry.time), short(&sighting.last_seen))
            });
            let span = format!("appeared {}, {end}", time(sighting.appeared.time));
            page.table([[cell(BOLD, &sighting.path), cell(DIM, span)]], "");
            page.lines(PLAIN, (sighting.line..).zip(&sighting.excerpt).map(|(n, line)| format!("{n:>6}  {line}")));
        }
        let gone = |deleted| if deleted { "deleted" } else { "" };
        let paths = found.paths.iter().map(|found| [cell(PLAIN, &found.path), cell(DIM, gone(found.deleted))]);
        section(page, "Files", paths);
        section(page, "Snapshots", found.messages.iter().map(entry_row));
        section(page, "Sessions", found.sessions.iter().map(session_row));
        if found.code.len() + found.paths.len() + found.messages.len() + found.sessions.len() == 0 {
            page.line(PLAIN, "No match.");
        }
        page.lines(WARN, &found.note);
    })
}

fn section<const N: usize>(page: &mut Page, title: &str, rows: impl ExactSizeIterator<Item = [Cell; N]>) {
    if rows.len() > 0 {
        page.line(BOLD, format_args!("{title}:"));
        page.table(rows, "");
    }
}

pub fn git(terminal: &Terminal, words: &[String], project: bool) -> Result<()> {
    let (scope, args) = terminal.scope_and_rest(words)?;
    let answer = terminal.call(RunGit { repo: scope.repo, args: args.into(), project })?;
    if terminal.json {
        output::json(&answer)?;
    } else {
        output::bytes(&BASE64_STANDARD.decode(&answer.stdout)?)?;
        let mut notes = Page::default();
        notes.lines(PLAIN, answer.stderr.lines());
        notes.print_to_stderr();
    }
    if answer.exit_code != 0 {
        bail!("git exited with code {}", answer.exit_code);
    }
    Ok(())
}
