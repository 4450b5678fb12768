//! `project:REV` as a point in time.

use belay_engine::api::*;
use belay_testkit::Project;
use serde_json::json;

use crate::world::{REPO, World, assert_has};

/// Belay is started on a feature branch, so it has never seen `main`'s files.
fn on_a_feature_branch() -> World {
    let files = [
        ("a.txt", "main\n"),
        ("gone.txt", "gone\n"),
        ("run.bat", "one\n"),
        ("id_rsa", "key of main\n"),
        ("big.bin", "pointer\n"),
        (".gitattributes", "*.bat eol=crlf\n*.bin filter=lfs\n"),
    ];
    let project = Project::with(files).committed();
    project.git(&["switch", "-qc", "feature"]);
    project.write("a.txt", "feature\n").write("run.bat", "two\r\n").write("id_rsa", "new key\n").remove("gone.txt");
    project.write("big.bin", "the real content\n").git(&["commit", "-qam", "Work"]);
    let world = World::on(project);
    world.save("new.txt", "new\n");
    world
}

#[test]
fn a_commit_that_history_never_saw_can_be_read_and_compared() {
    let world = on_a_feature_branch();
    let before = world.history(&["count-objects", "-v"]);
    let changed = world.text("what_changed", json!({ "since": "project:main" }));
    assert_has(&changed, &["@@ -1,1 +1,1 @@\n-main\n+feature", "D gone.txt", "@@ -0,0 +1,1 @@\n+new"]);
    assert_has(&changed, &["Not compared, being filtered, secret or large: big.bin.\n"]);
    assert!(!changed.contains("key") && changed.matches("big.bin").count() == 1, "{changed}");
    let read = world.text("read_file", json!({ "path": "gone.txt", "at": "project:HEAD~1" }));
    assert_has(&read, &["the project's commit", "gone\n"]);
    let between = world.text("what_changed", json!({ "since": "project:main", "until": "project:feature" }));
    assert!(between.contains("+feature") && !between.contains("A new.txt"), "{between}");
    assert_has(&world.failure("read_file", json!({ "path": "big.bin", "at": "project:main" })), &["not in history"]);
    assert_eq!(world.history(&["count-objects", "-v"]), before);
}

#[test]
fn a_restore_gives_the_files_as_a_checkout_would_and_leaves_what_a_filter_makes() {
    let world = on_a_feature_branch();
    let Plan { plan, preview } =
        world.owner(PlanRestore { repo: REPO.into(), at: "project:main".into(), paths: vec![] });
    assert_has(&preview.summary, &["the project's commit"]);
    world.owner(ApplyPlan { plan, leave_out: Vec::new() });
    let now = ["a.txt", "gone.txt", "run.bat", "big.bin", "id_rsa"].map(|path| world.project.read(path));
    assert_eq!(now, ["main\n", "gone\n", "one\r\n", "the real content\n", "new key\n"]);
    assert!(!world.project.exists("new.txt"));
    world.history(&["fsck", "--strict"]);
}

#[test]
fn a_file_that_git_is_told_not_to_look_at_is_compared_and_a_filters_is_named_as_not() {
    let world = on_a_feature_branch();
    for (flag, path) in [("--assume-unchanged", "a.txt"), ("--skip-worktree", "run.bat")] {
        world.project.git(&["update-index", flag, path]);
        world.save(path, "edited\r\n");
    }
    let diff = |from: &str| world.owner(GetDiff { repo: REPO.into(), from: Some(from.into()), ..GetDiff::default() });
    assert_eq!(
        diff("project:HEAD").files.iter().map(|it| &it.path).collect::<Vec<_>>(),
        ["a.txt", "new.txt", "run.bat"]
    );
    let Diff { files, note, .. } = diff("project:main");
    assert!(files.iter().all(|it| it.path != "big.bin") && note.unwrap().contains("big.bin"));
}

#[test]
fn a_bare_name_is_told_apart_from_the_projects_branch() {
    let world = on_a_feature_branch();
    assert_has(&world.text("what_changed", json!({ "since": "main" })), &["Belay's own main line", "`project:main`"]);
    assert_has(&world.failure("restore", json!({ "at": "main" })), &["`project:main`"]);
    for command in ["diff main", "log main..now", "show main:a.txt"] {
        assert_has(&world.text("git_command", json!({ "command": command })), &["`project:main`"]);
    }
    let on_project = world.text("git_command", json!({ "command": "log main", "source": "project" }));
    assert!(!on_project.contains("project:"), "{on_project}");
    let bisection = json!({ "command": "git status", "good": "main", "bad": "main" });
    assert_has(&world.failure("find_breaking_change", bisection), &["`project:main`"]);
    let export = Export { repo: REPO.into(), at: "main".into(), paths: Vec::new(), to: world.project.beside("copy") };
    assert_has(&world.owner(export).note.unwrap(), &["`project:main`"]);
    assert_has(&world.failure("what_changed", json!({ "since": "feature" })), &["`project:feature`"]);
    for revision in ["project:nowhere", "project:--output=x", "project:"] {
        assert_has(&world.failure("what_changed", json!({ "since": revision })), &["no commit named"]);
    }
    let plain = World::with(&[("a.txt", "a\n")]);
    assert!(!plain.text("what_changed", json!({ "since": "main" })).contains("project:"));
}

#[test]
fn a_bisection_does_not_start_from_other_files_than_the_commits() {
    let arguments = json!({ "command": "git status", "good": "project:main" });
    assert_has(&on_a_feature_branch().failure("find_breaking_change", arguments), &["no snapshot holds exactly"]);
}
