//! The hook format that several assistants share: `hook_event_name`, `session_id`, `cwd`, `tool_name`, `tool_input`.

use serde_json::{Value, json};

use super::{Briefing, Heard, Stage, Unreadable, folders, text};
use crate::{Product, Ruling};

/// One event about a tool.
pub(crate) struct ToolCall<'a> {
    pub stage: Stage,
    pub step: Option<&'a str>,
    pub name: &'a str,
    pub arguments: &'a Value,
    pub response: &'a Value,
}

impl<'a> ToolCall<'a> {
    pub fn of(input: &'a Value, stage: Stage) -> Result<Self, Unreadable> {
        Ok(Self {
            stage,
            step: input["tool_use_id"].as_str(),
            name: text(input, "tool_name")?,
            arguments: &input["tool_input"],
            response: &input["tool_response"],
        })
    }
}

/// Nothing yet, in the input's conversation.
pub(crate) fn begin(sender: &dyn Product, input: &Value) -> Result<Heard, Unreadable> {
    Ok(Heard::new(sender, text(input, "session_id")?, folders(input, "cwd")?))
}

/// Reads the events that go by their usual names. A subagent's carry its parent's `session_id`, and only its tools count.
pub(crate) fn read(
    sender: &dyn Product,
    input: &Value,
    own_words: fn(&str) -> &str,
    tool: impl FnOnce(&mut Heard, ToolCall<'_>) -> Result<(), Unreadable>,
) -> Result<Heard, Unreadable> {
    let (mut heard, is_subagent) = (begin(sender, input)?, input["agent_id"].is_string());
    let prompt_id = ["prompt_id", "turn_id"].iter().find_map(|key| input[key].as_str());
    heard.prompt_id = prompt_id.filter(|_| !is_subagent).map(String::from);
    match text(input, "hook_event_name")? {
        "PreToolUse" => tool(&mut heard, ToolCall::of(input, Stage::Before)?)?,
        "PermissionRequest" => {
            heard.is_question = true;
            tool(&mut heard, ToolCall::of(input, Stage::Before)?)?
        }
        "PostToolUse" => tool(&mut heard, ToolCall::of(input, Stage::Done)?)?,
        "PostToolUseFailure" => tool(&mut heard, ToolCall::of(input, Stage::Failed)?)?,
        _ if is_subagent => {}
        "SessionStart" => heard.briefing = Briefing::Now,
        "UserPromptSubmit" => heard.prompt(own_words(text(input, "prompt")?)),
        "Stop" => heard.end_of_turn(input["last_assistant_message"].as_str()),
        "SessionEnd" => heard.end(),
        _ => {}
    }
    Ok(heard)
}

pub(crate) fn reply(input: &Value, context: Option<&str>) -> Option<Value> {
    Some(json!({ "hookSpecificOutput": { "hookEventName": input["hook_event_name"], "additionalContext": context? } }))
}

pub(crate) fn rule(input: &Value, ruling: &Ruling) -> Value {
    let event = &input["hook_event_name"];
    let output = match ruling {
        Ruling::Allow => json!({ "hookEventName": event, "decision": { "behavior": "allow" } }),
        Ruling::Refuse(why) if event == "PermissionRequest" => {
            json!({ "hookEventName": event, "decision": { "behavior": "deny", "message": why } })
        }
        Ruling::Refuse(why) => {
            json!({ "hookEventName": event, "permissionDecision": "deny", "permissionDecisionReason": why })
        }
    };
    json!({ "hookSpecificOutput": output })
}
