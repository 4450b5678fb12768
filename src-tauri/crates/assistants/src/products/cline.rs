use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};

use super::vscode::Vscode;
use crate::events::{
    Briefing, Edit, Heard, Outcome, Stage, Unreadable, folders, number_after, one_or_many, text, without_blocks,
};
use crate::settings::{ENTRY_NAME, Hooks, OwnFile, Rule, SIGNATURE};
use crate::{GuardLevel, Guarding, Link, Machine, Product, Ruling};

pub struct Cline;

/// It does not wait for the hook at a turn's start, and has none for a prompt, so the first of these brings the prompt.
const EVENTS: [&str; 5] = ["PreToolUse", "PostToolUse", "TaskComplete", "TaskCancel", "TaskError"];

/// It runs each script that is named for the event, whatever its extension, so the person's own can stay.
const EXTENSIONS: &[&str] = if cfg!(windows) { &["ps1"] } else { &["sh", "bash", "zsh"] };

/// The transcript is read whole, so only while a turn is young: it has the prompt by the model's second request.
const LAST_ITERATION_TO_LOOK: u64 = 2;

fn data_folder(machine: &Machine) -> PathBuf {
    machine.moved("CLINE_DATA_DIR").unwrap_or_else(|| machine.place("CLINE_DIR", ".cline").join("data"))
}

/// Before Cline shared one folder between its fronts, the extension kept its own.
fn extension_folder(machine: &Machine) -> PathBuf {
    Vscode.folder(machine).join("globalStorage").join("saoudrizwan.claude-dev")
}

fn servers_file_in(folder: &Path) -> PathBuf {
    folder.join("settings").join("cline_mcp_settings.json")
}

impl Product for Cline {
    fn name(&self) -> &'static str {
        "cline"
    }

    fn title(&self) -> &'static str {
        "Cline"
    }

    fn folder(&self, machine: &Machine) -> PathBuf {
        let (shared, extension) = (data_folder(machine), extension_folder(machine));
        if !shared.join("settings").exists() && extension.exists() { extension } else { shared }
    }

    fn servers_file(&self, machine: &Machine) -> PathBuf {
        machine.moved("CLINE_MCP_SETTINGS_PATH").unwrap_or_else(|| servers_file_in(&self.folder(machine)))
    }

    fn former_servers_files(&self, machine: &Machine) -> Vec<PathBuf> {
        vec![servers_file_in(&extension_folder(machine))]
    }

    fn entry(&self, _: &Machine, link: Link<'_>) -> Value {
        json!({ "type": "streamableHttp", "url": link.url, "headers": link.headers() })
    }

    /// The extension reads these. The command line has one switch for all tools, and by default asks nothing.
    fn rules(&self, machine: &Machine, tools: &[&str]) -> Option<Vec<Rule>> {
        let (file, keys) = (self.servers_file(machine), [self.section(), ENTRY_NAME, "autoApprove"]);
        Some(tools.iter().map(|tool| Rule::item(&file, &keys, (*tool).to_owned())).collect())
    }

    fn hooks(&self, machine: &Machine, _: GuardLevel) -> Option<Hooks> {
        let command = machine.hook_line_for_powershell(self.name());
        let text = if cfg!(windows) {
            format!("# {SIGNATURE}\n{command}\n")
        } else {
            format!("#!/bin/sh\n# {SIGNATURE}\nexec {command}\n")
        };
        let script = |event| {
            let path = machine.place("CLINE_DIR", ".cline").join("hooks").join(event);
            let paths = || EXTENSIONS.iter().map(|extension| path.with_extension(extension));
            let ours = paths().find(|path| fs::read_to_string(path).is_ok_and(|text| text.contains(SIGNATURE)));
            let path =
                ours.or_else(|| paths().find(|path| !path.exists())).unwrap_or(path.with_extension(EXTENSIONS[0]));
            OwnFile { path, text: text.clone() }
        };
        Some(Hooks::Own { files: EVENTS.map(script).into(), command })
    }

    fn read(&self, machine: &Machine, input: &Value) -> Result<Heard, Unreadable> {
        let conversation = text(&input["sessionContext"], "rootSessionId")?;
        let mut heard = Heard::new(self, conversation, folders(input, "workspaceRoots")?);
        let (event, is_main_agent) = (text(input, "hookName")?, input["parent_agent_id"].is_null());
        let is_young = input["iteration"].as_u64().is_some_and(|iteration| iteration <= LAST_ITERATION_TO_LOOK);
        if is_main_agent && is_young && matches!(event, "tool_call" | "agent_end") {
            let prompts = prompts(machine, conversation);
            heard.prompt_number = Some(prompts.len());
            heard.prompt(prompts.last().map_or("", String::as_str));
        }
        match event {
            "tool_call" => tool(&mut heard, &input["tool_call"], Stage::Before)?,
            "tool_result" => {
                // Only this event's reply reaches the model.
                heard.briefing = if is_main_agent { Briefing::IfStillDue } else { Briefing::NotHere };
                tool(&mut heard, &input["tool_result"], Stage::Done)?;
            }
            "agent_end" | "agent_abort" | "agent_error" if is_main_agent => {
                heard.end_of_turn(input["turn"]["outputText"].as_str());
                // No hook tells of a conversation's end, but a headless one has only this turn.
                if session_file(machine, conversation, "json")["interactive"] == false {
                    heard.end();
                }
            }
            _ => {}
        }
        Ok(heard)
    }

    /// It gives a hook two minutes, and has no setting for that.
    fn guarding(&self) -> Option<Guarding> {
        Some(Guarding { longest_wait: Duration::from_secs(90), ..Guarding::USUAL })
    }

    /// `cancel` would end the whole run, and tell the model nothing. So the tool gets an input with which it only fails.
    fn rule(&self, input: &Value, ruling: &Ruling) -> Value {
        let Ruling::Refuse(why) = ruling else { return Value::Null };
        let is_command = input["tool_call"]["name"] == "run_commands";
        json!({ "overrideInput": if is_command { json!({ "commands": ["exit 1"] }) } else { json!({}) }, "contextModification": why })
    }

    fn reply(&self, _: &Value, context: Option<&str>) -> Option<Value> {
        Some(json!({ "contextModification": context? }))
    }
}

/// What one of a conversation's files says; null if it is not there yet.
fn session_file(machine: &Machine, id: &str, ending: &str) -> Value {
    let sessions = machine.moved("CLINE_SESSION_DATA_DIR").unwrap_or_else(|| data_folder(machine).join("sessions"));
    let bytes = fs::read(sessions.join(id).join(format!("{id}.{ending}"))).unwrap_or_default();
    serde_json::from_slice(&bytes).unwrap_or_default()
}

/// The person's prompts so far. Until the first is in the transcript, it is in the session's manifest.
fn prompts(machine: &Machine, id: &str) -> Vec<String> {
    let transcript = session_file(machine, id, "messages.json");
    let messages = one_or_many(&transcript["messages"]).iter().filter(|message| message["role"] == "user");
    let texts = messages
        .flat_map(|message| one_or_many(&message["content"]))
        .filter_map(|part| part["text"].as_str().or(part.as_str()));
    let prompts: Vec<_> = texts.filter_map(own_words).map(str::to_owned).collect();
    if !prompts.is_empty() {
        return prompts;
    }
    let manifest = session_file(machine, id, "json");
    manifest["prompt"].as_str().map(|prompt| own_words(prompt).unwrap_or(prompt).to_owned()).into_iter().collect()
}

/// It wraps what the person typed in `<user_input mode="…">`. Its other messages in their name are its own.
fn own_words(message: &str) -> Option<&str> {
    let inside = without_blocks(message, &["mode_notice"]).strip_prefix("<user_input")?.split_once('>')?.1;
    Some(without_blocks(inside.rsplit_once("</user_input>")?.0, &["mode_notice"]))
}

fn tool(heard: &mut Heard, call: &Value, stage: Stage) -> Result<(), Unreadable> {
    let (step, arguments, result) = (call["id"].as_str(), &call["input"], &call["output"]);
    let file = || Edit::of(arguments, "path");
    let edit = match text(call, "name")? {
        "run_commands" => {
            for (index, command) in commands(arguments).iter().enumerate() {
                let step = step.map(|step| format!("{step}/{index}"));
                match stage {
                    Stage::Before => heard.before_command(step.as_deref(), command),
                    _ => heard.after_command(step.as_deref(), command, outcome(&result[index])),
                }
            }
            return Ok(());
        }
        "editor" if !arguments["insert_line"].is_null() => file()?.inserting(&arguments["new_text"]),
        // For a file that is not there, it ignores the old text.
        "editor"
            if !arguments["old_text"].is_string()
                || result["result"].as_str().is_some_and(|said| said.starts_with("File created")) =>
        {
            file()?.writing(&arguments["new_text"])
        }
        "editor" => file()?.replacing(&arguments["old_text"], &arguments["new_text"]),
        "apply_patch" => Edit::of_patch(arguments.as_str().map_or_else(|| text(arguments, "input"), Ok)?),
        _ => return Ok(()),
    };
    let has_failed = stage == Stage::Done && result["success"] != true;
    heard.edit(step, if has_failed { Stage::Failed } else { stage }, edit);
    Ok(())
}

/// One call runs any number of commands, each a line for the shell or a program with its arguments.
fn commands(arguments: &Value) -> Vec<String> {
    let line = |command: &Value| {
        let start =
            [command, &command["command"], &command["cmd"]].into_iter().find_map(Value::as_str).unwrap_or_default();
        let rest = shell_words::join(one_or_many(&command["args"]).iter().filter_map(Value::as_str));
        format!("{start} {rest}").trim().to_owned()
    };
    one_or_many(arguments.get("commands").unwrap_or(arguments)).iter().map(line).collect()
}

fn outcome(result: &Value) -> Outcome {
    let (output, error) = (result["result"].as_str().unwrap_or_default(), result["error"].as_str().unwrap_or_default());
    match result["success"].as_bool() {
        Some(true) if output.starts_with("[Command is still running") => Outcome::ended(None, output),
        Some(true) => Outcome::ended(Some(0), output),
        Some(false) => Outcome::failed(
            number_after(error, "Command exited with code "),
            if output.is_empty() { error } else { output },
        ),
        None => Outcome::ended(None, output),
    }
}
