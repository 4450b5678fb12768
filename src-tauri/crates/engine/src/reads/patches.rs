//! A set of changes as text: every file by name first, then as much of the diffs as there is room for.

use std::fmt::Write;

use belay_history::{Change, Store};

use super::{Budget, diffs};
use crate::Result;
use crate::api::{DiffBody, FileChange, FileDiff};
use crate::text::{clip, counted};

/// How much content one answer compares. Files past it are listed without their line counts.
const MOST_COMPARED: u64 = 32 << 20;
/// The rest of a longer line, as in a minified file, would crowd out every other change.
const LONGEST_LINE: usize = 400;
/// A smaller piece of a diff is hardly more than its heading.
const SMALLEST_PIECE: usize = 320;

const GENERATED_NAMES: &[&str] =
    &["package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "packages.lock.json", "go.sum"];
const GENERATED_ENDINGS: &[&str] =
    &[".lock", ".lockb", ".min.js", ".min.css", ".map", ".snap", ".pb.go", "_pb2.py", ".g.dart", ".log", ".svg"];
const GENERATED_PARTS: &[&str] = &["dist", "vendor", "generated", "__generated__", "gen"];
const GENERATED_MARKS: &[&str] = &["@generated", "DO NOT EDIT"];

pub struct Patches {
    /// Source first.
    files: Vec<(FileDiff, bool)>,
    /// The size of the changed files, which is what reading them whole would take.
    pub whole_file_bytes: u64,
}

impl Patches {
    pub fn new(store: &Store, mut changes: Vec<Change>) -> Result<Self> {
        changes.sort_by_cached_key(|change| has_generated_name(&change.path.to_string()));
        let mut room = MOST_COMPARED;
        let (mut files, mut whole_file_bytes) = (Vec::new(), 0);
        for change in &changes {
            let diff = diffs::change_diff(store, change, &mut room)?;
            let mut is_generated = has_generated_name(&diff.path);
            if let Some(version) = change.new.or(change.old).filter(|_| !diff.hunks.is_empty()) {
                let content = store.blob(version.blob)?;
                let top = String::from_utf8_lossy(&content[..content.len().min(300)]);
                is_generated |= GENERATED_MARKS.iter().any(|mark| top.contains(mark));
                whole_file_bytes += content.len() as u64;
            }
            files.push((diff, is_generated));
        }
        files.sort_by_key(|(_, is_generated)| *is_generated);
        Ok(Self { files, whole_file_bytes })
    }

    /// `narrower` tells how to ask for one file or folder alone.
    pub fn render(&self, budget: Budget, narrower: &str) -> String {
        let lines = self.files.iter().map(|(diff, is_generated)| entry(diff, *is_generated));
        let list =
            budget.list(lines, |shown| format!("{} more; {narrower}", counted(self.files.len() - shown, "file")));
        let has_source = self.files.iter().any(|(diff, is_generated)| !is_generated && !diff.hunks.is_empty());
        let with_lines = self.files.iter().filter(|(diff, _)| !diff.hunks.is_empty());
        let (source, generated): (Vec<_>, Vec<_>) =
            with_lines.partition(|(_, is_generated)| !(*is_generated && has_source));
        let note = |count: usize| format!("[The diff of {} is left out; {narrower}]\n", counted(count, "file"));

        let mut room = budget.after(&list).after(&note(self.files.len()));
        let pieces: Vec<_> = source.iter().take(room.bytes() / 40).map(|(diff, _)| patch(diff)).collect();
        let mut shown = share_out(pieces, room, &format!("cut; {narrower}"));
        room = room.after(&shown.concat());
        for (diff, _) in &generated {
            // What a tool wrote is worth its tokens only when it is short.
            let piece = patch(diff);
            if piece.len() <= room.bytes().min(2 * SMALLEST_PIECE) {
                room = room.after(&piece);
                shown.push(piece);
            }
        }
        let missing = source.len() + generated.len() - shown.len();
        if missing > 0 && budget.after(&list).bytes() >= note(missing).len() {
            shown.push(note(missing));
        }
        list + &shown.concat()
    }

    /// As in "3 files, +12 -4".
    pub fn totals(&self) -> String {
        let sum = |count: fn(&FileDiff) -> u64| self.files.iter().map(|(diff, _)| count(diff)).sum::<u64>();
        let is_partial = self.files.iter().any(|(diff, _)| diff.body == DiffBody::Deferred);
        let (files, least) = (counted(self.files.len(), "file"), if is_partial { "at least " } else { "" });
        format!("{files}, {least}+{} -{}", sum(|diff| diff.added), sum(|diff| diff.removed))
    }
}

/// Short pieces stay whole, and the long ones share the rest equally. The last ones go if their share is too small.
fn share_out(mut pieces: Vec<String>, budget: Budget, note: &str) -> Vec<String> {
    let mut least = 0;
    pieces.retain(|piece| {
        let fits = least + piece.len().min(SMALLEST_PIECE) <= budget.bytes();
        least += if fits { piece.len().min(SMALLEST_PIECE) } else { 0 };
        fits
    });
    let mut order: Vec<_> = (0..pieces.len()).collect();
    order.sort_by_key(|at| pieces[*at].len());
    let mut room = budget;
    for (done, at) in order.into_iter().enumerate() {
        pieces[at] = room.share(pieces.len() - done).cut(std::mem::take(&mut pieces[at]), note);
        room = room.after(&pieces[at]);
    }
    pieces
}

fn entry(diff: &FileDiff, is_generated: bool) -> String {
    let mut line = match (diff.change, &diff.old_path) {
        (_, Some(old_path)) => format!("R {old_path} -> {}", diff.path),
        (FileChange::Added, _) => format!("A {}", diff.path),
        (FileChange::Deleted, _) => format!("D {}", diff.path),
        _ => format!("M {}", diff.path),
    };
    match diff.body {
        DiffBody::Binary => line += " (binary)",
        DiffBody::Text if !diff.hunks.is_empty() => line += &format!(" +{} -{}", diff.added, diff.removed),
        _ => {}
    }
    line.extend(is_generated.then_some(" (generated)"));
    line.extend(diff.note.iter().map(|note| format!(" ({note})")));
    line.replace('\n', "\\n")
}

fn patch(diff: &FileDiff) -> String {
    let mut text = format!("\n=== {}\n", diff.path.replace('\n', "\\n"));
    for hunk in &diff.hunks {
        let _ = writeln!(text, "@@ -{} +{} @@", hunk.old_start, hunk.new_start);
        for line in &hunk.lines {
            let _ = writeln!(text, "{}", clip(line.trim_end_matches('\r'), LONGEST_LINE));
        }
    }
    text
}

fn has_generated_name(path: &str) -> bool {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    GENERATED_NAMES.contains(&name)
        || GENERATED_ENDINGS.iter().any(|ending| name.ends_with(ending))
        || name.contains(".generated.")
        || folders.split('/').any(|folder| GENERATED_PARTS.contains(&folder))
}
