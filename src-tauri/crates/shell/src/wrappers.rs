//! Programs that only start another one, such as `timeout`, `npx` and `sh -c`, and reading programs' arguments.

/// A command with its wrappers taken off.
#[derive(Default)]
pub struct Unwrapped {
    pub words: Vec<String>,
    /// Each as `NAME=value`.
    pub assignments: Vec<String>,
    /// Where a wrapper was told to run it.
    pub folder: Option<String>,
    /// `timeout` may end it without a word.
    pub timed: bool,
    /// `xargs` runs it any number of times.
    pub repeated: bool,
}

const PYTHON_ENVIRONMENT_OPTIONS: &str =
    "--with --with-requirements --python -p --extra --group --package --project --directory --env-file --from -C";

/// Each wrapper's words, and its options that take a value.
const WRAPPERS: &[(&str, &str)] = &[
    ("time", "-f -o"),
    ("timeout", "-k -s --kill-after --signal"),
    ("gtimeout", "-k -s --kill-after --signal"),
    ("env", "-u -C --unset --chdir"),
    ("cross-env", ""),
    ("nice", "-n"),
    ("ionice", "-c -n"),
    ("nohup", ""),
    ("stdbuf", "-i -o -e"),
    ("caffeinate", "-t"),
    ("sudo", "-u -g"),
    ("doas", "-u"),
    ("busybox", ""),
    ("builtin", ""),
    ("setsid", ""),
    ("command", ""),
    ("exec", "-a"),
    ("xargs", "-n -I -P -L -d -a -s"),
    ("xvfb-run", "-n -s --server-args"),
    ("npx", "-p --package"),
    ("bunx", "-p --package"),
    ("npm exec", "-p --package"),
    ("pnpm exec", ""),
    ("pnpm dlx", ""),
    ("yarn exec", ""),
    ("yarn dlx", ""),
    ("bundle exec", ""),
    ("uvx", PYTHON_ENVIRONMENT_OPTIONS),
    ("uv run", PYTHON_ENVIRONMENT_OPTIONS),
    ("poetry run", PYTHON_ENVIRONMENT_OPTIONS),
    ("pdm run", PYTHON_ENVIRONMENT_OPTIONS),
    ("pipenv run", ""),
    ("conda run", "-n -p --name --prefix"),
    ("micromamba run", "-n -p --name --prefix"),
];

pub fn unwrap(mut words: &[String]) -> Unwrapped {
    let mut unwrapped = Unwrapped::default();
    while let Some((first, rest)) = words.split_first() {
        if is_assignment(first) {
            unwrapped.assignments.push(first.clone());
            words = rest;
            continue;
        }
        let program = program_name(first);
        let arguments_of = |&(wrapper, valued): &(&str, &'static str)| match wrapper.split_once(' ') {
            Some((name, verb)) => (name == program && rest.first()? == verb).then(|| (&rest[1..], valued)),
            None => (wrapper == program).then_some((rest, valued)),
        };
        let Some((arguments, valued)) = WRAPPERS.iter().find_map(arguments_of) else { break };
        let inner = after_options(arguments, valued);
        let options = &arguments[..arguments.len() - inner.len()];
        if program == "command" && has_any(options, "-v -V") {
            break;
        }
        let folder = options.windows(2).find(|pair| is_among(&pair[0], "-C --chdir --directory"));
        unwrapped.folder = folder.map(|pair| pair[1].clone()).or(unwrapped.folder);
        unwrapped.repeated |= program == "xargs";
        unwrapped.timed |= program.ends_with("timeout");
        words = if program.ends_with("timeout") { inner.get(1..).unwrap_or_default() } else { inner };
    }
    Unwrapped { words: words.to_vec(), ..unwrapped }
}

/// The shell's own options and the line that it is told to run, if these words are `sh -c LINE` or the like.
pub fn inner_line(words: &[String]) -> Option<(&[String], String)> {
    let (first, arguments) = words.split_first()?;
    match program_name(first).as_str() {
        "eval" => Some((&[], arguments.join(" "))),
        "sh" | "bash" | "zsh" | "dash" | "ksh" => {
            let rest = after_options(arguments, "-o -eo -euo -euxo -O");
            let options = &arguments[..arguments.len() - rest.len()];
            has_letter(options, 'c').then_some((options, rest.first()?.clone()))
        }
        "pwsh" | "powershell" | "cmd" => {
            let at = arguments.iter().position(|word| is_among(&word.to_lowercase(), "-c -command /c"))?;
            Some((&[], arguments[at + 1..].join(" ")))
        }
        _ => None,
    }
}

/// `pytest` for `.venv/bin/pytest`, `gradlew` for `.\gradlew.bat`, and `jest` for `jest@29`.
pub fn program_name(word: &str) -> String {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word);
    let name = name.split('@').next().unwrap_or(name);
    [".exe", ".cmd", ".bat"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name).into()
}

/// The arguments from the first one that is neither an option, nor the value of one of the `valued` options.
pub fn after_options<'a>(arguments: &'a [String], valued: &str) -> &'a [String] {
    let mut at = 0;
    while let Some(option) = arguments.get(at).filter(|word| word.starts_with(['-', '+'])) {
        at += if is_among(option, valued) { 2 } else { 1 };
    }
    arguments.get(at..).unwrap_or_default()
}

/// Whether the word is in a list that is separated by spaces.
pub fn is_among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}

pub fn has_any(words: &[String], list: &str) -> bool {
    words.iter().any(|word| is_among(word, list))
}

/// Whether a short option is given, alone or in a cluster such as `-lc`.
pub fn has_letter(words: &[String], letter: char) -> bool {
    words.iter().any(|word| word.starts_with('-') && !word.starts_with("--") && word.contains(letter))
}

fn is_assignment(word: &str) -> bool {
    // PowerShell writes `$env:NAME=value`.
    let name = word.trim_start_matches("$env:").split_once('=').map_or("", |(name, _)| name);
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}
