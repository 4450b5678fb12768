//! What changes while a command runs, git's commands included.

use serde_json::json;

use super::*;
use crate::world::assert_has;

#[test]
fn a_change_between_a_commands_hooks_is_the_turns_and_the_preview_says_how() {
    let world = world_with(&[("a.ts", "old\n"), ("b.ts", "old\n")]);
    let claude = world.conversation("claude-code", "one");
    claude.asked("Rename").edits("b.ts", "old", "new");
    claude.runs("sed -i s/old/new/ a.ts", |world| world.replace("a.ts", "old", "new")).says("Renamed.");

    assert_has(&world.text("what_changed", json!({})), &["edited b.ts; by its command a.ts"]);
    let preview = world.undo(&claude.session("Rename").id);
    assert_eq!((preview.by_command, preview.uncertain), (vec!["a.ts".to_owned()], Vec::new()));
    assert_eq!(world.project.read("a.ts"), "old\n");
}

#[test]
fn a_change_during_two_assistants_commands_is_unknown_and_left_alone() {
    let world = world_with(&[("a.ts", "old\n"), ("b.ts", "old\n")]);
    let (one, two) = (world.conversation("claude-code", "one"), world.conversation("claude-code", "two"));
    two.asked("Second");
    one.asked("First")
        .edits("b.ts", "old", "new")
        .runs("make", |_| _ = two.runs("./generate", |world| world.replace("a.ts", "old", "new")));

    assert_has(&world.text("what_changed", json!({})), &["Belay cannot tell who", "First", "Second"]);
    assert_has(&world.why_not_undone(&two.session("Second").id), &["cannot tell who", "a.ts"]);
    assert_eq!(one.session("First").turns[0].unknown_files, ["a.ts"]);
    assert_eq!(world.undo(&one.session("First").id).left_alone[0].path, "a.ts");
    assert_eq!([world.project.read("a.ts"), world.project.read("b.ts")], ["new\n", "old\n"]);
}

#[test]
fn uncommitted_work_that_the_turn_swept_away_shows_and_comes_back() {
    for sweep in [&["reset", "--hard"][..], &["checkout", "."], &["restore", "a.ts"], &["stash"], &["clean", "-fd"]] {
        let world = world_with(&[("a.ts", "committed\n"), ("b.ts", "committed\n")]);
        world.project.write("a.ts", "committed\nan hour's work\n").write("new.ts", "untracked\n");
        let claude = world.conversation("claude-code", "one");
        claude.asked("Tidy up").runs_git(sweep).edits("b.ts", "committed", "tidied").says("Tidied.");

        let (session, lost) = (claude.session("Tidy up"), if sweep[0] == "clean" { "new.ts" } else { "a.ts" });
        assert_eq!(session.turns[0].swept, [lost], "{sweep:?}");
        for told in [world.recall("tidy"), world.text("what_changed", json!({ "since": session.id }))] {
            assert_has(&told, &[&format!("swept away uncommitted work in {lost}")]);
        }
        assert_has(&world.undo(&session.id).summary, &["Brings back uncommitted work", lost]);
        let files = ["a.ts", "b.ts", "new.ts"].map(|path| world.project.read(path));
        assert_eq!(files, ["committed\nan hour's work\n", "committed\n", "untracked\n"], "{sweep:?}");
    }
}

#[test]
fn a_stash_that_is_popped_and_an_edit_that_the_turn_puts_back_are_no_loss() {
    let world = world_with(&[("a.ts", "1\n2\n3\n"), ("b.ts", "b\n")]);
    world.type_in("a.ts", "1", "mine");
    let claude = world.conversation("claude-code", "one");
    claude
        .asked("Try")
        .edits("a.ts", "2", "two")
        .runs_git(&["stash"])
        .runs_git(&["stash", "pop"])
        .edits("a.ts", "3", "three");
    claude.edits("b.ts", "b", "mistake").runs_git(&["checkout", "--", "b.ts"]).says("Tried.");

    let [turn] = claude.session("Try").turns.try_into().unwrap();
    assert_eq!((turn.files, turn.swept), (vec!["a.ts".to_owned()], Vec::new()));
    world.undo(&turn.id);
    assert_eq!([world.project.read("a.ts"), world.project.read("b.ts")], ["mine\n2\n3\n", "b\n"]);
}

#[test]
fn an_edit_in_the_same_command_as_a_switch_a_commit_or_a_soft_reset_is_the_turns() {
    let world = world_with(&[("a.ts", "old\n")]);
    world.project.write("added.ts", "added\n").commit("Add");
    let claude = world.conversation("claude-code", "one");
    claude.asked("Branch").runs("git switch -c x && sed -i s/old/new/ a.ts && git commit -am x", |world| {
        world.project.git(&["switch", "-qc", "x"]);
        world.project.write("a.ts", "new\n").commit("x");
    });
    claude.asked("Drop").runs("rm added.ts && git reset --soft HEAD~2", |world| {
        world.project.remove("added.ts").git(&["reset", "--soft", "HEAD~2"]);
    });

    let session = claude.session("Branch");
    assert_eq!(session.turns.iter().map(|turn| turn.files.concat()).collect::<Vec<_>>(), ["a.ts", "added.ts"]);
    world.undo(&session.id);
    assert_eq!([world.project.read("a.ts"), world.project.read("added.ts")], ["old\n", "added\n"]);
}

#[test]
fn a_turns_checkout_is_gits_and_undo_leaves_no_mix_of_two_branches() {
    let world = world_with(&[("a.ts", "main\nshared\n"), ("b.ts", "main\n")]);
    world.project.git(&["switch", "-qc", "topic"]);
    world
        .project
        .write("a.ts", "topic\nshared\n")
        .write("b.ts", "topic\n")
        .commit("Topic")
        .git(&["switch", "-q", "main"]);
    let claude = world.conversation("claude-code", "one");
    claude.asked("Go on with the topic").runs("git switch topic && sed -i s/shared/edited/ a.ts", |world| {
        world.project.git(&["switch", "-q", "topic"]);
        world.replace("a.ts", "shared", "edited");
    });

    world.undo(&claude.session("Go on with the topic").id);
    assert_eq!(world.project.git(&["status", "--short"]).trim(), "");
}

#[test]
fn an_assistant_that_cannot_announce_its_commands_keeps_an_undo_that_lists_them_apart() {
    let world = world_with(&[("a.ts", "old\n"), ("notes", "old\n")]);
    let cursor = world.conversation("cursor", "one");
    let [_, after] = cursor.asked("Rename").command_hooks("sed -i s/old/new/ a.ts", 0, "");
    world.replace("a.ts", "old", "new");
    cursor.send(after).says("Renamed.");
    world.type_in("notes", "old", "mine");

    assert_eq!(world.undo(&cursor.session("Rename").id).uncertain, ["a.ts"]);
    assert_eq!([world.project.read("a.ts"), world.project.read("notes")], ["old\n", "mine\n"]);
}

#[test]
fn of_two_commands_at_once_the_one_that_names_a_file_wrote_it_unless_the_other_may_write_anything() {
    for (other, is_clear) in [("npm test 2>&1 | tail", true), ("cargo fmt", false), ("rm a.ts", false)] {
        let world = world_with(&[("a.ts", "old\n"), ("b.ts", "old\n")]);
        let (claude, codex) = (world.conversation("claude-code", "one"), world.conversation("codex", "two"));
        claude.asked("Rename");
        codex.asked("Check").runs(other, |_| {
            claude.runs("sed -i s/old/new/ a.ts", |world| {
                world.replace("a.ts", "old", "new");
                world.replace("b.ts", "old", "new");
            });
        });
        let turn = claude.says("Done.").session("Rename").turns.remove(0);
        let (own, unknown) = if is_clear { (&["a.ts"][..], &["b.ts"][..]) } else { (&[][..], &["a.ts", "b.ts"][..]) };
        assert!(turn.files == own && turn.unknown_files == unknown, "{other}: {turn:?}");
    }
}

#[test]
fn what_the_person_does_again_after_a_checkout_took_it_back_is_theirs() {
    let world = world_with(&[("a.ts", "old\n")]);
    let claude = world.conversation("claude-code", "one");
    claude.asked("Change").edits("a.ts", "old", "new").says("Done.");
    claude.asked("Start again").runs_git(&["checkout", "."]).says("Done.");
    world.type_in("a.ts", "old", "new");
    let refusal = world.why_not_undone(&format!("{}/1", claude.session("Change").id));
    assert!(refusal.contains("nothing to undo"), "{refusal}");
}
