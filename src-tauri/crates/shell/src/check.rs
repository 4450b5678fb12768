//! The checks in a line, each with a key that stays the same however the line dresses it.

use crate::{
    calls::{Call, calls},
    parse::parse,
    runners::CheckKind,
    spelling::usual_spelling,
    tools::tool,
    wrappers::is_among,
};

/// A run of tests, a build or a linter.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Check {
    /// A command line without wrappers, pipes, and the options that only change what is printed. It is for reading and
    /// comparing, and may not run: `uv run pytest` is `pytest`.
    pub key: String,
    pub kind: CheckKind,
}

/// The tests, builds and linters that a shell line runs, in order.
/// `ls`, `git status`, `echo npm test`, `npm install` and `pytest --version` give none.
///
/// A `cd` to an absolute path is taken to lead to the project's root. [`checks_in`] knows better.
pub fn checks(line: &str) -> Vec<Check> {
    checks_in(None, line)
}

/// Like [`checks`]. Given the project's root, `cd /project/web && npm test` is the same check as `cd web && npm test`.
pub fn checks_in(root: Option<&str>, line: &str) -> Vec<Check> {
    let check = |call: &Call| tool(&usual_spelling(&call.words)).map(|tool| Check::of(call, tool.kind, root));
    calls(&parse(line)).iter().filter_map(check).collect()
}

impl Check {
    pub(crate) fn of(call: &Call, kind: CheckKind, root: Option<&str>) -> Self {
        let mut words = without_cosmetics(usual_spelling(&call.words));
        if words.first().is_some_and(|program| program == "unittest") {
            words.splice(..0, ["python".into(), "-m".into()]);
        }
        let assignments = call.assignments.iter().filter(|assignment| chooses_tests(assignment));
        let command = assignments.chain(&words).map(|word| quoted(word)).collect::<Vec<_>>().join(" ");
        let key = match call.folder.way(root).as_str() {
            "" => command,
            folder => format!("cd {} && {command}", quoted(folder)),
        };
        Self { key, kind }
    }
}

/// Drops the options that change what is printed, or how soon a failing run stops, and not whether it passes.
fn without_cosmetics(words: Vec<String>) -> Vec<String> {
    let flags = "-q -qq -v -vv -vvv --quiet --verbose --silent --color --no-color --pretty --nocapture --no-capture \
        --no-fail-fast --no-header --nologo --no-daemon";
    let own_flags = match words.first().map(String::as_str) {
        Some("pytest") => "-x -s -xvs -xv -xq -vs -sv -ra -rA -rf --disable-warnings",
        Some("mvn" | "mvnw") => "-B --batch-mode -ntp",
        Some("npm") => "-s",
        Some("vitest") => "--run",
        Some("go") => "-count=1",
        _ => "",
    };
    let valued = "--color --tb --reporter --test-reporter --console --message-format --output-format --pretty";
    let mut kept = Vec::new();
    let mut words = words.into_iter().peekable();
    while let Some(word) = words.next() {
        if is_among(&word, flags) || is_among(&word, own_flags) {
            words.next_if(|value| is_among(value, "always never auto true false"));
        } else if is_among(&word, valued) {
            words.next();
        } else if !word.split_once('=').is_some_and(|(option, _)| is_among(option, valued)) {
            kept.push(word);
        }
    }
    kept.pop_if(|last| last == "--");
    kept
}

/// `TEST=cart make test` runs other tests than `make test`, while `CI=1 make test` does not.
fn chooses_tests(assignment: &str) -> bool {
    let name = assignment.split('=').next().unwrap_or_default();
    is_among(name.rsplit('_').next().unwrap_or(name), "TEST TESTS SPEC FILTER GREP PATTERN ONLY SUITE ADDOPTS")
}

/// Quoted only where a reader would mistake where the word ends, so that `--grep=cart` and `*.py` stay as typed.
fn quoted(word: &str) -> String {
    let is_clear =
        !word.is_empty() && !word.contains(|letter: char| letter.is_whitespace() || "'\"|&;<>()".contains(letter));
    if is_clear { word.into() } else { shell_words::quote(word).into() }
}
