//! The table `repos`.

use rusqlite::{Connection, Row};

use super::{Database, Queries};
use crate::{Error, Result};

const COLUMNS: &str = "id, name, path, history, worktree_of, paused, archived";

#[derive(Clone, PartialEq, Eq)]
pub struct RepoRow {
    pub id: i64,
    pub name: String,
    pub path: String,
    /// The name of its folder among the histories.
    pub history: String,
    pub worktree_of: Option<i64>,
    pub paused: bool,
    pub archived: bool,
}

impl RepoRow {
    fn from_row(row: &Row) -> rusqlite::Result<Self> {
        let (id, name, path, history) = (row.get(0)?, row.get(1)?, row.get(2)?, row.get(3)?);
        let (worktree_of, paused, archived) = (row.get(4)?, row.get(5)?, row.get(6)?);
        Ok(Self { id, name, path, history, worktree_of, paused, archived })
    }
}

/// A repository that is watched, or was.
pub struct KnownRepo {
    pub row: RepoRow,
    pub is_watched: bool,
}

/// Each comes before its worktrees.
pub(super) fn known_repos_in(db: &Connection) -> Result<Vec<KnownRepo>> {
    let sql = format!("SELECT {COLUMNS}, NOT removed FROM repos ORDER BY worktree_of IS NOT NULL, id");
    db.all(&sql, [], |row| Ok(KnownRepo { row: RepoRow::from_row(row)?, is_watched: row.get(7)? }))
}

/// Why a repository is no longer watched, with the number that the column `removed` holds for it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Removal {
    /// It is not found again, unless the person adds it.
    ByThePerson = 1,
    /// A worktree that went with its repository, and comes back with it.
    WithItsRepository = 2,
}

impl Database {
    /// In the order in which they were first added.
    pub fn watched_repos(&self) -> Result<Vec<RepoRow>> {
        self.lock().all(&format!("SELECT {COLUMNS} FROM repos WHERE NOT removed ORDER BY id"), [], RepoRow::from_row)
    }

    /// Each comes before its worktrees.
    pub fn known_repos(&self) -> Result<Vec<KnownRepo>> {
        known_repos_in(&self.lock())
    }

    pub fn known_repo(&self, id: i64) -> Result<KnownRepo> {
        let known = self.known_repos()?.into_iter().find(|known| known.row.id == id);
        known.ok_or_else(|| Error::new("the database no longer has that repository"))
    }

    /// Adds a repository from a backup, on the disk, and gives the id that it has here.
    pub fn add_known_repo(&self, KnownRepo { row, is_watched }: &KnownRepo) -> Result<i64> {
        let RepoRow { name, path, history, worktree_of, paused, archived, .. } = row;
        let removed = if *is_watched { 0 } else { Removal::ByThePerson as u8 };
        self.durably(|db| {
            let sql = format!("INSERT INTO repos ({COLUMNS}, removed) VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)");
            db.run(&sql, (name, path, history, worktree_of, paused, archived, removed))?;
            Ok(db.last_insert_rowid())
        })
    }

    /// A repository and then its worktrees, watched or not.
    pub fn repo_and_worktrees(&self, id: i64) -> Result<Vec<RepoRow>> {
        let sql = format!("SELECT {COLUMNS} FROM repos WHERE ?1 IN (id, worktree_of) ORDER BY id != ?1");
        self.lock().all(&sql, [id], RepoRow::from_row)
    }

    /// A path that was watched before keeps its id and its history.
    pub fn add_repo(&self, name: &str, path: &str, history: &str, worktree_of: Option<i64>) -> Result<RepoRow> {
        let sql = format!(
            "INSERT INTO repos (name, path, history, worktree_of) VALUES (?1, ?2, ?3, ?4)
             ON CONFLICT (path) DO UPDATE SET name = ?1, worktree_of = ?4, paused = 0, archived = 0, removed = 0
             RETURNING {COLUMNS}"
        );
        let row = self.transaction(|db| db.first(&sql, (name, path, history, worktree_of), RepoRow::from_row))?;
        row.ok_or_else(|| Error::new(format!("the database did not take {path}")))
    }

    /// On the disk.
    pub fn set_repo_paused(&self, id: i64, paused: bool) -> Result<()> {
        self.durably(|db| db.run("UPDATE repos SET paused = ? WHERE id = ?", (paused, id))).map(drop)
    }

    pub fn set_repo_archived(&self, id: i64, archived: bool) -> Result<()> {
        self.lock().run("UPDATE repos SET archived = ? WHERE id = ?", (archived, id)).map(drop)
    }

    /// On the disk. A worktree that the person removed stays so when its repository goes too.
    pub fn mark_repo_removed(&self, id: i64, why: Removal) -> Result<()> {
        let sql = "UPDATE repos SET removed = ? WHERE id = ? AND removed != ?";
        self.durably(|db| db.run(sql, (why as u8, id, Removal::ByThePerson as u8))).map(drop)
    }

    /// Whether the person removed this folder, and has not added it since.
    pub fn was_removed_by_the_person(&self, path: &str) -> Result<bool> {
        let sql = "SELECT removed = ? FROM repos WHERE path = ?";
        Ok(self.lock().value(sql, (Removal::ByThePerson as u8, path))?.unwrap_or(false))
    }

    /// The newest removed repository that had this name or this path.
    pub fn removed_repo(&self, name: &str, path: Option<&str>) -> Result<Option<i64>> {
        self.lock().value("SELECT max(id) FROM repos WHERE removed AND (name = ? OR path = ?)", (name, path))
    }

    /// Makes these the watched repositories, and no others.
    pub fn set_watched_repos(&self, rows: &[RepoRow]) -> Result<()> {
        self.transaction(|db| {
            db.execute_batch("PRAGMA defer_foreign_keys = ON")?;
            db.run("UPDATE repos SET removed = ? WHERE NOT removed", [Removal::ByThePerson as u8])?;
            let sql = format!("REPLACE INTO repos ({COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?)");
            for RepoRow { id, name, path, history, worktree_of, paused, archived } in rows {
                db.run(&sql, (id, name, path, history, worktree_of, paused, archived))?;
            }
            Ok(())
        })
    }

    /// Deletes a repository's sessions, commands and statistics, on the disk.
    pub fn delete_memory_of_repo(&self, id: i64) -> Result<()> {
        self.durably(|db| {
            let delete = |table| db.run(&format!("DELETE FROM {table} WHERE repo = ?"), [id]).map(drop);
            ["commands", "sessions", "served"].into_iter().try_for_each(delete)
        })
    }
}
