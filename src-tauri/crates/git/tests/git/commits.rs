use std::path::Path;

use belay_gate::Stop;
use belay_git::{CommitPreview, Committed, Content, GitError};
use belay_testkit::{Project, files_under};

#[cfg(unix)]
use crate::fixture::script;
use crate::fixture::{PATIENCE, git, hidden, permit};

pub fn preview_in(project: &Project, root: &Path, paths: &[&str]) -> Result<CommitPreview, GitError> {
    let paths: Vec<_> = paths.iter().map(|path| path.parse().unwrap()).collect();
    git(project).preview_commit(root, &paths, &hidden(), PATIENCE)
}

pub fn preview(project: &Project, paths: &[&str]) -> Result<CommitPreview, GitError> {
    preview_in(project, project.root(), paths)
}

pub fn commit(project: &Project, preview: &CommitPreview) -> Result<Committed, GitError> {
    git(project).commit(
        &permit(),
        project.root(),
        preview,
        "fix auth timeout\n\n#12",
        &hidden(),
        PATIENCE,
        &Stop::default(),
    )
}

pub fn names(preview: &CommitPreview) -> Vec<String> {
    preview.files.iter().map(|file| file.path.to_string()).collect()
}

fn changed() -> Project {
    let project = Project::with([("a", "1\n"), ("b", "1\n"), ("c", "1\n"), (".gitignore", "*.log\n")]).committed();
    project.write("a", "2\n").remove("b").write("new/d", "").write("x.log", "x");
    project
}

#[test]
fn a_preview_changes_nothing_and_the_commit_holds_what_it_showed() {
    let project = changed();
    project.write(".env", "KEY=1\n");
    let before = files_under(project.root());
    let shown = preview(&project, &[]).unwrap();
    assert_eq!(files_under(project.root()), before);
    assert_eq!(names(&shown), ["a", "b", "new/d"]);
    let contents: Vec<_> = shown.files.iter().map(|file| file.new.clone()).collect();
    assert_eq!(contents, [Content::Bytes("2\n".into()), Content::Absent, Content::Bytes(Vec::new())]);
    assert_eq!(shown.left_out, [".env".parse().unwrap()]);

    let done = commit(&project, &shown).unwrap();
    assert_eq!((done.subject.as_str(), done.warnings.len()), ("fix auth timeout", 0));
    assert_eq!(done.short_id, project.git(&["rev-parse", "--short", "HEAD"]));
    assert_eq!(project.git(&["show", "--name-status", "--format=%an %b"]), "Test #12\n\n\nM\ta\nD\tb\nA\tnew/d");
    assert_eq!(project.git(&["status", "--short"]), "?? .env");
    project.git(&["fsck", "--strict"]);
}

#[test]
fn other_staged_work_stays_staged() {
    let project = changed();
    project.write("c", "staged\n").write("e", "staged\n").git(&["add", "c", "e"]);
    project.write("c", "later\n");
    commit(&project, &preview(&project, &["a", "new"]).unwrap()).unwrap();
    assert_eq!(project.git(&["show", "--name-only", "--format="]), "a\nnew/d");
    assert_eq!(project.git(&["status", "--short"]), " D b\nMM c\nA  e");
}

#[test]
fn any_change_since_the_preview_makes_it_stale() {
    let changes: [fn(&Project); 4] = [
        |project| _ = project.write("a", "3\n"),
        |project| _ = project.write("another", ""),
        |project| _ = project.git(&["checkout", "-qb", "topic"]),
        |project| _ = project.commit("Meanwhile"),
    ];
    for change in changes {
        let project = changed();
        let shown = preview(&project, &[]).unwrap();
        change(&project);
        let head = project.git(&["rev-parse", "HEAD"]);
        assert!(matches!(commit(&project, &shown), Err(GitError::Stale)));
        assert_eq!(project.git(&["rev-parse", "HEAD"]), head);
    }
}

#[test]
fn a_first_commit_and_files_that_become_folders_work() {
    let project = Project::with([("notes", "a"), ("dir/x", "x")]);
    project.git(&["init", "-q"]);
    commit(&project, &preview(&project, &[]).unwrap()).unwrap();
    project.remove("notes").write("notes/today", "b").remove("dir").write("dir", "y");
    commit(&project, &preview(&project, &[]).unwrap()).unwrap();
    assert_eq!(project.git(&["ls-tree", "-r", "--name-only", "HEAD"]), "dir\nnotes/today");
    assert_eq!(project.git(&["status", "--short"]), "");
}

#[test]
fn one_package_of_a_repository_commits_only_its_own_files() {
    let project = changed();
    project.git(&["add", "a"]);
    let root = project.path("new");
    let shown = preview_in(&project, &root, &[]).unwrap();
    assert_eq!(names(&shown), ["d"]);
    git(&project).commit(&permit(), &root, &shown, "Add d", &hidden(), PATIENCE, &Stop::default()).unwrap();
    assert_eq!(project.git(&["status", "--short"]), "M  a\n D b");
}

#[test]
fn requests_that_cannot_be_met_are_refused_with_the_cause() {
    let project = changed();
    for (path, cause) in [("c", "c has no changes"), ("x.log", "ignored"), (".env", "closed")] {
        assert!(preview(&project, &[path]).unwrap_err().to_string().contains(cause), "{path}");
    }
    project.commit("All");
    assert!(preview(&project, &[]).unwrap_err().to_string().contains("nothing to commit"));
}

#[test]
fn a_merge_is_committed_whole_once_its_conflicts_are_resolved() {
    let project = Project::with([("a", "1\n"), ("b", "1\n"), (".env", "1\n")]).committed();
    project.git(&["checkout", "-qb", "topic"]);
    project.write("a", "topic\n").write("b", "topic\n").write(".env", "2\n").commit("Topic");
    project.git(&["checkout", "-q", "main"]);
    project.write("a", "main\n").write("b", "main\n").commit("Main");
    assert!(!project.git_command().args(["merge", "topic"]).output().unwrap().status.success());
    assert!(preview(&project, &["a"]).unwrap_err().to_string().contains("merge is in progress"));
    assert!(preview(&project, &[]).unwrap_err().to_string().contains("conflict markers"));

    project.write("a", "both\n").write("b", "main\n");
    let shown = preview(&project, &[]).unwrap();
    assert_eq!((names(&shown), &shown.files[0].new), (vec![".env".into(), "a".into()], &Content::NotShown));
    commit(&project, &shown).unwrap();
    assert_eq!(project.git(&["log", "-1", "--format=%p"]).split(' ').count(), 2);
    assert_eq!(project.git(&["status", "--short"]), "");
}

#[cfg(unix)]
#[test]
fn a_rejecting_hook_is_named_and_heard_and_leaves_the_index_alone() {
    let project = changed();
    script(&project, ".git/hooks/pre-commit", "echo lint failed in $(git diff --cached --name-only); exit 1");
    let shown = preview(&project, &["a"]).unwrap();
    assert_eq!(shown.hooks, ["pre-commit"]);
    assert_eq!(commit(&project, &shown).unwrap_err().to_string(), "git commit failed: lint failed in a");
    assert_eq!(project.git(&["diff", "--cached", "--name-only"]), "");

    script(&project, ".git/hooks/pre-commit", "echo formatted > a; git add a");
    assert!(matches!(commit(&project, &shown), Err(GitError::Stale)));
    let done = commit(&project, &preview(&project, &["a"]).unwrap()).unwrap();
    assert!(done.warnings[0].contains("differs from the preview in: a."));
    assert_eq!(project.git(&["status", "--short", "a"]), "");
}

#[cfg(unix)]
#[test]
fn filters_and_signing_apply_to_the_commit_but_not_to_the_preview() {
    let project = changed();
    let (mark, signer) = (project.beside("ran"), project.beside("signer"));
    let signature = "echo '-----BEGIN PGP SIGNATURE-----'; echo '-----END PGP SIGNATURE-----'";
    script(&project, &signer, &format!("cat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; {signature}"));
    project.git(&["config", "gpg.program", signer.to_str().unwrap()]);
    project.git(&["config", "commit.gpgSign", "true"]);
    project.git(&["config", "filter.upper.clean", &format!("touch {}; tr a-z A-Z", mark.display())]);
    project.write(".gitattributes", "*.big filter=upper\n").write("data.big", "content\n");
    let shown = preview(&project, &[]).unwrap();
    assert!(!mark.exists());
    commit(&project, &shown).unwrap();
    assert_eq!(project.git(&["show", "HEAD:data.big"]), "CONTENT");
    assert!(project.git(&["cat-file", "commit", "HEAD"]).contains("gpgsig"));
}

#[test]
fn a_file_that_lfs_already_holds_is_not_previewed_as_changed() {
    let sha256_of_abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    let pointer = format!("version https://git-lfs.github.com/spec/v1\noid sha256:{sha256_of_abc}\nsize 3\n");
    let project = Project::with([("same.bin", &pointer), ("changed.bin", &pointer)]).committed();
    project.write("same.bin", "abc").write("changed.bin", "abd");
    assert_eq!(names(&preview(&project, &[]).unwrap()), ["changed.bin"]);
}
