use std::fs;

use belay_engine::{Engine, api::*};
use serde_json::json;

use crate::world::{World, assert_has};

fn damage(world: &World, file: &std::path::Path) {
    assert!(file.starts_with(world.engine.home().data_dir()));
    for suffix in ["-wal", "-shm"] {
        let _ = fs::remove_file(format!("{}{suffix}", file.display()));
    }
    fs::write(file, vec![0x55; 9000]).unwrap();
}

#[test]
fn a_damaged_database_is_set_aside_and_the_backup_takes_its_place() {
    let mut world = World::with(&[("a.txt", "a")]);
    let session = world.start("Fix login timeouts");
    world.end(&session);
    world.restart(|world| damage(world, &world.engine.home().database()));
    assert_has(&world.owner(GetStatus {}).problems[0], &["damaged", "set aside", "backup"]);
    assert_has(&world.text("recall", json!({ "query": "login" })), &[&session]);
    let mut files = fs::read_dir(world.engine.home().data_dir()).unwrap().map(|file| file.unwrap().path());
    assert!(files.any(|file| fs::read(file).is_ok_and(|bytes| bytes == vec![0x55; 9000])));
}

#[test]
fn without_a_backup_adding_the_folder_again_finds_its_history() {
    let mut world = World::with(&[("a.txt", "a")]);
    let saved = world.save("a.txt", "b");
    world.restart(|world| {
        damage(world, &world.engine.home().database());
        damage(world, &world.engine.home().database().with_extension("backup.db"));
    });
    assert_has(&world.owner(GetStatus {}).problems[0], &["no sound backup"]);
    assert_eq!(world.watching().snapshot(), saved);
}

#[test]
fn a_damaged_index_is_built_again() {
    let mut world = World::with(&[("a.txt", "short lived")]);
    world.save("a.txt", "b");
    world.restart(|world| {
        let indexes = fs::read_dir(world.engine.home().indexes()).unwrap().map(|file| file.unwrap().path());
        damage(world, &indexes.min().unwrap());
    });
    assert_has(&world.text("search_history", json!({ "text": "short lived" })), &["vanished"]);
}

#[test]
fn a_database_from_a_newer_belay_is_refused_untouched() {
    let world = World::with(&[]);
    world.engine.stop();
    let file = world.engine.home().database();
    rusqlite::Connection::open(&file)
        .unwrap()
        .execute_batch("PRAGMA user_version = 99; PRAGMA wal_checkpoint")
        .unwrap();
    let before = fs::read(&file).unwrap();
    assert_has(&Engine::open(world.options.clone()).err().unwrap().to_string(), &["newer Belay", "format 99"]);
    assert!(fs::read(&file).unwrap() == before);
}
