//! Transcripts in forms that the pinned assistants cannot be made to write: older, damaged, newer and interactive ones.
//! What they do write is read in the repository's tests/assistants.

use std::fs;

use belay_assistants::{Deed, Machine, Skipped, named, past_conversations};
use serde_json::{Value, json};

const CLAUDE: &str = ".claude/projects/-shop/one.jsonl";
const CODEX: &str = ".codex/sessions/2026/03/14/rollout-one.jsonl";

/// Each record is stamped two seconds after the one before it.
fn lines(records: impl IntoIterator<Item = Value>) -> String {
    let line = |(at, mut record): (usize, Value)| {
        record["timestamp"] = format!("2026-03-14T09:{:02}:{:02}Z", at / 30, at % 30 * 2).into();
        format!("{record}\n")
    };
    records.into_iter().enumerate().map(line).collect()
}

/// What was done in all conversations, in few words, and why files were skipped.
fn read(assistant: &str, files: &[(&str, &[u8])]) -> (Vec<String>, Vec<String>) {
    let home = tempfile::tempdir().unwrap();
    for (path, bytes) in files {
        fs::create_dir_all(home.path().join(path).parent().unwrap()).unwrap();
        fs::write(home.path().join(path), bytes).unwrap();
    }
    let (found, mut skipped) = past_conversations(named(assistant).unwrap(), &Machine::under(home.path()));
    let events: Vec<_> = found.iter().filter_map(|it| it.events(&mut skipped)).collect();
    let told = events.into_iter().flatten().map(|event| match event.deed {
        Deed::Asked(words) => format!("asked {words}"),
        Deed::Said(words) => format!("said {words}"),
        Deed::Edited(path) => format!("edited {}", path.file_name().unwrap().display()),
        Deed::Ran { command, exit_code, output, .. } => format!("ran {command}: {exit_code:?} {output}"),
    });
    let why = |Skipped { path, why }| format!("{}: {why}", path.file_name().unwrap().display());
    (told.collect(), skipped.into_iter().map(why).collect())
}

fn claude(kind: &str, content: impl Into<Value>) -> Value {
    json!({ "type": kind, "sessionId": "one", "cwd": "/shop", "version": "2.1.0", "message": { "content": content.into() } })
}

fn with(mut record: Value, key: &str, value: impl Into<Value>) -> Value {
    record[key] = value.into();
    record
}

#[test]
fn only_what_the_person_asked_claude_code_is_a_prompt() {
    let slash = |name: &str| format!("<command-name>{name}</command-name>\n<command-args>the login</command-args>");
    let transcript = lines([
        with(claude("user", "Caveat: the messages below…"), "isMeta", true),
        claude("user", slash("/model")),
        claude("user", "<local-command-stdout>Set</local-command-stdout>"),
        claude("user", "<bash-input>ls</bash-input>"),
        claude("user", slash("/review")),
        claude("assistant", json!([{ "type": "text", "text": "Looks fine." }])),
        claude("user", json!([{ "type": "text", "text": "[Request interrupted by user]" }])),
        with(claude("user", "This session is being continued…"), "isCompactSummary", true),
        claude("user", json!([{ "text": "<ide_opened_file>a.ts</ide_opened_file>" }, { "text": "Fix it" }])),
        json!({ "type": "attachment", "attachment": { "type": "queued_command", "prompt": "and test it" } }),
    ]);
    let wanted = ["asked /review the login", "said Looks fine.", "asked Fix it", "asked and test it"];
    assert_eq!(read("claude-code", &[(CLAUDE, transcript.as_bytes())]).0, wanted);
}

#[test]
fn a_command_that_was_refused_never_ran_and_one_whose_end_is_unknown_has_no_code() {
    let call = |command: &str, content: &str, is_error: bool, details: Value| {
        let call = json!([{ "type": "tool_use", "id": command, "name": "Bash", "input": { "command": command } }]);
        let result =
            json!([{ "type": "tool_result", "tool_use_id": command, "content": content, "is_error": is_error }]);
        [claude("assistant", call), with(claude("user", result), "toolUseResult", details)]
    };
    let calls = [
        call("refused", "The user doesn't want to proceed with this tool use.", true, json!("User rejected tool use")),
        call("detached", "Command running in background", false, json!({ "stdout": "", "backgroundTaskId": "b" })),
        call("delegated", "ok", false, Value::Null),
        call("ended", "ok", false, json!({ "stdout": "ok" })),
    ];
    let (told, _) = read("claude-code", &[(CLAUDE, lines(calls.into_iter().flatten()).as_bytes())]);
    assert_eq!(told, ["ran detached: None ", "ran delegated: None ok", "ran ended: Some(0) ok"]);
}

#[test]
fn a_torn_end_and_half_an_emoji_are_no_damage() {
    let whole = lines([claude("user", "Fix HALF \\ud83d 🙂"), claude("assistant", "Done.")]).replace("HALF", "\\ud83d");
    let saved = format!("\u{feff}{}\r\n{{\"type\":\"user\",\"mess", whole.replace('\n', "\r\n"));
    let wanted = vec!["asked Fix \u{fffd} \\ud83d 🙂".into(), "said Done.".into()];
    assert_eq!(read("claude-code", &[(CLAUDE, saved.as_bytes())]), (wanted, vec![]));
}

#[test]
fn a_damaged_or_newer_file_is_skipped_whole_and_named() {
    let sound = lines([claude("user", "Fix it")]);
    let meta = json!({ "type": "session_meta", "payload": { "id": "one", "cwd": "/shop", "history_mode": "woven" } });
    for (assistant, path, content, why) in [
        ("claude-code", CLAUDE, format!("{sound}{{\"type\":\n{sound}"), "one.jsonl: it is damaged: line 2"),
        ("claude-code", CLAUDE, "\0\0\0".into(), "damaged: line 1"),
        ("claude-code", CLAUDE, sound.replace("2.1.0", "3.0.0"), "newer"),
        ("claude-code", CLAUDE, sound.replace("content", "parts"), "newer"),
        ("claude-code", CLAUDE, sound.replace("\"type\"", "\"kind\""), "newer"),
        ("codex", CODEX, lines([meta]), "newer"),
        ("codex", CODEX, sound.clone(), "newer"),
        ("codex", ".codex/sessions/rollout-one.jsonl.zst", sound.clone(), "cannot be unpacked"),
    ] {
        let (told, skipped) = read(assistant, &[(path, content.as_bytes())]);
        assert!(told.is_empty() && skipped.len() == 1 && skipped[0].contains(why), "{content}: {told:?} {skipped:?}");
    }
}

#[test]
fn a_legacy_rollout_of_codex_is_read_once_whether_compressed_or_not() {
    let event =
        |kind: &str, message: &str| json!({ "type": "event_msg", "payload": { "type": kind, "message": message } });
    let call = |name: &str, arguments: Value, output: String| {
        let call = json!({ "type": "function_call", "call_id": "c", "name": name, "arguments": arguments.to_string() });
        [call, json!({ "type": "function_call_output", "call_id": "c", "output": output })]
            .map(|payload| json!({ "type": "response_item", "payload": payload }))
    };
    let ended = |code: i64| json!({ "output": "out", "metadata": { "exit_code": code } }).to_string();
    let patch = |path: &str| json!({ "input": format!("*** Begin Patch\n*** Delete File: {path}\n*** End Patch") });
    let calls = [
        call("shell", json!({ "command": ["bash", "-lc", "npm test"] }), ended(1)),
        call("shell_command", json!({ "command": "ls" }), "Exit code: 0\nWall time: 0 seconds\nOutput:\na".into()),
        call("exec_command", json!({ "cmd": "make" }), "Process running with session ID 4\nOutput:\ncc".into()),
        call("exec_command", json!({ "cmd": "rm -r ." }), "exec command rejected by user".into()),
        call("apply_patch", patch("a.ts"), ended(0)),
        call("apply_patch", patch("missing.ts"), ended(1)),
    ];
    let start = [
        json!({ "type": "session_meta", "payload": { "id": "one", "cwd": "/shop" } }),
        event("user_message", "Fix it"),
    ];
    let plain = lines(start.into_iter().chain(calls.into_iter().flatten()).chain([event("agent_message", "Done.")]));
    let packed = ruzstd::encoding::compress_to_vec(plain.as_bytes(), ruzstd::encoding::CompressionLevel::Fastest);
    let files = [(".codex/archived_sessions/rollout-one.jsonl.zst", &packed[..]), (CODEX, plain.as_bytes())];
    let wanted = [
        "asked Fix it",
        "ran npm test: Some(1) out",
        "ran ls: Some(0) a",
        "ran make: None cc",
        "edited a.ts",
        "said Done.",
    ];
    assert_eq!(read("codex", &files[..1]).0, wanted);
    assert_eq!(read("codex", &files).0, wanted);
}

#[test]
fn gemini_clis_older_file_is_read_and_a_summary_repeats_no_prompt() {
    let root = (".gemini/tmp/shop/.project_root", &b"/shop"[..]);
    let head = json!({ "sessionId": "one", "startTime": "2026-03-14T09:00:00Z" });
    let message = |id: &str, kind: &str, content: Value| json!({ "id": id, "type": kind, "content": content });
    let first = [message("1", "user", "Fix it".into()), message("2", "gemini", "Done.".into())];
    let stamped = first.clone().map(|message| with(message, "timestamp", "2026-03-14T09:00:01Z"));
    let whole = serde_json::to_vec_pretty(&with(head.clone(), "messages", stamped.to_vec())).unwrap();
    assert_eq!(
        read("gemini", &[root, (".gemini/tmp/shop/chats/session.json", &whole)]).0,
        ["asked Fix it", "said Done."]
    );

    let (told, skipped) = read("gemini", &[(".gemini/tmp/9f86d0/chats/session.json", &whole)]);
    assert!(told.is_empty() && skipped[0].contains("no .project_root"), "{skipped:?}");

    let rest = [
        message("3", "user", json!([{ "text": "<state_snapshot>…</state_snapshot>" }])),
        message("4", "gemini", json!([{ "text": "Got it." }])),
        message("5", "user", json!([{ "text": "Fix it" }])),
        json!({ "$patch": { "removeIds": ["1", "2"] } }),
        message("6", "user", json!([{ "text": "Now the docs" }])),
    ];
    let (path, grown) = (".gemini/tmp/shop/chats/session.jsonl", lines([head].into_iter().chain(first).chain(rest)));
    assert_eq!(
        read("gemini", &[root, (path, grown.as_bytes())]).0,
        ["asked Fix it", "said Done.", "asked Now the docs"]
    );
    let (told, skipped) = read("gemini", &[root, (path, grown.replace("$patch", "$weave").as_bytes())]);
    assert!(told.is_empty() && skipped[0].contains("newer"), "{skipped:?}");
}

#[test]
fn words_before_a_tool_close_no_turn_and_a_picture_is_a_prompt() {
    let transcript = lines([
        claude("user", "Tidy up"),
        claude("assistant", json!([{ "type": "text", "text": "I'll delete the helper." }])),
        claude("assistant", json!([{ "type": "tool_use", "id": "t", "name": "Read", "input": {} }])),
        claude("user", json!([{ "type": "image", "source": {} }])),
        claude("assistant", json!([{ "type": "text", "text": "Fixed the logo." }])),
    ]);
    let wanted = ["asked Tidy up", "asked (an image)", "said Fixed the logo."];
    assert_eq!(read("claude-code", &[(CLAUDE, transcript.as_bytes())]).0, wanted);
}

#[test]
fn a_subagents_work_stays_with_its_turn_and_its_damage_with_its_file() {
    let said = |words| claude("assistant", json!([{ "type": "text", "text": words }]));
    let parent = lines([claude("user", "Port it"), said("Started."), claude("user", "Fix the title"), said("Fixed.")]);
    let edit = json!([{ "type": "tool_use", "id": "t", "name": "Edit", "input": { "file_path": "/shop/port.ts" } }]);
    let done = claude("user", json!([{ "type": "tool_result", "tool_use_id": "t", "content": "Done" }]));
    let records = [claude("user", "Port"), said("One"), said("Two"), claude("assistant", edit), done];
    let subagent = lines(records.map(|record| with(record, "isSidechain", true)));
    let damaged = subagent.replacen('\n', "\n{oops\n", 1);
    let (told, skipped) = read(
        "claude-code",
        &[
            (CLAUDE, parent.as_bytes()),
            (".claude/projects/-shop/one/subagents/a.jsonl", subagent.as_bytes()),
            (".claude/projects/-shop/one/subagents/b.jsonl", damaged.as_bytes()),
        ],
    );
    assert_eq!(told, ["asked Port it", "edited port.ts", "said Started.", "asked Fix the title", "said Fixed."]);
    assert!(matches!(&skipped[..], [one] if one.starts_with("b.jsonl")), "{skipped:?}");
}

#[test]
fn a_long_command_of_codexs_has_the_result_of_its_last_poll() {
    let call = |name: &str, arguments: Value, output: &str| {
        let call = json!({ "type": "function_call", "call_id": "c", "name": name, "arguments": arguments.to_string() });
        let result = json!({ "type": "function_call_output", "call_id": "c", "output": output });
        [call, result].map(|payload| json!({ "type": "response_item", "payload": payload }))
    };
    let (running, poll) = ("Wall time: 10\nProcess running with session ID 7\nOutput:\n", json!({ "session_id": 7 }));
    let records = [
        call("exec_command", json!({ "cmd": "pytest" }), running),
        call("write_stdin", poll.clone(), running),
        call("write_stdin", poll, "Wall time: 2\nProcess exited with code 0\nOutput:\n3 passed"),
    ];
    let start = json!({ "type": "session_meta", "payload": { "id": "one", "cwd": "/shop" } });
    let transcript = lines([start].into_iter().chain(records.into_iter().flatten()));
    assert_eq!(read("codex", &[(CODEX, transcript.as_bytes())]).0, ["ran pytest: Some(0) 3 passed"]);
}
