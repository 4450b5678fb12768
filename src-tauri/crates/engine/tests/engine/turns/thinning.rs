//! Undo and authors after history has been thinned.

use belay_testkit::{noise, wait_for};
use serde_json::json;

use super::*;

#[test]
fn the_edges_of_turns_outlast_thinning_and_a_version_left_out_is_not_taken_for_absent() {
    let world = world_with(&[("a.ts", "1\n2\n3\n")]);
    let save_data = |world: &World, seed| _ = (world.project.write("data.bin", noise(seed, 200_000)), world.snapshot());
    (0..4).for_each(|seed| save_data(&world, seed));
    let claude = world.conversation("claude-code", "one");
    claude.asked("Train").edits("a.ts", "1", "one").world.type_in("a.ts", "2", "mine");
    claude.runs("./train", |world| (4..8).for_each(|seed| save_data(world, seed)));
    claude.runs("./train && sed -i s/3/three/ a.ts", |world| {
        (8..12).for_each(|seed| save_data(world, seed));
        world.replace("a.ts", "3", "three");
    });
    claude.says("Trained.").ends();
    world.advance(30 * 24 * 3600);
    world.save("later.md", "So that none of it is the present.\n");
    world.configure("[history]\nmax_history_mb = 1");
    let compacted = world.owner(Compact::default()).repos.remove(0);
    assert!(compacted.bytes_after < 1_500_000, "{compacted:?}");

    let [turn] = claude.session("Train").turns.try_into().unwrap();
    assert_eq!(turn.files, ["a.ts", "data.bin"]);
    world.undo(&turn.id);
    assert_eq!(world.project.read("a.ts"), "1\nmine\n3\n");
    assert!(std::fs::read(world.project.path("data.bin")).unwrap() == noise(3, 200_000));
}

#[test]
fn a_session_without_hooks_is_undone_after_thinning_too() {
    let world = world_with(&[("a.ts", "")]);
    let save_data = |seed| _ = (world.project.write("data.bin", noise(seed, 200_000)), world.snapshot());
    (0..4).for_each(save_data);
    let id = world.start("Train");
    (4..12).for_each(save_data);
    world.end(&id);
    world.advance(30 * 24 * 3600);
    world.configure("[history]\nmax_history_mb = 1");
    assert!(world.owner(Compact::default()).repos[0].bytes_after < 1_500_000);

    world.undo(&id);
    assert!(std::fs::read(world.project.path("data.bin")).unwrap() == noise(3, 200_000));
}

#[test]
fn a_line_whose_save_was_thinned_out_is_not_called_the_persons() {
    let world = World::with(&[("a.ts", "first\n")]);
    world.project.write("data.bin", noise(0, 1_200_000));
    world.configure("[history]\ngroup_seconds = 3600");
    world.snapshot();
    // A read would bring the main line up to each save.
    for name in ["a.ts", "b.ts"] {
        world.project.write(name, "second\n");
        wait_for("the save", || {
            world.history(&["log", "--all", "--format=", "--name-only", "-Ssecond"]).contains(name)
        });
    }
    world.text("checkpoint", json!({ "title": "Gather them" }));
    world.advance(400 * 24 * 3600);
    world.save("later.md", "So that none of it is the present.\n");
    world.configure("[history]\nmax_history_mb = 1");
    world.owner(Compact::default());

    let why = world.text("why", json!({ "path": "a.ts", "line": 1 }));
    let blamed = world.text("git_command", json!({ "command": "blame a.ts" }));
    assert!(why.contains("thinned out") && blamed.contains("(unknown"), "{why}{blamed}");
}
