use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use crate::config::{Config, HistoryConfig, MemoryConfig, ProjectsConfig, ServerConfig, SettingProblem};

#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct GetSettings {}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct Settings {
    pub file: String,
    /// The settings in force.
    pub config: Config,
    pub defaults: Config,
    /// What is wrong with the file, with its line.
    pub problem: Option<String>,
    /// What the file asks for that waits for a click.
    pub waiting: Vec<String>,
}

/// Writes the keys that differ from those in force into config.toml, and keeps the rest of the file as it is.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct SaveSettings {
    pub config: Config,
}

/// Says what [`SaveSettings`] would refuse.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct CheckSettings {
    pub config: Config,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct SettingsCheck {
    pub problems: Vec<SettingProblem>,
}
