use std::path::PathBuf;

use belay_engine::api::*;
use belay_testkit::{files_holding, files_under};

use crate::world::{REPO, World, assert_has};

/// Ten lines of its own for each `topic`, and one that tells the version.
fn text(topic: &str, version: u32) -> String {
    (0..10).map(|line| format!("{topic} number {line}\n")).collect::<String>() + &format!("version {version}\n")
}

/// `a.txt` is edited, becomes `b.txt`, is edited, and becomes `src/c.txt` with an edit. Other files have the name
/// `a.txt` before and after it.
fn moved_twice() -> World {
    let world = World::with(&[("a.txt", &text("earlier", 0))]);
    world.project.rename("a.txt", "earlier.txt");
    world.snapshot();
    world.save("a.txt", &text("hunter2", 1));
    world.save("a.txt", &text("hunter2", 2));
    world.project.rename("a.txt", "b.txt");
    world.snapshot();
    world.save("a.txt", &text("later", 0));
    world.save("b.txt", &text("hunter2", 3));
    // Paused, so that the move and the edit are sure to be one save.
    world.owner(SetPaused { repo: None, paused: true });
    world.project.remove("b.txt").write("src/c.txt", text("hunter2", 4));
    world.owner(SetPaused { repo: None, paused: false });
    world.snapshot();
    world
}

fn history_of(world: &World, path: &str) -> Vec<Entry> {
    world.owner(GetTimeline { repo: REPO.into(), path: Some(path.into()), ..GetTimeline::default() }).entries
}

fn subjects(entries: &[Entry]) -> Vec<&str> {
    entries.iter().map(|entry| entry.subject.as_str()).collect()
}

#[test]
fn a_files_history_and_its_diffs_follow_it_through_renames() {
    let world = moved_twice();
    let entries = history_of(&world, "src/c.txt");
    let all = ["Rename b.txt to src/c.txt", "Edit b.txt", "Rename a.txt to b.txt", "Edit a.txt", "Add a.txt"];
    assert_eq!(subjects(&entries), all);
    assert_eq!(subjects(&history_of(&world, "src")), all);
    assert_eq!((entries[0].files, entries[0].added, entries[0].removed), (1, 1, 1));
    let diff_of = |entry: &Entry| {
        let (from, to) = (entry.from.clone(), Some(entry.id.clone()));
        world.owner(GetDiff { repo: REPO.into(), from, to, path: Some("src/c.txt".into()) }).files.remove(0)
    };
    let moved = diff_of(&entries[0]);
    assert_eq!((moved.change, moved.old_path.as_deref(), moved.added), (FileChange::Renamed, Some("b.txt"), 1));
    assert_eq!(diff_of(&entries[3]).path, "a.txt");
}

#[test]
fn a_rename_in_two_saves_is_followed_in_either_order_and_a_purge_only_names_it() {
    for deletes_first in [false, true] {
        let world = World::with(&[("other.txt", "0")]);
        world.save("a.txt", &text("hunter2", 1));
        world.save("a.txt", &text("hunter2", 2));
        for deletes in [deletes_first, !deletes_first] {
            _ = if deletes { world.project.remove("a.txt") } else { world.project.write("b.txt", text("hunter2", 3)) };
            world.snapshot();
            world.save("other.txt", &deletes.to_string());
        }
        let entries = history_of(&world, "b.txt");
        let all = ["Add b.txt", "Delete a.txt", "Edit a.txt", "Add a.txt"];
        assert_eq!(subjects(&entries), Vec::from_iter(all.into_iter().filter(|it| deletes_first || *it != all[1])));
        assert_has(&world.owner(Purge { repo: REPO.into(), path: "b.txt".into() }).notes[0], &["still holds a.txt"]);
        assert_has(&world.history(&["cat-file", "--batch-all-objects", "--batch"]), &["version 1", "version 2"]);
    }
}

#[test]
fn a_copy_is_no_rename_while_its_original_stays_or_if_that_goes_much_later() {
    let world = World::with(&[("a.txt", &text("apples", 1))]);
    world.save("b.txt", &text("pears", 1));
    world.project.remove("b.txt");
    world.snapshot();
    world.save("b.txt", &text("pears", 1));
    world.save("c.txt", &text("pears", 2));
    world.save("d.txt", &text("apples", 2));
    world.save("copy.txt", &text("apples", 2));
    world.project.remove("copy.txt");
    world.snapshot();
    world.save(".gitignore", "b.txt\n");
    world.advance(3600);
    world.project.remove("a.txt");
    world.snapshot();
    for path in ["c.txt", "d.txt"] {
        assert_eq!(subjects(&history_of(&world, path)), [format!("Add {path}")]);
    }
}

#[test]
fn a_file_that_only_takes_anothers_place_is_not_a_rename() {
    let world = World::with(&[("a.txt", &text("apples", 1))]);
    let from = Some(world.snapshot());
    world.project.remove("a.txt").write("b.txt", text("pears", 1));
    let diff = world.owner(GetDiff { repo: REPO.into(), from, ..GetDiff::default() });
    assert_eq!((diff.files.len(), diff.deleted), (2, vec!["a.txt".to_owned()]));
}

#[test]
fn a_version_from_before_a_rename_is_restored_into_the_file() {
    let world = moved_twice();
    let (at, paths) = (history_of(&world, "src/c.txt")[3].id.clone(), vec!["src/c.txt".to_owned()]);
    let plan = world.owner(PlanRestoreFiles { repo: REPO.into(), at: at.clone(), paths: paths.clone() }).plan;
    assert_eq!(world.owner(ApplyPlan { plan, leave_out: Vec::new() }).paths, paths);
    assert_eq!(["src/c.txt", "a.txt"].map(|path| world.project.read(path)), [text("hunter2", 2), text("later", 0)]);
    let to = world.project.beside("copy");
    world.owner(Export { repo: REPO.into(), at, paths, to: to.clone() });
    assert_eq!(Vec::from_iter(files_under(&to).into_values()), [text("hunter2", 2).into_bytes()]);
}

#[test]
fn purge_takes_a_files_earlier_names_and_spares_other_files_that_had_them() {
    let world = moved_twice();
    let path = "src/c.txt".to_owned();
    assert_eq!(world.owner(GetEarlierNames { repo: REPO.into(), path: path.clone() }).names, ["a.txt", "b.txt"]);
    assert_has(&world.owner(Purge { repo: REPO.into(), path }).notes[0], &["a.txt, b.txt"]);
    assert!(!world.history(&["cat-file", "--batch-all-objects", "--batch"]).contains("hunter2"));
    assert_eq!(files_holding(world.engine.home().data_dir(), "hunter2"), Vec::<PathBuf>::new());
    let first = world.history(&["rev-list", "--max-parents=0", "now"]);
    assert_has(&world.history(&["show", &format!("{}:a.txt", first.trim())]), &["earlier"]);
    assert_has(&world.history(&["show", "now:a.txt"]), &["later"]);
    let saved = world.save("b.txt", "still recorded\n");
    assert_has(&world.history(&["show", &format!("{saved}:b.txt")]), &["still recorded"]);
}

#[test]
fn purge_spares_a_deleted_file_that_once_had_either_name() {
    let world = World::with(&[("draft.md", &text("thesis", 1)), ("a.txt", &text("notes", 1))]);
    let step = |work: &dyn Fn()| {
        work();
        world.snapshot();
    };
    step(&|| _ = world.project.remove("draft.md"));
    step(&|| _ = world.project.rename("a.txt", "keys.txt"));
    step(&|| _ = world.project.remove("keys.txt"));
    world.save("draft.md", &text("hunter2", 1));
    step(&|| _ = world.project.rename("draft.md", "keys.txt"));
    let notes = world.owner(Purge { repo: REPO.into(), path: "keys.txt".into() }).notes;
    assert_has(&notes[0], &["still holds a.txt"]);
    let stored = world.history(&["cat-file", "--batch-all-objects", "--batch"]);
    assert_eq!(["thesis", "notes number", "hunter2"].map(|word| stored.contains(word)), [true, true, false]);
}

#[test]
fn purge_names_a_file_that_was_moved_out_of_historys_sight() {
    let world = World::with(&[("a.txt", "hunter2\n")]);
    world.project.rename("a.txt", ".env");
    let told = match world.engine.call(Caller::Window, Purge { repo: REPO.into(), path: ".env".into() }) {
        Ok(purged) => purged.notes.concat(),
        // Its spare may not have been taken yet.
        Err(error) => format!("{error:?}"),
    };
    assert_has(&told, &["still holds a.txt"]);
}
