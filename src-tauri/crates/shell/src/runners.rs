//! What each test runner, compiler and linter prints when it passes and when it fails.
//!
//! The patterns are those of `output`: `*` is any text, `~` a word, `@` a number and `+` a number above zero.

use crate::output::{Output, matches_any};

/// In the order in which they speak for a line that runs several.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum CheckKind {
    Test,
    Build,
    Lint,
}

#[derive(PartialEq)]
pub struct Runner {
    pub kind: CheckKind,
    /// Any of these lines proves a failure.
    pub failed: &'static [&'static str],
    /// Any of these says that it ran no test, unless a `passed` line says otherwise.
    pub nothing_ran: &'static [&'static str],
    /// Any of these that is neither of the above says that something ran and passed.
    pub passed: &'static [&'static str],
    /// A pass also needs one line from each of these sets.
    pub confirmed_by: &'static [&'static [&'static str]],
    pub summary: Summary,
}

/// How much a `passed` line speaks for.
#[derive(Clone, Copy, PartialEq)]
pub enum Summary {
    /// The whole run.
    Final,
    /// The whole run, unless a line like this one follows.
    Unless(&'static str),
    /// One package or binary. If any of them failed, the run ends with a line like this one.
    PerPiece { closing_failure: &'static str },
    /// One project, and nothing at the end tells of the others.
    PerProject,
}

const TESTS: Runner = Runner {
    kind: CheckKind::Test,
    failed: &[],
    nothing_ran: &[],
    passed: &[],
    confirmed_by: &[],
    summary: Summary::Final,
};
const BUILD: Runner = Runner { kind: CheckKind::Build, ..TESTS };
const LINT: Runner = Runner { kind: CheckKind::Lint, ..TESTS };

pub const PYTEST: Runner = Runner {
    failed: &[
        "+ failed* in @*s*",
        "+ error* in @*s*",
        "+ *, + error* in @*s*",
        "+ *, + subtests failed* in @*s*",
        "FAILED *.py::*",
        "ERROR *.py::*",
        "!* KeyboardInterrupt !*",
        "!* Interrupted: *",
        "!* _pytest.outcomes.Exit: *",
        "*Fatal Python error: *",
        "FAIL Required test coverage *",
    ],
    nothing_ran: &["no tests ran in @*", "+ skipped* in @*s*", "+ deselected* in @*s*", "+ warning* in @.@s*"],
    passed: &["+ passed* in @*s*"],
    ..TESTS
};

pub const UNITTEST: Runner = Runner {
    failed: &["FAILED (*=+*)", "FAIL: test~ (*)*", "ERROR: test~ (*)*"],
    nothing_ran: &["Ran 0 tests in *"],
    passed: &["Ran + test* in @.@s"],
    confirmed_by: &[&["OK", "OK (*)"]],
    ..TESTS
};

pub const CARGO_TEST: Runner = Runner {
    failed: &[
        "test result: FAILED.*",
        "test * ... FAILED",
        "error: test failed*",
        "error: doctest failed*",
        "error: + target* failed:",
    ],
    nothing_ran: &["test result: ok. 0 passed*"],
    passed: &["test result: ok. + passed*"],
    summary: Summary::PerPiece { closing_failure: "error: test failed, to rerun pass" },
    ..TESTS
};

pub const NEXTEST: Runner = Runner {
    failed: &["Summary [*] *run: *+ failed*", "Summary [*] *run: *+ timed out*", "error: test run failed"],
    nothing_ran: &["Summary [*] 0 tests run*"],
    passed: &["Summary [*] + test run: + passed*", "Summary [*] + tests run: + passed*"],
    ..TESTS
};

pub const GO_TEST: Runner = Runner {
    failed: &["FAIL", "FAIL ~ @.@s", "FAIL ~ [* failed]", "--- FAIL: *", "{*\"Action\":\"fail\"*"],
    nothing_ran: &["? ~ [no test files]", "ok * [no tests to run]"],
    passed: &["ok ~ @.@s*", "ok ~ (cached)*"],
    summary: Summary::PerPiece { closing_failure: "FAIL" },
    ..TESTS
};

/// The spec reporter begins its summary's lines with `ℹ`, and TAP with `#`.
pub const NODE: Runner = Runner {
    failed: &[
        "ℹ fail +",
        "# fail +",
        "ℹ cancelled +",
        "# cancelled +",
        "✖ failing tests:",
        "failureType: 'hookFailed'",
    ],
    nothing_ran: &["ℹ pass 0", "# pass 0"],
    passed: &["ℹ pass +", "# pass +"],
    confirmed_by: &[&["ℹ fail 0", "# fail 0"], &["ℹ cancelled 0", "# cancelled 0"]],
    // A suite's hook can fail without being counted.
    summary: Summary::Unless("✖ failing tests:"),
    ..TESTS
};

/// A file that does not load fails its suite, and no test.
pub const JEST: Runner = Runner {
    failed: &["Test Suites: + failed*", "Tests: + failed*", "FAIL *.test.*", "FAIL *.spec.*", "Jest: *threshold*"],
    nothing_ran: &["No tests found*", "Tests: + skipped, @ total", "Tests: 0 total"],
    passed: &["Tests: *+ passed, @ total"],
    confirmed_by: &[&["Test Suites: *+ passed, *total"]],
    ..TESTS
};

pub const VITEST: Runner = Runner {
    failed: &[
        "Test Files + failed*",
        "Tests + failed*",
        "Errors + error*",
        "Type Errors + failed",
        "FAIL *.test.*",
        "FAIL *.spec.*",
        "ERROR: Coverage for *",
    ],
    nothing_ran: &["No test files found*", "Tests + skipped*", "Tests no tests"],
    passed: &["Tests + passed*(@)"],
    confirmed_by: &[&["Test Files + passed*"]],
    summary: Summary::Unless("     Errors  1 error"),
    ..TESTS
};

pub const MOCHA: Runner = Runner {
    failed: &["+ failing"],
    nothing_ran: &["0 passing (*)"],
    passed: &["+ passing (*)"],
    summary: Summary::Unless("  1 failing"),
    ..TESTS
};

pub const DOTNET_TEST: Runner = Runner {
    failed: &[
        "Failed! - Failed: *",
        "Failed * [*s]",
        "Test Run Failed.",
        "Test Run Aborted*",
        "The active test run was aborted*",
        "Test summary: total: @, failed: +*",
        "Test run summary: Failed!*",
    ],
    nothing_ran: &["No test is available in *", "No test matches the given *", "Skipped! - Failed: 0, Passed: 0*"],
    passed: &["Passed! - Failed: 0, Passed: +*", "Test Run Successful.", "Test summary: *failed: 0, succeeded: +*"],
    summary: Summary::PerProject,
    ..TESTS
};

pub const MAVEN_TEST: Runner = Runner {
    failed: &["*Tests run: @, Failures: +*", "*Tests run: @, Failures: @, Errors: +*"],
    nothing_ran: &["[INFO] No tests to run.", "[INFO] Tests are skipped.", "*Tests run: 0, *"],
    passed: &["*Tests run: +, Failures: 0, Errors: 0, Skipped: @"],
    confirmed_by: &[MAVEN.passed],
    ..TESTS
};

/// Gradle counts no tests when they pass, so a test task that had sources stands for them.
pub const GRADLE_TEST: Runner = Runner {
    failed: &["+ test* completed, + failed*", "> Task :*est FAILED"],
    nothing_ran: &["> Task *:test NO-SOURCE", "> Task *:test SKIPPED"],
    passed: &["> Task *:test", "> Task *:test UP-TO-DATE", "> Task *:test FROM-CACHE", "> Task *UnitTest"],
    confirmed_by: &[GRADLE.passed],
    ..TESTS
};

pub const MAVEN: Runner = Runner {
    failed: &["[INFO] BUILD FAILURE", "[ERROR] Failed to execute goal *", "[ERROR] [Help 1] *"],
    passed: &["[INFO] BUILD SUCCESS"],
    ..BUILD
};

pub const GRADLE: Runner =
    Runner { failed: &["BUILD FAILED in *", "FAILURE: Build *"], passed: &["BUILD SUCCESSFUL in *"], ..BUILD };

pub const CARGO: Runner = Runner {
    failed: &["error: could not compile *", "error[E@]: *", "error: aborting due to *", "error: failed to *"],
    passed: &["Finished * target(s) in *"],
    ..BUILD
};

pub const DOTNET: Runner = Runner {
    failed: &["Build FAILED.", "Build failed with + error*", "+ Error(s)", "*: error CS@: *", "*: error MSB@: *"],
    passed: &["0 Error(s)", "Build succeeded*"],
    ..BUILD
};

/// gcc, clang, their linkers, and javac. Like `go build` and tsc they pass in silence, so only an exit code proves it.
pub const COMPILER: Runner = Runner {
    failed: &[
        "*:@: error: *",
        "*:@: fatal error: *",
        "+ error generated.",
        "+ errors generated.",
        "*: error: ld returned *",
        "*: error: linker command failed*",
        "+ error",
        "+ errors",
    ],
    ..BUILD
};

pub const GO: Runner = Runner { failed: &["*.go:@:@: *"], ..BUILD };

pub const TSC: Runner =
    Runner { failed: &["*error TS@: *", "Found + error* in *:@", "Found + errors in + files."], ..BUILD };

pub const BUNDLER: Runner = Runner {
    failed: &["error during build:", "✗ Build failed in *", "Failed to compile.", "webpack * compiled with + error*"],
    passed: &["✓ built in *", "webpack * compiled successfully*"],
    ..BUILD
};

/// make, and the package managers that run scripts.
pub const TASK_RUNNER: Runner = Runner {
    failed: &[
        "make*: *] Error +",
        "make*: *. Stop.",
        "make*: Target * not remade because of errors.",
        "ninja: build stopped: *",
        "npm error *",
        "npm ERR! *",
        "*ELIFECYCLE*",
        "error Command failed with exit code +*",
        "error: Recipe * failed *",
    ],
    ..BUILD
};

pub const ESLINT: Runner =
    Runner { failed: &["✖ + problem* (+ error*", "@:@ error *", "ESLint found too many warnings*"], ..LINT };

pub const BIOME: Runner = Runner {
    failed: &["Found + error.", "Found + errors.", "× Some * were emitted while *"],
    passed: &["Checked + file* in *"],
    summary: Summary::Unless("Found 1 error."),
    ..LINT
};

pub const RUFF: Runner = Runner {
    failed: &[
        "Found + error.",
        "Found + errors.",
        "Found + error* (@ fixed, + remaining).",
        "+ file* would be reformatted*",
    ],
    passed: &["All checks passed!", "Found + error* (+ fixed, 0 remaining).", "+ file* already formatted"],
    ..LINT
};

pub const MYPY: Runner = Runner {
    failed: &["Found + error* in + file* (*)", "*.py:@: error: *"],
    passed: &["Success: no issues found in *"],
    ..LINT
};

/// flake8, pylint, pyright, black, prettier, rustfmt and golangci-lint.
pub const LINTER: Runner = Runner {
    failed: &[
        "*.py:@:@: E@*",
        "*.py:@:@: F@*",
        "+ error*, @ warning*, @ information*",
        "+ file* would be reformatted*",
        "[warn] Code style issues found *",
        "Diff in *.rs:@:",
        "+ issues:",
    ],
    passed: &["0 errors, @ warning*, @ information*", "All matched files use Prettier code style!", "0 issues."],
    ..LINT
};

pub const ALL: &[&Runner] = &[
    &PYTEST,
    &UNITTEST,
    &CARGO_TEST,
    &NEXTEST,
    &GO_TEST,
    &NODE,
    &JEST,
    &VITEST,
    &MOCHA,
    &DOTNET_TEST,
    &MAVEN_TEST,
    &GRADLE_TEST,
    &MAVEN,
    &GRADLE,
    &CARGO,
    &DOTNET,
    &COMPILER,
    &GO,
    &TSC,
    &BUNDLER,
    &TASK_RUNNER,
    &ESLINT,
    &BIOME,
    &RUFF,
    &MYPY,
    &LINTER,
];

/// What an output holds of one runner's lines.
pub struct Report {
    pub runner: &'static Runner,
    /// The position of the first line that proves a failure.
    pub failure: Option<usize>,
    /// The positions of the lines that say that something passed, if the rest of their summary is there.
    pub passes: Vec<usize>,
    /// It says that it ran no test, and no line tells of one that passed.
    pub is_empty: bool,
}

impl Runner {
    pub fn report(&'static self, output: &Output) -> Report {
        let says_nothing_ran = |at: usize| matches_any(&output.lines[at], self.nothing_ran) || all_skipped(output, at);
        let claims: Vec<_> =
            output.matching(self.passed).filter(|&at| !matches_any(&output.lines[at], self.failed)).collect();
        let mut passes: Vec<_> = claims.iter().copied().filter(|&at| !says_nothing_ran(at)).collect();
        let is_empty = passes.is_empty() && (!claims.is_empty() || output.has(self.nothing_ran));
        if !passes.is_empty() && !self.confirmed_by.iter().all(|set| output.has(set)) {
            passes.clear();
        }
        Report { runner: self, failure: output.matching(self.failed).next(), passes, is_empty }
    }
}

/// unittest and Maven count skipped tests among those that ran.
fn all_skipped(output: &Output, at: usize) -> bool {
    let line = &output.lines[at];
    let Some(ran) = line.split([' ', ',']).find(|word| word.parse::<u64>().is_ok()) else { return false };
    line.contains("Tests run: ") && line.ends_with(&format!("Skipped: {ran}"))
        || line.starts_with("Ran ") && output.lines[at..].iter().take(3).any(|it| *it == format!("OK (skipped={ran})"))
}
