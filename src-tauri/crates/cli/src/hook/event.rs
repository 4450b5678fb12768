//! Each assistant's hook input, put in the terms common to all.

use std::path::{Path, PathBuf};

use belay_engine::api::{HookEvent, HookMoment};
use belay_engine::text::clip_middle;
use serde_json::Value;

use super::outcome;

/// Far more than the engine keeps of any text, so the seam of a cut is never stored.
const LONGEST_TEXT: usize = 128 * 1024;

/// Nothing for input that Belay has no use for.
pub fn parse(assistant: &str, input: &Value) -> Option<HookEvent> {
    // Cursor also runs the hooks in Claude Code's settings.
    let assistant = if input.get("cursor_version").is_some() { "cursor" } else { assistant };
    if !matches!(assistant, "claude-code" | "codex" | "cursor" | "gemini") {
        return None;
    }
    let cwd = folder(&input["cwd"]);
    let roots: Vec<_> = input["workspace_roots"].as_array().into_iter().flatten().filter_map(folder).collect();
    let folders = if roots.is_empty() { vec![cwd.clone()?] } else { roots };
    let moment = moment(assistant, input, cwd.as_ref().unwrap_or(&folders[0]))?;
    let conversation = input["conversation_id"].as_str().or(input["session_id"].as_str())?;
    Some(HookEvent { assistant: assistant.into(), conversation: conversation.into(), folders, moment })
}

fn moment(assistant: &str, input: &Value, cwd: &Path) -> Option<HookMoment> {
    let text = |value: &Value| value.as_str().map(|text| clip_middle(text, LONGEST_TEXT).into_owned());
    let edited = |paths: Vec<&str>| {
        (!paths.is_empty()).then(|| HookMoment::AfterEdit { paths: paths.iter().map(|path| cwd.join(path)).collect() })
    };
    let arguments = &input["tool_input"];
    let tool = input["tool_name"].as_str().unwrap_or_default();
    let is_shell = matches!(tool, "Bash" | "PowerShell" | "Shell" | "run_shell_command");

    Some(match input["hook_event_name"].as_str()? {
        "SessionStart" | "sessionStart" => HookMoment::Start,
        "UserPromptSubmit" | "beforeSubmitPrompt" | "BeforeAgent" => {
            HookMoment::Prompt { prompt: text(&input["prompt"])? }
        }
        "PreToolUse" | "preToolUse" | "BeforeTool" if is_shell => {
            HookMoment::BeforeCommand { command: text(&arguments["command"])? }
        }
        "PostToolUse" | "postToolUse" | "AfterTool" | "PostToolUseFailure" | "postToolUseFailure" if is_shell => {
            let outcome::Outcome { exit_code, failed, output } = outcome::of(assistant, input)?;
            HookMoment::AfterCommand {
                command: text(&arguments["command"])?,
                exit_code,
                failed,
                output: clip_middle(&output, LONGEST_TEXT).into_owned(),
            }
        }
        "PostToolUse" | "AfterTool" if input["tool_response"]["error"].is_null() => match tool {
            "Edit" | "MultiEdit" | "Write" | "write_file" | "replace" => {
                edited(vec![arguments["file_path"].as_str()?])?
            }
            "NotebookEdit" => edited(vec![arguments["notebook_path"].as_str()?])?,
            "apply_patch" => edited(patched_paths(arguments["command"].as_str()?))?,
            _ => return None,
        },
        "afterFileEdit" => edited(vec![input["file_path"].as_str()?])?,
        "Stop" | "stop" => HookMoment::EndOfTurn { closing_words: text(&input["last_assistant_message"]) },
        "AfterAgent" => HookMoment::EndOfTurn { closing_words: text(&input["prompt_response"]) },
        "afterAgentResponse" => HookMoment::EndOfTurn { closing_words: text(&input["text"]) },
        "SessionEnd" | "sessionEnd" => HookMoment::End,
        _ => return None,
    })
}

fn folder(value: &Value) -> Option<PathBuf> {
    let path = value.as_str()?;
    // Cursor spells a Windows folder as in a URL: /c:/code.
    let path = path.strip_prefix('/').filter(|rest| cfg!(windows) && rest.get(1..2) == Some(":")).unwrap_or(path);
    Some(PathBuf::from(path)).filter(|path| path.is_absolute())
}

fn patched_paths(patch: &str) -> Vec<&str> {
    const HEADINGS: [&str; 4] = ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];
    patch
        .lines()
        .filter_map(|line| HEADINGS.iter().find_map(|heading| line.strip_prefix(heading)))
        .map(str::trim)
        .collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn after(assistant: &str, event: &str, mut input: Value) -> Option<HookMoment> {
        input["hook_event_name"] = json!(event);
        input["session_id"] = json!("one");
        input["cwd"] = json!(std::env::temp_dir());
        parse(assistant, &input).map(|event| event.moment)
    }

    #[test]
    fn a_command_that_did_not_run_to_its_end_has_not_passed() {
        for (assistant, event, mut input, has_failed) in [
            ("claude-code", "PostToolUse", json!({ "tool_input": { "run_in_background": true } }), false),
            ("claude-code", "PostToolUse", json!({ "tool_response": { "interrupted": true } }), false),
            ("claude-code", "PostToolUseFailure", json!({ "error": "Exit code 130", "is_interrupt": true }), false),
            ("cursor", "postToolUse", json!({ "tool_output": "all good" }), false),
            ("gemini", "AfterTool", json!({ "tool_response": { "llmContent": "Command was cancelled" } }), false),
            ("gemini", "AfterTool", json!({ "tool_response": { "llmContent": "Output: \nSignal: 9" } }), true),
        ] {
            input["tool_name"] = json!("Bash");
            input["tool_input"]["command"] = json!("npm test");
            let moment = after(assistant, event, input);
            assert!(
                matches!(moment, Some(HookMoment::AfterCommand { exit_code: None, failed, .. }) if failed == has_failed),
                "{assistant}: {moment:?}"
            );
        }
    }

    #[test]
    fn a_patch_names_both_ends_of_a_move_and_nothing_from_its_lines() {
        let patch = "*** Update File: a b\r\n*** Move to: c\r\n+*** Add File: quoted\r\n*** Delete File: d\r\n";
        let moment =
            after("codex", "PostToolUse", json!({ "tool_name": "apply_patch", "tool_input": { "command": patch } }));
        let paths = ["a b", "c", "d"].map(|name| std::env::temp_dir().join(name)).into();
        assert_eq!(moment, Some(HookMoment::AfterEdit { paths }));
    }

    #[test]
    fn a_huge_prompt_keeps_its_start_and_end() {
        let moment =
            after("codex", "UserPromptSubmit", json!({ "prompt": format!("a{}z", "新".repeat(LONGEST_TEXT)) }));
        let Some(HookMoment::Prompt { prompt }) = moment else { panic!("{moment:?}") };
        assert!(prompt.starts_with("a新") && prompt.ends_with("新z") && prompt.len() < LONGEST_TEXT + 10);
    }

    fn any_json() -> impl Strategy<Value = Value> {
        let key = "command|file_path|stdout|llmContent|error|exitCode|exit_code|interrupted";
        let text = "(Exit [Cc]ode:? -?[0-9]{0,22}|Output: |\\*\\*\\* Add File: |\n|\\PC){0,6}";
        let leaf = prop_oneof![
            Just(Value::Null),
            any::<bool>().prop_map(Value::from),
            any::<i64>().prop_map(Value::from),
            text.prop_map(Value::from)
        ];
        prop_oneof![leaf.clone(), prop::collection::vec((key, leaf), 0..8).prop_map(Value::from_iter)]
    }

    proptest! {
        #![proptest_config(belay_testkit::seeded(500))]

        #[test]
        fn fields_of_any_shape_give_a_sound_event_or_none(
            assistant in "claude-code|codex|cursor|gemini",
            event in "[Pp]ostToolUse(Failure)?|AfterTool|afterFileEdit",
            tool in "Bash|Edit|apply_patch",
            fields in prop::collection::vec(("tool_input|tool_response|tool_output|error|file_path", any_json()), 0..8),
        ) {
            let mut input = Value::from_iter(fields);
            input["tool_name"] = json!(tool);
            match after(&assistant, &event, input) {
                Some(HookMoment::AfterEdit { paths }) => prop_assert!(paths.iter().all(|path| path.has_root())),
                Some(HookMoment::AfterCommand { exit_code: Some(1..), failed, .. }) => prop_assert!(failed),
                _ => {}
            }
        }
    }
}
