//! The table `guards`.

use super::{Database, Named, Queries};
use crate::{Result, api::GuardLevel};

impl Database {
    pub fn guard_of(&self, assistant: &str) -> Result<GuardLevel> {
        let level = self.lock().value("SELECT level FROM guards WHERE assistant = ?", [assistant])?;
        Ok(level.map_or(GuardLevel::Off, |Named(level)| level))
    }

    /// On the disk.
    pub fn set_guard(&self, assistant: &str, level: GuardLevel) -> Result<()> {
        self.durably(|db| db.run("INSERT OR REPLACE INTO guards VALUES (?, ?)", (assistant, Named(level)))).map(drop)
    }
}
