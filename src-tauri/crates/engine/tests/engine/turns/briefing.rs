//! What a new conversation is told of where the work stands.

use belay_engine::api::HookMoment::Start;
use belay_testkit::wait_for_some;

use super::world_with;
use crate::world::assert_has;

#[test]
fn the_briefing_says_where_the_work_stands_with_this_branch_first() {
    let world = world_with(&[("a.py", "a = 1\n"), ("b.py", "b = 1\n"), (".gitignore", "notes/\n")]);
    world.project.write("notes/plan.md", "Mine.\n");
    let first = world.conversation("codex", "first");
    first.asked("Try a cache").edits("a.py", "1", "cached()").says("Cached.").ends();
    world.type_in("a.py", "cached()", "1");
    let second = world.conversation("claude-code", "second");
    second.asked("Speed it up").edits("b.py", "1", "2").runs_git(&["clean", "-fdx"]);
    second.sees("pytest", 1, "E   assert 2 == 1\n1 failed").says("Next, look at the index.").ends();
    let third = world.conversation("gemini", "third");
    third
        .asked("Paint it")
        .runs_git(&["switch", "-c", "paint"])
        .sees("npm test", 1, "Error: no brush")
        .says("No.")
        .ends();
    world.project.git(&["switch", "main"]);
    world.snapshot();

    let fresh = world.conversation("claude-code", "fresh");
    let judged = || world.owner(fresh.report(Start)).briefing.filter(|briefing| briefing.contains("taken back"));
    let briefing = wait_for_some("the first attempt to be judged", judged);
    let facts = [
        "asked \"Speed it up\"; it last said \"Next, look at the index.\"",
        "Still failing: `pytest` failed with \"assert 2 == 1\"",
        "`belay rescue`: notes/plan.md",
        "Uncommitted, 1 file: b.py",
        "\"Try a cache\" in a.py",
        "Earlier, on branch paint: ",
    ];
    assert_has(&briefing, &facts);
    assert!(briefing.len() <= 1200 && !briefing.contains("brush"), "{briefing}");
}

#[test]
fn an_attempt_that_a_turn_gave_up_itself_is_told_although_the_file_stays_changed() {
    let world = world_with(&[("a.py", "a = 1\nb = 1\n")]);
    let talk = world.conversation("codex", "first");
    talk.asked("Raise it").edits("a.py", "a = 1", "a = 2").sees("pytest", 1, "1 failed");
    talk.edits("a.py", "a = 2", "a = 1").edits("a.py", "b = 1", "b = 2").says("Done.");
    assert_has(&world.recall(""), &["Tried and taken back: ", "/1 \"Raise it\" in a.py"]);
}

#[test]
fn a_failure_on_a_branch_that_the_conversation_has_left_is_not_this_branchs() {
    let world = world_with(&[("a.py", "a = 1\n")]);
    let talk = world.conversation("codex", "first");
    talk.asked("Try it").runs_git(&["switch", "-c", "try"]).edits("a.py", "1", "2").sees("pytest", 1, "1 failed");
    assert_has(&world.recall(""), &["Still failing"]);
    talk.runs_git(&["commit", "-qam", "Try"]).runs_git(&["switch", "main"]).says("Left.");
    assert!(!world.recall("").contains("Still failing"));
}

#[test]
fn this_branchs_last_words_outlast_many_sessions_on_another() {
    let world = world_with(&[("a.py", "a = 1\n")]);
    world.conversation("codex", "first").asked("Begin").says("Next, the index.").ends();
    world.project.git(&["switch", "-qc", "paint"]);
    world.save("a.py", "a = 2\n");
    for id in 0..9 {
        world.conversation("codex", &id.to_string()).asked("Paint").says("Painted.").ends();
    }
    world.project.commit("Paint").git(&["switch", "-q", "main"]);
    world.snapshot();
    assert_has(&world.recall(""), &["Next, the index."]);
}
