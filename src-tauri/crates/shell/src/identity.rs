//! What stays the same when a failure happens again: the tests' names, and the error without its places and times.

use crate::{
    failure::stated_in,
    output::{Output, matches_any},
};

/// A run in which everything fails is known by its first tests.
const MOST_TESTS: usize = 8;
/// An error of fewer words that quotes no name, such as "mismatched types", has too many causes.
const FEWEST_WORDS: usize = 5;

/// The lines that name a failed test: a pattern, and what stands before and after the name.
const NAMINGS: &[(&str, &str, &str)] = &[
    ("FAILED ~*", "::", " - "),
    ("ERROR ~*", "::", " - "),
    ("FAIL: ~ (*", "FAIL: ", " ("),
    ("ERROR: ~ (*)", "ERROR: ", " ("),
    ("--- FAIL: *", "FAIL: ", " ("),
    ("test * ... FAILED", "test ", " ..."),
    ("---- * stdout ----", "---- ", " stdout"),
    ("not ok @ - *", " - ", " # "),
    ("✖ * (*ms)", "✖ ", " ("),
    ("✕ *", "✕ ", " ("),
    ("● * › *", "● ", " ("),
    ("FAIL * > *", " > ", " ["),
    ("Failed ~ [*]", "Failed ", " ["),
    ("* > * FAILED", " > ", " FAILED"),
    ("[ERROR] ~ -- Time elapsed: * <<< *", "] ", " --"),
];

/// Errors that compare two values, and so say nothing without the test's name.
const COMPARISONS: &[&str] =
    &["assert*", "*Assert*", "*expect*", "*Expect*", "*Comparison*", "*left: *", "*_test.go*", "*, want *"];
/// What a runner says of any failure.
const SUMMARIES: &[&str] = &[
    "FAIL*",
    "*@ fail*",
    "*@ error*",
    "*@ problem*",
    "*test failed*",
    "*could not compile*",
    "*xit code*",
    "*xit status*",
];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FailureIdentity {
    /// Without their files.
    pub tests: Vec<String>,
    /// The line that states it, without line numbers, times, addresses and folders. None if there is only a summary.
    pub error: Option<String>,
    /// That line names its cause, so another test or command that prints it has the same trouble.
    pub is_error_specific: bool,
}

/// For the output of a run that failed.
pub fn failure_identity(output: &str) -> FailureIdentity {
    let (output, mut tests) = (Output::of(output), Vec::new());
    for name in output.lines.iter().filter_map(|line| test_named_in(line)) {
        if tests.len() < MOST_TESTS && !tests.iter().any(|known| known == name) {
            tests.push(name.to_owned());
        }
    }
    let stated = stated_in(&output).map(|line| match line.split_once(" - ") {
        // pytest's short summary is all that `tail` leaves.
        Some((_, error)) if matches_any(&line, &["FAILED *", "ERROR *"]) => error.to_owned(),
        _ => line,
    });
    let stated = stated.filter(|line| test_named_in(line).is_none() && !matches_any(line, SUMMARIES));
    let error = stated.as_deref().map(lasting_part).filter(|error| error.contains(char::is_alphabetic));
    let names_cause =
        |error: &String| error.contains(['\'', '"', '`', '‘']) || error.split(' ').count() >= FEWEST_WORDS;
    let is_comparison = stated.is_some_and(|line| matches_any(&line, COMPARISONS));
    FailureIdentity { tests, is_error_specific: !is_comparison && error.as_ref().is_some_and(names_cause), error }
}

fn test_named_in(line: &str) -> Option<&str> {
    let (_, before, after) = NAMINGS.iter().find(|(pattern, ..)| matches_any(line, &[pattern]))?;
    line.split_once(before)?.1.split(after).next().filter(|name| !name.is_empty())
}

fn lasting_part(line: &str) -> String {
    let (words, mut kept) = (line.split(' ').collect::<Vec<_>>(), Vec::new());
    for (at, word) in words.iter().enumerate() {
        let bare = word.trim_matches(|letter: char| !letter.is_alphanumeric());
        let is_counted = |before: &&str| matches!(*before, "line" | "column" | "pid" | "port");
        let is_unit = |after: &&str| matches!(after.trim_end_matches([',', '.', ')', ']']), "ms" | "s" | "seconds");
        let is_passing_number = matches_any(bare, &["@", "@.@"])
            && (words[..at].last().is_some_and(is_counted) || words.get(at + 1).is_some_and(is_unit));
        let is_time = matches_any(bare, &["@ms", "@s", "@.@ms", "@.@s", "@-@-@*", "@:@*", "0x~"]);
        // A place in the source, as `a.ts(3,7):` or `src/a.c:3:7:`, or a host with its port.
        let is_place = matches_any(word, &["*.*:@*", "*.*(@,@)*"]);
        if is_passing_number || is_time || is_place {
            continue;
        }
        let is_temporary = matches_any(word, &["*/tmp*", "*\\Temp\\*", "*/var/folders/*"]);
        kept.push(if is_temporary { "FILE" } else { word.rsplit(['/', '\\']).next().unwrap_or(word) });
    }
    kept.join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn line_numbers_times_and_folders_do_not_count() {
        for [one, other] in [
            [
                "src/a.ts(3,7): error TS2304: Cannot find name 'db'.",
                "lib/b.ts(41,2): error TS2304: Cannot find name 'db'.",
            ],
            [
                "Error: connect ECONNREFUSED 127.0.0.1:4012 after 31ms",
                "Error: connect ECONNREFUSED 127.0.0.1:977 after 8ms",
            ],
            ["OSError: no lock on '/srv/a/jobs.db' at line 4", "OSError: no lock on 'C:\\b\\jobs.db' at line 19"],
            [
                "FAILED a/test_x.py::test_key - KeyError: 'id'",
                "E   KeyError: 'id'\nFAILED test_y.py::test_key - KeyE...",
            ],
        ] {
            assert!(failure_identity(one).error.is_some(), "{one}");
            assert_eq!(failure_identity(one), failure_identity(other));
        }
    }

    #[test]
    fn only_an_error_that_names_its_cause_stands_without_its_test() {
        let is_specific = |line| failure_identity(line).is_error_specific;
        assert!(is_specific("ModuleNotFoundError: No module named 'yaml'"));
        for line in ["E assert 401 == 200", "error[E0308]: mismatched types", "4 failed, 6 passed in 0.31s"] {
            assert!(!is_specific(line), "{line}");
        }
    }
}
