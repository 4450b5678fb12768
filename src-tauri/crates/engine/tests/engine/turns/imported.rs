//! Conversations from before Belay was connected.

use std::{fs, path::PathBuf};

use belay_engine::api::*;
use belay_testkit::files_holding;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::world_with;
use crate::world::{REPO, World, assert_has};

/// A transcript of Claude Code's, which grows on the disk.
pub struct Past {
    file: PathBuf,
    id: String,
    folder: PathBuf,
    branch: &'static str,
    time: Timestamp,
    text: String,
}

impl World {
    pub(super) fn past(&self, id: &str, hours_ago: i64) -> Past {
        let file = self.project.home().join(format!(".claude/projects/any/{id}.jsonl"));
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        let time = self.now() - SignedDuration::from_hours(hours_ago);
        Past { file, id: id.into(), folder: self.project.root().into(), branch: "main", time, text: String::new() }
    }

    pub(super) fn import(&self) -> String {
        let entries = self.owner(ImportConversations { client: None }).entries;
        entries.iter().map(|entry| format!("{} {}\n", entry.name, entry.detail)).collect()
    }
}

impl Past {
    fn add(&mut self, kind: &str, content: Value) -> &mut Self {
        self.time += SignedDuration::from_secs(1);
        let record = json!({
            "type": kind, "sessionId": self.id, "cwd": self.folder, "gitBranch": self.branch,
            "timestamp": self.time.to_string(),
            "message": { "content": content }, "toolUseResult": { "stdout": content[0]["content"] },
        });
        self.text += &format!("{record}\n");
        fs::write(&self.file, &self.text).unwrap();
        self
    }

    pub fn asked(&mut self, prompt: &str) -> &mut Self {
        self.add("user", prompt.into())
    }

    pub fn says(&mut self, words: &str) -> &mut Self {
        self.add("assistant", json!([{ "type": "text", "text": words }]))
    }

    fn calls(&mut self, name: &str, input: Value, content: &str) -> &mut Self {
        let is_error = content.starts_with("Exit code");
        self.add("assistant", json!([{ "type": "tool_use", "id": "t", "name": name, "input": input }])).add(
            "user",
            json!([{ "type": "tool_result", "tool_use_id": "t", "content": content, "is_error": is_error }]),
        )
    }

    pub fn edits(&mut self, path: &str) -> &mut Self {
        self.calls("Edit", json!({ "file_path": self.folder.join(path) }), "Done")
    }

    pub fn sees(&mut self, command: &str, output: &str) -> &mut Self {
        self.calls("Bash", json!({ "command": command }), output)
    }
}

#[test]
fn a_past_conversation_is_recalled_by_its_words_and_its_files() {
    let world = world_with(&[("src/login.ts", "60\n")]);
    let mut past = world.past("one", 48);
    past.folder = world.project.path("src");
    past.asked("Fix the login timeout").sees("npm test", "Exit code 1\nError: expected 200").edits("login.ts");
    past.sees("npm test", "ok").says("Raised it.").asked("Why was it short?").says("An old default.");
    let mut elsewhere = world.past("two", 48);
    elsewhere.folder = world.project.beside("other");
    elsewhere.asked("Fix the login page of another project");
    assert!(world.sessions().is_empty());

    assert_eq!(world.import(), format!("{REPO} Claude Code: 1 conversation imported\n"));
    let told = world.recall("login times out");
    assert_has(&told, &["claude-code, imported", "Its transcript shows: changed src/login.ts", "failed, then passed"]);
    assert!(!told.contains("Belay saw") && !told.contains("another project"), "{told}");
    let id = &world.sessions()[0].id;
    assert_has(&world.text("recall", json!({ "path": "src" })), &[id]);
    assert_has(&world.recall(&format!("{id}/2")), &["no edit", "An old default."]);
}

#[test]
fn nothing_is_imported_twice_and_forgotten_text_stays_so() {
    let world = world_with(&[("a.ts", "a\n")]);
    world.conversation("claude-code", "hooked").asked("Tidy the imports").says("Done.");
    world.past("hooked", 0).asked("Tidy the imports").says("Done.");
    let mut past = world.past("one", 48);
    past.asked("Fix the login").says("First the tests.").sees("npm test", "Exit code 1\nno");
    assert_has(&world.import(), &["1 conversation imported, 1 conversation already recorded by hooks"]);
    assert_has(&world.import(), &["1 conversation imported before"]);

    past.edits("a.ts").says("Fixed.").asked("Quote the marmot").sees("cat marmot", "marmot").says("The marmot.");
    assert_has(&world.import(), &["1 conversation brought up to date"]);
    let sessions = world.sessions();
    assert_eq!(sessions.iter().map(|it| it.imported).collect::<Vec<_>>(), [false, true], "the older comes last");
    let (first, id) = (&sessions[1].turns[0], sessions[1].id.clone());
    assert_eq!((sessions[1].turns.len(), sessions[1].commands.len()), (2, 2));
    assert_eq!((&first.files[..], first.closing_words.as_deref()), (&["a.ts".to_owned()][..], Some("Fixed.")));

    world.owner(ForgetSession { session: format!("{id}/2") });
    // Resumed under a new id, it begins with a copy of all that came before.
    let (file, text) = (past.file.with_file_name("resumed.jsonl"), past.text.replace("\"one\"", "\"resumed\""));
    Past { file, id: "resumed".into(), text, folder: past.folder.clone(), ..past }.asked("Now the docs");
    world.import();
    let goals: Vec<_> = world.sessions().into_iter().map(|it| (it.goal, it.turns.len())).collect();
    assert_eq!(goals[1..], [("Now the docs".into(), 1), ("Fix the login".into(), 2)]);
    assert_eq!(files_holding(world.engine.home().data_dir(), "marmot"), [] as [PathBuf; 0]);
}

#[test]
fn a_conversation_that_was_resumed_under_hooks_is_imported_up_to_there() {
    let world = world_with(&[("a.ts", "a\n")]);
    let mut past = world.past("one", 48);
    past.asked("Fix the login").edits("a.ts").says("Fixed.");
    world.conversation("claude-code", "one").asked("Go on with it").says("Done.");
    past.time = world.now();
    past.asked("Go on with it").says("Done.");
    assert_has(&world.import(), &["1 conversation imported"]);
    assert_has(&world.import(), &["1 conversation imported before"]);
    let sessions: Vec<_> = world.sessions().into_iter().map(|it| (it.goal, it.imported, it.turns.len())).collect();
    assert_eq!(sessions, [("Go on with it".into(), false, 1), ("Fix the login".into(), true, 1)]);
}

#[test]
fn an_imported_session_is_no_point_in_time_and_cannot_be_undone() {
    let world = world_with(&[("a.ts", "a\n")]);
    world.past("one", 0).asked("Fix the login").edits("a.ts").sees("npm test", "ok").says("Fixed.");
    world.import();
    let session = &world.sessions()[0];
    assert_eq!((session.reverted, session.start_snapshot.as_str(), &session.end_snapshot), (false, "", &None));
    for id in [session.id.clone(), format!("{}/1", session.id)] {
        for refusal in [
            world.why_not_undone(&id),
            world.refused(PlanUndoTurn { repo: REPO.into(), session: Some(id.clone()) }).message,
            world.refused(GetTimeline { repo: REPO.into(), session: Some(id.clone()), ..Default::default() }).message,
            world.failure("undo_session", json!({ "sessionId": id })),
            world.failure("restore", json!({ "at": id })),
            world.failure("what_changed", json!({ "since": id })),
            world.failure("read_file", json!({ "path": "a.ts", "at": id })),
            world.failure("git_command", json!({ "command": format!("diff {id}") })),
        ] {
            assert_has(&refusal, &["imported", "no snapshots"]);
        }
    }
    assert_has(&world.failure("restore", json!({ "at": "last-pass" })), &["has not seen"]);
    assert_has(&world.refused(PlanUndo { repo: REPO.into(), session: None }).message, &["no session to undo"]);

    // Resumed with hooks, the conversation gets a session that has snapshots.
    world.conversation("claude-code", "one").asked("Go on with it").edits("a.ts", "a", "b").says("Done.").ends();
    world.apply(world.owner(PlanUndo { repo: REPO.into(), session: None }));
    assert_eq!(world.project.read("a.ts"), "a\n");
    let verdicts: Vec<_> = world.sessions().iter().map(|it| (it.imported, it.reverted)).collect();
    assert!(verdicts.contains(&(true, false)) && verdicts.contains(&(false, true)), "{verdicts:?}");
}

#[test]
fn secrets_hidden_files_and_unwanted_prompts_are_never_stored() {
    let world = world_with(&[("a.ts", "a\n"), ("purged.txt", "p\n")]);
    world.configure("[history]\nexclude = [\"payroll/\"]\n[memory]\nstore_prompts = false");
    world.owner(Purge { repo: REPO.into(), path: "purged.txt".into() });
    let mut past = world.past("one", 48);
    past.asked("Mind the marmot").edits(".env").edits("payroll/bonus.csv").edits("purged.txt").edits("a.ts");
    past.sees("DB_PASSWORD=swordfish npm test", "password: swordfish").says("Your password is hunter22");
    world.import();
    assert_eq!(world.sessions()[0].turns[0].files, ["a.ts"]);
    for secret in ["marmot", "bonus.csv", "swordfish", "hunter22"] {
        assert_eq!(files_holding(world.engine.home().data_dir(), secret), [] as [PathBuf; 0], "{secret}");
    }
}

#[test]
fn a_damaged_transcript_is_named_and_the_rest_are_imported() {
    let world = world_with(&[]);
    world.past("sound", 48).asked("Fix the login");
    let mut damaged = world.past("damaged", 48);
    damaged.asked("Fix the logout").text += "not JSON\n";
    damaged.says("Fixed.");
    assert_has(&world.import(), &["1 conversation imported", "damaged.jsonl skipped: it is damaged: line 2"]);
    assert_eq!(world.sessions().len(), 1);
    assert_has(&world.refused(ImportConversations { client: Some("zed".into()) }).to_string(), &["codex, gemini"]);
}

#[test]
fn a_copy_of_a_turn_that_hooks_recorded_is_not_imported_even_once_it_is_forgotten() {
    let world = world_with(&[("a.txt", "a\n")]);
    let session = world.conversation("claude-code", "first").asked("About zanzibar").ends().session("About zanzibar");
    let mut resumed = world.past("second", 0);
    resumed.time = session.turns[0].started.timestamp();
    resumed.asked("About zanzibar").says("An island.").time += SignedDuration::from_mins(5);
    resumed.asked("And Pemba?");
    world.owner(ForgetSession { session: session.id });
    world.import();
    assert_eq!(world.sessions().iter().filter(|it| it.imported).map(|it| &it.goal).collect::<Vec<_>>(), ["And Pemba?"]);
}

#[test]
fn work_in_a_worktree_that_is_gone_has_the_projects_paths_and_its_own_branchs_failures() {
    let world = world_with(&[("src/cart.ts", "a\n")]);
    let mut past = world.past("one", 48);
    (past.folder, past.branch) = (world.project.path(".claude/worktrees/feat"), "worktree-feat");
    past.asked("Round the totals").edits("src/cart.ts").sees("npm test", "Exit code 1\nError: a cent").says("No.");
    world.past("old", 200 * 24).asked("Build it").sees("npm run build", "Exit code 1\nError: no").says("No.");
    world.import();
    assert_has(&world.text("recall", json!({ "path": "src/cart.ts" })), &["Round the totals", "changed src/cart.ts"]);
    let briefing = world.recall("");
    assert!(briefing.contains("on branch worktree-feat") && !briefing.contains("Still failing"), "{briefing}");
}

#[test]
fn old_conversations_that_are_imported_later_do_not_bury_todays() {
    let world = world_with(&[("a.ts", "a\n")]);
    let today = world.conversation("claude-code", "today");
    let id =
        today.asked("Fix the checkout").edits("a.ts", "a", "b").says("Fixed.").ends().session("Fix the checkout").id;
    for number in 0..205 {
        world.past(&number.to_string(), 1000 + number).asked("Fix the checkout").edits("a.ts").says("Fixed.");
    }
    world.import();
    for arguments in [json!({ "query": "checkout" }), json!({ "path": "a.ts" })] {
        let told = world.text("recall", arguments);
        assert!(told.lines().nth(1).unwrap().starts_with(&id), "{told}");
    }
}

#[test]
fn a_closed_file_stays_out_of_stored_output_however_it_is_named() {
    let world = world_with(&[("src/a.ts", "a\n"), ("private/a.ts", "a\n")]);
    world.configure("[history]\nexclude = [\"/private\"]");
    let (mut past, hooked) = (world.past("one", 48), world.conversation("codex", "hooked"));
    past.asked("Look around");
    hooked.asked("Look around");
    for (folder, command, output) in [
        ("src", "cat ../.env", "quagga"),
        ("src", "cat ../private/pay.csv", "quagga"),
        ("private", "cat pay.csv", "quagga"),
        ("", "cat .env*", "quagga"),
        (
            "",
            "grep -rn NAME .",
            "./.env:1:NAME quagga\n./.env-2-NEXT=quagga\nprivate/pay.csv:2:quagga\nsrc/a.ts:1:NAME okapi",
        ),
    ] {
        past.folder = world.project.path(folder);
        past.sees(command, output);
        for mut report in hooked.command_hooks(command, 0, output) {
            report.event.folders = vec![world.project.path(folder)];
            hooked.send(report);
        }
    }
    world.import();
    let outputs: Vec<_> = world.sessions().into_iter().flat_map(|it| it.commands).map(|it| it.output).collect();
    assert_eq!((outputs.len(), outputs.concat()), (10, "src/a.ts:1:NAME okapi".repeat(2)));
}
