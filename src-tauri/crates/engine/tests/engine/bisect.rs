#![cfg(unix)]

use belay_engine::api::*;
use belay_testkit::wait_for;
use serde_json::{Value, json};

use crate::world::{World, assert_has};

const CHECK: &str = "echo ran > touched; grep -q skip state && exit 125; ! grep bug state";

fn world(check: &str) -> World {
    let world =
        World::with(&[("check.sh", check), ("state", "fine 0\n"), (".gitignore", "touched\nnode_modules\n.venv\n")]);
    world.configure("[projects]\nallowed_commands = [\"sh\", \"./check.sh\"]\n");
    world
}

fn finish(world: &World, token: &str) -> Value {
    let call = || world.call_as(&world.client, "find_breaking_change", json!({ "confirm_token": token }));
    std::iter::repeat_with(|| call().structured.unwrap()).find(|answer| answer["status"] != "running").unwrap()
}

fn bisect(world: &World, arguments: Value) -> Value {
    finish(world, &world.fact("find_breaking_change", arguments, "confirm_token"))
}

#[track_caller]
fn assert_blames(answer: &Value, snapshot: &str) {
    assert_eq!(answer["first_bad"], snapshot[..10], "{answer:#}");
}

#[test]
fn the_first_bad_save_is_found_inside_a_session_without_touching_the_project() {
    let world = world(CHECK);
    let run = world.fact("run_command", json!({ "command": "sh check.sh" }), "confirm_token");
    world.text("run_command", json!({ "confirm_token": run }));
    world.project.remove("touched");
    world.save("state", "fine 1\n");
    let session = world.start("Speed up");
    world.save("state", "fine 2\n");
    let culprit = world.save("state", "bug 3\n");
    world.save("state", "bug 4\n");
    world.end(&session);
    let now = world.save("state", "bug 5\n");

    let answer = bisect(&world, json!({ "command": "sh check.sh" }));
    assert_blames(&answer, &culprit);
    assert_eq!(answer["sessionId"], session);
    assert_has(answer["output"].as_str().unwrap(), &["-fine 2\n+bug 3", "exit code 1"]);
    assert!(!world.project.exists("touched") && world.snapshot() == now);
    assert_eq!(std::fs::read_dir(world.engine.home().data_dir().join("scratch")).unwrap().count(), 0);
}

#[test]
fn a_half_finished_save_does_not_mislead() {
    let world = world(CHECK);
    let good = world.snapshot();
    let session = world.start("Refactor");
    for step in 0..6 {
        world.save("state", &format!("bug for now {step}\n"));
    }
    world.save("state", "fine again\n");
    world.end(&session);
    let culprit = world.save("state", "bug\n");
    assert_blames(&bisect(&world, json!({ "command": "sh check.sh", "good": good })), &culprit);
}

#[test]
fn skipped_saves_widen_the_answer() {
    let world = world(CHECK);
    let good = world.snapshot();
    let skipped = world.save("state", "skip\n");
    let culprit = world.save("state", "bug\n");
    world.save("state", "bug 2\n");
    let answer = bisect(&world, json!({ "command": "sh check.sh", "good": good }));
    assert_blames(&answer, &culprit);
    assert_eq!(answer["skipped"], json!([skipped[..10]]));
}

#[test]
fn both_ends_are_checked() {
    let world = world(CHECK);
    let fine = world.snapshot();
    let [bug, also_bug] = ["bug 1\n", "bug 2\n"].map(|state| world.save("state", state));
    let mended = world.save("state", "fine\n");
    for (good, bad, cause) in [(&fine, &mended, "the bad snapshot"), (&bug, &also_bug, "the good snapshot")] {
        let answer = bisect(&world, json!({ "command": "sh check.sh", "good": good, "bad": bad }));
        assert_eq!(answer["status"], "failed");
        assert_has(answer["summary"].as_str().unwrap(), &[cause]);
    }
}

#[test]
fn bad_requests_are_refused_before_any_prompt() {
    let world = world(CHECK);
    let good = world.snapshot();
    world.save("state", "bug\n");
    let live = world.project.path("check.sh");
    for (arguments, cause) in [
        (json!({ "command": "make test", "good": good }), "allowed_commands"),
        (json!({ "command": "sh check.sh", "setup": "make", "good": good }), "allowed_commands"),
        (json!({ "command": "sh check.sh" }), "has not seen"),
        (json!({ "command": "sh check.sh", "good": "now" }), "same files"),
        (json!({ "command": "sh check.sh", "good": "now", "bad": good }), "later than"),
        (json!({ "command": format!("sh {}", live.display()), "good": good }), "live folder"),
    ] {
        assert_has(&world.failure("find_breaking_change", arguments), &["status: refused", cause]);
    }
    assert!(world.owner(GetPending {}).pending.is_empty());
}

#[test]
fn dependencies_work_in_the_copy_and_never_lead_back() {
    let check = "#!/bin/sh\necho x > node_modules/cache; test -f built && test ! -e .env -a ! -e cmake &&
        grep fine node_modules/relative/state && grep fine node_modules/absolute/state &&
        grep fine \"$(cat .venv/lib/python3/site-packages/app.pth)/state\"";
    let world = world(check);
    let (project, root) = (&world.project, world.project.root());
    project.chmod("check.sh", 0o755).write(".env", "KEY=1").write("setup.sh", "touch built");
    project.write(".gitignore", "node_modules\n.venv\ncmake\n").write("cmake/CMakeCache.txt", "");
    project.symlink("node_modules/relative", "..").symlink("node_modules/absolute", root);
    project.write(".venv/pyvenv.cfg", "").write(".venv/lib/python3/site-packages/app.pth", root.to_str().unwrap());
    let good = world.snapshot();
    world.save("state", "fine 1\n");
    let culprit = world.save("state", "bug\n");
    world.save("check.sh", "#!/bin/sh\nexit 1");

    let answer = bisect(&world, json!({ "command": "./check.sh", "setup": "sh setup.sh", "good": good }));
    assert_blames(&answer, &culprit);
    assert_has(&answer["warnings"].to_string(), &["led back", "app.pth", "node_modules/absolute"]);
    assert!(!project.exists("node_modules/cache") && !project.exists("built"));
}

#[test]
fn an_editable_install_outside_the_project_is_named() {
    let world = world(CHECK);
    let python = world.project.beside("env/bin/python");
    world.project.write(&python, "#!/bin/sh\n").chmod(&python, 0o755);
    let install = world.project.beside("env/lib/python3.12/site-packages/__editable__.app.pth");
    world.project.write(install, world.project.path("src").to_str().unwrap());
    world.configure(&format!("[projects]\nallowed_commands = [{python:?}]\n"));
    let arguments = json!({ "command": format!("{} -m pytest", python.display()), "good": "HEAD" });
    assert_has(&world.failure("find_breaking_change", arguments), &["__editable__.app.pth", "leads back"]);
}

#[test]
fn it_shows_its_progress_and_can_be_stopped() {
    let world = world("sleep 600");
    let good = world.snapshot();
    world.save("state", "bug\n");
    let token = world.fact("find_breaking_change", json!({ "command": "sh check.sh", "good": good }), "confirm_token");
    std::thread::scope(|scope| {
        let answer = scope.spawn(|| finish(&world, &token));
        let shows_progress = |request: &Request| request.output.contains("Run 1, the bad end");
        wait_for("progress", || world.owner(GetPending {}).running.iter().any(shows_progress));
        world.owner(StopAction { confirm_token: token.clone() });
        assert_has(&answer.join().unwrap().to_string(), &["failed", "stopped"]);
    });
}
