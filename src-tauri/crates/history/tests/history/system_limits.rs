//! Running out of descriptors, and mounts. Both concern a whole process, so each test runs in one of its own.

use std::fs::File;
use std::process::Command;

use belay_history::{Checkpoint, Recorder, State, WatchMode, Watcher};
use belay_testkit::{Project, wait_for};

use crate::fixture::{Fixture, assert_now_is_the_folder, eager, on_request, setup};

const IS_APART: &str = "BELAY_TEST_APART";

/// True in the process that is to do the test. Otherwise it starts that process through `wrapper`, and awaits its success.
fn is_apart(wrapper: &[&str]) -> bool {
    if std::env::var_os(IS_APART).is_some() {
        return true;
    }
    let (program, test) = (std::env::current_exe().unwrap(), std::thread::current());
    let mut command = Command::new(wrapper[0]);
    command.args(&wrapper[1..]).arg(program).args(["--exact", test.name().unwrap()]).env(IS_APART, "1");
    let output = command.output().unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(said.contains("1 passed"), "{said}");
    false
}

const WITH_FEW_DESCRIPTORS: [&str; 4] = ["sh", "-c", "ulimit -n 128 && exec \"$@\"", "sh"];

fn take_all_descriptors_but(spare: usize) -> Vec<File> {
    let mut taken: Vec<_> = std::iter::from_fn(|| File::open("/dev/null").ok()).collect();
    taken.truncate(taken.len() - spare);
    taken
}

#[test]
fn with_any_number_of_descriptors_left_a_checkpoint_is_whole_or_is_refused() {
    if !is_apart(&WITH_FEW_DESCRIPTORS) {
        return;
    }
    let repo = Fixture::of(Project::with([(".gitignore", "*.o"), ("dir/a", "")]).committed(), on_request());
    let (mut made, mut refused) = (0, 0);
    for spare in [0, 1, 2, 3, 4, 6, 40] {
        let (file, text) = (format!("dir/{spare}.o"), spare.to_string());
        repo.write(&file, &text).write("dir/a", &text).git(&["add", "-f", &file]);
        let taken = take_all_descriptors_but(spare);
        let outcome = repo.recorder.checkpoint(Checkpoint::default());
        drop(taken);
        *if outcome.is_ok() { &mut made } else { &mut refused } += 1;
        let id = outcome.unwrap_or_else(|_| repo.checkpoint("Again")).id;
        assert_eq!([repo.text_at(id, &file), repo.text_at(id, "dir/a")], [Some(text.clone()), Some(text)], "{spare}");
        assert_eq!(repo.stored().branch.as_deref(), Some("main"));
    }
    assert!(made > 0 && refused > 0);
    assert_eq!(repo.recorder.status().warnings, [""; 0], "a shortage is not damage");
    repo.fsck();
}

#[test]
fn a_first_snapshot_waits_until_git_can_start() {
    if !is_apart(&WITH_FEW_DESCRIPTORS) {
        return;
    }
    let project = Project::with([(".gitignore", "*.o"), ("tracked.o", "1")]).committed();
    project.git(&["add", "-f", "tracked.o"]);
    let watcher = Watcher::new(&project.beside("markers"));
    let taken = take_all_descriptors_but(5);
    let recorder = Recorder::start(setup(&project, &eager(), &watcher)).unwrap();
    let failure = recorder.wait_until_read().unwrap_err().to_string();
    assert!(failure.contains("Too many open files"), "{failure}");
    drop(taken);
    wait_for("the next attempt", || recorder.state() == State::Watching);
    let first = recorder.store().back_from(recorder.sync().unwrap().now).last().unwrap().unwrap();
    assert_eq!(recorder.store().files(first.id, None).unwrap().len(), 2);
}

#[test]
fn a_file_system_that_is_mounted_inside_the_project_is_recorded() {
    let with_mounts_of_its_own = ["unshare", "--map-root-user", "--mount"];
    if !Command::new("unshare").args(&with_mounts_of_its_own[1..]).arg("true").status().is_ok_and(|it| it.success()) {
        return eprintln!("not tried: this system lets no test mount anything");
    }
    if !is_apart(&with_mounts_of_its_own) {
        return;
    }
    for mode in [WatchMode::Folders, WatchMode::Tree] {
        let repo = Fixture::in_mode(mode, Project::with([("my data/hidden", "1"), ("settings", "1")]), on_request());
        let run = |program, args: &[&str]| {
            assert!(Command::new(program).args(args).current_dir(repo.root()).status().unwrap().success());
        };
        for text in ["2", "3"] {
            run("mount", &["-t", "tmpfs", "none", "my data"]);
            assert_now_is_the_folder(&repo);
            repo.write("my data/in/a", text);
            assert_now_is_the_folder(&repo);
            run("umount", &["--lazy", "my data"]);
        }
        assert_now_is_the_folder(&repo);

        repo.write("../elsewhere", "4");
        run("mount", &["--bind", "../elsewhere", "settings"]);
        assert_now_is_the_folder(&repo);
        repo.write("../elsewhere", "5");
        assert_now_is_the_folder(&repo);
        run("umount", &["--lazy", "settings"]);
    }
}
