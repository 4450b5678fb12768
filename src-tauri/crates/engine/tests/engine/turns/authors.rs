//! Edits: undo takes back the assistant's lines, and nobody else's.

use serde_json::json;

use super::*;
use crate::world::assert_has;

#[test]
fn the_persons_edits_between_turns_stay_even_on_the_next_line() {
    let world = world_with(&[("a.ts", &numbered(|_| None))]);
    let claude = world.conversation("claude-code", "one");
    claude.asked("Change line 5").edits("a.ts", "line 5\n", "assistant\n").says("Changed.");
    world.advance(600);
    world.type_in("a.ts", "line 28\n", "far\n");
    world.replace("a.ts", "line 6\n", "next\n");
    world.project.write("mine.md", "The person's own.\n");
    claude.asked("And line 20").edits("a.ts", "line 20\n", "again\n").says("Changed too.");

    let session = claude.session("Change line 5");
    assert!(session.turns.iter().all(|turn| turn.files == ["a.ts"]));
    let preview = world.undo(&session.id);
    assert!(preview.uncertain.is_empty() && preview.left_alone.is_empty(), "{preview:?}");
    let wanted = numbered(|line| [(6, "next"), (28, "far")].iter().find(|it| it.0 == line).map(|it| it.1));
    assert_eq!([world.project.read("a.ts"), world.project.read("mine.md")], [wanted, "The person's own.\n".into()]);
}

#[test]
fn what_the_person_saves_while_an_edit_waits_for_permission_is_theirs() {
    for is_stored_apart in [true, false] {
        let world = world_with(&[("a.ts", &numbered(|_| None))]);
        let claude = world.conversation("claude-code", "one");
        let [before, after] = claude.asked("Change line 5").edit_hooks("a.ts", Some("ne 5"), "ght five");
        claude.send(before).world.replace("a.ts", "line 6\n", "typed meanwhile\n");
        is_stored_apart.then(|| world.snapshot());
        world.replace("a.ts", "ne 5", "ght five");
        claude.send(after).says("Changed.");

        let found = |text: &str| {
            world.owner(Search { repo: REPO.into(), text: text.into(), ..Search::default() }).code.remove(0)
        };
        assert_eq!(found("light five").appeared.client.as_deref(), Some("claude-code"));
        assert_eq!(found("typed meanwhile").appeared.client, None);
        world.undo(&claude.session("Change line 5").id);
        assert_eq!(world.project.read("a.ts"), numbered(|line| (line == 6).then_some("typed meanwhile")));
    }
}

#[test]
fn a_refused_edit_takes_no_credit_for_what_the_person_does_instead() {
    let world = world_with(&[("a.ts", "one\ntwo\n")]);
    let claude = world.conversation("claude-code", "one");
    let [before, _] = claude.asked("Rename").edit_hooks("a.ts", Some("one"), "uno");
    claude.send(before).world.type_in("a.ts", "one", "eins");
    claude.says("You refused.");
    assert_has(&world.why_not_undone(&claude.session("Rename").id), &["nothing to undo"]);
}

#[test]
fn two_assistants_in_one_save_each_get_their_own_lines() {
    for second in ["codex", "claude-code"] {
        let world = world_with(&[("a.ts", &numbered(|_| None)), ("b.ts", "b\n")]);
        let (one, two) = (world.conversation("claude-code", "one"), world.conversation(second, "two"));
        let [before_one, after_one] = one.asked("First task").edit_hooks("a.ts", Some("line 5\n"), "first\n");
        let [before_two, after_two] = two.asked("Second task").edit_hooks("a.ts", Some("line 6\n"), "second\n");
        one.send(before_one);
        two.send(before_two);
        world.replace("a.ts", "line 5\nline 6\n", "first\nsecond\n");
        one.send(after_one);
        two.send(after_two).writes("b.ts", "second\n").says("Done.");
        one.writes("c.ts", "first\n").says("Done.");

        assert_eq!(two.session("Second task").turns[0].files, ["a.ts", "b.ts"]);
        let preview = world.undo(&one.session("First task").id);
        assert!(preview.left_alone.is_empty(), "{preview:?}");
        assert_eq!(world.project.read("a.ts"), numbered(|line| (line == 6).then_some("second")));
        assert!(world.project.read("b.ts") == "second\n" && !world.project.exists("c.ts"));
    }
}

#[test]
fn a_write_through_belay_joins_the_conversation_at_work_or_none_if_two_are() {
    let world = world_with(&[("a.ts", "0\n")]);
    let client = world.add_client("claude-code", Access { mode: Mode::Chat, ..Access::default() });
    let write = |path: &str| {
        let asked = world.call_as(&client, "write_file", json!({ "path": path, "content": "1\n" })).structured.unwrap();
        assert!(!world.call_as(&client, "write_file", json!({ "confirm_token": asked["confirm_token"] })).is_error);
    };
    let (one, two) = (world.conversation("claude-code", "one"), world.conversation("claude-code", "two"));
    one.asked("First");
    two.asked("Second").says("Nothing to do.");
    write("known.ts");
    two.asked("Again");
    write("either.ts");

    assert_eq!(one.session("First").turns[0].files, ["known.ts"]);
    assert!(two.session("Second").turns.iter().all(|turn| turn.files.is_empty()));
    assert_has(&world.text("what_changed", json!({})), &["claude-code: edited either.ts"]);
}

#[test]
fn an_edit_that_no_prompt_led_to_is_undone() {
    for (is_announced, is_stored_first) in [(true, false), (false, false), (false, true)] {
        let world = world_with(&[("a.ts", "one\ntwo\n")]);
        world.type_in("a.ts", "two", "mine");
        let cline = world.conversation("cline", "one");
        let [before, after] = cline.edit_hooks("a.ts", Some("one"), "uno");
        is_announced.then(|| cline.send(before));
        world.replace("a.ts", "one", "uno");
        is_stored_first.then(|| world.text("search_history", json!({ "text": "uno" })));
        cline.send(after).ends();

        let [session] = world.sessions().try_into().unwrap();
        assert_eq!((&session.turns[0].prompt, &session.turns[0].files[..]), (&None, &["a.ts".to_owned()][..]));
        world.undo(&session.id);
        assert_eq!(world.project.read("a.ts"), "one\nmine\n");
        assert!(world.sessions()[0].reverted);
    }
}

#[test]
fn any_one_turn_is_undone_and_the_others_stay() {
    let world = world_with(&[("a.ts", "1\n2\n3\n")]);
    let codex = world.conversation("codex", "one");
    for (old, new) in [("1", "one"), ("2", "two"), ("3", "three")] {
        codex.asked(&format!("Spell {old}")).edits("a.ts", old, new).says("Spelt.");
    }
    codex.asked("Thanks").says("Welcome.").ends();
    world.conversation("gemini", "talk").asked("What is this?").says("A list.");

    let id = codex.session("Spell 1").id;
    assert_has(&world.undo(&format!("{id}/2")).summary, &["/2 ('Spell 2')"]);
    assert_eq!(world.project.read("a.ts"), "one\n2\nthree\n");
    world.apply(world.owner(PlanUndoTurn { repo: REPO.into(), session: None }));
    assert_eq!(world.project.read("a.ts"), "one\n2\n3\n");
    world.apply(world.owner(PlanUndo { repo: REPO.into(), session: None }));
    assert_eq!(world.project.read("a.ts"), "1\n2\n3\n");
    assert_has(&world.why_not_undone(&format!("{id}/9")), &["no turn", "has 4 turns"]);
}

#[test]
fn work_in_a_second_repository_goes_by_the_prompt_that_the_first_heard() {
    let (world, other) = (world_with(&[("a.ts", "0\n")]), Project::with([("lib.ts", "0\n")]));
    world.owner(AddRepo { path: other.root().into(), name: Some("lib".into()) });
    world.owner(WaitUntilRead { repo: "lib".into() });
    let (claude, path) = (world.conversation("claude-code", "one"), other.path("lib.ts").display().to_string());
    claude.asked("Look around").says("Seen.");
    claude.asked("Mend the library").edits(&path, "0", "1").says("Mended.");
    claude.asked("Thanks").says("Welcome.");

    let [turn] =
        world.owner(GetSessions { repo: "lib".into(), limit: None }).sessions.remove(0).turns.try_into().unwrap();
    assert_eq!(
        [turn.prompt.unwrap(), turn.closing_words.unwrap(), turn.files.concat()],
        ["Mend the library", "Mended.", "lib.ts"]
    );
}
