use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::claude_code::ClaudeCode;
use super::copilot::Copilot;
use crate::events::common_format;
use crate::events::{Edit, Heard, Outcome, Stage, Unreadable, number_after, one_or_many, text};
use crate::{Guarding, Link, Machine, Product, Ruling};

/// Belay installs no hooks for it, but it runs those of Claude Code and Copilot CLI, for every tool.
pub struct Vscode;

impl Product for Vscode {
    fn name(&self) -> &'static str {
        "vscode"
    }

    fn title(&self) -> &'static str {
        "VS Code"
    }

    fn folder(&self, machine: &Machine) -> PathBuf {
        machine.app_settings.join("Code").join("User")
    }

    fn servers_file(&self, machine: &Machine) -> PathBuf {
        self.folder(machine).join("mcp.json")
    }

    fn section(&self) -> &'static str {
        "servers"
    }

    fn entry(&self, _: &Machine, link: Link<'_>) -> Value {
        json!({ "type": "http", "url": link.url, "headers": link.headers() })
    }

    fn borrows_hooks(&self) -> bool {
        true
    }

    /// It writes the time as text in every event. Copilot CLI writes a number, and Claude Code no time at all;
    /// should that change, Claude Code is still known by its transcript, in `projects/SLUG/`.
    fn sent(&self, owner: &dyn Product, input: &Value) -> bool {
        let transcript = Path::new(input["transcript_path"].as_str().unwrap_or_default());
        [ClaudeCode.name(), Copilot.name()].contains(&owner.name())
            && input["timestamp"].is_string()
            && !transcript.ancestors().nth(2).is_some_and(|folder| folder.ends_with("projects"))
    }

    fn read(&self, _: &Machine, input: &Value) -> Result<Heard, Unreadable> {
        common_format::read(self, &with_present_names(input), str::trim, |heard, call| {
            let arguments = call.arguments;
            let replacement =
                |one: &Value| Ok(Edit::of(one, "filePath")?.replacing(&one["oldString"], &one["newString"]));
            let edit = match call.name {
                "run_in_terminal" => {
                    let command = text(arguments, "command")?;
                    match call.stage {
                        Stage::Before => heard.before_command(call.step, command),
                        _ => heard.after_command(call.step, command, outcome(call.response)),
                    }
                    return Ok(());
                }
                "create_file" => Edit::of(arguments, "filePath")?.writing(&arguments["content"]),
                "replace_string_in_file" => replacement(arguments)?,
                "multi_replace_string_in_file" => one_or_many(&arguments["replacements"])
                    .iter()
                    .try_fold(Edit::default(), |all, one| Ok(all.and(replacement(one)?)))?,
                "insert_edit_into_file" | "edit_notebook_file" => Edit::of(arguments, "filePath")?,
                "apply_patch" => Edit::of_patch(text(arguments, "input")?),
                _ => return Ok(()),
            };
            heard.edit(call.step, call.stage, edit);
            Ok(())
        })
    }

    /// Through the hooks of Claude Code or Copilot CLI, and at their guard's level.
    fn guarding(&self) -> Option<Guarding> {
        Some(Guarding::USUAL)
    }

    fn rule(&self, input: &Value, ruling: &Ruling) -> Value {
        common_format::rule(&with_present_names(input), ruling)
    }

    fn reply(&self, input: &Value, context: Option<&str>) -> Option<Value> {
        common_format::reply(&with_present_names(input), context)
    }
}

/// Its first versions with hooks spelt two fields in another way.
fn with_present_names(input: &Value) -> Value {
    let mut input = input.clone();
    for (old, new) in [("hookEventName", "hook_event_name"), ("sessionId", "session_id")] {
        if let Some(value) = input.get(old).cloned() {
            input[new] = value;
        }
    }
    input
}

/// Only a failure's code is told, and not by every shell.
fn outcome(response: &Value) -> Outcome {
    let last_line = response.as_str().and_then(|output| output.trim_end().lines().last()).unwrap_or_default();
    Outcome::with_streams(number_after(last_line, "Command exited with code ").filter(|code| *code != 0), response)
}
