use belay_testkit::{wait_for_some, wait_until_gone};

use super::*;

pub fn with_shell(files: &[(&str, &str)]) -> Gate {
    let gate = Gate::with(files);
    gate.configure("[projects]\nallowed_commands = ['sh', 'git']");
    gate
}

pub fn script(text: &str) -> Value {
    json!({ "command": shell_words::join(["sh", "-c", text]) })
}

/// Starts a command that goes on until it is ended, and gives the process id of a child of it.
pub fn start_endless(gate: &Gate) -> (Asked, String) {
    let asked = gate.ask(&gate.talker, "run_command", script("echo run >> runs; sleep 600 & echo $!; wait"));
    assert_eq!(gate.poll(&asked)["status"], "running");
    let output = || Some(gate.owner(GetPending {}).running.pop()?.output).filter(|output| output.ends_with('\n'));
    (asked, wait_for_some("the command's output", output))
}

#[test]
fn what_is_not_allowed_is_refused_outright() {
    let gate = Gate::with(&[("git", "#!/bin/sh\n")]);
    gate.project.chmod("git", 0o755);
    for (command, cause) in [
        ("ls", "not in allowed_commands"),
        ("./git status", "not in allowed_commands"),
        ("/usr/bin/git status", "not in allowed_commands"),
        ("git status && ls", "shell operator"),
        ("git log > file", "shell operator"),
        ("git clean -fdx", "`git clean -x` can destroy"),
        ("git push --force", "`git push --force` can destroy"),
        ("git 'status", "never closed"),
    ] {
        assert_says(gate.refusal("run_command", json!({ "command": command })), cause);
    }
}

#[test]
fn an_approval_does_not_override_a_list_that_has_narrowed_since() {
    let gate = with_shell(&[]);
    let asked = gate.ask(&gate.clicker, "run_command", script("touch ran"));
    gate.approve(&asked);
    gate.configure("[projects]\nallowed_commands = ['git']");
    assert_eq!((&gate.redeem(&asked)["status"], gate.project.exists("ran")), (&json!("failed"), false));
}

#[test]
fn the_answer_has_the_exit_code_the_output_and_the_changed_files() {
    let gate = with_shell(&[("web/old", "1")]);
    let mut arguments = script("cat; rm old; echo 2 > new; echo 3 > .env; echo out; echo err >&2; exit 3");
    arguments["cwd"] = "web".into();
    let done = gate.act("run_command", arguments);
    assert_eq!((&done["exit_code"], &done["output"]), (&json!(3), &json!("out\nerr\n")));
    assert_eq!(done["changed_files"], json!(["web/new", "web/old"]));
    gate.act("restore", json!({ "at": done["before"] }));
    assert_eq!(gate.project.read("web/old"), "1");
}

#[test]
fn a_flood_of_output_is_cut_to_its_start_and_end() {
    let done = with_shell(&[]).act("run_command", script("seq 500000"));
    let output = done["output"].as_str().unwrap();
    assert!(output.starts_with("1\n2\n") && output.ends_with("\n500000\n") && output.len() < 13_000);
    assert_says(output, "bytes left out");
}

#[test]
fn the_person_can_stop_a_long_command_and_writes_go_on_meanwhile() {
    let gate = with_shell(&[]);
    let (asked, child) = start_endless(&gate);
    gate.act("write_file", write("meanwhile", ""));
    gate.advance(1000);
    assert_eq!(gate.poll(&asked)["status"], "running");
    gate.owner(StopAction { confirm_token: asked.token.clone() });
    let answer = gate.redeem(&asked);
    assert_eq!((&answer["status"], &answer["summary"]), (&json!("failed"), &json!("The person stopped it.")));
    wait_until_gone(&child);
}

#[test]
fn a_timeout_fails_the_command() {
    let gate = Gate::with(&[]);
    gate.configure("[projects]\nallowed_commands = ['sleep']\ncommand_timeout_seconds = 1");
    let answer = gate.redeem(&gate.ask(&gate.talker, "run_command", json!({ "command": "sleep 600" })));
    assert_eq!(answer["status"], "failed");
    assert_says(&answer["summary"], "timed out after 1 s");
}

#[test]
fn shutting_down_ends_a_command_which_is_not_run_again() {
    let mut gate = with_shell(&[]);
    let (asked, child) = start_endless(&gate);
    gate.restart(|_| wait_until_gone(&child));
    assert_eq!((&gate.redeem(&asked)["status"], gate.project.read("runs")), (&json!("interrupted"), "run\n".into()));
}

#[test]
fn an_app_started_from_the_desktop_has_the_login_shells_programs_and_variables() {
    let mut gate = Gate::with(&[("bin/node", "#!/bin/sh\necho impostor\n")]);
    gate.project.write(
        "../home/.profile",
        format!("export NAME=real PATH={}:$HOME/nvm:$PATH\n", gate.project.path("bin").display()),
    );
    gate.project
        .write("../home/nvm/node", "#!/bin/sh\necho $NAME\n")
        .chmod("../home/nvm/node", 0o755)
        .chmod("bin/node", 0o755);
    gate.world.options.environment.push(("SHELL".into(), "/bin/sh".into()));
    gate.restart(|_| ());
    let asked = gate.ask(&gate.talker, "run_command", json!({ "command": "node -v" }));
    assert_eq!(PathBuf::from(&gate.preview(&asked).commands[0].program), gate.project.home().join("nvm/node"));
    assert_eq!(gate.redeem(&asked)["output"], "real\n");
}

#[test]
fn a_plain_git_clean_warns_of_what_history_leaves_out() {
    let gate = Gate::on(Project::with([("a", "")]).committed()).without_spares();
    gate.project.write(".env", "");
    let asked = gate.ask(&gate.clicker, "run_command", json!({ "command": "git clean -fd" }));
    assert_says(&asked.answer["warnings"], "secret or excluded files");
}

#[test]
fn a_commands_password_is_in_no_snapshot_and_not_in_the_database() {
    let gate = with_shell(&[("a.txt", "1")]);
    let command = r#"sh -c "echo 'password=swordfish'; echo 2 > a.txt" --password=swordfish"#;
    assert_says(&gate.act("run_command", json!({ "command": command }))["output"], "password=swordfish");
    let log = gate.history(&["log", "--all"]);
    assert!(log.contains("[masked]") && !log.contains("swordfish"), "{log}");
    let holding = belay_testkit::files_holding(gate.engine.home().data_dir(), "swordfish");
    assert_eq!(holding, Vec::<PathBuf>::new());
}
