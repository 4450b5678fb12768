//! Watching as macOS and Windows do: one watch for the whole tree.

use std::sync::Arc;

use belay_history::{Note, WatchMode};
use belay_testkit::Project;
use parking_lot::RwLock;

use crate::fixture::{Fixture, assert_now_is_the_folder, on_request, path};

/// A write to `../outside` changes `linked` and raises no event in the project, so only a scan finds it.
fn with_a_silent_file(mode: WatchMode) -> Fixture {
    let project = Project::with([("a", "1"), ("dir/b", "1"), ("linked", "1"), ("node_modules/p/index.js", "1")]);
    std::fs::hard_link(project.path("linked"), project.beside("outside")).unwrap();
    let repo = Fixture::in_mode(mode, project, on_request());
    repo.write("../outside", "found by a scan");
    repo
}

fn has_scanned(repo: &Fixture) -> bool {
    repo.text_at(repo.stored().id, "linked").unwrap() == "found by a scan"
}

#[test]
fn a_read_sees_every_save_that_finished_before_it() {
    for mode in [WatchMode::Tree, WatchMode::TreeAndScan] {
        let repo = Fixture::in_mode(mode, Project::with([("old/in/a", "1")]), on_request());
        for round in 0..30 {
            repo.write("a", round.to_string()).write(format!("folder{}/inner/b", round / 5), round.to_string());
            assert_now_is_the_folder(&repo);
        }
        repo.rename("old", "Old").write("Old/in/a", "2").remove("folder0");
        assert_now_is_the_folder(&repo);
        repo.write("Old/in/a", "3");
        assert_now_is_the_folder(&repo);
    }
}

#[test]
fn a_folder_that_is_no_longer_ignored_is_heard_again() {
    let repo =
        Fixture::in_mode(WatchMode::Tree, Project::with([(".gitignore", "out"), ("out/in/a", "1")]), on_request());
    repo.write(".gitignore", "");
    repo.save();
    repo.write("out/in/a", "2");
    assert_now_is_the_folder(&repo);
}

#[cfg(target_os = "linux")]
#[test]
fn a_calm_project_is_not_scanned_whatever_happens_among_its_dependencies() {
    // On a busy machine a marker may be late, and a scan is then right.
    belay_testkit::wait_for("a read that does not scan", || {
        let repo = with_a_silent_file(WatchMode::Tree);
        (0..300).for_each(|n| _ = repo.write(format!("node_modules/p/{n}.js"), "x"));
        repo.write("dir/b", "2");
        assert_eq!(repo.text_at(repo.save().id, "dir/b").unwrap(), "2");
        !has_scanned(&repo)
    });
}

#[test]
fn a_burst_of_changes_is_followed_by_a_scan() {
    let repo = with_a_silent_file(WatchMode::Tree);
    (0..300).for_each(|n| _ = repo.write(format!("dir/{n}"), "x"));
    repo.save();
    assert!(has_scanned(&repo));
}

#[test]
fn nothing_is_overwritten_on_the_word_of_events_alone() {
    let repo = with_a_silent_file(WatchMode::Tree);
    let guard = repo.recorder.begin_write(false).unwrap();
    assert_eq!(repo.text_at(guard.before(), "linked").unwrap(), "found by a scan");
}

#[test]
fn when_events_are_late_an_edit_reads_its_own_files_and_a_read_scans() {
    let (repo, gate) = (with_a_silent_file(WatchMode::Tree), Arc::new(RwLock::new(())));
    let (_closed, waits_at) = (gate.write(), gate.clone());
    repo.watcher.on_delivery(move || drop(waits_at.read()));
    repo.write("a", "2").write("dir/b", "2");

    let edited = repo.recorder.snapshot_of([&path("a")], Note::default()).unwrap();
    assert_eq!(["a", "dir/b"].map(|file| repo.text_at(edited, file).unwrap()), ["2", "1"]);
    assert_eq!(repo.text_at(repo.save().id, "dir/b").unwrap(), "2");
    assert!(has_scanned(&repo));
}
