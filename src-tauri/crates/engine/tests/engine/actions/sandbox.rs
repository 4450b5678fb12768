use super::*;

/// Each way in which a write tool takes a path.
fn uses_of(path: &str) -> [(&'static str, Value); 6] {
    [
        ("write_file", write(path, "x")),
        ("edit_files", edit(path, "private", "x")),
        ("move_path", json!({ "from": path, "to": "copy" })),
        ("move_path", json!({ "from": "a", "to": path })),
        ("delete_path", json!({ "path": path })),
        ("run_command", json!({ "command": "git status", "cwd": path })),
    ]
}

#[test]
fn a_refusal_stays_short_however_long_the_text_that_it_quotes() {
    let gate = Gate::on(Project::with([("a", "")]).committed());
    let long = "語".repeat(20_000);
    let calls = uses_of(&format!("{long}/")).into_iter().chain([
        ("run_command", json!({ "command": &long[..9000] })),
        ("restore", json!({ "at": long })),
        ("undo_session", json!({ "sessionId": long })),
    ]);
    for (tool, arguments) in calls {
        assert!(gate.refusal(tool, arguments).len() < 7000, "{tool}");
    }
}

#[test]
fn no_path_leads_out_or_into_what_is_closed() {
    let gate = Gate::on(Project::with([("a", ""), ("vault/x", "private"), (".env", "private")]).committed());
    gate.project.write("../project-evil/x", "private");
    gate.configure("[history]\nexclude = ['vault/']");
    let absolute = [gate.project.beside("project-evil/x"), gate.engine.home().config_file(), gate.project.path("a")];
    let outside = absolute.iter().map(|path| path.to_str().unwrap()).chain(["../project-evil/x", "new/../../x"]);
    let closed = [".git/config", ".GIT/hooks/pre-commit", "sub/.git/x", ".env", ".ENV", "new/id_rsa", "vault/x"];
    for path in outside.clone().chain(closed).chain([".git./config", "GIT~1/config", ".env ", ".env::$DATA"]) {
        let selections = [
            ("restore", json!({ "at": "HEAD", "paths": [path] })),
            ("git_commit", json!({ "message": "m", "paths": [path] })),
        ];
        for (tool, arguments) in uses_of(path).into_iter().chain(selections) {
            let refusal = gate.refusal(tool, arguments);
            assert!(refusal.starts_with("the path") || refusal.contains("closed to assistants"), "{tool}: {refusal}");
        }
    }
}

#[cfg(unix)]
#[test]
fn no_link_leads_out_or_into_what_is_closed() {
    let gate = Gate::on(Project::with([("a", ""), (".env", "private"), ("../project-evil/x", "private")]).committed());
    gate.project.symlink("out", gate.project.beside("project-evil")).symlink("data", ".git").symlink("key", ".env");
    gate.project.symlink("home", gate.engine.home().data_dir());
    for path in ["out/x", "out/new/deep", "data/config", "home/config.toml"] {
        for (tool, arguments) in uses_of(path) {
            let refusal = gate.refusal(tool, arguments);
            assert!(refusal.contains("leads out") || refusal.contains("closed to assistants"), "{tool}: {refusal}");
        }
    }
    assert_says(gate.refusal("edit_files", edit("key", "priv", "")), "closed to assistants");
}

#[cfg(unix)]
#[test]
fn a_link_swapped_in_after_the_preview_makes_the_request_stale() {
    let gate = Gate::with(&[("src/a", "same"), ("../outside/a", "same")]);
    let outside = files_under(&gate.project.beside("outside"));
    let requests = [
        ("write_file", write("src/a", "x")),
        ("write_file", write("src/new/b", "x")),
        ("delete_path", json!({ "path": "src/a" })),
        ("move_path", json!({ "from": "src/a", "to": "b" })),
        ("run_command", json!({ "command": "git init", "cwd": "src" })),
    ];
    let asked = requests.map(|(tool, arguments)| gate.ask(&gate.talker, tool, arguments));
    gate.project.remove("src").symlink("src", "../outside");
    assert_eq!(asked.map(|asked| gate.redeem(&asked)["status"].clone()), ["stale"; 5]);
    assert_eq!(files_under(&gate.project.beside("outside")), outside);
}

#[test]
fn a_folder_cannot_carry_a_closed_file_in_or_out() {
    let gate =
        Gate::with(&[("conf/private/x", ""), ("app/.env", ""), ("plain/private/x", ""), ("nested/.git/HEAD", "")]);
    gate.configure("[history]\nexclude = ['/conf/private/', '/next/private/']");
    for folder in ["conf", "app", "nested"] {
        assert_says(gate.refusal("move_path", json!({ "from": folder, "to": "open" })), "closed to assistants");
        assert_says(gate.refusal("delete_path", json!({ "path": folder })), "closed to assistants");
    }
    for to in ["next", ".ssh"] {
        assert_says(gate.refusal("move_path", json!({ "from": "plain", "to": to })), "closed to assistants");
    }
}

#[test]
fn a_path_that_is_closed_after_the_preview_is_not_touched() {
    let gate = Gate::with(&[("conf/a", "1")]);
    let requests = [
        ("write_file", write("conf/a", "2")),
        ("move_path", json!({ "from": "conf", "to": "open" })),
        ("delete_path", json!({ "path": "conf" })),
    ];
    let asked = requests.map(|(tool, arguments)| gate.ask(&gate.talker, tool, arguments));
    gate.configure("[history]\nexclude = ['/conf/a']");
    assert_eq!(asked.map(|asked| gate.redeem(&asked)["status"].clone()), ["stale"; 3]);
    assert_eq!(gate.project.read("conf/a"), "1");
}
