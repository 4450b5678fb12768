//! The changes that may concern some lines, so that `why` and the hints need not read the others.

use std::ops::RangeInclusive;

use belay_history::{RepoPath, SnapshotId};
use rusqlite::named_params;

use super::{Index, search::MAY_MATCH, trigrams};
use crate::{Result, api::Moment, db::Queries};

/// A file's change in one snapshot. Ids rise with `seq`.
#[derive(Debug, Clone, Copy)]
pub struct IndexedChange {
    pub id: i64,
    pub seq: i64,
}

impl Index<'_> {
    /// Newest first.
    pub fn changes_to(&self, path: &RepoPath) -> Result<Vec<IndexedChange>> {
        let sql = "SELECT id, seq FROM changes WHERE path = (SELECT id FROM paths WHERE path = ?) ORDER BY seq DESC";
        self.db()?.all(sql, [path.as_bytes()], |row| Ok(IndexedChange { id: row.get(0)?, seq: row.get(1)? }))
    }

    /// The first snapshots after `since`, up to `until`, that changed a file. Oldest first.
    pub fn snapshots_that_changed(
        &self,
        path: &RepoPath,
        since: Moment,
        until: Moment,
        limit: usize,
    ) -> Result<Vec<SnapshotId>> {
        let after = self.place_by_order(since)?.map_or(0, |place| place.seq);
        let sql = "SELECT snapshots.id FROM changes JOIN snapshots USING (seq)
                   WHERE path = (SELECT id FROM paths WHERE path = ?) AND seq > ? AND time <= ? ORDER BY seq LIMIT ?";
        let ids = self.db()?.column(sql, (path.as_bytes(), after, until, limit))?;
        Ok(ids.into_iter().map(SnapshotId::from_bytes).collect())
    }

    /// Of these ids, in order, the changes whose added and removed lines may hold all of `texts`, which is not empty.
    pub fn changes_holding(&self, texts: &[&str], ids: RangeInclusive<i64>) -> Result<Vec<i64>> {
        let query = texts.iter().map(|text| trigrams::query(text)).collect::<Vec<_>>().join(" ");
        let params = named_params! { ":query": query, ":first": ids.start(), ":last": ids.end() };
        self.db()?.column(&format!("{MAY_MATCH} ORDER BY 1"), params)
    }

    /// The `seq` and the file of a change.
    pub fn change_numbered(&self, id: i64) -> Result<Option<(i64, RepoPath)>> {
        let sql = "SELECT seq, paths.path FROM changes JOIN paths ON paths.id = changes.path WHERE changes.id = ?";
        let found: Option<(i64, Vec<u8>)> = self.db()?.first(sql, [id], |row| row.try_into())?;
        Ok(found.and_then(|(seq, path)| Some((seq, RepoPath::new(path).ok()?))))
    }
}
