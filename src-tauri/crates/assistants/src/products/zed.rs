use std::path::PathBuf;

use serde_json::{Value, json};

use crate::settings::{ENTRY_NAME, Rule};
use crate::{Link, Machine, Product};

pub struct Zed;

impl Product for Zed {
    fn name(&self) -> &'static str {
        "zed"
    }

    fn title(&self) -> &'static str {
        "Zed"
    }

    fn folder(&self, machine: &Machine) -> PathBuf {
        if cfg!(target_os = "macos") {
            return machine.user_home.join(".config/zed");
        }
        machine.app_settings.join(if cfg!(windows) { "Zed" } else { "zed" })
    }

    fn servers_file(&self, machine: &Machine) -> PathBuf {
        self.folder(machine).join("settings.json")
    }

    fn section(&self) -> &'static str {
        "context_servers"
    }

    fn entry(&self, _: &Machine, link: Link<'_>) -> Value {
        json!({ "url": link.url, "headers": link.headers() })
    }

    fn rules(&self, machine: &Machine, tools: &[&str]) -> Option<Vec<Rule>> {
        let file = self.servers_file(machine);
        let rule = |tool| {
            let keys = ["agent", "tool_permissions", "tools", &format!("mcp:{ENTRY_NAME}:{tool}")];
            Rule::key(&file, &keys, json!({ "default": "allow" }))
        };
        Some(tools.iter().map(rule).collect())
    }
}
