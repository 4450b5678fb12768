//! Reads what each snapshot changed, in steps small enough to stop between.

use std::{collections::VecDeque, sync::atomic::Ordering, time::Instant};

use belay_history::{Change, Hidden, RepoPath, Snapshot, SnapshotId, Store, Version};
use rusqlite::Connection;

use super::{Index, slow_renames::Rename, trigrams};
use crate::{Result, db::Queries, sessions::changed_lines};

/// Indexing a larger first snapshot would take minutes and hundreds of megabytes, for text that `search_files` finds.
pub const MOST_FIRST_FILES: u64 = 5000;
/// One transaction's worth: files, or bytes of changed lines.
const STEP_FILES: usize = 200;
const STEP_BYTES: usize = 1_000_000;

/// The files of a large snapshot that are still to be read.
#[derive(Default)]
pub struct Reader(Option<(SnapshotId, VecDeque<FileChange>)>);

/// One file's change. A rename is two: a deletion and an addition.
struct FileChange {
    path: RepoPath,
    /// One that this change completes.
    rename: Option<Rename>,
    old: Option<Version>,
    new: Option<Version>,
}

impl FileChange {
    /// The same for any change between the same two contents, either way round.
    fn digest(&self) -> i64 {
        let start = |version: Version| version.blob.as_bytes().first_chunk().map_or(0, |it| i64::from_le_bytes(*it));
        self.old.map_or(0, start) ^ self.new.map_or(0, start)
    }
}

struct FileRead {
    change: FileChange,
    text: Text,
}

/// What the text index is to have of a change.
enum Text {
    Nothing,
    Lines(Vec<(String, i64)>),
    /// The id of an earlier change, which has the same lines.
    SameAs(i64),
}

/// Some files of one snapshot, and how far reading has come with them.
struct Part {
    seq: i64,
    files: Vec<FileRead>,
    reached: (i64, usize),
}

impl Index<'_> {
    pub fn first_snapshot_is_indexed(&self) -> Result<bool> {
        Ok(self.repo.store()?.snapshot(self.place(1)?.id)?.files <= MOST_FIRST_FILES)
    }

    /// Reads what snapshots changed, and then what that means for sessions' attempts. Answers how many are left to do.
    pub fn read_until(&self, deadline: Instant) -> Result<i64> {
        let store = self.repo.store()?;
        loop {
            let sql = "SELECT (SELECT max(seq) FROM snapshots) - seq FROM progress";
            let behind = self.listed()?.value(sql, [])?.unwrap_or(0);
            if behind == 0 {
                return self.judge_until(deadline);
            }
            let reader = (Instant::now() < deadline).then(|| self.file.reader.try_lock_until(deadline));
            let Some(mut reader) = reader.flatten() else { return Ok(behind) };
            let mut unread = std::mem::take(&mut *reader);
            let parts = unread.next_step(self, &store, &self.indexes.settings.hidden())?;
            self.store_parts(&parts)?;
            // Only now: after a failure, reading must go on from what the database says.
            *reader = unread;
        }
    }

    fn store_parts(&self, parts: &[Part]) -> Result<()> {
        let mut db = self.db()?;
        let (db, mut texts) = (db.transaction()?, Vec::new());
        for part in parts {
            write(&db, part, &mut texts)?;
        }
        // Last and together: any update in between would make FTS5 write what it has gathered as a segment of its own.
        for text in texts {
            db.run("INSERT INTO trigrams (rowid, tokens) VALUES (?, ?)", text)?;
        }
        self.file.has_grown.store(true, Ordering::Relaxed);
        Ok(db.commit()?)
    }

    fn text_of(&self, store: &Store, change: &FileChange) -> Result<Text> {
        let known =
            self.db()?.first("SELECT change FROM pairs WHERE digest = ?", [change.digest()], |row| row.get(0))?;
        match known {
            Some(original) => Ok(Option::map_or(original, Text::Nothing, Text::SameAs)),
            None => changed_lines(store, change.old, change.new).map(Text::Lines),
        }
    }
}

impl Reader {
    fn next_step(&mut self, index: &Index<'_>, store: &Store, hidden: &Hidden) -> Result<Vec<Part>> {
        let db = index.db()?;
        let (done, mut skip): (i64, usize) =
            db.query_row("SELECT seq, files FROM progress", [], |row| row.try_into())?;
        let ids: Vec<[u8; 20]> =
            db.column("SELECT id FROM snapshots WHERE seq >= ? ORDER BY seq LIMIT ?", (done, STEP_FILES))?;
        drop(db);
        let mut ids = ids.into_iter().map(SnapshotId::from_bytes);
        let mut previous = if done > 0 { ids.next() } else { None };
        let (mut parts, mut files_read, mut bytes_read) = (Vec::new(), 0, 0);
        for (seq, id) in (done + 1..).zip(ids) {
            let snapshot = store.snapshot(id)?;
            let mut unread = match self.0.take() {
                Some((of, unread)) if of == id => unread,
                _ => files_changed(index, store, previous, (seq, &snapshot))?.into_iter().skip(skip).collect(),
            };
            // A snapshot that fits in one step is not split, so that lines moved between its files are seen as moved.
            if files_read > 0 && files_read + unread.len() > STEP_FILES {
                self.0 = Some((id, unread));
                break;
            }
            let mut files = Vec::new();
            while files_read < STEP_FILES && bytes_read < STEP_BYTES {
                let Some(change) = unread.pop_front() else { break };
                // A secret that `include` records stays out of the text index, which assistants search.
                let closed = hidden.reason(change.path.as_bytes(), false).is_some();
                let text = if closed { Text::Nothing } else { index.text_of(store, &change)? };
                files_read += 1;
                if let Text::Lines(lines) = &text {
                    bytes_read += lines.iter().map(|(line, _)| line.len()).sum::<usize>();
                }
                files.push(FileRead { change, text });
            }
            let reached = if unread.is_empty() { (seq, 0) } else { (seq - 1, skip + files.len()) };
            parts.push(Part { seq, files, reached });
            if !unread.is_empty() {
                self.0 = Some((id, unread));
                break;
            }
            (previous, skip) = (Some(id), 0);
        }
        Ok(parts)
    }
}

fn files_changed(
    index: &Index<'_>,
    store: &Store,
    previous: Option<SnapshotId>,
    (seq, snapshot): (i64, &Snapshot),
) -> Result<Vec<FileChange>> {
    if previous.is_none() && snapshot.files > MOST_FIRST_FILES {
        return Ok(Vec::new());
    }
    let changes = store.changes_with_edited_moves(previous, snapshot.id)?;
    let (mut slow, mut files) = (index.renames_ended_by(store, (seq, snapshot), &changes)?, Vec::new());
    for Change { path, old_path, mut old, new } in changes {
        let mut rename = slow.extract_if(.., |it| it.from == path || it.to == path).next();
        if let Some(from) = old_path {
            files.push(FileChange { path: from.clone(), rename: None, old: old.take(), new: None });
            rename = Some(Rename { from, to: path.clone(), seq });
        }
        files.push(FileChange { path, rename, old, new });
    }
    Ok(files)
}

/// Leaves the rows of the text index in `texts`.
fn write(db: &Connection, part: &Part, texts: &mut Vec<(i64, String)>) -> Result<()> {
    for file in &part.files {
        let path = path_id(db, &file.change.path)?;
        if let Some(Rename { from, to, seq }) = &file.change.rename {
            let rename = (path_id(db, to)?, seq, path_id(db, from)?);
            db.run("INSERT OR IGNORE INTO renames (path, seq, came_from) VALUES (?, ?, ?)", rename)?;
        }
        db.run("INSERT INTO changes (seq, path) VALUES (?, ?)", (part.seq, path))?;
        let id = db.last_insert_rowid();
        match &file.text {
            Text::Nothing => {}
            Text::SameAs(original) => _ = db.run("INSERT INTO repeats VALUES (?, ?)", (original, id))?,
            Text::Lines(lines) => {
                let id = (!lines.is_empty()).then_some(id);
                db.run("INSERT OR IGNORE INTO pairs VALUES (?, ?)", (file.change.digest(), id))?;
                texts.extend(id.map(|id| (id, trigrams::of_lines(lines.iter().map(|(line, _)| line.as_str())))));
            }
        }
    }
    db.run("UPDATE progress SET seq = ?, files = ?", part.reached).map(drop)
}

pub(super) fn path_id(db: &Connection, path: &RepoPath) -> Result<i64> {
    if let Some(id) = db.value("SELECT id FROM paths WHERE path = ?", [path.as_bytes()])? {
        return Ok(id);
    }
    db.run("INSERT INTO paths (path) VALUES (?)", [path.as_bytes()])?;
    Ok(db.last_insert_rowid())
}
