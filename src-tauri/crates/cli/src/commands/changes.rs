//! Diffs, and the previews that hold them.

use anyhow::{Result, bail};
use belay_engine::api::{DiffBody, FileChange, FileDiff, GetDiff, Preview};

use crate::output::{BAD, BOLD, Cell, DIM, GOOD, PLAIN, Page, WARN, cell, name_of};
use crate::terminal::Terminal;

pub fn diff(terminal: &Terminal, words: &[String], path: Option<String>, stat: bool) -> Result<()> {
    let (scope, rest) = terminal.scope_and_rest(words)?;
    if rest.len() > 2 {
        bail!("{} is not a watched repository\n`belay status` lists them.", rest[0]);
    }
    let (from, to) = (rest.first().cloned(), rest.get(1).cloned());
    let mut diff = terminal.call(GetDiff { path: scope.path_or(path), repo: scope.repo.clone(), from, to })?;
    for file in diff.files.iter_mut().filter(|file| file.body == DiffBody::Deferred) {
        let (from, to, path) = (diff.from.clone(), Some(diff.to.clone()), Some(file.path.clone()));
        let whole = terminal.call(GetDiff { repo: scope.repo.clone(), from, to, path })?.files;
        if let Some(whole) = whole.into_iter().find(|whole| whole.path == file.path && whole.change == file.change) {
            *file = whole;
        }
    }
    terminal.show(&diff, |page| {
        if stat || diff.files.is_empty() {
            page.table(diff.files.iter().map(file_row), "Nothing changed.");
        } else {
            diff.files.iter().for_each(|file| patch(page, file));
        }
        if diff.more_files > 0 {
            page.line(WARN, format_args!("and {} more files; narrow it with --path", diff.more_files));
        }
        page.lines(WARN, &diff.note);
    })
}

/// All of a preview but the files' lines.
pub fn outline(page: &mut Page, preview: &Preview) {
    page.line(BOLD, &preview.summary);
    let (uncertain, certain): (Vec<_>, _) =
        preview.files.iter().partition(|file| preview.uncertain.contains(&file.path));
    page.table(certain.into_iter().map(file_row), "");
    if !uncertain.is_empty() {
        page.line(WARN, "Changed during the session, perhaps not by the assistant:");
        page.table(uncertain.into_iter().map(file_row), "");
    }
    for command in &preview.commands {
        page.line(PLAIN, format_args!("$ {}", command.command));
        let program = if command.program.is_empty() { "the assistant's shell" } else { &command.program };
        page.line(DIM, format_args!("  runs {program} in {}", command.cwd));
    }
    page.lines(DIM, preview.left_alone.iter().map(|left| format!("left alone: {} ({})", left.path, left.reason)));
    page.lines(WARN, &preview.warnings);
}

fn file_row(file: &FileDiff) -> [Cell; 4] {
    let from = file.old_path.as_ref().map_or(String::new(), |old| format!("{old} -> "));
    let lines = if file.body == DiffBody::Text { format!("+{} -{}", file.added, file.removed) } else { String::new() };
    [
        cell(DIM, format_args!("  {}", name_of(file.change))),
        cell(PLAIN, format_args!("{from}{}", file.path)),
        cell(DIM, lines),
        cell(WARN, file.note.as_deref().unwrap_or_default()),
    ]
}

pub fn patch(page: &mut Page, file: &FileDiff) {
    let side =
        |prefix, path, absent| if file.change == absent { "/dev/null".into() } else { format!("{prefix}/{path}") };
    page.line(BOLD, format_args!("--- {}", side("a", file.old_path.as_ref().unwrap_or(&file.path), FileChange::Added)));
    page.line(BOLD, format_args!("+++ {}", side("b", &file.path, FileChange::Deleted)));
    page.lines(WARN, &file.note);
    match file.body {
        DiffBody::Text => {}
        DiffBody::Binary => page.line(DIM, "Not text."),
        DiffBody::Spare => page.line(DIM, "The content of a spare is never shown."),
        DiffBody::Deferred => page.line(DIM, "Too large to show here."),
    }
    for hunk in &file.hunks {
        page.line(DIM, hunk.header());
        for line in &hunk.lines {
            let style = match line.chars().next() {
                Some('+') => GOOD,
                Some('-') => BAD,
                _ => PLAIN,
            };
            page.line(style, line);
        }
    }
}
