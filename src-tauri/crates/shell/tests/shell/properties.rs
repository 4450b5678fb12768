use belay_shell::{Verdict, checks, failure_line, git_commands};
use belay_testkit::seeded;
use proptest::{collection::vec, prelude::*, sample::select};

use crate::judged;

/// The verdict on the line's check.
fn read_every_way(line: &str, output: &str) -> Verdict {
    git_commands(line);
    failure_line(output);
    let judgement = judged(line, 0, output);
    assert!(checks(line).is_empty() || judgement.check.is_some(), "{line}");
    judgement.check.map_or(Verdict::Unknown, |_| judgement.verdict)
}

fn garbage() -> impl Strategy<Value = String> {
    let pieces = "pytest|npm test|git|cd|sh -c|timeout|python -m|uv run|exit|echo $?|tail -|grep|if|then|fi|\
        for|do|done|case|in|esac| | | |\n|\r|;|&|&&|(|)|{|}|$(|${|$((|`|'|\"|\\|\
        <<|<<E|\nE\n|>|2>&1|<(|!|#|=|[[|]]|-|é|\u{10ffff}|\0|\x1b[|1";
    let pieces: Vec<_> = pieces.split('|').chain(["|", "||"]).collect();
    vec(select(pieces), 0..40).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn a_failed_summary_never_passes_whatever_the_line(line in garbage(), noise in garbage()) {
        let output = format!("{noise}\n4 failed, 6 passed in 0.12s\n");
        read_every_way(&line, &output);
        let judgement = judged(&line, 0, &output);
        let is_pytest = judgement.check.is_some_and(|check| check.key.starts_with("pytest"));
        prop_assert!(!is_pytest || judgement.verdict != Verdict::Passed);
    }
}

#[test]
fn deep_and_long_lines_overflow_nothing() {
    let nested = |open: &str, close: &str, depth| format!("{}pytest | tail{}", open.repeat(depth), close.repeat(depth));
    let shapes = [
        ("( ", " )"),
        ("{ ", "; }"),
        ("$(", ")"),
        ("\"$(", ")\""),
        ("${a:-", "}"),
        ("$((", "))"),
        ("if a; then ", "; fi"),
        ("a && ", ""),
        ("a | ", ""),
        ("! ", ""),
        ("eval ", ""),
        ("env ", ""),
        ("cd a; ", ""),
        ("<<E ", ""),
        ("<<", ""),
        ("x=(", ""),
        ("{\u{10ffff}", ""),
        ("pytest | tail; ", ""),
        ("eval '( ( ( ( ( ( ( ( ( ( ( ( ( ( ( ' ", " ' ) ) ) ) ) ) ) ) ) ) ) ) ) ) )'"),
    ];
    for (open, close) in shapes {
        for depth in [12, 1000, 40_000] {
            assert_eq!(read_every_way(&nested(open, close, depth), ""), Verdict::Unknown, "{open} × {depth}");
        }
    }
}

/// Lines made at random, run by a real bash in which `pytest` passes or fails without a word.
#[cfg(unix)]
mod against_bash {
    use std::process::Command;

    use super::*;

    fn line() -> impl Strategy<Value = String> {
        let others = ["true", "false", "ls /none", "exit 0", "exit 1", "set -e", "set -o pipefail", "echo \"code $?\""];
        let command = prop_oneof![Just("CHECK"), select(others.to_vec())].prop_map(String::from);
        let forms = vec![
            "A && B",
            "A || B",
            "A; B",
            "A\nB",
            "A | cat",
            "A 2>&1 | tail -1",
            "A | { B; }",
            "( A )",
            "{ A; }",
            "! { A; }",
            "if A; then B; fi",
            "for i in 1 2; do A; done",
            "x=$( A )",
            "echo $( A )",
            "{ A; } & B",
            "A > /dev/null && B",
            "A || exit 1\nB",
            "A; exit $?",
            "A; echo \"code ${PIPESTATUS[0]}\"",
        ];
        let tree = command.prop_recursive(3, 8, 2, move |inner| {
            (select(forms.clone()), inner.clone(), inner).prop_map(|(form, a, b)| {
                // `A` also occurs in `PIPESTATUS`.
                form.replacen('A', "\0", 1).replacen('B', &b, 1).replacen('\0', &a, 1)
            })
        });
        tree.prop_map(|line| line.replacen("CHECK", "pytest", 1).replace("CHECK", "true"))
    }

    proptest! {
        #![proptest_config(seeded(600))]

        #[test]
        fn a_verdict_is_what_the_check_really_did(line in line(), passes: bool) {
            let code = u8::from(!passes);
            let script = format!("exec 3>&2 2>/dev/null; pytest() {{ echo ran >&3; return {code}; }}\n{line}");
            let run = Command::new("bash").args(["-c", &script]).env_remove("BASH_ENV").output().unwrap();
            let judgement = judged(&line, run.status.code().unwrap_or(1).into(), &String::from_utf8_lossy(&run.stdout));
            let truth = match (run.stderr.starts_with(b"ran"), passes) {
                (false, _) => Verdict::Unknown,
                (true, true) => Verdict::Passed,
                (true, false) => Verdict::Failed,
            };
            let is_true = [truth, Verdict::Unknown].contains(&judgement.verdict);
            prop_assert!(judgement.check.is_none() || is_true, "{judgement:?}");
        }
    }
}
