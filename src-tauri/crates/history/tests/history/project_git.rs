//! The project's own repository: it is read, named in snapshots, and never written.

use belay_history::Kind;
use belay_testkit::Project;

use crate::fixture::{Fixture, files_in, on_request};

fn with_two_branches() -> Fixture {
    let project = Project::with([("a", "main"), ("mine", "1")]).committed();
    project.git(&["switch", "-qc", "feature"]);
    project.write("a", "feature").commit("Work").git(&["switch", "-q", "main"]);
    Fixture::of(project, on_request())
}

#[test]
fn recording_writes_nothing_into_the_project_or_its_git() {
    let project = Project::with([("a", "1"), ("b", "2")]).committed();
    project.git(&["config", "core.fsmonitor", "touch ran-fsmonitor"]);
    project.write("b", "2").write(".git/index.lock", "someone else's");
    let before = files_in(&project.path(".git"));
    let mut repo = Fixture::of(project, on_request());
    repo.write("a", "3");
    repo.checkpoint("Work");
    repo.recorder.compact().unwrap();
    repo.restart_after(|_| {});
    assert_eq!(files_in(&repo.path(".git")), before);
    assert_eq!(files_in(repo.root()).len(), 2);
}

#[cfg(unix)]
#[test]
fn an_ordinary_save_starts_no_process() {
    use belay_history::{Note, Recorder, Watcher};

    let project = Project::with([("a", "0")]).committed();
    let (log, path) = (project.beside("log"), std::env::var("PATH").unwrap());
    let script = format!("#!/bin/sh\necho >>'{}'\nPATH='{path}' exec git \"$@\"\n", log.display());
    // A file that this process wrote could still be open in another test's child, and then would not run.
    project.write("../script", script).write("../bin/made", "").chmod("../script", 0o755);
    let mut copy = std::process::Command::new("cp");
    assert!(copy.args(["script", "bin/git"].map(|name| project.beside(name))).status().unwrap().success());
    let mut setup = crate::fixture::setup(&project, &on_request(), &Watcher::new(&project.beside("markers")));
    setup.git_env.push(("PATH".into(), project.beside("bin").into()));
    let recorder = Recorder::start(setup).unwrap();
    recorder.wait_until_read().unwrap();
    let (first, calls) = (recorder.snapshot(Note::default()).unwrap(), std::fs::read(&log).unwrap().len());
    project.write("a", "1").write("b", "2");
    assert_ne!(recorder.snapshot(Note::default()).unwrap(), first);
    assert_eq!(std::fs::read(&log).unwrap().len(), calls);
}

#[test]
fn a_branch_switch_is_named_and_kept_apart_from_edits() {
    let repo = with_two_branches();
    repo.write("mine", "2").git(&["switch", "-q", "feature"]);
    let edit = repo.save();
    let switch = repo.store().snapshot(edit.parents[0]).unwrap();
    assert_eq!((switch.kind, switch.subject.as_str(), switch.files), (Kind::BranchSwitch, "Switch to feature", 1));
    assert_eq!((edit.kind, edit.subject.as_str(), edit.branch.as_deref()), (Kind::Save, "Edit mine", Some("feature")));
    repo.write("a", "edited").git(&["switch", "-qc", "another"]);
    assert_eq!(repo.save().kind, Kind::Save);
}

#[test]
fn a_switch_while_stopped_is_named_too() {
    let mut repo = with_two_branches();
    repo.restart_after(|repo| drop(repo.git(&["switch", "-q", "feature"])));
    assert_eq!(repo.stored().kind, Kind::BranchSwitch);
}

#[test]
fn a_stash_a_pull_and_a_reset_are_named_but_a_commit_is_not() {
    let repo = with_two_branches();
    repo.write("mine", "2");
    repo.save();
    for (command, kind) in [
        (&["stash", "-q"][..], Kind::Stash),
        (&["stash", "pop", "-q"], Kind::Stash),
        (&["reset", "-q", "--hard"], Kind::Reset),
        (&["pull", "-q", ".", "feature"], Kind::Pull),
    ] {
        repo.git(command);
        assert_eq!(repo.save().kind, kind, "{command:?}");
    }
    repo.write("mine", "3").commit("More");
    assert_eq!(repo.save().kind, Kind::Save);
}

#[test]
fn a_switch_that_touches_thousands_of_files_is_one_snapshot() {
    let repo = with_two_branches();
    repo.git(&["switch", "-q", "feature"]);
    for n in 0..2000 {
        repo.write(format!("many/{}/{n}", n % 40), n.to_string());
    }
    repo.commit("Many");
    repo.save();
    for branch in ["main", "feature"] {
        repo.git(&["switch", "-q", branch]);
        let switch = repo.save();
        assert_eq!((switch.kind, switch.files), (Kind::BranchSwitch, 2001));
        assert_eq!(repo.history(&["rev-parse", "now^{tree}"]), repo.git(&["rev-parse", "HEAD^{tree}"]));
    }
    repo.fsck();
}

#[cfg(unix)]
#[test]
fn a_worktree_shares_packs_yet_outlives_the_history_it_shares_them_with() {
    use std::os::unix::fs::MetadataExt;

    use belay_history::{Recorder, Setup};
    use belay_testkit::noise;

    use crate::fixture::setup;

    let main = Fixture::of(Project::with([("big", noise(1, 500_000))]).committed(), on_request());
    let (root, git_dir) = (main.beside("tree"), main.beside("tree.git"));
    main.git(&["worktree", "add", "-q", "-b", "side", root.to_str().unwrap()]);
    let base = setup(&main, &main.settings, &main.watcher);
    let tree =
        Recorder::start(Setup { root, git_dir: git_dir.clone(), shares_objects_with: Some(main.git_dir()), ..base })
            .unwrap();
    tree.wait_until_read().unwrap();
    let files = std::fs::read_dir(git_dir.join("objects/pack")).unwrap().map(|file| file.unwrap().metadata().unwrap());
    assert_eq!(files.filter(|file| file.len() > 400_000).map(|file| file.nlink()).collect::<Vec<_>>(), [2]);
    assert_eq!(tree.status().branch.as_deref(), Some("side"));
    main.recorder.stop();
    std::fs::remove_dir_all(main.git_dir()).unwrap();
    main.git_in(&git_dir, &["fsck", "--full"]);
    assert_eq!(main.git_in(&git_dir, &["ls-tree", "--name-only", "now"]), "big");
}
