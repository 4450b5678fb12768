//! Snapshots that are due while the project's git is still at work.

use std::process::{Child, Stdio};
use std::time::{Duration, SystemTime};

use belay_history::Kind;
use belay_testkit::{Project, wait_for};

use crate::fixture::{Fixture, eager, on_request};
use crate::git_writes::{account_since, edit, git, two_branches};

/// Says that it was reached, and waits for the test's word. It gives up if the test's folder goes.
const BLOCK: &str = "touch ../reached; while [ -e ../reached ] && [ ! -e ../go ]; do sleep 0.01; done";

/// A switch to `feature` removes `b`, writes `a`, and blocks while it replaces `c`.
fn with_a_blocking_filter() -> Project {
    let project = two_branches(Project::with([(".gitattributes", "c filter=slow\n")]));
    git(&project, "switch feature");
    git(edit(&project, "c", 2, "feature").remove("b").commit("More"), "switch main");
    project.git(&["config", "filter.slow.smudge", &format!("{BLOCK}; cat")]);
    project
}

fn start_until_blocked(repo: &Fixture, args: &[&str]) -> Child {
    let child =
        repo.git_command().env("GIT_EDITOR", format!("{BLOCK}; echo Work >")).args(args).stdout(Stdio::null()).spawn();
    wait_for("git to block", || repo.beside("reached").exists());
    child.unwrap()
}

fn finish(repo: &Fixture, mut git: Child) {
    std::fs::write(repo.beside("go"), "").unwrap();
    assert!(git.wait().unwrap().success());
}

/// Makes the lock older than any snapshot waits for.
fn age_the_lock(repo: &Fixture) {
    let lock = std::fs::File::open(repo.path(".git/index.lock")).unwrap();
    lock.set_modified(SystemTime::now() - Duration::from_secs(60)).unwrap();
}

#[test]
fn a_slow_checkout_is_wholly_gits_whenever_saves_fall_due() {
    let repo = Fixture::of(with_a_blocking_filter(), eager());
    let start = repo.save().id;
    let switch = start_until_blocked(&repo, &["switch", "-q", "feature"]);
    std::thread::scope(|scope| {
        scope.spawn(|| repo.save());
        finish(&repo, switch);
    });
    let account = account_since(&repo, start);
    assert!(account.iter().all(|it| it.starts_with("branch-switch") && !it.contains('!')), "{account:?}");
    assert_eq!(repo.stored().subject, "Switch to feature");
}

#[test]
fn a_checkout_that_outlasts_the_wait_is_still_gits_and_an_edit_meanwhile_is_not() {
    let repo = Fixture::of(with_a_blocking_filter(), on_request());
    let start = repo.save().id;
    let switch = start_until_blocked(&repo, &["switch", "-q", "feature"]);
    age_the_lock(&repo);
    repo.write("notes", "mine").write(".gitattributes", "c filter=slow\n# mine\n");
    repo.save();
    finish(&repo, switch);
    assert_eq!(account_since(&repo, start), ["branch-switch a b c", "save .gitattributes notes", "branch-switch c d"]);
}

#[test]
fn a_snapshot_waits_for_head_to_follow_the_files() {
    let repo = Fixture::of(two_branches(Project::empty()), on_request());
    let start = repo.save().id;
    // What a checkout has done just before it moves HEAD.
    git(&repo, "read-tree -m -u main feature");
    repo.write(".git/HEAD.lock", "ref: refs/heads/feature\n");
    std::thread::scope(|scope| {
        scope.spawn(|| repo.save());
        wait_for("the snapshot to begin", || !repo.recorder.is_free_within(Duration::ZERO));
        repo.rename(".git/HEAD.lock", ".git/HEAD");
    });
    assert_eq!(account_since(&repo, start), ["branch-switch a d"]);
}

#[test]
fn edits_are_recorded_as_edits_while_a_commit_sits_in_an_editor() {
    let repo = Fixture::of(two_branches(Project::empty()), on_request());
    let start = repo.save().id;
    edit(&repo, "a", 9, "mine");
    let commit = start_until_blocked(&repo, &["commit", "-qa"]);
    repo.remove("b");
    assert_eq!(account_since(&repo, start), ["save a b"]);
    finish(&repo, commit);
}

#[cfg(target_os = "linux")]
#[test]
fn a_lock_that_a_crash_left_behind_holds_nothing_back_and_explains_nothing() {
    let repo = Fixture::of(two_branches(Project::empty()), eager());
    repo.write(".git/index.lock", "");
    age_the_lock(&repo);
    let start = repo.save().id;
    repo.remove("b");
    wait_for("the deletion to be stored", || repo.text_at(repo.stored().id, "b").is_none());
    assert_eq!(account_since(&repo, start), ["save b"]);
}

#[test]
fn a_large_checkout_is_wholly_gits_though_snapshots_are_asked_for_throughout() {
    let project = two_branches(Project::empty());
    git(&project, "switch feature");
    for n in 0..3000 {
        project.write(format!("many/{}/{n}", n % 60), n.to_string());
    }
    git(project.commit("Many"), "switch main");
    let repo = Fixture::of(project, eager());
    let start = repo.save().id;
    for branch in ["feature", "main"] {
        let mut switch = repo.git_command().args(["switch", "-q", branch]).spawn().unwrap();
        wait_for("the switch to end", || {
            repo.save();
            switch.try_wait().unwrap().is_some()
        });
    }
    let (store, now) = (repo.store(), repo.save().id);
    let kinds = store.back_from(now).map(Result::unwrap).take_while(|it| it.id != start).map(|it| it.kind);
    let mut kinds: Vec<_> = kinds.filter(|kind| *kind != Kind::Group).collect();
    kinds.dedup();
    assert_eq!(kinds, [Kind::BranchSwitch]);
}
