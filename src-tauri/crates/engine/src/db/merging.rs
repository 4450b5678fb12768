//! Taking a repository's memory over from the database of a backup.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use rusqlite::Connection;
use tempfile::TempDir;

use super::{Database, KnownRepo, Queries, SCRATCH, connect, recovery::damage, repos::known_repos_in};
use crate::{Error, Result, api::Moment, config::Config, home::private_file};

const OF_NEW_SESSIONS: &str = "session IN temp.new_sessions";
/// The tables of a repository's memory, each after those that it refers to, and which of its rows are taken.
const MEMORY: [(&str, &str); 13] = [
    ("sessions", "number IN temp.new_sessions"),
    ("remarks", OF_NEW_SESSIONS),
    ("edits", OF_NEW_SESSIONS),
    ("turns", OF_NEW_SESSIONS),
    ("steps", OF_NEW_SESSIONS),
    ("claims", OF_NEW_SESSIONS),
    ("hints", OF_NEW_SESSIONS),
    ("imported_commands", OF_NEW_SESSIONS),
    ("imported_edits", OF_NEW_SESSIONS),
    ("trials", OF_NEW_SESSIONS),
    ("trial_statements", "trial IN (SELECT id FROM other.trials WHERE session IN temp.new_sessions)"),
    ("commands", "id IN temp.new_commands"),
    ("failures", "command IN temp.new_commands"),
];

/// A backup's database in the present format, in a temporary folder. The backup itself is only read.
pub struct OtherDatabase {
    pub repos: Vec<KnownRepo>,
    /// The `exclude` patterns that were in force.
    pub exclude: Vec<String>,
    path: PathBuf,
    _folder: TempDir,
}

impl OtherDatabase {
    pub fn read(file: &Path, scratch: &Path) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix(SCRATCH).tempdir_in(scratch);
        let folder = folder.map_err(Error::file("write in", scratch))?;
        let path = folder.path().join("belay.db");
        let copy = || io::copy(&mut fs::File::open(file)?, &mut private_file().write(true).create(true).open(&path)?);
        copy().map_err(Error::file("read", file))?;
        let named_rightly = |error: Error| Error {
            message: error.message.replace(&path.display().to_string(), &file.display().to_string()),
            ..error
        };
        if let Some(damage) = damage(&path).map_err(named_rightly)? {
            return Err(Error::new(format!("{} is damaged: {damage}", file.display()))
                .next("The histories beside it do not need it: stock git reads them."));
        }
        let db = connect(&path)?;
        let settings = db.value::<String>("SELECT in_force FROM settings", [])?;
        let config: Config = settings.map(|json| serde_json::from_str(&json)).transpose()?.unwrap_or_default();
        Ok(Self { repos: known_repos_in(&db)?, exclude: config.history.exclude, path, _folder: folder })
    }
}

impl Database {
    /// Gives the repository `to` those sessions and commands of `from` in `other` that this database lacks, all or
    /// none. Answers how many sessions that was. On the disk.
    pub fn take_memory(&self, other: &OtherDatabase, from: i64, to: i64) -> Result<usize> {
        let mut db = self.lock();
        db.execute("ATTACH ? AS other", [other.path.to_string_lossy()])?;
        let taken = take_memory(&mut db, from, to);
        db.execute_batch("DETACH other")?;
        drop(db);
        self.flush().and(taken)
    }

    /// Hands the sessions that began before a time to another repository. On the disk.
    pub fn pass_sessions_on(&self, from: i64, to: i64, before: Moment) -> Result<()> {
        self.durably(|db| {
            db.run("UPDATE sessions SET repo = ? WHERE repo = ? AND started < ?", (to, from, before))?;
            for table in ["turns", "steps", "claims", "hints", "trials", "commands"] {
                let passed = "SELECT number FROM sessions WHERE repo = ?1";
                db.run(&format!("UPDATE {table} SET repo = ?1 WHERE repo = ?2 AND session IN ({passed})"), (to, from))?;
            }
            Ok(())
        })
    }
}

fn take_memory(db: &mut Connection, from: i64, to: i64) -> Result<usize> {
    let db = db.transaction()?;
    db.execute_batch(&format!(
        "CREATE TEMP TABLE new_sessions AS SELECT number FROM other.sessions theirs WHERE repo = {from}
           AND id NOT IN (SELECT id FROM main.sessions)
           AND NOT EXISTS (SELECT 1 FROM main.sessions WHERE client = theirs.client AND imported = theirs.imported);
         CREATE TEMP TABLE new_commands AS SELECT id FROM other.commands WHERE {OF_NEW_SESSIONS}
           OR (repo = {from} AND session IS NULL
               AND (time, command) NOT IN (SELECT time, command FROM main.commands WHERE session IS NULL))"
    ))?;
    // Rows are numbered on from the highest number ever given out here, and keep their order.
    let highest = |table: &str| -> Result<i64> {
        let sql = format!(
            "SELECT max(n) FROM (SELECT max(rowid) n FROM main.{table}
             UNION SELECT seq FROM main.sqlite_sequence WHERE name = '{table}')"
        );
        Ok(db.value(&sql, [])?.unwrap_or(0))
    };
    let (sessions, trials, commands) = (highest("sessions")?, highest("trials")?, highest("commands")?);
    let revision: i64 = db.value("SELECT max(revision) FROM main.sessions WHERE repo = ?", [to])?.unwrap_or(0);
    for (table, wanted) in MEMORY {
        let value = |column: &String| {
            Ok(match (table, column.as_str()) {
                (_, "repo") => to.to_string(),
                ("sessions", "number") | (_, "session") => format!("{column} + {sessions}"),
                ("sessions", "revision") => format!("revision + {revision}"),
                ("sessions", _) => column.clone(),
                ("trial_statements", "trial") => format!("trial + {trials}"),
                ("failures", "command") => format!("command + {commands}"),
                (_, "id") => format!("id + {}", highest(table)?),
                _ => column.clone(),
            })
        };
        let columns: Vec<String> = db.column("SELECT name FROM pragma_table_info(?, 'main')", [table])?;
        let values = columns.iter().map(value).collect::<Result<Vec<_>>>()?.join(", ");
        db.execute_batch(&format!("INSERT INTO main.{table} SELECT {values} FROM other.{table} WHERE {wanted}"))?;
    }
    let taken = db.value("SELECT count(*) FROM temp.new_sessions", [])?.unwrap_or(0);
    db.execute_batch("DROP TABLE temp.new_sessions; DROP TABLE temp.new_commands")?;
    db.commit()?;
    Ok(taken)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_table_that_belongs_to_a_session_is_taken_over() {
        let folder = tempfile::tempdir().unwrap();
        let db = connect(&folder.path().join("belay.db")).unwrap();
        let sql = "SELECT DISTINCT tables.name FROM sqlite_schema tables, pragma_foreign_key_list(tables.name) keys
                   WHERE keys.\"table\" != 'repos'";
        let mut owned: Vec<String> = db.column(sql, []).unwrap();
        let mut taken = MEMORY.map(|(table, _)| table)[1..].to_vec();
        owned.sort();
        taken.sort_unstable();
        assert_eq!(owned, taken);
    }
}
