//! `why`, with the untidy work of a real project between a line's writing and the question.

use belay_engine::api::*;
use serde_json::json;

use super::{numbered, world_with};
use crate::world::{REPO, World, assert_has};

const CLIENT: &str =
    "import time\n\n\ndef fetch(url, session):\n    timeout = 5\n    return session.get(url, timeout=timeout)\n";
const RETRY: &str = "    response = with_backoff(session.get, url, attempts=4, label='fetch')\n";
const PASSING: &str = "test_a.py ..   [100%]\n\n========== 2 passed in 0.12s ==========\n";

impl World {
    /// The answer for the first line that holds `text`.
    #[track_caller]
    fn why(&self, path: &str, text: &str) -> WhyPart {
        let line = self.project.read(path).lines().position(|line| line.contains(text)).unwrap() as u32 + 1;
        self.owner(GetWhy { repo: REPO.into(), path: path.into(), line, ..GetWhy::default() }).parts.remove(0)
    }
}

fn prompt(part: &WhyPart) -> Option<&str> {
    part.turns.first().map(|turn| turn.prompt.as_str())
}

fn later(part: &WhyPart) -> Vec<&str> {
    part.later.iter().map(|later| later.what.as_str()).collect()
}

#[test]
fn each_line_has_its_turn_its_person_or_its_commit() {
    let world = world_with(&[("client.py", CLIENT)]);
    let claude = world.conversation("claude-code", "one");
    claude.asked("Slow servers time out");
    world.replace("client.py", "import time", "import time, os");
    claude.edits("client.py", "timeout = 5", "timeout = 30").sees("pytest | tail", 0, PASSING).says("Raised it.");

    let turn = format!("{}/1", claude.session("Slow servers time out").id);
    assert_has(
        &world.text("why", json!({ "path": "client.py", "line": 1, "end_line": 99 })),
        &[
            "Line 1: written by the person",
            "Lines 2-4: written by commit ",
            "Its message: \"First commit\"",
            &format!("Line 5: written by {turn} of claude-code"),
            "Prompt: \"Slow servers time out\"\n  The assistant said: \"Raised it.\"\n  Belay saw: `pytest` passed\n",
            "Before:\n  -     timeout = 5\nLine 6: written by commit ",
        ],
    );
    world.type_in("client.py", "timeout = 30", "timeout = 60");
    assert_eq!(world.why("client.py", "60").writer, Writer::Person);
    assert_has(&world.text("why", json!({ "path": "client.py", "line": 5, "at": turn })), &["Slow servers"]);
}

#[test]
fn a_line_keeps_its_turn_through_a_formatter_a_rename_a_switch_a_stash_and_a_rebase() {
    let world = world_with(&[("client.py", CLIENT), ("README.md", "Hello\n")]);
    let git = |args: &[&str]| _ = (world.project.git(args), world.snapshot());
    git(&["checkout", "-qb", "retry"]);
    let codex = world.conversation("codex", "one");
    codex.asked("Retry").edits("client.py", "    timeout = 5\n", &format!("    timeout = 5\n{RETRY}")).says("Done.");
    git(&["stash", "-q"]);
    git(&["stash", "pop", "-q"]);
    codex.asked("Format").runs("black .", |world| {
        let split = "    response = with_backoff(\n        session.get,\n        url,\n        attempts=4,\n        \
                     label=\"fetch\",\n    )\n";
        world.replace("client.py", RETRY, split);
    });
    codex.says("Formatted.");
    world.project.rename("client.py", "net/http.py");
    world.snapshot();
    world.project.commit("Retry requests");
    git(&["checkout", "-q", "main"]);
    world.type_in("README.md", "Hello", "Hello, world");
    world.project.commit("Greet");
    git(&["checkout", "-q", "retry"]);
    git(&["rebase", "-q", "main"]);

    for text in ["attempts=4", "label=", "with_backoff", "    )"] {
        let part = world.why("net/http.py", text);
        assert_eq!((prompt(&part), part.first_path.as_deref()), (Some("Retry"), Some("client.py")), "{text}");
        assert_eq!(later(&part), ["reformatted", "moved from client.py"]);
    }
    assert_eq!(world.why("net/http.py", "def fetch").commit.unwrap().subject, "First commit");
    assert_eq!(world.why("README.md", "world").writer, Writer::Person);
}

#[test]
fn a_move_is_followed_whichever_half_comes_first_and_a_copy_is_not() {
    let block = "def parse_retry_after(header_value):\n    return max(0, int(header_value.strip()))\n";
    let world = world_with(&[("a.py", &numbered(|_| None)), ("b.py", "import os\n"), ("c.py", "import re\n")]);
    let claude = world.conversation("claude-code", "one");
    claude.asked("Parse the header").edits("a.py", "line 3\n", &format!("line 3\n{block}")).says("Done.");

    world.project.write("a.py", numbered(|_| None) + block);
    assert_eq!(prompt(&world.why("a.py", "return max")), Some("Parse the header"));
    world.type_in("a.py", block, "");
    world.type_in("b.py", "import os\n", &format!("import os\n{block}"));
    claude.asked("Split it").writes("d.py", block).edits("b.py", block, "").says("Done.");
    let part = world.why("d.py", "return max");
    assert_eq!((prompt(&part), later(&part)), (Some("Parse the header"), vec!["moved from a.py", "moved from b.py"]));

    claude.asked("Copy it").edits("c.py", "import re\n", &format!("import re\n{block}")).says("Done.");
    assert_eq!(prompt(&world.why("c.py", "return max")), Some("Copy it"));
}

#[test]
fn a_line_that_is_written_again_is_the_second_writers_and_a_restored_one_the_firsts() {
    let world = world_with(&[("client.py", CLIENT)]);
    let claude = world.conversation("claude-code", "one");
    claude.asked("First try").edits("client.py", "timeout = 5", "timeout = 30").says("Done.");
    world.type_in("client.py", "timeout = 30", "timeout = 5");
    claude.asked("Second try").edits("client.py", "timeout = 5", "timeout = 30").says("Done.");
    let at = world.snapshot();
    for n in 0..12 {
        world.type_in("client.py", "import", &format!("import m{n}\nimport"));
    }
    assert_eq!(prompt(&world.why("client.py", "timeout = 30")), Some("Second try"));

    world.save("client.py", "gone\n");
    world.apply(world.owner(PlanRestore { repo: REPO.into(), at, paths: Vec::new() }));
    let part = world.why("client.py", "timeout = 30");
    assert_eq!((prompt(&part), later(&part)), (Some("Second try"), vec!["put back"]));
}

#[test]
fn one_of_many_equal_lines_keeps_its_own_writer() {
    let function = |n| format!("fn step_{n}() {{\n    work({n});\n    return None;\n}}\n");
    let world = world_with(&[("a.rs", &function(0))]);
    let mut saves = vec![String::new()];
    for n in 1..40 {
        saves.push(world.save("a.rs", &(0..=n).map(function).collect::<String>()));
    }
    for n in [1, 2, 17, 39] {
        let (line, end_line) = (4 * n as u32 + 1, Some(4 * n as u32 + 4));
        let question = GetWhy { repo: REPO.into(), path: "a.rs".into(), line, end_line, ..GetWhy::default() };
        let whole = || Some(world.owner(question.clone())).filter(|why| why.notes.is_empty());
        let parts = belay_testkit::wait_for_some("the index to catch up", whole).parts;
        assert_eq!(Vec::from_iter(parts.iter().map(|part| part.snapshot.as_ref())), [Some(&saves[n])], "{n}");
    }
}

#[test]
fn what_git_brought_is_told_by_its_commit_past_one_that_only_formatted() {
    let world = world_with(&[("client.py", CLIENT)]);
    let other = world.project.beside("other");
    let (root, there) = (world.project.root().to_str().unwrap(), other.to_str().unwrap());
    world.project.git(&["clone", "-q", root, there]);
    for (line, message) in [
        ("timeout = pick('slow', 9)", "Wait longer\n\nThe proxy is slow."),
        ("timeout = pick(\n\"slow\", 9\n)", "Format"),
    ] {
        world.project.write(other.join("client.py"), CLIENT.replace("timeout = 5", line));
        world.project.git(&["-C", there, "commit", "-qam", message]);
    }
    world.project.git(&["pull", "-q", "--ff-only", there, "main"]);

    let part = world.why("client.py", "\"slow\"");
    assert_eq!((later(&part), &part.before[..]), (vec!["reformatted"], &["    timeout = 5".to_owned()][..]));
    assert_eq!(part.commit.map(|it| (it.subject, it.body)), Some(("Wait longer".into(), "The proxy is slow.".into())));
}

#[test]
fn what_cannot_be_asked_or_known_is_said() {
    let world = World::with(&[("a", &"line\n".repeat(300)), ("picture", "\0\0"), (".env", "KEY=hunter2\n")]);
    assert_has(&world.text("why", json!({ "path": "a", "line": 2 })), &["before Belay recorded the file"]);
    for (arguments, cause) in [
        (json!({ "path": "a", "line": 301 }), "has 300 lines"),
        (json!({ "path": "a", "line": 5, "end_line": 4 }), "holds none"),
        (json!({ "path": "a", "line": 1, "end_line": 300 }), "limit is 200"),
        (json!({ "path": "picture", "line": 1 }), "binary"),
        (json!({ "path": "b", "line": 1 }), "no file b"),
        (json!({ "path": ".env", "line": 1 }), "closed"),
    ] {
        assert_has(&world.failure("why", arguments), &[cause]);
    }
}

#[test]
fn a_line_is_not_followed_into_a_secret() {
    let world = world_with(&[(".env", "DATABASE_PASSWORD=hunter2\n"), ("a", "1\n")]);
    world.type_in(".env", "hunter2", "moved-to-the-vault-of-the-operations-team");
    world.project.rename(".env", "settings.txt");
    let answer = world.text("why", json!({ "path": "settings.txt", "line": 1 }));
    assert!(!answer.contains("hunter2") && !answer.contains(".env"), "{answer}");
    assert_eq!(world.why("settings.txt", "vault").before, ["DATABASE_PASSWORD=hunter2"]);
}

#[test]
fn an_edit_of_one_accent_in_latin_1_is_an_edit() {
    let world = world_with(&[("a", "1\n")]);
    world.project.write("menu.txt", b"the special of the day is caf\xe8 au lait\n");
    world.snapshot();
    let claude = world.conversation("claude-code", "one");
    claude.asked("Mend the accent").runs("./mend", |world| {
        world.project.write("menu.txt", b"the special of the day is caf\xe9 au lait\n");
    });
    let answer = world.text("why", json!({ "path": "menu.txt", "line": 1 }));
    assert_has(&answer, &["Mend the accent", r"- the special of the day is caf\xE8"]);
}

#[test]
fn a_line_keeps_its_turn_through_a_sorting_of_imports_a_checkout_of_its_file_and_a_squash_that_is_committed_at_once() {
    let world = world_with(&[("client.py", CLIENT)]);
    let git = |args: &[&str]| _ = (world.project.git(args), world.snapshot());
    git(&["switch", "-c", "retry"]);
    let talk = world.conversation("codex", "one");
    talk.asked("Retry").edits("client.py", "import time\n", "import time\nimport re\nimport os\n");
    talk.edits("client.py", "    return", &format!("{RETRY}    return")).says("Done.").ends();
    world.type_in("client.py", "import time\nimport re\nimport os\n", "import os\nimport re\nimport time\n");
    assert!(["import os", "import re"].iter().all(|line| prompt(&world.why("client.py", line)) == Some("Retry")));
    git(&["commit", "-am", "Work"]);
    git(&["switch", "main"]);

    git(&["checkout", "retry", "--", "client.py"]);
    let part = world.why("client.py", "with_backoff");
    assert_eq!((prompt(&part), later(&part)), (Some("Retry"), vec!["put back"]));
    git(&["reset", "--hard"]);

    world.project.git(&["merge", "--squash", "retry"]);
    git(&["commit", "-m", "Retry on main"]);
    assert_eq!(prompt(&world.why("client.py", "with_backoff")), Some("Retry"));
}

#[test]
fn the_projects_own_past_answers_without_its_keys_and_is_nobodys_edit_when_restored() {
    let token = format!("ghp_{}", "a1B2c3".repeat(6));
    let project = belay_testkit::Project::with([("conf.py", &*format!("TOKEN = '{token}'\nlimit = 1\n"))]).committed();
    project.write("conf.py", "TOKEN = env('T')\nlimit = 2\n").commit("Remove the token");
    let world = World::on(project);
    assert_has(&world.text("why", json!({ "path": "conf.py", "line": 1 })), &["- TOKEN = '[masked]'"]);
    let then = world.text("why", json!({ "path": "conf.py", "line": 2, "at": "project:HEAD~1" }));
    assert_has(&then, &["limit = 1", "First commit"]);
    world.apply(world.owner(PlanRestore { repo: REPO.into(), at: "project:HEAD~1".into(), paths: Vec::new() }));
    assert_eq!(world.why("conf.py", "limit").writer, Writer::Unknown);
}

#[test]
fn blame_names_a_committer_after_a_rename() {
    let world = world_with(&[("client.py", CLIENT)]);
    let author = world.project.git(&["log", "-1", "--format=%an"]);
    world.project.git(&["mv", "client.py", "net.py"]);
    world.text("checkpoint", json!({ "title": "Rename" }));
    for command in ["blame net.py", "blame --line-porcelain net.py"] {
        let blame = world.text("git_command", json!({ "command": command }));
        assert!(blame.contains(author.trim()) && !blame.contains("unknown"), "{blame}");
    }
}

#[test]
fn a_hunk_that_the_budget_cuts_has_a_header_for_what_is_left() {
    let world = world_with(&[("a.txt", "first\n".repeat(2).as_str())]);
    world.project.write("a.txt", format!("first\nfirst\n{}", "another line\n".repeat(500)));
    let diff = world.text("git_command", json!({ "command": "diff", "source": "project", "max_tokens": 300 }));
    let added = diff.matches("+another line").count();
    assert!(added < 500 && diff.contains(&format!("@@ -1,2 +1,{} @@", added + 2)), "{diff}");
}
