use belay_engine::api::*;
use serde_json::json;

use crate::world::{REPO, World};

fn timeline() -> GetTimeline {
    GetTimeline { repo: REPO.into(), ..GetTimeline::default() }
}

fn subjects(world: &World, request: GetTimeline) -> Vec<String> {
    world.owner(request).entries.into_iter().map(|entry| entry.subject).collect()
}

/// One save of the person's, then a session with a checkpoint over two saves and one more save after it.
fn busy() -> (World, String) {
    let world = World::with(&[("src/a.txt", "0\n")]);
    world.save("notes.md", "mine\n");
    let session = world.start("Count");
    world.save("src/a.txt", "1\n");
    world.save("src/a.txt", "2\n");
    world.text("checkpoint", json!({ "title": "Reach two" }));
    world.save("src/b.txt", "3\n");
    (world, session)
}

#[test]
fn the_timeline_is_the_main_line_led_by_saves_not_yet_gathered() {
    let (world, session) = busy();
    let page = world.owner(timeline());
    assert_eq!(subjects(&world, timeline())[..3], ["Add src/b.txt", "Reach two", "Add notes.md"]);
    assert_eq!((page.entries.len(), page.entries[1].saves, &page.sessions[0].id), (4, 2, &session));
    let saves = world.owner(GetSaves { repo: REPO.into(), id: page.entries[1].id.clone() }).entries;
    assert_eq!(saves.iter().map(|save| &save.subject).collect::<Vec<_>>(), ["Edit src/a.txt"; 2]);
    let diff = world.owner(GetDiff { repo: REPO.into(), to: Some(page.entries[1].id.clone()), ..GetDiff::default() });
    assert_eq!(diff.files[0].hunks[0].lines, ["-0", "+2"]);
}

#[test]
fn pages_follow_one_another_and_filters_narrow_them() {
    let (world, session) = busy();
    let first = world.owner(GetTimeline { limit: Some(3), ..timeline() });
    let rest = world.owner(GetTimeline { cursor: first.next, ..timeline() });
    assert_eq!((first.entries.len(), rest.entries[0].kind.as_str(), rest.next), (3, "first", None));
    assert_eq!(subjects(&world, GetTimeline { session: Some(session), ..timeline() }).len(), 2);
    assert_eq!(subjects(&world, GetTimeline { author: Some(String::new()), ..timeline() })[0], "Add notes.md");
    assert_eq!(subjects(&world, GetTimeline { path: Some("src/a.txt".into()), ..timeline() }).len(), 3);
    assert_eq!(subjects(&world, GetTimeline { path: Some("src".into()), ..timeline() }).len(), 4);
    assert!(subjects(&world, GetTimeline { path: Some("sr".into()), ..timeline() }).is_empty());
}

#[test]
fn activity_counts_saves_and_the_timeline_can_start_at_a_time() {
    let (world, _) = busy();
    let then = Moment::from(world.now());
    world.advance(600);
    world.save("late.txt", "4\n");
    let (since, until) = (Moment(then.0 - 500_000), Moment(then.0 + 1_500_000));
    let buckets = world.owner(GetActivity { repo: None, since, until, buckets: 2 }).buckets;
    assert_eq!(buckets.iter().map(|it| (it.saves, it.in_sessions)).collect::<Vec<_>>(), [(5, 3), (1, 1)]);
    assert_eq!(subjects(&world, GetTimeline { until: Some(then), ..timeline() })[0], "Add src/b.txt");
}

#[test]
fn a_diff_tells_binary_files_renames_and_a_missing_last_line_feed() {
    let world = World::with(&[("old.txt", "same\n"), ("end.txt", "a\n")]);
    let from = Some(world.snapshot());
    world.project.rename("old.txt", "new.txt").write("end.txt", "a").write("logo.png", b"\x89PNG\0");
    let files = world.owner(GetDiff { repo: REPO.into(), from, ..GetDiff::default() }).files;
    let file = |path: &str| files.iter().find(|file| file.path == path).unwrap();
    assert_eq!(file("end.txt").hunks[0].lines, ["-a", "+a", "\\ No newline at end of file"]);
    assert_eq!((file("logo.png").body, file("new.txt").old_path.as_deref()), (DiffBody::Binary, Some("old.txt")));
    let logo = world.owner(GetFile { repo: REPO.into(), at: "now".into(), path: "logo.png".into() });
    assert_eq!(logo.base64, "iVBORwA=");
}

#[test]
fn a_diff_with_now_says_when_now_is_behind() {
    let world = World::with(&[("a.txt", "1\n")]);
    let from = Some(world.snapshot());
    let note = |to| world.owner(GetDiff { repo: REPO.into(), from: from.clone(), to, path: None }).note;
    assert_eq!(note(None), None);
    world.owner(SetPaused { repo: None, paused: true });
    assert!(note(None).is_some_and(|note| note.contains("paused")));
    assert_eq!(note(from.clone()), None);
}
