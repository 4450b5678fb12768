//! Git's raw diff format, and the contents that its ids name.

use belay_system::GitJob;
use bstr::ByteSlice;

use crate::error::Result;
use crate::program::records;

/// The mode of a path that is absent on one side of a change.
pub(crate) const ABSENT: &str = "000000";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Version {
    pub mode: String,
    pub id: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Change {
    /// From the top of the repository, unless the diff was made with `--relative`.
    pub path: Vec<u8>,
    pub old: Version,
    pub new: Version,
    pub status: u8,
}

/// Reads a diff that was made with `-z` and without renames.
pub(crate) fn changes(listing: &[u8]) -> Vec<Change> {
    let fields: Vec<_> = records(listing).collect();
    let parse = |pair: &[&[u8]]| {
        let details: Vec<_> = pair[0].to_str().ok()?.trim_start_matches(':').split(' ').collect();
        let [old_mode, new_mode, old_id, new_id, status] = details[..] else { return None };
        let version = |mode: &str, id: &str| Version { mode: mode.into(), id: id.into() };
        let (old, new) = (version(old_mode, old_id), version(new_mode, new_id));
        Some(Change { path: pair[1].to_vec(), old, new, status: *status.as_bytes().first()? })
    };
    fields.chunks_exact(2).filter_map(parse).collect()
}

/// The content of each object that is there and is wanted. `is_wanted` is given its place among `ids`, and its size.
pub(crate) fn blobs<'a>(
    job: &GitJob,
    ids: impl Iterator<Item = &'a str>,
    mut is_wanted: impl FnMut(usize, u64) -> bool,
) -> Result<Vec<Option<Vec<u8>>>> {
    let ids: String = ids.map(|id| format!("{id}\n")).collect();
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    let sizes = job.feed(&["cat-file", "--batch-check=%(objectsize)"], ids.as_bytes())?;
    let sizes = sizes.lines().map(|size| size.to_str().ok()?.parse::<usize>().ok()).enumerate();
    let sizes: Vec<_> = sizes.map(|(at, size)| size.filter(|size| is_wanted(at, *size as u64))).collect();
    let wanted: String = ids.split_inclusive('\n').zip(&sizes).filter_map(|(id, size)| size.map(|_| id)).collect();
    let batch = job.feed(&["cat-file", "--batch="], wanted.as_bytes())?;
    let mut rest = &batch[..];
    // Each object stands between two line feeds.
    let mut next = |size: usize| Some(rest.split_off(..size + 2)?.get(1..=size)?.to_vec());
    Ok(sizes.into_iter().map(|size| size.and_then(&mut next)).collect())
}
