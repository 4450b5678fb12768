use belay_gate::{AllowedCommand, CommandError, CommandPolicy, Environment, split_command};
use belay_testkit::Project;
#[cfg(unix)]
use {belay_testkit::seeded, proptest::prelude::*};

fn environment(project: &Project) -> Environment {
    std::env::vars_os().chain(project.git_env()).collect()
}

fn check(project: &Project, allowed: &[&str], line: &str) -> Result<AllowedCommand, CommandError> {
    let allowed: Vec<String> = allowed.iter().map(|entry| entry.to_string()).collect();
    let policy = CommandPolicy { allowed: &allowed, environment: &environment(project), root: project.root() };
    policy.check(line, project.root())
}

#[test]
fn words_are_split_and_nothing_is_expanded() {
    let words = split_command("git commit -m \"a; b | $(c)\" 'd  e' '' $HOME *.rs ~\n").unwrap();
    assert_eq!(words, ["git", "commit", "-m", "a; b | $(c)", "d  e", "", "$HOME", "*.rs", "~"]);
}

#[test]
fn shell_operators_and_broken_lines_are_refused() {
    for line in ["a && b", "a;b", "a|b", "a > f", "a 2>&1", "a <f", "a $(b)", "a `b`", "a &", "a\nb", "a # c\nb"] {
        assert!(matches!(split_command(line), Err(CommandError::Operator(_))), "{line:?}");
    }
    for line in ["", "  ", "a 'b", "a \"b", "a\0", &"a".repeat(40_000)] {
        assert!(matches!(split_command(line), Err(CommandError::Malformed(_))), "{line:?}");
    }
}

#[test]
fn an_entry_allows_whole_words_from_the_start() {
    let project = Project::empty();
    assert_eq!(check(&project, &["git status"], "git 'status' -s").unwrap().line(), "git status -s");
    for line in ["git", "git statusx", "git -C x status", "gitk status", "/usr/bin/git status"] {
        assert!(matches!(check(&project, &["git status"], line), Err(CommandError::NotAllowed { .. })), "{line}");
    }
    assert!(matches!(check(&project, &["git"], "A=1 git status"), Err(CommandError::Malformed(_))));
    assert_eq!(check(&project, &["git"], r#"git log -S "f('x')""#).unwrap().line(), r#"git log -S "f('x')""#);
    assert!(matches!(check(&project, &[""], "git"), Err(CommandError::NotAllowed { .. })));
}

#[cfg(unix)]
#[test]
fn a_program_in_the_project_is_not_the_allowed_one() {
    let project = Project::with([("bin/sh", "#!/bin/sh\n"), ("bin/only-here", "#!/bin/sh\n")]);
    project.chmod("bin/sh", 0o755).chmod("bin/only-here", 0o755);
    project.symlink("../home/sh", project.path("bin/sh"));
    let path = format!("bin:.:{}:{}:/bin", project.path("bin").display(), project.home().display());
    let environment = Environment::from_iter([("PATH", path)]);
    let allowed = ["sh".into(), "only-here".into(), "./bin/only-here".into()];
    let policy = CommandPolicy { allowed: &allowed, environment: &environment, root: project.root() };

    let command = policy.check("sh -c 'echo $PATH'", project.root()).unwrap();
    assert_eq!(command.program().to_str(), Some("/bin/sh"));
    let seen = command.process(&crate::permit(), &environment).capture(999).unwrap().stdout;
    assert_eq!(seen, format!("{}:/bin\n", project.home().display()).as_bytes());
    assert_eq!(policy.check("only-here", project.root()), Err(CommandError::NotOnPath("only-here".into())));
    assert!(matches!(policy.check("./bin/sh", project.root()), Err(CommandError::NotAllowed { .. })));
    assert_eq!(policy.check("./bin/only-here", &project.path("bin")).unwrap().program(), project.path("bin/only-here"));
}

#[cfg(windows)]
#[test]
fn a_bare_name_finds_and_runs_a_batch_file() {
    let project = Project::with([("../tools/npm.cmd", "@echo ran %1\r\n"), ("../tools/npm", "#!/bin/sh\n")]);
    let environment = environment(&project).with("PATH", project.beside("tools"));
    let policy = CommandPolicy { allowed: &["npm".into()], environment: &environment, root: project.root() };
    let command = policy.check("npm test", project.root()).unwrap();
    let ran = command.process(&crate::permit(), &environment).capture(999).unwrap();
    assert_eq!(String::from_utf8_lossy(&ran.stdout).trim(), "ran test", "{ran:?}");
}

#[test]
fn allowing_git_does_not_allow_its_destructive_forms() {
    let project = Project::with([("a", "")]).committed();
    project.git(&["config", "alias.nuke", "clean -fdx"]);
    project.git(&["config", "alias.tidy", "clean -f"]);
    project.git(&["config", "alias.shell", "!true"]);
    let refused = "clean -x, clean -fdX, clean -d -f -x, -C . clean -xf, clean -ff, clean -n --no-dry-run -fx, \
        clean -e -n -fx, push -f, push -uf origin, push --force, push --force-w, push --force-with-lease=main, \
        push origin +main, push origin :main, push --del origin x, push --mirror, -c remote.origin.mirror=true push, \
        branch -D x, branch -d --force x, stash clear, stash drop, reflog expire --all, gc --prune=now, filter-branch, \
        worktree remove ../x, nuke, tidy -x, shell, -c alias.z=nuke z, -C .. reset --hard";
    for form in refused.split(", ") {
        let result = check(&project, &["git", "git push", "git clean"], &format!("git {form}"));
        assert!(matches!(result, Err(CommandError::Destructive(_))), "git {form}: {result:?}");
    }
    let fine = "status, --version, clean -fd, clean -ndx, tidy, push, push -u origin main:main, push --follow-tags, \
        reset --hard, branch -d x, stash pop, gc, commit -m 'clean -x', log -- clean -x";
    for form in fine.split(", ") {
        assert_eq!(check(&project, &["git"], &format!("git {form}")).err(), None, "git {form}");
    }
}

#[test]
fn checking_a_command_runs_no_part_of_it() {
    let project = Project::with([("-C/a", "")]).committed();
    project.git(&["config", "alias.mark", "!git config core.marked yes #"]);
    for options in ["--namespace --x -C mark", "-C --x -C mark", "-C -C mark", "--git-dir=.git mark", "-p mark"] {
        let _ = check(&project, &["git"], &format!("git {options} status"));
        assert!(!project.read(".git/config").contains("marked = yes"), "{options}");
    }
}

#[test]
fn a_destructive_form_listed_as_a_prefix_is_allowed_and_no_other() {
    let project = Project::empty();
    let allowed = ["git", "git push --force-with-lease"];
    assert!(check(&project, &allowed, "git push --force-with-lease origin main").is_ok());
    assert!(check(&project, &allowed, "git push --force-with-lease --mirror").is_err());
    assert!(check(&project, &allowed, "git push --force").is_err());
}

#[cfg(unix)]
proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn quoted_words_come_back_as_they_were(words in prop::collection::vec("[a-c é'\"\\\\$`;|&<>()#*\n\t]{0,6}", 1..5)) {
        prop_assert_eq!(&split_command(&belay_gate::join_command(&words)).unwrap(), &words);
        prop_assert_eq!(split_command(&shell_words::join(&words)).unwrap(), words);
    }

    #[test]
    fn an_accepted_line_splits_as_another_splitter_has_it(line in "[ab '\"\\\\$;|#\n]{0,12}") {
        if let Ok(words) = split_command(&line) {
            prop_assert_eq!(words, shell_words::split(&line).unwrap());
        }
    }

    #[test]
    fn an_operator_outside_quotes_is_never_accepted(before in "[a-c ]{0,5}('[a; ]{0,3}')?", operator in "[;|&<>()`]", after in ".{0,8}") {
        let line = format!("git {before}{operator}{after}");
        prop_assert!(split_command(&line).is_err());
    }
}

#[test]
fn a_batch_file_is_refused_where_windows_would_run_it_elsewhere() {
    let project = Project::with([("build.cmd", "")]);
    #[cfg(unix)]
    project.chmod("build.cmd", 0o755);
    let allowed = ["./build.cmd".to_owned()];
    let policy = CommandPolicy { allowed: &allowed, environment: &environment(&project), root: project.root() };
    for folder in [r"\\wsl$\Debian\app", r"\\?\UNC\server\share"] {
        assert!(matches!(policy.check("./build.cmd", folder.as_ref()), Err(CommandError::WrongFolder(_))), "{folder}");
    }
    policy.check("./build.cmd", r"C:\app".as_ref()).unwrap();
}

#[test]
fn a_script_with_single_quotes_is_joined_as_it_would_be_typed() {
    let typed = "python3 -c \"\nprint('a\\n')\nprint(\\\"b\\\")\"";
    assert_eq!(belay_gate::join_command(&split_command(typed).unwrap()), typed);
}
