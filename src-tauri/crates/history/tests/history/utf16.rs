//! UTF-16 with a byte-order mark is text.

use belay_testkit::{Project, noise, utf16, wait_for};

use crate::fixture::{Fixture, eager};

#[test]
fn it_is_recorded_at_every_save_and_its_lines_are_counted() {
    let repo = Fixture::of(Project::with([("a", "1")]), eager());
    // After this, a binary file would wait for the next real save.
    repo.write("../staged", "1").rename("../staged", "app.log");
    repo.wait_for_text("app.log", "1");
    let read = repo.recorder.status().files_read;
    repo.write("../staged", utf16("\u{feff}größe\r\n")).rename("../staged", "app.rc");
    wait_for("the file to be looked at", || repo.recorder.status().files_read > read);
    repo.write("../staged", "2").rename("../staged", "a");
    repo.wait_for_text("a", "2");
    let before = repo.store().snapshot(repo.stored().parents[0]).unwrap();
    assert_eq!((before.subject.as_str(), before.added), ("Add app.rc", 1));
}

#[test]
fn its_young_versions_are_never_thinned() {
    let repo = Fixture::with([("a", "1")]);
    let version = |seed| {
        let text: String = noise(seed, 20_000).iter().map(|byte| format!("{byte:02x}")).collect();
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>()
    };
    for seed in 0..5 {
        repo.write("schema.sql", version(seed));
        repo.save();
    }
    repo.recorder.sync().unwrap();
    let thinned = repo.recorder.thin(0).unwrap();
    assert_eq!((thinned.snapshots_dropped, thinned.versions_dropped), (0, 0));
}
