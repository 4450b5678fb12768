//! Which lines a change added and removed, wherever in the file they are.

use std::collections::HashMap;

use belay_history::{RepoPath, Store, Version};

use crate::{Result, text};

/// One file's change. A rename is two: a deletion and an addition.
#[derive(Debug, Clone)]
pub struct FileChange {
    pub path: RepoPath,
    pub old: Option<Version>,
    pub new: Option<Version>,
}

/// Each line whose number of copies changed, in the file's order, with the difference. None for a binary file.
pub fn changed_lines(store: &Store, change: &FileChange) -> Result<Vec<(String, i64)>> {
    let content =
        |version: &Option<Version>| version.as_ref().map_or(Ok(Vec::new()), |version| store.blob(version.blob));
    let (old, new) = (content(&change.old)?, content(&change.new)?);
    let [old, new] = [&old, &new].map(|bytes| text::decode(bytes).unwrap_or_default());
    let [old, new] = [&old, &new].map(|text| text.lines().collect::<Vec<_>>());
    // A small edit leaves most of a file alone, and comparing is cheaper than hashing.
    let start = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
    let end = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(|(old, new)| old == new).count();
    let [old, new] = [&old, &new].map(|lines| &lines[start..lines.len() - end]);
    let mut deltas = HashMap::<&str, i64>::new();
    for (lines, step) in [(old, -1), (new, 1)] {
        for line in lines {
            *deltas.entry(line).or_default() += step;
        }
    }
    let changed = new.iter().chain(old).filter_map(|line| deltas.remove_entry(line)).filter(|(_, delta)| *delta != 0);
    Ok(changed.map(|(line, delta)| (line.to_owned(), delta)).collect())
}
