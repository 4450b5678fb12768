//! The tables `trials` and `trial_statements`.

use belay_history::RepoPath;

use super::{Actor, Database, Queries};
use crate::{Result, api::Moment};

/// Of all repositories together. That is over a year of an assistant's edits.
const MOST_TRIALS: i64 = 50_000;
/// A statement that more trials share is a habit, and the newest of them speak for the rest.
const MOST_PER_STATEMENT: u32 = 8;

/// What one turn did to one file between two checks.
#[derive(Debug, Clone)]
pub struct Trial {
    pub id: i64,
    pub repo: i64,
    pub actor: Actor,
    /// That of its last snapshot.
    pub time: Moment,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TrialStatement {
    /// Stands for the statement, its file and the definition that holds it.
    pub print: i64,
    /// Stands for that definition.
    pub place: i64,
    pub is_added: bool,
    /// An import, or a line that prints.
    pub is_incidental: bool,
    /// It only took back what an earlier trial did.
    pub undoes: bool,
}

fn from_row(row: &rusqlite::Row) -> rusqlite::Result<Trial> {
    let (id, repo, session, turn, time) = row.try_into()?;
    Ok(Trial { id, repo, actor: Actor { session, turn }, time })
}

impl Database {
    /// The actor's trial in this file that no check has followed.
    pub fn open_trial(&self, actor: Actor, path: &RepoPath) -> Result<Option<Trial>> {
        let sql = "SELECT id, repo, session, turn, time FROM trials WHERE session = ?1 AND turn IS ?2 AND path = ?3
                   AND time > coalesce((SELECT max(time, snapshot_time) FROM commands
                                        WHERE session = ?1 AND kind != 'none' ORDER BY id DESC LIMIT 1), 0)
                   ORDER BY id DESC LIMIT 1";
        self.lock().first(sql, (actor.session, actor.turn, path.as_bytes()), from_row)
    }

    /// Adds statements to the trial `open`, or to a new one, and gives its id. Opposite ones cancel each other.
    pub fn extend_trial(
        &self,
        open: Option<i64>,
        (repo, actor, path): (i64, Actor, &RepoPath),
        time: Moment,
        statements: &[TrialStatement],
    ) -> Result<i64> {
        self.transaction(|db| {
            db.run(
                "INSERT INTO trials VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET time = max(time, excluded.time)",
                (open, repo, actor.session, actor.turn, path.as_bytes(), time),
            )?;
            let id = open.unwrap_or_else(|| db.last_insert_rowid());
            for TrialStatement { print, place, is_added, is_incidental, undoes } in statements {
                let cancel = "DELETE FROM trial_statements WHERE trial = ? AND print = ? AND added != ?";
                if db.run(cancel, (id, print, is_added))? == 0 {
                    let row = (id, print, place, is_added, is_incidental, undoes);
                    db.run("INSERT OR IGNORE INTO trial_statements VALUES (?, ?, ?, ?, ?, ?)", row)?;
                }
            }
            db.run("DELETE FROM trials WHERE id <= ?", [id - MOST_TRIALS]).map(|_| id)
        })
    }

    pub fn statements_of_trial(&self, trial: i64) -> Result<Vec<TrialStatement>> {
        let sql = "SELECT print, place, added, incidental, undoes FROM trial_statements WHERE trial = ?";
        self.lock().all(sql, [trial], |row| {
            let (print, place, is_added, is_incidental, undoes) = row.try_into()?;
            Ok(TrialStatement { print, place, is_added, is_incidental, undoes })
        })
    }

    /// Those that added this statement, or removed it, and did not do so to take something back. Newest first.
    pub fn trials_with(&self, print: i64, is_added: bool) -> Result<Vec<Trial>> {
        let sql = "SELECT id, repo, session, turn, time FROM trial_statements JOIN trials ON id = trial
                   WHERE print = ? AND added = ? AND NOT undoes ORDER BY trial DESC LIMIT ?";
        self.lock().all(sql, (print, is_added, MOST_PER_STATEMENT), from_row)
    }

    /// Whether an actor did more in a file than print, take something back, or put back what it had taken out.
    pub fn has_tried(&self, actor: Actor, path: &RepoPath) -> Result<bool> {
        // Beside `min`, SQLite takes the other columns from the same row: the first word on each statement.
        let sql = "SELECT 1 FROM (SELECT min(trial), undoes, incidental FROM trials JOIN trial_statements ON id = trial
                                  WHERE session = ? AND turn IS ? AND path = ? GROUP BY print)
                   WHERE NOT undoes AND NOT incidental";
        Ok(self.lock().value::<i64>(sql, (actor.session, actor.turn, path.as_bytes()))?.is_some())
    }

    /// The turns and files in which a session made a change, saw a check fail, and went back on the change itself.
    pub fn trials_given_up(&self, session: i64) -> Result<Vec<(i64, RepoPath)>> {
        let sql = "SELECT turn, path FROM trials AS first WHERE session = ?1 AND turn IS NOT NULL
                   AND (SELECT result FROM commands WHERE session = ?1 AND kind != 'none' AND time >= first.time
                        ORDER BY id LIMIT 1) = 'failed'
                   AND EXISTS (SELECT 1 FROM trials AS later
                        JOIN trial_statements AS made ON made.trial = first.id AND NOT made.undoes AND NOT made.incidental
                        JOIN trial_statements AS undone ON undone.trial = later.id AND undone.print = made.print
                        WHERE later.session = ?1 AND later.path = first.path AND later.id > first.id AND undone.undoes)";
        let rows: Vec<(i64, Vec<u8>)> = self.lock().all(sql, [session], |row| row.try_into())?;
        rows.into_iter().map(|(turn, path)| Ok((turn, RepoPath::new(path)?))).collect()
    }

    /// Among the `latest` sessions, an ended one that had no hooks and has not been read into trials. Oldest first.
    pub fn session_without_trials(&self, repo: i64, latest: u32) -> Result<Option<i64>> {
        let sql = "SELECT number FROM (SELECT * FROM sessions WHERE repo = ? ORDER BY number DESC LIMIT ?) AS latest
                   WHERE NOT has_trials AND ended IS NOT NULL AND imported IS NULL
                   AND NOT EXISTS (SELECT 1 FROM turns WHERE session = latest.number) ORDER BY number LIMIT 1";
        self.lock().value(sql, (repo, latest))
    }

    pub fn note_trials_read(&self, session: i64) -> Result<()> {
        self.lock().run("UPDATE sessions SET has_trials = 1 WHERE number = ?", [session]).map(drop)
    }
}
