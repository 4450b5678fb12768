//! A plan never deletes or overwrites what history does not hold.

use belay_history::{Error, LeftAlone, Reason, RestorePlan, Settings, SnapshotId};
use belay_testkit::Project;

use crate::fixture::{Fixture, files_in, on_request, path};

fn plan(repo: &Fixture, at: SnapshotId, paths: &[&str]) -> RestorePlan {
    repo.recorder.plan_restore(at, &paths.iter().map(|it| path(it)).collect::<Vec<_>>()).unwrap()
}

fn steps(plan: &RestorePlan) -> Vec<String> {
    plan.changes.iter().map(|it| format!("{} {}", if it.new.is_some() { "write" } else { "delete" }, it.path)).collect()
}

#[test]
fn a_file_a_folder_or_everything() {
    let repo = Fixture::with([("a", "1"), ("dir/b", "2"), ("dir-c", "3")]);
    let then = repo.save().id;
    repo.write("a", "4").remove("dir/b").write("dir/new", "5").write("dir-c", "6");
    assert_eq!(steps(&plan(&repo, then, &["a"])), ["write a"]);
    assert_eq!(steps(&plan(&repo, then, &["dir"])), ["write dir/b", "delete dir/new"]);
    assert_eq!(steps(&plan(&repo, then, &[])), ["write a", "write dir-c", "write dir/b", "delete dir/new"]);
    assert!(matches!(repo.recorder.plan_restore(then, &[path("typo")]), Err(Error::NoSuchPath { .. })));
}

#[test]
fn a_file_that_was_ignored_then_is_not_deleted() {
    let repo = Fixture::with([(".gitignore", "notes/\n"), ("notes/ideas", "precious")]);
    let then = repo.save().id;
    repo.write(".gitignore", "").write("new", "1");
    let plan = plan(&repo, then, &[]);
    assert_eq!(steps(&plan), ["write .gitignore", "delete new"]);
    assert_eq!(plan.left_alone, [(path("notes/ideas"), LeftAlone::NotRecordedThen)]);
}

#[test]
fn a_file_that_is_not_recorded_now_is_not_overwritten() {
    let project = Project::with([("config", "old"), ("same", "1"), ("grows", "small")]);
    let repo = Fixture::of(project, Settings { max_file_bytes: 20, ..on_request() });
    let then = repo.save().id;
    repo.write("grows", "still small");
    repo.save();
    repo.write(".gitignore", "config\nsame\n")
        .write("config", "unsaved")
        .write("grows", [b'x'; 21])
        .write(".env", "key");
    let plan = plan(&repo, then, &[]);
    assert_eq!(steps(&plan), ["delete .gitignore"]);
    let expected = [(".env", Reason::Secret), ("config", Reason::Ignored), ("grows", Reason::TooLarge)];
    assert_eq!(plan.left_alone, expected.map(|(file, reason)| (path(file), LeftAlone::NotHeld(Some(reason)))));
}

#[test]
fn a_folder_makes_way_for_a_file_only_if_history_holds_all_of_it() {
    let repo = Fixture::with([
        (".gitignore", "*.o\nblocker\n!blocker/\n"),
        ("x", "1"),
        ("y", "2"),
        ("blocker/z", "3"),
        ("w/in", "4"),
    ]);
    let then = repo.save().id;
    repo.remove("x")
        .write("x/held", "")
        .remove("y")
        .write("y/unsaved.o", "")
        .remove("blocker")
        .write("blocker", "unsaved");
    repo.remove("w").write("w", "5");
    let whole = plan(&repo, then, &[]);
    assert_eq!(steps(&whole), ["delete w", "write w/in", "write x", "delete x/held"]);
    let blocked = [("blocker/z", "blocker"), ("y", "y/unsaved.o")];
    assert_eq!(whole.left_alone, blocked.map(|(file, by)| (path(file), LeftAlone::Blocked(path(by)))));
    assert_eq!(steps(&plan(&repo, then, &["w/in"])), ["delete w", "write w/in"]);
}

#[test]
fn a_snapshot_from_another_branch_is_warned_of() {
    let repo = Fixture::of(Project::with([("a", "1")]).committed(), on_request());
    let then = repo.save().id;
    assert_eq!(plan(&repo, then, &[]).branch_warning, None);
    repo.git(&["switch", "-qc", "feature"]);
    assert!(plan(&repo, then, &[]).branch_warning.unwrap().contains("branch main"));
}

#[test]
fn a_damaged_object_is_found_before_anything_is_written() {
    let repo = Fixture::with([("a", "1")]);
    let saves = ["2", "3", "4"].map(|text| {
        repo.write("a", text);
        repo.save().id
    });
    repo.damage(&format!("{}:a", saves[0]), b"junk");
    assert!(matches!(repo.recorder.plan_restore(saves[0], &[]), Err(Error::Damaged(_))));
}

#[test]
fn an_export_goes_only_into_an_empty_folder() {
    let repo = Fixture::with([("a", "1"), ("dir/b", "2")]);
    let (id, copy) = (repo.save().id, repo.beside("new/copy"));
    assert_eq!(repo.store().export(id, &[path("dir"), path("dir/b")], &copy).unwrap(), 1);
    assert_eq!(files_in(&copy).into_keys().collect::<Vec<_>>(), [path("dir/b")]);
    assert!(matches!(repo.store().export(id, &[], &copy), Err(Error::NotEmpty(_))));
}
