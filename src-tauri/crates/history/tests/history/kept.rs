//! What readers can rely on however much is thinned: the order of times, the states that they name, and the marks.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use belay_history::{Kept, Kind, Note, Recorder, Setup, Snapshot, Watcher};
use belay_testkit::{Project, noise};
use jiff::{SignedDuration, Timestamp};

use crate::fixture::{Fixture, on_request, path, setup};

fn save(repo: &Fixture, file: &str, content: impl AsRef<[u8]>) -> Snapshot {
    repo.write(file, content);
    repo.save()
}

/// Thins all that may go, and gives what is left, oldest first.
fn thin_fully(repo: &Fixture, kept: &Kept) -> Vec<Snapshot> {
    let now = repo.recorder.sync().unwrap().now;
    repo.pass_days(30);
    repo.recorder.thin_keeping(0, kept).unwrap();
    let mut left: Vec<_> = repo.store().back_from(now).map(Result::unwrap).collect();
    left.reverse();
    left
}

#[test]
fn saves_are_dated_in_order_though_the_clock_stands_still() {
    let (project, start) = (Project::with([("a", "0")]), Timestamp::from_second(1_800_000_000).unwrap());
    let base = setup(&project, &on_request(), &Watcher::new(&project.beside("markers")));
    let recorder = Recorder::start(Setup { clock: Arc::new(move || start), ..base }).unwrap();
    recorder.wait_until_read().unwrap();
    for round in 1..4 {
        project.write("a", round.to_string());
        let save = recorder.store().snapshot(recorder.snapshot(Note::default()).unwrap()).unwrap();
        assert_eq!(save.time, start + SignedDuration::from_millis(round));
    }
}

#[test]
fn a_whole_state_keeps_its_files_and_a_state_kept_apart_says_what_it_lost() {
    let repo = Fixture::with([("a", "start")]);
    let first = repo.save();
    let saves: Vec<_> = (0..8)
        .map(|round| {
            repo.write("a", round.to_string());
            save(&repo, "data.bin", noise(round, 100_000))
        })
        .collect();
    let just_before = saves[6].time - SignedDuration::from_micros(1);
    let left = thin_fully(&repo, &Kept { whole: [just_before].into(), apart: [saves[1].time, saves[3].time].into() });
    let at = |save: &Snapshot| left.iter().rfind(|it| it.time <= save.time).unwrap();
    assert_eq!([1, 3, 5].map(|n| repo.text_at(at(&saves[n]).id, "a").unwrap()), ["1", "3", "5"]);
    assert_eq!(repo.files_at(at(&saves[5]).id)[&path("data.bin")].1, noise(5, 100_000));
    assert!(repo.store().snapshot(saves[2].id).is_err());
    let marks = [1, 3, 5].map(|n| (at(&saves[n]).left_out.len(), at(&saves[n]).taken_in.len()));
    assert_eq!(marks, [(1, 0), (1, 0), (0, 1)]);
    let to_before_it_existed = repo.recorder.plan_restore(first.id, &[]).unwrap();
    assert_eq!((to_before_it_existed.changes.len(), to_before_it_existed.left_alone.len()), (2, 0));
}

#[test]
fn thinning_merges_no_edit_with_what_git_or_a_restore_did() {
    let repo = Fixture::of(Project::with([("a", "0"), ("b", "0"), ("c", "0")]).committed(), on_request());
    let spare = save(&repo, "a", "1");
    save(&repo, "a", "2");
    repo.git(&["stash", "-q"]);
    repo.save();
    save(&repo, "b", "1");
    repo.write("c", "1");
    repo.recorder.snapshot(Note { kind: Kind::Restore, ..Note::default() }).unwrap();
    save(&repo, "b", "2");
    let left = thin_fully(&repo, &Kept::default());
    assert!(repo.store().snapshot(spare.id).is_err());
    let changed = |pair: &[Snapshot]| {
        let changes = repo.store().changes(Some(pair[0].id), pair[1].id).unwrap();
        (pair[1].kind, changes.iter().map(|change| change.path.to_string()).collect::<String>())
    };
    let expected = [(Kind::Save, "a"), (Kind::Stash, "a"), (Kind::Save, "b"), (Kind::Restore, "c"), (Kind::Group, "b")];
    assert_eq!(left.windows(2).map(changed).collect::<Vec<_>>(), expected.map(|(kind, path)| (kind, path.to_owned())));
}

#[test]
fn a_file_that_ceased_to_be_recorded_never_comes_to_read_as_deleted() {
    let repo = Fixture::with([("a", "0"), ("b", "0"), ("c", "0"), ("out/x", "0")]);
    save(&repo, "a", "1");
    save(&repo, ".gitignore", "out");
    save(&repo, "a", "2");
    let left = thin_fully(&repo, &Kept::default());
    assert_eq!(left.iter().find(|it| repo.text_at(it.id, "out/x").is_none()).unwrap().left_out, [path("out")]);
}

#[test]
fn a_recorder_that_is_stuck_in_a_write_is_not_free() {
    let repo = Fixture::with([("a", "0")]);
    let ((reached, reaching), (go, going)) = (mpsc::channel(), mpsc::channel::<()>());
    let going = std::sync::Mutex::new(going);
    repo.store().on_step(move |_| {
        reached.send(()).ok();
        going.lock().unwrap().recv().ok();
        Ok(())
    });
    std::thread::scope(|scope| {
        scope.spawn(|| save(&repo, "a", "1"));
        reaching.recv().unwrap();
        let is_free = repo.recorder.is_free_within(Duration::from_millis(1));
        drop(go);
        assert!(!is_free);
    });
    assert!(repo.recorder.is_free_within(Duration::from_secs(60)));
}
