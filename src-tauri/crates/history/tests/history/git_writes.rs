//! Which changes are git's and which are edits, however close together they come.

use belay_history::{Kind, Snapshot, SnapshotId};
use belay_testkit::Project;

use crate::fixture::{Fixture, assert_now_is_the_folder, on_request, path};

/// Twenty numbered lines, with some replaced.
pub fn lines(replaced: &[(usize, &str)]) -> String {
    let line =
        |n| replaced.iter().find(|(at, _)| *at == n).map_or(format!("line {n}\n"), |(_, text)| format!("{text}\n"));
    (0..20).map(line).collect()
}

/// `a`, `b` and `c` on main. The branch `feature` changes line 2 of `a`, and adds `d`.
pub fn two_branches(project: Project) -> Project {
    for file in ["a", "b", "c"] {
        project.write(file, lines(&[(0, file)]));
    }
    let project = project.committed();
    project.git(&["switch", "-qc", "feature"]);
    edit(&project, "a", 2, "feature").write("d", "new\n").commit("Work").git(&["switch", "-q", "main"]);
    project
}

fn repo() -> Fixture {
    Fixture::of(two_branches(Project::empty()), on_request())
}

/// Main changes the same line as `feature`.
fn repo_with_a_conflict() -> Fixture {
    let repo = repo();
    edit(&repo, "a", 2, "main").commit("Other work");
    repo.save();
    repo
}

pub fn edit<'a>(project: &'a Project, file: &str, line: usize, text: &str) -> &'a Project {
    project.write(file, project.read(file).replace(&format!("line {line}"), text))
}

/// Runs git commands, separated by `;`. One that starts with `!` must fail.
#[track_caller]
pub fn git(project: &Project, commands: &str) {
    for command in commands.split(';').map(str::trim) {
        let words = command.trim_start_matches('!').split(' ');
        let output = project.git_command().env("GIT_EDITOR", "true").args(words).output().unwrap();
        assert_eq!(output.status.success(), !command.starts_with('!'), "{command}: {output:?}");
    }
}

fn since(repo: &Fixture, start: SnapshotId) -> Vec<Snapshot> {
    let store = repo.store();
    store.ids_since(Some(start)).unwrap().ids.into_iter().map(|id| store.snapshot(id).unwrap()).collect()
}

/// Each snapshot after `start` as its kind and its files, with a `!` after each that was swept.
pub fn account_since(repo: &Fixture, start: SnapshotId) -> Vec<String> {
    assert_now_is_the_folder(repo);
    let describe = |snapshot: &Snapshot| {
        let changes = repo.store().changes_by_path(snapshot.parents.last().copied(), snapshot.id).unwrap();
        let files = changes
            .iter()
            .map(|it| format!(" {}{}", it.path, if snapshot.swept.contains(&it.path) { "!" } else { "" }));
        format!("{}{}", snapshot.kind.as_str(), files.collect::<String>())
    };
    since(repo, start).iter().filter(|it| it.kind != Kind::Group).map(describe).collect()
}

/// The snapshots that `work` leads to, when nothing is recorded until it has finished.
fn account<T>(repo: &Fixture, work: impl FnOnce() -> T) -> Vec<String> {
    let start = repo.save().id;
    work();
    account_since(repo, start)
}

fn account_of(repo: &Fixture, commands: &str) -> Vec<String> {
    account(repo, || git(repo, commands))
}

fn text_before_now(repo: &Fixture, file: &str) -> Option<String> {
    repo.text_at(*repo.stored().parents.last().unwrap(), file)
}

#[test]
fn an_edit_that_is_committed_on_a_new_branch_is_an_edit() {
    let repo = repo();
    let work = || {
        git(&repo, "switch -c x");
        git(edit(&repo, "a", 5, "mine"), "commit -am x");
    };
    assert_eq!(account(&repo, work), ["save a"]);
    assert_eq!(account_of(&repo, "revert HEAD"), ["save a"]);
    assert_eq!(account_of(&repo, "revert -n HEAD"), ["save a"]);
}

#[test]
fn a_reset_that_writes_no_files_explains_no_change() {
    for (removed, reset) in [("b", "--soft"), ("d", "--soft"), ("b", "--mixed"), ("d", "--mixed")] {
        let repo = repo();
        git(&repo, "switch feature");
        assert_eq!(
            account(&repo, || git(repo.remove(removed), &format!("reset {reset} HEAD~1"))),
            [format!("save {removed}")]
        );
    }
    let repo = repo();
    repo.write("only", "1").commit("Add one file");
    assert_eq!(account(&repo, || git(repo.remove("only"), "reset --soft HEAD~1")), ["save only"]);
    edit(&repo, "a", 5, "mine").commit("Edit");
    assert_eq!(account(&repo, || git(edit(&repo, "a", 9, "more"), "reset HEAD~1")), ["save a"]);
}

#[test]
fn an_edit_right_after_gits_write_is_a_snapshot_of_its_own() {
    for (command, kind) in
        [("switch feature", "branch-switch"), ("merge feature", "pull"), ("reset --hard feature", "reset")]
    {
        let repo = repo();
        let work = || {
            git(&repo, command);
            edit(&repo, "a", 9, "mine");
        };
        assert_eq!(account(&repo, work), [format!("{kind} a d"), "save a".to_owned()]);
        assert_eq!(text_before_now(&repo, "a").unwrap(), lines(&[(0, "a"), (2, "feature")]));
        repo.fsck();
    }
}

#[test]
fn an_edit_that_is_committed_and_switched_away_from_is_recorded_from_its_commit() {
    let repo = repo();
    let work = || {
        git(&repo, "switch feature");
        git(edit(&repo, "b", 5, "mine").write("e", "made").commit("More"), "switch main");
    };
    assert_eq!(account(&repo, work), ["branch-switch a d", "save b e", "branch-switch a b d e"]);
    let edit = repo.store().snapshot(repo.stored().parents[0]).unwrap();
    assert_eq!((repo.text_at(edit.id, "e").unwrap(), edit.branch.unwrap()), ("made".to_owned(), "feature".to_owned()));
    repo.fsck();
}

#[test]
fn what_must_not_be_recorded_is_not_taken_from_a_commit_or_a_stash() {
    let mut repo = repo();
    repo.configure(|settings| (settings.exclude, settings.max_file_bytes) = (vec!["private/".into()], 1000));
    let work = || {
        git(&repo, "switch -c x");
        repo.write("private/key", "1").write("large", "x".repeat(2000)).write("e", "1").commit("More");
        git(repo.write(".env", "secret"), "stash -u; switch main");
    };
    assert_eq!(account(&repo, work), ["save e", "branch-switch e"]);
}

#[test]
fn saved_work_that_is_committed_and_switched_away_from_is_not_swept() {
    let repo = repo();
    edit(&repo, "a", 5, "mine");
    assert_eq!(account_of(&repo, "commit -am x; switch feature"), ["branch-switch a d"]);
    assert_eq!(account_of(&repo, "switch main; switch -c x; switch feature; switch main"), ["branch-switch a d"]);
    assert_eq!(account_of(&repo, "cherry-pick feature"), ["pull a d"]);
    assert_eq!(account_of(&repo, "reset --keep HEAD~1"), ["reset a d"]);
    assert_eq!(account_of(&repo, "rebase feature"), ["pull a d"]);
}

#[test]
fn uncommitted_work_that_git_replaces_is_marked_as_swept() {
    for (commands, expected) in [
        ("reset --hard", "reset b! c! staged!"),
        ("reset --hard feature", "reset a b! c! d staged!"),
        ("checkout -f feature", "branch-switch a b! c! d staged!"),
        ("stash", "stash b! c! staged!"),
        ("stash -u", "stash b! c! staged! untracked!"),
        ("stash push b", "stash b!"),
    ] {
        let repo = repo();
        git(edit(&repo, "b", 5, "mine").remove("c").write("staged", "1").write("untracked", "2"), "add staged");
        assert_eq!(account_of(&repo, commands), [expected], "{commands}");
        assert_eq!(text_before_now(&repo, "b").unwrap(), lines(&[(0, "b"), (5, "mine")]));
    }
}

#[test]
fn a_sweep_is_kept_apart_from_what_follows_it_and_through_a_purge() {
    let repo = repo();
    edit(edit(&repo, "a", 9, "mine"), "b", 9, "mine");
    let work = || {
        git(&repo, "reset --hard; switch feature");
        edit(&repo, "b", 15, "other");
    };
    assert_eq!(account(&repo, work), ["reset a! b!", "branch-switch a d", "save b"]);
    let reset = repo.store().resolve("now~2").unwrap();
    repo.recorder.purge(&path("a")).unwrap();
    assert_eq!(repo.store().snapshot(reset).unwrap().swept, [path("b")]);
}

#[test]
fn a_sweep_shows_though_the_file_is_edited_at_once() {
    for (command, expected) in [("reset --hard", "reset b!"), ("checkout -f feature", "branch-switch a b! d")] {
        let repo = repo();
        edit(&repo, "b", 9, "mine");
        let work = || {
            git(&repo, command);
            edit(&repo, "b", 15, "other");
        };
        assert_eq!(account(&repo, work), [expected, "save b"]);
    }
}

#[test]
fn work_that_git_carries_along_is_not_swept() {
    for (commands, expected) in [
        ("pull --autostash . feature", "pull a d"),
        ("pull --rebase --autostash . feature", "pull a d"),
        ("stash; pull . feature; stash pop", "pull a d"),
        ("stash; switch feature; stash apply", "branch-switch a d"),
        ("switch -m feature", "branch-switch a d"),
    ] {
        for line in [2, 9] {
            let repo = repo();
            edit(edit(&repo, "a", line, "mine"), "b", 9, "mine");
            // On line 2 the two changes conflict.
            let commands = if line == 2 {
                commands.replace("stash pop", "!stash pop").replace("stash apply", "!stash apply")
            } else {
                commands.to_owned()
            };
            assert_eq!(account_of(&repo, &commands), [expected], "{commands} with line {line}");
        }
    }
    let repo = repo();
    edit(&repo, "b", 9, "mine");
    assert_eq!(account_of(&repo, "switch feature"), ["branch-switch a d"]);
    assert_eq!(account_of(&repo, "stash; switch main; switch feature; stash pop"), [""; 0]);
    assert_eq!(account(&repo, || git(edit(&repo, "c", 9, "new"), "stash; stash pop")), ["save c"]);
}

#[test]
fn what_a_merge_driver_wrote_is_gits_although_it_is_edited_at_once() {
    let repo = repo();
    repo.write(".git/info/attributes", "* merge=union\n");
    account(&repo, || git(edit(&repo, "a", 2, "mine"), "stash; switch feature"));
    let work = || {
        git(&repo, "stash pop");
        edit(&repo, "a", 15, "more");
    };
    assert_eq!(account(&repo, work), ["stash a", "save a"]);
}

#[test]
fn bringing_a_stash_back_is_gits() {
    for commands in ["stash pop", "stash apply", "stash pop; add -A; commit -m x", "stash branch x"] {
        let repo = repo();
        edit(&repo, "a", 9, "mine").write("untracked", "1");
        assert_eq!(account_of(&repo, "stash -u; switch feature"), ["stash a! untracked!", "branch-switch a d"]);
        assert_eq!(account_of(&repo, commands).pop().unwrap(), "stash a untracked", "{commands}");
    }
    let repo = repo();
    assert_eq!(account(&repo, || git(edit(&repo, "a", 2, "mine"), "stash")), ["save a", "stash a!"]);
    git(&repo, "switch feature");
    assert_eq!(account_of(&repo, "!stash pop"), ["stash a"]);
    git(&repo, "reset --hard; switch main");
    let work = || {
        git(&repo, "stash pop");
        edit(&repo, "a", 15, "more");
    };
    assert_eq!(account(&repo, work), ["stash a", "save a"]);
    git(&repo, "stash");
    assert_eq!(
        account(&repo, || git(edit(&repo, "b", 9, "other"), "stash pop; stash")),
        ["stash a", "save b", "stash a! b!"]
    );
}

#[test]
fn conflict_markers_and_an_abort_are_gits_and_a_resolution_is_an_edit() {
    for verb in ["merge", "rebase", "cherry-pick"] {
        let repo = repo_with_a_conflict();
        let start = || account_of(&repo, &format!("!{verb} feature"));
        assert!(start().iter().all(|it| it.starts_with("pull")) && repo.read("a").contains("<<<<<<<"), "{verb}");
        let aborted = account_of(&repo, &format!("{verb} --abort"));
        assert_eq!(aborted, [if verb == "rebase" { "pull a d" } else { "reset a d" }], "{verb}");
        start();
        let resolve = || git(repo.write("a", "resolved\n"), &format!("add a; {verb} --continue"));
        assert_eq!(account(&repo, resolve), ["save a"], "{verb}");
    }
}

#[test]
fn a_rebase_that_goes_on_after_a_resolution_and_gives_back_its_stash_is_gits() {
    let repo = repo_with_a_conflict();
    edit(&repo, "b", 5, "later").commit("Later work");
    edit(&repo, "c", 5, "uncommitted");
    assert_eq!(account_of(&repo, "!rebase --autostash feature"), ["stash c", "pull a b d", "pull a"]);
    let resolve = || git(repo.write("a", "resolved\n"), "add a; rebase --continue");
    assert_eq!(account(&repo, resolve), ["save a", "pull b", "stash c"]);
}

#[test]
fn a_merge_that_is_not_committed_or_is_resolved_at_once_is_gits() {
    for commands in ["merge --squash feature", "merge --no-ff --no-commit feature", "cherry-pick -n feature"] {
        assert_eq!(account_of(&repo(), commands), ["pull a d"], "{commands}");
    }
    let repo = repo_with_a_conflict();
    let work = || {
        git(&repo, "!merge feature");
        repo.write("a", "resolved\n").commit("Merge");
    };
    assert_eq!(account(&repo, work), ["pull d", "save a"]);
}

#[test]
fn a_squash_that_is_committed_at_once_is_gits_and_the_next_commit_is_not() {
    let repo = repo();
    assert_eq!(account_of(&repo, "merge --squash feature; commit -m Squashed"), ["pull a d"]);
    let work = || {
        git(&repo, "merge HEAD");
        edit(&repo, "b", 5, "mine").commit("Mine");
    };
    assert_eq!(account(&repo, work), ["save b"]);
}

#[test]
fn a_file_and_a_folder_of_one_name_can_trade_places() {
    let repo = repo();
    let work = || {
        git(&repo, "switch -c x");
        git(repo.remove("b").write("b/inner", "1").commit("Make a folder"), "switch main");
        repo.remove("b").write("b/other", "2");
    };
    assert_eq!(account(&repo, work), ["save b b/inner", "branch-switch b b/inner", "save b b/other"]);
    repo.fsck();
}

#[test]
fn what_git_did_during_a_stop_or_a_pause_is_judged_the_same_and_only_once() {
    let mut repo = repo();
    edit(&repo, "b", 9, "mine");
    let start = repo.save().id;
    repo.restart_after(|repo| {
        git(repo, "stash; switch feature");
        edit(repo, "a", 9, "more");
    });
    repo.restart_after(|_| {});
    assert_eq!(account_since(&repo, start), ["stash b!", "branch-switch a d", "save a"]);
    let paused = || {
        repo.recorder.pause();
        git(&repo, "commit -am x; switch main; stash pop");
        repo.recorder.resume();
        repo.recorder.wait_until_read().unwrap();
    };
    assert_eq!(account(&repo, paused), ["branch-switch a d", "stash b"]);
}

#[test]
fn a_switch_is_named_without_a_reflog_or_a_note_of_the_last_look() {
    let mut repo = repo();
    let start = repo.save().id;
    repo.restart_after(|repo| {
        std::fs::remove_file(repo.git_dir().join("belay/project-git")).unwrap();
        git(repo, "switch feature");
    });
    assert_eq!(account_since(&repo, start), ["branch-switch a d"]);
    git(repo.remove(".git/logs"), "config core.logAllRefUpdates false");
    assert_eq!(account_of(&repo, "switch main"), ["branch-switch a d"]);
}

#[test]
fn what_git_did_elsewhere_or_long_ago_makes_no_snapshot() {
    let repo = repo();
    git(&repo, "worktree add -b side ../side");
    let stash_elsewhere = || git(edit(&repo, "../side/b", 9, "theirs"), "-C ../side stash");
    assert_eq!(account(&repo, stash_elsewhere), [""; 0]);
    edit(&repo, "c", 9, "mine");
    assert_eq!(account_of(&repo, "stash; stash apply"), [""; 0]);
    assert_eq!(account(&repo, || repo.rename(".git", "../away")), [""; 0]);
    assert_eq!(account(&repo, || repo.rename("../away", ".git")), [""; 0]);
    assert_eq!(account_of(&repo, "checkout --orphan empty"), [""; 0]);
}

#[test]
fn the_first_commit_of_a_new_repository_holds_edits() {
    let repo = Fixture::with([("a", "1")]);
    let work = || {
        git(&repo, "init");
        git(repo.write("b", "2").commit("Start"), "switch -c x");
    };
    assert_eq!(account(&repo, work), ["save b"]);
}

#[test]
fn one_package_of_a_larger_repository_is_judged_by_its_own_paths() {
    let project = Project::with([("pkg/a", lines(&[])), ("pkg/b", lines(&[])), ("a", lines(&[]))]).committed();
    git(&project, "switch -c feature");
    git(edit(edit(&project, "pkg/a", 2, "feature"), "a", 2, "outside").commit("Work"), "switch main");
    let repo = Fixture::custom(project, on_request(), "pkg", usize::MAX);
    edit(&repo, "pkg/b", 9, "mine");
    repo.save();
    git(&repo, "checkout -f feature");
    let switch = repo.save();
    assert_eq!((switch.kind, switch.files, switch.swept), (Kind::BranchSwitch, 2, vec![path("b")]));
}

#[test]
fn converted_line_ends_do_not_make_gits_writes_look_like_edits() {
    for (file, setting) in
        [("../home/.gitconfig", "[core]\nautocrlf = true\n"), (".gitattributes", "? text eol=crlf\n")]
    {
        let project = Project::empty();
        project.write(file, std::fs::read_to_string(project.path(file)).unwrap_or_default() + setting);
        let repo = Fixture::of(two_branches(project), on_request());
        assert!(repo.read("a").contains("\r\n") && !repo.read("b").contains("\r\n"));
        let work = || {
            git(&repo, "switch feature");
            edit(&repo, "a", 9, "mine");
        };
        assert_eq!(account(&repo, work), ["branch-switch a d", "save a"]);
        assert_eq!(text_before_now(&repo, "a").unwrap(), lines(&[(0, "a"), (2, "feature")]).replace('\n', "\r\n"));
        edit(&repo, "b", 9, "mine");
        assert_eq!(account_of(&repo, "stash; stash pop"), ["reset b"]);
        assert_eq!(account_of(&repo, "stash; switch main"), ["stash a! b!", "branch-switch a d"]);
        assert_eq!(account_of(&repo, "stash pop"), ["stash a b"]);
        assert_eq!(account_of(&repo, "reset --hard feature"), ["reset a! b! d"]);
        assert_eq!(account_of(&repo, "reset --hard HEAD~1"), ["reset a d"]);
    }
}

/// The `lfs` filter here stands in for Git LFS, and writes the same pointers.
#[cfg(target_os = "linux")]
#[test]
fn filtered_files_are_judged_without_running_the_filter() {
    let to_pointer = r#"f=$(mktemp -p ..); cat >$f; h=$(sha256sum <$f | cut -c-64); mv $f ../$h;
        printf 'version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %s\n' $h $(wc -c <../$h)"#;
    let from_pointer = "cat ../$(sed -n 's/^oid sha256://p')";
    for (name, clean, smudge) in [("lfs", to_pointer, from_pointer), ("cipher", "tr a-mn-z n-za-m", "tr a-mn-z n-za-m")]
    {
        let project = Project::with([(".gitattributes", format!("? filter={name}\n"))]);
        for (direction, command) in [("clean", clean), ("smudge", smudge)] {
            project.git(&[
                "config",
                "--global",
                &format!("filter.{name}.{direction}"),
                &format!("touch ../ran; {command}"),
            ]);
        }
        let repo = Fixture::of(two_branches(project), on_request());
        let account_of = |commands| {
            let start = repo.save().id;
            git(&repo, commands);
            std::fs::remove_file(repo.beside("ran")).unwrap();
            let account = account_since(&repo, start);
            assert!(!repo.beside("ran").exists());
            account
        };
        assert_eq!(account_of("switch feature"), ["branch-switch a d"], "{name}");
        edit(&repo, "b", 9, "mine");
        assert_eq!(account_of("stash"), ["stash b!"], "{name}");
        assert_eq!(account_of("stash pop"), ["stash b"], "{name}");
        assert_eq!(account_of("reset --hard HEAD~1"), ["reset a b! d"], "{name}");
        let work = || {
            git(&repo, "switch -c x");
            edit(&repo, "a", 9, "mine").commit("Edit");
        };
        assert_eq!(account(&repo, work), ["save a"], "{name}");
        assert_eq!(account_of("switch main"), ["branch-switch a"], "{name}");
    }
}

#[test]
fn a_sparse_checkout_records_no_file_that_it_never_wrote() {
    let repo = repo();
    git(&repo, "sparse-checkout set --no-cone /a /b /c");
    assert_eq!(account_of(&repo, "switch feature"), ["branch-switch a"]);
}

#[test]
fn a_repository_with_sha256_ids_is_judged_too() {
    let project = Project::empty();
    git(&project, "init --object-format=sha256");
    let repo = Fixture::of(two_branches(project), on_request());
    edit(&repo, "b", 9, "mine");
    assert_eq!(account_of(&repo, "checkout -f feature"), ["branch-switch a b! d"]);
}
