use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::{Link, Machine, Product};

pub struct ClaudeDesktop;

const SERVERS_FILE: &str = "claude_desktop_config.json";

impl Product for ClaudeDesktop {
    fn name(&self) -> &'static str {
        "claude-desktop"
    }

    fn title(&self) -> &'static str {
        "Claude Desktop"
    }

    /// Windows gives the MSIX build a private copy of `%APPDATA%`, which hides the shared one from it.
    fn folder(&self, machine: &Machine) -> PathBuf {
        let packages = fs::read_dir(machine.place("LOCALAPPDATA", "AppData/Local").join("Packages"));
        let packages = packages.into_iter().flatten().flatten();
        packages
            .filter(|package| package.file_name().to_string_lossy().starts_with("Claude_"))
            .map(|package| package.path().join("LocalCache").join("Roaming").join("Claude"))
            .filter(|folder| folder.is_dir())
            .min()
            .unwrap_or_else(|| machine.app_settings.join("Claude"))
    }

    fn servers_file(&self, machine: &Machine) -> PathBuf {
        self.folder(machine).join(SERVERS_FILE)
    }

    fn former_servers_files(&self, machine: &Machine) -> Vec<PathBuf> {
        vec![machine.app_settings.join("Claude").join(SERVERS_FILE)]
    }

    /// Its file takes only servers that speak stdio.
    fn entry(&self, machine: &Machine, link: Link<'_>) -> Value {
        let mut env = json!({ "BELAY_TOKEN": link.token });
        if let Some(home) = &machine.belay_home {
            env["BELAY_HOME"] = json!(home.to_string_lossy());
        }
        json!({ "command": machine.program.to_string_lossy(), "args": ["stdio"], "env": env })
    }
}
