//! Large files that change a little at a time.

use belay_testkit::noise;

use crate::fixture::Fixture;

/// Appends to a log, and lets idle packing have its turn after each save that `is_idle_after`. Gives the most packs
/// that there were.
fn append(repo: &Fixture, log: &mut Vec<u8>, saves: usize, is_idle_after: impl Fn(usize) -> bool) -> usize {
    let packs = || std::fs::read_dir(repo.git_dir().join("objects/pack")).unwrap().count() / 2;
    let save = |round| {
        log.extend(format!("step {round}\n").bytes());
        repo.write("train.txt", &log);
        repo.save();
        let most = packs();
        if (is_idle_after(round) || repo.store().has_many_packs()) && repo.store().needs_packing() {
            repo.recorder.pack().unwrap();
        }
        most
    };
    (0..saves).map(save).max().unwrap()
}

#[test]
fn versions_too_large_to_be_loose_become_deltas_when_idle_and_never_pile_up() {
    let mut log = noise(1, 1_200_000);
    let repo = Fixture::with([("train.txt", &log)]);
    append(&repo, &mut log, 3, |_| true);
    assert!(repo.store().disk_bytes() < 1_300_000 && !repo.store().needs_packing());
    assert_eq!(append(&repo, &mut log, 15, |round| round == 14), 12);
    assert!(repo.store().disk_bytes() < 1_300_000);
    assert_eq!(repo.store().ids_since(None).unwrap().ids.len(), 19);
    repo.fsck();
}

#[test]
fn versions_that_compress_to_small_packs_become_deltas_when_idle() {
    let mut log = [noise(1, 400_000), vec![b'-'; 800_000]].concat();
    let repo = Fixture::with([("train.txt", &log)]);
    append(&repo, &mut log, 3, |round| round == 2);
    assert!(repo.store().disk_bytes() < 500_000);
}

#[test]
fn a_few_large_loose_versions_are_worth_packing() {
    let mut log = noise(1, 900_000);
    let repo = Fixture::with([("train.txt", &log)]);
    append(&repo, &mut log, 5, |round| round == 4);
    assert!(repo.store().disk_bytes() < 1_000_000);
}
