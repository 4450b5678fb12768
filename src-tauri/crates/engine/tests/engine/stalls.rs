//! One repository that is stuck, or one thread that dies, leaves the rest at work.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
};

use belay_engine::api::*;
use belay_testkit::{Project, wait_for};
use crossbeam_channel::{Receiver, Sender};
use serde_json::json;

use crate::world::{World, assert_has};

/// The recorder reads the clock with its writer held, so a clock that blocks one thread stops one repository.
fn with_clock_that_blocks(thread_name: &'static str, world: &mut World) -> (Receiver<()>, Sender<()>) {
    let ((tell, is_blocked), (release, released)) = (crossbeam_channel::unbounded(), crossbeam_channel::unbounded());
    let clock = world.options.clock.clone();
    world.options.clock = Arc::new(move || {
        if thread::current().name() == Some(thread_name) {
            tell.send(()).ok();
            released.recv().ok();
        }
        clock()
    });
    world.restart(|_| {});
    (is_blocked, release)
}

#[test]
fn a_stuck_repository_with_an_expired_session_holds_up_no_other() {
    let mut world = World::with(&[("a.txt", "a")]);
    let other = Project::with([("b.txt", "b")]);
    world.owner(AddRepo { path: other.root().into(), name: Some("other".into()) });
    world.owner(WaitUntilRead { repo: "other".into() });
    let (is_blocked, release) = with_clock_that_blocks("stuck", &mut world);
    world.configure("[history]\nsettle_ms = 600000\nmax_wait_seconds = 600");
    world.start("Left open");
    let elsewhere =
        world.fact("start_session", json!({ "repo": "other", "description": "Left open too" }), "sessionId");

    thread::scope(|scope| {
        let _release_on_failure = release;
        let stuck = thread::Builder::new().name("stuck".into());
        world.project.write("a.txt", "b");
        stuck.spawn_scoped(scope, || world.snapshot()).unwrap();
        is_blocked.recv().unwrap();
        world.advance(2 * 3600);

        let ended = || world.owner(GetSessions { repo: "other".into(), limit: None }).sessions[0].ended.is_some();
        wait_for(&format!("{elsewhere} expires"), ended);
        other.write("b.txt", "still recorded");
        assert_has(&world.text("what_changed", json!({ "repo": "other" })), &["still recorded"]);
        let (assistant, conversation) = ("codex".to_owned(), "one".to_owned());
        let moment = HookMoment::Prompt { prompt: "Go on".into() };
        world.owner(HookEvent { assistant, conversation, folders: vec![other.root().into()], moment });
        assert_has(&world.text("list_repos", json!({})), &["busy just now", "Go on"]);
        world.add_client("added meanwhile", Access::default());
        world.owner(RemoveRepo { repo: "other".into(), delete_history: false });
    });
    wait_for("the stuck repository's session expires", || world.sessions()[0].ended.is_some());
}

#[test]
fn a_background_thread_that_panics_shows_in_the_status_and_starts_again() {
    let mut world = World::with(&[("a.txt", "a")]);
    let (clock, has_panicked) = (world.options.clock.clone(), AtomicBool::new(false));
    world.options.clock = Arc::new(move || {
        assert!(thread::current().name() != Some("ticker") || has_panicked.swap(true, Ordering::SeqCst), "on purpose");
        clock()
    });
    world.restart(|_| {});
    wait_for("the panic shows", || world.owner(GetStatus {}).problems.iter().any(|it| it.contains("\"ticker\"")));

    // Only the ticker ends a session in a repository that nobody calls about.
    world.start("Left open");
    world.advance(2 * 3600);
    wait_for("the session expires", || world.sessions()[0].ended.is_some());
}
