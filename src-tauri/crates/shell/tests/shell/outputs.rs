//! Real programs' output, whole and cut.
//!
//! Each file in `tests/outputs` is one run on a tiny project, with both streams in one pipe and only paths replaced.
//! Its head gives the program's version, the line, its exit code, what the project was made to do (`passed`, `failed`,
//! `empty` if no test ran, or `failed beside its summary` if that counts only passes), and some words of the failure.

use std::{collections::HashMap, fs, path::Path};

use belay_shell::{Ran, Verdict, failure_line, judge};

use crate::judged;

pub struct Capture {
    pub name: String,
    pub line: String,
    pub exit_code: i64,
    pub truth: String,
    pub failure: Option<String>,
    pub output: String,
}

pub fn captures() -> Vec<Capture> {
    let read = |path: &Path| {
        let text = fs::read_to_string(path).unwrap().replace("\r\n", "\n");
        let (head, output) = text.split_once("\n---\n").unwrap();
        let head: HashMap<_, _> = head.lines().map(|line| line.split_once(": ").unwrap()).collect();
        Capture {
            name: path.file_stem().unwrap().to_str().unwrap().into(),
            line: head["line"].into(),
            exit_code: head["exit"].parse().unwrap(),
            truth: head["truth"].into(),
            failure: head.get("failure").map(|words| words.to_string()),
            output: output.into(),
        }
    };
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/outputs");
    let mut captures: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| read(&entry.unwrap().path())).collect();
    captures.sort_by(|a, b| a.name.cmp(&b.name));
    assert!(!captures.is_empty());
    captures
}

pub fn capture(name: &str) -> Capture {
    captures().into_iter().find(|capture| capture.name == name).unwrap()
}

impl Capture {
    /// The verdict behind `| cat`, `| tail -N`, `| head -N` or `| grep -E 'a|b'`.
    pub fn through(&self, filter: &str) -> Verdict {
        let lines: Vec<_> = self.output.split_inclusive('\n').collect();
        let count = |number: &str| number.parse::<usize>().unwrap().min(lines.len());
        let shown = match filter.split_once(" -") {
            Some(("tail", number)) => lines[lines.len() - count(number)..].concat(),
            Some(("head", number)) => lines[..count(number)].concat(),
            Some(("grep", pattern)) => {
                let words: Vec<_> = pattern.split('\'').nth(1).unwrap().split('|').collect();
                lines.iter().filter(|line| words.iter().any(|word| line.contains(word))).copied().collect()
            }
            _ => self.output.clone(),
        };
        let exit_code = i64::from(filter.starts_with("grep") && shown.is_empty());
        judged(&format!("{} 2>&1 | {filter}", self.line), exit_code, &shown).verdict
    }
}

const GREPS: [&str; 6] = [
    "grep -E 'pass|Pass|ok|OK|SUCCESS'",
    "grep -E 'fail|FAIL|error'",
    "grep -E 'test result'",
    "grep -E 'Tests'",
    "grep -E 'Test|BUILD'",
    "grep -E 'Checked|Finished|Ran'",
];

fn assert_none(wrong: Vec<String>) {
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_run_with_its_own_exit_code_is_judged_by_it_unless_the_output_objects() {
    let wrong = |capture: Capture| {
        let expected = match (capture.truth.as_str(), capture.exit_code) {
            (_, 1..) => Verdict::Failed,
            ("passed", _) => Verdict::Passed,
            _ => Verdict::Unknown,
        };
        let judgement = judged(&capture.line, capture.exit_code, &capture.output);
        (judgement.verdict != expected || judgement.check.is_none()).then(|| format!("{}: {judgement:?}", capture.name))
    };
    assert_none(captures().into_iter().filter_map(wrong).collect());
}

#[test]
fn no_cut_makes_a_failed_or_empty_run_pass_or_a_passed_one_fail() {
    let mut wrong = Vec::new();
    // Where the summary itself says that all passed, a cut can leave nothing to tell the run from one that did.
    for capture in captures().into_iter().filter(|capture| capture.truth != "failed beside its summary") {
        let counts = 1..=capture.output.lines().count().min(30) + 6;
        let cuts = counts.flat_map(|count| [format!("tail -{count}"), format!("head -{count}")]);
        let forbidden = if capture.truth == "passed" { Verdict::Failed } else { Verdict::Passed };
        let filters = cuts.chain(GREPS.map(String::from)).chain(["cat".into()]);
        wrong
            .extend(filters.filter(|it| capture.through(it) == forbidden).map(|it| format!("{} | {it}", capture.name)));
    }
    assert_none(wrong);
}

#[test]
fn the_whole_output_decides_where_the_exit_code_is_lost() {
    let wrong = |capture: Capture| {
        let expected = match capture.truth.as_str() {
            // A plain script has no summary.
            _ if capture.name == "node-script-fails" => Verdict::Unknown,
            "passed" => Verdict::Passed,
            "failed" | "failed beside its summary" => Verdict::Failed,
            _ => Verdict::Unknown,
        };
        let verdict = capture.through("cat");
        (verdict != expected).then(|| format!("{}: {verdict:?}", capture.name))
    };
    assert_none(captures().into_iter().filter_map(wrong).collect());
}

#[test]
fn a_cut_output_passes_only_if_it_shows_a_test_and_would_have_shown_a_failure() {
    use Verdict::*;
    let cases = [
        ("pytest-fails", "tail -1", Failed),
        ("pytest-passes", "tail -1", Passed),
        ("pytest-passes", "head -5", Unknown),
        ("pytest-passes", "grep -E 'passed|failed'", Passed),
        ("unittest-passes", "tail -5", Passed),
        ("unittest-passes", "tail -1", Unknown),
        ("unittest-fails", "tail -1", Failed),
        ("cargo-test-lib-passes", "tail -5", Passed),
        ("cargo-test-passes", "tail -5", Unknown),
        ("cargo-test-passes", "tail -15", Passed),
        ("cargo-test-passes", "head -10", Unknown),
        ("cargo-test-passes", "head -100", Passed),
        ("cargo-test-passes", "grep -E 'test result'", Unknown),
        ("cargo-test-passes", "grep -E 'test result|error'", Passed),
        ("cargo-test-first-binary-fails", "tail -5", Failed),
        ("cargo-build-passes", "tail -1", Passed),
        ("clippy-fails", "tail -1", Failed),
        ("nextest-passes", "tail -1", Passed),
        ("go-test-passes", "tail -5", Passed),
        ("go-test-passes", "head -1", Unknown),
        ("go-test-passes", "grep -E 'ok'", Unknown),
        ("go-test-passes", "grep -E 'ok|FAIL'", Passed),
        ("go-test-first-package-fails", "tail -1", Failed),
        ("node-spec-passes", "tail -10", Passed),
        ("node-spec-passes", "tail -5", Unknown),
        ("node-tap-fails", "tail -5", Failed),
        ("jest-passes", "tail -5", Passed),
        ("jest-passes", "tail -4", Unknown),
        ("jest-suite-fails", "tail -5", Failed),
        ("vitest-passes", "tail -5", Passed),
        ("vitest-unhandled-fails", "tail -5", Failed),
        ("maven-passes", "tail -15", Passed),
        ("maven-passes", "tail -5", Unknown),
        ("maven-fails", "tail -5", Failed),
        ("gradle-passes", "tail -5", Passed),
        ("gradle-fails", "tail -5", Failed),
        ("tsc-fails", "head -5", Failed),
        ("mypy-passes", "tail -1", Passed),
        ("pytest-exit-fails", "tail -2", Failed),
        ("jest-threshold-fails", "tail -10", Failed),
    ];
    let wrong = |(name, filter, expected)| {
        let verdict = capture(name).through(filter);
        (verdict != expected).then(|| format!("{name} | {filter}: {verdict:?}"))
    };
    assert_none(cases.into_iter().filter_map(wrong).collect());
}

#[test]
fn the_quoted_line_states_the_failure() {
    let wrong = |capture: Capture| {
        let (words, line) = (capture.failure?, failure_line(&capture.output).unwrap_or_default());
        (!line.contains(&words)).then(|| format!("{}: {line}", capture.name))
    };
    assert_none(captures().into_iter().filter_map(wrong).collect());
    assert_eq!(failure_line(" \n\n"), None);
    assert_eq!(failure_line("Exit code 3\nstarting\nthe disk is full\n").unwrap(), "the disk is full");
}

#[test]
fn colours_line_endings_and_progress_lines_change_nothing() {
    for capture in captures() {
        let line = format!("{} 2>&1 | cat", capture.line);
        let dressed: String =
            capture.output.lines().map(|it| format!("[ 50%] working\r\x1b[2K\x1b[1;31m{it} \x1b[0m\r\n")).collect();
        let dressed = dressed.replace("[ 50%] working\r\x1b[2K\x1b[1;31m \x1b[0m", "");
        assert_eq!(judged(&line, 0, &dressed).verdict, judged(&line, 0, &capture.output).verdict, "{}", capture.name);
    }
}

#[test]
fn a_summary_is_found_at_the_end_of_megabytes() {
    let output = "a line of a test's log\n".repeat(200_000) + &capture("pytest-fails").output;
    let judgement = judged("pytest -s | cat", 0, &output);
    assert_eq!((judgement.verdict, judgement.failure.as_deref()), (Verdict::Failed, Some("assert 4 == 3")));
}

#[test]
fn passing_packages_prove_nothing_of_a_run_that_may_not_have_ended() {
    let output = capture("go-test-passes").output;
    let unreported = Ran { line: "go test ./...", exit_code: None, failed: false, output: &output };
    assert_eq!(judge(&unreported).verdict, Verdict::Unknown);
    assert_eq!(judged("timeout 60 go test ./... | tail", 0, &output).verdict, Verdict::Unknown);
    assert_eq!(
        judged("go test ./... | cat", 0, &format!("{output}... [90 lines truncated]")).verdict,
        Verdict::Unknown
    );
    let output = capture("cargo-test-lib-passes").output + "     Running tests/slow.rs (target/debug/deps/slow)\n";
    assert_eq!(judged("timeout 60 cargo test 2>&1 | tail", 0, &output).verdict, Verdict::Unknown);
}

#[test]
fn a_gap_in_the_middle_leaves_the_end_to_decide() {
    let output = format!("compiling\n[…]\n{}", capture("go-test-passes").output);
    assert_eq!(judged("go test ./... | cat", 0, &output).verdict, Verdict::Passed);
    assert_eq!(judged("go test ./... | head -100", 0, &output).verdict, Verdict::Unknown);
}

#[test]
fn a_summary_that_a_filter_rewrote_is_no_pass() {
    assert_eq!(judged("pytest | grep -o '[0-9]* passed.*'", 0, "6 passed in 0.12s").verdict, Verdict::Unknown);
    assert_eq!(judged("pytest | tail -c 18", 0, "6 passed in 0.12s").verdict, Verdict::Unknown);
    assert_eq!(judged("pytest | grep -v Warning", 0, "6 passed in 0.12s").verdict, Verdict::Passed);
}
