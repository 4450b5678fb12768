//! `tmp/NAME/chats/session-….jsonl`, and each subagent's in `tmp/NAME/chats/ID/`. `tmp/NAME/.project_root` names the
//! folder. Older versions wrote one `.json` object with all the messages.
//!
//! A message is written again whenever it grows. Rewinding and patching change only what the model remembers, and not
//! what was done, so those records are passed over.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{outcome, own_words};
use crate::events::Stage;
use crate::events::common_format::ToolCall;
use crate::past::{
    Deed, Head, PastEvent, Records, Skipped, Transcripts, absolute, files_under, joined, newer, required, texts,
    time_of,
};

const PROJECT_ROOT: &str = ".project_root";
const KNOWN_OPERATIONS: [&str; 3] = ["$set", "$patch", "$rewindTo"];

/// The summary that replaces a long history. The messages that it keeps are written again just after it.
const SUMMARY: &str = "<state_snapshot>";

pub struct Files;

impl Transcripts for Files {
    fn files(&self, folder: &Path, skipped: &mut Vec<Skipped>) -> Vec<PathBuf> {
        let marks = files_under(&folder.join("tmp"), 1, &[PROJECT_ROOT], skipped);
        let projects = fs::read_dir(folder.join("tmp")).into_iter().flatten().flatten().map(|entry| entry.path());
        let unmarked = projects.filter(|it| it.join("chats").is_dir() && !marks.contains(&it.join(PROJECT_ROOT)));
        skipped.extend(
            unmarked.map(|path| Skipped { path, why: format!("it has no {PROJECT_ROOT} to name its project") }),
        );
        let chats = |mark: &PathBuf| files_under(&mark.with_file_name("chats"), 1, &[".jsonl", ".json"], skipped);
        marks.iter().flat_map(chats).collect()
    }

    fn head(&self, file: &Path) -> Result<Option<Head>, String> {
        let Some(first) = Records::of(file)?.next().transpose()? else { return Ok(None) };
        let parent = file.parent().and_then(Path::file_name).filter(|name| *name != "chats");
        let chats = file.ancestors().nth(if parent.is_some() { 2 } else { 1 }).unwrap_or(file);
        let root = fs::read_to_string(chats.with_file_name(PROJECT_ROOT));
        Ok(Some(Head {
            branch: None,
            conversation: parent.and_then(|id| id.to_str()).unwrap_or(required(&first, "sessionId")?).into(),
            folder: absolute(root.map_err(|error| format!("its {PROJECT_ROOT} cannot be read: {error}"))?.trim())?,
            started: time_of(&first, "startTime")?,
            is_subagent: parent.is_some() || first["kind"] == "subagent",
        }))
    }

    fn events(&self, file: &Path) -> Result<Vec<PastEvent>, String> {
        let mut reading = Reading::default();
        for record in Records::of(file)? {
            let record = record?;
            let mut keys = record.as_object().into_iter().flatten().map(|(key, _)| key.as_str());
            if keys.any(|key| key.starts_with('$') && !KNOWN_OPERATIONS.contains(&key)) {
                return Err(newer("a record is of an unknown kind"));
            }
            if record["id"].is_string() {
                reading.message(&record)?;
                continue;
            }
            for list in [&record["messages"], &record["$set"]["messages"]] {
                list.as_array().into_iter().flatten().try_for_each(|message| reading.message(message))?;
            }
            reading.is_in_copy = false;
        }
        Ok(reading.events)
    }
}

#[derive(Default)]
struct Reading {
    events: Vec<PastEvent>,
    /// The ids of the prompts and the finished calls so far. A later version of a result may be shortened.
    seen: HashSet<String>,
    is_in_copy: bool,
}

impl Reading {
    fn message(&mut self, message: &Value) -> Result<(), String> {
        let (time, content) = (time_of(message, "timestamp")?, &message["content"]);
        match required(message, "type")? {
            "user" | "gemini" if content.is_null() => return Err(newer("a message has no `content`")),
            "user" if texts(content).any(|text| text.contains(SUMMARY)) => self.is_in_copy = true,
            "user" if self.seen.insert(required(message, "id")?.into()) && !self.is_in_copy => {
                let typed = Some(&message["displayContent"]).filter(|typed| !typed.is_null()).unwrap_or(content);
                self.events.push(PastEvent { time, deed: Deed::Asked(own_words(&joined(typed)).into()) });
            }
            // The model's own words are one text. Parts are a copy, made when the history was rewritten.
            "gemini" => {
                self.events.extend(content.as_str().map(|words| PastEvent { time, deed: Deed::Said(words.into()) }));
            }
            _ => {}
        }
        for call in message["toolCalls"].as_array().into_iter().flatten() {
            if let Some(deed) = tool(call)
                && self.seen.insert(required(call, "id")?.into())
            {
                self.events.push(PastEvent { time: time_of(call, "timestamp")?, deed });
            }
        }
        Ok(())
    }
}

/// A command that exits with any code is a `success`. One with another status was refused, or cut short.
fn tool(call: &Value) -> Option<Deed> {
    let (name, arguments) = (call["name"].as_str().filter(|_| call["status"] == "success")?, &call["args"]);
    match name {
        "replace" | "write_file" => Some(Deed::Edited(arguments["file_path"].as_str()?.into())),
        "run_shell_command" => {
            let response = &json!({ "llmContent": call["result"][0]["functionResponse"]["response"]["output"] });
            let outcome = outcome(&ToolCall { stage: Stage::Done, step: None, name, arguments, response });
            Some(Deed::ran(arguments["command"].as_str()?, arguments["dir_path"].as_str().unwrap_or_default(), outcome))
        }
        _ => None,
    }
}
