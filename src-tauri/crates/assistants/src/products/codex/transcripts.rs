//! `sessions/YEAR/MONTH/DAY/rollout-….jsonl`, one for each thread. Codex may compress old ones, or archive them.
//!
//! A `paginated` history has an item for each thing that was done. A `legacy` one has only the model's calls and what
//! it was told of them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::own_words;
use crate::events::{Edit, Outcome, number_after};
use crate::past::{
    Deed, Head, PastEvent, Records, Skipped, Transcripts, absolute, drop_announcement, files_under, joined, newer,
    required, texts, time_of,
};

/// A legacy fork begins with a copy of its parent's records, known only by their being written all at once.
const COPYING_MS: i64 = 1000;

pub struct Files;

impl Transcripts for Files {
    fn files(&self, folder: &Path, skipped: &mut Vec<Skipped>) -> Vec<PathBuf> {
        let under = |name| files_under(&folder.join(name), 3, &[".jsonl", ".jsonl.zst"], skipped);
        ["sessions", "archived_sessions"].into_iter().flat_map(under).collect()
    }

    fn head(&self, file: &Path) -> Result<Option<Head>, String> {
        let Some(first) = Records::of(file)?.next().transpose()? else { return Ok(None) };
        if first["type"] != "session_meta" {
            return Err(newer("it does not begin with `session_meta`"));
        }
        let (about, subagent) = (&first["payload"], &first["payload"]["source"]["subagent"]);
        let parent = about["session_id"].as_str().or(subagent["thread_spawn"]["parent_thread_id"].as_str());
        Ok(Some(Head {
            conversation: parent.filter(|_| !subagent.is_null()).unwrap_or(required(about, "id")?).into(),
            folder: absolute(required(about, "cwd")?)?,
            branch: about["git"]["branch"].as_str().map(String::from),
            started: time_of(&first, "timestamp")?,
            is_subagent: !subagent.is_null(),
        }))
    }

    fn events(&self, file: &Path) -> Result<Vec<PastEvent>, String> {
        let mut records = Records::of(file)?;
        let Some(first) = records.next().transpose()? else { return Ok(Vec::new()) };
        let (about, copied_by) = (&first["payload"], time_of(&first, "timestamp")? + COPYING_MS);
        let is_legacy = match about["history_mode"].as_str() {
            None | Some("legacy") => true,
            Some("paginated") => false,
            Some(_) => return Err(newer("its `history_mode` is unknown")),
        };
        let (mut events, mut calls) = (Vec::new(), HashMap::new());
        for record in records {
            let record = record?;
            let (time, payload) = (time_of(&record, "timestamp")?, &record["payload"]);
            if payload["type"] == "turn_aborted" {
                drop_announcement(&mut events);
            }
            let deeds = match is_legacy {
                true if about["forked_from_id"].is_string() && time < copied_by => continue,
                true => legacy(&record, &mut calls),
                false if payload["type"] == "item_completed" && payload["thread_id"] == about["id"] => {
                    item(&payload["item"])?
                }
                false => continue,
            };
            deeds.iter().filter(|_| is_legacy).for_each(|deed| drop_unfinished(&mut events, deed));
            events.extend(deeds.into_iter().map(|deed| PastEvent { time, deed }));
        }
        Ok(events)
    }
}

/// The `later` word on a command replaces the one that it was still running.
fn drop_unfinished(events: &mut Vec<PastEvent>, later: &Deed) {
    let Deed::Ran { command: same, .. } = later else { return };
    let mut turn = events.iter().enumerate().rev().take_while(|(_, event)| !matches!(event.deed, Deed::Asked(_)));
    let is_unfinished =
        |deed: &Deed| matches!(deed, Deed::Ran { command, exit_code: None, failed: false, .. } if command == same);
    if let Some((at, _)) = turn.find(|(_, event)| is_unfinished(&event.deed)) {
        events.remove(at);
    }
}

fn item(item: &Value) -> Result<Vec<Deed>, String> {
    Ok(match required(item, "type")? {
        "UserMessage" => vec![Deed::Asked(own_words(&joined(&item["content"])).into())],
        "AgentMessage" => vec![Deed::Said(joined(&item["content"]))],
        "FileChange" if item["status"] == "completed" => changed(&item["changes"]),
        // The person's own `!` commands are not the assistant's.
        "CommandExecution" if item["status"] != "declined" && item["source"] != "user_shell" => {
            let command = line(&item["command"]).ok_or_else(|| newer("a command has no words"))?;
            let output = item["aggregated_output"].as_str().unwrap_or_default();
            vec![Deed::ran(&command, folder(&item["cwd"]), Outcome::ended(item["exit_code"].as_i64(), output))]
        }
        _ => Vec::new(),
    })
}

fn changed(changes: &Value) -> Vec<Deed> {
    let changes = changes.as_object().into_iter().flatten();
    let paths = changes.flat_map(|(path, change)| [Some(path.as_str()), change["move_path"].as_str()]);
    paths.flatten().map(|path| Deed::Edited(path.into())).collect()
}

/// A command as it was typed, without the shell that it was handed to.
fn line(command: &Value) -> Option<String> {
    match texts(command).collect::<Vec<_>>()[..] {
        [] => None,
        [line] | [_, "-lc", line] => Some(line.into()),
        [shell, "-c", line] if shell.ends_with("sh") => Some(line.into()),
        [_, .., "-Command", line] => Some(line.into()),
        ref words => Some(shell_words::join(words)),
    }
}

/// From a path or a `file:` URL.
fn folder(cwd: &Value) -> PathBuf {
    let cwd = cwd.as_str().unwrap_or_default();
    let Some(path) = cwd.strip_prefix("file://") else { return cwd.into() };
    let path = path.strip_prefix('/').filter(|rest| rest.get(1..2) == Some(":")).unwrap_or(path);
    percent_encoding::percent_decode_str(path).decode_utf8_lossy().into_owned().into()
}

/// `calls` await their results, by id.
fn legacy(record: &Value, calls: &mut HashMap<String, Value>) -> Vec<Deed> {
    let payload = &record["payload"];
    let text = |key: &str| payload[key].as_str().unwrap_or_default();
    match (record["type"].as_str().unwrap_or_default(), text("type")) {
        ("event_msg", "user_message") => vec![Deed::Asked(own_words(text("message")).into())],
        ("event_msg", "agent_message") => vec![Deed::Said(text("message").into())],
        ("event_msg", "patch_apply_end") if payload["success"] == true => changed(&payload["changes"]),
        ("response_item", "function_call" | "custom_tool_call") => {
            calls.insert(text("call_id").into(), payload.clone());
            Vec::new()
        }
        ("response_item", "function_call_output" | "custom_tool_call_output") => {
            let Some(call) = calls.remove(text("call_id")) else { return Vec::new() };
            // A long command answers that it is still running, and a later `write_stdin` tells of its end.
            let (process, report) = (|id| format!("process {id}"), joined(&payload["output"]));
            let polled = arguments_of(&call)["session_id"].as_i64().and_then(|id| calls.remove(&process(id)));
            let (call, facts) = (polled.unwrap_or(call), report.split("\nOutput:").next().unwrap_or_default());
            let running = facts.lines().find_map(|line| number_after(line, "Process running with session ID "));
            calls.extend(running.map(|id| (process(id), call.clone())));
            legacy_tool(&call, &report).unwrap_or_default()
        }
        _ => Vec::new(),
    }
}

fn arguments_of(call: &Value) -> Value {
    call["arguments"].as_str().and_then(|it| serde_json::from_str(it).ok()).unwrap_or_default()
}

fn legacy_tool(call: &Value, report: &str) -> Option<Vec<Deed>> {
    let arguments = arguments_of(call);
    let (outcome, folder) = (legacy_outcome(report)?, folder(&arguments["workdir"]));
    let patch = match (call["name"].as_str()?, &arguments["command"]) {
        ("apply_patch", _) => call["input"].as_str().or(arguments["input"].as_str())?,
        ("shell", words) if words[0] == "apply_patch" => words[1].as_str()?,
        ("shell" | "shell_command", words) => return Some(vec![Deed::ran(&line(words)?, folder, outcome)]),
        ("exec_command", _) => return Some(vec![Deed::ran(arguments["cmd"].as_str()?, folder, outcome)]),
        _ => return None,
    };
    let paths = Edit::of_patch(patch).paths.into_iter().filter(|_| outcome.exit_code == Some(0));
    Some(paths.map(|path| Deed::Edited(folder.join(path))).collect())
}

/// A report is JSON, or some lines of facts and then the output. Any other says why the tool did not run.
fn legacy_outcome(report: &str) -> Option<Outcome> {
    if let Ok(report) = serde_json::from_str::<Value>(report) {
        return Some(Outcome::ended(report["metadata"]["exit_code"].as_i64(), report["output"].as_str()?));
    }
    let (facts, output) = report.split_once("\nOutput:")?;
    let code = |line| number_after(line, "Exit code: ").or_else(|| number_after(line, "Process exited with code "));
    Some(Outcome::ended(facts.lines().find_map(code), output.trim_start_matches('\n')))
}
