//! Describing a set of changes: a subject, and the counts that go into trailers.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use git2::{DiffOptions, Patch};

use crate::folder::scan::count_lines;
use crate::path::is_within;
use crate::store::text::as_text;
use crate::{Change, Result, Snapshot, Store, Version, parallel};

const MOST_TYPES: usize = 8;
/// A file that was rewritten over more than this is counted without a diff, which could take seconds.
const LARGEST_DIFF: usize = 512 << 10;

impl Snapshot {
    /// Fills in the counts, and the subject unless it has one.
    pub(crate) fn summarize(&mut self, store: &Store, changes: Vec<Change>) -> Result<()> {
        let changes = store.pair_edited_moves(changes)?;
        for counts in parallel::map(&changes, |change| lines_changed(store, change)) {
            let (added, removed) = counts?;
            self.added += added;
            self.removed += removed;
        }
        self.count_files(&changes);
        if self.subject.is_empty() {
            self.subject = self.subject_for(&changes);
        }
        Ok(())
    }

    pub(crate) fn count_files(&mut self, changes: &[Change]) {
        let mut counts = BTreeMap::<&str, usize>::new();
        for change in changes {
            let split = change.path.file_name().rsplit_once_str(".").filter(|(stem, _)| !stem.is_empty());
            let extension = split.map(|(_, extension)| extension);
            let plain = extension.filter(|it| (1..=12).contains(&it.len()) && it.iter().all(u8::is_ascii_alphanumeric));
            if let Some(extension) = plain.and_then(|extension| extension.to_str().ok()) {
                *counts.entry(extension).or_default() += 1;
            }
        }
        let mut types: Vec<_> = counts.into_iter().collect();
        types.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        self.types = types.into_iter().take(MOST_TYPES).map(|(extension, _)| extension.to_owned()).collect();
        self.files = changes.len() as u64;
    }

    fn subject_for(&self, changes: &[Change]) -> String {
        // A lock file or a log says least about what someone did.
        let Some(change) = changes.iter().min_by_key(|change| is_noisy(change.path.as_bytes())) else {
            return "Make changes and undo them".to_owned();
        };
        let path = &change.path;
        let is_left_out = || self.left_out.iter().any(|folder| is_within(path.as_bytes(), folder.as_bytes()));
        let first = match (&change.old_path, change.old, change.new) {
            (Some(old), ..) => format!("Rename {old} to {path}"),
            (_, None, _) => format!("Add {path}"),
            (_, _, None) if is_left_out() => format!("Stop recording {path}"),
            (_, _, None) => format!("Delete {path}"),
            _ => format!("Edit {path}"),
        };
        if changes.len() == 1 { first } else { format!("{first} and {} more", changes.len() - 1) }
    }
}

/// Whether a file is a log or a lock file, which programs rewrite all the time.
pub(crate) fn is_noisy(path: &[u8]) -> bool {
    [".log", ".lock", "-lock.json", "-lock.yaml", ".lockb", ".pid", ".tsbuildinfo", "nohup.out"]
        .iter()
        .any(|ending| path.ends_with(ending.as_bytes()))
}

fn lines_changed(store: &Store, change: &Change) -> Result<(u64, u64)> {
    if change.old.map(|old| old.blob) == change.new.map(|new| new.blob) {
        return Ok((0, 0));
    }
    let content = |version: Option<Version>| version.map_or(Ok(Vec::new()), |version| store.blob(version.blob));
    let (old, new) = (content(change.old)?, content(change.new)?);
    let (Some(old), Some(new)) = (as_text(&old), as_text(&new)) else { return Ok((0, 0)) };
    let (old, new) = without_common_lines(&old, &new);
    if old.is_empty() || new.is_empty() || old.len().min(new.len()) > LARGEST_DIFF {
        return Ok((count_lines(new), count_lines(old)));
    }
    let patch = Patch::from_buffers(old, None, new, None, Some(DiffOptions::new().context_lines(0).force_text(true)))?;
    let (_, added, removed) = patch.line_stats()?;
    Ok((added as u64, removed as u64))
}

/// Both texts without the whole lines that they share at the start and at the end.
fn without_common_lines<'a>(old: &'a [u8], new: &'a [u8]) -> (&'a [u8], &'a [u8]) {
    let shared = |(old, new): (&[u8], &[u8])| (old == new).then_some(old.len());
    let start = old.lines_with_terminator().zip(new.lines_with_terminator()).map_while(shared).sum();
    let (old, new) = (&old[start..], &new[start..]);
    let end: usize = old.lines_with_terminator().rev().zip(new.lines_with_terminator().rev()).map_while(shared).sum();
    (&old[..old.len() - end], &new[..new.len() - end])
}
