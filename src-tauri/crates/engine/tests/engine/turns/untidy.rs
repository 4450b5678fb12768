//! Work that goes away and comes back, and hooks in the wrong order.

use super::*;

const CODE: &str = "first();\nsecond();\nthird();\n";

/// Who search says wrote a text, for each time that it appeared, newest first.
fn writers(world: &World, text: &str) -> Vec<Option<String>> {
    let found = world.owner(Search { repo: REPO.into(), text: text.into(), ..Search::default() });
    found.code.into_iter().map(|sighting| sighting.appeared.client).collect()
}

#[test]
fn a_line_that_an_assistants_switch_brings_back_is_not_the_assistants() {
    let world = world_with(&[("a.ts", CODE)]);
    world.project.git(&["switch", "-qc", "topic"]);
    world.save("a.ts", "persons();\n");
    world.project.commit("Mine");
    world.conversation("codex", "one").asked("Go").runs_git(&["switch", "main"]).runs_git(&["switch", "topic"]);
    assert_eq!(writers(&world, "persons"), [None, None]);
}

#[test]
fn a_committed_line_that_a_sweep_brings_back_is_not_the_assistants() {
    for sweep in [&["reset", "--hard"][..], &["checkout", "."], &["stash"]] {
        let world = world_with(&[("a.ts", CODE)]);
        world.save("a.ts", "first();\nthird();\n");
        world.conversation("codex", "one").asked("Go").runs_git(sweep);
        assert_eq!(writers(&world, "second"), [None, None], "{sweep:?}");
    }
}

#[test]
fn a_change_that_was_undone_and_that_the_person_then_made_is_theirs() {
    let world = world_with(&[("a.ts", CODE)]);
    let codex = world.conversation("codex", "one");
    let id = codex.asked("Go").edits("a.ts", "second();\n", "").says("Done.").session("Go").id;
    world.undo(&id);
    world.type_in("a.ts", "second();\n", "");
    assert!(world.why_not_undone(&id).contains("nothing to undo"));
}

#[test]
fn a_line_that_the_person_comments_out_and_in_again_is_still_the_assistants() {
    let world = world_with(&[("a.ts", CODE), ("b.ts", "")]);
    let codex = world.conversation("codex", "one");
    let id = codex.asked("Go").edits("a.ts", "second", "added").says("Done.").session("Go").id;
    for args in [&["stash"][..], &["stash", "pop"]] {
        world.project.git(args);
        world.snapshot();
    }
    world.type_in("a.ts", "added", "// added");
    world.type_in("a.ts", "// added", "added");
    world.undo(&id);
    assert_eq!(world.project.read("a.ts"), CODE);
}

#[test]
fn a_command_whose_hooks_arrive_in_the_wrong_order_or_that_was_refused_is_over() {
    for is_refused in [false, true] {
        let world = world_with(&[("a.ts", CODE)]);
        let (codex, gemini) = (world.conversation("codex", "one"), world.conversation("gemini", "two"));
        let [before, after] = codex.asked("Go").command_hooks("ls", 0, "");
        world.advance(4);
        if is_refused {
            codex.send(before).sees("pwd", 0, "");
        } else {
            codex.send(after).says("Done.").world.owner(before);
        }
        gemini.asked("Go").runs("sed -i s/second/added/ a.ts", |world| world.replace("a.ts", "second", "added"));
        assert_eq!(writers(&world, "added"), [Some("gemini".into())]);
    }
}

#[test]
fn an_edit_whose_hook_comes_after_a_formatter_has_run_is_still_the_assistants() {
    let (world, untidy) = (world_with(&[("a.ts", CODE)]), "second( late );");
    let codex = world.conversation("codex", "one");
    let [before, late] = codex.asked("Go").edit_hooks("a.ts", Some("second();"), untidy);
    codex.send(before).world.replace("a.ts", "second();", untidy);
    let late = HookReport { sent: Some(world.now().as_millisecond()), ..late };
    world.advance(4);
    codex.runs("prettier -w .", |world| world.replace("a.ts", untidy, "second(late);")).world.owner(late);
    assert_eq!(
        [writers(&world, untidy), writers(&world, "second(late)")],
        [(); 2].map(|()| vec![Some("codex".to_owned())])
    );
}

#[test]
fn what_a_pop_brings_back_is_not_the_assistants_although_one_of_its_files_conflicts() {
    let world = world_with(&[("a.ts", CODE), ("b.ts", CODE)]);
    world.project.write("b.ts", "changed();\n");
    world.save("a.ts", "persons();\n");
    world.project.git(&["stash"]);
    world.snapshot();
    world.project.remove("b.ts").commit("Remove b");
    world.conversation("codex", "one").asked("Go").runs("git stash pop; git reset -q && git stash drop", |world| {
        assert!(!world.project.git_command().args(["stash", "pop"]).output().unwrap().status.success());
        world.project.git(&["reset", "-q"]);
        world.project.git(&["stash", "drop"]);
    });
    assert_eq!([writers(&world, "persons"), writers(&world, "changed")], [[None, None], [None, None]]);
}

#[test]
fn a_change_that_the_person_discarded_and_then_made_is_theirs() {
    let world = world_with(&[("a.ts", CODE)]);
    let codex = world.conversation("codex", "one");
    let id = codex.asked("Go").edits("a.ts", "second", "other").says("Done.").session("Go").id;
    world.project.git(&["checkout", "."]);
    world.snapshot();
    world.type_in("a.ts", "second", "other");
    assert!(world.why_not_undone(&id).contains("nothing to undo"));
}

#[test]
fn a_change_that_a_turn_made_and_discarded_and_that_the_person_then_made_is_theirs() {
    let world = world_with(&[("a.ts", CODE)]);
    let codex = world.conversation("codex", "one");
    codex.asked("Go").edits("a.ts", "second", "other").runs_git(&["reset", "--hard"]).says("Done.");
    world.type_in("a.ts", "second", "other");
    assert!(world.why_not_undone(&codex.session("Go").id).contains("the same changes"));
}

#[test]
fn a_deletion_that_was_refused_does_not_take_the_persons_rewriting_of_that_line_for_its_own() {
    let world = world_with(&[("a.ts", CODE)]);
    let codex = world.conversation("codex", "one");
    let [refused, _] = codex.asked("Go").edit_hooks("a.ts", Some("second();\n"), "");
    codex.send(refused).world.type_in("a.ts", "second", "mine");
    assert!(world.why_not_undone(&codex.says("Done.").session("Go").id).contains("nothing to undo"));
}

#[test]
fn an_edit_whose_end_is_not_heard_does_not_take_a_formatters_work_for_its_own() {
    let (world, untidy) = (world_with(&[("a.ts", CODE)]), "second( lost );");
    let (codex, gemini) = (world.conversation("codex", "one"), world.conversation("gemini", "two"));
    let [before, _] = codex.asked("Go").edit_hooks("a.ts", Some("second();"), untidy);
    codex.send(before).world.type_in("a.ts", "second();", untidy);
    gemini.asked("Tidy").runs("prettier -w .", |world| world.replace("a.ts", untidy, "second(lost);"));
    codex.says("Done.");
    assert_eq!(
        [writers(&world, untidy), writers(&world, "second(lost)")],
        [[Some("codex".into())], [Some("gemini".into())]]
    );
}

#[test]
fn a_command_that_names_its_file_is_credited_although_anothers_was_refused() {
    let world = world_with(&[("a.ts", CODE)]);
    let (codex, gemini) = (world.conversation("codex", "one"), world.conversation("gemini", "two"));
    let [refused, _] = codex.asked("Go").command_hooks("npm test", 0, "");
    codex.send(refused);
    gemini.asked("Go").runs("sed -i s/second/added/ a.ts", |world| world.replace("a.ts", "second", "added"));
    assert_eq!(writers(&world, "added"), [Some("gemini".into())]);
}

#[test]
fn undoing_a_sweep_leaves_what_another_assistant_wrote_during_it() {
    for is_command in [false, true] {
        let world = world_with(&[("a.ts", CODE)]);
        world.save("a.ts", &CODE.replace("first", "swept"));
        let (codex, gemini) = (world.conversation("codex", "one"), world.conversation("gemini", "two"));
        gemini.asked("Add");
        let [before, after] = match is_command {
            true => gemini.command_hooks("sed -i s/third/added/ a.ts", 0, ""),
            false => gemini.edit_hooks("a.ts", Some("third"), "added"),
        };
        gemini.send(before);
        codex.asked("Discard").runs("git checkout .", |world| {
            world.project.git(&["checkout", "."]);
            world.replace("a.ts", "third", "added");
        });
        gemini.send(after).says("Done.");
        let id = codex.says("Done.").session("Discard").id;
        if is_command {
            assert!(world.why_not_undone(&id).contains("cannot tell"));
        } else {
            world.undo(&id);
            assert_eq!(world.project.read("a.ts"), "swept();\nsecond();\nadded();\n");
        }
    }
}
