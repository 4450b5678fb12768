//! Where each repository's folder is and was: the tables `folders` and `moves`, and changes of `repos.path`.

use super::{Database, Queries};
use crate::{Result, api::Moment};

/// It outlasts a rename, and no copy has it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct FolderIdentity {
    /// In nanoseconds since 1970.
    pub born: i64,
    pub inode: i64,
}

/// A repository's name and path from now on.
pub struct NewPlace<'a> {
    pub id: i64,
    pub name: &'a str,
    pub path: &'a str,
}

impl Database {
    /// A folder is one repository's at most.
    pub fn set_folder_identity(&self, repo: i64, identity: FolderIdentity) -> Result<()> {
        let sql = "REPLACE INTO folders SELECT ?1, ?2, ?3
                   WHERE NOT EXISTS (SELECT 1 FROM folders WHERE repo = ?1 AND born = ?2 AND inode = ?3)";
        self.lock().run(sql, (repo, identity.born, identity.inode)).map(drop)
    }

    /// Each repository whose folder was made at this time, with that folder's inode.
    pub fn folders_born_at(&self, born: i64) -> Result<Vec<(i64, i64)>> {
        self.lock().all("SELECT repo, inode FROM folders WHERE born = ?", [born], |row| row.try_into())
    }

    /// On the disk. `displaced` is the repository that had the path. If that one is watched, the two become one
    /// family, in which `moved` takes its place.
    pub fn move_repo(&self, moved: NewPlace<'_>, displaced: Option<NewPlace<'_>>) -> Result<()> {
        self.durably(|db| {
            let set = |place: &NewPlace<'_>, archived: bool| {
                db.run("DELETE FROM moves WHERE repo = ?", [place.id])?;
                let sql = "UPDATE repos SET name = ?, path = ?, archived = ? WHERE id = ?";
                db.run(sql, (place.name, place.path, archived, place.id)).map(drop)
            };
            if let Some(displaced) = displaced {
                set(&displaced, true)?;
                db.run("DELETE FROM folders WHERE repo = ?", [displaced.id])?;
                let sql = "SELECT coalesce(worktree_of, ?) FROM repos WHERE id = ? AND NOT removed";
                if let Some(family) = db.value::<i64>(sql, (moved.id, displaced.id))? {
                    let sql =
                        "UPDATE repos SET worktree_of = nullif(?1, id) WHERE id IN (?2, ?3) OR worktree_of IN (?2, ?3)";
                    db.run(sql, (family, moved.id, displaced.id))?;
                }
            }
            set(&moved, false)
        })
    }

    pub fn note_move(&self, repo: i64, earlier_path: &str, time: Moment) -> Result<()> {
        self.lock().run("REPLACE INTO moves VALUES (?, ?, ?)", (repo, earlier_path, time)).map(drop)
    }

    /// Each repository that was followed after this time, with the path that it had and when.
    pub fn moves_after(&self, time: Moment) -> Result<Vec<(i64, String, Moment)>> {
        self.lock().all("SELECT repo, earlier_path, time FROM moves WHERE time > ?", [time], |row| row.try_into())
    }
}
