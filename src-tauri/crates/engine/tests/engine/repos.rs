use std::path::Path;

use belay_engine::{Engine, api::*};
use belay_testkit::wait_for;
use serde_json::json;

use crate::world::{REPO, World, assert_has};

fn add(path: &Path) -> AddRepo {
    AddRepo { path: path.into(), name: None }
}

#[test]
fn a_folder_that_cannot_be_watched_is_refused_with_the_cause() {
    let world = World::with(&[("a.txt", "a")]);
    let project = &world.project;
    for (path, cause) in [
        (project.beside("missing"), "does not exist"),
        (project.path("a.txt"), "is not a folder"),
        (project.root().into(), "already watched, as api-service"),
        (project.home(), "home folder"),
        (world.engine.home().logs(), "Belay's own home"),
        (project.root().ancestors().last().unwrap().into(), "root of a drive"),
        ("relative".into(), "not a full path"),
    ] {
        assert_has(&world.refused(add(&path)).message, &[cause]);
    }
    assert_eq!(world.owner(GetStatus {}).repos.len(), 1);
}

#[test]
fn names_are_unique_and_an_unknown_one_lists_the_known() {
    let world = World::with(&[("one/web/a", "a"), ("two/web/a", "a"), ("three/a", "a")]);
    let names = ["one/web", "two/web"].map(|folder| world.owner(add(&world.project.path(folder))).name);
    assert_eq!(names, ["web", "web-2"]);
    for (name, cause) in [("WEB", "already named"), ("a\nb", "control character"), ("", "is empty")] {
        let request = AddRepo { name: Some(name.into()), ..add(&world.project.path("three")) };
        assert_has(&world.refused(request).message, &[cause]);
    }
    assert_has(&world.failure("list_files", json!({ "repo": "nope" })), &["\"nope\"", "api-service, web, web-2"]);
}

#[test]
fn a_client_names_a_repository_by_its_root_and_the_owner_by_any_path_inside() {
    let world = World::with(&[("src/a.txt", "a")]);
    let inside = world.project.path("src").display().to_string();
    assert_has(&world.text("list_files", json!({ "repo": world.project.root() })), &["a.txt"]);
    assert_has(&world.failure("list_files", json!({ "repo": inside })), &["inside the repository api-service"]);
    assert_eq!(world.owner(GetRepo { repo: inside }).name, REPO);
}

#[test]
fn a_pause_outlasts_a_restart_and_resuming_records_what_changed() {
    let mut world = World::with(&[("a.txt", "before")]);
    world.owner(SetPaused { repo: None, paused: true });
    world.project.write("a.txt", "meanwhile");
    world.restart(|_| {});
    assert_eq!(world.status().state, RepoState::Paused);
    assert_has(&world.text("read_file", json!({ "path": "a.txt" })), &["before", "paused"]);
    assert_has(&world.failure("checkpoint", json!({ "title": "No" })), &["paused"]);
    world.owner(SetPaused { repo: Some(REPO.into()), paused: false });
    assert_has(&world.text("read_file", json!({ "path": "a.txt" })), &["meanwhile"]);
}

#[test]
fn a_home_is_free_once_its_engine_stops_although_programs_are_being_started() {
    let mut world = World::with(&[("a.txt", "a")]);
    std::thread::scope(|scope| {
        let restarts = scope.spawn(|| (0..20).for_each(|_| world.restart(|_| {})));
        while !restarts.is_finished() {
            // With a PATH of its own to search, the program is started by `fork`.
            let path = std::env::var_os("PATH").unwrap();
            std::process::Command::new("git").env("PATH", path).arg("--version").output().unwrap();
        }
    });
    world.owner(WaitUntilRead { repo: REPO.into() });
    assert_eq!(world.status().state, RepoState::Watching);
}

#[test]
fn what_changed_while_belay_was_stopped_is_picked_up() {
    let mut world = World::with(&[("a.txt", "a"), ("gone.txt", "b")]);
    world.restart(|world| {
        world.project.write("new.txt", "c").remove("gone.txt");
    });
    world.snapshot();
    assert_eq!(world.history(&["ls-tree", "--name-only", "now"]).trim(), "a.txt\nnew.txt");
}

#[test]
fn a_removed_repository_keeps_its_history_until_that_is_deleted() {
    let world = World::with(&[("a.txt", "a")]);
    let saved = world.save("a.txt", "b");
    let git_dir = world.status().git_dir;
    world.owner(RemoveRepo { repo: REPO.into(), delete_history: false });
    assert!(world.owner(GetStatus {}).repos.is_empty());
    let world = world.watching();
    assert_eq!(world.snapshot(), saved);
    world.owner(RemoveRepo { repo: REPO.into(), delete_history: false });
    world.owner(RemoveRepo { repo: REPO.into(), delete_history: true });
    assert!(!Path::new(&git_dir).exists());
    assert_eq!(world.project.read("a.txt"), "b");
}

#[test]
fn a_save_is_pushed_to_subscribers_and_a_vanished_folder_is_announced_once() {
    let world = World::with(&[("a.txt", "a")]);
    world.configure("[history]\npoll_seconds = 1");
    let events = world.engine.subscribe();
    world.project.write("a.txt", "b");
    wait_for("the event", || events.try_iter().any(|event| event == Event::Timeline { repo: REPO.into() }));
    std::fs::rename(world.project.root(), world.project.beside("away")).unwrap();
    let is_failure = |event: Event| matches!(event, Event::RecordingFailed { .. });
    wait_for("the failure", || events.try_iter().any(is_failure));
    assert_has(&world.text("list_repos", json!({})), &["offline"]);
    std::fs::rename(world.project.beside("away"), world.project.root()).unwrap();
    wait_for("recording", || world.status().state == RepoState::Watching);
    assert!(!events.try_iter().any(is_failure));
}

#[test]
fn an_engine_says_why_it_cannot_start() {
    let world = World::with(&[]);
    assert_has(&Engine::open(world.options.clone()).err().unwrap().message, &["already running"]);
    let mut options = world.options.clone();
    options.environment.retain(|(name, _)| !name.eq_ignore_ascii_case("PATH"));
    assert_has(&Engine::open(options).err().unwrap().to_string(), &["PATH", "Install git"]);
}

#[cfg(unix)]
#[test]
fn the_home_is_closed_to_other_users() {
    use std::os::unix::fs::PermissionsExt;
    let world = World::with(&[("a.txt", "a")]);
    let home = world.engine.home();
    for path in [home.data_dir().into(), home.database(), home.histories(), home.logs(), home.run_dir()] {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
}
