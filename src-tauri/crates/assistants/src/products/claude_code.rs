mod transcripts;

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::events::common_format::{self, ToolCall};
use crate::events::{Edit, Heard, Outcome, Stage, Unreadable, number_after, text, without_blocks};
use crate::past::Transcripts;
use crate::settings::{ENTRY_NAME, HookList, Hooks, Rule, TIMEOUT_SECONDS, peek};
use crate::{GuardLevel, Guarding, Link, Machine, Product, Ruling};

pub struct ClaudeCode;

const TOOLS: &str = "Bash|PowerShell|Edit|MultiEdit|NotebookEdit|Write";

/// A prompt that starts with one of these is from a background task or another agent, as are the words after the block.
const NOTICES: [&str; 3] = ["<task-notification", "<teammate-message", "<cross-session-message"];

/// What it and its editor extensions put beside the person's words.
const INJECTED: [&str; 6] = [
    "system-reminder",
    "task-notification",
    "ide_opened_file",
    "ide_selection",
    "local-command-caveat",
    "local-command-stdout",
];

impl ClaudeCode {
    fn settings_file(&self, machine: &Machine) -> PathBuf {
        self.folder(machine).join("settings.json")
    }
}

impl Product for ClaudeCode {
    fn name(&self) -> &'static str {
        "claude-code"
    }

    fn title(&self) -> &'static str {
        "Claude Code"
    }

    fn nickname(&self) -> &'static str {
        "claude"
    }

    fn folder(&self, machine: &Machine) -> PathBuf {
        machine.place("CLAUDE_CONFIG_DIR", ".claude")
    }

    fn transcripts(&self) -> Option<&'static dyn Transcripts> {
        Some(&transcripts::Files)
    }

    fn servers_file(&self, machine: &Machine) -> PathBuf {
        machine.place("CLAUDE_CONFIG_DIR", "").join(".claude.json")
    }

    fn entry(&self, _: &Machine, link: Link<'_>) -> Value {
        // Without `alwaysLoad` the model sees only the tools' names, until it thinks of searching for them.
        json!({ "type": "http", "url": link.url, "headers": link.headers(), "alwaysLoad": true })
    }

    fn rules(&self, machine: &Machine, tools: &[&str]) -> Option<Vec<Rule>> {
        let file = self.settings_file(machine);
        let rule = |tool| Rule::item(&file, &["permissions", "allow"], format!("mcp__{ENTRY_NAME}__{tool}"));
        Some(tools.iter().map(rule).collect())
    }

    fn hooks(&self, machine: &Machine, guard: GuardLevel) -> Option<Hooks> {
        let (timeout, waiting) = (Some(TIMEOUT_SECONDS), Some(guard.timeout_seconds()));
        let mut wanted = vec![
            ("SessionStart", "", timeout),
            ("UserPromptSubmit", "", timeout),
            ("PreToolUse", TOOLS, waiting),
            ("PostToolUse", TOOLS, timeout),
            ("PostToolUseFailure", TOOLS, timeout),
            ("Stop", "", timeout),
            // The end of a conversation has a short limit of its own.
            ("SessionEnd", "", None),
        ];
        wanted.extend((guard == GuardLevel::All).then_some(("PermissionRequest", TOOLS, waiting)));
        Some(Hooks::Listed(HookList::grouped(self.settings_file(machine), machine.hook_line(self.name()), &wanted)))
    }

    fn obstacle(&self, machine: &Machine, _: bool) -> Option<String> {
        let file = self.settings_file(machine);
        (peek(&file)["disableAllHooks"] == true)
            .then(|| format!("Claude Code runs no hooks until you take `disableAllHooks` out of {}.", file.display()))
    }

    fn read(&self, _: &Machine, input: &Value) -> Result<Heard, Unreadable> {
        common_format::read(self, input, own_words, |heard, call| {
            let arguments = call.arguments;
            let file = || Edit::of(arguments, "file_path");
            let edit = match call.name {
                "Bash" | "PowerShell" => {
                    let command = text(arguments, "command")?;
                    heard.is_powershell = call.name == "PowerShell";
                    match call.stage {
                        Stage::Before => heard.before_command(call.step, command),
                        Stage::Done => heard.after_command(call.step, command, success(&call)),
                        Stage::Failed => heard.after_command(call.step, command, failure(input)),
                    }
                    return Ok(());
                }
                "Edit" => file()?.replacing(&arguments["old_string"], &arguments["new_string"]),
                "MultiEdit" => file()?.replacing_each(&arguments["edits"], "old_string", "new_string"),
                "Write" => file()?.writing(&arguments["content"]),
                "NotebookEdit" => Edit::of(arguments, "notebook_path")?,
                _ => return Ok(()),
            };
            heard.edit(call.step, call.stage, edit);
            Ok(())
        })
    }

    fn guarding(&self) -> Option<Guarding> {
        Some(Guarding { passes_on_questions: true, ..Guarding::USUAL })
    }

    fn rule(&self, input: &Value, ruling: &Ruling) -> Value {
        common_format::rule(input, ruling)
    }

    fn reply(&self, input: &Value, context: Option<&str>) -> Option<Value> {
        common_format::reply(input, context)
    }
}

fn own_words(prompt: &str) -> &str {
    let is_notice = NOTICES.iter().any(|start| without_blocks(prompt, &["system-reminder"]).starts_with(start));
    if is_notice { "" } else { without_blocks(prompt, &INJECTED) }
}

/// This event means exit code 0, but for a command that is still running or whose code was explained away.
fn success(ToolCall { arguments, response, .. }: &ToolCall<'_>) -> Outcome {
    let unsure = arguments["run_in_background"] == true
        || response["interrupted"] == true
        || !response["backgroundTaskId"].is_null()
        || !response["returnCodeInterpretation"].is_null();
    Outcome::with_streams((!unsure).then_some(0), response)
}

fn failure(input: &Value) -> Outcome {
    let output = input["error"].as_str().unwrap_or_default();
    if input["is_interrupt"] == true {
        return Outcome::ended(None, output);
    }
    Outcome::failed(number_after(output, "Exit code "), output)
}
