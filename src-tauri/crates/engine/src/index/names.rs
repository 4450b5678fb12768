//! The other names that a file has had.

use std::ops::Range;

use belay_history::RepoPath;
use rusqlite::named_params;

use super::{Index, UNDER_PATH};
use crate::{Result, db::Queries};

/// A name of a file, and the `seq`s of the snapshots in which it meant that file.
#[derive(Debug, Clone)]
pub struct Name {
    pub(super) id: i64,
    pub path: RepoPath,
    pub during: Range<i64>,
}

impl Index<'_> {
    /// What this file, or the files in this folder, were called before, as far as the index has read. A name ends just
    /// before the rename, and begins after another file last gave it up.
    pub fn earlier_names(&self, path: &RepoPath) -> Result<Vec<Name>> {
        let sql = format!(
            "WITH RECURSIVE names (path, since, until) AS (
                 SELECT id, 1, :never FROM paths WHERE {UNDER_PATH}
                 UNION
                 SELECT moved.came_from,
                        1 + coalesce((SELECT max(seq) FROM renames WHERE came_from = moved.came_from AND seq < moved.seq), 0),
                        moved.seq
                 FROM names JOIN renames AS moved
                   ON moved.path = names.path AND moved.seq >= names.since AND moved.seq < names.until
             )
             SELECT paths.id, paths.path, since, until FROM names JOIN paths ON paths.id = names.path
             WHERE NOT {UNDER_PATH} ORDER BY until DESC, paths.path"
        );
        let params = named_params! { ":path": path.as_bytes(), ":never": i64::MAX };
        let rows: Vec<(i64, Vec<u8>, i64, i64)> = self.db()?.all(&sql, params, |row| row.try_into())?;
        rows.into_iter()
            .map(|(id, path, since, until)| Ok(Name { id, path: RepoPath::new(path)?, during: since..until }))
            .collect()
    }

    /// What the file was called next.
    pub fn renamed_to(&self, name: &Name) -> Result<Option<RepoPath>> {
        let sql = "SELECT paths.path FROM renames JOIN paths ON id = renames.path WHERE came_from = ? AND seq = ?";
        Ok(self.db()?.value::<Vec<u8>>(sql, (name.id, name.during.end))?.map(RepoPath::new).transpose()?)
    }

    /// The files that changed last, each with the `seq` of that change.
    pub fn last_changes(&self, limit: usize) -> Result<Vec<(RepoPath, i64)>> {
        let sql = "SELECT paths.path, max(seq) AS last FROM changes JOIN paths ON paths.id = changes.path
                   GROUP BY changes.path ORDER BY last DESC LIMIT ?";
        let rows: Vec<(Vec<u8>, i64)> = self.db()?.all(sql, [limit], |row| row.try_into())?;
        rows.into_iter().map(|(path, seq)| Ok((RepoPath::new(path)?, seq))).collect()
    }

    /// The earlier names, and the names that are not UTF-8 and are shown as `path`.
    pub fn other_names(&self, path: &RepoPath) -> Result<Vec<Name>> {
        let mut names = self.earlier_names(path)?;
        if path.may_stand_for_others() {
            let rows: Vec<(i64, Vec<u8>)> = self.db()?.all("SELECT id, path FROM paths", [], |row| row.try_into())?;
            for (id, other) in rows {
                let other = Name { id, path: RepoPath::new(other)?, during: 1..i64::MAX };
                names.extend(other.path.is_shown_within(path).then_some(other));
            }
        }
        Ok(names)
    }
}
