//! Spares behind Belay's own tools, and behind undo.

use belay_engine::api::{HookMoment::*, *};
use serde_json::{Value, json};

use super::{KEY, shop};
use crate::world::{REPO, World, assert_has};

/// Gives the request as the person saw it, its preview, and the tool's last answer.
fn approved(world: &World, tool: &str, mut arguments: Value) -> (Request, Preview, String) {
    let token = world.fact(tool, arguments.clone(), "confirm_token");
    let request = world.owner(GetPending {}).pending.remove(0);
    let preview = world.owner(GetPreview { confirm_token: token.clone() });
    world.owner(Approve { confirm_token: token.clone(), ..Approve::default() });
    arguments["confirm_token"] = token.into();
    (request, preview, world.text(tool, arguments))
}

fn asking() -> World {
    let mut world = shop();
    world.configure("[server]\napproval_wait_seconds = 0");
    world.client = world.add_client("careful", Access::default());
    world
}

#[test]
fn delete_path_can_be_undone_where_a_spare_holds_it() {
    let world = asking();
    let (request, preview, _) = approved(&world, "delete_path", json!({ "path": "notes" }));
    assert!(request.can_undo && !preview.summary.contains("cannot be undone"), "{preview:?}");
    assert_eq!(world.losses()[0].by, "careful");
    world.rescue(&[]);
    assert_eq!(world.project.read("notes/plan.md"), "ship on friday\n");
    let (request, preview, _) = approved(&world, "delete_path", json!({ "path": "dist" }));
    assert!(!request.can_undo && preview.summary.contains("cannot be undone"));
}

#[test]
fn what_run_command_destroys_comes_back_and_a_restore_says_so() {
    let world = asking();
    let at = world.save("site.txt", "untracked");
    world.project.write("site.pem", "certificate");
    let (_, preview, _) = approved(&world, "run_command", json!({ "command": "git clean -fd" }));
    assert_eq!(preview.warnings, [""; 0]);
    belay_testkit::wait_for("the command's end", || !world.owner(GetPending {}).recent.is_empty());
    assert_eq!((world.lost(), world.losses()[0].by.as_str()), (vec!["site.pem".to_owned()], "careful"));
    let restore = world.owner(PlanRestore { repo: REPO.into(), at, paths: Vec::new() });
    assert_has(&restore.preview.warnings.concat(), &["site.pem", "A rescue brings that back"]);
    world.rescue(&[]);
    assert_eq!(world.project.read("site.pem"), "certificate");
}

#[test]
fn undoing_a_turn_brings_back_what_it_destroyed() {
    let world = shop();
    for (prompt, line) in [("Raise the price", "echo 'charge(60)' > src/pay.js; rm .env"), ("Tidy up", "rm -r notes")] {
        world.hears(Prompt { prompt: prompt.into() });
        world.assistant_runs(line);
        world.hears(EndOfTurn { closing_words: None });
    }
    let first = world.losses().remove(1).turn.unwrap();
    let told = world.text("undo_session", json!({ "sessionId": first }));
    assert!(told.contains("It also destroyed 1 secret file") && !told.contains(".env"), "{told}");
    let undo = || {
        let plan = world.owner(PlanUndoTurn { repo: REPO.into(), session: None }).plan;
        world.owner(ApplyPlan { plan, leave_out: Vec::new() });
    };
    undo();
    assert!(world.project.exists("notes/plan.md") && !world.project.exists(".env"));
    undo();
    assert_eq!([world.project.read("src/pay.js"), world.project.read(".env")], ["charge(30)\n", KEY]);
}

#[test]
fn an_undo_with_a_rescue_says_that_a_hard_link_would_break() {
    let world = shop();
    world.hears(Prompt { prompt: "Raise the price".into() });
    world.assistant_runs("echo 'charge(60)' > src/pay.js; rm .env");
    world.hears(EndOfTurn { closing_words: None });
    std::fs::hard_link(world.project.path("src/pay.js"), world.project.beside("other name")).unwrap();
    let preview = world.owner(PlanUndoTurn { repo: REPO.into(), session: None }).preview;
    assert_has(&preview.warnings.concat(), &["hard link of src/pay.js"]);
}

#[test]
fn a_large_database_and_its_log_come_back_from_one_time() {
    let world = shop();
    world.save(".gitignore", &format!("{}\ndev.db*\n", world.project.read(".gitignore")));
    let [old, new] = [1, 2].map(|seed| belay_testkit::noise(seed, 5 << 20));
    world.project.write("dev.db", old).write("dev.db-wal", "old log");
    world.hears(Prompt { prompt: "Tidy up".into() });
    world.project.write("dev.db", &new).write("dev.db-wal", "new log");
    world.assistant_runs("rm dev.db dev.db-wal");
    world.rescue(&[]);
    assert_eq!(world.project.read("dev.db-wal"), "new log");
    assert!(std::fs::read(world.project.path("dev.db")).unwrap() == new);
}

#[test]
fn of_an_undo_the_person_can_choose_only_what_was_destroyed() {
    let world = shop();
    world.hears(Prompt { prompt: "Raise the price".into() });
    world.assistant_runs("echo 'charge(60)' > src/pay.js; rm .env");
    world.hears(EndOfTurn { closing_words: None });
    let plan = world.owner(PlanUndoTurn { repo: REPO.into(), session: None }).plan;
    world.owner(ApplyPlan { plan, leave_out: vec!["src/pay.js".into()] });
    assert_eq!([world.project.read("src/pay.js"), world.project.read(".env")], ["charge(60)\n", KEY]);
}

#[test]
fn after_a_deleted_project_is_restored_its_git_and_secrets_can_still_be_rescued() {
    let world = shop();
    let at = world.snapshot();
    world.assistant_runs("rm -rf \"$PWD\"");
    let Plan { plan, preview } = world.owner(PlanRestore { repo: REPO.into(), at, paths: Vec::new() });
    assert_has(&preview.warnings.concat(), &["the git repository", "rescue"]);
    world.owner(ApplyPlan { plan, leave_out: Vec::new() });
    world.rescue(&[]);
    assert_eq!([world.project.git(&["status", "--short"]), world.project.read(".env")], ["", KEY]);
}
