//! Whether a session's tests passed, and whether its work was taken back.

use std::collections::BTreeSet;

use belay_testkit::{wait_for, wait_for_some};
use serde_json::json;

use super::*;
use crate::world::assert_has;

const FAILING: &str =
    "FAILED test_a.py::test_page - assert 1 == 2\n========== 4 failed, 6 passed in 0.12s ==========\n";
const PASSING: &str = "test_a.py ..........   [100%]\n\n========== 10 passed in 0.12s ==========\n";

fn after_a_session(then: impl FnOnce(&World)) -> bool {
    let world = world_with(&[("a.ts", "first line\nsecond line\n")]);
    world.project.git(&["switch", "-qc", "topic"]);
    world
        .conversation("codex", "one")
        .asked("Work")
        .edits("a.ts", "second line", "the session's work")
        .says("Done.")
        .ends();
    then(&world);
    world.snapshot();
    world.sessions()[0].reverted
}

#[test]
fn work_that_is_committed_stashed_or_on_another_branch_has_not_been_taken_back() {
    assert!(!after_a_session(|world| _ = world.project.commit("Work").git(&["switch", "-q", "main"])));
    assert!(!after_a_session(|world| _ = world.project.git(&["stash"])));
    assert!(!after_a_session(|world| {
        world.project.commit("Work").git(&["branch", "kept"]);
        world.project.git(&["reset", "--hard", "HEAD~1"]);
    }));
    assert!(!after_a_session(|world| {
        world.project.commit("Work");
        world.type_in("a.ts", "the session's work", "second line");
        world.project.git(&["stash"]);
    }));
}

#[test]
fn work_that_is_thrown_away_has() {
    assert!(after_a_session(|world| _ = world.project.git(&["reset", "--hard"])));
    assert!(after_a_session(|world| _ = world.project.git(&["restore", "."])));
    assert!(after_a_session(|world| _ = world.project.commit("Work").git(&["revert", "--no-edit", "HEAD"])));
}

#[test]
fn a_sessions_result_is_that_of_its_tests_whatever_they_are_piped_into() {
    let world = world_with(&[("a.py", "0\n")]);
    let claude = world.conversation("claude-code", "one");
    claude.asked("Fix paging").edits("a.py", "0", "1").sees("pytest 2>&1 | tail -5", 0, FAILING);
    claude.sees("ruff check", 0, "All checks passed!\n").sees("git status --short", 0, " M a.py\n").says("Done.");

    let result = claude.session("Fix paging").result.unwrap();
    assert_eq!((result.check.as_deref(), result.result), (Some("pytest"), CommandResult::Failed));
    assert_has(&world.recall("paging"), &["`pytest` failed (failure: \"", "assert 1 == 2", "`git status --short` ran"]);
    assert_has(&world.recall(""), &["`pytest` failed"]);

    claude
        .asked("Again")
        .sees("pytest test_a.py", 1, FAILING)
        .edits("a.py", "1", "2")
        .sees("pytest | tail", 0, PASSING)
        .says("Done.");
    let results: Vec<_> =
        claude.session("Fix paging").turns.into_iter().map(|turn| turn.result.unwrap().result).collect();
    assert_eq!(results, [CommandResult::Failed, CommandResult::Passed]);
    world.advance(1);
    claude.asked("Once more").edits("a.py", "2", "3").says("Done.");
    assert_has(&world.recall(""), &["`pytest` passed before its last edit"]);
    assert_has(&world.text("read_file", json!({ "path": "a.py", "at": "last-pass" })), &["\n2\n"]);
}

#[test]
fn the_last_pass_is_of_the_files_that_were_tested_and_not_of_a_part_of_a_failing_suite() {
    let world = world_with(&[("a.py", "broken\n")]);
    let claude = world.conversation("claude-code", "one");
    let [before, after] = claude.asked("Fix it").command_hooks("sed -i s/broken/fixed/ a.py && pytest", 0, PASSING);
    claude.send(before).world.replace("a.py", "broken", "fixed");
    claude.send(after).edits("a.py", "fixed", "worse").sees("pytest", 1, FAILING).sees("pytest test_b.py", 0, PASSING);
    world.apply(world.owner(PlanRestore { repo: REPO.into(), at: "last-pass".into(), paths: Vec::new() }));
    assert_eq!(world.project.read("a.py"), "fixed\n");
}

#[test]
fn the_last_pass_is_of_the_tests_that_fail_now_and_says_which() {
    let world = world_with(&[("a.py", "fixed\n"), ("b.py", "b\n")]);
    let claude = world.conversation("claude-code", "one");
    let at_last_pass = || world.text("read_file", json!({ "path": "a.py", "at": "last-pass" }));
    claude.asked("Tidy").sees("pytest", 0, PASSING).edits("a.py", "fixed", "worse").sees(
        "pytest test_b.py",
        0,
        PASSING,
    );
    assert_has(&at_last_pass(), &["\nworse\n"]);
    claude.edits("b.py", "b", "c").sees("pytest", 1, FAILING);
    assert_has(&at_last_pass(), &["\nfixed\n"]);
    let plan = world.owner(PlanRestore { repo: REPO.into(), at: "last-pass".into(), paths: Vec::new() });
    assert_has(&plan.preview.warnings.concat(), &["`pytest` passed on those files"]);

    claude.edits("a.py", "worse", "better").sees("pytest test_a.py", 0, PASSING);
    claude.edits("a.py", "better", "worst").sees("pytest", 1, FAILING);
    assert_has(&at_last_pass(), &["\nbetter\n"]);
}

#[test]
fn the_last_pass_is_this_branchs_if_it_has_one() {
    let world = world_with(&[("a.py", "first\n")]);
    let claude = world.conversation("claude-code", "one");
    let at_last_pass = || world.text("read_file", json!({ "path": "a.py", "at": "last-pass" }));
    claude.asked("Work").runs_git(&["switch", "-c", "topic"]).edits("a.py", "first", "topical");
    claude.sees("pytest", 0, PASSING).runs_git(&["commit", "-am", "Topic"]).runs_git(&["switch", "main"]);
    claude.sees("pytest", 0, PASSING).runs_git(&["switch", "topic"]).edits("a.py", "topical", "broken");
    assert_has(&at_last_pass(), &["\ntopical\n"]);
    claude.runs_git(&["switch", "-c", "new"]);
    assert_has(&at_last_pass(), &["\nfirst\n"]);
}

#[test]
fn the_last_pass_comes_along_with_a_merge() {
    let world = world_with(&[("a.py", "first\n")]);
    let claude = world.conversation("claude-code", "one");
    claude.asked("Work").sees("pytest", 0, PASSING).runs_git(&["switch", "-c", "topic"]);
    claude.edits("a.py", "first", "topical").sees("pytest", 0, PASSING).writes("NEWS", "Topics\n");
    claude
        .runs_git(&["add", "."])
        .runs_git(&["commit", "-m", "Topic"])
        .runs_git(&["switch", "main"])
        .runs_git(&["merge", "topic"])
        .edits("a.py", "topical", "broken");
    assert_has(&world.text("read_file", json!({ "path": "a.py", "at": "last-pass" })), &["\ntopical\n"]);
}

#[test]
fn a_commit_that_was_picked_for_another_branch_is_not_taken_back_by_a_reset() {
    assert!(!after_a_session(|world| {
        world.project.commit("Work").git(&["switch", "-q", "main"]);
        world.project.git(&["cherry-pick", "-x", "topic"]);
        world.project.git(&["switch", "-q", "topic"]);
        world.snapshot();
        world.project.git(&["reset", "--hard", "HEAD~1"]);
    }));
}

#[test]
fn a_commit_that_a_reset_drops_is_taken_back() {
    assert!(after_a_session(|world| _ = world.project.commit("Work").git(&["reset", "--hard", "HEAD~1"])));
}

#[test]
fn a_session_stays_reverted_when_another_makes_its_change_again() {
    let world = world_with(&[("a.py", "timeout = 30\n")]);
    let (first, second) = (world.conversation("codex", "one"), world.conversation("gemini", "two"));
    first.asked("Wait longer").edits("a.py", "30", "budget(90)").says("Done.").ends();
    world.type_in("a.py", "budget(90)", "30");
    second.asked("Slow mirrors").edits("a.py", "30", "budget(90)").says("Done.").ends();
    assert!(first.session("Wait longer").reverted && !second.session("Slow mirrors").reverted);
    assert_has(&world.why_not_undone(&first.session("Wait longer").id), &["someone else made the same change later"]);

    // Git keeps whole seconds.
    let taken_back = second.session("Slow mirrors").started;
    wait_for("the next second", || jiff::Timestamp::now().as_millisecond() > taken_back.0 + 1000);
    world.project.git(&["switch", "-qc", "mirrors"]);
    world.project.commit("Work").git(&["switch", "-q", "main"]);
    world.project.git(&["merge", "--squash", "mirrors"]);
    world.project.git(&["commit", "-qm", "Squashed"]);
    let subjects = |session: SessionInfo| BTreeSet::from_iter(session.commits.into_iter().map(|it| it.subject));
    let both = || Some(subjects(second.session("Slow mirrors"))).filter(|it| it.len() == 2);
    assert_eq!(wait_for_some("both commits", both), ["Work", "Squashed"].map(String::from).into());
    assert_eq!(subjects(first.session("Wait longer")).len(), 0);
}

#[test]
fn work_that_a_command_sets_aside_and_puts_back_is_not_reverted() {
    assert!(!after_a_session(|world| {
        world.conversation("gemini", "two").asked("Commit").runs("pre-commit run", |world| {
            world.type_in("a.ts", "the session's work", "second line");
            world.type_in("a.ts", "second line", "the session's work");
        });
        assert!(world.sessions().iter().all(|session| !session.reverted));
    }));
}

#[test]
fn a_pass_in_a_failing_folder_is_not_the_last_pass() {
    let world = world_with(&[("a.py", "fixed\n")]);
    let claude = world.conversation("claude-code", "one");
    claude.asked("Tidy").sees("pytest tests/", 0, PASSING).edits("a.py", "fixed", "worse");
    claude.sees("pytest tests/", 1, FAILING).sees("pytest tests/test_b.py", 0, PASSING);
    assert_has(&world.text("read_file", json!({ "path": "a.py", "at": "last-pass" })), &["\nfixed\n"]);
}

#[test]
fn a_pass_of_a_folder_makes_good_a_failure_in_it() {
    for (narrow, wide, is_mended) in [
        ("go test ./pkg/x", "go test ./...", true),
        ("pytest tests/test_a.py", "pytest tests/", true),
        ("pytest tests_slow/test_a.py", "pytest tests", false),
        ("go test ./pkg/x", "go test .", false),
        ("go test ./pkg/...", "go test ./pkg", false),
        ("go test ./pkg/x", "go test ./pkg", false),
    ] {
        let world = world_with(&[("a.py", "0\n")]);
        let claude = world.conversation("claude-code", "one");
        let passing = if wide.starts_with("go") { "ok  \tshop\t0.01s\n" } else { PASSING };
        claude.asked("Fix it").sees(narrow, 1, FAILING).edits("a.py", "0", "1").sees(wide, 0, passing).says("Done.");
        assert_eq!(claude.session("Fix it").result.unwrap().result == CommandResult::Passed, is_mended, "{wide}");
    }
}

#[test]
fn what_a_command_prints_of_a_hidden_file_is_not_kept() {
    let world = world_with(&[("a.py", "0\n")]);
    world.configure("[history]\nexclude = [\"payroll/\"]");
    let claude = world.conversation("claude-code", "one");
    claude.asked("Compare").sees("diff .env .env.example", 1, "< SMTP_LOGIN is quagga");
    claude.sees(&format!("cat '{}'", world.project.path("payroll/bonus.csv").display()), 0, "quagga,9000");
    claude.sees("grep -r 9 payroll", 0, "quagga,9000").sees("cat a.py", 0, "okapi").says("Done.");
    let kept = format!("{:?}{}", claude.session("Compare"), world.recall("compare"));
    assert!(kept.contains("okapi") && !kept.contains("quagga"), "{kept}");
}

#[test]
fn a_bisection_starts_where_the_piped_check_last_passed_and_names_the_turn() {
    let test = "import unittest, a\nclass T(unittest.TestCase):\n    def test(self): assert a.x < 2\n";
    let world = world_with(&[("a.py", "x = 0\n"), ("test_a.py", test)]);
    let claude = world.conversation("claude-code", "one");
    claude.asked("hi, can you look at the repo");
    claude.sees("python3 -m unittest 2>&1 | tail -3", 0, "Ran 1 test in 0.000s\n\nOK\n").says("Looks fine.");
    claude.asked("Make it one").edits("a.py", "0", "1").says("Done.");
    claude.asked("Make it two").edits("a.py", "1", "2").says("Done.");
    claude.sees("python3 -m unittest 2>&1 | tail -3", 0, "Ran 1 test in 0.000s\n\nFAILED (failures=1)\n");

    let token = world.fact("find_breaking_change", json!({ "command": "python3 -m unittest" }), "confirm_token");
    let found = belay_testkit::wait_for_some("the bisection", || {
        Some(world.text("find_breaking_change", json!({ "confirm_token": token })))
            .filter(|text| !text.contains("status: running"))
    });
    assert_has(&found, &[&format!("made by {}/3 of claude-code, \"Make it two\"", world.sessions()[0].id)]);
}

#[test]
fn a_session_that_works_on_a_file_again_after_an_undo_is_no_longer_reverted() {
    let world = world_with(&[("a.ts", "start();\n")]);
    let codex = world.conversation("codex", "one");
    codex.asked("Try").edits("a.ts", "start();\n", "start();\nfirst();\nsecond();\n").says("Done.").ends();
    let is_reverted = || {
        world.recall("try");
        codex.session("Try").reverted
    };
    world.undo(&codex.session("Try").id);
    assert!(is_reverted());
    codex.asked("Again").edits("a.ts", "start();\n", "start();\nanother(way);\n").says("Done.").ends();
    assert!(!is_reverted());
}

#[test]
fn discarding_a_sessions_formatting_does_not_take_back_the_work_that_it_committed() {
    let untidy: String = (1..=5).map(|number| format!("call( {number} );\n")).collect();
    let world = world_with(&[("a.ts", &format!("start();\n{untidy}"))]);
    let codex = world.conversation("codex", "one");
    codex.asked("Add").edits("a.ts", "start();\n", "start();\nkept();\n").runs_git(&["commit", "-qam", "Add"]);
    codex.runs("prettier -w .", |world| world.replace("a.ts", &untidy, &untidy.replace(' ', ""))).says("Done.").ends();
    world.project.git(&["reset", "--hard"]);
    world.snapshot();
    world.recall("add");
    assert!(!codex.session("Add").reverted);
}
