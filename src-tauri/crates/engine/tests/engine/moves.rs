//! History follows a folder that is moved.

use std::{
    fs,
    path::{Path, PathBuf},
};

use belay_engine::api::*;
use belay_testkit::{Project, files_under, wait_for};
use serde_json::json;

use crate::world::{REPO, World, assert_has};

/// A project with a secret, a session, and a version that only history has. Gives that version's id too.
fn worked_in() -> (World, String) {
    let project = Project::with([(".gitignore", ".env\n"), ("a.txt", "first\n"), ("b.txt", "other\n")]).committed();
    project.write(".env", "KEY=1\n");
    let world = World::on(project);
    world.configure("[history]\npoll_seconds = 1");
    let session = world.start("Fix login timeouts");
    let attempt = world.save("a.txt", "brieflyLived\n");
    world.save("a.txt", "last\n");
    world.end(&session);
    (world, attempt)
}

fn add(world: &World, path: &Path) -> RepoStatus {
    world.owner(WaitUntilRead { repo: world.owner(AddRepo { path: path.into(), name: None }).name })
}

fn relink(path: &Path) -> Relink {
    Relink { repo: REPO.into(), path: path.into() }
}

fn names(world: &World) -> Vec<String> {
    world.owner(GetStatus {}).repos.into_iter().map(|repo| repo.name).collect()
}

fn moved_far(world: &World) -> PathBuf {
    let far = world.project.beside("far/away/shop");
    world.project.rename(world.project.root(), &far);
    far
}

/// As a move to another disk does it.
fn copied_and_deleted(world: &World) -> PathBuf {
    let (root, copy) = (world.project.root(), world.project.beside("disk/shop"));
    copy_folder(root, &copy);
    fs::remove_dir_all(root).unwrap();
    copy
}

pub fn copy_folder(from: &Path, to: &Path) {
    for (file, bytes) in files_under(from) {
        let file = to.join(file.strip_prefix(from).unwrap());
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, bytes).unwrap();
    }
}

#[track_caller]
fn assert_carries_on(world: &World, attempt: &str, folder: &Path) {
    assert_eq!(Path::new(&world.owner(WaitUntilRead { repo: REPO.into() }).path), folder);
    assert_has(&world.text("read_file", json!({ "path": "a.txt", "at": attempt })), &["brieflyLived"]);
    assert_has(&world.recall("login"), &["Fix login timeouts"]);
    fs::write(folder.join("a.txt"), "after the move\n").unwrap();
    assert_has(&world.text("what_changed", json!({ "since": attempt })), &["+after the move"]);
}

#[test]
fn a_renamed_folder_is_followed_unasked_and_so_is_one_whose_parent_is_renamed() {
    let (mut world, attempt) = worked_in();
    let inside = moved_far(&world);
    add(&world, &inside);
    let (renamed, under_renamed) = (inside.with_file_name("store"), world.project.beside("near/away/store"));
    let follows = |world: &World, folder: &Path| {
        wait_for("history to follow", || {
            world.advance(1);
            Path::new(&world.status().path) == folder
        });
    };
    fs::rename(&inside, &renamed).unwrap();
    follows(&world, &renamed);
    world.restart(|world| fs::rename(world.project.beside("far"), world.project.beside("near")).unwrap());
    follows(&world, &under_renamed);
    assert_carries_on(&world, &attempt, &under_renamed);
    assert_eq!(names(&world), [REPO]);
}

#[test]
fn adding_a_moved_folder_carries_on_with_its_spares_and_says_so() {
    let (world, attempt) = worked_in();
    let (far, events) = (moved_far(&world), world.engine.subscribe());
    assert_eq!(world.owner(GetLosses::default()).losses.len(), 1);
    assert_eq!(add(&world, &far).name, REPO);
    assert_carries_on(&world, &attempt, &far);
    let [told] = world.owner(GetStatus {}).moves.try_into().unwrap();
    assert_has(&told.message, &["was moved from", "its history has followed"]);
    assert_eq!(world.owner(GetLosses::default()).losses.len(), 0);
    let is_about_moving =
        |event| matches!(event, Event::RecordingFailed { problem, .. } if !problem.contains("missing"));
    assert!(!events.try_iter().any(is_about_moving));

    fs::remove_file(far.join(".env")).unwrap();
    let ids = world.owner(GetLosses::default()).losses.into_iter().map(|loss| loss.id).collect();
    world.owner(ApplyPlan { plan: world.owner(PlanRescue { repo: REPO.into(), ids }).plan, leave_out: Vec::new() });
    assert_eq!(fs::read_to_string(far.join(".env")).unwrap(), "KEY=1\n");
    assert!(!world.project.root().exists());
}

#[test]
fn a_hook_in_a_moved_folder_is_recorded_in_its_history() {
    let (world, attempt) = worked_in();
    let far = moved_far(&world);
    let (assistant, conversation, folders) = ("claude-code".into(), "one".into(), vec![far.join("src")]);
    world.owner(HookEvent { assistant, conversation, folders, moment: HookMoment::Prompt { prompt: "Go on".into() } });
    assert_eq!(world.sessions()[0].goal, "Go on");
    assert_carries_on(&world, &attempt, &far);
}

#[test]
fn a_project_root_finds_the_moved_folder_and_one_that_was_removed_stays_so() {
    let (world, attempt) = worked_in();
    let far = moved_far(&world);
    world.owner(AddProjectRoot { path: world.project.beside("far").display().to_string() });
    wait_for("the search", || Path::new(&world.status().path) == far);
    assert_carries_on(&world, &attempt, &far);

    world.owner(RemoveRepo { repo: REPO.into(), delete_history: false });
    let renamed = far.with_file_name("store");
    fs::rename(&far, &renamed).unwrap();
    copy_folder(&renamed, &world.project.beside("twin"));
    fs::rename(world.project.beside("twin"), far.with_file_name("twin")).unwrap();
    world.owner(AddProjectRoot { path: world.project.beside("far/away").display().to_string() });
    wait_for("the search", || !names(&world).is_empty());
    assert_eq!(names(&world), ["twin"]);
    world.owner(AddRepo { path: renamed.clone(), name: Some(REPO.into()) });
    assert_carries_on(&world, &attempt, &renamed);
}

#[test]
fn a_new_folder_at_the_old_path_is_pointed_out_and_gets_a_history_of_its_own() {
    let (mut world, attempt) = worked_in();
    let far = moved_far(&world);
    add(&world, &far);
    world.project.write("fresh.txt", "fresh\n");
    wait_for("the notice", || world.owner(GetStatus {}).moves[0].message.contains("is not recorded"));
    let fresh = add(&world, world.project.root());
    assert_ne!(fresh.git_dir, world.status().git_dir);

    // Each is found again by its folder alone.
    let before = [world.status().git_dir, fresh.git_dir];
    world.restart(|world| {
        let database = world.engine.home().database();
        [database.with_extension("backup.db"), database].iter().for_each(|file| fs::remove_file(file).unwrap());
        for suffix in ["-wal", "-shm"] {
            fs::remove_file(format!("{}{suffix}", world.engine.home().database().display())).ok();
        }
    });
    let fresh = add(&world, world.project.root());
    let moved = add(&world, &far);
    assert_eq!([moved.git_dir, fresh.git_dir], before);
    assert_eq!(world.owner(GetEntry { repo: moved.name, at: attempt.clone() }).id, attempt);
}

#[test]
fn a_copy_is_only_suspected_and_relinking_leaves_one_repository() {
    let (world, attempt) = worked_in();
    let unrelated = Project::with([("c.txt", "nothing alike\n")]);
    let copy = copied_and_deleted(&world);
    add(&world, unrelated.root());
    assert_eq!(add(&world, &copy).name, "shop");
    let [suspected] = world.owner(GetStatus {}).moves.try_into().unwrap();
    assert_eq!((suspected.is_followed, Path::new(&suspected.to)), (false, copy.as_path()));
    assert_has(&suspected.message, &["`belay relink api-service "]);

    assert_eq!(world.owner(relink(&copy)).notes, [""; 0]);
    assert_eq!(names(&world), [REPO, "project"]);
    assert_carries_on(&world, &attempt, &copy);
    assert_eq!((world.owner(GetStatus {}).moves, world.owner(GetLosses::default()).losses.len()), (Vec::new(), 0));
}

#[test]
fn work_that_was_recorded_before_the_relink_stays_readable_and_the_relink_can_be_taken_back() {
    let (mut world, attempt) = worked_in();
    let copy = copied_and_deleted(&world);
    add(&world, &copy);
    let session = world.fact("start_session", json!({ "repo": "shop", "description": "Tune the cache" }), "sessionId");
    fs::write(copy.join("a.txt"), "meanwhile\n").unwrap();
    world.end(&session);

    assert_has(&world.owner(relink(&copy)).notes[0], &["stays readable, as shop"]);
    world.restart(|_| {});
    assert_carries_on(&world, &attempt, &copy);
    assert_has(&world.text("read_file", json!({ "repo": "shop", "path": "a.txt", "at": "now" })), &["meanwhile"]);
    assert_has(&world.recall("cache"), &["Tune the cache"]);
    assert!(world.owner(GetRepo { repo: "shop".into() }).archived);

    let back = world.owner(Relink { repo: "shop".into(), path: copy }).repo;
    assert_eq!((back.state, back.worktree_of), (RepoState::Watching, None));
    assert_eq!(world.status().worktree_of.unwrap(), "shop");
}

#[test]
fn a_relink_to_the_wrong_place_is_refused_with_the_cause() {
    let (world, attempt) = worked_in();
    let unrelated = Project::with([("c.txt", "nothing alike\n")]);
    add(&world, unrelated.root());
    for (path, cause) in [
        (world.project.beside("missing"), "does not exist"),
        (world.project.path("a.txt"), "is not a folder"),
        (world.engine.home().logs(), "Belay's own home"),
        (unrelated.root().into(), "its files are not those of api-service"),
    ] {
        assert_has(&world.refused(relink(&path)).message, &[cause]);
    }
    assert_has(&world.refused(Relink { repo: "nope".into(), path: unrelated.root().into() }).message, &["unknown"]);
    world.owner(relink(world.project.root()));
    assert_carries_on(&world, &attempt, world.project.root());
}

#[cfg(unix)]
#[test]
fn a_link_that_is_left_at_the_old_path_does_not_hide_the_move() {
    let (world, attempt) = worked_in();
    let far = moved_far(&world);
    std::os::unix::fs::symlink(&far, world.project.root()).unwrap();
    assert_eq!(add(&world, &far).name, REPO);
    assert_carries_on(&world, &attempt, &far);
}
