//! Finds commits by their words, their text, their paths and their lines.

use std::collections::{BTreeMap, BTreeSet};

use belay_history::RepoPath;
use rusqlite::{Row, named_params};

use super::Commits;
use crate::{
    Result,
    api::Moment,
    db::Queries,
    index::{UNDER_PATH, WordMatch, WordPlace, trigrams, words},
};

const SELECT: &str = "SELECT number, id, time, author, message FROM commits";

pub struct Commit {
    /// In this index only.
    pub number: i64,
    pub id: String,
    pub time: Moment,
    pub author: String,
    /// Masked.
    pub message: String,
}

impl Commit {
    fn from_row(row: &Row) -> rusqlite::Result<Self> {
        let (number, id, time, author, message) = row.try_into()?;
        Ok(Self { number, id, time, author, message })
    }

    pub fn short_id(&self) -> &str {
        self.id.get(..10).unwrap_or(&self.id)
    }

    pub fn subject(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }
}

/// A line that a commit or a session added to a file, or removed from it.
pub struct LineMark {
    pub path: Vec<u8>,
    pub is_added: bool,
    pub hash: u32,
}

impl LineMark {
    pub(in crate::index) fn from_row(row: &Row) -> rusqlite::Result<Self> {
        let (path, is_added, hash) = row.try_into()?;
        Ok(Self { path, is_added, hash })
    }
}

impl Commits<'_> {
    /// Of those that have been read.
    pub fn count(&self) -> Result<u64> {
        Ok(self.db()?.value("SELECT count(time) FROM commits", [])?.unwrap_or(0))
    }

    /// Whether the project has, or may have, older commits than the index keeps.
    pub fn is_full(&self) -> Result<bool> {
        let sql = "SELECT kept IS NOT NULL OR (SELECT count(*) FROM commits) >= ? FROM progress";
        let most = self.most_listed();
        Ok(self.db()?.value(sql, [most])?.unwrap_or(false))
    }

    pub fn numbered(&self, number: i64) -> Result<Option<Commit>> {
        self.db()?.first(&format!("{SELECT} WHERE number = ? AND time NOT NULL"), [number], Commit::from_row)
    }

    /// The commit whose id starts with these hexadecimal digits, in lower case.
    pub fn with_id(&self, start: &str) -> Result<Option<Commit>> {
        let sql = format!("{SELECT} WHERE id >= ?1 AND id < ?1 || 'g' AND time NOT NULL");
        self.db()?.first(&sql, [start], Commit::from_row)
    }

    pub fn paths_of(&self, number: i64) -> Result<Vec<RepoPath>> {
        let paths: Vec<Vec<u8>> = self.db()?.column("SELECT path FROM paths WHERE number = ?", [number])?;
        Ok(paths.into_iter().filter_map(|path| RepoPath::new(path).ok()).collect())
    }

    pub fn word_counts(&self, number: i64) -> Result<[u32; WordPlace::ALL.len()]> {
        words::counts(&*self.db()?, number)
    }

    pub fn having_any(&self, terms: &[&str], place: WordPlace) -> Result<Vec<WordMatch>> {
        words::with_any(&*self.db()?, terms, place, i64::MAX)
    }

    /// The numbers of those that changed this file, or any in this folder, newest first.
    pub fn that_changed(&self, path: &RepoPath) -> Result<Vec<i64>> {
        let sql = format!(
            "SELECT number FROM commits WHERE number IN (SELECT number FROM paths WHERE {UNDER_PATH})
             ORDER BY time DESC, number DESC"
        );
        self.db()?.column(&sql, named_params! { ":path": path.as_bytes() })
    }

    /// The ids of those from `since` on whose message, paths or changed lines may hold `text`, newest first.
    pub fn candidates(&self, text: &str, under: Option<&RepoPath>, since: Moment) -> Result<Vec<String>> {
        let longest = text.lines().max_by_key(|line| line.trim().len()).unwrap_or_default();
        let sql = format!(
            "SELECT id FROM commits WHERE number IN (SELECT rowid FROM trigrams WHERE trigrams MATCH :query)
             AND time >= :since AND (:path IS NULL OR number IN (SELECT number FROM paths WHERE {UNDER_PATH}))
             ORDER BY time DESC, number DESC"
        );
        let (query, path, since) = (trigrams::query(longest), under.map(RepoPath::as_bytes), since.whole_second());
        self.db()?.column(&sql, named_params! { ":query": query, ":path": path, ":since": since })
    }

    /// An even sample of a commit's lines. One from before Belay watched has none.
    pub fn lines_of(&self, commit: &Commit, most: usize) -> Result<Vec<LineMark>> {
        let sql = "SELECT path, is_added, hash FROM lines WHERE number = ? ORDER BY hash LIMIT ?";
        self.db()?.all(sql, (commit.number, most), LineMark::from_row)
    }

    pub fn has_any_since(&self, time: Moment) -> Result<bool> {
        Ok(self.db()?.value::<i64>("SELECT 1 FROM commits WHERE time >= ? LIMIT 1", [time.whole_second()])?.is_some())
    }

    /// The commits that hold work which began at `since` and changed these lines, oldest first.
    ///
    /// Each line goes to the first commit that has it. A line such as `return None` may be in any commit, so one counts
    /// only if, in some file, it has half of the work's lines, or if most of its own lines there are the work's.
    /// A later one that has all of the work, as a squash or a cherry-pick does, counts too.
    pub fn holding(&self, lines: &[LineMark], since: Moment) -> Result<Vec<Commit>> {
        let mut by_file = BTreeMap::<&[u8], Vec<&LineMark>>::new();
        lines.iter().for_each(|line| by_file.entry(&line.path).or_default().push(line));
        let mut numbers = Vec::new();
        for (path, mut lines) in by_file {
            // Whoever changes a line in another way removes the same one, so only added lines tell, if there are any.
            let is_added = lines.iter().any(|line| line.is_added);
            lines.retain(|line| line.is_added == is_added);
            let (db, mut shared) = (self.db()?, BTreeMap::<i64, usize>::new());
            for line in &lines {
                let sql = "SELECT number FROM lines INDEXED BY lines_by_hash CROSS JOIN commits USING (number)
                           WHERE hash = ? AND path = ? AND is_added = ? AND time >= ? ORDER BY time, number LIMIT 1";
                if let Some(number) = db.value(sql, (line.hash, path, is_added, since.whole_second()))? {
                    *shared.entry(number).or_default() += 1;
                }
            }
            for (number, shared) in shared {
                let sql = "SELECT count(*) FROM lines WHERE number = ? AND path = ? AND is_added = ?";
                let own: usize = db.value(sql, (number, path, is_added))?.unwrap_or(0);
                if (shared * 2 >= lines.len() || (shared > 1 && shared * 2 > own)) && !numbers.contains(&number) {
                    numbers.push(number);
                }
            }
        }
        if !numbers.is_empty() && lines.len() > 1 {
            numbers.extend(self.having_all(lines, since)?);
        }
        let found = BTreeSet::from_iter(numbers).into_iter().filter_map(|number| self.numbered(number).transpose());
        let mut commits = found.collect::<Result<Vec<_>>>()?;
        commits.sort_by_key(|commit| (commit.time, commit.number));
        Ok(commits)
    }

    fn having_all(&self, lines: &[LineMark], since: Moment) -> Result<BTreeSet<i64>> {
        let sql = "SELECT number FROM lines INDEXED BY lines_by_hash CROSS JOIN commits USING (number)
                   WHERE hash = ? AND path = ? AND is_added = ? AND time >= ?";
        let (db, mut all) = (self.db()?, None::<BTreeSet<i64>>);
        for LineMark { path, is_added, hash } in lines {
            let numbers = BTreeSet::from_iter(db.column(sql, (hash, path, is_added, since.whole_second()))?);
            let left = all.get_or_insert_with(|| numbers.clone());
            left.retain(|number| numbers.contains(number));
            if left.is_empty() {
                break;
            }
        }
        Ok(all.unwrap_or_default())
    }
}
