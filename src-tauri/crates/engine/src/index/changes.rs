//! Reads what each snapshot changed, in steps small enough to stop between.

use std::{collections::VecDeque, time::Instant};

use belay_history::{Hidden, Kind, RepoPath, Snapshot, SnapshotId, Store};
use rusqlite::Connection;

use super::{
    Index, attempts,
    lines::{FileChange, changed_lines},
    trigrams,
};
use crate::{Result, api::Event, db::Queries, sessions::Authors};

/// Indexing a larger first snapshot would take minutes and hundreds of megabytes, for text that `search_files` finds.
pub const MOST_FIRST_FILES: u64 = 5000;
/// One transaction's worth: files, or bytes of changed lines.
const STEP_FILES: usize = 200;
const STEP_BYTES: usize = 1_000_000;

/// The files of a large snapshot that are still to be read.
#[derive(Default)]
pub struct Reader(Option<(SnapshotId, VecDeque<FileChange>)>);

pub struct ReadFile {
    pub change: FileChange,
    pub lines: Vec<(String, i64)>,
}

/// Some files of one snapshot, and how far reading has come with them.
struct Part {
    seq: i64,
    snapshot: Snapshot,
    files: Vec<ReadFile>,
    reached: (i64, usize),
}

impl Index<'_> {
    pub fn first_snapshot_is_indexed(&self) -> Result<bool> {
        Ok(self.repo.store()?.snapshot(self.place(1)?.id)?.files <= MOST_FIRST_FILES)
    }

    /// Answers how many snapshots are then still unread.
    pub fn read_until(&self, deadline: Instant) -> Result<i64> {
        let store = self.repo.store()?;
        loop {
            let behind =
                self.listed()?.value("SELECT (SELECT max(seq) FROM snapshots) - seq FROM progress", [])?.unwrap_or(0);
            let reader = (behind > 0 && Instant::now() < deadline).then(|| self.file.reader.try_lock_until(deadline));
            let Some(mut reader) = reader.flatten() else { return Ok(behind) };
            let mut unread = std::mem::take(&mut *reader);
            let parts = unread.next_step(self, &store, &self.indexes.settings.hidden())?;
            let mut db = self.db()?;
            let db = db.transaction()?;
            let (mut verdicts_changed, mut texts, mut authors) = (false, Vec::new(), self.indexes.sessions.authors());
            for part in &parts {
                verdicts_changed |= write(&db, part, &mut authors, &mut texts)?;
            }
            // Last and together: any update in between would make FTS5 write what it has gathered as a segment of its own.
            for text in texts {
                db.run("INSERT INTO trigrams (rowid, tokens) VALUES (?, ?)", text)?;
            }
            db.commit()?;
            // Only now: after a failure, reading must go on from what the database says.
            *reader = unread;
            if verdicts_changed {
                self.indexes.events.emit(Event::Timeline { repo: self.repo.name.clone() });
            }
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
                _ => files_changed(store, previous, &snapshot)?.into_iter().skip(skip).collect(),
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
                let lines = if closed { Vec::new() } else { changed_lines(store, &change)? };
                files_read += 1;
                bytes_read += lines.iter().map(|(line, _)| line.len()).sum::<usize>();
                files.push(ReadFile { change, lines });
            }
            let reached = if unread.is_empty() { (seq, 0) } else { (seq - 1, skip + files.len()) };
            parts.push(Part { seq, snapshot, files, reached });
            if !unread.is_empty() {
                self.0 = Some((id, unread));
                break;
            }
            (previous, skip) = (Some(id), 0);
        }
        Ok(parts)
    }
}

fn files_changed(store: &Store, previous: Option<SnapshotId>, snapshot: &Snapshot) -> Result<Vec<FileChange>> {
    if previous.is_none() && snapshot.files > MOST_FIRST_FILES {
        return Ok(Vec::new());
    }
    let mut files = Vec::new();
    for change in store.changes(previous, snapshot.id)? {
        let mut old = change.old;
        if let Some(path) = change.old_path {
            files.push(FileChange { path, old: old.take(), new: None });
        }
        files.push(FileChange { path: change.path, old, new: change.new });
    }
    Ok(files)
}

/// Leaves the rows of the text index in `texts`. Answers whether a verdict on a session changed.
fn write(db: &Connection, part: &Part, authors: &mut Authors<'_>, texts: &mut Vec<(i64, String)>) -> Result<bool> {
    let mut files = Vec::new();
    for file in &part.files {
        let path = path_id(db, &file.change.path)?;
        db.run("INSERT INTO changes (seq, path) VALUES (?, ?)", (part.seq, path))?;
        if !file.lines.is_empty() {
            let tokens = trigrams::of_lines(file.lines.iter().map(|(line, _)| line.as_str()));
            texts.push((db.last_insert_rowid(), tokens));
        }
        // A file that only began or ceased to be recorded was not edited.
        if !part.snapshot.left_out.iter().chain(&part.snapshot.taken_in).any(|rule| file.change.path.starts_with(rule))
        {
            files.push((path, file));
        }
    }
    db.run("UPDATE progress SET seq = ?, files = ?", part.reached)?;
    // What git moves in and out of the folder is nobody's attempt, and takes none back.
    let by_git =
        matches!(part.snapshot.kind, Kind::First | Kind::Imported | Kind::BranchSwitch | Kind::Stash | Kind::Pull);
    if by_git || files.is_empty() {
        Ok(false)
    } else {
        attempts::observe(db, part.seq, &part.snapshot, authors, &files)
    }
}

fn path_id(db: &Connection, path: &RepoPath) -> Result<i64> {
    if let Some(id) = db.value("SELECT id FROM paths WHERE path = ?", [path.as_bytes()])? {
        return Ok(id);
    }
    db.run("INSERT INTO paths (path) VALUES (?)", [path.as_bytes()])?;
    Ok(db.last_insert_rowid())
}
