use belay_engine::api::*;
use belay_testkit::Project;
use serde_json::json;

use crate::world::{REPO, World, assert_has};

const LINES: &str = "one\n2\n3\n4\nfive\n";

/// Runs `work` in a session, and gives the session's id.
fn session(world: &World, work: impl FnOnce()) -> String {
    let id = world.start("Try a cache");
    work();
    world.end(&id);
    id
}

fn write_as(world: &World, client: &belay_engine::Client, path: &str, content: &str) {
    let asked = world.call_as(client, "write_file", json!({ "path": path, "content": content }));
    let token = &asked.structured.unwrap()["confirm_token"];
    assert!(!world.call_as(client, "write_file", json!({ "confirm_token": token })).is_error);
}

fn ask(world: &World, session: &str) -> serde_json::Value {
    json!({ "confirm_token": world.fact("undo_session", json!({ "sessionId": session }), "confirm_token") })
}

fn undo(world: &World, session: &str) -> String {
    world.text("undo_session", ask(world, session))
}

#[test]
fn a_session_is_taken_back_and_later_work_stays() {
    let world = World::with(&[("edited", LINES), ("deleted", "back\n")]);
    let id = session(&world, || {
        world.save("edited", &LINES.replace("one", "attempt"));
        world.project.write("edited", LINES.replace("one", "session")).write("new/file", "x").remove("deleted");
    });
    world.project.write("edited", "session\n2\n3\n4\nlater\n").write("later", "y");
    let token = ask(&world, &id);
    assert!(world.project.exists("new/file"));
    assert_has(&world.text("undo_session", token), &["Undid", "3 files"]);
    let read = |path| world.project.read(path);
    assert_eq!([read("edited"), read("deleted"), read("later")], ["one\n2\n3\n4\nlater\n", "back\n", "y"]);
    assert!(!world.project.exists("new"));
    assert_has(&world.failure("undo_session", json!({ "sessionId": id })), &["nothing to undo"]);
}

#[test]
fn a_conflict_is_reported_and_overwrites_nothing() {
    let world = World::with(&[("clash", LINES), ("clean", "a\n")]);
    let id = session(&world, || _ = world.project.write("clash", "session\n").write("clean", "b\n"));
    world.project.write("clash", "mine\n");
    assert_has(&undo(&world, &id), &["conflict: clash (later work changed the same lines, at line 1)"]);
    assert_eq!([world.project.read("clash"), world.project.read("clean")], ["mine\n", "a\n"]);
    assert_has(&world.failure("undo_session", json!({ "sessionId": id })), &["conflict in clash"]);
}

#[test]
fn the_person_sees_whose_edits_are_whose_and_can_leave_files_out() {
    let world = World::with(&[("code", "a\n"), ("notes", "a\n"), ("theirs", "a\n")]);
    let other = world.add_client("other", Access { mode: Mode::Chat, ..Access::default() });
    session(&world, || {
        write_as(&world, &world.client, "code", "assistant\n");
        world.save("notes", "person\n");
        write_as(&world, &other, "theirs", "other\n");
    });
    let Plan { plan, preview } = world.owner(PlanUndo { repo: REPO.into(), session: None });
    assert_eq!(preview.files.iter().map(|file| &file.path).collect::<Vec<_>>(), ["code", "notes"]);
    assert_eq!(preview.uncertain, ["notes"]);
    world.owner(ApplyPlan { plan, leave_out: preview.uncertain });
    assert_eq!(["code", "notes", "theirs"].map(|path| world.project.read(path)), ["a\n", "person\n", "other\n"]);
}

#[test]
fn a_save_after_the_preview_makes_it_stale() {
    let world = World::with(&[("a", LINES), ("b", "1\n")]);
    let id = session(&world, || _ = world.project.write("a", "session\n").write("b", "2\n"));
    let token = ask(&world, &id);
    world.project.write("b", "typed meanwhile\n");
    assert_has(&world.failure("undo_session", token), &["status: stale"]);
    assert_eq!([world.project.read("a"), world.project.read("b")], ["session\n", "typed meanwhile\n"]);
}

#[test]
fn moves_are_followed_both_ways() {
    let world = World::with(&[("edited", LINES), ("moved", "content\n"), ("file", "x\n")]);
    let id = session(&world, || {
        world.project.write("edited", LINES.replace("one", "session")).rename("moved", "lib/moved");
        world.project.remove("file").write("file/inside", "y\n");
    });
    world.project.rename("edited", "renamed");
    world.snapshot();
    world.project.write("renamed", "session\n2\n3\n4\nlater\n").write("lib/moved", "content\nlater\n");
    undo(&world, &id);
    let read = |path| world.project.read(path);
    assert_eq!([read("renamed"), read("moved"), read("file")], ["one\n2\n3\n4\nlater\n", "content\nlater\n", "x\n"]);
    assert!(!world.project.exists("edited") && !world.project.exists("lib"));
}

#[test]
fn what_git_did_during_the_session_is_not_taken_back() {
    let project = Project::with([("a", "main\n"), ("b", "main\n")]).committed();
    project.git(&["checkout", "-qb", "topic"]);
    project.write("a", "topic\n").commit("Topic");
    project.git(&["checkout", "-q", "main"]);
    let world = World::on(project);
    let id = session(&world, || {
        world.project.git(&["checkout", "-q", "topic"]);
        world.snapshot();
        world.project.write("b", "session\n");
    });
    undo(&world, &id);
    assert_eq!([world.project.read("a"), world.project.read("b")], ["topic\n", "main\n"]);
}

#[test]
fn what_history_does_not_hold_is_never_replaced() {
    let world = World::with(&[("data", "old\n"), ("a", "1\n"), (".gitignore", "unseen\n"), ("unseen", "kept\n")]);
    let id = session(&world, || _ = world.project.remove("data").write("a", "2\n").write(".gitignore", ""));
    world.save(".gitignore", "data\n");
    world.project.write("data", "only copy\n");
    assert_has(&undo(&world, &id), &["data (something that history does not hold"]);
    assert_eq!(["data", "a", "unseen"].map(|path| world.project.read(path)), ["only copy\n", "1\n", "kept\n"]);
}

#[test]
fn an_edit_that_a_hook_reports_after_it_was_stored_is_certain() {
    let world = World::with(&[("code", "a\n"), ("notes", "a\n")]);
    let hook = |moment| {
        let folders = vec![world.project.root().into()];
        world.owner(HookEvent { assistant: "claude-code".into(), conversation: "one".into(), folders, moment });
    };
    hook(HookMoment::Prompt { prompt: "Change the code".into() });
    world.save("code", "b\n");
    hook(HookMoment::AfterEdit { paths: vec![world.project.path("code")] });
    world.save("notes", "b\n");
    let preview = world.owner(PlanUndo { repo: REPO.into(), session: None }).preview;
    assert_eq!((preview.files.len(), &*preview.files[0].path, preview.uncertain), (1, "code", Vec::new()));
}
