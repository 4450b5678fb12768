//! Requests that Belay does not itself carry out.

use std::thread;

use belay_engine::{Decision, Question, api::*, tools::Stop};
use belay_testkit::wait_for;
use serde_json::json;

use crate::world::{REPO, World, assert_has};

/// Asks, lets `meanwhile` act on the pending request, and gives what the asker learns.
fn ask(world: &World, meanwhile: impl FnOnce(Request, &Stop)) -> Decision {
    let preview = Preview { summary: "Run `make clean`.".into(), ..Preview::default() };
    let question =
        Question { client: "assistant".into(), kind: "run_command".into(), repo: Some(REPO.into()), preview };
    let gone = Stop::default();
    let decision = thread::scope(|scope| {
        let asker = scope.spawn(|| world.engine.ask_person(question, &gone).unwrap());
        wait_for("it is pending", || !world.owner(GetPending {}).pending.is_empty());
        meanwhile(world.owner(GetPending {}).pending.remove(0), &gone);
        asker.join().unwrap()
    });
    let Pending { pending, running, .. } = world.owner(GetPending {});
    assert!(pending.is_empty() && running.is_empty());
    decision
}

#[test]
fn a_question_waits_in_the_one_queue_and_its_asker_learns_the_decision() {
    let world = World::with(&[("a.txt", "a")]);
    let approved = ask(&world, |request, _| {
        assert_eq!((&*request.repo, &*request.summary), (REPO, "Run `make clean`."));
        assert_has(&world.failure("run_command", json!({ "confirm_token": request.confirm_token })), &["refused"]);
        world.owner(Approve { confirm_token: request.confirm_token, ..Approve::default() });
    });
    assert_eq!(approved, Decision::Approved);

    let denied = ask(&world, |request, _| {
        world.owner(Deny { confirm_token: request.confirm_token, reason: Some("Not now".into()) });
    });
    assert_eq!(denied, Decision::Denied("The person denied this: Not now".into()));
    assert_eq!(ask(&world, |_, _| world.advance(121)), Decision::Unanswered);
    assert_eq!(ask(&world, |_, gone| gone.stop()), Decision::Unanswered);
}

#[test]
fn a_grant_answers_an_assistants_own_question_but_never_one_about_a_loss() {
    let world = World::with(&[("a.txt", "a")]);
    let machine = belay_engine::connect::Machine::under(&world.project.home());
    std::fs::write(&machine.program, "").unwrap();
    world.engine.listening_on("http://127.0.0.1:1/mcp".into());
    let connect = Connect { assistant: "claude-code".into(), hooks: true, ..Connect::default() };
    world.owner(ConnectWithGuard { connect, guard: Some(GuardLevel::All) });
    let ask_to_edit = |path: std::path::PathBuf| {
        let (folders, moment) = (vec![world.project.root().into()], HookMoment::BeforeEdit { paths: vec![path] });
        let report = HookEvent { assistant: "claude-code".into(), conversation: "one".into(), folders, moment }.into();
        match world.owner(GuardTool { client: "claude-code".into(), report, is_question: true }) {
            GuardAnswer::Waiting { confirm_token, .. } => confirm_token,
            other => panic!("{other:?}"),
        }
    };
    let is_approved = |confirm_token| world.owner(AwaitGuard { confirm_token }) == GuardAnswer::Approved;

    let confirm_token = ask_to_edit(world.project.path("a.txt"));
    world.owner(Approve { confirm_token, grant_minutes: Some(5), ..Approve::default() });
    assert!(is_approved(ask_to_edit(world.project.path("a.txt"))));
    assert!(!is_approved(ask_to_edit(world.project.path(".claude/settings.json"))));
    assert!(!is_approved(ask_to_edit(world.project.home().join(".claude/settings.json"))));
}
