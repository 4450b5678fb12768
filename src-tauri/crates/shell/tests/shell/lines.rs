//! Whose exit code a line gives.

use belay_shell::{
    Ran,
    Verdict::{self, *},
    judge,
};

use crate::{judged, outputs::capture};

/// An output that says nothing either way.
const CHATTER: &str = "working\n";

fn assert_by_code(cases: &[(&str, Verdict, Verdict)]) {
    for &(line, on_zero, on_one) in cases {
        assert_eq!((judged(line, 0, CHATTER).verdict, judged(line, 1, CHATTER).verdict), (on_zero, on_one), "{line}");
    }
}

/// The verdict, and the key of the check that it speaks of.
fn told(line: &str, exit_code: i64, captures: &[&str]) -> (Verdict, String) {
    let judgement = judged(line, exit_code, &captures.iter().map(|name| capture(name).output).collect::<String>());
    (judgement.verdict, judgement.check.map(|check| check.key).unwrap_or_default())
}

#[test]
fn an_exit_code_is_believed_only_where_it_is_the_checks_own() {
    assert_by_code(&[
        ("pytest", Passed, Failed),
        ("pytest > /dev/null 2>&1", Passed, Failed),
        ("pytest | tail -5", Unknown, Unknown),
        ("pytest |& tee log", Unknown, Unknown),
        ("pytest | grep FAIL", Unknown, Unknown),
        ("yes | pytest", Passed, Failed),
        ("set -o pipefail; pytest 2>&1 | tail -5", Passed, Failed),
        ("set -euo pipefail\npytest | tee log", Passed, Failed),
        ("bash -o pipefail -c 'pytest | tail'", Passed, Failed),
        ("set -o pipefail; pytest | head -5", Passed, Unknown),
        ("set -o pipefail; pytest | grep FAIL", Passed, Unknown),
        ("set -o pipefail; set +o pipefail; pytest | tail", Unknown, Unknown),
        ("(set -o pipefail); pytest | tail", Unknown, Unknown),
        ("set -o pipefail; sh -c 'pytest | tail'", Unknown, Unknown),
        ("pytest; ls", Unknown, Unknown),
        ("ls; pytest", Passed, Failed),
        ("ls\npytest\n", Passed, Failed),
        ("pytest | sort | uniq\nls > x", Unknown, Unknown),
        ("set -e; pytest; ls", Unknown, Unknown),
        ("set -e; ls; pytest", Passed, Unknown),
        ("pytest || true", Unknown, Unknown),
        ("ls || pytest", Unknown, Failed),
        ("pytest && echo ok || echo failed", Unknown, Unknown),
        ("pytest || exit 1; echo done", Passed, Failed),
        ("pytest || exit 0", Unknown, Unknown),
        ("pytest; exit $?", Passed, Failed),
        ("[ -f x ] || exit 0; pytest", Unknown, Unknown),
        ("cd x && pytest && echo ok", Passed, Failed),
        ("cd x && pytest 2>&1 | tail", Unknown, Unknown),
        ("pytest && ls 2>&1 | tail", Passed, Failed),
        ("pytest && git commit -am x", Passed, Unknown),
        ("pip install . && pytest", Passed, Unknown),
        ("pytest &", Unknown, Unknown),
        ("pytest & wait", Unknown, Unknown),
        ("! pytest", Unknown, Unknown),
        ("! { true; } | { pytest; }", Unknown, Unknown),
        ("set -e && false; pytest", Passed, Unknown),
        ("! yes | pytest", Unknown, Unknown),
        ("(cd x && pytest)", Passed, Failed),
        ("{ pytest; } | tail", Unknown, Unknown),
        ("echo $(pytest)", Unknown, Unknown),
        ("out=$(pytest)", Passed, Failed),
        ("export out=$(pytest)", Unknown, Unknown),
        ("if pytest; then echo ok; fi", Unknown, Unknown),
        ("for f in a b; do pytest $f; done", Unknown, Unknown),
        ("t() { pytest; }", Unknown, Unknown),
        ("ls | xargs pytest", Unknown, Unknown),
        ("cat > t.py <<'EOF'\nx = 1 | 2; 'it\nEOF\npytest t.py", Passed, Failed),
        ("pytest <<EOF | tail\ny\nEOF", Unknown, Unknown),
        ("pytest 2>&1 | Select-Object -Last 5", Unknown, Unknown),
        ("pytest; if ($LASTEXITCODE) { Write-Host 'no' }", Unknown, Unknown),
        ("pytest 'unclosed", Unknown, Unknown),
    ]);
}

#[test]
fn a_line_without_a_check_is_judged_by_its_first_program_or_whole_chain() {
    assert_by_code(&[
        ("./run.sh", Passed, Failed),
        ("cd x && ./run.sh $(date) && ls", Passed, Failed),
        ("./run.sh | tail", Unknown, Unknown),
        ("./run.sh; ls", Unknown, Unknown),
        ("./run.sh || true", Unknown, Unknown),
        ("echo hi", Passed, Failed),
        ("exit 1", Passed, Failed),
        ("", Unknown, Unknown),
    ]);
    assert_eq!(judged("git status", 0, CHATTER).check, None);
}

#[test]
fn a_failed_cd_is_not_a_failed_test() {
    for output in ["bash: line 1: cd: x: No such file or directory", "(eval):cd:1: no such file or directory: x", ""] {
        assert_eq!(judged("cd x && pytest", 1, output).verdict, Unknown, "{output}");
    }
    let output = "bash: line 1: .venv/bin/activate: No such file or directory";
    assert_eq!(judged("source .venv/bin/activate && pytest", 1, output).verdict, Unknown);
}

#[test]
fn a_code_that_the_line_prints_counts() {
    let verdict = |line, output| judged(line, 0, output).verdict;
    assert_eq!(verdict("tsc; echo $?", "0\n"), Passed);
    assert_eq!(verdict("tsc > log; echo \"exit: $?\"; ls", "exit: 2\nlog\n"), Failed);
    assert_eq!(verdict("tsc | tail; echo $?", "0\n"), Unknown);
    assert_eq!(verdict("tsc | tail; echo \"rc=${PIPESTATUS[0]}\"", "rc=0\n"), Passed);
    assert_eq!(verdict("(tsc | tail); echo ${PIPESTATUS[0]}", "0\n"), Unknown);
    assert_eq!(verdict("ls | grep x && tsc; echo ${PIPESTATUS[0]}", "0\n"), Unknown);
    assert_eq!(verdict("tsc; echo $? > code; echo 0", "0\n"), Unknown);
    assert_eq!(verdict("tsc; ls; echo $?", "0\n"), Unknown);
    assert_eq!(verdict("tsc; echo $?", "0\nmore\n"), Unknown);
}

#[test]
fn a_run_that_was_stopped_fails_and_one_with_no_code_goes_by_its_summary() {
    let output = capture("pytest-passes").output;
    let verdict = |line, failed, output| judge(&Ran { line, exit_code: None, failed, output }).verdict;
    assert_eq!(verdict("pytest", true, ""), Failed);
    assert_eq!(verdict("pytest | tail", true, &output), Unknown);
    assert_eq!(verdict("pytest", false, &output), Passed);
    assert_eq!(verdict("pytest", false, CHATTER), Unknown);
}

#[test]
fn the_verdict_names_the_check_that_failed_and_otherwise_the_tests() {
    let line = "ruff check . && pytest && mypy .";
    assert_eq!(told(line, 0, &["ruff-passes", "pytest-passes", "mypy-passes"]), (Passed, "pytest".into()));
    assert_eq!(told(line, 1, &["ruff-fails"]), (Failed, "ruff check .".into()));
    assert_eq!(told(line, 1, &["ruff-passes", "pytest-passes", "mypy-fails"]), (Failed, "mypy .".into()));
    assert_eq!(told("npm test && npm run lint", 1, &["jest-passes", "eslint-fails"]), (Failed, "npm run lint".into()));
    assert_eq!(told("cargo build && cargo test", 101, &["cargo-build-fails"]), (Failed, "cargo build".into()));
    let line = "cargo build && cargo test && cargo clippy";
    assert_eq!(told(line, 101, &["cargo-build-passes", "cargo-test-does-not-compile"]).1, "cargo test");
    assert_eq!(told(line, 101, &["cargo-build-passes", "cargo-test-fails"]).1, "cargo test");
    assert_eq!(told(line, 101, &["cargo-build-passes", "cargo-test-passes", "clippy-fails"]).1, "cargo clippy");
    assert_eq!(told("npm run lint && npm test", 1, &["jest-fails"]).1, "npm test");
    let line = "pytest a.py | tail -20; pytest b.py | tail -20";
    assert_eq!(told(line, 0, &["pytest-passes", "pytest-fails"]), (Failed, "pytest b.py".into()));
    assert_eq!(told(line, 0, &["pytest-fails", "pytest-passes"]), (Failed, "pytest a.py".into()));
    assert_eq!(told(line, 0, &["pytest-passes", "pytest-passes"]).0, Passed);
    assert_eq!(told(line, 0, &["pytest-passes"]).0, Unknown);
    assert_eq!(told("pytest | cat; git stash; pytest | cat", 0, &["pytest-fails", "pytest-passes"]).0, Unknown);
}

#[test]
fn tests_are_not_failed_by_an_install_before_them_or_a_commit_after_them() {
    assert_eq!(told("pytest && git commit -am x", 1, &["pytest-passes", "ruff-fails"]), (Passed, "pytest".into()));
    assert_eq!(told("npm test && git commit -am x", 1, &["jest-passes", "eslint-fails"]).0, Unknown);
    assert_eq!(judged("npm ci && npm test", 1, "npm error code EUSAGE").verdict, Unknown);
    assert_eq!(told("pytest && git commit -am x", 1, &["pytest-fails"]).0, Failed);
}

#[test]
fn a_script_is_a_check_if_it_prints_a_summary() {
    assert_eq!(told("./ci.sh | tail -50", 0, &["pytest-fails"]), (Failed, "./ci.sh".into()));
    assert_eq!(told("./ci.sh | tail -50", 0, &["pytest-passes"]), (Passed, "./ci.sh".into()));
    assert_eq!(told("docker compose run web pytest", 1, &["pytest-fails"]).1, "docker compose run web pytest");
    assert_eq!(told("./ci.sh", 0, &["pytest-fails"]).0, Failed);
    assert_eq!(told("./run.sh | tail", 0, &["cargo-build-passes"]), (Unknown, String::new()));
    assert_eq!(told("npm test | cat", 0, &["cargo-build-passes"]).0, Unknown);
    assert_eq!(told("npm test | cat", 0, &["jest-passes", "tsc-fails"]).0, Failed);
    assert_eq!(told("npm test | cat", 0, &["jest-passes", "node-script-fails"]).0, Unknown);
}

#[test]
fn a_log_counts_only_if_this_line_wrote_it() {
    assert_eq!(told("cat old.log", 0, &["pytest-fails"]).1, "");
    assert_eq!(told("pytest > log 2>&1; tail -20 log", 0, &["pytest-passes"]).0, Passed);
    assert_eq!(told("pytest > log 2>&1; tail -20 log", 0, &["pytest-fails"]).0, Failed);
    assert_eq!(told("pytest > log 2>&1; cat old.log", 0, &["pytest-passes"]).0, Unknown);
    assert_eq!(told("pytest > log 2>&1; cat old.log", 0, &["pytest-fails"]).0, Unknown);
    assert_eq!(told("pytest >> log 2>&1; cat log", 0, &["pytest-passes"]).0, Unknown);
    assert_eq!(told("cat old.log; pytest | head -1", 0, &["pytest-passes"]).0, Unknown);
}
