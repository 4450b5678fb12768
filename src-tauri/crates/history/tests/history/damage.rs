//! Each kind of damage shows, and has a way back to recording.

use std::fs;
use std::path::PathBuf;

use belay_history::{Error, Recorder, SnapshotId, State, Store};
use belay_testkit::{Project, noise};

use crate::fixture::{Fixture, assert_now_is_the_folder, eager, files_in, overwrite, setup};

/// Four saves of `dir/a` after the first snapshot, holding "1" to "4".
fn with_saves() -> (Fixture, [SnapshotId; 4]) {
    let repo = Fixture::with([("dir/a", b"0".to_vec()), ("old/big", noise(1, 50_000))]);
    let saves = ["1", "2", "3", "4"].map(|text| {
        repo.write("dir/a", text);
        repo.recorder.sync().unwrap().now
    });
    (repo, saves)
}

#[track_caller]
fn assert_repaired(repo: &Fixture, account: &str) {
    repo.write("after", "repair");
    assert_now_is_the_folder(repo);
    assert!(repo.has_warning(account), "{:?}", repo.recorder.status());
    assert!(repo.git_dir().join("belay/damaged").is_dir() || account.contains("Every"));
    assert_eq!(repo.recorder.find_damage().unwrap(), [""; 0]);
    repo.fsck();
}

fn pack(repo: &Fixture) -> PathBuf {
    let files = fs::read_dir(repo.git_dir().join("objects/pack")).unwrap().map(|file| file.unwrap().path());
    files.max_by_key(|file| file.metadata().unwrap().len()).unwrap()
}

#[test]
fn an_empty_tip_falls_back_to_the_last_sound_snapshot() {
    let (mut repo, saves) = with_saves();
    repo.restart_after(|repo| repo.damage("now", b""));
    assert_eq!(repo.stored().parents, [saves[2]]);
    assert!(matches!(repo.store().snapshot(saves[3]), Err(Error::Thinned { nearest, .. }) if nearest == saves[2]));
    assert_repaired(&repo, "Snapshots lost: 1");
}

#[test]
fn a_lost_blob_is_taken_from_the_folder_and_no_id_changes() {
    let (mut repo, saves) = with_saves();
    repo.restart_after(|repo| repo.damage("now:dir/a", b"junk"));
    assert_eq!(repo.stored().id, saves[3]);
    assert_repaired(&repo, "Every snapshot was recovered");
}

#[test]
fn damage_met_while_recording_is_repaired_on_the_spot() {
    for object in ["now:dir", "now^{tree}", "now:dir/a"] {
        let (repo, saves) = with_saves();
        repo.damage(object, b"");
        repo.write("dir/a", "5");
        assert_repaired(&repo, "repaired");
        assert_eq!(repo.text_at(saves[2], "dir/a").unwrap(), "3");
    }
}

#[test]
fn damage_deep_in_history_costs_only_what_it_touched() {
    let (repo, saves) = with_saves();
    repo.damage(&format!("{}:dir/a", saves[0]), b"junk");
    repo.damage(&saves[1].to_string(), b"junk");
    assert_eq!(repo.recorder.find_damage().unwrap().len(), 2);
    assert!(repo.recorder.repair().unwrap().is_some());
    assert_repaired(&repo, "lost: 1; snapshots that lack some files: 1");
    assert_eq!((repo.text_at(saves[0], "dir/a"), repo.files_at(saves[0]).len()), (None, 1));
    assert_eq!(repo.text_at(repo.store().ids_since(None).unwrap().ids[0], "dir/a").unwrap(), "0");
    assert_eq!(repo.recorder.repair().unwrap(), None);
}

#[test]
fn lost_refs_are_found_again() {
    for content in [Some(""), Some("\0\0\0"), None] {
        let (mut repo, saves) = with_saves();
        let refs = repo.git_dir().join("packed-refs");
        repo.restart_after(|_| {
            content.map_or_else(|| fs::remove_file(&refs), |content| fs::write(&refs, content)).unwrap()
        });
        assert!(repo.store().ids_since(None).unwrap().ids.ends_with(&saves));
        assert_repaired(&repo, "Every snapshot was recovered");
    }
}

#[test]
fn a_damaged_pack_gives_up_all_that_it_still_holds() {
    let flip: fn(&mut Vec<u8>) = |bytes| *bytes.iter_mut().nth_back(1000).unwrap() ^= 1;
    for (extension, harm) in [("pack", flip), ("idx", flip), ("pack", |bytes| bytes.truncate(bytes.len() - 10))] {
        let (mut repo, saves) = with_saves();
        repo.recorder.compact().unwrap();
        repo.restart_after(|repo| {
            let file = pack(repo).with_extension(extension);
            let mut bytes = fs::read(&file).unwrap();
            harm(&mut bytes);
            overwrite(&file, &bytes);
        });
        repo.recorder.repair().unwrap();
        assert_repaired(&repo, "repaired");
        assert_eq!(repo.text_at(saves[3], "dir/a").unwrap(), "4");
    }
}

#[test]
fn stale_locks_and_leftovers_are_swept() {
    let (mut repo, saves) = with_saves();
    let leftovers =
        ["packed-refs.lock", "refs/heads/now.lock", "objects/pack/tmp_pack_x", "objects/pack/pack-1.idx", "tmp_a"];
    repo.restart_after(|repo| {
        leftovers.iter().for_each(|file| fs::write(repo.git_dir().join(file), "left").unwrap());
        fs::remove_file(pack(repo).with_extension("idx")).unwrap();
        fs::write(repo.git_dir().join("HEAD"), "").unwrap();
        fs::write(repo.git_dir().join("belay/stat-cache"), "junk").unwrap();
    });
    assert!(leftovers.iter().all(|file| !repo.git_dir().join(file).exists()));
    assert_eq!(repo.save().id, saves[3]);
    repo.fsck();
}

#[test]
fn too_little_disk_stops_recording_visibly_until_there_is_room() {
    let mut repo = Fixture::of(Project::with([("a", "1")]), eager());
    repo.configure(|settings| settings.min_free_bytes = u64::MAX);
    repo.write("a", "2");
    repo.wait_for_state(State::Failing);
    assert!(matches!(repo.recorder.sync(), Err(Error::Failing(problem)) if problem.contains("min_free_mb")));
    repo.configure(|settings| settings.min_free_bytes = 0);
    repo.wait_for_text("a", "2");
    repo.wait_for_state(State::Watching);
}

#[test]
fn a_panic_while_recording_shows_and_does_not_end_it() {
    let repo = Fixture::of(Project::with([("a", "1")]), eager());
    repo.store().on_step(|_| panic!("a bug"));
    repo.write("a", "2");
    repo.wait_for_state(State::Failing);
    repo.store().on_step(|_| Ok(()));
    repo.wait_for_text("a", "2");
}

#[cfg(unix)]
#[test]
fn a_deleted_history_starts_again_and_says_so() {
    let (repo, _) = with_saves();
    fs::remove_dir_all(repo.git_dir()).unwrap();
    assert_eq!(repo.paths(), ["dir/a", "old/big"]);
    assert!(repo.has_warning("deleted"));
    repo.fsck();
}

#[test]
fn a_newer_format_is_refused_untouched() {
    let (mut repo, _) = with_saves();
    let mut before = None;
    repo.restart_after(|repo| {
        fs::write(repo.git_dir().join("belay/format"), "2\n").unwrap();
        before = Some(files_in(&repo.write("dir/a", "5").beside("history.git")));
    });
    assert!(repo.recorder.status().problem.unwrap().contains("newer Belay"));
    assert!(matches!(Store::open(repo.git_dir()), Err(Error::NewerFormat { found: 2, .. })));
    assert!(repo.recorder.repair().is_err() && repo.recorder.compact().is_err());
    assert_eq!(Some(files_in(&repo.git_dir())), before);
}

#[test]
fn a_second_writer_is_kept_out_until_the_first_has_gone() {
    let (repo, saves) = with_saves();
    let second = Recorder::start(setup(&repo, &repo.settings, &repo.watcher)).unwrap();
    assert!(matches!(second.wait_until_read(), Err(Error::Failing(problem)) if problem.contains("another process")));
    repo.recorder.stop();
    assert_eq!(second.sync().unwrap().now, saves[3]);
}
