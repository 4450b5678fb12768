//! What a hook tells an assistant unasked.

use belay_engine::api::{HookMoment::*, *};
use belay_testkit::{files_holding, wait_for};

use super::{Conversation, world_with};
use crate::world::{REPO, World, assert_has};

const HTTP: &str = "src/http.js";
const SOURCE: &str =
    "function send(url) {\n  return get(url, 30);\n}\n\nfunction load(url) {\n  return read(url);\n}\n";
const PASSED: &str = "===== 3 passed in 0.10s =====";

fn failing(test: &str, error: &str, line: u32) -> String {
    format!(
        "E   {error}\n\n/home/ci{line}/test_a.py:{line}: Error\nFAILED test_a.py::{test} - {error}\n= 1 failed in 0.{line}s ="
    )
}

fn shop() -> World {
    world_with(&[(HTTP, SOURCE), ("test_a.py", "def test_login(): ...\ndef test_cart(): ...\n"), ("b.txt", "b\n")])
}

impl Conversation<'_> {
    /// What the model is told in answer to a hook.
    fn told(&self, report: HookReport) -> Option<String> {
        let told = self.world.owner(HookReport { sent: None, ..report }).briefing;
        assert!(told.iter().flat_map(|told| told.split("Belay's record")).all(|hint| hint.len() <= 600), "{told:?}");
        told
    }

    fn told_after_edit(&self, old: &str, new: &str) -> Option<String> {
        let [before, after] = self.edit_hooks(HTTP, Some(old), new);
        self.send(before).world.replace(HTTP, old, new);
        self.told(after)
    }

    /// An edit whose hook's answer the assistant drops.
    fn edits_unheard(&self, old: &str, new: &str) -> &Self {
        let [_, after] = self.edit_hooks(HTTP, Some(old), new);
        self.world.replace(HTTP, old, new);
        assert_eq!(self.told(HookReport { is_answer_dropped: true, ..after }), None);
        self
    }

    fn told_after_tests(&self, output: &str) -> Option<String> {
        let [before, after] = self.command_hooks("pytest 2>&1 | tail -20", 0, output);
        self.send(before).told(after)
    }

    fn told_at_prompt(&self, prompt: &str) -> Option<String> {
        self.told(self.report(Prompt { prompt: prompt.into() }))
    }

    fn turn(&self, goal: &str, number: usize) -> String {
        self.session(goal).turns[number - 1].id.clone()
    }
}

/// Codex raises the timeout, and the test still fails. Gives that turn's id.
fn failed_attempt(world: &World) -> String {
    let first = world.conversation("codex", "first");
    first.asked("Fix the login").edits(HTTP, "get(url, 30);", "get(url, 60, 'slow');");
    first.told_after_tests(&failing("test_login", "assert 401 == 200", 7));
    first.says("That did not help.").ends().turn("Fix the login", 1)
}

#[test]
fn an_edit_that_repeats_a_failed_attempt_is_told_once_what_came_of_it() {
    let world = shop();
    let attempt = failed_attempt(&world);
    world.project.git(&["checkout", "."]);
    world.snapshot();

    let second = world.conversation("claude-code", "second");
    second.asked("Logging in is broken");
    assert_eq!(second.told_after_edit("read(url)", "get(url, 60, 'slow')"), None, "the same line in another function");
    let again = "get(\n    url,\n    60, // longer\n    \"slow\",\n  )";
    let hint = second.told_after_edit("get(url, 30);", again).unwrap();
    assert_has(&hint, &[&attempt, "Fix the login", "`pytest` failed", "401 == 200", "taken back by the person"]);

    second.told_after_tests(PASSED);
    assert_eq!(second.told_after_edit(again, "get(url, 30);"), None, "going back is no attempt");
    second.told_after_tests(PASSED);
    assert_eq!(second.told_after_edit("get(url, 30);", again), None, "it has been told");
    let hints = &second.session("Logging in is broken").turns[0].hints;
    assert_eq!(hints.iter().map(|it| (it.kind, &it.text)).collect::<Vec<_>>(), [(HintKind::RepeatedAttempt, &hint)]);
    assert_eq!(world.owner(GetStats { repo: None }).repos[0].hints, 1);

    world.owner(ForgetSession { session: attempt });
    assert_eq!(files_holding(world.engine.home().data_dir(), "Fix the login"), Vec::<std::path::PathBuf>::new());
}

#[test]
fn a_turn_that_goes_round_in_a_circle_is_told_so_even_through_sed() {
    let world = shop();
    let talk = world.conversation("claude-code", "one");
    talk.asked("Fix the login");
    for (old, new) in [("30", "60"), ("60", "90"), ("90", "30")] {
        assert_eq!(talk.told_after_edit(old, new), None);
        talk.told_after_tests(&failing("test_login", "assert 401 == 200", 7));
    }
    let [before, after] = talk.command_hooks("sed -i s/30/60/ src/http.js", 0, "");
    talk.send(before).world.replace(HTTP, "30", "60");
    assert_has(&talk.told(after).unwrap(), &["this conversation", "failed", "replaced in the same turn"]);
}

#[test]
fn work_that_passed_and_lies_on_another_branch_is_no_failed_attempt() {
    let world = shop();
    let first = world.conversation("codex", "first");
    first.asked("Wait longer").runs_git(&["switch", "-c", "slow"]).edits(HTTP, "30", "60").told_after_tests(PASSED);
    first.runs_git(&["commit", "-qam", "Wait"]).runs_git(&["switch", "main"]).says("Done.").ends();
    assert_eq!(world.conversation("claude-code", "second").asked("Here too").told_after_edit("30", "60"), None);
}

#[test]
fn an_attempt_of_a_session_without_hooks_is_known_too() {
    let world = shop();
    let session = world.start("Wait longer");
    world.type_in(HTTP, "30", "60");
    world.end(&session);
    world.type_in(HTTP, "60", "30");
    let database = rusqlite::Connection::open(world.engine.home().database()).unwrap();
    wait_for("its trial", || database.query_row("SELECT 1 FROM trial_statements", [], |_| Ok(())).is_ok());
    let hint = world.conversation("claude-code", "later").asked("Slow").told_after_edit("30", "60").unwrap();
    assert_has(&hint, &[&session, "Wait longer", "taken back"]);
}

#[test]
fn a_failure_that_was_mended_before_is_told_with_its_mend() {
    let world = shop();
    let first = world.conversation("codex", "first");
    first.asked("Why does it fail?").told_after_tests(&failing("test_login", "KeyError: 'token'", 7));
    first.says("A key is missing.").asked("Mend it").edits(HTTP, "read(url)", "read(url, token)");
    first.told_after_tests(PASSED);
    let mend = first.says("Mended.").ends().turn("Why does it fail?", 2);

    let second = world.conversation("claude-code", "second");
    second.asked("Run the tests");
    assert_eq!(second.told_after_tests(&failing("test_cart", "KeyError: 'price'", 7)), None);
    assert_eq!(second.told_after_tests(&failing("test_login", "assert 1 == 2", 7)), None, "its mend is still there");
    let hint = second.told_after_tests(&failing("test_cart", "KeyError: 'token'", 52)).unwrap();
    assert_has(&hint, &[&mend, "Mend it", "src/http.js: +\"return read(url, token);\" -\"return read(url);\""]);
    assert_eq!(second.told_after_tests(&failing("test_login", "KeyError: 'token'", 9)), None, "it has been told");
}

#[test]
fn a_mend_is_told_by_its_install_and_without_comments_or_keys() {
    let world = shop();
    let [missing, unsigned] =
        ["ImportError: No module named 'yaml'", "KeyError: 'signing'"].map(|it| failing("test_login", it, 1));
    let first = world.conversation("codex", "first");
    first.asked("Mend it").told_after_tests(&missing);
    first.sees("pip install pyyaml", 0, "").edits(HTTP, "read(url);", "read(url); // typo").told_after_tests(PASSED);
    first.told_after_tests(&unsigned);
    let key = "const pem = `\n-----BEGIN PRIVATE KEY-----\nMC4CAQ\n-----END PRIVATE KEY-----\n`;\n";
    first.writes("signing.js", key).told_after_tests(PASSED);
    first.says("Mended.").ends();

    let second = world.conversation("claude-code", "second");
    let hint = second.asked("Run them").told_after_tests(&missing).unwrap();
    assert!(hint.contains("`pip install pyyaml`") && !hint.contains("typo"), "{hint}");
    let hint = second.told_after_tests(&unsigned).unwrap();
    assert!(hint.contains("signing.js") && !hint.contains("MC4"), "{hint}");
}

#[test]
fn tests_that_passed_earlier_are_told_where_and_a_new_test_is_not() {
    let world = shop();
    let talk = world.conversation("claude-code", "one");
    talk.asked("Tidy up").told_after_tests(PASSED);
    let passed_on = world.snapshot();
    talk.says("All pass.").asked("Add a test").edits(
        "test_a.py",
        "def test_cart",
        "def test_new(): ...\ndef test_cart",
    );
    assert_eq!(talk.told_after_tests(&failing("test_new", "assert 0", 2)), None);
    world.type_in("b.txt", "b", "mine");
    let hint = talk.edits(HTTP, "30", "3").told_after_tests(&failing("test_login", "assert 0", 1)).unwrap();
    let facts = [&talk.turn("Tidy up", 1), &passed_on[..7], "the person changed b.txt", "src/http.js, test_a.py"];
    assert_has(&hint, &facts);
    assert_eq!(talk.told_after_tests(&failing("test_login", "assert 0", 1)), None);
}

#[test]
fn a_pass_of_one_file_counts_as_earlier_only_for_the_tests_in_it() {
    for (narrow, is_told) in [
        ("pytest test_a.py", true),
        ("pytest test_a.py::test_login", true),
        ("pytest test_a.py::test_log", false),
        ("pytest test_a.py -k cart", false),
        ("pytest test_b.py", false),
    ] {
        let world = shop();
        let talk = world.conversation("claude-code", "one");
        talk.asked("Wait longer").sees(narrow, 0, PASSED).edits(HTTP, "30", "60");
        let hint = talk.told_after_tests(&failing("test_login", "assert 401 == 200", 7));
        assert_eq!(hint.is_some_and(|hint| hint.contains(&format!("`{narrow}` last passed"))), is_told, "{narrow}");
    }
}

#[test]
fn a_prompt_that_is_found_only_at_the_turns_end_gets_no_hint() {
    let world = shop();
    let talk = world.conversation("cline", "one");
    talk.asked("Look around").says("Done.");
    world.type_in("b.txt", "b", "mine");
    assert_eq!(
        talk.told(HookReport { is_answer_dropped: true, ..talk.report(Prompt { prompt: "Thanks".into() }) }),
        None
    );
    assert_eq!(world.owner(GetStats { repo: None }).repos[0].hints, 0);
    talk.says("Welcome.");
    world.type_in("b.txt", "mine", "more");
    assert_has(&talk.told_at_prompt("Go on").unwrap(), &["b.txt"]);
}

#[test]
fn a_prompt_is_told_what_the_person_saved_during_the_last_turn() {
    let world = shop();
    let talk = world.conversation("claude-code", "one");
    talk.asked("Wait longer").edits(HTTP, "30", "60");
    world.type_in("b.txt", "b", "mine");
    let hint = talk.says("Done.").told_at_prompt("Go on").unwrap();
    assert!(hint.contains("began, the person changed b.txt.") && !hint.contains(HTTP), "{hint}");
    assert_eq!(talk.says("Done.").told_at_prompt("And on"), None);
}

#[test]
fn a_change_is_not_blamed_for_a_failure_that_was_there_before_it() {
    let world = shop();
    let (first, output) = (world.conversation("codex", "first"), failing("test_login", "assert 401 == 200", 7));
    first.asked("Fix the login").told_after_tests(&output);
    world.advance(1);
    first.edits(HTTP, "30", "60, 'slow'").told_after_tests(&output);
    first.runs_git(&["commit", "-am", "Wait"]).says("No.").ends().world.project.git(&["reset", "--hard", "HEAD~1"]);
    let hint = world.conversation("gemini", "second").asked("Again").told_after_edit("30", "60, 'slow'");
    assert_has(&hint.unwrap(), &["`pytest` failed as before", "It was taken back"]);
}

#[test]
fn a_change_that_breaks_one_more_test_has_not_failed_as_before() {
    let world = shop();
    let (first, output) = (world.conversation("codex", "first"), failing("test_login", "assert 401 == 200", 7));
    first.asked("Fix the login").told_after_tests(&output);
    world.advance(1);
    let worse = output.replace("= 1 failed", "FAILED test_a.py::test_cart - assert 401 == 200\n= 2 failed");
    first.edits(HTTP, "30", "60, 'slow'").told_after_tests(&worse);
    first.edits(HTTP, "60, 'slow'", "30").says("No.").ends();
    let hint = world.conversation("gemini", "second").asked("Again").told_after_edit("30", "60, 'slow'");
    assert_has(&hint.unwrap(), &["`pytest` failed ("]);
}

#[test]
fn a_run_under_a_stash_is_no_relapse_and_no_last_pass() {
    let output = failing("test_login", "assert 401 == 200", 7);
    for (with_work, without) in [(PASSED, &*output), (&*output, PASSED)] {
        let world = shop();
        let talk = world.conversation("codex", "one");
        talk.asked("Fix the login").edits(HTTP, "30", "60").told_after_tests(with_work);
        assert_eq!(talk.runs_git(&["stash", "-q"]).told_after_tests(without), None);
        let told = talk.runs_git(&["stash", "pop"]).told_after_tests(with_work);
        assert!(!told.unwrap_or_default().contains("last passed"));
    }
}

#[test]
fn a_fix_that_is_taken_out_to_see_its_test_fail_is_no_repeat() {
    let world = shop();
    let talk = world.conversation("codex", "one");
    talk.asked("Fix the login").edits(HTTP, "30", "60, 'slow'").told_after_tests(PASSED);
    talk.edits(HTTP, "60, 'slow'", "30").told_after_tests(&failing("test_login", "assert 401 == 200", 7));
    assert_eq!(talk.told_after_edit("30", "60, 'slow'"), None);
    talk.told_after_tests(PASSED);
    talk.says("Done.").asked("Show that the test needs it").edits(HTTP, "60, 'slow'", "30");
    talk.told_after_tests(&failing("test_login", "assert 401 == 200", 7));
    assert_eq!(talk.told_after_edit("30", "60, 'slow'"), None);
}

#[test]
fn a_mend_quotes_its_code_before_its_changelog() {
    let world = shop();
    let (first, output) = (world.conversation("codex", "first"), failing("test_login", "assert 401 == 200", 7));
    first.asked("Fix the login").told_after_tests(&output);
    first.writes("CHANGES.md", &"Logins wait as long as a slow server needs, which some had asked for.\n".repeat(2));
    first.edits(HTTP, "30", "60").told_after_tests(PASSED);
    first.says("Done.").ends().world.type_in(HTTP, "60", "30");
    let hint = world.conversation("gemini", "second").asked("Why").told_after_tests(&output);
    assert_has(&hint.unwrap(), &["The change then:\nsrc/http.js: +"]);
}

#[test]
fn hints_that_the_assistant_would_drop_come_after_its_next_tool() {
    let world = shop();
    let (talk, other) = (world.conversation("cursor", "one"), world.conversation("cursor", "other"));
    talk.asked("Look around").says("Done.");
    let attempt = failed_attempt(&world);
    world.type_in(HTTP, "60, 'slow'", "30");
    world.type_in("b.txt", "b", "mine");
    assert_eq!(talk.told(HookReport { is_answer_dropped: true, ..talk.report(Prompt { prompt: "Go".into() }) }), None);
    assert_eq!(other.told(other.report(AfterOtherTool)), None);
    assert_eq!(world.owner(GetStats { repo: None }).repos[0].hints, 0);
    assert_has(&talk.told(talk.report(AfterOtherTool)).unwrap(), &["the person changed b.txt"]);

    talk.edits_unheard("30", "60, 'slow'");
    let [_, ran] = talk.command_hooks("ls", 0, "");
    assert_has(&talk.told(ran).unwrap(), &[&attempt, "Fix the login"]);
    assert_eq!(talk.told(talk.report(AfterOtherTool)), None);
    assert_eq!(world.owner(GetStats { repo: None }).repos[0].hints, 2);
}

#[test]
fn a_prompt_is_told_what_others_changed_since_the_last_turn() {
    let world = shop();
    world.configure("[history]\nsettle_ms = 600000\nmax_wait_seconds = 600\ninclude = [\".env\"]");
    world.snapshot();
    let (mine, other) = (world.conversation("claude-code", "mine"), world.conversation("codex", "other"));
    assert_eq!(mine.told_at_prompt("One"), None);
    assert_eq!(mine.edits(HTTP, "30", "31").says("Done.").told_at_prompt("Two"), None);
    mine.says("Done.");
    world.project.write("b.txt", "mine\n").write(".env", "KEY=1\n");
    other.asked("Elsewhere").writes("c.txt", "c\n").says("Done.");

    let hint = mine.told_at_prompt("Three").unwrap();
    let by_codex = format!("codex ({}) changed c.txt", other.turn("Elsewhere", 1));
    assert_has(&hint, &[&mine.turn("One", 2), "the person changed b.txt;", &by_codex]);
    assert_eq!(mine.says("Done.").told_at_prompt("Four"), None);
}

#[test]
fn no_hint_is_given_or_counted_where_it_is_unwanted_or_would_not_arrive() {
    let world = shop();
    failed_attempt(&world);
    world.type_in(HTTP, "60, 'slow'", "30");
    let deaf = world.conversation("cursor", "deaf");
    deaf.asked("Again").edits_unheard("30", "60, 'slow'").says("Done.");
    assert_eq!(deaf.told(deaf.report(AfterOtherTool)), None);
    world.type_in(HTTP, "60, 'slow'", "30");
    world.configure("[memory]\nhints = false");
    assert_eq!(world.conversation("codex", "off").asked("Again").told_after_edit("30", "60, 'slow'"), None);
    assert_eq!(world.owner(GetSessions { repo: REPO.into(), limit: None }).sessions.len(), 3);
    assert_eq!(world.owner(GetStats { repo: None }).repos[0].hints, 0);
}
