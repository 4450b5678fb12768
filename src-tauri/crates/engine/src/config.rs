//! What config.toml can say, and its defaults.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub projects: ProjectsConfig,
    pub history: HistoryConfig,
    pub server: ServerConfig,
    pub memory: MemoryConfig,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
pub struct ProjectsConfig {
    pub project_roots: Vec<String>,
    pub max_file_bytes: u64,
    pub command_timeout_seconds: u64,
    pub confirmation_ttl_seconds: u64,
    pub allowed_commands: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
pub struct HistoryConfig {
    pub settle_ms: u64,
    pub max_wait_seconds: u64,
    pub group_seconds: u64,
    pub group_lines: u64,
    pub poll_seconds: u64,
    pub max_file_mb: u64,
    pub max_history_mb: u64,
    pub max_total_mb: u64,
    pub min_free_mb: u64,
    pub session_expiry_seconds: u64,
    /// How long a spare outlives its original. With 0, none is kept.
    pub spare_days: u64,
    pub max_spare_mb: u64,
    /// The folder in which a second copy is brought up to date every hour. If empty, none is.
    pub backup_to: String,
    pub exclude: Vec<String>,
    pub include: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
pub struct ServerConfig {
    pub port: u16,
    pub approval_wait_seconds: u64,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
pub struct MemoryConfig {
    /// Whether the prompts that assistants' hooks report are kept as sessions' goals.
    pub store_prompts: bool,
    /// Whether a hooked assistant is told, unasked, what it needs to know just then.
    pub hints: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct SettingProblem {
    /// Such as `history.settle_ms`.
    pub key: String,
    pub message: String,
}

impl Default for ProjectsConfig {
    fn default() -> Self {
        let commands = "git npm npx pnpm yarn node python python3 py pip pytest ruff uv dotnet cargo go";
        Self {
            project_roots: Vec::new(),
            max_file_bytes: 200_000,
            command_timeout_seconds: 120,
            confirmation_ttl_seconds: 120,
            allowed_commands: commands.split(' ').map(String::from).collect(),
        }
    }
}

impl Default for HistoryConfig {
    fn default() -> Self {
        Self {
            settle_ms: 250,
            max_wait_seconds: 5,
            group_seconds: 30,
            group_lines: 100,
            poll_seconds: 5,
            max_file_mb: 10,
            max_history_mb: 2000,
            max_total_mb: 10_000,
            min_free_mb: 500,
            session_expiry_seconds: 3600,
            spare_days: 7,
            max_spare_mb: 200,
            backup_to: String::new(),
            exclude: Vec::new(),
            include: Vec::new(),
        }
    }
}

impl Default for ServerConfig {
    fn default() -> Self {
        Self { port: 45682, approval_wait_seconds: 40 }
    }
}

impl Default for MemoryConfig {
    fn default() -> Self {
        Self { store_prompts: true, hints: true }
    }
}

/// Bytes in one of the settings' megabytes.
pub const MB: u64 = 1024 * 1024;

/// Longer than any timer has use for, and short enough that adding it to a clock cannot overflow.
const YEAR: u64 = 365 * 24 * 3600;

/// Larger than any disk, and small enough that counting it in bytes cannot overflow.
const MOST_MB: u64 = 1_000_000_000;

impl Config {
    /// The values that have the right type but cannot work.
    pub fn problems(&self) -> Vec<SettingProblem> {
        let Self { projects, history, server, memory: _ } = self;
        let numbers: [(&str, u64, RangeInclusive<u64>); 15] = [
            ("projects.max_file_bytes", projects.max_file_bytes, 1..=MOST_MB * MB),
            ("projects.command_timeout_seconds", projects.command_timeout_seconds, 1..=YEAR),
            ("projects.confirmation_ttl_seconds", projects.confirmation_ttl_seconds, 1..=YEAR),
            ("history.settle_ms", history.settle_ms, 0..=YEAR),
            ("history.max_wait_seconds", history.max_wait_seconds, 0..=YEAR),
            ("history.group_seconds", history.group_seconds, 0..=YEAR),
            ("history.poll_seconds", history.poll_seconds, 1..=YEAR),
            // A file is read into memory whole.
            ("history.max_file_mb", history.max_file_mb, 1..=2000),
            ("history.max_history_mb", history.max_history_mb, 1..=MOST_MB),
            ("history.max_total_mb", history.max_total_mb, 1..=MOST_MB),
            ("history.min_free_mb", history.min_free_mb, 0..=MOST_MB),
            ("history.session_expiry_seconds", history.session_expiry_seconds, 1..=YEAR),
            ("history.spare_days", history.spare_days, 0..=3650),
            ("history.max_spare_mb", history.max_spare_mb, 0..=MOST_MB),
            ("server.approval_wait_seconds", server.approval_wait_seconds, 0..=3600),
        ];
        let mut problems = Vec::new();
        let mut report = |key: &str, message: String| problems.push(SettingProblem { key: key.into(), message });
        for (key, value, range) in numbers {
            if !range.contains(&value) {
                report(key, format!("must be from {} to {}, not {value}", range.start(), range.end()));
            }
        }
        let roots = projects.project_roots.iter().map(|root| ("projects.project_roots", root));
        let backup = Some(("history.backup_to", &history.backup_to)).filter(|(_, folder)| !folder.is_empty());
        for (key, folder) in roots.chain(backup) {
            if !crate::home::expand(folder, None).is_absolute() && !folder.starts_with('~') {
                report(key, format!("{folder:?} must be a full path, or start with ~"));
            }
        }
        for command in &projects.allowed_commands {
            if !shell_words::split(command).is_ok_and(|words| !words.is_empty()) {
                report("projects.allowed_commands", format!("{command:?} is not a command"));
            }
        }
        for (key, patterns) in [("history.exclude", &history.exclude), ("history.include", &history.include)] {
            for pattern in patterns {
                if let Err(error) = ignore::gitignore::GitignoreBuilder::new("").add_line(None, pattern) {
                    report(key, error.to_string());
                }
            }
        }
        problems
    }
}
