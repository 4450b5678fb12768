//! Hooks that come late or never. What the person saves meanwhile must not become the assistant's.

use super::*;
use crate::world::assert_has;

#[test]
fn what_is_saved_after_a_command_whose_end_is_never_heard_is_not_undone() {
    let mut world = world_with(&[("a.ts", "old\n"), ("b.ts", "old\n"), ("c.ts", "old\n")]);
    let claude = world.conversation("claude-code", "one");
    let [before, _] = claude.asked("Try").edits("a.ts", "old", "new").command_hooks("rm -r b.ts", 0, "");
    claude.send(before).world.type_in("b.ts", "old", "mine, after refusing");
    let id = claude.session("Try").id;
    assert_eq!(world.undo_preview(&id).left_alone[0].path, "b.ts");

    world.restart(|world| world.advance(11 * 60));
    world.type_in("c.ts", "old", "mine, much later");
    world.conversation("claude-code", "one").asked("Never mind").says("Very well.");
    let left_alone = world.undo(&id).left_alone;
    assert_eq!(left_alone.iter().map(|it| &it.path).collect::<Vec<_>>(), ["b.ts"]);
    let files = ["a.ts", "b.ts", "c.ts"].map(|path| world.project.read(path));
    assert_eq!(files, ["old\n", "mine, after refusing\n", "mine, much later\n"]);
}

#[test]
fn a_command_whose_end_is_heard_late_keeps_only_what_was_saved_before_it_ended() {
    for seconds_ahead in [0, 24 * 3600] {
        let world = world_with(&[("a.ts", "old\n"), ("b.ts", "old\n")]);
        world.advance(seconds_ahead);
        world.save("earlier.ts", "saved while the clock may have been ahead\n");
        world.advance(-seconds_ahead);
        let claude = world.conversation("claude-code", "one");
        let [before, after] = claude.asked("Rename").command_hooks("sed -i s/old/new/ a.ts", 0, "");
        claude.send(before).world.type_in("a.ts", "old", "new");
        world.advance(1);
        let after = HookReport { sent: Some(world.now().as_millisecond()), ..after };
        world.advance(20);
        world.type_in("b.ts", "old", "mine");
        world.owner(after);

        world.undo(&claude.session("Rename").id);
        assert_eq!([world.project.read("a.ts"), world.project.read("b.ts")], ["old\n", "mine\n"]);
    }
}

#[test]
fn an_edit_is_known_by_its_text_when_its_hook_comes_in_the_next_turn_or_never() {
    let world = world_with(&[("a.ts", "one\ntwo\nthree\n")]);
    let claude = world.conversation("claude-code", "one");
    let [_, late] = claude.asked("First").edit_hooks("a.ts", Some("one"), "uno");
    world.type_in("a.ts", "one", "uno");
    claude.says("Done.");
    world.advance(20);
    world.type_in("a.ts", "two", "mine");
    let [before, _] = claude.asked("Second").edit_hooks("a.ts", Some("three"), "tres");
    claude.send(before).world.replace("a.ts", "three", "tres");
    world.owner(late);
    claude.says("Done too.");

    let id = claude.session("First").id;
    world.undo(&format!("{id}/1"));
    assert_eq!(world.project.read("a.ts"), "one\nmine\ntres\n");
    world.undo(&format!("{id}/2"));
    assert_eq!(world.project.read("a.ts"), "one\nmine\nthree\n");
}

#[test]
fn a_whole_file_that_is_reported_late_does_not_take_in_the_persons_earlier_lines() {
    let world = world_with(&[("a.ts", "one\ntwo\nthree\n")]);
    let claude = world.conversation("claude-code", "one");
    claude.asked("Write").world.type_in("a.ts", "one", "mine");
    let [before, late] = claude.edit_hooks("a.ts", None, "mine\ntwo\ntres\n");
    claude.send(before).world.type_in("a.ts", "three", "tres");
    world.advance(1);
    let late = HookReport { sent: Some(world.now().as_millisecond()), ..late };
    claude.says("Done.");
    world.advance(20);
    world.owner(late);

    world.undo(&claude.session("Write").id);
    assert_eq!(world.project.read("a.ts"), "mine\ntwo\nthree\n");
}

#[test]
fn an_interrupted_turn_ends_where_it_was_last_heard() {
    let world = world_with(&[("a.ts", "old\n"), ("b.ts", "old\n")]);
    let claude = world.conversation("claude-code", "one");
    claude.asked("First").edits("a.ts", "old", "new");
    world.type_in("b.ts", "old", "mine");
    claude.asked("No, stop");

    let [first, second] = claude.session("First").turns.try_into().unwrap();
    assert!(first.ended.is_some() && second.ended.is_none());
    assert_has(&world.text("read_file", serde_json::json!({ "path": "b.ts", "at": first.id })), &["old"]);
}

#[test]
fn an_edit_beside_a_checkout_that_outlasts_the_hook_is_not_called_the_persons() {
    let world = world_with(&[("a.ts", "old\n"), ("b.ts", "old\n")]);
    world.project.git(&["switch", "-qc", "topic"]);
    world.project.write("b.ts", "topic\n").commit("On topic");
    let claude = world.conversation("claude-code", "one");
    let [before, after] = claude.asked("Switch").command_hooks("git switch main && sed -i s/old/new/ a.ts", 0, "");
    claude.send(before).world.project.git(&["switch", "-q", "main"]);
    world.replace("a.ts", "old", "new");
    world.advance(1);
    let after = HookReport { sent: Some(world.now().as_millisecond()), ..after };
    world.advance(20);
    world.owner(after);
    assert_eq!(claude.session("Switch").turns[0].unknown_files, ["a.ts"]);
}

#[test]
fn work_that_overtakes_its_prompt_is_that_prompts_turn() {
    for has_earlier_turn in [false, true] {
        let world = world_with(&[("a.ts", "old\n"), ("b.ts", "old\n"), ("c.ts", "old\n")]);
        let claude = world.conversation("claude-code", "one");
        if has_earlier_turn {
            claude.asked("First").edits("a.ts", "old", "new").says("Done.");
        }
        world.advance(60);
        let prompt = claude.report(Prompt { prompt: "Slow".into() });
        world.advance(10);
        claude.edits("b.ts", "old", "new").runs("sed -i s/old/new/ c.ts", |world| world.replace("c.ts", "old", "new"));
        claude.sees("npm test", 1, "").says("Broken.");
        world.advance(10);
        world.owner(prompt);

        let mut turns = claude.session(if has_earlier_turn { "First" } else { "Slow" }).turns;
        let slow = turns.pop().unwrap();
        assert_eq!((slow.prompt.as_deref(), slow.closing_words.as_deref()), (Some("Slow"), Some("Broken.")));
        assert_eq!(slow.files, ["b.ts", "c.ts"]);
        assert!(slow.ended.is_some() && slow.result.is_some());
        assert_eq!(turns.len(), usize::from(has_earlier_turn));
        assert!(turns.iter().all(|first| first.files == ["a.ts"] && first.result.is_none()));
    }
}

#[test]
fn a_brace_that_the_person_deletes_in_the_same_save_as_an_edit_stays_deleted() {
    let world = world_with(&[("a.ts", "old\nmiddle\n}\n")]);
    let claude = world.conversation("claude-code", "one");
    let [before, after] = claude.asked("Change").edit_hooks("a.ts", Some("old"), "new");
    claude.send(before).world.project.write("a.ts", "new\nmiddle\n");
    world.undo(&claude.send(after).session("Change").id);
    assert_eq!(world.project.read("a.ts"), "old\nmiddle\n");
}

#[test]
fn work_whose_prompt_was_missed_gets_a_turn_of_its_own_but_a_background_tasks_end_does_not() {
    let world = world_with(&[("a.ts", "one\ntwo\nthree\n")]);
    let claude = world.conversation("claude-code", "one");
    let send = |id: &str, report| _ = claude.send(HookReport { prompt_id: Some(id.into()), ..report });
    let works = |id: &str, old: &str| {
        let [before, after] = claude.edit_hooks("a.ts", Some(old), &old.to_uppercase());
        send(id, before);
        world.replace("a.ts", old, &old.to_uppercase());
        send(id, after);
        send(id, claude.report(EndOfTurn { closing_words: Some(format!("Did {old}.")) }));
    };
    send("first", claude.report(Prompt { prompt: "Shout".into() }));
    works("first", "one");
    send("notice", claude.report(Woken));
    works("notice", "two");
    send("missed, with no work", claude.report(EndOfTurn { closing_words: Some("Hello.".into()) }));
    works("missed", "three");

    let turns = claude.session("Shout").turns;
    let told: Vec<_> = turns.iter().map(|turn| (turn.prompt.as_deref(), turn.closing_words.as_deref())).collect();
    assert_eq!(told, [(Some("Shout"), Some("Did two.")), (None, Some("Did three."))]);
    world.undo(&turns[1].id);
    assert_eq!(world.project.read("a.ts"), "ONE\nTWO\nthree\n");
}
