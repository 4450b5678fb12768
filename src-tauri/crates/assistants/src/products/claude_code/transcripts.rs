//! `projects/FOLDER/ID.jsonl`, and each subagent's in `projects/FOLDER/ID/subagents/`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{own_words, success};
use crate::events::common_format::ToolCall;
use crate::events::{Outcome, Stage, number_after, one_or_many};
use crate::past::{
    Deed, Head, PastEvent, Records, Skipped, Transcripts, absolute, drop_announcement, files_under, joined, newer,
    required, time_of,
};

/// The newest major version whose transcripts have been seen.
const KNOWN_VERSION: u32 = 2;

const INTERRUPTED: &str = "[Request interrupted by user";

/// A message that starts so was never a prompt: it tells of what the person did at the terminal.
const NOT_PROMPTS: [&str; 5] =
    [INTERRUPTED, "<bash-input>", "<bash-stdout>", "<bash-stderr>", "<local-command-stderr>"];

pub struct Files;

impl Transcripts for Files {
    fn files(&self, folder: &Path, skipped: &mut Vec<Skipped>) -> Vec<PathBuf> {
        files_under(&folder.join("projects"), 5, &[".jsonl"], skipped)
    }

    fn head(&self, file: &Path) -> Result<Option<Head>, String> {
        for record in Records::of(file)? {
            let record = record?;
            if matches!(required(&record, "type")?, "user" | "assistant") {
                return Ok(Some(Head {
                    conversation: required(&record, "sessionId")?.into(),
                    folder: absolute(required(&record, "cwd")?)?,
                    branch: record["gitBranch"].as_str().filter(|it| !matches!(*it, "" | "HEAD")).map(String::from),
                    started: time_of(&record, "timestamp")?,
                    is_subagent: record["isSidechain"] == true,
                }));
            }
            check_version(&record)?;
        }
        Ok(None)
    }

    fn events(&self, file: &Path) -> Result<Vec<PastEvent>, String> {
        let (mut events, mut calls) = (Vec::new(), HashMap::new());
        for record in Records::of(file)? {
            let record = record?;
            check_version(&record)?;
            let deeds = deeds(&record, &mut calls)?;
            // A fork begins with a copy of the conversation that it leaves.
            for deed in deeds.into_iter().filter(|_| record["forkedFrom"].is_null()) {
                events.push(PastEvent { time: time_of(&record, "timestamp")?, deed });
            }
            if one_or_many(&record["message"]["content"]).iter().any(|part| part["type"] == "tool_use") {
                drop_announcement(&mut events);
            }
        }
        Ok(events)
    }
}

fn check_version(record: &Value) -> Result<(), String> {
    let major = record["version"].as_str().and_then(|version| version.split('.').next()?.parse::<u32>().ok());
    major.filter(|major| *major > KNOWN_VERSION).map_or(Ok(()), |major| Err(newer(format_args!("Claude Code {major}"))))
}

/// A tool call that awaits its result, and the folder in which it was made.
type Calls = HashMap<String, (Value, PathBuf)>;

fn deeds(record: &Value, calls: &mut Calls) -> Result<Vec<Deed>, String> {
    let (content, attachment) = (&record["message"]["content"], &record["attachment"]);
    let is_own = |record: &Value| {
        ["isSidechain", "isMeta", "isCompactSummary"].iter().all(|mark| record[mark] != true)
            && record["promptSource"] != "system"
    };
    let parts = |kind: &'static str| one_or_many(content).iter().filter(move |part| part["type"] == kind);
    let mut deeds = Vec::new();
    match required(record, "type")? {
        "user" | "assistant" if content.is_null() => return Err(newer("a message has no `content`")),
        "assistant" => {
            if is_own(record) && record["message"]["model"] != "<synthetic>" {
                deeds.push(Deed::Said(joined(content)));
            }
            for call in parts("tool_use") {
                let folder = record["cwd"].as_str().unwrap_or_default();
                calls.insert(required(call, "id")?.into(), (call.clone(), folder.into()));
            }
        }
        "user" if parts("tool_result").next().is_some() => {
            for result in parts("tool_result") {
                let call = calls.remove(required(result, "tool_use_id")?);
                deeds.extend(call.and_then(|(call, folder)| tool(&call, folder, result, &record["toolUseResult"])));
            }
        }
        "user" if is_own(record) && parts("image").next().is_some() && joined(content).trim().is_empty() => {
            deeds.push(Deed::Asked("(an image)".into()));
        }
        "user" if is_own(record) => deeds.push(Deed::Asked(prompt(&joined(content)))),
        // What the person types while the assistant works.
        "attachment" if attachment["type"] == "queued_command" && is_own(record) && is_own(attachment) => {
            deeds.push(Deed::Asked(prompt(&joined(&attachment["prompt"]))));
        }
        _ => {}
    }
    Ok(deeds)
}

fn prompt(message: &str) -> String {
    let words = own_words(message);
    let inside = |tag: &str| Some(words.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0);
    match inside("command-name").filter(|_| words.starts_with("<command-")) {
        Some(name) => format!("{name} {}", inside("command-args").unwrap_or_default()).trim().into(),
        None if NOT_PROMPTS.iter().any(|start| words.starts_with(start)) => String::new(),
        None => words.into(),
    }
}

fn tool(call: &Value, folder: PathBuf, result: &Value, details: &Value) -> Option<Deed> {
    let (name, arguments, is_error) = (call["name"].as_str()?, &call["input"], result["is_error"] == true);
    let edited = |key: &str| arguments[key].as_str().filter(|_| !is_error).map(|path| Deed::Edited(folder.join(path)));
    match name {
        "Edit" | "MultiEdit" | "Write" => edited("file_path"),
        "NotebookEdit" => edited("notebook_path"),
        "Bash" | "PowerShell" => {
            let output = joined(&result["content"]);
            let outcome = if output.contains(INTERRUPTED) && number_after(&output, "Exit code ").is_some() {
                Outcome::ended(None, output)
            } else if is_error {
                // An error with no exit code is a command that was refused, and never ran.
                Outcome::failed(Some(number_after(&output, "Exit code ")?), output)
            } else if details.is_object() {
                success(&ToolCall { stage: Stage::Done, step: None, name, arguments, response: details })
            } else {
                // A subagent's transcript does not say whether the command ended, or went on in the background.
                Outcome::ended(None, output)
            };
            Some(Deed::ran(arguments["command"].as_str()?, folder, outcome))
        }
        _ => None,
    }
}
