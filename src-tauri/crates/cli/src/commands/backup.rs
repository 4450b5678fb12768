use std::path::Path;

use anyhow::Result;
use belay_engine::api::{Backup, BackupStatus, ForgetSession, GetStatus};
use belay_engine::text::counted;

use crate::output::{DIM, PLAIN, Page, WARN, time};
use crate::scope::absolute;
use crate::terminal::Terminal;

pub fn run(terminal: &Terminal, folder: &Path) -> Result<()> {
    let done = terminal.call_with_progress("Copying", None, Backup { folder: absolute(folder)? })?;
    terminal.show(&done, |page| {
        let (copy, histories) = (&done.copy, counted(done.histories, "folder"));
        page.line(PLAIN, format_args!("{copy} is up to date: the database, and the history of {histories}."));
        page.line(DIM, "It is not encrypted, and holds no spares.");
        page.lines(
            WARN,
            done.is_beside_home.then_some("It is on the same disk as the original, and would fail with it."),
        );
        page.lines(WARN, &done.notes);
    })
}

pub fn forget(terminal: &Terminal, session: String) -> Result<()> {
    let whose = if session.contains('/') { "turn" } else { "session" };
    let done = terminal.call(ForgetSession { session })?;
    let backup = terminal.call(GetStatus {})?.backup;
    terminal.show(&done, |page| {
        page.line(PLAIN, format_args!("Deleted the {whose}'s text."));
        page.lines(
            WARN,
            backup.map(|it| format!("The second copy in {} holds it until the next backup there.", it.folder)),
        );
    })
}

pub fn describe(page: &mut Page, backup: &BackupStatus) {
    let made = backup.last.map_or("not made yet".into(), |last| format!("as of {}", time(last)));
    let (style, overdue) = if backup.is_overdue { (WARN, ", overdue") } else { (DIM, "") };
    let why = backup.problem.as_ref().map_or(String::new(), |problem| format!(" ({problem})"));
    page.line(style, format_args!("Second copy in {}: {made}{overdue}{why}", backup.folder));
    page.lines(WARN, backup.notes.iter().map(|note| format!("  {note}")));
}
