//! Each operation is cut short before each of its steps. The history is copied at that instant, as a kill would leave
//! it, and the step then fails, as on a full disk. Both the copy and the original must carry on.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use belay_history::{Checkpoint, Result, SnapshotId, State};
use belay_testkit::noise;

use crate::fixture::{Fixture, assert_now_is_the_folder, files_in, path};

fn copy(from: &Path, to: &Path) {
    for (file, (_, content)) in files_in(from) {
        let file = to.join(file.to_path());
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, content).unwrap();
    }
}

/// Runs `operation` once for each of its steps, and gives the names of those steps.
fn cut_short_everywhere(operation: impl Fn(&Fixture) -> Result<()>, check: impl Fn(&Fixture)) -> Vec<&'static str> {
    let mut steps = Vec::new();
    loop {
        let mut repo = Fixture::with([("a", "1"), ("secret", "x")]);
        for round in 0..4 {
            repo.write("data.bin", noise(round, 70_000));
            repo.save();
        }
        repo.write("a", "acknowledged");
        let checkpoint = repo.checkpoint("Keep").id;
        let (calls, (cut, was_cut)) = (Arc::new(AtomicUsize::new(0)), std::sync::mpsc::channel());
        let (nth, git_dir, killed) = (steps.len(), repo.git_dir(), repo.beside("killed.git"));
        let own = std::thread::current().id();
        repo.store().on_step(move |step| {
            if std::thread::current().id() != own || calls.fetch_add(1, Ordering::SeqCst) != nth {
                return Ok(());
            }
            copy(&git_dir, &killed);
            cut.send(step).unwrap();
            Err(io::ErrorKind::StorageFull.into())
        });
        let outcome = operation(&repo);
        let Ok(step) = was_cut.try_recv() else { return outcome.map(|()| steps).unwrap() };
        assert!(outcome.is_err(), "the failure to {step} was not reported");
        steps.push(step);
        carries_on(&repo, checkpoint, &operation, &check);
        repo.restart_after(|repo| {
            std::fs::rename(repo.git_dir(), repo.beside("failed.git")).unwrap();
            std::fs::rename(repo.beside("killed.git"), repo.git_dir()).unwrap();
        });
        carries_on(&repo, checkpoint, &operation, &check);
    }
}

fn carries_on(
    repo: &Fixture,
    checkpoint: SnapshotId,
    operation: impl Fn(&Fixture) -> Result<()>,
    check: impl Fn(&Fixture),
) {
    repo.recorder.sync().unwrap();
    repo.fsck();
    let id = repo.store().resolve(&checkpoint.short()).unwrap();
    assert!(repo.store().ids_since(None).unwrap().ids.contains(&id));
    assert_eq!(repo.text_at(id, "a").unwrap(), "acknowledged");
    operation(repo).unwrap();
    let status = repo.recorder.status();
    assert_eq!((status.state, status.warnings), (State::Watching, Vec::new()));
    check(repo);
    repo.fsck();
}

#[test]
fn a_checkpoint() {
    let checkpoint = |repo: &Fixture| {
        repo.write("a", "next").write("new/file", "1");
        repo.recorder.checkpoint(Checkpoint { title: "Next".into(), ..Checkpoint::default() }).map(drop)
    };
    let mut steps = cut_short_everywhere(checkpoint, assert_now_is_the_folder);
    steps.dedup();
    assert_eq!(steps, ["write objects", "flush objects", "move refs", "acknowledge"]);
}

#[test]
fn the_snapshots_around_a_restore() {
    let restore = |repo: &Fixture| {
        let guard = repo.recorder.begin_write(true)?;
        repo.write("a", "1");
        guard.finish(Default::default()).map(drop)
    };
    assert!(cut_short_everywhere(restore, assert_now_is_the_folder).contains(&"pin"));
}

#[test]
fn a_compaction() {
    let steps = cut_short_everywhere(|repo| repo.recorder.compact(), assert_now_is_the_folder);
    assert_eq!(steps, ["write a pack", "delete what was packed"]);
}

#[test]
fn a_thinning() {
    let is_small = |repo: &Fixture| assert!(repo.store().disk_bytes() <= 100_000);
    assert!(
        cut_short_everywhere(|repo| repo.recorder.thin(100_000).map(drop), is_small)
            .contains(&"put the map of ids in force")
    );
}

#[test]
fn a_purge() {
    let is_gone = |repo: &Fixture| {
        let blob = belay_history::BlobId::of(b"x").to_string();
        assert!(!repo.history(&["cat-file", "--batch-all-objects", "--batch-check"]).contains(&blob));
    };
    assert!(
        cut_short_everywhere(|repo| repo.recorder.purge(&path("secret")).map(drop), is_gone).contains(&"move refs")
    );
}
