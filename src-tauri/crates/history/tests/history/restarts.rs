//! What a start takes over from the run before, and what it must find out again.

use std::fs;

use belay_testkit::Project;

use crate::fixture::{Fixture, on_request};

/// Git tracks `dist/old` although it is ignored, and logs each command beside the project.
fn with_a_tracked_ignored_file() -> Fixture {
    let project = Project::with([(".gitignore", "dist\n"), ("dist/old", "1"), ("dist/new", "1")]).committed();
    project.git(&["add", "-f", "dist/old"]);
    project.git(&["config", "--global", "trace2.normalTarget", project.beside("commands").to_str().unwrap()]);
    Fixture::of(project, on_request())
}

/// Answers whether the start had git list its paths.
fn restart_lists(repo: &mut Fixture, meanwhile: impl FnOnce(&Fixture)) -> bool {
    repo.restart_after(|repo| {
        meanwhile(repo);
        fs::write(repo.beside("commands"), "").unwrap();
    });
    fs::read_to_string(repo.beside("commands")).unwrap().contains("ls-files")
}

#[test]
fn git_is_not_asked_again_what_it_tracks_and_later_changes_to_that_are_followed() {
    let mut repo = with_a_tracked_ignored_file();
    assert!(!restart_lists(&mut repo, |repo| _ = repo.write("dist/old", "2")));
    assert_eq!(repo.text_at(repo.save().id, "dist/old").unwrap(), "2");
    repo.git(&["add", "-f", "dist/new"]);
    repo.git(&["rm", "-qf", "--cached", "dist/old"]);
    assert_eq!(repo.paths(), [".gitignore", "dist/new"]);
}

#[test]
fn what_git_began_or_ceased_to_track_meanwhile_is_noticed() {
    let mut repo = with_a_tracked_ignored_file();
    // The index keeps its size.
    assert!(restart_lists(&mut repo, |repo| {
        repo.git(&["rm", "-q", "--cached", "dist/old"]);
        repo.git(&["add", "-f", "dist/new"]);
    }));
    assert_eq!(repo.paths(), [".gitignore", "dist/new"]);
    assert!(restart_lists(&mut repo, |repo| fs::remove_file(repo.path(".git/index")).unwrap()));
    assert_eq!(repo.paths(), [".gitignore"]);
}

#[test]
fn a_damaged_list_of_tracked_paths_is_dropped() {
    let mut repo = with_a_tracked_ignored_file();
    assert!(restart_lists(&mut repo, |repo| {
        let cache = repo.git_dir().join("belay/tracked-cache");
        let mut bytes = fs::read(&cache).unwrap();
        let at = bytes.windows(3).position(|name| name == b"old").unwrap();
        bytes[at..at + 3].copy_from_slice(b"new");
        fs::write(cache, bytes).unwrap();
    }));
    assert_eq!(repo.paths(), [".gitignore", "dist/old"]);
}

#[test]
fn an_index_that_could_not_be_read_is_not_taken_for_read_at_the_next_start() {
    let mut repo = with_a_tracked_ignored_file();
    repo.restart_after(|repo| _ = repo.write(".git/index", "damaged"));
    assert!(restart_lists(&mut repo, |_| {}));
    assert!(repo.has_warning("no checkpoint is made"));
    assert_eq!(repo.paths(), [".gitignore", "dist/old"]);
}
