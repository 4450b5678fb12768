//! A bug on one of the threads that nobody waits for must show, and must not end the recording.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use belay_history::{Event, Recorder, RecordingState, Setup};
use belay_testkit::{Project, wait_for};

use crate::fixture::{Fixture, eager, setup};

#[test]
fn a_worker_that_panics_outside_a_snapshot_shows_it_and_starts_again() {
    let mut repo = Fixture::of(Project::with([("a", "1")]), eager());
    repo.recorder.stop();
    let has_bug = Arc::new(AtomicBool::new(false));
    let strikes = has_bug.clone();
    let on_event = Arc::new(move |event| assert!(event != Event::Status || !strikes.load(Ordering::SeqCst), "a bug"));
    repo.recorder = Recorder::start(Setup { on_event, ..setup(&repo, &repo.settings, &repo.watcher) }).unwrap();
    repo.recorder.wait_until_read().unwrap();

    has_bug.store(true, Ordering::SeqCst);
    // The status lists a secret as left out, and so changes.
    repo.write(".env", "KEY=1");
    repo.wait_for_state(RecordingState::Failing);
    has_bug.store(false, Ordering::SeqCst);

    repo.write("a", "2");
    repo.wait_for_text("a", "2");
    repo.wait_for_state(RecordingState::Watching);
    assert!(repo.has_warning("Recording ran into a bug"));
}

#[test]
fn a_watcher_that_panics_shows_in_every_repository_and_starts_again() {
    let repo = Fixture::of(Project::with([("dir/a", "1")]), eager());
    let other = Project::with([("b", "1")]);
    let bystander = Recorder::start(setup(&other, &eager(), &repo.watcher)).unwrap();
    bystander.wait_until_read().unwrap();
    let has_bug = AtomicBool::new(true);
    repo.watcher.on_delivery(move || assert!(!has_bug.swap(false, Ordering::SeqCst), "a bug"));

    repo.write("dir/a", "its event is lost");
    repo.wait_for_text("dir/a", "its event is lost");
    for recorder in [&repo.recorder, &bystander] {
        wait_for("the warning", || recorder.status().warnings.concat().contains("file watcher ran into a bug"));
        assert_eq!(recorder.state(), RecordingState::Watching);
    }

    let before = bystander.store().tips().unwrap();
    repo.write("dir/a", "3");
    other.write("b", "2");
    repo.wait_for_text("dir/a", "3");
    wait_for("the other repository's save", || bystander.store().tips().unwrap() != before);
}
