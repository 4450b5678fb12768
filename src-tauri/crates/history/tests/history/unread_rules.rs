//! Projects whose git will not say what it tracks and ignores.

use belay_history::{Checkpoint, Error};
use belay_testkit::Project;

use crate::fixture::{Fixture, on_request};

const RECORDED: [&str; 3] = [".gitignore", "a", "dist/tracked"];

fn with_every_kind_of_rule() -> Project {
    let project = Project::with(["a", "dist/tracked", "dist/other", "mine", "x.global"].map(|path| (path, "1")));
    project.write(".gitignore", "dist\n").git(&["init", "-q"]);
    project.write(".git/info/exclude", "mine\n").write("../home/ignored", "*.global\n");
    project.git(&["config", "core.excludesFile", "~/ignored"]);
    project.git(&["add", "-f", "dist/tracked"]);
    project
}

#[test]
fn a_project_that_git_refuses_is_still_recorded_under_all_its_rules() {
    let project = with_every_kind_of_rule();
    // Git refuses a format from the future as it does another user's repository.
    project.git(&["config", "core.repositoryFormatVersion", "99"]);
    let repo = Fixture::of(project, on_request());
    assert_eq!(repo.paths(), RECORDED);
    assert!(repo.has_warning("since it refuses"));
    repo.checkpoint("All is there");

    repo.write(".git/info/exclude", "");
    assert!(repo.paths().contains(&"mine".to_owned()));
    repo.write(".git/config", repo.read(".git/config").replace("99", "0")).git(&["status"]);
    repo.save();
    assert_eq!((repo.recorder.status().warnings, repo.recorder.status().branch), (vec![], Some("main".into())));
}

#[test]
fn one_package_of_a_refused_repository_keeps_the_rules_above_it() {
    let project = Project::with([(".gitignore", "*.map"), ("app/a.map", "1"), ("app/kept.map", "2")]).committed();
    project.git(&["add", "-f", "app/kept.map"]);
    project.git(&["config", "core.repositoryFormatVersion", "99"]);
    assert_eq!(Fixture::custom(project, on_request(), "app", usize::MAX).paths(), ["kept.map"]);
}

#[test]
fn while_the_index_cannot_be_read_saves_are_stored_no_file_is_dropped_and_no_checkpoint_is_made() {
    let mut repo = Fixture::of(with_every_kind_of_rule(), on_request());
    let index = std::fs::read(repo.path(".git/index")).unwrap();
    repo.restart_after(|repo| _ = repo.write(".git/index", "damaged").write("dist/tracked", "2"));
    repo.write("a", "3");
    let refused = repo.recorder.checkpoint(Checkpoint::default());
    assert!(matches!(&refused, Err(Error::RulesUnread(why)) if why.contains("index")), "{refused:?}");
    assert_eq!(["dist/tracked", "a"].map(|file| repo.text_at(repo.stored().id, file).unwrap()), ["2", "3"]);
    assert_eq!(repo.paths(), RECORDED);
    assert!(repo.has_warning("no checkpoint is made"));

    repo.write(".git/index", index);
    repo.checkpoint("Mended");
    assert_eq!((repo.paths(), repo.recorder.status().warnings), (RECORDED.map(String::from).into(), vec![]));
}
