use anyhow::Result;
use belay_engine::api::{Assistant, Connect, ConnectWithGuard, Connection, Disconnect, GetAssistants, GuardLevel};

use crate::output::{self, BAD, BOLD, Cell, DIM, GOOD, PLAIN, Page, WARN, cell, time};
use crate::terminal::Terminal;

pub fn list(terminal: &Terminal) -> Result<()> {
    let answer = terminal.call(GetAssistants {})?;
    terminal.show(&answer, |page| {
        page.table(answer.assistants.iter().map(row), "");
        page.lines(WARN, answer.assistants.iter().flat_map(|assistant| &assistant.left_to_do));
        let outdated = answer.assistants.iter().filter(|assistant| assistant.outdated);
        page.lines(WARN, outdated.map(|it| format!("`belay connect {}` brings its settings up to date.", it.name)));
    })
}

fn row(assistant: &Assistant) -> [Cell; 4] {
    let style = if assistant.outdated || !assistant.left_to_do.is_empty() { WARN } else { GOOD };
    let state = match assistant {
        _ if assistant.problem.is_some() => cell(BAD, "needs repair"),
        _ if assistant.connected && assistant.hooks && assistant.guard > Some(GuardLevel::Off) => {
            cell(style, "connected, with hooks and the guard")
        }
        _ if assistant.connected && assistant.hooks => cell(style, "connected, with hooks"),
        _ if assistant.connected => cell(style, "connected"),
        _ if assistant.installed => cell(PLAIN, "installed"),
        _ => cell(DIM, "not found"),
    };
    let heard = match assistant.hooks_last_heard {
        Some(moment) => cell(PLAIN, format_args!("hooks last heard {}", time(moment))),
        None => cell(WARN, if assistant.hooks { "hooks not heard yet" } else { "" }),
    };
    [
        cell(BOLD, &assistant.name),
        state,
        heard,
        cell(DIM, assistant.problem.as_ref().unwrap_or(&assistant.settings_file)),
    ]
}

pub fn connect(terminal: &Terminal, connect: Connect, guard: Option<GuardLevel>) -> Result<()> {
    show(terminal, &terminal.call(ConnectWithGuard { connect, guard })?)
}

pub fn disconnect(terminal: &Terminal, assistant: String) -> Result<()> {
    show(terminal, &terminal.call(Disconnect { assistant })?)
}

fn show(terminal: &Terminal, connection: &Connection) -> Result<()> {
    if let Some(snippet) = connection.snippet.as_ref().filter(|_| !terminal.json) {
        // Stdout holds the snippet alone, so that it can be piped.
        let mut notes = Page::default();
        notes.lines(DIM, &connection.notes);
        notes.print_to_stderr();
        return Ok(output::bytes(snippet.as_bytes())?);
    }
    terminal.show(connection, |page| {
        page.lines(PLAIN, connection.changed_files.iter().map(|file| format!("Wrote {file}")));
        page.lines(DIM, connection.backups.iter().map(|file| format!("Kept the old one as {file}")));
        page.lines(PLAIN, &connection.notes);
    })
}
