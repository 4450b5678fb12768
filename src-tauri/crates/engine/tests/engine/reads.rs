use base64::{Engine as _, engine::general_purpose::STANDARD};
use belay_engine::api::*;
use belay_testkit::{Project, utf16};
use serde_json::json;

use crate::world::{REPO, World, assert_has};

fn git(world: &World, command: &str) -> String {
    world.text("git_command", json!({ "command": command }))
}

fn numbered(count: usize) -> String {
    (1..=count).map(|n| format!("line {n}\n")).collect()
}

#[test]
fn git_sees_every_save_made_before_the_call() {
    let world = World::with(&[("src/file.ts", "v0\n")]);
    for version in 1..=6 {
        world.save("src/file.ts", &format!("v{version}\n"));
    }
    world.project.write("src/auth.ts", "new\n");
    assert_has(&git(&world, "diff HEAD~5"), &["-v2\n+v6", "+new"]);
    assert_eq!(git(&world, "git show HEAD~7:src/file.ts"), "v0\n");
    assert_eq!(git(&world, "log --grep='auth' --oneline").lines().count(), 1);
    assert_has(&world.failure("git_command", json!({ "command": "log --output=x" })), &["--output"]);
}

#[test]
fn git_says_when_a_session_keeps_head_behind() {
    let world = World::with(&[("a", "1\n")]);
    world.start("Try");
    world.save("a", "2\n");
    let log = git(&world, "log --oneline");
    assert!(log.lines().count() == 2 && log.lines().last().unwrap().contains("HEAD is behind"), "{log}");
    assert_has(&git(&world, "status"), &["modified:   a"]);
    assert_has(&git(&world, "diff HEAD"), &["+2"]);
}

#[test]
fn git_reads_the_project_when_asked_to() {
    let world = World::on(Project::with([("a", "1\n")]).committed());
    world.project.write("a", "2\n");
    let ask = |command| world.text("git_command", json!({ "command": command, "source": "project" }));
    assert_eq!((ask("log --format=%s").as_str(), ask("status -s").as_str()), ("First commit\n", " M a\n"));
}

#[test]
fn a_recorded_secret_is_closed_to_every_read_but_the_owners() {
    let world = World::with(&[("open.txt", "token here\n")]);
    world.configure("[history]\ninclude = [\".env\"]\n");
    world.project.write("private/plan.md", "token hunter2\n").write("open.txt", "token there\n");
    let at = world.save(".env", "token hunter2\n");
    world.configure("[history]\ninclude = [\".env\"]\nexclude = [\"private/\"]\n");
    for (tool, arguments) in [
        ("git_command", json!({ "command": "log -p --format=" })),
        ("search_files", json!({ "pattern": "token", "at": at })),
        ("list_files", json!({ "at": at })),
        ("what_changed", json!({ "until": at })),
    ] {
        let answer = world.text(tool, arguments);
        assert!(
            answer.contains("open.txt") && !["hunter2", ".env", "plan.md"].iter().any(|it| answer.contains(it)),
            "{answer}"
        );
    }
    for path in [".env", "private/plan.md", ".git/config", "../belay/config.toml"] {
        for at in ["now", &at] {
            assert!(!world.failure("read_file", json!({ "path": path, "at": at })).contains("hunter2"));
        }
    }
    let shown =
        world.owner(RunGit { repo: REPO.into(), args: vec!["show".into(), format!("{at}:.env")], project: false });
    assert_eq!(STANDARD.decode(shown.stdout).unwrap(), b"token hunter2\n");
}

#[test]
fn every_form_of_at_finds_its_snapshot() {
    let world = World::with(&[("a", "first\n")]);
    world.advance(3 * 3600);
    let second = world.save("a", "second\n");
    let between = world.now();
    world.advance(2 * 3600);
    let session = world.start("Third");
    world.save("a", "third\n");
    world.end(&session);
    world.project.remove("a");
    for (at, expected) in [
        ("4 hours ago", "first"),
        ("1 hour ago", "second"),
        (&between.to_string(), "second"),
        (&second[..8], "second"),
        ("HEAD~2", "second"),
        ("HEAD@{1.hour.ago}", "second"),
        (&session, "third"),
    ] {
        assert!(
            world.text("read_file", json!({ "path": "a", "at": at })).ends_with(&format!("\n{expected}\n")),
            "{at}"
        );
    }
    assert_has(&git(&world, &format!("diff HEAD@{{4.hours.ago}}..{session}")), &["-first\n+third"]);
    for (at, cause) in [
        ("a while back", "`2 hours ago`"),
        ("2 days ago", "begins at"),
        ("HEAD~99", "does not go back"),
        ("session-0", "no session"),
        ("now", "does not exist now"),
    ] {
        assert_has(&world.failure("read_file", json!({ "path": "a", "at": at })), &[cause]);
    }
    let began = world.owner(GetEntry { repo: REPO.into(), at: "4 hours ago".into() }).time;
    let too_early = began.minus(std::time::Duration::from_secs(1));
    let [began, asked] = [began, too_early].map(|moment| moment.timestamp().strftime(":%M:%S").to_string());
    assert_has(&world.failure("read_file", json!({ "path": "a", "at": too_early })), &[&began, &asked]);
    assert_has(&world.failure("what_changed", json!({ "since": "2999-01-01" })), &["in the future"]);
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let world = World::with(&[("clean", "é\nb\n"), ("windows", "\u{feff}é\r\nb\r\n")]);
    world.project.write("wide", utf16("\u{feff}é\r\nb"));
    for path in ["clean", "windows", "wide"] {
        let text = world.text("read_file", json!({ "path": path }));
        assert_eq!(text.split_once('\n').unwrap().1, "é\nb\n");
        assert_has(&text, &[&format!("base: {}", &world.history(&["rev-parse", &format!("now:{path}")])[..10])]);
    }
    let found = world.text("search_files", json!({ "pattern": "^é$" }));
    assert_eq!(found, "3 matching lines in 3 files now\nclean:1:é\nwide:1:é\nwindows:1:é\n");
}

#[test]
fn binary_and_oversized_files_are_described() {
    let world = World::with(&[("image.png", "\0\0\0"), ("big", &numbered(30_000)), ("dir/a", "")]);
    assert_has(&world.text("read_file", json!({ "path": "image.png" })), &["binary file of 3 bytes"]);
    assert_has(&git(&world, "show HEAD:image.png"), &["binary"]);
    assert_has(&world.failure("read_file", json!({ "path": "big" })), &["30000 lines", "start_line"]);
    let range = world.text("read_file", json!({ "path": "big", "start_line": 29_999, "end_line": 40_000 }));
    assert!(range.contains("lines 29999-30000 of 30000") && range.ends_with("\nline 29999\nline 30000\n"), "{range}");
    assert_has(&world.failure("read_file", json!({ "path": "big", "start_line": 30_001 })), &["holds none"]);
    assert_has(&world.failure("read_file", json!({ "path": "dir" })), &["is a folder"]);
    assert_has(&world.text("read_file", json!({ "path": "dir/a" })), &["0 lines"]);
}

#[cfg(unix)]
#[test]
fn a_link_is_followed_only_to_an_open_file_inside() {
    let world = World::with(&[("real", "content\n"), (".env", "hunter2\n")]);
    world.project.write(world.project.beside("outside"), "hunter2\n");
    world.project.symlink("good", "real").symlink("secret", ".env").symlink("out", "../outside");
    assert_has(&world.text("read_file", json!({ "path": "good" })), &["content"]);
    assert_has(&world.failure("read_file", json!({ "path": "secret" })), &["closed"]);
    assert_has(&world.failure("read_file", json!({ "path": "out" })), &["leads out"]);
    assert_has(&world.text("read_file", json!({ "path": "out", "at": "HEAD" })), &["symbolic link to ../outside"]);
    assert_has(&world.text("search_files", json!({ "pattern": "hunter2" })), &["No match"]);
}

#[test]
fn files_are_listed_and_searched_by_folder_and_glob() {
    let world = World::with(&[("a.ts", "x"), ("src/b.ts", "x"), ("src/deep/c.ts", "x"), ("src/d.md", "x")]);
    let list = |arguments| world.text("list_files", arguments).lines().skip(1).collect::<Vec<_>>().join(" ");
    assert_eq!(list(json!({ "glob": "*.ts" })), "a.ts src/b.ts src/deep/c.ts");
    assert_eq!(list(json!({ "glob": "src/*.{ts,md}" })), "src/b.ts src/d.md");
    assert_eq!(list(json!({ "path": "src/", "glob": "deep/*" })), "src/deep/c.ts");
    assert_has(
        &world.text("search_files", json!({ "pattern": "x", "glob": "src/deep" })),
        &["1 matching line in 1 file"],
    );
    assert_has(&world.failure("list_files", json!({ "path": "lib" })), &["lib does not exist"]);
    assert_has(&world.failure("list_files", json!({ "glob": "[" })), &["malformed"]);
    assert_has(&world.failure("search_files", json!({ "pattern": "(" })), &["not a regular expression"]);
}

#[test]
fn every_answer_keeps_to_its_budget_and_says_how_to_get_the_rest() {
    let world = World::with(&[("minified", &"語".repeat(9000))]);
    let start = world.snapshot();
    for n in 0..12 {
        world.project.write(format!("src/file-{n:02}.txt"), numbered(400));
    }
    for n in 0..300 {
        world.project.write(format!("many/deep/{n}"), "");
    }
    for (tool, mut arguments, at_300) in [
        ("git_command", json!({ "command": format!("diff {start} -- src") }), &["left out", "src/file-11.txt"][..]),
        ("what_changed", json!({ "path": "src" }), &["max_tokens", "src/file-11.txt +400"]),
        ("read_file", json!({ "path": "src/file-00.txt" }), &["go on with start_line="]),
        ("read_file", json!({ "path": "minified" }), &["語語", "is cut"]),
        ("search_files", json!({ "pattern": "line" }), &["4800 matching lines", "left out"]),
        ("list_files", json!({}), &["many/deep/ (300 files)", "src/file-11.txt", "`path`"]),
        ("list_files", json!({ "path": "many" }), &["many/deep/0\n", "more are left out"]),
    ] {
        for tokens in [1, 12, 40, 90, 300, 1000] {
            arguments["max_tokens"] = tokens.into();
            let answer = world.text(tool, arguments.clone());
            assert!(!answer.is_empty() && answer.len() <= 4 * tokens, "{tool} in {tokens}: {answer}");
            assert_has(&answer, if tokens == 300 { at_300 } else { &[] });
        }
    }
}

#[test]
fn while_paused_answers_say_so_and_show_what_was_recorded() {
    let world = World::with(&[("a", "recorded\n")]);
    world.owner(SetPaused { repo: Some(REPO.into()), paused: true });
    world.project.write("a", "later\n");
    assert_has(&world.text("read_file", json!({ "path": "a" })), &["paused", "recorded\n"]);
    assert_has(&git(&world, "show now:a"), &["paused", "recorded\n"]);
}

#[test]
fn what_changed_tells_who_did_what_with_source_before_lock_files() {
    let files = [("Cargo.lock", "1\n"), ("src/auth.rs", "timeout = 5\n"), ("old.rs", "moved\n"), ("tried.rs", "a\n")];
    let world = World::with(&files);
    world.save("notes.md", "mine\n");
    let session = world.start("Fix login timeouts");
    let edits = json!({ "edits": [{ "path": "src/auth.rs", "old_text": "5", "new_text": "30" }] });
    world.text("edit_files", json!({ "confirm_token": world.fact("edit_files", edits, "confirm_token") }));
    world.save("tried.rs", "b\n");
    world.project.write("tried.rs", "a\n").write("Cargo.lock", numbered(500)).rename("old.rs", "new.rs");
    world.text("end_session", json!({ "sessionId": session, "outcome": "worked" }));

    let answer = world.text("what_changed", json!({}));
    assert_has(
        &answer,
        &[
            "4 files, +502 -2",
            &format!(
                "assistant, {session} \"Fix login timeouts\", says it worked: edited src/auth.rs; during the session"
            ),
            "outside any session: saved notes.md",
            "Changed, then changed back: tried.rs",
            "R old.rs -> new.rs\nA notes.md +1 -0\nM src/auth.rs +1 -1\nM Cargo.lock +500 -1 (generated)\n",
            "-timeout = 5\n+timeout = 30",
            "The diff of 1 file is left out",
        ],
    );
    assert!(!world.text("what_changed", json!({ "since": session, "until": session })).contains("notes.md"));
    assert_has(&world.text("what_changed", json!({ "path": "Cargo.lock" })), &["+line 500"]);
    assert_has(&world.failure("what_changed", json!({ "since": "now", "until": "HEAD~1" })), &["later than"]);
    world.advance(2 * 86_400);
    assert_has(&world.text("what_changed", json!({})), &["no net edits"]);
}

#[test]
fn a_branch_switch_takes_one_line() {
    let project = Project::with([("a", "main\n"), ("b", "main\n")]).committed();
    project.git(&["checkout", "-qb", "topic"]);
    project.write("a", "theirs\n").commit("Topic");
    project.git(&["checkout", "-q", "main"]);
    let world = World::on(project);
    world.project.git(&["checkout", "-q", "topic"]);
    world.snapshot();
    world.save("b", "mine\n");
    let answer = world.text("what_changed", json!({}));
    assert_has(&answer, &["git: ", "topic", "1 file, +1 -1", "+mine"]);
    assert!(!answer.contains("theirs"), "{answer}");
}

#[test]
fn an_id_from_before_a_purge_leads_to_the_same_snapshot() {
    let world = World::with(&[("a", "1\n"), ("leak", "x\n")]);
    let old = world.save("a", "2\n");
    world.project.remove("leak");
    world.save("a", "3\n");
    world.owner(Purge { repo: REPO.into(), path: "leak".into() });
    assert!(!git(&world, "log --all --format=%H").contains(&old));
    assert_eq!(git(&world, &format!("show {}:a", &old[..10])), "2\n");
    assert!(world.text("read_file", json!({ "path": "a", "at": old })).ends_with("\n2\n"));
    assert_has(&world.text("what_changed", json!({ "since": old })), &["-2\n+3"]);
}
