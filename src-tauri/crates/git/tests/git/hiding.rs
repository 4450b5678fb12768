use belay_git::{Command, Reader, Source};
use belay_testkit::Project;

use crate::fixture::{PATIENCE, ask_history, ask_project, git, make_history, read, text};

const HIDDEN_FILES: [&str; 4] = [".env", "config/my server.key", "private/notes.txt", "docs/plan.md"];

/// Two commits and a third change on disk, each touching an open file and every hidden one.
fn project() -> Project {
    let project = Project::with([(".env.example", "KEY=\n"), ("docs/open.md", "docs\n")]);
    let write = |version: u32| {
        project.write("open.txt", format!("open {version}\n"));
        for path in HIDDEN_FILES {
            project.write(path, format!("hunter2 {version} {path} \n"));
        }
    };
    project.git(&["init", "-q"]);
    write(1);
    project.commit("One");
    write(2);
    project.commit("Two").commit("Checkpoint");
    write(3);
    project.write(".env.local", "hunter2\n");
    make_history(&project, "HEAD");
    project
}

#[track_caller]
fn assert_closed(line: &str, answer: &str) {
    let names = ["server.key", "notes.txt", "plan.md", ".env.local", ".env\n", ".env "];
    let shows_a_name = !answer.starts_with("error") && names.iter().any(|name| answer.contains(name));
    assert!(!answer.contains("hunter2") && !shows_a_name, "{line}: {answer}");
}

#[test]
fn no_allowed_option_shows_a_hidden_file() {
    let project = project();
    for (name, options) in Command::allowed() {
        let operands = match name {
            "log" => "",
            "diff" => "HEAD~2",
            "grep" => "-e unter",
            "ls-tree" => "-r HEAD",
            _ => continue,
        };
        for option in options {
            let bare = format!("{name} {option}");
            let line = if Command::parse(&bare).is_ok() { bare } else { format!("{bare} 2") };
            assert_closed(&line, &ask_history(&project, &format!("{line} {operands}")));
        }
    }
}

#[test]
fn whole_trees_are_shown_without_their_hidden_files() {
    let project = project();
    for line in [
        "log -p",
        "log --stat --all",
        "log -p -- '*'",
        "show HEAD~1",
        "diff HEAD~2",
        "diff 4b825dc642cb6eb9a060e54bf8d69288fbee4904 HEAD",
        "grep -e open -e hunter",
        "grep -c . HEAD~2 HEAD",
        "ls-files",
        "ls-files -s",
        "ls-tree -r --name-only HEAD",
        "show HEAD:",
        "cat-file tree HEAD",
        "cat-file -p HEAD:docs",
    ] {
        for answer in [ask_history(&project, line), ask_project(&project, line)] {
            assert_closed(line, &answer);
            assert!(answer.contains("open") && !answer.starts_with("error"), "{line}: {answer}");
        }
    }
    for line in ["status", "status -sb -uall", "diff", "ls-files -om --eol", "grep --untracked -e open -e hunter"] {
        let answer = ask_project(&project, line);
        assert_closed(line, &answer);
        assert!(answer.contains("open.txt"), "{line}: {answer}");
    }
    assert!(ask_history(&project, "ls-files").contains(".env.example"));
    assert!(ask_history(&project, "log --stat --format=%s").starts_with("Checkpoint\nTwo\n"));
    assert!(ask_history(&project, "show").contains("Checkpoint"));
}

#[test]
fn a_hidden_file_cannot_be_named_by_path_or_by_id() {
    let project = project();
    let [blob, folder, docs] = ["HEAD:.env", "HEAD:private", "HEAD:docs"].map(|name| project.git(&["rev-parse", name]));
    project.git(&["tag", "-am", "A tag", "tagged", &blob]);
    let dangling = project.git(&["hash-object", "-w", ".env.local"]);
    for line in [
        "show HEAD:.env",
        "show HEAD:./.env",
        "show :.env",
        "show :0:.env",
        "show 'HEAD@{0}:.env'",
        "show 'HEAD^{/T:*wo}:.env'",
        "show HEAD:docs/../.env",
        "show HEAD:open.txt HEAD:.env",
        "show HEAD^{tree}:docs/plan.md",
        "show tagged",
        "rev-parse HEAD:.env",
        "cat-file -s HEAD:.env",
        "blame .env",
        "blame HEAD -- ./docs/plan.md",
        "log -L1,1:.env",
        "log -L '/a:*/,+1:docs/plan.md'",
        "log -p --follow -- .env",
        "diff HEAD:open.txt..HEAD:.env",
        "diff HEAD:open.txt ^HEAD:.env",
        "diff HEAD~2:docs HEAD:docs",
        "grep unter HEAD:docs",
        "ls-tree HEAD:private",
        &format!("show {blob}"),
        &format!("show {}", &blob[..5]),
        &format!("cat-file blob {blob}"),
        &format!("show v1-1-g{blob}"),
        &format!("show HEAD:open-g{blob}"),
        &format!("show {dangling}"),
        &format!("diff HEAD:open.txt {blob}"),
        &format!("ls-tree {folder}"),
        &format!("show {folder}:notes.txt"),
        &format!("show {docs}:plan.md"),
    ] {
        for answer in [ask_history(&project, line), ask_project(&project, line)] {
            assert!(answer.starts_with("error") && !answer.contains("hunter2"), "{line}: {answer}");
        }
    }
}

#[test]
fn a_search_does_not_tell_whether_a_secret_matches() {
    let project = project();
    for line in
        ["log -S hunter2", "log -G '^hunter2' -1 --oneline", "grep -l hunter2", "diff HEAD~2 -Gunter --shortstat"]
    {
        let output = read(&project, Source::Project { root: project.root() }, line).unwrap();
        assert!(output.stdout.is_empty() && output.notes.is_empty() && output.files.is_empty(), "{line}: {output:?}");
    }
    let [hit, miss] = ["hunter2", "other"].map(|text| ask_project(&project, &format!("log --follow -S{text} config")));
    assert_eq!(hit, miss);
}

#[test]
fn a_rename_does_not_lead_back_to_a_secret() {
    let lines = "a\nb\nc\nd\ne\nf\n";
    let project = Project::with([(".env", format!("hunter2\n{lines}"))]).committed();
    project.remove(".env").write("settings", format!("clean\n{lines}")).commit("Rename");
    for line in
        ["show -M30", "log -p -C30 --find-copies-harder", "log -p -M30 --follow settings", "log -M30 -L1,3:settings"]
    {
        assert_closed(line, &ask_project(&project, line));
    }
}

#[test]
fn the_owner_sees_everything() {
    let project = project();
    let source = Source::History { git_dir: &project.beside("history"), ids: &|_| Ok(None) };
    let reader = Reader { source, hidden: None, max_bytes: 1 << 20, timeout: PATIENCE };
    let by_id = format!("show {}", project.git(&["rev-parse", "HEAD:.env"]));
    for line in ["show HEAD:.env", "log -p", "grep hunter", &by_id] {
        assert!(text(git(&project).read(reader, &Command::parse(line).unwrap())).contains("hunter2"), "{line}");
    }
}
