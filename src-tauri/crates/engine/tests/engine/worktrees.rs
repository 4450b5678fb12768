//! A worktree's files belong to its own timeline, wherever it lies and however Belay comes to know of it.

use std::{
    fs,
    path::{Path, PathBuf},
};

use belay_engine::api::{HookMoment::*, *};
use belay_testkit::{Project, files_under, wait_for, wait_for_some};
use serde_json::json;

use crate::world::{REPO, World, assert_has};

const NESTED: &str = ".claude/worktrees/side";

/// Discovery has made its first round, and would not look again for a minute.
fn world() -> World {
    let world = World::unwatched(Project::with([("a.txt", "main\n")]).committed(), Front::Headless);
    world.configure("[history]\npoll_seconds = 60\n");
    world.watching()
}

fn add_worktree(world: &World, root: PathBuf) -> PathBuf {
    world.project.git(&["worktree", "add", "-q", "--detach", root.to_str().unwrap()]);
    root
}

fn repo_at(world: &World, root: &Path) -> Option<RepoStatus> {
    world.owner(GetStatus {}).repos.into_iter().find(|repo| Path::new(&repo.path) == root)
}

fn hear(world: &World, folder: &Path, moment: HookMoment) -> Option<String> {
    let (assistant, conversation) = ("codex".into(), "one".into());
    world.owner(HookEvent { assistant, conversation, folders: vec![folder.into()], moment }).briefing
}

fn restore(world: &World, at: &str, paths: &[&str]) -> Applied {
    let paths = paths.iter().map(ToString::to_string).collect();
    let plan = world.owner(PlanRestore { repo: REPO.into(), at: at.into(), paths }).plan;
    world.owner(ApplyPlan { plan, leave_out: Vec::new() })
}

fn undo(world: &World, session: &str) -> Applied {
    let plan = world.owner(PlanUndo { repo: REPO.into(), session: Some(session.into()) }).plan;
    world.owner(ApplyPlan { plan, leave_out: Vec::new() })
}

#[test]
fn undo_and_restore_in_the_main_folder_leave_a_nested_worktree_alone() {
    let world = world();
    let (before, session) = (world.snapshot(), world.start("Work beside another assistant"));
    let root = add_worktree(&world, world.project.path(NESTED));
    fs::write(root.join("theirs.txt"), "the other assistant's\n").unwrap();
    world.save("a.txt", "edited\n");
    world.end(&session);
    let theirs = files_under(&root);

    assert_eq!(world.history(&["ls-tree", "-r", "--name-only", "now"]).trim(), "a.txt");
    assert_eq!(undo(&world, &session).paths, ["a.txt"]);
    world.save("a.txt", "edited again\n");
    assert_eq!(restore(&world, &before, &[]).paths, ["a.txt"]);
    assert_eq!(files_under(&root), theirs);
}

/// Leaves the snapshots that version 0.1.0 did: a session in which a worktree's files were created, edited and deleted
/// as the main folder's own. The folder becomes a worktree only while the engine is stopped. Gives the session, and
/// the snapshot before it.
fn recorded_twice(world: &mut World) -> (String, String) {
    let inside = |name: &str| format!("{NESTED}/{name}");
    world.project.write(inside("edited"), "1\n").write(inside("deleted"), "doomed\n");
    let (before, session) = (world.snapshot(), world.start("Earlier work"));
    world.project.write(inside("edited"), "2\n").write(inside("created"), "new\n").remove(inside("deleted"));
    world.save("a.txt", "edited\n");
    world.end(&session);
    world.restart(|world| {
        let elsewhere = add_worktree(world, world.project.beside("side"));
        fs::rename(elsewhere.join(".git"), world.project.path(inside(".git"))).unwrap();
        world.project.git(&["worktree", "repair", NESTED]);
    });
    world.owner(WaitUntilRead { repo: REPO.into() });
    (session, before)
}

#[test]
fn snapshots_that_hold_a_worktrees_files_never_write_them_back() {
    let mut world = world();
    let (session, before) = recorded_twice(&mut world);
    let root = world.project.path(NESTED);
    let theirs = files_under(&root);

    let changed = world.text("what_changed", json!({ "since": before }));
    assert!(changed.contains("a.txt") && !changed.contains(NESTED), "{changed}");
    let undone = world.owner(PlanUndo { repo: REPO.into(), session: Some(session.clone()) }).preview;
    assert_eq!(undone.left_alone, []);
    assert_eq!(undo(&world, &session).paths, ["a.txt"]);
    world.save("a.txt", "edited again\n");
    assert_eq!(restore(&world, &before, &[]).paths, ["a.txt"]);
    let named = world.owner(PlanRestore { repo: REPO.into(), at: before, paths: vec![format!("{NESTED}/deleted")] });
    assert_eq!(named.preview.files, []);
    assert_has(&named.preview.left_alone[0].reason, &["worktree"]);
    assert_eq!(files_under(&root), theirs);
}

#[test]
fn a_worktree_that_is_gone_comes_back_only_when_it_is_named() {
    let mut world = world();
    let (session, before) = recorded_twice(&mut world);
    world.restart(|world| drop(world.project.git(&["worktree", "remove", "--force", NESTED])));
    world.owner(WaitUntilRead { repo: REPO.into() });

    assert_eq!(undo(&world, &session).paths, ["a.txt"]);
    world.save("a.txt", "edited again\n");
    assert_eq!(restore(&world, &before, &[]).paths, ["a.txt"]);
    assert!(!world.project.exists(NESTED));
    let deleted = format!("{NESTED}/deleted");
    assert_eq!(restore(&world, &before, &[&deleted]).paths, [deleted.as_str()]);
    assert_eq!(world.project.read(deleted), "doomed\n");
}

#[test]
fn a_worktree_that_vanishes_during_a_session_is_nobodys_deletion() {
    let world = world();
    let root = add_worktree(&world, world.project.path(NESTED));
    let session = world.start("Tidy up");
    // `rm -r` takes the link to the repository before the files, and a scan may come in between.
    fs::remove_file(root.join(".git")).unwrap();
    world.snapshot();
    fs::remove_dir_all(&root).unwrap();
    world.save("a.txt", "edited\n");
    world.end(&session);
    assert_eq!(undo(&world, &session).paths, ["a.txt"]);

    let session = world.start("Use the name for an ordinary folder");
    world.save(&format!("{NESTED}/plain"), "1\n");
    assert_eq!(undo(&world, &session).paths, [format!("{NESTED}/plain")]);
}

#[test]
fn a_hook_from_a_new_worktree_is_recorded_there_at_once() {
    for is_nested in [true, false] {
        let world = world();
        let place = if is_nested { world.project.path(NESTED) } else { world.project.home().join(".codex/trees/side") };
        let root = add_worktree(&world, place);
        fs::create_dir(root.join("src")).unwrap();
        hear(&world, &root.join("src"), Prompt { prompt: "Mend the cart".into() });
        fs::write(root.join("a.txt"), "mended\n").unwrap();
        hear(&world, &root, AfterEdit { paths: vec![root.join("a.txt")] });
        hear(&world, &root, End);

        assert_eq!(repo_at(&world, &root).unwrap().worktree_of.as_deref(), Some(REPO));
        let [session] = world.owner(GetSessions { repo: "side".into(), limit: None }).sessions.try_into().unwrap();
        assert_has(&world.recall("cart"), &[&session.id, "in side", "a.txt"]);
        assert_eq!(world.sessions().len(), 0);
    }
}

#[test]
fn a_hook_from_a_worktree_that_the_person_removed_is_recorded_nowhere() {
    let world = world();
    let root = add_worktree(&world, world.project.path(NESTED));
    hear(&world, &root, Start);
    world.owner(RemoveRepo { repo: "side".into(), delete_history: false });

    assert_has(&hear(&world, &root, Start).unwrap(), &["not recorded"]);
    hear(&world, &root, Prompt { prompt: "Mend the cart".into() });
    assert!(repo_at(&world, &root).is_none());
    assert_eq!(world.sessions().len(), 0);
}

#[test]
fn adding_a_fresh_worktree_joins_its_repositorys_memory() {
    let world = world();
    world.end(&world.start("Mend the cart"));
    // Pausing keeps discovery from coming first.
    world.owner(SetPaused { repo: Some(REPO.into()), paused: true });
    let path = add_worktree(&world, world.project.beside("side"));
    assert_eq!(world.owner(AddRepo { path, name: None }).worktree_of.as_deref(), Some(REPO));
    world.owner(WaitUntilRead { repo: "side".into() });
    assert_has(&world.text("recall", json!({ "repo": "side", "query": "cart" })), &["Mend the cart"]);
}

#[test]
fn a_nested_worktree_of_a_repository_that_is_not_watched_is_still_recorded() {
    let (world, other) = (world(), Project::with([("b.txt", "other\n")]).committed());
    world.configure("[history]\npoll_seconds = 1\n");
    let root = world.project.path("vendor/other");
    other.git(&["worktree", "add", "-q", "--detach", root.to_str().unwrap()]);
    let repo = wait_for_some("its own timeline", || repo_at(&world, &root)).name;
    world.owner(WaitUntilRead { repo: repo.clone() });
    assert_has(&world.text("read_file", json!({ "repo": repo, "path": "b.txt" })), &["other"]);
    wait_for("the reason to show", || world.status().left_out.iter().any(|it| it.path == "vendor/other"));
}
