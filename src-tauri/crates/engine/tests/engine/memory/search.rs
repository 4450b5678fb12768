use belay_engine::api::*;
use belay_testkit::Project;
use proptest::prelude::*;
use serde_json::json;

use crate::world::{REPO, World, assert_has};

fn search(world: &World, text: &str) -> String {
    world.text("search_history", json!({ "text": text }))
}

fn owners_search(world: &World, text: &str) -> SearchResults {
    world.owner(Search { repo: REPO.into(), text: text.into(), ..Search::default() })
}

#[test]
fn code_that_lived_for_one_save_is_found_with_the_snapshot_to_restore() {
    let world = World::with(&[("auth.ts", "start\nend\n")]);
    let session = world.start("Try a retry loop");
    let lived = world.save("auth.ts", "start\nretryWithBackoff(3)\nend\n");
    world.save("auth.ts", "start\nend\n");
    for text in ["retryWithBackoff(3)", "WithBack", "withbackoff", "Backoff(3)\nend"] {
        let restore = format!("restore at {}", &lived[..10]);
        assert_has(
            &search(&world, text),
            &["auth.ts", &session, "Try a retry loop", &restore, "2| retryWithBackoff(3)"],
        );
    }
    assert_has(&search(&world, "RetryWith"), &["No match"]);
    assert_has(&search(&world, "start"), &["with the first snapshot", "still there"]);
}

#[test]
fn any_script_and_any_punctuation_is_only_text() {
    let world = World::with(&[("a.txt", "\n")]);
    world.save("a.txt", "用户登录超时\r\nПривет, МИР\r\na\"b* OR (c' %_\\\r\n");
    world.project.write("a.txt", "\n");
    for text in ["超时", "登", "привет, мир", "\"b* OR (c' %_\\", "超时\nПривет"] {
        assert_has(&search(&world, text), &["a.txt", "vanished"]);
    }
    assert_has(&world.failure("search_history", json!({ "text": " " })), &["blank"]);
}

#[test]
fn a_search_can_be_narrowed_by_path_and_time_and_keeps_to_its_budget() {
    let world = World::with(&[("old/a.txt", "needle\n")]);
    world.advance(7200);
    for number in 0..30 {
        world.project.write(format!("new/{number}.txt"), "needle\n");
    }
    assert_has(&world.text("search_history", json!({ "text": "needle", "path": "old" })), &["1 place"]);
    assert_has(&world.text("search_history", json!({ "text": "needle", "since": "1 hour ago" })), &["30 places"]);
    let cut = world.text("search_history", json!({ "text": "needle", "max_tokens": 150 }));
    assert!(cut.len() <= 600 && cut.contains("more"), "{cut}");
    assert_has(&world.failure("search_history", json!({ "text": "needle", "since": "whenever" })), &["hours ago"]);
}

#[test]
fn secrets_and_excluded_files_are_not_searched_for_assistants() {
    let world = World::with(&[("private/a.txt", "hunter2\n")]);
    world.configure("[history]\ninclude = [\".env\"]\nexclude = [\"private\"]");
    world.save(".env", "PASSWORD=hunter2\n");
    assert_has(&search(&world, "hunter2"), &["No match"]);
    assert_has(&world.failure("search_history", json!({ "text": "h", "path": ".env" })), &["closed"]);
}

#[test]
fn a_branch_switch_is_named_as_such() {
    let world = World::on(Project::with([("a.txt", "base\n")]).committed());
    world.project.git(&["switch", "-qc", "feature"]);
    world.save("a.txt", "featureFlag\n");
    world.project.commit("Feature");
    world.snapshot();
    world.project.git(&["switch", "-q", "main"]);
    assert_has(&search(&world, "featureFlag"), &["by git", "main"]);
}

#[test]
fn the_owner_finds_messages_sessions_and_deleted_files_too() {
    let world = World::with(&[("src/Refund.ts", "a\n")]);
    let session = world.start("Drop refunds");
    world.project.remove("src/Refund.ts");
    world.text("checkpoint", json!({ "title": "Remove the REFUND code" }));
    let found = owners_search(&world, "refund");
    assert_eq!((found.messages[0].subject.as_str(), &found.sessions[0].id), ("Remove the REFUND code", &session));
    assert_eq!((found.paths[0].path.as_str(), found.paths[0].deleted), ("src/Refund.ts", true));
}

proptest! {
    #![proptest_config(belay_testkit::seeded(6))]

    #[test]
    fn the_index_agrees_with_reading_every_version(
        versions in prop::collection::vec("[ab語 \n]{0,14}", 1..12),
        texts in prop::collection::vec("[ab語]([ab語 \n]{0,2}[ab語])?", 12),
    ) {
        let world = World::with(&[("f.txt", "")]);
        let ids: Vec<_> = versions.iter().map(|version| world.save("f.txt", version)).collect();
        for text in texts {
            let holds = |at: usize| versions[at].contains(&text);
            let appearances = (0..versions.len()).rev().filter(|at| holds(*at) && (*at == 0 || !holds(at - 1)));
            let vanishing = |at: usize| (at..versions.len()).find(|later| !holds(*later)).map(|later| ids[later].clone());
            let expected: Vec<_> = appearances.map(|at| (ids[at].clone(), vanishing(at))).collect();
            let found = owners_search(&world, &text).code.into_iter().map(|it| (it.appeared.id, it.vanished.map(|it| it.id)));
            prop_assert_eq!(found.collect::<Vec<_>>(), expected, "{:?}", text);
        }
    }
}
