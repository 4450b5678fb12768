use belay_git::{Command, Reader, Source};
use belay_testkit::Project;

use crate::fixture::{PATIENCE, ask_history, git, make_history, read, text};

/// A main line of three commits, the second gathering two saves, and one save ahead of it.
fn history() -> Project {
    let project =
        Project::with([("src/a.ts", "function login() {\n  one\n}\n"), ("app/[...slug].ts", "x\n")]).committed();
    project.git(&["checkout", "-qb", "saves"]);
    project.write("src/a.ts", "function login() {\n  attempt\n}\n").commit("Save 1");
    project.write("src/a.ts", "function login() {\n  two\n}\n").commit("Save 2");
    project.git(&["checkout", "-q", "main"]);
    project.git(&["merge", "-q", "--no-ff", "-m", "Fix auth", "saves"]);
    project.write("b.txt", "b\n").commit("Add b");
    project.git(&["checkout", "-qb", "ahead"]);
    project.write("b.txt", "ahead\n").commit("Save 3");
    project.git(&["checkout", "-q", "main"]);
    make_history(&project, "ahead");
    project
}

#[test]
fn the_log_follows_the_main_line_unless_asked_for_every_save() {
    let project = history();
    assert_eq!(ask_history(&project, "log --format=%s"), "Add b\nFix auth\nFirst commit\n");
    assert_eq!(ask_history(&project, "log --all --format=%s").lines().count(), 6);
    assert_eq!(ask_history(&project, "git log --grep='auth' --since='1 hour ago' --format=%s"), "Fix auth\n");
    assert_eq!(ask_history(&project, "log -S two --format=%s"), "Fix auth\n");
    assert_eq!(ask_history(&project, "log --format=%s src/a.ts"), "Fix auth\nFirst commit\n");
    assert_eq!(ask_history(&project, "log --format=%s now --not HEAD"), "Save 3\n");
    assert!(ask_history(&project, "log -L :login:src/a.ts").contains("+  attempt"));
    assert!(ask_history(&project, "show HEAD~1").contains("-  one\n+  two"));
}

#[test]
fn the_present_is_now() {
    let project = history();
    assert_eq!(ask_history(&project, "diff HEAD~2 --name-only"), "b.txt\nsrc/a.ts\n");
    for line in ["diff", "diff HEAD~1", "diff --cached", "diff HEAD b.txt"] {
        assert!(ask_history(&project, line).contains("+ahead"), "{line}");
    }
    for line in ["diff HEAD~1 HEAD", "diff HEAD~1..HEAD", "diff HEAD^!"] {
        assert!(ask_history(&project, line).contains("+b\n"), "{line}");
    }
    assert_eq!(ask_history(&project, "status -s"), "M  b.txt\n");
    assert_eq!(ask_history(&project, "status"), "Saved since HEAD:\n\tmodified:   b.txt\n");
    assert_eq!(ask_history(&project, "ls-files '*.ts'"), "app/[...slug].ts\nsrc/a.ts\n");
    assert_eq!(ask_history(&project, "ls-files -m"), "b.txt\n");
    assert_eq!(ask_history(&project, "grep -n ahead"), "now:b.txt:1:ahead\n");
    assert!(ask_history(&project, "blame -e b.txt").ends_with("1) ahead\n"));
}

#[test]
fn every_other_subcommand_answers() {
    let project = history();
    let blob = project.git(&["rev-parse", "HEAD:b.txt"]);
    for (line, expected) in [
        ("show HEAD~2:src/a.ts", "  one"),
        ("show HEAD:app/[...slug].ts", "x\n"),
        ("show HEAD:src", "a.ts"),
        ("diff HEAD~2:src/a.ts HEAD:src/a.ts", "+  two"),
        ("ls-tree HEAD src/", "src/a.ts"),
        ("cat-file -p HEAD", "Add b"),
        ("cat-file -p HEAD^{tree}", "\tsrc"),
        (&format!("cat-file -p {blob}"), "b\n"),
        ("rev-parse HEAD:b.txt", &blob),
        ("rev-parse --abbrev-ref HEAD", "main"),
        ("rev-list --count HEAD", "3"),
        ("shortlog -sn", "3\tTest"),
        ("describe", &project.git(&["rev-parse", "--short=10", "HEAD"])),
        ("show-branch main now", "Save 3"),
        ("merge-base HEAD now", &project.git(&["rev-parse", "HEAD"])),
        ("branch -a", "* main"),
        ("branch --list 'n*'", "now"),
        ("log -C --stat -1", "b.txt"),
        ("log --graph --oneline -p", "+b"),
    ] {
        let answer = ask_history(&project, line);
        assert!(answer.contains(expected) && !answer.starts_with("error"), "{line}: {answer}");
    }
}

#[test]
fn a_mistyped_operand_is_an_error_and_not_an_empty_answer() {
    let project = history();
    for (line, cause) in [
        ("diff HEAD~50", "the main line has 3 commit"),
        ("log mian", "mian is not a known revision"),
        ("show HEAD:nothing", "nothing does not exist in HEAD"),
        ("branch topic", "would create"),
        ("tag v1", "would create"),
    ] {
        let answer = ask_history(&project, line);
        assert!(answer.contains(cause), "{line}: {answer}");
    }
}

#[test]
fn rewritten_ids_lead_to_the_same_snapshot() {
    let project = history();
    let present = project.git(&["rev-parse", "HEAD"]);
    let ids = |id: &str| match id {
        "abcdef0123" => Ok(Some(present.clone())),
        "0123abcdef" => Err("it was thinned away".to_owned()),
        _ => Ok(None),
    };
    let ask = |line| text(read(&project, Source::History { git_dir: &project.beside("history"), ids: &ids }, line));
    assert_eq!(ask("show abcdef0123:b.txt"), "b\n");
    assert_eq!(ask("log --format=%s abcdef0123~1...abcdef0123"), "Add b\n");
    assert_eq!(ask("diff 0123abcdef"), "error: it was thinned away");
}

#[test]
fn a_long_answer_is_cut_and_still_knows_its_files() {
    let project = history();
    let source = Source::History { git_dir: &project.beside("history"), ids: &|_| Ok(None) };
    let reader = Reader { source, hidden: Some(&crate::fixture::hidden()), max_bytes: 20, timeout: PATIENCE };
    let output = git(&project).read(reader, &Command::parse("diff HEAD~2").unwrap()).unwrap();
    assert_eq!((output.stdout.len(), output.cut), (20, true));
    assert_eq!(output.files, ["b.txt", "src/a.ts"]);
}
