//! A set of changes as text: every file by name first, then as much of the diffs as there is room for.

use std::fmt::Write;

use belay_history::{Change, Store};

use super::{Budget, diffs};
use crate::Result;
use crate::api::{DiffBody, FileChange, FileDiff, Hunk};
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
        let pieces = source.iter().take(room.bytes() / 40).map(|(diff, _)| diff).collect::<Vec<_>>();
        let mut shown = share_out(pieces, room, &format!("cut; {narrower}"));
        room = room.after(&shown.concat());
        for (diff, _) in &generated {
            // What a tool wrote is worth its tokens only when it is short.
            let piece = patch(diff, usize::MAX);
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
fn share_out(diffs: Vec<&FileDiff>, budget: Budget, note: &str) -> Vec<String> {
    let (mut pieces, mut least) = (Vec::new(), 0);
    for diff in diffs {
        let whole = patch(diff, usize::MAX);
        if least + whole.len().min(SMALLEST_PIECE) <= budget.bytes() {
            least += whole.len().min(SMALLEST_PIECE);
            pieces.push((whole, diff));
        }
    }
    let mut order: Vec<_> = (0..pieces.len()).collect();
    order.sort_by_key(|at| pieces[*at].0.len());
    let (mut room, count, note) = (budget, pieces.len(), format!("[{note}]\n"));
    for (done, at) in order.into_iter().enumerate() {
        let (share, (piece, diff)) = (room.share(count - done), &mut pieces[at]);
        if piece.len() > share.bytes() {
            *piece = share.cut(patch(diff, share.after(&note).bytes()) + &note, "cut");
        }
        room = room.after(piece);
    }
    pieces.into_iter().map(|(piece, _)| piece).collect()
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

/// As much as fits in `bytes`. A hunk that is cut short has a header for the lines that are shown.
fn patch(diff: &FileDiff, bytes: usize) -> String {
    let mut text = format!("\n=== {}\n", diff.path.replace('\n', "\\n"));
    for hunk in &diff.hunks {
        let mut length = text.len() + hunk.header().len() + 1;
        let lines = hunk.lines.iter().map(|line| clip(line.trim_end_matches('\r'), LONGEST_LINE).into_owned());
        let fits = |line: &String| {
            length += line.len() + 1;
            length <= bytes
        };
        let shown = Hunk { lines: lines.take_while(fits).collect(), ..*hunk };
        if !shown.lines.is_empty() {
            let _ = writeln!(text, "{}\n{}", shown.header(), shown.lines.join("\n"));
        }
        if shown.lines.len() < hunk.lines.len() {
            break;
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
