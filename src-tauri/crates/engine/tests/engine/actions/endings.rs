//! What the person can read about a request, before and after it ends.

use super::*;

impl Gate {
    fn ended(&self, asked: &Asked) -> Option<Request> {
        self.owner(GetPending {}).recent.into_iter().find(|request| request.confirm_token == asked.token)
    }

    fn deny(&self, asked: &Asked) {
        self.owner(Deny { confirm_token: asked.token.clone(), reason: Some("Not now".into()) });
    }

    fn kept_preview(&self, asked: &Asked) -> Option<Preview> {
        self.engine.call(Caller::Window, GetPreview { confirm_token: asked.token.clone() }).ok()
    }
}

#[cfg(unix)]
#[test]
fn a_command_is_shown_as_typed_and_its_end_has_its_exit_code() {
    let gate = commands::with_shell(&[]);
    let typed = "sh -c \"echo 'one'\nexit 3\"";
    let asked = gate.ask(&gate.talker, "run_command", json!({ "command": typed }));
    assert_eq!(gate.preview(&asked).commands[0].command, typed);
    assert!(!asked.answer["summary"].as_str().unwrap().contains('\n'));
    gate.redeem(&asked);
    let Request { heading, exit_code, output, .. } = gate.ended(&asked).unwrap();
    assert_eq!(heading.unwrap(), "Run this command in api-service.");
    assert_eq!((exit_code, output.as_str()), (Some(3), "The command ended with exit code 3.\none\n"));
}

#[cfg(unix)]
#[test]
fn the_person_and_the_audit_log_learn_that_a_hook_changed_a_commit() {
    let gate = Gate::on(Project::with([("a", "1"), ("b", "1")]).committed());
    let hook = ".git/hooks/pre-commit";
    gate.project.write("a", "2").write(hook, "#!/bin/sh\necho 2 > b; git add b\n").chmod(hook, 0o755);
    let asked = gate.ask(&gate.talker, "git_commit", json!({ "message": "Only a" }));
    gate.redeem(&asked);
    assert_says(gate.ended(&asked).unwrap().warnings.concat(), "differs from the preview in: b.");
    assert_says(&gate.owner(GetAudit::default()).audit[0].detail, "differs from the preview in: b.");
}

#[test]
fn an_unused_approval_can_be_withdrawn() {
    let gate = Gate::with(&[]);
    let asked = gate.ask(&gate.clicker, "write_file", write("a", "1"));
    gate.approve(&asked);
    gate.owner(StopAction { confirm_token: asked.token.clone() });
    assert_eq!((&gate.poll(&asked)["status"], gate.project.exists("a")), (&json!("denied"), false));
    assert_eq!(gate.ended(&asked).unwrap().output, "You stopped it before it began.");
}

#[test]
fn an_ended_request_keeps_its_diff_for_the_window_and_off_the_disk() {
    let gate = Gate::with(&[]);
    let asked = gate.ask(&gate.clicker, "write_file", write("a", "never written\n"));
    gate.deny(&asked);
    assert_eq!(gate.ended(&asked).unwrap().output, "You denied this: Not now");
    assert_eq!(gate.preview(&asked).files[0].hunks[0].lines, ["+never written"]);
    assert_says(gate.refused(GetPreview { confirm_token: asked.token.clone() }).message, "has ended already");
    for (path, bytes) in files_under(gate.engine.home().data_dir()) {
        assert!(!String::from_utf8_lossy(&bytes).contains("never written"), "{path:?}");
    }
    gate.configure("[history]\nexclude = ['a']");
    assert_eq!(gate.preview(&asked).files, []);
}

#[test]
fn an_ended_restore_shows_only_the_files_that_were_chosen() {
    let gate = Gate::with(&[("a", "1"), ("b", "1")]);
    let at = gate.snapshot();
    gate.project.write("a", "2").write("b", "2");
    let asked = gate.ask(&gate.clicker, "restore", json!({ "at": at }));
    gate.owner(Approve { confirm_token: asked.token.clone(), leave_out: Some(vec!["b".into()]), grant_minutes: None });
    gate.redeem(&asked);
    let Preview { files, left_alone, .. } = gate.preview(&asked);
    assert_eq!((files.len(), &*files[0].path, &*left_alone[0].path), (1, "a", "b"));
}

#[test]
fn a_purge_leaves_no_preview_of_the_file() {
    let gate = Gate::with(&[("keys/prod.txt", "one\ntwo\n"), ("other", "1")]);
    let [ended, open] = ["2", "II"].map(|new| gate.ask(&gate.clicker, "edit_files", edit("keys/prod.txt", "two", new)));
    let unrelated = gate.ask(&gate.clicker, "edit_files", edit("other", "1", "2"));
    gate.deny(&ended);
    gate.owner(Purge { repo: REPO.into(), path: "keys".into() });
    for asked in [&ended, &open] {
        assert!(gate.kept_preview(asked).is_none() && gate.ended(asked).is_none());
    }
    assert_eq!(gate.waiting(), [unrelated.token]);
}

#[test]
fn every_call_is_counted_and_an_approved_edit_is_not_the_persons() {
    let gate = Gate::with(&[("a", "1")]);
    gate.text("list_repos", json!({}));
    gate.failure("read_file", json!({ "path": "missing" }));
    gate.failure("read_file", json!({ "repo": "unknown", "path": "a" }));
    let asked = gate.ask(&gate.clicker, "write_file", write("b", "1"));
    gate.approve(&asked);
    let mut writes = 2;
    while gate.poll(&asked)["status"] == "running" {
        writes += 1;
    }
    let calls = |repo: Option<&str>| -> Value {
        let tools = gate.owner(GetStats { repo: repo.map(String::from) }).tools;
        tools.into_iter().map(|it| (it.tool, it.calls)).collect()
    };
    assert_eq!(calls(None), json!({ "list_repos": 1, "read_file": 2, "write_file": writes }));
    assert_eq!(calls(Some(REPO)), json!({ "read_file": 1, "write_file": writes }));
    let until = Moment(Moment::from(gate.now()).0 + 60_000);
    let day = gate.owner(GetActivity { repo: None, since: Moment(0), until, buckets: 1 }).buckets.remove(0);
    assert_eq!((day.saves, day.in_sessions), (2, 1));
}
