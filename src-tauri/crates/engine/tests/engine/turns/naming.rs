//! Every answer names the turn and its own prompt, and a turn's id is taken wherever a session's is.

use belay_testkit::files_holding;
use serde_json::json;

use super::*;
use crate::world::assert_has;

/// Twenty prompts, of which the fourth is about pagination. Gives the session's id.
fn long_conversation(world: &World) -> String {
    let claude = world.conversation("claude-code", "one");
    claude.asked("hi, can you look at the repo").says("Seen.");
    for number in 2..=20 {
        match number {
            4 => claude
                .asked("Add pagination to the orders")
                .writes("orders.ts", "const pageSize = 20;\n")
                .says("Orders come in pages."),
            _ => claude
                .asked(&format!("Tweak colour {number}"))
                .writes("theme.css", &format!("c{number}\n"))
                .says("Tweaked."),
        };
    }
    claude.ends().session("hi, can you look at the repo").id
}

#[test]
fn answers_about_a_long_conversation_name_the_turn_and_its_own_prompt() {
    let world = world_with(&[("theme.css", "c\n")]);
    let id = long_conversation(&world);
    let (turn, prompt) = (&format!("{id}/4"), "Add pagination to the orders");
    for (tool, arguments) in [
        ("recall", json!({ "query": "pagination" })),
        ("recall", json!({ "path": "orders.ts" })),
        ("recall", json!({ "query": turn })),
        ("search_history", json!({ "text": "pageSize" })),
        ("what_changed", json!({ "path": "orders.ts" })),
        ("what_changed", json!({ "since": turn, "until": turn })),
        ("undo_session", json!({ "sessionId": turn })),
    ] {
        let answer = world.text(tool, arguments);
        assert_has(&answer, &[turn, prompt]);
        assert!(!answer.contains(&format!("{id}/3")) && !answer.contains(&format!("{id}/5")), "{answer}");
    }
    assert_has(&world.recall(""), &[&format!("{id}/20 (")]);
    assert_has(&world.text("git_command", json!({ "command": format!("show {id}/5:theme.css") })), &["c5"]);
    let of_turn = world.owner(GetTimeline { repo: REPO.into(), session: Some(turn.clone()), ..GetTimeline::default() });
    let [entry] = of_turn.entries.try_into().unwrap();
    assert_eq!((entry.turn.as_ref(), entry.subject.as_str()), (Some(turn), "Orders come in pages."));
}

#[test]
fn the_timeline_shows_the_persons_saves_as_theirs_in_a_turn_and_between_two() {
    let world = world_with(&[("a.ts", "0\n")]);
    let claude = world.conversation("claude-code", "one");
    claude.asked("First").edits("a.ts", "0", "1").world.save("during.md", "mine\n");
    claude.says("Done.").world.save("between.md", "mine\n");
    claude.asked("Second").edits("a.ts", "1", "2").says("Done too.");

    let clients = |request| -> Vec<_> {
        world.owner(GetTimeline { repo: REPO.into(), ..request }).entries.into_iter().map(|it| it.client).collect()
    };
    let its = || Some("claude-code".to_owned());
    assert_eq!(clients(GetTimeline::default()), [its(), None, its(), None]);
    assert_eq!(clients(GetTimeline { path: Some("during.md".into()), ..GetTimeline::default() }), [None]);
}

#[test]
fn one_turns_text_can_be_deleted() {
    let world = world_with(&[("a.ts", "0\n")]);
    let claude = world.conversation("claude-code", "one");
    claude
        .asked("Visit zanzibar")
        .says("Visited.")
        .asked("Visit timbuktu")
        .sees("ping timbuktu", 1, "no")
        .says("No.")
        .ends();
    assert_has(&world.recall("timbuktu"), &["/2"]);

    world.owner(ForgetSession { session: format!("{}/2", world.sessions()[0].id) });
    assert_eq!(files_holding(world.engine.home().data_dir(), "timbuktu"), [] as [std::path::PathBuf; 0]);
    assert_has(&world.recall("zanzibar"), &["Visit zanzibar"]);
}

#[test]
fn blame_names_the_turn_the_person_and_the_projects_author() {
    let world = world_with(&[("a.txt", "old (1)\ntwo\nthree\n")]);
    let talk = world.conversation("codex", "one");
    talk.asked("Shout").edits("a.txt", "two", "TWO");
    world.type_in("a.txt", "three", "mine");
    let turn = talk.says("Done.").ends().session("Shout").turns[0].id.clone();
    let author = world.project.git(&["log", "-1", "--format=%an"]);
    let names = [author.trim(), &format!("codex {turn}"), "the person"];

    let usual = world.text("git_command", json!({ "command": "blame a.txt" }));
    assert_eq!(usual.lines().count(), 3, "{usual}");
    usual.lines().zip(names).for_each(|(line, name)| assert_has(line, &[&format!("({name} ")]));
    let porcelain = world.text("git_command", json!({ "command": "blame --line-porcelain a.txt" }));
    assert_eq!(porcelain.lines().filter_map(|line| line.strip_prefix("author ")).collect::<Vec<_>>(), names);
}

#[test]
fn blame_gives_no_author_to_a_line_that_several_committed() {
    let project = belay_testkit::Project::with([("a.txt", "one\n}\n")]).committed();
    project.write("a.txt", "one\n}\ntwo\n}\n").git(&["commit", "-qam", "More", "--author", "Other <o@example.com>"]);
    let blamed = World::on(project).text("git_command", json!({ "command": "blame a.txt" }));
    assert_eq!(Vec::from_iter(blamed.lines().map(|line| line.contains("(Other"))), [false, false, true, false]);
}

#[test]
fn a_session_with_one_of_two_words_is_quoted_but_is_no_result() {
    let world = world_with(&[("a.py", "0\n")]);
    for number in (0..30).map(|number| number.to_string()) {
        world.conversation("codex", &number).asked(&format!("Tidy page {number}")).says("Done.").ends();
    }
    world.conversation("codex", "one").asked("Cache the list of rooms").says("Done.").ends();
    let told = world.recall("Redis cache");
    assert!(told.starts_with("Nothing found") && !told.contains("session-"), "{told}");
    assert_has(&told, &["mentions: redis", "ask with its words: \"Cache the list of rooms\""]);
    assert_has(&world.recall("Are rooms cached in Redis?"), &["1 matching session"]);
}
