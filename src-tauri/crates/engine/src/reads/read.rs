//! `read_file`.

use std::borrow::Cow;

use belay_gate::{Kind, Last, PathError, Sandbox, Text, spell_bytes};
use belay_history::{BlobId, Mode, SnapshotId};

use super::{
    Budget, ReadCall, ReadTool, Reading,
    encodings::NOT_UTF8,
    long_lines,
    view::{View, path_error},
};
use crate::{Error, Result, schema::tool, text::counted};

/// A file is read whole even for a range of its lines, since its hash covers all of it.
const LARGEST_FILE: u64 = 64 << 20;

tool! {
    /// Read a file, now or at any past time, deleted files too. Also gives the hash to send as write_file's base.
    #[tool("read_file", Read)]
    pub struct ReadFile {
        /// Relative to the repository
        path: String,
        /// Snapshot id, git revision, session id or time; default now
        at: Option<String>,
        /// From 1
        start_line: Option<usize>,
        /// Inclusive
        end_line: Option<usize>,
    }
}

impl ReadTool for ReadFile {
    fn read(self, call: &ReadCall<'_>) -> Result<Reading> {
        let Self { path, at, start_line, end_line } = self;
        let view = View::new(call)?;
        // The disk also has what is not recorded, such as a dependency's source. While paused, history is the present.
        let from_disk = at.as_deref().is_none_or(|at| at == "now") && view.present.note.is_none();
        let snapshot = view.snapshot(at.as_deref())?;
        let (mode, bytes) = if from_disk { on_disk(&view, &path)? } else { in_history(&view, &path, snapshot)? };
        let (size, base) = (bytes.len() as u64, BlobId::of(&bytes).short());
        let name = if from_disk { path } else { format!("{path} {}", view.when(snapshot)?) };
        if mode == Mode::Link {
            return Ok(view.answer(format!("{name} is a symbolic link to {}\n", String::from_utf8_lossy(&bytes)), size));
        }
        let Ok(text) = Text::decode(&bytes) else {
            return Ok(view.answer(format!("{name} is a binary file of {size} bytes (base: {base}).\n"), 0));
        };
        let content = spell_bytes(text.body());
        let (total, most) = (content.lines().count(), call.reads.settings.config().projects.max_file_bytes);
        if size > most && start_line.is_none() && end_line.is_none() {
            let length = counted(total, "line");
            return Err(Error::new(format!(
                "{name} is too large: {size} bytes in {length}, and max_file_bytes is {most}"
            ))
            .next("Read a part of it with start_line and end_line; `search_files` finds the place."));
        }
        let (first, last) = (start_line.unwrap_or(1), end_line.unwrap_or(usize::MAX));
        if first == 0 || first > last || first > total.max(1) {
            return Err(Error::new(format!("{name} has {}, so that range holds none of them", counted(total, "line")))
                .next("Count lines from 1, with start_line no greater than end_line."));
        }
        let last = last.min(total);
        let range = if (first, last) == (1, total) {
            counted(total, "line")
        } else {
            format!("lines {first}-{last} of {total}")
        };
        let mut heading = format!("{name} ({range}, base: {base})\n");
        if !text.is_unicode() {
            heading += &format!("[{NOT_UTF8} edit_files keeps such bytes, and write_file does not.]\n");
        }
        let budget = view.budget.after(&heading);
        let body = some_lines(content.lines().take(last).skip(first - 1).collect(), first, budget);
        Ok(view.answer(heading + &body, size))
    }
}

/// As many as fit, the first of which has the number `first`. If not all do, the very long ones are shortened.
fn some_lines(lines: Vec<&str>, first: usize, budget: Budget) -> String {
    let last = (first + lines.len()).saturating_sub(1);
    let rest = |shown| {
        format!("Lines {0}-{last} are left out; go on with start_line={0}, or raise max_tokens.", first + shown)
    };
    let fits = lines.iter().map(|line| line.len() + 1).sum::<usize>() <= budget.bytes();
    let shortened = || lines.iter().map(|line| long_lines::shortened(line, budget));
    let mut used = 0;
    let mut reached = shortened().take_while(|line| {
        used += line.len() + 1;
        used <= budget.bytes()
    });
    match (&lines[..], reached.position(|line| matches!(line, Cow::Owned(_)))) {
        ([line], _) if !fits => {
            let advice = format!("Line {first} has {} bytes, and is cut; raise max_tokens for all of it.", line.len());
            budget.cut(format!("{line}\n"), &advice)
        }
        (_, Some(at)) if !fits => {
            let note = format!(
                "[Long lines are cut, so do not write this back. Read one alone, as with start_line={0}, end_line={0}.]\n",
                first + at
            );
            budget.after(&note).list(shortened(), rest) + &note
        }
        _ => budget.list(&lines, rest),
    }
}

fn on_disk(view: &View<'_>, path: &str) -> Result<(Mode, Vec<u8>)> {
    let sandbox = Sandbox::open(&view.call.repo.root).map_err(path_error)?;
    let real = sandbox.resolve(path, Last::Follow, &|path, is_folder| view.why_closed(path, is_folder));
    let real = real.map_err(path_error)?;
    if sandbox.folder_path(&real).is_ok() {
        return Err(is_a_folder(path));
    }
    match sandbox.read(&real, LARGEST_FILE) {
        Ok(Some((version, bytes))) => Ok((if version.kind == Kind::Link { Mode::Link } else { Mode::File }, bytes)),
        Ok(None) => Err(view.missing(&belay_history::RepoPath::new(real.as_bytes())?, view.present.tips.now)?),
        Err(PathError::TooLarge { .. }) => Err(too_large(path)),
        Err(error) => Err(path_error(error)),
    }
}

fn in_history(view: &View<'_>, text: &str, snapshot: SnapshotId) -> Result<(Mode, Vec<u8>)> {
    let path = view.path(Some(text), snapshot)?.ok_or_else(|| is_a_folder(text))?;
    match view.store.entry(snapshot, &path)? {
        Some(entry) if view.store.blob_size(entry.blob)? > LARGEST_FILE => Err(too_large(text)),
        Some(entry) => Ok((entry.mode, view.store.blob(entry.blob)?)),
        None if view.store.is_folder(snapshot, &path)? => Err(is_a_folder(text)),
        None => Err(view.missing(&path, snapshot)?),
    }
}

fn is_a_folder(path: &str) -> Error {
    Error::new(format!("\"{path}\" is a folder")).next("`list_files` shows what it holds.")
}

fn too_large(path: &str) -> Error {
    Error::new(format!("{path} is too large: read_file reads no part of a file over {} MB", LARGEST_FILE >> 20))
}
