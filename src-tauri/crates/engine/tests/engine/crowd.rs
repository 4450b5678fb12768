//! Many repositories in one Belay, and the ways of watching them.

use belay_engine::{Engine, api::*};
use belay_testkit::Project;
#[cfg(target_os = "linux")]
use {crate::world::assert_has, belay_testkit::wait_for, serde_json::json};

use crate::world::World;

#[cfg(target_os = "linux")]
#[test]
fn only_a_few_indexes_stay_open_and_each_still_answers() {
    let world = World::unwatched(Project::empty(), Front::Headless);
    let names: Vec<_> = (0..12).map(|n| format!("r{n}")).collect();
    for name in &names {
        world.project.write(format!("{name}/a.txt"), "first\n");
        world.owner(AddRepo { path: world.project.path(name), name: Some(name.clone()) });
        world.owner(WaitUntilRead { repo: name.clone() });
    }
    let folder = world.project.beside("belay/index");
    let is_index = |path: &std::path::PathBuf| path.starts_with(&folder) && path.extension() == Some("db".as_ref());
    let open =
        || std::fs::read_dir("/proc/self/fd").unwrap().flat_map(|it| it?.path().read_link()).filter(is_index).count();
    let made = || std::fs::read_dir(&folder).unwrap().map(|it| it.unwrap().path()).filter(is_index).count();
    wait_for("all to be indexed, and most to be closed", || made() == names.len() && open() <= 8);
    for name in &names {
        world.project.write(format!("{name}/a.txt"), format!("needle of {name}\n"));
        assert_has(&world.text("search_history", json!({ "repo": name, "text": "needle" })), &[name, "a.txt"]);
    }
    wait_for("most to be closed again", || open() <= 8);
}

#[test]
fn where_reads_scan_an_edits_hooks_look_only_at_its_files() {
    let mut world = World::with(&[("a.txt", "1"), ("linked.txt", "1")]);
    std::fs::hard_link(world.project.path("linked.txt"), world.project.beside("outside")).unwrap();
    world.options.environment.push(("BELAY_WATCH".into(), "scan".into()));
    world.configure("[history]\nsettle_ms = 600000\nmax_wait_seconds = 600");
    // A file that was fresh when it was read is read again unasked.
    let age = || world.project.path("linked.txt").metadata().unwrap().modified().unwrap().elapsed().unwrap_or_default();
    belay_testkit::wait_for("the file to settle", || age().as_millis() > 100);
    world.restart(|_| {});
    let hook = |moment| {
        let (assistant, conversation) = ("codex".to_owned(), "one".to_owned());
        world.owner(HookEvent { assistant, conversation, folders: vec![world.project.root().into()], moment });
    };
    let stored = || ["now:a.txt", "now:linked.txt"].map(|file| world.history(&["show", file]));
    hook(HookMoment::Prompt { prompt: "Edit".into() });

    // This raises no event in the project.
    world.project.write("../outside", "2");
    hook(HookMoment::BeforeEdit { paths: vec![world.project.path("a.txt")] });
    world.project.write("a.txt", "2");
    hook(HookMoment::AfterEdit { paths: vec![world.project.path("a.txt")] });
    assert_eq!(stored(), ["2", "1"]);
    hook(HookMoment::BeforeCommand { command: "make".into() });
    assert_eq!(stored(), ["2", "2"]);
}

#[test]
fn an_unknown_way_of_watching_is_refused_by_name() {
    let world = World::unwatched(Project::empty(), Front::Headless);
    world.engine.stop();
    let mut options = world.options.clone();
    options.environment.push(("BELAY_WATCH".into(), "psychic".into()));
    let message = Engine::open(options).err().unwrap().message;
    assert!(message.contains("BELAY_WATCH") && message.contains("`tree`"), "{message}");
}
