//! Checkouts that are not the plain kind: sparse, partial, with reftables, with LFS, and with CRLF.

use std::path::{Path, PathBuf};

use belay_git::{GitError, Source};
use belay_testkit::{Project, files_under};

use crate::commits::{commit, names, preview};
use crate::fixture::{PATIENCE, ask_project, git, read, text};

const POINTER_TO_ABC: &str = "version https://git-lfs.github.com/spec/v1\n\
    oid sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad\nsize 3\n";

fn notes(project: &Project, line: &str) -> Vec<String> {
    read(project, Source::Project { root: project.root() }, line).unwrap().notes
}

fn run_into_conflict(project: &Project, args: &[&str]) {
    assert!(!project.git_command().args(args).output().unwrap().status.success());
}

#[test]
fn ending_a_merge_in_a_sparse_checkout_keeps_the_files_outside_the_cone() {
    for (index, added) in [("--no-sparse-index", 1), ("--sparse-index", 1), ("--sparse-index", 60)] {
        let project = Project::with([("in/a", "1\n"), ("out/changed", "1\n"), ("out/gone", "")]).committed();
        project.git(&["checkout", "-qb", "topic"]);
        for number in 0..added {
            project.write(format!("out/new/{number}"), "new\n");
        }
        project.write("in/a", "topic\n").write("out/changed", "2\n").remove("out/gone").commit("Topic");
        project.git(&["checkout", "-q", "main"]);
        project.write("in/a", "main\n").commit("Main");
        project.git(&["sparse-checkout", "set", "--cone", index, "in"]);
        run_into_conflict(&project, &["merge", "topic"]);

        project.write("in/a", "both\n");
        assert_eq!(commit(&project, &preview(&project, &[]).unwrap()).unwrap().warnings, [""; 0]);
        assert_eq!(project.git(&["status", "--short"]), "", "{index}");
        project.write("in/a", "later\n");
        let next = preview(&project, &[]).unwrap();
        assert_eq!(names(&next), ["in/a"]);
        commit(&project, &next).unwrap();
        assert_eq!(project.git(&["rev-parse", "HEAD:out"]), project.git(&["rev-parse", "topic:out"]));
    }
}

#[cfg(unix)]
#[test]
fn a_marked_file_that_a_hook_puts_into_the_commit_keeps_its_marks() {
    use crate::{commits::preview_in, fixture::hidden, fixture::permit};

    let project = Project::with([("pkg/a", "1\n"), ("skipped", "1\n"), ("assumed", "1\n")]).committed();
    project.git(&["update-index", "--skip-worktree", "skipped"]);
    project.git(&["update-index", "--assume-unchanged", "assumed"]);
    let put = "git update-index --cacheinfo 100644,$(echo 2 | git hash-object -w --stdin),$name";
    crate::fixture::script(&project, ".git/hooks/pre-commit", &format!("for name in skipped assumed; do {put}; done"));
    let root = project.remove("skipped").write("pkg/a", "2\n").path("pkg");
    let shown = preview_in(&project, &root, &[]).unwrap();
    git(&project).commit(&permit(), &root, &shown, "Two", &hidden(), PATIENCE, &Default::default()).unwrap();
    assert_eq!(project.git(&["ls-files", "-v"]), "h assumed\nH pkg/a\nS skipped");
    assert_eq!(project.git(&["diff", "--cached", "--name-only"]), "");
}

#[test]
fn a_cherry_pick_or_a_revert_is_seen_however_refs_are_stored() {
    for (format, operation) in [("files", "revert"), ("reftable", "cherry-pick"), ("reftable", "revert")] {
        let project = Project::with([("a", "1\n"), ("b", "1\n")]);
        // Git before 2.45 does not know this variable, and makes the usual kind.
        assert!(project.git_command().env("GIT_DEFAULT_REF_FORMAT", format).arg("init").output().is_ok());
        project.commit("One").write("a", "2\n").commit("Two").write("a", "3\n").commit("Three");
        let before = preview(project.write("b", "2\n"), &["b"]).unwrap();
        run_into_conflict(&project, &[operation, "HEAD~"]);

        assert!(matches!(commit(&project, &before), Err(GitError::Stale)), "{format} {operation}");
        let refusal = preview(&project, &["b"]).unwrap_err().to_string();
        assert!(refusal.starts_with(&format!("a {operation} is in progress")), "{refusal}");
        assert_eq!(preview(project.write("a", "resolved\n"), &[]).unwrap().operation, Some(operation));
    }
}

#[test]
fn a_file_that_lfs_holds_is_not_read_as_changed() {
    let files = ["pkg/same.bin", "pkg/changed.bin"].map(|name| (name, POINTER_TO_ABC));
    let project = Project::with(files.into_iter().chain([("pkg/.gitattributes", "*.bin filter=lfs\n")])).committed();
    project.git(&["config", "filter.lfs.process", "git-lfs filter-process"]);
    project.write("pkg/same.bin", "abc").write("pkg/changed.bin", "abd");
    let before = files_under(project.root());
    assert_eq!(ask_project(&project, "status --short"), " M pkg/changed.bin\n");
    for line in ["diff --name-only", "diff HEAD --name-only", "ls-files -m"] {
        assert_eq!((ask_project(&project, line).as_str(), notes(&project, line).len()), ("pkg/changed.bin\n", 0));
    }
    let uncommitted = git(&project).uncommitted(&project.path("pkg"), PATIENCE).unwrap().unwrap();
    assert_eq!(Vec::from_iter(uncommitted), ["changed.bin".parse().unwrap()]);
    assert_eq!(files_under(project.root()), before);
}

#[test]
fn a_file_of_another_filter_is_said_to_be_in_doubt() {
    let project = Project::with([("a.enc", "stored"), (".gitattributes", "*.enc filter=crypt\n")]).committed();
    project.git(&["config", "filter.crypt.clean", "git-crypt clean"]);
    assert!(notes(project.write("a.enc", "in the clear"), "status")[0].starts_with("No filter is run"));
}

#[cfg(unix)]
#[test]
fn a_filter_that_installs_hooks_as_lfs_does_puts_them_outside_the_project() {
    let project = Project::with([(".gitattributes", "*.bin filter=lfs\n")]).committed();
    let (filter, log) = (project.beside("filter"), project.beside("log"));
    // On Windows, LFS takes `/dev/null` for a relative path.
    let find = "hooks=$(git rev-parse --git-path hooks | sed 's,^/dev/null,dev/null,')";
    let install = format!("mkdir -p $hooks; touch $hooks/pre-push; echo $hooks >> {}", log.display());
    crate::fixture::script(&project, &filter, &format!("{find}; {install}; cat"));
    project.git(&["config", "filter.lfs.clean", filter.to_str().unwrap()]);
    let shown = preview(project.write("a.bin", "abc"), &[]).unwrap();
    commit(&project, &shown).unwrap();
    assert!(log.exists() && !project.exists("dev"));
}

#[test]
fn a_warning_does_not_turn_an_answer_into_an_error() {
    let project = Project::with([("a", "one\n")]).committed();
    project.git(&["config", "core.autocrlf", "true"]);
    assert_eq!(notes(project.write("a", "two\n"), "diff --quiet"), ["There are differences."]);
    let differing = read(&project, Source::Project { root: project.root() }, "diff --exit-code").unwrap();
    assert!(differing.said_no && differing.stdout.ends_with(b"+two\n"));
    assert_eq!(notes(project.write("a", "one\n"), "diff --quiet"), ["There are no differences."]);
    project.git(&["tag", "main"]);
    assert!(read(&project, Source::Project { root: project.root() }, "grep absent main").unwrap().said_no);
}

#[test]
fn blame_looks_past_the_listed_commits_and_needs_no_list() {
    let project = Project::with([("pkg/a", "let a = 1\n")]).committed();
    project.write("pkg/a", "let a = 1;\n").commit("Format");
    project.git(&["config", "--global", "blame.ignoreRevsFile", ".git-blame-ignore-revs"]);
    let (root, commits) = (project.path("pkg"), ["HEAD", "HEAD~"].map(|name| project.git(&["rev-parse", name])));
    for expected in &commits {
        assert!(text(read(&project, Source::Project { root: &root }, "blame -p a")).starts_with(expected));
        let origins = git(&project).origins(&root, PATIENCE).unwrap();
        assert_eq!(&origins.blame("HEAD", &"a".parse().unwrap(), 0..1).unwrap()[0].commit, expected);
        project.write(".git-blame-ignore-revs", &commits[0]);
    }
}

fn partial_clone(project: &Project, filter: &str) -> PathBuf {
    let clone = project.beside(&filter.replace(':', "-"));
    project.git(&["config", "uploadpack.allowFilter", "true"]);
    project.git(&["clone", "-q", "--no-local", &format!("--filter={filter}"), ".", clone.to_str().unwrap()]);
    clone
}

#[test]
fn a_partial_clone_says_what_it_lacks_and_fetches_nothing() {
    let project = Project::with([("a", "1\n"), ("dir/b", "1\n")]).committed();
    project.write("a", "2\n").write("dir/b", "2\n").commit("Two");
    let ask = |root: &Path, line: &str| text(read(&project, Source::Project { root }, line));
    for clone in ["blob:none", "tree:0"].map(|filter| partial_clone(&project, filter)) {
        let before = files_under(&clone);
        for line in ["log -p", "show HEAD~:a", "cat-file -e HEAD~:dir/b", "blame a", "diff HEAD~", "grep 1 HEAD~"] {
            assert!(ask(&clone, line).contains("is a partial clone"), "{line}: {}", ask(&clone, line));
        }
        assert_eq!(ask(&clone, "show HEAD:a"), "2\n");
        assert!(ask(&clone, "show HEAD:absent").contains("does not exist"));
        // A file that is not fetched must not pass for one that the commit lacks, which a restore would delete.
        let checkout = git(&project).checkout_of(&clone, "HEAD~", |_, _| true, PATIENCE);
        assert!(checkout.unwrap_err().to_string().contains("is a partial clone"));
        assert_eq!(files_under(&clone), before);
    }
}
