//! Compares the disk with what the preview saw, and lays out the journal.

use std::collections::{BTreeSet, HashSet};

use cap_std::fs::Metadata;
use cap_std::time::SystemTime;

use super::journal::{Item, Journal};
use super::{Change, WriteError};
use crate::{Kind, PathError, SafePath, Sandbox, Version};

/// Enough to notice a write between the check of a file's content and its swap, which a large restore puts far apart.
#[derive(PartialEq)]
pub(super) struct Stamp(u64, Option<SystemTime>);

impl Stamp {
    pub fn of(metadata: Metadata) -> Self {
        Self(metadata.len(), metadata.modified().ok())
    }
}

/// The journal, and a stamp of what each of its items takes away.
pub(super) fn check(
    sandbox: &Sandbox,
    changes: &[Change],
    prune: bool,
) -> Result<(Journal, Vec<Option<Stamp>>), WriteError> {
    let deleted: HashSet<&SafePath> = changes
        .iter()
        .filter_map(|change| match change {
            Change::Set { path, after: None, .. } => Some(path),
            _ => None,
        })
        .collect();
    let deleted_folded: HashSet<Vec<u8>> = deleted.iter().map(|path| path.folded()).collect();
    let mut replaced_folders = HashSet::new();
    let mut new_folders = BTreeSet::new();
    let mut items = Vec::with_capacity(changes.len());
    for change in changes {
        let (path, from, mut before, after) = match change {
            Change::Set { path, before, after } => (path, None, *before, *after),
            Change::Move { from, to, version } => (to, Some(from), Some(*version), Some(*version)),
        };
        let source = from.unwrap_or(path);
        if path.is_root() || source.is_root() {
            return Err(PathError::NotAFile(SafePath::default()).into());
        }
        let (mut stamp, mut found) = (None, None);
        if let Some((place, metadata)) = sandbox.existing(source)? {
            let (version, leaves) = place.survey(sandbox.root(), source, &metadata)?;
            if before.is_none() && version.kind == Kind::Folder && leaves.iter().all(|(it, _)| deleted.contains(it)) {
                // A folder that these changes empty makes way for a file, in one rename.
                replaced_folders.insert(path);
                before = Some(version);
            }
            // Where case is ignored, a name that changes only its case is found here, and is gone by then.
            if before.is_some() || !deleted_folded.contains(&path.folded()) {
                (stamp, found) = (Some(Stamp::of(metadata)), Some(version));
            }
        }
        if !Version::same(found, before) {
            return Err(WriteError::Stale(source.clone()));
        }
        if from.is_some() && sandbox.existing(path)?.is_some() && !is_respelling(sandbox, source, path) {
            return Err(WriteError::Stale(path.clone()));
        }
        let (anchor, _) = sandbox.deepest_folder(&path.parent()).map_err(PathError::reading(path))?;
        let missing: Vec<_> = path.ancestors().take_while(|folder| *folder != anchor).collect();
        if let Some(first) = missing.last()
            && !deleted.contains(first)
            && sandbox.existing(first)?.is_some()
        {
            return Err(WriteError::Stale(first.clone()));
        }
        new_folders.extend(missing);
        items.push((Item { path: path.clone(), from: from.cloned(), anchor, before, after }, stamp));
    }
    items.retain(|(item, _)| !item.path.ancestors().any(|folder| replaced_folders.contains(&folder)));
    // Deletions first: a file may stand where a folder is to be.
    items.sort_by_key(|(item, _)| item.after.is_some());
    let (items, stamps) = items.into_iter().unzip();
    Ok((Journal::new(sandbox, items, new_folders, prune), stamps))
}

/// Whether `to` is only another spelling of the name that `from` has on the disk.
pub(super) fn is_respelling(sandbox: &Sandbox, from: &SafePath, to: &SafePath) -> bool {
    let Ok(Some((place, metadata))) = sandbox.existing(to) else { return false };
    from.parent() == to.parent() && place.name_on_disk(&metadata).is_ok_and(|name| name == from.name())
}
