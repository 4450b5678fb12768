use std::time::Duration;

use belay_gate::{Ending, Environment, Process, Stop};
use belay_testkit::{Project, wait_until_gone};

fn environment() -> Environment {
    Environment::from_iter([("PATH", "/usr/bin:/bin")])
}

fn script(text: &str) -> Process {
    Process::new("/bin/sh", &environment()).args(["-c", text])
}

#[test]
fn a_program_that_reads_stdin_gets_its_end_at_once() {
    let finished = script("cat; echo out; echo err >&2; exit 3").run(100, |_| ()).unwrap();
    assert_eq!((finished.ending, finished.output.text().as_str()), (Ending::Exited(3), "out\nerr\n"));
}

#[test]
fn large_input_comes_back_byte_for_byte() {
    let bytes: Vec<u8> = (0..=255).cycle().take(3_000_000).collect();
    let captured = script("cat; echo note >&2").stdin(bytes.clone()).capture(bytes.len()).unwrap();
    assert_eq!((captured.ending, captured.stderr.as_str()), (Ending::Exited(0), "note\n"));
    assert!(captured.stdout == bytes);
}

#[test]
fn a_flood_keeps_its_start_and_its_end() {
    let mut seen = 0;
    let finished = script("echo first; seq 200000; echo last").run(300, |bytes| seen += bytes.len() as u64).unwrap();
    let text = finished.output.text();
    assert!(text.starts_with("first\n") && text.ends_with("200000\nlast\n") && text.len() < 350, "{text}");
    assert_eq!(finished.output.left_out(), seen - 300);
}

#[test]
fn endless_output_is_ended_at_the_cap() {
    let captured = script("yes").capture(1000).unwrap();
    assert_eq!((captured.ending, captured.stdout.len()), (Ending::Overflowed, 1000));
}

#[test]
fn a_timeout_ends_a_program_that_never_stops_writing() {
    let finished = script("yes").timeout(Duration::from_millis(50)).run(100, |_| ()).unwrap();
    assert_eq!(finished.ending, Ending::TimedOut);
}

#[test]
fn a_stop_ends_children_that_left_the_group_or_ignore_the_signal() {
    let stop = Stop::default();
    let child = "perl -MPOSIX -e 'setsid; $SIG{TERM} = q(IGNORE); $| = 1; print $$; sleep 600' & wait";
    let finished = script(child).stop_on(&stop).run(100, |_| stop.stop()).unwrap();
    assert_eq!(finished.ending, Ending::Stopped);
    wait_until_gone(&finished.output.text());
}

#[test]
fn children_do_not_outlive_a_program_that_ends() {
    let finished = script("sleep 600 & echo $!").run(100, |_| ()).unwrap();
    assert_eq!(finished.ending, Ending::Exited(0));
    wait_until_gone(&finished.output.text());
}

#[test]
fn a_program_that_cannot_start_is_named() {
    let error = Process::new("/nowhere/tool", &environment()).capture(1).unwrap_err();
    assert!(error.to_string().starts_with("could not start /nowhere/tool"), "{error}");
}

#[test]
fn programs_are_found_on_the_login_shells_path() {
    let home = Project::with([(".profile", "echo Welcome\nPATH=$HOME/bin:$PATH\n"), ("bin/my-node", "#!/bin/sh\n")]);
    home.chmod("bin/my-node", 0o755);
    let desktop = environment().with("HOME", home.root()).with("SHELL", "/bin/sh");
    assert_eq!(desktop.find("my-node"), None);
    assert_eq!(desktop.with_login_path().find("my-node"), Some(home.path("bin/my-node")));
}

#[test]
fn a_broken_login_shell_leaves_the_path_as_it_was() {
    assert_eq!(environment().with("SHELL", "/usr/bin/false").with_login_path().get("PATH"), environment().get("PATH"));
}

#[test]
fn the_login_shells_variables_are_taken_in_but_for_those_about_itself() {
    let profile =
        "echo A=greeting\nexport JAVA_HOME='/opt/a jdk' SSH_AUTH_SOCK=$PWD/agent TWO='a=1\nb=2'\nunset KEPT\n";
    let home = Project::with([(".profile", profile)]);
    let desktop = environment().with("HOME", home.root()).with("SHELL", "/bin/sh");
    let login = desktop.with("SSH_AUTH_SOCK", "/bare").with("KEPT", "yes").with_login_shell();
    let value = |name| login.get(name).map(|value| value.to_str().unwrap());
    assert_eq!(["JAVA_HOME", "TWO", "KEPT"].map(value), [Some("/opt/a jdk"), Some("a=1\nb=2"), Some("yes")]);
    assert_eq!(value("SSH_AUTH_SOCK"), home.path("agent").to_str());
    assert_eq!(["A", "b", "PWD", "SHLVL"].map(value), [None; 4]);
}

#[test]
fn a_batch_file_is_not_started_in_a_network_folder() {
    let error = Process::new("/tools/npm.CMD", &environment()).cwd(r"\\server\share").capture(1).unwrap_err();
    assert!(error.to_string().ends_with("cannot run in a network folder, or one with so long a path"), "{error}");
}
