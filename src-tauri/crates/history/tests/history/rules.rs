//! Which files count. Stock git is the oracle wherever it has an opinion.

use belay_history::{Hidden, Reason, Recorder, Settings, Watcher};
use belay_testkit::Project;

use crate::fixture::{Fixture, on_request, path, setup};

fn holding(files: &[&str]) -> Project {
    Project::with(files.iter().map(|file| (file, file)))
}

#[track_caller]
fn assert_agrees_with_git(repo: &Fixture) {
    assert_eq!(repo.paths(), repo.listed_by_git());
}

#[test]
fn every_kind_of_ignore_file_applies() {
    let project = holding(&[
        "a.o",
        "keep.o",
        "sub/b.o",
        "sub/local",
        "local",
        "info",
        "global",
        "build/x",
        "sub/build",
        "{a,b}",
        "a",
    ]);
    project
        .write(".gitignore", "\u{feff}*.o\r\n!keep.o\r\nbuild/\r\n{a,b}\r\nv[[:digit:]]\r\n[oops\r\n")
        .write("v1", "")
        .write("[oops", "");
    project
        .write("sub/.gitignore", "/local\n!b.o\n")
        .write("../home/.config/git/ignore", "global\n")
        .git(&["init", "-q"]);
    project.write(".git/info/exclude", "info\n");
    let repo = Fixture::of(project, on_request());
    assert_agrees_with_git(&repo);
    assert_eq!(repo.paths(), [".gitignore", "[oops", "a", "keep.o", "local", "sub/.gitignore", "sub/b.o", "sub/build"]);
    repo.write(".git/info/exclude", "local\n");
    assert_agrees_with_git(&repo);
    repo.write("../home/other", "a\n").git(&["config", "--global", "core.excludesFile", "~/other"]);
    assert_agrees_with_git(&repo);
    assert!(repo.paths().contains(&"global".to_owned()));
}

#[test]
fn rules_are_applied_afresh_when_an_ignore_file_changes() {
    let mut repo = Fixture::with([("out/deep/a", "1"), ("b", "2")]);
    repo.write(".gitignore", "out/\n");
    let save = repo.save();
    assert_eq!((save.left_out, repo.paths()), (vec![path("out")], vec![".gitignore".to_owned(), "b".to_owned()]));
    repo.restart_after(|repo| {
        repo.write(".gitignore", "b\n");
    });
    assert_eq!((repo.stored().taken_in, repo.paths().pop().unwrap()), (vec![path("out")], "out/deep/a".to_owned()));
    repo.write("out/deep/a", "3");
    assert_eq!(repo.save().subject, "Edit out/deep/a");
}

#[test]
fn a_tracked_file_is_recorded_whatever_would_leave_it_out() {
    let project = holding(&["dist/tracked", "dist/other", "node_modules/patched/a.js", "node_modules/b.js", ".env"]);
    project.write(".gitignore", "dist\n").git(&["init", "-q"]);
    let mut repo = Fixture::of(project, on_request());
    assert_eq!(repo.paths(), [".gitignore"]);
    repo.git(&["add", "-f", "dist/tracked", "node_modules/patched", ".env"]);
    assert_eq!(repo.paths(), [".env", ".gitignore", "dist/tracked", "node_modules/patched/a.js"]);
    repo.write("dist/tracked", "edited");
    assert_eq!(repo.save().subject, "Edit dist/tracked");
    repo.restart_after(|repo| drop(repo.git(&["rm", "-qrf", "--cached", "dist", ".env"])));
    assert_eq!(repo.paths(), [".gitignore", "node_modules/patched/a.js"]);
}

#[test]
fn nested_repositories_and_submodules_are_files_under_their_own_rules() {
    let library = Project::with([("lib.tmp", "1"), (".gitignore", "own\n")]).committed();
    let project = Project::with([(".gitignore", "*.tmp\n"), ("nested/a.tmp", "2")]);
    project.git(&["init", "-q"]);
    project.git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "-q",
        "add",
        library.root().to_str().unwrap(),
        "module",
    ]);
    project.write("module/own", "3");
    let repo = Fixture::of(project, on_request());
    assert_eq!(repo.paths(), [".gitignore", ".gitmodules", "module/.gitignore", "module/lib.tmp"]);
    repo.git(&["init", "-q", "nested"]);
    assert!(repo.paths().contains(&"nested/a.tmp".to_owned()));
    repo.remove("nested/.git");
    assert!(!repo.paths().contains(&"nested/a.tmp".to_owned()));
    repo.fsck();
}

#[test]
fn one_package_of_a_larger_repository_follows_the_rules_above_it() {
    let project = holding(&[
        "packages/app/a.ts",
        "packages/app/a.map",
        "packages/app/gen/b",
        "packages/app/kept.map",
        "packages/app/c",
    ]);
    project.write(".gitignore", "*.map\n/packages/app/gen\n").write("packages/.gitignore", "/app/c\n");
    let project = project.committed();
    project.git(&["add", "-f", "packages/app/kept.map"]);
    let repo = Fixture::custom(project, on_request(), "packages/app", usize::MAX);
    assert_eq!(
        (repo.paths(), repo.save().branch),
        (vec!["a.ts".to_owned(), "kept.map".to_owned()], Some("main".to_owned()))
    );
    repo.remove("packages/.gitignore");
    assert_eq!(repo.paths(), ["a.ts", "c", "kept.map"]);
}

#[test]
fn a_folder_that_the_repository_around_it_ignores_is_still_recorded() {
    let project = Project::with([(".gitignore", "*\n"), ("notes/a", "1")]).committed();
    assert_eq!(Fixture::custom(project, on_request(), "notes", usize::MAX).paths(), ["a"]);
}

#[test]
fn secrets_and_dependencies_are_left_out_and_listed() {
    let repo = Fixture::of(
        holding(&[
            ".env",
            ".env.example",
            "a/.ENV.local",
            "id_rsa",
            "id_rsa.pub",
            "node_modules/x",
            "py/pyvenv.cfg",
            "target/x",
        ]),
        on_request(),
    );
    repo.write("target/CACHEDIR.TAG", "");
    assert_eq!(repo.paths(), [".env.example", "id_rsa.pub"]);
    let (secret, dependencies) = (Reason::Secret, Reason::Dependencies);
    let expected = [
        (".env", &secret),
        ("a/.ENV.local", &secret),
        ("id_rsa", &secret),
        ("node_modules", &dependencies),
        ("py", &dependencies),
        ("target", &dependencies),
    ];
    assert_eq!(repo.left_out(), expected.map(|(path, reason)| (path.to_owned(), reason.clone())));
}

#[test]
fn exclude_and_include_apply_without_a_restart() {
    let project = holding(&["private/a", "out/keep/b", "out/c", ".env"]);
    project.write(".gitignore", "out\n");
    let mut repo = Fixture::of(project.committed(), Settings { exclude: vec!["private/".into()], ..on_request() });
    assert_eq!(repo.paths(), [".env", ".gitignore"]);
    repo.configure(|settings| {
        (settings.exclude, settings.include) = (vec![".env".into()], vec!["out/keep/".into(), ".env".into()])
    });
    assert_eq!(repo.paths(), [".gitignore", "out/keep/b", "private/a"]);
}

#[test]
fn what_is_hidden_from_assistants_includes_all_beneath_it() {
    let hidden = Hidden::new(&["/private".to_owned()]);
    for (path, reason) in [
        ("a/.GIT/config", Some(Reason::GitData)),
        (".shadowgit.git/HEAD", Some(Reason::GitData)),
        ("private/deep/a", Some(Reason::Excluded)),
        ("deploy/Prod.ENV", Some(Reason::Secret)),
        (".env.bak", Some(Reason::Secret)),
        (".ssh/config", Some(Reason::Secret)),
        ("src/private", None),
        (".env.sample", None),
        ("src/environment.ts", None),
    ] {
        assert_eq!(hidden.reason(path.as_bytes(), false), reason, "{path}");
    }
}

#[test]
fn a_sudden_flood_of_files_is_flagged_until_it_is_ignored() {
    let repo = Fixture::with([(".gitignore", "build\n")]);
    for n in 0..1000 {
        repo.write(format!("build/{}/{n}", n % 10), n.to_string());
    }
    repo.write(".gitignore", "");
    repo.save();
    assert!(repo.has_warning("1000 files appeared at once in build/"));
    repo.write(".gitignore", "build\n");
    repo.save();
    assert!(!repo.has_warning("appeared"));
}

#[test]
fn variables_left_by_a_git_hook_do_not_aim_at_another_repository() {
    let other = holding(&["other"]).committed();
    for (name, value) in [("GIT_DIR", ".git"), ("GIT_INDEX_FILE", ".git/index")] {
        let project = holding(&["tracked.o"]).committed();
        project.write(".gitignore", "*.o\n");
        let mut setup = setup(&project, &on_request(), &Watcher::new(&project.beside("markers")));
        setup.git_env.push((name.into(), other.path(value).into()));
        let recorder = Recorder::start(setup).unwrap();
        recorder.wait_until_read().unwrap();
        let now = recorder.sync().unwrap().now;
        assert!(recorder.store().entry(now, &path("tracked.o")).unwrap().is_some(), "{name}");
    }
}

#[test]
fn a_tracked_name_is_known_in_any_spelling_that_git_takes_for_it() {
    let project = holding(&["Dist/Caf\u{e9}.js", "Dist/other"]);
    project.write(".gitignore", "[Dd]ist\n").git(&["init", "-q"]);
    project.git(&["add", "-f", "Dist/Caf\u{e9}.js"]);
    project.rename("Dist/Caf\u{e9}.js", "Dist/cafe\u{301}.js").rename("Dist", "between").rename("between", "dist");
    project.git(&["config", "core.ignoreCase", "true"]);
    project.git(&["config", "core.precomposeUnicode", "false"]);
    let repo = Fixture::of(project, on_request());
    assert_eq!(repo.paths(), [".gitignore"]);
    repo.git(&["config", "core.precomposeUnicode", "true"]);
    assert_eq!(repo.paths(), [".gitignore", "dist/cafe\u{301}.js"]);

    let blob = repo.git(&["hash-object", "-w", "dist/other"]);
    repo.git(&["update-index", "--add", "--cacheinfo", &format!("100644,{blob},Dist/OTHER")]);
    assert_eq!(repo.paths(), [".gitignore", "dist/cafe\u{301}.js", "dist/other"]);
    repo.git(&["read-tree", "--empty"]);
    assert_eq!(repo.paths(), [".gitignore"]);
}
