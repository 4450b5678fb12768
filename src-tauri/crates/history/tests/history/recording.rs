//! Whatever happens to the files, `now` follows.

use std::time::Duration;

use belay_history::{Error, Kind, Note, Reason, Recorder, Settings, Setup, State, WatchMode};
use belay_testkit::{Project, noise, wait_for};

use crate::fixture::{Fixture, assert_now_is_the_folder, eager, on_request, path, session, setup};

#[test]
fn a_save_is_stored_without_being_asked_for() {
    let repo = Fixture::of(Project::with([("a.txt", "one")]), eager());
    repo.write("new/deep/b.txt", "two").write("a.txt", "three");
    repo.wait_for_text("a.txt", "three");
    repo.wait_for_text("new/deep/b.txt", "two");
    repo.fsck();
}

#[test]
fn a_read_sees_every_save_that_finished_before_it() {
    let repo = Fixture::with([("a", "000")]);
    for round in 1..100 {
        let (text, file) = (format!("{round:03}"), format!("folder{}/inner/b", round / 10));
        repo.write("a", &text).write(&file, &text);
        let now = repo.recorder.sync().unwrap().now;
        assert_eq!([repo.text_at(now, "a"), repo.text_at(now, &file)], [Some(text.clone()), Some(text)]);
    }
}

#[test]
fn an_empty_folder_has_a_first_snapshot() {
    let repo = Fixture::of(Project::empty(), on_request());
    assert_eq!((repo.save().kind, repo.paths().len()), (Kind::First, 0));
    repo.write("a", "1");
    assert_eq!(repo.paths(), ["a"]);
    repo.remove("a");
    assert_now_is_the_folder(&repo);
    repo.fsck();
}

#[test]
fn a_file_and_a_folder_replace_each_other() {
    let repo = Fixture::with([("notes", "a"), ("notes.txt", "b"), ("notes0", "c")]);
    repo.remove("notes").write("notes/today.md", "d");
    assert_now_is_the_folder(&repo);
    repo.remove("notes").write("notes", "e");
    assert_now_is_the_folder(&repo);
    repo.fsck();
}

#[test]
fn a_moved_folder_is_a_rename_and_is_still_watched() {
    let repo = Fixture::with([("old/in/a", "1"), ("old/b", "2")]);
    repo.rename("old", "new");
    assert_eq!(repo.save().subject, "Rename old/b to new/b and 1 more");
    repo.write("new/in/a", "3").write("old/in/a", "4");
    assert_now_is_the_folder(&repo);
    repo.rename("new", "swap").rename("old", "new").rename("swap", "old");
    assert_now_is_the_folder(&repo);
    repo.write("new/in/a", "5").write("old/in/a", "6");
    assert_now_is_the_folder(&repo);
}

#[test]
fn a_rename_that_only_changes_case_leaves_one_file() {
    let repo = Fixture::with([("readme.md", "text"), ("src/a", "1")]);
    repo.rename("readme.md", "README.md").rename("src", "Src");
    assert_eq!(repo.paths(), ["README.md", "Src/a"]);
}

#[test]
fn an_editor_that_saves_by_renaming_makes_one_edit() {
    let repo = Fixture::with([("a.rs", "old\n")]);
    repo.write(".a.rs.swp", "swap").write("a.rs.new", "new\n").rename("a.rs", "a.rs~").rename("a.rs.new", "a.rs");
    let save = repo.save();
    assert_eq!((save.subject.as_str(), save.added, save.removed), ("Edit a.rs", 1, 1));
}

#[cfg(target_os = "linux")]
#[test]
fn any_name_any_bytes_links_and_the_executable_bit_come_back() {
    use std::os::unix::ffi::OsStrExt;

    use crate::fixture::files_in;
    let repo = Fixture::with([(".gitattributes", "* text=auto eol=lf\n")]);
    let long = "x".repeat(255);
    for name in [&b"caf\xe9"[..], b"line\nbreak", b" -rf ", b"a\\b:c*", "日本語".as_bytes(), long.as_bytes()] {
        repo.write(std::ffi::OsStr::from_bytes(name), b"\xef\xbb\xbfa\r\n\0\xff");
    }
    repo.write("run", "#!/bin/sh").chmod("run", 0o755).symlink("loop", ".").symlink("broken", "/no/such/file");
    assert_now_is_the_folder(&repo);
    repo.chmod("run", 0o644);
    assert_now_is_the_folder(&repo);
    repo.store().export(repo.save().id, &[], &repo.beside("copy")).unwrap();
    assert_eq!(files_in(&repo.beside("copy")), files_in(repo.root()));
    repo.fsck();
}

#[cfg(unix)]
#[test]
fn a_folder_replaced_by_a_link_is_not_followed() {
    let repo = Fixture::with([("dir/a", "1")]);
    repo.write("../outside/a", "private").write("dir/a", "2").remove("dir").symlink("dir", "../outside");
    assert_eq!(repo.paths(), ["dir"]);
}

#[cfg(unix)]
#[test]
fn odd_paths_are_listed_and_do_not_stop_the_rest() {
    let project = Project::with([("a", "1"), ("grows", "small")]);
    project.git(&["init", "-q", "empty-repository"]);
    project.pipe("pipe");
    let repo = Fixture::of(project, Settings { max_file_bytes: 100, ..on_request() });
    repo.write("big", [b'x'; 101]).write("grows", [b'x'; 101]).write("a", [b'x'; 100]);
    let expected = [("big", Reason::TooLarge), ("grows", Reason::TooLarge), ("pipe", Reason::Special)];
    assert_eq!(repo.left_out(), expected.map(|(path, reason)| (path.to_owned(), reason)));
    assert_eq!(repo.text_at(repo.save().id, "grows").unwrap(), "small", "skipped is not deleted");
    assert_eq!(repo.text_at(repo.save().id, "a").unwrap(), "x".repeat(100));
    repo.remove("pipe").remove("big").write("grows", "small again");
    assert_eq!(repo.left_out(), []);
    assert_now_is_the_folder(&repo);
}

/// Permissions do not stop root, but a path that is too long for the system stops everyone.
#[cfg(target_os = "linux")]
#[test]
fn an_unreadable_folder_is_listed_and_the_rest_is_recorded() {
    let repo = Fixture::with([("a", "1")]);
    let chain = vec!["d".repeat(250); 10].join("/");
    repo.write(format!("inner/{chain}/file"), "deep").rename("inner", format!("{chain}/inner")).write("a", "2");
    assert!(matches!(repo.left_out()[..], [(_, Reason::Unreadable(_))]));
    assert_eq!(repo.text_at(repo.save().id, "a").unwrap(), "2");
}

#[test]
fn files_that_vanish_while_being_read_stop_nothing() {
    let repo = Fixture::of(Project::with([("keep", "1")]), eager());
    std::thread::scope(|scope| {
        let churn = scope.spawn(|| {
            for round in 0..300 {
                repo.write(format!("work/{}/file", round % 3), "x").write("flip", "file").remove("flip");
                repo.write("flip/inner", "x").remove("flip").remove("work");
            }
        });
        while !churn.is_finished() {
            repo.recorder.sync().unwrap();
        }
    });
    assert_eq!(repo.paths(), ["keep"]);
    repo.fsck();
}

#[test]
fn changes_made_while_stopped_or_paused_are_picked_up() {
    let mut repo = Fixture::with([("a", "1"), ("gone/b", "2")]);
    repo.write("a", "before the stop");
    repo.restart_after(|repo| {
        assert_eq!(repo.text_at(repo.stored().id, "a").unwrap(), "before the stop");
        repo.write("a", "3").remove("gone").write("new/c", "4");
    });
    assert_now_is_the_folder(&repo);
    repo.recorder.pause();
    repo.write("a", "5");
    assert!(matches!(repo.recorder.sync(), Err(Error::Paused)));
    assert_eq!(repo.text_at(repo.stored().id, "a").unwrap(), "3");
    repo.recorder.resume();
    assert_now_is_the_folder(&repo);
}

#[test]
fn a_restart_with_nothing_changed_reads_no_file() {
    let mut repo = Fixture::with((0..50).map(|n| (format!("dir{}/file{n}", n % 5), n.to_string())));
    let first = repo.save().id;
    // A file is trusted once it has been read at an age that rules out a second write in the same clock tick.
    wait_for("a start that reads nothing", || {
        repo.restart_after(|_| {});
        repo.recorder.status().files_read == 0
    });
    assert_eq!(repo.save().id, first);
    repo.restart_after(|repo| {
        repo.write("dir0/file0", "9");
    });
    assert_eq!(repo.stored().subject, "Edit dir0/file0");
}

#[test]
fn after_a_large_first_snapshot_what_is_left_out_keeps_its_reason_and_saves_go_on() {
    let files = (0..1000).map(|n| (format!("dir{}/file{n}", n % 5), "1"));
    let repo = Fixture::with(files.chain([(".env".to_owned(), "1"), ("node_modules/a".to_owned(), "1")]));
    repo.write("dir0/file0", "2").write("id_rsa", "1");
    assert_eq!(repo.save().subject, "Edit dir0/file0");
    let expected = [(".env", Reason::Secret), ("id_rsa", Reason::Secret), ("node_modules", Reason::Dependencies)];
    assert_eq!(repo.left_out(), expected.map(|(path, reason)| (path.to_owned(), reason)));
}

#[test]
fn after_a_restart_folders_at_every_depth_are_watched() {
    let paths = ["a", "one/a", "one/two/a", "one/two/three/a", "one/two/three/four/a"];
    for mode in [WatchMode::default(), WatchMode::Tree] {
        let mut repo = Fixture::in_mode(mode, Project::with(paths.map(|path| (path, "1"))), eager());
        repo.restart_after(|_| {});
        for path in paths {
            repo.write(path, "2");
            repo.wait_for_text(path, "2");
        }
    }
}

#[cfg(unix)]
#[test]
fn an_edit_that_keeps_the_size_and_the_modified_time_is_seen() {
    let mut repo = Fixture::with([("a", "1")]);
    let modified = repo.path("a").metadata().unwrap().modified().unwrap();
    repo.restart_after(|repo| {
        std::fs::File::open(repo.write("a", "2").path("a")).unwrap().set_modified(modified).unwrap();
    });
    assert_now_is_the_folder(&repo);
}

#[test]
fn a_vanished_root_is_offline_and_comes_back_by_itself() {
    let repo = Fixture::of(Project::with([("dir/a", "1")]), eager());
    let before = repo.save().id;
    std::fs::rename(repo.root(), repo.beside("away")).unwrap();
    assert!(matches!(repo.recorder.sync(), Err(Error::Offline(_))));
    assert_eq!((repo.recorder.status().state, repo.stored().id), (State::Offline, before));
    std::fs::rename(repo.beside("away"), repo.root()).unwrap();
    repo.wait_for_state(State::Watching);
    repo.write("dir/a", "2");
    repo.wait_for_text("dir/a", "2");
}

#[test]
fn past_the_watch_limit_it_polls_and_says_so() {
    let repo = Fixture::custom(Project::with([("a/b", "1")]), eager(), "", 2);
    assert_eq!(repo.recorder.status().state, State::Watching);
    repo.write("c/d", "2");
    repo.wait_for_state(State::Polling);
    assert!(repo.has_warning("limit on watched folders"));
    repo.write("c/d", "3");
    repo.wait_for_text("c/d", "3");
    repo.write("a/b", "4");
    assert_now_is_the_folder(&repo);
}

#[test]
fn dependency_folders_use_no_watches() {
    let files = (0..20).map(|n| format!("node_modules/p{n}/index.js")).chain(["src/a".to_owned()]);
    let repo = Fixture::custom(Project::with(files.map(|file| (file, "x"))), on_request(), "", 2);
    assert_eq!(repo.recorder.status().state, State::Watching);
}

#[test]
fn after_too_many_events_everything_is_scanned() {
    let repo = Fixture::with([(".gitignore", "*.o"), ("dir/a", "1")]);
    for n in 0..20_100 {
        std::fs::File::create(repo.path(format!("{n}.o"))).unwrap();
    }
    repo.remove("dir").write("dir/b", "2");
    assert_eq!(repo.paths(), [".gitignore", "dir/b"]);
    repo.write("dir/c", "3");
    assert_eq!(repo.paths(), [".gitignore", "dir/b", "dir/c"]);
}

#[test]
fn a_folder_within_a_watched_one_can_come_and_go() {
    let outer = Fixture::with([("inner/dir/a", "1")]);
    let (root, git_dir) = (outer.path("inner"), outer.beside("inner.git"));
    let inner = Recorder::start(Setup { root, git_dir, ..setup(&outer, &outer.settings, &outer.watcher) }).unwrap();
    inner.wait_until_read().unwrap();
    outer.write("inner/dir/a", "2");
    assert_eq!(inner.store().snapshot(inner.sync().unwrap().now).unwrap().subject, "Edit dir/a");
    outer.save();
    drop(inner);
    outer.write("inner/dir/a", "3");
    assert_now_is_the_folder(&outer);
}

#[test]
fn a_file_that_never_goes_quiet_holds_nothing_back() {
    let settings = Settings { max_wait: Duration::from_millis(50), ..on_request() };
    let repo = Fixture::of(Project::with([("a", "1")]), settings);
    repo.write("a", "2");
    wait_for("a snapshot", || {
        repo.write("busy", "x");
        repo.text_at(repo.stored().id, "a").unwrap() == "2"
    });
}

#[test]
fn churn_waits_for_a_real_save_or_a_read() {
    let repo = Fixture::of(Project::with([("a", "1")]), eager());
    repo.write("../staged", "1").rename("../staged", "app.log");
    repo.wait_for_text("app.log", "1");
    let (before, read) = (repo.stored().id, repo.recorder.status().files_read);
    repo.write("../staged", noise(1, 100)).rename("../staged", "data.bin").write("app.log", "2");
    wait_for("both files to be looked at", || repo.recorder.status().files_read >= read + 2);
    repo.write("../staged", "2").rename("../staged", "a");
    repo.wait_for_text("a", "2");
    assert_eq!((repo.stored().parents, repo.stored().subject), (vec![before], "Edit a and 2 more".to_owned()));
    repo.write("app.log", "3");
    assert_now_is_the_folder(&repo);
}

#[test]
fn a_guarded_write_is_one_snapshot_with_its_note() {
    let repo = Fixture::of(Project::with([("a", "1")]), eager());
    repo.write("mine", "typed just before");
    let guard = repo.recorder.begin_write(false).unwrap();
    let before = guard.before();
    repo.write("odd name", "2").write(".belay-1f-0-new.tmp", "staged").write("a", "3");
    let note =
        Note { subject: Some("Apply".into()), kind: Kind::Edit, credit: session("s"), certain: vec![path("odd name")] };
    let after = repo.store().snapshot(guard.finish(note.clone()).unwrap()).unwrap();
    assert_eq!(repo.text_at(before, "mine").unwrap(), "typed just before");
    assert_eq!(
        (after.parents, after.kind, after.credit, after.certain, after.files),
        (vec![before], Kind::Edit, note.credit, note.certain, 2)
    );
}

/// A start does not list a folder whose stamp is unchanged, once that stamp was old enough to be trusted.
#[cfg(unix)]
#[test]
fn a_start_finds_every_change_in_folders_that_were_long_at_rest() {
    let folders = ["edited", "added", "removed", "renamed", "swapped", "ignoring", "outer/inner"];
    let project = Project::with(folders.map(|folder| (format!("{folder}/a"), folder)));
    project.write("ignoring/.gitignore", "b").write("ignoring/b", "1");
    let age = || project.path("ignoring/b").metadata().unwrap().modified().unwrap().elapsed().unwrap_or_default();
    wait_for("the stamps to settle", || age() > Duration::from_millis(100));
    let mut repo = Fixture::of(project, on_request());
    repo.restart_after(|_| {});
    assert_eq!(repo.recorder.status().files_read, 0);
    repo.restart_after(|repo| {
        repo.write("edited/a", "2").write("added/b", "3").remove("removed/a").rename("renamed/a", "renamed/b");
        repo.remove("swapped/a").write("swapped/a/b", "4").write("ignoring/.gitignore", "").write("outer/inner/b", "5");
    });
    assert_now_is_the_folder(&repo);
    repo.write("outer/inner/a", "still watched");
    assert_now_is_the_folder(&repo);
}
