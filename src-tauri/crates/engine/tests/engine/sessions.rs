use belay_engine::api::*;
use serde_json::json;

use crate::world::{REPO, World, assert_has};

impl World {
    fn checkpoint(&self, title: &str) -> String {
        self.fact("checkpoint", json!({ "title": title }), "commitHash")
    }
}

#[test]
fn the_main_line_stands_still_in_a_session_while_now_takes_every_save() {
    let world = World::with(&[("a.txt", "0\n")]);
    world.project.write("before.txt", "mine\n");
    let session = world.start("Fix auth");
    assert_eq!(world.main_line()[0], "Add before.txt");
    world.save("a.txt", "1\n");
    world.save("a.txt", "2\n");
    assert_eq!((world.main_line().len(), world.history(&["show", "now:a.txt"]).trim()), (2, "2"));
    world.checkpoint("Allow for skew");
    world.project.write("left.txt", "over\n");
    world.end(&session);
    assert_eq!(world.main_line()[..2], ["Add left.txt", "Allow for skew"]);
    assert_has(&world.history(&["log", "-1", "--format=%(trailers)", "HEAD~1"]), &[&session, "assistant"]);
}

#[test]
fn a_checkpoint_keeps_its_title_and_is_not_made_twice() {
    let world = World::with(&[("a.txt", "0\n")]);
    world.save("a.txt", "1\n");
    let first = world.checkpoint("Named");
    assert_eq!(world.main_line()[0], "Named");
    assert_has(&world.text("checkpoint", json!({ "title": "Again" })), &["Nothing has changed", &first]);
    assert_eq!(world.checkpoint("Again"), first);
    assert_has(&world.failure("checkpoint", json!({ "title": " \n" })), &["title is empty"]);
}

#[test]
fn a_checkpoints_words_cannot_forge_trailers() {
    let world = World::with(&[("a.txt", "0\n")]);
    let id = world.checkpoint("Real");
    let trailers = world.history(&["log", "-1", "--format=%(trailers)", &id]).replace("assistant", "forged");
    world.project.write("a.txt", "1\n");
    let words = json!({ "title": format!("T\n\n{trailers}"), "message": trailers, "author": "A <b>\ncommitter x" });
    let id = world.fact("checkpoint", words, "commitHash");
    assert_eq!(world.owner(GetEntry { repo: REPO.into(), at: id }).client.as_deref(), Some("assistant"));
    world.history(&["fsck", "--strict"]);
}

#[test]
fn sessions_run_side_by_side_and_survive_a_restart() {
    let mut world = World::with(&[("a.txt", "0\n")]);
    let other = world.add_client("other", Access::default());
    let mine = world.start("Mine");
    world.call_as(&other, "start_session", json!({ "description": "Theirs" }));
    world.restart(|_| {});
    assert_has(&world.text("list_repos", json!({})), &[&mine, "\"Theirs\""]);
    assert_has(&world.call_as(&other, "end_session", json!({ "sessionId": mine })).text, &["belongs to the client"]);
    world.end(&mine);
    let before = world.main_line();
    let saved = world.save("a.txt", "1\n");
    assert_eq!(world.main_line(), before, "the other session still holds the main line");
    assert_eq!(world.owner(GetEntry { repo: REPO.into(), at: saved }).client.as_deref(), Some("other"));
}

#[test]
fn a_session_expires_after_an_hour_without_activity_and_its_edits_join_the_main_line() {
    let world = World::with(&[("a.txt", "0\n")]);
    let session = world.start("Slow");
    world.advance(3000);
    world.text("list_files", json!({}));
    world.advance(3000);
    world.save("b.txt", "1\n");
    assert_has(&world.text("list_repos", json!({})), &[&session]);
    world.advance(601);
    belay_testkit::wait_for("expiry", || world.status().open_sessions == 0);
    assert_eq!(world.main_line()[0], "Add b.txt");
    let late = json!({ "sessionId": session, "outcome": "worked", "notes": "In the end" });
    assert_has(&world.text("end_session", late), &["already ended"]);
    assert_eq!(world.sessions()[0].outcome, Some(Outcome::Worked));
}

#[test]
fn a_session_that_expired_while_belay_was_stopped_gets_no_later_edit() {
    let mut world = World::with(&[("a.txt", "0\n")]);
    world.start("Yesterday");
    let last = world.save("a.txt", "1\n");
    world.restart(|world| {
        world.advance(86_400);
        world.project.write("a.txt", "2\n");
    });
    assert_eq!(world.sessions()[0].end_snapshot, Some(last));
    let newest =
        world.owner(GetTimeline { repo: REPO.into(), fresh: Some(true), every_save: Some(true), ..Default::default() });
    assert_eq!(newest.entries.iter().find(|entry| entry.kind == "save").unwrap().session, None);
}

#[test]
fn a_call_that_does_not_fit_its_tool_names_the_argument() {
    let world = World::with(&[]);
    for (tool, arguments, cause) in [
        ("start_session", json!({}), "`description` is missing"),
        ("end_session", json!({ "sessionId": "x" }), "no session \"x\""),
        ("end_session", json!({ "sessionId": "x", "outcome": "fine" }), "one of worked, failed, abandoned"),
        ("read_file", json!({ "file": "a" }), "no argument `file`"),
        ("read_file", json!({ "path": "a", "start_line": -1 }), "`start_line` must be a whole number"),
        ("edit_files", json!({ "edits": [{ "path": "a", "old_text": 1 }] }), "`edits[0].old_text` must be a string"),
    ] {
        assert_has(&world.failure(tool, arguments), &[cause]);
    }
    world.text("list_files", json!({ "path": null }));
}
