//! What differs between assistants: where each keeps its MCP servers, and the shape of an entry.

use std::path::PathBuf;

use serde_json::{Map, Value, json};

use super::Machine;

pub const ENTRY_NAME: &str = "belay";

/// Keys that say how to reach a server. One left from an earlier entry would contradict ours.
pub const TRANSPORT_KEYS: [&str; 9] =
    ["type", "url", "httpUrl", "headers", "http_headers", "bearer_token_env_var", "command", "args", "env"];

/// An assistant whose settings Belay can edit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Product {
    ClaudeCode,
    ClaudeDesktop,
    Cursor,
    Vscode,
    Codex,
    Gemini,
    Zed,
    Opencode,
    Cline,
}

impl Product {
    pub const ALL: [Self; 9] = [
        Self::ClaudeCode,
        Self::ClaudeDesktop,
        Self::Cursor,
        Self::Vscode,
        Self::Codex,
        Self::Gemini,
        Self::Zed,
        Self::Opencode,
        Self::Cline,
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|product| product.name() == name)
    }

    /// Its name on the command line, and as a client.
    pub fn name(self) -> &'static str {
        self.names().0
    }

    pub fn title(self) -> &'static str {
        self.names().1
    }

    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::ClaudeCode => ("claude-code", "Claude Code"),
            Self::ClaudeDesktop => ("claude-desktop", "Claude Desktop"),
            Self::Cursor => ("cursor", "Cursor"),
            Self::Vscode => ("vscode", "VS Code"),
            Self::Codex => ("codex", "Codex"),
            Self::Gemini => ("gemini", "Gemini CLI"),
            Self::Zed => ("zed", "Zed"),
            Self::Opencode => ("opencode", "opencode"),
            Self::Cline => ("cline", "Cline"),
        }
    }

    /// The folder that it makes when it first runs.
    pub(super) fn folder(self, machine: &Machine) -> PathBuf {
        match self {
            Self::ClaudeCode => machine.place("CLAUDE_CONFIG_DIR", ".claude"),
            Self::ClaudeDesktop => machine.app_settings.join("Claude"),
            Self::Cursor => machine.user_home.join(".cursor"),
            Self::Vscode => machine.app_settings.join("Code").join("User"),
            Self::Codex => machine.place("CODEX_HOME", ".codex"),
            Self::Gemini => machine.place("GEMINI_CLI_HOME", "").join(".gemini"),
            Self::Zed if cfg!(windows) => machine.app_settings.join("Zed"),
            Self::Zed if cfg!(target_os = "macos") => machine.user_home.join(".config/zed"),
            Self::Zed => machine.app_settings.join("zed"),
            Self::Opencode => machine.place("XDG_CONFIG_HOME", ".config").join("opencode"),
            Self::Cline => {
                // Before Cline shared one folder between its fronts, the extension kept its own.
                let shared = machine.place("CLINE_DIR", ".cline").join("data");
                let extension = Self::Vscode.folder(machine).join("globalStorage").join("saoudrizwan.claude-dev");
                if !shared.join("settings").exists() && extension.exists() { extension } else { shared }
            }
        }
    }

    pub(super) fn servers_file(self, machine: &Machine) -> PathBuf {
        let folder = self.folder(machine);
        match self {
            Self::ClaudeCode => machine.place("CLAUDE_CONFIG_DIR", "").join(".claude.json"),
            Self::ClaudeDesktop => folder.join("claude_desktop_config.json"),
            Self::Cursor | Self::Vscode => folder.join("mcp.json"),
            Self::Codex => folder.join("config.toml"),
            Self::Gemini | Self::Zed => folder.join("settings.json"),
            Self::Opencode if folder.join("opencode.jsonc").exists() && !folder.join("opencode.json").exists() => {
                folder.join("opencode.jsonc")
            }
            Self::Opencode => folder.join("opencode.json"),
            Self::Cline => machine
                .moved("CLINE_MCP_SETTINGS_PATH")
                .unwrap_or_else(|| folder.join("settings").join("cline_mcp_settings.json")),
        }
    }

    /// The top-level key under which it lists servers.
    pub(super) fn section(self) -> &'static str {
        match self {
            Self::ClaudeCode | Self::ClaudeDesktop | Self::Cursor | Self::Gemini | Self::Cline => "mcpServers",
            Self::Vscode => "servers",
            Self::Codex => "mcp_servers",
            Self::Zed => "context_servers",
            Self::Opencode => "mcp",
        }
    }

    pub(super) fn entry(self, machine: &Machine, url: &str, token: &str) -> Map<String, Value> {
        let url = ("url", json!(url));
        let authorization = json!({ "Authorization": format!("Bearer {token}") });
        let pairs = match self {
            Self::ClaudeCode | Self::Vscode | Self::Gemini => {
                vec![("type", json!("http")), url, ("headers", authorization)]
            }
            Self::Cursor | Self::Zed => vec![url, ("headers", authorization)],
            Self::Codex => vec![url, ("http_headers", authorization)],
            Self::Opencode => vec![("type", json!("remote")), url, ("oauth", json!(false)), ("headers", authorization)],
            Self::Cline => vec![("type", json!("streamableHttp")), url, ("headers", authorization)],
            Self::ClaudeDesktop => {
                let mut env = json!({ "BELAY_TOKEN": token });
                if let Some(home) = &machine.belay_home {
                    env["BELAY_HOME"] = json!(home.to_string_lossy());
                }
                vec![("command", json!(machine.program.to_string_lossy())), ("args", json!(["stdio"])), ("env", env)]
            }
        };
        pairs.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
    }
}

/// The token in an entry of any assistant's shape.
pub(super) fn token_in(entry: &Value) -> Option<&str> {
    let header = entry["headers"]["Authorization"].as_str().or(entry["http_headers"]["Authorization"].as_str());
    header.and_then(|header| header.strip_prefix("Bearer ")).or(entry["env"]["BELAY_TOKEN"].as_str())
}
