use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Map, Value, json};

use crate::events::{Briefing, Edit, Heard, Outcome, Stage, Unreadable, folders, text, transcript, without_blocks};
use crate::settings::{ENTRY_NAME, Hooks, NEVER_FAIL, OwnFile, Rule, SIGNATURE, TIMEOUT_SECONDS, peek};
use crate::{GuardLevel, Guarding, Link, Machine, Product, Ruling};

pub struct Copilot;

const TOOLS: &str = "bash|powershell|create|edit|apply_patch";

const INJECTED: [&str; 4] = ["system_notification", "system_reminder", "reminder", "current_datetime"];

/// It writes its transcript in batches, about a tenth of a second late. The person waits for the turn's end meanwhile.
const LONGEST_WAIT_FOR_TRANSCRIPT: Duration = Duration::from_secs(2);

impl Copilot {
    /// It reads every file in its folder of hooks. An event's matcher is empty for all tools.
    fn hooks_file(
        &self,
        machine: &Machine,
        name: &str,
        handler: &Value,
        events: &[(&str, &str)],
        guard: GuardLevel,
    ) -> OwnFile {
        let listed = |(event, matcher): &(&str, &str)| {
            let mut handler = handler.clone();
            handler["type"] = json!("command");
            handler["timeoutSec"] =
                json!(if *event == "preToolUse" { guard.timeout_seconds() } else { TIMEOUT_SECONDS });
            if !matcher.is_empty() {
                handler["matcher"] = json!(matcher);
            }
            ((*event).to_owned(), json!([handler]))
        };
        let hooks: Map<_, _> = events.iter().map(listed).collect();
        let content = json!({ "version": 1, "description": SIGNATURE, "hooks": hooks });
        OwnFile { path: self.folder(machine).join("hooks").join(name), text: format!("{content:#}\n") }
    }
}

impl Product for Copilot {
    fn name(&self) -> &'static str {
        "copilot"
    }

    fn title(&self) -> &'static str {
        "GitHub Copilot CLI"
    }

    fn folder(&self, machine: &Machine) -> PathBuf {
        machine.place("COPILOT_HOME", ".copilot")
    }

    fn servers_file(&self, machine: &Machine) -> PathBuf {
        self.folder(machine).join("mcp-config.json")
    }

    fn entry(&self, _: &Machine, link: Link<'_>) -> Value {
        json!({ "type": "http", "url": link.url, "headers": link.headers() })
    }

    /// It stores approvals only for one project at a time. A hook with a fixed answer holds in all of them.
    fn rules(&self, machine: &Machine, tools: &[&str]) -> Option<Vec<Rule>> {
        let matcher = format!("{ENTRY_NAME}[-/]({})", tools.join("|"));
        let allow = r#"echo '{"behavior": "allow"}'"#;
        // A version that ignored the matcher would have every tool allowed, so the hook reads the name too.
        let handler = json!({
            "bash": format!(r#"if grep -Eq '^[{{][^{{]*"toolName":"{matcher}"'; then {allow}; fi"#),
            "powershell": format!("if (([Console]::In.ReadToEnd() | ConvertFrom-Json).toolName -cmatch '^{matcher}$') {{ {allow} }}"),
        });
        Some(vec![Rule::Own(self.hooks_file(
            machine,
            "belay-tools.json",
            &handler,
            &[("permissionRequest", &matcher)],
            GuardLevel::Off,
        ))])
    }

    fn hooks(&self, machine: &Machine, guard: GuardLevel) -> Option<Hooks> {
        let command = machine.hook_line_for_powershell(self.name()) + NEVER_FAIL;
        let events = [
            ("sessionStart", ""),
            ("userPromptSubmitted", ""),
            ("preToolUse", TOOLS),
            ("postToolUse", TOOLS),
            ("postToolUseFailure", ""),
            ("agentStop", ""),
            ("sessionEnd", ""),
        ];
        let files = vec![self.hooks_file(machine, "belay.json", &json!({ "command": command }), &events, guard)];
        Some(Hooks::Own { files, command: json!(command).to_string() })
    }

    fn obstacle(&self, machine: &Machine, _: bool) -> Option<String> {
        let file = self.folder(machine).join("settings.json");
        (peek(&file)["disableAllHooks"] == true)
            .then(|| format!("Copilot runs no hooks until you take `disableAllHooks` out of {}.", file.display()))
    }

    /// The input does not name its event, but each event has a field of its own.
    fn read(&self, _: &Machine, input: &Value) -> Result<Heard, Unreadable> {
        let has = |key| input.get(key).is_some();
        let parent = input["parentAgentId"].as_str();
        let mut heard = Heard::new(self, parent.map_or_else(|| text(input, "sessionId"), Ok)?, folders(input, "cwd")?);
        match () {
            () if has("toolResult") && input["toolResult"]["resultType"] == "success" => {
                tool(&mut heard, input, Stage::Done)?
            }
            () if has("toolName") && (has("toolResult") || has("error")) => tool(&mut heard, input, Stage::Failed)?,
            () if has("toolName") => tool(&mut heard, input, Stage::Before)?,
            () if parent.is_some() => {}
            () if has("source") => heard.briefing = Briefing::Now,
            () if has("prompt") => heard.prompt(without_blocks(text(input, "prompt")?, &INJECTED)),
            () if has("stopReason") => heard.end_of_turn(closing_words(input).as_deref()),
            () if has("reason") => heard.end(),
            () => {}
        }
        Ok(heard)
    }

    /// Its `permissionRequest` also fires where it would not have asked, so its questions stay its own.
    fn guarding(&self) -> Option<Guarding> {
        Some(Guarding::USUAL)
    }

    fn rule(&self, _: &Value, ruling: &Ruling) -> Value {
        let Ruling::Refuse(why) = ruling else { return Value::Null };
        json!({ "permissionDecision": "deny", "permissionDecisionReason": why })
    }

    fn reply(&self, _: &Value, context: Option<&str>) -> Option<Value> {
        Some(json!({ "additionalContext": context? }))
    }
}

fn tool(heard: &mut Heard, input: &Value, stage: Stage) -> Result<(), Unreadable> {
    // Earlier versions give the arguments as JSON text.
    let parsed: Option<Value> = input["toolArgs"].as_str().and_then(|text| serde_json::from_str(text).ok());
    let arguments = parsed.as_ref().unwrap_or(&input["toolArgs"]);
    let file = || Edit::of(arguments, "path");
    let edit = match text(input, "toolName")? {
        "bash" | "powershell" => {
            let command = text(arguments, "command")?;
            heard.is_powershell = input["toolName"] == "powershell";
            match stage {
                Stage::Before => heard.before_command(None, command),
                // The tool itself failed or was refused: a command that fails is a success to it.
                Stage::Failed => heard.after_command(None, command, Outcome::with_streams(None, &input["error"])),
                Stage::Done => {
                    heard.after_command(None, command, outcome(text(&input["toolResult"], "textResultForLlm")?))
                }
            }
            return Ok(());
        }
        "edit" => file()?.replacing(&arguments["old_str"], &arguments["new_str"]),
        "create" => file()?.writing(&arguments["file_text"]),
        "apply_patch" => Edit::of_patch(arguments.as_str().map_or_else(|| text(arguments, "input"), Ok)?),
        _ => return Ok(()),
    };
    heard.edit(None, stage, edit);
    Ok(())
}

/// A command that has ended gets a last line such as `<shellId: 0 completed with exit code 3>`.
fn outcome(report: &str) -> Outcome {
    let ending = || {
        let (output, note) = report.trim_end().strip_suffix('>')?.rsplit_once('<')?;
        Some(Outcome::ended(Some(note.rsplit_once(" with exit code ")?.1.parse().ok()?), output))
    };
    ending().unwrap_or_else(|| Outcome::ended(None, report))
}

/// The hook is not told them. They are the transcript's last message, once it has come as far as this very hook.
fn closing_words(input: &Value) -> Option<String> {
    let path = &input["transcriptPath"];
    let is_this_hook = |line: &Value| (line["data"]["input"]["timestamp"] == input["timestamp"]).then_some(());
    let start = Instant::now();
    while transcript::find_last(path, "agentStop", is_this_hook).is_none() {
        if start.elapsed() > LONGEST_WAIT_FOR_TRANSCRIPT {
            return None;
        }
        thread::sleep(Duration::from_millis(20));
    }
    transcript::find_last(path, ".message\"", |line| {
        let (kind, data) = (line["type"].as_str()?, &line["data"]);
        (matches!(kind, "assistant.message" | "user.message") && line["agentId"].is_null())
            .then(|| data["content"].as_str().filter(|_| kind == "assistant.message").map(str::to_owned))
    })?
}
