//! Puts the record right when a prompt is heard only after some of the work that answered it.

use super::{Database, Queries, Turn};
use crate::{Result, api::Moment};

impl Database {
    /// Gives its prompt to a turn that was opened without one, and to its session if the goal is still `no_goal`.
    pub fn set_turn_prompt(&self, turn: &Turn, no_goal: &str) -> Result<()> {
        self.transaction(|db| {
            db.run(
                "UPDATE turns SET prompt = ?, started = ?, revision = revision + 1 WHERE session = ? AND number = ?",
                (&turn.prompt, turn.started, turn.session, turn.number),
            )?;
            let sql = "UPDATE sessions SET goal = coalesce(?, goal) WHERE number = ? AND goal = ?";
            db.run(sql, (&turn.prompt, turn.session, no_goal)).map(drop)
        })
    }

    /// Gives to the next turn all that this one did after the snapshot of the time `saved`, and after the time `asked`.
    pub fn hand_work_on(&self, turn: &Turn, saved: Moment, asked: Moment) -> Result<()> {
        self.transaction(|db| {
            for (table, is_later, time) in [
                ("steps", "since >= ?", saved),
                ("claims", "time > ?", saved),
                ("trials", "time > ?", saved),
                ("commands", "time > ?", asked),
                ("hints", "time > ?", asked),
            ] {
                let sql = format!("UPDATE {table} SET turn = turn + 1 WHERE session = ? AND turn = ? AND {is_later}");
                db.run(&sql, (turn.session, turn.number, time))?;
            }
            Ok(())
        })
    }
}
