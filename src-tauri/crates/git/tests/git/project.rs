use belay_git::Source;
use belay_testkit::{Project, files_under};

use crate::fixture::{ask_project, read, text};

const READS: [&str; 8] =
    ["status", "diff", "diff HEAD --stat", "log -p", "show HEAD:a.txt", "blame a.txt", "grep one", "ls-files -m"];

#[test]
fn reading_leaves_the_project_and_its_git_folder_byte_for_byte() {
    let project = Project::with([("a.txt", "one\n"), ("touched.txt", "same\n")]).committed();
    project.git(&["tag", "v1"]);
    project.write("a.txt", "one\ntwo\n").remove("touched.txt").write("touched.txt", "same\n").write("new.txt", "");
    let before = files_under(project.root());
    for line in READS {
        assert!(!ask_project(&project, line).starts_with("error"), "{line}");
    }
    assert_eq!(ask_project(&project, "status --short"), " M a.txt\n?? new.txt\n");
    assert_eq!(ask_project(&project, "tag"), "v1\n");
    assert_eq!(ask_project(&project, "describe --tags --dirty"), "v1-dirty\n");
    assert_eq!(ask_project(&project, "branch --show-current"), "main\n");
    assert_eq!(files_under(project.root()), before);
}

#[cfg(unix)]
#[test]
fn no_program_that_the_project_configures_is_run() {
    let project = Project::with([("a.txt", "one\n"), (".gitattributes", "* filter=a=b diff=x\n")]).committed();
    let (program, mark) = (project.beside("program"), project.beside("ran"));
    for path in [&program, &project.path(".git/hooks/post-index-change")] {
        crate::fixture::script(&project, path, &format!("touch {}; cat", mark.display()));
    }
    for key in
        ["filter.a=b.clean", "diff.x.textconv", "diff.x.command", "diff.external", "core.fsmonitor", "core.pager"]
    {
        project.git(&["config", key, program.to_str().unwrap()]);
    }
    project.git(&["config", "filter.a=b.required", "true"]);
    project.write("a.txt", "ONE\n");
    for line in READS {
        assert!(!ask_project(&project, line).starts_with("error"), "{line}");
        assert!(!mark.exists(), "{line}");
    }
    let (git, hidden) = (crate::fixture::git(&project), crate::fixture::hidden());
    git.preview_commit(project.root(), &[], &hidden, crate::fixture::PATIENCE).unwrap();
    assert!(!mark.exists());
    project.git(&["status"]);
    assert!(mark.exists());
}

#[test]
fn nothing_outside_the_watched_folder_is_read() {
    let project = Project::with([("pkg/a.txt", "inside\n"), ("pkg/.env", "outside\n"), ("other/b.txt", "outside\n")]);
    let project = project.committed();
    project.write("other/b.txt", "outside 2\n").write("pkg/a.txt", "inside 2\n").write("pkg/.env", "outside 2\n");
    let ask = |line: &str| text(read(&project, Source::Project { root: &project.path("pkg") }, line));
    for line in
        ["log -p", "show", "diff", "grep side", "show HEAD:a.txt", "blame a.txt", "log -L1,1:a.txt", "diff -- :!x"]
    {
        let answer = ask(line);
        assert!(answer.contains("inside") && !answer.contains("outside"), "{line}: {answer}");
    }
    assert_eq!(ask("status -s"), " M a.txt\n");
    assert_eq!(ask("ls-tree -r --name-only HEAD"), "a.txt\n");
    let absolute = project.path("other/b.txt").display().to_string();
    for line in [
        "diff ../other",
        "diff -- :/other",
        "diff -- ':(top)other'",
        "show HEAD:../other/b.txt",
        "show HEAD:other/b.txt",
        "show HEAD^{tree}",
        "blame ../other/b.txt",
        "log -L1,1:../other/b.txt",
        &format!("diff a.txt '{absolute}'"),
        &format!("show {}", project.git(&["rev-parse", "HEAD:other/b.txt"])),
    ] {
        assert!(ask(line).starts_with("error"), "{line}: {}", ask(line));
    }
}

#[cfg(unix)]
#[test]
fn a_folder_that_became_a_link_is_not_followed() {
    let project = Project::with([("dir/a.txt", "inside\n")]).committed();
    project.write(project.beside("elsewhere/a.txt"), "outside\n");
    project.remove("dir").symlink("dir", project.beside("elsewhere"));
    for line in ["grep side", "blame dir/a.txt", "diff", "diff HEAD -- dir/a.txt"] {
        assert!(!ask_project(&project, line).contains("outside"), "{line}");
    }
}

#[test]
fn a_plain_folder_is_named_as_such() {
    assert!(ask_project(&Project::empty(), "log").contains("plain folder"));
}

#[cfg(unix)]
#[test]
fn a_call_that_hangs_is_ended() {
    use belay_git::{Command, GitError, Reader};

    let project = Project::with([("a", "a")]).committed();
    // Git opens its settings first, and a pipe with no writer never opens.
    let pipe = project.home().join(".gitconfig");
    project.remove(&pipe).pipe(&pipe);
    let source = Source::Project { root: project.root() };
    let reader = Reader { source, hidden: None, max_bytes: 100, timeout: std::time::Duration::from_millis(50) };
    let result = crate::fixture::git(&project).read(reader, &Command::parse("log").unwrap());
    assert!(matches!(result, Err(GitError::TimedOut { .. })), "{result:?}");
}
