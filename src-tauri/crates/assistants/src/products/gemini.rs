mod transcripts;

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::events::common_format::{self, ToolCall};
use crate::events::{Briefing, Edit, Heard, Outcome, Stage, Unreadable, number_after, text, without_blocks};
use crate::past::Transcripts;
use crate::settings::{ENTRY_NAME, HookList, Hooks, NEVER_FAIL, OwnFile, Rule, SIGNATURE, TIMEOUT_SECONDS, peek};
use crate::{GuardLevel, Guarding, Link, Machine, Product, Ruling};

pub struct Gemini;

const TOOLS: &str = "^(run_shell_command|write_file|replace)$";

const INJECTED: [&str; 2] = ["hook_context", "session_context"];

/// After a prompt that names files with `@`, it adds their content under this line.
const REFERENCED_FILES: &str = "\n--- Content from referenced files ---";

/// What it sends by itself when the model has stopped short.
const NUDGES: [&str; 2] = ["Please continue.", "System: Please continue."];

impl Product for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn title(&self) -> &'static str {
        "Gemini CLI"
    }

    fn folder(&self, machine: &Machine) -> PathBuf {
        machine.place("GEMINI_CLI_HOME", "").join(".gemini")
    }

    fn transcripts(&self) -> Option<&'static dyn Transcripts> {
        Some(&transcripts::Files)
    }

    fn servers_file(&self, machine: &Machine) -> PathBuf {
        self.folder(machine).join("settings.json")
    }

    fn entry(&self, _: &Machine, link: Link<'_>) -> Value {
        json!({ "type": "http", "url": link.url, "headers": link.headers() })
    }

    /// At the lowest priority, so that any rule of the person's wins, and not in its read-only plan mode.
    fn rules(&self, machine: &Machine, tools: &[&str]) -> Option<Vec<Rule>> {
        let text = format!(
            "# {SIGNATURE}\n[[rule]]\nmcpName = \"{ENTRY_NAME}\"\ntoolName = {}\ndecision = \"allow\"\npriority = 0\n\
             modes = [\"default\", \"autoEdit\", \"yolo\"]\n",
            json!(tools)
        );
        Some(vec![Rule::Own(OwnFile { path: self.folder(machine).join("policies").join("belay.toml"), text })])
    }

    fn hooks(&self, machine: &Machine, guard: GuardLevel) -> Option<Hooks> {
        let timeout = Some(TIMEOUT_SECONDS * 1000);
        let wanted = [
            ("SessionStart", "", timeout),
            ("BeforeAgent", "", timeout),
            ("BeforeTool", TOOLS, Some(guard.timeout_seconds() * 1000)),
            ("AfterTool", TOOLS, timeout),
            ("AfterAgent", "", timeout),
            ("SessionEnd", "", None),
        ];
        let command = machine.hook_line_for_powershell(self.name()) + NEVER_FAIL;
        Some(Hooks::Listed(HookList::grouped(self.servers_file(machine), command, &wanted)))
    }

    fn obstacle(&self, machine: &Machine, _: bool) -> Option<String> {
        let file = self.servers_file(machine);
        (peek(&file)["hooksConfig"]["enabled"] == false)
            .then(|| format!("Gemini CLI runs no hooks until you set `hooksConfig.enabled` in {}.", file.display()))
    }

    fn read(&self, _: &Machine, input: &Value) -> Result<Heard, Unreadable> {
        let mut heard = common_format::begin(self, input)?;
        match text(input, "hook_event_name")? {
            // Headless, it puts this event's context before the prompt, and on resume drops a prompt that starts so.
            "SessionStart" => heard.briefing = Briefing::Later,
            "BeforeAgent" => {
                heard.briefing = Briefing::IfStillDue;
                heard.prompt(own_words(text(input, "prompt")?));
            }
            "BeforeTool" => tool(&mut heard, ToolCall::of(input, Stage::Before)?)?,
            "AfterTool" if input["tool_response"]["error"].is_null() => {
                tool(&mut heard, ToolCall::of(input, Stage::Done)?)?
            }
            "AfterTool" => tool(&mut heard, ToolCall::of(input, Stage::Failed)?)?,
            "AfterAgent" => {
                heard.end_of_turn(input["prompt_response"].as_str().filter(|words| *words != "[no response text]"))
            }
            "SessionEnd" => heard.end(),
            _ => {}
        }
        Ok(heard)
    }

    fn guarding(&self) -> Option<Guarding> {
        Some(Guarding::USUAL)
    }

    fn rule(&self, _: &Value, ruling: &Ruling) -> Value {
        let Ruling::Refuse(why) = ruling else { return Value::Null };
        json!({ "decision": "deny", "reason": why })
    }

    fn reply(&self, input: &Value, context: Option<&str>) -> Option<Value> {
        common_format::reply(input, context)
    }
}

fn own_words(prompt: &str) -> &str {
    let words = without_blocks(prompt.split(REFERENCED_FILES).next().unwrap_or_default(), &INJECTED);
    if NUDGES.contains(&words) { "" } else { words }
}

fn tool(heard: &mut Heard, call: ToolCall<'_>) -> Result<(), Unreadable> {
    let ToolCall { stage, step, arguments, .. } = call;
    let file = || Edit::of(arguments, "file_path");
    heard.runs_in(&arguments["dir_path"]);
    match call.name {
        "run_shell_command" if stage == Stage::Before => heard.before_command(step, text(arguments, "command")?),
        "run_shell_command" => heard.after_command(step, text(arguments, "command")?, outcome(&call)),
        "replace" => heard.edit(step, stage, file()?.replacing(&arguments["old_string"], &arguments["new_string"])),
        "write_file" => heard.edit(step, stage, file()?.writing(&arguments["content"])),
        _ => {}
    }
    Ok(())
}

/// It writes a report for the model: the output, then a line for each thing that went wrong.
fn outcome(call: &ToolCall<'_>) -> Outcome {
    let report = call.response["llmContent"].as_str().unwrap_or_default();
    let exit_code = report.lines().rev().find_map(|line| number_after(line, "Exit Code: "));
    let killed = report.lines().any(|line| line.starts_with("Signal: ") && line != "Signal: (none)");
    let is_frame = |line: &str| {
        line.ends_with("untrusted_context>")
            || ["Exit Code: ", "Process Group PGID: "].iter().any(|label| line.starts_with(label))
    };
    let output = report.lines().filter(|line| !is_frame(line)).collect::<Vec<_>>().join("\n");
    let output = output.strip_prefix("Output: ").unwrap_or(&output);
    if exit_code.is_none() && (killed || call.stage == Stage::Failed) {
        return Outcome::failed(None, output);
    }
    // A cancelled or detached command gets a sentence in place of the report.
    let finished = report.lines().any(|line| line.starts_with("Output: ")) && call.arguments["is_background"] != true;
    Outcome::ended(exit_code.or(finished.then_some(0)), output)
}
