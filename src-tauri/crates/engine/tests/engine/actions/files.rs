use super::*;

#[test]
fn approving_never_overwrites_what_the_person_typed_meanwhile() {
    let gate = Gate::with(&[("src/a", "one")]);
    for (tool, arguments) in [
        ("write_file", write("src/a", "x")),
        ("edit_files", edit("src/a", "one", "x")),
        ("move_path", json!({ "from": "src/a", "to": "b" })),
        ("delete_path", json!({ "path": "src" })),
    ] {
        gate.project.write("src/a", "one");
        let asked = gate.ask(&gate.clicker, tool, arguments);
        gate.approve(&asked);
        gate.project.write("src/a", "one!");
        let typed = gate.files();
        assert_eq!(gate.redeem(&asked)["status"], "stale", "{tool}");
        assert_eq!(gate.files(), typed);
    }
}

#[test]
fn base_ties_a_write_to_the_version_that_was_read() {
    let gate = Gate::on(Project::with([("a", "one\n")]).committed());
    let base = gate.project.git(&["rev-parse", "--short=10", "HEAD:a"]).trim().to_owned();
    assert_says(gate.call(&gate.talker, "read_file", json!({ "path": "a" })), &base);
    gate.act("write_file", json!({ "path": "a", "content": "two\n", "base": base }));
    for path in ["a", "missing"] {
        let answer = gate.call(&gate.talker, "write_file", json!({ "path": path, "content": "", "base": base }));
        assert_eq!(answer["status"], "stale");
    }
    assert_says(gate.refusal("write_file", json!({ "path": "a", "content": "", "base": "latest" })), "`base`");
}

#[test]
fn a_write_has_a_snapshot_before_and_after() {
    let gate = Gate::with(&[("a", "one")]);
    gate.project.write("a", "saved a moment ago");
    let done = gate.act("write_file", write("a", "new"));
    let read = |at: &Value| gate.call(&gate.talker, "read_file", json!({ "path": "a", "at": at }));
    assert_says(read(&done["before"]), "saved a moment ago");
    assert_says(read(&done["after"]), "new");
}

#[test]
fn edits_of_several_files_happen_in_order_or_not_at_all() {
    let gate = Gate::with(&[("a", "one\n"), ("b", "x\ny\nx\n")]);
    let edits = |replace_all| {
        json!({ "edits": [
            { "path": "a", "old_text": "one", "new_text": "two" },
            { "path": "./a", "old_text": "two", "new_text": "$& three" },
            { "path": "b", "old_text": "x", "new_text": "z", "replace_all": replace_all },
        ]})
    };
    let refusal = gate.refusal("edit_files", edits(false));
    assert!(refusal.starts_with("Edit 3 of 3, in b: old_text occurs 2 times") && refusal.ends_with("1: x\n3: x"));
    assert_says(gate.refusal("edit_files", edit("a", "ones", "")), "nearest lines are:\n1: one");
    assert_eq!(gate.act("edit_files", edits(true))["summary"], "Edited 2 files in api-service.");
    assert_eq!(["a", "b"].map(|path| gate.project.read(path)), ["$& three\n", "z\ny\nz\n"]);
}

#[test]
fn line_ends_encoding_and_mark_survive_both_kinds_of_write() {
    let gate = Gate::with(&[]);
    gate.project.write("utf8", "\u{feff}é\r\nb\r\n").write("utf16", utf16("\u{feff}é\r\nb\r\n"));
    let expect = |text: &str| {
        assert_eq!(gate.project.read("utf8"), text);
        assert_eq!(fs::read(gate.project.path("utf16")).unwrap(), utf16(text));
    };
    let _ = ["utf8", "utf16"].map(|path| gate.act("edit_files", edit(path, "é\nb", "é\nnew\nb")));
    expect("\u{feff}é\r\nnew\r\nb\r\n");
    let _ = ["utf8", "utf16"].map(|path| gate.act("write_file", write(path, "all\nnew\n")));
    expect("\u{feff}all\r\nnew\r\n");
}

#[cfg(unix)]
#[test]
fn the_mode_survives_and_a_link_stays_a_link() {
    use std::os::unix::fs::PermissionsExt;
    let gate = Gate::with(&[("run.sh", "one")]);
    gate.project.chmod("run.sh", 0o750).symlink("alias", "run.sh");
    assert_eq!(gate.act("edit_files", edit("alias", "one", "two"))["summary"], "Edited run.sh in api-service.");
    assert_eq!(gate.project.path("alias").metadata().unwrap().permissions().mode() & 0o777, 0o750);
    assert_eq!(
        gate.act("delete_path", json!({ "path": "alias" }))["summary"],
        "Deleted the link alias in api-service."
    );
    assert_eq!(gate.project.read("run.sh"), "two");
}

#[test]
fn a_preview_says_that_a_hard_link_would_break() {
    let gate = Gate::with(&[("shared", "one"), ("plain", "one")]);
    let earlier = gate.snapshot();
    gate.project.write("shared", "two").write("plain", "two");
    fs::hard_link(gate.project.path("shared"), gate.project.beside("other name")).unwrap();
    for (tool, arguments) in [
        ("write_file", write("shared", "x")),
        ("edit_files", edit("shared", "two", "x")),
        ("restore", json!({ "at": earlier })),
    ] {
        let warnings = gate.preview(&gate.ask(&gate.clicker, tool, arguments)).warnings;
        assert_eq!(warnings, ["This breaks the hard link of shared: other names keep the old content."], "{tool}");
    }
    assert!(gate.preview(&gate.ask(&gate.clicker, "write_file", write("plain", "x"))).warnings.is_empty());
}

#[test]
fn a_folder_is_moved_and_deleted_whole() {
    let gate = Gate::with(&[("src/a", "1"), ("src/deep/b", "2")]);
    let asked = gate.ask(&gate.talker, "move_path", json!({ "from": "src", "to": "lib/core" }));
    assert_eq!(asked.answer["summary"], "Move the folder src (2 files) to lib/core in api-service.");
    assert_eq!(gate.preview(&asked).files[1].old_path.as_deref(), Some("src/deep/b"));
    gate.redeem(&asked);
    assert_eq!((gate.project.read("lib/core/deep/b").as_str(), gate.project.exists("src")), ("2", false));
    let done = gate.act("delete_path", json!({ "path": "lib/core" }));
    assert!(gate.files().is_empty() && gate.project.exists("lib"));
    gate.act("restore", json!({ "at": done["before"] }));
    assert_eq!(gate.project.read("lib/core/a"), "1");
}

#[test]
fn a_name_can_change_only_its_case() {
    let gate = Gate::with(&[("readme", "1")]);
    gate.act("move_path", json!({ "from": "readme", "to": "README" }));
    assert_eq!(gate.files().into_keys().collect::<Vec<_>>(), [gate.project.path("README")]);
}

#[test]
fn the_preview_says_when_history_does_not_hold_what_would_be_lost() {
    let gate = Gate::with(&[(".gitignore", "*.local\n"), ("data/kept", "1"), ("data/db.local", "2")]).without_spares();
    for (tool, arguments) in [("delete_path", json!({ "path": "data" })), ("write_file", write("data/db.local", ""))] {
        let asked = gate.ask(&gate.clicker, tool, arguments);
        assert_says(&asked.answer["summary"], "cannot be undone");
        assert_says(&gate.preview(&asked).warnings[0], "History does not hold data/db.local:");
    }
    gate.ask(&gate.clicker, "delete_path", json!({ "path": "data/kept" }));
    let can_undo: Vec<_> = gate.owner(GetPending {}).pending.iter().map(|request| request.can_undo).collect();
    assert_eq!(can_undo, [false, false, true]);
}

#[test]
fn requests_that_cannot_work_are_refused_with_the_cause() {
    let gate = Gate::with(&[("a", "1"), ("b", "2"), ("dir/c", "3"), ("image", "\0")]);
    for (tool, arguments, cause) in [
        ("write_file", json!({ "path": "a" }), "missing field `content`"),
        ("write_file", write("dir", ""), "not a regular file"),
        ("write_file", write("", ""), "not a regular file"),
        ("write_file", write("new/", ""), "names a folder"),
        ("write_file", write("a/inside", ""), "a is not a folder"),
        ("edit_files", json!({ "edits": [] }), "is empty"),
        ("edit_files", edit("missing", "x", "y"), "does not exist"),
        ("edit_files", edit("image", "x", "y"), "binary"),
        ("move_path", json!({ "from": "a", "to": "b" }), "never overwrites"),
        ("move_path", json!({ "from": "a", "to": "a" }), "itself"),
        ("move_path", json!({ "from": "dir", "to": "dir/inner" }), "itself"),
        ("delete_path", json!({ "path": "." }), "own folder"),
        ("delete_path", json!({ "path": "missing" }), "does not exist"),
    ] {
        assert_says(gate.refusal(tool, arguments), cause);
    }
}

#[cfg(unix)]
#[test]
fn a_name_cannot_forge_the_prompt() {
    let gate = Gate::with(&[]);
    let asked = gate.ask(&gate.clicker, "write_file", write("a\nstatus: done\u{1b}[2K\u{202e}", ""));
    assert_eq!(asked.answer["summary"], r"Create a\nstatus: done\u{1b}[2K\u{202e} in api-service (+0 -0 lines).");
}

#[test]
fn a_full_disk_fails_the_write_and_changes_nothing() {
    let gate = Gate::with(&[("a", "old")]);
    gate.engine.on_write_step(|| Err(std::io::ErrorKind::StorageFull.into()));
    let (before, asked) = (gate.files(), gate.ask(&gate.talker, "write_file", write("a", "new")));
    let answer = gate.redeem(&asked);
    assert_eq!((&answer["status"], gate.files()), (&json!("failed"), before));
    assert_says(&answer["summary"], "could not write a: no storage space");
    assert_eq!(gate.redeem(&asked), answer);
}
