use std::{sync::Barrier, thread};

use super::*;

#[test]
fn no_first_call_of_any_tool_changes_the_project() {
    let gate = Gate::on(Project::with([("a.txt", "one\n")]).committed());
    let first = gate.snapshot();
    let session = gate.call(&gate.talker, "start_session", json!({ "description": "Work" }))["sessionId"].clone();
    gate.act("write_file", write("a.txt", "two\n"));
    gate.call(&gate.talker, "end_session", json!({ "sessionId": session }));
    let before = gate.files();
    let command = "git config core.touched yes";
    let arguments = json!({
        "path": "a.txt", "content": "x", "edits": edit("a.txt", "two", "x")["edits"], "from": "a.txt", "to": "b.txt",
        "at": first, "good": first, "sessionId": session, "message": "m", "command": command, "title": "t",
        "description": "d", "text": "two", "pattern": "two",
    });
    for (tool, client) in tools::TOOLS.iter().flat_map(|tool| [(tool, &gate.clicker), (tool, &gate.talker)]) {
        let own = tool.parameters.iter().map(|it| (it.name, arguments[it.name].clone()));
        let answer = gate.call(client, tool.name, own.filter(|(_, value)| !value.is_null()).collect());
        assert_eq!(answer["status"] == "pending", tool.needs_approval(), "{}: {answer}", tool.name);
        assert!(gate.files() == before, "{} changed the project", tool.name);
    }
}

#[test]
fn a_write_waits_for_the_click_and_then_happens_once() {
    let gate = Gate::with(&[("a.txt", "one\n")]);
    let asked = gate.ask(&gate.clicker, "write_file", write("notes/b.txt", "two\n"));
    assert_eq!(asked.answer["summary"], "Create notes/b.txt in api-service (+1 -0 lines).");
    assert_eq!(gate.preview(&asked).files[0].hunks[0].lines, ["+two"]);
    assert!((0..3).all(|_| gate.poll(&asked)["status"] == "pending"));
    gate.approve(&asked);
    assert!(!gate.project.exists("notes"));

    let done = gate.redeem(&asked);
    assert_eq!((&done["status"], &done["changed_files"]), (&json!("done"), &json!(["notes/b.txt"])));
    assert_eq!(gate.project.read("notes/b.txt"), "two\n");
    gate.project.remove("notes");
    let again = gate.redeem(&asked);
    assert_eq!((&again["status"], &again["summary"]), (&json!("already_done"), &done["summary"]));
    assert!(!gate.project.exists("notes"));
    assert_eq!(gate.audit(), ["requested", "approved", "done"]);
}

#[test]
fn a_waiting_call_acts_when_the_click_comes() {
    let gate = Gate::with(&[]);
    gate.world.configure("[server]\napproval_wait_seconds = 55");
    let asked = gate.ask(&gate.clicker, "write_file", write("a", "1"));
    thread::scope(|scope| {
        let call = scope.spawn(|| gate.poll(&asked));
        gate.approve(&asked);
        assert_eq!(call.join().unwrap()["status"], "done");
    });
}

#[test]
fn a_call_whose_caller_has_gone_spends_nothing() {
    let gate = Gate::with(&[]);
    let (asked, gone) = (gate.ask(&gate.talker, "write_file", write("a", "1")), Stop::default());
    gone.stop();
    let arguments = json!({ "repo": REPO, "confirm_token": asked.token }).as_object().unwrap().clone();
    gate.engine.call_tool(&gate.talker, tools::named("write_file").unwrap(), arguments, &gone);
    assert_eq!(gate.audit(), ["requested"]);
    assert_eq!(gate.redeem(&asked)["status"], "done");
}

#[test]
fn twenty_simultaneous_redemptions_act_once() {
    let gate = Gate::on(Project::with([("a", "")]).committed());
    let asked = gate.ask(&gate.clicker, "run_command", json!({ "command": "git commit --allow-empty -m once" }));
    gate.approve(&asked);
    let start = Barrier::new(20);
    let redeem = || {
        start.wait();
        gate.redeem(&asked)["status"].clone()
    };
    let statuses: Vec<_> =
        thread::scope(|scope| [(); 20].map(|()| scope.spawn(redeem)).map(|it| it.join().unwrap()).into());
    let count = |status| statuses.iter().filter(|it| *it == status).count();
    assert_eq!((count("done"), count("already_done")), (1, 19));
    assert_eq!(gate.project.git(&["rev-list", "--count", "HEAD"]).trim(), "2");
}

#[test]
fn a_denial_carries_the_reason_and_is_final() {
    let gate = Gate::with(&[]);
    let asked = gate.ask(&gate.clicker, "write_file", write("a", "1"));
    gate.owner(Deny { confirm_token: asked.token.clone(), reason: Some("Wrong file".into()) });
    let late = gate.engine.call(Caller::Window, Approve { confirm_token: asked.token.clone(), ..Approve::default() });
    assert_says(late.unwrap_err(), "ended already (denied)");
    let answer = gate.redeem(&asked);
    assert_eq!((&answer["status"], &answer["reason"]), (&json!("denied"), &json!("Wrong file")));
    assert!(gate.files().is_empty());
    assert_eq!(gate.audit(), ["requested", "denied"]);
}

#[test]
fn a_token_lives_its_time_from_issue_and_again_from_approval() {
    let gate = Gate::with(&[]);
    gate.configure("[projects]\nconfirmation_ttl_seconds = 1000");
    let [ignored, used, unused] = ["a", "b", "c"].map(|path| gate.ask(&gate.clicker, "write_file", write(path, "")));
    gate.advance(600);
    gate.approve(&used);
    gate.approve(&unused);
    gate.advance(600);
    assert_eq!([&ignored, &used].map(|asked| gate.redeem(asked)["status"].clone()), ["expired", "done"]);
    gate.advance(600);
    assert_eq!(gate.redeem(&unused)["status"], "expired");
    assert_eq!(["a", "b", "c"].map(|path| gate.project.exists(path)), [false, true, false]);
}

#[test]
fn a_misdirected_token_is_refused_and_stays_good() {
    let gate = Gate::with(&[]);
    gate.project.write("../other/x", "");
    gate.owner(AddRepo { path: gate.project.beside("other"), name: None });
    let asked = gate.ask(&gate.clicker, "write_file", write("a", "1"));
    gate.approve(&asked);
    let token = &asked.token;
    let misdirect = || {
        for (client, tool, arguments) in [
            (&gate.talker, "write_file", json!({ "confirm_token": token })),
            (&gate.clicker, "delete_path", json!({ "confirm_token": token })),
            (&gate.clicker, "write_file", json!({ "confirm_token": token, "content": "2" })),
            (&gate.clicker, "write_file", json!({ "confirm_token": token, "repo": "other" })),
            (&gate.clicker, "write_file", json!({ "confirm_token": "made-up" })),
        ] {
            assert_eq!(gate.call(client, tool, arguments.clone())["status"], "refused", "{tool} {arguments}");
        }
    };
    misdirect();
    assert!(gate.files().is_empty());
    let same = json!({ "confirm_token": token, "path": "a", "content": "1", "repo": gate.project.root() });
    assert_ne!(gate.call(&gate.clicker, "write_file", same)["status"], "refused");
    gate.redeem(&asked);
    assert_eq!(gate.project.read("a"), "1");
    misdirect();
    assert_eq!(gate.audit().iter().filter(|event| *event == "refused").count(), 10);
}

#[test]
fn a_repeated_call_joins_its_request_and_the_twenty_first_is_refused() {
    let gate = Gate::with(&[]);
    let ask = |number: usize| gate.ask(&gate.clicker, "write_file", write(&number.to_string(), "")).token;
    let tokens: Vec<_> = (0..20).map(ask).collect();
    assert_eq!((ask(0), gate.waiting()), (tokens[0].clone(), tokens));
    assert_says(gate.refusal("write_file", write("more", "")), "20 requests pending");
    gate.act("write_file", write("another-client", ""));
}

#[test]
fn the_person_is_prompted_once_and_only_when_needed() {
    let gate = Gate::with(&[]);
    let events = gate.engine.subscribe();
    gate.act("write_file", write("a", ""));
    let [asked, _] = [(); 2].map(|()| gate.ask(&gate.clicker, "write_file", write("b", "")));
    let prompts: Vec<_> = events.try_iter().filter(|event| matches!(event, Event::Request { .. })).collect();
    assert_eq!(prompts, [Event::Request { confirm_token: asked.token }]);
}

#[test]
fn a_client_is_held_to_its_mode_tools_and_repositories() {
    let gate = Gate::with(&[("a", "1")]);
    let at = gate.snapshot();
    gate.project.write("a", "2").write("../other/x", "");
    gate.owner(AddRepo { path: gate.project.beside("other"), name: None });
    let statuses = |name, mode, tools, repos| {
        let client = gate.add_client(name, Access { mode, tools, repos });
        let calls = [("write_file", write("b", "")), ("restore", json!({ "at": at }))];
        calls.map(|(tool, arguments)| gate.call(&client, tool, arguments)["status"].clone())
    };
    assert_eq!(statuses("reader", Mode::ReadOnly, ToolSet::All, None), ["refused", "refused"]);
    assert_eq!(statuses("coder", Mode::Click, ToolSet::History, None), ["refused", "pending"]);
    assert_eq!(statuses("guest", Mode::Chat, ToolSet::All, Some(vec!["other".into()])), ["refused", "refused"]);
}

#[test]
fn a_token_does_not_outlive_its_clients_terms() {
    let gate = Gate::with(&[]);
    let asked = gate.ask(&gate.talker, "write_file", write("a", ""));
    gate.owner(UpdateClient { name: gate.talker.name.clone(), access: Access::default() });
    assert_eq!(gate.redeem(&asked)["status"], "denied");
}

#[test]
fn writes_are_refused_while_paused_and_the_token_stays_good() {
    let gate = Gate::with(&[]);
    let asked = gate.ask(&gate.talker, "write_file", write("a", ""));
    gate.owner(SetPaused { repo: None, paused: true });
    assert_says(gate.refusal("write_file", write("b", "")), "paused");
    assert_eq!(gate.redeem(&asked)["status"], "refused");
    gate.owner(SetPaused { repo: None, paused: false });
    assert_eq!(gate.redeem(&asked)["status"], "done");
}
