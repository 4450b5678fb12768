//! Under which other names history holds a file that is to be purged.
//!
//! A purge cannot be undone. So it takes only names that certainly meant this file, and tells of the rest.

use std::{collections::HashSet, fs, ops::Range};

use belay_history::{BlobId, EarlierName, RepoPath, Store};

use crate::{Error, Result, index::Index, repos::Repo};

/// So many of the files that were deleted last are compared with the purged one.
const MOST_COMPARED: usize = 5000;
const LARGEST_COMPARED: u64 = 64 << 20;

/// The names that led to `path` by renames in one save, with no deletion in between: a name that is used again is another file's.
pub fn earlier(index: &Index<'_>, store: &Store, path: &RepoPath) -> Result<Vec<EarlierName>> {
    let (mut own, mut names) = (Vec::<(RepoPath, Range<i64>)>::new(), Vec::new());
    for name in index.earlier_names(path)? {
        let renamed = name.during.end;
        let Some(became) = index.renamed_to(&name)? else { continue };
        let is_own = match became.starts_with(path) {
            true => last_life(index, store, &became, i64::MAX)?.contains(&renamed),
            false => own.iter().any(|(path, life)| *path == became && life.contains(&renamed)),
        };
        let is_there = |seq| Ok::<_, Error>(store.entry(index.place(seq)?.id, &name.path)?.is_some());
        // What looks like a rename in two saves may be a copy, and a deletion for another reason.
        if is_own && is_there(renamed - 1)? && !is_there(renamed)? {
            let life = last_life(index, store, &name.path, renamed)?.start.max(name.during.start)..renamed;
            let (first, last) = (index.place(life.start)?.id, index.place(life.end - 1)?.id);
            names.push(EarlierName { path: name.path.clone(), first, last });
            own.push((name.path, life));
        }
    }
    Ok(names)
}

/// The `seq`s from when a file of this name last came into being, before `end`.
fn last_life(index: &Index<'_>, store: &Store, path: &RepoPath, end: i64) -> Result<Range<i64>> {
    let mut has_lived = false;
    for change in index.changes_to(path)?.into_iter().filter(|change| change.seq < end) {
        let exists = store.entry(index.place(change.seq)?.id, path)?.is_some();
        if has_lived && !exists {
            return Ok(change.seq + 1..end);
        }
        has_lived |= exists;
    }
    Ok(1..end)
}

/// Whatever its history shows as earlier names, and deleted files whose last content `path` has had too, or has on the
/// disk. Those may be moves that no save showed.
pub fn copies(index: &Index<'_>, store: &Store, repo: &Repo, path: &RepoPath) -> Result<Vec<RepoPath>> {
    let blob_at =
        |seq, path: &RepoPath| -> Result<_> { Ok(store.entry(index.place(seq)?.id, path)?.map(|it| it.blob)) };
    let file = repo.root.join(path.to_path());
    let is_small = file.metadata().is_ok_and(|file| file.is_file() && file.len() <= LARGEST_COMPARED);
    let mut contents: HashSet<_> =
        is_small.then(|| fs::read(file).ok()).flatten().iter().map(|it| BlobId::of(it)).collect();
    for change in index.changes_to(path)? {
        contents.extend(blob_at(change.seq, path)?);
    }
    contents.remove(&BlobId::of(b""));
    let mut copies: Vec<_> = index.earlier_names(path)?.into_iter().map(|name| name.path).collect();
    for (other, seq) in index.last_changes(MOST_COMPARED)? {
        let is_deleted = seq > 1 && !other.starts_with(path) && blob_at(seq, &other)?.is_none();
        if is_deleted && blob_at(seq - 1, &other)?.is_some_and(|blob| contents.contains(&blob)) {
            copies.push(other);
        }
    }
    Ok(copies)
}
