use super::*;

fn changed() -> Gate {
    let gate = Gate::on(Project::with([("a", "1"), ("b", "1")]).committed());
    gate.project.write("a", "2").remove("b").write("c", "new").write(".env", "private");
    gate
}

fn commit() -> Value {
    json!({ "message": "fix auth timeout" })
}

#[test]
fn a_commit_takes_two_calls_in_either_mode() {
    for clicks in [false, true] {
        let gate = changed();
        let asked = gate.ask(if clicks { &gate.clicker } else { &gate.talker }, "git_commit", commit());
        assert_eq!(asked.answer["summary"], "Commit 3 changed files in api-service with message 'fix auth timeout'.");
        assert!(!asked.answer.to_string().contains(".env") && gate.preview(&asked).left_alone[0].path == ".env");
        if clicks {
            assert_eq!(gate.poll(&asked)["status"], "pending");
            gate.approve(&asked);
        }
        let done = gate.redeem(&asked);
        assert_eq!(done["summary"], gate.project.git(&["log", "-1", "--format=Committed %h %s"]).trim());
        assert_eq!(
            gate.project.git(&["show", "--format=%an %s", "--name-only"]).trim(),
            "Test fix auth timeout\n\na\nb\nc"
        );
    }
}

#[test]
fn other_staged_work_stays_staged() {
    let gate = changed();
    gate.project.git(&["add", "c"]);
    gate.act("git_commit", json!({ "message": "Only a", "paths": ["a"] }));
    assert_eq!(gate.project.git(&["diff", "--cached", "--name-only"]).trim(), "c");
}

#[test]
fn a_save_after_the_preview_is_not_committed() {
    let gate = changed();
    let asked = gate.ask(&gate.talker, "git_commit", commit());
    gate.project.write("a", "unseen");
    assert_eq!(gate.redeem(&asked)["status"], "stale");
    assert_eq!(gate.project.git(&["rev-list", "--count", "HEAD"]).trim(), "1");
}

#[cfg(unix)]
#[test]
fn the_preview_names_the_hooks_and_a_rejection_comes_back() {
    let gate = changed();
    gate.project
        .write(".git/hooks/pre-commit", "#!/bin/sh\necho lint: 2 errors\nexit 1\n")
        .chmod(".git/hooks/pre-commit", 0o755);
    let asked = gate.ask(&gate.talker, "git_commit", commit());
    assert_eq!(gate.preview(&asked).warnings, ["These hooks will run: pre-commit."]);
    let answer = gate.redeem(&asked);
    assert_eq!(answer["status"], "failed");
    assert_says(&answer["summary"], "lint: 2 errors");
}

#[test]
fn a_commit_that_cannot_be_made_is_refused() {
    assert_says(changed().refusal("git_commit", json!({ "message": " \n" })), "`message`");
    assert_says(Gate::with(&[("a", "")]).refusal("git_commit", commit()), "git repository");
    assert_says(Gate::on(Project::with([("a", "")]).committed()).refusal("git_commit", commit()), "nothing to commit");
}
