//! What the person is shown about an assistant's own tool.

use std::{
    fs,
    path::{Component, Path, PathBuf},
};

use belay_gate::{GrantCover, SafePath, is_guarded, split_command};
use belay_guard::{Danger, LostFiles, real_path};
use belay_history::{Hidden, RepoPath};

use super::dangers::{cwd_of, repo_of};
use crate::{
    api::{CommandPreview, DiffBody, FileDiff, HookMoment, HookReport, Preview, ReportedEdit},
    app::Engine,
    reads::diffs::{file_diff, uncompared},
    repos::Repo,
    requests::Shown,
    text::{clip, counted},
};

/// A summary is one line of a list or of a notification.
const LONGEST_COMMAND_IN_SUMMARY: usize = 200;
/// A larger file is not read for its diff while the assistant waits.
const LARGEST_COMPARED: u64 = 1024 * 1024;

/// The request's kind, and what it shows. None unless the report comes before a tool.
pub fn shown(engine: &Engine, client: &str, report: &HookReport, dangers: &[Danger]) -> Option<(&'static str, Shown)> {
    let repo = repo_of(engine, report);
    let mut preview = Preview { warnings: warnings(engine, dangers), ..Preview::default() };
    let inside = |path: &Path| path_inside(repo.as_deref()?, path);
    let (kind, what, grantable, can_undo) = match &report.event.moment {
        HookMoment::BeforeCommand { command } => {
            let cwd = cwd_of(report);
            preview.commands.push(CommandPreview {
                command: command.clone(),
                program: String::new(),
                cwd: short(engine, &cwd),
            });
            preview.heading = Some("Let it run this command?".into());
            // A shell may make something else of a variable or a pattern the next time.
            let words = split_command(command).ok().filter(|_| !command.contains(['$', '*', '?']));
            let grantable = words.zip(inside(&cwd)).map(|(words, cwd)| GrantCover::Command { words, cwd });
            ("own_command", format!("Run `{}`.", clip(command.trim(), LONGEST_COMMAND_IN_SUMMARY)), grantable, false)
        }
        HookMoment::BeforeEdit { paths } => {
            let name = |path: &PathBuf| inside(path).map_or_else(|| short(engine, path), |path| path.to_string());
            let shown = |path: &PathBuf| match is_closed(engine, path) {
                true => without_content(name(path), path),
                false => diff(name(path), path, &report.edits),
            };
            preview.files = paths.iter().map(shown).collect();
            let is_recorded = |path: &PathBuf| {
                repo.as_ref().is_some_and(|repo| {
                    inside(path).is_some()
                        && !repo.is_paused()
                        && engine.losses.at_risk(repo, &real_path(path)).is_empty()
                })
            };
            let can_undo = paths.iter().all(is_recorded);
            let is_plain = paths.iter().all(|path| inside(path).is_some_and(|path| !is_guarded(&path)));
            let names: Vec<_> = paths.iter().map(name).collect();
            (
                "own_edit",
                format!("Edit {}.", names.join(", ")),
                (can_undo && is_plain).then_some(GrantCover::Edits),
                can_undo,
            )
        }
        _ => return None,
    };
    preview.summary = [vec![what], sentences(engine, dangers)].concat().join(" ");
    let session = repo.as_ref().and_then(|repo| engine.sessions.current(repo, client).ok()?);
    let shown = Shown {
        preview,
        can_undo: can_undo && dangers.is_empty(),
        grantable: grantable.filter(|_| dangers.is_empty()),
        branch: repo.as_ref().and_then(|repo| repo.branch()),
        task: session.map(|session| session.goal).filter(|goal| !goal.is_empty()),
        repo,
    };
    Some((kind, shown))
}

fn path_inside(repo: &Repo, path: &Path) -> Option<SafePath> {
    let names: Option<Vec<_>> =
        real_path(path).strip_prefix(&repo.root).ok()?.iter().map(|name| name.to_str().map(String::from)).collect();
    SafePath::parse(names?.join("/")).ok()
}

/// Whether the file is a secret or hidden from assistants, under this name or behind a link. The command line shows a
/// preview to any program, and the window keeps it.
fn is_closed(engine: &Engine, path: &Path) -> bool {
    let (real, hidden) = (real_path(path), engine.settings.hidden());
    let is_hidden = |path: &Path| {
        let repo = engine.repos.holding(path);
        let inside = repo.and_then(|repo| RepoPath::from_path(path.strip_prefix(&repo.root).ok()?).ok());
        let names: PathBuf = path.components().filter(|part| matches!(part, Component::Normal(_))).collect();
        match inside {
            Some(inside) => hidden.reason(inside.as_bytes(), false).is_some(),
            // What leads into a `.git` is no `RepoPath`, and is hidden too.
            None => RepoPath::from_path(&names).ok().is_none_or(|names| Hidden::is_secret(names.as_bytes())),
        }
    };
    is_hidden(path) || is_hidden(&real) || real.starts_with(real_path(&engine.home().spares()))
}

fn without_content(name: String, path: &Path) -> FileDiff {
    let note = Some("It is a secret or hidden from assistants, so Belay shows none of its content.".into());
    FileDiff { body: DiffBody::Text, note, ..uncompared(name, path.exists(), true) }
}

/// The whole file's diff where the edits can be played on it, and otherwise the edits' own.
fn diff(name: String, path: &Path, edits: &[ReportedEdit]) -> FileDiff {
    let edits: Vec<_> = edits.iter().filter(|edit| edit.path == path).collect();
    let is_comparable = path.metadata().ok().is_none_or(|it| it.is_file() && it.len() <= LARGEST_COMPARED);
    if edits.is_empty() || !is_comparable {
        return uncompared(name, path.exists(), true);
    }
    let before = fs::read(path).ok();
    let play = |text: String, edit: &&ReportedEdit| match edit.old_text.as_deref() {
        None => Some(edit.new_text.clone()),
        Some(old) => (!old.is_empty() && text.contains(old)).then(|| text.replace(old, &edit.new_text)),
    };
    match edits.iter().try_fold(String::from_utf8_lossy(before.as_deref().unwrap_or_default()).into_owned(), play) {
        Some(after) => file_diff(name, before.as_deref(), Some(after.as_bytes())),
        None => {
            let old: String = edits.iter().filter_map(|edit| edit.old_text.as_deref()).collect();
            let new: String = edits.iter().map(|edit| &*edit.new_text).collect();
            let note = Some("Only the changed text is shown, not where it lies.".into());
            FileDiff { note, ..file_diff(name, Some(old.as_bytes()), Some(new.as_bytes())) }
        }
    }
}

/// One for each danger, in plain words.
pub fn sentences(engine: &Engine, dangers: &[Danger]) -> Vec<String> {
    let files = |verb: &str, lost: &LostFiles| {
        let (size, more) = (size(lost.bytes), if lost.is_partial { "at least " } else { "" });
        match &lost.examples[..] {
            [only] if !lost.is_partial => {
                format!("{verb} {} ({size}). Belay cannot bring it back", short(engine, only))
            }
            _ => {
                let (count, folder) = (counted(lost.count, "file"), short(engine, &lost.folder));
                format!("{verb} {more}{count} ({size}) in {folder}. Belay cannot bring them back")
            }
        }
    };
    let history = &engine.config().history;
    let ending = |lost: &LostFiles| {
        let is_outside = lost.examples.iter().all(|path| engine.repos.holding(path).is_none());
        let fits = history.spare_days > 0 && !lost.is_partial && lost.bytes <= history.max_spare_mb * 1_000_000;
        if is_outside && fits { " from history, and can only try to keep a spare." } else { "." }
    };
    let sentence = |danger: &Danger| match danger {
        Danger::Deletes(lost) => files("Deletes", lost) + ending(lost),
        Danger::Overwrites(lost) => files("Overwrites", lost) + ending(lost),
        Danger::Tampers(path) => format!("Changes {}, which Belay needs to protect your work.", short(engine, path)),
        Danger::Unclear(program) => format!("Belay cannot work out what {program} would destroy."),
        Danger::Harm(sentence) => sentence.clone(),
    };
    dangers.iter().map(sentence).collect()
}

/// The sentences, each with the names of a few of its files.
fn warnings(engine: &Engine, dangers: &[Danger]) -> Vec<String> {
    let with_names = |(danger, sentence): (&Danger, String)| match danger {
        Danger::Deletes(lost) | Danger::Overwrites(lost) if lost.count > 1 => {
            let name = |path: &PathBuf| path.strip_prefix(&lost.folder).unwrap_or(path).display().to_string();
            let mut names: Vec<_> = lost.examples.iter().map(name).collect();
            names.sort();
            let lead = if lost.count > names.len() as u64 { "Among them:" } else { "They are" };
            format!("{sentence} {lead} {}.", names.join(", "))
        }
        _ => sentence,
    };
    dangers.iter().zip(sentences(engine, dangers)).map(with_names).collect()
}

/// With `~` for the person's home folder.
fn short(engine: &Engine, path: &Path) -> String {
    let in_home = path.strip_prefix(real_path(&engine.options.machine.user_home));
    in_home.map_or(path.into(), |rest| Path::new("~").iter().chain(rest).collect::<PathBuf>()).display().to_string()
}

fn size(bytes: u64) -> String {
    let unit = [(1e9, "GB"), (1e6, "MB"), (1e3, "kB")].into_iter().find(|(unit, _)| bytes as f64 >= *unit);
    unit.map_or_else(|| counted(bytes, "byte"), |(unit, name)| format!("{:.1} {name}", bytes as f64 / unit))
}
