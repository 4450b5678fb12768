use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Moment;

/// Brings the second copy of the histories and the database in a folder up to date, and answers when it is done.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct Backup {
    /// Absolute, or from `~`.
    pub folder: PathBuf,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct BackedUp {
    /// This home's own folder inside the one that was named.
    pub copy: String,
    pub histories: u64,
    /// How many of those had something new.
    pub updated: u64,
    /// Whether it shares a file system with the home, and would be lost with it.
    pub is_beside_home: bool,
    pub notes: Vec<String>,
}

/// Takes in the histories and the memory of every copy in a folder. What is here already stays.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct ImportBackup {
    /// Absolute, or from `~`.
    pub folder: PathBuf,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct BackupStatus {
    pub folder: String,
    /// The copy has all that was recorded by this time.
    pub last: Option<Moment>,
    /// Whether the folder is `backup_to`.
    pub is_hourly: bool,
    pub is_overdue: bool,
    /// Why the last hourly backup was not made.
    pub problem: Option<String>,
    pub notes: Vec<String>,
}
