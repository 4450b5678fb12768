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
