//! The line of an output that says what went wrong.

use crate::{
    output::{Output, matches_any},
    runners,
};

/// Lines that state a failure, the most telling kinds first. Tests log errors that they expect, so an assertion comes
/// before any other error.
const STATEMENTS: &[&[&str]] = &[
    &[
        "E assert *",
        "E *Error*",
        "E *Exception*",
        "E Failed: *",
        "AssertionError*",
        "java.lang.AssertionError*",
        "org.*AssertionFailedError*",
        "org.*ComparisonFailure*",
        "expect(*).*",
        "Error: expect(*",
        "Error Message:",
        "thread '* panicked at *",
        "error: |-",
        "error: '*'",
        "Jest: *threshold*",
    ],
    &[
        "error[*]: *",
        "*:@: error: *",
        "*:@: fatal error: *",
        "*error TS@: *",
        "*: error CS@: *",
        "[ERROR] *:[@,@] *",
        "*: undefined reference to *",
        "*.go:@:@: *",
        "*.py:@:@: E@*",
        "*.py:@:@: F@*",
        "@:@ error *",
        "panic: *",
    ],
    // pytest's summary, where a `tail` has left of the explanation only its last lines.
    &["FAILED *::* - *"],
    &[
        "E *",
        "● Test suite failed to run",
        "process didn't exit successfully: *(signal: *",
        "× *.",
        "*: command not found",
        "*: not found",
    ],
];

/// What is left to quote of a cut output: the names of failed tests, and then counts.
const MENTIONS: &[&[&str]] = &[
    &["error: *", "Error: *", "fatal: *", "*.py:@:@: *", "*Exception at *:@", "*Error at *:@", "[ERROR] *:@ *"],
    &["FAILED *", "ERROR *", "--- FAIL: *", "FAIL *", "not ok @*", "test * ... FAILED", "✖ * (*ms)", "● * › *"],
];

/// The line of a failed run's output that states the failure, not a line of source near it. One that only announces
/// the statement, as "Expected values to be equal:" does, comes with what follows it. If none states one, the last
/// line.
pub fn failure_line(output: &str) -> Option<String> {
    stated_in(&Output::of(output))
}

pub(crate) fn stated_in(output: &Output) -> Option<String> {
    let lines = &output.lines;
    let prose = || (0..lines.len()).filter(|&at| is_prose(&lines[at]));
    let first = |patterns: &&[&str]| prose().find(|&at| matches_any(&lines[at], patterns));
    let at = go_test_message(output)
        .or_else(|| STATEMENTS.iter().find_map(first))
        .or_else(|| prose().find(|&at| is_exception(&lines[at]) || is_coded_diagnostic(&lines[at..])))
        .or_else(|| MENTIONS.iter().find_map(first))
        .or_else(|| runners::ALL.iter().find_map(|runner| first(&runner.failed)))
        .or_else(|| prose().find(|&at| sounds_like_failure(&lines[at])))
        .or_else(|| prose().next_back())?;
    Some(completed(&lines[at..]))
}

/// Whether a line in no known format speaks of a failure.
pub(crate) fn sounds_like_failure(line: &str) -> bool {
    let line = line.to_lowercase();
    let words: Vec<_> = line
        .split(|letter: char| !letter.is_alphanumeric() && !"/_-".contains(letter))
        .filter(|word| !word.is_empty())
        .collect();
    let is_zero = |at: Option<usize>| at.and_then(|at| words.get(at)).is_some_and(|word| matches!(*word, "0" | "no"));
    let signs = [
        "fail",
        "fails",
        "failed",
        "failure",
        "failures",
        "errors",
        "expected",
        "fatal",
        "traceback",
        "killed",
        "aborted",
        "fault",
    ];
    let is_sign = |word: &str| signs.contains(&word) || word.ends_with("error") || word.starts_with("assert");
    (0..words.len()).any(|at| is_sign(words[at]) && !is_zero(at.checked_sub(1)) && words.get(at + 1) != Some(&"0"))
}

/// False for blank lines, quoted source, stack frames, passed tests, and what a client adds.
fn is_prose(line: &str) -> bool {
    let others = ["@ |*", "@|*", "@ │*", "@ @ │*", "> *", "|*", "at *", "File \"*", "✓ *", "✔ *", "ok *", "Exit code*"];
    let is_code =
        line.ends_with([';', '{']) && !line.contains(": ") || matches_any(line, &["assert *", "raise *", "self.*"]);
    line.contains(char::is_alphanumeric) && !matches_any(line, &others) && !is_code
}

/// `KeyError: 'id'`, `java.io.IOException: closed`, `Error [ERR_X]: …`
fn is_exception(line: &str) -> bool {
    line.split_once(": ").is_some_and(|(start, _)| {
        let name = start.split(" [").next().unwrap_or(start);
        !name.contains(' ') && (name.ends_with("Error") || name.ends_with("Exception"))
    })
}

/// ruff's `F401 …`, which has its place on the next line, as rustc's warnings do.
fn is_coded_diagnostic(lines: &[String]) -> bool {
    matches!(lines, [line, place, ..] if place.starts_with("--> ") && !line.starts_with(char::is_lowercase))
}

/// Go prints a test's messages after its `--- FAIL`, or with `-v` before it, where those of passing tests stand too.
fn go_test_message(output: &Output) -> Option<usize> {
    let failed = output.matching(&["--- FAIL: *"]).next()?;
    let is_message = |at: &usize| output.lines.get(*at).is_some_and(|line| matches_any(line, &["*_test.go:@:*"]));
    let after = (failed..output.lines.len()).find(|&at| !output.lines[at].starts_with("--- "));
    after.filter(is_message).or_else(|| (0..failed).rev().find(is_message))
}

/// The first line, with those after it that hold its point.
fn completed(lines: &[String]) -> String {
    let line = lines[0].as_str();
    let mut after = lines[1..]
        .iter()
        .take(6)
        .map(String::as_str)
        .filter(|line| !matches!(*line, "" | "+ actual - expected" | "{" | "["));
    let pieces: Vec<_> = if matches_any(line, &["expect(*", "Error: expect(*"]) {
        let values = after.filter(|line| matches_any(line, &["Expected*", "Received*"])).take(2);
        [line.split(" // ").next().unwrap_or(line)].into_iter().chain(values).collect()
    } else if matches_any(line, &["thread '*:", "error: |-", "Error Message:", "● Test suite failed to run"]) {
        let message = after.next().unwrap_or(line);
        let is_value = |line: &&str| matches_any(line, &["left: *", "right: *", "Expected: *", "Actual: *"]);
        let values: Vec<_> =
            if message.ends_with(':') { after.take(1).collect() } else { after.take_while(is_value).collect() };
        [message].into_iter().chain(values).collect()
    } else if line.ends_with(':') {
        [line].into_iter().chain(after.take(1)).collect()
    } else {
        vec![line.strip_prefix("E ").unwrap_or(line)]
    };
    pieces.join(" ")
}
