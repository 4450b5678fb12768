//! Which runs of tests, builds and linters stand for which, and so how the checks stand.

use super::stashes::outside_stashes;
use crate::{
    api::CommandResult,
    db::{CommandKind, StoredCommand},
};

/// A path after one of these is a script, or a file of settings.
const BEFORE_OTHER_PATHS: &[&str] =
    &["&&", "-c", "-f", "--config", "--manifest-path", "--project", "--rootdir", "--settings"];

/// Of these commands, oldest first, the run that says how their tests and builds stand: a failure that nothing later
/// made good, or else the last run. Tests come before builds, and builds before linters.
pub fn standing<'a>(commands: impl IntoIterator<Item = &'a StoredCommand>) -> Option<&'a StoredCommand> {
    let current = current_runs(commands).into_iter();
    current.rev().min_by_key(|command| (command.run.result != CommandResult::Failed, command.kind))
}

/// Of these commands, oldest first, the runs of checks that no later run has replaced.
pub fn current_runs<'a>(commands: impl IntoIterator<Item = &'a StoredCommand>) -> Vec<&'a StoredCommand> {
    let mut current: Vec<&StoredCommand> = Vec::new();
    for command in outside_stashes(commands).into_iter().filter(|command| command.kind != CommandKind::Other) {
        current.retain(|earlier| !replaces(command, earlier));
        current.push(command);
    }
    current
}

/// A run replaces an earlier one of the same check. A pass also replaces a part of it, as `pytest` does `pytest a.py`,
/// and passing tests replace a build by the same tool.
pub fn replaces(later: &StoredCommand, earlier: &StoredCommand) -> bool {
    let [wide, narrow] = [later, earlier].map(words_of_check);
    let is_built = (later.kind, earlier.kind) == (CommandKind::Test, CommandKind::Build)
        && wide[0] == narrow[0]
        && matches!(wide[0], "cargo" | "go" | "dotnet" | "mvn" | "gradle");
    wide == narrow || (later.run.result == CommandResult::Passed && (is_part(&narrow, &wide) || is_built))
}

/// Whether one check is a smaller part of another.
pub fn is_narrower(part: &StoredCommand, whole: &StoredCommand) -> bool {
    let (narrow, wide) = (words_of_check(part), words_of_check(whole));
    is_part(&narrow, &wide) && !is_part(&wide, &narrow)
}

/// Whether `pass` ran a test that has `failed`: as the same check, or by naming the file or folder in which the output
/// puts that test, with no other option that may have left it out.
pub fn ran_test(pass: &StoredCommand, failed: &StoredCommand, test: &str) -> bool {
    let is_in = |place: &str, path: &str| {
        let rest = place.strip_prefix(path.trim_start_matches("./").trim_end_matches('/'));
        rest.is_some_and(|rest| !place.is_empty() && (rest.is_empty() || rest.starts_with(['/', ':', '['])))
    };
    let passed = words_of_check(pass);
    let (runner, paths) = passed.split_at(passed.len() - count_last_paths(&passed));
    let lines = failed.run.output.lines().filter(|line| line.contains("FAIL") && line.contains(test));
    let is_chosen = lines.flat_map(|line| line.split(' ')).any(|word| paths.iter().any(|path| is_in(word, path)));
    replaces(pass, failed) || (is_chosen && pass.kind == failed.kind && words_of_check(failed).starts_with(runner))
}

/// Whether `pass` ran all the tests that are known to have `failed`.
pub fn ran_failed_tests(pass: &StoredCommand, failed: &StoredCommand) -> bool {
    let tests = belay_shell::failure_identity(&failed.run.output).tests;
    replaces(pass, failed) || (!tests.is_empty() && tests.iter().all(|test| ran_test(pass, failed, test)))
}

fn words_of_check(command: &StoredCommand) -> Vec<&str> {
    command.run.check.as_deref().unwrap_or_default().split(' ').collect()
}

/// Whether a check only adds arguments to another, or names only paths among those that the other ends in.
fn is_part(narrow: &[&str], wide: &[&str]) -> bool {
    let plain = |path: &'_ str| path.trim_end_matches("...").trim_start_matches("./").trim_end_matches('/').to_owned();
    let is_in = |path: &str, place: &str| {
        // To Go, a folder is one package, and only `...` takes in those below it.
        if wide.contains(&"go") && !place.ends_with("...") {
            return plain(path) == plain(place) && !path.ends_with("...");
        }
        let (path, place) = (plain(path), plain(place));
        place.is_empty()
            || path.strip_prefix(&place).is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', ':']))
    };
    let count = count_last_paths(wide);
    // A folder can also be a bare word, as in `pytest tests`.
    let (start, places) = wide.split_at((wide.len() - count.max(1)).max(1));
    let paths = Vec::from_iter(narrow.strip_prefix(start).unwrap_or_default().iter().take_while(|it| is_path(it)));
    let is_among = !paths.is_empty() && paths.iter().all(|path| places.iter().any(|place| is_in(path, place)));
    is_among || (count == 0 && narrow.starts_with(wide))
}

fn is_path(word: &str) -> bool {
    !word.starts_with('-') && word.contains(['/', '.'])
}

/// How many paths of tests a check ends in.
fn count_last_paths(words: &[&str]) -> usize {
    let is_of_tests = |pair: &&[&str]| is_path(pair[1]) && !BEFORE_OTHER_PATHS.contains(&pair[0]);
    words.windows(2).rev().take_while(is_of_tests).count()
}
