use std::time::Duration;

use belay_gate::{Call, Digest, Environment, Permit, Redeemed, Tokens};
use belay_git::{Command, Git, GitError, Output, Reader, Source};
use belay_history::Hidden;
use belay_testkit::Project;

pub const PATIENCE: Duration = Duration::from_secs(120);

pub fn git(project: &Project) -> Git {
    Git::find(&std::env::vars_os().chain(project.git_env()).collect::<Environment>()).unwrap()
}

#[expect(clippy::disallowed_methods, reason = "these tests approve their own commits")]
pub fn permit() -> Permit {
    let (mut tokens, now) = (Tokens::default(), jiff::Timestamp::UNIX_EPOCH);
    let call = Call::new("client", "git_commit", "repo", &serde_json::Value::Null);
    let token = tokens.issue(call.clone(), Digest::of(b""), (), now, jiff::SignedDuration::MAX).unwrap().token;
    match tokens.redeem(&token, &call, now, |_| true) {
        Ok(Redeemed::Go(approved)) => approved.spend().1,
        _ => panic!("the approval was not waived"),
    }
}

pub fn hidden() -> Hidden {
    Hidden::new(&["/private/".to_owned(), "docs/plan.md".to_owned()])
}

/// Runs a command as an assistant does.
pub fn read(project: &Project, source: Source<'_>, line: &str) -> Result<Output, GitError> {
    let reader = Reader { source, hidden: Some(&hidden()), max_bytes: 1 << 20, timeout: PATIENCE };
    git(project).read(reader, &Command::parse(line)?)
}

/// What the assistant would see: the output, or the error after `error: `.
pub fn text(result: Result<Output, GitError>) -> String {
    result.map_or_else(|error| format!("error: {error}"), |output| String::from_utf8(output.stdout).unwrap())
}

pub fn ask_project(project: &Project, line: &str) -> String {
    text(read(project, Source::Project { root: project.root() }, line))
}

pub fn ask_history(project: &Project, line: &str) -> String {
    text(read(project, Source::History { git_dir: &project.beside("history"), ids: &|_| Ok(None) }, line))
}

/// Makes a bare copy of the project's repository, with `now` at the given revision.
pub fn make_history(project: &Project, now: &str) {
    let history = project.beside("history");
    project.git(&["clone", "-q", "--bare", ".", history.to_str().unwrap()]);
    project.git_in(&history, &["branch", "now", now]);
}

#[cfg(unix)]
pub fn script(project: &Project, path: impl AsRef<std::path::Path>, body: &str) {
    project.write(&path, format!("#!/bin/sh\n{body}\n")).chmod(&path, 0o755);
}
