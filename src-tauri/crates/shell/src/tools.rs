//! Which commands are tests, builds and linters: known programs, and scripts whose name says so.

use crate::{
    runners::{self as r, CheckKind, CheckKind::*, Runner},
    wrappers::{after_options, has_any, is_among, program_name},
};

#[derive(Clone, Copy)]
pub struct Tool {
    pub kind: CheckKind,
    /// Whose lines it prints. The first gives its summary, and the others only failures. None for a script, which may
    /// run anything.
    pub runners: Option<&'static [&'static Runner]>,
}

/// Programs, the subcommands that make them a check (none if they always are one), and what they then are.
const PROGRAMS: &[(&str, &str, CheckKind, &[&Runner])] = &[
    ("pytest", "", Test, &[&r::PYTEST]),
    ("unittest", "", Test, &[&r::UNITTEST]),
    ("jest", "", Test, &[&r::JEST]),
    ("vitest", "", Test, &[&r::VITEST]),
    ("mocha", "", Test, &[&r::MOCHA]),
    ("rspec phpunit ctest bats ava", "", Test, &[]),
    ("bun deno playwright swift mix flutter dart bazel zig", "test", Test, &[]),
    ("cargo", "test", Test, &[&r::CARGO_TEST, &r::CARGO]),
    ("cargo", "nextest", Test, &[&r::NEXTEST, &r::CARGO_TEST, &r::CARGO]),
    ("cargo", "build check", Build, &[&r::CARGO]),
    ("cargo", "clippy", Lint, &[&r::CARGO]),
    ("go", "test", Test, &[&r::GO_TEST]),
    ("go", "build", Build, &[&r::GO]),
    ("go", "vet", Lint, &[&r::GO]),
    ("dotnet", "test", Test, &[&r::DOTNET_TEST, &r::DOTNET]),
    ("dotnet", "build", Build, &[&r::DOTNET]),
    ("rustc", "", Build, &[&r::CARGO]),
    ("gcc g++ cc c++ clang clang++ javac", "", Build, &[&r::COMPILER]),
    ("tsc vue-tsc tsgo", "", Build, &[&r::TSC]),
    ("vite next", "build", Build, &[&r::BUNDLER]),
    ("swift bazel zig", "build", Build, &[]),
    ("eslint", "", Lint, &[&r::ESLINT]),
    ("biome", "check lint ci", Lint, &[&r::BIOME]),
    ("ruff", "check", Lint, &[&r::RUFF]),
    ("mypy", "", Lint, &[&r::MYPY]),
    ("flake8 pylint pyright", "", Lint, &[&r::LINTER]),
    ("golangci-lint", "run", Lint, &[&r::LINTER, &r::GO]),
    ("shellcheck rubocop stylelint oxlint staticcheck", "", Lint, &[]),
];

const PACKAGE_MANAGERS: &str = "npm pnpm yarn bun";
const TASK_RUNNERS: &str = "make gmake just task rake ninja turbo nx lerna tox nox";
const INTERPRETERS: &str = "python node tsx ts-node deno bun sh bash zsh ruby perl php java pwsh powershell";

/// With these a check's program only tells about itself or its tests.
const NOT_RUNNING: &str = "--version -version --help -h -help --collect-only --co --fixtures --markers --list -list \
    --listTests --list-tests --showConfig --show-config --print-config --init --dry-run --explain --clearCache";

/// The options that take a value, of the programs that have subcommands or targets.
pub fn valued_options(program: &str) -> &'static str {
    match program {
        "npm" => "--prefix -C -w --workspace",
        "pnpm" | "yarn" | "bun" => "--filter -F -C --dir --cwd",
        "cargo" | "go" => "-C -Z --color --config",
        "mvn" | "mvnw" => "-f -pl -P -s -T -rf --projects --file",
        "gradle" | "gradlew" => "-x -p --tests --exclude-task --project-dir --console",
        "make" | "gmake" | "ninja" => "-C -f",
        "node" | "tsx" => "-e -p --eval --print -r --require --import --loader",
        _ => "-c -e -W -X -cp",
    }
}

/// The arguments that are neither options nor their values.
pub fn operands(words: &[String]) -> impl Iterator<Item = &str> {
    let valued = valued_options(words.first().map_or("", String::as_str));
    let mut rest = words.get(1..).unwrap_or_default();
    std::iter::from_fn(move || {
        let first;
        (first, rest) = after_options(rest, valued).split_first()?;
        Some(first.as_str())
    })
}

pub fn is_check_program(name: &str) -> bool {
    PROGRAMS.iter().any(|row| is_among(name, row.0))
}

pub fn is_known_program(name: &str) -> bool {
    is_check_program(name) || runs_scripts(name) || is_among(name, "mvn mvnw gradle gradlew")
}

fn runs_scripts(name: &str) -> bool {
    [PACKAGE_MANAGERS, TASK_RUNNERS, INTERPRETERS].iter().any(|list| is_among(name, list))
}

/// The check that these words run, in their usual spelling.
pub fn tool(words: &[String]) -> Option<Tool> {
    let (program, arguments) = words.split_first()?;
    let program = program.as_str();
    let asks_version = matches!(arguments, [only] if is_among(only, "-v -V")) && !is_among(program, "pytest unittest");
    if asks_version || has_any(arguments, NOT_RUNNING) {
        return None;
    }
    let known = |kind, runners| Some(Tool { kind, runners: Some(runners) });
    let script = |kind| Tool { kind, runners: None };
    let operands: Vec<_> = operands(words).collect();
    let verb = operands.first().copied().unwrap_or_default();
    let has_goal = |goals: &str| operands.iter().any(|goal| is_among(goal.rsplit(':').next().unwrap_or(goal), goals));
    let skips_tests =
        arguments.iter().any(|word| word.starts_with("-DskipTests") || word.starts_with("-Dmaven.test.skip"));
    match program {
        "cargo" if has_any(arguments, "--no-run") => known(Build, &[&r::CARGO]),
        "cargo" if verb == "nextest" && !matches!(operands.get(1), Some(&"run" | &"r")) => None,
        "go" if verb == "test" && has_any(arguments, "-c") => known(Build, &[&r::GO]),
        // These only check a file's syntax, whatever its name.
        "node" if has_any(arguments, "--check") => None,
        "sh" | "bash" if has_any(arguments, "-n") => None,
        "vitest" if is_among(verb, "list init") => None,
        "node" | "tsx" if has_any(arguments, "--test") => known(Test, &[&r::NODE]),
        "ruff" if verb == "format" && has_any(arguments, "--check") => known(Lint, &[&r::RUFF]),
        "cargo" | "prettier" | "black" | "rustfmt" if has_any(arguments, "--check") => known(Lint, &[&r::LINTER]),
        "cmake" if has_any(arguments, "--build") => Some(script(Build)),
        "mvn" | "mvnw" if has_goal("test verify") && !skips_tests => known(Test, &[&r::MAVEN_TEST, &r::MAVEN]),
        "mvn" | "mvnw" if has_goal("compile test-compile test package verify install") => {
            known(Build, &[&r::MAVEN, &r::MAVEN_TEST])
        }
        "gradle" | "gradlew" => match operands.iter().filter_map(|task| gradle_task(task)).min()? {
            Test => known(Test, &[&r::GRADLE_TEST, &r::GRADLE, &r::COMPILER]),
            kind => known(kind, &[&r::GRADLE, &r::GRADLE_TEST, &r::COMPILER]),
        },
        "make" | "gmake" if has_any(arguments, "-n") => None,
        "make" | "gmake" | "ninja"
            if operands.iter().all(|it| it.contains('=') || *it == "all" || it.parse::<u8>().is_ok()) =>
        {
            Some(script(Build))
        }
        "make" | "gmake" if has_goal("check") => Some(script(Test)),
        "tox" | "nox" => Some(script(Test)),
        _ => {
            let fits =
                |row: &&(&str, &str, _, _)| is_among(program, row.0) && (row.1.is_empty() || is_among(verb, row.1));
            match PROGRAMS.iter().find(fits) {
                Some(&(.., kind, runners)) => known(kind, runners),
                None => script_kind(program, &operands).map(script),
            }
        }
    }
}

/// Whether a command runs the project's own code, so that a runner's summary in its output is of a run of its own.
/// That of `cat`, `curl` or `git log` is not.
pub fn is_script(words: &[String]) -> bool {
    let Some(program) = words.first() else { return false };
    let runs_in_container = is_among(program, "docker podman docker-compose") && has_any(words, "run exec");
    let is_system_program = ["/bin/", "/usr/", "/opt/homebrew/"].iter().any(|folder| program.starts_with(folder));
    let is_own_file = program.contains(['/', '\\']) && !is_system_program;
    (is_own_file || runs_in_container || runs_scripts(program)) && !has_any(words, NOT_RUNNING) && !installs(words)
}

/// Whether a command may print any tool's failure: a script, an install, or git with its hooks.
pub fn may_run_anything(words: &[String]) -> bool {
    is_script(words) || installs(words) || words.first().is_some_and(|it| it == "git") && has_any(words, "commit push")
}

fn installs(words: &[String]) -> bool {
    let is_package_manager = words.first().is_some_and(|program| is_among(program, PACKAGE_MANAGERS));
    has_any(words, "install")
        || is_package_manager && operands(words).next().is_none_or(|verb| is_among(verb, "i ci add"))
}

/// Whether a command runs its script in each of several packages.
pub fn runs_many(words: &[String]) -> bool {
    let workspaces = words.iter().filter(|word| *word == "-w" || word.starts_with("--workspace")).count();
    words.first().is_some_and(|program| {
        is_among(program, "turbo nx lerna tox nox")
            || program == "npm" && workspaces > 1
            || is_among(program, PACKAGE_MANAGERS) && has_any(words, "--workspaces -ws -r --recursive workspaces")
    })
}

fn script_kind(program: &str, operands: &[&str]) -> Option<CheckKind> {
    match (program, operands) {
        ("npm" | "bun", ["run", name, ..]) | ("deno", ["task", name, ..]) | ("yarn", ["workspace", _, name, ..]) => {
            task_kind(name)
        }
        ("npm", [name, ..]) => (*name == "test").then_some(Test),
        ("pnpm" | "yarn", [name, ..]) => task_kind(name),
        ("python", &[file, "test", ..]) | (file, ["test", ..]) if program_name(file) == "manage.py" => Some(Test),
        _ if is_among(program, TASK_RUNNERS) => operands.iter().filter_map(|name| task_kind(name)).min(),
        (_, [file, ..]) if is_among(program, INTERPRETERS) => file_kind(file),
        _ if program.contains(['/', '\\']) && !program.ends_with("/bin/test") => file_kind(program),
        _ => None,
    }
}

fn word_kind(word: &str) -> Option<CheckKind> {
    match word {
        "test" | "tests" | "spec" | "e2e" | "runtests" => Some(Test),
        "build" | "compile" | "typecheck" | "tsc" => Some(Build),
        "lint" | "check" | "checks" | "clippy" | "vet" => Some(Lint),
        _ => None,
    }
}

/// Names such as `clean-build` and `make_test_data` have a check's word, and do something else.
fn name_words(name: &str) -> Option<Vec<&str>> {
    let words: Vec<_> = name.split([':', '-', '_', '.']).collect();
    let others = "clean setup gen generate make create update seed install prepare data fixtures server serve";
    (!words.iter().any(|word| is_among(word, others))).then_some(words)
}

/// For a script of `package.json`, or a target of make: `test:unit`, `lint-js`, `format:check`.
fn task_kind(name: &str) -> Option<CheckKind> {
    let words = name_words(name)?;
    word_kind(words.first()?).or_else(|| word_kind(words.last()?))
}

/// `test_cart.py` and `cart.test.js` are tests, while `build_index.py` and `check_mail.sh` are no checks of the code.
fn file_kind(path: &str) -> Option<CheckKind> {
    let name = program_name(path);
    let stem = name.rsplit_once('.').map_or(name.as_str(), |(stem, _)| stem);
    let mut words = name_words(stem)?;
    words.retain(|word| !is_among(word, "run all ci"));
    match words.as_slice() {
        [only] => word_kind(only),
        [first, .., last] => [first, last].into_iter().filter_map(|word| word_kind(word)).find(|kind| *kind == Test),
        [] => None,
    }
}

fn gradle_task(path: &str) -> Option<CheckKind> {
    let task = path.rsplit(':').next()?;
    let starts = |prefixes: &str| prefixes.split(' ').any(|prefix| task.starts_with(prefix));
    if starts("assemble compile") || is_among(task, "build classes testClasses jar") {
        Some(Build)
    } else if starts("test") || task == "check" || task.ends_with("Test") && !starts("clean") {
        Some(Test)
    } else {
        (starts("lint detekt") || task.ends_with("Check")).then_some(Lint)
    }
}
