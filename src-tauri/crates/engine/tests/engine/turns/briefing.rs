//! What a new conversation is told of where the work stands.

use belay_engine::api::HookMoment::Start;
use belay_testkit::wait_for_some;

use super::{Conversation, world_with};
use crate::world::{World, assert_has};

const FAILING: &str =
    "E     Use -v to get more diff\nFAILED tests/test_a.py::test_page - KeyError: 'id'\n1 failed in 0.1s";
const PASSING: &str = "3 passed in 0.1s";

impl World {
    fn briefing(&self) -> String {
        self.sessions();
        self.owner(self.conversation("claude-code", "fresh").report(Start)).briefing.unwrap()
    }
}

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
        .writes("brush.js", "wide\n")
        .runs("git add brush.js && git commit -m Brush", |world| {
            world.project.git(&["add", "brush.js"]);
            world.project.git(&["commit", "-m", "Brush"]);
        })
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

#[test]
fn a_run_between_a_stash_and_its_pop_says_nothing_of_the_work() {
    for (with_work, without, is_failing) in [(FAILING, PASSING, true), (PASSING, FAILING, false)] {
        let world = world_with(&[("a.py", "a = 1\n")]);
        let talk = world.conversation("codex", "one");
        talk.asked("Change it").edits("a.py", "1", "2").sees("pytest | tail", 0, with_work);
        talk.runs_git(&["stash", "-q"])
            .runs("pip freeze > lock.txt", |world| _ = world.project.write("lock.txt", "pytest\n"))
            .sees("pytest | tail", 0, without)
            .runs_git(&["stash", "pop"])
            .says("So.")
            .ends();
        assert_eq!(world.briefing().contains("Still failing"), is_failing);
        assert_eq!(talk.session("Change it").result.unwrap().output, with_work);
    }
}

#[test]
fn a_failure_comes_along_to_a_branch_that_was_made_a_moment_ago() {
    let world = world_with(&[("a.py", "a = 1\n")]);
    let talk = world.conversation("codex", "one");
    talk.asked("Change it").edits("a.py", "1", "2").sees("pytest | tail", 0, FAILING).says("Stuck.").ends();
    world.project.git(&["switch", "-c", "paging"]);
    let briefing = world.owner(world.conversation("codex", "two").report(Start)).briefing.unwrap();
    assert_has(&briefing, &["(branch paging)", "Still failing: `pytest` failed with \"FAILED", "KeyError: 'id'"]);
}

#[test]
fn a_pass_speaks_only_for_the_files_that_it_ran() {
    for (failed, passed, told) in [
        ("pytest tests/test_a.py", "pytest tests/test_b.py tests/test_a.py", None),
        ("pytest tests/test_a.py::test_page", "pytest tests/test_a.py", None),
        ("pytest tests/test_b.py tests/test_a.py", "pytest tests/test_b.py", Some("Still failing")),
        ("pytest", "pytest tests/test_b.py", Some("Still failing")),
        ("cd web && pytest", "cd api && pytest tests/test_a.py", Some("Still failing")),
        ("npm test", "npm run tests", Some("Still failing")),
        ("pytest -c unit.ini tests/test_a.py", "pytest -c unit.ini", None),
        ("pytest -k page", "pytest tests/", Some("have since passed in `pytest tests/`")),
    ] {
        let world = world_with(&[("a.py", "a = 1\n")]);
        let talk = world.conversation("codex", "one");
        talk.asked("Fix it").sees(failed, 1, FAILING).edits("a.py", "1", "2");
        world.advance(1);
        talk.sees(passed, 0, PASSING).says("So.");
        let briefing = world.briefing();
        assert!(told.map_or(!briefing.contains("fail"), |told| briefing.contains(told)), "{failed}: {briefing}");
    }
}

#[test]
fn an_interrupted_turn_is_not_given_the_words_of_the_one_before() {
    let world = world_with(&[("a.py", "a = 1\n")]);
    world.conversation("codex", "one").asked("Look").says("All is well.").asked("Change it").edits("a.py", "1", "2");
    assert_has(&world.briefing(), &["has no closing words, and an earlier one said \"All is well.\""]);
}

#[test]
fn one_turn_can_be_taken_back_and_a_scratch_file_is_no_attempt() {
    let world = world_with(&[("a.py", "limit = 1\n\n\nsecure = False\n")]);
    let talk = world.conversation("codex", "one");
    talk.asked("Raise the limit").writes("probe.py", "print(limit)\n").edits("a.py", "1", "2000");
    talk.runs("rm probe.py", |world| _ = world.project.remove("probe.py")).says("Raised.");
    talk.asked("Secure the cookies").edits("a.py", "False", "True").says("Secured.").ends();
    let turn = talk.session("Raise the limit").turns[1].id.clone();
    world.undo(&turn);
    let briefing = wait_for_some("the undo to be judged", || Some(world.briefing()).filter(|it| it.contains("Tried")));
    assert_has(&briefing, &[&format!("Tried and taken back: {turn} \"Secure the cookies\" in a.py")]);
    assert_eq!(briefing.matches("taken back").count(), 1, "{briefing}");
    assert_has(&world.recall(&turn), &["changed a.py (taken back)"]);
}

#[test]
fn work_that_is_done_while_other_work_is_stashed_has_its_results() {
    let world = world_with(&[("a.py", "a = 1\n"), ("b.py", "b = 1\n")]);
    let talk = world.conversation("codex", "one");
    talk.asked("Change it").edits("a.py", "1", "2").sees("pytest", 0, PASSING).runs_git(&["stash", "-q"]);
    world.advance(1);
    talk.edits("b.py", "1", "2").sees("pytest", 1, FAILING).runs_git(&["stash", "pop"]).says("So.").ends();
    assert_has(&world.briefing(), &["Still failing"]);
}

#[test]
fn work_that_a_later_turn_checks_wraps_joins_or_moves_is_not_taken_back() {
    const CALL: &str = "register(handlers.on_timeout, retries=3, backoff='linear')\n";
    const WRAPPED: &str = "register(\n  handlers.on_timeout,\n  retries=3,\n  backoff=\"linear\",\n)\n";
    type Later = fn(&Conversation<'_>);
    let cases: [(&str, Later); 5] = [
        (CALL, |it| {
            _ = it.edits("a.py", CALL, "").sees("pytest", 1, FAILING).edits("a.py", "\n", &format!("\n{CALL}"))
        }),
        (CALL, |it| _ = it.edits("a.py", CALL, WRAPPED)),
        (WRAPPED, |it| _ = it.edits("a.py", WRAPPED, CALL)),
        (CALL, |it| _ = it.writes("b.py", CALL).edits("a.py", CALL, "")),
        (CALL, |it| _ = it.edits("a.py", CALL, "").writes("b.py", CALL)),
    ];
    for (number, (work, later)) in cases.into_iter().enumerate() {
        let world = world_with(&[("a.py", "start()\n")]);
        let talk = world.conversation("codex", "one");
        talk.asked("Retry").edits("a.py", "\n", &format!("\n{work}")).sees("pytest", 0, PASSING).says("Done.");
        later(talk.asked("Go over it"));
        talk.says("Done.").ends();
        world.recall("retry");
        assert!(!world.briefing().contains("taken back"), "case {number}: {}", world.briefing());
    }
}

#[test]
fn a_check_counts_unless_its_own_line_has_stashed_the_work() {
    for (line, counts) in [
        ("git stash pop && pytest", true),
        ("git stash && git pull && git stash pop && pytest", true),
        ("git stash list; pytest", true),
        ("git stash -q && pytest", false),
        ("git stash; pytest; git stash pop", false),
        ("pytest; git stash pop", false),
    ] {
        let world = world_with(&[("a.py", "a = 1\n")]);
        world.conversation("codex", "one").asked("Look").sees(line, 1, FAILING).says("So.").ends();
        assert_eq!(world.briefing().contains("Still failing"), counts, "{line}");
    }
}

#[test]
fn an_attempt_is_taken_back_after_an_interruption_after_a_print_and_by_a_comment_that_quotes_it() {
    const SORT: &str = "items.sort()\n";
    type Day = fn(&Conversation<'_>);
    let days: [Day; 3] = [
        |it| it.edits("a.py", "end", &format!("{SORT}end")).world.type_in("a.py", SORT, ""),
        |it| {
            it.edits("a.py", "end", "print(items)\nend").sees("pytest", 0, PASSING);
            it.edits("a.py", "print(items)\n", SORT).sees("pytest", 0, PASSING).edits("a.py", SORT, "").says("No.");
        },
        |it| {
            it.edits("a.py", "end", &format!("{SORT}end")).says("Done.").asked("Undo that");
            it.edits("a.py", SORT, "# Never call items.sort() here, as callers share the list.\n").says("Done.");
        },
    ];
    for (number, day) in days.into_iter().enumerate() {
        let world = world_with(&[("a.py", "start()\nend()\n")]);
        let talk = world.conversation("codex", "one");
        day(talk.asked("Order them"));
        talk.ends();
        world.recall("order");
        assert!(world.briefing().contains("\"Order them\" in a.py"), "day {number}: {}", world.briefing());
    }
}

#[test]
fn a_builds_error_in_an_excluded_folder_is_its_failure() {
    let world = world_with(&[("a.c", "int a;\n")]);
    world.configure("[history]\nexclude = [\"generated/\"]");
    let output = "generated/api.c:1:20: error: 'missing' undeclared\nmake: *** [Makefile:2: all] Error 1";
    world.conversation("codex", "one").asked("Build").sees("make", 2, output).says("No.").ends();
    assert_has(&world.briefing(), &["'missing' undeclared"]);
}
