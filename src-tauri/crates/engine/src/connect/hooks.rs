//! The entries that make an assistant run `belay hook`.

use std::path::{Path, PathBuf};

use jsonc_parser::cst::{CstNode, CstObject};
use serde_json::{Value, json};

use super::{Machine, Product, json};

/// `belay hook` gives up by itself sooner. This only replaces defaults of a minute and more.
const TIMEOUT_SECONDS: u64 = 10;

pub struct Hooks {
    product: Product,
    file_name: &'static str,
    /// Each event, and the tools that it is wanted for; every tool where that is empty.
    events: &'static [(&'static str, &'static str)],
}

impl Hooks {
    pub fn of(product: Product) -> Option<Self> {
        let (file_name, events): (_, &[_]) = match product {
            Product::ClaudeCode => (
                "settings.json",
                &[
                    ("SessionStart", ""),
                    ("UserPromptSubmit", ""),
                    ("PreToolUse", "Bash|PowerShell"),
                    ("PostToolUse", "Bash|PowerShell|Edit|MultiEdit|NotebookEdit|Write"),
                    ("PostToolUseFailure", "Bash|PowerShell"),
                    ("Stop", ""),
                    ("SessionEnd", ""),
                ],
            ),
            // Cursor's hook before a command is asked for a permission decision, which Belay never gives.
            Product::Cursor => (
                "hooks.json",
                &[
                    ("sessionStart", ""),
                    ("beforeSubmitPrompt", ""),
                    ("postToolUse", "Shell"),
                    ("postToolUseFailure", "Shell"),
                    ("afterFileEdit", ""),
                    ("afterAgentResponse", ""),
                    ("stop", ""),
                    ("sessionEnd", ""),
                ],
            ),
            Product::Gemini => (
                "settings.json",
                &[
                    ("SessionStart", ""),
                    ("BeforeAgent", ""),
                    ("BeforeTool", "^run_shell_command$"),
                    ("AfterTool", "^(run_shell_command|write_file|replace)$"),
                    ("AfterAgent", ""),
                    ("SessionEnd", ""),
                ],
            ),
            Product::Codex => (
                "hooks.json",
                &[
                    ("SessionStart", ""),
                    ("UserPromptSubmit", ""),
                    ("PreToolUse", "Bash"),
                    ("PostToolUse", "Bash|apply_patch"),
                    ("Stop", ""),
                    ("SessionEnd", ""),
                ],
            ),
            _ => return None,
        };
        Some(Self { product, file_name, events })
    }

    pub fn file(&self, machine: &Machine) -> PathBuf {
        self.product.folder(machine).join(self.file_name)
    }

    /// The commands in `settings` that are Belay's, from wherever it was installed then.
    pub fn commands_in<'a>(&self, settings: &'a Value) -> Vec<&'a str> {
        let groups = settings["hooks"].as_object().into_iter().flat_map(|events| events.values()).flat_map(items);
        let handlers = groups.flat_map(|group| items(&group["hooks"]).iter().chain([group]));
        handlers.filter_map(|handler| self.our_command(handler)).collect()
    }

    pub fn install(&self, text: &str, machine: &Machine) -> Result<String, String> {
        let command = self.command(machine);
        json::edit(text, |root| {
            if self.product == Product::Cursor && root.get("version").is_none() {
                root.append("version", 1.into());
            }
            let events = json::object(root, "hooks")?;
            for (event, matcher) in self.events {
                let groups = events.array_value_or_create(event).ok_or(format!("\"{event}\" is not a list"))?;
                let wanted = self.group(event, matcher, &command);
                // Codex forgets its trust in a hook that has moved, so one that is right stays where it is.
                let mut others = groups.elements();
                match others.iter().position(|group| group.to_serde_value().as_ref() == Some(&wanted)) {
                    Some(present) => drop(others.remove(present)),
                    None => drop(groups.append(json::input(&wanted))),
                }
                others.into_iter().for_each(|group| self.take_out(group));
            }
            Ok(())
        })
    }

    pub fn uninstall(&self, text: &str) -> Result<String, String> {
        json::edit(text, |root| {
            for event in root.object_value("hooks").iter().flat_map(CstObject::properties) {
                let Some(groups) = event.array_value().filter(|groups| !groups.elements().is_empty()) else { continue };
                groups.elements().into_iter().for_each(|group| self.take_out(group));
                if groups.elements().is_empty() {
                    event.remove();
                }
            }
            Ok(())
        })
    }

    /// Removes Belay's handlers from a group, and the group if it held no other.
    fn take_out(&self, group: CstNode) {
        let is_ours = |node: &CstNode| node.to_serde_value().is_some_and(|value| self.our_command(&value).is_some());
        let handlers = match group.as_object().and_then(|group| group.array_value("hooks")) {
            Some(handlers) => handlers.elements(),
            None => vec![group.clone()],
        };
        if !handlers.is_empty() && handlers.iter().all(is_ours) {
            group.remove();
        } else {
            handlers.into_iter().filter(is_ours).for_each(CstNode::remove);
        }
    }

    fn our_command<'a>(&self, handler: &'a Value) -> Option<&'a str> {
        let command = handler["command"].as_str()?;
        let start = command.strip_suffix(self.product.name())?.strip_suffix(" hook ")?;
        let program = start.split(" --home ").next()?.trim_end_matches(['"', '\'']).trim_end_matches(".exe");
        (program.rsplit(['/', '\\']).next() == Some("belay")).then_some(command)
    }

    fn group(&self, event: &str, matcher: &str, command: &str) -> Value {
        let mut handler = json!({ "type": "command", "command": command });
        // The end of a conversation has a short limit of its own, and Codex warns about a longer one.
        if !event.eq_ignore_ascii_case("SessionEnd") {
            let per_second = if self.product == Product::Gemini { 1000 } else { 1 };
            handler["timeout"] = json!(TIMEOUT_SECONDS * per_second);
        }
        let mut group = if self.product == Product::Cursor { handler } else { json!({ "hooks": [handler] }) };
        if !matcher.is_empty() {
            group["matcher"] = json!(matcher);
        }
        group
    }

    pub fn command(&self, machine: &Machine) -> String {
        let mut command = quote(&machine.program);
        // On Windows these two hand it to PowerShell, where a quoted program needs the call operator.
        if cfg!(windows) && command.starts_with('"') && matches!(self.product, Product::Cursor | Product::Gemini) {
            command.insert_str(0, "& ");
        }
        if let Some(home) = &machine.belay_home {
            command = format!("{command} --home {}", quote(home));
        }
        format!("{command} hook {}", self.product.name())
    }
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn quote(path: &Path) -> String {
    let path = path.to_string_lossy();
    if !cfg!(windows) {
        return shell_words::quote(&path).into_owned();
    }
    // Git Bash, PowerShell and cmd all take forward slashes and double quotes.
    let path = path.replace('\\', "/");
    if path.chars().all(|c| c.is_alphanumeric() || "/:._-".contains(c)) { path } else { format!("\"{path}\"") }
}
