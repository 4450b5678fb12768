use belay_engine::api::{HookMoment::*, *};
use belay_testkit::files_holding;
use serde_json::json;

use crate::world::{REPO, World, assert_has};

impl World {
    fn hear_from(&self, assistant: &str, moment: HookMoment) -> Option<String> {
        // After each conversation's end, the next is a new one.
        let ended = self.engine.call(Caller::Window, GetSessions { repo: REPO.into(), limit: None });
        let ended = ended.map_or(0, |all| all.sessions.iter().filter(|it| it.ended.is_some()).count());
        self.hear_in(assistant, &format!("{assistant}-{ended}"), moment)
    }

    fn hear_in(&self, assistant: &str, conversation: &str, moment: HookMoment) -> Option<String> {
        let (conversation, folders) = (conversation.into(), vec![self.project.path("src")]);
        self.owner(HookEvent { assistant: assistant.into(), conversation, folders, moment }).briefing
    }

    fn hear(&self, moment: HookMoment) -> Option<String> {
        self.hear_from("claude-code", moment)
    }

    fn edit_with_hook(&self, path: &str, content: &str) {
        self.project.write(path, content);
        self.hear(AfterEdit { paths: vec![self.project.path(path)] });
    }
}

fn prompt(prompt: &str) -> HookMoment {
    Prompt { prompt: prompt.into() }
}

fn ran(exit_code: Option<i64>, output: &str) -> HookMoment {
    AfterCommand { command: "npm test".into(), exit_code, failed: false, output: output.into() }
}

fn said(words: &str) -> HookMoment {
    EndOfTurn { closing_words: Some(words.into()) }
}

#[test]
fn a_conversation_becomes_one_session_with_its_turns_edits_and_results() {
    let world = World::with(&[("src/auth.ts", "0\n")]);
    world.hear(prompt("Fix the login timeout"));
    world.edit_with_hook("src/auth.ts", "1\n");
    world.hear(ran(Some(1), "running\nAssertionError: expected 200, got 401\n1 failed"));
    world.hear(said("Raised the limit.\nIt may not be enough."));
    world.hear(prompt("Still failing, look at clocks"));
    world.edit_with_hook("src/auth.ts", "2\n");
    world.hear(ran(Some(0), "ok"));
    world.hear(said("Allowed for skew."));
    world.hear(End);
    let [session] = world.sessions().try_into().unwrap();
    assert_eq!((session.goal.as_str(), session.ended.is_some()), ("Fix the login timeout", true));
    assert_eq!(world.main_line()[..2], ["Allowed for skew.", "Raised the limit."]);
    let seen = "`npm test` failed, then passed (failure: \"AssertionError: expected 200, got 401\")";
    assert_has(
        &world.recall("clocks"),
        &["claude-code", "Also asked: \"Still failing", seen, "said: \"Raised the limit."],
    );
    let entries = world.owner(GetTimeline { repo: REPO.into(), ..GetTimeline::default() }).entries;
    let results: Vec<_> = entries[..2].iter().map(|entry| entry.commands[0].result).collect();
    assert_eq!(results, [CommandResult::Passed, CommandResult::Failed]);
}

#[test]
fn a_command_is_tied_to_the_snapshot_before_it_and_no_exit_code_is_no_pass() {
    let world = World::with(&[("src/a.ts", "0\n")]);
    world.hear(prompt("Clean up"));
    world.project.write("src/a.ts", "precious\n");
    world.hear(BeforeCommand { command: "npm test".into() });
    world.project.remove("src/a.ts");
    world.hear(ran(None, ""));
    let run = &world.sessions()[0].commands[0];
    assert_eq!(run.result, CommandResult::Unknown);
    assert_eq!(world.history(&["show", &format!("{}:src/a.ts", run.snapshot)]).trim(), "precious");
}

#[test]
fn start_session_joins_the_same_assistants_conversation_in_either_order() {
    let world = World::with(&[]);
    let [claude, cursor] = ["Claude Code", "cursor"].map(|name| world.add_client(name, Access::default()));
    let start = |client| world.call_as(client, "start_session", json!({ "description": "Stated goal" })).text;
    world.hear(prompt("hi"));
    assert_has(&start(&claude), &["Joined", &world.sessions()[0].id]);
    assert_has(&start(&cursor), &["Started"]);
    world.hear_from("cursor", prompt("go on"));
    let goals: Vec<_> = world.sessions().into_iter().map(|session| session.goal).collect();
    assert_eq!(goals, ["Stated goal"; 2]);
    assert!(!world.call_as(&claude, "end_session", json!({ "sessionId": world.sessions()[1].id })).is_error);
    world.hear_in("claude-code", "claude-code-0", said("Done."));
    assert_eq!(world.sessions().len(), 2);
}

#[test]
fn cursors_doubled_events_count_once_and_a_turn_of_talk_leaves_no_checkpoint() {
    let world = World::with(&[("a.ts", "0\n")]);
    for moment in [prompt("Why?"), prompt("Why?"), ran(Some(0), "a"), ran(Some(0), "b"), said("Because.")] {
        world.hear_from("cursor", moment);
    }
    assert_eq!((world.sessions()[0].commands.len(), world.main_line().len()), (1, 1));
}

#[test]
fn the_briefing_is_short_or_says_that_the_folder_is_not_recorded() {
    let world = World::with(&[]);
    for number in 0..8 {
        world.hear(prompt(&format!("Task {number} {}", "語".repeat(300))));
        world.hear(ran(Some(0), ""));
        world.hear(End);
    }
    let briefing = world.hear(Start).unwrap();
    assert!(briefing.len() <= 1200 && briefing.contains("Task 7") && briefing.contains("passed"), "{briefing}");
    world.owner(SetPaused { repo: None, paused: true });
    assert_has(&world.hear(Start).unwrap(), &["not recorded", "paused"]);
    world.owner(RemoveRepo { repo: REPO.into(), delete_history: false });
    assert_has(&world.hear(Start).unwrap(), &["not recorded", "belay add"]);
}

#[test]
fn keys_are_masked_prompts_can_be_turned_off_and_a_sessions_text_can_be_deleted() {
    let world = World::with(&[("a.ts", "0\n")]);
    let home = world.engine.home().data_dir();
    let is_stored = |text| !files_holding(home, text).is_empty();
    world.hear(prompt(&format!("Deploy zanzibar with DB_PASSWORD=swordfish {}", "x".repeat(100_000))));
    world.hear(ran(Some(1), "cannot reach postgres://app:swordfish@timbuktu"));
    world.hear(End);
    let session = &world.sessions()[0];
    assert!(session.goal.len() < 2100 && world.recall("zanzibar").contains(&session.id));
    assert!(!is_stored("swordfish") && is_stored("timbuktu"));
    world.owner(ForgetSession { session: session.id.clone() });
    assert!(!is_stored("zanzibar") && !is_stored("timbuktu"));
    assert_has(&world.recall("zanzibar"), &["No session in"]);

    world.configure("[memory]\nstore_prompts = false");
    world.hear(prompt("Visit kilimanjaro"));
    world.edit_with_hook("a.ts", "1\n");
    world.hear(EndOfTurn { closing_words: None });
    assert_eq!((world.sessions().len(), world.main_line()[0].as_str()), (2, "End of turn"));
    assert!(!is_stored("kilimanjaro"));
}

#[test]
fn a_resumed_conversation_is_one_session_and_undo_takes_back_all_of_it() {
    let mut world = World::with(&[("a.ts", "0\n"), ("b.ts", "0\n"), ("c.ts", "0\n")]);
    let turn = |world: &World, asked: &str, path: &str| {
        world.hear_in("codex", "resumed", prompt(asked));
        world.project.write(path, "1\n");
        world.hear_in("codex", "resumed", AfterEdit { paths: vec![world.project.path(path)] });
        world.hear_in("codex", "resumed", said("Done."));
    };
    turn(&world, "Add paging", "a.ts");
    world.hear_in("codex", "resumed", End);
    turn(&world, "yes go on", "b.ts");
    world.restart(|world| world.advance(24 * 3600));
    turn(&world, "and the rest", "c.ts");

    let [session] = world.sessions().try_into().unwrap();
    assert_eq!((session.goal.as_str(), session.ended), ("Add paging", None));
    let plan = world.owner(PlanUndo { repo: REPO.into(), session: None }).plan;
    world.owner(ApplyPlan { plan, leave_out: Vec::new() });
    assert_eq!(["a.ts", "b.ts", "c.ts"].map(|path| world.project.read(path)), ["0\n"; 3]);
}
