use super::*;

fn command(line: &str) -> Value {
    json!({ "command": line })
}

fn grant(gate: &Gate, tool: &str, arguments: Value) {
    let asked = gate.ask(&gate.clicker, tool, arguments);
    gate.owner(Approve { confirm_token: asked.token.clone(), leave_out: None, grant_minutes: Some(15) });
    assert_eq!(gate.redeem(&asked)["status"], "done");
}

/// Whether both calls go through without the person being asked.
fn is_covered(gate: &Gate, tool: &str, arguments: Value) -> bool {
    let asked = gate.ask(&gate.clicker, tool, arguments);
    let is_silent = !gate.waiting().contains(&asked.token);
    assert_eq!(gate.redeem(&asked)["status"], if is_silent { "done" } else { "pending" });
    is_silent
}

#[test]
fn an_edit_grant_covers_plain_edits_and_nothing_else() {
    let files = [("a", "1"), (".gitignore", "*.local"), ("db.local", "1"), ("tools/git/pre-commit", "1")];
    let gate = Gate::on(Project::with(files).committed());
    gate.project.git(&["config", "core.hooksPath", "tools/git"]);
    grant(&gate, "write_file", write("first", ""));
    let base = gate.project.git(&["hash-object", "a"]);
    assert!(is_covered(&gate, "write_file", json!({ "path": "a", "content": "2", "base": base })));
    assert!(is_covered(&gate, "edit_files", edit("a", "2", "3")));
    assert!(is_covered(&gate, "write_file", write("new", "")));
    for (tool, arguments) in [
        ("write_file", write("a", "without base")),
        ("edit_files", edit("db.local", "1", "2")),
        ("edit_files", edit("tools/git/pre-commit", "1", "2")),
        ("write_file", write("tools/git/post-commit", "")),
        ("write_file", write(".claude/settings.json", "")),
        ("delete_path", json!({ "path": "a" })),
        ("move_path", json!({ "from": "a", "to": "b" })),
        ("git_commit", json!({ "message": "m" })),
        ("run_command", command("git status")),
    ] {
        assert!(!is_covered(&gate, tool, arguments.clone()), "{tool} {arguments}");
    }
    let refused = Approve { confirm_token: gate.waiting()[0].clone(), leave_out: None, grant_minutes: Some(15) };
    assert_says(gate.engine.call(Caller::Window, refused).unwrap_err(), "no grant can cover");
}

#[test]
fn a_command_grant_is_exact_and_an_edit_under_a_grant_suspends_it() {
    let gate = Gate::with(&[("sub/a", "")]);
    grant(&gate, "run_command", command("git version"));
    grant(&gate, "write_file", write("clicked", ""));
    assert!(is_covered(&gate, "run_command", command("git  'version'")));
    assert!(!is_covered(&gate, "run_command", command("git version --build-options")));
    assert!(!is_covered(&gate, "run_command", json!({ "command": "git version", "cwd": "sub" })));

    let asked_before_the_edit = gate.ask(&gate.clicker, "run_command", command("git version"));
    assert!(is_covered(&gate, "write_file", write("unseen", "")));
    assert_eq!(gate.redeem(&asked_before_the_edit)["status"], "pending");
    assert_eq!(gate.owner(GetGrants {}).grants.iter().map(|it| it.suspended).collect::<Vec<_>>(), [true, false]);
    grant(&gate, "run_command", command("git version"));
    assert!(is_covered(&gate, "run_command", command("git version")));
}

#[test]
fn a_grant_ends_when_revoked_or_when_its_time_is_up() {
    let gate = Gate::with(&[]);
    grant(&gate, "write_file", write("a", ""));
    let (asked, events) = (gate.ask(&gate.clicker, "write_file", write("b", "")), gate.engine.subscribe());
    gate.owner(RevokeGrant { id: gate.owner(GetGrants {}).grants[0].id });
    assert_eq!(gate.redeem(&asked)["status"], "pending");
    assert!(events.try_iter().any(|event| event == Event::Request { confirm_token: asked.token.clone() }));
    assert_eq!(gate.audit(), ["requested", "approved", "granted", "done", "requested", "revoked"]);

    grant(&gate, "write_file", write("c", ""));
    gate.advance(15 * 60);
    assert!(!is_covered(&gate, "write_file", write("d", "")) && gate.owner(GetGrants {}).grants.is_empty());
}
