//! Hooks' input. What six of the assistants really send is in the repository's tests/assistants/sent.

use std::fs;
use std::path::{Path, PathBuf};

use belay_assistants::{HookMoment::*, *};
use proptest::prelude::*;
use serde_json::{Value, json};
use tempfile::TempDir;

/// A machine on which hooks run, with an engine that briefs at each start.
struct Hooks(TempDir);

impl Hooks {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn at(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    /// Gives what the engine is sent, and the reply.
    fn run(&self, assistant: &str, input: &Value) -> Result<(Vec<HookReport>, Option<Value>), Unreadable> {
        let (sender, heard) = read_hook(assistant, &Machine::under(self.0.path()), input)?;
        let mut sent = Vec::new();
        let (context, noted) = heard.deliver(&Notebook::of(sender, self.0.path()), |report| {
            let briefing = (report.event.moment == Start).then(|| "The briefing".into());
            sent.push(report);
            HookAnswer { briefing }
        });
        noted.unwrap();
        Ok((sent, sender.reply(input, context.as_deref())))
    }

    /// Runs an event in the common format.
    fn on(&self, assistant: &str, event: &str, mut input: Value) -> (Vec<HookReport>, Option<Value>) {
        input["hook_event_name"] = json!(event);
        input["session_id"] = json!("one");
        input["cwd"] = json!(self.0.path());
        self.run(assistant, &input).unwrap_or_default()
    }

    fn moments(&self, assistant: &str, event: &str, input: Value) -> Vec<HookMoment> {
        self.on(assistant, event, input).0.into_iter().map(|report| report.event.moment).collect()
    }

    /// Plays a recorded conversation, and gives all that the engine is sent.
    fn replay(&self, assistant: &str) -> Vec<HookReport> {
        let file =
            Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../../tests/assistants/sent/{assistant}.jsonl"));
        let folder = self.0.path().to_string_lossy().replace('\\', "/");
        let text = fs::read_to_string(file).unwrap().replace("{project}", &folder).replace("{home}", &folder);
        let play = |line: Value| {
            // Copilot's transcript was not recorded. This is how it ends by then.
            let copilots = [
                json!({ "type": "assistant.message", "data": { "content": "Raised the limit to a minute." } }),
                json!({ "type": "hook.start", "data": { "hookType": "agentStop", "input": line["input"] } }),
            ];
            let codexs =
                line["input"]["transcript_path"].as_str().zip(line["transcript"].as_array().map(Vec::as_slice));
            if let Some((path, lines)) = codexs.or(line["input"]["transcriptPath"].as_str().zip(Some(&copilots[..]))) {
                fs::create_dir_all(Path::new(path).parent().unwrap()).unwrap();
                fs::write(path, lines.iter().map(|line| format!("{line}\n")).collect::<String>()).unwrap();
            }
            self.run(assistant, &line["input"]).unwrap().0
        };
        text.lines().flat_map(|line| play(serde_json::from_str(line).unwrap())).collect()
    }
}

#[test]
fn what_real_assistants_send_gives_the_same_conversation() {
    for (assistant, has_step_ids) in
        [("claude-code", true), ("codex", true), ("gemini", false), ("copilot", false), ("cline", true)]
    {
        let hooks = Hooks::new();
        let reports = hooks.replay(assistant);
        assert!(reports.iter().all(|report| report.event.conversation == reports[0].event.conversation), "{assistant}");

        let (mut prompts, mut results, mut edited) = (Vec::new(), Vec::new(), Vec::new());
        for (at, report) in reports.iter().enumerate() {
            match &report.event.moment {
                Prompt { prompt } => prompts.push(prompt.as_str()),
                AfterCommand { exit_code, output, .. } => {
                    results.push((*exit_code, output.trim().lines().last().unwrap()))
                }
                AfterEdit { paths } if !paths.is_empty() && !paths[0].ends_with("missing.ts") => {
                    let before = &reports[at - 1 - usize::from(reports[at - 1].event.moment == Start)];
                    assert_eq!(
                        (&before.event.moment, &before.step),
                        (&BeforeEdit { paths: paths.clone() }, &report.step)
                    );
                    assert_eq!(report.step.is_some(), has_step_ids, "{assistant}");
                    let [edit] = &report.edits[..] else { panic!("{assistant}: {report:?}") };
                    edited.push((edit.path.clone(), edit.old_text.as_deref().map(str::trim), edit.new_text.trim()));
                }
                EndOfTurn { closing_words } => assert_ne!(closing_words.as_deref(), Some("Noted it."), "a subagent's"),
                _ => {}
            }
        }
        // Cline's prompt is in its transcript, which was not recorded.
        let asked: &[&str] = if assistant == "cline" { &[] } else { &["Fix the login timeout", "yes go on"] };
        assert_eq!(prompts, asked, "{assistant}");
        assert_eq!(results, [(Some(3), "1 failing"), (Some(0), "all good")], "{assistant}");
        let closing = EndOfTurn { closing_words: Some("Raised the limit to a minute.".into()) };
        assert!(reports.iter().any(|report| report.event.moment == closing), "{assistant}");
        let expected = [
            (hooks.at("src/login.ts"), Some("30"), "60"),
            (hooks.at("CHANGES.md"), None, "A longer timeout."),
            (hooks.at("LIMITS.md"), None, "A minute."),
        ];
        assert_eq!(edited, expected, "{assistant}");
    }
}

#[test]
fn an_edit_that_failed_ends_its_step_and_names_no_file() {
    for assistant in ["gemini", "copilot"] {
        let hooks = Hooks::new();
        let reports = hooks.replay(assistant);
        let before = BeforeEdit { paths: vec![hooks.at("missing.ts")] };
        let after = &reports[reports.iter().position(|report| report.event.moment == before).unwrap() + 1];
        assert_eq!((&after.event.moment, after.edits.len()), (&AfterEdit { paths: Vec::new() }, 0), "{assistant}");
    }
}

#[test]
fn every_hook_but_a_subagents_names_a_prompt_that_the_engine_has_heard_of() {
    for assistant in ["claude-code", "codex"] {
        let reports = Hooks::new().replay(assistant);
        let (starts, others): (Vec<_>, Vec<_>) =
            reports.iter().partition(|report| matches!(report.event.moment, Prompt { .. } | Woken));
        let named: Vec<_> = others.iter().filter_map(|report| report.prompt_id.as_ref()).collect();
        let is_heard = |id: &&String| starts.iter().any(|start| start.prompt_id.as_ref() == Some(id));
        assert!(named.len() > 10 && named.iter().all(is_heard), "{assistant}: {named:?}");
    }
}

#[test]
fn what_an_assistant_or_a_hook_injects_is_no_prompt() {
    let quoting = "Why is <system-reminder>this</system-reminder> shown?";
    for (assistant, event, sent, own) in [
        (
            "claude-code",
            "UserPromptSubmit",
            "<task-notification>\ndone\n</task-notification>\nRead the output file.",
            "",
        ),
        (
            "claude-code",
            "UserPromptSubmit",
            "<ide_opened_file>a</ide_opened_file>\r\nFix it <system-reminder>b</system-reminder>",
            "Fix it",
        ),
        ("claude-code", "UserPromptSubmit", quoting, quoting),
        ("claude-code", "UserPromptSubmit", "<div>is not centred</div>", "<div>is not centred</div>"),
        ("claude-code", "UserPromptSubmit", " \n", ""),
        ("gemini", "BeforeAgent", "<hook_context>Belay records shop.</hook_context>\n\nFix it", "Fix it"),
        (
            "gemini",
            "BeforeAgent",
            "Fix @a.ts\n--- Content from referenced files ---\nContent from @a.ts:\n1",
            "Fix @a.ts",
        ),
        ("gemini", "BeforeAgent", "Please continue.", ""),
        (
            "codex",
            "UserPromptSubmit",
            "# Context from my IDE setup:\n## Open tabs:\n- a\n## My request for Codex:\nFix it\n",
            "Fix it",
        ),
        ("codex", "UserPromptSubmit", "<subagent_notification>done</subagent_notification>", ""),
    ] {
        let mut moments = Hooks::new().moments(assistant, event, json!({ "prompt": sent }));
        moments.retain(|moment| *moment != Start);
        assert_eq!(moments, Vec::from_iter((!own.is_empty()).then(|| Prompt { prompt: own.into() })), "{sent}");
    }
}

#[test]
fn a_briefing_that_the_start_cannot_carry_comes_once_with_the_first_reply_that_can() {
    let hooks = Hooks::new();
    let fields = json!({ "prompt": "Fix it", "tool_name": "Read" });
    let is_briefed = |assistant, event| {
        hooks.on(assistant, event, fields.clone()).1.is_some_and(|reply| reply.to_string().contains("The briefing"))
    };
    let gemini = ["SessionStart", "BeforeAgent", "BeforeAgent", "SessionStart", "BeforeAgent"];
    assert_eq!(gemini.map(|event| is_briefed("gemini", event)), [false, true, false, false, true]);
    let cursor = ["sessionStart", "beforeSubmitPrompt", "postToolUse", "postToolUse"];
    assert_eq!(cursor.map(|event| is_briefed("cursor", event)), [true, false, true, false]);
}

#[test]
fn an_event_is_credited_to_the_assistant_that_sent_it_whoever_the_hook_is_for() {
    let hooks = Hooks::new();
    let time = "2026-02-09T10:30:00.000Z";
    for (owner, mut input, sender) in [
        ("claude-code", json!({}), "claude-code"),
        ("claude-code", json!({ "timestamp": time, "transcript_path": "/a/projects/shop/one.jsonl" }), "claude-code"),
        (
            "claude-code",
            json!({ "timestamp": time, "transcript_path": "/a/copilot-chat/transcripts/one.jsonl" }),
            "vscode",
        ),
        ("copilot", json!({ "timestamp": time }), "vscode"),
        ("claude-code", json!({ "cursor_version": "2.4" }), "cursor"),
        ("codex", json!({ "timestamp": time }), "codex"),
    ] {
        input["prompt"] = json!("Fix it");
        assert_eq!(hooks.on(owner, "UserPromptSubmit", input).0[0].event.assistant, sender);
    }
    let early = json!({
        "timestamp": time, "hookEventName": "PostToolUse", "sessionId": "one", "cwd": hooks.at(""),
        "tool_name": "replace_string_in_file", "tool_input": { "filePath": "a", "oldString": "1", "newString": "2" },
    });
    let report = hooks.run("claude-code", &early).unwrap().0.remove(0);
    assert_eq!(
        (report.event.assistant.as_str(), report.event.moment),
        ("vscode", AfterEdit { paths: vec![hooks.at("a")] })
    );
}

#[test]
fn a_command_that_did_not_run_to_its_end_has_not_passed() {
    for (assistant, event, mut input, has_failed) in [
        ("claude-code", "PostToolUse", json!({ "tool_input": { "run_in_background": true } }), false),
        ("claude-code", "PostToolUse", json!({ "tool_response": { "interrupted": true } }), false),
        ("claude-code", "PostToolUseFailure", json!({ "error": "Exit code 130", "is_interrupt": true }), false),
        ("cursor", "postToolUse", json!({ "tool_output": "all good" }), false),
        ("codex", "PostToolUse", json!({ "tool_response": "Exit code: 0", "transcript_path": "gone" }), false),
        ("gemini", "AfterTool", json!({ "tool_response": { "llmContent": "Command was cancelled" } }), false),
        ("gemini", "AfterTool", json!({ "tool_response": { "llmContent": "Output: \nSignal: 9" } }), true),
    ] {
        input["tool_name"] = json!(if assistant == "gemini" { "run_shell_command" } else { "Bash" });
        input["tool_input"]["command"] = json!("npm test");
        let moment = Hooks::new().moments(assistant, event, input).pop();
        assert!(
            matches!(moment, Some(AfterCommand { exit_code: None, failed, .. }) if failed == has_failed),
            "{assistant}: {moment:?}"
        );
    }
}

#[test]
fn codexs_exit_code_is_that_of_its_own_call_however_long_the_output() {
    let hooks = Hooks::new();
    let line = |id, code, output: &str| json!({ "payload": { "type": "item_completed", "item": { "id": id, "exit_code": code, "aggregated_output": output } } });
    let transcript =
        format!("{}\r\n{}\r\n{{\"payload\": \"mine", line("mine", 3, &"é".repeat(200_000)), line("other", 0, "mine"));
    fs::write(hooks.at("rollout.jsonl"), transcript).unwrap();
    let input = json!({ "tool_name": "Bash", "tool_input": { "command": "a" }, "tool_use_id": "mine", "transcript_path": hooks.at("rollout.jsonl") });
    assert!(matches!(
        hooks.moments("codex", "PostToolUse", input)[..],
        [AfterCommand { exit_code: Some(3), failed: true, .. }]
    ));
}

#[test]
fn each_prompt_in_clines_transcript_is_sent_once_and_before_its_first_tool() {
    let hooks = Hooks::new();
    fs::create_dir_all(hooks.at(".cline/data/sessions/one")).unwrap();
    let store = |name: &str, content: Value| {
        fs::write(hooks.at(".cline/data/sessions/one").join(name), content.to_string()).unwrap()
    };
    let tool = || {
        let call = json!({ "id": "a", "name": "run_commands", "input": { "commands": ["a", { "command": "b", "args": ["c d"] }] } });
        let input = json!({
            "hookName": "tool_call", "iteration": 1, "tool_call": call,
            "sessionContext": { "rootSessionId": "one" }, "workspaceRoots": [hooks.at("")],
        });
        hooks.run("cline", &input).unwrap().0.into_iter().map(|report| report.event.moment).collect::<Vec<_>>()
    };
    let commands = ["a", "b 'c d'"].map(|command| BeforeCommand { command: command.into() });
    let after = |prompt: &str| [&[Prompt { prompt: prompt.into() }][..], &commands].concat();
    let user = |text: &str| json!({ "role": "user", "content": [{ "type": "text", "text": text }] });

    store("one.json", json!({ "prompt": "Fix it" }));
    assert_eq!((tool(), tool()), (after("Fix it"), commands.to_vec()));
    let first = user("<user_input mode=\"act\">Fix it</user_input>");
    store("one.messages.json", json!({ "messages": [first, user("[SYSTEM] Go on")] }));
    assert_eq!(tool(), commands);
    store("one.messages.json", json!({ "messages": [first, first] }));
    assert_eq!(tool(), after("Fix it"));

    store("one.messages.json", json!({ "messages": [first, first, first] }));
    let end = json!({
        "hookName": "agent_end", "iteration": 1,
        "sessionContext": { "rootSessionId": "one" }, "workspaceRoots": [hooks.at("")],
    });
    let late = hooks.run("cline", &end).unwrap().0.remove(0);
    assert_eq!((late.event.moment, late.is_answer_dropped), (Prompt { prompt: "Fix it".into() }, true));
}

#[test]
fn a_patch_names_both_ends_of_a_move_and_gives_each_run_of_changed_lines() {
    let hooks = Hooks::new();
    let patch = "*** Update File: a b\r\n*** Move to: c\r\n@@\r\n-1\r\n+*** Add File: quoted\r\n same\r\n+2\r\n+3\r\n\
                 *** Delete File: d\r\n*** Add File: e\r\n+4\r\n*** End Patch";
    let report = hooks
        .on("codex", "PostToolUse", json!({ "tool_name": "apply_patch", "tool_input": { "command": patch } }))
        .0
        .remove(0);
    assert_eq!(report.event.moment, AfterEdit { paths: ["a b", "c", "d", "e"].map(|name| hooks.at(name)).into() });
    let edit = |path, old: Option<&str>, new: &str| ReportedEdit {
        path: hooks.at(path),
        old_text: old.map(Into::into),
        new_text: new.into(),
    };
    assert_eq!(
        report.edits,
        [edit("c", Some("1\n"), "*** Add File: quoted\n"), edit("c", Some(""), "2\n3\n"), edit("e", None, "4\n")]
    );
}

#[test]
fn a_huge_edit_is_reported_by_its_path_alone() {
    let hooks = Hooks::new();
    let input = json!({ "tool_name": "Write", "tool_input": { "file_path": "a", "content": "x".repeat(2_000_000) } });
    let report = hooks.on("claude-code", "PostToolUse", input).0.remove(0);
    assert_eq!((report.event.moment, report.edits), (AfterEdit { paths: vec![hooks.at("a")] }, Vec::new()));
}

#[test]
fn the_released_form_of_an_event_is_a_report() {
    let sent = json!({ "assistant": "codex", "conversation": "one", "folders": [], "moment": { "kind": "end" } });
    let event: HookEvent = serde_json::from_value(sent.clone()).unwrap();
    assert_eq!(serde_json::from_value::<HookReport>(sent).unwrap(), event.into());
}

fn any_json() -> impl Strategy<Value = Value> {
    let key =
        "command|commands|file_path|path|old_string|new_string|stdout|llmContent|error|exitCode|exit_code|interrupted";
    let text = "(Exit [Cc]ode:? -?[0-9]{0,22}|Output: |\\*\\*\\* Add File: |</?hook_context>|[-+]|\n|\\PC){0,6}";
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
        assistant in "claude-code|codex|cursor|gemini|vscode",
        event in "[Pp]ostToolUse(Failure)?|AfterTool|afterFileEdit|BeforeAgent",
        tool in "Bash|run_shell_command|Edit|replace|apply_patch",
        fields in prop::collection::vec(("tool_input|tool_response|tool_output|error|file_path|prompt", any_json()), 0..8),
    ) {
        let mut input = Value::from_iter(fields);
        input["tool_name"] = json!(tool);
        for moment in Hooks::new().moments(&assistant, &event, input) {
            match moment {
                AfterEdit { paths } => prop_assert!(paths.iter().all(|path| path.has_root())),
                AfterCommand { exit_code: Some(1..), failed, .. } => prop_assert!(failed),
                _ => {}
            }
        }
    }
}
