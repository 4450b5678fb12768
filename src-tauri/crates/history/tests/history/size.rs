//! Packing, thinning and purging.

use std::sync::mpsc;

use belay_history::{Error, Reason, SnapshotId};
use belay_testkit::{Project, noise};

use crate::fixture::{Fixture, on_request, path};

fn text(seed: u64, bytes: usize) -> String {
    noise(seed, bytes / 2).iter().map(|byte| format!("{byte:02x}")).collect()
}

fn save(repo: &Fixture, file: &str, content: impl AsRef<[u8]>) -> SnapshotId {
    repo.write(file, content);
    repo.save().id
}

/// Every object on the disk, whether or not a ref reaches it.
fn all_objects(repo: &Fixture) -> String {
    let git = repo
        .git_command()
        .arg("--git-dir")
        .arg(repo.git_dir())
        .args(["cat-file", "--batch-all-objects", "--batch"])
        .output();
    String::from_utf8_lossy(&git.unwrap().stdout).into_owned()
}

#[test]
fn packing_keeps_every_id_and_stores_small_edits_as_deltas() {
    let mut source: String = (0..400).map(|line| text(line, 60) + "\n").collect();
    let repo = Fixture::with([("src/deep/a.rs", &source)]);
    let before = repo.store().disk_bytes();
    for round in 0..100 {
        source += &format!("line {round}\n");
        save(&repo, "src/deep/a.rs", &source);
        if round == 59 {
            assert!(repo.store().needs_packing());
            repo.recorder.pack().unwrap();
            assert!(!repo.store().needs_packing());
        }
    }
    let ids = repo.store().ids_since(None).unwrap();
    repo.recorder.compact().unwrap();
    assert_eq!(repo.store().ids_since(None).unwrap(), ids);
    let each = (repo.store().disk_bytes() - before) / 100;
    assert!(each < 800, "{each} bytes a save");
    repo.fsck();
}

#[test]
fn saves_go_on_during_a_purge_even_of_content_that_nothing_reached() {
    let repo = Fixture::with([("secret", "shared content"), ("a", "1")]);
    let ((reached, reaching), (go, going)) = (mpsc::channel(), mpsc::channel::<()>());
    let (going, calls) = (std::sync::Mutex::new(going), std::sync::atomic::AtomicUsize::new(0));
    repo.store().on_step(move |step| {
        if step == "write a pack" && calls.fetch_add(1, std::sync::atomic::Ordering::SeqCst) == 0 {
            reached.send(()).unwrap();
            going.lock().unwrap().recv().unwrap();
        }
        Ok(())
    });
    std::thread::scope(|scope| {
        let purge = scope.spawn(|| repo.recorder.purge(&path("secret")).unwrap());
        reaching.recv().unwrap();
        save(&repo, "copy", "shared content");
        go.send(()).unwrap();
        assert_eq!(purge.join().unwrap(), 1);
    });
    assert_eq!(repo.text_at(repo.save().id, "copy").unwrap(), "shared content");
    repo.fsck();
}

#[test]
fn old_versions_of_a_churning_binary_go_first_and_text_stays() {
    let repo = Fixture::with([("a.txt", "start")]);
    let (mut saves, mut checkpoint) = (Vec::new(), None);
    for round in 0..12 {
        if round % 2 == 0 {
            repo.write("a.txt", round.to_string());
        }
        saves.push(save(&repo, "data.bin", noise(round, 100_000)));
        if round == 2 {
            checkpoint = Some(repo.checkpoint("Keep").id);
        }
    }
    repo.recorder.sync().unwrap();
    let (store, thinned) = (repo.store(), repo.recorder.thin(600_000).unwrap());
    assert!(store.disk_bytes() <= 600_000 && thinned.largest.is_empty(), "{thinned:?}");
    for round in (0..12).step_by(2) {
        assert_eq!(repo.text_at(saves[round], "a.txt").unwrap(), round.to_string());
    }
    assert_eq!(repo.files_at(checkpoint.unwrap())[&path("data.bin")].1, noise(2, 100_000));
    assert_eq!(repo.files_at(saves[10])[&path("data.bin")].1, noise(10, 100_000));
    assert!(
        matches!(store.resolve(&saves[1].short()), Err(Error::Thinned { nearest, .. }) if store.snapshot(nearest).is_ok())
    );
    let plan = repo.recorder.plan_restore(saves[0], &[]).unwrap();
    assert_eq!(
        (plan.changes.len(), &plan.left_alone[0].0),
        (1, &path("data.bin")),
        "a thinned file is not a deleted one"
    );
    repo.fsck();
}

#[test]
fn single_saves_go_only_once_old_and_never_a_pinned_one() {
    let repo = Fixture::with([("a", "0")]);
    let old: Vec<_> = (0..6).map(|round| save(&repo, "a", text(round, 40_000))).collect();
    let pinned = repo.recorder.begin_write(true).unwrap().before();
    save(&repo, "a", "end of the old work");
    let group = repo.recorder.sync().unwrap().head;
    let refused = repo.recorder.thin(1000).unwrap();
    assert_eq!((refused.snapshots_dropped, &refused.largest[0].0), (0, &path("a")));
    repo.pass_days(15);
    let young = save(&repo, "a", text(9, 40_000));
    save(&repo, "a", "end");
    repo.recorder.sync().unwrap();
    let main_line = repo.history(&["log", "--first-parent", "--format=%T %s"]);
    assert_eq!(
        repo.recorder.thin(repo.store().disk_bytes() - 15_000).unwrap().snapshots_dropped,
        2,
        "no more than needed"
    );
    assert!(repo.store().snapshot(old[0]).is_err() && repo.store().snapshot(old[4]).is_ok());
    repo.recorder.thin(1000).unwrap();
    assert!(matches!(repo.store().snapshot(old[4]), Err(Error::Thinned { .. })));
    let texts = [pinned, group, young].map(|id| repo.text_at(repo.store().resolve(&id.short()).unwrap(), "a").unwrap());
    assert_eq!(texts, [text(5, 40_000), "end of the old work".to_owned(), text(9, 40_000)]);
    assert_eq!(repo.history(&["log", "--first-parent", "--format=%T %s"]), main_line);
    repo.fsck();
}

#[test]
fn the_states_before_a_mass_deletion_and_a_hard_reset_are_pinned() {
    let repo = Fixture::of(Project::with((0..30).map(|n| (format!("src/{n}"), "0"))).committed(), on_request());
    let spare = save(&repo, "src/0", "1");
    let before_reset = save(&repo, "src/0", "2");
    repo.git(&["reset", "-q", "--hard"]);
    repo.save();
    let before_deletion = save(&repo, "src/0", "3");
    repo.remove("src");
    repo.recorder.sync().unwrap();
    repo.pass_days(30);
    repo.recorder.thin(0).unwrap();
    assert_eq!([before_reset, before_deletion].map(|id| repo.text_at(id, "src/0").unwrap()), ["2", "3"]);
    assert!(repo.store().snapshot(spare).is_err());
}

#[test]
fn a_purged_path_is_gone_from_the_disk_and_stays_out() {
    let mut repo = Fixture::with([("a", "1"), ("conf/tokens.txt", "hunter2 one")]);
    let ids = [
        repo.save().id,
        save(&repo, "conf/tokens.txt", "hunter2 two"),
        save(&repo, "a", "2"),
        repo.checkpoint("Work").id,
    ];
    assert!(all_objects(&repo).contains("hunter2"));
    assert_eq!(repo.recorder.purge(&path("conf/tokens.txt")).unwrap(), 4);
    repo.restart_after(|repo| {
        repo.write("conf/tokens.txt", "hunter2 three");
    });
    let objects = all_objects(&repo);
    assert!(!objects.contains("hunter2") && !objects.contains("tokens.txt"));
    assert_eq!(ids.map(|id| repo.text_at(id, "a").unwrap()), ["1", "1", "2", "2"]);
    assert_eq!(repo.store().resolve(&format!("{}^", ids[3].short())).unwrap(), repo.store().follow(ids[0]).unwrap());
    assert_eq!(repo.left_out(), [("conf/tokens.txt".to_owned(), Reason::Purged)]);
    repo.fsck();
    repo.configure(|settings| settings.include = vec!["*.txt".into()]);
    assert_eq!(repo.paths(), ["a"]);
    repo.configure(|settings| settings.include = vec!["/conf/tokens.txt".into()]);
    assert_eq!(repo.paths(), ["a", "conf/tokens.txt"]);
    assert_eq!(repo.recorder.purge(&path("typo")).unwrap(), 0);
}
