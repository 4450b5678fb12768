//! Turning names into snapshots, across the rewrites that thinning, purging and repair make.
//!
//! `belay/rewritten` holds the id of `now` after the last rewrite, then sorted records of an old id, a new id, and
//! whether that is the same snapshot or only the nearest one kept.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek};

use git2::ErrorCode;

use super::{Store, durable};
use crate::error::During;
use crate::{Error, Result, SnapshotId};

const MAP: &str = "rewritten";
const NEXT_MAP: &str = "rewritten.next";
const HEADER: usize = 20;
const RECORD: usize = 41;

/// What became of a snapshot in a rewrite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Fate {
    pub id: SnapshotId,
    /// If not, `id` is the nearest snapshot that was.
    pub is_kept: bool,
}

fn decode(record: &[u8]) -> (SnapshotId, Fate) {
    let id = |bytes: &[u8]| SnapshotId::from_bytes(bytes.try_into().expect("an id has 20 bytes"));
    (id(&record[..20]), Fate { id: id(&record[20..40]), is_kept: record[40] == 1 })
}

impl Store {
    /// The snapshot that a git revision or an id, whole or abbreviated, names.
    pub fn resolve(&self, revision: &str) -> Result<SnapshotId> {
        let (name, steps) = revision.split_at(revision.find(['~', '^']).unwrap_or(revision.len()));
        let is_id = (4..=40).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_hexdigit());
        let renamed = if is_id { self.renamed(&name.to_ascii_lowercase())? } else { None };
        let spec = renamed.map_or(revision.to_owned(), |id| format!("{id}{steps}"));
        self.with_repository(|git| match git.revparse_single(&spec).and_then(|object| object.peel_to_commit()) {
            Ok(commit) => Ok(SnapshotId(commit.id())),
            Err(error) if error.code() == ErrorCode::Ambiguous => Err(Error::AmbiguousRevision(revision.to_owned())),
            Err(_) => Err(Error::UnknownRevision(revision.to_owned())),
        })
    }

    /// The present id of a snapshot, which is `id` itself unless history was rewritten since.
    pub fn follow(&self, id: SnapshotId) -> Result<SnapshotId> {
        Ok(self.renamed(&id.to_string())?.unwrap_or(id))
    }

    /// Like [`Self::follow`], but gives the nearest snapshot kept in place of an error.
    pub fn follow_or_nearest(&self, id: SnapshotId) -> Result<SnapshotId> {
        match self.follow(id) {
            Err(Error::Thinned { nearest, .. }) => Ok(nearest),
            other => other,
        }
    }

    /// The present id for a lower-case id, whole or abbreviated, that a rewrite replaced; `None` for any other.
    pub fn renamed(&self, prefix: &str) -> Result<Option<SnapshotId>> {
        let path = self.own_file(MAP);
        let fates = match File::open(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            file => file.and_then(|file| search(file, prefix)).during("read", &path)?,
        };
        match fates[..] {
            [] => Ok(None),
            [Fate { id, is_kept: true }] => Ok(Some(id)),
            [Fate { id, .. }] => Err(Error::Thinned { revision: prefix.to_owned(), nearest: id }),
            _ => Err(Error::AmbiguousRevision(prefix.to_owned())),
        }
    }

    /// Writes the map as it will be once `now` is the tip. [`Self::settle_map`] puts it in force.
    pub(crate) fn prepare_map(&self, now: SnapshotId, fates: &HashMap<SnapshotId, Fate>) -> Result<()> {
        let earlier = durable::read_if_present(&self.own_file(MAP))?.unwrap_or_default();
        let carry_on = |(old, fate): (SnapshotId, Fate)| match fates.get(&fate.id) {
            Some(next) => (old, Fate { id: next.id, is_kept: fate.is_kept && next.is_kept }),
            None => (old, fate),
        };
        let earlier = earlier.get(HEADER..).unwrap_or_default().chunks_exact(RECORD).map(decode).map(carry_on);
        let mut records: Vec<_> = fates.iter().map(|(old, fate)| (*old, *fate)).chain(earlier).collect();
        records.sort_by_key(|(old, _)| *old);
        records.dedup_by_key(|(old, _)| *old);
        let mut bytes = now.as_bytes().to_vec();
        for (old, fate) in records.iter().filter(|(old, fate)| *old != fate.id) {
            bytes.extend([old.as_bytes(), fate.id.as_bytes(), &[u8::from(fate.is_kept)]].concat());
        }
        self.step("write the map of ids")?;
        durable::replace(&self.own_file(NEXT_MAP), &bytes)
    }

    /// Puts a prepared map in force if its rewrite reached the refs, and drops it if a crash came first.
    pub(crate) fn settle_map(&self, now: SnapshotId) -> Result<()> {
        let next = self.own_file(NEXT_MAP);
        match durable::read_if_present(&next)? {
            Some(map) if map.starts_with(now.as_bytes()) => {
                self.step("put the map of ids in force")?;
                belay_system::rename(&next, &self.own_file(MAP)).during("rename", &next)?;
            }
            Some(_) => durable::remove_if_present(&next)?,
            None => return Ok(()),
        }
        durable::flush(&self.own_file(""))
    }
}

/// The fates of up to two old ids that start with `prefix`, by binary search.
fn search(mut file: File, prefix: &str) -> io::Result<Vec<Fate>> {
    let count = file.metadata()?.len().saturating_sub(HEADER as u64) / RECORD as u64;
    let mut read = |at: u64| {
        let mut record = [0; RECORD];
        file.seek(io::SeekFrom::Start(HEADER as u64 + at * RECORD as u64))?;
        file.read_exact(&mut record)?;
        let (old, fate) = decode(&record);
        io::Result::Ok((old.to_string(), fate))
    };
    let (mut low, mut high) = (0, count);
    while low < high {
        let middle = low.midpoint(high);
        if read(middle)?.0.as_str() < prefix { low = middle + 1 } else { high = middle }
    }
    let candidates = (low..count.min(low + 2)).map(read).collect::<io::Result<Vec<_>>>()?;
    Ok(candidates.into_iter().filter(|(old, _)| old.starts_with(prefix)).map(|(_, fate)| fate).collect())
}
