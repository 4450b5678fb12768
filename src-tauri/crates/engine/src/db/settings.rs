//! The table `settings`: the last config.toml that could be read, and what of it is in force.

use super::{Database, Queries};
use crate::{Result, config::Config};

impl Database {
    /// What was wanted, and what was in force.
    pub fn stored_settings(&self) -> Result<Option<(Config, Config)>> {
        let row: Option<(String, String)> =
            self.lock().first("SELECT wanted, in_force FROM settings", [], |row| row.try_into())?;
        row.map(|(wanted, in_force)| Ok((serde_json::from_str(&wanted)?, serde_json::from_str(&in_force)?))).transpose()
    }

    pub fn store_settings(&self, wanted: &Config, in_force: &Config) -> Result<()> {
        let row = (serde_json::to_string(wanted)?, serde_json::to_string(in_force)?);
        self.lock().run("REPLACE INTO settings VALUES (1, ?, ?)", row).map(drop)
    }
}
