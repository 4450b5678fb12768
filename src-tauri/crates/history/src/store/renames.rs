//! Seeing a rename in a deletion and an addition whose contents differ a little.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use bstr::ByteSlice;

use super::Store;
use super::diff::pair_renames;
use super::text::as_text;
use crate::{Change, Mode, Result, SnapshotId, Version};

/// Git's own threshold: this share of the larger file's bytes must be in lines that both have.
const LEAST_SHARED_PERCENT: usize = 50;
/// Each deleted file is compared with each added one, and a save must not wait long for that.
const MOST_PAIRS: usize = 10_000;
const MOST_FILES: usize = 400;
const LARGEST_FILE: u64 = 512 << 10;

/// How many of a text's bytes are in each distinct line, by the line's hash.
struct Lines {
    bytes_by_line: HashMap<u64, usize>,
    bytes: usize,
}

impl Lines {
    fn shared_percent(&self, other: &Self) -> usize {
        let in_both = |(line, bytes): (&u64, &usize)| other.bytes_by_line.get(line).map(|others| *bytes.min(others));
        self.bytes_by_line.iter().filter_map(in_both).sum::<usize>() * 100 / self.bytes.max(other.bytes).max(1)
    }
}

impl Store {
    /// Like [`Self::changes`], but a text file that moved and was edited a little is one change too.
    pub fn changes_with_edited_moves(&self, from: Option<SnapshotId>, to: SnapshotId) -> Result<Vec<Change>> {
        self.pair_edited_moves(self.changes_by_path(from, to)?)
    }

    /// Joins additions to deletions: those of the same content, and then the most alike first.
    pub fn pair_edited_moves(&self, changes: Vec<Change>) -> Result<Vec<Change>> {
        let mut changes = pair_renames(changes);
        let (mut deleted, mut added) = (Vec::new(), Vec::new());
        for (at, change) in changes.iter().enumerate() {
            match (change.old, change.new) {
                (Some(old), None) => deleted.push((at, old)),
                (None, Some(new)) => added.push((at, new)),
                _ => {}
            }
        }
        if !(1..=MOST_PAIRS).contains(&(deleted.len() * added.len())) || deleted.len() + added.len() > MOST_FILES {
            return Ok(changes);
        }
        let (deleted, added) = (self.texts_among(deleted)?, self.texts_among(added)?);
        let mut pairs = Vec::new();
        for (source, old) in &deleted {
            let alike = added.iter().map(|(target, new)| (old.shared_percent(new), *source, *target));
            pairs.extend(alike.filter(|(percent, ..)| *percent >= LEAST_SHARED_PERCENT));
        }
        pairs.sort_by_key(|(percent, ..)| Reverse(*percent));
        for (_, source, target) in pairs {
            if changes[source].old.is_some() && changes[target].old.is_none() {
                changes[target].old = changes[source].old.take();
                changes[target].old_path = Some(changes[source].path.clone());
            }
        }
        changes.retain(|change| change.old.is_some() || change.new.is_some());
        Ok(changes)
    }

    fn texts_among(&self, versions: Vec<(usize, Version)>) -> Result<Vec<(usize, Lines)>> {
        let mut texts = Vec::new();
        for (at, version) in versions {
            if version.mode == Mode::Link || self.blob_size(version.blob)? > LARGEST_FILE {
                continue;
            }
            let content = self.blob(version.blob)?;
            let Some(content) = as_text(&content) else { continue };
            let mut bytes_by_line = HashMap::new();
            for line in content.lines() {
                let mut hasher = DefaultHasher::new();
                line.hash(&mut hasher);
                *bytes_by_line.entry(hasher.finish()).or_default() += line.len();
            }
            texts.push((at, Lines { bytes: bytes_by_line.values().sum(), bytes_by_line }));
        }
        Ok(texts)
    }
}
