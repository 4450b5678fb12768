//! Follows the project's branches, and reads their commits newest first, in steps small enough to stop between.

use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

use belay_git::{GitError, LoggedCommit, ProjectLog};
use belay_history::{Hidden, RepoPath};
use rusqlite::Connection;

use super::{Commits, contents::Contents};
use crate::{
    Error, Result,
    api::Moment,
    config::MB,
    db::Queries,
    index::{WordPlace, words},
};

/// Years of most projects, and a few minutes' work for the largest.
const MOST_COMMITS: usize = 10_000;
/// One transaction's worth.
const STEP_COMMITS: usize = 100;
/// Most clients abandon a call after 60 s.
const GIT_LIMIT: Duration = Duration::from_secs(30);
/// The index takes at most one part in so many of what its history may take.
const PARTS_OF_CAP: u64 = 20;
/// Its empty tables take nearly half of this.
const LEAST_ROOM: u64 = 300_000;
/// Even a small commit takes this much of it, so more could never fit.
const LEAST_COMMIT_BYTES: u64 = 1000;

fn failed(error: GitError) -> Error {
    Error::caused_by(&error)
}

fn text_tables() -> impl Iterator<Item = &'static str> {
    WordPlace::ALL.map(WordPlace::table).into_iter().chain(["trigrams"])
}

/// Which paths stay out: secrets, and what is excluded or purged.
struct Rules {
    hidden: Hidden,
    purged: Vec<RepoPath>,
    digest: u32,
}

impl Rules {
    fn closes(&self, path: &RepoPath) -> bool {
        self.hidden.reason(path.as_bytes(), false).is_some() || self.purged.iter().any(|it| path.starts_with(it))
    }
}

impl Commits<'_> {
    fn rules(&self) -> Result<Rules> {
        let history = &self.indexes.settings.config().history;
        let purged = self.repo.store()?.purged_by_any_name(&history.include)?;
        let names: Vec<_> = purged.iter().map(RepoPath::as_bytes).collect();
        let digest = crc32fast::hash(format!("{:?} {names:?}", history.exclude).as_bytes());
        Ok(Rules { hidden: Hidden::new(&history.exclude), purged, digest })
    }

    /// Whether all that the index holds may be told under the present rules.
    pub fn may_be_told(&self) -> Result<bool> {
        Ok(self.exist() && self.db()?.value("SELECT rules FROM progress", [])? == Some(self.rules()?.digest))
    }

    /// In bytes.
    fn room(&self) -> u64 {
        let history = &self.indexes.settings.config().history;
        let even_share = history.max_total_mb.saturating_mul(MB) / self.all.repos.all().len().max(1) as u64;
        (history.max_history_mb.saturating_mul(MB).min(even_share) / PARTS_OF_CAP).max(LEAST_ROOM)
    }

    pub(super) fn most_listed(&self) -> usize {
        MOST_COMMITS.min((self.room() / LEAST_COMMIT_BYTES) as usize)
    }

    fn log(&self) -> Result<ProjectLog> {
        self.all.git.log(&self.repo.root, GIT_LIMIT, &self.all.stop).map_err(failed)
    }

    /// Reads commits from git, without the files that stay out. Each call gives the first few of those it is asked for.
    pub fn reader(&self) -> Result<impl Fn(&[String]) -> Result<Vec<LoggedCommit>> + use<>> {
        let (log, rules) = (self.log()?, self.rules()?);
        Ok(move |ids: &[String]| {
            let mut commits = log.read(ids).map_err(failed)?;
            if commits.is_empty() || commits.iter().zip(ids).any(|(commit, id)| commit.id != *id) {
                return Err(Error::new("git log did not give the commits that it was asked for"));
            }
            commits.iter_mut().for_each(|commit| commit.files.retain(|file| !rules.closes(&file.path)));
            Ok(commits)
        })
    }

    /// Takes in what became of the branches, and reads on until `deadline`: one step at least, unless another thread
    /// is reading all that time. Answers whether that was all. What is left is read in the background.
    pub fn read_until(&self, deadline: Instant) -> Result<bool> {
        let Some(_reader) = self.file.reader.try_lock_until(deadline) else {
            self.make_due();
            return Ok(false);
        };
        let tips = self.all.git.tips(&self.repo.root, GIT_LIMIT, &self.all.stop).map_err(failed)?;
        if tips.is_empty() {
            return self.file.delete().map(|()| true);
        } else if !self.may_be_told()? {
            self.file.delete()?;
            let digest = self.rules()?.digest;
            self.db()?.run("UPDATE progress SET rules = ?", [digest])?;
        }
        let mut has_stepped = false;
        loop {
            self.list(&tips)?;
            if self.shrink()? {
                continue;
            }
            let sql = "SELECT number, id FROM commits WHERE time IS NULL ORDER BY number DESC LIMIT ?";
            let unread: Vec<(i64, String)> = self.db()?.all(sql, [STEP_COMMITS], |row| row.try_into())?;
            if unread.is_empty() {
                return Ok(true);
            } else if std::mem::replace(&mut has_stepped, true) && Instant::now() >= deadline {
                self.make_due();
                return Ok(false);
            }
            self.read(unread)?;
        }
    }

    /// Lists the newest commits, and drops those that are no longer among them: amended, rebased, deleted or too old.
    fn list(&self, tips: &[String]) -> Result<()> {
        let (most, room) = (self.most_listed(), self.room());
        let joined = format!("{most} {}", tips.join(" "));
        self.db()?.run("UPDATE progress SET tips = NULL, room = NULL, kept = NULL WHERE room < ?", [room])?;
        let (listed, kept): (Option<String>, Option<usize>) =
            self.db()?.query_row("SELECT tips, kept FROM progress", [], |row| row.try_into())?;
        if listed.as_ref() == Some(&joined) {
            return Ok(());
        }
        let newest = self.log()?.newest(tips, kept.unwrap_or(most).min(most)).map_err(failed)?;
        let mut new: HashSet<&String> = newest.iter().collect();
        let mut db = self.db()?;
        let db = db.transaction()?;
        let known: Vec<(i64, String)> = db.all("SELECT number, id FROM commits", [], |row| row.try_into())?;
        for (number, id) in &known {
            if !new.remove(id) {
                forget(&db, *number)?;
            }
        }
        for id in newest.iter().rev().filter(|id| new.contains(id)) {
            db.run("INSERT INTO commits (id) VALUES (?)", [id])?;
        }
        db.run("UPDATE progress SET tips = ?", [joined])?;
        Ok(db.commit()?)
    }

    /// If the index has outgrown its room, has the next listing keep fewer commits, and answers true.
    fn shrink(&self) -> Result<bool> {
        let (room, read) = (self.room(), self.count()?);
        let db = self.db()?;
        let bytes = || -> Result<u64> {
            let sql = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
            Ok(db.value(sql, [])?.unwrap_or(0))
        };
        if bytes()? > room {
            for table in text_tables() {
                db.execute_batch(&format!("INSERT INTO {table} ({table}) VALUES ('optimize')"))?;
            }
            db.execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")?;
        } else {
            return Ok(false);
        }
        // A tenth is left free, or every new commit would bring on another vacuum.
        let (bytes, wanted) = (bytes()?, room / 10 * 9);
        if bytes <= wanted || read == 0 {
            return Ok(false);
        }
        db.run("UPDATE progress SET tips = NULL, room = ?, kept = ?", (room, read * wanted / bytes))?;
        Ok(true)
    }

    fn read(&self, unread: Vec<(i64, String)>) -> Result<()> {
        let (numbers, ids): (Vec<_>, Vec<_>) = unread.into_iter().unzip();
        let watched_since = self.indexes.of(&self.repo).place(1).map_or(Moment(i64::MAX), |first| first.time);
        let contents = self.reader()?(&ids)?.into_iter().map(|commit| Contents::of(commit, watched_since));
        let mut read: Vec<_> = numbers.into_iter().zip(contents).collect();
        read.reverse();
        let mut db = self.db()?;
        let db = db.transaction()?;
        for (number, Contents { id, time, author, message, paths, marks, .. }) in &read {
            db.run("UPDATE commits SET time = ?, author = ?, message = ? WHERE id = ?", (time, author, message, id))?;
            for path in paths {
                db.run("INSERT OR IGNORE INTO paths VALUES (?, ?)", (number, path.as_bytes()))?;
            }
            for mark in marks {
                db.run(
                    "INSERT OR IGNORE INTO lines VALUES (?, ?, ?, ?)",
                    (number, &mark.path, mark.is_added, mark.hash),
                )?;
            }
        }
        words::store(&db, &read.iter().map(|(number, contents)| (*number, &contents.words)).collect::<Vec<_>>())?;
        for (number, contents) in &read {
            db.run("INSERT INTO trigrams (rowid, tokens) VALUES (?, ?)", (number, &contents.trigrams))?;
        }
        Ok(db.commit()?)
    }
}

fn forget(db: &Connection, number: i64) -> Result<()> {
    for table in text_tables() {
        db.run(&format!("DELETE FROM {table} WHERE rowid = ?"), [number])?;
    }
    db.run("DELETE FROM recall_sizes WHERE number = ?", [number])?;
    db.run("DELETE FROM commits WHERE number = ?", [number]).map(drop)
}
