use anyhow::Result;
use belay_engine::api::{Connect, Connection, Disconnect, GetAssistants};

use crate::output::{self, BAD, BOLD, DIM, GOOD, PLAIN, Page, cell};
use crate::terminal::Terminal;

pub fn list(terminal: &Terminal) -> Result<()> {
    let answer = terminal.call(GetAssistants {})?;
    terminal.show(&answer, |page| {
        let rows = answer.assistants.iter().map(|assistant| {
            let state = match assistant {
                _ if assistant.problem.is_some() => cell(BAD, "needs repair"),
                _ if assistant.connected && assistant.hooks => cell(GOOD, "connected, with hooks"),
                _ if assistant.connected => cell(GOOD, "connected"),
                _ if assistant.installed => cell(PLAIN, "installed"),
                _ => cell(DIM, "not found"),
            };
            let detail = assistant.problem.as_ref().unwrap_or(&assistant.settings_file);
            [cell(BOLD, &assistant.name), state, cell(DIM, detail)]
        });
        page.table(rows, "");
    })
}

pub fn connect(terminal: &Terminal, request: Connect) -> Result<()> {
    show(terminal, &terminal.call(request)?)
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
