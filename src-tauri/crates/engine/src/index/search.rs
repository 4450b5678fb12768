//! Which changes may concern a text, and which paths history has known.

use belay_history::RepoPath;
use rusqlite::named_params;

use super::{Index, UNDER_PATH, trigrams};
use crate::{Result, db::Queries};

/// A text such as `return` is in most changes. Past these the answer says that there is more.
pub const MOST_CANDIDATES: usize = 20_000;

/// The ids of the changes from `:first` to `:last` whose lines may match `:query`: those whose trigrams do, those that
/// repeat one of them, and all whose trigrams were dropped.
pub(super) const MAY_MATCH: &str = "
    SELECT rowid FROM trigrams WHERE trigrams MATCH :query AND rowid BETWEEN :first AND :last
    UNION SELECT change FROM trigrams CROSS JOIN repeats ON original = trigrams.rowid
          WHERE trigrams MATCH :query AND change BETWEEN :first AND :last
          AND trigrams.rowid BETWEEN coalesce((SELECT min(original) FROM repeats), :last) AND :last
    UNION SELECT id FROM changes WHERE id BETWEEN :first AND min(:last, (SELECT dropped FROM progress))
    UNION SELECT change FROM repeats
          WHERE original <= (SELECT dropped FROM progress) AND change BETWEEN :first AND :last";

impl Index<'_> {
    /// The `seq` of the last snapshot whose changes have been read.
    pub fn read_up_to(&self) -> Result<i64> {
        Ok(self.db()?.value("SELECT seq FROM progress", [])?.unwrap_or(0))
    }

    /// Each change up to `read_to` that may have added or removed `text`, by its `seq` and its path, newest first.
    /// A text of several lines can appear through a change to none of them, so every change to a file that ever had
    /// its longest line is a candidate.
    pub fn candidates(&self, text: &str, under: Option<&RepoPath>, read_to: i64) -> Result<Vec<(i64, Vec<u8>)>> {
        let longest = text.lines().max_by_key(|line| line.trim().len()).unwrap_or_default();
        let which = match text.lines().count() {
            1 => format!("changes.id IN ({MAY_MATCH})"),
            _ => format!("changes.path IN (SELECT path FROM changes WHERE id IN ({MAY_MATCH}))"),
        };
        let sql = format!(
            "SELECT seq, paths.path FROM changes CROSS JOIN paths ON paths.id = changes.path
             WHERE {which} AND seq <= :read_to AND (:path IS NULL OR {UNDER_PATH})
             ORDER BY changes.id DESC LIMIT {MOST_CANDIDATES}"
        );
        let (query, path) = (trigrams::query(longest), under.map(RepoPath::as_bytes));
        let params =
            named_params! { ":query": query, ":first": 0, ":last": i64::MAX, ":path": path, ":read_to": read_to };
        self.db()?.all(&sql, params, |row| row.try_into())
    }

    /// Every path that a change has touched, the newest first.
    pub fn paths(&self) -> Result<Vec<RepoPath>> {
        let paths: Vec<Vec<u8>> = self.db()?.column("SELECT path FROM paths ORDER BY id DESC", [])?;
        Ok(paths.into_iter().filter_map(|path| RepoPath::new(path).ok()).collect())
    }
}
