use std::path::PathBuf;

use serde_json::{Value, json};

use crate::events::common_format::ToolCall;
use crate::events::{Briefing, Edit, Heard, Outcome, Stage, Unreadable, folders, number_after, text};
use crate::settings::{ENTRY_NAME, HookList, Hooks, Rule, TIMEOUT_SECONDS, peek};
use crate::{GuardLevel, Link, Machine, Product};

pub struct Cursor;

impl Product for Cursor {
    fn name(&self) -> &'static str {
        "cursor"
    }

    fn title(&self) -> &'static str {
        "Cursor"
    }

    fn folder(&self, machine: &Machine) -> PathBuf {
        machine.user_home.join(".cursor")
    }

    fn servers_file(&self, machine: &Machine) -> PathBuf {
        self.folder(machine).join("mcp.json")
    }

    fn entry(&self, _: &Machine, link: Link<'_>) -> Value {
        json!({ "url": link.url, "headers": link.headers() })
    }

    /// A list in this file overrides the one that the person keeps in Cursor's window, so Belay never starts it.
    fn rules(&self, machine: &Machine, tools: &[&str]) -> Option<Vec<Rule>> {
        let file = self.folder(machine).join("permissions.json");
        let rule = |tool| Rule::item(&file, &["mcpAllowlist"], format!("{ENTRY_NAME}:{tool}"));
        peek(&file)["mcpAllowlist"].is_array().then(|| tools.iter().map(rule).collect())
    }

    /// There is none before a tool: that hook is asked for a permission decision, and "allow" would skip its own question.
    fn hooks(&self, machine: &Machine, _: GuardLevel) -> Option<Hooks> {
        let timeout = Some(TIMEOUT_SECONDS);
        let wanted = [
            ("sessionStart", "", timeout),
            ("beforeSubmitPrompt", "", timeout),
            // After every tool, since only this answer is sure to reach the model.
            ("postToolUse", "", timeout),
            ("postToolUseFailure", "Shell", timeout),
            ("afterFileEdit", "", timeout),
            ("afterAgentResponse", "", timeout),
            ("stop", "", timeout),
            ("sessionEnd", "", None),
        ];
        let (file, command) = (self.folder(machine).join("hooks.json"), machine.hook_line_for_powershell(self.name()));
        Some(Hooks::Listed(HookList { version: Some(1), ..HookList::flat(file, command, &wanted) }))
    }

    fn announces_commands(&self) -> bool {
        false
    }

    fn borrows_hooks(&self) -> bool {
        true
    }

    fn sent(&self, _: &dyn Product, input: &Value) -> bool {
        input.get("cursor_version").is_some()
    }

    fn read(&self, _: &Machine, input: &Value) -> Result<Heard, Unreadable> {
        let conversation = text(input, "conversation_id").or_else(|_| text(input, "session_id"))?;
        let mut heard =
            Heard::new(self, conversation, folders(input, "workspace_roots").or_else(|_| folders(input, "cwd"))?);
        if let Some(cwd) = folders(input, "cwd").ok().and_then(|mut one| one.pop()) {
            heard.cwd = cwd;
        }
        // The names with a capital are for events that come through another assistant's hooks.
        match text(input, "hook_event_name")? {
            "sessionStart" | "SessionStart" => heard.briefing = Briefing::Now,
            "beforeSubmitPrompt" | "UserPromptSubmit" => heard.prompt(text(input, "prompt")?),
            "preToolUse" | "PreToolUse" => command(&mut heard, input, Stage::Before)?,
            "postToolUse" | "PostToolUse" => {
                // The editor often drops the context from `sessionStart`, and takes none with a prompt.
                heard.briefing = Briefing::IfStillDue;
                command(&mut heard, input, Stage::Done)?;
                if heard.reports.is_empty() {
                    heard.after_other_tool();
                }
                return Ok(heard);
            }
            "postToolUseFailure" | "PostToolUseFailure" => command(&mut heard, input, Stage::Failed)?,
            "afterFileEdit" => {
                let edit = Edit::of(input, "file_path")?.replacing_each(&input["edits"], "old_string", "new_string");
                heard.edit(None, Stage::Done, edit);
            }
            "afterAgentResponse" => heard.end_of_turn(input["text"].as_str()),
            "stop" | "Stop" => heard.end_of_turn(input["last_assistant_message"].as_str()),
            "sessionEnd" | "SessionEnd" => heard.end(),
            _ => {}
        }
        heard.answers_are_dropped();
        Ok(heard)
    }

    fn reply(&self, input: &Value, context: Option<&str>) -> Option<Value> {
        match input["hook_event_name"].as_str()? {
            "beforeSubmitPrompt" | "UserPromptSubmit" => Some(json!({ "continue": true })),
            _ => Some(json!({ "additional_context": context? })),
        }
    }
}

fn command(heard: &mut Heard, input: &Value, stage: Stage) -> Result<(), Unreadable> {
    let call = ToolCall::of(input, stage)?;
    // A command that was refused never ran.
    if !matches!(call.name, "Shell" | "Bash") || input["failure_type"] == "permission_denied" {
        return Ok(());
    }
    let command = text(call.arguments, "command")?;
    let error = input["error_message"].as_str().unwrap_or_default();
    let outcome = match stage {
        Stage::Before => {
            heard.before_command(call.step, command);
            return Ok(());
        }
        Stage::Failed if input["is_interrupt"] == true => Outcome::ended(None, error),
        Stage::Failed => Outcome::failed(number_after(error, "Exit code "), error),
        Stage::Done => {
            let output = &input["tool_output"];
            let result = output.as_str().and_then(|text| serde_json::from_str(text).ok()).filter(Value::is_object);
            let result = result.as_ref().unwrap_or(output);
            Outcome::with_streams(result["exitCode"].as_i64(), result)
        }
    };
    heard.after_command(call.step, command, outcome);
    Ok(())
}
